// SPDX-License-Identifier: MIT
/*
 * Nesting. An open region holds its own call's state and points to its parent,
 * so there is a stack only for the outer calls of one that recurs.
 */
#include <sys/param.h>

#include "region/region.h"

struct spill {
	struct region *parent;
	uint32_t gaps;
	int64_t starts[];
};

static size_t spill_size(void)
{
	return sizeof(struct spill) +
	       pmci_regions.scheme.width * sizeof(int64_t);
}

static bool spill(struct track *track, struct region *region)
{
	struct spill *spill = pmci_stack_push(&track->spills, spill_size());

	if (!spill)
		return false;
	spill->parent = region->parent;
	spill->gaps = region->gaps;
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++)
		spill->starts[i] = region->cells[i].start;
	region->spills++;
	return true;
}

static void unspill(struct track *track, struct region *region)
{
	const struct spill *spill;

	track->spills.used -= spill_size();
	spill = (struct spill *)(track->spills.base + track->spills.used);
	region->parent = spill->parent;
	region->gaps = spill->gaps;
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++)
		region->cells[i].start = spill->starts[i];
	region->spills--;
}

bool pmci_track_enter(struct thread *thread, enum kind kind,
		      struct region *region, const uint64_t *now)
{
	struct track *track = &thread->tracks[kind];

	if (region->parent && !spill(track, region))
		return false;
	region->parent = track->top;
	region->gaps = thread->gaps;
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++)
		region->cells[i].start = now[i];
	track->top = region;
	region->totals->begun++;
	return true;
}

/* Ends the innermost call, and returns its status. */
uint32_t pmci_track_leave(struct thread *thread, enum kind kind,
			  const uint64_t *now)
{
	struct track *track = &thread->tracks[kind];
	struct region *region = track->top, *parent = region->parent;
	struct totals *totals = region->totals;
	uint32_t status = thread->status;

	if (!parent)
		return PMC_STATUS_INCOMPLETE;
	if (!status && region->gaps != thread->gaps)
		status = PMC_STATUS_PARTIAL;
	for (uint32_t i = 0; i < pmci_regions.scheme.width; i++) {
		struct cell *cell = &region->cells[i];
		struct sums *sums = &totals->sums[i];
		int64_t spent = pmcs_at_least_0(now[i] - cell->start);

		/* Not by @now, which may be the clock that stands still. */
		if (!i)
			pmci_note_call(totals, thread->arrival.ticks - spent,
				       thread->arrival.ticks);
		parent->cells[i].nested += spent;
		sums->max = MAX(sums->max, spent);
		/* A recursive call gives back what its callers seemed to take. */
		if (region->spills) {
			cell->nested -= spent;
		} else {
			sums->inclusive += spent;
			sums->nested = cell->nested;
		}
	}
	totals->status |= status;
	pmci_count_call(totals);
	track->top = parent;
	region->parent = NULL;
	if (region->spills)
		unspill(track, region);
	return status;
}

/* Ends a call that the program never ended. */
void pmci_track_abandon(struct thread *thread, enum kind kind,
			const uint64_t *now)
{
	struct region *region = thread->tracks[kind].top;

	region->totals->unended++;
	region->totals->status |= PMC_STATUS_INCOMPLETE;
	pmci_track_leave(thread, kind, now);
}

/* Functions always go by the thread's clock. */
static const uint64_t *now_of(const struct thread *thread, enum kind kind,
			      const uint64_t *raw)
{
	if (kind == KIND_FUNCTION ||
	    (pmci_regions.choice.ctl.flags & PMC_CONTROL_SUBTRACT))
		return thread->clock;
	return raw;
}

void pmci_tracks_unwind(struct thread *thread)
{
	uint64_t raw[MAX_WIDTH];

	pmci_thread_read(thread, raw);
	pmci_thread_arrive(thread, thread->calibrated[DOOR_HOOK] ? DOOR_HOOK :
								   DOOR_NAME);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		while (thread->tracks[kind].top->parent)
			pmci_track_abandon(thread, kind,
					   now_of(thread, kind, raw));
	pmci_thread_depart(thread);
}

static void restart(struct thread *thread, enum kind kind, const uint64_t *now)
{
	const struct stack *spills = &thread->tracks[kind].spills;
	uint32_t width = pmci_regions.scheme.width;

	for (struct region *region = thread->ledger->tables[kind].first; region;
	     region = region->next) {
		pmci_region_zero(region);
		if (region->parent) {
			region->totals->begun = 1 + region->spills;
			region->totals->status = PMC_STATUS_INCOMPLETE;
		}
		region->gaps = 0;
		for (uint32_t i = 0; i < width; i++)
			region->cells[i].start = now[i];
	}
	for (size_t at = 0; at < spills->used; at += spill_size()) {
		struct spill *spill = (struct spill *)(spills->base + at);

		for (uint32_t i = 0; i < width; i++)
			spill->starts[i] = now[i];
	}
}

/* In a forked child: no totals, and what is open counts from here. */
void pmci_tracks_restart(struct thread *thread)
{
	uint64_t raw[MAX_WIDTH];

	pmci_thread_read(thread, raw);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		restart(thread, kind, now_of(thread, kind, raw));
}
