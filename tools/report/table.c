// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the report for people.  Its columns have fixed widths, as in perf
 * report, so it does not use the tables of support/output/writer.h.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../lib/print.h"
#include "report.h"

#define COMM_WIDTH (PMC_COMM_SIZE - 1)
#define SHARE_WIDTH 8
/* A longer text pushes the rest of its own line along, and no other. */
#define MAX_LIBRARY_WIDTH 32
#define MAX_SOURCE_WIDTH 48

struct layout {
	FILE *out;
	const struct report *report;
	/* With several events, each has a column, and perhaps one for its ratio. */
	bool has_several;
	struct ratio ratios[MAX_SAMPLED];
	size_t library_width, source_width;
};

static void print_title(FILE *out, const struct recording *recording,
			uint32_t index)
{
	const struct prologue *prologue = &recording->prologue;
	const struct summary_event *event = &prologue->events[index];
	const struct sum *sum = &recording->sums[index];
	char samples[PMCS_GROUPED_SIZE], number[PMCS_GROUPED_SIZE];

	pmcs_plain_text(out, event->name);
	fprintf(out, " (mode %s): %s sample%s for %s events",
		pmcs_mode_name(event->flags),
		pmcs_grouped(sum->samples, samples), pmcs_plural(sum->samples),
		pmcs_grouped(sum->weight, number));
	if (is_counted(prologue, index))
		fprintf(out, ", of %s counted",
			pmcs_grouped(event->count, number));
	fprintf(out, " (%s)\n", count_status(prologue, index));
	if (!sum->samples && is_counted(prologue, index) && event->count &&
	    !(prologue->summary.status & PMC_STATUS_INEXACT))
		fputs("Too few events for a sample? Record with a smaller -c or a larger -F.\n",
		      out);
}

void print_report_head(FILE *out, const struct report *report)
{
	const char *status = recording_status(&report->recording);

	if (report->options.is_quiet)
		return;
	if (strcmp(status, COMPLETE) != 0)
		fprintf(out, "Status: %s\n", status);
	print_notes(out);
	if (notes.count)
		fputc('\n', out);
	for (uint32_t i = 0; i < MAX_SAMPLED; i++)
		if (report_shows(report, i))
			print_title(out, &report->recording, i);
}

void print_report_foot(FILE *out, const struct report *report)
{
	if (report->options.is_quiet)
		return;
	if (report->recording.by_frame_pointers)
		fputs("\nCall " FRAME_POINTERS_REMARK ".\n", out);
	print_if_virtual(out, &report->recording.prologue);
}

/* Prints a column of text, padded to @width unless it is the @last of its line. */
static void print_text(FILE *out, const char *text, size_t width, bool last)
{
	fputs("  ", out);
	pmcs_plain_text(out, text);
	for (size_t i = strlen(text); !last && i < width; i++)
		fputc(' ', out);
}

/* The texts that end a line. */
struct names {
	const char *comm, *library, *source, *function;
};

static void print_names(const struct layout *layout, struct names names)
{
	unsigned int keys = layout->report->options.keys;
	FILE *out = layout->out;

	if (keys & (KEY_COMM | KEY_PROCESS))
		print_text(out, names.comm, COMM_WIDTH,
			   !(keys & KEYS_OF_FRAME));
	if (keys & KEY_LIBRARY)
		print_text(out, names.library, layout->library_width,
			   !(keys & (KEY_FILE | KEY_FUNCTION)));
	if (keys & KEY_FILE)
		print_text(out, names.source, layout->source_width,
			   !(keys & KEY_FUNCTION));
	if (keys & KEY_FUNCTION)
		print_text(out, names.function, 0, true);
	fputc('\n', out);
}

static const char *source_of(const struct row_key *key, unsigned int keys)
{
	if (key->file && (keys & KEY_LINE))
		return intern_format("%s:%u", short_path(key->file), key->line);
	if (key->file)
		return short_path(key->file);
	if (keys & KEY_FUNCTION)
		return "(no source)";
	return intern_format("%s (no source)",
			     key->function && strcmp(key->function, UNKNOWN) !=
						      0 ?
				     key->function :
				     basename(key->library ?: UNKNOWN));
}

static struct names names_of(const struct row *row, unsigned int keys)
{
	const struct row_key *key = &row->key;

	return (struct names){
		.comm = row->comm,
		.library = key->library ? basename(key->library) : "",
		.source = keys & KEY_FILE ? source_of(key, keys) : "",
		.function = key->is_inlined ? intern_format("%s" INLINED_MARK,
							    key->function) :
					      key->function,
	};
}

static int width_for(const char *heading)
{
	return MAX(SHARE_WIDTH, (int)strlen(heading) + 2);
}

static void print_heading(FILE *out, const char *heading)
{
	fprintf(out, "%*s", width_for(heading) - (int)strlen(heading), "");
	pmcs_plain_text(out, heading);
}

static bool shows_samples(const struct layout *layout)
{
	return !layout->has_several || layout->report->options.shows_samples;
}

static void print_sum_headings(const struct layout *layout)
{
	if (shows_samples(layout))
		fprintf(layout->out, "%12s", "Samples");
	if (layout->report->options.shows_weights)
		fprintf(layout->out, "%20s", "Events");
}

static void print_sum(const struct layout *layout, const struct sum *sum)
{
	char number[PMCS_GROUPED_SIZE];

	if (shows_samples(layout))
		fprintf(layout->out, " %11s",
			pmcs_grouped(sum->samples, number));
	if (layout->report->options.shows_weights)
		fprintf(layout->out, " %19s",
			pmcs_grouped(sum->weight, number));
}

static void print_headings(const struct layout *layout)
{
	const struct report *report = layout->report;
	unsigned int keys = report->options.keys;
	FILE *out = layout->out;

	fputc('\n', out);
	for (uint32_t i = 0; layout->has_several && report_shows(report, i);
	     i++) {
		print_heading(out, report->recording.prologue.events[i].name);
		print_sum_headings(layout);
		if (layout->ratios[i].scale)
			print_heading(out, layout->ratios[i].heading);
	}
	if (!layout->has_several) {
		fprintf(out, "%8s%s", "Self",
			report_has_totals(report) ? "    Total" : "");
		print_sum_headings(layout);
	}
	if (keys & KEY_CPU)
		fprintf(out, "%6s", "CPU");
	if (keys & KEY_PROCESS)
		fprintf(out, "%9s", "PID");
	if (keys & KEY_THREAD)
		fprintf(out, "%9s", "TID");
	print_names(layout, (struct names){ "Command", "Library", "Source",
					    "Function" });
}

static void print_one_event(const struct layout *layout, const struct row *row)
{
	const struct report *report = layout->report;
	uint32_t event = report->event == ALL_EVENTS ? 0 : report->event;
	uint64_t whole = report->recording.sums[event].weight;
	const struct cell *cell = &row->cells[event];

	fprintf(layout->out, "%7.2f%%", percent(cell->self.weight, whole));
	if (report_has_totals(report))
		fprintf(layout->out, "%8.2f%%",
			percent(cell->total.weight, whole));
	print_sum(layout, &cell->self);
}

static void print_several_events(const struct layout *layout,
				 const struct row *row)
{
	const struct report *report = layout->report;
	const struct recording *recording = &report->recording;

	for (uint32_t i = 0; report_shows(report, i); i++) {
		const struct ratio *ratio = &layout->ratios[i];
		double value;

		fprintf(layout->out, "%*.2f%%",
			width_for(recording->prologue.events[i].name) - 1,
			percent(ranked_sum(report, row, i)->weight,
				recording->sums[i].weight));
		print_sum(layout, &row->cells[i].self);
		if (ratio_of(report, ratio, row, &value))
			fprintf(layout->out, " %*.2f",
				width_for(ratio->heading) - 1, value);
		else if (ratio->scale)
			fprintf(layout->out, "%*s", width_for(ratio->heading),
				"-");
	}
}

static void print_row(const struct layout *layout, const struct row *row)
{
	unsigned int keys = layout->report->options.keys;

	if (layout->has_several)
		print_several_events(layout, row);
	else
		print_one_event(layout, row);
	if (keys & KEY_CPU)
		fprintf(layout->out, " %5" PRIu64, row->key.cpu);
	if (keys & KEY_PROCESS)
		fprintf(layout->out, " %8u", row->key.pid);
	if (keys & KEY_THREAD)
		fprintf(layout->out, " %8u", row->key.tid);
	print_names(layout, names_of(row, keys));
}

static void widen(size_t *width, const char *text, size_t most)
{
	if (strlen(text) > *width && strlen(text) <= most)
		*width = strlen(text);
}

void print_report_table(FILE *out, const struct report *report)
{
	struct layout layout = {
		.out = out,
		.report = report,
		.has_several = report_shows(report, 0) &&
			       report_shows(report, 1),
		.library_width = strlen("Library"),
		.source_width = strlen("Source"),
	};
	size_t count;
	const struct row **rows = report_rows(report, report->event, &count);

	for (uint32_t i = 0; layout.has_several && report_shows(report, i); i++)
		layout.ratios[i] = ratio_for(report, i);
	for (size_t i = 0; i < count; i++) {
		struct names names = names_of(rows[i], report->options.keys);

		widen(&layout.library_width, names.library, MAX_LIBRARY_WIDTH);
		widen(&layout.source_width, names.source, MAX_SOURCE_WIDTH);
	}
	print_report_head(out, report);
	if (count && !report->options.is_quiet)
		print_headings(&layout);
	for (size_t i = 0; i < count; i++)
		print_row(&layout, rows[i]);
	free(rows);
	print_report_foot(out, report);
}
