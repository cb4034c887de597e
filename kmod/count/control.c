// SPDX-License-Identifier: GPL-2.0
/*
 * Putting the global control register back after perf has rewritten it.
 *
 * Even with no event on the counters, perf stops them all to serve Intel PT or
 * to copy the branch records for BPF.  It then enables all those that it knows
 * of, and a kernel that is older than the CPU does not know of some of ours.
 * The NMI handler in overflow.c reports the first case, and hooks/snapshot.c
 * the second.
 */
#include <linux/irq_work.h>

#include "base/params.h"
#include "count/control.h"
#include "count/cpu.h"
#include "hooks/snapshot.h"
#include "hw/hw.h"

static DEFINE_PER_CPU(struct irq_work, pmc_control_work);

static void pmc_control_work_fn(struct irq_work *work)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	if (cpu->pmu.ready)
		pmc_wrmsr(pmc_hw.ctrl_msr, cpu->pmu.ctrl);
	pmc_cpu_leave(cpu);
}

/**
 * pmc_control_restore() - undo perf's write to this CPU's global control
 *
 * The write is left to an irq_work.  That runs as soon as interrupts are on,
 * and so before any user code.
 *
 * Context: Any with interrupts off, NMI included.  The PMU must have a global
 * control.
 */
void pmc_control_restore(void)
{
	if (this_cpu_read(pmc_cpus.pmu.ready))
		irq_work_queue(this_cpu_ptr(&pmc_control_work));
}

void __init pmc_control_init(void)
{
	int id;

	for_each_possible_cpu(id)
		per_cpu(pmc_control_work, id) = IRQ_WORK_INIT_HARD(pmc_control_work_fn);

	/*
	 * The hook slows perf a little, so set it only on CPUs where a snapshot
	 * could leave one of our counters stopped.
	 */
	if (!(pmc_hw.errata & PMC_ERRATUM_UNLISTED) || !boot_cpu_has(X86_FEATURE_ARCH_LBR))
		return;
	if (!pmc_param_proc_pid || pmc_snapshot_watch(pmc_control_restore))
		pr_notice("no ftrace: a BPF branch snapshot can stop counters that perf does not know\n");
}

void pmc_control_exit(void)
{
	int id;

	pmc_snapshot_unwatch();
	for_each_possible_cpu(id)
		irq_work_sync(per_cpu_ptr(&pmc_control_work, id));
}
