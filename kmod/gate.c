// SPDX-License-Identifier: GPL-2.0
/* Putting the global control, our gate, back after perf has rewritten it. */
#include <linux/irq_work.h>

#include "cpu.h"
#include "hook.h"

static DEFINE_PER_CPU(struct irq_work, pmc_gate_work);

static void pmc_gate_work_fn(struct irq_work *work)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	if (cpu->ready)
		pmc_wrmsr(pmc_hw.ctrl_msr, cpu->ctrl);
	pmc_cpu_leave(cpu);
}

/**
 * pmc_gate_restore() - undo perf's write to this CPU's global control
 *
 * Even with no event on the counters, perf stops them all to serve Intel PT or
 * to copy the branch records for BPF.  It then enables all those that it knows
 * of, and a kernel that is older than the CPU does not know of some of ours.
 * Our write follows as soon as interrupts are on, so before any user code.
 *
 * Context: Any with interrupts off, NMI included.  The PMU must have a gate.
 */
void pmc_gate_restore(void)
{
	if (this_cpu_read(pmc_cpus.ready))
		irq_work_queue(this_cpu_ptr(&pmc_gate_work));
}

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

static void pmc_gate_snapshot(unsigned long ip, unsigned long parent_ip,
			      struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	pmc_gate_restore();
}

/*
 * A snapshot calls intel_pmu_lbr_enable_all() on its way to the gate, once it
 * has its copy.  A hook on the snapshot itself would fill the branch records
 * with our own branches.
 */
static struct pmc_hook pmc_snapshot_hook = {
	.function = "intel_pmu_lbr_enable_all",
	.run = pmc_gate_snapshot,
	.needs_every_call = true,
};

static bool pmc_snapshot_hooked;	/* constant after load */

/* The hook slows perf a little, so it is set only where a count could stop. */
static void __init pmc_gate_watch_snapshots(void)
{
	if (!(pmc_hw.errata & PMC_ERRATUM_UNLISTED) || !boot_cpu_has(X86_FEATURE_ARCH_LBR))
		return;
	pmc_snapshot_hooked = pmc_param_proc_pid && !pmc_hook_register(&pmc_snapshot_hook);
	if (!pmc_snapshot_hooked)
		pr_notice("no ftrace: a BPF branch snapshot can stop counters that perf does not know\n");
}

static void pmc_gate_unwatch_snapshots(void)
{
	if (pmc_snapshot_hooked)
		pmc_hook_unregister(&pmc_snapshot_hook);
}

#else

static void pmc_gate_watch_snapshots(void) { }
static void pmc_gate_unwatch_snapshots(void) { }

#endif

void __init pmc_gate_init(void)
{
	int id;

	for_each_possible_cpu(id)
		per_cpu(pmc_gate_work, id) = IRQ_WORK_INIT_HARD(pmc_gate_work_fn);
	pmc_gate_watch_snapshots();
}

void pmc_gate_exit(void)
{
	int id;

	pmc_gate_unwatch_snapshots();
	for_each_possible_cpu(id)
		irq_work_sync(per_cpu_ptr(&pmc_gate_work, id));
}
