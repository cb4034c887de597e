// SPDX-License-Identifier: GPL-2.0
/*
 * The preempt notifiers, which the scheduler calls to unload a task's contexts
 * from the counters and to load the next task's.
 *
 * The usual switch writes no register.  The counters coast when a task goes, and
 * it finds them still running when it comes back.  If the next task has the same
 * lease, and that counts user mode only, they are handed over to it at once.
 *
 * Each notifier has a short cut for contexts that the CPU remembers.  At the first that
 * needs more, it leaves the rest to pmc_switch_in() or pmc_switch_out().  The latter
 * also does every switch to another task that we follow.  Which functions are inline
 * is chosen so that the usual switch has the fewest registers to save.
 *
 * docs/internals.md explains "domain", "prime", "record", "remember" and "show".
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

/* Loads the contexts of cpu->task that are not loaded yet, and ends with pmc_cpu_leave_irq(). */
static noinline void pmc_switch_in(struct pmc_cpu *cpu)
{
	struct pmc_task *task = container_of(cpu->task, struct pmc_task, base);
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

/* The short cut, for a task that has been handed nothing. */
static noinline void pmc_switch_in_fast(struct pmc_task *task)
{
	struct pmc_cpu *cpu = pmc_cpu_enter_irq();
	struct pmc_context *ctx;
	u64 counters = 0;

	cpu->task = &task->base;
	if (unlikely(cpu->domain != READ_ONCE(task->base.domain)))
		goto other;
	pmc_for_each_context_in(ctx, &task->base.contexts) {
		const struct pmc_program *program = READ_ONCE(ctx->shown);

		if (unlikely(!pmc_remembers(cpu, ctx)))
			goto other;
		counters |= program->counters;
		if (unlikely(!pmc_load_fast(ctx, program, false)))
			goto other;
	}
	/* With no context at all, the record may be unwanted. */
	if (unlikely(!counters))
		goto other;
	pmc_cpu_start(cpu, counters);
	pmc_cpu_leave_irq(cpu);
	return;
other:
	pmc_switch_in(cpu);
}

static void pmc_sched_in(struct preempt_notifier *notifier, int id)
{
	struct pmc_task *task = container_of(notifier, struct pmc_task, notifier);
	const struct pmc_context *ctx;

	lockdep_assert_irqs_enabled();
	if (this_cpu_read(pmc_cpus.task) != &task->base) {
		pmc_switch_in_fast(task);
		return;
	}
	/* It has been handed something.  An interrupt now keeps its contexts up to date. */
	pmc_for_each_context_in(ctx, &task->base.contexts) {
		if (unlikely(!READ_ONCE(ctx->program))) {
			pmc_switch_in(pmc_cpu_enter_irq());
			return;
		}
	}
}

/*
 * Returns the record of the task that the scheduler is about to run, or NULL.
 * Nobody else may edit its notifiers now, or touch its counts: see link.c.
 */
static __always_inline struct pmc_task *pmc_next_record(const struct task_struct *next)
{
	struct preempt_notifier *notifier;

	hlist_for_each_entry(notifier, &next->preempt_notifiers, link)
		if (likely(notifier->ops == &pmc_preempt_ops))
			return container_of(notifier, struct pmc_task, notifier);
	return NULL;
}

/*
 * Whether @next may be loaded before its sched_in.  Not if it has a domain to enter,
 * or the counters are in one; nor if the kernel may yet zero them as it switches
 * the mm (see prime.c).
 */
static __always_inline bool pmc_may_hand_over(const struct pmc_cpu *cpu,
					      const struct pmc_task *next)
{
	return !(cpu->domain | READ_ONCE(next->base.domain)) && pmc_is_primed(cpu->id);
}

/* With rdpmc, a task could tell from a coasting counter what has run since it left. */
static __always_inline void pmc_switch_guard(struct pmc_cpu *cpu)
{
	if (cpu->domain)
		pmc_pmu_enable(&cpu->pmu, cpu->pmu.idle_ctrl);
}

/*
 * Whether @heir, the next task's context of the same lease, can go on with the
 * program of @ctx just as it is.  A rotating one takes over the turn for that.
 */
static __always_inline bool pmc_can_inherit(struct pmc_context *heir, struct pmc_context *ctx)
{
	const struct pmc_program *program = ctx->program;

	if (ctx->rotation) {
		if (!heir->shown || !program->counters || !pmc_rotation_join(heir, ctx))
			return false;
		if (unlikely(heir->shown != program))
			pmc_show(heir, program);
	}
	return heir->shown == program && program->heritable;
}

/*
 * Unloads a context of current's in the general case, if it is loaded.  Returns
 * whether its @heir, which may be NULL, has been loaded in its place.
 */
static noinline bool pmc_switch_unload(struct pmc_cpu *cpu, struct pmc_context *ctx,
				       struct pmc_context *heir)
{
	const struct pmc_program *program = ctx->program;

	if (!program)
		return false;
	ctx->row.switches++;
	pmc_remember(cpu, ctx);
	if (!heir || !pmc_can_inherit(heir, ctx)) {
		if (!program->coasts)
			pmc_pmu_stop(&cpu->pmu, program->counters);
		pmc_unload(ctx, pmc_faults(current));
		return false;
	}

	pmc_note_cpu(cpu, heir);
	heir->generation = ctx->generation;
	pmc_hand_over(ctx, program, heir);
	/* pmc_hand_over() leaves the old mark, and pmc_turn_left() measures from it. */
	ctx->tsc_mark = heir->tsc_mark;
	if (program->sampled)
		pmc_resume_periods(cpu, heir, program);
	return true;
}

/* Unloads @ctx and the contexts after it, and ends with pmc_cpu_leave(). */
static noinline void pmc_switch_out(struct pmc_context *ctx, struct pmc_cpu *cpu,
				    struct pmc_task *next)
{
	struct pmc_context *heir;

	pmc_guest_mode_check(cpu);
	cpu->task = NULL;
	if (!next || !pmc_may_hand_over(cpu, next)) {
		pmc_switch_guard(cpu);
		next = NULL;
	}
	hlist_for_each_entry_from_rcu(ctx, node) {
		heir = next ? pmc_context_among(&next->base.contexts, ctx->meter) : NULL;
		if (likely(heir && pmc_remembers(cpu, heir) && heir->shown == ctx->program &&
			   ctx->program->heritable)) {
			ctx->row.switches++;
			pmc_hand_over(ctx, ctx->program, heir);
		} else if (!pmc_switch_unload(cpu, ctx, heir)) {
			continue;
		}
		cpu->task = &next->base;
	}
	pmc_cpu_clean_if_leaving(cpu);
	pmc_cpu_leave(cpu);
}

/* The scheduler calls this one with interrupts off, unlike pmc_sched_in(). */
static void pmc_sched_out(struct preempt_notifier *notifier, struct task_struct *next_tsk)
{
	struct pmc_task *task = container_of(notifier, struct pmc_task, notifier);
	struct pmc_task *next = pmc_next_record(next_tsk);
	struct pmc_cpu *cpu = pmc_cpu_enter();
	struct pmc_context *ctx = pmc_first_context(&task->base.contexts);

	if (next || unlikely(!ctx || pmc_guest_mode_active()))
		goto other;
	pmc_switch_guard(cpu);
	hlist_for_each_entry_from_rcu(ctx, node) {
		/* Counters that may not coast need a stop, unless pmc_switch_guard() made it. */
		if (unlikely(!pmc_remembers(cpu, ctx) || (!ctx->program->coasts && !cpu->domain)))
			goto other;
		ctx->row.switches++;
		pmc_unload_fast(ctx, ctx->program, false);
	}
	cpu->task = NULL;
	pmc_cpu_leave(cpu);
	return;
other:
	pmc_switch_out(ctx, cpu, next);
}

struct preempt_ops pmc_preempt_ops __read_mostly = {
	.sched_in = pmc_sched_in,
	.sched_out = pmc_sched_out,
};
