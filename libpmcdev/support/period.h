/* SPDX-License-Identifier: MIT */
/*
 * The time that passes while any of several threads or processes is at work.
 * A rate over them is their work divided by that, not by the sum of their times.
 *
 * Of each thread we know when it began, when it ended, and how long it worked
 * in between.  That settles the answer unless threads overlap and also pause.
 * Then we cannot tell whether they paused together, and we estimate.
 */
#ifndef PMCDEV_PERIOD_H
#define PMCDEV_PERIOD_H

#include <stdbool.h>
#include <stdint.h>

/* In any one unit of time.  All zeros is the empty period. */
struct period {
	/* The latest stretch of threads that overlap. */
	uint64_t first, last;
	uint64_t busy; /* their times at work, summed */
	uint64_t longest; /* the greatest of those */
	uint64_t spans; /* their times from beginning to end, summed */

	/* With the stretches before it. */
	uint64_t begin;
	uint64_t earlier; /* the time that passed in those */
	uint64_t total; /* every thread's time at work, summed */
	uint64_t is_estimate;
};

/* Of one thread. */
struct period pmcs_period_of(uint64_t first, uint64_t last, uint64_t busy);
/* Adding them in the order of their beginnings gives the best result. */
void pmcs_period_add(struct period *to, struct period from);
/* The time that passed.  Sets *@is_estimate if it is one, and never clears it. */
uint64_t pmcs_period_length(const struct period *period, bool *is_estimate);

#endif /* PMCDEV_PERIOD_H */
