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
#define PMC_BLOCK_UNTIL_EXEC	BIT(0)	/* it is to begin at the task's next exec */
#define PMC_BLOCK_PRIVILEGE	BIT(1)	/* an exec made the task outrank the holder */
#define PMC_BLOCK_OFFLINE	BIT(2)	/* its CPU is offline, or going */
#define PMC_BLOCK_ABANDONED	BIT(3)	/* an exec replaced what the lease was bound to */

/*
 * The counts, times and rotation state are written only by the CPU that runs
 * the task, or that the context is for, by the rules of struct pmc_cpu.  Each
 * count is one word that only grows, so other CPUs can read it without a lock.
 *
 * The same structure also holds sums of contexts, and copies.  Those are never
 * loaded.
 */
struct pmc_context {
	/*
	 * In the list of its task or CPU.  Changed under pmc_task_lock, read
	 * under RCU.
	 */
	struct hlist_node node;
	struct pmc_meter *meter;
	const struct pmc_program *program;	/* loaded on the counters; or NULL */
	/*
	 * The program whose rdpmc indexes and masks are in the slots of
	 * @counts, or NULL.  It equals @program whenever the task runs, and
	 * stays set while the task is switched out.
	 */
	const struct pmc_program *shown;
	/*
	 * The program whose indexes are in the slots.  It differs from @shown
	 * after the stop short cut in iface/own.h, which clears only the masks.
	 */
	const struct pmc_program *last_shown;
	/*
	 * pmc_pmu.generation when @shown was last on the counters; or 0 if the
	 * short cuts must not be used.  A CPU that still has this value is the same
	 * CPU, and has that program's selectors.  If the lease has been stopped or
	 * given another set since, the IPI is still on its way.  The stop in
	 * iface/own.h inverts this, so that only its start can match it.
	 */
	u64 generation;
	/* Within this allocation, until the task maps the counts; then in @page. */
	struct pmc_page *counts;
	u64 tsc_mark;			/* the TSC at the last load or fold */
	u64 faults_mark;		/* with @shown: the task's page faults, less @row's */
	/*
	 * The distance, in programs, from meter->running to the set whose turn
	 * it is.  0 unless the lease rotates.
	 */
	unsigned long turn;
	unsigned int blocked;		/* PMC_BLOCK_* */
	bool partial;			/* ran outside meter->cpus; any CPU may set it */
	/*
	 * What a read returns besides counts and times.  The task's name and
	 * cgroup are stored here when @task is cleared.  In an every-task
	 * lease, task/move.c also keeps the cgroup up to date, under
	 * pmc_task_lock.  That is the one which pmc_cgroup_of() gives.
	 */
	struct pmc_row row;
	struct pmc_rotation *rotation;	/* within this allocation; or NULL */
	struct pmc_sampler *samplers;	/* likewise; one for each event */

	/* From here to @rcu is for the layers above, and no switch looks at it. */
	struct pmc_members *members;	/* constant; NULL in a sum or a copy */
	/*
	 * NULL for a CPU, and once the task is reaped or the lease detached.
	 * Cleared under both pmc_mutex and the lease's mutex.
	 */
	struct pmc_task *task;
	struct page *page;		/* the mapped page; set under the lease's mutex */
	struct list_head lease_node;	/* in its lease's members, exited rows or sums */
	/* These two are for an every-task lease, and written under pmc_task_lock. */
	struct list_head moves;		/* its changes of cgroup, until queued as rows */
	DECLARE_BITMAP(viewers, PMC_MAX_VIEWS);	/* the views that may show it */
	struct rcu_head rcu;
	u64 ticks[];			/* TSC ticks for which each program was loaded */
};

/*
 * Walks the contexts of a task, of a CPU, or of a process's thread_sums.  The
 * caller holds RCU or the list's lock, or has interrupts off.
 */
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

static __always_inline struct pmc_context *pmc_first_context(struct hlist_head *contexts)
{
	return hlist_entry_safe(rcu_dereference_raw(hlist_first_rcu(contexts)), struct pmc_context,
				node);
}

/* Returns the one of @contexts that belongs to @meter, or NULL. */
static __always_inline struct pmc_context *pmc_context_among(const struct hlist_head *contexts,
							     const struct pmc_meter *meter)
{
	struct pmc_context *ctx;

	pmc_for_each_context_in(ctx, contexts)
		if (likely(ctx->meter == meter))
			return ctx;
	return NULL;
}

/*
 * Adds @status to what the thread sees in its mapped page.  It is atomic
 * because the thread's own CPU may be adding other bits at the same time.
 */
static inline void pmc_context_mark(struct pmc_context *ctx, u32 status)
{
	atomic_or(status, (atomic_t *)&ctx->counts->status);
}

/* Adds in one instruction, so that another CPU reads the old value or the new. */
static __always_inline void pmc_grow(u64 *count, u64 gain)
{
	asm("addq %1, %0" : "+m"(*count) : "r"(gain));
}

/*
 * Adds to the slot's count what its counter has gained between slot->start and
 * its present value @raw.  If counting goes on, the caller must reset the
 * start.
 */
static __always_inline void pmc_slot_fold(struct pmc_slot *slot, u64 raw)
{
	pmc_grow(&slot->offset, (raw - slot->start) & slot->mask);
}

/* Whether the lease of @ctx is confined to some cgroups, and its task is in none of them. */
static __always_inline bool pmc_context_is_outside(const struct pmc_context *ctx)
{
	return ctx->meter->cgroups && !READ_ONCE(ctx->row.cgroup);
}

#endif /* PMC_COUNT_CONTEXT_H */
