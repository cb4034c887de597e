// SPDX-License-Identifier: MIT
/* Metrics of a counter's totals. */
#include <errno.h>

#include "internal.h"

static int find_count(const pmc_counter_t *counter, const char *metric,
		      const char *name, double *count)
{
	for (uint32_t i = 0; i < counter->nr_events; i++)
		if (pmci_same_event(&counter->info, counter->names[i], name)) {
			*count = (double)counter->events[i].total;
			return 0;
		}
	return pmci_fail(
		ENODATA,
		"'%s' needs the event '%s', which the counter lacks; add the metric to PMC_METRICS, or give it the :u or :k of the counter's events",
		metric, name);
}

int pmc_counter_metric(const pmc_counter_t *counter, const char *metric,
		       double *value)
{
	double counts[PMC_MAX_EVENTS];
	pmc_formula_t *formula;
	int ret;

	*value = __builtin_nan("");
	if (!counter->nr_terms || (counter->status & PMC_STATUS_NOT_COUNTED))
		return pmci_fail(
			ENODATA,
			"there are no counts for '%s'; check that the lease was granted",
			metric);
	ret = pmc_formula_metric(&counter->info, metric, &formula);
	if (ret)
		return ret;
	for (unsigned int i = 0; !ret && i < pmc_formula_events(formula); i++)
		ret = find_count(counter, metric,
				 pmc_formula_event_name(formula, i),
				 &counts[i]);
	if (!ret)
		ret = pmc_formula_value(formula, counts,
					(double)counter->time.total / 1e9,
					value);
	pmc_formula_free(formula);
	return ret;
}
