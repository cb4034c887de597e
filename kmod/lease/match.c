// SPDX-License-Identifier: GPL-2.0
/*
 * Assigning the events of one set to counters and side registers, for place.c.
 * For the counters this is a bipartite matching, which finds an assignment
 * whenever there is one.  Nothing here touches the hardware.
 */
#include "hw/hw.h"
#include "lease/lease.h"
#include "lease/match.h"

#define PMC_EVEN_COUNTERS	0x55555555

static const struct pmc_encoding *pmc_match_encoding(const struct pmc_matching *m,
						     unsigned int event)
{
	return &m->lease->meter.events[event].encoding[m->type];
}

/*
 * Returns the first event from @event on that is in this set and that this type
 * of core can count, or PMC_NO_EVENT.
 */
static unsigned int pmc_match_next(const struct pmc_matching *m, unsigned int event)
{
	for (; event < m->lease->meter.nr_events; event++) {
		u32 set = m->lease->meter.events[event].set;

		if ((set == m->set || set == PMC_SET_EVERY) &&
		    pmc_match_encoding(m, event)->counters)
			return event;
	}
	return PMC_NO_EVENT;
}

#define pmc_for_each_event(event, m)					\
	for ((event) = pmc_match_next(m, 0); (event) != PMC_NO_EVENT;	\
	     (event) = pmc_match_next(m, (event) + 1))

/*
 * Returns those side registers in @among that suit @event, and are either free
 * or already assigned the value that it needs.
 */
static u64 pmc_match_holding(const struct pmc_matching *m, unsigned int event, u64 among)
{
	const struct pmc_encoding *enc = pmc_match_encoding(m, event);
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
		const struct pmc_encoding *enc = pmc_match_encoding(m, event);
		u64 able = pmc_hw_sides_for(&pmc_hw.types[m->type], enc->config, enc->side);
		u64 options = pmc_match_holding(m, event, m->usable);

		if (!able || hweight64(able & m->usable) != nr_options)
			continue;
		m->wanted |= able;
		if (!options)
			return event;
		options = options & m->sides ?: options;
		options = options & m->lease->meter.counters[m->type] ?: options;
		i = __ffs64(options) - PMC_SIDE_BASE;
		m->sides |= PMC_SIDE(i);
		m->side_value[i] = enc->side;
	}
	return PMC_NO_EVENT;
}

/**
 * pmc_match_config() - get the selector bits of an event that has been assigned
 * @m: after a successful pmc_match()
 * @event: the event's index in the lease
 *
 * Context: Any.
 * Return: The event's config.  Each off-core register has its own event number,
 * so an off-core event gets that of the register that it was assigned.
 */
u64 pmc_match_config(const struct pmc_matching *m, unsigned int event)
{
	u64 config = pmc_match_encoding(m, event)->config;
	u64 sides = m->sides & PMC_OFFCORE_SIDES;

	if (sides)
		sides = pmc_match_holding(m, event, sides);
	if (!sides)
		return config;
	return (config & ~PMC_SELECT_EVENT) |
	       pmc_hw.types[m->type].side[__ffs64(sides) - PMC_SIDE_BASE].events[0];
}

/*
 * Picks one counter from @options.  The preferences, strongest first:
 *
 *  - for a task lease, one that every type of core has, since otherwise its
 *    threads cannot map their pages;
 *  - one that the lease already owns for another set;
 *  - a fixed counter, since no other event could use it;
 *  - the lowest for a task lease and the highest for a machine-wide one, so
 *    that the two kinds seldom want the same.
 */
static unsigned int pmc_match_prefer(const struct pmc_matching *m, u64 options)
{
	bool wide = pmc_lease_is_wide(m->lease);

	if (!wide)
		options = options & pmc_hw.common ?: options;
	options = options & m->lease->meter.counters[m->type] ?: options;
	options = options & PMC_ALL_FIXED ?: options;
	return wide ? __fls(options) : __ffs(options);
}

/*
 * Assigns @event a counter, and reassigns other events if that makes room, so
 * that the order of the events does not matter.  @m->tried keeps the recursion
 * from trying any counter twice.
 */
static bool pmc_match_event(struct pmc_matching *m, unsigned int event)
{
	const struct pmc_encoding *enc = pmc_match_encoding(m, event);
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

/*
 * Returns an event that gets no counter, or PMC_NO_EVENT.  Events that are in
 * every set go first, which tends to give each the same counter in all sets.
 */
static unsigned int pmc_match_counters(struct pmc_matching *m)
{
	unsigned int event, pass;

	m->taken = 0;
	for (pass = 0; pass < 2; pass++) {
		pmc_for_each_event(event, m) {
			if ((m->lease->meter.events[event].set != PMC_SET_EVERY) != pass)
				continue;
			m->tried = 0;
			m->wanted = 0;
			if (!pmc_match_event(m, event))
				return event;
		}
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
		if (pmc_hw_needs_pair(pmc_match_encoding(m, event)->config)) {
			unassigned = event;
			nr++;
		}
	}
	m->pairs = 0;
	if (!nr)
		return pmc_match_counters(m);

	do {
		m->pairs = pmc_lease_is_wide(m->lease) ? evens ^ subset : subset;
		if (hweight64(m->pairs) == nr)
			unassigned = pmc_match_counters(m);
		subset = (subset - evens) & evens;
	} while (subset && unassigned != PMC_NO_EVENT);
	m->wanted = PMC_ALL_GENERAL;
	return unassigned;
}

/**
 * pmc_match() - assign counters and side registers to the events of one set
 * @m: names the lease, the set and the type of core, and gets the result
 * @usable: the counters and side registers to choose from
 *
 * Context: Any.
 * Return: PMC_NO_EVENT on success, or the index of an event that does not fit.
 */
unsigned int pmc_match(struct pmc_matching *m, u64 usable)
{
	unsigned int nr_options, event;

	m->usable = usable;
	m->sides = 0;
	m->wanted = 0;
	for (nr_options = 0; m->lease->has_sides && nr_options <= 2; nr_options++) {
		event = pmc_match_sides(m, nr_options);
		if (event != PMC_NO_EVENT)
			return event;
	}
	m->usable &= PMC_ALL_GENERAL | PMC_ALL_FIXED;
	return pmc_hw.pair_event ? pmc_match_pairs(m) : pmc_match_counters(m);
}
