// SPDX-License-Identifier: GPL-2.0
/*
 * Finding counters for events of perf's that are to count together, and having
 * perf hold them.  tenant.c does that for a group as it is opened, and assign.c for
 * the events that meet on a CPU.  So perf's share grows to what its events really
 * need at once, and we never have to work out which of them can meet.
 */
#include "hw/hw.h"
#include "hw/match.h"
#include "tenant/fit.h"

static int pmc_fit_charge(struct pmc_fit *fit, enum pmc_reach reach)
{
	const struct pmc_matching *m = &fit->matching;
	unsigned int i;

	pmc_for_each_counter(i, m->taken)
		fit->registers[m->event_on[i]] = BIT_ULL(i) | (m->pairs & BIT_ULL(i)) << 1 |
						 pmc_match_side(m, m->event_on[i]);
	return pmc_ledger_charge(m->type, fit->claims, fit->registers, m->nr, reach);
}

/* Matches the events, of which the first @nr_kept must keep to what their claims hold. */
static bool pmc_fit_match(struct pmc_fit *fit, u64 usable, unsigned int nr_kept)
{
	struct pmc_matching *m = &fit->matching;
	u64 options = 0;
	unsigned int i;

	for (i = 0; i < m->nr; i++) {
		m->events[i] = fit->claims[i]->encoding[m->type];
		if (i < nr_kept)
			m->events[i].counters &= READ_ONCE(fit->claims[i]->held[m->type]);
		options |= m->events[i].counters;
	}
	/* This is how each turn of a rotation ends, so do not search then. */
	if (hweight64(options & usable) < m->nr)
		return false;
	return pmc_match(m, usable) == PMC_NO_EVENT;
}

/*
 * A claim holds each counter that it has ever had until it is closed.  So change
 * as few as will do: none, or the newcomer, or any.
 */
static int pmc_fit_within(struct pmc_fit *fit, u64 usable, enum pmc_reach reach)
{
	unsigned int nr = fit->matching.nr;

	if (pmc_fit_match(fit, usable, nr) || pmc_fit_match(fit, usable, nr - 1) ||
	    (nr > 1 && pmc_fit_match(fit, usable, 0)))
		return pmc_fit_charge(fit, reach);
	return -ENOSPC;
}

/**
 * pmc_fit_find() - give each event its own counter, and charge its claim for that
 * @fit: with at least one claim
 * @avoid: registers not to use
 * @reach: how far perf's share may grow, if that is not enough as it is
 *
 * Context: Any but NMI.
 * Return: true if they all fit.
 */
bool pmc_fit_find(struct pmc_fit *fit, u64 avoid, enum pmc_reach reach)
{
	struct pmc_matching *m = &fit->matching;
	u64 room;
	int err;

	/* It goes round again only if somebody else has just taken a counter. */
	do {
		m->owned = pmc_ledger_held(m->type) & ~avoid;
		room = pmc_ledger_room(m->type, reach) & ~avoid;
		err = pmc_fit_within(fit, m->owned, reach);
		if (err == -ENOSPC && room)
			err = pmc_fit_within(fit, m->owned | room, reach);
	} while (err == -EAGAIN);
	return !err;
}
