/* SPDX-License-Identifier: GPL-2.0 */
/* The members of a lease: the contexts of the tasks or CPUs that it counts now. */
#ifndef PMC_TASK_MEMBERS_H
#define PMC_TASK_MEMBERS_H

#include <linux/list.h>

#include "count/meter.h"

struct pmc_context;

/* What forks, execs, exits and changes of cgroup need of a lease, and what they write. */
struct pmc_members {
	/* Constant once granted. */
	struct pmc_meter *meter;
	bool every_task;		/* each new task becomes a member */
	bool children;			/* whatever a member creates does */
	bool threads;			/* the threads that a member creates do */
	bool bound;			/* it ends with its holder's program */
	bool tracks;			/* it reports tasks and mappings in its rings */
	bool every_cpu;			/* a CPU lease that named none */

	/* Written under pmc_mutex, and read by probes without it. */
	struct list_head wide_node;	/* in pmc_wide_members */
	unsigned int nr_views;
	unsigned int nr_move_readers;	/* the lease and its views, if they have PMC_LEASE_MOVES */

	/*
	 * Forks and the grant add to these under pmc_task_lock.  Removing takes
	 * pmc_mutex and the lease's mutex as well, so either of those is enough for a walk.
	 */
	struct list_head contexts;
	unsigned int nr;
	u64 last_row_id;
	bool closed;			/* no context may be added */
	bool abandoned;			/* set under pmc_task_lock, read under pmc_mutex */
	unsigned int nr_moves;		/* that wait in pmc_moves */
	u64 nr_missed_moves;		/* that got no copy */
};

/* Those of the machine-wide leases.  Written under pmc_mutex; forks and hotplug use RCU. */
extern struct list_head pmc_wide_members;

void pmc_members_add(struct pmc_context *ctx, struct hlist_head *owner);

#endif /* PMC_TASK_MEMBERS_H */
