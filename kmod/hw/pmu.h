/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's counter registers.  This layer does not know whose events are on them. */
#ifndef PMC_HW_PMU_H
#define PMC_HW_PMU_H

#include <asm/local.h>

#include "hw/hw.h"

/* How long after a wrap its NMI is still believed. */
#define PMC_NMI_PATIENCE	HZ

/* The counters that pmc_pmu_settle() uses. */
#define PMC_SETTLE_COUNTERS	0xfULL

/*
 * A copy of what we have written to a CPU's registers, so that a write can be
 * skipped.  Only that CPU touches it, by the rules of struct pmc_cpu.
 */
struct pmc_pmu {
	u64 ctrl;		/* the counters running, as the global control has them */
	u64 idle_ctrl;		/* those that run between tasks too */
	u64 used;		/* those that hold counts */
	/*
	 * The id of the program that the CPU remembers, or 0.  Its selectors are
	 * set, enable bits aside where there is no global control, its meter has this
	 * CPU in recent_cpus, and it needs nothing more at a load.
	 */
	u64 programmed;
	unsigned int type;	/* an index of pmc_hw.types, or pmc_hw.nr_types */
	bool ready;		/* the registers are as we have them here */

	u64 select[PMC_NR_COUNTERS];
	u64 fixed_ctrl;
	u64 found_ctrl;		/* to restore */
	u64 armed;
	u64 merged;		/* odd counters that serve as halves of pairs */
	u64 sides;		/* the side registers that we have set */
	u64 side_value[PMC_NR_SIDES];

	/* Wraps already dealt with, whose NMI may yet come. */
	local_t owed;
	unsigned long owed_until;

	u64 found_extras[PMC_NR_COUNTERS][PMC_NR_EXTRAS];	/* to restore */
};

void pmc_pmu_unmask_nmi(void);
void pmc_pmu_expect_nmi(struct pmc_pmu *pmu, u64 wrapped);
bool pmc_pmu_nmi_expected(const struct pmc_pmu *pmu);
void pmc_pmu_zero_extras(struct pmc_pmu *pmu);
void pmc_pmu_prepare(struct pmc_pmu *pmu);
void pmc_pmu_clean(struct pmc_pmu *pmu);
void pmc_pmu_select(struct pmc_pmu *pmu, unsigned int i, u64 select);
u64 pmc_pmu_wrapped(const struct pmc_pmu *pmu);
void pmc_pmu_set(struct pmc_pmu *pmu, unsigned int i, u64 value);
u64 pmc_pmu_audit(struct pmc_pmu *pmu, u64 counters);
void pmc_pmu_set_side(struct pmc_pmu *pmu, unsigned int i, u64 value);
void pmc_pmu_settle(struct pmc_pmu *pmu);

static inline const struct pmc_hw_type *pmc_pmu_type(const struct pmc_pmu *pmu)
{
	return &pmc_hw.types[pmu->type];
}

static inline const struct pmc_counter *pmc_pmu_counter(const struct pmc_pmu *pmu, unsigned int i)
{
	return &pmc_hw.types[pmu->type].counter[i];
}

/* Without a gate this only takes note, and the selectors do the work. */
static __always_inline void pmc_pmu_enable(struct pmc_pmu *pmu, u64 ctrl)
{
	if (pmu->ctrl == ctrl)
		return;
	pmu->ctrl = ctrl;
	if (likely(pmc_hw.ctrl_msr))
		pmc_wrmsr(pmc_hw.ctrl_msr, ctrl);
}

/*
 * Clears the overflow status of @counters.  We never read it, but a bit that
 * is left set can raise the NMI again each time that LVTPC is unmasked.
 */
static __always_inline void pmc_pmu_acknowledge(u64 counters)
{
	if (pmc_hw.ack_msr)
		pmc_wrmsr(pmc_hw.ack_msr, counters);
}

static __always_inline void pmc_pmu_write_value(struct pmc_pmu *pmu, unsigned int i, u64 value)
{
	const struct pmc_counter *counter = pmc_pmu_counter(pmu, i);

	pmc_wrmsr(counter->value_msr, value);
	/* With its top 16 bits set, a pair wraps where one counter would. */
	if (pmu->merged & BIT_ULL(i + 1))
		pmc_wrmsr(counter[1].value_msr, U16_MAX);
}

#endif /* PMC_HW_PMU_H */
