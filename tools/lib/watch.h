/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that run until they are stopped have in common. */
#ifndef TOOLS_LIB_WATCH_H
#define TOOLS_LIB_WATCH_H

#include <poll.h>

#include "common.h"
#include "deadline.h"

/* all_tasks.c */

/* The holder's name in the lease of a watch, by which others find it. */
#define WATCH_COMM "pmcdev-watch"
#define EXPORT_COMM "pmcdev-export"

/* An every-task lease: what to ask for, and then what was granted. */
struct all_tasks {
	int fd;
	struct pmc_info info;
	uint32_t flags, max_exited;
	struct cpu_list *cpus;
	bool chosen; /* the user named the events */
	char typed[PMC_SET_EVENTS][PMC_NAME_SIZE];
	uint32_t nr_events;
	struct pmc_event events[PMC_SET_EVENTS];

	uint64_t id;
	uint32_t reason;
	char note[8 * PMC_MESSAGE_SIZE]; /* what was left out, and caveats */
};

bool lease_is_watch(const struct pmc_lease_info *lease);
/* Copies lease @id to @lease; false if it has ended. */
bool find_lease(int fd, uint64_t id, struct pmc_lease_info *lease);
/* The general counters that a lease can have on every kind of core. */
int general_counters(const struct pmc_info *info);
/*
 * Watches and exporters keep to half of those between them. This is @wanted or
 * what is left of that half, but at least 1.
 */
int monitor_share(int fd, const struct pmc_info *info, int wanted);

void all_tasks_add_events(struct all_tasks *lease, const char *list);
/*
 * Takes and starts the lease on its open device, or returns the library's
 * error. Default events get at most @share general counters, but at least one.
 */
int all_tasks_take(struct all_tasks *lease, int share);
/* Fills in the id and those events of @watch that we may see; false if none. */
bool all_tasks_adopt(struct all_tasks *lease,
		     const struct pmc_lease_info *watch);
/* Makes the open device a view of the adopted watch; false if that has ended. */
bool all_tasks_view(const struct all_tasks *lease);

/* gains.c */

/*
 * Returns what each of @rows has gained over the one before it with its id, by
 * rising id. They are those read since @previous, without the totals; @previous
 * then becomes the tasks or CPUs that go on. A row with none before it has gained
 * all that it has, unless its id is at most @last_old_id: such a task was hidden
 * from the last reading, and counts only from here.
 */
struct records records_gains(struct records *previous,
			     const struct records *rows, uint64_t last_old_id);

/* wait.c */

/* From here on, the first SIGINT, SIGTERM or SIGHUP only asks us to stop. */
void stop_on_signals(void);
/* The signal that asked, or 0. */
int stop_signal(void);
/* Sleeps until @deadline of now_ns(), an event on @fds or any signal. */
void poll_until(struct pollfd *fds, size_t count, uint64_t deadline);

#endif /* TOOLS_LIB_WATCH_H */
