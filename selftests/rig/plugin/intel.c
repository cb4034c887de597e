// SPDX-License-Identifier: GPL-2.0
/* The registers of Intel's architectural PMU. */
#include <inttypes.h>

#include "pmu.h"

#define MSR_COUNTER 0xc1
#define MSR_SELECTOR 0x186
#define MSR_FIXED 0x309
#define MSR_CAPABILITIES 0x345
#define MSR_FIXED_CTRL 0x38d
#define MSR_STATUS 0x38e
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_STATUS_RESET 0x390
#define MSR_STATUS_SET 0x391
#define MSR_IN_USE 0x392
#define MSR_FULL_COUNTER 0x4c1

/* How many addresses each bank has, whether or not a model fills them. */
#define GENERAL_BANK 8
#define FIXED_BANK 4

#define CAP_FULL_WIDTH BIT(13)
#define CPUID_1_PDCM BIT(15)
#define NR_ARCH_EVENTS 7
#define RDPMC_FIXED 0x40000000u

#define FIXED_OS 1
#define FIXED_USR 2
#define FIXED_ANY_THREAD 4
#define FIXED_INT 8

#define STATUS_FROZEN BIT(59)
#define STATUS_CHANGED BIT(63)
#define IN_USE_INTERRUPT BIT(63)

static const enum source fixed_sources[FIXED_BANK] = {
	SOURCE_INSTRUCTIONS,
	SOURCE_CYCLES,
	SOURCE_REF_CYCLES,
};

static bool within(u32 msr, u32 base, unsigned int count)
{
	return msr - base < count;
}

static u64 counter_bits(const struct model *model)
{
	return LOW_BITS(model->nr_general) | LOW_BITS(model->nr_fixed)
						     << FIRST_FIXED;
}

static u64 status_bits(const struct model *model)
{
	u64 bits = counter_bits(model) | BIT(62) | STATUS_CHANGED;

	if (model->version >= 3)
		bits |= BIT(61);
	if (model->version >= 4)
		bits |= BIT(55) | BIT(58) | STATUS_FROZEN | BIT(60);
	return bits;
}

/* @field, repeated for each fixed counter. */
static u64 fixed_fields(const struct model *model, u64 field)
{
	return field * 0x1111111111111111ull & LOW_BITS(4 * model->nr_fixed);
}

static u64 fixed_ctrl_bits(const struct model *model)
{
	return fixed_fields(model,
			    model->version >= 3 ? 0xf : 0xf ^ FIXED_ANY_THREAD);
}

static unsigned int fixed_field(const struct pmu *pmu, unsigned int i)
{
	return pmu->fixed_ctrl >> 4 * i & 0xf;
}

static u64 in_use(const struct pmu *pmu)
{
	u64 map = 0;

	for (unsigned int i = 0; i < pmu->model->nr_general; i++) {
		if (pmu->counters[i].selector & 0xff)
			map |= BIT(i);
		if (pmu->counters[i].selector & SEL_INT)
			map |= IN_USE_INTERRUPT;
	}
	for (unsigned int i = 0; i < pmu->model->nr_fixed; i++) {
		if (fixed_field(pmu, i) & (FIXED_OS | FIXED_USR))
			map |= BIT(FIRST_FIXED + i);
		if (fixed_field(pmu, i) & FIXED_INT)
			map |= IN_USE_INTERRUPT;
	}
	return map;
}

/* The slot of a counter register that takes whole values, or -1. */
static int full_width_slot(const struct model *model, u32 msr)
{
	if (model->full_width_writes &&
	    within(msr, MSR_FULL_COUNTER, model->nr_general))
		return msr - MSR_FULL_COUNTER;
	if (within(msr, MSR_FIXED, model->nr_fixed))
		return FIRST_FIXED + msr - MSR_FIXED;
	return -1;
}

static bool intel_claims(u32 msr)
{
	return within(msr, MSR_COUNTER, GENERAL_BANK) ||
	       within(msr, MSR_SELECTOR, GENERAL_BANK) ||
	       within(msr, MSR_FULL_COUNTER, GENERAL_BANK) ||
	       within(msr, MSR_FIXED, FIXED_BANK) || msr == MSR_CAPABILITIES ||
	       (msr >= MSR_FIXED_CTRL && msr <= MSR_IN_USE);
}

static bool read_global(const struct pmu *pmu, u32 msr, u64 *value)
{
	switch (msr) {
	case MSR_CAPABILITIES:
		*value = pmu->model->full_width_writes ? CAP_FULL_WIDTH : 0;
		return true;
	case MSR_FIXED_CTRL:
		*value = pmu->fixed_ctrl;
		return true;
	case MSR_STATUS:
		*value = pmu->status;
		return true;
	case MSR_GLOBAL_CTRL:
		*value = pmu->global_ctrl;
		return true;
	case MSR_STATUS_RESET:
		*value = 0;
		return true;
	case MSR_STATUS_SET:
		*value = 0;
		return pmu->model->version >= 4;
	case MSR_IN_USE:
		*value = in_use(pmu);
		return pmu->model->version >= 4;
	}
	return false;
}

static bool intel_read(struct pmu *pmu, u32 msr, u64 *value)
{
	int slot = full_width_slot(pmu->model, msr);

	if (slot >= 0)
		*value = pmu->counters[slot].value;
	else if (within(msr, MSR_COUNTER, pmu->model->nr_general))
		*value = pmu->counters[msr - MSR_COUNTER].value;
	else if (within(msr, MSR_SELECTOR, pmu->model->nr_general))
		*value = pmu->counters[msr - MSR_SELECTOR].selector;
	else
		return read_global(pmu, msr, value);
	return true;
}

static bool write_global(struct pmu *pmu, u32 msr, u64 value)
{
	const struct model *model = pmu->model;

	switch (msr) {
	case MSR_FIXED_CTRL:
		if (value & ~fixed_ctrl_bits(model))
			return false;
		pmu->fixed_ctrl = value;
		return true;
	case MSR_GLOBAL_CTRL:
		if (value & ~counter_bits(model))
			return false;
		pmu->global_ctrl = value;
		return true;
	case MSR_STATUS_RESET:
		if (value & ~status_bits(model))
			return false;
		pmu->status &= ~value;
		return true;
	case MSR_STATUS_SET:
		if (model->version < 4 ||
		    value & ~(status_bits(model) ^ STATUS_CHANGED))
			return false;
		pmu->status |= value;
		return true;
	}
	return false;
}

static void write_legacy_counter(struct pmu *pmu, unsigned int slot, u64 value)
{
	u64 extended = (int32_t)value;

	if ((extended ^ value) & pmu->counters[slot].max)
		report_violation(pmu,
				 "a legacy write cannot put %#" PRIx64
				 " in counter %u: it extends bit 31",
				 value, slot);
	pmu_set_value(pmu, slot, extended);
}

static bool write_selector(struct pmu *pmu, unsigned int slot, u64 value)
{
	if (value & ~pmu->model->selector_bits)
		return false;
	if (value & SEL_EN && !(value & 0xff) && value & 0xff00)
		report_violation(
			pmu,
			"selector %#" PRIx64
			" counts nothing: event 0 is Linux's name for a fixed counter",
			value);
	pmu_set_selector(pmu, slot, value & 0xff, value);
	return true;
}

static bool intel_write(struct pmu *pmu, u32 msr, u64 value)
{
	int slot = full_width_slot(pmu->model, msr);

	if (slot >= 0) {
		if (value > pmu->counters[slot].max)
			return false;
		pmu_set_value(pmu, slot, value);
		return true;
	}
	if (within(msr, MSR_COUNTER, pmu->model->nr_general)) {
		write_legacy_counter(pmu, msr - MSR_COUNTER, value);
		return true;
	}
	if (within(msr, MSR_SELECTOR, pmu->model->nr_general))
		return write_selector(pmu, msr - MSR_SELECTOR, value);
	return write_global(pmu, msr, value);
}

static void intel_program(struct pmu *pmu)
{
	u64 enabled = pmu->status & STATUS_FROZEN ? 0 : pmu->global_ctrl;

	for (unsigned int i = 0; i < pmu->model->nr_general; i++)
		pmu_program_general(pmu, i, pmu->counters[i].selector & 0xff,
				    enabled & BIT(i));
	for (unsigned int i = 0; i < pmu->model->nr_fixed; i++) {
		unsigned int field = fixed_field(pmu, i);
		unsigned int slot = FIRST_FIXED + i;

		pmu_program(pmu, slot,
			    enabled & BIT(slot) ? fixed_sources[i] :
						  SOURCE_NONE,
			    (field & FIXED_OS ? SEL_OS : 0) |
				    (field & FIXED_USR ? SEL_USR : 0) |
				    (field & FIXED_INT ? SEL_INT : 0));
	}
}

static void intel_reset(struct pmu *pmu, bool dirty)
{
	const struct model *model = pmu->model;

	pmu->global_ctrl = LOW_BITS(model->nr_general);
	pmu->fixed_ctrl = 0;
	pmu->status = STATUS_CHANGED;
	if (!dirty)
		return;
	pmu->global_ctrl |= pmu_random(pmu) & counter_bits(model);
	pmu->fixed_ctrl = pmu_random(pmu) & fixed_fields(model, FIXED_INT);
	pmu->status |= pmu_random(pmu) & counter_bits(model);
}

static void intel_amend_cpuid(const struct pmu *pmu, struct cpuid *id)
{
	const struct model *model = pmu->model;

	if (id->leaf == 1) {
		id->ecx |= CPUID_1_PDCM;
	} else if (id->leaf == 0xa) {
		id->eax = model->version | model->nr_general << 8 |
			  model->general_width << 16 | NR_ARCH_EVENTS << 24;
		id->ebx = 0;
		id->ecx = 0;
		id->edx = model->nr_fixed | model->fixed_width << 5;
	}
}

static int intel_rdpmc_slot(const struct pmu *pmu, u32 index)
{
	if (index < pmu->model->nr_general)
		return index;
	if (within(index, RDPMC_FIXED, pmu->model->nr_fixed))
		return FIRST_FIXED + index - RDPMC_FIXED;
	return -1;
}

const struct vendor intel = {
	.claims = intel_claims,
	.read = intel_read,
	.write = intel_write,
	.amend_cpuid = intel_amend_cpuid,
	.reset = intel_reset,
	.program = intel_program,
	.rdpmc_slot = intel_rdpmc_slot,
	.masks_lvtpc = true,
};
