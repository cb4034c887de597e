// SPDX-License-Identifier: GPL-2.0
/*
 * Putting contexts on the hardware and taking them off: at a switch, or when
 * another CPU asks.  All of it runs with interrupts off and takes no lock.
 */
#include <linux/smp.h>

#include "sample.h"

static __always_inline u64 pmc_task_faults(const struct pmc_task *task)
{
	return task->tsk->min_flt + task->tsk->maj_flt;
}

/* A CPU's context has no task, and counts none. */
static u64 pmc_faults(const struct pmc_task *task)
{
	return task ? pmc_task_faults(task) : 0;
}

/* The lease does not know that it is here.  Returns the type to count as. */
static noinline unsigned int pmc_arrive(const struct pmc_cpu *cpu,
					struct pmc_context *ctx)
{
	if (!cpumask_test_cpu(cpu->id, ctx->lease->cpus)) {
		WRITE_ONCE(ctx->strayed, true);
		if (!(ctx->view->status & PMC_STATUS_PARTIAL))
			pmc_context_mark(ctx, PMC_STATUS_PARTIAL);
		return pmc_hw.nr_types;
	}
	cpumask_set_cpu(cpu->id, ctx->lease->visited);
	/* We see the new state, or pmc_lease_visit() sees the bit. */
	smp_mb__after_atomic();
	return cpu->type;
}

static __always_inline const struct pmc_program *
pmc_wanted(const struct pmc_cpu *cpu, struct pmc_context *ctx)
{
	const struct pmc_lease *lease = ctx->lease;
	const struct pmc_program *set;
	unsigned int type = cpu->type;

	if (unlikely(!cpumask_test_cpu(cpu->id, lease->visited)))
		type = pmc_arrive(cpu, ctx);
	set = READ_ONCE(lease->running);
	return likely(set && !ctx->blocked) ? &set[ctx->turn + type] : NULL;
}

static __always_inline struct pmc_slot *pmc_slot(struct pmc_page *view,
						 const struct pmc_step *step)
{
	return (void *)view + step->slot;
}

/* Has the view follow @program's counters, or none. */
static noinline void pmc_show(struct pmc_context *ctx,
			      const struct pmc_program *program)
{
	const struct pmc_step *step;

	pmc_context_hide(ctx);
	if (!program)
		return;
	pmc_for_each_step(step, program) {
		struct pmc_slot *slot = pmc_slot(ctx->view, step);

		slot->mask = step->mask;
		slot->index = step->rdpmc;
	}
	WRITE_ONCE(ctx->shown, program);
}

/* Returns what @ctx, which is not loaded, runs in its next turn. */
static const struct pmc_program *pmc_next_turn(struct pmc_cpu *cpu, struct pmc_context *ctx,
					       const struct pmc_program *program)
{
	program -= ctx->turn;
	pmc_rotor_turn(cpu, ctx);
	return program + ctx->turn;
}

static void pmc_resume_periods(struct pmc_cpu *cpu, struct pmc_context *ctx,
			       const struct pmc_program *program)
{
	const struct pmc_step *step;

	pmc_for_each_step(step, program)
		if (pmc_is_sampled(ctx, step->event))
			pmc_cpu_set(cpu, step->counter,
				    pmc_sampler_advance(cpu, ctx, step->event,
							pmc_cpu_counter(cpu, step->counter), NULL));
}

/*
 * A program that needs more at each load is never remembered, and so comes
 * here.  Returns the one to load.
 */
static noinline const struct pmc_program *
pmc_select(struct pmc_cpu *cpu, struct pmc_context *ctx, const struct pmc_program *program)
{
	/* The timer seldom catches a task that runs in short bursts. */
	if (ctx->rotor && pmc_rotor_due(ctx)) {
		program = pmc_next_turn(cpu, ctx, program);
		pmc_show(ctx, program);
	}
	pmc_cpu_program(cpu, program);
	if (ctx->rotor)
		pmc_rotor_expect(cpu, ctx);
	if (ctx->samplers)
		pmc_resume_periods(cpu, ctx, program);
	if (!ctx->rotor && !ctx->samplers)
		cpu->programmed = program->id;
	return program;
}

/* Its NMI is late or lost, or perf has zeroed it.  A period has only just ended. */
static noinline u64 pmc_load_wrapped(struct pmc_cpu *cpu, const struct pmc_context *ctx,
				     const struct pmc_step *step)
{
	if (!pmc_is_sampled(ctx, step->event))
		pmc_cpu_rearm(cpu, BIT_ULL(step->counter), NULL);
	return pmc_rdpmc(step->rdpmc);
}

/*
 * The caller has shown @program, and opens the gate afterwards.  The @steady
 * counters have run on since the unloading of another set.  Returns the
 * counters to open it for.
 */
static __always_inline u64 pmc_load(struct pmc_cpu *cpu, struct pmc_context *ctx,
				    const struct pmc_program *program,
				    u64 faults, u64 steady)
{
	const struct pmc_step *step, *end;
	struct pmc_page *view;

	ctx->faults_mark = faults;
	if (unlikely(cpu->programmed != program->id))
		program = pmc_select(cpu, ctx, program);

	view = ctx->view;
	for (step = program->steps, end = program->end; step != end; step++) {
		u64 raw;

		if (steady & BIT_ULL(step->counter))
			continue;
		raw = pmc_rdpmc(step->rdpmc);
		if (unlikely(!(raw & step->top_bit)))
			raw = pmc_load_wrapped(cpu, ctx, step);
		pmc_slot(view, step)->start = raw;
	}
	view->sequence++;
	ctx->tsc_mark = rdtsc();
	WRITE_ONCE(ctx->program, program);
	return program->counters;
}

static __always_inline u64 pmc_fold_time(struct pmc_context *ctx, u64 faults)
{
	u64 *ticks = &ctx->ticks[ctx->program->index];
	u64 now = rdtsc();

	WRITE_ONCE(*ticks, *ticks + now - ctx->tsc_mark);
	WRITE_ONCE(ctx->row.faults, ctx->row.faults + faults - ctx->faults_mark);
	return now;
}

static noinline void pmc_disable_each(struct pmc_cpu *cpu,
				      const struct pmc_program *program, u64 steady)
{
	const struct pmc_step *step;

	pmc_for_each_step(step, program)
		if (!(steady & BIT_ULL(step->counter)))
			pmc_cpu_select(cpu, step->counter,
				       step->select & ~ARCH_PERFMON_EVENTSEL_ENABLE);
}

/* The caller has shut the gate, on all but the @steady counters. */
static __always_inline void pmc_unload(struct pmc_cpu *cpu,
				       struct pmc_context *ctx, u64 faults, u64 steady)
{
	const struct pmc_program *program = ctx->program;
	const struct pmc_step *step = program->steps, *end = program->end;
	struct pmc_page *view = ctx->view;

	if (unlikely(!pmc_hw.ctrl_msr))
		pmc_disable_each(cpu, program, steady);

	for (; step != end; step++) {
		u64 raw = pmc_rdpmc(step->rdpmc);

		pmc_slot_fold(pmc_slot(view, step), raw);
		if (steady)
			pmc_slot(view, step)->start = raw;
	}
	view->sequence++;
	pmc_fold_time(ctx, faults);
	/* Whoever sees it unloaded sees the counts, and need not interrupt. */
	smp_store_release(&ctx->program, NULL);
}

/* Brings the counts up to date without stopping them. */
static void pmc_fold(struct pmc_context *ctx, u64 faults)
{
	const struct pmc_step *step;

	pmc_for_each_step(step, ctx->program) {
		struct pmc_slot *slot = pmc_slot(ctx->view, step);
		u64 raw = pmc_rdpmc(step->rdpmc);

		pmc_slot_fold(slot, raw);
		slot->start = raw;
	}
	ctx->view->sequence++;
	ctx->tsc_mark = pmc_fold_time(ctx, faults);
	ctx->faults_mark = faults;
}

static void pmc_sched_in(struct preempt_notifier *notifier, int id)
{
	struct pmc_task *task = container_of(notifier, struct pmc_task, notifier);
	struct pmc_context *ctx;
	struct pmc_cpu *cpu;
	unsigned long flags;
	u64 counters = 0;

	if (unlikely(pmc_task_unwanted(task)) && pmc_unlink_current(task))
		return;

	local_irq_save(flags);
	cpu = pmc_cpu_enter();
	cpu->task = task;
	if (unlikely(cpu->domain != READ_ONCE(task->domain)))
		pmc_cpu_enter_domain(cpu, READ_ONCE(task->domain));

	pmc_task_for_each_context(ctx, &task->contexts) {
		const struct pmc_program *program = pmc_wanted(cpu, ctx);

		if (unlikely(program != READ_ONCE(ctx->shown)))
			pmc_show(ctx, program);
		if (!program)
			continue;
		if (unlikely(ctx->row.cpu != id)) {
			ctx->row.migrations += ctx->row.cpu >= 0;
			ctx->row.cpu = id;
		}
		counters |= pmc_load(cpu, ctx, program, pmc_task_faults(task), 0);
	}
	cpu->used |= counters;
	pmc_cpu_gate(cpu, cpu->ctrl | counters);
	pmc_cpu_leave(cpu);
	local_irq_restore(flags);
}

static void pmc_sched_out(struct preempt_notifier *notifier,
			  struct task_struct *next)
{
	struct pmc_task *task = container_of(notifier, struct pmc_task, notifier);
	struct pmc_cpu *cpu = pmc_cpu_enter();
	struct pmc_context *ctx;

	pmc_cpu_gate(cpu, cpu->idle_ctrl);
	pmc_task_for_each_context(ctx, &task->contexts) {
		if (!ctx->program)
			continue;
		ctx->row.switches++;
		pmc_unload(cpu, ctx, pmc_task_faults(task), 0);
	}
	cpu->task = NULL;

	/* Any switch may be the last before the CPU dies. */
	if (unlikely(cpu->leaving))
		pmc_cpu_clean(cpu);
	pmc_cpu_leave(cpu);
}

struct preempt_ops pmc_preempt_ops __read_mostly = {
	.sched_in = pmc_sched_in,
	.sched_out = pmc_sched_out,
};

/* Outside a switch, here and below, @ctx is of @task or else of the CPU. */
static void pmc_take_off(struct pmc_cpu *cpu, const struct pmc_task *task,
			 struct pmc_context *ctx, u64 steady)
{
	const struct pmc_program *program = ctx->program;
	u64 stopped = program->counters & ~steady;

	cpu->idle_ctrl &= ~stopped;
	pmc_cpu_gate(cpu, cpu->ctrl & ~stopped);
	pmc_unload(cpu, ctx, pmc_faults(task), steady);
	if (unlikely(ctx->samplers))
		pmc_samplers_flush(cpu, ctx, program);
}

static void pmc_put_on(struct pmc_cpu *cpu, const struct pmc_task *task,
		       struct pmc_context *ctx, const struct pmc_program *program,
		       u64 steady)
{
	u64 counters;

	pmc_show(ctx, program);
	if (!program)
		return;

	ctx->row.cpu = cpu->id;
	counters = pmc_load(cpu, ctx, program, pmc_faults(task), steady);
	if (!task) {
		cpu->idle_ctrl |= counters;
		cpu->domain = 0;
	}
	cpu->used |= counters;
	pmc_cpu_gate(cpu, cpu->ctrl | counters);
}

static void pmc_replace(struct pmc_cpu *cpu, const struct pmc_task *task,
			struct pmc_context *ctx,
			const struct pmc_program *program)
{
	u64 steady = 0;

	if (ctx->program == program)
		return;
	if (ctx->program) {
		steady = program ? program->steady & ctx->program->steady : 0;
		pmc_take_off(cpu, task, ctx, steady);
	}
	pmc_put_on(cpu, task, ctx, program, steady);
}

static void pmc_rotate(struct pmc_cpu *cpu, const struct pmc_task *task,
		       struct pmc_context *ctx)
{
	const struct pmc_program *program = ctx->program;

	if (!program || !ctx->rotor)
		return;
	pmc_fold(ctx, pmc_faults(task));
	if (!pmc_rotor_due(ctx)) {
		pmc_rotor_expect(cpu, ctx);
		return;
	}
	pmc_take_off(cpu, task, ctx, program->steady);
	pmc_put_on(cpu, task, ctx, pmc_next_turn(cpu, ctx, program), program->steady);
}

/* The timer has fired, perhaps for a task that has since left. */
void pmc_switch_rotate(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	if (cpu->task)
		pmc_task_for_each_context(ctx, &cpu->task->contexts)
			pmc_rotate(cpu, cpu->task, ctx);
	pmc_task_for_each_context(ctx, &cpu->contexts)
		pmc_rotate(cpu, NULL, ctx);
}

static void pmc_unload_task(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	if (cpu->task)
		pmc_task_for_each_context(ctx, &cpu->task->contexts)
			pmc_replace(cpu, cpu->task, ctx, NULL);
}

static void pmc_load_task(struct pmc_cpu *cpu)
{
	struct pmc_task *task = cpu->task;
	struct pmc_context *ctx;

	if (!task)
		return;
	if (cpu->domain != READ_ONCE(task->domain))
		pmc_cpu_enter_domain(cpu, READ_ONCE(task->domain));
	pmc_task_for_each_context(ctx, &task->contexts)
		pmc_replace(cpu, task, ctx, pmc_wanted(cpu, ctx));
}

/*
 * Does by hand what the notifier would, after a change to current's record
 * @task.  NULL means that it no longer has one.
 */
void pmc_switch_to(struct pmc_task *task)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	if (!task)
		pmc_unload_task(cpu);
	cpu->task = task;
	pmc_load_task(cpu);
	if (!task && cpu->leaving)
		pmc_cpu_clean(cpu);
	pmc_cpu_leave(cpu);
}

void pmc_switch_unload_all(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	pmc_unload_task(cpu);
	pmc_task_for_each_context(ctx, &cpu->contexts)
		pmc_replace(cpu, NULL, ctx, NULL);
}

void pmc_switch_load_all(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	pmc_task_for_each_context(ctx, &cpu->contexts)
		pmc_replace(cpu, NULL, ctx, pmc_wanted(cpu, ctx));
	pmc_load_task(cpu);
}

static __always_inline void pmc_visit(struct pmc_lease *lease, bool collect)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();
	struct pmc_task *task = lease->target == PMC_TARGET_CPUS ? NULL : cpu->task;
	struct pmc_context *ctx;

	pmc_task_for_each_context(ctx, task ? &task->contexts : &cpu->contexts)
		if (ctx->lease == lease)
			break;

	/* With the bit goes the reason to come back, so look now. */
	if ((collect || !ctx) && cpu->ready)
		pmc_cpu_audit(cpu, lease->counters[cpu->type]);

	if (ctx) {
		pmc_replace(cpu, task, ctx, pmc_wanted(cpu, ctx));
		if (collect && ctx->program)
			pmc_fold(ctx, pmc_faults(task));
	} else {
		cpumask_clear_cpu(cpu->id, lease->visited);
	}
	pmc_cpu_leave(cpu);
}

static void pmc_visit_apply(void *lease)
{
	pmc_visit(lease, false);
}

static void pmc_visit_collect(void *lease)
{
	pmc_visit(lease, true);
}

static void pmc_lease_visit(struct pmc_lease *lease, smp_call_func_t func)
{
	/* Orders lease->running before the mask; see pmc_arrive(). */
	smp_mb();
	on_each_cpu_mask(lease->visited, func, lease, true);
}

/* Makes a change of lease->running take effect everywhere. */
void pmc_lease_apply(struct pmc_lease *lease)
{
	pmc_lease_visit(lease, pmc_visit_apply);
}

/* The same, and also updates every count and checks the registers. */
void pmc_lease_collect(struct pmc_lease *lease)
{
	pmc_lease_visit(lease, pmc_visit_collect);
}

/*
 * Updates one context.  If it has moved by the time we arrive, the switch did
 * that for us.
 */
void pmc_context_collect(const struct pmc_context *ctx)
{
	int id;

	/* Pairs with pmc_unload(). */
	if (!smp_load_acquire(&ctx->program))
		return;
	id = READ_ONCE(ctx->row.cpu);
	if (cpumask_test_cpu(id, ctx->lease->cpus))
		smp_call_function_single(id, pmc_visit_collect, ctx->lease, 1);
}
