// SPDX-License-Identifier: GPL-2.0
/*
 * Writing one CPU's counter registers: taking them over, programming them,
 * checking them for foreign writes, and handing them back to perf.
 *
 * The callers are mostly in count/, which knows whose events these are.  Writes
 * go through the copy in struct pmc_pmu; see pmu.h for who may touch that.
 */
#include <linux/jiffies.h>
#include <asm/apic.h>

#include "hw/hw.h"
#include "hw/pmu.h"

/* Translates a selector into the control bits of a fixed counter. */
static u64 pmc_fixed_nibble(u64 select)
{
	if (!(select & ARCH_PERFMON_EVENTSEL_ENABLE))
		return 0;
	return PMC_FIXED_INTERRUPT |
	       (select & ARCH_PERFMON_EVENTSEL_OS ? PMC_FIXED_KERNEL : 0) |
	       (select & ARCH_PERFMON_EVENTSEL_USR ? PMC_FIXED_USER : 0);
}

static void pmc_pmu_write_select(struct pmc_pmu *pmu, unsigned int i, u64 select)
{
	pmu->select[i] = select;
	pmc_pmu_next_generation(pmu);
	if (i < PMC_FIXED_BASE) {
		pmc_wrmsr(pmc_pmu_counter(pmu, i)->select_msr, pmc_pmu_selector(pmu, i));
		return;
	}
	pmu->fixed_ctrl &= ~pmc_fixed_bits(i, PMC_FIXED_NIBBLE);
	pmu->fixed_ctrl |= pmc_fixed_bits(i, pmc_fixed_nibble(select));
	pmc_wrmsr(MSR_CORE_PERF_FIXED_CTR_CTRL, pmu->fixed_ctrl);
}

/* A hypervisor may refuse the value.  pmc_pmu_audit() will then find it missing. */
static void pmc_pmu_write_side(struct pmc_pmu *pmu, unsigned int i, u64 value)
{
	pmu->sides |= PMC_SIDE(i);
	pmu->side_value[i] = value;
	pmc_pmu_next_generation(pmu);
	wrmsrq_safe(pmc_pmu_type(pmu)->side[i].msr, value);
}

/* Stops those of @counters that run.  Between pmc_cpu_enter() and pmc_cpu_leave(). */
void pmc_pmu_stop(struct pmc_pmu *pmu, u64 counters)
{
	pmc_pmu_enable(pmu, pmu->ctrl & ~counters);
}

/* Has the calling CPU's local APIC deliver counter overflows as NMIs. */
void pmc_pmu_unmask_nmi(void)
{
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

/**
 * pmc_pmu_expect_nmi() - note wraps whose NMI may be still to come
 * @pmu: the calling CPU's
 * @wrapped: the counters that have wrapped
 *
 * Call this before rewriting a wrapped counter.  Its NMI will find no sign of
 * the wrap, and would otherwise be left unclaimed.  That holds within an NMI
 * too, since the one in progress may be another counter's or from another NMI
 * source.
 *
 * Context: In the overflow NMI, or between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_pmu_expect_nmi(struct pmc_pmu *pmu, u64 wrapped)
{
	if (!wrapped)
		return;
	if (time_after(jiffies, pmu->owed_until) ||
	    local_read(&pmu->owed) > PMC_NR_COUNTERS)
		local_set(&pmu->owed, 0);
	WRITE_ONCE(pmu->owed_until, jiffies + PMC_NMI_PATIENCE);
	local_add(hweight64(wrapped), &pmu->owed);
}

/**
 * pmc_pmu_nmi_expected() - check whether a late overflow NMI may still arrive
 * @pmu: any CPU's
 *
 * Context: Any, NMI included.
 * Return: True if an NMI is owed, and PMC_NMI_PATIENCE has not run out.
 */
bool pmc_pmu_nmi_expected(const struct pmc_pmu *pmu)
{
	return local_read(&pmu->owed) > 0 &&
	       !time_after(jiffies, READ_ONCE(pmu->owed_until));
}

/* Stops and zeroes every counter that is not the firmware's. */
static void pmc_pmu_wipe(struct pmc_pmu *pmu)
{
	const struct pmc_hw_type *type = pmc_pmu_type(pmu);
	u64 ours = type->counters & ~type->firmware;
	unsigned int i;

	pmc_for_each_counter(i, ours) {
		pmc_pmu_write_select(pmu, i, 0);
		pmc_wrmsr(type->counter[i].value_msr, 0);
	}
	pmc_for_each_side(i, pmu->sides)
		pmc_pmu_write_side(pmu, i, 0);
	pmu->sides = 0;
	pmu->merged = 0;
	pmc_pmu_acknowledge(ours);
}

enum pmc_extras_action {
	PMC_EXTRAS_SAVE,	/* and zero */
	PMC_EXTRAS_ZERO,
	PMC_EXTRAS_RESTORE,
};

/*
 * Saves, zeroes or restores the extra registers of Intel's version 6.
 *
 * perf leaves automatic reload set up after its event has gone, and remembers
 * what it wrote.  So we have to turn reload off, and later put back exactly
 * what was there.
 */
static void pmc_pmu_handle_extras(struct pmc_pmu *pmu, enum pmc_extras_action action)
{
	const struct pmc_hw_type *type = pmc_pmu_type(pmu);
	unsigned int i, n;

	if (pmc_hw.version < 6)
		return;
	pmc_for_each_counter(i, type->counters & ~type->firmware) {
		for (n = 0; n < PMC_NR_EXTRAS; n++) {
			u32 msr = type->counter[i].extras[n];
			u64 *found = &pmu->found_extras[i][n];

			if (msr && action == PMC_EXTRAS_SAVE)
				*found = pmc_rdmsr(msr);
			if (msr && (*found || action == PMC_EXTRAS_ZERO))
				pmc_wrmsr(msr, action == PMC_EXTRAS_RESTORE ? *found : 0);
		}
	}
}

/**
 * pmc_pmu_zero_extras() - zero the extra registers again after a foreign write
 * @pmu: the calling CPU's
 *
 * pmc_pmu_audit() does not check these registers, as that would slow each read.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_pmu_zero_extras(struct pmc_pmu *pmu)
{
	if (pmu->ready)
		pmc_pmu_handle_extras(pmu, PMC_EXTRAS_ZERO);
}

/**
 * pmc_pmu_prepare() - take over the calling CPU's registers
 * @pmu: the calling CPU's, which is not ready yet
 *
 * Saves what pmc_pmu_clean() will restore, stops and zeroes every counter but
 * the firmware's, and unmasks the NMI.  It is called when a CPU first loads a
 * program, so that a CPU on which nothing counts is never disturbed.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave(), with the PMU taken from
 * perf.
 */
void pmc_pmu_prepare(struct pmc_pmu *pmu)
{
	const struct pmc_hw_type *type = pmc_pmu_type(pmu);

	if (pmc_hw.ctrl_msr) {
		pmu->found_ctrl = pmc_rdmsr(pmc_hw.ctrl_msr);
		pmu->idle_ctrl = pmu->found_ctrl & type->firmware;
		pmu->ctrl = pmu->idle_ctrl;
		pmc_wrmsr(pmc_hw.ctrl_msr, pmu->ctrl);
	}
	if (type->counters & ~PMC_ALL_GENERAL)
		pmu->fixed_ctrl = pmc_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL);
	pmc_pmu_handle_extras(pmu, PMC_EXTRAS_SAVE);
	pmc_pmu_wipe(pmu);
	if (pmc_hw.vendor->unfreeze)
		pmc_hw.vendor->unfreeze();
	pmc_pmu_unmask_nmi();
	WRITE_ONCE(pmu->ready, true);
}

/**
 * pmc_pmu_clean() - leave the calling CPU's registers as perf expects them
 * @pmu: the calling CPU's
 *
 * This undoes pmc_pmu_prepare(), and does nothing if that has not run.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave(), with no context loaded.
 */
void pmc_pmu_clean(struct pmc_pmu *pmu)
{
	if (!pmu->ready)
		return;

	pmc_pmu_stop(pmu, pmu->armed);
	pmc_pmu_expect_nmi(pmu, pmc_pmu_wrapped(pmu));
	WRITE_ONCE(pmu->armed, 0);
	pmc_pmu_wipe(pmu);
	pmc_pmu_handle_extras(pmu, PMC_EXTRAS_RESTORE);
	if (pmc_hw.ctrl_msr)
		pmc_wrmsr(pmc_hw.ctrl_msr, pmu->found_ctrl);
	pmu->ctrl = 0;
	pmu->idle_ctrl = 0;
	pmu->used = 0;
	WRITE_ONCE(pmu->ready, false);
}

static bool pmc_pmu_has_wrapped(const struct pmc_pmu *pmu, unsigned int i)
{
	const struct pmc_counter *counter = pmc_pmu_counter(pmu, i);

	return !(pmc_rdpmc(counter->rdpmc) & pmc_top_bit(counter));
}

/*
 * Call this before a write to counter @i, at rest.  If it has wrapped, the write
 * will hide that from the NMI handler, so expect the NMI and clear the status.
 */
static void pmc_pmu_forget_wrap(struct pmc_pmu *pmu, unsigned int i)
{
	if (!pmc_pmu_has_wrapped(pmu, i))
		return;
	pmc_pmu_expect_nmi(pmu, BIT_ULL(i));
	pmc_pmu_acknowledge(BIT_ULL(i));
}

/* Makes @odd the upper half of the counter below it, which is stopped. */
static void pmc_pmu_merge(struct pmc_pmu *pmu, unsigned int odd)
{
	pmc_pmu_stop(pmu, BIT_ULL(odd));
	if (pmu->armed & BIT_ULL(odd))
		pmc_pmu_forget_wrap(pmu, odd);
	WRITE_ONCE(pmu->armed, pmu->armed & ~BIT_ULL(odd));
	pmu->merged |= BIT_ULL(odd);
	pmc_pmu_write_select(pmu, odd, PMC_SELECT_MERGE);
	pmc_wrmsr(pmc_pmu_counter(pmu, odd)->value_msr, U16_MAX);
}

/* Undoes pmc_pmu_merge(), before either half of the pair is put to another use. */
static void pmc_pmu_split(struct pmc_pmu *pmu, unsigned int odd)
{
	pmc_pmu_stop(pmu, BIT_ULL(odd - 1) | BIT_ULL(odd));
	pmc_pmu_write_select(pmu, odd - 1, 0);
	pmc_pmu_write_select(pmu, odd, 0);
	pmu->merged &= ~BIT_ULL(odd);
}

/**
 * pmc_pmu_select() - stop a counter, and give it another event
 * @pmu: the calling CPU's, which is ready
 * @i: the counter, which the caller must start before pmc_cpu_leave()
 * @select: the selector; for a fixed counter only its enable and mode bits
 *	matter
 *
 * This also arms the counter at its first use, and makes or splits an AMD pair
 * as the event requires.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_pmu_select(struct pmc_pmu *pmu, unsigned int i, u64 select)
{
	pmc_pmu_stop(pmu, BIT_ULL(i));
	if (unlikely(pmu->merged & BIT_ULL(i | 1)))
		pmc_pmu_split(pmu, i | 1);
	if (unlikely(!(pmu->armed & BIT_ULL(i)))) {
		pmc_pmu_write_value(pmu, i, pmc_pmu_counter(pmu, i)->armed);
		WRITE_ONCE(pmu->armed, pmu->armed | BIT_ULL(i));
	}
	if (unlikely(pmc_hw_needs_pair(select)))
		pmc_pmu_merge(pmu, i + 1);

	if (pmc_hw.ctrl_msr) {
		pmc_pmu_write_select(pmu, i, select);
		return;
	}
	/* One write will both select the event and start the counter. */
	pmu->select[i] = select;
	pmc_pmu_next_generation(pmu);
}

/**
 * pmc_pmu_wrapped() - find the armed counters that have wrapped
 * @pmu: the calling CPU's
 *
 * Context: Interrupts off, or NMI.  It changes nothing, so an NMI may call it
 * whatever code it has interrupted.
 * Return: A mask of counters.
 */
u64 pmc_pmu_wrapped(const struct pmc_pmu *pmu)
{
	u64 wrapped = 0;
	unsigned int i;

	pmc_for_each_counter(i, READ_ONCE(pmu->armed))
		if (pmc_pmu_has_wrapped(pmu, i))
			wrapped |= BIT_ULL(i);
	return wrapped;
}

/**
 * pmc_pmu_set() - write a counter, and still claim the NMI of an earlier wrap
 * @pmu: the calling CPU's
 * @i: an armed counter, whose gain has been credited
 * @value: its new value
 *
 * It must not count meanwhile, so it is stopped unless it counts user mode only.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_pmu_set(struct pmc_pmu *pmu, unsigned int i, u64 value)
{
	if (pmu->select[i] & ARCH_PERFMON_EVENTSEL_OS)
		pmc_pmu_stop(pmu, BIT_ULL(i));
	pmc_pmu_change_user(pmu, i, PMC_USER_PERIOD);
	pmc_pmu_forget_wrap(pmu, i);
	pmc_pmu_write_value(pmu, i, value);
}

/**
 * pmc_pmu_audit() - find and repair foreign writes to the control registers
 * @pmu: the calling CPU's
 * @counters: the counters and side registers to check; unused ones are skipped
 *
 * Compares their selectors, the side registers and the global control with our
 * copy, and rewrites any that differ.  The counters' values are not checked.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 * Return: The counters and side registers that were changed.  A counter that
 * the global control has stopped is included even if it is not in @counters.
 */
u64 pmc_pmu_audit(struct pmc_pmu *pmu, u64 counters)
{
	u64 changed = 0, fixed = 0;
	unsigned int i;

	pmc_for_each_side(i, counters & pmu->sides) {
		if (pmc_rdmsr(pmc_pmu_type(pmu)->side[i].msr) != pmu->side_value[i]) {
			pmc_pmu_write_side(pmu, i, pmu->side_value[i]);
			changed |= PMC_SIDE(i);
		}
	}

	counters &= pmu->armed | pmu->merged;
	if (!counters && !changed)
		return 0;

	if (counters & ~PMC_ALL_GENERAL)
		fixed = pmc_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL) ^ pmu->fixed_ctrl;

	pmc_for_each_counter(i, counters) {
		u32 msr = pmc_pmu_counter(pmu, i)->select_msr;

		if (msr ? pmc_rdmsr(msr) != pmc_pmu_selector(pmu, i) :
			  fixed & pmc_fixed_bits(i, PMC_FIXED_NIBBLE)) {
			pmc_pmu_write_select(pmu, i, pmu->select[i]);
			changed |= BIT_ULL(i);
		}
	}

	if (pmc_hw.ctrl_msr) {
		u64 ctrl = pmc_rdmsr(pmc_hw.ctrl_msr);

		/*
		 * Report only counters that were stopped.  One that was started
		 * does no harm, since counts are differences from a reading at
		 * the load.
		 */
		changed |= pmu->ctrl & pmu->armed & ~ctrl;
		if (ctrl != pmu->ctrl)
			pmc_wrmsr(pmc_hw.ctrl_msr, pmu->ctrl);
	}
	return changed;
}

/**
 * pmc_pmu_set_side() - set a side register, unless it has the value already
 * @pmu: the calling CPU's
 * @i: the side register's number
 * @value: what it is to hold
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_pmu_set_side(struct pmc_pmu *pmu, unsigned int i, u64 value)
{
	if (!(pmu->sides & PMC_SIDE(i)) || pmu->side_value[i] != value)
		pmc_pmu_write_side(pmu, i, value);
}

/**
 * pmc_pmu_settle() - work around PMC_ERRATUM_RESELECT
 * @pmu: the calling CPU's
 *
 * Nehalem and Westmere may miscount after a change of events, until all four
 * general counters have run certain events for a moment (errata AAK100, AAP53
 * and BD53).  This runs them, and then restores the selectors and the values.
 *
 * The caller must have stopped and rearmed PMC_SETTLE_COUNTERS, because these
 * CPUs can write back only a value near the top of the range.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_pmu_settle(struct pmc_pmu *pmu)
{
	static const u32 selects[] = { 0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1 };
	const struct pmc_hw_type *type = pmc_pmu_type(pmu);
	u64 ctrl = pmu->ctrl, values[ARRAY_SIZE(selects)];
	unsigned int i;

	pmc_for_each_counter(i, PMC_SETTLE_COUNTERS) {
		values[i] = pmc_rdpmc(i);
		pmc_wrmsr(type->counter[i].select_msr, selects[i]);
	}
	pmc_pmu_enable(pmu, ctrl | PMC_SETTLE_COUNTERS);
	pmc_pmu_enable(pmu, ctrl);
	pmc_for_each_counter(i, PMC_SETTLE_COUNTERS) {
		pmc_wrmsr(type->counter[i].select_msr, pmu->select[i]);
		pmc_pmu_write_value(pmu, i, values[i]);
	}
}
