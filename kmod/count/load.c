// SPDX-License-Identifier: GPL-2.0
/*
 * Loading a context on the counters and unloading it, in the general case.
 *
 * task/switch.c calls this at a task switch, and update.c between switches.
 * Both write the global control themselves, so that a switch needs only one
 * write for all of a task's contexts.  The short cuts for the usual case are in
 * load.h.
 */
#include "count/context.h"
#include "count/cpu.h"
#include "count/load.h"
#include "count/program.h"
#include "count/rotate.h"
#include "count/sample.h"
#include "hw/hw.h"
#include "hw/pmu.h"

/**
 * pmc_arrive() - tell a meter that one of its contexts has come to this CPU
 * @cpu: the calling CPU, which is not in the meter's recent_cpus
 * @ctx: the context
 *
 * Adds the CPU to recent_cpus, so that a start, stop or read will interrupt it.
 * If the lease may not count on this CPU, it marks @ctx as partial instead.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 * Return: The core type whose program to load; pmc_hw.nr_types for the empty
 * one.
 */
unsigned int pmc_arrive(const struct pmc_cpu *cpu, struct pmc_context *ctx)
{
	if (!cpumask_test_cpu(cpu->id, ctx->meter->cpus)) {
		WRITE_ONCE(ctx->partial, true);
		if (!(ctx->counts->status & PMC_STATUS_PARTIAL))
			pmc_context_mark(ctx, PMC_STATUS_PARTIAL);
		return pmc_hw.nr_types;
	}
	if (cpu->pmu.type == pmc_hw.nr_types)
		WRITE_ONCE(ctx->meter->plain, false);
	cpumask_set_cpu(cpu->id, ctx->meter->recent_cpus);
	/*
	 * Either our caller sees the new meter->running, or pmc_meter_update()
	 * sees this bit and interrupts us.
	 */
	smp_mb__after_atomic();
	return cpu->pmu.type;
}

/**
 * pmc_show() - point a context's slots at the counters of a program
 * @ctx: a context that is not loaded
 * @program: the program that is about to be loaded, or NULL for none
 *
 * A slot's index and mask tell a reader of the mapped page which counter to add
 * to the count, and a fold uses the mask too.  Events outside @program get a
 * mask of 0, so their counts stand still.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_show(struct pmc_context *ctx, const struct pmc_program *program)
{
	const struct pmc_step *step;

	pmc_context_hide(ctx);
	if (!program)
		return;
	pmc_for_each_step(step, program) {
		struct pmc_slot *slot = pmc_slot(ctx->counts, step);

		slot->mask = step->mask;
		slot->index = step->rdpmc;
	}
	WRITE_ONCE(ctx->last_shown, program);
	WRITE_ONCE(ctx->shown, program);
}

/**
 * pmc_next_turn() - move a rotating context on to its next event set
 * @cpu: the calling CPU
 * @ctx: the context, which is not loaded
 * @program: its program for the turn that has ended
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 * Return: The program for the new turn, on the same type of core.
 */
const struct pmc_program *pmc_next_turn(struct pmc_cpu *cpu, struct pmc_context *ctx,
					const struct pmc_program *program)
{
	program -= ctx->turn;
	pmc_rotation_turn(cpu, ctx);
	return program + ctx->turn;
}

/* Sets each sampled counter to wrap where the period that @ctx is in will end. */
static void pmc_resume_periods(struct pmc_cpu *cpu, struct pmc_context *ctx,
			       const struct pmc_program *program)
{
	const struct pmc_step *step;

	pmc_for_each_step(step, program)
		if (pmc_is_sampled(ctx, step->event))
			pmc_pmu_set(&cpu->pmu, step->counter,
				    pmc_sampler_advance(cpu, ctx, step->event,
							pmc_pmu_counter(&cpu->pmu, step->counter),
							NULL));
}

/*
 * The part of a load that is needed if the CPU does not remember @program.  A
 * program that rotates or samples needs work at every load, so it is never
 * remembered, and always comes here.  Returns the program to load, which is
 * another one if the turn is over.
 */
static const struct pmc_program *
pmc_load_prepare(struct pmc_cpu *cpu, struct pmc_context *ctx, const struct pmc_program *program)
{
	/*
	 * The timer seldom catches a task that runs in short bursts, so an
	 * overdue turn ends here.
	 */
	if (ctx->rotation && pmc_rotation_due(ctx)) {
		program = pmc_next_turn(cpu, ctx, program);
		pmc_show(ctx, program);
	}
	pmc_cpu_program(cpu, program);
	if (ctx->rotation)
		pmc_rotation_expect(cpu, ctx);
	if (ctx->samplers)
		pmc_resume_periods(cpu, ctx, program);
	if (!ctx->rotation && !ctx->samplers && program->counters &&
	    (pmc_hw.ctrl_msr || !cpu->pmu.merged))
		cpu->pmu.programmed = program->id;
	return program;
}

/*
 * A load has found the counter's top bit clear: its NMI is late or lost, or
 * perf has zeroed it.  Arms it again, and returns the value to count from.
 *
 * A sampled counter was set a moment ago, so its period has only just ended.
 * That one is left for the NMI.
 */
static u64 pmc_load_wrapped(struct pmc_cpu *cpu, const struct pmc_context *ctx,
			    const struct pmc_step *step)
{
	if (!pmc_is_sampled(ctx, step->event))
		pmc_cpu_rearm(cpu, BIT_ULL(step->counter), NULL);
	return pmc_rdpmc(step->rdpmc);
}

/**
 * pmc_load() - put a context on the counters
 * @cpu: the calling CPU
 * @ctx: a context that is not loaded
 * @program: the program to load, which the caller has passed to pmc_show()
 * @faults: the task's page faults so far, or 0 for a CPU's context
 * @steady: counters that have run on since another set of @ctx was unloaded
 *
 * If the context's turn is over, the next set's program is loaded instead.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 * Return: The counters that the caller must then add to pmc_pmu.used, and
 * enable with pmc_pmu_enable().
 */
u64 pmc_load(struct pmc_cpu *cpu, struct pmc_context *ctx, const struct pmc_program *program,
	     u64 faults, u64 steady)
{
	const struct pmc_step *step;

	if (cpu->pmu.programmed != program->id)
		program = pmc_load_prepare(cpu, ctx, program);
	else if (!pmc_hw.ctrl_msr)
		pmc_enable_each(cpu, program, true, steady);

	pmc_for_each_step(step, program) {
		u64 raw;

		if (steady & BIT_ULL(step->counter))
			continue;
		raw = pmc_rdpmc(step->rdpmc);
		if (unlikely(!(raw & step->top_bit)))
			raw = pmc_load_wrapped(cpu, ctx, step);
		pmc_slot(ctx->counts, step)->start = raw;
	}
	pmc_load_end(ctx, ctx->counts, program, faults);
	return program->counters;
}

/* Without a global control: stops the counters, and splits any that are pairs. */
static void pmc_disable_each(struct pmc_cpu *cpu, const struct pmc_program *program, u64 steady)
{
	const struct pmc_step *step;

	if (likely(!cpu->pmu.merged)) {
		pmc_enable_each(cpu, program, false, steady);
		return;
	}
	pmc_for_each_step(step, program)
		if (!(steady & BIT_ULL(step->counter)))
			pmc_pmu_select(&cpu->pmu, step->counter,
				       step->select & ~ARCH_PERFMON_EVENTSEL_ENABLE);
}

static void pmc_fold_counts(struct pmc_page *counts, const struct pmc_program *program)
{
	const struct pmc_step *step;

	pmc_for_each_step(step, program) {
		struct pmc_slot *slot = pmc_slot(counts, step);
		u64 raw = pmc_rdpmc(step->rdpmc);

		pmc_slot_fold(slot, raw);
		slot->start = raw;
	}
}

/**
 * pmc_unload() - take a context off the counters, and bring its counts up to date
 * @cpu: the calling CPU
 * @ctx: a context that is loaded here
 * @faults: the task's page faults so far, or 0 for a CPU's context
 * @steady: counters to leave running, for the set that is loaded next
 *
 * The caller has already disabled the other counters with pmc_pmu_enable().
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_unload(struct pmc_cpu *cpu, struct pmc_context *ctx, u64 faults, u64 steady)
{
	if (!pmc_hw.ctrl_msr)
		pmc_disable_each(cpu, ctx->program, steady);
	pmc_fold_counts(ctx->counts, ctx->program);
	pmc_unload_end(ctx, ctx->counts, ctx->program, faults);
}

/**
 * pmc_fold() - bring a context's counts and time up to date without stopping it
 * @ctx: a context that is loaded on the calling CPU
 * @faults: the task's page faults so far, or 0 for a CPU's context
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_fold(struct pmc_context *ctx, u64 faults)
{
	pmc_fold_counts(ctx->counts, ctx->program);
	ctx->counts->sequence++;
	ctx->tsc_mark = pmc_fold_time(ctx, ctx->program, faults);
	ctx->faults_mark = faults;
}
