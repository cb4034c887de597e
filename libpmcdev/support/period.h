/* SPDX-License-Identifier: MIT */
/*
 * Works out how much time passes while any of several threads or processes is at
 * work.  A rate over them is their work divided by that time, not by the sum of
 * their own times.  Counters, regions and the commands that merge reports use
 * this.
 *
 * Of each thread we know when it began, when it ended, and how long it worked in
 * between.  That settles the answer unless threads overlap and also pause.  Then
 * we cannot tell whether they paused together, and we estimate.
 */
#ifndef PMCDEV_PERIOD_H
#define PMCDEV_PERIOD_H

#include <stdbool.h>
#include <stdint.h>

/*
 * The time that some threads cover.  A "stretch" is a run of threads that overlap
 * one another, and only the latest stretch is kept in detail.  Any unit of time
 * will do, if it is the same throughout.  All zeros is the empty period.
 */
struct period {
	/* The latest stretch, and its threads. */
	uint64_t first, last; /* when it begins and ends */
	uint64_t busy; /* their times at work, summed */
	uint64_t longest; /* the greatest of those times */
	uint64_t spans; /* their times from beginning to end, summed */

	/* All the stretches. */
	uint64_t begin; /* when the first one begins */
	uint64_t earlier; /* the time that passed in those before the latest */
	uint64_t total; /* every thread's time at work, summed */
	uint64_t is_estimate; /* not 0 if any of this was estimated */
};

/* The period of one thread, which worked for @busy between @first and @last. */
struct period pmcs_period_of(uint64_t first, uint64_t last, uint64_t busy);

/*
 * Adds the threads of @from to @to.  Adding periods in the order of their
 * beginnings gives the best result.
 */
void pmcs_period_add(struct period *to, struct period from);

/*
 * Returns the time that passed.  If that is an estimate it sets *@is_estimate,
 * which it never clears.
 */
uint64_t pmcs_period_length(const struct period *period, bool *is_estimate);

#endif /* PMCDEV_PERIOD_H */
