// SPDX-License-Identifier: GPL-2.0
/* A CPU's registers, and what we remember of them.  See cpu.h for the rules. */
#include <linux/smp.h>

#include "sample.h"

DEFINE_PER_CPU_ALIGNED(struct pmc_cpu, pmc_cpus);

static const struct pmc_hw_type *pmc_cpu_type(const struct pmc_cpu *cpu)
{
	return &pmc_hw.types[cpu->type];
}

static u64 pmc_fixed_nibble(u64 select)
{
	if (!(select & ARCH_PERFMON_EVENTSEL_ENABLE))
		return 0;
	return PMC_FIXED_INTERRUPT |
	       (select & ARCH_PERFMON_EVENTSEL_OS ? PMC_FIXED_KERNEL : 0) |
	       (select & ARCH_PERFMON_EVENTSEL_USR ? PMC_FIXED_USER : 0);
}

static void pmc_cpu_write_select(struct pmc_cpu *cpu, unsigned int i, u64 select)
{
	cpu->select[i] = select;
	cpu->programmed = 0;
	if (i < PMC_FIXED_BASE) {
		pmc_wrmsr(pmc_cpu_counter(cpu, i)->select_msr, select);
		return;
	}
	cpu->fixed_ctrl &= ~pmc_fixed_bits(i, PMC_FIXED_NIBBLE);
	cpu->fixed_ctrl |= pmc_fixed_bits(i, pmc_fixed_nibble(select));
	pmc_wrmsr(MSR_CORE_PERF_FIXED_CTR_CTRL, cpu->fixed_ctrl);
}

/* A hypervisor may refuse a value.  An audit will then find it missing. */
static void pmc_cpu_write_side(struct pmc_cpu *cpu, unsigned int i, u64 value)
{
	cpu->sides |= PMC_SIDE(i);
	cpu->side_value[i] = value;
	cpu->programmed = 0;
	wrmsrq_safe(pmc_cpu_type(cpu)->side[i].msr, value);
}

static __always_inline void pmc_cpu_write_value(struct pmc_cpu *cpu, unsigned int i, u64 value)
{
	const struct pmc_counter *counter = pmc_cpu_counter(cpu, i);

	pmc_wrmsr(counter->value_msr, value);
	/* With its top 16 bits set, a pair wraps where one counter would. */
	if (cpu->merged & BIT_ULL(i + 1))
		pmc_wrmsr(counter[1].value_msr, U16_MAX);
}

/* Stops and zeroes every counter that is not the firmware's. */
static void pmc_cpu_wipe(struct pmc_cpu *cpu)
{
	const struct pmc_hw_type *type = pmc_cpu_type(cpu);
	u64 ours = type->counters & ~type->firmware;
	unsigned int i;

	pmc_for_each_counter(i, ours) {
		pmc_cpu_write_select(cpu, i, 0);
		pmc_wrmsr(type->counter[i].value_msr, 0);
	}
	pmc_for_each_side(i, cpu->sides)
		pmc_cpu_write_side(cpu, i, 0);
	cpu->sides = 0;
	cpu->merged = 0;
	pmc_cpu_acknowledge(ours);
}

enum pmc_extras_action {
	PMC_EXTRAS_SAVE,	/* and zero */
	PMC_EXTRAS_ZERO,
	PMC_EXTRAS_RESTORE,
};

/*
 * perf leaves automatic reload set up when its event goes, and remembers that
 * it did.  So we have to turn it off, and later put back just what was there.
 */
static void pmc_cpu_handle_extras(struct pmc_cpu *cpu, enum pmc_extras_action action)
{
	const struct pmc_hw_type *type = pmc_cpu_type(cpu);
	unsigned int i, n;

	if (pmc_hw.version < 6)
		return;
	pmc_for_each_counter(i, type->counters & ~type->firmware) {
		for (n = 0; n < PMC_NR_EXTRAS; n++) {
			u32 msr = type->counter[i].extras[n];
			u64 *found = &cpu->found_extras[i][n];

			if (msr && action == PMC_EXTRAS_SAVE)
				*found = pmc_rdmsr(msr);
			if (msr && (*found || action == PMC_EXTRAS_ZERO))
				pmc_wrmsr(msr, action == PMC_EXTRAS_RESTORE ? *found : 0);
		}
	}
}

/* After a foreign write.  Audits leave these out, as they would slow each read. */
void pmc_cpu_zero_extras(struct pmc_cpu *cpu)
{
	if (cpu->ready)
		pmc_cpu_handle_extras(cpu, PMC_EXTRAS_ZERO);
}

/* Done at first use, so that a CPU on which nothing counts is left in peace. */
static void pmc_cpu_prepare(struct pmc_cpu *cpu)
{
	const struct pmc_hw_type *type = pmc_cpu_type(cpu);

	if (pmc_hw.ctrl_msr) {
		cpu->found_ctrl = pmc_rdmsr(pmc_hw.ctrl_msr);
		cpu->idle_ctrl = cpu->found_ctrl & type->firmware;
		cpu->ctrl = cpu->idle_ctrl;
		pmc_wrmsr(pmc_hw.ctrl_msr, cpu->ctrl);
	}
	if (type->counters & ~PMC_ALL_GENERAL)
		cpu->fixed_ctrl = pmc_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL);
	pmc_cpu_handle_extras(cpu, PMC_EXTRAS_SAVE);
	pmc_cpu_wipe(cpu);
	if (pmc_hw.vendor->thaw)
		pmc_hw.vendor->thaw();
	pmc_overflow_unmask();
	WRITE_ONCE(cpu->ready, true);
}

/* Leaves the registers as perf expects them.  Nothing may be loaded. */
void pmc_cpu_clean(struct pmc_cpu *cpu)
{
	if (!cpu->ready)
		return;

	pmc_overflow_expect(cpu, pmc_cpu_wrapped(cpu));
	WRITE_ONCE(cpu->armed, 0);
	pmc_cpu_wipe(cpu);
	pmc_cpu_handle_extras(cpu, PMC_EXTRAS_RESTORE);
	if (pmc_hw.ctrl_msr)
		pmc_wrmsr(pmc_hw.ctrl_msr, cpu->found_ctrl);
	cpu->ctrl = 0;
	cpu->idle_ctrl = 0;
	cpu->used = 0;
	WRITE_ONCE(cpu->ready, false);
}

static bool pmc_cpu_is_ready(int id, void *unused)
{
	return READ_ONCE(per_cpu(pmc_cpus, id).ready);
}

static void pmc_cpu_clean_here(void *unused)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_cpu_clean(cpu);
	pmc_cpu_leave(cpu);
}

/* After the last lease has ended, when no CPU can become ready any more. */
void pmc_cpu_clean_all(void)
{
	on_each_cpu_cond(pmc_cpu_is_ready, pmc_cpu_clean_here, NULL, true);
}

static bool pmc_cpu_has_wrapped(const struct pmc_cpu *cpu, unsigned int i)
{
	const struct pmc_counter *counter = pmc_cpu_counter(cpu, i);

	return !(pmc_rdpmc(counter->rdpmc) & pmc_top_bit(counter));
}

/* Before a write to stopped counter @i, which would hide a wrap from the NMI. */
static void pmc_cpu_forget_wrap(struct pmc_cpu *cpu, unsigned int i)
{
	if (!pmc_cpu_has_wrapped(cpu, i))
		return;
	pmc_overflow_expect(cpu, BIT_ULL(i));
	pmc_cpu_acknowledge(BIT_ULL(i));
}

/* Makes @odd the upper half of the counter below it, which is not enabled yet. */
static void pmc_cpu_merge(struct pmc_cpu *cpu, unsigned int odd)
{
	if (cpu->armed & BIT_ULL(odd))
		pmc_cpu_forget_wrap(cpu, odd);
	WRITE_ONCE(cpu->armed, cpu->armed & ~BIT_ULL(odd));
	cpu->merged |= BIT_ULL(odd);
	pmc_cpu_write_select(cpu, odd, PMC_SELECT_MERGE);
	pmc_wrmsr(pmc_cpu_counter(cpu, odd)->value_msr, U16_MAX);
}

/* Undoes that before either half is put to another use.  The even stops first. */
static void pmc_cpu_split(struct pmc_cpu *cpu, unsigned int odd)
{
	pmc_cpu_write_select(cpu, odd - 1, cpu->select[odd - 1] & ~ARCH_PERFMON_EVENTSEL_ENABLE);
	pmc_cpu_write_select(cpu, odd, 0);
	cpu->merged &= ~BIT_ULL(odd);
}

/* Programs counter @i, which is stopped unless this is to stop it. */
void pmc_cpu_select(struct pmc_cpu *cpu, unsigned int i, u64 select)
{
	if (unlikely(cpu->merged & BIT_ULL(i | 1)))
		pmc_cpu_split(cpu, i | 1);
	if (unlikely(!(cpu->armed & BIT_ULL(i)))) {
		pmc_cpu_write_value(cpu, i, pmc_cpu_counter(cpu, i)->armed);
		WRITE_ONCE(cpu->armed, cpu->armed | BIT_ULL(i));
	}
	if (unlikely(pmc_hw_needs_pair(select)) && (select & ARCH_PERFMON_EVENTSEL_ENABLE))
		pmc_cpu_merge(cpu, i + 1);
	if (cpu->select[i] != select)
		pmc_cpu_write_select(cpu, i, select);
}

/*
 * Nehalem and Westmere may miscount after a change of events, until all four
 * counters have run these for a moment (errata AAK100, AAP53 and BD53).
 */
static void pmc_cpu_settle(struct pmc_cpu *cpu)
{
	static const u32 selects[] = { 0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1 };
	const struct pmc_hw_type *type = pmc_cpu_type(cpu);
	u64 all = BIT(ARRAY_SIZE(selects)) - 1, values[ARRAY_SIZE(selects)];
	u64 ctrl = cpu->ctrl;
	unsigned int i;

	if (all & (~type->counters | type->firmware))
		return;

	/* Only a value near the top can be written back. */
	pmc_cpu_gate(cpu, ctrl & ~all);
	pmc_cpu_rearm(cpu, cpu->armed & all, NULL);
	pmc_for_each_counter(i, all) {
		values[i] = pmc_rdpmc(i);
		pmc_wrmsr(type->counter[i].select_msr, selects[i]);
	}
	pmc_cpu_gate(cpu, ctrl | all);
	pmc_cpu_gate(cpu, ctrl & ~all);
	pmc_for_each_counter(i, all) {
		pmc_wrmsr(type->counter[i].select_msr, cpu->select[i]);
		pmc_cpu_write_value(cpu, i, values[i]);
	}
	pmc_cpu_gate(cpu, ctrl);
}

/* Writes whatever of @program the registers lack. */
void pmc_cpu_program(struct pmc_cpu *cpu, const struct pmc_program *program)
{
	const struct pmc_step *step;
	u64 changed = 0;
	unsigned int i;

	if (unlikely(!cpu->ready) && program->counters)
		pmc_cpu_prepare(cpu);

	pmc_for_each_side(i, program->sides)
		if (!(cpu->sides & PMC_SIDE(i)) || cpu->side_value[i] != program->side_value[i])
			pmc_cpu_write_side(cpu, i, program->side_value[i]);

	pmc_for_each_step(step, program) {
		if (cpu->select[step->counter] == step->select)
			continue;
		pmc_cpu_select(cpu, step->counter, step->select);
		changed |= BIT_ULL(step->counter);
	}
	if (unlikely(pmc_hw.errata & PMC_ERRATUM_RESELECT) && (changed & PMC_ALL_GENERAL))
		pmc_cpu_settle(cpu);
}

/* Changes nothing, so an NMI may ask whatever it interrupted. */
u64 pmc_cpu_wrapped(const struct pmc_cpu *cpu)
{
	u64 wrapped = 0;
	unsigned int i;

	pmc_for_each_counter(i, READ_ONCE(cpu->armed))
		if (pmc_cpu_has_wrapped(cpu, i))
			wrapped |= BIT_ULL(i);
	return wrapped;
}

/* Sets counter @i, which nobody has loaded. */
void pmc_cpu_set(struct pmc_cpu *cpu, unsigned int i, u64 value)
{
	pmc_cpu_forget_wrap(cpu, i);
	pmc_cpu_write_value(cpu, i, value);
}

/* The one of @contexts that has counter @i loaded, and for which @event. */
static struct pmc_context *pmc_owner_among(struct hlist_head *contexts, unsigned int i,
					   unsigned int *event)
{
	const struct pmc_step *step;
	struct pmc_context *ctx;

	pmc_for_each_hosted(ctx, contexts) {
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

/* Stops counter @i, if it is running, for as few instructions as can be. */
static void pmc_cpu_restart(struct pmc_cpu *cpu, unsigned int i, struct pt_regs *regs)
{
	const struct pmc_counter *counter = pmc_cpu_counter(cpu, i);
	u32 msr = pmc_hw.ctrl_msr ?: counter->select_msr;
	u64 on = pmc_hw.ctrl_msr ? cpu->ctrl : cpu->select[i];
	u64 off = on & ~(pmc_hw.ctrl_msr ? BIT_ULL(i) : ARCH_PERFMON_EVENTSEL_ENABLE);
	struct pmc_context *ctx = NULL;
	struct pmc_lapse lapse = {};
	u64 raw, value = counter->armed;
	unsigned int event;

	if (cpu->task)
		ctx = pmc_owner_among(&cpu->task->contexts, i, &event);
	ctx = ctx ?: pmc_owner_among(&cpu->contexts, i, &event);

	if (on != off)
		pmc_wrmsr(msr, off);
	raw = pmc_rdpmc(counter->rdpmc);
	if (!(cpu->heard & BIT_ULL(i)) && !(raw & pmc_top_bit(counter)))
		pmc_overflow_expect(cpu, BIT_ULL(i));
	if (ctx) {
		struct pmc_slot *slot = &ctx->view->slots[event];

		pmc_slot_fold(slot, raw);
		if (pmc_is_sampled(ctx, event))
			value = pmc_sampler_advance(cpu, ctx, event, counter, &lapse);
		slot->start = value;
		ctx->view->sequence++;
	}
	pmc_cpu_write_value(cpu, i, value);
	if (on != off)
		pmc_wrmsr(msr, on);

	if (lapse.events)
		pmc_sampler_report(cpu, ctx, event, &lapse, regs);
}

/*
 * Credits @counters to whoever has them loaded, takes the samples that are
 * due, and restarts them.  @regs are the NMI's, or NULL.
 */
void pmc_cpu_rearm(struct pmc_cpu *cpu, u64 counters, struct pt_regs *regs)
{
	unsigned int i;

	pmc_for_each_counter(i, counters)
		pmc_cpu_restart(cpu, i, regs);
	pmc_cpu_acknowledge(counters);
}

/*
 * A task of another @domain is about to run.  If it is guarded it can read
 * every counter, so none may tell of anybody else.
 */
void pmc_cpu_enter_domain(struct pmc_cpu *cpu, u64 domain)
{
	if (domain && cpu->used) {
		pmc_cpu_rearm(cpu, cpu->used & cpu->armed, NULL);
		cpu->used = cpu->ctrl & cpu->armed;
	}
	/* A CPU lease goes on to count strangers, with no switch that we see. */
	cpu->domain = cpu->idle_ctrl & cpu->armed ? 0 : domain;
}

/* Reports and repairs those of @counters whose controls are not as we set. */
void pmc_cpu_audit(struct pmc_cpu *cpu, u64 counters)
{
	u64 changed = 0, fixed = 0;
	unsigned int i;

	pmc_for_each_side(i, counters & cpu->sides) {
		if (pmc_rdmsr(pmc_cpu_type(cpu)->side[i].msr) != cpu->side_value[i]) {
			pmc_cpu_write_side(cpu, i, cpu->side_value[i]);
			changed |= PMC_SIDE(i);
		}
	}

	counters &= cpu->armed | cpu->merged;
	if (!counters && !changed)
		return;

	if (counters & ~PMC_ALL_GENERAL)
		fixed = pmc_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL) ^ cpu->fixed_ctrl;

	pmc_for_each_counter(i, counters) {
		u32 msr = pmc_cpu_counter(cpu, i)->select_msr;

		if (msr ? pmc_rdmsr(msr) != cpu->select[i] :
			  fixed & pmc_fixed_bits(i, PMC_FIXED_NIBBLE)) {
			pmc_cpu_write_select(cpu, i, cpu->select[i]);
			changed |= BIT_ULL(i);
		}
	}

	if (pmc_hw.ctrl_msr) {
		u64 ctrl = pmc_rdmsr(pmc_hw.ctrl_msr);

		/* A gate left open costs nothing: we take differences. */
		changed |= cpu->ctrl & cpu->armed & ~ctrl;
		if (ctrl != cpu->ctrl)
			pmc_wrmsr(pmc_hw.ctrl_msr, cpu->ctrl);
	}

	if (unlikely(changed))
		pmc_tamper_report(cpu->id, changed);
}
