/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting one context on the hardware and taking it off.  All of it runs between
 * pmc_cpu_enter() and pmc_cpu_leave(), and takes no lock.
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

/* Without a gate, a load ends with this and an unload begins with it. */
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

static __always_inline void pmc_load_end(struct pmc_context *ctx, struct pmc_page *counts,
					 const struct pmc_program *program, u64 faults)
{
	counts->sequence++;
	ctx->faults_mark = faults;
	ctx->tsc_mark = rdtsc();
	WRITE_ONCE(ctx->program, program);
}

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
	/* Whoever sees it unloaded sees the counts, and need not interrupt. */
	smp_store_release(&ctx->program, NULL);
}

/*
 * The usual load, which calls nothing: current's context, with the @program that
 * the CPU remembers.  It opens the gate too, and may @show the program again
 * as it goes.  It fails if a counter has wrapped.
 */
static __always_inline bool pmc_reload(struct pmc_cpu *cpu, struct pmc_context *ctx,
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

/* Its opposite, for a @program that the CPU still remembers. */
static __always_inline void pmc_suspend(struct pmc_cpu *cpu, struct pmc_context *ctx,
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
