/* SPDX-License-Identifier: GPL-2.0 */
/* A context holds the counts of one lease for one task or CPU. */
#ifndef PMC_COUNT_CONTEXT_H
#define PMC_COUNT_CONTEXT_H

#include <linux/pmc.h>
#include <linux/rculist.h>

#include "count/meter.h"

struct pmc_members;
struct pmc_program;
struct pmc_rotation;
struct pmc_sampler;
struct pmc_task;

/* Reasons for a context not to count although its lease is started. */
#define PMC_BLOCK_UNTIL_EXEC	BIT(0)
#define PMC_BLOCK_PRIVILEGE	BIT(1)	/* the task outranks the holder now */
#define PMC_BLOCK_OFFLINE	BIT(2)
#define PMC_BLOCK_ABANDONED	BIT(3)	/* the program that it was bound to is gone */

/*
 * Only the CPU that the task is on, or that the context is for, writes the
 * counts, between pmc_cpu_enter() and pmc_cpu_leave().  Each is one word that
 * only grows, so that readers need no lock against that.
 */
struct pmc_context {
	struct hlist_node node;		/* in its task or CPU: pmc_task_lock, RCU */
	struct pmc_meter *meter;
	const struct pmc_program *program;	/* on the hardware now; or NULL */
	/* Whose indexes and masks @counts has: @program, whenever the task runs. */
	const struct pmc_program *shown;
	const struct pmc_program *last_shown;	/* outlasts an own stop, as its indexes do */
	/* The counts: within this allocation, until the task maps them. */
	struct pmc_page *counts;
	u64 tsc_mark;
	u64 faults_mark;
	unsigned long turn;		/* programs from meter->running to its set */
	unsigned int blocked;
	bool partial;			/* onto a CPU left out; anybody may set it */
	/*
	 * The name and the cgroup are filled in when @task is cleared.  But in an
	 * every-task lease move.c keeps the cgroup up, under pmc_task_lock.
	 */
	struct pmc_row row;
	struct pmc_rotation *rotation;	/* within this allocation; or NULL */
	struct pmc_sampler *samplers;	/* the same; by event */

	/* The rest is for the layers above, and no switch looks at it. */
	struct pmc_members *members;	/* constant; NULL in a sum or a copy */
	struct pmc_task *task;		/* pmc_mutex and the lease's mutex */
	struct page *page;		/* the lease's mutex */
	struct list_head lease_node;
	/* In an every-task lease; written under pmc_task_lock. */
	struct list_head moves;		/* to other cgroups, until they are queued */
	DECLARE_BITMAP(viewers, PMC_MAX_VIEWS);	/* the views that may show it */
	struct rcu_head rcu;
	u64 ticks[];			/* of the TSC, by program */
};

/* The contexts of a task, of a CPU, or of a process's thread_sums. */
#define pmc_for_each_context_in(ctx, head) \
	hlist_for_each_entry_rcu(ctx, head, node, true)

size_t pmc_context_size(const struct pmc_meter *meter);
void pmc_context_init(struct pmc_context *ctx, struct pmc_meter *meter);
struct pmc_context *pmc_context_create(struct pmc_meter *meter, gfp_t gfp);
void pmc_context_destroy(struct pmc_context *ctx);
void pmc_context_hide(struct pmc_context *ctx);
void pmc_row_add(struct pmc_row *sum, const struct pmc_context *ctx);
void pmc_context_merge(struct pmc_context *sum, const struct pmc_context *ctx);
void pmc_context_copy(struct pmc_context *copy, const struct pmc_context *ctx);
u64 pmc_time_elsewhere(const struct pmc_context *ctx);
void pmc_context_destroy_all(struct list_head *list);

/* Tells the thread that has the page.  Its own CPU may be doing so too. */
static inline void pmc_context_mark(struct pmc_context *ctx, u32 status)
{
	atomic_or(status, (atomic_t *)&ctx->counts->status);
}

/* One instruction, so that readers on other CPUs see before or after. */
static __always_inline void pmc_grow(u64 *count, u64 gain)
{
	asm("addq %1, %0" : "+m"(*count) : "r"(gain));
}

/* Credits what the counter has gained, up to its present value @raw. */
static __always_inline void pmc_slot_fold(struct pmc_slot *slot, u64 raw)
{
	pmc_grow(&slot->offset, (raw - slot->start) & slot->mask);
}

#endif /* PMC_COUNT_CONTEXT_H */
