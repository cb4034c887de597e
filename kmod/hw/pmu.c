// SPDX-License-Identifier: GPL-2.0
/* One CPU's counter registers, and what we remember of them.  See pmu.h for the rules. */
#include <linux/jiffies.h>
#include <asm/apic.h>

#include "hw/hw.h"
#include "hw/pmu.h"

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
	pmu->programmed = 0;
	if (i < PMC_FIXED_BASE) {
		pmc_wrmsr(pmc_pmu_counter(pmu, i)->select_msr, select);
		return;
	}
	pmu->fixed_ctrl &= ~pmc_fixed_bits(i, PMC_FIXED_NIBBLE);
	pmu->fixed_ctrl |= pmc_fixed_bits(i, pmc_fixed_nibble(select));
	pmc_wrmsr(MSR_CORE_PERF_FIXED_CTR_CTRL, pmu->fixed_ctrl);
}

/* A hypervisor may refuse a value.  An audit will then find it missing. */
static void pmc_pmu_write_side(struct pmc_pmu *pmu, unsigned int i, u64 value)
{
	pmu->sides |= PMC_SIDE(i);
	pmu->side_value[i] = value;
	pmu->programmed = 0;
	wrmsrq_safe(pmc_pmu_type(pmu)->side[i].msr, value);
}

void pmc_pmu_unmask_nmi(void)
{
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

/*
 * Call this before erasing the evidence of a wrap.  Even in an NMI the wrap's
 * own may be still to come, as this one can be another counter's or foreign.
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
 * perf leaves automatic reload set up when its event goes, and remembers that
 * it did.  So we have to turn it off, and later put back just what was there.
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

/* After a foreign write.  Audits leave these out, as they would slow each read. */
void pmc_pmu_zero_extras(struct pmc_pmu *pmu)
{
	if (pmu->ready)
		pmc_pmu_handle_extras(pmu, PMC_EXTRAS_ZERO);
}

/* Done at first use, so that a CPU on which nothing counts is left in peace. */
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

/* Leaves the registers as perf expects them.  Nothing may be loaded. */
void pmc_pmu_clean(struct pmc_pmu *pmu)
{
	if (!pmu->ready)
		return;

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

/* Before a write to stopped counter @i, which would hide a wrap from the NMI. */
static void pmc_pmu_forget_wrap(struct pmc_pmu *pmu, unsigned int i)
{
	if (!pmc_pmu_has_wrapped(pmu, i))
		return;
	pmc_pmu_expect_nmi(pmu, BIT_ULL(i));
	pmc_pmu_acknowledge(BIT_ULL(i));
}

/* Makes @odd the upper half of the counter below it, which is not enabled yet. */
static void pmc_pmu_merge(struct pmc_pmu *pmu, unsigned int odd)
{
	if (pmu->armed & BIT_ULL(odd))
		pmc_pmu_forget_wrap(pmu, odd);
	WRITE_ONCE(pmu->armed, pmu->armed & ~BIT_ULL(odd));
	pmu->merged |= BIT_ULL(odd);
	pmc_pmu_write_select(pmu, odd, PMC_SELECT_MERGE);
	pmc_wrmsr(pmc_pmu_counter(pmu, odd)->value_msr, U16_MAX);
}

/* Undoes that before either half is put to another use.  The even stops first. */
static void pmc_pmu_split(struct pmc_pmu *pmu, unsigned int odd)
{
	pmc_pmu_write_select(pmu, odd - 1, pmu->select[odd - 1] & ~ARCH_PERFMON_EVENTSEL_ENABLE);
	pmc_pmu_write_select(pmu, odd, 0);
	pmu->merged &= ~BIT_ULL(odd);
}

/* Programs counter @i, which is stopped unless this is to stop it. */
void pmc_pmu_select(struct pmc_pmu *pmu, unsigned int i, u64 select)
{
	if (unlikely(pmu->merged & BIT_ULL(i | 1)))
		pmc_pmu_split(pmu, i | 1);
	if (unlikely(!(pmu->armed & BIT_ULL(i)))) {
		pmc_pmu_write_value(pmu, i, pmc_pmu_counter(pmu, i)->armed);
		WRITE_ONCE(pmu->armed, pmu->armed | BIT_ULL(i));
	}
	if (unlikely(pmc_hw_needs_pair(select)) && (select & ARCH_PERFMON_EVENTSEL_ENABLE))
		pmc_pmu_merge(pmu, i + 1);
	if (pmu->select[i] != select)
		pmc_pmu_write_select(pmu, i, select);
}

/* Changes nothing, so an NMI may ask whatever it interrupted. */
u64 pmc_pmu_wrapped(const struct pmc_pmu *pmu)
{
	u64 wrapped = 0;
	unsigned int i;

	pmc_for_each_counter(i, READ_ONCE(pmu->armed))
		if (pmc_pmu_has_wrapped(pmu, i))
			wrapped |= BIT_ULL(i);
	return wrapped;
}

/* Sets counter @i, which nobody has loaded. */
void pmc_pmu_set(struct pmc_pmu *pmu, unsigned int i, u64 value)
{
	pmc_pmu_forget_wrap(pmu, i);
	pmc_pmu_write_value(pmu, i, value);
}

/* Repairs those of @counters whose controls are not as we set, and returns them. */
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

		if (msr ? pmc_rdmsr(msr) != pmu->select[i] :
			  fixed & pmc_fixed_bits(i, PMC_FIXED_NIBBLE)) {
			pmc_pmu_write_select(pmu, i, pmu->select[i]);
			changed |= BIT_ULL(i);
		}
	}

	if (pmc_hw.ctrl_msr) {
		u64 ctrl = pmc_rdmsr(pmc_hw.ctrl_msr);

		/* A gate left open costs nothing: we take differences. */
		changed |= pmu->ctrl & pmu->armed & ~ctrl;
		if (ctrl != pmu->ctrl)
			pmc_wrmsr(pmc_hw.ctrl_msr, pmu->ctrl);
	}
	return changed;
}

/* Gives side register @i a @value, unless it has that already. */
void pmc_pmu_set_side(struct pmc_pmu *pmu, unsigned int i, u64 value)
{
	if (!(pmu->sides & PMC_SIDE(i)) || pmu->side_value[i] != value)
		pmc_pmu_write_side(pmu, i, value);
}

/*
 * Nehalem and Westmere may miscount after a change of events, until all four
 * counters have run these for a moment (errata AAK100, AAP53 and BD53).  The
 * caller has stopped and rearmed them: only a value near the top can be written back.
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
