// SPDX-License-Identifier: GPL-2.0
/* Merged results as CSV: a row for each number. */
#include <math.h>

#include "data.h"

/* Readers rely on this order. New fields go at the end. */
enum {
	FIELD_KIND,
	FIELD_NAME,
	FIELD_EVENT,
	FIELD_COUNT,
	FIELD_COVERAGE,
	FIELD_MODE,
	FIELD_STATUS,
	FIELD_UNIT,
	FIELD_EXCLUSIVE,
	FIELD_MAX_CALL,
	FIELD_REPORTS,
	FIELD_MIN,
	FIELD_MIN_AT,
	FIELD_MAX,
	FIELD_MAX_AT,
	FIELD_MEAN,
	FIELD_IMBALANCE,
	FIELD_METRIC,
	FIELD_VALUE,
	FIELD_REPORT,
	FIELD_THREAD,
	FIELD_TID,
	FIELD_NOTES,
};

static const struct column fields[] = {
	[FIELD_KIND] = { "kind", false },
	[FIELD_NAME] = { "name", false },
	[FIELD_EVENT] = { "event", false },
	[FIELD_COUNT] = { "count", true },
	[FIELD_COVERAGE] = { "coverage", true },
	[FIELD_MODE] = { "mode", false },
	[FIELD_STATUS] = { "status", false },
	[FIELD_UNIT] = { "unit", false },
	[FIELD_EXCLUSIVE] = { "exclusive", true },
	[FIELD_MAX_CALL] = { "max_call", true },
	[FIELD_REPORTS] = { "reports", true },
	[FIELD_MIN] = { "min", true },
	[FIELD_MIN_AT] = { "min_at", false },
	[FIELD_MAX] = { "max", true },
	[FIELD_MAX_AT] = { "max_at", false },
	[FIELD_MEAN] = { "mean", true },
	[FIELD_IMBALANCE] = { "imbalance", true },
	[FIELD_METRIC] = { "metric", false },
	[FIELD_VALUE] = { "value", true },
	[FIELD_REPORT] = { "report", false },
	[FIELD_THREAD] = { "thread", true },
	[FIELD_TID] = { "tid", true },
	[FIELD_NOTES] = { "notes", false },
};

static void set_real(struct sheet *sheet, size_t field, double value)
{
	if (isfinite(value))
		sheet_set(sheet, field, "%.15g", value);
}

static void start_row(struct sheet *sheet, const struct results *results,
		      const struct scope *scope)
{
	char *label = scope_label(scope);

	sheet_row(sheet, NULL);
	sheet_text(sheet, FIELD_KIND, scope->kind ?: "total");
	sheet_text(sheet, FIELD_NAME, label);
	free(label);
	if (scope->reports)
		return;
	sheet_text(sheet, FIELD_REPORT, results->origins[scope->report]->label);
	if (scope->thread != NO_NUMBER)
		sheet_sum(sheet, FIELD_THREAD, scope->thread, false);
	if (scope->tid != NO_NUMBER)
		sheet_sum(sheet, FIELD_TID, scope->tid, false);
}

static void set_amount(struct sheet *sheet, const struct results *results,
		       const struct amount *amount)
{
	enum exactness exactness = amount_exactness(results, amount);
	const struct share *share = &amount->share;

	sheet_text(sheet, FIELD_EVENT, amount->name);
	set_real(sheet, FIELD_COVERAGE, amount_coverage(results, amount));
	sheet_text(sheet, FIELD_MODE, amount->mode);
	sheet_text(sheet, FIELD_STATUS, exactness_name(exactness));
	sheet_text(sheet, FIELD_UNIT, amount->unit);
	if (exactness == IS_NOT_COUNTED)
		return;
	sheet_sum(sheet, FIELD_COUNT, amount->sum, false);
	if (amount->has_exclusive)
		sheet_sum(sheet, FIELD_EXCLUSIVE, amount->exclusive, false);
	if (amount->has_costliest_call)
		sheet_sum(sheet, FIELD_MAX_CALL, amount->costliest_call, false);
	if (!share->reports)
		return;
	sheet_sum(sheet, FIELD_REPORTS, share->reports, false);
	sheet_sum(sheet, FIELD_MIN, share->min, false);
	sheet_text(sheet, FIELD_MIN_AT,
		   results->origins[share->min_report]->label);
	sheet_sum(sheet, FIELD_MAX, share->max, false);
	sheet_text(sheet, FIELD_MAX_AT,
		   results->origins[share->max_report]->label);
	set_real(sheet, FIELD_MEAN, amount_mean(amount));
	set_real(sheet, FIELD_IMBALANCE, amount_imbalance(amount));
}

static void add_scope(struct sheet *sheet, const struct results *results,
		      const struct scope *scope, const char *notes)
{
	for (size_t i = scope_first(scope); i < scope->nr_amounts; i++) {
		start_row(sheet, results, scope);
		set_amount(sheet, results, &scope->amounts[i]);
		sheet_text(sheet, FIELD_NOTES, notes);
	}
	for (size_t i = 0; i < scope->nr_metrics; i++) {
		struct ratio metric = metric_of_sums(results, scope, i);

		start_row(sheet, results, scope);
		sheet_text(sheet, FIELD_METRIC, metric.name);
		set_real(sheet, FIELD_VALUE, metric.value);
		sheet_text(sheet, FIELD_UNIT, metric.unit);
		sheet_text(sheet, FIELD_STATUS,
			   exactness_name(metric.exactness));
	}
}

/* Threads stand without their region's sum, so that a column can be summed. */
void results_print_csv(FILE *out, const struct results *results,
		       const struct results_style *style)
{
	struct strings notes = results_notes(results);
	struct sheet sheet = SHEET(fields);
	char *joined = join_notes(&notes);

	if (results->nr_origins)
		add_scope(&sheet, results, results->scopes[0], joined);
	/* No number's own status need show it. */
	if (results_are_partial(results)) {
		sheet_row(&sheet, NULL);
		sheet_text(&sheet, FIELD_KIND, "total");
		sheet_text(&sheet, FIELD_EVENT, "reports");
		sheet_sum(&sheet, FIELD_COUNT, results->nr_origins, false);
		sheet_text(&sheet, FIELD_STATUS, exactness_name(IS_INCOMPLETE));
		sheet_text(&sheet, FIELD_NOTES, joined);
	}
	for (size_t i = 1; i < results->nr_scopes; i++) {
		const struct scope *region = results->scopes[i];

		if (!style->per_thread)
			add_scope(&sheet, results, region, NULL);
		for (size_t p = 0; style->per_thread && p < region->nr_parts;
		     p++)
			add_scope(&sheet, results, region->parts[p], NULL);
	}
	sheet_print_csv(out, &sheet, style->format.separator);
	strings_free(&notes);
	free(joined);
}
