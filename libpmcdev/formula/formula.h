/* SPDX-License-Identifier: MIT */
/*
 * The inside of a pmc_formula_t, which says what an event, a sum or a metric
 * comes to on this CPU: the events to count, and the arithmetic on their counts.
 * plan/ and handle/ use the calls here, as well as the public ones of
 * <pmcdev/event.h>.
 */
#ifndef PMCDEV_FORMULA_FORMULA_H
#define PMCDEV_FORMULA_FORMULA_H

#include "event/event.h"
#include "metric/metric.h"
#include "metric/program.h"

#define FORMULA_CAVEATS_SIZE 4096

/* It is one allocation, and does not change once it is built. */
struct pmc_formula {
	char name[PMC_NAME_SIZE];
	char unit[METRIC_UNIT_SIZE];
	char definition[FORMULA_TEXT_SIZE]; /* as written, for people to read */
	unsigned int nr_events;
	/* Their names, for pmc_event_parse().  @program uses the same indexes. */
	char events[PMC_SET_EVENTS][PMC_NAME_SIZE];
	int64_t weights[PMC_SET_EVENTS]; /* in a sum; 0 in a metric */
	struct program program;
	bool is_estimate; /* even if its events are counted exactly */
	size_t caveats_size; /* the bytes of @caveats that are in use */
	char caveats[FORMULA_CAVEATS_SIZE]; /* sentences, each with its NUL */
};

/* cores.c */

/*
 * Returns the text that replaces all the formulas of @metric on these @cores, or
 * NULL if there is none.  A metric from a user's file is never replaced.
 */
const char *pmci_core_formula(const struct pmc_info *info, enum cores cores,
			      const struct metric *metric);

/* caveat.c */

/*
 * Adds the caveats that @preset has on these @cores, and marks @formula as an
 * estimate if the preset is one.  @preset may be NULL.  Returns 0, or -EINVAL if
 * there is no room for them.
 */
int pmci_formula_add_caveats(pmc_formula_t *formula,
			     const struct pmc_info *info, enum cores cores,
			     const struct preset *preset);

/* Whether @sentence is one of the formula's caveats. */
bool pmci_formula_has_caveat(const pmc_formula_t *formula,
			     const char *sentence);

/* metric.c */

/*
 * pmc_formula_metric(), with a choice.  With @keeps_sums, a preset such as flops
 * that is a sum with only positive weights stays one event of the formula,
 * instead of being replaced by its parts.  That suits a pmc_counter_t, which has
 * one total for such a preset.
 */
int pmci_formula_metric(const struct pmc_info *info, const char *name,
			bool keeps_sums, pmc_formula_t **formula);

/* formula.c */

/*
 * Builds the formula of @metric, which may use the others in @metrics.  @typed is
 * its name as the user gave it, with any mode suffix, and @keeps_sums is as
 * above.
 *
 * Returns 0, -EOPNOTSUPP if this CPU lacks its events, or another negative errno.
 * The caller frees *@formula, which is NULL after a failure, and does not point
 * into @metrics.
 */
int pmci_formula_of_metric(const struct pmc_info *info,
			   const struct metrics *metrics,
			   const struct metric *metric, const char *typed,
			   bool keeps_sums, pmc_formula_t **formula);

#endif /* PMCDEV_FORMULA_FORMULA_H */
