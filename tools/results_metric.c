// SPDX-License-Identifier: GPL-2.0
/* Ratios do not add up, so a metric of several threads comes from the sums. */
#include <math.h>

#include "results_data.h"

struct ratio metric_of_sums(const struct results *results
			    __attribute__((unused)),
			    const struct scope *scope, size_t index)
{
	struct ratio metric = scope->metrics[index];

	if (metric.stale) {
		metric.value = NAN;
		metric.exactness = IS_NOT_COUNTED;
	}
	return metric;
}
