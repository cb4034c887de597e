// SPDX-License-Identifier: GPL-2.0
/*
 * Works out what an event or a metric comes to over some samples, and its status.
 * There is no plan to ask, since a stored run may come from another CPU.
 */
#include <errno.h>
#include <math.h>

#include "run.h"

/*
 * Returns the count of a column, and takes its status and coverage into @result.
 *
 * pmc_estimate() decides those two, but we scale the count here. The library rounds
 * it to a whole event, which would distort the rate of a rare one in a plot. And it
 * never scales down, as we must when a set's turn was a little longer than the
 * sample that it is in.
 */
static long double column_count(const struct run *run, const struct span *span,
				size_t column, struct pmc_result *result)
{
	const struct reading *reading = &span->readings[column];
	uint64_t eligible = run->columns[column].rotates ? reading->eligible :
							   reading->running;
	struct pmc_result part = estimate_count(
		(struct pmc_value){ reading->count, reading->running },
		eligible, span_time(run, span, column));

	result->status |= part.status;
	result->coverage = fmin(result->coverage, part.coverage);
	if (!reading->running || reading->running == eligible ||
	    !span_time(run, span, column))
		return reading->count;
	return (long double)reading->count * eligible / reading->running;
}

struct pmc_result item_result(const struct item *item, const struct run *run,
			      const struct span *span)
{
	struct pmc_result result = {
		.status = span->status |
			  (span->samples ? 0 : PMC_RESULT_NOT_COUNTED) |
			  (item->is_estimate ? PMC_RESULT_ESTIMATED : 0) |
			  (item->is_partial ? PMC_STATUS_PARTIAL : 0),
		.coverage = 1,
	};
	double counts[MAX_TERMS];
	long double sum = 0;

	for (size_t i = 0; i < item->nr_terms; i++) {
		long double count =
			column_count(run, span, item->terms[i].column, &result);

		counts[i] = (double)count;
		sum += count * item->terms[i].weight;
	}
	if (result.status & PMC_RESULT_NOT_COUNTED)
		return result;
	if (!item->formula) {
		result.flags = PMC_RESULT_VALUE;
		result.value = (double)(sum / item->divisor);
		result.estimate = (uint64_t)fminl(fmaxl(roundl(sum), 0),
						  UINT64_MAX);
	} else if (!pmc_formula_compute(item->formula, counts, item->nr_terms,
					(double)span->elapsed / NS_PER_S,
					&result.value)) {
		result.flags = PMC_RESULT_VALUE;
	}
	return result;
}

char *status_text(const struct pmc_result *result, char text[STATUS_SIZE])
{
	snprintf(text, STATUS_SIZE, "%s", pmc_status_name(result->status));
	/* It is rounded down, so that less than the whole is never shown as 100%. */
	if (result->coverage < 1 && !(result->status & PMC_RESULT_NOT_COUNTED))
		pmcs_append(text, STATUS_SIZE, ", coverage %.1f%%",
			    floor(result->coverage * 1000) / 10);
	return text;
}

bool item_is_valid(const struct item *item)
{
	double counts[MAX_TERMS] = { 0 }, result;

	return !item->formula ||
	       pmc_formula_compute(item->formula, counts, item->nr_terms, 1,
				   &result) != -EINVAL;
}

unsigned int take_thousands(double *number)
{
	unsigned int thousands = 0;

	for (; fabs(*number) >= 1000 && thousands < MAX_THOUSANDS; thousands++)
		*number /= 1000;
	return thousands;
}
