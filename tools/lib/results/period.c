// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the periods in which a scope's threads were at work, so that a rate can
 * be divided by the time that really passed.  Every stretch is kept, not only
 * the latest as in a struct period, so the order in which reports are merged
 * does not matter.  scope.h describes each call.
 */
#include "scope.h"

static int by_beginning(const void *a, const void *b)
{
	const struct period *x = a, *y = b;

	return (x->first > y->first) - (x->first < y->first);
}

void periods_normalize(struct periods *periods)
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
		periods_normalize(periods);
		periods->capacity = 2 * periods->count + 1;
		periods->at = must_realloc(periods->at, periods->capacity,
					   sizeof(period));
	}
	periods->at[periods->count++] = period;
}

double periods_seconds(const struct periods *periods, bool *is_estimate)
{
	double passed = 0;

	/* This changes how the periods are stored, but not what they say. */
	periods_normalize((struct periods *)periods);
	for (size_t i = 0; i < periods->count; i++)
		passed += (double)pmcs_period_length(&periods->at[i],
						     is_estimate);
	return passed / NS_PER_S;
}
