/* SPDX-License-Identifier: GPL-2.0 */
/* Opens the kernel's own events, for what no lease counts. */
#ifndef TOOLS_LIB_PERF_EVENT_H
#define TOOLS_LIB_PERF_EVENT_H

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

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

#endif /* TOOLS_LIB_PERF_EVENT_H */
