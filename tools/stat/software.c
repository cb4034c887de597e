// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the context switches, migrations and page faults of CPUs, for -a and -C.
 * The module knows those only by task, so they come from perf's software events,
 * which need no counter.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../lib/kernel/perf_event.h"
#include "stat.h"

static const uint64_t configs[] = {
	PERF_COUNT_SW_CONTEXT_SWITCHES,
	PERF_COUNT_SW_CPU_MIGRATIONS,
	PERF_COUNT_SW_PAGE_FAULTS,
};

#define GROUP_SIZE ARRAY_SIZE(configs)

struct group {
	int fds[GROUP_SIZE]; /* the leader first; 0 if not open */
};

struct software {
	struct stopwatch enabled;
	struct group cpus[MAX_CPUS];
};

static bool open_group(struct group *group, int cpu)
{
	for (size_t i = 0; i < GROUP_SIZE; i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_SOFTWARE,
			.size = sizeof(attr),
			.config = configs[i],
			.read_format = PERF_FORMAT_GROUP |
				       PERF_FORMAT_TOTAL_TIME_ENABLED,
			.disabled = !i,
		};
		int fd = open_perf_event(&attr, -1, cpu,
					 i ? group->fds[0] : -1);

		if (fd < 0)
			return false;
		group->fds[i] = fd;
	}
	return true;
}

static struct software *open_cpus(const struct records *rows)
{
	struct software *software = must_calloc(1, sizeof(*software));

	for (size_t i = 1; i < rows->count; i++) {
		int cpu = records_at(rows, i)->row.cpu, error;

		if (cpu < 0 || cpu >= MAX_CPUS ||
		    open_group(&software->cpus[cpu], cpu))
			continue;
		/*
		 * An offline CPU is no failure. Its row is marked if it ever
		 * counts.
		 */
		error = errno;
		if (error == ENODEV)
			continue;
		software_close(software);
		errno = error;
		return NULL;
	}
	return software;
}

struct software *software_open(const struct leases *leases)
{
	struct records rows = RECORDS(leases->nr_events);
	struct software *software;

	records_read(&rows, leases->fds[0], PMC_READ_ROWS);
	software = open_cpus(&rows);
	records_free(&rows);
	return software;
}

void software_enable(struct software *software, bool on)
{
	if (!software)
		return;
	stopwatch_set(&software->enabled, false);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (software->cpus[cpu].fds[0])
			ioctl(software->cpus[cpu].fds[0],
			      on ? PERF_EVENT_IOC_ENABLE :
				   PERF_EVENT_IOC_DISABLE,
			      0);
	stopwatch_set(&software->enabled, on);
}

static void fill_row(const struct software *software, struct pmc_row *row)
{
	struct {
		uint64_t count, enabled, values[GROUP_SIZE];
	} group = { 0 };
	uint64_t expected = stopwatch_time(&software->enabled);
	int fd = 0;

	if (row->cpu >= 0 && row->cpu < MAX_CPUS)
		fd = software->cpus[row->cpu].fds[0];
	/* perf breaks up and stops the groups of a CPU that goes offline. */
	if (!fd || read(fd, &group, sizeof(group)) != sizeof(group)) {
		if (row->time_enabled)
			row->status |= ROW_SOFTWARE_MISSING;
		return;
	}
	if (perf_clock_stood_still(group.enabled, expected))
		row->status |= ROW_SOFTWARE_INCOMPLETE;
	row->switches = group.values[0];
	row->migrations = group.values[1];
	row->faults = group.values[2];
}

void software_fill(struct software *software, struct records *rows)
{
	struct pmc_row *total = &records_at(rows, 0)->row;

	if (!software)
		total->status |= ROW_SOFTWARE_MISSING;
	for (size_t i = 1; i < rows->count; i++) {
		struct pmc_row *row = &records_at(rows, i)->row;

		if (!software) {
			row->status |= ROW_SOFTWARE_MISSING;
			continue;
		}
		fill_row(software, row);
		if (row->status &
		    (ROW_SOFTWARE_MISSING | ROW_SOFTWARE_INCOMPLETE))
			total->status |= ROW_SOFTWARE_INCOMPLETE;
		total->switches += row->switches;
		total->migrations += row->migrations;
		total->faults += row->faults;
	}
}

void software_close(struct software *software)
{
	for (int cpu = 0; software && cpu < MAX_CPUS; cpu++)
		for (size_t i = 0; i < GROUP_SIZE; i++)
			if (software->cpus[cpu].fds[i])
				close(software->cpus[cpu].fds[i]);
	free(software);
}
