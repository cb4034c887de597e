// SPDX-License-Identifier: GPL-2.0
#include "tool.h"
#include "lib/job.h"

static struct tally pmcdev_tally(const char *report, int event)
{
	bool estimated = !strcmp(csv_text(report, event, "status"),
				 "estimated");

	MUST(estimated || !strcmp(csv_text(report, event, "status"), "exact"));
	return (struct tally){ csv_number(report, event, "count"), estimated };
}

const struct tool pmcdev_tool = { "pmcdev", "-q", pmcdev_tally };

/* A line is count, unit, event, time, and the percentage of it with a counter. */
static struct tally perf_tally(const char *report, int event)
{
	const char *line = strstr(report, "\n\n");
	struct tally tally;
	double percent;

	/* The first comes after a comment and an empty line. */
	MUST(line);
	line += 2;
	while (event--) {
		line = strchr(line, '\n');
		MUST(line);
		line++;
	}
	MUST(sscanf(line, "%lu,,%*[^,],%*u,%lf", &tally.count, &percent) == 2);
	tally.estimated = percent < 100;
	return tally;
}

/* -NB: it is not to collect build ids, nor copy binaries to the home directory. */
const struct tool perf_tool = { "perf", "-qNB", perf_tally };

static void run(const struct tool *tool, const char *command,
		const char *option, const char *events, const char *output,
		const char *const workload[3])
{
	pid_t pid = spawn();

	if (!pid) {
		execlp(tool->program, tool->program, command, option, "-o",
		       output, "-e", events, "--", workload[0], workload[1],
		       workload[2], NULL);
		_exit(127);
	}
	MUST(!reap(pid));
}

void tool_stat(const struct tool *tool, const char *events, const char *output,
	       const char *const workload[3])
{
	run(tool, "stat", "-x,", events, output, workload);
}

void tool_record(const struct tool *tool, const char *events,
		 const char *output, const char *const workload[3])
{
	run(tool, "record", tool->record_option, events, output, workload);
}
