// SPDX-License-Identifier: GPL-2.0
/*
 * The numbers of one scope, and how two scopes add up.  scope.h describes each
 * call.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "scope.h"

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
	if (!(scope->region ?: scope)->shares_name || !scope->file)
		return text_copy(scope->name);
	return must_format("%s (%s+%#" PRIx64 ")", scope->name, scope->file,
			   scope->address);
}

char *scope_title(const struct scope *scope)
{
	char *label = scope_label(scope);
	char *title =
		label ? must_format("%s '%s'",
				    scope_is_of_process(scope) ?
					    pmcs_kind_title(KIND_PROCESS) :
					    scope->kind,
				    label) :
			text_copy("total");

	free(label);
	return title;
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
		free(scope->metrics[i].mode);
		free(scope->metrics[i].formula);
		strings_free(&scope->metrics[i].operands);
	}
	for (size_t i = 0; i < scope->nr_per_thread; i++)
		scope_free(scope->per_thread[i]);
	free(scope->amounts);
	free(scope->metrics);
	free(scope->per_thread);
	free(scope->kind);
	free(scope->name);
	free(scope->file);
	free(scope->periods.at);
	free(scope);
}

size_t scope_first_amount(const struct scope *scope)
{
	return scope->name ? AMOUNT_CALLS : AMOUNT_TIME;
}

struct amount *scope_find_event(const struct scope *scope, const char *name)
{
	for (size_t i = FIRST_EVENT; i < scope->nr_amounts; i++)
		if (!strcmp(scope->amounts[i].name, name))
			return &scope->amounts[i];
	return NULL;
}

struct amount *scope_amount(struct scope *scope, const char *name)
{
	struct amount *amount = scope_find_event(scope, name);

	if (amount)
		return amount;
	scope->amounts = must_realloc(scope->amounts, scope->nr_amounts + 1,
				      sizeof(*amount));
	amount = &scope->amounts[scope->nr_amounts++];
	*amount = (struct amount){ .name = text_copy(name), .coverage = 1 };
	return amount;
}

struct metric *scope_metric(struct scope *scope, const char *name)
{
	struct metric *metric;

	for (size_t i = 0; i < scope->nr_metrics; i++)
		if (!strcmp(scope->metrics[i].name, name))
			return &scope->metrics[i];
	scope->metrics = must_realloc(scope->metrics, scope->nr_metrics + 1,
				      sizeof(*metric));
	metric = &scope->metrics[scope->nr_metrics++];
	*metric = (struct metric){ .name = text_copy(name) };
	return metric;
}

void scope_keep_part(struct scope *region, struct scope *part)
{
	region->per_thread = must_realloc(region->per_thread,
					  region->nr_per_thread + 1,
					  sizeof(struct scope *));
	region->per_thread[region->nr_per_thread++] = part;
	part->region = region;
}

/* If two reports have the same minimum or maximum, the earlier one is named. */
static void spread_add(struct spread *to, const struct spread *from,
		       size_t base)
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

struct amount *scope_mode_conflict(const struct scope *to,
				   const struct scope *from)
{
	for (size_t i = FIRST_EVENT; i < from->nr_amounts; i++) {
		struct amount *event = &from->amounts[i];
		const struct amount *other = scope_find_event(to, event->name);

		if (other && other->counted && event->counted &&
		    strcmp(other->mode, event->mode))
			return event;
	}
	return NULL;
}

/* Reports vary independently.  If one has no spread, neither has the sum. */
static struct noise noise_of_sum(struct noise a, struct noise b)
{
	if (!a.runs || !b.runs)
		return (struct noise){ 0 };
	return (struct noise){ a.variance + b.variance, MIN(a.runs, b.runs) };
}

static void amount_add(struct amount *to, const struct amount *from,
		       size_t base)
{
	/*
	 * An event that was not counted has only a nominal mode, so the mode of
	 * one that was counted replaces it.
	 */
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

	to->noise = to->counted ? noise_of_sum(to->noise, from->noise) :
				  from->noise;
	to->counted = true;
	to->sum += from->sum;
	to->exclusive += from->exclusive;
	to->has_exclusive |= from->has_exclusive;
	to->costliest_call = MAX(to->costliest_call, from->costliest_call);
	to->has_costliest_call |= from->has_costliest_call;
	to->status |= from->status;
	if (isnan(from->coverage) || from->coverage < to->coverage)
		to->coverage = from->coverage;
	spread_add(&to->spread, &from->spread, base);
	thread_spread_add(&to->by_thread, &from->by_thread, base);
}

/*
 * Copies the formula of @from, or notes that it differs from the one that @to
 * has.
 */
static void take_formula(struct metric *to, const struct metric *from)
{
	const struct strings *operands = &from->operands;

	to->is_estimate |= from->is_estimate;
	to->formulas_differ |= from->formulas_differ;
	if (!from->formula)
		return;
	if (!to->formula) {
		to->formula = text_copy(from->formula);
		for (size_t i = 0; i < operands->count; i++)
			strings_add(&to->operands, operands->at[i]);
	}
	to->formulas_differ |= strcmp(to->formula, from->formula) ||
			       to->operands.count != operands->count;
	for (size_t i = 0; !to->formulas_differ && i < operands->count; i++)
		to->formulas_differ = strcmp(to->operands.at[i],
					     operands->at[i]);
}

/* The values of @from stay valid only if it is the @first to be added to @to. */
static void add_metrics(struct scope *to, const struct scope *from, bool first)
{
	for (size_t i = 0; i < from->nr_metrics; i++) {
		const struct metric *given = &from->metrics[i];
		struct metric *metric = scope_metric(to, given->name);

		if (!metric->unit)
			metric->unit = text_copy(given->unit);
		if (!metric->mode && !to->name)
			metric->mode = text_copy(given->mode);
		metric->value = given->value;
		metric->status = given->status;
		metric->noise = given->noise;
		metric->is_outdated = given->is_outdated;
		metric->over_summed_time = given->over_summed_time;
		take_formula(metric, given);
	}
	for (size_t i = 0; !first && i < to->nr_metrics; i++)
		to->metrics[i].is_outdated = true;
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
	/* If only one side has an event, its sum lacks the other side's work. */
	for (size_t i = FIRST_EVENT; !first && i < to->nr_amounts; i++)
		if (i >= known || !scope_find_event(from, to->amounts[i].name))
			to->amounts[i].has_gaps = true;
	add_metrics(to, from, first);

	for (size_t i = 0; i < from->periods.count; i++)
		periods_add(&to->periods, from->periods.at[i]);
	to->open += from->open;
	to->has_more_threads |= from->has_more_threads;
	to->threads += from->threads;
	to->reports += from->reports;
	/*
	 * If all earlier reports have this scope, the first that lacks it can
	 * only be among those of @from.
	 */
	if (to->first_without == base)
		to->first_without += from->first_without;
}

uint32_t amount_status(const struct results *results,
		       const struct amount *amount)
{
	/*
	 * Two reports from one host would each have the whole of its sockets'
	 * counts, so their sum would be too large.
	 */
	if (!amount->counted ||
	    (amount->per_socket && amount->spread.reports > 1 &&
	     results->host_is_shared))
		return PMC_STATUS_NOT_COUNTED;
	/* A missing report does not affect a thread's part, which has no spread. */
	if (amount->has_gaps ||
	    (results->outcome.nr_missing && amount->spread.reports))
		return amount->status | PMC_STATUS_INCOMPLETE;
	return amount->status;
}

struct amount amount_as_reported(const struct results *results,
				 const struct amount *amount)
{
	struct amount reported = *amount;

	reported.status = amount_status(results, amount);
	if (reported.status & PMC_STATUS_NOT_COUNTED)
		return (struct amount){ .name = amount->name,
					.mode = amount->mode,
					.unit = amount->unit,
					.per_socket = amount->per_socket,
					.status = reported.status };
	if (amount->has_gaps)
		reported.coverage = NAN;
	return reported;
}

double amount_mean(const struct amount *amount)
{
	if (!amount->spread.reports)
		return NAN;
	return (double)amount->sum / (double)amount->spread.reports;
}

double amount_imbalance(const struct amount *amount)
{
	const struct spread *spread = &amount->spread;

	if (!amount->sum || !spread->reports)
		return NAN;
	return (double)(spread->max * spread->reports - amount->sum) /
	       (double)amount->sum;
}
