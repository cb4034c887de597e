// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the report for programs: as CSV, JSON or folded stacks.
 * docs/commands/report.md describes the fields.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "../lib/cells/cells.h"
#include "report.h"

#define JSON_VERSION 1

/*
 * Writes a row of CSV or JSON.  Only CSV repeats the event and the report's
 * status in each row.  Programs rely on the order of the columns, so add new
 * ones at the end.
 */
static void put_row(struct pmcs_writer *writer, const struct report *report,
		    uint32_t event, const struct row *row)
{
	const struct recording *recording = &report->recording;
	bool is_csv = writer->format == PMC_FORMAT_CSV;
	bool has_totals = report_has_totals(report);
	uint64_t whole = report->tallies[event].weight;
	unsigned int keys = report->options.keys;

	pmcs_begin_row(writer);
	pmcs_put_text(writer, "event",
		      is_csv ? recording->prologue.events[event].name : NULL);
	pmcs_put_number(writer, "percent", true, "%.4f",
			percent(row->weight, whole));
	pmcs_put_count(writer, "weight", true, row->weight);
	pmcs_put_count(writer, "samples", true, row->samples);
	pmcs_put_number(writer, "total_percent", has_totals, "%.4f",
			percent(row->total, whole));
	pmcs_put_count(writer, "total_weight", has_totals, row->total);
	pmcs_put_text(writer, "function", row->key.place.function);
	pmcs_put_text(writer, "library", row->key.place.library);
	pmcs_put_text(writer, "comm", row->comm);
	pmcs_put_count(writer, "pid", (keys & KEY_PROCESS) != 0, row->key.pid);
	pmcs_put_count(writer, "tid", (keys & KEY_THREAD) != 0, row->key.tid);
	pmcs_put_count(writer, "cpu", (keys & KEY_CPU) != 0, row->key.cpu);
	pmcs_put_text(writer, "status",
		      is_csv ? recording_status(recording) : NULL);
	pmcs_end_row(writer);
}

static void put_rows(struct pmcs_writer *writer, const struct report *report,
		     uint32_t event)
{
	size_t count;
	const struct row **rows = report_rows(report, event, &count);

	for (size_t i = 0; i < count; i++)
		put_row(writer, report, event, rows[i]);
	free(rows);
}

void print_report_csv(FILE *out, const struct report *report)
{
	struct pmcs_writer writer = {
		.out = out,
		.format = PMC_FORMAT_CSV,
		.separator = report->options.format.separator
	};

	pmcs_begin_header(&writer);
	put_row(&writer, report, 0, &(struct row){ 0 });
	for (uint32_t i = 0; i < report->recording.prologue.summary.nr_events;
	     i++)
		put_rows(&writer, report, i);
}

static void put_event(struct pmcs_writer *writer, const struct report *report,
		      uint32_t index)
{
	const struct prologue *prologue = &report->recording.prologue;
	const struct summary_event *event = &prologue->events[index];
	const struct tally *tally = &report->tallies[index];

	pmcs_begin_row(writer);
	put_unscaled_count(writer, event->name, event->flags,
			   recorded_count(prologue, index));
	pmcs_put_count(writer,
		       event->flags & PMC_EVENT_FREQUENCY ? "frequency" :
							    "period",
		       true, event->period);
	pmcs_put_count(writer, "samples", true, tally->samples);
	pmcs_put_count(writer, "weight", true, tally->weight);
	pmcs_put_count(writer, "throttled_samples", true, event->throttled);
	pmcs_begin_array(writer, "rows");
	put_rows(writer, report, index);
	pmcs_end_array(writer);
	pmcs_end_row(writer);
}

void print_report_json(FILE *out, const struct report *report)
{
	const struct summary *summary = &report->recording.prologue.summary;
	struct pmcs_writer writer = { .out = out, .format = PMC_FORMAT_JSON };

	pmcs_begin_object(&writer, NULL);
	pmcs_put_count(&writer, "version", true, JSON_VERSION);
	pmcs_put_text(&writer, "status", recording_status(&report->recording));
	pmcs_put_count(&writer, "lost_samples", true, summary->lost_samples);
	pmcs_put_count(&writer, "lost_others", true, summary->lost_others);
	pmcs_put_count(&writer, "exit_status", true, summary->exit_status);
	pmcs_put_bool(&writer, "left_running", true, summary->left_running);
	pmcs_put_bool(&writer, "virtual", true,
		      summary->machine & PMC_INFO_HYPERVISOR);
	pmcs_put_texts(&writer, "notes", report->notes.at, report->notes.count);
	pmcs_begin_array(&writer, "events");
	for (uint32_t i = 0; i < summary->nr_events; i++)
		if (report->tallies[i].wanted)
			put_event(&writer, report, i);
	pmcs_end_array(&writer);
	pmcs_end_object(&writer);
	pmcs_finish(&writer);
}

void print_report_folded(FILE *out, const struct report *report)
{
	for (size_t e = 0; e < MAX_SAMPLED; e++) {
		const struct table *stacks = &report->tallies[e].rows;

		for (size_t i = 0; i < stacks->count; i++) {
			const uint64_t *weight = stacks->values[i];

			pmcs_escaped_text(out, table_key(stacks, weight));
			fprintf(out, " %" PRIu64 "\n", *weight);
		}
	}
}
