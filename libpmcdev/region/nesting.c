// SPDX-License-Identifier: MIT
/*
 * Opening and closing calls of regions, and adding each to its region's totals.
 * The general begin and end in region.c call this, and so do the hooks in
 * functions.c.  fast.c has its own copy for the usual case, which must agree with
 * this one.
 *
 * An open region holds the state of its own call and points to its parent, so
 * nesting needs no stack.  Only recursion does: when a region that is open begins
 * again, the state of its outer call is pushed on one.
 */
#include <sys/param.h>

#include "region/setup.h"
#include "region/thread.h"

/* What struct region held for a call, until the region began again inside it. */
struct outer_call {
	struct region *parent;
	uint32_t gaps;
	int64_t starts[];
};

static size_t outer_call_size(void)
{
	return sizeof(struct outer_call) +
	       pmci_regions.scheme.width * sizeof(int64_t);
}

static bool save_outer_call(struct nesting *nesting, struct region *region)
{
	struct outer_call *outer = pmci_stack_push(&nesting->outer_calls,
						   outer_call_size());

	if (!outer)
		return false;
	outer->parent = region->parent;
	outer->gaps = region->gaps;
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++)
		outer->starts[i] = region->open_counts[i].start;
	region->nr_outer_calls++;
	return true;
}

static void restore_outer_call(struct nesting *nesting, struct region *region)
{
	const struct outer_call *outer;

	nesting->outer_calls.used -= outer_call_size();
	outer = (struct outer_call *)(nesting->outer_calls.base +
				      nesting->outer_calls.used);
	region->parent = outer->parent;
	region->gaps = outer->gaps;
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++)
		region->open_counts[i].start = outer->starts[i];
	region->nr_outer_calls--;
}

bool pmci_nesting_enter(struct thread *thread, enum kind kind,
			struct region *region, const uint64_t *now)
{
	struct nesting *nesting = &thread->nestings[kind];

	if (region->parent && !save_outer_call(nesting, region))
		return false;
	region->parent = nesting->top;
	region->gaps = thread->gaps;
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++)
		region->open_counts[i].start = now[i];
	nesting->top = region;
	region->totals->begun++;
	return true;
}

uint32_t pmci_nesting_leave(struct thread *thread, enum kind kind,
			    const uint64_t *now)
{
	struct nesting *nesting = &thread->nestings[kind];
	struct region *region = nesting->top, *parent = region->parent;
	struct totals *totals = region->totals;
	uint32_t status = thread->status;

	if (!parent)
		return PMC_STATUS_INCOMPLETE;
	if (!status && region->gaps != thread->gaps)
		status = PMC_STATUS_PARTIAL;
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++) {
		struct open_count *count = &region->open_counts[i];
		struct sums *sums = &totals->sums[i];
		int64_t spent = pmcs_at_least_0(now[i] - count->start);

		/* The period needs the real time, and @now may be net counts. */
		if (!i)
			pmci_extend_period(totals,
					   thread->at_entry.ticks - spent,
					   thread->at_entry.ticks);
		parent->open_counts[i].nested += spent;
		sums->max = MAX(sums->max, spent);
		/*
		 * The outermost call will cover a recursive one, so that adds
		 * nothing to the inclusive sum.  It will also be counted as nested
		 * in the outer call, though it is this region's own work, so make
		 * up for that here.
		 */
		if (region->nr_outer_calls) {
			count->nested -= spent;
		} else {
			sums->inclusive += spent;
			sums->nested = count->nested;
		}
	}
	totals->status |= status;
	pmci_count_call(totals);
	nesting->top = parent;
	region->parent = NULL;
	if (region->nr_outer_calls)
		restore_outer_call(nesting, region);
	return status;
}

void pmci_nesting_abandon(struct thread *thread, enum kind kind,
			  const uint64_t *now)
{
	struct region *region = thread->nestings[kind].top;

	region->totals->unended++;
	region->totals->status |= PMC_STATUS_INCOMPLETE;
	pmci_nesting_leave(thread, kind, now);
}

/* Returns the counts that @kind goes by.  For functions those are always net. */
static const uint64_t *now_of(const struct thread *thread, enum kind kind,
			      const uint64_t *raw)
{
	if (kind == KIND_FUNCTION ||
	    (pmci_regions.filtered.ctl.flags & PMC_CONTROL_SUBTRACT))
		return thread->net_counts;
	return raw;
}

void pmci_nesting_abandon_all(struct thread *thread)
{
	uint64_t raw[MAX_WIDTH];

	pmci_thread_read(thread, raw);
	pmci_read_on_entry(thread, thread->calibrated[ENTRY_HOOK] ? ENTRY_HOOK :
								    ENTRY_NAME);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		while (thread->nestings[kind].top->parent)
			pmci_nesting_abandon(thread, kind,
					     now_of(thread, kind, raw));
	pmci_read_on_return(thread);
}

static void restart(struct thread *thread, enum kind kind, const uint64_t *now)
{
	const struct stack *outer_calls = &thread->nestings[kind].outer_calls;
	uint32_t width = pmci_regions.scheme.width;

	for (struct region *region = thread->store->tables[kind].first; region;
	     region = region->next) {
		pmci_region_zero(region);
		if (region->parent) {
			region->totals->begun = 1 + region->nr_outer_calls;
			region->totals->status = PMC_STATUS_INCOMPLETE;
		}
		region->gaps = 0;
		for (uint32_t i = 0; i < width; i++)
			region->open_counts[i].start = now[i];
	}
	for (size_t at = 0; at < outer_calls->used; at += outer_call_size()) {
		struct outer_call *outer =
			(struct outer_call *)(outer_calls->base + at);

		for (uint32_t i = 0; i < width; i++)
			outer->starts[i] = now[i];
	}
}

void pmci_nesting_restart(struct thread *thread)
{
	uint64_t raw[MAX_WIDTH];

	pmci_thread_read(thread, raw);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		restart(thread, kind, now_of(thread, kind, raw));
}
