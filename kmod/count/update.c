// SPDX-License-Identifier: GPL-2.0
/*
 * Changing what is loaded between two switches: for a timer, for current, or for
 * another CPU that asks.  Interrupts are off, but for the last four functions.
 */
#include <linux/smp.h>

#include "count/context.h"
#include "count/cpu.h"
#include "count/guest.h"
#include "count/load.h"
#include "count/meter.h"
#include "count/program.h"
#include "count/rotate.h"
#include "count/sample.h"
#include "count/update.h"
#include "hw/pmu.h"

/* A CPU's context has no task, and counts none. */
static u64 pmc_task_faults(const struct pmc_task_base *task)
{
	return task ? pmc_faults(task->tsk) : 0;
}

/* Here and below, @ctx is of @task or else of the CPU. */
static void pmc_update_unload(struct pmc_cpu *cpu, const struct pmc_task_base *task,
			 struct pmc_context *ctx, u64 steady)
{
	const struct pmc_program *program = ctx->program;
	u64 stopped = program->counters & ~steady;

	cpu->pmu.idle_ctrl &= ~stopped;
	pmc_pmu_enable(&cpu->pmu, cpu->pmu.ctrl & ~stopped);
	pmc_unload(cpu, ctx, pmc_task_faults(task), steady);
	if (unlikely(ctx->samplers))
		pmc_samplers_flush(cpu, ctx, program);
}

static void pmc_update_load(struct pmc_cpu *cpu, const struct pmc_task_base *task,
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
		cpu->pmu.idle_ctrl |= counters;
		cpu->domain = 0;
	}
	cpu->pmu.used |= counters;
	pmc_pmu_enable(&cpu->pmu, cpu->pmu.ctrl | counters);
}

static void pmc_replace(struct pmc_cpu *cpu, const struct pmc_task_base *task,
			struct pmc_context *ctx,
			const struct pmc_program *program)
{
	u64 steady = 0;

	if (ctx->program == program)
		return;
	if (ctx->program) {
		steady = program ? program->steady & ctx->program->steady : 0;
		pmc_update_unload(cpu, task, ctx, steady);
	}
	pmc_update_load(cpu, task, ctx, program, steady);
}

static void pmc_rotate(struct pmc_cpu *cpu, const struct pmc_task_base *task,
		       struct pmc_context *ctx)
{
	const struct pmc_program *program = ctx->program;

	if (!program || !ctx->rotation)
		return;
	pmc_fold(ctx, pmc_task_faults(task));
	if (!pmc_rotation_due(ctx)) {
		pmc_rotation_expect(cpu, ctx);
		return;
	}
	pmc_update_unload(cpu, task, ctx, program->steady);
	pmc_update_load(cpu, task, ctx, pmc_next_turn(cpu, ctx, program), program->steady);
}

/* The timer has fired, perhaps for a task that has since left. */
void pmc_cpu_rotate(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	pmc_guest_mode_check(cpu);
	if (cpu->task)
		pmc_for_each_context_in(ctx, &cpu->task->contexts)
			pmc_rotate(cpu, cpu->task, ctx);
	pmc_for_each_context_in(ctx, &cpu->contexts)
		pmc_rotate(cpu, NULL, ctx);
}

static void pmc_unload_task(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	if (cpu->task)
		pmc_for_each_context_in(ctx, &cpu->task->contexts)
			pmc_replace(cpu, cpu->task, ctx, NULL);
}

static void pmc_load_task(struct pmc_cpu *cpu)
{
	struct pmc_task_base *task = cpu->task;
	struct pmc_context *ctx;

	if (!task)
		return;
	if (cpu->domain != READ_ONCE(task->domain))
		pmc_cpu_enter_domain(cpu, READ_ONCE(task->domain));
	pmc_for_each_context_in(ctx, &task->contexts)
		pmc_replace(cpu, task, ctx, pmc_wanted(cpu, ctx));
}

/*
 * Does by hand what the notifier would, after a change to current's record
 * @task.  NULL means that it no longer has one.
 */
void pmc_cpu_set_task(struct pmc_task_base *task)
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
		pmc_pmu_clean(&cpu->pmu);
	pmc_cpu_leave(cpu);
}

void pmc_cpu_unload_all(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	pmc_guest_mode_check(cpu);
	pmc_unload_task(cpu);
	pmc_for_each_context_in(ctx, &cpu->contexts)
		pmc_replace(cpu, NULL, ctx, NULL);
}

void pmc_cpu_load_all(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	pmc_for_each_context_in(ctx, &cpu->contexts)
		pmc_replace(cpu, NULL, ctx, pmc_wanted(cpu, ctx));
	pmc_load_task(cpu);
}

static __always_inline void pmc_update(struct pmc_meter *meter, bool collect)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();
	struct pmc_task_base *task = meter->on_cpus ? NULL : cpu->task;
	struct pmc_context *ctx;

	pmc_guest_mode_check(cpu);
	pmc_for_each_context_in(ctx, task ? &task->contexts : &cpu->contexts)
		if (ctx->meter == meter)
			break;

	/* With the bit goes the reason to come back, so look now. */
	if ((collect || !ctx) && cpu->pmu.ready)
		pmc_cpu_audit(cpu, meter->counters[cpu->pmu.type]);

	if (ctx) {
		pmc_replace(cpu, task, ctx, pmc_wanted(cpu, ctx));
		if (collect && ctx->program)
			pmc_fold(ctx, pmc_task_faults(task));
	} else {
		cpumask_clear_cpu(cpu->id, meter->recent_cpus);
		cpu->pmu.programmed = 0;
	}
	pmc_cpu_leave(cpu);
}

static void pmc_update_apply(void *meter)
{
	pmc_update(meter, false);
}

static void pmc_update_collect(void *meter)
{
	pmc_update(meter, true);
}

static void pmc_meter_update(struct pmc_meter *meter, smp_call_func_t func)
{
	/* Orders meter->running before the mask; see pmc_arrive(). */
	smp_mb();
	on_each_cpu_mask(meter->recent_cpus, func, meter, true);
}

/* Makes a change of meter->running take effect everywhere. */
void pmc_meter_apply(struct pmc_meter *meter)
{
	pmc_meter_update(meter, pmc_update_apply);
}

/* The same, and also updates every count and checks the registers. */
void pmc_meter_collect(struct pmc_meter *meter)
{
	pmc_meter_update(meter, pmc_update_collect);
}

/* The CPU that has counts of @ctx in its registers, or -1 if none has. */
int pmc_context_cpu(const struct pmc_context *ctx)
{
	int id;

	/* Pairs with pmc_unload_end(). */
	if (!smp_load_acquire(&ctx->program))
		return -1;
	id = READ_ONCE(ctx->row.cpu);
	return cpumask_test_cpu(id, ctx->meter->cpus) ? id : -1;
}

/*
 * Updates one context.  If it has moved by the time we arrive, the switch did
 * that for us.
 */
void pmc_context_collect(const struct pmc_context *ctx)
{
	int id = pmc_context_cpu(ctx);

	if (id >= 0)
		smp_call_function_single(id, pmc_update_collect, ctx->meter, 1);
}
