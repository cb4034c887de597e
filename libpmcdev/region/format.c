// SPDX-License-Identifier: MIT
/*
 * Writing the report on regions as JSON, as CSV or as a table.  output.c passes
 * pmci_report_write() to report/output.c, which calls it.  docs/regions.md
 * describes the fields.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "region/report.h"
#include "region/setup.h"
#include "support/clock.h"
#include "support/origin.h"
#include "support/output/summary.h"
#include "support/output/text.h"
#include "support/words.h"

static uint64_t since_start(uint64_t ticks)
{
	return pmcs_nanoseconds(ticks - pmci_regions.scheme.started);
}

/* Writes which thread made the entry's calls, and when. */
static void put_json_thread(struct pmcs_writer *writer,
			    const struct region_entry *entry)
{
	struct period period = pmcs_totals_period(entry->totals);
	bool is_one_thread = entry->store->number >= 0, is_estimate = false;

	pmcs_put_count(writer, "thread", pmcs_or_null(is_one_thread),
		       entry->store->number);
	pmcs_put_count(writer, "tid", pmcs_or_null(is_one_thread),
		       entry->store->tid);
	if (!is_one_thread && entry->totals->threads) {
		pmcs_put_count(writer, "threads", true, entry->totals->threads);
		pmcs_put_count(writer, "passed_ns", true,
			       pmcs_nanoseconds(pmcs_period_length(
				       &period, &is_estimate)));
	}
	pmcs_put_bool(writer, "continued", entry->is_continued, true);
	pmcs_put_count(writer, "first_ns", true, since_start(period.begin));
	pmcs_put_count(writer, "last_ns", true, since_start(period.last));
}

static void put_json_entry(struct pmcs_writer *writer, struct report *report)
{
	const struct region_entry *entry = &report->entry;
	const pmc_counter_t *counter = &entry->inclusive;

	pmcs_begin_object(writer, NULL);
	pmcs_put_text(writer, "name", entry->name);
	pmcs_put_text(writer, "kind", pmcs_kind_name(entry->kind));
	if (entry->kind == KIND_FUNCTION) {
		pmcs_put_text(writer, "file",
			      pmci_function_file(&entry->function));
		pmcs_put_count(writer, "address", true,
			       entry->function.address);
	}
	put_json_thread(writer, entry);
	pmcs_put_count(writer, "calls", true, counter->calls);
	pmcs_put_count(writer, "open", true, entry->open);
	pmcs_put_count(writer, "time_ns", true, counter->time.total);
	pmcs_put_count(writer, "exclusive_time_ns", true,
		       entry->exclusive.time.total);
	pmcs_put_count(writer, "max_time_ns", counter->time.max != PMC_UNKNOWN,
		       counter->time.max);
	pmci_put_json_lines(writer, &entry->subject);
	pmcs_end_object(writer);
}

static void put_json_command(struct pmcs_writer *writer)
{
	FILE *in = fopen("/proc/self/cmdline", "re");
	char *argument = NULL;
	size_t size = 0;

	pmcs_begin_array(writer, "command");
	while (in && getdelim(&argument, &size, '\0', in) > 0)
		pmcs_put_text(writer, NULL, argument);
	pmcs_end_array(writer);
	free(argument);
	if (in)
		fclose(in);
}

/* Writes which of the process's reports this is, and how the process ended. */
static void put_json_ending(struct pmcs_writer *writer,
			    const struct report *report)
{
	static const char *const endings[] = {
		[ENDED_NOT_YET] = NULL,
		[ENDED_AT_EXIT] = "exit",
		[ENDED_UNREPORTED] = "unreported",
		[ENDED_ABRUPTLY] = "abruptly",
	};
	const struct report_request *request = &report->request;

	pmcs_put_count(writer, "start_us", true, pmci_regions.scheme.start_us);
	pmcs_put_count(writer, "first_ns", true,
		       since_start(report->since.ticks));
	pmcs_put_count(writer, "part", true, report->now.nr_reports);
	pmcs_put_text_or_null(writer, "ended", endings[request->ending]);
	pmcs_put_count(writer, "exit_status",
		       pmcs_or_null(request->has_exit_status),
		       request->exit_status);
	pmcs_put_count(writer, "missing", true, request->nr_missing);
}

static bool write_json(struct pmcs_writer *writer, struct report *report)
{
	const struct subject process = { &report->process,
					 .totals_only = true };
	const pmc_control_t *ctl = &pmci_regions.filtered.ctl;

	pmcs_begin_object(writer, NULL);
	pmcs_put_origin(writer, "regions");
	pmci_put_json_lines(writer, &process);
	pmcs_begin_array(writer, "regions");
	pmci_report_entries(writer, report, false, put_json_entry);
	pmcs_end_array(writer);
	pmcs_put_count(writer, "failed_calls", true, report->failures);
	pmcs_put_bool(writer, "subtracted", true,
		      ctl->flags & PMC_CONTROL_SUBTRACT);
	pmcs_put_count(writer, "elapsed_ns", true, report->process.time.total);
	pmcs_put_texts(writer, "notes", report->notes.at, report->notes.count);
	put_json_ending(writer, report);
	put_json_command(writer);
	pmcs_put_machine(writer, &ctl->info);
	pmcs_end_object(writer);
	return pmcs_finish(writer);
}

static void put_csv_entry(struct pmcs_writer *writer, struct report *report)
{
	const struct region_entry *entry = &report->entry;
	const struct owner owner = {
		.name = entry->name,
		.kind = pmcs_kind_name(entry->kind),
		.notes = pmcs_notes_joined(&report->notes),
		.open = (int64_t)entry->open,
		.thread = entry->store->number,
		.tid = entry->store->tid,
	};

	pmci_put_csv_lines(writer, &entry->subject, &owner);
}

static void put_table_line(struct pmcs_writer *writer, const struct line *line)
{
	const struct pmcs_summary_line summary = {
		.name = line->event ?: line->metric,
		.unit = line->unit,
		.flaw = pmci_line_flaw(line),
		.has_value = !isnan(line->value),
		.value = line->value,
		.has_sum = line->count != PMC_UNKNOWN,
		.sum = line->count,
		.has_exclusive = line->exclusive != PMC_UNKNOWN,
		.exclusive = line->exclusive,
		.has_costliest_call = line->max != PMC_UNKNOWN,
		.costliest_call = line->max,
	};

	pmcs_put_summary_line(writer, &summary);
}

/* Such as "region 'solve', thread 2, 1 call never ended". */
static void put_table_heading(struct pmcs_writer *writer, struct report *report)
{
	const struct region_entry *entry = &report->entry;
	char number[PMCS_GROUPED_SIZE], *text = report->heading;
	size_t size = sizeof(report->heading);

	*text = '\0';
	pmcs_append(text, size, "%s '%s'", pmcs_kind_title(entry->kind),
		    entry->name);
	if (entry->kind == KIND_SHARE && entry->store->number < 0)
		pmcs_append(text, size, ", other threads");
	else if (entry->totals->threads)
		pmcs_append(text, size, ", %s other threads",
			    pmcs_grouped(entry->totals->threads, number));
	else if (entry->kind == KIND_SHARE ||
		 (entry->kind != KIND_PROCESS && pmci_regions.nr_threads > 1))
		pmcs_append(text, size, ", thread %d", entry->store->number);
	if (entry->open)
		pmcs_append(text, size, ", %s call%s never ended",
			    pmcs_grouped(entry->open, number),
			    pmcs_plural(entry->open));
	pmcs_put_heading(writer, text);
}

static void put_table_entry(struct pmcs_writer *writer, struct report *report)
{
	const struct pmcs_summary_line calls = {
		.name = "calls",
		.has_sum = true,
		.sum = report->entry.inclusive.calls,
	};

	put_table_heading(writer, report);
	pmcs_put_summary_line(writer, &calls);
	pmci_visit_lines(writer, &report->entry.subject, put_table_line);
}

static bool write_table(struct pmcs_writer *writer, struct report *report)
{
	const pmc_control_t *ctl = &pmci_regions.filtered.ctl;
	char host[HOST_NAME_MAX + 1];
	FILE *out = writer->out;
	bool is_whole;

	fputs("Regions of ", out);
	pmcs_plain_text(out, program_invocation_short_name);
	fprintf(out, ", process %d on ", getpid());
	pmcs_plain_text(out, pmcs_host(host, sizeof(host)));
	if (pmcs_rank())
		fprintf(out, ", rank %s", pmcs_rank());
	if (ctl->flags & PMC_CONTROL_SUBTRACT)
		fputs(", less the cost of measuring", out);
	fputs("\n\n", out);

	pmci_report_entries(writer, report, true, put_table_entry);
	is_whole = pmcs_finish(writer);

	fputc('\n', out);
	if (ctl->info.out_state & PMC_INFO_HYPERVISOR)
		pmcs_notes_add(&report->notes,
			       "this CPU is virtual or emulated");
	pmcs_notes_print(out, &report->notes, 0);
	return is_whole;
}

/* Says in notes, for a table or CSV, what JSON has fields for. */
static void note_ending(struct report *report)
{
	if (report->since.nr_reports)
		pmcs_notes_add(
			&report->notes,
			"this is what came after the process's last report");
	if (report->request.exit_status)
		pmcs_notes_add(&report->notes,
			       "the process exited with status %d",
			       report->request.exit_status);
}

bool pmci_report_write(struct pmcs_writer *writer, bool with_header,
		       const void *argument)
{
	struct report *report = (struct report *)argument;

	if (writer->format == PMC_FORMAT_JSON)
		return write_json(writer, report);
	note_ending(report);
	if (writer->format == PMC_FORMAT_TEXT)
		return write_table(writer, report);
	if (with_header)
		pmci_put_csv_header(writer);
	pmci_report_entries(writer, report, true, put_csv_entry);
	return pmcs_finish(writer);
}
