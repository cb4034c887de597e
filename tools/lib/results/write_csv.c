// SPDX-License-Identifier: GPL-2.0
/* Writes results as CSV, with a row for each amount and for each metric. */
#include <math.h>

#include "write.h"

struct csv_row {
	const struct results *results;
	const struct scope *scope;
	/* In a metric's row, this has only the metric's status and unit. */
	struct amount amount;
	const char *metric; /* its name; NULL in an amount's row */
	double value; /* of the metric */
	const char *notes; /* or NULL */
};

static const char *label_of(const struct csv_row *row, bool applies,
			    size_t report)
{
	return applies ? row->results->origins[report]->label : NULL;
}

static void put_spread(struct pmcs_writer *writer, const struct csv_row *row)
{
	const struct spread *spread = &row->amount.spread;
	bool applies = spread->reports;

	pmcs_put_count(writer, "reports", applies, spread->reports);
	pmcs_put_count(writer, "min", applies, spread->min);
	pmcs_put_text(writer, "min_at",
		      label_of(row, applies, spread->min_report));
	pmcs_put_count(writer, "max", applies, spread->max);
	pmcs_put_text(writer, "max_at",
		      label_of(row, applies, spread->max_report));
	put_real(writer, "mean", amount_mean(&row->amount));
	put_real(writer, "imbalance", amount_imbalance(&row->amount));
}

/* Programs rely on the order of the columns, so add new ones at the end. */
static void put_row(struct pmcs_writer *writer, const struct csv_row *row)
{
	const struct amount *amount = &row->amount;
	const struct scope *scope = row->scope;
	char *label = scope_label(scope);
	bool is_thread = scope->region;

	pmcs_begin_row(writer);
	pmcs_put_text(writer, "kind", scope->kind ?: "total");
	pmcs_put_text(writer, "name", label);
	put_amount_cells(writer, amount);
	pmcs_put_count(writer, "exclusive", amount->has_exclusive,
		       amount->exclusive);
	pmcs_put_count(writer, "max_call", amount->has_costliest_call,
		       amount->costliest_call);
	put_spread(writer, row);
	pmcs_put_text(writer, "metric", row->metric);
	put_real(writer, "value", row->metric ? row->value : NAN);
	pmcs_put_text(writer, "report",
		      label_of(row, is_thread, scope->report));
	pmcs_put_count(writer, "thread",
		       is_thread && scope->thread != NO_NUMBER, scope->thread);
	pmcs_put_count(writer, "tid", is_thread && scope->tid != NO_NUMBER,
		       scope->tid);
	pmcs_put_text(writer, "notes", row->notes);
	pmcs_end_row(writer);
	free(label);
}

static void put_scope(struct pmcs_writer *writer, const struct results *results,
		      const struct scope *scope, const char *notes)
{
	struct csv_row row = { results, scope, .notes = notes };

	for (size_t i = scope_first_amount(scope); i < scope->nr_amounts; i++) {
		row.amount = amount_as_reported(results, &scope->amounts[i]);
		put_row(writer, &row);
	}
	for (size_t i = 0; i < scope->nr_metrics; i++) {
		struct metric metric = metric_as_reported(results, scope, i);

		row = (struct csv_row){ results, scope, .metric = metric.name,
					.value = metric.value };
		row.amount = (struct amount){ .unit = metric.unit,
					      .status = metric.status,
					      .coverage = NAN };
		put_row(writer, &row);
	}
}

/*
 * Work can be missing although every number is exact, so results that lack some
 * have one more row to say so.
 */
static void put_header_and_totals(struct pmcs_writer *writer,
				  const struct results *results,
				  const char *notes)
{
	const struct csv_row incomplete = {
		.results = results,
		.scope = results->scopes[0],
		.amount = { .name = "reports",
			    .sum = results->nr_origins,
			    .counted = true,
			    .status = PMC_STATUS_INCOMPLETE,
			    .coverage = NAN },
		.notes = notes,
	};

	pmcs_begin_header(writer);
	put_row(writer, &incomplete);
	if (results->nr_origins)
		put_scope(writer, results, results->scopes[0], notes);
	if (results_are_partial(results))
		put_row(writer, &incomplete);
}

/* Threads' rows replace their region's, so that a column can be summed. */
void results_write_csv(struct pmcs_writer *writer,
		       const struct results *results,
		       const struct strings *notes, bool per_thread)
{
	struct pmcs_notes list = { .at = notes->at, .count = notes->count };

	if (!pmcs_notes_joined(&list))
		die("out of memory");
	put_header_and_totals(writer, results, list.joined);
	free(list.joined);
	for (size_t i = 1; i < results->nr_scopes; i++) {
		const struct scope *region = results->scopes[i];

		if (!per_thread)
			put_scope(writer, results, region, NULL);
		for (size_t t = 0; per_thread && t < region->nr_per_thread; t++)
			put_scope(writer, results, region->per_thread[t], NULL);
	}
}
