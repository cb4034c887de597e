// SPDX-License-Identifier: GPL-2.0
/* Merged results as JSON, with all that it takes to merge them again. */
#include <inttypes.h>
#include <math.h>

#include "../print.h"
#include "data.h"

void save_text(FILE *out, const char *key, const char *text)
{
	fprintf(out, ",\"%s\":", key);
	if (text)
		pmcs_json_string(out, text);
	else
		fputs("null", out);
}

void save_sum(FILE *out, const char *key, sum_t value, bool known)
{
	char text[SUM_SIZE];

	fprintf(out, ",\"%s\":%s", key,
		known ? sum_text(value, false, text) : "null");
}

void save_real(FILE *out, const char *key, double value)
{
	if (isfinite(value))
		fprintf(out, ",\"%s\":%.15g", key, value);
	else
		save_text(out, key, NULL);
}

static void save_id(FILE *out, const char *key, int64_t id)
{
	save_sum(out, key, id, id != NO_NUMBER);
}

static void put_strings(FILE *out, const struct strings *strings, bool first)
{
	for (size_t i = 0; i < strings->count; i++) {
		fputs(first && !i ? "" : ",", out);
		pmcs_json_string(out, strings->at[i]);
	}
}

void save_strings(FILE *out, const char *key, const struct strings *strings)
{
	fprintf(out, ",\"%s\":[", key);
	put_strings(out, strings, true);
	fputc(']', out);
}

/* Opens an object in an array, with its first member. */
static void open_entry(FILE *out, bool first, const char *key, const char *text)
{
	fprintf(out, "%s{\"%s\":", first ? "" : ",", key);
	pmcs_json_string(out, text);
}

static void save_machine(FILE *out, const struct machine *machine)
{
	fputs(",\"machine\":", out);
	open_entry(out, true, "name", machine->name);
	save_text(out, "vendor", machine->vendor);
	fprintf(out, ",\"family\":%u,\"model\":%u,\"virtual\":%s%s}",
		machine->family, machine->model,
		machine->is_virtual ? "true" : "false",
		machine->has_smt ? ",\"smt\":true" : "");
}

static void save_origins(FILE *out, const struct results *results)
{
	fputs(",\"reports\":[", out);
	for (size_t i = 0; i < results->nr_origins; i++) {
		const struct origin *origin = results->origins[i];

		open_entry(out, !i, "id", origin->id);
		save_text(out, "label", origin->label);
		save_text(out, "host", origin->host);
		save_id(out, "pid", origin->pid);
		save_id(out, "rank", origin->rank);
		save_text(out, "job", origin->job);
		/* Only these notes are read back, so ours go here too. */
		fputs(",\"notes\":[", out);
		put_strings(out, &results->notes, true);
		put_strings(out, &origin->notes, !results->notes.count);
		fputc(']', out);
		save_machine(out, &origin->machine);
		fputc('}', out);
	}
	fputc(']', out);
}

/* A thread's part has no spread. */
static void save_share(FILE *out, const char *key, const struct amount *amount)
{
	const struct share *share = &amount->share;

	if (!share->reports)
		return;
	fprintf(out, ",\"%s\":{\"reports\":%zu", key, share->reports);
	save_sum(out, "min", share->min, true);
	save_sum(out, "min_report", share->min_report, true);
	save_sum(out, "max", share->max, true);
	save_sum(out, "max_report", share->max_report, true);
	save_real(out, "mean", amount_mean(amount));
	save_real(out, "imbalance", amount_imbalance(amount));
	fputc('}', out);
}

static void save_event(FILE *out, const struct results *results,
		       const struct amount *amount, bool first)
{
	enum exactness exactness = amount_exactness(results, amount);
	bool counted = exactness != IS_NOT_COUNTED;

	open_entry(out, first, "event", amount->name);
	save_sum(out, "count", amount->sum, counted);
	save_real(out, "coverage", amount_coverage(results, amount));
	save_text(out, "mode", amount->mode);
	save_text(out, "status", exactness_name(exactness));
	if (amount->unit)
		save_text(out, "unit", amount->unit);
	if (amount->per_socket)
		fputs(",\"per_socket\":true", out);
	if (amount->has_exclusive)
		save_sum(out, "exclusive", amount->exclusive, true);
	if (amount->has_costliest_call)
		save_sum(out, "max", amount->costliest_call, true);
	if (counted)
		save_share(out, "spread", amount);
	fputc('}', out);
}

/* Each is its beginning, its length, and the next four of struct period. */
static void save_periods(FILE *out, const struct periods *periods)
{
	periods_settle((struct periods *)periods);
	fputs(",\"periods\":[", out);
	for (size_t i = 0; i < periods->count; i++) {
		const struct period *period = &periods->at[i];

		fprintf(out,
			"%s[%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64
			",%" PRIu64 ",%d]",
			i ? "," : "", period->first,
			period->last - period->first, period->busy,
			period->longest, period->spans, !!period->is_estimate);
	}
	fputc(']', out);
}

static void save_formula(FILE *out, const struct ratio *metric)
{
	if (!metric->formula)
		return;
	save_text(out, "formula", metric->formula);
	save_strings(out, "operands", &metric->operands);
	fputs(metric->is_estimate ? ",\"estimate\":true" : "", out);
	fputs(metric->has_rival ? ",\"formulas_differ\":true" : "", out);
}

static void save_entries(FILE *out, const struct results *results,
			 const struct scope *scope)
{
	fputs(",\"events\":[", out);
	for (size_t i = FIRST_EVENT; i < scope->nr_amounts; i++)
		save_event(out, results, &scope->amounts[i], i == FIRST_EVENT);
	fputs("],\"metrics\":[", out);
	for (size_t i = 0; i < scope->nr_metrics; i++) {
		struct ratio metric = metric_of_sums(results, scope, i);

		open_entry(out, !i, "metric", metric.name);
		save_real(out, "value", metric.value);
		save_text(out, "unit", metric.unit ?: "");
		save_text(out, "status", exactness_name(metric.exactness));
		save_formula(out, &metric);
		fputc('}', out);
	}
	fputc(']', out);
	if (scope->nr_metrics)
		save_periods(out, &scope->periods);
}

static void save_numbers(FILE *out, const struct results *results,
			 const struct scope *scope)
{
	const struct amount *calls = &scope->amounts[AMOUNT_CALLS];
	const struct amount *time = &scope->amounts[AMOUNT_TIME];

	save_sum(out, "calls", calls->sum, true);
	save_share(out, "calls_spread", calls);
	save_sum(out, "open", scope->open, true);
	save_sum(out, "time_ns", time->sum, true);
	save_sum(out, "exclusive_time_ns", time->exclusive, true);
	if (time->has_costliest_call)
		save_sum(out, "max_time_ns", time->costliest_call, true);
	save_share(out, "time_spread", time);
	save_entries(out, results, scope);
}

static void save_parts(FILE *out, const struct results *results,
		       const struct scope *region)
{
	fputs(",\"per_thread\":[", out);
	for (size_t i = 0; i < region->nr_parts; i++) {
		const struct scope *part = region->parts[i];

		fprintf(out, "%s{\"report\":%zu", i ? "," : "", part->report);
		save_id(out, "thread", part->thread);
		save_id(out, "tid", part->tid);
		save_numbers(out, results, part);
		fputc('}', out);
	}
	fputc(']', out);
}

static void save_regions(FILE *out, const struct results *results,
			 bool per_thread)
{
	fputs(",\"regions\":[", out);
	for (size_t i = 1; i < results->nr_scopes; i++) {
		const struct scope *region = results->scopes[i];

		open_entry(out, i == 1, "name", region->name);
		save_text(out, "kind", region->kind);
		if (region->file) {
			save_text(out, "file", region->file);
			save_sum(out, "address", region->address, true);
		}
		save_sum(out, "reports", region->reports, true);
		save_sum(out, "missing_from", region->first_without,
			 region->reports < results->nr_origins);
		save_sum(out, "threads", region->threads, true);
		fputs(region->has_more_threads ? ",\"more_threads\":true" : "",
		      out);
		save_numbers(out, results, region);
		if (per_thread)
			save_parts(out, results, region);
		fputc('}', out);
	}
	fputc(']', out);
}

static void save_outcome(FILE *out, const struct outcome *outcome)
{
	save_text(out, "ended", ending_name(outcome->ending));
	save_id(out, "exit_status", outcome->exit_status);
	save_sum(out, "failed_exits", outcome->nr_failed, true);
	save_sum(out, "abrupt_ends", outcome->nr_abrupt, true);
	save_sum(out, "missing", outcome->nr_missing, true);
	save_text(out, "why_missing", outcome->why_missing);
	save_sum(out, "failed_calls", outcome->failed_calls, true);
}

void results_save(FILE *out, const struct results *results, bool per_thread)
{
	const struct scope *total = results->scopes[0];
	const struct amount *time = &total->amounts[AMOUNT_TIME];
	struct strings notes = results_notes(results);

	fprintf(out, "{\"version\":%d,\"type\":\"merged\"", RESULTS_VERSION);
	save_text(out, "of", results->of_regions ? "regions" : "stat");
	save_entries(out, results, total);
	save_sum(out, "elapsed_ns", time->sum, time->counted);
	save_share(out, "time_spread", time);
	save_regions(out, results, per_thread);
	save_text(out, "status",
		  results_flaw(results) ?: exactness_name(IS_EXACT));
	save_outcome(out, &results->outcome);
	fprintf(out, ",\"subtracted\":%s",
		results->subtracted ? "true" : "false");
	save_origins(out, results);
	save_strings(out, "notes", &notes);
	save_strings(out, "command", &results->command);
	if (results->nr_origins && !results->odd_machine)
		save_machine(out, &results->origins[0]->machine);
	else
		save_text(out, "machine", NULL);
	fputs("}\n", out);
	strings_free(&notes);
}
