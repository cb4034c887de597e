// SPDX-License-Identifier: GPL-2.0
/* The command line of pmcdev export. */
#include <stdlib.h>
#include <string.h>

#include "../lib/options.h"
#include "export.h"

#define DEFAULT_ADDRESS "127.0.0.1:9847"
#define DEFAULT_EVENTS \
	"instructions,cycles,cache-misses,dTLB-load-misses,iTLB-load-misses"
#define DEFAULT_CGROUPS 500
#define MAX_SERIES 100000
#define MIN_WINDOW (100 * NS_PER_MS)

struct options options = { .retry = 30 * NS_PER_S };
static bool per_cgroup;

static void add_events(const char *list)
{
	options.chosen = true;
	event_list_parse(&options.events, list, EVENTS_SOCKETS);
}

static void add_default_events(void)
{
	event_list_parse(&options.events, DEFAULT_EVENTS, PMC_PLAN_KEEP_ABSENT);
	for (int i = 0; i < NR_SOCKET_EVENTS; i++)
		event_list_parse(&options.events, socket_events[i].name,
				 EVENTS_SOCKETS | PMC_PLAN_KEEP_ABSENT);
}

static void parse_duty(const char *text)
{
	const char *slash = strchr(text, '/');
	char *window;

	if (!slash)
		die("bad --duty '%s'; give a window and a period, as in 5s/60s",
		    text);
	window = must_format("%.*s", (int)(slash - text), text);
	options.window = parse_duration("window of --duty", window);
	options.period = parse_duration("period of --duty", slash + 1);
	free(window);
	if (options.window < MIN_WINDOW || options.window >= options.period)
		die("bad --duty '%s'; give a window of at least 100ms and a longer period, as in 5s/60s",
		    text);
}

/* clang-format off */
static const struct option_spec table[] = {
	{ .heading = "Where the metrics go" },
	{ 0, "listen", "[HOST:]PORT",
	  "Serve `/metrics` here; `" DEFAULT_ADDRESS
	  "` by default. HOST is numeric or `localhost`, as in `[::1]:9847`; `:9847` is every address",
	  OPT_TEXT(options.listen) },
	{ 'o', "output", "FILE",
	  "Write a file for node_exporter's textfile collector, and serve only if `--listen` is given too. Each version replaces the last in one step",
	  OPT_TEXT(options.output), .complete = COMPLETE_FILE },
	{ 'I', "interval", "TIME",
	  "How often to write it; 15s by default, and at least 100us",
	  OPT_INTERVAL(options.interval), .noun = "interval" },

	{ .heading = "What to count" },
	{ 'e', "event", "LIST",
	  "These events of the cores and the sockets, all or none. The default is instructions, cycles, cache and TLB misses, memory traffic and energy",
	  OPT_CALL(add_events), .complete = COMPLETE_EVENTS("") },
	ONLY_CPUS_OPTION(options.cpus),
	{ 0, "per-cgroup", NULL, "Count each cgroup too",
	  OPT_FLAG(per_cgroup) },
	{ 0, "max-cgroups", "N",
	  "The same, for at most N of them; " STRINGIZE(DEFAULT_CGROUPS) " by default",
	  OPT_NUMBER(options.max_cgroups, 1, MAX_SERIES) },
	{ 0, "processes", "N", "Count the N busiest processes too",
	  OPT_NUMBER(options.max_processes, 1, MAX_SERIES) },

	{ .heading = "Holding the counters" },
	{ 0, "duty", "WINDOW/PERIOD",
	  "Hold the PMU only for a window in each period, as in `5s/60s`",
	  OPT_CALL(parse_duty) },
	{ 0, "counters", "N",
	  "General counters for each lease. The default is what `pmcdev watch` would leave of half of them, and at least one",
	  OPT_NUMBER(options.counters, 1, PMC_FIXED_BASE) },
	{ 0, "retry", "TIME",
	  "How long to wait after a refusal or a revocation; 30s by default, and at least 100us",
	  OPT_INTERVAL(options.retry) },
	{ 0, "timeout", "TIME", "Stop after this long",
	  OPT_DURATION(options.timeout) },
};
/* clang-format on */

static const struct command_line command_line = {
	.name = "pmcdev export",
	.usage = "[OPTION...]",
	.about =
		"Serves Prometheus metrics for each CPU and socket, until SIGINT, SIGTERM or SIGHUP. It needs `CAP_PERFMON`, and the right to open `/dev/pmc`.\n\n"
		"While it holds a lease, perf and the NMI watchdog work on the other counters. perf then has no precise sampling or branch records; `--duty` returns those for most of the time.",
	OPTIONS(table),
};

void parse_options(int argc, char **argv)
{
	command_line_parse(&command_line, argc, argv);
	if (per_cgroup && !options.max_cgroups)
		options.max_cgroups = DEFAULT_CGROUPS;
	if (options.interval && !options.output)
		die("-I is how often a file is written, and each request is answered afresh; add -o FILE, or leave -I out");
	if (!options.chosen)
		add_default_events();
	for (size_t i = 0; i < options.events.count; i++)
		options.needs_lease |= options.events.at[i].source ==
				       SOURCE_COUNTER;
	if (!options.needs_lease &&
	    (options.max_cgroups || options.max_processes))
		die("a socket's events belong to no cgroup or process; add one such as instructions to -e");
	if (!options.needs_lease && (options.period || options.cpus))
		die("a socket's events are counted all the time and for all its CPUs; leave out --duty and -C, or add an event such as instructions to -e");
	if (!options.listen && !options.output)
		options.listen = DEFAULT_ADDRESS;
	options.interval = options.interval ?: 15 * NS_PER_S;
}
