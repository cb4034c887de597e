// SPDX-License-Identifier: GPL-2.0
/*
 * The handler of the overflow NMI.  It folds each wrapped counter into its
 * context's 64-bit count and arms it again, long before a difference could
 * become ambiguous.  Samples are taken on the way.
 *
 * The kernel calls the handler for every local NMI, so it also has to decide
 * which are ours.  One of ours that nobody claims is reported as unknown, even
 * if its wrap has been dealt with already.
 */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/jiffies.h>
#include <linux/sched/clock.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#include "base/procfs.h"
#include "count/control.h"
#include "count/cpu.h"
#include "count/guest.h"
#include "count/overflow.h"
#include "hw/hw.h"
#include "hw/pmu.h"

/*
 * The most times that one NMI rearms the counters.  Without a limit, a counter
 * that ignores writes would hold the CPU for ever.  It is this high because a
 * period can be so short that it ends within its own NMI, and throttling needs
 * that many rounds to lengthen it enough.
 */
#define PMC_NMI_ROUNDS		100

/*
 * Until this time in jiffies, an overflow NMI may be the stopped watchdog's,
 * and we claim it even on a CPU that we have not used.  One worker writes this,
 * and NMIs read it.
 */
static unsigned long pmc_adopt_until;

static DEFINE_PER_CPU(struct irq_work, pmc_overflow_work);

/**
 * pmc_overflow_stop_watchdog() - turn the NMI watchdog off, and claim its last NMIs
 *
 * On Intel, perf does not claim an NMI that is already on its way when its last
 * event is removed, so our handler does that for a while.
 *
 * Context: Sleeps, uninterruptibly.  One caller at a time: see
 * owner/watchdog.c.
 * Return: 0, or the error of pmc_watchdog_set().
 */
int pmc_overflow_stop_watchdog(void)
{
	int err;

	WRITE_ONCE(pmc_adopt_until, jiffies + MAX_JIFFY_OFFSET);
	err = pmc_watchdog_set(false);
	WRITE_ONCE(pmc_adopt_until, jiffies + PMC_NMI_PATIENCE);
	return err;
}

/*
 * Whether LVTPC is masked.  Delivering the NMI masks it on Intel.  On AMD only
 * some hypervisors do that, so bare metal is spared the APIC access.
 */
static bool pmc_overflow_masked(void)
{
	return pmc_hw.may_mask_lvt && (apic->read(APIC_LVTPC) & APIC_LVT_MASKED);
}

/*
 * Rearms the @wrapped counters, and unmasks LVTPC if it is @masked.  A counter
 * that wraps while it is masked raises no NMI, so look for wraps again
 * afterwards.
 *
 * If one is borrowed, all the borrowed ones stay stopped until the end.  So they do
 * not count the work on their own samples, and cannot wrap while LVTPC is masked.
 */
static __always_inline void pmc_overflow_service(struct pmc_cpu *cpu, u64 wrapped, bool masked,
						 struct pt_regs *regs)
{
	unsigned int round = 0;
	bool borrowed = false;
	u64 began = 0;

	do {
		if (wrapped & cpu->lent) {
			began = sched_clock();
			pmc_borrower->unload(cpu, U64_MAX);
			borrowed = true;
		}
		if (wrapped)
			pmc_cpu_rearm(cpu, wrapped, regs);
		cpu->nmi_wraps = 0;
		if (!masked)
			break;
		pmc_pmu_unmask_nmi();
		wrapped = pmc_pmu_wrapped(&cpu->pmu);
	} while (wrapped && ++round < PMC_NMI_ROUNDS);

	if (borrowed) {
		pmc_borrower->sample(cpu, regs);
		pmc_borrower->load(cpu);
		pmc_borrower->took(sched_clock() - began);
	}
}

/**
 * pmc_overflow_deferred() - do the work of an NMI that found the CPU busy
 * @cpu: the calling CPU
 *
 * It marks the CPU as busy again while it works, and repeats if another NMI
 * comes.
 *
 * Context: From pmc_cpu_leave(), with interrupts off.
 */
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

/* The work is done by pmc_cpu_leave(). */
static void pmc_overflow_work_fn(struct irq_work *work)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_guest_mode_check(cpu);
	pmc_cpu_leave(cpu);
}

/**
 * pmc_overflow_postpone() - have a deferred NMI's work done once interrupts are on
 *
 * Context: Interrupts off, or NMI.
 */
void pmc_overflow_postpone(void)
{
	irq_work_queue(this_cpu_ptr(&pmc_overflow_work));
}

/*
 * An NMI has come around a guest's run.  perf can tell that a sample is the guest's
 * only during the NMI itself.  And if KVM has failed to enter the guest, nobody is
 * about to call pmc_cpu_leave(), which the watchdog cannot wait for.
 */
static void pmc_overflow_in_guest(struct pmc_cpu *cpu, u64 wrapped, struct pt_regs *regs)
{
	if (wrapped & cpu->lent_in_guests)
		pmc_borrower->sample(cpu, regs);
	pmc_overflow_postpone();
}

/*
 * Whether a counter has raised an NMI that is ours to claim.  Where delivery
 * masks LVTPC, the mask tells that from any other NMI source.  Elsewhere this
 * is always false.
 */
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
	 * While Intel PT is in use, perf's handler runs before ours at every
	 * NMI, and rewrites the global control.  It also unmasks LVTPC, which
	 * is how we can tell that it may have run.
	 */
	if (unlikely(!delivered) && pmc_hw.vendor->masks_lvt)
		pmc_control_restore();

	if (unlikely(!wrapped)) {
		/*
		 * No counter shows a wrap, but the NMI can still be ours.  It
		 * may be late for a wrap that we have dealt with.  Or the last
		 * NMI was from another source, and we served our wrap in it
		 * while ours was pending: ours then interrupts the same
		 * instruction.
		 */
		if (pmc_pmu_nmi_expected(&cpu->pmu))
			local_dec(&cpu->pmu.owed);
		else if (!delivered && !right_behind)
			return NMI_DONE;
		/*
		 * Whoever erased the wrap may have left its status bit set,
		 * which would raise this NMI again for ever.
		 */
		if (delivered)
			pmc_pmu_acknowledge(READ_ONCE(cpu->pmu.armed));
	}

	if (READ_ONCE(cpu->busy)) {
		WRITE_ONCE(cpu->deferred, true);
		if (pmc_guest_mode_active())
			pmc_overflow_in_guest(cpu, wrapped, regs);
		return NMI_HANDLED;
	}

	/* A sample can make perf call the borrower, which must find the CPU busy. */
	WRITE_ONCE(cpu->busy, true);
	cpu->nmi_wraps = delivered ? wrapped : 0;
	pmc_overflow_service(cpu, wrapped, pmc_hw.vendor->masks_lvt || delivered, regs);
	WRITE_ONCE(cpu->busy, false);
	return NMI_HANDLED;
}

/*
 * An NMI can arrive after the last lease has ended, so the handler stays until
 * the module is unloaded.  Without a PMU it is not registered: no NMI is ours,
 * and it would find pmc_hw.vendor NULL.
 */
int __init pmc_overflow_init(void)
{
	int id;

	if (!pmc_hw.nr_types)
		return 0;
	for_each_possible_cpu(id)
		per_cpu(pmc_overflow_work, id) = IRQ_WORK_INIT_HARD(pmc_overflow_work_fn);
	return register_nmi_handler(NMI_LOCAL, pmc_overflow_nmi, 0,
				    KBUILD_MODNAME);
}

/* Sleeps until no CPU expects a late NMI, and then removes the handler. */
void pmc_overflow_exit(void)
{
	int id;

	if (!pmc_hw.nr_types)
		return;
	for_each_online_cpu(id)
		while (pmc_pmu_nmi_expected(&per_cpu(pmc_cpus, id).pmu))
			msleep(20);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	for_each_possible_cpu(id)
		irq_work_sync(per_cpu_ptr(&pmc_overflow_work, id));
}
