// SPDX-License-Identifier: GPL-2.0
/* The command line of rabbit. Every option takes one dash or two. */
#include <stdlib.h>

#include "../lib/options.h"
#include "rabbit.h"

#define DEFAULT_SAMPLE 100
#define MAX_SAMPLE 10000
#define MAX_EVERY 1000000000
#define LIST_SIZE ((size_t)PMC_MAX_EVENTS * (PMC_NAME_SIZE + 3))

static struct options options = {
	.sample = DEFAULT_SAMPLE,
	.rotate = 1,
	.flush = 1,
};

static void add_events(const char *list)
{
	event_list_parse(&options.events, list, EVENTS_SOCKETS);
}

static void add_metrics(const char *list)
{
	event_list_parse(&options.metrics, list, EVENTS_METRICS);
}

static void add_groups(const char *list)
{
	options.groups |= groups_parse(list);
}

/* The run's record has the list as it was typed. */
static void add_cpus(const char *list)
{
	cpus_add(&options.cpus, "-cpus", list);
	if (options.cpus_text)
		list = must_format("%s,%s", options.cpus_text, list);
	options.cpus_text = list;
}

static void add_cgroup(const char *name)
{
	cgroup_choice_add(&options.cgroups, name, false);
	if (options.cgroups.count > 1)
		die("more than one cgroup; give one, or count each with 'pmcdev stat -I 100 --for-each-cgroup'");
}

static void read_input(const char *path)
{
	static char events[LIST_SIZE], metrics[LIST_SIZE];

	must(pmc_events_from_file(path, events, sizeof(events), metrics,
				  sizeof(metrics)));
	if (!*events && !*metrics)
		die("'%s' names no events; write one on each line", path);
	if (*events)
		add_events(events);
	if (*metrics)
		add_metrics(metrics);
}

static void print_version(const char *value __attribute__((unused)))
{
	puts("rabbit " PMCDEV_VERSION);
	must_flush(stdout);
	exit(0);
}

/* clang-format off */
static const struct option_spec table[] = {
	{ .heading = "What to count" },
	{ 'e', "events", "LIST",
	  "Events from `pmcdev list`, the sockets' memory traffic and energy among them. `{a,b}` keeps events in one set",
	  OPT_CALL(add_events), .complete = COMPLETE_EVENTS("") },
	{ 'M', "metrics", "LIST", "Metrics from `pmcdev list`",
	  OPT_CALL(add_metrics), .complete = COMPLETE_METRICS("") },
	{ 0, "input", "FILE", "The events and metrics in a file",
	  OPT_CALL(read_input), .complete = COMPLETE_FILE },
	{ 'g', "group", "LIST", "Ready-made lists: " GROUP_NAMES,
	  OPT_CALL(add_groups), .complete = COMPLETE_LIST(GROUP_NAMES) },

	{ .heading = "Where" },
	{ 0, "command-only", NULL,
	  "The command and its children, from its exec to its exit",
	  OPT_FLAG(options.command_only) },
	{ 'a', "machine", NULL, "The whole machine, or fail",
	  OPT_FLAG(options.machine) },
	{ 'C', "cpus", "LIST", "Whatever runs on these CPUs, as in `0-3,8`",
	  OPT_CALL(add_cpus) },
	{ 'G', "cgroup", "NAME",
	  "The tasks in this cgroup or below it. NAME is a path, or a systemd unit",
	  OPT_CALL(add_cgroup) },

	{ .heading = "When" },
	{ 0, "sample", "N",
	  "Samples a second: " STRINGIZE(DEFAULT_SAMPLE) " by default, and at most " STRINGIZE(MAX_SAMPLE) ". 0 makes the whole run one sample",
	  OPT_NUMBER(options.sample, 0, MAX_SAMPLE) },
	{ 0, "rotate", "N",
	  "If the events need several sets, each counts for N samples in turn; 1 by default. With 0, and with `-sample 0`, sets change every few milliseconds, within each sample",
	  OPT_NUMBER(options.rotate, 0, MAX_EVERY) },

	{ .heading = "Results" },
	{ 'o', "output", "DIR",
	  "Keep the samples, the summary and plots there. `%h`, `%p`, `%r` and `%j` stand for the host, pid, rank and job, and `%%` for `%`",
	  OPT_TEXT(options.output), .complete = COMPLETE_DIRECTORY },
	{ 0, "overwrite", NULL,
	  "Replace an earlier run there, which is otherwise refused, once the command has started",
	  OPT_FLAG(options.overwrite) },
	{ 0, "flush", "N",
	  "Write the samples out every N of them; 1 by default. 0 waits for 64 KiB",
	  OPT_NUMBER(options.flush, 0, MAX_EVERY) },
	{ 0, "strict", NULL,
	  "Exit with status 125 if a number is not exact; with `-summary` or `-plot`, also if the command had failed",
	  OPT_FLAG(options.strict) },

	{ .heading = "In place of a command" },
	{ 0, "summary", "DIR",
	  "Print an earlier run's summary, on standard output",
	  OPT_TEXT(options.summary), .complete = COMPLETE_DIRECTORY },
	{ 0, "plot", "DIR", "Draw an earlier run's plots again",
	  OPT_TEXT(options.plot), .complete = COMPLETE_DIRECTORY },
	{ 0, "version", NULL, "Print the version", OPT_CALL(print_version) },
};
/* clang-format on */

static const struct command_line rabbit_line = {
	.name = "rabbit",
	.summary = "time series of the performance counters, with plots",
	.usage = "[OPTION...] [--] COMMAND [ARG...]\n-summary DIR | -plot DIR",
	.about =
		"Samples the counters while a command runs, and prints totals, rates and ratios on standard error. It can keep the samples, with plots of them against time.\n\n"
		"By default it counts the whole machine. Without `CAP_PERFMON`, it says so and counts the command. Every option takes one dash or two.",
	OPTIONS(table),
	.single_dash = true,
	.operands = COMPLETE_COMMAND,
};

static void check_measuring(void)
{
	if (!options.command)
		die("there is no command to measure; try 'rabbit sleep 10', or see 'rabbit -help'");
	if (options.command_only + options.machine + !!options.cpus_text > 1)
		die("-command-only, -machine and -cpus exclude each other; give one");
	if (options.cgroups.count &&
	    (options.command_only || options.cpus_text))
		die("-cgroup is a target of its own; leave out -command-only and -cpus");
	if (options.overwrite && !options.output)
		die("-overwrite has nothing to replace; add -output DIR");
	/* With a single sample we could never change sets, so the module has to. */
	if (!options.sample)
		options.rotate = 0;
}

static void check_looking_back(void)
{
	if (options.command ||
	    options_given(NULL) - options_given("strict") > 1)
		die("%s reads an earlier run, and takes no command or other option; to measure, use -output DIR",
		    options.summary ? "-summary" : "-plot");
}

void options_parse(struct options *parsed, int argc, char **argv)
{
	options.command = command_line_parse(&rabbit_line, argc, argv);
	if (options.summary || options.plot)
		check_looking_back();
	else
		check_measuring();
	*parsed = options;
}
