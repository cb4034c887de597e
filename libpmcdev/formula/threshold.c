// SPDX-License-Identifier: MIT
/*
 * A metric's threshold, which is a formula over the values of metrics, such as
 * "tma_l2_bound > 0.05 & tma_memory_bound > 0.2".
 */
#include <errno.h>

#include "formula/builder.h"

struct judge {
	const pmc_formula_t *formula;
	pmc_value_finder_t *find;
	void *context;
	struct program program;
	bool lacked_value;
};

const char *pmc_formula_threshold(const pmc_formula_t *formula)
{
	return formula->threshold ?: "";
}

/* A vendor's threshold is in terms of its metrics before they are scaled for a report. */
static double scale_of(const pmc_formula_t *formula, const char *name)
{
	struct metric metric;
	double scale = 1;

	if (formula->is_vendors &&
	    !pmci_vendor_metric(&formula->info,
				pmci_types(&formula->info, formula->cores),
				name, &metric) &&
	    metric.scale)
		pmci_scan_number(metric.scale, &scale);
	return scale > 0 ? scale : 1;
}

static int resolve(enum name_use use, const char *name, void *context)
{
	struct judge *judge = context;
	double value;

	if (use != NAME_VALUE || judge->find(name, &value, judge->context)) {
		judge->lacked_value = true;
		return pmci_program_add_number(&judge->program,
					       __builtin_nan(""));
	}
	return pmci_program_add_number(&judge->program,
				       value / scale_of(judge->formula, name));
}

int pmc_formula_judge(const pmc_formula_t *formula, pmc_value_finder_t *find,
		      void *context)
{
	struct judge judge = {
		formula, find, context, { .skips_unknown = true }, false
	};
	double is_past = 0;
	int ret = -ENODATA;

	if (*pmc_formula_threshold(formula))
		ret = pmci_program_compile(&judge.program, formula->threshold, resolve, &judge) ?:
			      pmci_program_run(&judge.program, NULL, 0,
					       &is_past);
	pmci_program_free(&judge.program);
	if (ret)
		return PMC_THRESHOLD_NONE;
	if (is_past == 0)
		return PMC_THRESHOLD_WITHIN;
	return judge.lacked_value ? PMC_THRESHOLD_PAST_SO_FAR :
				    PMC_THRESHOLD_PAST;
}
