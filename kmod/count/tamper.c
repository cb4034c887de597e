// SPDX-License-Identifier: GPL-2.0
/*
 * Collecting reports that our registers were written from outside this module.
 *
 * Reads and releases audit the control registers.  A start or stop could undo a
 * write before any audit saw it, so owner/foreign.c also watches the msr driver with
 * kprobes.  Both report here, from any context but NMI.  An rdpmc that faults,
 * because a hypervisor has stopped allowing it, is reported in the same way.
 *
 * A report names only a CPU and counters.  Finding and marking the leases that
 * own them needs pmc_mutex, so lease/blame.c does that later.
 */
#include <linux/irq_work.h>
#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include "base/locks.h"
#include "base/wait.h"
#include "count/context.h"
#include "count/cpu.h"
#include "count/tamper.h"
#include "hw/hw.h"
#include "hw/pmu.h"

/*
 * The worker's delay in jiffies, during which a mapped page does not yet show
 * the disturbance.  It cannot be 0, because reports also come from inside the
 * scheduler, where we may set a timer but not wake a task.
 */
#define PMC_REPAIR_DELAY	1

/* Each CPU's counters that have been reported, and not yet drained. */
static DEFINE_PER_CPU(atomic64_t, pmc_tampered);
/* The CPUs whose registers the worker has to check.  Changed by atomic bit ops. */
static struct cpumask pmc_suspect_cpus;
static void (*pmc_tamper_callback)(void) __ro_after_init;

/*
 * The number of reports made, and of those drained.  They are equal while none
 * is pending.  The second is written under pmc_mutex.
 */
static atomic_t pmc_nr_reported;
static int pmc_nr_drained;

/**
 * pmc_tamper_drain() - hand over what has been reported so far
 * @blame: called with each CPU that has a report, and the counters concerned
 *
 * Context: Under pmc_mutex.
 */
void pmc_tamper_drain(void (*blame)(unsigned int id, u64 counters))
{
	int reported = atomic_read_acquire(&pmc_nr_reported);
	int id;

	lockdep_assert_held(&pmc_mutex);
	if (reported == pmc_nr_drained)
		return;

	for_each_possible_cpu(id) {
		u64 counters = atomic64_xchg(per_cpu_ptr(&pmc_tampered, id), 0);

		if (counters)
			blame(id, counters);
	}
	/* Pairs with pmc_tamper_pending(), whose caller then trusts the marks. */
	smp_store_release(&pmc_nr_drained, reported);
}

/**
 * pmc_tamper_pending() - check for reports whose leases may not be marked yet
 *
 * Context: Any.
 * Return: False if every report so far has been drained, in which case the
 * caller also sees the marks on the leases.
 */
bool pmc_tamper_pending(void)
{
	/* Pairs with pmc_tamper_drain(). */
	int assigned = smp_load_acquire(&pmc_nr_drained);

	return atomic_read(&pmc_nr_reported) != assigned;
}

static void pmc_tamper_repair(void *unused)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_cpu_audit(cpu, U64_MAX);
	pmc_pmu_zero_extras(&cpu->pmu);
	pmc_cpu_leave(cpu);
}

/*
 * Repairs the registers promptly, so that the next lease does not inherit the
 * damage, and then has the reports drained.
 */
static void pmc_tamper_work_fn(struct work_struct *work)
{
	int id;

	for_each_cpu(id, &pmc_suspect_cpus) {
		cpumask_clear_cpu(id, &pmc_suspect_cpus);
		smp_call_function_single(id, pmc_tamper_repair, NULL, 1);
	}
	pmc_tamper_callback();
}

static DECLARE_DELAYED_WORK(pmc_tamper_work, pmc_tamper_work_fn);

static void pmc_tamper_note(unsigned int cpu, u64 counters)
{
	atomic64_or(counters, per_cpu_ptr(&pmc_tampered, cpu));
	atomic_inc_return(&pmc_nr_reported);
}

/**
 * pmc_tamper_report() - report counters whose counts can no longer be trusted
 * @cpu: the CPU that has them, which need not be the caller's
 * @counters: a mask of counters and side registers; U64_MAX for all
 *
 * Context: Any but NMI, including inside the scheduler.
 */
void pmc_tamper_report(unsigned int cpu, u64 counters)
{
	pmc_tamper_note(cpu, counters);
	queue_delayed_work(pmc_wq, &pmc_tamper_work, PMC_REPAIR_DELAY);
}

/**
 * pmc_tamper_report_write() - report a foreign write, and have it repaired
 * @cpu: the CPU that is written to
 * @counters: the counters and side registers that the write could disturb
 *
 * As pmc_tamper_report(), but the worker also audits that CPU's registers.
 *
 * Context: Any but NMI.
 */
void pmc_tamper_report_write(unsigned int cpu, u64 counters)
{
	cpumask_set_cpu(cpu, &pmc_suspect_cpus);
	pmc_tamper_report(cpu, counters);
}

static void pmc_fault_work_fn(struct irq_work *work)
{
	pr_warn_once("rdpmc has begun to fault; reload the module to find the counters that work\n");
	queue_delayed_work(pmc_wq, &pmc_tamper_work, PMC_REPAIR_DELAY);
}

static struct irq_work pmc_fault_work;

/*
 * A read that is under way has already looked for reports, and would miss this
 * one.  So mark the rows of the loaded contexts directly.
 */
static void pmc_tamper_mark_loaded(struct hlist_head *contexts)
{
	struct pmc_context *ctx;

	pmc_for_each_context_in(ctx, contexts)
		if (ctx->program)
			ctx->row.status |= PMC_STATUS_DISTURBED;
}

/*
 * A die notifier, which the kernel calls before it turns a #GP into an oops.
 * It makes a faulting rdpmc of ours return 0, and reports all of the CPU's
 * counters.
 *
 * rdpmc worked when the module was loaded, but a virtual machine can move to a
 * host that forbids it.  Unlike an exception table entry, a notifier can mark
 * the counts, and it adds nothing to the hot paths.  Those run with interrupts
 * off or in the NMI, so we are still on the CPU that faulted.
 */
static int pmc_tamper_fault(struct notifier_block *nb, unsigned long what, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	struct pmc_cpu *cpu;

	if (what != DIE_GPF || user_mode(regs) || !within_module(regs->ip, THIS_MODULE) ||
	    *(const u16 *)regs->ip != PMC_RDPMC_OPCODE)
		return NOTIFY_DONE;

	cpu = this_cpu_ptr(&pmc_cpus);
	if (!in_nmi()) {
		if (cpu->task)
			pmc_tamper_mark_loaded(&cpu->task->contexts);
		pmc_tamper_mark_loaded(&cpu->contexts);
	}
	pmc_tamper_note(cpu->id, U64_MAX);
	irq_work_queue(&pmc_fault_work);

	regs->ax = 0;
	regs->dx = 0;
	regs->ip += sizeof(PMC_RDPMC_OPCODE);
	return NOTIFY_STOP;
}

static struct notifier_block pmc_fault_notifier = {
	.notifier_call = pmc_tamper_fault,
};

/**
 * pmc_tamper_init() - start catching faults of rdpmc, and say who drains reports
 * @reported: called by a worker, with no lock held, soon after each report; it
 *	should take pmc_mutex and call pmc_tamper_drain()
 *
 * Context: Module load.
 */
void __init pmc_tamper_init(void (*reported)(void))
{
	pmc_tamper_callback = reported;
	pmc_fault_work = IRQ_WORK_INIT_HARD(pmc_fault_work_fn);
	register_die_notifier(&pmc_fault_notifier);
}

void pmc_tamper_exit(void)
{
	unregister_die_notifier(&pmc_fault_notifier);
	irq_work_sync(&pmc_fault_work);
	cancel_delayed_work_sync(&pmc_tamper_work);
}
