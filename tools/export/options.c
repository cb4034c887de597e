// SPDX-License-Identifier: GPL-2.0
/* The options of pmcdev export. */
#include <limits.h>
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

static const char usage[] =
	"Usage: pmcdev export [OPTION...]\n"
	"\n"
	"Serves Prometheus metrics for each CPU and socket until Ctrl-C or SIGTERM. Needs\n"
	"CAP_PERFMON. While it counts, perf's hardware events and the NMI watchdog are off.\n"
	"\n"
	"      --listen [HOST:]PORT  serve here, not on " DEFAULT_ADDRESS
	"; :PORT is\n"
	"                            every address\n"
	"  -o, --output FILE         write a file for node_exporter instead\n"
	"  -I, --interval TIME       how often to write it; 15s by default\n"
	"  -e, --event LIST          the events; by default instructions, cycles, cache and\n"
	"                            TLB misses, and the sockets' memory traffic and energy\n"
	"  -C, --cpu LIST            count only on these CPUs, as in 0-3,8\n"
	"      --per-cgroup          count each cgroup too\n"
	"      --max-cgroups N       at most N of them; 500 by default\n"
	"      --processes N         count the N busiest processes too\n"
	"      --duty WINDOW/PERIOD  hold the PMU only for a part of the time, as in 5s/60s\n"
	"      --counters N          general counters for each lease; by default, what\n"
	"                            'pmcdev watch' leaves of half of them\n"
	"      --retry TIME          wait after a refusal or revocation; 30s by default\n"
	"      --timeout TIME        stop after this long\n";

enum {
	OPT_COUNTERS = UCHAR_MAX + 1,
	OPT_DUTY,
	OPT_LISTEN,
	OPT_MAX_CGROUPS,
	OPT_PER_CGROUP,
	OPT_PROCESSES,
	OPT_RETRY,
	OPT_TIMEOUT,
};

static const struct option longs[] = {
	{ "counters", required_argument, NULL, OPT_COUNTERS },
	{ "cpu", required_argument, NULL, 'C' },
	{ "duty", required_argument, NULL, OPT_DUTY },
	{ "event", required_argument, NULL, 'e' },
	{ "help", no_argument, NULL, 'h' },
	{ "interval", required_argument, NULL, 'I' },
	{ "listen", required_argument, NULL, OPT_LISTEN },
	{ "max-cgroups", required_argument, NULL, OPT_MAX_CGROUPS },
	{ "output", required_argument, NULL, 'o' },
	{ "per-cgroup", no_argument, NULL, OPT_PER_CGROUP },
	{ "processes", required_argument, NULL, OPT_PROCESSES },
	{ "retry", required_argument, NULL, OPT_RETRY },
	{ "timeout", required_argument, NULL, OPT_TIMEOUT },
	{ 0 },
};

struct options options = { .retry = 30 * NS_PER_S };

static void append_events(const char *text)
{
	char *before = options.events;

	options.events = must_format("%s%s", before ?: "", text);
	free(before);
}

/* Takes the sockets' events out, and keeps the braces of the rest. */
static void add_events(const char *list)
{
	const char *group = NULL, *open = NULL;
	char name[PMC_NAME_SIZE];

	options.chosen = true;
	while (list) {
		int event;

		must(pmc_plan_next(&list, &group, name, sizeof(name)));
		event = socket_event_find(name);
		if (event >= 0) {
			options.socket_events |= SOCKET_BIT(event);
			continue;
		}
		if (open && group != open)
			append_events("}");
		if (options.events)
			append_events(",");
		if (group && group != open)
			append_events("{");
		append_events(name);
		open = group;
	}
	if (open)
		append_events("}");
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

static void take_option(int option)
{
	static struct cpu_list cpus;

	switch (option) {
	case 'C':
		parse_cpus("-C", optarg, &cpus);
		options.cpus = &cpus;
		break;
	case 'e':
		add_events(optarg);
		break;
	case 'I':
		options.interval = parse_interval("-I", optarg);
		break;
	case 'o':
		options.output = optarg;
		break;
	case OPT_COUNTERS:
		options.counters = (int)parse_number("--counters", optarg, 1,
						     PMC_FIXED_BASE);
		break;
	case OPT_DUTY:
		parse_duty(optarg);
		break;
	case OPT_LISTEN:
		options.listen = optarg;
		break;
	case OPT_MAX_CGROUPS:
		options.max_cgroups = parse_number("--max-cgroups", optarg, 1,
						   MAX_SERIES);
		break;
	case OPT_PER_CGROUP:
		options.max_cgroups = options.max_cgroups ?: DEFAULT_CGROUPS;
		break;
	case OPT_PROCESSES:
		options.max_processes = parse_number("--processes", optarg, 1,
						     MAX_SERIES);
		break;
	case OPT_RETRY:
		options.retry = parse_interval("--retry", optarg);
		break;
	default:
		options.timeout = parse_nonzero_duration("--timeout", optarg);
	}
}

void parse_options(int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "+:C:e:hI:o:", longs)) != -1) {
		if (option == 'h')
			exit_with_usage(usage);
		take_option(option);
	}
	refuse_operands(argc, argv);
	if (options.interval && !options.output)
		die("-I is how often a file is written, and each request is answered afresh; add -o FILE, or leave -I out");
	if (!options.chosen) {
		append_events(DEFAULT_EVENTS);
		options.socket_events = EVERY_SOCKET_EVENT;
	}
	if (!options.events && (options.max_cgroups || options.max_processes))
		die("a socket's events belong to no cgroup or process; add one such as instructions to -e");
	if (!options.events && (options.period || options.cpus))
		die("a socket's events are counted all the time and for all its CPUs; leave out --duty and -C, or add an event such as instructions to -e");
	if (!options.listen && !options.output)
		options.listen = DEFAULT_ADDRESS;
	options.interval = options.interval ?: 15 * NS_PER_S;
}
