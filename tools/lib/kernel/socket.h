/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory traffic and energy. They belong to a socket, whatever runs there, and come
 * from the kernel's uncore and RAPL drivers, so they need no lease.
 *
 * Open them, call sockets_read() at the beginning and at the end of each interval,
 * and then ask sockets_latest() what was counted in it.
 */
#ifndef TOOLS_LIB_KERNEL_SOCKET_H
#define TOOLS_LIB_KERNEL_SOCKET_H

#include <stdbool.h>
#include <stdint.h>

#include <pmcdev/plan.h>

enum socket_event {
	SOCKET_MEMORY_READS,
	SOCKET_MEMORY_WRITES,
	SOCKET_MEMORY_TRAFFIC,
	SOCKET_ENERGY_PKG,
	SOCKET_ENERGY_CORES,
	SOCKET_ENERGY_RAM,
	NR_SOCKET_EVENTS,
	/* From here on they are spelt as perf has them; see sockets_add(). */
	SOCKET_SPELT = NR_SOCKET_EVENTS,
	LAST_SOCKET_EVENT = 63,
};

#define SOCKET_BIT(event) (1ULL << (event))
#define EVERY_SOCKET_EVENT (SOCKET_BIT(NR_SOCKET_EVENTS) - 1)

extern const struct socket_event_info {
	const char *name; /* such as "memory-reads" */
	const char *description;
	const char *unit; /* "bytes" or "joules" */
	/* Counts are whole numbers, so those of energy are in a smaller unit. */
	const char *count_unit; /* "bytes" or "uJ" */
	uint64_t counts_per_unit;
} socket_events[NR_SOCKET_EVENTS];

/* Returns the event of that name, in any letter case, or -1. */
int socket_event_find(const char *name);

#define SYSFS "/sys"
#define ALL_SOCKETS (-1)

struct sockets;

/*
 * Starts to count @events, a mask of SOCKET_BIT(). It does not fail: an event that
 * cannot be had is not counted, and sockets_why() explains. Only tests give another
 * @sysfs than SYSFS.
 */
struct sockets *sockets_open(const char *sysfs, unsigned int events);
/*
 * Starts to count one more, of any uncore PMU, and returns its number. @name is of
 * the form PMU/TERMS/. It dies only if there are too many.
 */
enum socket_event sockets_add(struct sockets *sockets, const char *sysfs,
			      const char *name);
/* Returns the unit of an event's counts, or NULL if it has none. */
const char *sockets_unit(const struct sockets *sockets,
			 enum socket_event event);
/* @sockets may be NULL. */
void sockets_close(struct sockets *sockets);
/* Returns NULL if @event is being counted, and otherwise the cause and a remedy. */
const char *sockets_why(const struct sockets *sockets, enum socket_event event);
/* Returns NULL, or the hardware that @event leaves out. It is then partly covered. */
const char *sockets_caveat(const struct sockets *sockets,
			   enum socket_event event);

/* Sockets are indexed from 0. An id is the kernel's physical_package_id. */
int sockets_count(const struct sockets *sockets);
int sockets_id(const struct sockets *sockets, int index);
/* Returns the id of an online CPU's socket, or -1. */
int socket_of_cpu(const char *sysfs, int cpu);

/* Reads every counter, with a system call for each. */
void sockets_read(struct sockets *sockets);
/* What happens while they are paused is left out of the counts. */
void sockets_pause(struct sockets *sockets, bool is_paused);

/*
 * These return what the socket at @index, or ALL_SOCKETS, had counted at the last
 * read: since it was opened, and since the read before. @value is in the event's
 * unit, and @raw and @estimate in its count_unit. Those add up exactly from one
 * interval to the next.
 *
 * A count is estimated if perf shared the counters out in turns, and partly covered
 * if some of the hardware is missing from it.
 */
struct pmc_result sockets_total(const struct sockets *sockets,
				enum socket_event event, int index);
struct pmc_result sockets_latest(const struct sockets *sockets,
				 enum socket_event event, int index);
/* Returns how often a die or a channel was missing from a read. */
uint64_t sockets_gaps(const struct sockets *sockets, enum socket_event event,
		      int index);

#endif /* TOOLS_LIB_KERNEL_SOCKET_H */
