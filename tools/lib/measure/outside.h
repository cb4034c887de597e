/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts the outside events of metrics, which no lease counts: a socket's, and those
 * of perf's msr PMU.  A plan asks for them through pmc_plan_outside().
 *
 * Call outside_offer() before adding metrics to the plan.  For each run, then call
 * outside_open(), outside_enable(), outside_read() at the end of each interval and
 * before its results are worked out, and outside_close().
 */
#ifndef TOOLS_LIB_MEASURE_OUTSIDE_H
#define TOOLS_LIB_MEASURE_OUTSIDE_H

#include "leases.h"

/* Begin with zeros. */
struct outside {
	/* The SOCKET_BIT() of each event that the metrics need, for the caller to open. */
	unsigned int socket_mask;
	const struct sockets *sockets; /* and then to set this */

	struct msr_event *msrs;
	size_t nr_msrs;
	/* The only row that has all of these events. */
	const struct pmc_row *total;
	/* The latest reason for refusing an event. */
	char why[2 * PMC_NAME_SIZE];
	bool has_clock; /* the time-stamp counter's rate is being measured */
};

void outside_offer(struct outside *outside, pmc_plan_t *plan);
/* @child runs the command.  What cannot be opened is reported as not counted. */
void outside_open(struct outside *outside, const struct target *target,
		  pid_t child, const struct leases *leases);
void outside_enable(struct outside *outside, bool on);
/* @total is the interval's row for the whole target. */
void outside_read(struct outside *outside, const struct pmc_row *total);
void outside_close(struct outside *outside);

#endif /* TOOLS_LIB_MEASURE_OUTSIDE_H */
