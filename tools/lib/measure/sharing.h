/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For watch, top and export, which count the whole machine for a long time. They
 * recognise each other's leases, and leave counters free for other users.
 */
#ifndef TOOLS_LIB_MEASURE_SHARING_H
#define TOOLS_LIB_MEASURE_SHARING_H

#include "leases.h"

/* The names under which the leases of a watch and of an exporter are held. */
#define WATCH_COMM "pmcdev-watch"
#define EXPORT_COMM "pmcdev-export"

bool lease_is_watch(const struct pmc_lease_info *lease);

/* Returns how many general counters a lease can have on every kind of core. */
int general_counters(int fd);
/*
 * Watches and exporters keep to half of those between them. Returns @wanted, or
 * what is left of that half if it is less, but at least 1.
 */
int background_share(int fd, int wanted);

/* What a lease costs perf's users, as a clause that "until this ends" can follow. */
const char *cost_to_perf(void);

/* Parses the -e of watch and top, which take each of the cores' events only once. */
void task_events_parse(struct event_list *list, const char *text);
/*
 * Takes and starts the lease on every task of a watch or of top, as leases_take()
 * does. It counts all the events of @list in one set. If @list is empty, it counts
 * as many of the default events as @options.max_general allows.
 */
int task_lease_take(struct leases *leases, struct selection *selection,
		    const struct event_list *list,
		    struct lease_options options);

#endif /* TOOLS_LIB_MEASURE_SHARING_H */
