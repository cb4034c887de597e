/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's counters.
 *
 * A switch never writes a counter.  It opens or shuts the gate, and takes
 * differences with rdpmc.  A counter is armed in the upper half of its range,
 * so the difference is unambiguous until long after the wrap, and it does not
 * matter when, or in whose time, the NMI comes to arm it again.
 */
#ifndef PMC_CPU_H
#define PMC_CPU_H

#include <linux/hrtimer.h>
#include <linux/percpu.h>
#include <linux/prandom.h>
#include <asm/local.h>

#include "task.h"

/*
 * Only its own CPU touches this: in the NMI, or with interrupts off between
 * pmc_cpu_enter() and pmc_cpu_leave().  An NMI that lands between those two
 * leaves its work to the latter, and looks only at @armed and @owed.
 */
struct pmc_cpu {
	/* Whose contexts are loaded.  Around a switch, current is not that. */
	struct pmc_task *task;
	u64 ctrl;		/* the counters running, as the gate has them */
	u64 idle_ctrl;		/* those that run between tasks too */
	u64 used;		/* those that hold counts */
	u64 domain;		/* if not 0, all of those counts are its own */
	/*
	 * The id of the program that the CPU remembers, or 0.  Its selectors are
	 * set, enable bits aside where there is no gate, its lease has this CPU
	 * as visited, and it needs nothing more at a load.
	 */
	u64 programmed;
	unsigned int id;
	unsigned int type;
	bool busy;
	bool deferred;
	bool leaving;		/* from going offline until back */
	bool ready;		/* the registers are as we have them here */

	u64 select[PMC_NR_COUNTERS];
	u64 fixed_ctrl;
	u64 found_ctrl;		/* to restore */
	u64 armed;
	u64 merged;		/* odd counters that serve as halves of pairs */
	u64 sides;		/* the side registers that we have set */
	u64 side_value[PMC_NR_SIDES];

	struct hrtimer timer;	/* ends turns */
	u64 timer_due;		/* by the TSC; 0 if it is not set */
	struct rnd_state random;
	u64 sample_cost;	/* all by the TSC: see pmc_sampler_pace() */
	u64 sample_due;
	u64 sample_end;

	/* Wraps already dealt with, whose NMI may yet come. */
	local_t owed;
	unsigned long owed_until;
	u64 heard;		/* wraps whose NMI is the one in progress */
	/* NMIs only.  What the last one interrupted, if ours may be right behind it. */
	unsigned long nmi_ip;
	bool nmi_ip_valid;

	struct hlist_head contexts;	/* of CPU leases: pmc_task_lock, RCU */
	struct task_struct *exempt;	/* loads nothing for now; see pce.c */
	bool identified;

	u64 found_extras[PMC_NR_COUNTERS][PMC_NR_EXTRAS];	/* to restore */
};

DECLARE_PER_CPU(struct pmc_cpu, pmc_cpus);

/* cpu.c */
void pmc_cpu_select(struct pmc_cpu *cpu, unsigned int i, u64 select);
void pmc_cpu_program(struct pmc_cpu *cpu, const struct pmc_program *program);
void pmc_cpu_rearm(struct pmc_cpu *cpu, u64 counters, struct pt_regs *regs);
void pmc_cpu_set(struct pmc_cpu *cpu, unsigned int i, u64 value);
u64 pmc_cpu_wrapped(const struct pmc_cpu *cpu);
void pmc_cpu_enter_domain(struct pmc_cpu *cpu, u64 domain);
void pmc_cpu_audit(struct pmc_cpu *cpu, u64 counters);
void pmc_cpu_zero_extras(struct pmc_cpu *cpu);
void pmc_cpu_clean(struct pmc_cpu *cpu);
void pmc_cpu_clean_all(void);

/* overflow.c */
int pmc_overflow_init(void);
void pmc_overflow_exit(void);
void pmc_overflow_expect(struct pmc_cpu *cpu, u64 wrapped);
int pmc_overflow_stop_watchdog(void);
void pmc_overflow_unmask(void);
void pmc_overflow_deferred(struct pmc_cpu *cpu);

/* gate.c */
void pmc_gate_init(void);
void pmc_gate_exit(void);
void pmc_gate_restore(void);

/* rotate.c */
void pmc_rotate_init(void);
void pmc_rotate_exit(void);
void pmc_rotate_halt(struct pmc_cpu *cpu);
void pmc_rotor_init(struct pmc_context *ctx);
void pmc_rotor_expect(struct pmc_cpu *cpu, const struct pmc_context *ctx);
bool pmc_rotor_due(const struct pmc_context *ctx);
void pmc_rotor_turn(struct pmc_cpu *cpu, struct pmc_context *ctx);
void pmc_rotor_tally(const struct pmc_context *ctx, unsigned int i, bool over,
		     struct pmc_moments *sum);

/* switch.c */
extern struct preempt_ops pmc_preempt_ops;

/* visit.c */
void pmc_switch_to(struct pmc_task *task);
void pmc_switch_unload_all(struct pmc_cpu *cpu);
void pmc_switch_load_all(struct pmc_cpu *cpu);
void pmc_switch_rotate(struct pmc_cpu *cpu);
void pmc_lease_apply(struct pmc_lease *lease);
void pmc_lease_collect(struct pmc_lease *lease);
int pmc_context_cpu(const struct pmc_context *ctx);
void pmc_context_collect(const struct pmc_context *ctx);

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

static inline const struct pmc_counter *pmc_cpu_counter(const struct pmc_cpu *cpu, unsigned int i)
{
	return &pmc_hw.types[cpu->type].counter[i];
}

static inline u32 pmc_cpu_random(struct pmc_cpu *cpu)
{
	return prandom_u32_state(&cpu->random);
}

/* Without a gate this only takes note, and the selectors do the work. */
static __always_inline void pmc_cpu_gate(struct pmc_cpu *cpu, u64 ctrl)
{
	if (cpu->ctrl == ctrl)
		return;
	cpu->ctrl = ctrl;
	if (likely(pmc_hw.ctrl_msr))
		pmc_wrmsr(pmc_hw.ctrl_msr, ctrl);
}

/*
 * Clears the overflow status of @counters.  We never read it, but a bit that
 * is left set can raise the NMI again each time that LVTPC is unmasked.
 */
static __always_inline void pmc_cpu_acknowledge(u64 counters)
{
	if (pmc_hw.ack_msr)
		pmc_wrmsr(pmc_hw.ack_msr, counters);
}

/* One instruction, so that readers on other CPUs see before or after. */
static __always_inline void pmc_grow(u64 *count, u64 gain)
{
	asm("addq %1, %0" : "+m"(*count) : "r"(gain));
}

/* Credits what the counter has gained, up to its present value @raw. */
static __always_inline void pmc_slot_fold(struct pmc_slot *slot, u64 raw)
{
	pmc_grow(&slot->offset, (raw - slot->start) & slot->mask);
}

#endif /* PMC_CPU_H */
