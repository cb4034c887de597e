/* SPDX-License-Identifier: GPL-2.0 */
/* The programs pmcdev and perf: how to run them, and to read their reports. */
#ifndef BENCH_TOOL_H
#define BENCH_TOOL_H

#include <stdbool.h>
#include <stdint.h>

/* What a stat command reports of one event. */
struct tally {
	uint64_t count;
	bool estimated; /* it had a counter for only a part of the time */
};

/* A program with the commands "stat" and "record". */
struct tool {
	const char *program;
	const char *record_option;
	/* Reads the output of "stat -x,", and dies if @event was not counted. */
	struct tally (*tally)(const char *report, int event);
};

extern const struct tool pmcdev_tool, perf_tool;

/*
 * Each returns once the tool has ended, and dies if it failed. @workload is a
 * program and up to two arguments.
 */
void tool_stat(const struct tool *tool, const char *events, const char *output,
	       const char *const workload[3]);
void tool_record(const struct tool *tool, const char *events,
		 const char *output, const char *const workload[3]);

#endif /* BENCH_TOOL_H */
