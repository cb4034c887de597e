/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of pmcdev stat --regions. run.c runs the command, once for each pass that
 * passes.c has planned. Meanwhile gather.c receives its processes' totals, and
 * sockets.c counts what they cannot.
 */
#ifndef TOOLS_STAT_REGIONS_H
#define TOOLS_STAT_REGIONS_H

#include "../../lib/results/amend.h"
#include "../../lib/results/data.h"
#include "../stat.h"

/* passes.c: what the command's processes are told to count */

struct passes {
	struct session
		session; /* has no selection if there is nothing to check, or no PMU */
	/* The values of PMC_EVENTS, one for each pass. An empty one sets nothing. */
	char *events[PMC_MAX_SETS];
	unsigned int count;
	/* That of PMC_METRICS; or NULL, if we work the metrics out ourselves. */
	char *metrics;
};

/* Refuses a bad list before it costs the user a run. */
void passes_plan(struct passes *passes, const struct stat_options *options);
/* Adds the metrics that are left to us, and the notes on what we could not count. */
void passes_finish(const struct passes *passes, struct results *results);

/* sockets.c: the sockets' events, region by region */

struct socket_meter;

/* Returns NULL if the selection has none of those. The other calls take that too. */
struct socket_meter *socket_meter_open(const struct selection *selection);
/* A thread has begun or ended a region; with no @name, a process its first or last. */
void socket_meter_mark(struct socket_meter *meter, bool begins, enum kind kind,
		       const char *name);
/*
 * Adds the counts to @results, and frees @meter. They are incomplete unless each of
 * its reports is of a process that has told us of all its marks.
 */
void socket_meter_close(struct socket_meter *meter, struct results *results);

/* gather.c: receives the totals of the command's processes */

struct gatherer;

/*
 * Listens on the abstract socket @name, and will add what it receives to @results.
 * With a @meter it asks for the processes' marks too, and passes those on.
 * *@setting, to free, tells the command's processes how to connect.
 */
struct gatherer *gatherer_open(struct results *results,
			       struct socket_meter *meter, const char *name,
			       char **setting);
/* Returns a descriptor that is readable when gatherer_serve() has work. */
int gatherer_fd(const struct gatherer *gatherer);
/* Accepts new processes, and reads the totals of those that have ended. */
void gatherer_serve(struct gatherer *gatherer);
/* Reads the totals of all the rest, even if they are running, and frees @gatherer. */
void gatherer_close(struct gatherer *gatherer);

/* orphans.c: the processes that the command leaves behind */

/* From now on, a descendant whose parent exits becomes our child. */
void orphans_adopt(void);
/* Waits for those that have ended, but not for @child. */
void orphans_reap(const struct child *child);
/* Whether any is left. Call it once the command has been waited for. */
bool orphans_remain(void);

#endif /* TOOLS_STAT_REGIONS_H */
