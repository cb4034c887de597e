// SPDX-License-Identifier: GPL-2.0
/* pmcdev monitor: its command line. */
#include <limits.h>

#include "../commands.h"
#include "monitor.h"
#include "../lib/options.h"

#define DEFAULT_BUFFER (4 << 20)
#define MIN_BUFFER 4096
#define MAX_BUFFER (1 << 29)

static const char usage[] =
	"Usage: pmcdev monitor [OPTION...]\n"
	"\n"
	"Prints leases as they are granted, released, revoked or disturbed, and the final\n"
	"counts of measured tasks as they exit. Without CAP_PERFMON, only your own.\n"
	"\n"
	"      --leases         only what happens to leases\n"
	"      --exits          only exits\n"
	"  -n, --count N        stop after N announcements\n"
	"      --timeout TIME   stop after this long: milliseconds, or 0.5s, 2m, 1h\n"
	"      --buffer-size BYTES\n"
	"                       room for unread announcements; the default is 4194304\n"
	"  -j, --json           print one line of JSON for each\n";

enum {
	OPT_BUFFER = UCHAR_MAX + 1,
	OPT_EXITS,
	OPT_LEASES,
	OPT_TIMEOUT
};

static void parse_options(struct monitor *monitor, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "buffer-size", required_argument, NULL, OPT_BUFFER },
		{ "count", required_argument, NULL, 'n' },
		{ "exits", no_argument, NULL, OPT_EXITS },
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{ "leases", no_argument, NULL, OPT_LEASES },
		{ "timeout", required_argument, NULL, OPT_TIMEOUT },
		{ 0 },
	};
	int option;

	while ((option = next_option(argc, argv, "+:hjn:", longs)) != -1)
		switch (option) {
		case 'j':
			monitor->json = true;
			break;
		case 'n':
			monitor->count = parse_number("count", optarg, 1,
						      UINT32_MAX);
			break;
		case OPT_BUFFER:
			monitor->buffer_size =
				(int)parse_number("--buffer-size", optarg,
						  MIN_BUFFER, MAX_BUFFER);
			break;
		case OPT_EXITS:
			monitor->topics |= PMC_TOPIC_EXITS;
			break;
		case OPT_LEASES:
			monitor->topics |= PMC_TOPIC_LEASES;
			break;
		case OPT_TIMEOUT:
			monitor->timeout = parse_nonzero_duration("--timeout",
								  optarg);
			break;
		default:
			exit_with_usage(usage);
		}
	refuse_operands(argc, argv);
}

int monitor_main(int argc, char **argv)
{
	struct monitor monitor = {
		.count = UINT64_MAX,
		.buffer_size = DEFAULT_BUFFER,
	};

	parse_options(&monitor, argc, argv);
	if (!monitor_listen)
		die("this pmcdev was built without libnl, which monitor needs; install its development files (libnl-genl-3.0) and build again");
	if (!monitor.topics)
		monitor.topics = PMC_TOPIC_LEASES | PMC_TOPIC_EXITS;
	stop_on_signals();
	monitor_listen(&monitor);
	return 0;
}
