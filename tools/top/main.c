// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev top: its command line, and the loop that prints intervals when there is no
 * live view.
 */
#include <stdlib.h>
#include <unistd.h>

#include "../lib/options.h"
#include "top.h"

static struct {
	struct source source;
	struct view view;
	const char *sort;
	uint64_t iterations;
	bool own_lease, batch;
	struct format format;
} top = {
	.source.period = NS_PER_S,
	.view.limit = SIZE_MAX,
	.iterations = UINT64_MAX,
};

static void add_events(const char *list)
{
	task_events_parse(&top.source.asked, list);
	top.own_lease = true;
}

static const struct option_spec table[] = {
	{ .heading = "Rows" },
	{ 's', "sort", "KEY",
	  "Rank by `instructions`, `cycles`, `ipc`, `misses`, `mpki` or an event's name. The default is the first event",
	  OPT_TEXT(top.sort),
	  .complete = COMPLETE_WORD("instructions,cycles,ipc,misses,mpki") },
	{ 0, "reverse", NULL, "The smallest first",
	  OPT_FLAG(top.view.reverse) },
	{ 0, "per-cgroup", NULL,
	  "A row for each cgroup of the unified hierarchy, without its descendants",
	  OPT_FLAG(top.view.by_cgroup) },
	{ 'p', "pid", "LIST",
	  "Only these processes, until they have exited. Your own need neither a watch nor a capability",
	  OPT_CALL_WITH(target_add_processes, &top.source.only),
	  .complete = COMPLETE_PIDS },
	{ 0, "rows", "N", "Only the first N rows. The total still has them all",
	  OPT_NUMBER(top.view.limit, 1, UINT32_MAX), .noun = "number of rows" },

	{ .heading = "Counting" },
	{ 'I', "interval-print", "TIME",
	  "The interval; 1s by default, and at least 100us",
	  OPT_INTERVAL(top.source.period), .noun = "interval" },
	{ 'n', "iterations", "N", "Stop after N intervals",
	  OPT_NUMBER(top.iterations, 1, UINT32_MAX),
	  .noun = "number of intervals" },
	{ 0, "own-lease", NULL, "Take counters even if a watch is running",
	  OPT_FLAG(top.own_lease) },
	{ 'e', "event", "LIST", "Count these events, under a lease of its own",
	  OPT_CALL(add_events), .complete = COMPLETE_CORE_EVENTS },

	{ .heading = "In place of the live view" },
	{ 'b', "batch", NULL,
	  "Print tables on standard output, as without a terminal",
	  OPT_FLAG(top.batch) },
	CSV_OPTION(top.format),
	JSON_OPTION(top.format, "Write one line of JSON for each interval"),
};

static const struct command_line command_line = {
	.name = "pmcdev top",
	.usage = "[OPTION...]",
	.about =
		"Ranks processes or cgroups by what they counted in each interval. It reads a running `pmcdev watch` if there is one, and otherwise needs `CAP_PERFMON`.\n\n"
		"In the live view, `i`, `c` and `m` sort by instructions, IPC or misses, and `<`, `>`, Left and Right by the neighbouring column. `r` reverses the order, and `g` switches between processes and cgroups. Up, Down, Page Up and Page Down scroll, and `q` quits.",
	OPTIONS(table),
};

static void run_batch(void)
{
	struct source *source = &top.source;

	top_begin_output(top.format);
	while (top.iterations && !source->stopped && !source->ended) {
		must_flush(stdout);
		if (!source_next(source, -1))
			continue;
		top.iterations--;
		view_rank(&top.view, source);
		top_print_interval(source, &top.view, top.format);
	}
	must_flush(stdout);
}

int top_main(int argc, char **argv)
{
	command_line_parse(&command_line, argc, argv);
	if (top.format.kind != PMC_FORMAT_TEXT || !isatty(STDIN_FILENO) ||
	    !isatty(STDOUT_FILENO))
		top.batch = true;
	if (!top.batch && !top_live)
		die("this pmcdev was built without ncurses, which the live view needs; add -b, or install its development files and build again");

	if (top.source.only.nr_pids && top.view.by_cgroup)
		die("-p shows processes; leave out --per-cgroup, or count a cgroup with 'pmcdev stat -G'");
	/* The live view can change to cgroups at any time. */
	if (top.view.by_cgroup || !top.batch)
		top.source.lease_flags = PMC_LEASE_MOVES;
	stop_on_signals();
	source_open(&top.source, top.own_lease, top.sort);
	top.view.sort = column_named(&top.source, top.sort);
	if (top.view.sort == NO_COLUMN)
		die("cannot sort by '%s', which is not among the counts; give instructions, cycles, ipc, misses, mpki or an event's name, and have -e count what that needs",
		    top.sort);
	if (top.batch)
		run_batch();
	else
		top_live(&top.source, &top.view, top.iterations);
	if (top.source.ended)
		die("%s", top.source.ended);
	return 0;
}
