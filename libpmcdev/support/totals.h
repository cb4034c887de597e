/* SPDX-License-Identifier: MIT */
/*
 * A region's totals, and the memory in which "pmcdev stat --regions" finds them.
 *
 * That command must have every finished region of a process that is killed, or
 * leaves by _exit() or exec.  So it listens on an abstract socket, which needs
 * no rights to any file, and names that in COLLECTOR_VARIABLE.  At its first
 * region a process connects, and sends the token with a memfd and, if it has
 * one, its lease.  From then on it keeps its totals in the memfd, which the
 * command reads when the process has gone.
 *
 * The memfd holds a struct shared_head, then the text of a JSON report that has
 * no counts yet, and from @blocks to @end a run of blocks.  Each block holds
 * records of one thread.  Nothing in it is a pointer that a reader needs.
 */
#ifndef PMCDEV_TOTALS_H
#define PMCDEV_TOTALS_H

#include "support/base.h"
#include "support/period.h"

/* What PMC_IOC_READ gives for one task, or for a lease's total. */
struct lease_record {
	struct pmc_row row;
	struct pmc_value values[PMC_MAX_EVENTS];
};

/* A thread measures the time, in ticks, and then the events. */
#define MAX_WIDTH (1 + PMC_SET_EVENTS)

/* Of the time or one event.  Signed, as CPUs' clocks may disagree. */
struct sums {
	int64_t inclusive, max;
	int64_t nested; /* the part that other regions took */
};

/* A region's finished calls in one thread.  Only that thread writes here. */
struct totals {
	uint64_t begun;
	uint64_t calls; /* that have ended; written after their sums */
	uint64_t unended; /* those of them that we had to end */
	uint64_t threads; /* that were added up here; 0 for a thread's own */
	uint32_t status;
	/* In ticks.  A thread's own has only @first and @last. */
	struct period period;
	struct sums sums[];
};

static inline size_t pmcs_totals_size(uint32_t width)
{
	return sizeof(struct totals) + width * sizeof(struct sums);
}

static inline struct period pmcs_totals_period(const struct totals *totals)
{
	if (totals->threads)
		return totals->period;
	return pmcs_period_of(totals->period.first, totals->period.last,
			      pmcs_at_least_0(totals->sums[0].inclusive));
}

/* The calls that the program has not ended.  Their thread may be ending one. */
static inline uint64_t pmcs_totals_open(const struct totals *totals)
{
	return totals->unended + pmcs_at_least_0(totals->begun - totals->calls);
}

enum kind {
	KIND_REGION,
	KIND_FUNCTION,
	NR_KINDS,
};

static inline const char *pmcs_kind_name(enum kind kind)
{
	return kind == KIND_FUNCTION ? "function" : "region";
}

/*
 * "LAYOUT UID NAME TOKEN".  The first rises with any change to this file, and a
 * library that has another writes its report to PMC_OUTPUT instead.  NAME is the
 * socket's, and is also part of the PMC_OUTPUT that the command sets.
 */
#define COLLECTOR_VARIABLE "PMC_COLLECTOR"
#define COLLECTOR_LAYOUT 1
#define COLLECTOR_TOKEN_SIZE 32

struct collector_address {
	unsigned int uid;
	char name[64];
	char token[COLLECTOR_TOKEN_SIZE + 1];
};

/* What stays the same while a process counts. */
struct scheme {
	uint32_t width; /* the sums that a region has */
	/* By event as asked for: its place among those, or 0 if it has none. */
	uint8_t sums_of[PMC_SET_EVENTS];
	uint64_t started; /* in ticks */
	uint64_t start_us; /* the time of day then */
	struct lease_record before; /* the lease's total then */
};

/* Calls to begin or end a region that were refused. */
struct failures {
	uint64_t count;
	char first[PMC_MESSAGE_SIZE];
};

/* What both the library and the command say of those. */
#define FAILURES_NOTE "%" PRIu64 " of the calls failed, first: %s"
#define LOST_REMEDY \
	"after a signal, _exit(), exec or a failed write there is no report, so run it under 'pmcdev stat --regions', or call pmc_region_finish() first"

struct shared_head {
	uint64_t blocks, end; /* offsets in the memfd */
	uint64_t exited; /* when it reached exit(), in ticks; else 0 */
	struct lease_record after; /* the lease's total then, if @has_after */
	uint32_t has_after;
	int32_t exit_status; /* or -1 */
	uint32_t is_adding; /* a thread's totals are in two places */
	struct scheme scheme;
	pmc_counter_t
		counted; /* the events that have sums, and the lease's terms */
	struct failures failures;
	char trouble[PMC_MESSAGE_SIZE]; /* a note on reading the counts */
	char preface[];
};

#define SHARED_BLOCK_MAX (1 << 20)

struct shared_block {
	uint32_t size; /* in bytes, with this header */
	uint32_t used; /* likewise; 0 while it is free */
	int32_t thread; /* -1 for the sum of the threads that are not kept apart */
	int32_t tid;
	struct shared_block *next;
};

/* Followed by a struct totals, the name, and the name of a function's file. */
struct shared_record {
	uint32_t size; /* with all those; a multiple of 8 */
	uint32_t kind;
	uint64_t address; /* of a function, in its file */
};

/*
 * A lease counts terms, of which each of a counter's events is a weighted sum.
 * This takes a count for each of the terms, and gives one for each of the events.
 */
void pmcs_sum_terms(const pmc_counter_t *counter, const uint64_t *terms,
		    uint64_t *events);
/* Sets the counter's totals and status to what the lease has gained. */
void pmcs_counter_of_records(pmc_counter_t *counter,
			     const struct lease_record *before,
			     const struct lease_record *now);

#endif /* PMCDEV_TOTALS_H */
