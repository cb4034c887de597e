// SPDX-License-Identifier: GPL-2.0
/*
 * The preempt notifiers, which the scheduler calls to load a task's contexts
 * onto the counters and to unload them.
 *
 * Each has a short cut for the usual task, which has one context and finds the
 * CPU as it left it.  Any other case goes to pmc_switch_in() or
 * pmc_switch_out().
 */
#include "count/context.h"
#include "count/cpu.h"
#include "count/guest.h"
#include "count/load.h"
#include "count/program.h"
#include "hw/hw.h"
#include "hw/pmu.h"
#include "task/link.h"
#include "task/switch.h"
#include "task/task.h"

/* The task's context if it has exactly one, or else NULL. */
static __always_inline struct pmc_context *pmc_sole_context(const struct pmc_task *task)
{
	struct hlist_node *first = rcu_dereference_raw(hlist_first_rcu(&task->base.contexts));

	if (unlikely(!first || READ_ONCE(first->next)))
		return NULL;
	return hlist_entry(first, struct pmc_context, node);
}

/*
 * The short cut for a switch in: CPU @id still remembers the task's program,
 * and the lease is still running that set.  Returns false if pmc_switch_in()
 * has to do the work.
 */
static __always_inline bool pmc_switch_in_again(struct pmc_cpu *cpu, struct pmc_task *task, int id)
{
	struct pmc_context *ctx = pmc_sole_context(task);
	const struct pmc_program *program = ctx ? READ_ONCE(ctx->shown) : NULL;

	if (unlikely(!program || program->id != cpu->pmu.programmed ||
		     program->set != READ_ONCE(ctx->meter->running) ||
		     ctx->row.cpu != id || cpu->domain != READ_ONCE(task->base.domain)))
		return false;
	return pmc_load_fast(cpu, ctx, program, false);
}

static noinline void pmc_switch_in(struct pmc_cpu *cpu, struct pmc_task *task)
{
	struct pmc_context *ctx;
	u64 counters = 0;

	/* Load nothing for a thread that is priming the CPU, or that nothing wants. */
	if (unlikely(cpu->exempt == current) ||
	    (unlikely(pmc_task_unwanted(task)) && pmc_unlink_current(task))) {
		cpu->task = NULL;
		return;
	}
	if (cpu->domain != READ_ONCE(task->base.domain))
		pmc_cpu_enter_domain(cpu, READ_ONCE(task->base.domain));

	pmc_for_each_context_in(ctx, &task->base.contexts) {
		const struct pmc_program *program = pmc_wanted(cpu, ctx);

		/*
		 * A stop can leave rdpmc indexes in the mapped page.  A core of an
		 * unknown type may lack those counters, so there the page is
		 * rewritten even if the program is unchanged.
		 */
		if (program != READ_ONCE(ctx->shown) || cpu->pmu.type == pmc_hw.nr_types)
			pmc_show(ctx, program);
		if (!program)
			continue;
		if (ctx->row.cpu != cpu->id) {
			ctx->row.migrations += ctx->row.cpu >= 0;
			ctx->row.cpu = cpu->id;
		}
		counters |= pmc_load(cpu, ctx, program, pmc_faults(task->base.tsk), 0);
	}
	cpu->pmu.used |= counters;
	pmc_pmu_enable(&cpu->pmu, cpu->pmu.ctrl | counters);
}

static void pmc_sched_in(struct preempt_notifier *notifier, int id)
{
	struct pmc_task *task = container_of(notifier, struct pmc_task, notifier);
	struct pmc_cpu *cpu;

	lockdep_assert_irqs_enabled();
	local_irq_disable();
	cpu = pmc_cpu_enter();
	cpu->task = &task->base;
	if (!pmc_switch_in_again(cpu, task, id))
		pmc_switch_in(cpu, task);
	pmc_cpu_leave(cpu);
	local_irq_enable();
}

static noinline void pmc_switch_out(struct pmc_cpu *cpu, struct pmc_task *task)
{
	struct pmc_context *ctx;

	pmc_guest_mode_check(cpu);
	pmc_pmu_enable(&cpu->pmu, cpu->pmu.idle_ctrl);
	pmc_for_each_context_in(ctx, &task->base.contexts) {
		if (!ctx->program)
			continue;
		ctx->row.switches++;
		pmc_unload(cpu, ctx, pmc_faults(task->base.tsk), 0);
	}
	cpu->task = NULL;
	pmc_cpu_clean_if_leaving(cpu);
	pmc_cpu_leave(cpu);
}

/* The scheduler calls this one with interrupts off, unlike pmc_sched_in(). */
static void pmc_sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct pmc_task *task = container_of(notifier, struct pmc_task, notifier);
	struct pmc_cpu *cpu = pmc_cpu_enter();
	struct pmc_context *ctx = pmc_sole_context(task);
	const struct pmc_program *program = ctx ? ctx->program : NULL;

	if (unlikely(!program || program->id != cpu->pmu.programmed || cpu->leaving)) {
		pmc_switch_out(cpu, task);
		return;
	}
	ctx->row.switches++;
	pmc_unload_fast(cpu, ctx, program, false);
	cpu->task = NULL;
	pmc_cpu_leave(cpu);
}

struct preempt_ops pmc_preempt_ops __read_mostly = {
	.sched_in = pmc_sched_in,
	.sched_out = pmc_sched_out,
};
