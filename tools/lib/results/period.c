// SPDX-License-Identifier: GPL-2.0
/*
 * The time that passed in a region, over threads and reports.  Every stretch is
 * kept, so that the order in which reports are merged does not matter.
 */
#include "data.h"

static int by_beginning(const void *a, const void *b)
{
	const struct period *x = a, *y = b;

	return (x->first > y->first) - (x->first < y->first);
}

void periods_settle(struct periods *periods)
{
	size_t kept = 0;

	if (periods->count < 2)
		return;
	qsort(periods->at, periods->count, sizeof(*periods->at), by_beginning);
	for (size_t i = 1; i < periods->count; i++)
		if (periods->at[i].first < periods->at[kept].last)
			pmcs_period_add(&periods->at[kept], periods->at[i]);
		else
			periods->at[++kept] = periods->at[i];
	periods->count = kept + 1;
}

void periods_add(struct periods *periods, struct period period)
{
	if (!period.total)
		return;
	if (periods->count == periods->capacity) {
		periods_settle(periods);
		periods->capacity = 2 * periods->count + 1;
		periods->at = must_realloc(periods->at, periods->capacity,
					   sizeof(period));
	}
	periods->at[periods->count++] = period;
}

double periods_seconds(const struct periods *periods, bool *is_estimate)
{
	double passed = 0;

	/* That changes their order, and not their meaning. */
	periods_settle((struct periods *)periods);
	for (size_t i = 0; i < periods->count; i++)
		passed += (double)pmcs_period_length(&periods->at[i],
						     is_estimate);
	return passed / NS_PER_S;
}
