// SPDX-License-Identifier: GPL-2.0
/* The registers of Intel's architectural PMU. */
#include <inttypes.h>

#include "intel.h"

#define MSR_COUNTER 0xc1
#define MSR_FORCE_ABORT 0x10f
#define MSR_SELECTOR 0x186
#define MSR_FIXED 0x309
#define MSR_METRICS 0x329
#define MSR_CAPABILITIES 0x345
#define MSR_FIXED_CTRL 0x38d
#define MSR_STATUS 0x38e
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_STATUS_RESET 0x390
#define MSR_STATUS_SET 0x391
#define MSR_IN_USE 0x392
#define MSR_FULL_COUNTER 0x4c1
#define MSR_V6 0x1900 /* four for each slot: its counter, its selector, ... */

/* How many addresses each bank has, whether or not a model fills them. */
#define GENERAL_BANK 8
#define FIXED_BANK 4
#define V6_STRIDE 4
#define V6_BANK (V6_STRIDE * FIRST_METRIC)

#define CAP_FREEZE_IN_SMM BIT(12)
#define CAP_FULL_WIDTH BIT(13)
#define CAP_METRICS BIT(15)
#define RDPMC_METRICS 0x20000000u
#define RDPMC_FIXED 0x40000000u

#define FIXED_OS 1
#define FIXED_USR 2
#define FIXED_ANY_THREAD 4
#define FIXED_INT 8

#define STATUS_FROZEN BIT(59)
#define STATUS_CHANGED BIT(63)
#define IN_USE_INTERRUPT BIT(63)

enum part {
	NO_PART,
	COUNTER,
	LEGACY_COUNTER,
	SELECTOR,
	RELOAD_CAUSES,
	RELOAD_VALUE,
};

static u64 counter_bits(const struct core *core)
{
	return LOW_BITS(core->nr_general) | (u64)core->fixed << FIRST_FIXED;
}

static u64 enable_bits(const struct core *core)
{
	return counter_bits(core) | (core->has_metrics ? BIT(FIRST_METRIC) : 0);
}

static u64 status_bits(const struct pmu *pmu)
{
	u64 bits = enable_bits(pmu->core) | BIT(62) | STATUS_CHANGED;

	if (pmu->model->version >= 3)
		bits |= BIT(61);
	if (pmu->model->version >= 4)
		bits |= BIT(55) | BIT(58) | STATUS_FROZEN | BIT(60);
	return bits;
}

/* @field, repeated for each fixed counter. */
static u64 fixed_fields(const struct core *core, u64 field)
{
	u64 fields = 0;

	for (u32 rest = core->fixed; rest; rest &= rest - 1)
		fields |= field << 4 * lowest_bit(rest);
	return fields;
}

static u64 fixed_ctrl_bits(const struct pmu *pmu)
{
	bool any_thread = pmu->model->selector_bits & SEL_ANY_THREAD;

	return fixed_fields(pmu->core,
			    any_thread ? 0xf : 0xf ^ FIXED_ANY_THREAD);
}

/* A fixed counter's field of the control register, as a selector's bits. */
static u64 fixed_flags(const struct pmu *pmu, unsigned int slot)
{
	u64 field = pmu->fixed_ctrl >> 4 * (slot - FIRST_FIXED);

	return (field & FIXED_OS ? SEL_OS : 0) |
	       (field & FIXED_USR ? SEL_USR : 0) |
	       (field & FIXED_INT ? SEL_INT : 0);
}

static u64 in_use(const struct pmu *pmu)
{
	u64 map = 0;

	for (u64 rest = counter_bits(pmu->core); rest; rest &= rest - 1) {
		unsigned int slot = lowest_bit(rest);
		bool fixed = slot >= FIRST_FIXED;
		u64 flags = fixed ? fixed_flags(pmu, slot) :
				    pmu->counters[slot].selector;

		if (flags & (fixed ? SEL_OS | SEL_USR : 0xff))
			map |= BIT(slot);
		if (flags & SEL_INT)
			map |= IN_USE_INTERRUPT;
	}
	return map;
}

/* What @msr would be, if the counter in @slot exists. */
static enum part place(const struct pmu *pmu, u32 msr, unsigned int *slot)
{
	if (within(msr, MSR_COUNTER, GENERAL_BANK)) {
		*slot = msr - MSR_COUNTER;
		return LEGACY_COUNTER;
	}
	if (within(msr, MSR_SELECTOR, GENERAL_BANK)) {
		*slot = msr - MSR_SELECTOR;
		return SELECTOR;
	}
	if (within(msr, MSR_FULL_COUNTER, GENERAL_BANK)) {
		*slot = msr - MSR_FULL_COUNTER;
		return pmu_has(pmu, FULL_WIDTH_WRITES) ? COUNTER : NO_PART;
	}
	if (within(msr, MSR_FIXED, FIXED_BANK)) {
		*slot = FIRST_FIXED + msr - MSR_FIXED;
		return COUNTER;
	}
	if (!within(msr, MSR_V6, V6_BANK) || pmu->model->version < 6)
		return NO_PART;
	*slot = (msr - MSR_V6) / V6_STRIDE;
	if (msr % V6_STRIDE == 0)
		return COUNTER;
	if (msr % V6_STRIDE == 1)
		return *slot < FIRST_FIXED ? SELECTOR : NO_PART;
	if (!pmu->core->has_reload)
		return NO_PART;
	return msr % V6_STRIDE == 2 ? RELOAD_CAUSES : RELOAD_VALUE;
}

static enum part locate(const struct pmu *pmu, u32 msr, unsigned int *slot)
{
	enum part part = place(pmu, msr, slot);

	return part && counter_bits(pmu->core) & BIT(*slot) ? part : NO_PART;
}

static bool intel_claims(u32 msr)
{
	return within(msr, MSR_COUNTER, GENERAL_BANK) ||
	       within(msr, MSR_SELECTOR, GENERAL_BANK) ||
	       within(msr, MSR_FULL_COUNTER, GENERAL_BANK) ||
	       within(msr, MSR_FIXED, FIXED_BANK) ||
	       within(msr, MSR_V6, V6_BANK) || intel_side_at(msr) ||
	       msr == MSR_FORCE_ABORT || msr == MSR_METRICS ||
	       msr == MSR_CAPABILITIES ||
	       (msr >= MSR_FIXED_CTRL && msr <= MSR_IN_USE);
}

static u64 capabilities(const struct pmu *pmu)
{
	return (pmu->model->version >= 3 ? CAP_FREEZE_IN_SMM : 0) |
	       (pmu_has(pmu, FULL_WIDTH_WRITES) ? CAP_FULL_WIDTH : 0) |
	       (pmu->core->has_metrics ? CAP_METRICS : 0);
}

/* Of the registers that belong to no one counter. */
static bool exists(const struct pmu *pmu, u32 msr)
{
	switch (msr) {
	case MSR_CAPABILITIES:
		return true;
	case MSR_FORCE_ABORT:
		return pmu_has(pmu, TSX_FORCE_ABORT);
	case MSR_METRICS:
		return pmu->core->has_metrics;
	case MSR_FIXED_CTRL ... MSR_STATUS_RESET:
		return pmu->model->version >= 2;
	case MSR_STATUS_SET:
	case MSR_IN_USE:
		return pmu->model->version >= 4;
	}
	return pmu->core->uarch->side_bits[intel_side_at(msr)];
}

static u64 read_global(const struct pmu *pmu, u32 msr)
{
	switch (msr) {
	case MSR_CAPABILITIES:
		return capabilities(pmu);
	case MSR_FORCE_ABORT:
		return pmu->force_abort;
	case MSR_METRICS:
		return intel_read_metrics(pmu);
	case MSR_FIXED_CTRL:
		return pmu->fixed_ctrl;
	case MSR_STATUS:
		return pmu->status;
	case MSR_GLOBAL_CTRL:
		return pmu->global_ctrl;
	case MSR_STATUS_RESET:
	case MSR_STATUS_SET:
		return 0;
	case MSR_IN_USE:
		return in_use(pmu);
	}
	return pmu->sides[intel_side_at(msr)];
}

static bool intel_read(struct pmu *pmu, u32 msr, u64 *value)
{
	unsigned int slot;
	enum part part = locate(pmu, msr, &slot);

	if (part == SELECTOR)
		*value = pmu->counters[slot].selector;
	else if (part == RELOAD_CAUSES)
		*value = pmu->counters[slot].reload_causes;
	else if (part == RELOAD_VALUE)
		*value = pmu->counters[slot].reload_value;
	else if (part)
		*value = pmu->counters[slot].value;
	else if (exists(pmu, msr))
		*value = read_global(pmu, msr);
	else
		return false;
	return true;
}

static bool store(u64 *reg, u64 value, u64 valid_bits)
{
	if (value & ~valid_bits)
		return false;
	*reg = value;
	return true;
}

static bool write_global(struct pmu *pmu, u32 msr, u64 value)
{
	enum side side = intel_side_at(msr);

	switch (msr) {
	case MSR_FORCE_ABORT:
		return store(&pmu->force_abort, value, BIT(0));
	case MSR_METRICS:
		intel_write_metrics(pmu, value);
		return true;
	case MSR_FIXED_CTRL:
		return store(&pmu->fixed_ctrl, value, fixed_ctrl_bits(pmu));
	case MSR_GLOBAL_CTRL:
		return store(&pmu->global_ctrl, value, enable_bits(pmu->core));
	case MSR_STATUS_RESET:
		if (value & ~status_bits(pmu))
			return false;
		pmu->status &= ~value;
		return true;
	case MSR_STATUS_SET:
		if (value & ~(status_bits(pmu) ^ STATUS_CHANGED))
			return false;
		pmu->status |= value;
		return true;
	}
	return side && store(&pmu->sides[side], value,
			     pmu->core->uarch->side_bits[side]);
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
	if (value & SEL_EN && !(value & 0xff) && value & SEL_UMASK)
		report_violation(
			pmu,
			"selector %#" PRIx64
			" counts nothing: event 0 is Linux's name for a fixed counter",
			value);
	pmu_set_selector(pmu, slot, value);
	pmu->counters[slot].leaks = errata_leaks(pmu, value);
	return true;
}

static bool intel_write(struct pmu *pmu, u32 msr, u64 value)
{
	unsigned int slot;

	switch (locate(pmu, msr, &slot)) {
	case COUNTER:
		if (value > pmu->counters[slot].max)
			return false;
		pmu_set_value(pmu, slot, value);
		return true;
	case LEGACY_COUNTER:
		write_legacy_counter(pmu, slot, value);
		return true;
	case SELECTOR:
		return write_selector(pmu, slot, value);
	case RELOAD_CAUSES:
		return store(&pmu->counters[slot].reload_causes, value,
			     counter_bits(pmu->core));
	case RELOAD_VALUE:
		return store(&pmu->counters[slot].reload_value, value,
			     UINT32_MAX);
	default:
		return exists(pmu, msr) && write_global(pmu, msr, value);
	}
}

static void program_counter(struct pmu *pmu, unsigned int slot)
{
	const struct counter *counter = &pmu->counters[slot];

	if (slot >= FIRST_FIXED)
		pmu_program(pmu, slot, intel_fixed_source(slot - FIRST_FIXED),
			    fixed_flags(pmu, slot));
	else
		pmu_program(pmu, slot,
			    intel_general_source(pmu, &counter->event),
			    counter->selector);
}

static void intel_program(struct pmu *pmu)
{
	u64 enabled = pmu->status & STATUS_FROZEN ? 0 : pmu->global_ctrl;
	bool metrics = enabled & BIT(FIRST_METRIC) &&
		       enabled & BIT(SLOTS_COUNTER);

	for (u64 rest = counter_bits(pmu->core); rest; rest &= rest - 1) {
		unsigned int slot = lowest_bit(rest);

		if (enabled & BIT(slot))
			program_counter(pmu, slot);
		else
			pmu_program(pmu, slot, 0, 0);
	}
	if (pmu->core->has_metrics)
		intel_program_metrics(
			pmu, metrics ? fixed_flags(pmu, SLOTS_COUNTER) : 0);
	if (pmu_has(pmu, NEHALEM_ERRATUM))
		errata_nehalem(pmu);
	if (pmu_has(pmu, TSX_FORCE_ABORT))
		errata_force_abort(pmu);
}

void intel_freeze_on_pmi(struct pmu *pmu)
{
	if (!(pmu->debug_ctrl & DEBUG_FREEZE_ON_PMI) || pmu->model->version < 2)
		return;
	if (pmu->model->version >= 4)
		pmu->status |= STATUS_FROZEN;
	else
		pmu->global_ctrl = 0;
	intel_program(pmu);
}

/* Restarts each counter that is set to follow one of those in @wrapped. */
void intel_reload(struct pmu *pmu, u64 wrapped)
{
	for (u64 rest = counter_bits(pmu->core); rest; rest &= rest - 1) {
		struct counter *counter = &pmu->counters[lowest_bit(rest)];

		if (counter->reload_causes & wrapped)
			counter->value = (int32_t)counter->reload_value &
					 counter->max;
	}
	pmu->next_poll = 0;
}

/* Is the status bit set of a counter that is enabled, and may interrupt? */
bool intel_wants_nmi(const struct pmu *pmu)
{
	for (u64 rest = pmu->status & counter_bits(pmu->core); rest;
	     rest &= rest - 1) {
		unsigned int slot = lowest_bit(rest);
		u64 flags = slot >= FIRST_FIXED ?
				    fixed_flags(pmu, slot) | SEL_EN :
				    pmu->counters[slot].selector;

		if (flags & SEL_EN && flags & SEL_INT &&
		    flags & (SEL_USR | SEL_OS))
			return true;
	}
	return false;
}

/* The handler is counted, or else RSM enables everything on its way out. */
void intel_smi(struct pmu *pmu)
{
	if (pmu->model->vendor != &intel ||
	    !(capabilities(pmu) & CAP_FREEZE_IN_SMM) ||
	    !(pmu->debug_ctrl & DEBUG_FREEZE_IN_SMM)) {
		pmu_add_instructions(pmu, RING_KERNEL, RIG_SMI_INSTRUCTIONS);
		return;
	}
	pmu->global_ctrl |= counter_bits(pmu->core);
	intel_program(pmu);
}

static void intel_reset(struct pmu *pmu, bool dirty)
{
	const struct core *core = pmu->core;

	pmu->global_ctrl = LOW_BITS(core->nr_general);
	pmu->fixed_ctrl = 0;
	pmu->status = STATUS_CHANGED;
	pmu->debug_ctrl = pmu->config->freeze_on_pmi ? DEBUG_FREEZE_ON_PMI : 0;
	pmu->force_abort = 0;
	pmu->primed = 0;
	for (enum side side = 0; side < NR_SIDES; side++)
		pmu->sides[side] = 0;
	if (!dirty)
		return;
	pmu->global_ctrl |= pmu_random(pmu) & counter_bits(core);
	pmu->fixed_ctrl = pmu_random(pmu) & fixed_fields(core, FIXED_INT);
	pmu->status |= pmu_random(pmu) & counter_bits(core);
	for (enum side side = 0; side < NR_SIDES; side++)
		pmu->sides[side] = pmu_random(pmu) &
				   core->uarch->side_bits[side];
}

static int intel_rdpmc_slot(const struct pmu *pmu, u32 index)
{
	u32 fixed = index - RDPMC_FIXED;

	if (index < pmu->core->nr_general)
		return index;
	if (fixed < FIRST_METRIC - FIRST_FIXED && pmu->core->fixed & BIT(fixed))
		return FIRST_FIXED + fixed;
	if (index == RDPMC_METRICS && pmu->core->has_metrics)
		return FIRST_METRIC;
	return -1;
}

static u64 intel_value(const struct pmu *pmu, unsigned int slot)
{
	return slot == FIRST_METRIC ? intel_read_metrics(pmu) :
				      pmu->counters[slot].value;
}

const struct vendor intel = {
	.claims = intel_claims,
	.read = intel_read,
	.write = intel_write,
	.amend_cpuid = intel_amend_cpuid,
	.reset = intel_reset,
	.program = intel_program,
	.rdpmc_slot = intel_rdpmc_slot,
	.value = intel_value,
	.event_bits = 0xffff | SEL_EDGE | SEL_INVERT | SEL_CMASK | SEL_EQUAL |
		      SEL_UMASK2,
	.cycles_event = 0x3c,
	.masks_lvtpc = true,
};
