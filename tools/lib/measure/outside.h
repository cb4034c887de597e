/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts the outside events of metrics, which no lease counts: a socket's, and those
 * of perf's msr PMU.  A plan asks for them through pmc_plan_outside().
 *
 * Call outside_offer() before adding metrics to the selection, which then has these
 * events too.  Before the results of each interval are worked out, set @interval.
 */
#ifndef TOOLS_LIB_MEASURE_OUTSIDE_H
#define TOOLS_LIB_MEASURE_OUTSIDE_H

#include "collector.h"

/* Begin with zeros. */
struct outside {
	struct selection *selection;
	bool has_socket_event; /* some metric has one */
	const struct interval *interval;
	bool rows_are_tasks; /* or else a row's id is one for kernel_counts_result() */

	/* The latest reason for refusing an event. */
	char why[2 * PMC_NAME_SIZE];
	bool has_clock; /* the time-stamp counter's rate is being measured */
};

/* @plan is that of the selection, or a trial for it. */
void outside_offer(struct outside *outside, struct selection *selection,
		   pmc_plan_t *plan);
/* Returns what the kernel's event @index of the selection counted for @row. */
struct pmc_result outside_kernel_result(const struct outside *outside,
					size_t index,
					const struct pmc_row *row);
/* The same for an event of the socket at index @socket, or of ALL_SOCKETS. */
struct pmc_result outside_socket_result(const struct outside *outside,
					enum socket_event event, int socket);

#endif /* TOOLS_LIB_MEASURE_OUTSIDE_H */
