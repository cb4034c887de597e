// SPDX-License-Identifier: GPL-2.0
/* pmcdev report: reads a recording, and says where its samples fell. */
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
	table_get(&report.notes, text, strlen(text));
}

static void choose_events(void)
{
	const struct prologue *prologue = &report.recording.prologue;
	const char *wanted = report.options.event;
	bool only_one = wanted || report.options.folded;
	char names[MAX_SAMPLED * (PMC_NAME_SIZE + 2)];
	size_t used = 0, chosen = 0;

	for (uint32_t i = 0; i < prologue->summary.nr_events; i++) {
		const char *name = prologue->events[i].name;

		used += sprintf(names + used, "%s%s", i ? ", " : "", name);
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
	must_flush(out);
}

/* An earlier report stays, unless all of this one can take its place. */
static void save(const char *path)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		die("out of memory");
	print(out);
	fclose(out);
	if (!replace_file(path, text, size))
		die("cannot write to '%s': %s; %sgive -o another file", path,
		    strerror(errno),
		    errno == ENOSPC || errno == EDQUOT ? "make room, or " : "");
	free(text);
}

/* For the formats that have no place for them. */
static void tell_notes(void)
{
	if (report.options.folded ||
	    report.options.format.kind == PMC_FORMAT_CSV)
		for (size_t i = 0; i < report.notes.count; i++)
			complain("%s", table_key(&report.notes,
						 report.notes.values[i]));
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
	tell_notes();
	if (report.options.strict && report.notes.count)
		die("the report is not whole (%s); leave out --strict to accept it",
		    table_key(&report.notes, report.notes.values[0]));
	return 0;
}
