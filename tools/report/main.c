// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev report: reads a recording of pmcdev record, and shows where its samples
 * fell.  This file chooses the events and the output, and keeps the notes.
 */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/replace.h"
#include "report.h"

static struct report report;

void note(const char *format, ...)
{
	char text[PATH_MAX + PMC_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!pmcs_notes_add(&report.notes, "%s", text))
		die("out of memory");
}

/*
 * Marks the events that the report shows: all, or the one that -e names.  Folded
 * stacks can show only one, which is the first unless -e is given.
 */
static void choose_events(void)
{
	const struct prologue *prologue = &report.recording.prologue;
	const char *wanted = report.options.event;
	bool only_one = wanted || report.options.folded;
	char names[MAX_SAMPLED * (PMC_NAME_SIZE + 2)] = "";
	size_t chosen = 0;

	for (uint32_t i = 0; i < prologue->summary.nr_events; i++) {
		const char *name = prologue->events[i].name;

		pmcs_append(names, sizeof(names), "%s%s", i ? ", " : "", name);
		if ((wanted && strcmp(name, wanted)) || (only_one && chosen))
			continue;
		report.tallies[i].wanted = true;
		chosen++;
	}
	if (!chosen)
		die("the recording has no event '%s'; choose from %s", wanted,
		    names);
	if (!wanted && chosen < prologue->summary.nr_events)
		complain("these are the stacks of %s; -e chooses from %s",
			 prologue->events[0].name, names);
}

/* Dies if the output file is the recording, which writing it would destroy. */
static void check_output(void)
{
	const char *path = report.options.output;
	struct stat input, output;

	if (path && !stat(path, &output) &&
	    !fstat(fileno(report.recording.file), &input) &&
	    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
		die("'%s' is the recording itself; give -o another file", path);
}

static void print(FILE *out)
{
	if (report.options.folded)
		print_report_folded(out, &report);
	else if (report.options.format.kind == PMC_FORMAT_JSON)
		print_report_json(out, &report);
	else if (report.options.format.kind == PMC_FORMAT_CSV)
		print_report_csv(out, &report);
	else
		print_report_table(out, &report);
}

/* Writes the output file.  An earlier one stays until the new one is complete. */
static void save(const char *path)
{
	char *text;
	size_t size;
	FILE *out = must_open_text(&text, &size);

	print(out);
	must_close_text(out);
	if (!replace_file(path, text, size))
		die("cannot write to '%s': %s; %sgive -o another file", path,
		    strerror(errno),
		    errno == ENOSPC || errno == EDQUOT ? "make room, or " : "");
	free(text);
}

/* Prints the notes on standard error, if the format has no place for them. */
static void tell_notes(void)
{
	if (report.options.folded ||
	    report.options.format.kind == PMC_FORMAT_CSV)
		for (size_t i = 0; i < report.notes.count; i++)
			complain("%s", report.notes.at[i]);
}

int main(int argc, char **argv)
{
	hold_standard_streams();
	report_parse_options(&report.options, argc, argv);
	recording_open(&report.recording, report.options.input);
	choose_events();
	check_output();
	images_init(&report.options);
	report_tally(&report);
	if (report.options.output)
		save(report.options.output);
	else
		print(stdout);
	must_flush(stdout);
	tell_notes();
	if (report.options.strict && report.notes.count)
		die("the report is not whole (%s); leave out --strict to accept it",
		    report.notes.at[0]);
	return 0;
}
