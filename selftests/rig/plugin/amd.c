// SPDX-License-Identifier: GPL-2.0
/* The registers of AMD's core PMU. */
#include "pmu.h"

#define MSR_LEGACY 0xc0010000u /* four selectors, then four counters */
#define MSR_EXTENDED 0xc0010200u /* selector and counter by turns */

/* PerfMonV2 only. */
#define MSR_STATUS 0xc0000300u
#define MSR_GLOBAL_CTRL 0xc0000301u
#define MSR_STATUS_CLEAR 0xc0000302u
#define MSR_STATUS_SET 0xc0000303u

#define NR_LEGACY 4
#define EXTENDED_BANK 16
#define NR_GLOBAL 4

#define CPUID_EXTENDED_COUNTERS BIT(23)
#define CPUID_PERFMON_V2 BIT(0)

#define SEL_GUEST_ONLY BIT(40)
#define SEL_HOST_ONLY BIT(41)

#define STATUS_LBR_FROZEN BIT(58)
#define FLOPS_EVENT 0x003
#define MERGE_EVENT 0xfff

static bool has_extended(const struct core *core)
{
	return core->nr_general > NR_LEGACY;
}

static bool is_global(const struct pmu *pmu, u32 msr)
{
	return pmu->model->version >= 2 && within(msr, MSR_STATUS, NR_GLOBAL);
}

/* Returns the slot that @msr belongs to, or -1. */
static int locate(const struct core *core, u32 msr, bool *is_selector)
{
	u32 legacy = msr - MSR_LEGACY, extended = msr - MSR_EXTENDED;

	if (legacy < 2 * NR_LEGACY) {
		*is_selector = legacy < NR_LEGACY;
		return legacy % NR_LEGACY;
	}
	if (has_extended(core) && extended < 2 * core->nr_general) {
		*is_selector = extended % 2 == 0;
		return extended / 2;
	}
	return -1;
}

static bool amd_claims(u32 msr)
{
	return within(msr, MSR_LEGACY, 2 * NR_LEGACY) ||
	       within(msr, MSR_EXTENDED, 2 * EXTENDED_BANK) ||
	       within(msr, MSR_STATUS, NR_GLOBAL);
}

static u64 amd_value(const struct pmu *pmu, unsigned int slot)
{
	const struct counter *counter = &pmu->counters[slot];
	u64 top = counter->merged ? counter[1].value : 0;

	return counter->value | top << pmu->model->general_width;
}

static u64 read_global(const struct pmu *pmu, u32 msr)
{
	if (msr == MSR_STATUS)
		return pmu->status;
	return msr == MSR_GLOBAL_CTRL ? pmu->global_ctrl : 0;
}

static bool amd_read(struct pmu *pmu, u32 msr, u64 *value)
{
	bool is_selector;
	int slot = locate(pmu->core, msr, &is_selector);

	if (slot >= 0)
		*value = is_selector ? pmu->counters[slot].selector :
				       amd_value(pmu, slot);
	else if (is_global(pmu, msr))
		*value = read_global(pmu, msr);
	else
		return false;
	return true;
}

/* Reserved bits, and writes to the status, are ignored. */
static void write_global(struct pmu *pmu, u32 msr, u64 value)
{
	u64 counters = LOW_BITS(pmu->core->nr_general);

	if (msr == MSR_GLOBAL_CTRL)
		pmu->global_ctrl = value & counters;
	else if (msr == MSR_STATUS_CLEAR)
		pmu->status &= ~value;
	else if (msr == MSR_STATUS_SET)
		pmu->status |= value & (counters | STATUS_LBR_FROZEN);
}

static bool amd_write(struct pmu *pmu, u32 msr, u64 value)
{
	bool is_selector;
	int slot = locate(pmu->core, msr, &is_selector);

	if (is_global(pmu, msr)) {
		write_global(pmu, msr, value);
		return true;
	}
	if (slot < 0 || (is_selector && value & ~pmu->model->selector_bits))
		return false;
	if (is_selector)
		pmu_set_selector(pmu, slot, value);
	else
		pmu_set_value(pmu, slot, value);
	return true;
}

static bool selects(const struct counter *counter, u16 code)
{
	return (counter->selector & (0xff | SEL_AMD_CODE | SEL_EN)) ==
	       (CODE(code) | SEL_EN);
}

static const char *pairing_fault(const struct counter *even)
{
	if (selects(even, FLOPS_EVENT) == even->merged)
		return NULL;
	return even->merged ? "Merge was left on the next counter" :
			      "FLOPs need Merge on the next counter";
}

static void program_counter(struct pmu *pmu, unsigned int slot)
{
	struct counter *counter = &pmu->counters[slot];
	bool pairs = pmu_has(pmu, MERGE) && slot % 2 == 0;
	/* With SVM off, either bit without the other stops it. */
	bool everywhere = !(counter->selector & SEL_GUEST_ONLY) ==
			  !(counter->selector & SEL_HOST_ONLY);
	bool enabled = everywhere && pmu->global_ctrl & BIT(slot);
	u64 source = enabled ? counter->event.source : 0;

	counter->merged = pairs && selects(counter + 1, MERGE_EVENT);
	if (!counter->merged)
		source &= ~OF(FUSED_BEYOND_15);
	pmu_program(pmu, slot, source, counter->selector);
	if (pairs)
		pmu_judge(pmu, slot, pairing_fault(counter));
}

static void amd_program(struct pmu *pmu)
{
	for (unsigned int i = 0; i < pmu->core->nr_general; i++)
		program_counter(pmu, i);
}

/* Before PerfMonV2 both are out of reach, and the control stays open. */
static void amd_reset(struct pmu *pmu, bool dirty)
{
	pmu->global_ctrl = LOW_BITS(pmu->core->nr_general);
	pmu->status = dirty ? pmu_random(pmu) & pmu->global_ctrl : 0;
}

static void amd_amend_cpuid(const struct pmu *pmu, struct cpuid *id)
{
	if (id->leaf == 0x80000001 && has_extended(pmu->core))
		id->ecx |= CPUID_EXTENDED_COUNTERS;
	if (id->leaf == 0x80000022 && pmu->model->version >= 2) {
		id->eax = CPUID_PERFMON_V2;
		id->ebx = pmu->core->nr_general;
	}
}

static int amd_rdpmc_slot(const struct pmu *pmu, u32 index)
{
	return index < pmu->core->nr_general ? (int)index : -1;
}

const struct vendor amd = {
	.claims = amd_claims,
	.read = amd_read,
	.write = amd_write,
	.amend_cpuid = amd_amend_cpuid,
	.reset = amd_reset,
	.program = amd_program,
	.rdpmc_slot = amd_rdpmc_slot,
	.value = amd_value,
	.event_bits = 0xffff | SEL_EDGE | SEL_INVERT | SEL_CMASK | SEL_AMD_CODE,
	.cycles_event = 0x76,
};
