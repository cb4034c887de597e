// SPDX-License-Identifier: GPL-2.0
/* How Intel's CPUID describes a model, and the model that a leaf describes. */
#include "intel.h"

#define LEAF_1_PDCM BIT(15)
#define LEAF_7_FORCE_ABORT BIT(13)
#define LEAF_7_HYBRID BIT(15)
#define LEAF_7_BRANCH_RECORDS BIT(19)
#define LEAF_7_EBX_TRACE BIT(25)
#define LEAF_7_1_HAS_0X23 BIT(8)
#define LEAF_A_NO_ANY_THREAD BIT(15)
#define LEAF_14_TABLE_OUTPUT BIT(0)
#define LEAF_1C_DEPTH_8 BIT(0)
#define LEAF_23_SUBLEAVES (BIT(0) | BIT(1) | BIT(3))
#define LEAF_23_RELOAD BIT(2)
#define LEAF_23_UMASK2_AND_EQUAL 3

#define MIN_WIDTH 16
#define MAX_WIDTH 62

/* On a hybrid, this leaf gives what both kinds of core have. */
static void describe_common(const struct model *model, struct cpuid *id)
{
	const struct core *one = &model->cores[0];
	const struct core *other = &model->cores[model_is_hybrid(model)];
	u32 fixed = one->fixed & other->fixed;

	id->eax = model->version | other->nr_general << 8 |
		  model->general_width << 16 | model->nr_arch_events << 24;
	id->ebx = one->missing_events | other->missing_events;
	id->ecx = model->version >= 5 ? fixed : 0;
	id->edx = lowest_bit(~fixed) | model->fixed_width << 5;
	if (model->version >= 5)
		id->edx |= LEAF_A_NO_ANY_THREAD;
}

static void describe_core(const struct pmu *pmu, struct cpuid *id)
{
	const struct core *core = pmu->core;

	if (id->subleaf == 0) {
		id->eax = LEAF_23_SUBLEAVES |
			  (core->has_reload ? LEAF_23_RELOAD : 0);
		id->ebx = LEAF_23_UMASK2_AND_EQUAL;
	} else if (id->subleaf == 1) {
		id->eax = LOW_BITS(core->nr_general);
		id->ebx = core->fixed;
	} else if (id->subleaf == 2 && core->has_reload) {
		/* Those that can be reloaded, and those that can cause it. */
		id->eax = LOW_BITS(core->nr_general);
		id->ebx = core->fixed;
		id->ecx = id->eax;
		id->edx = id->ebx;
	} else if (id->subleaf == 3) {
		id->eax = LOW_BITS(pmu->model->nr_arch_events) &
			  ~core->missing_events;
	}
}

static void amend_features(const struct pmu *pmu, struct cpuid *id)
{
	if (id->subleaf == 0 && model_is_hybrid(pmu->model))
		id->edx |= LEAF_7_HYBRID;
	if (id->subleaf == 0 && pmu_has(pmu, TSX_FORCE_ABORT))
		id->edx |= LEAF_7_FORCE_ABORT;
	if (id->subleaf == 0 && pmu_has(pmu, LEAF_0X23) && !id->eax)
		id->eax = 1;
	if (id->subleaf == 1 && pmu_has(pmu, LEAF_0X23))
		id->eax |= LEAF_7_1_HAS_0X23;
}

/* The least with which Linux starts its drivers for Intel PT and the LBRs. */
static void announce_tracers(struct cpuid *id)
{
	if (id->leaf == 7 && id->subleaf == 0) {
		id->ebx |= LEAF_7_EBX_TRACE;
		id->edx |= LEAF_7_BRANCH_RECORDS;
	} else if (id->leaf == 0x14 && id->subleaf == 0) {
		id->ecx = LEAF_14_TABLE_OUTPUT;
	} else if (id->leaf == 0x1c) {
		id->eax = LEAF_1C_DEPTH_8;
	}
}

void intel_amend_cpuid(const struct pmu *pmu, struct cpuid *id)
{
	if (pmu_has(pmu, TRACERS))
		announce_tracers(id);
	if (id->leaf == 1)
		id->ecx |= LEAF_1_PDCM;
	else if (id->leaf == 7)
		amend_features(pmu, id);
	else if (id->leaf == 0xa)
		describe_common(pmu->model, id);
	else if (id->leaf == 0x1a && model_is_hybrid(pmu->model))
		id->eax = pmu->core->hybrid_id;
	else if (id->leaf == 0x23 && pmu_has(pmu, LEAF_0X23))
		describe_core(pmu, id);
}

static bool is_width(unsigned int bits)
{
	return bits >= MIN_WIDTH && bits <= MAX_WIDTH;
}

/* Returns false for a PMU that no register map could hold. */
bool intel_reshape(struct model *model, const struct cpuid *id)
{
	struct core *core = &model->cores[0];
	bool has_new_addresses;

	if (model->vendor != &intel || model_is_hybrid(model))
		return false;
	model->version = id->eax & 0xff;
	if (!model->version) {
		*model = *model_find("none");
		return true;
	}
	core->nr_general = id->eax >> 8 & 0xff;
	model->general_width = id->eax >> 16 & 0xff;
	model->nr_arch_events = id->eax >> 24;
	core->missing_events = id->ebx;
	core->fixed = model->version >= 2 ? LOW_BITS(id->edx & 0x1f) : 0;
	if (model->version >= 5)
		core->fixed |= id->ecx;
	model->fixed_width = id->edx >> 5 & 0xff;
	core->has_metrics &= !!(core->fixed & BIT(SLOTS_COUNTER - FIRST_FIXED));
	if (model->version < 3 || id->edx & LEAF_A_NO_ANY_THREAD)
		model->selector_bits &= ~SEL_ANY_THREAD;

	has_new_addresses = model->version >= 6;
	return core->nr_general <= (has_new_addresses ? 16 : 8) &&
	       core->fixed < BIT(has_new_addresses ? 7 : 4) &&
	       is_width(model->general_width) &&
	       (!core->fixed || is_width(model->fixed_width));
}
