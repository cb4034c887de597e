// SPDX-License-Identifier: GPL-2.0
/*
 * Changing what is loaded between two switches: for a timer, for current, or for
 * another CPU that asks.  Interrupts are off, but for the last four functions.
 */
#include <linux/smp.h>

#include "guest.h"
#include "load.h"

/* A CPU's context has no task, and counts none. */
static u64 pmc_task_faults(const struct pmc_task *task)
{
	return task ? pmc_faults(task->tsk) : 0;
}

/* Here and below, @ctx is of @task or else of the CPU. */
static void pmc_take_off(struct pmc_cpu *cpu, const struct pmc_task *task,
			 struct pmc_context *ctx, u64 steady)
{
	const struct pmc_program *program = ctx->program;
	u64 stopped = program->counters & ~steady;

	cpu->idle_ctrl &= ~stopped;
	pmc_cpu_gate(cpu, cpu->ctrl & ~stopped);
	pmc_unload(cpu, ctx, pmc_task_faults(task), steady);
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
	counters = pmc_load(cpu, ctx, program, pmc_task_faults(task), steady);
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
	pmc_fold(ctx, pmc_task_faults(task));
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

	pmc_guest_mode_check(cpu);
	if (cpu->task)
		pmc_for_each_hosted(ctx, &cpu->task->contexts)
			pmc_rotate(cpu, cpu->task, ctx);
	pmc_for_each_hosted(ctx, &cpu->contexts)
		pmc_rotate(cpu, NULL, ctx);
}

static void pmc_unload_task(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	if (cpu->task)
		pmc_for_each_hosted(ctx, &cpu->task->contexts)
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
	pmc_for_each_hosted(ctx, &task->contexts)
		pmc_replace(cpu, task, ctx, pmc_wanted(cpu, ctx));
}

/*
 * Does by hand what the notifier would, after a change to current's record
 * @task.  NULL means that it no longer has one.
 */
void pmc_switch_to(struct pmc_task *task)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_guest_mode_check(cpu);
	if (cpu->exempt == current)
		task = NULL;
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

	pmc_guest_mode_check(cpu);
	pmc_unload_task(cpu);
	pmc_for_each_hosted(ctx, &cpu->contexts)
		pmc_replace(cpu, NULL, ctx, NULL);
}

void pmc_switch_load_all(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	pmc_for_each_hosted(ctx, &cpu->contexts)
		pmc_replace(cpu, NULL, ctx, pmc_wanted(cpu, ctx));
	pmc_load_task(cpu);
}

static __always_inline void pmc_visit(struct pmc_lease *lease, bool collect)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();
	struct pmc_task *task = lease->target == PMC_TARGET_CPUS ? NULL : cpu->task;
	struct pmc_context *ctx;

	pmc_guest_mode_check(cpu);
	pmc_for_each_hosted(ctx, task ? &task->contexts : &cpu->contexts)
		if (ctx->lease == lease)
			break;

	/* With the bit goes the reason to come back, so look now. */
	if ((collect || !ctx) && cpu->ready)
		pmc_cpu_audit(cpu, lease->counters[cpu->type]);

	if (ctx) {
		pmc_replace(cpu, task, ctx, pmc_wanted(cpu, ctx));
		if (collect && ctx->program)
			pmc_fold(ctx, pmc_task_faults(task));
	} else {
		cpumask_clear_cpu(cpu->id, lease->visited);
		cpu->programmed = 0;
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

/* The CPU that has counts of @ctx in its registers, or -1 if none has. */
int pmc_context_cpu(const struct pmc_context *ctx)
{
	int id;

	/* Pairs with pmc_unload_end(). */
	if (!smp_load_acquire(&ctx->program))
		return -1;
	id = READ_ONCE(ctx->row.cpu);
	return cpumask_test_cpu(id, ctx->lease->cpus) ? id : -1;
}

/*
 * Updates one context.  If it has moved by the time we arrive, the switch did
 * that for us.
 */
void pmc_context_collect(const struct pmc_context *ctx)
{
	int id = pmc_context_cpu(ctx);

	if (id >= 0)
		smp_call_function_single(id, pmc_visit_collect, ctx->lease, 1);
}
