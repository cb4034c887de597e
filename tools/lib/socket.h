/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory traffic and energy. They belong to a socket, whatever runs there, and
 * come from the kernel's uncore and RAPL drivers, so they need no lease.
 *
 *	sockets = sockets_open(SYSFS, SOCKET_BIT(SOCKET_MEMORY_TRAFFIC));
 *	sockets_read(sockets);
 *	before = sockets_get(sockets, SOCKET_MEMORY_TRAFFIC, ALL_SOCKETS);
 *	...
 *	sockets_read(sockets);
 *	after = sockets_get(sockets, SOCKET_MEMORY_TRAFFIC, ALL_SOCKETS);
 *	bytes = socket_since(after, before).value;
 */
#ifndef TOOLS_LIB_SOCKET_H
#define TOOLS_LIB_SOCKET_H

#include <stdint.h>

enum socket_event {
	SOCKET_MEMORY_READS,
	SOCKET_MEMORY_WRITES,
	SOCKET_MEMORY_TRAFFIC,
	SOCKET_ENERGY_PKG,
	SOCKET_ENERGY_CORES,
	SOCKET_ENERGY_RAM,
	NR_SOCKET_EVENTS
};

#define SOCKET_BIT(event) (1U << (event))
#define EVERY_SOCKET_EVENT (SOCKET_BIT(NR_SOCKET_EVENTS) - 1)

extern const struct socket_event_info {
	const char *name; /* "memory-reads" */
	const char *unit; /* "bytes" or "joules" */
	const char *description;
} socket_events[NR_SOCKET_EVENTS];

/* The event of that name, in any letter case, or -1. */
int socket_event_find(const char *name);

/* Since sockets_open(). No field ever falls. */
struct socket_count {
	double value; /* in the event's unit, scaled up for time off a counter */
	double raw; /* the same, as counted */
	uint64_t time_enabled, time_running; /* summed over the counters */
	uint64_t gaps; /* times that a die or a channel did not answer */
};

enum socket_status {
	SOCKET_EXACT,
	SOCKET_ESTIMATED, /* perf shared the counters out in turns */
	SOCKET_PARTIAL, /* some of the hardware is left out */
	SOCKET_NOT_COUNTED,
};

struct socket_count socket_since(struct socket_count now,
				 struct socket_count before);
enum socket_status socket_status(struct socket_count count);
/* From 0 to 1. */
double socket_coverage(struct socket_count count);

#define SYSFS "/sys"
#define ALL_SOCKETS (-1)

struct sockets;

/*
 * Starts to count @events, a mask of SOCKET_BIT(). It does not fail: an event
 * that cannot be had is not counted, and sockets_why() explains.
 */
struct sockets *sockets_open(const char *sysfs, unsigned int events);
void sockets_close(struct sockets *sockets);
/* NULL if @event is being counted; otherwise the cause and a remedy. */
const char *sockets_why(const struct sockets *sockets, enum socket_event event);
/* NULL, or what every count of @event leaves out, so that it is partial. */
const char *sockets_caveat(const struct sockets *sockets,
			   enum socket_event event);

/* Sockets are indexed from 0. An id is the kernel's physical_package_id. */
int sockets_count(const struct sockets *sockets);
int sockets_id(const struct sockets *sockets, int index);
/* The id of an online CPU's socket, or -1. */
int socket_of_cpu(const char *sysfs, int cpu);

/* Reads every counter, with a system call for each. */
void sockets_read(struct sockets *sockets);
/* As of the last read, for the socket at @index or for ALL_SOCKETS. */
struct socket_count sockets_get(const struct sockets *sockets,
				enum socket_event event, int index);

#endif /* TOOLS_LIB_SOCKET_H */
