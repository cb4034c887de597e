// SPDX-License-Identifier: GPL-2.0
/*
 * Adds to the results of pmcdev stat --regions what no one process could count: the
 * events of other runs, those of the sockets, and the metrics that need either.
 * amend.h describes each call.
 */
#include <math.h>
#include <string.h>

#include "amend.h"
#include "scope.h"

/* The same process has another pid in each run, but is usually started in the same order. */
static int by_rank_and_pid(const void *a, const void *b, void *results)
{
	struct origin *const *origins = ((struct results *)results)->origins;
	const struct origin *x = origins[*(const size_t *)a];
	const struct origin *y = origins[*(const size_t *)b];

	return compare_numbers(x->rank, y->rank) ?:
		       compare_numbers(x->pid, y->pid);
}

/* Returns the indexes of the reports in that order, in an array to free. */
static size_t *order_reports(const struct results *results)
{
	size_t *order = must_calloc(results->nr_origins, sizeof(*order));

	for (size_t i = 0; i < results->nr_origins; i++)
		order[i] = i;
	qsort_r(order, results->nr_origins, sizeof(*order), by_rank_and_pid,
		(void *)results);
	return order;
}

/* Returns the index in @to of each report of @from, in an array to free. */
static size_t *pair_reports(const struct results *to,
			    const struct results *from)
{
	size_t *ours = order_reports(to), *theirs = order_reports(from);
	size_t *pairs = must_calloc(from->nr_origins, sizeof(*pairs));

	for (size_t i = 0; i < from->nr_origins; i++)
		pairs[theirs[i]] = ours[i];
	free(ours);
	free(theirs);
	return pairs;
}

/* Moves the events of @from to @to, but for those that it has. */
static void move_events(struct scope *to, struct scope *from,
			const size_t *pairs)
{
	for (size_t i = FIRST_EVENT; i < from->nr_amounts; i++) {
		struct amount moved = from->amounts[i], *place;

		if (scope_find_event(to, moved.name))
			continue;
		moved.spread.min_report = pairs[moved.spread.min_report];
		moved.spread.max_report = pairs[moved.spread.max_report];
		moved.by_thread.min.report = pairs[moved.by_thread.min.report];
		moved.by_thread.max.report = pairs[moved.by_thread.max.report];
		place = scope_amount(to, moved.name);
		from->amounts[i] = *place;
		*place = moved;
	}
}

/* Whether both runs have the same processes, regions and calls, and ended alike. */
static bool did_same_work(const struct results *a, const struct results *b)
{
	if (a->nr_origins != b->nr_origins || a->nr_scopes != b->nr_scopes ||
	    a->outcome.exit_status != b->outcome.exit_status)
		return false;
	for (size_t i = 1; i < a->nr_scopes; i++) {
		const struct scope *own = a->scopes[i];
		const struct scope *other = results_find_scope(b,
							       scope_key(own));

		if (!other || other->amounts[AMOUNT_CALLS].sum !=
				      own->amounts[AMOUNT_CALLS].sum)
			return false;
	}
	return true;
}

void results_join_run(struct results *to, struct results *from)
{
	bool is_paired = to->nr_origins && to->nr_origins == from->nr_origins;
	size_t *pairs = is_paired ? pair_reports(to, from) : NULL;

	if (!did_same_work(to, from) ||
	    (results_are_partial(from) && !results_are_partial(to)))
		results_miss(
			to,
			text_copy(
				"The runs of --rerun differ in their processes, regions, calls or endings, so their events do not go together; count fewer events in one run"));
	for (size_t i = 0; is_paired && i < from->nr_scopes; i++) {
		struct scope *scope =
			results_find_scope(to, scope_key(from->scopes[i]));

		if (scope)
			move_events(scope, from->scopes[i], pairs);
	}
	for (size_t i = 0; is_paired && i < from->nr_origins; i++)
		for (size_t n = 0; n < from->origins[i]->notes.count; n++)
			origin_add_note(to->origins[pairs[i]],
					from->origins[i]->notes.at[n]);
	free(pairs);
	results_free(from);
}

void results_add_socket_count(struct results *results,
			      const struct socket_count *count)
{
	char *name = count->region ? name_as_in_json(count->region, false) :
				     NULL;
	struct scope *scope = results_find_scope(
		results,
		(struct scope_key){ .kind = pmcs_kind_name(count->kind),
				    .name = name });
	struct amount *amount;

	free(name);
	if (!scope || !results->nr_origins ||
	    scope_find_event(scope, count->event))
		return;
	amount = scope_amount(scope, count->event);
	amount->mode = text_copy("both");
	amount->unit = text_copy(count->unit);
	amount->per_socket = true;
	amount->counted = !(count->result.status & PMC_RESULT_NOT_COUNTED);
	if (!amount->counted)
		return;
	amount->sum = count->result.estimate;
	amount->status = count->result.status |
			 (scope->open ? PMC_STATUS_INCOMPLETE : 0);
	amount->coverage = count->result.coverage;
	amount->spread = (struct spread){ 1, amount->sum, amount->sum, 0, 0 };
}

static struct metric *add_metric(struct scope *scope, const char *name,
				 const pmc_formula_t *formula)
{
	struct metric *metric = scope_metric(scope, name);

	if (!metric->unit && formula && *pmc_formula_unit(formula))
		metric->unit = text_copy(pmc_formula_unit(formula));
	metric->value = NAN;
	metric->status = PMC_STATUS_NOT_COUNTED;
	metric->is_outdated = formula != NULL;
	return metric;
}

void results_add_metric(struct results *results, const char *name,
			const pmc_formula_t *formula)
{
	struct metric *stored;
	bool has_outside = false;

	if (!results->nr_origins)
		return;
	stored = add_metric(results->scopes[0], name, formula);
	if (formula && !stored->formula) {
		stored->formula = text_copy(pmc_formula_text(formula));
		stored->is_estimate = pmc_formula_is_estimate(formula);
		for (unsigned int i = 0; i < pmc_formula_events(formula); i++) {
			strings_add(&stored->operands,
				    pmc_formula_event_name(formula, i));
			has_outside |= pmc_formula_is_outside(formula, i);
		}
	}
	/* A function or a thread has no socket's count. */
	for (size_t i = 1; i < results->nr_scopes; i++) {
		struct scope *region = results->scopes[i];

		if (has_outside && region->file)
			continue;
		add_metric(region, name, formula);
		for (size_t t = 0; !has_outside && t < region->nr_per_thread;
		     t++)
			add_metric(region->per_thread[t], name, formula);
	}
}
