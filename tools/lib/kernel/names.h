/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of the kernel's events that can follow a task, as the cores' do:
 * software events, tracepoints, and those of the msr PMU.
 */
#ifndef TOOLS_LIB_KERNEL_NAMES_H
#define TOOLS_LIB_KERNEL_NAMES_H

#include "pmu.h"

extern const struct software_event {
	const char *name, *alias; /* the latter may be NULL */
	uint64_t config; /* PERF_COUNT_SW_* */
	const char *unit; /* or NULL */
	const char *description;
} software_events[]; /* the last has no name */

/* Returns the event of that name or alias, in any letter case, or NULL. */
const struct software_event *software_event_find(const char *name);

/* Returns the directory of tracefs that has the tracepoints, or NULL if we cannot read it. */
const char *tracepoint_directory(void);
#define TRACEFS_REMEDY \
	"tracepoints need tracefs; mount it on /sys/kernel/tracing, and run as root"
/*
 * Calls @take for each tracepoint that fits @pattern, such as "sched:sched_w*", and
 * returns how many did.
 */
size_t tracepoints_walk(const char *pattern,
			void (*take)(void *context, const char *name),
			void *context);

/*
 * Encodes one of those three kinds of event, which has no modifiers. Returns NULL,
 * or why this machine lacks it. *@unit is that of its counts, or NULL.
 */
const char *kernel_event_encode(const char *name, struct pmu_event *event,
				const char **unit);

#endif /* TOOLS_LIB_KERNEL_NAMES_H */
