// SPDX-License-Identifier: GPL-2.0
/*
 * Writes results as one line of JSON, with all that is needed to merge them
 * again.  json.c and json_scope.c read it back, also from the files of older
 * releases, so a member must never change its meaning.
 */
#include <math.h>

#include "write.h"

static void put_id(struct pmcs_writer *writer, const char *name, int64_t id)
{
	pmcs_put_count(writer, name, pmcs_or_null(id != NO_NUMBER), id);
}

/* Puts a member that is either true or left out. */
static void put_if_true(struct pmcs_writer *writer, const char *name,
			bool value)
{
	pmcs_put_bool(writer, name, value, true);
}

static void put_machine(struct pmcs_writer *writer,
			const struct machine *machine)
{
	pmcs_begin_object(writer, "machine");
	pmcs_put_text(writer, "name", machine->name);
	pmcs_put_text(writer, "vendor", machine->vendor);
	pmcs_put_count(writer, "family", true, machine->family);
	pmcs_put_count(writer, "model", true, machine->model);
	pmcs_put_bool(writer, "virtual", true, machine->is_virtual);
	put_if_true(writer, "smt", machine->has_smt);
	pmcs_end_object(writer);
}

static void put_origin(struct pmcs_writer *writer,
		       const struct results *results,
		       const struct origin *origin)
{
	pmcs_begin_row(writer);
	pmcs_put_text(writer, "id", origin->id);
	pmcs_put_text(writer, "label", origin->label);
	pmcs_put_text_or_null(writer, "host", origin->host);
	put_id(writer, "pid", origin->pid);
	put_id(writer, "rank", origin->rank);
	pmcs_put_text_or_null(writer, "job", origin->job);
	/*
	 * A later merge reads only the notes of each report, so those from
	 * results_add_note() have to be among them.
	 */
	pmcs_begin_array(writer, "notes");
	for (size_t i = 0; i < results->notes.count; i++)
		pmcs_put_text(writer, NULL, results->notes.at[i]);
	for (size_t i = 0; i < origin->notes.count; i++)
		pmcs_put_text(writer, NULL, origin->notes.at[i]);
	pmcs_end_array(writer);
	put_machine(writer, &origin->machine);
	pmcs_end_row(writer);
}

static void put_spread(struct pmcs_writer *writer, const char *name,
		       const struct amount *amount)
{
	const struct spread *spread = &amount->spread;

	if (!spread->reports)
		return;
	pmcs_begin_object(writer, name);
	pmcs_put_count(writer, "reports", true, spread->reports);
	pmcs_put_count(writer, "min", true, spread->min);
	pmcs_put_count(writer, "min_report", true, spread->min_report);
	pmcs_put_count(writer, "max", true, spread->max);
	pmcs_put_count(writer, "max_report", true, spread->max_report);
	put_real(writer, "mean", amount_mean(amount));
	put_real(writer, "imbalance", amount_imbalance(amount));
	pmcs_end_object(writer);
}

static void put_thread_spread(struct pmcs_writer *writer, const char *name,
			      const struct thread_spread *spread)
{
	if (!thread_spread_is_known(spread))
		return;
	pmcs_begin_object(writer, name);
	pmcs_put_count(writer, "threads", true, spread->threads);
	pmcs_put_count(writer, "sum", true, spread->sum);
	pmcs_put_count(writer, "min", true, spread->min.value);
	pmcs_put_count(writer, "min_report", true, spread->min.report);
	put_id(writer, "min_thread", spread->min.thread);
	pmcs_put_count(writer, "max", true, spread->max.value);
	pmcs_put_count(writer, "max_report", true, spread->max.report);
	put_id(writer, "max_thread", spread->max.thread);
	put_real(writer, "imbalance", thread_spread_imbalance(spread));
	pmcs_end_object(writer);
}

static void put_noise(struct pmcs_writer *writer, struct noise noise)
{
	if (!noise.runs)
		return;
	put_real(writer, "stddev", sqrt(noise.variance));
	pmcs_put_count(writer, "runs", true, noise.runs);
}

static void put_event(struct pmcs_writer *writer, struct amount event)
{
	pmcs_begin_row(writer);
	put_amount_cells(writer, &event);
	put_if_true(writer, "per_socket", event.per_socket);
	pmcs_put_count(writer, "exclusive", event.has_exclusive,
		       event.exclusive);
	pmcs_put_count(writer, "max", event.has_costliest_call,
		       event.costliest_call);
	put_spread(writer, "spread", &event);
	put_thread_spread(writer, "by_thread", &event.by_thread);
	put_noise(writer, event.noise);
	pmcs_end_row(writer);
}

static void put_metric(struct pmcs_writer *writer, struct metric metric)
{
	pmcs_begin_row(writer);
	pmcs_put_text(writer, "metric", metric.name);
	put_real(writer, "value", metric.value);
	pmcs_put_text(writer, "unit", metric.unit ?: "");
	pmcs_put_text(writer, "status", pmc_status_name(metric.status));
	pmcs_put_text(writer, "mode", metric.mode);
	put_noise(writer, metric.noise);
	if (metric.formula) {
		pmcs_put_text(writer, "formula", metric.formula);
		pmcs_put_texts(writer, "operands", metric.operands.at,
			       metric.operands.count);
		put_if_true(writer, "estimate", metric.is_estimate);
		put_if_true(writer, "formulas_differ", metric.formulas_differ);
	}
	pmcs_end_row(writer);
}

/* Each period is an array of six numbers, which read_periods() reads back. */
static void put_periods(struct pmcs_writer *writer,
			const struct periods *periods)
{
	periods_normalize((struct periods *)periods);
	pmcs_begin_array(writer, "periods");
	for (size_t i = 0; i < periods->count; i++) {
		const struct period *period = &periods->at[i];

		pmcs_begin_array(writer, NULL);
		pmcs_put_count(writer, NULL, true, period->first);
		pmcs_put_count(writer, NULL, true,
			       period->last - period->first);
		pmcs_put_count(writer, NULL, true, period->busy);
		pmcs_put_count(writer, NULL, true, period->longest);
		pmcs_put_count(writer, NULL, true, period->spans);
		pmcs_put_count(writer, NULL, true, !!period->is_estimate);
		pmcs_end_array(writer);
	}
	pmcs_end_array(writer);
}

static void put_events_and_metrics(struct pmcs_writer *writer,
				   const struct results *results,
				   const struct scope *scope)
{
	pmcs_begin_array(writer, "events");
	for (size_t i = FIRST_EVENT; i < scope->nr_amounts; i++)
		put_event(writer,
			  amount_as_reported(results, &scope->amounts[i]));
	pmcs_end_array(writer);
	pmcs_begin_array(writer, "metrics");
	for (size_t i = 0; i < scope->nr_metrics; i++)
		put_metric(writer, metric_as_reported(results, scope, i));
	pmcs_end_array(writer);
	/* Periods serve only to compute rates again. */
	if (scope->nr_metrics)
		put_periods(writer, &scope->periods);
}

/* Puts the members that a region and a thread's part of it have in common. */
static void put_numbers(struct pmcs_writer *writer,
			const struct results *results,
			const struct scope *scope)
{
	const struct amount *calls = &scope->amounts[AMOUNT_CALLS];
	const struct amount *time = &scope->amounts[AMOUNT_TIME];

	pmcs_put_count(writer, "calls", true, calls->sum);
	put_spread(writer, "calls_spread", calls);
	put_thread_spread(writer, "calls_by_thread", &calls->by_thread);
	pmcs_put_count(writer, "open", true, scope->open);
	pmcs_put_count(writer, "time_ns", true, time->sum);
	pmcs_put_count(writer, "exclusive_time_ns", true, time->exclusive);
	pmcs_put_count(writer, "max_time_ns", time->has_costliest_call,
		       time->costliest_call);
	put_spread(writer, "time_spread", time);
	put_thread_spread(writer, "time_by_thread", &time->by_thread);
	put_events_and_metrics(writer, results, scope);
}

static void put_threads(struct pmcs_writer *writer,
			const struct results *results,
			const struct scope *region)
{
	pmcs_begin_array(writer, "per_thread");
	for (size_t i = 0; i < region->nr_per_thread; i++) {
		const struct scope *part = region->per_thread[i];

		pmcs_begin_row(writer);
		pmcs_put_count(writer, "report", true, part->report);
		put_id(writer, "thread", part->thread);
		put_id(writer, "tid", part->tid);
		put_numbers(writer, results, part);
		pmcs_end_row(writer);
	}
	pmcs_end_array(writer);
}

static void put_region(struct pmcs_writer *writer,
		       const struct results *results,
		       const struct scope *region, bool per_thread)
{
	pmcs_begin_row(writer);
	pmcs_put_text(writer, "name", region->name);
	pmcs_put_text(writer, "kind", region->kind);
	pmcs_put_text(writer, "file", region->file);
	pmcs_put_count(writer, "address", region->file != NULL,
		       region->address);
	pmcs_put_count(writer, "reports", true, region->reports);
	pmcs_put_count(writer, "missing_from",
		       pmcs_or_null(region->reports < results->nr_origins),
		       region->first_without);
	pmcs_put_count(writer, "threads", true, region->threads);
	put_if_true(writer, "more_threads", region->has_more_threads);
	put_numbers(writer, results, region);
	if (per_thread)
		put_threads(writer, results, region);
	pmcs_end_row(writer);
}

static void put_scopes(struct pmcs_writer *writer,
		       const struct results *results, bool per_thread)
{
	const struct amount *time = &results->scopes[0]->amounts[AMOUNT_TIME];

	put_events_and_metrics(writer, results, results->scopes[0]);
	pmcs_put_count(writer, "elapsed_ns", pmcs_or_null(time->counted),
		       time->sum);
	pmcs_put_count(writer, "elapsed_stddev_ns", time->noise.runs != 0,
		       (sum_t)round(sqrt(time->noise.variance)));
	pmcs_put_count(writer, "runs", time->noise.runs != 0, time->noise.runs);
	put_spread(writer, "time_spread", time);
	pmcs_begin_array(writer, "regions");
	for (size_t i = 1; i < results->nr_scopes; i++)
		put_region(writer, results, results->scopes[i], per_thread);
	pmcs_end_array(writer);
}

static void put_outcome(struct pmcs_writer *writer,
			const struct outcome *outcome)
{
	pmcs_put_text_or_null(writer, "ended", ending_name(outcome->ending));
	put_id(writer, "exit_status", outcome->exit_status);
	pmcs_put_count(writer, "failed_exits", true, outcome->nr_failed);
	pmcs_put_count(writer, "abrupt_ends", true, outcome->nr_abrupt);
	pmcs_put_count(writer, "missing", true, outcome->nr_missing);
	pmcs_put_text_or_null(writer, "why_missing", outcome->why_missing);
	pmcs_put_count(writer, "failed_calls", true, outcome->failed_calls);
}

void results_write_json(struct pmcs_writer *writer,
			const struct results *results,
			const struct strings *notes, bool per_thread)
{
	pmcs_begin_object(writer, NULL);
	pmcs_put_count(writer, "version", true, REPORT_VERSION);
	pmcs_put_text(writer, "type", "merged");
	pmcs_put_text(writer, "of", results->of_regions ? "regions" : "stat");
	put_scopes(writer, results, per_thread);
	pmcs_put_text(writer, "status",
		      results_flaw(results) ?: pmc_status_name(0));
	put_outcome(writer, &results->outcome);
	pmcs_put_bool(writer, "subtracted", true, results->subtracted);
	pmcs_begin_array(writer, "reports");
	for (size_t i = 0; i < results->nr_origins; i++)
		put_origin(writer, results, results->origins[i]);
	pmcs_end_array(writer);
	pmcs_put_texts(writer, "notes", notes->at, notes->count);
	pmcs_put_texts(writer, "command", results->command.at,
		       results->command.count);
	if (results->nr_origins && !results->other_model)
		put_machine(writer, &results->origins[0]->machine);
	else
		pmcs_put_text_or_null(writer, "machine", NULL);
	pmcs_end_object(writer);
	pmcs_finish(writer);
}
