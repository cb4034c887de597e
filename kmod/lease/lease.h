/* SPDX-License-Identifier: GPL-2.0 */
/* A lease: the exclusive use of some counters, on some tasks or CPUs. */
#ifndef PMC_LEASE_LEASE_H
#define PMC_LEASE_LEASE_H

#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "base/holder.h"
#include "base/locks.h"
#include "count/context.h"
#include "count/meter.h"
#include "task/members.h"

struct pmc_program;
struct pmc_record;
struct pmc_step;

/* The rows of tasks that have exited or moved, until they are read.  The lease's mutex. */
struct pmc_queue {
	u32 max;			/* constant */
	unsigned int nr;		/* in the two lists */
	struct list_head exited;	/* the lease's own contexts */
	struct list_head copies;	/* of struct pmc_copy */
	u64 nr_lost;
	u64 nr_missed_before;		/* pmc_members.nr_missed_moves, when last added to that */
};

/*
 * The file owns the lease.  Others reach it under pmc_mutex until it ends, or
 * through a context under RCU.  The lower layers each know only their own part.
 */
struct pmc_lease {
	struct pmc_meter meter;		/* what switches read */
	struct pmc_members members;	/* what forks and exits write */
	struct pmc_holder holder;

	/* Constant once granted. */
	u64 id;
	u32 target;
	u32 flags;
	struct pid *target_pid;
	bool has_sides;
	unsigned int nr_steps;		/* at most, for one type of core */
	struct pmc_step *steps;		/* within the allocation of the meter's programs */

	/* Under pmc_mutex. */
	bool granted;			/* until then, only its rivals see it */
	bool stuck;			/* see pmc_lease_is_stuck() */
	struct list_head node;
	struct list_head thread_sums;	/* see pmc_process.thread_sums */
	struct list_head views;		/* by @node */

	/* Of a view, under pmc_mutex: see view.c. */
	struct pmc_lease *viewed;	/* NULL once it has ended */
	struct pmc_record *scratch;	/* room for one of that lease's */
	unsigned int viewer;		/* its bit in pmc_context.viewers, unless privileged */
	unsigned int nr_viewed;		/* that lease's tasks at the last look; a guess */

	struct mutex mutex;		/* guards the next three; process context */
	const struct pmc_program *selected;	/* what a start runs; NULL once closed */
	struct pmc_context *exited_sum;	/* part of the total; allocated with @steps */
	struct pmc_queue queue;

	wait_queue_head_t wait;
	struct work_struct closing;	/* see pmc_lease_close() */
	struct rcu_work disposal;	/* see pmc_lease_discard() */
	struct rcu_head rcu;
};

extern struct list_head pmc_leases;	/* pmc_mutex; by rising id, with those not yet granted */

/* Under the lease's mutex or pmc_mutex, beside forks that add to the list. */
#define pmc_for_each_context(ctx, lease)				\
	list_for_each_entry_rcu(ctx, &(lease)->members.contexts,		\
				lease_node,				\
				lockdep_is_held(&(lease)->mutex) ||	\
				lockdep_is_held(&pmc_mutex))

int pmc_lease_set_running(struct pmc_lease *lease, bool run);
int pmc_lease_select(struct pmc_lease *lease, unsigned int set, bool start);
int pmc_lock_for_lease(u32 flags, unsigned long deadline);
bool pmc_lease_is_stuck(struct pmc_lease *lease);
void pmc_lease_mark(struct pmc_lease *lease, u32 status);
void pmc_lease_publish(struct pmc_lease *lease);
int pmc_lease_release(struct pmc_lease *lease);
void pmc_lease_discard(struct pmc_lease *lease);
void pmc_lease_close(struct pmc_lease *lease, unsigned long deadline);
void pmc_leases_exit(void);
void pmc_end_abandoned(void);
void pmc_release_abandoned(void);
struct pmc_lease *pmc_lease_find(u64 id);
int pmc_lease_revoke(u64 id);
void pmc_lease_describe(const struct pmc_lease *lease,
			struct pid_namespace *pid_ns,
			struct user_namespace *user_ns,
			struct pmc_lease_info *info);
int pmc_lease_events(u64 id, struct pmc_event *events);
unsigned int pmc_lease_count(void);
int pmc_lease_list(struct pmc_lease_info *infos, unsigned int max);

static inline struct pmc_lease *pmc_context_lease(const struct pmc_context *ctx)
{
	return container_of(ctx->meter, struct pmc_lease, meter);
}

static inline bool pmc_lease_is_wide(const struct pmc_lease *lease)
{
	return lease->target == PMC_TARGET_ALL_TASKS ||
	       lease->target == PMC_TARGET_CPUS;
}

static inline bool pmc_lease_is_view(const struct pmc_lease *lease)
{
	return lease->target == PMC_TARGET_VIEW;
}

static inline bool pmc_lease_ended(const struct pmc_lease *lease)
{
	return pmc_meter_ended(&lease->meter);
}

#endif /* PMC_LEASE_LEASE_H */
