/* SPDX-License-Identifier: GPL-2.0 */
/* perf's events in a storm: opening them, and judging what they count. */
#ifndef SOAK_STORM_PERF_H
#define SOAK_STORM_PERF_H

#include "lib/perf.h"
#include "storm.h"

#define MAX_PERF_EVENTS 6

/* As read() gives it. */
struct perf_reading {
	uint64_t count, enabled, running;
};

struct perf_event {
	int fd;
	bool branches; /* or else instructions */
	bool pinned;
	struct perf_reading last;
};

/* The events of one act. They start and stop together. */
struct perf_set {
	struct perf_event at[MAX_PERF_EVENTS];
	unsigned int nr;
	int cpu; /* they count every task there; if -1, the caller anywhere */
	bool grouped;
	bool inherited;
	struct perf_event_mmap_page *ring; /* of the first, if it samples */
	uint64_t period, nr_samples;
	bool throttled; /* perf has stopped it for sampling too often */
	bool spent; /* a pinned event has found no counter */
	unsigned int hotplugs,
		suspends; /* the board's, before they were opened */
};

/* What one run of the loop has shown. */
struct perf_outcome {
	bool exact; /* some event was checked, and ran all of the time */
	bool rotated; /* some event ran for a part of it */
	bool sampled; /* and the signal for it came */
};

static inline struct perf_set perf_empty_set(void)
{
	return (struct perf_set){ .cpu = -1,
				  .hotplugs = board->hotplugs,
				  .suspends = board->suspends };
}

/* A stopped event on user mode, for the caller to add to. */
struct perf_event_attr perf_describe(bool branches);

/* False if it was refused for a reason that the storm explains. */
bool perf_add(struct perf_set *set, struct perf_event_attr attr);
void perf_map_ring(struct perf_set *set);
void perf_close(struct perf_set *set);

/* Has the events count a loop of @length instructions, and checks them. */
struct perf_outcome perf_count(struct perf_set *set, unsigned long length);

#endif /* SOAK_STORM_PERF_H */
