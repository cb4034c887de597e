/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel publishes about sockets and their counters, for socket.c. */
#ifndef TOOLS_LIB_KERNEL_SOCKET_SYSFS_H
#define TOOLS_LIB_KERNEL_SOCKET_SYSFS_H

#include "pmu.h"

#define SOCKET_WHY_SIZE 256

/* One channel, die or core's part of an event, as perf_event_open() wants it. */
struct socket_source {
	struct pmu_event event; /* whose scale leads to the unit of our event */
	int cpu;
	int socket; /* its id */
};

struct socket_sources {
	struct socket_source *at;
	size_t count;
	/* Of an event that is spelt out, the unit that its driver gives it. */
	char unit[sizeof(((struct pmu_event *)0)->unit)];
	/* The driver lists channels that a socket may not have. */
	bool sparse;
	/* If they do not make up all of the event, this says what is missing. */
	const char *caveat;
	/* If there are none, this says why. */
	char why[SOCKET_WHY_SIZE];
};

/*
 * Finds the counters of @event. @found starts zeroed, and the caller frees
 * @found->at.
 */
void socket_find_sources(const char *sysfs, enum socket_event event,
			 struct socket_sources *found);

/* The same for an event of the form PMU/TERMS/. */
void socket_find_spelt(const char *sysfs, const char *name,
		       struct socket_sources *found);

/*
 * Returns the rising ids of the sockets that have a CPU online, in an array to
 * free.
 */
int *socket_list(const char *sysfs, int *count);

#endif /* TOOLS_LIB_KERNEL_SOCKET_SYSFS_H */
