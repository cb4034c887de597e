// SPDX-License-Identifier: GPL-2.0
/*
 * Tells whether results are complete: how their runs ended, and what is missing
 * from them.  results.h and data.h describe each call.
 */
#include <string.h>
#include <sys/param.h>

#include "scope.h"

static const char *const ending_names[] = {
	[ENDED_EXIT] = "exit",		 [ENDED_WINDOW] = "window",
	[ENDED_INTERRUPT] = "interrupt", [ENDED_TIMEOUT] = "timeout",
	[ENDED_SIGNAL] = "signal",
};

const char *ending_name(enum ending ending)
{
	return ending_names[ending];
}

enum ending ending_parse(const char *name)
{
	for (size_t i = ENDED_EXIT; i < ARRAY_SIZE(ending_names); i++)
		if (!strcmp(name, ending_names[i]))
			return i;
	/* A newer version's ending must never be taken for a complete run. */
	return ENDED_INTERRUPT;
}

void outcome_add(struct outcome *to, const struct outcome *from)
{
	to->ending = MAX(to->ending, from->ending);
	to->exit_status = MAX(to->exit_status, from->exit_status);
	to->nr_failed += from->nr_failed;
	to->nr_abrupt += from->nr_abrupt;
	to->nr_missing += from->nr_missing;
	to->why_missing = to->why_missing ?: text_copy(from->why_missing);
	to->failed_calls += from->failed_calls;
}

void results_add_ending(struct results *results, enum ending ending,
			int64_t status)
{
	const struct outcome one = { .ending = ending,
				     .exit_status = status,
				     .nr_failed = status > 0 };

	outcome_add(&results->outcome, &one);
}

void results_miss(struct results *results, char *why)
{
	const struct outcome one = { .exit_status = NO_NUMBER,
				     .nr_missing = 1,
				     .why_missing = why };

	outcome_add(&results->outcome, &one);
	free(why);
}

static int by_rank(const void *a, const void *b)
{
	int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;

	return (x > y) - (x < y);
}

int64_t results_absent_rank(const struct results *results, int64_t *repeated)
{
	int64_t *ranks = must_calloc(results->nr_origins, sizeof(*ranks));
	int64_t absent = NO_NUMBER;
	size_t count = 0;

	for (size_t i = 0; i < results->nr_origins; i++)
		if (results->origins[i]->rank != NO_NUMBER)
			ranks[count++] = results->origins[i]->rank;
	qsort(ranks, count, sizeof(*ranks), by_rank);
	/* Going downwards leaves the lowest.  A lone report lacks no other rank. */
	for (size_t i = count; count > 1 && i--;) {
		int64_t before = i ? ranks[i - 1] : -1;

		if (ranks[i] == before && repeated)
			*repeated = before;
		else if (ranks[i] - 1 > before)
			absent = before + 1;
	}
	free(ranks);
	return absent;
}

bool results_are_partial(const struct results *results)
{
	const struct outcome *outcome = &results->outcome;

	return outcome->nr_missing || outcome->failed_calls ||
	       outcome->ending >= ENDED_INTERRUPT ||
	       results_absent_rank(results, NULL) != NO_NUMBER;
}

const char *results_flaw(const struct results *results)
{
	uint32_t status = results_are_partial(results) ? PMC_STATUS_INCOMPLETE :
							 0;

	for (size_t i = 0; i < results->nr_scopes; i++) {
		const struct scope *scope = results->scopes[i];

		for (size_t a = scope_first_amount(scope);
		     a < scope->nr_amounts; a++)
			status |= amount_status(results, &scope->amounts[a]);
		for (size_t m = 0; m < scope->nr_metrics; m++)
			status |= metric_as_reported(results, scope, m).status;
	}
	return status ? pmc_status_name(status) : NULL;
}
