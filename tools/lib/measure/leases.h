/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes the leases for a selection of events, which events.h makes, and starts,
 * stops and releases them.
 */
#ifndef TOOLS_LIB_MEASURE_LEASES_H
#define TOOLS_LIB_MEASURE_LEASES_H

#include "../target.h"
#include "events.h"

/* How to ask. Only @target must be set. */
struct lease_options {
	struct target *target;
	pid_t child; /* runs the command, if that is the target */
	uint32_t flags; /* PMC_LEASE_*, besides those that the target implies */
	uint32_t plan_flags; /* for pmc_plan_take() */
	/* As in struct pmc_lease_request. */
	uint32_t slice_us, max_exited, stack_size;
	/* The name to hold the lease under, if not our own. */
	const char *holder;

	/*
	 * Returns the most general counters to use. It is asked before each
	 * attempt.
	 */
	int (*max_general)(int fd);

	/*
	 * For pmcdev record: the selection's events with their periods, which a
	 * plan would strip. These are asked for in its place, and edited to what
	 * was granted.
	 */
	struct pmc_event *sampled;

	/*
	 * With this we wait for counters that are busy, and say so unless
	 * @is_quiet. It sleeps until about @deadline, and returns false if we are
	 * to give up.
	 */
	bool (*pause)(void *context, uint64_t deadline);
	void *context;
	bool is_quiet;
};

/* One lease for each task of -p or -t, or else just one. All zeros is none. */
struct leases {
	int *fds;
	size_t count;
	size_t nr_events; /* in each of them */
	/*
	 * The first one's request, whose out_ members stay after a refusal or a
	 * release.
	 */
	struct pmc_lease_request request;
	uint32_t refusal; /* the PMC_REASON_* of whichever one was refused */
	size_t refused; /* and its index */
};

/*
 * Takes all the leases or none, so that two waiters cannot hold each other up for
 * ever. Returns 0, or a negative errno with the cause in pmc_error(). After a wait
 * that was given up, that is -EINTR.
 *
 * A task of -p or -t that has gone is dropped from the target, unless it is the last.
 *
 * Events that may be left out, or that take turns anyway, leave a counter to perf
 * and the NMI watchdog its own.
 */
int leases_take(struct leases *leases, struct selection *selection,
		const struct lease_options *options);
/* Starts or stops counting. This and the next do nothing to a revoked lease. */
void leases_enable(const struct leases *leases, bool on);
/* Chooses the set of events that counts, if they were taken with PMC_PLAN_SELECT. */
void leases_select(const struct leases *leases, uint32_t set);
/* Gives the counters back, and closes the descriptors. */
void leases_close(struct leases *leases);

#endif /* TOOLS_LIB_MEASURE_LEASES_H */
