/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads leases, whose counts are running totals, and works out what was counted in
 * each interval between two readings. It does that for the whole target and, if
 * asked, for each task or CPU. A target of cgroups is the sum of the tasks in them.
 */
#ifndef TOOLS_LIB_MEASURE_COLLECTOR_H
#define TOOLS_LIB_MEASURE_COLLECTOR_H

#include "leases.h"
#include "records.h"

/* What was counted between two calls of collector_sample(). */
struct interval {
	struct record *total; /* over all the leases; laid out as @rows are */
	/*
	 * By rising id, without the total. Under PMC_LEASE_MOVES a task has a row
	 * for each cgroup that it was in. The caller may change, sort or replace
	 * these.
	 */
	struct records rows;
	/*
	 * If the target is cgroups, a row for each, with all below it. Its id is one
	 * more than its index. Each task then has just one of @rows.
	 */
	struct records cgroups;
	uint64_t lost; /* rows for which the module's queue had no room */
	/*
	 * Its length, and its end since collector_start(), both without the pauses.
	 * Without that call they are 0.
	 */
	uint64_t elapsed, time;
	bool is_whole; /* it is from interval_add(), and so has all of the run so far */
};

struct collector {
	/* The caller sets these, and then calls collector_open(). */
	const struct leases *leases; /* there may be none */
	/* Or NULL. See sockets_latest() for their counts. */
	struct sockets *sockets;
	const struct cgroup_choice
		*cgroups; /* NULL unless they are the target */
	bool by_row; /* each task or CPU is wanted, and not only the total */
	/*
	 * If not NULL, this may add to each read of a lease, which begins with the
	 * total.
	 */
	void (*amend)(void *context, struct records *reading);
	void *context;

	struct interval interval; /* the latest */
	/* When the first interval began, and the latest ended. */
	uint64_t started, sampled;
	uint64_t paused_at; /* or 0 */
	bool has_lost_cgroup; /* see cgroup_was_replaced() */
	struct record *so_far; /* the running total at that end */

	struct records reading; /* a buffer for each read */
	/* The rows that were read since the latest interval. */
	struct records fetched;
	/* The live tasks or CPUs at its end, by rising id. */
	struct records previous;
	/* From a view: the highest id of a row at that time. */
	uint64_t last_old_id;
	uint64_t lost; /* rows, up to that time */
	/* What each cgroup, without those below it, and each task in one has gained since. */
	struct records cgroup_gains, task_gains;
};

/* @layout is RECORDS() or RECORDS_WITH_SPREADS() for the leases' events. */
void collector_open(struct collector *collector, struct records layout);
/*
 * Begins the first interval. Sockets cannot be stopped, so their counts begin here.
 */
void collector_start(struct collector *collector);
/* Stops the clock and the sockets' counts, or lets them go on. */
void collector_pause(struct collector *collector, bool is_paused);
/*
 * Empties the module's queues of exited and moved tasks, and keeps their rows for
 * the next interval. Call it when a lease polls POLLPRI. Returns whether any lease
 * still has a live task or CPU.
 */
bool collector_fetch(struct collector *collector);
/* Ends an interval and begins the next. The result lasts until the next call. */
struct interval *collector_sample(struct collector *collector);
void collector_close(struct collector *collector);

/* Adds @interval to @whole, which begins as zeros. */
void interval_add(struct interval *whole, const struct interval *interval);
void interval_free(struct interval *interval);

#endif /* TOOLS_LIB_MEASURE_COLLECTOR_H */
