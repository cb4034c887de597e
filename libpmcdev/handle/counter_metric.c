// SPDX-License-Identifier: MIT
/*
 * Computing a metric from a counter's totals, for pmc_counter_metric() and for the
 * lines of a report.
 */
#include <errno.h>
#include <string.h>

#include "core/error.h"
#include "formula/formula.h"
#include "handle/counter.h"

static int fail_no_counts(const char *metric)
{
	return pmci_fail(
		ENODATA,
		"there are no counts for '%s'; check that the lease was granted",
		metric);
}

static int find_event(const pmc_counter_t *counter, const char *metric,
		      const char *name)
{
	for (int i = 0; i < (int)counter->nr_events; i++)
		if (!(counter->absent & (1U << i)) &&
		    pmci_same_event(&counter->info, counter->names[i], name))
			return i;
	return pmci_fail(
		ENODATA,
		"'%s' needs the event '%s', which the counter lacks; add the metric to PMC_METRICS, or give it the :u or :k of the counter's events",
		metric, name);
}

static int try_match(const pmc_counter_t *counter, const char *metric,
		     bool keeps_sums, struct match *match)
{
	int ret;

	pmc_formula_free(match->formula);
	ret = pmci_formula_metric(
		&counter->info, metric,
		&(struct formula_use){ .keeps_sums = keeps_sums },
		&match->formula);
	for (unsigned int i = 0;
	     ret >= 0 && i < pmc_formula_events(match->formula); i++) {
		ret = find_event(counter, metric,
				 pmc_formula_event_name(match->formula, i));
		match->events[i] = (uint8_t)ret;
	}
	return ret < 0 ? ret : 0;
}

int pmci_counter_match(const pmc_counter_t *counter, const char *metric,
		       struct match *match)
{
	int ret;

	*match = (struct match){ 0 };
	if (!counter->nr_terms)
		return fail_no_counts(metric);
	/*
	 * The counter may have a preset such as flops as one event, or it may have
	 * the events that make up that sum.  Try both.
	 */
	ret = try_match(counter, metric, true, match);
	return ret == -ENODATA ? try_match(counter, metric, false, match) : ret;
}

int pmci_counter_evaluate(const pmc_counter_t *counter,
			  const struct match *match, double *value,
			  bool *is_estimate)
{
	const pmc_formula_t *formula = match->formula;
	double counts[PMC_SET_EVENTS], seconds = 0;

	if (counter->status & PMC_STATUS_NOT_COUNTED)
		return fail_no_counts(pmc_formula_name(formula));
	for (unsigned int i = 0; i < pmc_formula_events(formula); i++)
		counts[i] = (double)counter->events[match->events[i]].total;
	*is_estimate |= pmc_formula_is_estimate(formula);
	if (strstr(pmc_formula_text(formula), "seconds"))
		seconds = pmci_counter_seconds(counter, is_estimate);
	return pmc_formula_value(formula, counts, seconds, value);
}

int pmc_counter_metric(const pmc_counter_t *counter, const char *metric,
		       double *value)
{
	bool is_estimate = false;
	struct match match;
	int ret;

	*value = __builtin_nan("");
	ret = pmci_counter_match(counter, metric, &match) ?:
		      pmci_counter_evaluate(counter, &match, value,
					    &is_estimate);
	pmc_formula_free(match.formula);
	return ret;
}
