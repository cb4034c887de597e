// SPDX-License-Identifier: GPL-2.0
/*
 * Changing what is loaded on a CPU between two task switches.
 *
 * The first part runs on that CPU with interrupts off: for the rotation timer,
 * for a change to current's record in task/, or for hotplug and suspend in
 * lease/power.c.  The functions at the end are for a start, stop or read in
 * lease/.  They send an IPI to have the CPUs concerned update themselves.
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

/* A CPU's context has no task, and counts no page faults. */
static u64 pmc_task_faults(const struct pmc_task_base *task)
{
	return task ? pmc_faults(task->tsk) : 0;
}

/*
 * Stops the counters of @ctx, other than the @steady ones, and unloads it.
 * Here and below, @ctx belongs to @task, or to the CPU if @task is NULL.
 */
static void pmc_update_unload(struct pmc_cpu *cpu, const struct pmc_task_base *task,
			      struct pmc_context *ctx, u64 steady)
{
	const struct pmc_program *program = ctx->program;
	u64 stopped = program->counters & ~steady;

	cpu->pmu.idle_ctrl &= ~stopped;
	pmc_pmu_stop(&cpu->pmu, stopped);
	pmc_unload(ctx, pmc_task_faults(task));
	if (unlikely(ctx->samplers))
		pmc_samplers_flush(cpu, ctx, program);
}

static void pmc_update_load(struct pmc_cpu *cpu, const struct pmc_task_base *task,
			    struct pmc_context *ctx, const struct pmc_program *program,
			    u64 steady)
{
	/* In the middle of a switch, this can forestall the task's own load. */
	if (program && ctx->shown)
		pmc_note_cpu(cpu, ctx);
	pmc_show(ctx, program);
	if (!program)
		return;

	ctx->row.cpu = cpu->id;
	pmc_load(cpu, ctx, program, pmc_task_faults(task), steady);
	if (!task) {
		cpu->pmu.idle_ctrl |= ctx->program->counters;
		cpu->domain = 0;
	}
	pmc_cpu_start(cpu, ctx->program->counters);
}

/* Makes @program the one that @ctx has loaded.  NULL leaves it unloaded. */
static void pmc_replace(struct pmc_cpu *cpu, const struct pmc_task_base *task,
			struct pmc_context *ctx, const struct pmc_program *program)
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

/**
 * pmc_cpu_rotate() - end the turns that are over, and set the timer for the next
 * @cpu: the calling CPU, whose rotation timer has fired
 *
 * The task that set the timer may have left since, so there may be nothing to
 * do.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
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

/**
 * pmc_cpu_set_task() - make the counters follow a change to current's record
 * @task: the record, or NULL if current no longer has one or must not count
 *
 * Loads and unloads current's contexts as the preempt notifiers in
 * task/switch.c would, without waiting for a switch.
 *
 * Context: Interrupts off.  It calls pmc_cpu_enter() itself.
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
	pmc_cpu_clean_if_leaving(cpu);
	pmc_cpu_leave(cpu);
}

/**
 * pmc_cpu_unload_all() - unload all that counts on a CPU, the borrower's events too
 * @cpu: the calling CPU
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_cpu_unload_all(struct pmc_cpu *cpu)
{
	struct pmc_context *ctx;

	pmc_guest_mode_check(cpu);
	pmc_unload_task(cpu);
	pmc_for_each_context_in(ctx, &cpu->contexts)
		pmc_replace(cpu, NULL, ctx, NULL);
	if (cpu->lent)
		pmc_borrower->unload(cpu, U64_MAX);
}

/**
 * pmc_cpu_load_all() - load all of those again, if they should be counting
 * @cpu: the calling CPU
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_cpu_load_all(struct pmc_cpu *cpu)
{
	const struct pmc_borrower *borrower = READ_ONCE(pmc_borrower);
	struct pmc_context *ctx;

	if (borrower)
		borrower->load(cpu);
	pmc_for_each_context_in(ctx, &cpu->contexts)
		pmc_replace(cpu, NULL, ctx, pmc_wanted(cpu, ctx));
	pmc_load_task(cpu);
}

/*
 * Brings this CPU's context of @meter into line with meter->running, which may
 * have @changed.  With @collect, it also audits the registers and folds the counts.
 * If there is no such context here, the CPU leaves recent_cpus, and gets no more of
 * these IPIs.
 */
static __always_inline void pmc_update(struct pmc_meter *meter, bool changed, bool collect)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();
	struct pmc_task_base *task = meter->on_cpus ? NULL : cpu->task;
	struct pmc_context *ctx;

	pmc_guest_mode_check(cpu);
	ctx = pmc_context_among(task ? &task->contexts : &cpu->contexts, meter);

	/*
	 * Once the CPU has left recent_cpus, no read will come back to audit
	 * it, so this is the last chance.
	 */
	if ((collect || !ctx) && cpu->pmu.ready)
		pmc_cpu_audit(cpu, meter->counters[cpu->pmu.type]);

	/*
	 * The lease's absent tasks must not resume here without a look at it.  And
	 * if it ends, the next owner must find its counters stopped.
	 */
	if (changed || !ctx) {
		pmc_pmu_next_generation(&cpu->pmu);
		pmc_cpu_stop_coasting(cpu);
	}

	if (ctx) {
		pmc_replace(cpu, task, ctx, pmc_wanted(cpu, ctx));
		if (collect && ctx->program)
			pmc_fold(ctx, pmc_task_faults(task));
	} else {
		cpumask_clear_cpu(cpu->id, meter->recent_cpus);
	}
	pmc_cpu_leave(cpu);
}

static void pmc_update_apply(void *meter)
{
	pmc_update(meter, true, false);
}

static void pmc_update_collect(void *meter)
{
	pmc_update(meter, false, true);
}

static void pmc_update_finish(void *meter)
{
	pmc_update(meter, true, true);
}

static void pmc_meter_update(struct pmc_meter *meter, smp_call_func_t func)
{
	/*
	 * Orders the caller's write of meter->running before the read of
	 * recent_cpus.  Pairs with pmc_arrive().
	 */
	smp_mb();
	on_each_cpu_mask(meter->recent_cpus, func, meter, true);
}

/**
 * pmc_meter_apply() - make a change of meter->running take effect on every CPU
 * @meter: the meter
 *
 * Context: Under the lease's mutex, with interrupts on.  It waits for IPIs.
 */
void pmc_meter_apply(struct pmc_meter *meter)
{
	pmc_meter_update(meter, pmc_update_apply);
}

/**
 * pmc_meter_collect() - bring the counts of all of a meter's contexts up to date
 * @meter: the meter
 *
 * This also audits the registers.
 *
 * Context: Process context, with interrupts on.  It waits for IPIs.
 */
void pmc_meter_collect(struct pmc_meter *meter)
{
	pmc_meter_update(meter, pmc_update_collect);
}

/* pmc_meter_apply() and pmc_meter_collect() in one IPI, for a lease's last stop. */
void pmc_meter_finish(struct pmc_meter *meter)
{
	pmc_meter_update(meter, pmc_update_finish);
}

/**
 * pmc_context_cpu() - find the CPU whose counters hold counts of a context
 * @ctx: the context
 *
 * Context: Any.  The task can switch at any time, so the answer may be stale.
 * Return: The CPU, or -1 if @ctx is not loaded or is on a CPU where its lease
 * may not count.
 */
int pmc_context_cpu(const struct pmc_context *ctx)
{
	int id;

	/* Pairs with pmc_unload_end(). */
	if (!smp_load_acquire(&ctx->program))
		return -1;
	id = READ_ONCE(ctx->row.cpu);
	return cpumask_test_cpu(id, ctx->meter->cpus) ? id : -1;
}

/**
 * pmc_context_collect() - bring the counts of one context up to date
 * @ctx: the context
 *
 * If its task has left the CPU by the time that the IPI arrives, that switch
 * has folded the counts for us.
 *
 * Context: Process context, with interrupts on.  It waits for an IPI.
 */
void pmc_context_collect(const struct pmc_context *ctx)
{
	int id = pmc_context_cpu(ctx);

	if (id >= 0)
		smp_call_function_single(id, pmc_update_collect, ctx->meter, 1);
}
