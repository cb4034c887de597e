// SPDX-License-Identifier: GPL-2.0
/*
 * Loading a context on the counters and unloading it, in the general case.
 *
 * task/switch.c calls this at a task switch, and update.c between switches.
 * Both start and stop the counters themselves, so that a switch needs at most one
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

	ctx->generation = 0;
	ctx->counts->sequence++;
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

/**
 * pmc_resume_periods() - set each sampled counter to wrap where its period ends
 * @cpu: the calling CPU
 * @ctx: a sampling context, whose counters have gained nothing for it since its
 *	last fold
 * @program: its program, whose selectors are set
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_resume_periods(struct pmc_cpu *cpu, struct pmc_context *ctx,
			const struct pmc_program *program)
{
	const struct pmc_step *step;
	u64 value;

	pmc_for_each_step(step, program) {
		if (!(program->sampled & BIT_ULL(step->counter)))
			continue;
		value = pmc_sampler_aim(ctx, step->event, pmc_pmu_counter(&cpu->pmu, step->counter));
		pmc_pmu_set(&cpu->pmu, step->counter, value);
		pmc_slot(ctx->counts, step)->start = value;
	}
}

/*
 * Arms afresh those of @counters, which have no period, that another user has left.
 * Anybody can see when an NMI comes, so their old values could tell a holder how many
 * events other tasks have had.  It leaves them stopped.
 */
static void pmc_take_over(struct pmc_cpu *cpu, u64 counters, u64 user)
{
	u64 others = 0;
	unsigned int i;

	pmc_for_each_counter(i, counters & cpu->pmu.armed)
		if (pmc_pmu_change_user(&cpu->pmu, i, user))
			others |= BIT_ULL(i);
	if (others)
		pmc_cpu_rearm(cpu, others, NULL);
}

/* Sets the registers.  Returns the program to load, which is another if the turn is over. */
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
	pmc_take_over(cpu, program->counters & ~program->sampled, ctx->meter->user);
	if (program->sampled)
		pmc_resume_periods(cpu, ctx, program);
	return program;
}

/**
 * pmc_load() - put a context on the counters
 * @cpu: the calling CPU
 * @ctx: a context that is not loaded
 * @program: the program to load, which the caller has passed to pmc_show()
 * @faults: the task's page faults so far, or 0 for a CPU's context
 * @steady: counters that have run on since another set of @ctx was unloaded
 *
 * If the context's turn is over, the next set's program is loaded instead.  The
 * caller must then pass the counters of @ctx->program to pmc_cpu_start().
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_load(struct pmc_cpu *cpu, struct pmc_context *ctx, const struct pmc_program *program,
	      u64 faults, u64 steady)
{
	const struct pmc_step *step;
	u64 now;

	program = pmc_load_prepare(cpu, ctx, program);
	pmc_for_each_step(step, program) {
		u64 raw;

		if (steady & BIT_ULL(step->counter))
			continue;
		raw = pmc_rdpmc(step->rdpmc);
		/*
		 * It has wrapped and its NMI is late or lost, or perf has zeroed it.
		 * A sampled one that has wrapped since it was set a moment ago is left
		 * to its NMI, which has the registers for the sample.
		 */
		if (unlikely(!(raw & step->top_bit)) && !pmc_is_sampled(ctx, step->event)) {
			pmc_cpu_rearm(cpu, BIT_ULL(step->counter), NULL);
			raw = pmc_rdpmc(step->rdpmc);
		}
		pmc_slot(ctx->counts, step)->start = raw;
	}
	ctx->faults_mark = faults - ctx->row.faults;
	now = rdtsc();
	if (ctx->rotation)
		ctx->rotation->turn.end += now - ctx->tsc_mark;
	ctx->tsc_mark = now;
	WRITE_ONCE(ctx->program, program);
	pmc_remember(cpu, ctx);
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
	const struct pmc_program *program = ctx->program;
	struct pmc_page *counts = ctx->counts;
	const struct pmc_step *step;
	u64 now;

	pmc_for_each_step(step, program) {
		struct pmc_slot *slot = pmc_slot(counts, step);
		u64 raw = pmc_rdpmc(step->rdpmc);

		pmc_slot_fold(slot, raw);
		slot->start = raw;
	}
	now = rdtsc();
	pmc_fold_end(ctx, counts, program, now, faults);
	ctx->tsc_mark = now;
}

/* Likewise, but for the last time until its next load.  It stops no counter. */
void pmc_unload(struct pmc_context *ctx, u64 faults)
{
	pmc_fold(ctx, faults);
	pmc_unload_end(ctx);
}
