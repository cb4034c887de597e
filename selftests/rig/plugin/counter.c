// SPDX-License-Identifier: GPL-2.0
/*
 * Counting, overflow and the NMI, for either vendor.
 *
 * Counters are lazy: one is its stored value plus what its source has grown by
 * since. They catch up when accessed, and at the earliest moment at which one
 * could wrap and interrupt.
 */
#include <inttypes.h>

#include "intel.h"

#define MERGED_TOP_MAX 0xffff
/* Under --smt, a thread looks at its sibling after so many instructions. */
#define SIBLING_INTERVAL 1000

/* Set by the guest, for all CPUs. */
static _Atomic u64 exact_nmi_delay = RIG_NMI_DELAY_DEFAULT;

static u64 counts_per_million(const struct pmu *pmu)
{
	return pmu->faulty ? pmu->config->counts_per_million : MILLION;
}

static u64 source_total(const struct pmu *pmu, const struct counter *counter)
{
	u64 total = 0, rate = counts_per_million(pmu);

	for (int ring = 0; ring < NR_RINGS; ring++)
		if (counter->rings[ring])
			total += tally_sum(&pmu->retired[ring], counter->source,
					   pmu->core->uarch->width);
	return rate == MILLION ? total : (__uint128_t)total * rate / MILLION;
}

void pmu_set_nmi_delay(u64 instructions)
{
	exact_nmi_delay = instructions;
}

static void raise_nmi(struct pmu *pmu)
{
	u64 delay = exact_nmi_delay, now = pmu_clock(pmu);

	pmu->pmi_raised = true;
	/* Overflows share an NMI that is on its way; masked, they get none. */
	if (pmu->nmi_due != NEVER || apic_read_lvtpc(pmu->cpu) & LVT_MASKED)
		return;
	if (delay == RIG_NMI_DELAY_DEFAULT)
		delay = pmu_random(pmu) % (pmu->config->max_nmi_delay + 1);
	pmu->nmi_due = delay < NEVER - now ? now + delay : NEVER - 1;
	pmu->next_poll = 0;
}

/* Under --repeat-nmis, a status bit interrupts until it is acknowledged. */
void pmu_lvtpc_written(struct pmu *pmu)
{
	if (pmu->config->repeat_nmis && intel_wants_nmi(pmu))
		raise_nmi(pmu);
}

static bool drops_nmi(struct pmu *pmu)
{
	u64 every = pmu->faulty ? pmu->config->drop_nmis : 0;

	return every && ++pmu->nmis_offered % every == 0;
}

static bool deliver_nmi(struct pmu *pmu)
{
	u32 lvt = apic_read_lvtpc(pmu->cpu);

	pmu->nmi_due = NEVER;
	if (lvt & LVT_MASKED || drops_nmi(pmu))
		return false;
	if (pmu->model->vendor->masks_lvtpc || pmu->config->masks_lvtpc)
		apic_mask_lvtpc(pmu->cpu);
	apic_interrupt_self(pmu->cpu, lvt);
	pmu->nmis_delivered++;
	return true;
}

/* Returns whether the pair as a whole has wrapped. */
static bool carry_into(struct counter *odd)
{
	odd->value = (odd->value + 1) & MERGED_TOP_MAX;
	return !odd->value;
}

static void advance(struct pmu *pmu, unsigned int slot, u64 events)
{
	struct counter *counter = &pmu->counters[slot];

	if (events > counter->max - counter->value &&
	    (!counter->merged || carry_into(counter + 1))) {
		pmu->status |= BIT(slot);
		pmu->wrapped |= BIT(slot);
		if (counter->interrupts)
			raise_nmi(pmu);
	}
	counter->value = (counter->value + events) & counter->max;
}

/* Once every counter has caught up, since this may stop them all. */
static void finish_advancing(struct pmu *pmu)
{
	if (pmu->wrapped && pmu->core->has_reload)
		intel_reload(pmu, pmu->wrapped);
	pmu->wrapped = 0;
	if (!pmu->pmi_raised)
		return;
	pmu->pmi_raised = false;
	if (pmu->model->vendor == &intel)
		intel_freeze_on_pmi(pmu);
}

void pmu_sync(struct pmu *pmu)
{
	if (pmu->config->smt)
		sibling_take_turns(pmu);
	for (u64 rest = pmu->running; rest; rest &= rest - 1) {
		unsigned int slot = lowest_bit(rest);
		struct counter *counter = &pmu->counters[slot];
		u64 total = source_total(pmu, counter);
		u64 events = total - counter->seen;

		counter->seen = total;
		if (counter->leaks)
			errata_leak(pmu, slot, events);
		advance(pmu, slot, events + errata_take_leak(pmu, slot));
	}
	finish_advancing(pmu);
}

/* For how many instructions a running counter can be left alone. */
static u64 patience(const struct pmu *pmu, const struct counter *counter,
		    u64 most)
{
	u64 left = (counter->max - counter->value) /
		   tally_max_rate(counter->source);

	if (counts_per_million(pmu) > MILLION)
		left /= 2;
	if (pmu->config->smt) {
		left /= 2;
		if (most > SIBLING_INTERVAL)
			most = SIBLING_INTERVAL;
	}
	return counter->interrupts && left < most ? left : most;
}

static u64 earlier(u64 one, u64 other)
{
	return one < other ? one : other;
}

/*
 * Due once pmu_clock() reaches next_poll, and before the CPU halts, since its
 * clock then stands still. Returns whether an interrupt was sent.
 */
bool pmu_poll(struct pmu *pmu, bool halting)
{
	u64 user = pmu->retired[RING_USER].of[TALLY_INSTRUCTIONS];
	u64 now = pmu_clock(pmu), wait;
	bool sent = false;

	pmu_sync(pmu);
	if (now >= pmu->smi_due) {
		intel_smi(pmu);
		pmu->smi_due = now + 1 +
			       pmu_random(pmu) %
				       (2 * pmu->config->smi_interval);
	}
	if (pmu->nmi_due != NEVER && (halting || now >= pmu->nmi_due))
		sent = deliver_nmi(pmu);
	if (user >= pmu->foreign_nmi_due) {
		pmu->foreign_nmi_due = NEVER;
		apic_interrupt_self(pmu->cpu, LVT_NMI);
		sent = true;
	}

	wait = earlier(earlier(pmu->nmi_due, pmu->smi_due) - now,
		       pmu->foreign_nmi_due - user);
	for (u64 rest = pmu->running; rest; rest &= rest - 1)
		wait = patience(pmu, &pmu->counters[lowest_bit(rest)], wait);
	pmu->next_poll = now + wait;
	if (pmu->config->smt) {
		sibling_set_running(pmu, !halting);
		/* So that it says so as soon as it wakes. */
		if (halting)
			pmu->next_poll = 0;
	}
	return sent;
}

/* @flags has SEL_USR, SEL_OS and SEL_INT. Call pmu_sync() first. */
void pmu_program(struct pmu *pmu, unsigned int slot, u64 source, u64 flags)
{
	struct counter *counter = &pmu->counters[slot];

	if (!(flags & (SEL_USR | SEL_OS)))
		source = 0;
	/* What leaked while it was stopped did no harm. */
	if (!counter->source)
		errata_take_leak(pmu, slot);
	if (tally_needs_detail(source) && flags & SEL_USR)
		detail_start(pmu->cpu, RING_USER);
	if (tally_needs_detail(source) && flags & SEL_OS)
		detail_start(pmu->cpu, RING_KERNEL);
	counter->source = source;
	counter->rings[RING_USER] = flags & SEL_USR;
	counter->rings[RING_KERNEL] = flags & SEL_OS;
	counter->interrupts = flags & SEL_INT;
	counter->seen = source_total(pmu, counter);
	if (source)
		pmu->running |= BIT(slot);
	else
		pmu->running &= ~BIT(slot);
	pmu->next_poll = 0;
}

/* Reports what is wrong with a counter as it now runs, if anything, once. */
void pmu_judge(struct pmu *pmu, unsigned int slot, const char *complaint)
{
	struct counter *counter = &pmu->counters[slot];
	bool unsound = complaint && counter->source;

	if (unsound && !counter->unsound)
		report_violation(pmu,
				 "counter %u runs with selector %#" PRIx64
				 ", but %s",
				 slot, counter->selector, complaint);
	counter->unsound = unsound;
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

void pmu_set_selector(struct pmu *pmu, unsigned int slot, u64 value)
{
	const struct microarchitecture *uarch = pmu->core->uarch;
	struct counter *counter = &pmu->counters[slot];
	u64 what = value & pmu->model->vendor->event_bits;

	if (pmu->config->deaf & BIT(slot))
		return;
	check_not_firmware(pmu, slot, "selector", counter->selector, value);
	counter->selector = value;
	counter->event = (struct event){};
	if (!(value & SEL_EN))
		return;
	if (event_fits(uarch, what, slot))
		counter->event = event_find(uarch, what);
	else
		report_violation(pmu,
				 "the event of selector %#" PRIx64
				 " does not work on counter %u",
				 value, slot);
}

void pmu_set_value(struct pmu *pmu, unsigned int slot, u64 value)
{
	struct counter *counter = &pmu->counters[slot];

	if (pmu->config->deaf & BIT(slot))
		return;
	value &= counter->max;
	check_not_firmware(pmu, slot, "count", counter->value, value);
	counter->value = value;
}

bool pmu_counts_instructions(const struct counter *counter, enum ring ring)
{
	return counter->source == OF(INSTRUCTIONS) && counter->rings[ring];
}

/* To the counters, but not to the totals. Call pmu_sync() first. */
void pmu_add_instructions(struct pmu *pmu, enum ring ring, u64 n)
{
	for (u64 rest = pmu->running; rest; rest &= rest - 1) {
		unsigned int slot = lowest_bit(rest);

		if (pmu_counts_instructions(&pmu->counters[slot], ring))
			advance(pmu, slot, n);
	}
	finish_advancing(pmu);
	pmu->next_poll = 0;
}
