/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting one context on the counters and taking it off, either of which is one
 * reading of each counter.  The inline parts are here for the short cuts in
 * task/switch.c and iface/own.h.  All of it runs between pmc_cpu_enter() and
 * pmc_cpu_leave(), and takes no lock.
 */
#ifndef PMC_COUNT_LOAD_H
#define PMC_COUNT_LOAD_H

#include "count/context.h"
#include "count/cpu.h"
#include "count/program.h"
#include "hw/hw.h"

struct pmc_meter;

unsigned int pmc_arrive(const struct pmc_cpu *cpu, struct pmc_context *ctx);
void pmc_show(struct pmc_context *ctx, const struct pmc_program *program);
const struct pmc_program *pmc_next_turn(struct pmc_cpu *cpu, struct pmc_context *ctx,
					const struct pmc_program *program);
void pmc_resume_periods(struct pmc_cpu *cpu, struct pmc_context *ctx,
			const struct pmc_program *program);
void pmc_load(struct pmc_cpu *cpu, struct pmc_context *ctx, const struct pmc_program *program,
	      u64 faults, u64 steady);
void pmc_unload(struct pmc_context *ctx, u64 faults);
void pmc_fold(struct pmc_context *ctx, u64 faults);

static __always_inline u64 pmc_faults(const struct task_struct *tsk)
{
	return tsk->min_flt + tsk->maj_flt;
}

/**
 * pmc_wanted() - decide which program a context should have loaded on this CPU
 * @cpu: the calling CPU
 * @ctx: a context of this CPU, or of the task that it runs
 *
 * This also sees to it that a later start or stop will interrupt this CPU, if
 * the lease may count here.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 * Return: The program, which is an empty one where the lease may not count.
 * NULL if the lease is stopped or the context is blocked.
 */
static __always_inline const struct pmc_program *
pmc_wanted(const struct pmc_cpu *cpu, struct pmc_context *ctx)
{
	const struct pmc_meter *meter = ctx->meter;
	const struct pmc_program *set;
	unsigned int type = cpu->pmu.type;

	if (unlikely(!cpumask_test_cpu(cpu->id, meter->recent_cpus)))
		type = pmc_arrive(cpu, ctx);
	set = READ_ONCE(meter->running);
	return likely(set && !ctx->blocked) ? &set[ctx->turn + type] : NULL;
}

static __always_inline struct pmc_slot *pmc_slot(struct pmc_page *counts,
						 const struct pmc_step *step)
{
	return (void *)counts + step->slot;
}

/* Notes that the task of @ctx has come to @cpu, which may be a migration. */
static __always_inline void pmc_note_cpu(const struct pmc_cpu *cpu, struct pmc_context *ctx)
{
	if (likely(ctx->row.cpu == cpu->id))
		return;
	ctx->row.migrations += ctx->row.cpu >= 0;
	ctx->row.cpu = cpu->id;
}

/* Opens the short cuts to @ctx, which is loaded here, unless it needs more than they do. */
static __always_inline void pmc_remember(const struct pmc_cpu *cpu, struct pmc_context *ctx)
{
	ctx->generation = ctx->program->simple && !cpu->leaving ? cpu->pmu.generation : 0;
}

static __always_inline bool pmc_remembers(const struct pmc_cpu *cpu, const struct pmc_context *ctx)
{
	return ctx->generation == cpu->pmu.generation;
}

/* Finishes a fold: adds the time and the page faults, and tells a reader of the page to retry. */
static __always_inline void pmc_fold_end(struct pmc_context *ctx, struct pmc_page *counts,
					 const struct pmc_program *program, u64 now, u64 faults)
{
	counts->sequence++;
	pmc_grow(&ctx->ticks[program->index], now - ctx->tsc_mark);
	WRITE_ONCE(ctx->row.faults, faults - ctx->faults_mark);
}

static __always_inline void pmc_unload_end(struct pmc_context *ctx)
{
	/*
	 * Pairs with pmc_context_cpu().  A reader that sees the context
	 * unloaded sees its counts too, and need not interrupt this CPU.
	 */
	smp_store_release(&ctx->program, NULL);
}

/**
 * pmc_load_fast() - load current's context, if that takes only a reading
 * @ctx: the context, which this CPU remembers
 * @program: its program, whose counters the caller must then have running
 * @show: also restore the slots' masks, which pmc_unload_fast() has cleared
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 * Return: False if a counter has wrapped.  Nothing is loaded then, although
 * some masks may have been restored, and the caller must fall back on
 * pmc_load().
 */
static __always_inline bool pmc_load_fast(struct pmc_context *ctx,
					  const struct pmc_program *program, bool show)
{
	const struct pmc_step *step = program->steps, *end = program->end;
	struct pmc_page *counts = ctx->counts;

	WRITE_ONCE(ctx->program, program);
	do {
		u64 raw = pmc_rdpmc(step->rdpmc);
		struct pmc_slot *slot = pmc_slot(counts, step);

		slot->start = raw;
		if (unlikely(raw < step->top_bit)) {
			pmc_unload_end(ctx);
			return false;
		}
		if (show)
			slot->mask = step->mask;
	} while (++step != end);
	ctx->tsc_mark = rdtsc();
	return true;
}

/**
 * pmc_unload_fast() - unload current's context, and leave its counters as they are
 * @ctx: the context
 * @program: its loaded program, which is not empty
 * @hide: also clear the slots' masks, since the task runs on without counting
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
static __always_inline void pmc_unload_fast(struct pmc_context *ctx,
					    const struct pmc_program *program, bool hide)
{
	const struct pmc_step *step = program->steps, *end = program->end;
	struct pmc_page *counts = ctx->counts;

	do {
		u64 raw = pmc_rdpmc(step->rdpmc);
		struct pmc_slot *slot = pmc_slot(counts, step);

		pmc_slot_fold(slot, raw);
		if (hide)
			slot->mask = 0;
	} while (++step != end);
	pmc_fold_end(ctx, counts, program, rdtsc(), pmc_faults(current));
	pmc_unload_end(ctx);
}

/**
 * pmc_hand_over() - unload current's context and load the next task's, in one reading
 * @ctx: the context
 * @program: its loaded program, which is heritable
 * @heir: a context that is not loaded, and shows the same program
 *
 * A counter that has wrapped is left to its NMI, which will find @heir on it.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
static __always_inline void pmc_hand_over(struct pmc_context *ctx,
					  const struct pmc_program *program,
					  struct pmc_context *heir)
{
	const struct pmc_step *step = program->steps, *end = program->end;
	struct pmc_page *from = ctx->counts, *to = heir->counts;
	u64 now;

	do {
		u64 raw = pmc_rdpmc(step->rdpmc);
		struct pmc_slot *old = pmc_slot(from, step), *new = pmc_slot(to, step);

		new->start = raw;
		pmc_slot_fold(old, raw);
	} while (++step != end);
	now = rdtsc();
	heir->tsc_mark = now;
	WRITE_ONCE(heir->program, program);
	pmc_fold_end(ctx, from, program, now, pmc_faults(current));
	pmc_unload_end(ctx);
}

#endif /* PMC_COUNT_LOAD_H */
