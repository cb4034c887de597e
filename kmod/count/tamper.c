// SPDX-License-Identifier: GPL-2.0
/*
 * Foreign writes to our registers.  Reads and releases audit the controls, and
 * kprobes watch the msr driver, whose write a switch could undo unseen.  Either
 * reports here from any context but NMI; the blame is assigned under pmc_mutex.
 * An rdpmc that a hypervisor has stopped allowing is reported in the same way.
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
 * Jiffies, for which a mapped page is none the wiser.  Not 0: the scheduler
 * reports too, and can set a timer but wake nobody.
 */
#define PMC_REPAIR_DELAY	1

static DEFINE_PER_CPU(atomic64_t, pmc_tampered);
static struct cpumask pmc_suspect_cpus;
static void (*pmc_tamper_callback)(void) __ro_after_init;

/* Equal while nothing is unassigned.  The second is written under pmc_mutex. */
static atomic_t pmc_nr_reported;
static int pmc_nr_assigned;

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
	if (reported == pmc_nr_assigned)
		return;

	for_each_possible_cpu(id) {
		u64 counters = atomic64_xchg(per_cpu_ptr(&pmc_tampered, id), 0);

		if (counters)
			blame(id, counters);
	}
	/* Pairs with pmc_tamper_pending(), whose caller then trusts the marks. */
	smp_store_release(&pmc_nr_assigned, reported);
}

bool pmc_tamper_pending(void)
{
	/* Pairs with pmc_tamper_drain(). */
	int assigned = smp_load_acquire(&pmc_nr_assigned);

	return atomic_read(&pmc_nr_reported) != assigned;
}

static void pmc_tamper_repair(void *unused)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_cpu_audit(cpu, U64_MAX);
	pmc_pmu_zero_extras(&cpu->pmu);
	pmc_cpu_leave(cpu);
}

/* Repairs promptly, so that the next lease does not inherit the damage. */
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

void pmc_tamper_report(unsigned int cpu, u64 counters)
{
	pmc_tamper_note(cpu, counters);
	queue_delayed_work(pmc_wq, &pmc_tamper_work, PMC_REPAIR_DELAY);
}

/* The same, and has the worker check and repair the registers of that CPU. */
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

/* For the read that is under way, which has already looked for reports. */
static void pmc_tamper_mark_loaded(struct hlist_head *contexts)
{
	struct pmc_context *ctx;

	pmc_for_each_context_in(ctx, contexts)
		if (ctx->program)
			ctx->row.status |= PMC_STATUS_DISTURBED;
}

/*
 * rdpmc worked when the module was loaded, but a virtual machine can move to a
 * host that forbids it.  The kernel asks here before it makes an oops of a #GP.
 * Unlike an exception table entry, this can mark the counts, and it adds
 * nothing to the hot paths.  They run with interrupts off, or in the NMI.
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

/* A worker calls @reported soon after each report, to have it drained. */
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
