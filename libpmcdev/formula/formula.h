/* SPDX-License-Identifier: MIT */
/* What a sum or a metric comes to on this CPU: its events, and its arithmetic. */
#ifndef PMCDEV_FORMULA_FORMULA_H
#define PMCDEV_FORMULA_FORMULA_H

#include "event/event.h"
#include "metric/metric.h"
#include "metric/program.h"

#define FORMULA_CAVEATS_SIZE 4096

struct pmc_formula {
	char name[PMC_NAME_SIZE];
	char unit[METRIC_UNIT_SIZE];
	char definition[FORMULA_TEXT_SIZE];
	unsigned int nr_events;
	char events[PMC_SET_EVENTS][PMC_NAME_SIZE];
	int64_t weights[PMC_SET_EVENTS];
	struct program program;
	bool is_estimate;
	size_t caveats_size; /* in use */
	char caveats[FORMULA_CAVEATS_SIZE]; /* sentences, each with its NUL */
};

/* cores.c: what these cores use instead of its formulas, or NULL. */
const char *pmci_core_formula(const struct pmc_info *info, enum cores cores,
			      const struct metric *metric);

/* caveat.c: adds those of @preset, which may be NULL, on these cores. */
int pmci_formula_add_caveats(pmc_formula_t *formula,
			     const struct pmc_info *info, enum cores cores,
			     const struct preset *preset);
bool pmci_formula_has_caveat(const pmc_formula_t *formula,
			     const char *sentence);

/* metric.c: with @keeps_sums, a preset such as flops is one event of the formula. */
int pmci_formula_metric(const struct pmc_info *info, const char *name,
			bool keeps_sums, pmc_formula_t **formula);

/* formula.c */
int pmci_formula_of_metric(const struct pmc_info *info,
			   const struct metrics *metrics,
			   const struct metric *metric, const char *typed,
			   bool keeps_sums, pmc_formula_t **formula);

#endif /* PMCDEV_FORMULA_FORMULA_H */
