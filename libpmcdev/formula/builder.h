/* SPDX-License-Identifier: MIT */
/* What the files that build a formula share.  formula.h has the rest. */
#ifndef PMCDEV_FORMULA_BUILDER_H
#define PMCDEV_FORMULA_BUILDER_H

#include "event/vendor.h"
#include "formula/formula.h"

/*
 * The state of one level of expansion.  pmci_add_name() makes a copy for each name,
 * so that a name's own cores and modes apply only to what it expands to.
 */
struct builder {
	const struct pmc_info *info;
	const struct metrics *metrics; /* NULL when building a sum */
	pmc_formula_t *formula;
	struct formula_use use;
	enum cores cores; /* that every event must cover */
	uint32_t modes; /* PMC_EVENT_*, for events that name none */
	unsigned int depth;
	/* Of our metrics' formulas and of the vendor's, at all depths. */
	unsigned int *tries;
	bool in_vendors; /* the definition at this level is a vendor's */
	/* The definition that was finished last.  In the end, the outermost one. */
	const char *text;
};

/* How far a formula had got, to go back to when an alternative fails. */
struct checkpoint {
	struct program_mark program;
	unsigned int nr_events;
	size_t caveats_size;
	bool is_estimate;
};

static inline struct checkpoint checkpoint_of(const pmc_formula_t *formula)
{
	return (struct checkpoint){ pmci_program_mark(&formula->program),
				    formula->nr_events, formula->caveats_size,
				    formula->is_estimate };
}

static inline void roll_back(pmc_formula_t *formula,
			     struct checkpoint checkpoint)
{
	pmci_program_cut(&formula->program, checkpoint.program);
	formula->nr_events = checkpoint.nr_events;
	formula->caveats_size = checkpoint.caveats_size;
	formula->is_estimate = checkpoint.is_estimate;
}

/*
 * The pmci_add_ calls add steps that push one value.  They and the pmci_check_ calls
 * return 0, -EOPNOTSUPP if the builder's cores lack something, or another negative
 * errno.
 */

/* expand.c */

int pmci_add_name(struct builder *outer, const char *name);
int pmci_add_metric(struct builder *builder, const struct metric *metric);
/* Pushes the count of @name, and lists that event if it is new.  It checks nothing. */
int pmci_add_count(const struct builder *builder, const char *name);

/*
 * If @preset is a sum on any of these @cores, returns that row; otherwise, or if
 * @preset is NULL, returns NULL.  *@everywhere says whether they all have one
 * row.
 */
const struct meaning *pmci_find_sum(const struct pmc_info *info,
				    enum cores cores,
				    const struct preset *preset,
				    bool *everywhere);

/* facts.c */

/* Pushes a constant: a literal such as #smt_on, or the answer to has_event(). */
int pmci_add_fact(const struct builder *builder, enum name_use use,
		  const char *name);

/* outside.c */

/* Whether @name is an event that a formula may use, but that no lease counts. */
bool pmci_is_outside(const char *name);
int pmci_add_outside(const struct builder *builder, const char *name);

/*
 * In a vendor's formula, these fail for what is no event of the cores: the first by
 * the form of its @name, and the second by the table.
 */
int pmci_check_vendors_name(const struct builder *builder, const char *name);
int pmci_check_vendors_event(const struct builder *builder,
			     const struct spelling *spelling);

/* threshold.c */

/* Fails unless each name in the threshold of a user's @metric is a metric. */
int pmci_threshold_check(const struct builder *builder,
			 const struct metric *metric);

#endif /* PMCDEV_FORMULA_BUILDER_H */
