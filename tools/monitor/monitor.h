/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmcdev monitor. */
#ifndef TOOLS_MONITOR_H
#define TOOLS_MONITOR_H

#include "../lib/watch.h"

struct monitor {
	uint32_t topics;
	uint64_t count; /* announcements still to print */
	uint64_t timeout;
	int buffer_size;
	struct format format;
};

struct announcement {
	uint8_t command; /* PMC_CMD_* */
	struct pmc_lease_info lease;

	/* Of an exit. */
	struct pmc_row row;
	size_t nr_events;
	const char *names[PMC_MAX_EVENTS];
	uint32_t flags[PMC_MAX_EVENTS];
	struct pmc_value values[PMC_MAX_EVENTS];
};

/* print.c */

void monitor_print(const struct monitor *monitor,
		   const struct announcement *news);
/* @count messages are missing here, and @total since we began. */
void monitor_print_loss(const struct monitor *monitor, uint64_t count,
			uint64_t total);

/* netlink.c, which a build without libnl leaves out. */

__attribute__((weak)) void monitor_listen(struct monitor *monitor);

#endif /* TOOLS_MONITOR_H */
