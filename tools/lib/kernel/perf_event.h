/* SPDX-License-Identifier: GPL-2.0 */
/* Opens the kernel's own events, for what no lease counts. */
#ifndef TOOLS_LIB_KERNEL_PERF_EVENT_H
#define TOOLS_LIB_KERNEL_PERF_EVENT_H

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../util.h"

/*
 * Returns a descriptor that the measured command does not inherit, or -1 with errno.
 * @task, @cpu and the descriptor of the group's @leader may each be -1.
 */
static inline int open_perf_event(struct perf_event_attr *attr, pid_t task,
				  int cpu, int leader)
{
	return (int)syscall(SYS_perf_event_open, attr, task, cpu, leader,
			    PERF_FLAG_FD_CLOEXEC);
}

/* The same for the tasks of the cgroup whose @directory is open, while on @cpu. */
static inline int open_cgroup_event(struct perf_event_attr *attr, int directory,
				    int cpu)
{
	return (int)syscall(SYS_perf_event_open, attr, directory, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
}

/*
 * Whether an event on a CPU was @enabled for clearly fewer nanoseconds than have
 * @passed. That is the only sign that the CPU went offline, which stops it for good.
 */
static inline bool perf_clock_stood_still(uint64_t enabled, uint64_t passed)
{
	return enabled + passed / 100 + 20 * NS_PER_MS < passed;
}

#endif /* TOOLS_LIB_KERNEL_PERF_EVENT_H */
