// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev monitor: prints leases and the final counts of threads as the module
 * announces them.  This file has the command line.
 */
#include "../lib/options.h"
#include "monitor.h"

#define DEFAULT_BUFFER (4 << 20)
#define MIN_BUFFER 4096
#define MAX_BUFFER (1 << 29)

static struct monitor monitor = {
	.count = UINT64_MAX,
	.buffer_size = DEFAULT_BUFFER,
};

static const struct option_spec table[] = {
	{ 0, "leases", NULL, "Only what happens to leases",
	  OPT_BITS(monitor.topics, PMC_TOPIC_LEASES) },
	{ 0, "exits", NULL, "Only exits",
	  OPT_BITS(monitor.topics, PMC_TOPIC_EXITS) },
	{ 'n', "count", "N",
	  "Stop after N announcements; `lost` lines do not count",
	  OPT_NUMBER(monitor.count, 1, UINT32_MAX), .noun = "count" },
	{ 0, "timeout", "TIME", "Stop after this long",
	  OPT_DURATION(monitor.timeout) },
	{ 0, "buffer-size", "BYTES",
	  "Room in the kernel for unread announcements; 4 MiB by default. Without `CAP_NET_ADMIN`, at most `net.core.rmem_max`",
	  OPT_NUMBER(monitor.buffer_size, MIN_BUFFER, MAX_BUFFER) },
	JSON_OPTION(monitor.format,
		    "Write one line of JSON for each announcement"),
};

static const struct command_line command_line = {
	.name = "pmcdev monitor",
	.usage = "[OPTION...]",
	.about =
		"Prints leases as they are granted, released, revoked or disturbed, and the final counts of measured threads as they exit, until SIGINT, SIGTERM or SIGHUP. Without `CAP_PERFMON`, it hears only of your own.",
	OPTIONS(table),
};

int monitor_main(int argc, char **argv)
{
	command_line_parse(&command_line, argc, argv);
	if (!monitor_listen)
		die("this pmcdev was built without libnl, which monitor needs; install its development files (libnl-genl-3.0) and build again");
	if (!monitor.topics)
		monitor.topics = PMC_TOPIC_LEASES | PMC_TOPIC_EXITS;
	stop_on_signals();
	monitor_listen(&monitor);
	return 0;
}
