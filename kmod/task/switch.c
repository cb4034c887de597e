// SPDX-License-Identifier: GPL-2.0
/*
 * The preempt notifiers, which the scheduler calls to unload a task's contexts
 * from the counters and to load the next task's.
 *
 * The usual switch writes no register.  The counters coast when a task goes, and
 * it finds them still running when it comes back.  If the next task has the same
 * lease, they are handed over to it at once.
 *
 * Each notifier has a short cut, without a function call, for contexts that the CPU
 * remembers.  At the first that needs more, it leaves the rest to pmc_switch_in()
 * or pmc_switch_out().
 */
#include "count/context.h"
#include "count/cpu.h"
#include "count/guest.h"
#include "count/load.h"
#include "count/program.h"
#include "count/rotate.h"
#include "hw/hw.h"
#include "hw/pmu.h"
#include "task/link.h"
#include "task/prime.h"
#include "task/switch.h"
#include "task/task.h"

static void pmc_switch_load(struct pmc_cpu *cpu, struct pmc_context *ctx)
{
	const struct pmc_program *program;

	if (pmc_remembers(cpu, ctx) && pmc_load_fast(ctx, ctx->shown, false))
		return;
	program = pmc_wanted(cpu, ctx);
	/*
	 * A stop can leave rdpmc indexes in the mapped page.  A core of an
	 * unknown type may lack those counters, so there the page is rewritten
	 * even if the program is unchanged.
	 */
	if (program != READ_ONCE(ctx->shown) || cpu->pmu.type == pmc_hw.nr_types)
		pmc_show(ctx, program);
	if (!program)
		return;
	pmc_note_cpu(cpu, ctx);
	pmc_load(cpu, ctx, program, pmc_faults(current), 0);
}

/* Loads the task's contexts that are not loaded yet, and ends with pmc_cpu_leave_irq(). */
static noinline void pmc_switch_in(struct pmc_cpu *cpu, struct pmc_task *task)
{
	struct pmc_context *ctx;
	u64 counters = 0;

	/* Load nothing for a thread that is priming the CPU, or that nothing wants. */
	if (unlikely(cpu->exempt == current) ||
	    (unlikely(pmc_task_unwanted(task)) && pmc_unlink_current(task))) {
		cpu->task = NULL;
		goto out;
	}
	if (cpu->domain != READ_ONCE(task->base.domain))
		pmc_cpu_enter_domain(cpu, READ_ONCE(task->base.domain));

	pmc_for_each_context_in(ctx, &task->base.contexts) {
		if (!ctx->program)
			pmc_switch_load(cpu, ctx);
		if (ctx->program)
			counters |= ctx->program->counters;
	}
	pmc_cpu_start(cpu, counters);
out:
	pmc_cpu_leave_irq(cpu);
}

/* Interrupts may be on, since they keep the contexts of cpu->task up to date. */
static __always_inline bool pmc_all_loaded(const struct pmc_task *task)
{
	const struct pmc_context *ctx;

	pmc_for_each_context_in(ctx, &task->base.contexts)
		if (unlikely(!READ_ONCE(ctx->program)))
			return false;
	return true;
}

static void pmc_sched_in(struct preempt_notifier *notifier, int id)
{
	struct pmc_task *task = container_of(notifier, struct pmc_task, notifier);
	struct pmc_context *ctx;
	struct pmc_cpu *cpu;
	u64 counters = 0;

	lockdep_assert_irqs_enabled();
	if (this_cpu_read(pmc_cpus.task) == &task->base) {
		if (unlikely(!pmc_all_loaded(task)))
			pmc_switch_in(pmc_cpu_enter_irq(), task);
		return;
	}

	cpu = pmc_cpu_enter_irq();
	cpu->task = &task->base;
	if (unlikely(cpu->domain != READ_ONCE(task->base.domain)))
		goto other;
	pmc_for_each_context_in(ctx, &task->base.contexts) {
		const struct pmc_program *program = ctx->shown;

		if (unlikely(!pmc_remembers(cpu, ctx) || !pmc_load_fast(ctx, program, false)))
			goto other;
		counters |= program->counters;
	}
	/* With no context at all, the record may be unwanted. */
	if (unlikely(!counters))
		goto other;
	pmc_cpu_start(cpu, counters);
	pmc_cpu_leave_irq(cpu);
	return;
other:
	pmc_switch_in(cpu, task);
}

/*
 * Returns the record of the task that the scheduler is about to run, or NULL.
 * Nobody else may edit its notifiers now, or touch its counts: see link.c.
 */
static __always_inline struct pmc_task_base *pmc_next_record(const struct task_struct *next)
{
	struct preempt_notifier *notifier;

	hlist_for_each_entry(notifier, &next->preempt_notifiers, link)
		if (likely(notifier->ops == &pmc_preempt_ops))
			return &container_of(notifier, struct pmc_task, notifier)->base;
	return NULL;
}

/*
 * Whether @next may count before its sched_in.  Not if it or this task has a
 * domain to keep; nor if the kernel may yet zero the counters as it switches the
 * mm (see prime.c).
 */
static __always_inline bool pmc_may_hand_over(const struct pmc_cpu *cpu,
					      const struct pmc_task_base *next)
{
	return !(cpu->domain | READ_ONCE(next->domain)) && pmc_is_primed(cpu->id);
}

/* With rdpmc, a task could tell from a coasting counter what has run since it left. */
static __always_inline void pmc_switch_guard(struct pmc_cpu *cpu)
{
	if (cpu->domain)
		pmc_pmu_enable(&cpu->pmu, cpu->pmu.idle_ctrl);
}

/*
 * Whether @heir, the next task's context of the same lease, can go on with the
 * program of @ctx just as it is.  A rotating one may change its turn for that.
 */
static __always_inline bool pmc_can_inherit(struct pmc_cpu *cpu, struct pmc_context *heir,
					    const struct pmc_context *ctx)
{
	const struct pmc_program *program = ctx->program;

	if (!heir->shown || !program->counters)
		return false;
	if (heir->shown != program && ctx->rotation && pmc_rotation_join(heir, ctx))
		pmc_show(heir, program);
	/* A sample in the middle of the switch could be put down to the wrong task. */
	return heir->shown == program && !ctx->meter->samples_kernel &&
	       (!ctx->rotation || pmc_rotation_is_timed(cpu, heir));
}

/*
 * For a loaded context, if the CPU does not remember both it and its @heir, which
 * may be NULL.  Either makes that ready for pmc_hand_over(), or unloads @ctx and
 * returns false.
 */
static __always_inline bool pmc_switch_settle(struct pmc_cpu *cpu, struct pmc_context *ctx,
					      struct pmc_context *heir)
{
	pmc_remember(cpu, ctx);
	if (heir && pmc_can_inherit(cpu, heir, ctx)) {
		pmc_note_cpu(cpu, heir);
		heir->generation = ctx->generation;
		return true;
	}
	/* A period that ended in a stranger would cost it an NMI for nothing. */
	if (ctx->samplers)
		pmc_pmu_stop(&cpu->pmu, ctx->program->counters);
	pmc_unload(ctx, pmc_faults(current));
	return false;
}

/* Unloads the task's contexts that are still loaded, and ends with pmc_cpu_leave(). */
static noinline void pmc_switch_out(struct pmc_cpu *cpu, struct pmc_task *task,
				    struct pmc_task_base *next)
{
	struct pmc_context *ctx, *heir;

	pmc_guest_mode_check(cpu);
	cpu->task = NULL;
	if (!next || !pmc_may_hand_over(cpu, next)) {
		pmc_switch_guard(cpu);
		next = NULL;
	}
	pmc_for_each_context_in(ctx, &task->base.contexts) {
		if (unlikely(!ctx->program))
			continue;
		ctx->row.switches++;
		heir = next ? pmc_context_among(&next->contexts, ctx->meter) : NULL;
		if (unlikely(!pmc_remembers(cpu, ctx) || (heir && !pmc_remembers(cpu, heir))) &&
		    !pmc_switch_settle(cpu, ctx, heir))
			continue;
		if (!heir) {
			pmc_unload_fast(ctx, ctx->program, false);
			continue;
		}
		pmc_hand_over(ctx, ctx->program, heir);
		cpu->task = next;
		if (unlikely(heir->samplers))
			pmc_resume_periods(cpu, heir, heir->program);
	}
	pmc_cpu_clean_if_leaving(cpu);
	pmc_cpu_leave(cpu);
}

/* The scheduler calls this one with interrupts off, unlike pmc_sched_in(). */
static void pmc_sched_out(struct preempt_notifier *notifier, struct task_struct *next_tsk)
{
	struct pmc_task *task = container_of(notifier, struct pmc_task, notifier);
	struct pmc_task_base *next = pmc_next_record(next_tsk);
	struct pmc_cpu *cpu = pmc_cpu_enter();
	struct pmc_context *ctx;

	if (next || unlikely(pmc_guest_mode_active()))
		goto other;
	pmc_switch_guard(cpu);
	pmc_for_each_context_in(ctx, &task->base.contexts) {
		if (unlikely(!pmc_remembers(cpu, ctx)))
			goto other;
		ctx->row.switches++;
		pmc_unload_fast(ctx, ctx->program, false);
	}
	cpu->task = NULL;
	pmc_cpu_leave(cpu);
	return;
other:
	pmc_switch_out(cpu, task, next);
}

struct preempt_ops pmc_preempt_ops __read_mostly = {
	.sched_in = pmc_sched_in,
	.sched_out = pmc_sched_out,
};
