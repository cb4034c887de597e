// SPDX-License-Identifier: GPL-2.0
/*
 * Lists each number of two results with its old and its new value, and works out how
 * much of a change noise could explain.  compare.h describes each call.
 */
#include <math.h>
#include <string.h>

#include "support/student.h"

#include "compare.h"

/*
 * Returns half the width of the 95% interval of the change, by Welch's method; or NAN
 * if neither side was repeated.  A single run is taken to vary as the other side's do.
 */
static double noise_between(struct noise a, struct noise b)
{
	double x, y, degrees;

	if (!a.runs && !b.runs)
		return NAN;
	if (!a.runs || !b.runs) {
		a = a.runs ? a : b;
		return (double)pmcs_student_t(a.runs - 1) *
		       sqrt(a.variance * (1 + 1 / (double)a.runs));
	}
	x = a.variance / (double)a.runs;
	y = b.variance / (double)b.runs;
	if (!isfinite(x + y) || x + y == 0)
		return x + y;
	degrees = 1 / (pow(x / (x + y), 2) / (double)(a.runs - 1) +
		       pow(y / (x + y), 2) / (double)(b.runs - 1));
	/* Rounding down errs on the wide side, but must not take 4 for 3.9999. */
	return (double)pmcs_student_t((uint64_t)fmax(degrees + 1e-9, 1)) *
	       sqrt(x + y);
}

long double change_size(const struct change *change)
{
	const struct value *old = &change->sides[OLD],
			   *new = &change->sides[NEW];

	return change->is_whole ?
		       (long double)(__int128)(new->count - old->count) :
		       new->real - old->real;
}

bool change_is_noise(const struct change *change)
{
	return change->comparable &&
	       fabsl(change_size(change)) <= change->noise;
}

static void set_amount(const struct comparison *comparison, enum side side,
		       size_t index, struct change *change)
{
	struct value *value = &change->sides[side];
	const struct amount *amount = index < FIRST_EVENT ?
					      &value->scope->amounts[index] :
					      scope_find_event(value->scope,
							       change->name);
	sum_t calls = value->scope->amounts[AMOUNT_CALLS].sum;

	if (!amount)
		return;
	value->exists = true;
	value->mode = amount->mode;
	value->status = amount_status(comparison->results[side], amount);
	value->count = comparison->exclusive && amount->has_exclusive ?
			       amount->exclusive :
			       amount->sum;
	value->real = (long double)value->count;
	value->noise = amount->noise;
	if (!change->is_whole)
		value->real = calls ? value->real / (long double)calls : NAN;
}

static const struct metric *find_metric(const struct scope *scope,
					const char *name)
{
	for (size_t i = 0; i < scope->nr_metrics; i++)
		if (!strcmp(scope->metrics[i].name, name))
			return &scope->metrics[i];
	return NULL;
}

static void set_metric(const struct comparison *comparison, enum side side,
		       struct change *change)
{
	const struct results *results = comparison->results[side];
	struct value *value = &change->sides[side];
	const struct metric *found = find_metric(value->scope, change->name);
	const struct metric *total = find_metric(results->scopes[0],
						 change->name);
	struct metric metric;

	if (!found)
		return;
	metric = metric_as_reported(results, value->scope,
				    found - value->scope->metrics);
	value->exists = true;
	value->mode = total ? total->mode : NULL;
	value->status = metric.status;
	value->real = metric.value;
	value->noise = metric.noise;
}

/*
 * Adds @change, which has its name, and its scope from the side @own.  An amount is at
 * @index in that scope or in its counterpart.
 */
static void add_change(struct comparison *comparison, enum side own,
		       struct change change, size_t index)
{
	for (int side = OLD; side < NR_SIDES; side++) {
		struct value *value = &change.sides[side];

		value->scope = side == (int)own ? change.scope :
						  change.scope->counterpart;
		value->status = PMC_STATUS_NOT_COUNTED;
		if (value->scope && change.is_metric)
			set_metric(comparison, side, &change);
		else if (value->scope)
			set_amount(comparison, side, index, &change);
	}
	change.noise = noise_between(change.sides[OLD].noise,
				     change.sides[NEW].noise);
	comparison->changes = must_realloc(comparison->changes,
					   comparison->nr_changes + 1,
					   sizeof(change));
	comparison->changes[comparison->nr_changes++] = change;
}

/* @holder is @scope, or else its counterpart, of which only what @scope lacks is added. */
static void add_amounts(struct comparison *comparison, enum side side,
			const struct scope *scope, const struct scope *holder)
{
	for (size_t i = holder == scope ? scope_first_amount(scope) :
					  FIRST_EVENT;
	     i < holder->nr_amounts; i++) {
		const struct amount *amount = &holder->amounts[i];
		const struct change change = {
			.scope = scope,
			.name = amount->name,
			.unit = amount->unit,
			.is_whole = !comparison->per_call || !scope->name ||
				    i == AMOUNT_CALLS,
		};

		if (holder == scope || !scope_find_event(scope, amount->name))
			add_change(comparison, side, change, i);
	}
}

static void add_metrics(struct comparison *comparison, enum side side,
			const struct scope *scope, const struct scope *holder)
{
	for (size_t i = 0; i < holder->nr_metrics; i++) {
		const struct metric *metric = &holder->metrics[i];
		const struct change change = { .scope = scope,
					       .name = metric->name,
					       .unit = metric->unit,
					       .is_metric = true };

		if (holder == scope || !find_metric(scope, metric->name))
			add_change(comparison, side, change, 0);
	}
}

static void add_scope(struct comparison *comparison, enum side side,
		      const struct scope *scope)
{
	add_amounts(comparison, side, scope, scope);
	if (scope->counterpart)
		add_amounts(comparison, side, scope, scope->counterpart);
	/* A region's metrics are of all that ran inside it. */
	if (comparison->exclusive && scope->name)
		return;
	add_metrics(comparison, side, scope, scope);
	if (scope->counterpart)
		add_metrics(comparison, side, scope, scope->counterpart);
}

void compare_list_changes(struct comparison *comparison)
{
	const struct results *old = comparison->results[OLD];
	const struct results *new = comparison->results[NEW];

	for (size_t i = 0; i < old->nr_scopes; i++)
		add_scope(comparison, OLD, old->scopes[i]);
	for (size_t i = 0; i < new->nr_scopes; i++)
		if (!new->scopes[i]->counterpart)
			add_scope(comparison, NEW, new->scopes[i]);
}
