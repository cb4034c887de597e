// SPDX-License-Identifier: GPL-2.0
/* pmcdev top: its command line, and batch mode. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "../commands.h"
#include "../lib/options.h"
#include "top.h"

static const char usage[] =
	"Usage: pmcdev top [OPTION...]\n"
	"\n"
	"Ranks processes or cgroups by what they counted in each interval. Reads a running\n"
	"'pmcdev watch' if there is one, and otherwise needs CAP_PERFMON.\n"
	"\n"
	"  -s, --sort KEY       instructions, cycles, ipc, misses, mpki or an event's name\n"
	"      --reverse        the smallest first\n"
	"      --per-cgroup     a row for each cgroup, not for each process\n"
	"      --rows N         only the first N rows\n"
	"  -I, --interval-print TIME\n"
	"                       milliseconds, or 0.5s, 2m, 1h; the default is 1s\n"
	"  -n, --iterations N   stop after N intervals\n"
	"      --own-lease      take counters even if a watch is running\n"
	"  -e, --event LIST     count these events, under a lease of its own\n"
	"  -b, --batch          print tables; the default without a terminal\n"
	"  -x, --field-separator CHAR\n"
	"                       print CSV\n"
	"  -j, --json           print one line of JSON for each interval\n"
	"\n"
	"Keys: i instructions, c IPC, m misses, < > other columns, r reverse,\n"
	"g cgroups or processes, arrows and page keys scroll, q quit.\n";

struct top {
	struct source source;
	struct view view;
	const char *sort;
	uint64_t iterations;
	bool own_lease, batch, json;
	char separator;
};

enum {
	OPT_OWN_LEASE = UCHAR_MAX + 1,
	OPT_PER_CGROUP,
	OPT_REVERSE,
	OPT_ROWS
};

static const char shorts[] = "+:be:hI:jn:s:x:";
static const struct option longs[] = {
	{ "batch", no_argument, NULL, 'b' },
	{ "event", required_argument, NULL, 'e' },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "help", no_argument, NULL, 'h' },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "iterations", required_argument, NULL, 'n' },
	{ "json", no_argument, NULL, 'j' },
	{ "own-lease", no_argument, NULL, OPT_OWN_LEASE },
	{ "per-cgroup", no_argument, NULL, OPT_PER_CGROUP },
	{ "reverse", no_argument, NULL, OPT_REVERSE },
	{ "rows", required_argument, NULL, OPT_ROWS },
	{ "sort", required_argument, NULL, 's' },
	{ 0 },
};

static void take_option(struct top *top, int option, const char *value)
{
	switch (option) {
	case 'b':
		top->batch = true;
		break;
	case 'e':
		all_tasks_add_events(&top->source.lease, value);
		top->own_lease = true;
		break;
	case 'I':
		top->source.interval = parse_interval("interval", value);
		break;
	case 'j':
		top->json = true;
		break;
	case 'n':
		top->iterations = parse_number("number of intervals", value, 1,
					       UINT32_MAX);
		break;
	case 's':
		top->sort = value;
		break;
	case 'x':
		top->separator = parse_separator(value);
		break;
	case OPT_OWN_LEASE:
		top->own_lease = true;
		break;
	case OPT_PER_CGROUP:
		top->view.by_cgroup = true;
		break;
	case OPT_REVERSE:
		top->view.reverse = true;
		break;
	case OPT_ROWS:
		top->view.limit = parse_number("number of rows", value, 1,
					       UINT32_MAX);
		break;
	default:
		exit_with_usage(usage);
	}
}

static void parse_options(struct top *top, int argc, char **argv)
{
	int option;

	top->source.interval = NS_PER_S;
	top->iterations = UINT64_MAX;
	top->view.limit = SIZE_MAX;
	while ((option = next_option(argc, argv, shorts, longs)) != -1)
		take_option(top, option, optarg);
	refuse_operands(argc, argv);
	if (top->json && top->separator)
		die("more than one format; choose -x or -j");
	if (top->json || top->separator || !isatty(STDIN_FILENO) ||
	    !isatty(STDOUT_FILENO))
		top->batch = true;
}

static void run_batch(struct top *top)
{
	struct source *source = &top->source;

	if (top->separator)
		top_print_csv_header(top->separator);
	while (top->iterations && !source->stopped && !source->ended) {
		must_flush(stdout);
		if (!source_next(source, -1))
			continue;
		top->iterations--;
		view_rank(&top->view, source);
		if (top->json)
			top_print_json(source, &top->view);
		else if (top->separator)
			top_print_csv(source, &top->view, top->separator);
		else
			top_print_table(source, &top->view);
	}
	must_flush(stdout);
}

int top_main(int argc, char **argv)
{
	static struct top top;

	parse_options(&top, argc, argv);
	if (!top.batch && !top_live)
		die("this pmcdev was built without ncurses, which the live view needs; add -b, or install its development files and build again");

	/* The live view can change to cgroups at any time. */
	if (top.view.by_cgroup || !top.batch)
		top.source.lease.flags = PMC_LEASE_MOVES;
	stop_on_signals();
	source_open(&top.source, top.own_lease, top.sort);
	top.view.sort = column_named(&top.source, top.sort);
	if (top.view.sort == NO_COLUMN)
		die("cannot sort by '%s', which is not among the counts; give instructions, cycles, ipc, misses, mpki or an event's name, and have -e count what that needs",
		    top.sort);
	if (top.batch)
		run_batch(&top);
	else
		top_live(&top.source, &top.view, top.iterations);
	if (top.source.ended)
		die("%s", top.source.ended);
	return 0;
}
