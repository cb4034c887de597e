/* SPDX-License-Identifier: GPL-2.0 */
/* The members of a lease: the contexts of the tasks or CPUs that it counts now. */
#ifndef PMC_TASK_MEMBERS_H
#define PMC_TASK_MEMBERS_H

#include <linux/list.h>

#include "count/meter.h"

struct pmc_context;

/* The part of a lease that forks, execs, exits and changes of cgroup read and write. */
struct pmc_members {
	/* Constant once the lease is granted. */
	struct pmc_meter *meter;
	bool every_task;		/* every new task becomes a member */
	bool children;			/* any task that a member creates becomes one */
	bool threads;			/* a thread that a member creates becomes one */
	bool bound;			/* the lease ends when its holder execs or exits */
	bool tracks;			/* it reports tasks and mappings in its rings */
	bool every_cpu;			/* a lease of CPUs whose request named none */

	/* Written under pmc_mutex, and read by probes without it. */
	struct list_head wide_node;	/* in pmc_wide_members, if machine-wide */
	unsigned int nr_views;		/* views that are open on this lease */
	/* How many, of the lease itself and its views, have PMC_LEASE_MOVES. */
	unsigned int nr_move_readers;

	/*
	 * The rest is written under pmc_task_lock.  Forks and the grant add
	 * contexts under that lock alone.  Removing one takes pmc_mutex and the
	 * lease's mutex as well, so either mutex is enough to walk the list.
	 */
	struct list_head contexts;
	unsigned int nr;		/* the length of @contexts */
	u64 last_row_id;		/* the id of the newest context's row */
	bool closed;			/* the lease is ending: no context may be added */
	bool abandoned;			/* @bound, and due to end; read under pmc_mutex */
	unsigned int nr_moves;		/* its cgroup moves that wait for the reaper */
	u64 nr_missed_moves;		/* moves that got no row: no memory, or too many */
};

/*
 * The pmc_members of every machine-wide lease.  Written under pmc_mutex.
 * Probes and CPU hotplug read it under RCU.
 */
extern struct list_head pmc_wide_members;

void pmc_members_add(struct pmc_context *ctx, struct hlist_head *owner);

#endif /* PMC_TASK_MEMBERS_H */
