/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of pmcdev monitor share.  netlink.c receives the module's
 * announcements, and print.c writes a line for each.
 */
#ifndef TOOLS_MONITOR_H
#define TOOLS_MONITOR_H

#include "../lib/wait.h"

/* What the command line asks for. */
struct monitor {
	uint32_t topics; /* PMC_TOPIC_* */
	uint64_t count; /* how many announcements are still to be printed */
	uint64_t timeout; /* in nanoseconds; 0 if there is none */
	int buffer_size; /* of the socket, in bytes */
	struct format format;
};

/* One message from the module: a lease has changed, or a thread has exited. */
struct announcement {
	uint8_t command; /* PMC_CMD_* */
	struct pmc_lease_info lease;

	/* Only for PMC_CMD_EXIT: the thread, and its final counts. */
	struct pmc_row row;
	size_t nr_events;
	const char *names[PMC_MAX_EVENTS]; /* they point into the message */
	uint32_t flags[PMC_MAX_EVENTS]; /* PMC_EVENT_* */
	struct pmc_value values[PMC_MAX_EVENTS];
};

/* print.c: each writes one line to standard output, and does not flush it. */

void monitor_print(const struct monitor *monitor,
		   const struct announcement *news);
/* Says that @count messages were dropped at this point, and @total in all. */
void monitor_print_loss(const struct monitor *monitor, uint64_t count,
			uint64_t total);

/* netlink.c */

/*
 * Subscribes, and prints announcements until the count, the timeout or a signal
 * stops it.  Dies if the module is missing or is unloaded.  A build without
 * libnl leaves netlink.c out, and this function is then NULL.
 */
__attribute__((weak)) void monitor_listen(struct monitor *monitor);

#endif /* TOOLS_MONITOR_H */
