/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's counter registers.  This layer does not know whose events are on
 * them.
 */
#ifndef PMC_HW_PMU_H
#define PMC_HW_PMU_H

#include <linux/cpumask.h>
#include <asm/local.h>

#include "hw/hw.h"

/* For how many jiffies after a wrap we still accept an NMI as that wrap's. */
#define PMC_NMI_PATIENCE	HZ

/* The user of a counter that pmc_pmu_set() may have left near its wrap. */
#define PMC_USER_PERIOD		U64_MAX

/* The counters that pmc_pmu_settle() uses. */
#define PMC_SETTLE_COUNTERS	0xfULL

/*
 * A copy of what we have written to one CPU's registers, so that a write that
 * would change nothing can be skipped.
 *
 * It is part of struct pmc_cpu (count/cpu.h), and follows its rules: only its
 * own CPU changes it, in the overflow NMI or between pmc_cpu_enter() and
 * pmc_cpu_leave().  Other CPUs read only @type, @ready and the NMIs owed.
 */
struct pmc_pmu {
	u64 ctrl;		/* the running counters, as in the global control */
	u64 idle_ctrl;		/* of CPU leases, perf and firmware: no switch stops them */
	u64 used;		/* the counters whose values may reveal somebody's counts */
	/*
	 * Changes with a selector, a side register or a @user, and when a lease is
	 * updated here.  No two CPUs ever have the same value, and none has 0.  So a
	 * context that finds it as it left it need not look at its program again.
	 */
	u64 generation;
	unsigned int type;	/* an index of pmc_hw.types, or pmc_hw.nr_types */
	bool ready;		/* prepared: the registers match this copy */

	/* In a selector's layout, even if fixed; and as when the counter runs. */
	u64 select[PMC_NR_COUNTERS];
	u64 fixed_ctrl;		/* the fixed counters' shared control register */
	u64 found_ctrl;		/* the global control as we found it, to restore */
	u64 armed;		/* counters in which a clear top bit means a wrap */
	u64 merged;		/* odd counters that are the upper halves of AMD pairs */
	u64 sides;		/* the side registers that we have set */
	u64 side_value[PMC_NR_SIDES];
	/* For whom each counter has its value: a pmc_meter.user, or PMC_USER_PERIOD. */
	u64 user[PMC_NR_COUNTERS];

	/*
	 * How many wraps we have dealt with whose NMI may yet come, and the
	 * time in jiffies at which we stop expecting them.
	 */
	local_t owed;
	unsigned long owed_until;

	/* The extra registers of Intel's version 6 as we found them, to restore. */
	u64 found_extras[PMC_NR_COUNTERS][PMC_NR_EXTRAS];
};

void pmc_pmu_unmask_nmi(void);
void pmc_pmu_expect_nmi(struct pmc_pmu *pmu, u64 wrapped);
bool pmc_pmu_nmi_expected(const struct pmc_pmu *pmu);
void pmc_pmu_zero_extras(struct pmc_pmu *pmu);
void pmc_pmu_stop(struct pmc_pmu *pmu, u64 counters);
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

/* Makes every context check its program before it next counts on this CPU. */
static inline void pmc_pmu_next_generation(struct pmc_pmu *pmu)
{
	pmu->generation += nr_cpu_ids;
}

/* Gives counter @i to @user.  Returns whether it had another. */
static inline bool pmc_pmu_change_user(struct pmc_pmu *pmu, unsigned int i, u64 user)
{
	if (likely(pmu->user[i] == user))
		return false;
	pmu->user[i] = user;
	pmc_pmu_next_generation(pmu);
	return true;
}

/* What is in the selector of counter @i.  Without a global control, that shows if it runs. */
static __always_inline u64 pmc_pmu_selector(const struct pmc_pmu *pmu, unsigned int i)
{
	if (pmc_hw.ctrl_msr || ((pmu->ctrl | pmu->merged) & BIT_ULL(i)))
		return pmu->select[i];
	return pmu->select[i] & ~ARCH_PERFMON_EVENTSEL_ENABLE;
}

/*
 * Makes the counters in @ctrl run, and leaves our copy as it is.  @changed are
 * those that this starts or stops, which without a global control takes a write to
 * each one's selector.  The upper half of a pair is not armed, and follows the lower.
 */
static __always_inline void pmc_pmu_write_ctrl(const struct pmc_pmu *pmu, u64 changed, u64 ctrl)
{
	const struct pmc_counter *counter;
	unsigned int i;

	if (likely(pmc_hw.ctrl_msr)) {
		pmc_wrmsr(pmc_hw.ctrl_msr, ctrl);
		return;
	}
	counter = pmc_pmu_type(pmu)->counter;
	changed &= pmu->armed;
	pmc_for_each_counter(i, changed & ~ctrl)
		pmc_wrmsr(counter[i].select_msr, pmu->select[i] & ~ARCH_PERFMON_EVENTSEL_ENABLE);
	pmc_for_each_counter(i, changed & ctrl)
		pmc_wrmsr(counter[i].select_msr, pmu->select[i]);
}

/* The same, and our copy follows.  For a caller that knows what changes. */
static __always_inline void pmc_pmu_set_ctrl(struct pmc_pmu *pmu, u64 changed, u64 ctrl)
{
	pmu->ctrl = ctrl;
	pmc_pmu_write_ctrl(pmu, changed, ctrl);
}

/**
 * pmc_pmu_enable() - run exactly the given counters, and stop all others
 * @pmu: the calling CPU's
 * @ctrl: the counters to run
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
static __always_inline void pmc_pmu_enable(struct pmc_pmu *pmu, u64 ctrl)
{
	if (pmu->ctrl != ctrl)
		pmc_pmu_set_ctrl(pmu, pmu->ctrl ^ ctrl, ctrl);
}

/**
 * pmc_pmu_acknowledge() - clear overflow status bits on the calling CPU
 * @counters: the counters whose bits to clear
 *
 * We never read the status, but a bit that is left set can raise the NMI again
 * each time that LVTPC is unmasked.
 *
 * Context: Interrupts off, or NMI.
 */
static __always_inline void pmc_pmu_acknowledge(u64 counters)
{
	if (pmc_hw.ack_msr)
		pmc_wrmsr(pmc_hw.ack_msr, counters);
}

/**
 * pmc_pmu_write_value() - write a counter, and its upper half if it is a pair
 * @pmu: the calling CPU's
 * @i: the counter
 * @value: its new value
 *
 * This erases the sign of a wrap.  The caller must have dealt with that, or
 * else use pmc_pmu_set().
 *
 * Context: In the overflow NMI, or between pmc_cpu_enter() and pmc_cpu_leave().
 */
static __always_inline void pmc_pmu_write_value(struct pmc_pmu *pmu, unsigned int i, u64 value)
{
	const struct pmc_counter *counter = pmc_pmu_counter(pmu, i);

	pmc_wrmsr(counter->value_msr, value);
	/* With its top 16 bits set, a pair wraps where a single counter would. */
	if (pmu->merged & BIT_ULL(i + 1))
		pmc_wrmsr(counter[1].value_msr, U16_MAX);
}

#endif /* PMC_HW_PMU_H */
