// SPDX-License-Identifier: GPL-2.0
/*
 * Assigning events to counters and side registers: one set of a lease, for
 * lease/place.c, or perf's events, for tenant/.  For the counters this is a
 * bipartite matching, which finds an assignment whenever there is one.  Nothing
 * here touches the hardware.
 */
#include "hw/hw.h"
#include "hw/match.h"

#define PMC_EVEN_COUNTERS	0x55555555

#define pmc_for_each_event(event, m) for ((event) = 0; (event) < (m)->nr; (event)++)

/*
 * Returns those side registers in @among that suit @event, and are either free
 * or already assigned the value that it needs.
 */
static u64 pmc_match_holding(const struct pmc_matching *m, unsigned int event, u64 among)
{
	const struct pmc_encoding *enc = &m->events[event];
	u64 found = 0;
	unsigned int i;

	among &= pmc_hw_sides_for(&pmc_hw.types[m->type], enc->config, enc->side);
	pmc_for_each_side(i, among)
		if (!(m->sides & PMC_SIDE(i)) || m->side_value[i] == enc->side)
			found |= PMC_SIDE(i);
	return found;
}

/*
 * Assigns side registers to the events that have exactly @nr_options usable
 * ones.  The caller counts that up, so that the events with the least choice go
 * first.  Events with equal values share a register.  Returns an event that
 * gets none, or PMC_NO_EVENT.
 */
static unsigned int pmc_match_sides(struct pmc_matching *m, unsigned int nr_options)
{
	unsigned int event, i;

	pmc_for_each_event(event, m) {
		const struct pmc_encoding *enc = &m->events[event];
		u64 able = pmc_hw_sides_for(&pmc_hw.types[m->type], enc->config, enc->side);
		u64 options = pmc_match_holding(m, event, m->usable);

		if (!able || hweight64(able & m->usable) != nr_options)
			continue;
		m->wanted |= able;
		if (!options)
			return event;
		options = options & m->sides ?: options;
		options = options & m->owned ?: options;
		i = __ffs64(options) - PMC_SIDE_BASE;
		m->sides |= PMC_SIDE(i);
		m->side_value[i] = enc->side;
	}
	return PMC_NO_EVENT;
}

/**
 * pmc_match_side() - find the side register that an event has been assigned
 * @m: after a successful pmc_match()
 * @event: the event
 *
 * Context: Any.
 * Return: Its PMC_SIDE() bit, or 0 if the event needs none.
 */
u64 pmc_match_side(const struct pmc_matching *m, unsigned int event)
{
	u64 sides = m->sides ? pmc_match_holding(m, event, m->sides) : 0;

	return sides & -sides;
}

/**
 * pmc_match_config() - get the selector bits of an event that has been assigned
 * @m: after a successful pmc_match()
 * @event: the event
 *
 * Context: Any.
 * Return: The event's config.  Each off-core register has its own event number,
 * so an off-core event gets that of the register that it was assigned.
 */
u64 pmc_match_config(const struct pmc_matching *m, unsigned int event)
{
	u64 config = m->events[event].config;
	u64 side = pmc_match_side(m, event) & PMC_OFFCORE_SIDES;

	if (!side)
		return config;
	return (config & ~PMC_SELECT_EVENT) |
	       pmc_hw.types[m->type].side[__ffs64(side) - PMC_SIDE_BASE].events[0];
}

/*
 * Picks one counter from @options.  The preferences, strongest first:
 *
 *  - for a task lease, one that every type of core has, since otherwise its
 *    threads cannot map their pages;
 *  - one that the caller already owns, as for another set;
 *  - a fixed counter, since no other event could use it;
 *  - the lowest for a task lease and the highest for a machine-wide one, so
 *    that the two kinds seldom want the same.
 */
static unsigned int pmc_match_prefer(const struct pmc_matching *m, u64 options)
{
	if (!m->wide)
		options = options & pmc_hw.common ?: options;
	options = options & m->owned ?: options;
	options = options & PMC_ALL_FIXED ?: options;
	return m->wide ? __fls(options) : __ffs(options);
}

/*
 * Assigns @event a counter, and reassigns other events if that makes room, so
 * that the order of the events does not matter.  @m->tried keeps the recursion
 * from trying any counter twice.
 */
static bool pmc_match_event(struct pmc_matching *m, unsigned int event)
{
	const struct pmc_encoding *enc = &m->events[event];
	u64 options = enc->counters;

	m->wanted |= options & (PMC_ALL_GENERAL | PMC_ALL_FIXED);
	if (pmc_hw_needs_pair(enc->config))
		options &= m->pairs;
	else
		options &= m->usable & ~(m->pairs | m->pairs << 1);

	while (options & ~m->tried) {
		unsigned int i = pmc_match_prefer(m, options & ~m->taken ?:
						     options & ~m->tried);

		m->tried |= BIT_ULL(i);
		if (!(m->taken & BIT_ULL(i)) || pmc_match_event(m, m->event_on[i])) {
			m->taken |= BIT_ULL(i);
			m->event_on[i] = event;
			return true;
		}
	}
	return false;
}

/* Returns an event that gets no counter, or PMC_NO_EVENT. */
static unsigned int pmc_match_counters(struct pmc_matching *m)
{
	unsigned int event;

	m->taken = 0;
	pmc_for_each_event(event, m) {
		m->tried = 0;
		m->wanted = 0;
		if (!pmc_match_event(m, event))
			return event;
	}
	return PMC_NO_EVENT;
}

/*
 * pmc_match_counters() for a CPU on which some events need an even counter and
 * the next.  Tries each way to reserve as many such pairs as the set needs,
 * which is cheap because a CPU seldom has more than three.
 */
static unsigned int pmc_match_pairs(struct pmc_matching *m)
{
	u64 evens = m->usable & (m->usable >> 1) & PMC_EVEN_COUNTERS, subset = 0;
	unsigned int event, nr = 0, unassigned = PMC_NO_EVENT;

	pmc_for_each_event(event, m) {
		if (pmc_hw_needs_pair(m->events[event].config)) {
			unassigned = event;
			nr++;
		}
	}
	m->pairs = 0;
	if (!nr)
		return pmc_match_counters(m);

	do {
		m->pairs = m->wide ? evens ^ subset : subset;
		if (hweight64(m->pairs) == nr)
			unassigned = pmc_match_counters(m);
		subset = (subset - evens) & evens;
	} while (subset && unassigned != PMC_NO_EVENT);
	m->wanted = PMC_ALL_GENERAL;
	return unassigned;
}

static bool pmc_match_has_sides(const struct pmc_matching *m)
{
	unsigned int event;

	pmc_for_each_event(event, m)
		if (pmc_hw_sides_for(&pmc_hw.types[m->type], m->events[event].config, 0))
			return true;
	return false;
}

/**
 * pmc_match() - assign counters and side registers to events
 * @m: has the events and the type of core, and gets the result
 * @usable: the counters and side registers to choose from
 *
 * Context: Any.
 * Return: PMC_NO_EVENT on success, or the index of an event that does not fit.
 */
unsigned int pmc_match(struct pmc_matching *m, u64 usable)
{
	bool has_sides = pmc_match_has_sides(m);
	unsigned int nr_options, event;

	m->usable = usable;
	m->sides = 0;
	m->wanted = 0;
	for (nr_options = 0; has_sides && nr_options <= 2; nr_options++) {
		event = pmc_match_sides(m, nr_options);
		if (event != PMC_NO_EVENT)
			return event;
	}
	m->usable &= PMC_ALL_GENERAL | PMC_ALL_FIXED;
	return pmc_hw.pair_event ? pmc_match_pairs(m) : pmc_match_counters(m);
}
