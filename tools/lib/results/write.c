// SPDX-License-Identifier: GPL-2.0
/*
 * Writes results in the format that was asked for.  The table for people is
 * here, in the layout that the library uses for regions.  CSV and JSON have
 * files of their own.
 */
#include <inttypes.h>
#include <math.h>

#include "support/output/summary.h"

#include "write.h"

void put_real(struct pmcs_writer *writer, const char *name, double value)
{
	pmcs_put_number(writer, name, pmcs_or_null(isfinite(value)), "%.15g",
			value);
}

void put_amount_cells(struct pmcs_writer *writer, const struct amount *amount)
{
	pmcs_put_text(writer, "event", amount->name);
	pmcs_put_count(writer, "count", pmcs_or_null(amount->counted),
		       amount->sum);
	put_real(writer, "coverage", amount->coverage);
	pmcs_put_text_or_null(writer, "mode", amount->mode);
	pmcs_put_text(writer, "status", pmc_status_name(amount->status));
	pmcs_put_text(writer, "unit", amount->unit);
}

void print_table_and_notes(struct pmcs_writer *writer,
			   const struct strings *notes)
{
	const struct pmcs_notes list = { .at = notes->at,
					 .count = notes->count };

	if (!pmcs_finish(writer))
		die("out of memory");
	fputs(notes->count ? "\n" : "", writer->out);
	pmcs_notes_print(writer->out, &list, 0);
}

/* Says which threads and reports are in the sums of the totals or of a region. */
static void describe_sum(FILE *out, const struct results *results,
			 const struct scope *scope)
{
	size_t missing = results->nr_origins - scope->reports;

	/* In a region of the whole process, it is news that only one thread ran. */
	if (scope->threads > !scope_is_of_process(scope))
		fprintf(out, ", %s%" PRIu64 " thread%s",
			scope->has_more_threads ? "at least " : "",
			scope->threads, pmcs_plural(scope->threads));
	if (scope->open)
		fprintf(out, ", %" PRIu64 " call%s never ended", scope->open,
			pmcs_plural(scope->open));
	if (missing)
		fprintf(out, ", in %zu of %zu reports, not in %s%s",
			scope->reports, results->nr_origins,
			results->origins[scope->first_without]->label,
			missing > 1 ? " and others" : "");
}

static void describe_thread(FILE *out, const struct results *results,
			    const struct scope *part)
{
	fprintf(out, ", %s", results->origins[part->report]->label);
	if (part->thread == NO_NUMBER)
		fputs(", other threads that exited", out);
	else
		fprintf(out, ", thread %" PRId64, part->thread);
}

static void put_heading(struct pmcs_writer *writer,
			const struct results *results,
			const struct scope *scope)
{
	char *title = scope_title(scope), *text;
	size_t size;
	FILE *out = must_open_text(&text, &size);

	fputs(title, out);
	if (scope->region)
		describe_thread(out, results, scope);
	else
		describe_sum(out, results, scope);
	must_close_text(out);
	pmcs_put_heading(writer, text);
	free(title);
	free(text);
}

static void put_amount_line(struct pmcs_writer *writer,
			    const struct results *results, struct amount amount)
{
	const struct pmcs_summary_line line = {
		.name = amount.name,
		.unit = amount.unit,
		.flaw = amount.status ? pmc_status_name(amount.status) : NULL,
		.has_sum = amount.counted,
		.sum = amount.sum,
		.has_exclusive = amount.has_exclusive,
		.exclusive = amount.exclusive,
		.has_costliest_call = amount.has_costliest_call,
		.costliest_call = amount.costliest_call,
		.has_spread = amount.spread.reports > 1,
		.min = amount.spread.min,
		.max = amount.spread.max,
		.min_at = results->origins[amount.spread.min_report]->label,
		.max_at = results->origins[amount.spread.max_report]->label,
		.imbalance = amount_imbalance(&amount),
	};

	pmcs_put_summary_line(writer, &line);
}

/* Returns a string to free. */
static char *thread_label(const struct results *results,
			  const struct extreme *extreme)
{
	if (results->nr_origins == 1)
		return must_format("thread %" PRId64, extreme->thread);
	return must_format("%s, thread %" PRId64,
			   results->origins[extreme->report]->label,
			   extreme->thread);
}

/* It is left out where it would say no more than the line above it. */
static void put_threads_line(struct pmcs_writer *writer,
			     const struct results *results,
			     const struct amount *amount, bool is_cpu_time)
{
	const struct thread_spread *spread = &amount->by_thread;
	struct pmcs_summary_line line = {
		.name = is_cpu_time ? "  CPU time by thread" : "  by thread",
		.sum = spread->sum,
		.has_spread = true,
		.min = spread->min.value,
		.max = spread->max.value,
		.imbalance = thread_spread_imbalance(spread),
	};

	if (!thread_spread_is_known(spread) || line.min == line.max ||
	    spread->threads <= amount->spread.reports)
		return;
	line.min_at = thread_label(results, &spread->min);
	line.max_at = thread_label(results, &spread->max);
	pmcs_put_summary_line(writer, &line);
	free((char *)line.min_at);
	free((char *)line.max_at);
}

static void put_metric_line(struct pmcs_writer *writer, struct metric metric)
{
	const struct pmcs_summary_line line = {
		.name = metric.name,
		.unit = metric.unit,
		.flaw = metric.status ? pmc_status_name(metric.status) : NULL,
		.has_value = !isnan(metric.value),
		.value = metric.value,
	};

	pmcs_put_summary_line(writer, &line);
}

static void put_scope(struct pmcs_writer *writer, const struct results *results,
		      const struct scope *scope)
{
	put_heading(writer, results, scope);
	for (size_t i = scope_first_amount(scope); i < scope->nr_amounts; i++) {
		struct amount amount = amount_as_reported(results,
							  &scope->amounts[i]);

		put_amount_line(writer, results, amount);
		put_threads_line(writer, results, &amount,
				 i == AMOUNT_TIME &&
					 scope_is_of_process(scope));
	}
	for (size_t i = 0; i < scope->nr_metrics; i++)
		put_metric_line(writer, metric_as_reported(results, scope, i));
}

static void print_title(FILE *out, const struct results *results)
{
	if (!results->nr_origins) {
		fputs("No regions were reported.\n", out);
		return;
	}
	fprintf(out, "%zu report%s", results->nr_origins,
		pmcs_plural(results->nr_origins));
	if (!results->other_model) {
		char *cpu = machine_describe(&results->origins[0]->machine);

		fputs(" from ", out);
		pmcs_plain_text(out, cpu);
		free(cpu);
	}
	fputs(results->subtracted ? ", less the cost of measuring" : "", out);
	fputs(results_are_partial(results) ? ": incomplete\n\n" : "\n\n", out);
}

static void write_table(struct pmcs_writer *writer,
			const struct results *results,
			const struct strings *notes, bool per_thread)
{
	print_title(writer->out, results);
	for (size_t i = 0; results->nr_origins && i < results->nr_scopes; i++) {
		const struct scope *scope = results->scopes[i];

		put_scope(writer, results, scope);
		for (size_t t = 0; per_thread && t < scope->nr_per_thread; t++)
			put_scope(writer, results, scope->per_thread[t]);
	}
	print_table_and_notes(writer, notes);
}

void results_print(FILE *out, const struct results *results,
		   const struct results_style *style)
{
	struct pmcs_writer writer = writer_for(out, style->format);
	struct strings notes = results_notes(results);

	if (writer.format == PMC_FORMAT_JSON)
		results_write_json(&writer, results, &notes, style->per_thread);
	else if (writer.format == PMC_FORMAT_CSV)
		results_write_csv(&writer, results, &notes, style->per_thread);
	else
		write_table(&writer, results, &notes, style->per_thread);
	strings_free(&notes);
}
