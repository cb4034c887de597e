// SPDX-License-Identifier: GPL-2.0
/* Resets the PMU, and passes each access to the register file that has it. */
#include <inttypes.h>
#include <string.h>

#include "intel.h"

#define MSR_BRANCH_FROM 0x1500
#define MSR_BRANCH_TO 0x1600

static const struct vendor *const vendors[] = { &intel, &amd };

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

static void reset_counter(struct pmu *pmu, unsigned int slot,
			  unsigned int width, bool dirty)
{
	struct counter *counter = &pmu->counters[slot];

	counter->max = LOW_BITS(width);
	if (!dirty)
		return;
	counter->value = pmu_random(pmu) & counter->max;
	if (slot >= FIRST_FIXED)
		return;
	counter->selector = pmu_random(pmu) & pmu->model->selector_bits &
			    ~SEL_EN;
	/* Linux gives up on a PMU whose count it cannot write back. */
	if (pmu->model->vendor == &intel && !pmu_has(pmu, FULL_WIDTH_WRITES))
		counter->value = (int32_t)counter->value & counter->max;
}

static void start_firmware_counter(struct pmu *pmu, struct counter *counter)
{
	u64 event = pmu->model->vendor->cycles_event;

	counter->selector = event | SEL_USR | SEL_OS | SEL_EN;
	counter->event = event_find(pmu->core->uarch, event);
	counter->sound_event = event;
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

	for (unsigned int i = 0; i < pmu->core->nr_general; i++)
		reset_counter(pmu, i, model->general_width, dirty);
	for (u32 rest = pmu->core->fixed; rest; rest &= rest - 1)
		reset_counter(pmu, FIRST_FIXED + lowest_bit(rest),
			      model->fixed_width, dirty);
	if (firmware >= 0)
		start_firmware_counter(pmu, &pmu->counters[firmware]);
	model->vendor->reset(pmu, dirty);
	model->vendor->program(pmu);
}

void pmu_power_on(struct pmu *pmu, const struct config *config,
		  unsigned int cpu)
{
	const struct model *model = &config->model;

	pmu->config = config;
	pmu->model = model;
	pmu->core = &model->cores[model_is_hybrid(model) ? cpu % 2 : 0];
	pmu->cpu = cpu;
	pmu->random = config->seed ^ (u64)cpu << 56;
	pmu->smi_due = config->smi_interval ?: NEVER;
	pmu->foreign_nmi_due = NEVER;
	pmu->no_rdpmc = config->no_rdpmc;
	pmu->noisy = config->noise;
	pmu->faulty = config->faulty_cpu < 0 || config->faulty_cpu == (int)cpu;
	package_add_cpu(pmu);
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
	if (id->leaf == 0xa && pmu->config->leaf_0xa.leaf)
		*id = pmu->config->leaf_0xa;
	package_amend_cpuid(pmu, id);
	oracle_amend_cpuid(id);
}

static const struct vendor *vendor_of(u32 msr)
{
	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++)
		if (vendors[i]->claims(msr))
			return vendors[i];
	return NULL;
}

/*
 * These are no PMU registers to the oracle. DEBUGCTL bears on counting, and
 * Linux believes in branch records only if they keep what it writes.
 */
static u64 *other_register(struct pmu *pmu, u32 msr)
{
	if (msr == MSR_DEBUG_CTRL && pmu->model->vendor == &intel)
		return &pmu->debug_ctrl;
	if (!pmu_has(pmu, TRACERS))
		return NULL;
	if (within(msr, MSR_BRANCH_FROM, NR_BRANCH_RECORDS))
		return &pmu->branch_records[0][msr - MSR_BRANCH_FROM];
	if (within(msr, MSR_BRANCH_TO, NR_BRANCH_RECORDS))
		return &pmu->branch_records[1][msr - MSR_BRANCH_TO];
	return NULL;
}

static enum msr_result read_other(struct pmu *pmu, u32 msr, u64 *value)
{
	const u64 *reg = other_register(pmu, msr);

	if (!reg)
		return package_rdmsr(pmu, msr, value);
	*value = *reg;
	return MSR_DONE;
}

static enum msr_result write_other(struct pmu *pmu, u32 msr, u64 value)
{
	u64 *reg = other_register(pmu, msr);

	if (!reg)
		return package_wrmsr(pmu, msr, value);
	pmu_sync(pmu);
	*reg = value;
	return MSR_DONE;
}

enum msr_result pmu_rdmsr(struct pmu *pmu, u32 msr, u64 *value)
{
	const struct vendor *vendor = vendor_of(msr);

	if (!vendor)
		return read_other(pmu, msr, value);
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
		return write_other(pmu, msr, value);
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

/* All ones if there is no such register. */
u64 pmu_peek_msr(struct pmu *pmu, u32 msr)
{
	const struct vendor *vendor = pmu->model->vendor;
	u64 value;

	if (msr == MSR_LVTPC)
		return apic_read_lvtpc(pmu->cpu);
	if ((vendor && vendor->read(pmu, msr, &value)) ||
	    read_other(pmu, msr, &value) == MSR_DONE)
		return value;
	return UINT64_MAX;
}

int pmu_rdpmc_slot(const struct pmu *pmu, u32 index)
{
	const struct vendor *vendor = pmu->model->vendor;
	int slot = vendor ? vendor->rdpmc_slot(pmu, index) : -1;

	return slot >= 0 && pmu->no_rdpmc & BIT(slot) ? -1 : slot;
}

u64 pmu_rdpmc(struct pmu *pmu, unsigned int slot)
{
	pmu->rdpmcs++;
	pmu_sync(pmu);
	return pmu->model->vendor->value(pmu, slot);
}

void pmu_interrupted(struct pmu *pmu, enum ring ring, bool exception)
{
	pmu->retired[ring].of[TALLY_INTERRUPTS] += !exception;
	if (!pmu->noisy)
		return;
	pmu_sync(pmu);
	pmu_add_instructions(pmu, ring, 1);
}
