/* SPDX-License-Identifier: MIT */
/*
 * A region's totals, and the shared memory in which "pmcdev stat --regions" finds
 * them.  The library writes that memory in region/share.c, and the command reads
 * it.
 *
 * The command must get every finished call of a process that is killed, or leaves
 * by _exit() or exec.  So it listens on an abstract socket, which needs no rights
 * to any file, and names that in COLLECTOR_VARIABLE.  At its first region a process
 * connects, and sends the variable's token together with a memfd and, if it has
 * one, the descriptor of its lease.  From then on it keeps its totals in the memfd,
 * which the command reads when the process has gone.
 *
 * The memfd begins with a struct shared_head.  From offset @blocks to offset @end
 * it then holds a series of struct shared_block, each followed by records of one
 * thread.  The command never needs to follow a pointer in it.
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

/* The most values that a region measures: the time, in ticks, and then each event. */
#define MAX_WIDTH (1 + PMC_SET_EVENTS)

/*
 * A region's sums for the time, or for one event.  They are signed because the
 * time-stamp counters of CPUs may disagree.
 */
struct sums {
	/* The total over all calls, and the most that one call took. */
	int64_t inclusive, max;
	int64_t nested; /* the part of @inclusive that nested regions took */
};

/*
 * A region's calls in one thread.  Only that thread writes here, without a lock.
 * The totals that sum several exited threads are under the library's regions lock.
 */
struct totals {
	uint64_t begun;
	uint64_t calls; /* calls that have ended; written after their sums */
	uint64_t unended; /* those that the library ended, not the program */
	uint64_t threads; /* how many were summed here; 0 in a thread's own */
	uint32_t status;
	/*
	 * When the calls ran, in ticks.  A thread's own totals fill in only @first
	 * and @last, so read this through pmcs_totals_period().
	 */
	struct period period;
	struct sums sums[];
};

/* Returns the size of a struct totals that has @width sums. */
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

/*
 * Returns the number of calls that the program has not ended.  If their thread is
 * running, @calls may have been read later than @begun, and be the greater.
 */
static inline uint64_t pmcs_totals_open(const struct totals *totals)
{
	return totals->unended + pmcs_at_least_0(totals->begun - totals->calls);
}

enum kind {
	/* A thread's own: the program named it, or -finstrument-functions made it. */
	KIND_REGION,
	KIND_FUNCTION,
	NR_KINDS,
	/* A region of the whole process, and one thread's share of such a region. */
	KIND_PROCESS = NR_KINDS,
	KIND_SHARE,
};

static inline const char *pmcs_kind_name(enum kind kind)
{
	switch (kind) {
	case KIND_FUNCTION:
		return "function";
	case KIND_PROCESS:
		return "process";
	case KIND_SHARE:
		return "share";
	default:
		return "region";
	}
}

/* What a table calls it. */
static inline const char *pmcs_kind_title(enum kind kind)
{
	return kind >= KIND_PROCESS ? "whole-process region" :
				      pmcs_kind_name(kind);
}

/*
 * The variable's value is "LAYOUT UID NAME TOKEN MARKS".  LAYOUT is the command's
 * COLLECTOR_LAYOUT, which must rise with any change to the structs in this file.  A
 * library that has another number writes its report to PMC_OUTPUT instead.  UID is
 * the user that listens, and TOKEN is what a process must send to be accepted.
 * NAME is the socket's name, and is also part of the PMC_OUTPUT that the command
 * sets.  MARKS is 1 if the command wants to hear of each begin and end, or else 0.
 */
#define COLLECTOR_VARIABLE "PMC_COLLECTOR"
#define COLLECTOR_LAYOUT 2
#define COLLECTOR_TOKEN_SIZE 32

struct collector_address {
	unsigned int uid;
	char name[64];
	char token[COLLECTOR_TOKEN_SIZE + 1];
	char marks; /* '1' or '0' */
};

enum mark {
	MARK_BEGIN,
	MARK_END,
};

/*
 * Only the command can read the sockets' counters.  For that a process connects anew
 * at each begin and end, sends this with the region's name after it, and waits until
 * the command hangs up.  A begin with no name stands for the process itself.
 */
struct mark_message {
	char token[COLLECTOR_TOKEN_SIZE];
	uint8_t mark; /* MARK_* */
	uint8_t kind; /* KIND_REGION or KIND_PROCESS */
};

/*
 * What is needed to interpret a process's totals: which sums each region has, and
 * when counting began.  It is constant once regions are set up.
 */
struct scheme {
	uint32_t width; /* how many sums each region has, the time included */
	/*
	 * For each event that the user asked for, its index among those sums.  It
	 * is 0, the index of the time, if the event is not counted.
	 */
	uint8_t sums_of[PMC_SET_EVENTS];
	uint64_t started; /* when regions were set up, in ticks */
	uint64_t start_us; /* the same, in microseconds since 1970 */
	struct lease_record before; /* the lease's total then */
};

/* Calls to begin or end a region that were refused. */
struct failures {
	uint64_t count;
	/* What pmc_error() said of the first one. */
	char first[PMC_MESSAGE_SIZE];
};

/*
 * Texts that both the library and the command put in notes: about failed calls, and
 * about processes that ended without a report.
 */
#define FAILURES_NOTE "%" PRIu64 " of the calls failed, first: %s"
#define LOST_REMEDY \
	"after a signal, _exit(), exec or a failed write there is no report, so run it under 'pmcdev stat --regions', or call pmc_region_finish() first"

/* The start of the memfd.  The library writes it under its regions lock. */
struct shared_head {
	uint64_t blocks, end; /* where the blocks begin and end in the memfd */
	uint64_t exited; /* when the process reached exit(), in ticks; else 0 */
	struct lease_record after; /* the lease's total then, if @has_after */
	uint32_t has_after;
	int32_t exit_status; /* or -1 */
	/*
	 * Set while an exited thread's totals are being added to the sum of exited
	 * threads.  If the process dies then, they may be counted twice.
	 */
	uint32_t is_adding;
	struct scheme scheme;
	/* Describes the events that have sums, and the lease's terms for them. */
	pmc_counter_t counted;
	struct failures failures;
	/* A note for the report, if reading the counts failed or is slow. */
	char trouble[PMC_MESSAGE_SIZE];
	char advice[PMC_MESSAGE_SIZE]; /* another, which is written at exit() */
	/* The command wants to hear of each mark, and so far it has. */
	uint32_t announces;
	/*
	 * The process's report in JSON, with no counts, for the command to
	 * complete.
	 */
	char preface[];
};

#define SHARED_BLOCK_MAX (1 << 20)

/* The header of a block, which holds records of one thread. */
struct shared_block {
	uint32_t size; /* in bytes, with this header */
	uint32_t used; /* bytes in use, with this header; 0 if it is free */
	/* The thread's number, or -1 for the sum of exited threads. */
	int32_t thread;
	int32_t tid;
	/* Only for the library's own lists. */
	struct shared_block *next;
};

/*
 * One region in a block.  It is followed by a struct totals and two strings: the
 * region's name, and the name of its file, which is empty unless it is a function.
 */
struct shared_record {
	uint32_t size; /* with all that follows; a multiple of 8 */
	uint32_t kind;
	uint64_t address; /* of a function, in its file */
};

/*
 * The events of a lease are called terms, and each event of a counter is a weighted
 * sum of them.  Given a count for each term in @terms, this puts one for each event
 * of @counter in @events.
 */
void pmcs_sum_terms(const pmc_counter_t *counter, const uint64_t *terms,
		    uint64_t *events);
/*
 * Sets the totals and status of @counter, which must be of the lease's first set,
 * to what the lease counted between the readings @before and @now.
 */
void pmcs_counter_of_records(pmc_counter_t *counter,
			     const struct lease_record *before,
			     const struct lease_record *now);

#endif /* PMCDEV_TOTALS_H */
