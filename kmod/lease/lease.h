/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lease is the exclusive use of some counters, on some tasks or CPUs.
 *
 * request.c builds one from the user's request, and admit.c grants it: first it
 * is listed in pmc_leases, where only its rivals and a revoke see it, and then
 * it is published, which puts it in force.  It ends when it is released,
 * revoked or abandoned, but its counts can be read until its file is closed.
 */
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

/*
 * The rows of tasks that have exited or changed cgroup, kept until they are
 * read.  The lease's mutex guards it, but @nr and @nr_lost are also read
 * without.
 */
struct pmc_queue {
	u32 max;			/* the limit on @nr; constant */
	unsigned int nr;		/* rows in the two lists together */
	struct list_head exited;	/* contexts of the lease's own exited tasks */
	struct list_head copies;	/* all other rows, as struct pmc_copy */
	u64 nr_lost;			/* rows that found no room or no memory */
	/* The value of pmc_members.nr_missed_moves that @nr_lost is up to date with. */
	u64 nr_missed_before;
};

/*
 * The open file owns the lease.  Other code reaches it under pmc_mutex until it
 * ends, or through one of its contexts under RCU.  The lower layers each know
 * only their own part: count/ the meter, task/ the members, base/ the holder.
 */
struct pmc_lease {
	struct pmc_meter meter;		/* what switches read */
	struct pmc_members members;	/* what forks and exits write */
	struct pmc_holder holder;	/* who asked for it */
	/* Constant once granted. */
	u64 id;				/* 0 until it is listed, and in a view */
	u32 target;			/* PMC_TARGET_* */
	u32 flags;			/* PMC_LEASE_* */
	struct pid *target_pid;		/* the thread or process; NULL if machine-wide */
	unsigned int nr_steps;		/* room in @steps for each type of core */
	struct pmc_step *steps;		/* of all programs; allocated with meter.programs */

	/* Under pmc_mutex. */
	bool granted;			/* it has been published */
	bool stuck;			/* the last answer of pmc_lease_is_stuck() */
	struct list_head node;		/* in pmc_leases, or the viewed lease's @views */
	struct list_head thread_sums;	/* its entries in every pmc_process.thread_sums */
	struct list_head views;		/* the views of this lease */

	/* Only in a view (see view.c), and under pmc_mutex. */
	struct pmc_lease *viewed;	/* the lease that it reads; NULL once it has ended */
	struct pmc_record *scratch;	/* room for one record of @viewed */
	unsigned int viewer;		/* its bit in pmc_context.viewers, unless privileged */
	/* The tasks of @viewed when last counted.  Read without a lock, to size a buffer. */
	unsigned int nr_viewed;

	struct mutex mutex;		/* guards the next three; process context */
	/* The programs of the set that a start runs; NULL once members.closed is set. */
	const struct pmc_program *selected;
	/* The reaped tasks' share of the total.  Allocated with meter.programs. */
	struct pmc_context *exited_sum;
	struct pmc_queue queue;

	wait_queue_head_t wait;		/* for poll() and read() of the file */
	struct work_struct closing;	/* see pmc_lease_close() */
	struct rcu_work disposal;	/* see pmc_lease_discard() */
	struct rcu_head rcu;
};

/* The leases in force or being granted, by rising id; no views.  Under pmc_mutex. */
extern struct list_head pmc_leases;

/*
 * Walks the contexts that are members of @lease.  The lease's mutex or
 * pmc_mutex keeps them from being removed, but forks may append more during the
 * walk.
 */
#define pmc_for_each_context(ctx, lease)				\
	list_for_each_entry_rcu(ctx, &(lease)->members.contexts,	\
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

/* Whether @lease is machine-wide. */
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
