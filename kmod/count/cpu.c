// SPDX-License-Identifier: GPL-2.0
/*
 * Work on one CPU's counters that needs to know about programs and contexts:
 * setting the selectors for a program, crediting a counter to its context and
 * arming it again, and keeping one address space's counts from another's rdpmc.
 *
 * The callers are the load path, the overflow NMI and task/switch.c.  See cpu.h
 * for who may touch a struct pmc_cpu.
 */
#include <linux/smp.h>

#include "count/context.h"
#include "count/cpu.h"
#include "count/program.h"
#include "count/sample.h"
#include "count/tamper.h"
#include "hw/hw.h"
#include "hw/pmu.h"

DEFINE_PER_CPU_ALIGNED(struct pmc_cpu, pmc_cpus);
const struct pmc_borrower *pmc_borrower __read_mostly;

/**
 * pmc_cpu_identify() - find the calling CPU's type of core, unless it is known
 * @cpu: the calling CPU
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().  Only at load, or while
 * the CPU first comes online, is there anything to do; and then no other CPU probes.
 */
void pmc_cpu_identify(struct pmc_cpu *cpu)
{
	if (cpu->identified)
		return;
	WRITE_ONCE(cpu->pmu.type, pmc_hw_identify());
	/* Another CPU that sees this sees the type too. */
	smp_store_release(&cpu->identified, true);
	if (cpu->pmu.type < pmc_hw.nr_types)
		pmc_hw.types[cpu->pmu.type].nr_cpus++;
	else if (pmc_hw.nr_types)
		pr_warn("CPU %u is of a new kind and will not count; reload the module with it online\n",
			cpu->id);
}

/* The same, as an IPI's function. */
void pmc_cpu_identify_here(void *unused)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_cpu_identify(cpu);
	pmc_cpu_leave(cpu);
}

/* Takes over the calling CPU's registers: see pmc_pmu_prepare(). */
void pmc_cpu_prepare(struct pmc_cpu *cpu)
{
	const struct pmc_borrower *borrower = READ_ONCE(pmc_borrower);

	if (borrower)
		borrower->prepare();
	pmc_pmu_prepare(&cpu->pmu);
}

static bool pmc_cpu_is_ready(int id, void *unused)
{
	return READ_ONCE(per_cpu(pmc_cpus, id).pmu.ready);
}

static void pmc_cpu_clean_here(void *unused)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_pmu_clean(&cpu->pmu);
	pmc_cpu_leave(cpu);
}

/**
 * pmc_cpu_clean_all() - hand back the registers of every CPU that we have used
 *
 * Context: Interrupts on; it waits for IPIs but does not sleep.  The last lease
 * and the borrower's last event must have ended, so that no CPU can become ready.
 */
void pmc_cpu_clean_all(void)
{
	on_each_cpu_cond(pmc_cpu_is_ready, pmc_cpu_clean_here, NULL, true);
}

/**
 * pmc_cpu_settle() - work around PMC_ERRATUM_RESELECT, if the CPU has it
 * @cpu: the calling CPU
 * @changed: the counters that have been given new events, and not started yet
 *
 * This takes four counters, and is left out if one is missing or is the firmware's.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_cpu_settle(struct pmc_cpu *cpu, u64 changed)
{
	const struct pmc_hw_type *type = pmc_pmu_type(&cpu->pmu);
	u64 ctrl, lent;

	if (likely(!(pmc_hw.errata & PMC_ERRATUM_RESELECT)) || !(changed & PMC_ALL_GENERAL) ||
	    (PMC_SETTLE_COUNTERS & (~type->counters | type->firmware)))
		return;

	lent = cpu->lent & PMC_SETTLE_COUNTERS;
	if (lent)
		pmc_borrower->unload(cpu, lent);
	ctrl = cpu->pmu.ctrl;
	pmc_pmu_stop(&cpu->pmu, PMC_SETTLE_COUNTERS);
	pmc_cpu_rearm(cpu, cpu->pmu.armed & PMC_SETTLE_COUNTERS, NULL);
	pmc_pmu_settle(&cpu->pmu);
	pmc_pmu_enable(&cpu->pmu, ctrl);
	if (lent)
		pmc_borrower->load(cpu);
}

/**
 * pmc_cpu_program() - set the selectors and side registers for a program
 * @cpu: the calling CPU, whose registers are taken over if this is their first
 *	use
 * @program: the program, whose counters the caller must go on to start
 *
 * Only the registers that differ are written, and only those counters stopped.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_cpu_program(struct pmc_cpu *cpu, const struct pmc_program *program)
{
	const struct pmc_step *step;
	u64 changed = 0;
	unsigned int i;

	if (unlikely(!cpu->pmu.ready) && program->counters)
		pmc_cpu_prepare(cpu);

	pmc_for_each_side(i, program->sides)
		pmc_pmu_set_side(&cpu->pmu, i, program->side_value[i]);

	pmc_for_each_step(step, program)
		if (cpu->pmu.select[step->counter] != step->select)
			changed |= BIT_ULL(step->counter);
	if (!changed)
		return;

	pmc_pmu_stop(&cpu->pmu, changed);
	pmc_for_each_step(step, program)
		if (changed & BIT_ULL(step->counter))
			pmc_pmu_select(&cpu->pmu, step->counter, step->select);
	pmc_cpu_settle(cpu, changed);
}

/**
 * pmc_cpu_coasting() - find the counters that run for nobody
 * @cpu: the calling CPU, on which no context is half way through a change of set
 *
 * Context: Interrupts off.
 * Return: A mask of counters.
 */
u64 pmc_cpu_coasting(const struct pmc_cpu *cpu)
{
	u64 coasting = cpu->pmu.ctrl & ~cpu->pmu.idle_ctrl;
	const struct pmc_context *ctx;

	if (cpu->task)
		pmc_for_each_context_in(ctx, &cpu->task->contexts)
			if (ctx->program)
				coasting &= ~ctx->program->counters;
	return coasting;
}

/*
 * Returns the one of @contexts that is loaded on counter @i, or NULL.  @event
 * gets the index of the event that it has there.
 */
static struct pmc_context *pmc_loaded_on(struct hlist_head *contexts, unsigned int i,
					 unsigned int *event)
{
	const struct pmc_step *step;
	struct pmc_context *ctx;

	pmc_for_each_context_in(ctx, contexts) {
		if (!ctx->program)
			continue;
		pmc_for_each_step(step, ctx->program) {
			if (step->counter == i) {
				*event = step->event;
				return ctx;
			}
		}
	}
	return NULL;
}

/*
 * Credits counter @i to the context that is loaded on it, if any, arms it
 * again, and takes a sample if one is due.  A running counter misses events
 * while it is stopped for this, so it is stopped for as few instructions as
 * possible.  One that was coasting stays stopped, or it would go on interrupting
 * tasks that nobody measures.
 */
static void pmc_cpu_restart(struct pmc_cpu *cpu, unsigned int i, struct pt_regs *regs)
{
	const struct pmc_counter *counter = pmc_pmu_counter(&cpu->pmu, i);
	u32 msr = pmc_hw.ctrl_msr ?: counter->select_msr;
	u64 on = pmc_hw.ctrl_msr ? cpu->pmu.ctrl : pmc_pmu_selector(&cpu->pmu, i);
	u64 off = on & ~(pmc_hw.ctrl_msr ? BIT_ULL(i) : ARCH_PERFMON_EVENTSEL_ENABLE);
	struct pmc_context *ctx = NULL;
	struct pmc_expiry expiry = {};
	u64 raw, value = counter->armed;
	unsigned int event;

	if (cpu->task)
		ctx = pmc_loaded_on(&cpu->task->contexts, i, &event);
	ctx = ctx ?: pmc_loaded_on(&cpu->contexts, i, &event);

	if (on != off)
		pmc_wrmsr(msr, off);
	raw = pmc_rdpmc(counter->rdpmc);
	if (!(cpu->nmi_wraps & BIT_ULL(i)) && !(raw & pmc_top_bit(counter)))
		pmc_pmu_expect_nmi(&cpu->pmu, BIT_ULL(i));
	if (ctx) {
		struct pmc_slot *slot = &ctx->counts->slots[event];

		pmc_slot_fold(slot, raw);
		if (pmc_is_sampled(ctx, event)) {
			pmc_sampler_advance(cpu, ctx, event, &expiry);
			value = pmc_sampler_aim(ctx, event, counter);
		}
		slot->start = value;
		ctx->counts->sequence++;
	} else {
		cpu->pmu.ctrl &= ~BIT_ULL(i);
		on = off;
	}
	pmc_pmu_write_value(&cpu->pmu, i, value);
	if (on != off)
		pmc_wrmsr(msr, on);

	if (expiry.events)
		pmc_sampler_report(cpu, ctx, event, &expiry, regs);
}

/**
 * pmc_cpu_rearm() - fold counters into their contexts, and arm them again
 * @cpu: the calling CPU
 * @counters: armed counters, which need not have wrapped or be in use
 * @regs: the registers that the NMI interrupted, or NULL outside an NMI
 *
 * This also takes the contexts' samples that are due, and clears the overflow
 * status.
 *
 * Context: In the overflow NMI, or between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_cpu_rearm(struct pmc_cpu *cpu, u64 counters, struct pt_regs *regs)
{
	u64 lent = counters & cpu->lent;
	unsigned int i;

	if (unlikely(lent))
		pmc_borrower->unload(cpu, lent);
	pmc_for_each_counter(i, counters)
		pmc_cpu_restart(cpu, i, regs);
	pmc_pmu_acknowledge(counters);
	if (unlikely(lent))
		pmc_borrower->load(cpu);
}

/**
 * pmc_cpu_enter_domain() - erase the counts of others before a task runs
 * @cpu: the calling CPU
 * @domain: that of the task, which differs from @cpu->domain; 0 without a
 *	permit
 *
 * A task with a permit can read every counter with rdpmc, and not only its own.
 * So each counter that has counted is rearmed, which loses no counts but leaves
 * nothing about anybody else in its value.  None may coast then, or when the task
 * has gone, since it would count the tasks whose switches we do not see.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_cpu_enter_domain(struct pmc_cpu *cpu, u64 domain)
{
	if (domain && cpu->pmu.used) {
		pmc_cpu_stop_coasting(cpu);
		pmc_cpu_rearm(cpu, cpu->pmu.used & cpu->pmu.armed, NULL);
		cpu->pmu.used = cpu->pmu.ctrl & cpu->pmu.armed & ~cpu->lent_openly;
	}
	/*
	 * A CPU lease or a borrowed counter goes on to count other tasks, whose
	 * switches we do not see.  While one is loaded, the counters belong to no
	 * domain.
	 */
	cpu->domain = cpu->pmu.idle_ctrl & cpu->pmu.armed & ~cpu->lent_openly ? 0 : domain;
}

/**
 * pmc_cpu_audit() - repair foreign writes to the controls, and report them
 * @cpu: the calling CPU
 * @counters: the counters and side registers to check
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave().
 */
void pmc_cpu_audit(struct pmc_cpu *cpu, u64 counters)
{
	u64 changed = pmc_pmu_audit(&cpu->pmu, counters);

	if (unlikely(changed))
		pmc_tamper_report(cpu->id, changed);
}
