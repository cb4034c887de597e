// SPDX-License-Identifier: MIT
/*
 * Packs a plan's items into event sets, for take.c.
 *
 * First we try all the items in one set.  If that fails, we divide them into
 * groups that must stay together, and place one group at a time, never moving it
 * again.  If several sets are allowed, the hardest groups go first, each into the
 * set to which it adds the fewest events.
 *
 * Many metrics have events in common, and a lease may be too small to give each its
 * own.  Then, or if the caller asks, every event is counted once and all share it.
 *
 * Only the module knows what fits, given the other leases, pairs of counters and
 * side registers.  So each step is checked by a dry run of the lease.  The module
 * assigns each set to counters separately, so it is shown only the set that the
 * step changes.
 *
 * The caller may want room left for perf and the NMI watchdog.  For that we leave
 * out what may be left out of a single set, and make more sets where there are
 * several anyway.  We give up nothing else for it.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "plan/plan.h"

/* A group's cost in a set is the number of events that it would add to that set. */
#define ANY_COST UINT_MAX
/* The size of the hash table of refusals. */
#define NR_REFUSALS 61
/* The event that takes a pair of counters on some CPUs: FLOPs on AMD's Zen. */
#define PAIR_EVENT 0x03

/* Masks of sets. */
#define SET_BIT(set) (1ULL << (set))
#define ALL_SETS UINT64_MAX
_Static_assert(PMC_MAX_SETS <= 64, "a set is a bit");

/* One event of the future lease.  Several terms may share it. */
struct slot {
	const struct term *term;
	uint32_t set; /* a set's number, or PMC_SET_EVERY */
	unsigned int item; /* the item whose number orders it within the set */
	/*
	 * It is for an item that is a single event.  Sums and metrics may share
	 * it, but a second such item in the same set gets a slot of its own.
	 */
	bool is_claimed;
	bool is_pinned; /* its group is, so it may take a general counter from every set */
};

/* A division of events into sets.  Each step is tried on a copy. */
struct layout {
	struct slot slots[PMC_MAX_EVENTS];
	unsigned int count, nr_sets;
};

/* Neighbouring items that must be in one set, such as those of {a,b}. */
struct group {
	struct item *first, *end;
	unsigned int nr_terms;
	int choices; /* the fewest counters that any of its events can use */
	/* Whether all its items are optional, and all its events fit fixed counters. */
	bool is_optional, is_fixed;
	bool is_pinned; /* some item is */
};

/*
 * Remembers the @sets that had no room for a group, by a hash of what its events
 * need.  Sets only gain events, so they will have no room for another group with
 * the same @needs either, and we can save those dry runs.
 */
struct refusal {
	uint64_t needs, sets;
};

struct packer {
	pmc_plan_t *plan;
	const struct targets *targets;
	struct layout layout; /* the last that fitted */
	unsigned int
		position[PMC_MAX_EVENTS]; /* of each slot in plan->events */
	struct refusal refusals[NR_REFUSALS]; /* indexed by their needs */
	uint32_t reason; /* PMC_REASON_* of the last try */
	int last_error; /* the error for which a group was last left out */
	/* A term may use a slot of PMC_SET_EVERY instead of one in its own set. */
	bool may_borrow;
	bool shares_all; /* metrics are split, and count no event a second time */
	bool ran_out; /* some step needed more events or sets than a lease holds */
	/* The steps that add events must leave room for perf and the watchdog. */
	bool keeps_room;
	bool was_for_room; /* the last try failed for that alone */
};

/* Whether slot @a precedes slot @b in the lease: by set, and then by item. */
static bool comes_before(const struct layout *layout, unsigned int a,
			 unsigned int b)
{
	const struct slot *x = &layout->slots[a], *y = &layout->slots[b];

	if (x->set != y->set && layout->nr_sets > 1)
		return x->set < y->set;
	return x->item != y->item ? x->item < y->item : a < b;
}

/*
 * Fills @order with the slots that count while @set does, in the lease's order,
 * and returns their number.  For PMC_SET_EVERY it lists all the slots.
 */
static unsigned int list_slots(const struct layout *layout, uint32_t set,
			       unsigned int *order)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < layout->count; i++) {
		uint32_t own = layout->slots[i].set;
		unsigned int at = count;

		if (own != set && own != PMC_SET_EVERY && set != PMC_SET_EVERY)
			continue;
		for (; at && comes_before(layout, i, order[at - 1]); at--)
			order[at] = order[at - 1];
		order[at] = i;
		count++;
	}
	return count;
}

/*
 * Makes the plan's events those of one @set of @layout, as a lease with just that
 * set.  For PMC_SET_EVERY it makes them the whole layout, with all its sets.
 */
static void write_events(struct packer *packer, const struct layout *layout,
			 uint32_t set)
{
	bool has_sets = layout->nr_sets > 1;
	unsigned int order[PMC_MAX_EVENTS];
	pmc_plan_t *plan = packer->plan;

	plan->nr_events = list_slots(layout, set, order);
	plan->nr_sets = has_sets && set == PMC_SET_EVERY ? layout->nr_sets : 1;
	for (unsigned int at = 0; at < plan->nr_events; at++) {
		const struct slot *slot = &layout->slots[order[at]];
		struct pmc_event *event = &plan->events[at];

		packer->position[order[at]] = at;
		/* NOLINTNEXTLINE(*NullDereference): only slots in use are listed. */
		*event = slot->term->event;
		event->set = plan->nr_sets > 1 ? slot->set : 0;
		if (slot->set != PMC_SET_EVERY)
			continue;
		event->set = has_sets ? PMC_SET_EVERY : 0;
		if (slot->is_pinned)
			continue;
		/* On a general counter, it would take room from every set. */
		for (int type = 0; type < PMC_MAX_CORE_TYPES; type++)
			event->encoding[type].counters &= PMC_ALL_FIXED;
	}
}

/*
 * Makes every event that has both modes by default count user mode only.  Returns whether
 * that changed any.
 */
static bool drop_kernel_mode(pmc_plan_t *plan)
{
	bool dropped = false;

	for (unsigned int i = 0; i < plan->nr_items; i++)
		for (unsigned int t = 0; t < plan->items[i].nr_terms; t++) {
			const struct item *item = &plan->items[i];
			struct pmc_event *event = &item->terms[t].event;

			if (!(event->flags & PMC_EVENT_USER) ||
			    pmci_event_names_mode(pmc_formula_event_name(
				    item->formula, item->terms[t].operand)))
				continue;
			dropped |= event->flags & PMC_EVENT_KERNEL;
			event->flags &= ~PMC_EVENT_KERNEL;
		}
	return dropped;
}

/* Whether pmci_plan_try(), which stops at the first refusal, got PMC_REASON_ROOM. */
static bool was_refused_room(const struct targets *targets)
{
	for (size_t i = 0; i < targets->count; i++)
		if (targets->requests[i]->out_reason != PMC_REASON_NONE)
			return targets->requests[i]->out_reason ==
			       PMC_REASON_ROOM;
	return false;
}

/*
 * Asks the module about @layout, in which only @set has changed.  If it fits, it
 * becomes the packer's layout.  Otherwise packer->reason says why not.
 */
static int try_layout(struct packer *packer, const struct layout *layout,
		      uint32_t set)
{
	int ret;

	/* A limit is on the counters of all the sets together, so show them all. */
	if (packer->plan->limit != NO_LIMIT)
		set = PMC_SET_EVERY;
	packer->plan->leaves_room = packer->keeps_room &&
				    layout->count > packer->layout.count;
	do {
		write_events(packer, layout, set);
		ret = pmci_plan_try(packer->plan, packer->targets,
				    &packer->reason);
	} while (pmci_forbids_kernel_mode(packer->reason) &&
		 drop_kernel_mode(packer->plan));
	packer->was_for_room = ret && was_refused_room(packer->targets);
	if (!ret)
		packer->layout = *layout;
	return ret;
}

static bool count_alike(const struct pmc_event *a, const struct pmc_event *b)
{
	return a->flags == b->flags &&
	       !memcmp(a->encoding, b->encoding, sizeof(a->encoding));
}

/*
 * Whether @wanted can use @slot instead of a new one.  The caller has checked
 * that @slot counts whenever @wanted would.
 */
static bool can_share(const struct slot *slot, const struct slot *wanted)
{
	return !(wanted->is_claimed && slot->is_claimed &&
		 slot->set == wanted->set) &&
	       count_alike(&slot->term->event, &wanted->term->event);
}

/*
 * Gives @term a slot in @set of @layout, sharing one if it can.  @set may be one
 * past the last, which begins a new set.  This does not ask the module.
 */
static int add_term(struct packer *packer, struct layout *layout,
		    const struct item *item, struct term *term, uint32_t set)
{
	bool claims = !item->is_metric && item->nr_terms == 1;
	struct slot wanted = { term, set, item - packer->plan->items, claims,
			       false };
	uint32_t lender = packer->may_borrow ? PMC_SET_EVERY : set;

	for (unsigned int i = 0; i < layout->count; i++) {
		struct slot *slot = &layout->slots[i];

		if ((slot->set != set && slot->set != lender) ||
		    !can_share(slot, &wanted))
			continue;
		wanted.is_pinned = slot->is_pinned;
		if (claims && slot->set == set)
			*slot = wanted;
		term->index = i;
		return 0;
	}
	if (layout->count == PMC_MAX_EVENTS || set == PMC_MAX_SETS) {
		packer->reason = PMC_REASON_NO_FIT;
		packer->ran_out = true;
		/* With more counters to a set, fewer sets might have done. */
		packer->was_for_room = packer->keeps_room;
		return pmci_fail(
			E2BIG,
			"no room for '%s': a lease holds %d events in %d sets; count fewer at a time",
			item->name, PMC_MAX_EVENTS, PMC_MAX_SETS);
	}
	term->index = layout->count++;
	layout->slots[term->index] = wanted;
	if (set == layout->nr_sets)
		layout->nr_sets++;
	return 0;
}

static int add_group(struct packer *packer, struct layout *layout,
		     const struct group *group, uint32_t set)
{
	int ret = 0;

	for (struct item *item = group->first; item < group->end; item++)
		for (unsigned int t = 0; !ret && t < item->nr_terms; t++) {
			ret = add_term(packer, layout, item, &item->terms[t],
				       set);
			if (!ret && group->is_pinned)
				layout->slots[item->terms[t].index].is_pinned =
					true;
		}
	return ret;
}

static bool lacked_room(const struct packer *packer, int ret)
{
	return ret && packer->reason == PMC_REASON_NO_FIT;
}

/*
 * Tries to put @group in @set.  Unless @cost is ANY_COST, it fails as if for lack
 * of room if the group would not add exactly that many events.
 */
static int place_in(struct packer *packer, const struct group *group,
		    uint32_t set, unsigned int cost)
{
	struct layout layout = packer->layout;
	int ret = add_group(packer, &layout, group, set);

	if (ret)
		return ret;
	if (cost != ANY_COST && layout.count != packer->layout.count + cost) {
		packer->reason = PMC_REASON_NO_FIT;
		return -ENOSPC;
	}
	ret = try_layout(packer, &layout, set);
	for (struct item *item = group->first; item < group->end; item++)
		item->set = ret || !item->nr_terms ? PMC_SET_NONE : set;
	return ret;
}

/*
 * Returns a mask of the sets that could share at least one event of @alone, which
 * is the layout of a group by itself.
 */
static uint64_t find_sharing(const struct packer *packer,
			     const struct layout *alone)
{
	const struct layout *layout = &packer->layout;
	uint64_t sets = 0;

	for (unsigned int a = 0; a < alone->count; a++) {
		struct slot wanted = alone->slots[a];

		for (unsigned int i = 0; i < layout->count; i++) {
			const struct slot *slot = &layout->slots[i];

			if (slot->set != PMC_SET_EVERY) {
				wanted.set = slot->set;
				if (can_share(slot, &wanted))
					sets |= SET_BIT(slot->set);
			} else if (packer->may_borrow &&
				   can_share(slot, &wanted)) {
				return ALL_SETS;
			}
		}
	}
	return sets;
}

/* Adds to the hash @needs everything that decides where an event fits. */
static uint64_t add_needs(uint64_t needs, const struct pmc_encoding *encoding)
{
	needs = pmcs_hash_word(needs, encoding->counters);
	if (encoding->side || (encoding->config & SELECT_EVENT) == PAIR_EVENT)
		needs = pmcs_hash_word(pmcs_hash_word(needs, encoding->config),
				       encoding->side);
	return needs;
}

/* Returns the table's entry for the needs of @alone, emptied if it was for others. */
static struct refusal *find_refusal(struct packer *packer,
				    const struct layout *alone)
{
	uint64_t needs = HASH_START;
	struct refusal *refusal;

	for (unsigned int i = 0; i < alone->count; i++)
		for (int type = 0; type < PMC_MAX_CORE_TYPES; type++)
			needs = add_needs(
				needs,
				&alone->slots[i].term->event.encoding[type]);
	refusal = &packer->refusals[needs % NR_REFUSALS];
	/*
	 * Under a limit no refusal is final, because what other sets gain can
	 * make room in this one.
	 */
	if (refusal->needs != needs || packer->plan->limit != NO_LIMIT)
		*refusal = (struct refusal){ needs, 0 };
	return refusal;
}

static uint64_t sets_below(uint32_t set)
{
	return set < PMC_MAX_SETS ? SET_BIT(set) - 1 : ALL_SETS;
}

/*
 * Puts @group in the set to which it adds the fewest events, among those that
 * have room, or else in a new set.  The sets of PMC_PLAN_OWN_SET take no other
 * groups.
 */
static int place_anywhere(struct packer *packer, const struct group *group)
{
	unsigned int nr_sets = packer->layout.nr_sets;
	uint64_t open = sets_below(nr_sets) &
			~sets_below(packer->plan->nr_own_sets);
	struct layout alone = { 0 };
	struct refusal *refusal;
	uint64_t sharing;
	int ret = add_group(packer, &alone, group, 0);

	if (ret)
		return ret;
	sharing = find_sharing(packer, &alone);
	refusal = find_refusal(packer, &alone);
	for (unsigned int cost = 0; cost <= alone.count; cost++) {
		/*
		 * A set that shares no event costs the most, so try those in the
		 * last round, unless they have refused such a group.
		 */
		uint64_t sets = sharing |
				(cost == alone.count ? ~refusal->sets : 0);

		for (sets &= open; sets; sets &= sets - 1) {
			uint32_t set = __builtin_ctzll(sets);

			ret = place_in(packer, group, set, cost);
			if (!lacked_room(packer, ret))
				return ret;
			refusal->sets |= SET_BIT(set) & ~sharing;
		}
	}
	return place_in(packer, group, nr_sets, ANY_COST);
}

/* Points @term at a slot of any set that counts the same.  False if there is none. */
static bool share_slot(const struct packer *packer, struct term *term)
{
	for (unsigned int i = 0; i < packer->layout.count; i++) {
		const struct slot *slot = &packer->layout.slots[i];

		if (slot->set >= packer->plan->nr_own_sets &&
		    count_alike(&slot->term->event, &term->event)) {
			term->index = i;
			return true;
		}
	}
	return false;
}

static bool fits_fixed(const struct pmc_event *event)
{
	for (int type = 0; type < PMC_MAX_CORE_TYPES; type++) {
		uint64_t counters = event->encoding[type].counters;

		if (counters && !(counters & PMC_ALL_FIXED))
			return false;
	}
	return true;
}

static int place_term_in(struct packer *packer, struct item *item,
			 struct term *term, uint32_t set)
{
	struct layout layout = packer->layout;

	return add_term(packer, &layout, item, term, set) ?:
		       try_layout(packer, &layout, set);
}

/* Puts one @term of an item that is being split in the first set that has room. */
static int place_term(struct packer *packer, struct item *item,
		      struct term *term)
{
	uint32_t set = packer->plan->nr_own_sets;
	int ret;

	if (packer->shares_all && share_slot(packer, term))
		return 0;
	if (packer->shares_all && fits_fixed(&term->event)) {
		ret = place_term_in(packer, item, term, PMC_SET_EVERY);
		if (!lacked_room(packer, ret))
			return ret;
	}
	do
		ret = place_term_in(packer, item, term, set);
	while (lacked_room(packer, ret) && set++ < packer->layout.nr_sets);
	return ret;
}

/* Spreads an item over several sets.  Its own set is then the last of those. */
static int split(struct packer *packer, struct item *item)
{
	struct layout before = packer->layout;
	uint64_t sets = 0;

	for (unsigned int t = 0; t < item->nr_terms; t++) {
		int ret = place_term(packer, item, &item->terms[t]);
		uint32_t set;

		if (ret) {
			packer->layout = before;
			return ret;
		}
		set = packer->layout.slots[item->terms[t].index].set;
		sets |= set == PMC_SET_EVERY ? 0 : SET_BIT(set);
	}
	item->set = sets ? 63U - __builtin_clzll(sets) : PMC_SET_EVERY;
	item->is_split = sets & (sets - 1) &&
			 !(packer->targets->flags & PMC_PLAN_SHARE);
	return 0;
}

/*
 * Places @group when the lease may have several sets.  If fixed counters can
 * count all of it, it goes in PMC_SET_EVERY, and counts all the time.
 *
 * Otherwise its set gets its own copy even of an event that PMC_SET_EVERY has, so
 * that a ratio is of counts over the very same time.  Only if it would not fit
 * that way does it borrow those events, and only after that is it split.  It is
 * neither split nor taken off the fixed counters just to leave room.
 */
static int place_among_sets(struct packer *packer, const struct group *group)
{
	int ret;

	if (group->is_pinned)
		return place_in(packer, group, PMC_SET_EVERY, ANY_COST);
	if (packer->shares_all && group->end == group->first + 1 &&
	    group->first->is_metric)
		return split(packer, group->first);
	if (group->is_fixed) {
		ret = place_in(packer, group, PMC_SET_EVERY, ANY_COST);
		if (!lacked_room(packer, ret) || packer->was_for_room)
			return ret;
	}
	ret = place_anywhere(packer, group);
	packer->may_borrow = true;
	if (lacked_room(packer, ret))
		ret = place_anywhere(packer, group);
	if (lacked_room(packer, ret) && !packer->was_for_room &&
	    group->end == group->first + 1 && group->nr_terms > 1)
		ret = split(packer, group->first);
	packer->may_borrow = false;
	return ret;
}

static bool has_many_sets(const struct packer *packer)
{
	return packer->targets->flags & (PMC_PLAN_ROTATE | PMC_PLAN_SELECT);
}

static bool may_shrink(const struct packer *packer, const struct group *group)
{
	return group->is_optional || (packer->targets->flags & PMC_PLAN_SHRINK);
}

static bool may_leave_out(const struct packer *packer,
			  const struct group *group)
{
	if (packer->reason == PMC_REASON_HT_LEAK)
		return group->is_optional;
	/* Failing makes pack() begin again, without leaving room. */
	if (packer->was_for_room && has_many_sets(packer))
		return false;
	return packer->reason == PMC_REASON_NO_FIT && may_shrink(packer, group);
}

/* Takes one more @event into the members that say how hard @group is to place. */
static void note_event(struct group *group, const struct pmc_event *event)
{
	group->nr_terms++;
	for (int type = 0; type < PMC_MAX_CORE_TYPES; type++) {
		uint64_t counters = event->encoding[type].counters;
		int choices = __builtin_popcountll(counters);

		if (choices && choices < group->choices)
			group->choices = choices;
	}
	group->is_fixed &= fits_fixed(event);
}

static struct group group_of(struct item *first, struct item *end)
{
	struct group group = { .first = first,
			       .end = end,
			       .choices = INT_MAX,
			       .is_optional = true,
			       .is_fixed = true };

	for (const struct item *item = first; item < end; item++) {
		group.is_optional &= item->is_optional;
		group.is_pinned |= item->is_pinned;
		for (unsigned int t = 0; t < item->nr_terms; t++)
			note_event(&group, &item->terms[t].event);
	}
	return group;
}

/* As place_among_sets(), but parts a weak group that fits no set. */
static int place_or_part(struct packer *packer, const struct group *group)
{
	int ret = place_among_sets(packer, group);

	if (!lacked_room(packer, ret) || packer->was_for_room ||
	    !group->first->is_weak)
		return ret;
	for (struct item *item = group->first; item < group->end; item++) {
		struct group alone = group_of(item, item + 1);

		ret = alone.nr_terms ? place_among_sets(packer, &alone) : 0;
		if (ret)
			break;
	}
	return ret;
}

/*
 * Places @group, or leaves it out if that is allowed, with the reason in its
 * items.  Both of those return 0.
 */
static int place(struct packer *packer, const struct group *group)
{
	uint32_t own_set = group->first->own_set;
	int ret;

	/* A single set gets its first group, and all that are required, if at all possible. */
	if (!has_many_sets(packer))
		packer->keeps_room = packer->targets->wants_room &&
				     packer->layout.count &&
				     may_shrink(packer, group);
	if (own_set != PMC_SET_NONE)
		ret = place_in(packer, group, own_set, ANY_COST);
	else if (has_many_sets(packer))
		ret = place_or_part(packer, group);
	else
		ret = place_in(packer, group, 0, ANY_COST);
	if (!ret || !may_leave_out(packer, group))
		return ret;
	packer->last_error = ret;
	for (struct item *item = group->first; item < group->end; item++) {
		if (!item->nr_terms)
			continue;
		item->made_room = packer->was_for_room;
		item->why = strdup(pmc_error());
		if (!item->why)
			return pmci_fail_no_memory();
	}
	return 0;
}

/* Divides the items into @groups, and returns how many.  Empty ones are skipped. */
static size_t find_groups(const pmc_plan_t *plan, struct group *groups)
{
	struct item *item = plan->items, *end = item + plan->nr_items;
	size_t count = 0;

	while (item < end) {
		struct item *first = item;
		struct group group;

		do
			item++;
		while (item < end && item->is_joined);
		group = group_of(first, item);
		if (group.nr_terms)
			groups[count++] = group;
	}
	return count;
}

static int compare(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

/*
 * The order of placing for one set: optional groups last, and otherwise as the
 * user gave them.  Groups with a set of their own come before all the others.
 */
static int by_priority(const void *a, const void *b)
{
	const struct group *x = a, *y = b;

	if (x->first->own_set != y->first->own_set)
		return compare(x->first->own_set, y->first->own_set);
	if (x->is_optional != y->is_optional)
		return compare(x->is_optional, y->is_optional);
	return compare(x->first - y->first, 0);
}

/*
 * The order for several sets.  After the groups with a set of their own come
 * those that are pinned, those for the fixed counters, then the largest, then those with the fewest
 * counters to choose from.
 */
static int by_difficulty(const void *a, const void *b)
{
	const struct group *x = a, *y = b;

	if (x->first->own_set != PMC_SET_NONE ||
	    y->first->own_set != PMC_SET_NONE)
		return by_priority(a, b);
	if (x->is_pinned != y->is_pinned)
		return compare(y->is_pinned, x->is_pinned);
	if (x->is_fixed != y->is_fixed)
		return compare(y->is_fixed, x->is_fixed);
	if (x->nr_terms != y->nr_terms)
		return compare(y->nr_terms, x->nr_terms);
	if (x->choices != y->choices)
		return compare(x->choices, y->choices);
	return by_priority(a, b);
}

/*
 * Sorts and places the groups.  Leaving groups out must not empty the lease, or a
 * set of PMC_PLAN_OWN_SET.  If it does, this fails with the last one's error.
 */
static int place_all(struct packer *packer, struct group *groups, size_t count)
{
	qsort(groups, count, sizeof(*groups),
	      has_many_sets(packer) ? by_difficulty : by_priority);
	for (size_t i = 0; i < count; i++) {
		uint32_t own_set = groups[i].first->own_set;
		bool is_last = i + 1 == count ||
			       groups[i + 1].first->own_set != own_set;
		int ret = place(packer, &groups[i]);

		if (ret)
			return ret;
		if (is_last && (own_set == PMC_SET_NONE ?
					!packer->layout.count :
					packer->layout.nr_sets <= own_set))
			return packer->last_error;
	}
	return 0;
}

/* Undoes any earlier packing.  An item that this CPU lacks keeps its reason. */
static void clear_packing(pmc_plan_t *plan)
{
	plan->nr_events = plan->nr_sets = 0;
	for (unsigned int i = 0; i < plan->nr_items; i++) {
		struct item *item = &plan->items[i];

		item->set = PMC_SET_NONE;
		item->is_split = item->made_room = false;
		if (item->formula) {
			free(item->why);
			item->why = NULL;
		}
	}
}

/* Packs the groups anew, without leaving room. */
static int begin_again(struct packer *packer, struct group *groups,
		       size_t count, bool shares_all)
{
	clear_packing(packer->plan);
	*packer = (struct packer){ .plan = packer->plan,
				   .targets = packer->targets,
				   .shares_all = shares_all };
	return place_all(packer, groups, count);
}

static int pack(struct packer *packer, struct group *groups)
{
	pmc_plan_t *plan = packer->plan;
	const struct group all = { .first = plan->items,
				   .end = plan->items + plan->nr_items };
	const struct targets *targets = packer->targets;
	size_t count = find_groups(plan, groups);
	int ret;

	if (!count)
		return pmci_fail(
			EOPNOTSUPP, "%s",
			plan->nr_items && plan->items[0].why ?
				plan->items[0].why :
				"there is nothing to count; choose events that this CPU has, from 'pmcdev list'");
	if (plan->nr_own_sets > 1 && !has_many_sets(packer))
		return pmci_fail_literal(
			EINVAL,
			"there are several event sets, but only one can be counted here; give one");
	/* What fits in one set does not take turns just to leave room. */
	packer->keeps_room = targets->wants_room && !has_many_sets(packer);
	if (!plan->nr_own_sets && !place_in(packer, &all, 0, ANY_COST))
		return 0;
	packer->keeps_room = targets->wants_room;
	packer->shares_all = targets->flags & PMC_PLAN_SHARE;
	packer->ran_out = false;
	ret = place_all(packer, groups, count);
	/* One set needs that room, so the others may as well use it. */
	if (ret && packer->was_for_room && has_many_sets(packer))
		ret = begin_again(packer, groups, count, packer->shares_all);
	if (packer->ran_out && !packer->shares_all && has_many_sets(packer))
		ret = begin_again(packer, groups, count, true);
	return ret;
}

/* Makes the final layout the plan's events, and points each term at its event. */
static void commit_layout(struct packer *packer)
{
	pmc_plan_t *plan = packer->plan;

	write_events(packer, &packer->layout, PMC_SET_EVERY);
	for (unsigned int i = 0; i < plan->nr_items; i++) {
		struct item *item = &plan->items[i];

		if (item->set == PMC_SET_NONE)
			continue;
		if (plan->nr_sets == 1)
			item->set = 0;
		for (unsigned int t = 0; t < item->nr_terms; t++)
			item->terms[t].index =
				packer->position[item->terms[t].index];
	}
}

/* Whether the whole of the packed plan would be granted with room left. */
static bool can_leave_room(pmc_plan_t *plan, const struct targets *targets)
{
	uint32_t reason;

	plan->leaves_room = true;
	return !pmci_plan_try(plan, targets, &reason);
}

int pmci_plan_pack(pmc_plan_t *plan, const struct targets *targets)
{
	struct packer packer = { .plan = plan, .targets = targets };
	struct group *groups = calloc(plan->nr_items + 1, sizeof(*groups));
	int ret;

	if (!groups)
		return pmci_fail_no_memory();
	clear_packing(plan);
	ret = pack(&packer, groups);
	free(groups);
	if (ret) {
		clear_packing(plan);
		return ret;
	}
	commit_layout(&packer);
	plan->leaves_room = targets->wants_room &&
			    can_leave_room(plan, targets);
	return 0;
}
