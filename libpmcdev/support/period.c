// SPDX-License-Identifier: MIT
/* Adding up the times at which threads work.  See period.h. */
#include <sys/param.h>

#include "support/period.h"

struct period pmcs_period_of(uint64_t first, uint64_t last, uint64_t busy)
{
	last = MAX(last, first + busy);
	return (struct period){
		.first = first,
		.last = last,
		.busy = busy,
		.longest = busy,
		.spans = last - first,
		.begin = first,
		.total = busy,
	};
}

/* Times are read a moment apart, and converted, so they never agree exactly. */
static bool is_within_a_percent(uint64_t greater, uint64_t lesser)
{
	return greater <= lesser + lesser / 100;
}

uint64_t pmcs_period_length(const struct period *period, bool *is_estimate)
{
	uint64_t span = period->last - period->first;
	uint64_t most = MIN(period->busy, span), likely;

	*is_estimate |= period->is_estimate;
	/*
	 * The stretch took at least @longest and at most @most.  The answer is
	 * certain if no thread paused, or if those two bounds meet.
	 */
	if (is_within_a_percent(period->spans, period->busy) ||
	    is_within_a_percent(most, period->longest))
		return period->earlier + most;

	/*
	 * Threads that overlap mostly work at the same time, as in a parallel
	 * loop.  So take the share of their spans that they worked, and apply it
	 * to the stretch.
	 */
	*is_estimate = true;
	likely = (uint64_t)((double)period->busy * (double)span /
			    (double)MAX(period->spans, span));
	return period->earlier + MIN(MAX(likely, period->longest), most);
}

/*
 * Makes one stretch of the whole period, as if it were a single thread that
 * paused.  Its length stays the same, but where its gaps were is forgotten.
 */
static struct period flatten(const struct period *period)
{
	bool is_estimate = false;
	struct period one =
		pmcs_period_of(period->begin, period->last,
			       pmcs_period_length(period, &is_estimate));

	one.total = period->total;
	one.is_estimate = is_estimate;
	return one;
}

void pmcs_period_add(struct period *to, struct period from)
{
	struct period early = from.begin < to->begin ? from : *to;
	struct period late = from.begin < to->begin ? *to : from;

	if (!to->total || !from.total) {
		*to = from.total ? from : *to;
		return;
	}
	if (late.begin >= early.last) {
		/* They do not overlap, so only the length of the earlier matters. */
		early = flatten(&early);
		*to = late;
		to->earlier += early.busy;
	} else {
		/*
		 * They overlap.  Only latest stretches can be joined, so a period
		 * is flattened if the overlap reaches into its earlier ones.
		 */
		if (late.earlier)
			late = flatten(&late);
		*to = late.first < early.first ? flatten(&early) : early;
		early.is_estimate = to->is_estimate;
		to->last = MAX(to->last, late.last);
		to->busy += late.busy;
		to->longest = MAX(to->longest, late.longest);
		to->spans += late.spans;
	}
	to->begin = early.begin;
	to->total = early.total + late.total;
	to->is_estimate = early.is_estimate | late.is_estimate;
}
