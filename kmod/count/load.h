/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting one context on the counters and taking it off.  The inline parts are
 * here for the short cuts in task/switch.c and iface/own.h.  All of it runs
 * between pmc_cpu_enter() and pmc_cpu_leave(), and takes no lock.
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
u64 pmc_load(struct pmc_cpu *cpu, struct pmc_context *ctx, const struct pmc_program *program,
	     u64 faults, u64 steady);
void pmc_unload(struct pmc_cpu *cpu, struct pmc_context *ctx, u64 faults, u64 steady);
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

/*
 * Starts or stops the counters of @program, other than the @steady ones, by
 * their selectors.  This stands in for the write to the global control on a CPU
 * that has none.
 */
static __always_inline void pmc_enable_each(struct pmc_cpu *cpu, const struct pmc_program *program,
					    bool enable, u64 steady)
{
	const struct pmc_step *step;

	pmc_for_each_step(step, program) {
		u64 select = step->select & ~(enable ? 0 : ARCH_PERFMON_EVENTSEL_ENABLE);

		if (steady & BIT_ULL(step->counter))
			continue;
		cpu->pmu.select[step->counter] = select;
		pmc_wrmsr(step->select_msr, select);
	}
}

/* Finishes a load: starts the time, and tells a reader of the page to retry. */
static __always_inline void pmc_load_end(struct pmc_context *ctx, struct pmc_page *counts,
					 const struct pmc_program *program, u64 faults)
{
	counts->sequence++;
	ctx->faults_mark = faults;
	ctx->tsc_mark = rdtsc();
	WRITE_ONCE(ctx->program, program);
}

/* Adds the time and the page faults since the marks were set.  Returns the TSC. */
static __always_inline u64 pmc_fold_time(struct pmc_context *ctx,
					 const struct pmc_program *program, u64 faults)
{
	u64 now = rdtsc();

	pmc_grow(&ctx->ticks[program->index], now - ctx->tsc_mark);
	pmc_grow(&ctx->row.faults, faults - ctx->faults_mark);
	return now;
}

static __always_inline void pmc_unload_end(struct pmc_context *ctx, struct pmc_page *counts,
					   const struct pmc_program *program, u64 faults)
{
	counts->sequence++;
	pmc_fold_time(ctx, program, faults);
	/*
	 * Pairs with pmc_context_cpu().  A reader that sees the context
	 * unloaded sees its counts too, and need not interrupt this CPU.
	 */
	smp_store_release(&ctx->program, NULL);
}

/**
 * pmc_load_fast() - load current's context by the short cut, and start its counters
 * @cpu: the calling CPU
 * @ctx: the context, whose slots still have the indexes of @program
 * @program: the program that @cpu remembers
 * @show: also restore the slots' masks, which pmc_unload_fast() has cleared
 *
 * This is the usual load, and makes no function call.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 * Return: False if a counter has wrapped.  Nothing is loaded then, although
 * some masks may have been restored, and the caller must fall back on
 * pmc_load().
 */
static __always_inline bool pmc_load_fast(struct pmc_cpu *cpu, struct pmc_context *ctx,
					  const struct pmc_program *program, bool show)
{
	const struct pmc_step *step = program->steps, *end = program->end;
	struct pmc_page *counts = ctx->counts;
	u64 counters = program->counters, ctrl = cpu->pmu.ctrl | counters;

	do {
		u64 raw = pmc_rdpmc(step->rdpmc);
		struct pmc_slot *slot = pmc_slot(counts, step);

		slot->start = raw;
		if (unlikely(raw < step->top_bit))
			return false;
		if (show)
			slot->mask = step->mask;
	} while (++step != end);
	pmc_load_end(ctx, counts, program, pmc_faults(current));

	cpu->pmu.used |= counters;
	cpu->pmu.ctrl = ctrl;
	if (likely(pmc_hw.ctrl_msr))
		pmc_wrmsr(pmc_hw.ctrl_msr, ctrl);
	else
		pmc_enable_each(cpu, program, true, 0);
	return true;
}

/**
 * pmc_unload_fast() - stop the counters of current's context, and unload it
 * @cpu: the calling CPU
 * @ctx: the context
 * @program: its loaded program, which @cpu must still remember
 * @hide: also clear the slots' masks, since the task runs on without counting
 *
 * This is the short cut for pmc_unload(), and the opposite of pmc_load_fast().
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
static __always_inline void pmc_unload_fast(struct pmc_cpu *cpu, struct pmc_context *ctx,
					    const struct pmc_program *program, bool hide)
{
	const struct pmc_step *step = program->steps, *end = program->end;
	struct pmc_page *counts = ctx->counts;

	cpu->pmu.ctrl ^= program->counters;
	if (likely(pmc_hw.ctrl_msr))
		pmc_wrmsr(pmc_hw.ctrl_msr, cpu->pmu.ctrl);
	else
		pmc_enable_each(cpu, program, false, 0);

	do {
		u64 raw = pmc_rdpmc(step->rdpmc);
		struct pmc_slot *slot = pmc_slot(counts, step);

		pmc_slot_fold(slot, raw);
		if (hide)
			slot->mask = 0;
	} while (++step != end);
	pmc_unload_end(ctx, counts, program, pmc_faults(current));
}

#endif /* PMC_COUNT_LOAD_H */
