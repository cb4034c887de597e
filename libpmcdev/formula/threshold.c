// SPDX-License-Identifier: MIT
/*
 * A metric's threshold, which is a formula over the values of metrics, such as
 * "tma_l2_bound > 0.05 & tma_memory_bound > 0.2".
 */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "formula/builder.h"
#include "support/words.h"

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

/* The state of pmci_threshold_check(). */
struct check {
	const struct builder *builder;
	struct program program;
};

static int check_name(enum name_use use, const char *name, void *context)
{
	struct check *check = context;
	const struct builder *builder = check->builder;
	pmc_formula_t *formula = builder->formula;
	char *names = formula->vendors_names;
	struct metric metric;

	if (use != NAME_VALUE || !pmci_metrics_find(builder->metrics, name)) {
		if (use != NAME_VALUE ||
		    pmci_vendor_metric(builder->info, 0, name, &metric) ==
			    -ENOENT)
			return pmci_fail(
				EINVAL,
				"'%s' in the threshold is not a metric; 'pmcdev list -k metric' shows them",
				name);
		if (strlen(names) + strlen(name) + 1 >=
		    sizeof(formula->vendors_names))
			return pmci_fail_literal(
				EINVAL,
				"the threshold has too many of the vendor's metrics; shorten it");
		pmcs_append(names, sizeof(formula->vendors_names), "%s ", name);
	}
	return pmci_program_add_number(&check->program, 0);
}

int pmci_threshold_check(const struct builder *builder,
			 const struct metric *metric)
{
	struct check check = { .builder = builder };
	int ret;

	if (!metric->threshold || metric->is_vendors || metric->is_built_in)
		return 0;
	ret = pmci_program_compile(&check.program, metric->threshold,
				   check_name, &check);
	pmci_program_free(&check.program);
	return ret ? pmci_fail_within(-ret, "%s:%u", metric->file,
				      metric->line) :
		     0;
}

/* As in a formula, a vendor's metric has its value before it is scaled for a report. */
static double scale_of(const pmc_formula_t *formula, const char *name)
{
	struct metric metric;
	double scale = 1;

	if ((formula->is_vendors ||
	     pmcs_has_word(formula->vendors_names, name)) &&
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
