/* SPDX-License-Identifier: MIT */
/*
 * The inside of a pmc_formula_t, which says what an event, a sum or a metric
 * comes to on this CPU: the events to count, and the arithmetic on their counts.
 * plan/ and handle/ use the calls here, as well as the public ones of
 * <pmcdev/event.h>.
 */
#ifndef PMCDEV_FORMULA_FORMULA_H
#define PMCDEV_FORMULA_FORMULA_H

#include <pmcdev/plan.h>

#include "event/event.h"
#include "metric/metric.h"
#include "metric/program.h"

#define FORMULA_CAVEATS_SIZE 4096

/* It owns what it points to, and does not change once it is built. */
struct pmc_formula {
	char name[PMC_NAME_SIZE];
	char unit[METRIC_UNIT_SIZE];
	char *definition; /* as written, for people to read */
	unsigned int nr_events;
	/* Their names, for pmc_event_parse().  @program uses the same indexes. */
	char events[PMC_MAX_EVENTS][PMC_NAME_SIZE];
	int64_t weights[PMC_SET_EVENTS]; /* in a sum; 0 in a metric */
	struct program program;
	bool is_estimate; /* even if its events are counted exactly */
	size_t caveats_size; /* the bytes of @caveats that are in use */
	char caveats[FORMULA_CAVEATS_SIZE]; /* sentences, each with its NUL */

	/* The rest is only for a metric. */
	char *threshold; /* a formula over metrics; empty if there is none */
	/* Those of them that are the vendor's, if this is not.  A blank follows each. */
	char vendors_names[8 * PMC_NAME_SIZE];
	const char *locator; /* in the vendor's table, or NULL */
	bool is_vendors;
	struct pmc_info info;
	enum cores cores; /* those that its events cover */
};

/* What a metric's formula is built for.  All zeros is pmc_formula_metric(). */
struct formula_use {
	/*
	 * A preset such as flops that is a sum with only positive weights stays one
	 * event of the formula, instead of being replaced by its parts.  That suits a
	 * pmc_counter_t, which has one total for such a preset.
	 */
	bool keeps_sums;
	/* The formula may have no event, or more than a set holds. */
	bool is_for_plan;
	/* From pmc_plan_outside().  Without it, the formula can have no outside event. */
	pmc_outside_counter_t *count_outside;
	void *outside_context;
	bool *lacks_outside; /* or NULL.  Set if an outside event cannot be counted */
};

/* The format of a reason why a formula cannot have the event %s. */
#define NO_CORE_EVENT "it needs '%s', which is not an event of this CPU's cores"

/* The name of a metric or a group, taken apart. */
struct metric_name {
	const char *typed; /* all of it, as in cpu_core/perf::retiring/u */
	char name[PMC_NAME_SIZE];
	enum cores cores;
	const char *modes; /* the end of @typed: ":u" or "u", or empty */
	bool is_vendors; /* it has VENDOR_PREFIX */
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

/* pmc_formula_metric(), for another @use. */
int pmci_formula_metric(const struct pmc_info *info, const char *name,
			const struct formula_use *use, pmc_formula_t **formula);

/*
 * Calls @visit for each name that pmc_metric_members() would list, if formulas are
 * built for this @use.  If @visit returns other than 0, so does this.
 */
int pmci_metric_members(const struct pmc_info *info, const char *name,
			const struct formula_use *use,
			int (*visit)(const char *member, void *context),
			void *context);

/* formula.c */

/*
 * Builds the formula of the metric that was @asked for, which must be in @metrics or
 * in the vendor's table.
 *
 * Returns 0, -EOPNOTSUPP if this CPU lacks its events, or another negative errno.
 * The caller frees *@formula, which is NULL after a failure, and does not point
 * into @metrics.
 */
int pmci_formula_of_metric(const struct pmc_info *info,
			   const struct metrics *metrics,
			   const struct metric_name *asked,
			   const struct formula_use *use,
			   pmc_formula_t **formula);

#endif /* PMCDEV_FORMULA_FORMULA_H */
