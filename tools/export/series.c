// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the total of each event for each CPU, cgroup or process. A total never
 * falls, even though it rests on estimates. export.h describes each call.
 */
#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "export.h"

/*
 * This much time on a counter is enough to scale up, even if it is less than the
 * event's share.
 */
#define ENOUGH (20 * NS_PER_MS)

static int by_key(const void *a, const void *b)
{
	const struct series *x = a, *y = b;

	return compare_numbers(x->key, y->key) ?: strcmp(x->name, y->name);
}

struct series *series_find(const struct scope *scope, uint64_t key,
			   const char *name)
{
	const struct series wanted = { .key = key, .name = (char *)name };
	struct series **node = tfind(&wanted, &scope->index, by_key);

	return node ? *node : NULL;
}

struct series *series_new(struct scope *scope, uint64_t key, const char *name)
{
	const struct lease *lease = scope->lease;
	struct series *series = must_calloc(1, sizeof(*series)), **node;

	series->key = key;
	series->name = must_format("%s", name);
	series->counted_before = lease->counted;
	series->missed_before = lease->missed;
	series->tallies = must_calloc(lease->nr_terms, sizeof(struct tally));
	series->totals = must_calloc(pmc_plan_items(lease->selection->plan),
				     sizeof(long double));
	node = tsearch(series, &scope->index, by_key);
	if (!node)
		die("out of memory");
	*node = series;
	scope->series = must_realloc(scope->series, scope->count + 1,
				     sizeof(struct series *));
	scope->series[scope->count++] = series;
	return series;
}

void series_drop(struct scope *scope, size_t index)
{
	struct series *series = scope->series[index];

	if (series_find(scope, series->key, series->name) == series)
		tdelete(series, &scope->index, by_key);
	scope->series[index] = scope->series[--scope->count];
	free(series->name);
	free(series->labels);
	free(series->path);
	free(series->tallies);
	free(series->totals);
	free(series);
}

void series_label(struct series *series, const char *format, ...)
{
	va_list args;

	free(series->labels);
	va_start(args, format);
	if (vasprintf(&series->labels, format, args) < 0)
		die("out of memory");
	va_end(args);
}

static unsigned int terms_of(const pmc_plan_t *plan, unsigned int item)
{
	const pmc_formula_t *formula = pmc_plan_formula(plan, item);

	return formula ? pmc_formula_events(formula) : 0;
}

static struct tally *tallies_of(const pmc_plan_t *plan,
				const struct series *series, unsigned int item)
{
	struct tally *tallies = series->tallies;

	while (item--)
		tallies += terms_of(plan, item);
	return tallies;
}

/*
 * Each stretch of time is scaled up by itself, because an estimate of the whole
 * could fall. A stretch stays pending until it has had half its share of the turns,
 * since a brief glimpse would be scaled up wildly.
 */
static void tally_add(struct tally *tally, const struct pmc_value *value,
		      uint64_t eligible, unsigned int sets)
{
	uint64_t running = tally->pending.time_running += value->time_running;

	tally->pending.count += value->count;
	tally->running += value->time_running;
	eligible = tally->pending_eligible += eligible;
	if (running < ENOUGH && running * 2 * sets < eligible)
		return;
	tally->settled +=
		estimate_count(tally->pending, eligible, eligible).estimate;
	tally->pending = (struct pmc_value){ 0 };
	tally->pending_eligible = 0;
}

void series_add(const struct scope *scope, struct series *series,
		const struct records *gains, const struct record *gain)
{
	const struct pmc_spread *spreads = record_spreads(gains, gain);
	const pmc_plan_t *plan = scope->lease->selection->plan;
	struct tally *tally = series->tallies;

	series->enabled += gain->row.time_enabled;
	for (unsigned int item = 0; item < pmc_plan_items(plan); item++)
		for (unsigned int i = 0; i < terms_of(plan, item);
		     i++, tally++) {
			int at = pmc_plan_index(plan, item, i);

			if (at >= 0)
				tally_add(tally, &gain->values[at],
					  spreads[at].time_eligible,
					  pmc_plan_sets(plan));
		}
}

/* Returns the least time that any of @item's events has been on a counter. */
static uint64_t time_running(const pmc_plan_t *plan,
			     const struct series *series, unsigned int item)
{
	const struct tally *tallies = tallies_of(plan, series, item);
	uint64_t least = terms_of(plan, item) ? series->enabled : 0;

	for (unsigned int i = 0; i < terms_of(plan, item); i++)
		if (tallies[i].running < least)
			least = tallies[i].running;
	return least;
}

static long double total_of(const pmc_plan_t *plan, struct series *series,
			    unsigned int item)
{
	const struct tally *tallies = tallies_of(plan, series, item);
	long double sum = 0;

	for (unsigned int i = 0; i < terms_of(plan, item); i++)
		sum += (tallies[i].settled + tallies[i].pending.count) *
		       pmc_formula_weight(pmc_plan_formula(plan, item), i);
	/* A window of --duty stands for its whole period. */
	if (options.period)
		sum = sum * options.period / options.window;
	/* A sum with a negative weight can fall. */
	if (sum > series->totals[item])
		series->totals[item] = sum;
	return series->totals[item];
}

struct pmc_result series_result(const struct scope *scope,
				struct series *series, unsigned int item)
{
	const struct lease *lease = scope->lease;
	const pmc_plan_t *plan = lease->selection->plan;
	uint64_t running = time_running(plan, series, item);
	double counted = (double)(lease->counted - series->counted_before);
	double missed = (double)(lease->missed - series->missed_before);

	if (!running)
		return (struct pmc_result){ .status = PMC_RESULT_NOT_COUNTED };
	return (struct pmc_result){
		.flags = PMC_RESULT_VALUE,
		.value = (double)roundl(total_of(plan, series, item)),
		.coverage = (double)running / (double)series->enabled *
			    (counted / (counted + missed)),
	};
}
