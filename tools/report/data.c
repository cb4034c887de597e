// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the report for programs: as CSV or JSON.
 * docs/commands/report.md describes the fields.
 */
#include <stdlib.h>

#include "../lib/cells/cells.h"
#include "../lib/print.h"
#include "report.h"

#define JSON_VERSION 1

/*
 * Writes a row of CSV or JSON.  Only CSV repeats the event and the report's
 * status in each row.  Programs rely on the order of the columns, so add new
 * ones at the end.
 */
static void put_row(struct pmcs_writer *writer, const struct report *report,
		    uint32_t event, const struct ratio *ratio,
		    const struct row *row)
{
	const struct recording *recording = &report->recording;
	bool is_csv = writer->format == PMC_FORMAT_CSV;
	bool has_totals = report_has_totals(report);
	uint64_t whole = recording->sums[event].weight;
	const struct cell *cell = &row->cells[event];
	unsigned int keys = report->options.keys;
	double value = 0;
	bool has_ratio = ratio_of(report, ratio, row, &value);

	pmcs_begin_row(writer);
	pmcs_put_text(writer, "event",
		      is_csv ? recording->prologue.events[event].name : NULL);
	pmcs_put_number(writer, "percent", true, "%.4f",
			percent(cell->self.weight, whole));
	pmcs_put_count(writer, "weight", true, cell->self.weight);
	pmcs_put_count(writer, "samples", true, cell->self.samples);
	pmcs_put_number(writer, "total_percent", has_totals, "%.4f",
			percent(cell->total.weight, whole));
	pmcs_put_count(writer, "total_weight", has_totals, cell->total.weight);
	pmcs_put_text(writer, "function", row->key.function);
	pmcs_put_text(writer, "library", row->key.library);
	pmcs_put_text(writer, "comm", row->comm);
	pmcs_put_count(writer, "pid", (keys & KEY_PROCESS) != 0, row->key.pid);
	pmcs_put_count(writer, "tid", (keys & KEY_THREAD) != 0, row->key.tid);
	pmcs_put_count(writer, "cpu", (keys & KEY_CPU) != 0, row->key.cpu);
	pmcs_put_text(writer, "status",
		      is_csv ? recording_status(recording) : NULL);
	pmcs_put_text(writer, "file", row->key.file);
	pmcs_put_count(writer, "line", row->key.line != 0, row->key.line);
	pmcs_put_bool(writer, "inlined", row->key.is_inlined != 0, true);
	pmcs_put_number(writer, "ratio", has_ratio, "%.4f", value);
	pmcs_put_text(writer, "ratio_unit", has_ratio ? ratio->unit : NULL);
	pmcs_end_row(writer);
}

static void put_rows(struct pmcs_writer *writer, const struct report *report,
		     uint32_t event)
{
	struct ratio ratio = ratio_for(report, event);
	size_t count;
	const struct row **rows = report_rows(report, event, &count);

	for (size_t i = 0; i < count; i++)
		put_row(writer, report, event, &ratio, rows[i]);
	free(rows);
}

void print_report_csv(FILE *out, const struct report *report)
{
	struct pmcs_writer writer = writer_for(out, report->options.format);
	struct row *empty = must_calloc(1, report->rows.value_size);

	pmcs_begin_header(&writer);
	put_row(&writer, report, 0, &(struct ratio){ 0 }, empty);
	free(empty);
	for (uint32_t i = 0; i < MAX_SAMPLED; i++)
		if (report_shows(report, i))
			put_rows(&writer, report, i);
}

static void put_event(struct pmcs_writer *writer, const struct report *report,
		      uint32_t index)
{
	const struct prologue *prologue = &report->recording.prologue;
	const struct summary_event *event = &prologue->events[index];
	const struct sum *sum = &report->recording.sums[index];

	pmcs_begin_row(writer);
	put_unscaled_count(writer, event->name, event->flags,
			   recorded_count(prologue, index));
	pmcs_put_count(writer,
		       event->flags & PMC_EVENT_FREQUENCY ? "frequency" :
							    "period",
		       true, event->period);
	pmcs_put_count(writer, "samples", true, sum->samples);
	pmcs_put_count(writer, "weight", true, sum->weight);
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
	pmcs_put_text(&writer, "call_chains",
		      !report->recording.call_chains	  ? NULL :
		      report->recording.by_frame_pointers ? "fp" :
							    "dwarf");
	pmcs_put_texts(&writer, "notes", notes.at, notes.count);
	pmcs_begin_array(&writer, "events");
	for (uint32_t i = 0; i < summary->nr_events; i++)
		if (report_shows(report, i))
			put_event(&writer, report, i);
	pmcs_end_array(&writer);
	pmcs_end_object(&writer);
	pmcs_finish(&writer);
}
