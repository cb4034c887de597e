/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's counters, and the contexts that are loaded on them.
 *
 * A switch takes differences with rdpmc, so it need neither write a counter nor
 * stop one.  Those that a task leaves behind *coast*: they run on, credited to
 * nobody, until a load takes them over or there is a reason to stop them.
 *
 * A counter is armed in the upper half of its range, so a difference stays
 * unambiguous until long after the wrap.  It therefore does not matter when, or
 * in which task, the NMI comes to arm it again.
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
	/*
	 * Changed under pmc_task_lock, and read under RCU.  Removing a context
	 * also takes pmc_mutex.
	 */
	struct hlist_head contexts;
	u64 domain;			/* of its permit to use rdpmc, or 0 */
	struct task_struct *tsk;	/* constant; we hold a reference */
};

/*
 * Unless a member says otherwise, only its own CPU touches this: in the
 * overflow NMI, or with interrupts off between pmc_cpu_enter() and
 * pmc_cpu_leave().
 *
 * An NMI that lands between those two calls leaves its work to the latter.  It
 * only decides whether the NMI is ours, from @pmu.armed and @pmu.owed.
 */
struct pmc_cpu {
	/*
	 * The task whose contexts are loaded, or NULL.  Around a switch, this
	 * is not current, and may have only some of them loaded.
	 */
	struct pmc_task_base *task;
	/*
	 * If not 0, every count that the counters in @pmu.used could reveal
	 * belongs to this domain, and none coasts.  See pmc_cpu_enter_domain().
	 */
	u64 domain;
	unsigned int id;	/* the CPU's number; constant */
	bool busy;		/* between pmc_cpu_enter() and pmc_cpu_leave() */
	bool deferred;		/* an NMI came while @busy, and left its work */
	bool leaving;		/* from when it starts to go offline until it is back */
	struct pmc_pmu pmu;

	struct hrtimer timer;	/* ends the turns of rotating contexts */
	u64 timer_due;		/* the TSC at which it fires; 0 if it is not set */
	struct rnd_state random;	/* for the order of turns, and for jitter */
	/* For throttling, all in TSC ticks.  See pmc_sampler_pace(). */
	u64 sample_cost;	/* a moving mean of the time that a sample takes */
	u64 sample_due;		/* when the CPU will have had its rest from samples */
	u64 sample_end;		/* when the last sample was finished */

	/*
	 * The wrapped counters whose NMI is the one in progress, so that no
	 * other is to be expected for them.
	 */
	u64 nmi_wraps;
	/*
	 * For the NMI handler alone: the address that the last NMI interrupted,
	 * and whether an overflow NMI may be pending right behind that one.
	 */
	unsigned long nmi_ip;
	bool nmi_ip_valid;

	/*
	 * Those of CPU leases.  Any CPU changes the list, under pmc_task_lock,
	 * and it is read under RCU.
	 */
	struct hlist_head contexts;
	/*
	 * A task whose contexts must stay unloaded while it primes this CPU.
	 * task/prime.c sets and clears it.
	 */
	struct task_struct *exempt;
	bool identified;	/* @pmu.type has been looked up */

	/* The counters on which the borrower has an event loaded.  It writes these. */
	u64 lent;
	u64 lent_in_guests;	/* those of them that are to count KVM's guests */
	u64 lent_openly;	/* those that any process with rdpmc may read */
};

/*
 * The borrower runs events that are not in any context, on counters that no lease
 * owns: it is tenant/serve.c, for perf.  Its counters are in pmu.idle_ctrl while
 * they run, so a switch leaves them alone.  Before we write one, we have the
 * borrower unload its event.  All the calls are made with pmc_cpu.busy set.
 */
struct pmc_borrower {
	/* We are about to take over the calling CPU's registers. */
	void (*prepare)(void);
	/* Stops and credits the events on @counters, and takes them out of @cpu->lent. */
	void (*unload)(struct pmc_cpu *cpu, u64 counters);
	/* Starts each event that ought to be counting, and is not. */
	void (*load)(struct pmc_cpu *cpu);
	/* Takes the samples that are due, and writes no register.  @regs may be NULL. */
	void (*sample)(struct pmc_cpu *cpu, struct pt_regs *regs);
	/* An NMI has spent @ns on the borrower, from its unload to its load. */
	void (*took)(u64 ns);
};

/* NULL if there is none.  It cannot change while any CPU has one of its events. */
extern const struct pmc_borrower *pmc_borrower;

DECLARE_PER_CPU(struct pmc_cpu, pmc_cpus);

void pmc_cpu_identify(struct pmc_cpu *cpu);
void pmc_cpu_identify_here(void *unused);
void pmc_cpu_prepare(struct pmc_cpu *cpu);
void pmc_cpu_clean_all(void);
void pmc_cpu_settle(struct pmc_cpu *cpu, u64 changed);
void pmc_cpu_program(struct pmc_cpu *cpu, const struct pmc_program *program);
u64 pmc_cpu_coasting(const struct pmc_cpu *cpu);
void pmc_cpu_rearm(struct pmc_cpu *cpu, u64 counters, struct pt_regs *regs);
void pmc_cpu_enter_domain(struct pmc_cpu *cpu, u64 domain);
void pmc_cpu_audit(struct pmc_cpu *cpu, u64 counters);

/**
 * pmc_cpu_enter() - begin work on the calling CPU's counters
 *
 * Until pmc_cpu_leave(), the overflow NMI keeps off the counters and the
 * contexts.  Calls do not nest.
 *
 * Context: Interrupts off.  In an NMI, only if the CPU is not busy already.
 * Return: The calling CPU's state.
 */
static __always_inline struct pmc_cpu *pmc_cpu_enter(void)
{
	struct pmc_cpu *cpu = this_cpu_ptr(&pmc_cpus);

	lockdep_assert_irqs_disabled();
	WRITE_ONCE(cpu->busy, true);
	barrier();
	return cpu;
}

/**
 * pmc_cpu_leave() - end that work, and do that of any NMI that came meanwhile
 * @cpu: what pmc_cpu_enter() returned
 *
 * Context: Interrupts have been off since pmc_cpu_enter().
 */
static __always_inline void pmc_cpu_leave(struct pmc_cpu *cpu)
{
	barrier();
	WRITE_ONCE(cpu->busy, false);
	barrier();
	if (unlikely(cpu->deferred))
		pmc_overflow_deferred(cpu);
}

/*
 * pmc_cpu_leave() for a caller that may be inside a sample of perf's.  A deferred
 * NMI must not take another there: the two would share perf's buffer for call
 * chains, and one user would get the other's.
 */
static inline void pmc_cpu_leave_gently(struct pmc_cpu *cpu)
{
	barrier();
	WRITE_ONCE(cpu->busy, false);
	barrier();
	if (unlikely(cpu->deferred))
		pmc_overflow_postpone();
}

/* The first pair again, for a caller that has interrupts on. */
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

/*
 * While a CPU goes offline, any switch may be its last.  So whoever unloads the
 * last thing that counts there leaves the registers clean.
 */
static inline void pmc_cpu_clean_if_leaving(struct pmc_cpu *cpu)
{
	if (unlikely(cpu->leaving) && !cpu->task && !cpu->lent)
		pmc_pmu_clean(&cpu->pmu);
}

/* Starts those of @counters that are not running already. */
static __always_inline void pmc_cpu_start(struct pmc_cpu *cpu, u64 counters)
{
	if ((cpu->pmu.ctrl | counters) == cpu->pmu.ctrl)
		return;
	cpu->pmu.used |= counters;
	pmc_pmu_enable(&cpu->pmu, cpu->pmu.ctrl | counters);
}

static inline void pmc_cpu_stop_coasting(struct pmc_cpu *cpu)
{
	pmc_pmu_stop(&cpu->pmu, pmc_cpu_coasting(cpu));
}

static inline u32 pmc_cpu_random(struct pmc_cpu *cpu)
{
	return prandom_u32_state(&cpu->random);
}

#endif /* PMC_COUNT_CPU_H */
