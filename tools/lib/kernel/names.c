// SPDX-License-Identifier: GPL-2.0
/* Looks up software events, tracepoints and msr events. names.h describes each call. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "names.h"

/* From Linux 5.13, whose headers we may not have. */
#define SW_CGROUP_SWITCHES 11

const struct software_event software_events[] = {
	{ "cpu-clock", NULL, PERF_COUNT_SW_CPU_CLOCK, "ns",
	  "Time on a CPU, by that CPU's clock" },
	{ "task-clock", NULL, PERF_COUNT_SW_TASK_CLOCK, "ns", "Time on a CPU" },
	{ "page-faults", "faults", PERF_COUNT_SW_PAGE_FAULTS, NULL,
	  "Page faults, minor and major" },
	{ "minor-faults", NULL, PERF_COUNT_SW_PAGE_FAULTS_MIN, NULL,
	  "Page faults that were served from memory" },
	{ "major-faults", NULL, PERF_COUNT_SW_PAGE_FAULTS_MAJ, NULL,
	  "Page faults that had to wait for a disk or a network" },
	{ "context-switches", "cs", PERF_COUNT_SW_CONTEXT_SWITCHES, NULL,
	  "Times that a task left a CPU" },
	{ "cpu-migrations", "migrations", PERF_COUNT_SW_CPU_MIGRATIONS, NULL,
	  "Times that a task resumed on another CPU" },
	{ "cgroup-switches", NULL, SW_CGROUP_SWITCHES, NULL,
	  "Switches to a task of another cgroup" },
	{ "alignment-faults", NULL, PERF_COUNT_SW_ALIGNMENT_FAULTS, NULL,
	  "Unaligned accesses that the kernel mended; none on x86" },
	{ "emulation-faults", NULL, PERF_COUNT_SW_EMULATION_FAULTS, NULL,
	  "Instructions that the kernel stood in for; none on x86" },
	{ "dummy", NULL, PERF_COUNT_SW_DUMMY, NULL, "Nothing" },
	{ 0 },
};

const struct software_event *software_event_find(const char *name)
{
	for (const struct software_event *event = software_events; event->name;
	     event++)
		if (pmcs_same_name(name, event->name) ||
		    (event->alias && pmcs_same_name(name, event->alias)))
			return event;
	return NULL;
}

const char *tracepoint_directory(void)
{
	static const char *const places[] = {
		SYSFS "/kernel/tracing/events",
		SYSFS "/kernel/debug/tracing/events",
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (!access(places[i], R_OK | X_OK))
			return places[i];
	return NULL;
}

/* Returns the path of the file that has a tracepoint's number, to free; or NULL. */
static char *path_of_id(const char *name)
{
	const char *colon = strchr(name, ':'), *directory;

	if (!colon || strchr(name, '/') ||
	    !(directory = tracepoint_directory()))
		return NULL;
	return must_format("%s/%.*s/%s/id", directory, (int)(colon - name),
			   name, colon + 1);
}

size_t tracepoints_walk(const char *pattern,
			void (*take)(void *context, const char *name),
			void *context)
{
	char *path = path_of_id(pattern);
	glob_t found = { 0 };
	size_t count;

	if (path)
		glob(path, 0, NULL, &found);
	for (count = 0; count < found.gl_pathc; count++) {
		char *name = found.gl_pathv[count] +
			     strlen(tracepoint_directory()) + 1;

		*strrchr(name, '/') = '\0';
		*strchrnul(name, '/') = ':';
		take(context, name);
	}
	globfree(&found);
	free(path);
	return count;
}

static const char *encode_msr(const char *terms, struct pmu_event *event)
{
	if (!pmu_encode(SYSFS PMU_DIRECTORY "/msr", terms, event))
		return NULL;
	return "the kernel has no such msr event on this machine; see 'pmcdev list msr/'";
}

static const char *encode_tracepoint(const char *name, struct pmu_event *event)
{
	char *path = path_of_id(name), id[SYSFS_TEXT_SIZE];
	bool exists = path && sysfs_line(id, "%s", path);

	free(path);
	if (!exists)
		return TRACEFS_REMEDY;
	*event = (struct pmu_event){ .type = PERF_TYPE_TRACEPOINT,
				     .config = { strtoull(id, NULL, 10) } };
	return NULL;
}

const char *kernel_event_encode(const char *name, struct pmu_event *event,
				const char **unit)
{
	const struct software_event *software = software_event_find(name);
	struct pmu_spelling spelling;

	*unit = software ? software->unit : NULL;
	if (pmu_split(name, &spelling))
		return encode_msr(spelling.terms, event);
	if (!software)
		return encode_tracepoint(name, event);
	*event = (struct pmu_event){ .type = PERF_TYPE_SOFTWARE,
				     .config = { software->config } };
	return NULL;
}
