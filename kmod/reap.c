// SPDX-License-Identifier: GPL-2.0
/*
 * Moving the counts of exited tasks into their leases' totals.  An exit only
 * retires its record, and readers count it as before until we come by, under
 * both mutexes: so they see each task exactly once.
 */
#include <linux/hashtable.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "task.h"

/* Long enough to share a wake-up among many exits. */
#define PMC_REAP_DELAY	msecs_to_jiffies(10)

void pmc_remains_destroy(struct pmc_context *ctx)
{
	lockdep_assert_held(&pmc_mutex);
	hlist_del(&ctx->node);
	list_del(&ctx->lease_node);
	pmc_context_destroy(ctx);
}

/* /proc/<pid>/pmc goes on including a thread for as long as others live. */
static void pmc_reap_into_process(struct pmc_process *process,
				  const struct pmc_context *ctx)
{
	struct pmc_lease *lease = ctx->lease;
	struct pmc_context *remains;
	struct mem_cgroup *memcg;

	hlist_for_each_entry(remains, &process->remains, node)
		if (remains->lease == lease)
			break;

	if (!remains) {
		memcg = set_active_memcg(lease->memcg);
		remains = pmc_context_create(lease, PMC_GFP_LOCKED);
		set_active_memcg(memcg);
		if (IS_ERR(remains)) {
			atomic_or(PMC_STATUS_INCOMPLETE, &lease->status);
			return;
		}
		hlist_add_head(&remains->node, &process->remains);
		list_add(&remains->lease_node, &lease->remains);
	}
	pmc_context_merge(remains, ctx);
}

static void pmc_reap_context(struct pmc_context *ctx)
{
	struct pmc_lease *lease = ctx->lease;

	mutex_lock(&lease->mutex);
	ctx->row.status |= PMC_STATUS_EXITED;
	pmc_announce_exit(ctx);
	pmc_queue_for_views(ctx);
	pmc_task_identify(ctx->task, lease->pid_ns, &ctx->row);
	ctx->task = NULL;

	raw_spin_lock_irq(&pmc_task_lock);
	hlist_del_rcu(&ctx->node);
	list_del(&ctx->lease_node);
	WRITE_ONCE(lease->nr_members, lease->nr_members - 1);
	raw_spin_unlock_irq(&pmc_task_lock);

	pmc_context_merge(lease->departed, ctx);
	if (lease->nr_queued < lease->max_exited) {
		list_add_tail(&ctx->lease_node, &lease->exited);
		WRITE_ONCE(lease->nr_queued, lease->nr_queued + 1);
	} else {
		lease->nr_lost++;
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
	put_task_struct(task->tsk);
	kfree(task);
}

static void pmc_process_destroy(struct pmc_process *process)
{
	struct pmc_context *ctx;
	struct hlist_node *next;

	hlist_for_each_entry_safe(ctx, next, &process->remains, node)
		pmc_remains_destroy(ctx);
	put_pid(process->tgid);
	kfree_rcu(process, rcu);
}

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

	hlist_for_each_entry_safe(ctx, next, &task->contexts, node) {
		if (!last)
			pmc_reap_into_process(process, ctx);
		pmc_reap_context(ctx);
	}
	if (last)
		pmc_process_destroy(process);
	call_rcu(&task->rcu, pmc_task_free);
}

static bool pmc_reap_is_due(void)
{
	return !list_empty(&pmc_retired_tasks) || !list_empty(&pmc_moves);
}

/* Puts @task back, to be reaped later, if one of its leases would keep us waiting. */
static bool pmc_reap_put_off(struct pmc_task *task)
{
	struct pmc_context *ctx;

	hlist_for_each_entry(ctx, &task->contexts, node)
		if (pmc_lease_is_stuck(ctx->lease))
			break;
	if (!ctx)
		return false;
	raw_spin_lock_irq(&pmc_task_lock);
	list_add_tail(&task->state_node, &pmc_retired_tasks);
	raw_spin_unlock_irq(&pmc_task_lock);
	pmc_reap_soon();
	return true;
}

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

	/* Their counts are final, and about to be announced. */
	pmc_tamper_assign();
	/* After the splice, so that none of those tasks has a move left. */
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

static DECLARE_DELAYED_WORK(pmc_reap_work, pmc_reap_work_fn);

/* From any context that may wake a task. */
void pmc_reap_soon(void)
{
	if (pmc_reap_is_due())
		queue_delayed_work(pmc_wq, &pmc_reap_work, PMC_REAP_DELAY);
}

/* After the last record has been retired. */
void pmc_reap_exit(void)
{
	/* Whoever retired it may not have reached pmc_reap_soon() yet. */
	synchronize_rcu();
	cancel_delayed_work_sync(&pmc_reap_work);
	pmc_reap_work_fn(NULL);
}
