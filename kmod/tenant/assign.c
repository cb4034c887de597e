// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing the counter for an event that perf adds to a CPU, for serve.c.  This is
 * where perf's share grows when events meet, and where it is made to rotate them.
 */
#include "count/cpu.h"
#include "hw/hw.h"
#include "tenant/assign.h"
#include "tenant/claim.h"
#include "tenant/fit.h"
#include "tenant/ledger.h"

/* What limits the newest event on a CPU. */
struct pmc_bounds {
	u64 busy;		/* the registers that the others have */
	u64 avoid;		/* those that none of them may take for its sake */
	enum pmc_reach reach;
};

/*
 * perf rotates the flexible groups of one context, a task's or a CPU's, among
 * themselves.  Those keep to half of the general counters.  The first of them is
 * exempt, as is a pinned one, since it would otherwise never count.  That matters
 * most for a task's, which gets only what the CPU's context has left.
 */
static struct pmc_bounds pmc_assign_bounds(struct pmc_served *served, unsigned int t,
					   const struct perf_event *event)
{
	struct pmc_bounds bounds = { .reach = PMC_REACH_FREE };
	const struct perf_event *leader = event->group_leader;
	const struct pmc_assignment *a;
	u64 rotating = 0;

	pmc_for_each_assignment(a, served) {
		const struct perf_event *other = a->event->group_leader;

		if (pmc_claim_of(a->event)->watchdog)
			continue;
		bounds.busy |= a->registers;
		if (leader->attr.pinned || other->attr.pinned || other->ctx != leader->ctx)
			continue;
		rotating |= a->registers & PMC_ALL_GENERAL;
		if (other != leader)
			bounds.reach = PMC_REACH_HALF;
	}
	if (bounds.reach == PMC_REACH_HALF && hweight64(rotating) >= pmc_ledger_half(t))
		bounds.avoid = PMC_ALL_GENERAL & ~bounds.busy;
	return bounds;
}

/* The usual way to assign an event: to a counter that its claim holds, but for @taken. */
static bool pmc_assign_own(struct pmc_assignment *new, unsigned int t, u64 taken)
{
	const struct pmc_claim *claim = pmc_claim_of(new->event);
	const struct pmc_encoding *enc = &claim->encoding[t];
	u64 held = READ_ONCE(claim->held[t]);

	if (held >> PMC_SIDE_BASE || pmc_hw_needs_pair(enc->config) || !(held & ~taken))
		return false;
	new->registers = BIT_ULL(__fls(held & ~taken));
	new->select = enc->config | claim->control;
	return true;
}

/* The other way: assign all the events afresh, with more counters if need be. */
static bool pmc_assign_all(struct pmc_cpu *cpu, struct pmc_served *served,
			   const struct pmc_bounds *bounds)
{
	struct pmc_fit *fit = &served->fit;
	struct pmc_assignment *a;
	unsigned int i = 0;

	pmc_fit_begin(fit, cpu->pmu.type);
	pmc_for_each_assignment(a, served)
		if (!pmc_claim_of(a->event)->watchdog)
			pmc_fit_add(fit, pmc_claim_of(a->event));
	if (!pmc_fit_find(fit, bounds->avoid, bounds->reach))
		return false;

	pmc_borrower->unload(cpu, U64_MAX);
	pmc_for_each_assignment(a, served) {
		if (pmc_claim_of(a->event)->watchdog)
			continue;
		a->registers = fit->registers[i];
		a->select = pmc_match_config(&fit->matching, i) | fit->claims[i]->control;
		i++;
	}
	return true;
}

/**
 * pmc_assign() - find an event a counter on this CPU
 * @cpu: the calling CPU
 * @served: its events, to which this adds an assignment that is not loaded
 * @event: the event
 *
 * Other events may be unloaded, and given other counters, to make room.
 *
 * Context: Between pmc_cpu_enter() and pmc_cpu_leave(), and not in an NMI.
 * Return: false if there is none for it, and then nothing has changed.
 */
bool pmc_assign(struct pmc_cpu *cpu, struct pmc_served *served, struct perf_event *event)
{
	unsigned int t = cpu->pmu.type;
	struct pmc_assignment *new;
	struct pmc_bounds bounds;

	if (t == pmc_hw.nr_types || served->nr == ARRAY_SIZE(served->assignments))
		return false;
	bounds = pmc_assign_bounds(served, t, event);
	new = &served->assignments[served->nr];
	*new = (struct pmc_assignment){ .event = event };
	served->nr++;

	/* The watchdog is given its counter at each load, and can do without. */
	if (pmc_claim_of(event)->watchdog ||
	    pmc_assign_own(new, t, bounds.busy | bounds.avoid) ||
	    pmc_assign_all(cpu, served, &bounds))
		return true;
	served->nr--;
	return false;
}
