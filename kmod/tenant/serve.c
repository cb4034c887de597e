// SPDX-License-Identifier: GPL-2.0
/*
 * Running perf's events on one CPU: the methods that perf calls in place of its
 * own driver's, and the callbacks through which count/ takes them off the
 * counters whenever it has work to do there.
 *
 * An event is *assigned* a counter from perf's add to its del, and is *loaded*
 * while it counts there.  As for a lease, a count is the difference between two
 * readings.  Everything that changes an event or a counter unloads it first, and
 * pmc_serve_load() then puts back all that ought to be counting.
 *
 * perf brackets every change with pmu_disable and pmu_enable, and at most switches
 * changes nothing in between.  So these hold off only samples and loads, and an
 * event that perf leaves alone counts on.
 */
#include "count/cpu.h"
#include "count/guest.h"
#include "hw/hw.h"
#include "hw/pmu.h"
#include "tenant/assign.h"
#include "tenant/claim.h"
#include "tenant/ledger.h"
#include "tenant/native.h"
#include "tenant/period.h"
#include "tenant/serve.h"

/* Allocated, since it would use up half of the room that modules share for such data. */
static struct pmc_served __percpu *pmc_served __ro_after_init;

static u64 pmc_assigned_counters(const struct pmc_assignment *a)
{
	return a->registers & (PMC_ALL_GENERAL | PMC_ALL_FIXED);
}

static unsigned int pmc_assigned_counter(const struct pmc_assignment *a)
{
	return __ffs64(a->registers);
}

/* Returns the assignment of @event on this CPU, or NULL. */
static struct pmc_assignment *pmc_assignment_of(const struct perf_event *event)
{
	struct pmc_served *served = this_cpu_ptr(pmc_served);
	struct pmc_assignment *a;

	pmc_for_each_assignment(a, served)
		if (a->event == event)
			return a;
	return NULL;
}

/*
 * Brings the count of a loaded event up to date.  While KVM runs a guest, the NMI
 * may do the same in the middle of this; but it leaves the counter as it is.
 */
static void pmc_serve_fold(const struct pmc_cpu *cpu, const struct pmc_assignment *a)
{
	const struct pmc_counter *counter = pmc_pmu_counter(&cpu->pmu, pmc_assigned_counter(a));
	local64_t *start = &a->event->hw.prev_count;
	u64 before, now;

	do {
		before = local64_read(start);
		now = pmc_rdpmc(counter->rdpmc);
	} while (local64_cmpxchg(start, before, now) != before);
	pmc_period_count(a->event, (now - before) & counter->mask);
}

/* Stops and unloads each event that is loaded on one of @counters. */
static void pmc_serve_unload(struct pmc_cpu *cpu, u64 counters)
{
	struct pmc_served *served = this_cpu_ptr(pmc_served);
	struct pmc_assignment *a;
	u64 leaving = 0;

	pmc_guest_mode_check(cpu);
	pmc_for_each_assignment(a, served)
		if (a->loaded && (a->registers & counters))
			leaving |= pmc_assigned_counters(a);

	cpu->lent &= ~leaving;
	cpu->lent_in_guests &= ~leaving;
	cpu->lent_openly &= ~leaving;
	cpu->pmu.idle_ctrl &= ~leaving;
	pmc_pmu_stop(&cpu->pmu, leaving);

	pmc_for_each_assignment(a, served) {
		if (!a->loaded || !(a->registers & leaving))
			continue;
		pmc_serve_fold(cpu, a);
		a->loaded = false;
	}
}

/*
 * Whether @a ought to be loaded now.  Its counter can still be busy with the
 * watchdog, if that has been moved and the IPI is on its way.
 */
static bool pmc_serve_is_due(const struct pmc_cpu *cpu, const struct pmc_assignment *a)
{
	return !a->loaded && a->registers && !(a->registers & cpu->lent) &&
	       !(a->event->hw.state & PERF_HES_STOPPED);
}

/* Sets the selector and any side register, but starts nothing.  Returns any change. */
static u64 pmc_serve_program(struct pmc_cpu *cpu, const struct pmc_assignment *a)
{
	unsigned int i, counter = pmc_assigned_counter(a);

	if (unlikely(!cpu->pmu.ready))
		pmc_cpu_prepare(cpu);
	pmc_for_each_side(i, a->registers)
		pmc_pmu_set_side(&cpu->pmu, i, pmc_claim_of(a->event)->encoding[cpu->pmu.type].side);
	if (cpu->pmu.select[counter] == a->select)
		return 0;
	pmc_pmu_select(&cpu->pmu, counter, a->select);
	return BIT_ULL(counter);
}

/*
 * Notes where the count starts.  The counter is written only if it has wrapped, or
 * is not set to wrap where the period ends.  An overdue one wraps at once.
 */
static void pmc_serve_arm(struct pmc_cpu *cpu, const struct pmc_assignment *a)
{
	unsigned int i = pmc_assigned_counter(a);
	const struct pmc_counter *counter = pmc_pmu_counter(&cpu->pmu, i);
	u64 raw = pmc_rdpmc(counter->rdpmc) & counter->mask, value = raw;
	struct hw_perf_event *hw = &a->event->hw;

	if (is_sampling_event(a->event))
		value = pmc_hw_aim(counter, local64_read(&hw->period_left));
	else if (!(raw & pmc_top_bit(counter)))
		value = counter->armed;
	if (value != raw)
		pmc_pmu_set(&cpu->pmu, i, value);
	local64_set(&hw->prev_count, value);
	/* resctrl reads its own events with rdpmc, by this index. */
	hw->event_base_rdpmc = counter->rdpmc;
}

/* Tells count/ that @a is loaded, and how to treat its counter. */
static void pmc_serve_note(struct pmc_cpu *cpu, struct pmc_assignment *a)
{
	u64 counters = pmc_assigned_counters(a);

	a->loaded = true;
	cpu->lent |= counters;
	if (!a->event->attr.exclude_guest)
		cpu->lent_in_guests |= counters;
	if (pmc_claim_of(a->event)->watchdog) {
		cpu->lent_openly |= counters;
	} else {
		/* We do not see the switches of its tasks: see pmc_cpu_enter_domain(). */
		cpu->pmu.used |= counters;
		cpu->domain = 0;
	}
}

/* Loads and starts each event that ought to be counting, and is not. */
static void pmc_serve_load(struct pmc_cpu *cpu)
{
	struct pmc_served *served = this_cpu_ptr(pmc_served);
	struct pmc_assignment *a;
	u64 changed = 0;

	served->behind = served->disabled;
	if (served->disabled || !served->nr || cpu->pmu.type == pmc_hw.nr_types)
		return;
	pmc_guest_mode_check(cpu);

	pmc_for_each_assignment(a, served) {
		const struct pmc_claim *claim = pmc_claim_of(a->event);

		if (unlikely(a->loaded && (a->event->hw.state & PERF_HES_STOPPED)))
			pmc_serve_unload(cpu, a->registers);
		if (claim->watchdog && !a->loaded) {
			a->registers = pmc_ledger_watchdog(cpu->pmu.type, &a->select);
			a->select |= claim->control;
		}
		if (pmc_serve_is_due(cpu, a))
			changed |= pmc_serve_program(cpu, a);
	}
	/* On Nehalem this may call us again, and we then find no selector to change. */
	pmc_cpu_settle(cpu, changed);

	pmc_for_each_assignment(a, served) {
		if (!pmc_serve_is_due(cpu, a))
			continue;
		pmc_serve_arm(cpu, a);
		pmc_serve_note(cpu, a);
	}
	cpu->pmu.idle_ctrl |= cpu->lent;
	pmc_pmu_enable(&cpu->pmu, cpu->pmu.ctrl | cpu->lent);
}

static void pmc_serve_sample(struct pmc_cpu *cpu, struct pt_regs *regs)
{
	struct pmc_served *served = this_cpu_ptr(pmc_served);
	struct pmc_assignment *a;

	/* An overdue counter will wrap again as soon as it is loaded. */
	if (served->disabled)
		return;
	/* All counts first, since a sample can show those of its whole group. */
	pmc_for_each_assignment(a, served)
		if (a->loaded)
			pmc_serve_fold(cpu, a);
	pmc_for_each_assignment(a, served)
		pmc_period_sample(a->event, regs);
}

/*
 * The kernel zeroes the counters that its driver last used, at some later switch:
 * see task/prime.c.  perf's events count through switches, so get that over with.
 */
static void pmc_serve_prepare(void)
{
	static_call_cond(pmc_perf_clear_dirty_counters)();
}

/*
 * perf lowers its limit on the rate of samples if they take too long.  The time
 * includes our register accesses, which in a virtual machine are most of it.
 */
static void pmc_serve_took(u64 ns)
{
	static_call(pmc_perf_sample_event_took)(ns);
}

const struct pmc_borrower pmc_serve_borrower = {
	.prepare = pmc_serve_prepare,
	.unload = pmc_serve_unload,
	.load = pmc_serve_load,
	.sample = pmc_serve_sample,
	.took = pmc_serve_took,
};

/* An IPI's function, which moves this CPU's watchdog to the counter that it now has. */
void pmc_serve_reload(void *unused)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();

	pmc_serve_unload(cpu, cpu->lent_openly);
	pmc_serve_load(cpu);
	pmc_cpu_clean_if_leaving(cpu);
	pmc_cpu_leave(cpu);
}

/*
 * perf calls add, del, pmu_disable and pmu_enable with interrupts off, and never
 * from an NMI or a tracepoint.  If add fails, it rotates the events that are left.
 */
static int pmc_serve_add(struct perf_event *event, int flags)
{
	struct pmc_cpu *cpu = pmc_cpu_enter();
	bool assigned;

	pmc_guest_mode_check(cpu);
	assigned = pmc_assign(cpu, this_cpu_ptr(pmc_served), event);
	if (assigned) {
		if (!(event->hw.state & PMC_HES_OVERDUE))
			pmc_period_renew(event);
		event->hw.state &= ~PERF_HES_STOPPED;
		event->hw.state |= flags & PERF_EF_START ? 0 : PERF_HES_STOPPED;
		pmc_serve_load(cpu);
	}
	pmc_cpu_leave(cpu);
	if (!assigned)
		return -EAGAIN;
	perf_event_update_userpage(event);
	return 0;
}

/* The registers of the events that share a context with @event. */
static u64 pmc_serve_peers(struct pmc_served *served, const struct perf_event *event)
{
	const struct pmc_assignment *a;
	u64 registers = 0;

	pmc_for_each_assignment(a, served)
		if (a->event->ctx == event->ctx)
			registers |= a->registers;
	return registers;
}

static void pmc_serve_del(struct perf_event *event, int flags)
{
	struct pmc_served *served = this_cpu_ptr(pmc_served);
	struct pmc_cpu *cpu = pmc_cpu_enter();
	struct pmc_assignment *a = pmc_assignment_of(event);

	pmc_guest_mode_check(cpu);
	if (!WARN_ON_ONCE(!a)) {
		/* The others usually go next, and a group must stop at one moment. */
		if (a->loaded)
			pmc_serve_unload(cpu, pmc_serve_peers(served, event));
		*a = served->assignments[--served->nr];
		pmc_serve_load(cpu);
	}
	pmc_cpu_leave(cpu);
	perf_event_update_userpage(event);
}

/* On a hybrid, perf also disables and enables the other kinds of core here. */
static __always_inline bool pmc_serve_is_here(const struct pmu *pmu)
{
	unsigned int type = __this_cpu_read(pmc_cpus.pmu.type);

	return type < pmc_hw.nr_types && pmc_native_pmus[type] == pmu;
}

static void pmc_serve_pmu_disable(struct pmu *pmu)
{
	if (pmc_serve_is_here(pmu))
		this_cpu_write(pmc_served->disabled, true);
}

static void pmc_serve_pmu_enable(struct pmu *pmu)
{
	struct pmc_cpu *cpu;

	if (!pmc_serve_is_here(pmu))
		return;
	/* An NMI after this loads the events itself, and one before has left them behind. */
	this_cpu_write(pmc_served->disabled, false);
	if (!this_cpu_read(pmc_served->behind) && !pmc_guest_mode_active())
		return;
	cpu = pmc_cpu_enter();
	pmc_guest_mode_check(cpu);
	pmc_serve_load(cpu);
	pmc_cpu_clean_if_leaving(cpu);
	pmc_cpu_leave(cpu);
}

/*
 * perf can call read, stop and start from anywhere: from our own sample, from a
 * tracepoint or a BPF program, or from another source's NMI.  So they may find the
 * CPU busy, and must then keep off the registers.  In our own sample that loses
 * nothing, as the events are unloaded then.  Elsewhere a read gets the last count,
 * and a start or stop takes full effect at the next load, or perf's next pmu_enable.
 *
 * Returns NULL in that case.  But if all that makes it busy is KVM's guest, the
 * count of @event is still brought up to date.
 */
static struct pmc_cpu *pmc_serve_try_enter(const struct perf_event *event)
{
	struct pmc_cpu *cpu = this_cpu_ptr(&pmc_cpus);
	const struct pmc_assignment *a;

	if (!READ_ONCE(cpu->busy))
		return pmc_cpu_enter();
	a = pmc_guest_mode_active() ? pmc_assignment_of(event) : NULL;
	if (a && a->loaded)
		pmc_serve_fold(cpu, a);
	return NULL;
}

static void pmc_serve_read(struct perf_event *event)
{
	const struct pmc_assignment *a;
	unsigned long irq_flags;
	struct pmc_cpu *cpu;

	local_irq_save(irq_flags);
	cpu = pmc_serve_try_enter(event);
	if (cpu) {
		a = pmc_assignment_of(event);
		if (a && a->loaded)
			pmc_serve_fold(cpu, a);
		pmc_cpu_leave_gently(cpu);
	}
	local_irq_restore(irq_flags);
}

/* For both stop and start.  With PERF_EF_RELOAD, perf may have changed the period. */
static void pmc_serve_set_stopped(struct perf_event *event, bool stopped, int flags)
{
	const struct pmc_assignment *a;
	unsigned long irq_flags;
	struct pmc_cpu *cpu;

	local_irq_save(irq_flags);
	cpu = pmc_serve_try_enter(event);
	a = cpu ? pmc_assignment_of(event) : NULL;
	if (a && a->loaded)
		pmc_serve_unload(cpu, a->registers);

	if (flags & PERF_EF_RELOAD)
		pmc_period_renew(event);
	event->hw.state &= ~PERF_HES_STOPPED;
	event->hw.state |= stopped ? PERF_HES_STOPPED : 0;

	if (cpu) {
		pmc_serve_load(cpu);
		pmc_cpu_leave_gently(cpu);
	} else {
		this_cpu_write(pmc_served->behind, true);
	}
	local_irq_restore(irq_flags);
}

static void pmc_serve_stop(struct perf_event *event, int flags)
{
	pmc_serve_set_stopped(event, true, 0);
}

static void pmc_serve_start(struct perf_event *event, int flags)
{
	pmc_serve_set_stopped(event, false, flags);
}

const struct pmu pmc_serve_methods = {
	.add = pmc_serve_add,
	.del = pmc_serve_del,
	.start = pmc_serve_start,
	.stop = pmc_serve_stop,
	.read = pmc_serve_read,
	.pmu_disable = pmc_serve_pmu_disable,
	.pmu_enable = pmc_serve_pmu_enable,
};

int __init pmc_serve_init(void)
{
	pmc_served = alloc_percpu(struct pmc_served);
	return pmc_served ? 0 : -ENOMEM;
}

void pmc_serve_exit(void)
{
	free_percpu(pmc_served);
}
