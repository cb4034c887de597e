// SPDX-License-Identifier: GPL-2.0
/* The registers of AMD's core PMU, before PerfMonV2. */
#include "pmu.h"

#define MSR_LEGACY 0xc0010000u /* four selectors, then four counters */
#define MSR_EXTENDED 0xc0010200u /* selector and counter by turns */
#define MSR_GLOBAL 0xc0000300u /* PerfMonV2 only */

#define NR_LEGACY 4
#define EXTENDED_BANK 16
#define NR_GLOBAL 4

#define CPUID_EXTENDED_COUNTERS BIT(23)

#define SEL_GUEST_ONLY BIT(40)
#define SEL_HOST_ONLY BIT(41)

static u16 event_code(u64 selector)
{
	return (selector & 0xff) | (selector >> 24 & 0xf00);
}

static bool has_extended(const struct model *model)
{
	return model->nr_general > NR_LEGACY;
}

/* Returns the slot that @msr belongs to, or -1. */
static int locate(const struct model *model, u32 msr, bool *is_selector)
{
	u32 legacy = msr - MSR_LEGACY, extended = msr - MSR_EXTENDED;

	if (legacy < 2 * NR_LEGACY) {
		*is_selector = legacy < NR_LEGACY;
		return legacy % NR_LEGACY;
	}
	if (has_extended(model) && extended < 2 * model->nr_general) {
		*is_selector = extended % 2 == 0;
		return extended / 2;
	}
	return -1;
}

static bool amd_claims(u32 msr)
{
	return msr - MSR_LEGACY < 2 * NR_LEGACY ||
	       msr - MSR_EXTENDED < 2 * EXTENDED_BANK ||
	       msr - MSR_GLOBAL < NR_GLOBAL;
}

static bool amd_read(struct pmu *pmu, u32 msr, u64 *value)
{
	bool is_selector;
	int slot = locate(pmu->model, msr, &is_selector);

	if (slot < 0)
		return false;
	*value = is_selector ? pmu->counters[slot].selector :
			       pmu->counters[slot].value;
	return true;
}

static bool amd_write(struct pmu *pmu, u32 msr, u64 value)
{
	bool is_selector;
	int slot = locate(pmu->model, msr, &is_selector);

	if (slot < 0 || (is_selector && value & ~pmu->model->selector_bits))
		return false;
	if (is_selector)
		pmu_set_selector(pmu, slot, event_code(value), value);
	else
		pmu_set_value(pmu, slot, value);
	return true;
}

static void amd_program(struct pmu *pmu)
{
	for (unsigned int i = 0; i < pmu->model->nr_general; i++) {
		u64 selector = pmu->counters[i].selector;
		/* With SVM off, either bit without the other stops it. */
		bool everywhere = !(selector & SEL_GUEST_ONLY) ==
				  !(selector & SEL_HOST_ONLY);

		pmu_program_general(pmu, i, event_code(selector), everywhere);
	}
}

static void amd_amend_cpuid(const struct pmu *pmu, struct cpuid *id)
{
	if (id->leaf == 0x80000001 && has_extended(pmu->model))
		id->ecx |= CPUID_EXTENDED_COUNTERS;
}

static int amd_rdpmc_slot(const struct pmu *pmu, u32 index)
{
	return index < pmu->model->nr_general ? (int)index : -1;
}

const struct vendor amd = {
	.claims = amd_claims,
	.read = amd_read,
	.write = amd_write,
	.amend_cpuid = amd_amend_cpuid,
	.program = amd_program,
	.rdpmc_slot = amd_rdpmc_slot,
};
