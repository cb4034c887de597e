// SPDX-License-Identifier: GPL-2.0
/* The overflow NMI, which keeps every count within reach of its counter. */
#include <linux/delay.h>
#include <linux/jiffies.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#include "base/procfs.h"
#include "count/control.h"
#include "count/cpu.h"
#include "count/overflow.h"
#include "hw/hw.h"
#include "hw/pmu.h"

/*
 * A counter that ignores writes must not hold the CPU for ever.  But a period
 * that ends within its own NMI needs this many to be throttled past that.
 */
#define PMC_NMI_ROUNDS		100

/* An NMI may be the stopped watchdog's.  One worker writes it, and NMIs read it. */
static unsigned long pmc_adopt_until;

/* On Intel, perf disowns an NMI that is on its way when its last event goes. */
int pmc_overflow_stop_watchdog(void)
{
	int err;

	WRITE_ONCE(pmc_adopt_until, jiffies + MAX_JIFFY_OFFSET);
	err = pmc_watchdog_set(false);
	WRITE_ONCE(pmc_adopt_until, jiffies + PMC_NMI_PATIENCE);
	return err;
}

/*
 * Delivering the NMI masks LVTPC on Intel.  On AMD only some hypervisors do
 * that, so a machine without one is spared the access.
 */
static bool pmc_overflow_masked(void)
{
	return pmc_hw.may_mask_lvt && (apic->read(APIC_LVTPC) & APIC_LVT_MASKED);
}

/* A wrap while LVTPC is @masked raises nothing, so look again after. */
static __always_inline void pmc_overflow_service(struct pmc_cpu *cpu, u64 wrapped, bool masked,
						 struct pt_regs *regs)
{
	unsigned int round = 0;

	do {
		if (wrapped)
			pmc_cpu_rearm(cpu, wrapped, regs);
		cpu->heard = 0;
		if (!masked)
			return;
		pmc_pmu_unmask_nmi();
		wrapped = pmc_pmu_wrapped(&cpu->pmu);
	} while (wrapped && ++round < PMC_NMI_ROUNDS);
}

void pmc_overflow_deferred(struct pmc_cpu *cpu)
{
	do {
		WRITE_ONCE(cpu->busy, true);
		WRITE_ONCE(cpu->deferred, false);
		barrier();
		pmc_overflow_service(cpu, pmc_pmu_wrapped(&cpu->pmu),
				     pmc_hw.vendor->masks_lvt || pmc_overflow_masked(), NULL);
		barrier();
		WRITE_ONCE(cpu->busy, false);
	} while (READ_ONCE(cpu->deferred));
}

/* Where delivery masks LVTPC, that tells our NMI from a stranger's. */
static bool pmc_overflow_delivered(const struct pmc_cpu *cpu)
{
	if (!READ_ONCE(cpu->pmu.ready) && !time_before(jiffies, READ_ONCE(pmc_adopt_until)))
		return false;
	return pmc_overflow_masked();
}

static int pmc_overflow_nmi(unsigned int type, struct pt_regs *regs)
{
	struct pmc_cpu *cpu = this_cpu_ptr(&pmc_cpus);
	u64 wrapped = pmc_pmu_wrapped(&cpu->pmu);
	bool delivered = pmc_overflow_delivered(cpu);
	bool right_behind = cpu->nmi_ip_valid && cpu->nmi_ip == regs->ip;

	cpu->nmi_ip = regs->ip;
	cpu->nmi_ip_valid = wrapped && delivered;

	/*
	 * While Intel PT is in use, perf's handler runs before ours at every NMI.
	 * It rewrites the gate, and it unmasks LVTPC, which is how we can tell.
	 */
	if (unlikely(!delivered) && pmc_hw.vendor->masks_lvt)
		pmc_control_restore();

	if (unlikely(!wrapped)) {
		/* If the last was a stranger's, ours has waited right behind it. */
		if (pmc_pmu_nmi_expected(&cpu->pmu))
			local_dec(&cpu->pmu.owed);
		else if (!delivered && !right_behind)
			return NMI_DONE;
		/* Whoever erased the wrap, its status must not bring us back for ever. */
		if (delivered)
			pmc_pmu_acknowledge(READ_ONCE(cpu->pmu.armed));
	}

	if (READ_ONCE(cpu->busy)) {
		WRITE_ONCE(cpu->deferred, true);
		return NMI_HANDLED;
	}
	cpu->heard = delivered ? wrapped : 0;
	pmc_overflow_service(cpu, wrapped, pmc_hw.vendor->masks_lvt || delivered, regs);
	return NMI_HANDLED;
}

/*
 * An NMI can outlive the last lease, so the handler stays until unloading.
 * Without a PMU no NMI is ours, and the handler would have no vendor to ask.
 */
int __init pmc_overflow_init(void)
{
	if (!pmc_hw.nr_types)
		return 0;
	return register_nmi_handler(NMI_LOCAL, pmc_overflow_nmi, 0,
				    KBUILD_MODNAME);
}

void pmc_overflow_exit(void)
{
	int id;

	if (!pmc_hw.nr_types)
		return;
	for_each_online_cpu(id)
		while (pmc_pmu_nmi_expected(&per_cpu(pmc_cpus, id).pmu))
			msleep(20);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
