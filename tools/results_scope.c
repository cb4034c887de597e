// SPDX-License-Identifier: GPL-2.0
/* The numbers of the totals or of one region, and how they add up. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "results_data.h"

static const char *const exactness_names[] = {
	[IS_EXACT] = "exact",
	[IS_ESTIMATED] = "estimated",
	[IS_PARTIAL] = "partly covered",
	[IS_INCOMPLETE] = "incomplete",
	[IS_REVOKED] = "revoked",
	[IS_DISTURBED] = "disturbed",
	[IS_NOT_COUNTED] = "not counted",
};

const char *exactness_name(enum exactness exactness)
{
	return exactness_names[exactness];
}

enum exactness exactness_parse(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(exactness_names); i++)
		if (!strcmp(name, exactness_names[i]))
			return i;
	/* A newer version's reasons never pass for exact. */
	return IS_INCOMPLETE;
}

struct scope *scope_new(const char *kind, const char *name)
{
	struct scope *scope = must_calloc(1, sizeof(*scope));

	scope->kind = text_copy(kind);
	scope->name = text_copy(name);
	scope_amount(scope, "calls");
	scope_amount(scope, "time")->unit = text_copy("ns");
	return scope;
}

void scope_free(struct scope *scope)
{
	for (size_t i = 0; i < scope->nr_amounts; i++) {
		free(scope->amounts[i].name);
		free(scope->amounts[i].mode);
		free(scope->amounts[i].unit);
	}
	for (size_t i = 0; i < scope->nr_metrics; i++) {
		free(scope->metrics[i].name);
		free(scope->metrics[i].unit);
	}
	for (size_t i = 0; i < scope->nr_parts; i++)
		scope_free(scope->parts[i]);
	free(scope->amounts);
	free(scope->metrics);
	free(scope->parts);
	free(scope->kind);
	free(scope->name);
	free(scope);
}

size_t scope_first(const struct scope *scope)
{
	return scope->name ? AMOUNT_CALLS : AMOUNT_TIME;
}

/* Events only: a user may label one "time" or "calls". */
struct amount *scope_find(const struct scope *scope, const char *name)
{
	for (size_t i = FIRST_EVENT; i < scope->nr_amounts; i++)
		if (!strcmp(scope->amounts[i].name, name))
			return &scope->amounts[i];
	return NULL;
}

struct amount *scope_amount(struct scope *scope, const char *name)
{
	struct amount *amount = scope_find(scope, name);

	if (amount)
		return amount;
	scope->amounts = must_realloc(scope->amounts, scope->nr_amounts + 1,
				      sizeof(*amount));
	amount = &scope->amounts[scope->nr_amounts++];
	*amount = (struct amount){ .name = text_copy(name), .coverage = 1 };
	return amount;
}

struct ratio *scope_metric(struct scope *scope, const char *name)
{
	struct ratio *metric;

	for (size_t i = 0; i < scope->nr_metrics; i++)
		if (!strcmp(scope->metrics[i].name, name))
			return &scope->metrics[i];
	scope->metrics = must_realloc(scope->metrics, scope->nr_metrics + 1,
				      sizeof(*metric));
	metric = &scope->metrics[scope->nr_metrics++];
	*metric = (struct ratio){ .name = text_copy(name) };
	return metric;
}

void scope_add_part(struct scope *scope, struct scope *part)
{
	scope->parts = must_realloc(scope->parts, scope->nr_parts + 1,
				    sizeof(struct scope *));
	scope->parts[scope->nr_parts++] = part;
}

/* Of equal extremes, the earlier report's stays. */
static void share_add(struct share *to, const struct share *from, size_t base)
{
	if (!from->reports)
		return;
	if (!to->reports || from->min < to->min) {
		to->min = from->min;
		to->min_report = base + from->min_report;
	}
	if (!to->reports || from->max > to->max) {
		to->max = from->max;
		to->max_report = base + from->max_report;
	}
	to->reports += from->reports;
}

/* What was not counted has no real mode, so any other prevails. */
static void take_mode(struct amount *to, const struct amount *from,
		      const char *place)
{
	if (!from->mode)
		return;
	if (!to->counted && (from->counted || !to->mode)) {
		free(to->mode);
		to->mode = text_copy(from->mode);
	}
	if (from->counted && to->mode && strcmp(to->mode, from->mode))
		die("%s: %s was counted in mode '%s' here, and '%s' in an earlier report; choose one with :u or :uk, and run again",
		    place, from->name, from->mode, to->mode);
}

static void amount_add(struct amount *to, const struct amount *from,
		       size_t base, const char *place)
{
	take_mode(to, from, place);
	if (!to->unit)
		to->unit = text_copy(from->unit);
	to->per_socket |= from->per_socket;
	to->has_gaps |= from->has_gaps || !from->counted;
	if (!from->counted)
		return;

	to->counted = true;
	to->sum += from->sum;
	to->exclusive += from->exclusive;
	to->has_exclusive |= from->has_exclusive;
	to->costliest_call = MAX(to->costliest_call, from->costliest_call);
	to->has_costliest_call |= from->has_costliest_call;
	to->exactness = MAX(to->exactness, from->exactness);
	if (isnan(from->coverage) || from->coverage < to->coverage)
		to->coverage = from->coverage;
	share_add(&to->share, &from->share, base);
}

static void add_metrics(struct scope *to, const struct scope *from, bool first)
{
	for (size_t i = 0; i < from->nr_metrics; i++) {
		const struct ratio *given = &from->metrics[i];
		struct ratio *metric = scope_metric(to, given->name);

		if (!metric->unit)
			metric->unit = text_copy(given->unit);
		metric->value = given->value;
		metric->exactness = given->exactness;
		metric->stale = given->stale;
	}
	for (size_t i = 0; !first && i < to->nr_metrics; i++)
		to->metrics[i].stale = true;
}

void scope_add(struct scope *to, const struct scope *from, size_t base,
	       const char *place)
{
	bool first = !to->amounts[AMOUNT_TIME].counted;
	size_t known = to->nr_amounts;

	for (size_t i = 0; i < from->nr_amounts; i++)
		amount_add(i < FIRST_EVENT ?
				   &to->amounts[i] :
				   scope_amount(to, from->amounts[i].name),
			   &from->amounts[i], base, place);
	/* An event that only one side has misses the other's work. */
	for (size_t i = FIRST_EVENT; !first && i < to->nr_amounts; i++)
		if (i >= known || !scope_find(from, to->amounts[i].name))
			to->amounts[i].has_gaps = true;
	add_metrics(to, from, first);

	to->open += from->open;
	to->threads += from->threads;
	to->reports += from->reports;
	if (to->first_without == base)
		to->first_without += from->first_without;
}

enum exactness amount_exactness(const struct results *results,
				const struct amount *amount)
{
	/* Two reports from one host would both hold its sockets' counts. */
	if (!amount->counted ||
	    (amount->per_socket && amount->share.reports > 1 &&
	     results->host_is_shared))
		return IS_NOT_COUNTED;
	if (amount->has_gaps)
		return MAX(amount->exactness, IS_INCOMPLETE);
	return amount->exactness;
}

double amount_coverage(const struct results *results,
		       const struct amount *amount)
{
	if (amount_exactness(results, amount) == IS_NOT_COUNTED)
		return 0;
	return amount->has_gaps ? NAN : amount->coverage;
}

double amount_mean(const struct amount *amount)
{
	return (double)amount->sum / (double)amount->share.reports;
}

double amount_imbalance(const struct amount *amount)
{
	const struct share *share = &amount->share;

	if (!amount->sum)
		return NAN;
	return (double)(share->max * share->reports - amount->sum) /
	       (double)amount->sum;
}
