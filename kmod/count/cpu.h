/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's counters.
 *
 * A switch never writes a counter.  It opens or shuts the gate, and takes
 * differences with rdpmc.  A counter is armed in the upper half of its range,
 * so the difference is unambiguous until long after the wrap, and it does not
 * matter when, or in whose time, the NMI comes to arm it again.
 */
#ifndef PMC_COUNT_CPU_H
#define PMC_COUNT_CPU_H

#include <linux/hrtimer.h>
#include <linux/percpu.h>
#include <linux/prandom.h>

#include "count/overflow.h"
#include "hw/pmu.h"

struct pmc_program;

/* The part of a task's record that a CPU needs while it runs the task. */
struct pmc_task_base {
	struct hlist_head contexts;	/* pmc_task_lock, RCU; removal takes pmc_mutex */
	u64 domain;			/* of its permit to use rdpmc, or 0 */
	struct task_struct *tsk;	/* constant, and referenced */
};

/*
 * Only its own CPU touches this: in the NMI, or with interrupts off between
 * pmc_cpu_enter() and pmc_cpu_leave().  An NMI that lands between those two
 * leaves its work to the latter, and looks only at @pmu.armed and @pmu.owed.
 */
struct pmc_cpu {
	/* Whose contexts are loaded.  Around a switch, current is not that. */
	struct pmc_task_base *task;
	u64 domain;		/* if not 0, all of the counts in @pmu.used are its own */
	unsigned int id;
	bool busy;
	bool deferred;
	bool leaving;		/* from going offline until back */
	struct pmc_pmu pmu;

	struct hrtimer timer;	/* ends turns */
	u64 timer_due;		/* by the TSC; 0 if it is not set */
	struct rnd_state random;
	u64 sample_cost;	/* all by the TSC: see pmc_sampler_pace() */
	u64 sample_due;
	u64 sample_end;

	u64 heard;		/* wraps whose NMI is the one in progress */
	/* NMIs only.  What the last one interrupted, if ours may be right behind it. */
	unsigned long nmi_ip;
	bool nmi_ip_valid;

	struct hlist_head contexts;	/* of CPU leases: pmc_task_lock, RCU */
	struct task_struct *exempt;	/* loads nothing for now; see task/prime.c */
	bool identified;
};

DECLARE_PER_CPU(struct pmc_cpu, pmc_cpus);

void pmc_cpu_clean_all(void);
void pmc_cpu_program(struct pmc_cpu *cpu, const struct pmc_program *program);
void pmc_cpu_rearm(struct pmc_cpu *cpu, u64 counters, struct pt_regs *regs);
void pmc_cpu_enter_domain(struct pmc_cpu *cpu, u64 domain);
void pmc_cpu_audit(struct pmc_cpu *cpu, u64 counters);

static __always_inline struct pmc_cpu *pmc_cpu_enter(void)
{
	struct pmc_cpu *cpu = this_cpu_ptr(&pmc_cpus);

	lockdep_assert_irqs_disabled();
	WRITE_ONCE(cpu->busy, true);
	barrier();
	return cpu;
}

static __always_inline void pmc_cpu_leave(struct pmc_cpu *cpu)
{
	barrier();
	WRITE_ONCE(cpu->busy, false);
	barrier();
	if (unlikely(cpu->deferred))
		pmc_overflow_deferred(cpu);
}

static __always_inline struct pmc_cpu *pmc_cpu_enter_irq(void)
{
	local_irq_disable();
	return pmc_cpu_enter();
}

static __always_inline void pmc_cpu_leave_irq(struct pmc_cpu *cpu)
{
	pmc_cpu_leave(cpu);
	local_irq_enable();
}

static inline u32 pmc_cpu_random(struct pmc_cpu *cpu)
{
	return prandom_u32_state(&cpu->random);
}

#endif /* PMC_COUNT_CPU_H */
