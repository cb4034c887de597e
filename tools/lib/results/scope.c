// SPDX-License-Identifier: GPL-2.0
/* The numbers of the totals or of one region, and how they add up. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "data.h"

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

struct scope_key scope_key(const struct scope *scope)
{
	return (struct scope_key){ scope->kind, scope->name, scope->file,
				   scope->address };
}

int scope_order(const struct scope *a, const struct scope *b, bool by_place)
{
	int order = strcmp(a->name, b->name) ?: strcmp(a->kind, b->kind);

	if (order || !by_place)
		return order;
	return strcmp(a->file ?: "", b->file ?: "") ?:
		       (a->address > b->address) - (a->address < b->address);
}

char *scope_label(const struct scope *scope)
{
	if (!(scope->whole ?: scope)->has_namesake || !scope->file)
		return text_copy(scope->name);
	return must_format("%s (%s+%#" PRIx64 ")", scope->name, scope->file,
			   scope->address);
}

struct scope *scope_new(struct scope_key key)
{
	struct scope *scope = must_calloc(1, sizeof(*scope));

	scope->kind = text_copy(key.kind);
	scope->name = text_copy(key.name);
	scope->file = text_copy(key.file);
	scope->address = key.address;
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
		free(scope->metrics[i].formula);
		strings_free(&scope->metrics[i].operands);
	}
	for (size_t i = 0; i < scope->nr_parts; i++)
		scope_free(scope->parts[i]);
	free(scope->amounts);
	free(scope->metrics);
	free(scope->parts);
	free(scope->kind);
	free(scope->name);
	free(scope->file);
	free(scope->periods.at);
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
	part->whole = scope;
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

struct amount *scope_clash(const struct scope *to, const struct scope *from)
{
	for (size_t i = FIRST_EVENT; i < from->nr_amounts; i++) {
		struct amount *event = &from->amounts[i];
		const struct amount *other = scope_find(to, event->name);

		if (other && other->counted && event->counted &&
		    strcmp(other->mode, event->mode))
			return event;
	}
	return NULL;
}

static void amount_add(struct amount *to, const struct amount *from,
		       size_t base)
{
	/* What was not counted has no real mode, so any other prevails. */
	if (from->mode && !to->counted && (from->counted || !to->mode)) {
		free(to->mode);
		to->mode = text_copy(from->mode);
	}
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

static void take_formula(struct ratio *to, const struct ratio *from)
{
	const struct strings *operands = &from->operands;

	to->is_estimate |= from->is_estimate;
	to->has_rival |= from->has_rival;
	if (!from->formula)
		return;
	if (!to->formula) {
		to->formula = text_copy(from->formula);
		for (size_t i = 0; i < operands->count; i++)
			strings_add(&to->operands, text_copy(operands->at[i]));
	}
	to->has_rival |= strcmp(to->formula, from->formula) ||
			 to->operands.count != operands->count;
	for (size_t i = 0; !to->has_rival && i < operands->count; i++)
		to->has_rival = strcmp(to->operands.at[i], operands->at[i]);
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
		metric->over_summed_time = given->over_summed_time;
		take_formula(metric, given);
	}
	for (size_t i = 0; !first && i < to->nr_metrics; i++)
		to->metrics[i].stale = true;
}

void scope_add(struct scope *to, const struct scope *from, size_t base)
{
	bool first = !to->amounts[AMOUNT_TIME].counted;
	size_t known = to->nr_amounts;

	for (size_t i = 0; i < from->nr_amounts; i++)
		amount_add(i < FIRST_EVENT ?
				   &to->amounts[i] :
				   scope_amount(to, from->amounts[i].name),
			   &from->amounts[i], base);
	/* An event that only one side has misses the other's work. */
	for (size_t i = FIRST_EVENT; !first && i < to->nr_amounts; i++)
		if (i >= known || !scope_find(from, to->amounts[i].name))
			to->amounts[i].has_gaps = true;
	add_metrics(to, from, first);

	for (size_t i = 0; i < from->periods.count; i++)
		periods_add(&to->periods, from->periods.at[i]);
	to->open += from->open;
	to->has_more_threads |= from->has_more_threads;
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
	/* A thread's own part has no share, and lacks no other report's work. */
	if (amount->has_gaps ||
	    (results->outcome.nr_missing && amount->share.reports))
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
