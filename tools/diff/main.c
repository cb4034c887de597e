// SPDX-License-Identifier: GPL-2.0
/* pmcdev diff: shows which functions gained or lost between two recordings. */
#include <limits.h>

#include "../lib/print.h"
#include "diff.h"

static struct diff diff;
static const char *paths[NR_SIDES] = { DEFAULT_RECORDING ".old",
				       DEFAULT_RECORDING };
static size_t nr_paths;

static void add_path(const char *path)
{
	if (nr_paths < NR_SIDES)
		paths[nr_paths] = path;
	nr_paths++;
}

/* clang-format off */
static const struct option_spec table[] = {
	{ .heading = "What to show" },
	EVENT_OPTION("This event, spelt as it was recorded, and not the first of OLD"),
	{ 0, "children", NULL, "Count all that a function called with it. That needs call chains",
	  OPT_FLAG(diff.children) },
	{ 0, "inline", NULL, "Give inlined functions their own samples, and rows",
	  OPT_FLAG(diff.shows_inlined) },
	COMM_OPTION('C'),
	LIBRARY_OPTION,
	FUNCTION_OPTION,
	{ 0, "all", NULL, "Also the functions whose change is within the noise",
	  OPT_FLAG(diff.shows_all) },
	{ 0, "lines", "N", "Only the N largest changes",
	  OPT_NUMBER(diff.lines, 1, INT_MAX), .noun = "number of lines" },

	{ .heading = "Output" },
	CSV_OPTION(diff.format),
	JSON_OPTION(diff.format, "Write one line of JSON"),
	LETTERED_OUTPUT_OPTION(0, reading.output),
	STRICT_OPTION,

	SYMBOL_OPTIONS,

	{ 'f', "force", OPT_IGNORED },
	{ 'v', "verbose", OPT_IGNORED },
};
/* clang-format on */

#define USE_PERF "use 'perf diff', which reads our recordings"

static const struct refusal refusals[] = {
	{ "-c --compute -F --formula -p --period --percentage",
	  "each row has both weights and their change; for other forms, " USE_PERF },
	{ "-o --order -s --sort",
	  "the rows are functions, by the size of their change; to write a file, use --output" },
	{ "-t", "use -x" },
	{ "-b --baseline-only -q --quiet --cpu --pid --tid --time -D --dump-raw-trace -m --modules --kallsyms --cycles-hist --stream",
	  USE_PERF },
	{ 0 },
};

static const struct command_line command_line = {
	.name = "pmcdev diff",
	.usage = "[OPTION...] [OLD NEW]",
	.about =
		"Shows which functions gained or lost events between two recordings of the same work, and leaves out what sampling noise explains. The default is the last two: `" DEFAULT_RECORDING
		".old` and `" DEFAULT_RECORDING "`.",
	OPTIONS(table),
	.refusals = refusals,
	.operands = COMPLETE_FILE,
	.take_operand = add_path,
};

/* Dies unless both recordings have the event, and counted the same with it. */
static void choose_events(void)
{
	const struct recording *old = &diff.recordings[OLD],
			       *new = &diff.recordings[NEW];
	const struct summary_event *before, *after;

	diff.events[OLD] = recording_one_event(old);
	before = &old->prologue.events[diff.events[OLD]];
	diff.events[NEW] = recording_event(new, before->name);
	after = &new->prologue.events[diff.events[NEW]];
	if ((before->flags ^ after->flags) &
	    (PMC_EVENT_USER | PMC_EVENT_KERNEL))
		die("%s has mode %s in '%s' and %s in '%s'; record both with :u, or both as root",
		    before->name, pmcs_mode_name(before->flags), old->path,
		    pmcs_mode_name(after->flags), new->path);
}

static void print(FILE *out)
{
	diff_print(out, &diff);
}

int main(int argc, char **argv)
{
	hold_standard_streams();
	command_line_parse(&command_line, argc, argv);
	if (nr_paths && nr_paths != NR_SIDES)
		die("give two recordings, OLD and NEW, not %zu", nr_paths);
	for (int side = OLD; side < NR_SIDES; side++) {
		recording_open(&diff.recordings[side], paths[side]);
		if (diff.recordings[side].prologue.summary.never_started)
			die("'%s' ended before its --delay was over, so it has no counts; record it again",
			    paths[side]);
		if (diff.children && !diff.recordings[side].call_chains)
			die("'%s' has no call chains; record with -g, or leave out --children",
			    paths[side]);
	}
	choose_events();
	diff_find_changes(&diff);
	write_output(print, diff.format.kind != PMC_FORMAT_CSV);
	return 0;
}
