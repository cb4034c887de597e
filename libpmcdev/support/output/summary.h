/* SPDX-License-Identifier: MIT */
/*
 * The table that shows regions to people.  A process prints its own through the
 * library, and pmcdev merge prints those of many, in this one layout.
 */
#ifndef PMCDEV_SUPPORT_OUTPUT_SUMMARY_H
#define PMCDEV_SUPPORT_OUTPUT_SUMMARY_H

#include "support/output/writer.h"

/* One line of the table: the calls, the time, an event or a metric of one region. */
struct pmcs_summary_line {
	const char *name, *unit;
	const char *flaw; /* the name of its status, or NULL if it is exact */
	double value; /* of a metric, which is shown in place of @sum */
	sum_t sum, exclusive, costliest_call;

	/* How the sum is spread, if it is over several reports. */
	sum_t min, max;
	const char *min_at, *max_at; /* the labels of those reports */
	double imbalance; /* how far @max is above the mean: 0.25 is 25% */

	/* Which of the numbers above are known. */
	bool has_value, has_sum, has_exclusive, has_costliest_call, has_spread;
};

/* Writes a whole row of the table. */
void pmcs_put_summary_line(struct pmcs_writer *writer,
			   const struct pmcs_summary_line *line);

#endif /* PMCDEV_SUPPORT_OUTPUT_SUMMARY_H */
