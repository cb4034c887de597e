/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel publishes about sockets and their counters. */
#ifndef TOOLS_LIB_SOCKET_SYSFS_H
#define TOOLS_LIB_SOCKET_SYSFS_H

#include "common.h"
#include "socket.h"

#define SOCKET_WHY_SIZE 256

/* One channel, die or core's part of an event, as perf_event_open() wants it. */
struct socket_source {
	uint32_t type;
	uint64_t config[3];
	int cpu;
	int socket; /* its id */
	double scale; /* from counts to the event's unit */
};

struct socket_sources {
	struct socket_source *at;
	size_t count;
	/* The driver lists channels that a socket may not have. */
	bool sparse;
	/* Set if they are not all of the event. */
	const char *caveat;
	/* Set if there are none. */
	char why[SOCKET_WHY_SIZE];
};

/* Fills @found, which starts zeroed. The caller frees @found->at. */
void socket_find_sources(const char *sysfs, enum socket_event event,
			 struct socket_sources *found);

/* The ids of the sockets with a CPU online, rising, in an array to free. */
int *socket_list(const char *sysfs, int *count);

#endif /* TOOLS_LIB_SOCKET_SYSFS_H */
