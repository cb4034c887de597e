// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the names that pmcdev stat counts through perf_event_open(), for pmcdev list.
 * list.h describes the call.
 */
#include <stdlib.h>
#include <string.h>

#include "../lib/kernel/names.h"
#include "list.h"

static void walk_software(const struct kernel_walk *walk)
{
	static const struct software_event times[] = {
		{ "duration_time", .description = "Time that passed" },
		{ "user_time",
		  .description = "The command's time in user mode" },
		{ "system_time",
		  .description = "The command's time in the kernel" },
	};

	for (const struct software_event *event = software_events; event->name;
	     event++)
		walk->take(walk->context,
			   &(struct kernel_name){ KIND_SOFTWARE, event->name,
						  event->alias, event->unit,
						  event->description });
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		walk->take(walk->context,
			   &(struct kernel_name){ KIND_SOFTWARE, times[i].name,
						  NULL, "ns",
						  times[i].description });
}

/* Takes the _N off the name of a PMU's instance. */
static void drop_number(char *pmu)
{
	char *last = strrchr(pmu, '_');

	if (last && last[1] && !last[1 + strspn(last + 1, "0123456789")])
		*last = '\0';
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Turns the path of an event into PMU/EVENT/, in place; or into "" if it is not wanted. */
static void path_to_name(char *path)
{
	char *rest = strdupa(path + strlen(SYSFS PMU_DIRECTORY "/"));
	char *pmu = strsep(&rest, "/");
	const char *event = basename(rest);

	drop_number(pmu);
	/* The files with a dot describe an event, and are none. */
	if (strchr(event, '.') ||
	    (strcmp(pmu, "msr") != 0 && !pmu_is_uncore(pmu)))
		*path = '\0';
	else
		snprintf(path, strlen(path), "%s/%s/", pmu, event);
}

static void walk_pmus(const struct kernel_walk *walk)
{
	glob_t found = { 0 };
	char **names;

	if (glob(SYSFS PMU_DIRECTORY "/*/events/*", 0, NULL, &found))
		return;
	names = found.gl_pathv;
	for (size_t i = 0; i < found.gl_pathc; i++)
		path_to_name(names[i]);
	qsort((void *)names, found.gl_pathc, sizeof(*names), by_text);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (*names[i] && (!i || strcmp(names[i], names[i - 1]) != 0))
			walk->take(walk->context,
				   &(struct kernel_name){ KIND_PMU,
							  .name = names[i] });
	globfree(&found);
}

static void take_tracepoint(void *context, const char *name)
{
	const struct kernel_walk *walk = context;

	walk->take(walk->context,
		   &(struct kernel_name){ KIND_TRACEPOINT, .name = name });
}

void list_walk_kernel(struct kernel_walk *walk)
{
	if (walk->kinds & KIND_SOFTWARE)
		walk_software(walk);
	if (walk->kinds & KIND_PMU)
		walk_pmus(walk);
	if (walk->kinds & KIND_TRACEPOINT)
		tracepoints_walk("*:*", take_tracepoint, walk);
	if (walk->kinds == KIND_TRACEPOINT && !tracepoint_directory())
		complain(TRACEFS_REMEDY);
}
