// SPDX-License-Identifier: GPL-2.0
/*
 * The reaper, which adds the counts of exited tasks to their leases' totals,
 * and queues the rows of exits and of moves between cgroups.  It runs as a
 * worker soon after either, and is called directly by whoever needs that done
 * at once.
 *
 * An exit only retires the task's record.  Readers go on counting its contexts
 * as members until the reaper moves them, under pmc_mutex and the lease's
 * mutex.  So a reader that holds either mutex sees each task exactly once.
 */
#include <linux/hashtable.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "base/locks.h"
#include "base/memory.h"
#include "count/context.h"
#include "count/update.h"
#include "lease/announce.h"
#include "lease/blame.h"
#include "lease/lease.h"
#include "lease/queue.h"
#include "lease/read.h"
#include "lease/reap.h"
#include "task/move.h"
#include "task/task.h"

/**
 * pmc_thread_sum_destroy() - unlink and free one lease's sum of a process's exited threads
 * @ctx: an entry of both pmc_process.thread_sums and pmc_lease.thread_sums
 *
 * Context: Under pmc_mutex.
 */
void pmc_thread_sum_destroy(struct pmc_context *ctx)
{
	lockdep_assert_held(&pmc_mutex);
	hlist_del(&ctx->node);
	list_del(&ctx->lease_node);
	pmc_context_destroy(ctx);
}

/*
 * Adds @ctx to its lease's sum for @process, so that /proc/<pid>/pmc goes on
 * including an exited thread for as long as other threads live.
 */
static void pmc_reap_into_process(struct pmc_process *process,
				  const struct pmc_context *ctx)
{
	struct pmc_lease *lease = pmc_context_lease(ctx);
	struct pmc_context *sum;
	struct mem_cgroup *memcg;

	hlist_for_each_entry(sum, &process->thread_sums, node)
		if (sum->meter == ctx->meter)
			break;

	if (!sum) {
		memcg = set_active_memcg(lease->holder.memcg);
		sum = pmc_context_create(&lease->meter, PMC_GFP_LOCKED);
		set_active_memcg(memcg);
		if (IS_ERR(sum)) {
			atomic_or(PMC_STATUS_INCOMPLETE, &lease->meter.status);
			return;
		}
		hlist_add_head(&sum->node, &process->thread_sums);
		list_add(&sum->lease_node, &lease->thread_sums);
	}
	pmc_context_merge(sum, ctx);
}

/* Adds an exited task's context to its lease's total, and queues it as a row. */
static void pmc_reap_context(struct pmc_context *ctx)
{
	struct pmc_lease *lease = pmc_context_lease(ctx);

	mutex_lock(&lease->mutex);
	ctx->row.status |= PMC_STATUS_EXITED;
	pmc_announce_exit(ctx);
	pmc_queue_for_views(ctx);
	pmc_context_leave_task(ctx, lease->flags & PMC_LEASE_MOVES);

	raw_spin_lock_irq(&pmc_task_lock);
	hlist_del_rcu(&ctx->node);
	list_del(&ctx->lease_node);
	WRITE_ONCE(lease->members.nr, lease->members.nr - 1);
	raw_spin_unlock_irq(&pmc_task_lock);

	pmc_context_merge(lease->exited_sum, ctx);
	if (pmc_context_is_outside(ctx)) {
		pmc_context_destroy(ctx);
	} else if (lease->queue.nr < lease->queue.max) {
		list_add_tail(&ctx->lease_node, &lease->queue.exited);
		WRITE_ONCE(lease->queue.nr, lease->queue.nr + 1);
	} else {
		lease->queue.nr_lost++;
		pmc_context_destroy(ctx);
	}
	mutex_unlock(&lease->mutex);

	if (pmc_lease_poll(lease))
		wake_up_interruptible(&lease->wait);
}

static void pmc_task_free(struct rcu_head *rcu)
{
	struct pmc_task *task = container_of(rcu, struct pmc_task, rcu);

	put_pid(task->last_pid);
	put_task_struct(task->base.tsk);
	kfree(task);
}

static void pmc_process_destroy(struct pmc_process *process)
{
	struct pmc_context *ctx;
	struct hlist_node *next;

	hlist_for_each_entry_safe(ctx, next, &process->thread_sums, node)
		pmc_thread_sum_destroy(ctx);
	put_pid(process->tgid);
	kfree_rcu(process, rcu);
}

/*
 * Reaps the contexts of a retired record and frees it, with its process if it
 * is the last.
 */
static void pmc_reap_task(struct pmc_task *task)
{
	struct pmc_process *process = task->process;
	struct pmc_context *ctx;
	struct hlist_node *next;
	bool last;

	raw_spin_lock_irq(&pmc_task_lock);
	list_del_rcu(&task->process_node);
	last = list_empty(&process->tasks);
	if (last)
		hash_del_rcu(&process->hash_node);
	raw_spin_unlock_irq(&pmc_task_lock);

	hlist_for_each_entry_safe(ctx, next, &task->base.contexts, node) {
		if (!last)
			pmc_reap_into_process(process, ctx);
		pmc_reap_context(ctx);
	}
	if (last)
		pmc_process_destroy(process);
	call_rcu(&task->rcu, pmc_task_free);
}

static void pmc_move_queue(struct pmc_move *move)
{
	struct pmc_lease *lease = pmc_context_lease(move->ctx);

	/* The IPI that takes the move's counts may not have arrived yet. */
	if (!READ_ONCE(move->has_counts))
		pmc_context_collect(move->ctx);

	mutex_lock(&lease->mutex);
	pmc_move_finish(move);
	move->copy.row.status |= PMC_STATUS_MOVED;
	pmc_queue_for_views(&move->copy);
	pmc_queue_copy(lease, &move->copy);
	mutex_unlock(&lease->mutex);
	kfree(move);
}

/*
 * Turns the moves so far into rows for their readers.  Under pmc_mutex, and no
 * lease's mutex.
 *
 * A move's context is still valid here: a retired task and a closed lease get
 * no new moves, and this runs before either gives up its contexts.
 */
static void pmc_moves_queue(void)
{
	struct pmc_move *move, *next;
	LIST_HEAD(moves);

	lockdep_assert_held(&pmc_mutex);
	raw_spin_lock_irq(&pmc_task_lock);
	list_splice_init(&pmc_moves, &moves);
	raw_spin_unlock_irq(&pmc_task_lock);

	list_for_each_entry_safe(move, next, &moves, node) {
		pmc_move_queue(move);
		cond_resched();
	}
}

/*
 * If the mutex of one of its leases is stuck, puts @task back for a later run
 * and returns true.
 */
static bool pmc_reap_put_off(struct pmc_task *task)
{
	struct pmc_context *ctx;

	hlist_for_each_entry(ctx, &task->base.contexts, node)
		if (pmc_lease_is_stuck(pmc_context_lease(ctx)))
			break;
	if (!ctx)
		return false;
	raw_spin_lock_irq(&pmc_task_lock);
	list_add_tail(&task->state_node, &pmc_retired_tasks);
	raw_spin_unlock_irq(&pmc_task_lock);
	pmc_reap_soon();
	return true;
}

/**
 * pmc_reap() - queue the moves so far, and reap the retired tasks
 *
 * A task is left for a later run if one of its leases is stuck: see
 * pmc_lease_is_stuck().
 *
 * Context: Under pmc_mutex, and no lease's mutex.  May sleep.
 */
void pmc_reap(void)
{
	struct pmc_task *task, *next;
	LIST_HEAD(retired);

	lockdep_assert_held(&pmc_mutex);
	if (!pmc_reap_is_due())
		return;
	raw_spin_lock_irq(&pmc_task_lock);
	list_splice_init(&pmc_retired_tasks, &retired);
	raw_spin_unlock_irq(&pmc_task_lock);

	/* Mark disturbed leases before the tasks' final counts are announced. */
	pmc_blame_assign();
	/*
	 * This follows the splice, so that none of the tasks taken has a move
	 * left.
	 */
	pmc_moves_queue();
	list_for_each_entry_safe(task, next, &retired, state_node) {
		list_del(&task->state_node);
		if (!pmc_reap_put_off(task))
			pmc_reap_task(task);
		cond_resched();
	}
}

static void pmc_reap_work_fn(struct work_struct *work)
{
	mutex_lock(&pmc_mutex);
	pmc_reap();
	mutex_unlock(&pmc_mutex);
}

void __init pmc_reap_init(void)
{
	pmc_tasks_init(pmc_reap_work_fn);
}

/* Stops the worker and reaps what is left.  Every record must have been retired. */
void pmc_reap_exit(void)
{
	pmc_tasks_exit();
	pmc_reap_work_fn(NULL);
}
