// SPDX-License-Identifier: GPL-2.0
/*
 * Counting, overflow and the NMI, for either vendor.
 *
 * Counters are lazy: one is its stored value plus what its source has grown by
 * since. They catch up when accessed, and at the earliest moment at which one
 * could wrap and interrupt.
 */
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "../oracle.h"
#include "pmu.h"

/* No source grows faster than this many events an instruction. */
#define MAX_RATE 2

static const struct vendor *const vendors[] = { &intel, &amd };

/* Set by the guest, for all CPUs. */
static _Atomic u64 exact_nmi_delay = RIG_NMI_DELAY_DEFAULT;

u64 pmu_random(struct pmu *pmu)
{
	/* Two steps of a congruential generator, whose low bits are poor. */
	u64 result = 0;

	for (int half = 0; half < 2; half++) {
		pmu->random = pmu->random * 6364136223846793005ull + 1;
		result = result << 32 | pmu->random >> 32;
	}
	return result;
}

static u64 ring_total(const struct retired *retired, enum source source)
{
	u64 cycles = retired->instructions + retired->branches;

	switch (source) {
	case SOURCE_INSTRUCTIONS:
		return retired->instructions;
	case SOURCE_BRANCHES:
		return retired->branches;
	case SOURCE_BRANCH_MISSES:
		return retired->branch_misses;
	case SOURCE_CYCLES:
		return cycles;
	case SOURCE_REF_CYCLES:
		return cycles * 3 / 4;
	case SOURCE_BUS_CYCLES:
		return cycles / 128;
	case SOURCE_NONE:
		break;
	}
	return 0;
}

static u64 source_total(const struct pmu *pmu, const struct counter *counter)
{
	u64 total = 0;

	for (int ring = 0; ring < NR_RINGS; ring++)
		if (counter->rings[ring])
			total += ring_total(&pmu->retired[ring],
					    counter->source);
	return total;
}

void pmu_set_nmi_delay(u64 instructions)
{
	exact_nmi_delay = instructions;
}

static void raise_nmi(struct pmu *pmu)
{
	u64 delay = exact_nmi_delay, now = pmu_clock(pmu);

	/* Overflows share an NMI that is on its way; masked, they get none. */
	if (pmu->nmi_due != NEVER || apic_read_lvtpc(pmu->cpu) & LVT_MASKED)
		return;
	if (delay == RIG_NMI_DELAY_DEFAULT)
		delay = pmu_random(pmu) % (pmu->config->max_nmi_delay + 1);
	pmu->nmi_due = delay < NEVER - now ? now + delay : NEVER - 1;
	pmu->next_poll = 0;
}

static bool deliver_nmi(struct pmu *pmu)
{
	u32 lvt = apic_read_lvtpc(pmu->cpu);

	pmu->nmi_due = NEVER;
	if (lvt & LVT_MASKED)
		return false;
	if (pmu->model->vendor->masks_lvtpc)
		apic_mask_lvtpc(pmu->cpu);
	apic_interrupt_self(pmu->cpu, lvt);
	pmu->nmis_delivered++;
	return true;
}

static void advance(struct pmu *pmu, unsigned int slot, u64 events)
{
	struct counter *counter = &pmu->counters[slot];

	if (events > counter->max - counter->value) {
		pmu->status |= BIT(slot);
		if (counter->interrupts)
			raise_nmi(pmu);
	}
	counter->value = (counter->value + events) & counter->max;
}

void pmu_sync(struct pmu *pmu)
{
	for (u64 rest = pmu->running; rest; rest &= rest - 1) {
		unsigned int slot = __builtin_ctzll(rest);
		struct counter *counter = &pmu->counters[slot];
		u64 total = source_total(pmu, counter);

		advance(pmu, slot, total - counter->seen);
		counter->seen = total;
	}
}

/*
 * Due once pmu_clock() reaches next_poll, and before the CPU halts, since its
 * clock then stands still. Returns whether an interrupt was sent.
 */
bool pmu_poll(struct pmu *pmu, bool halting)
{
	u64 now = pmu_clock(pmu);
	bool sent = false;

	pmu_sync(pmu);
	if (pmu->nmi_due != NEVER && (halting || now >= pmu->nmi_due))
		sent = deliver_nmi(pmu);

	pmu->next_poll = pmu->nmi_due;
	for (u64 rest = pmu->running; rest; rest &= rest - 1) {
		unsigned int slot = __builtin_ctzll(rest);
		const struct counter *counter = &pmu->counters[slot];
		u64 soonest = now + (counter->max - counter->value) / MAX_RATE;

		if (counter->interrupts && soonest < pmu->next_poll)
			pmu->next_poll = soonest;
	}
	return sent;
}

/* @flags has SEL_USR, SEL_OS and SEL_INT. Call pmu_sync() first. */
void pmu_program(struct pmu *pmu, unsigned int slot, enum source source,
		 u64 flags)
{
	struct counter *counter = &pmu->counters[slot];

	counter->source = source;
	counter->rings[RING_USER] = flags & SEL_USR;
	counter->rings[RING_KERNEL] = flags & SEL_OS;
	counter->interrupts = flags & SEL_INT;
	counter->seen = source_total(pmu, counter);
	if (source == SOURCE_NONE)
		pmu->running &= ~BIT(slot);
	else
		pmu->running |= BIT(slot);
	pmu->next_poll = 0;
}

static const struct event *find_event(const struct pmu *pmu, u16 code,
				      u64 selector)
{
	const struct event *event = pmu->model->events;

	for (; event->source != SOURCE_NONE; event++)
		if (event->code == code && event->umask == (u8)(selector >> 8))
			return event;
	return NULL;
}

static bool is_misplaced(const struct event *event, unsigned int slot)
{
	return event->counters && !(event->counters & BIT(slot));
}

/* @enabled is what the vendor's own gates, beyond SEL_EN, come to. */
void pmu_program_general(struct pmu *pmu, unsigned int slot, u16 code,
			 bool enabled)
{
	u64 selector = pmu->counters[slot].selector;
	const struct event *event = NULL;

	/* Thresholds need a model of what happens within a cycle. */
	if (enabled && selector & SEL_EN &&
	    !(selector & (SEL_EDGE | SEL_INVERT | SEL_CMASK)))
		event = find_event(pmu, code, selector);
	if (event && !is_misplaced(event, slot))
		pmu_program(pmu, slot, event->source, selector);
	else
		pmu_program(pmu, slot, SOURCE_NONE, 0);
}

static void check_not_firmware(struct pmu *pmu, unsigned int slot,
			       const char *what, u64 old, u64 new)
{
	if ((int)slot == pmu->config->firmware_counter && old != new)
		report_violation(
			pmu,
			"firmware holds counter %u, but its %s was changed from %#" PRIx64
			" to %#" PRIx64,
			slot, what, old, new);
}

void pmu_set_selector(struct pmu *pmu, unsigned int slot, u16 code, u64 value)
{
	const struct event *event = find_event(pmu, code, value);
	struct counter *counter = &pmu->counters[slot];

	check_not_firmware(pmu, slot, "selector", counter->selector, value);
	if (value & SEL_EN && event && is_misplaced(event, slot))
		report_violation(pmu,
				 "the event of selector %#" PRIx64
				 " does not work on counter %u",
				 value, slot);
	counter->selector = value;
}

void pmu_set_value(struct pmu *pmu, unsigned int slot, u64 value)
{
	struct counter *counter = &pmu->counters[slot];

	value &= counter->max;
	check_not_firmware(pmu, slot, "count", counter->value, value);
	counter->value = value;
}

bool pmu_counts_user_instructions(const struct counter *counter)
{
	return counter->source == SOURCE_INSTRUCTIONS &&
	       counter->rings[RING_USER];
}

void pmu_add_user_instructions(struct pmu *pmu, u64 n)
{
	for (u64 rest = pmu->running; rest; rest &= rest - 1) {
		unsigned int slot = __builtin_ctzll(rest);

		if (pmu_counts_user_instructions(&pmu->counters[slot]))
			advance(pmu, slot, n);
	}
	pmu->next_poll = 0;
}

static void reset_counter(struct pmu *pmu, unsigned int slot,
			  unsigned int width, bool dirty)
{
	struct counter *counter = &pmu->counters[slot];

	counter->max = LOW_BITS(width);
	if (!dirty)
		return;
	counter->value = pmu_random(pmu) & counter->max;
	if (slot < FIRST_FIXED)
		counter->selector = pmu_random(pmu) &
				    pmu->model->selector_bits & ~SEL_EN;
}

static void reset(struct pmu *pmu, bool dirty)
{
	const struct model *model = pmu->model;
	int firmware = pmu->config->firmware_counter;

	memset(pmu->counters, 0, sizeof(pmu->counters));
	pmu->running = 0;
	pmu->nmi_due = NEVER;
	pmu->accessed = false;
	if (!model->vendor)
		return;

	for (unsigned int i = 0; i < model->nr_general; i++)
		reset_counter(pmu, i, model->general_width, dirty);
	for (unsigned int i = 0; i < model->nr_fixed; i++)
		reset_counter(pmu, FIRST_FIXED + i, model->fixed_width, dirty);
	if (firmware >= 0)
		pmu->counters[firmware].selector = model->firmware_event |
						   SEL_USR | SEL_OS | SEL_EN;
	if (model->vendor->reset)
		model->vendor->reset(pmu, dirty);
	model->vendor->program(pmu);
}

void pmu_power_on(struct pmu *pmu, const struct config *config,
		  unsigned int cpu)
{
	pmu->config = config;
	pmu->model = &config->model;
	pmu->cpu = cpu;
	pmu->random = config->seed ^ (u64)cpu << 56;
	reset(pmu, config->dirty);
}

/* After INIT or a wake-up. Those of the boot leave dirty registers dirty. */
void pmu_wipe(struct pmu *pmu)
{
	if (pmu->accessed)
		reset(pmu, false);
}

void pmu_amend_cpuid(const struct pmu *pmu, struct cpuid *id)
{
	if (pmu->model->vendor)
		pmu->model->vendor->amend_cpuid(pmu, id);
	oracle_amend_cpuid(id);
}

static const struct vendor *vendor_of(u32 msr)
{
	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++)
		if (vendors[i]->claims(msr))
			return vendors[i];
	return NULL;
}

enum msr_result pmu_rdmsr(struct pmu *pmu, u32 msr, u64 *value)
{
	const struct vendor *vendor = vendor_of(msr);

	if (!vendor)
		return MSR_FOREIGN;
	pmu->msr_reads++;
	pmu->accessed = true;
	pmu_sync(pmu);
	if (vendor == pmu->model->vendor && vendor->read(pmu, msr, value))
		return MSR_DONE;
	report_note(pmu, "#GP on rdmsr %#x", msr);
	return MSR_FAULT;
}

enum msr_result pmu_wrmsr(struct pmu *pmu, u32 msr, u64 value)
{
	const struct vendor *vendor = vendor_of(msr);

	if (!vendor)
		return MSR_FOREIGN;
	pmu->msr_writes++;
	pmu->accessed = true;
	pmu_sync(pmu);
	if (vendor == pmu->model->vendor && vendor->write(pmu, msr, value)) {
		vendor->program(pmu);
		return MSR_DONE;
	}
	report_note(pmu, "#GP on wrmsr %#x of %#" PRIx64, msr, value);
	return MSR_FAULT;
}

struct counter *pmu_find_counter(struct pmu *pmu, u32 rdpmc_index)
{
	const struct vendor *vendor = pmu->model->vendor;
	int slot = vendor ? vendor->rdpmc_slot(pmu, rdpmc_index) : -1;

	return slot < 0 ? NULL : &pmu->counters[slot];
}

u64 pmu_rdpmc(struct pmu *pmu, const struct counter *counter)
{
	pmu->rdpmcs++;
	pmu_sync(pmu);
	return counter->value;
}
