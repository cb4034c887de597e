// SPDX-License-Identifier: GPL-2.0
/* Counts the events of metrics that are not the cores'.  outside.h describes each call. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/clock.h"

#include "../perf_event.h"
#include "child.h"
#include "outside.h"
#include "records.h"

#define MSR_PMU SYSFS "/bus/event_source/devices/msr"
#define TSC_EVENT "msr/tsc/"

/* One event of the msr PMU, such as msr/aperf/. */
struct msr_event {
	char name[PMC_NAME_SIZE];
	struct perf_event_attr attr;
	/* In this run: a descriptor for each task or CPU, and why any is missing. */
	int *fds;
	size_t nr_fds;
	const char *why;
	/* Since it was opened, and in the last interval. */
	uint64_t total, latest;
};

static const char *why_refused(int error)
{
	if (error == EACCES || error == EPERM)
		return "perf's msr events need CAP_PERFMON; run as root, or lower kernel.perf_event_paranoid";
	if (error == EMFILE)
		return "each thread or CPU takes a file descriptor, and there are too few; raise 'ulimit -n'";
	return "the kernel's msr driver refuses it; see dmesg";
}

static struct msr_event *find_msr(const struct outside *outside,
				  const char *name)
{
	for (size_t i = 0; i < outside->nr_msrs; i++)
		if (!strcmp(outside->msrs[i].name, name))
			return &outside->msrs[i];
	return NULL;
}

/* Takes on the event msr/NAME/.  Returns NULL, or why it cannot be counted. */
static const char *add_msr(struct outside *outside, const char *name)
{
	struct msr_event msr = { .attr = { .size = sizeof(msr.attr),
					   .disabled = 1 } };
	char *path = must_format(MSR_PMU "/events/%.*s", (int)strlen(name) - 5,
				 name + 4);
	char type[16], terms[32], *number;
	int fd;

	pmcs_read_line(MSR_PMU "/type", type, sizeof(type));
	pmcs_read_line(path, terms, sizeof(terms));
	free(path);
	number = strchr(terms, '=');
	if (!number)
		return "the kernel has no such msr event on this machine; see " MSR_PMU
		       "/events";
	msr.attr.type = strtoul(type, NULL, 10);
	msr.attr.config = strtoull(number + 1, NULL, 0);
	fd = open_perf_event(&msr.attr, 0, -1, -1);
	if (fd < 0)
		return why_refused(errno);
	close(fd);
	snprintf(msr.name, sizeof(msr.name), "%s", name);
	outside->msrs = must_realloc(outside->msrs, outside->nr_msrs + 1,
				     sizeof(msr));
	outside->msrs[outside->nr_msrs++] = msr;
	return NULL;
}

static const char *add_socket(struct outside *outside, enum socket_event event)
{
	struct sockets *sockets;

	if (outside->socket_mask & SOCKET_BIT(event))
		return NULL;
	raise_file_limit();
	sockets = sockets_open(SYSFS, SOCKET_BIT(event));
	snprintf(outside->why, sizeof(outside->why), "%s",
		 sockets_why(sockets, event) ?: "");
	sockets_close(sockets);
	if (*outside->why)
		return outside->why;
	outside->socket_mask |= SOCKET_BIT(event);
	return NULL;
}

static const char *add_event(struct outside *outside, const char *name)
{
	if (socket_event_find(name) >= 0)
		return add_socket(outside, socket_event_find(name));
	if (strcmp(name, TSC_EVENT) != 0)
		return find_msr(outside, name) ? NULL : add_msr(outside, name);
	if (!outside->has_clock)
		pmcs_clock_init();
	outside->has_clock = true;
	return NULL;
}

static struct pmc_result counted(double value)
{
	return (struct pmc_result){ .flags = PMC_RESULT_VALUE,
				    .value = value,
				    .coverage = 1 };
}

/*
 * The time-stamp counter ticks steadily, so a row's time gives its count.  Unlike
 * perf's event, that needs no privilege, and serves every thread and CPU.
 */
static struct pmc_result count_tsc(const struct pmc_row *row)
{
	const uint64_t ticks = 1ULL << 40;
	struct pmc_result result = counted((double)row->time_enabled *
					   (double)ticks /
					   (double)pmcs_nanoseconds(ticks));

	result.status = row->status & PMC_STATUS_INEXACT;
	return result;
}

static void count(const char *name, const struct pmc_row *row,
		  struct pmc_result *result, void *context)
{
	struct outside *outside = context;
	const struct msr_event *msr = find_msr(outside, name);

	if (!row)
		result->why = add_event(outside, name);
	else if (!strcmp(name, TSC_EVENT))
		*result = count_tsc(row);
	else if (row != outside->total)
		result->why =
			"it has a socket's or an msr event, which is known only for the total";
	else if (!msr)
		*result = sockets_latest(outside->sockets,
					 socket_event_find(name), ALL_SOCKETS);
	else if (msr->why)
		result->why = msr->why;
	else
		*result = counted((double)msr->latest);
	if (result->why)
		result->status |= PMC_RESULT_NOT_COUNTED;
}

void outside_offer(struct outside *outside, pmc_plan_t *plan)
{
	pmc_plan_outside(plan, count, outside);
}

/* A thread that has exited, or a CPU that is offline, has nothing to count. */
static void open_one(struct msr_event *msr, pid_t task, int cpu)
{
	int fd = open_perf_event(&msr->attr, task, cpu, -1);

	if (fd < 0) {
		if (errno != ESRCH && errno != ENODEV)
			msr->why = why_refused(errno);
		return;
	}
	msr->fds = must_realloc(msr->fds, msr->nr_fds + 1, sizeof(fd));
	msr->fds[msr->nr_fds++] = fd;
}

/* The threads are listed first, as one that starts later inherits the event. */
static void open_threads(struct msr_event *msr, uint32_t pid)
{
	char *path = must_format("/proc/%u/task", pid);
	struct dirent **threads = NULL;
	int nr_threads = scandir(path, &threads, NULL, NULL);

	if (nr_threads < 0)
		msr->why = "its threads cannot be listed; mount /proc";
	for (int i = 0; i < nr_threads; i++) {
		if (pmcs_is_digit(threads[i]->d_name[0]))
			open_one(msr,
				 (pid_t)strtol(threads[i]->d_name, NULL, 10),
				 -1);
		free(threads[i]);
	}
	free((void *)threads);
	free(path);
}

static void open_cpus(struct msr_event *msr, const struct leases *leases)
{
	struct records rows = RECORDS(leases->nr_events);

	records_read(&rows, leases->fds[0], PMC_READ_ROWS);
	for (size_t i = 1; i < rows.count; i++)
		open_one(msr, -1, records_at(&rows, i)->row.cpu);
	records_free(&rows);
}

static void open_msr(struct msr_event *msr, const struct target *target,
		     pid_t child, const struct leases *leases)
{
	msr->attr.inherit = !target_is_machine_wide(target) &&
			    !target->no_inherit;
	if (target->kind == PMC_TARGET_CPUS)
		open_cpus(msr, leases);
	else if (target->kind == PMC_TARGET_ALL_TASKS)
		msr->why =
			"an msr event cannot be counted for every task; leave out --per-thread and --per-process";
	else if (target->kind == PMC_TARGET_PROCESS && target->no_inherit)
		msr->why =
			"an msr event follows a process's children with its threads; leave out --no-inherit";
	else if (!target->nr_pids)
		open_one(msr, child, -1);
	for (size_t i = 0; !msr->why && i < target->nr_pids; i++)
		if (target->kind == PMC_TARGET_PROCESS)
			open_threads(msr, target->pids[i]);
		else
			open_one(msr, (pid_t)target->pids[i], -1);
}

void outside_open(struct outside *outside, const struct target *target,
		  pid_t child, const struct leases *leases)
{
	if (outside->nr_msrs)
		raise_file_limit();
	for (size_t i = 0; i < outside->nr_msrs; i++)
		open_msr(&outside->msrs[i], target, child, leases);
}

void outside_enable(struct outside *outside, bool on)
{
	for (size_t i = 0; i < outside->nr_msrs; i++)
		for (size_t at = 0; at < outside->msrs[i].nr_fds; at++)
			ioctl(outside->msrs[i].fds[at],
			      on ? PERF_EVENT_IOC_ENABLE :
				   PERF_EVENT_IOC_DISABLE,
			      0);
}

void outside_read(struct outside *outside, const struct pmc_row *total)
{
	outside->total = total;
	for (size_t i = 0; i < outside->nr_msrs; i++) {
		struct msr_event *msr = &outside->msrs[i];
		uint64_t sum = 0, part;

		for (size_t at = 0; at < msr->nr_fds; at++)
			if (read(msr->fds[at], &part, sizeof(part)) ==
			    sizeof(part))
				sum += part;
			else
				msr->why =
					"perf_event_open gave no count for an msr event";
		msr->latest = sum - msr->total;
		msr->total = sum;
	}
}

void outside_close(struct outside *outside)
{
	for (size_t i = 0; i < outside->nr_msrs; i++) {
		struct msr_event *msr = &outside->msrs[i];

		while (msr->nr_fds)
			close(msr->fds[--msr->nr_fds]);
		msr->why = NULL;
		msr->total = 0;
	}
}
