/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What pmcdev stat --regions adds to its results, once it has loaded every report of
 * a run.
 */
#ifndef TOOLS_LIB_RESULTS_AMEND_H
#define TOOLS_LIB_RESULTS_AMEND_H

#include <pmcdev/plan.h>

#include "support/totals.h"

#include "results.h"

/*
 * Adds the events that another run of the same command has counted, and frees @from.
 * The calls and times stay those of @to.
 */
void results_join_run(struct results *to, struct results *from);

/* What the sockets counted while some thread had a region open. */
struct socket_count {
	enum kind kind;
	const char *
		region; /* its name, as the program gave it; NULL for the totals */
	const char *event, *unit;
	struct pmc_result result;
};

/* Does nothing if no report has that region. */
void results_add_socket_count(struct results *results,
			      const struct socket_count *count);

/*
 * Gives the totals and each region a metric, which is computed from their events. With
 * no @formula it is not counted.
 */
void results_add_metric(struct results *results, const char *name,
			const pmc_formula_t *formula);

#endif /* TOOLS_LIB_RESULTS_AMEND_H */
