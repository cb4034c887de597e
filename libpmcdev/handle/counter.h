/* SPDX-License-Identifier: MIT */
/*
 * The inside of pmc_data_t, which is one reading, and of pmc_counter_t, which adds
 * up the intervals between readings.  The read path, reports and regions use this.
 * Neither type has a lock.
 *
 * These members of pmc_data_t need a word:
 *
 *	signature	identifies the event set; see pmci_signature()
 *	origin		identifies the thread, the handle and the selection of a set, so
 *			only readings with the same origin can be subtracted.  It is 0
 *			if the read failed
 *	ticks		the time-stamp counter
 *	counts[]	one for each term (see control.h)
 *
 * And these of pmc_counter_t:
 *
 *	first, last	when its first interval began and its last ended, in ticks
 *	ticks		the lengths of those intervals, summed
 *	period		a struct period for the counters that were merged into it
 *	absent		a bit for each event that regions leave out, as the CPU lacks it
 *	estimated	a bit for each event that this CPU can only estimate
 */
#ifndef PMCDEV_HANDLE_COUNTER_H
#define PMCDEV_HANDLE_COUNTER_H

#include "support/base.h"
#include "support/period.h"

/*
 * In a reading's status: its member "missed" is valid, as it is after a read by
 * ioctl.  That member grows while the thread runs with one of the set's events not
 * being counted.
 */
#define DATA_HAS_MISSED (1U << 29)

/* In a counter's member "unknown": the statistics that it cannot give. */
#define UNKNOWN_SPREAD (1U << 0) /* the minimum and the deviation */
#define UNKNOWN_MAX (1U << 1)

/*
 * Returns the bits of a lease's @status that make a count inexact, or 0.  A lease
 * that has ended, for whatever reason, counts no more, so that is incomplete too.
 */
static inline uint32_t pmci_inexact(uint32_t status)
{
	if (status & PMC_STATUS_INEXACT)
		return status & PMC_STATUS_INEXACT;
	return status & PMC_STATUS_ENDED ? PMC_STATUS_INCOMPLETE : 0;
}

/* counter.c */

/* Records when another thread's counts, which are being added to @counter, accrued. */
void pmci_counter_add_period(pmc_counter_t *counter, struct period period);

/*
 * Returns the seconds that a rate is divided by.  If the counter sums threads that
 * ran side by side, that is the time which passed, not the sum of their times.
 * Sets *@is_estimate if the result is an estimate, and never clears it.
 */
double pmci_counter_seconds(const pmc_counter_t *counter, bool *is_estimate);

/* counter_metric.c */

/* A metric's formula, and where a counter has the events that it needs. */
struct match {
	pmc_formula_t *formula;
	/* For each event of the formula, its number in the counter. */
	uint8_t events[PMC_SET_EVENTS];
};

/*
 * Looks up @metric, and finds its events in @counter.  Returns 0, -ENODATA if the
 * counter lacks one, or the error of the look-up.  The caller frees @match->formula
 * with pmc_formula_free(), even on failure.
 */
int pmci_counter_match(const pmc_counter_t *counter, const char *metric,
		       struct match *match);

/*
 * Computes a matched metric from the totals of @counter.  Returns as
 * pmc_counter_metric() does.  Sets *@is_estimate if the value is an estimate, and
 * never clears it.
 */
int pmci_counter_evaluate(const pmc_counter_t *counter,
			  const struct match *match, double *value,
			  bool *is_estimate);

#endif /* PMCDEV_HANDLE_COUNTER_H */
