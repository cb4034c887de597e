/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts the events of names.h on a command's target, through perf_event_open().
 *
 * Add the events once. For each run, then call kernel_counts_open(),
 * kernel_counts_enable(), kernel_counts_read() at the end of each interval, and
 * kernel_counts_close().
 */
#ifndef TOOLS_LIB_KERNEL_COUNTS_H
#define TOOLS_LIB_KERNEL_COUNTS_H

#include <pmcdev/plan.h>

#include "../target.h"

/* One event. */
struct kernel_count {
	char name[PMC_NAME_SIZE];
	uint32_t mode; /* PMC_EVENT_*, as really counted */
	const char *unit; /* or NULL */
	const char *filter; /* of a tracepoint, or NULL */
	const char *why; /* it cannot be counted on this machine; or NULL */
	struct kernel_files *files; /* private */
};

/* All zeros has no events. */
struct kernel_counts {
	struct kernel_count *at;
	size_t count;
	bool awaits_exec; /* the command's exec will enable them */
};

/*
 * Adds an event, and returns its index. With a @mode of 0 it counts both, or else
 * what the kernel allows. @filter must last.
 */
size_t kernel_counts_add(struct kernel_counts *counts, const char *name,
			 uint32_t mode, const char *filter);
void kernel_counts_free(struct kernel_counts *counts);

/* What one run counts. */
struct kernel_target {
	const struct target *target;
	pid_t child; /* runs the command */
	bool is_delayed; /* counting starts later than the command */
	/*
	 * Or NULL. It returns the row of the report, from 1, that a CPU is a part of.
	 * With cgroups, each has a row instead, which is one more than its index.
	 */
	size_t (*row_of_cpu)(void *context, int cpu);
	void *context;
};

/* What cannot be opened is not counted in this run. */
void kernel_counts_open(struct kernel_counts *counts,
			const struct kernel_target *where);
void kernel_counts_enable(struct kernel_counts *counts, bool on);
void kernel_counts_read(struct kernel_counts *counts);
void kernel_counts_close(struct kernel_counts *counts);

#define TOTAL_ROW 0
#define TASK_ROW SIZE_MAX /* these events are not known by task */

/*
 * Returns what event @index counted for @row between the last two reads or, if
 * @is_whole, in all of the run so far.
 */
struct pmc_result kernel_counts_result(const struct kernel_counts *counts,
				       size_t index, size_t row, bool is_whole);

#endif /* TOOLS_LIB_KERNEL_COUNTS_H */
