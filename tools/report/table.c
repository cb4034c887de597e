// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the report for people.  Its columns have fixed widths, as in perf
 * report, so it does not use the tables of support/output/writer.h.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/print.h"
#include "report.h"

#define COMM_WIDTH (PMC_COMM_SIZE - 1)
#define MAX_LIBRARY_WIDTH 32

static void print_title(FILE *out, const struct report *report, uint32_t index)
{
	const struct prologue *prologue = &report->recording.prologue;
	const struct summary_event *event = &prologue->events[index];
	const struct tally *tally = &report->tallies[index];
	char samples[PMCS_GROUPED_SIZE], number[PMCS_GROUPED_SIZE];

	pmcs_plain_text(out, event->name);
	fprintf(out, " (mode %s): %s sample%s for %s events",
		pmcs_mode_name(event->flags),
		pmcs_grouped(tally->samples, samples),
		pmcs_plural(tally->samples),
		pmcs_grouped(tally->weight, number));
	if (is_counted(prologue, index))
		fprintf(out, ", of %s counted",
			pmcs_grouped(event->count, number));
	fprintf(out, " (%s)\n", count_status(prologue, index));
	if (!tally->samples && is_counted(prologue, index) && event->count &&
	    !(prologue->summary.status & PMC_STATUS_INEXACT))
		fputs("Too few events for a sample? Record with a smaller -c or a larger -F.\n",
		      out);
}

/* Prints a column of text, padded to @width unless it is the @last of its line. */
static void print_text(FILE *out, const char *text, size_t width, bool last)
{
	fputs("  ", out);
	pmcs_plain_text(out, text);
	for (size_t i = strlen(text); !last && i < width; i++)
		fputc(' ', out);
}

static void print_names(FILE *out, unsigned int keys, const char *comm,
			struct place place, size_t library_width)
{
	if (keys & (KEY_COMM | KEY_PROCESS))
		print_text(out, comm, COMM_WIDTH, !(keys & KEY_LIBRARY));
	if (place.library && (keys & KEY_LIBRARY))
		print_text(out, basename(place.library), library_width,
			   !(keys & KEY_FUNCTION));
	if (keys & KEY_FUNCTION)
		print_text(out, place.function, 0, true);
	fputc('\n', out);
}

static void print_headings(FILE *out, const struct report *report,
			   size_t library_width)
{
	unsigned int keys = report->options.keys;

	fprintf(out, "\n%8s", "Self");
	if (report_has_totals(report))
		fprintf(out, "%9s", "Total");
	fprintf(out, "%12s", "Samples");
	if (keys & KEY_CPU)
		fprintf(out, "%6s", "CPU");
	if (keys & KEY_PROCESS)
		fprintf(out, "%9s", "PID");
	if (keys & KEY_THREAD)
		fprintf(out, "%9s", "TID");
	print_names(out, keys, "Command",
		    (struct place){ "Function", "Library" }, library_width);
}

static void print_row(FILE *out, const struct report *report,
		      const struct row *row, uint64_t whole,
		      size_t library_width)
{
	unsigned int keys = report->options.keys;
	char samples[PMCS_GROUPED_SIZE];

	fprintf(out, "%7.2f%%", percent(row->weight, whole));
	if (report_has_totals(report))
		fprintf(out, "%8.2f%%", percent(row->total, whole));
	fprintf(out, " %11s", pmcs_grouped(row->samples, samples));
	if (keys & KEY_CPU)
		fprintf(out, " %5" PRIu64, row->key.cpu);
	if (keys & KEY_PROCESS)
		fprintf(out, " %8u", row->key.pid);
	if (keys & KEY_THREAD)
		fprintf(out, " %8u", row->key.tid);
	print_names(out, keys, row->comm, row->key.place, library_width);
}

static void print_rows(FILE *out, const struct report *report, uint32_t event)
{
	size_t count, width = strlen("Library");
	const struct row **rows = report_rows(report, event, &count);

	for (size_t i = 0; i < count && rows[i]->key.place.library; i++) {
		size_t length = strlen(basename(rows[i]->key.place.library));

		if (length > width && length <= MAX_LIBRARY_WIDTH)
			width = length;
	}
	if (count)
		print_headings(out, report, width);
	for (size_t i = 0; i < count; i++)
		print_row(out, report, rows[i], report->tallies[event].weight,
			  width);
	free(rows);
}

void print_report_table(FILE *out, const struct report *report)
{
	const struct summary *summary = &report->recording.prologue.summary;
	const char *status = recording_status(&report->recording);
	bool first = !report->notes.count;

	/* At the top, where head(1) leaves them. */
	if (strcmp(status, COMPLETE))
		fprintf(out, "Status: %s\n", status);
	for (size_t i = 0; i < report->notes.count; i++) {
		fputs("Note: ", out);
		pmcs_plain_text(out, report->notes.at[i]);
		fputs(".\n", out);
	}
	for (uint32_t i = 0; i < summary->nr_events; i++) {
		if (!report->tallies[i].wanted)
			continue;
		if (!first)
			fputc('\n', out);
		first = false;
		print_title(out, report, i);
		print_rows(out, report, i);
	}
	if (summary->machine & PMC_INFO_HYPERVISOR)
		fputs("\nRecorded on a virtual or emulated CPU.\n", out);
}
