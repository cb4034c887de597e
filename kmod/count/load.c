// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading a context in full generality.  See load.h. */
#include "count/context.h"
#include "count/cpu.h"
#include "count/load.h"
#include "count/program.h"
#include "count/rotate.h"
#include "count/sample.h"
#include "hw/hw.h"
#include "hw/pmu.h"

/* The lease does not know that it is here.  Returns the type to count as. */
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
	/* We see the new state, or pmc_meter_update() sees the bit. */
	smp_mb__after_atomic();
	return cpu->pmu.type;
}

/* Has the counts follow @program's counters, or none. */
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

/* Returns what @ctx, which is not loaded, runs in its next turn. */
const struct pmc_program *pmc_next_turn(struct pmc_cpu *cpu, struct pmc_context *ctx,
					const struct pmc_program *program)
{
	program -= ctx->turn;
	pmc_rotation_turn(cpu, ctx);
	return program + ctx->turn;
}

static void pmc_resume_periods(struct pmc_cpu *cpu, struct pmc_context *ctx,
			       const struct pmc_program *program)
{
	const struct pmc_step *step;

	pmc_for_each_step(step, program)
		if (pmc_is_sampled(ctx, step->event))
			pmc_pmu_set(&cpu->pmu, step->counter,
				    pmc_sampler_advance(cpu, ctx, step->event,
							pmc_pmu_counter(&cpu->pmu, step->counter), NULL));
}

/*
 * A program that needs more at each load is never remembered, and so comes
 * here.  Returns the one to load.
 */
static const struct pmc_program *
pmc_choose(struct pmc_cpu *cpu, struct pmc_context *ctx, const struct pmc_program *program)
{
	/* The timer seldom catches a task that runs in short bursts. */
	if (ctx->rotation && pmc_rotation_due(ctx)) {
		program = pmc_next_turn(cpu, ctx, program);
		pmc_show(ctx, program);
	}
	pmc_cpu_program(cpu, program);
	if (ctx->rotation)
		pmc_rotation_expect(cpu, ctx);
	if (ctx->samplers)
		pmc_resume_periods(cpu, ctx, program);
	if (!ctx->rotation && !ctx->samplers && program->counters && (pmc_hw.ctrl_msr || !cpu->pmu.merged))
		cpu->pmu.programmed = program->id;
	return program;
}

/* Its NMI is late or lost, or perf has zeroed it.  A period has only just ended. */
static u64 pmc_load_wrapped(struct pmc_cpu *cpu, const struct pmc_context *ctx,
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
u64 pmc_load(struct pmc_cpu *cpu, struct pmc_context *ctx, const struct pmc_program *program,
	     u64 faults, u64 steady)
{
	const struct pmc_step *step;

	if (cpu->pmu.programmed != program->id)
		program = pmc_choose(cpu, ctx, program);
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

/* The caller has shut the gate, on all but the @steady counters. */
void pmc_unload(struct pmc_cpu *cpu, struct pmc_context *ctx, u64 faults, u64 steady)
{
	if (!pmc_hw.ctrl_msr)
		pmc_disable_each(cpu, ctx->program, steady);
	pmc_fold_counts(ctx->counts, ctx->program);
	pmc_unload_end(ctx, ctx->counts, ctx->program, faults);
}

/* Brings the counts up to date without stopping them. */
void pmc_fold(struct pmc_context *ctx, u64 faults)
{
	pmc_fold_counts(ctx->counts, ctx->program);
	ctx->counts->sequence++;
	ctx->tsc_mark = pmc_fold_time(ctx, ctx->program, faults);
	ctx->faults_mark = faults;
}
