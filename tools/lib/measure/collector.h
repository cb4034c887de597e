/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads leases, whose counts are running totals, and works out what was counted in
 * each interval between two readings. It does that for the whole target and, if
 * asked, for each task or CPU.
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
	uint64_t lost; /* rows for which the module's queue had no room */
	/*
	 * Its length, and its end since collector_start(). Without that call both
	 * are 0.
	 */
	uint64_t elapsed, time;
};

struct collector {
	/* The caller sets these, and then calls collector_open(). */
	const struct leases *leases; /* there may be none */
	/* Or NULL. See sockets_latest() for their counts. */
	struct sockets *sockets;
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
	struct record *so_far; /* the running total at that end */

	struct records reading; /* a buffer for each read */
	/* The rows that were read since the latest interval. */
	struct records fetched;
	/* The live tasks or CPUs at its end, by rising id. */
	struct records previous;
	/* From a view: the highest id of a row at that time. */
	uint64_t last_old_id;
	uint64_t lost; /* rows, up to that time */
};

/* @layout is RECORDS() or RECORDS_WITH_SPREADS() for the leases' events. */
void collector_open(struct collector *collector, struct records layout);
/*
 * Begins the first interval. Sockets cannot be stopped, so their counts begin here.
 */
void collector_start(struct collector *collector);
/*
 * Empties the module's queues of exited and moved tasks, and keeps their rows for
 * the next interval. Call it when a lease polls POLLPRI. Returns whether any lease
 * still has a live task or CPU.
 */
bool collector_fetch(struct collector *collector);
/* Ends an interval and begins the next. The result lasts until the next call. */
struct interval *collector_sample(struct collector *collector);
void collector_close(struct collector *collector);

#endif /* TOOLS_LIB_MEASURE_COLLECTOR_H */
