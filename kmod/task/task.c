// SPDX-License-Identifier: GPL-2.0
/* The records of tasks and processes: finding, making and retiring them. */
#include <linux/hashtable.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "base/locks.h"
#include "base/memory.h"
#include "base/wait.h"
#include "count/context.h"
#include "count/meter.h"
#include "hw/hw.h"
#include "task/members.h"
#include "task/move.h"
#include "task/permit.h"
#include "task/switch.h"
#include "task/task.h"

#define PMC_HASH_BITS	12

/* Long enough to share a wake-up among many exits. */
#define PMC_REAP_DELAY	msecs_to_jiffies(10)

LIST_HEAD(pmc_pending_tasks);
LIST_HEAD(pmc_retired_tasks);

static DEFINE_HASHTABLE(pmc_tasks, PMC_HASH_BITS);
static DEFINE_HASHTABLE(pmc_processes, PMC_HASH_BITS);
static struct delayed_work pmc_reap_work;

/* Allocated ahead, since that cannot be done under the lock. */
struct pmc_spares {
	struct pmc_task *task;
	struct pmc_process *process;
	bool need_process;
};

/* This and the next two: under pmc_task_lock, or RCU of any flavour. */
struct pmc_task *pmc_task_find(const struct task_struct *tsk)
{
	struct pmc_task *task;

	hash_for_each_possible_rcu(pmc_tasks, task, hash_node,
				   (unsigned long)tsk, true)
		if (task->base.tsk == tsk)
			return task;
	return NULL;
}

struct pmc_process *pmc_process_find(const struct pid *tgid)
{
	struct pmc_process *process;

	hash_for_each_possible_rcu(pmc_processes, process, hash_node,
				   (unsigned long)tgid, true)
		if (process->tgid == tgid)
			return process;
	return NULL;
}

/* The result lasts while the caller holds pmc_mutex, the lease's mutex or RCU. */
struct pmc_context *pmc_task_context(const struct task_struct *tsk,
				     const struct pmc_meter *meter)
{
	struct pmc_context *ctx = NULL;
	struct pmc_task *task;

	rcu_read_lock();
	task = pmc_task_find(tsk);
	if (task)
		pmc_for_each_context_in(ctx, &task->base.contexts)
			if (ctx->meter == meter)
				break;
	rcu_read_unlock();
	return ctx;
}

bool pmc_tasks_exist(void)
{
	return !hash_empty(pmc_tasks);
}

/* Returns NULL when more @spares are needed. */
static struct pmc_task *pmc_task_obtain(struct task_struct *tsk,
					struct pmc_spares *spares)
{
	struct pmc_process *process;
	struct pmc_task *task;

	/* The flag is set before the exit probe takes the lock. */
	if (READ_ONCE(tsk->flags) & PF_EXITING)
		return ERR_PTR(-ESRCH);
	task = pmc_task_find(tsk);
	if (task)
		return task;

	process = pmc_process_find(task_tgid(tsk));
	spares->need_process = !process;
	if (!spares->task || (!process && !spares->process))
		return NULL;

	if (!process) {
		swap(process, spares->process);
		process->tgid = get_pid(task_tgid(tsk));
		INIT_LIST_HEAD(&process->tasks);
		hash_add_rcu(pmc_processes, &process->hash_node,
			     (unsigned long)process->tgid);
	}

	swap(task, spares->task);
	preempt_notifier_init(&task->notifier, &pmc_preempt_ops);
	task->base.tsk = get_task_struct(tsk);
	task->process = process;
	task->state = PMC_TASK_PENDING;
	list_add_tail(&task->state_node, &pmc_pending_tasks);
	list_add_tail_rcu(&task->process_node, &process->tasks);
	hash_add_rcu(pmc_tasks, &task->hash_node, (unsigned long)tsk);
	return task;
}

static int pmc_spares_fill(struct pmc_spares *spares, gfp_t gfp)
{
	if (!spares->task)
		spares->task = pmc_alloc(sizeof(*spares->task), gfp);
	if (!spares->task)
		return -ENOMEM;
	if (spares->need_process && !spares->process)
		spares->process = pmc_alloc(sizeof(*spares->process), gfp);
	return spares->need_process && !spares->process ? -ENOMEM : 0;
}

/*
 * Calls @edit under the lock on the record of @tsk, which is made if need be.
 * Whatever the outcome, the caller must then see that the record is linked.
 */
static int pmc_task_edit(struct task_struct *tsk, gfp_t gfp,
			 int (*edit)(struct pmc_task *task, void *arg), void *arg)
{
	struct pmc_spares spares = {};
	struct pmc_task *task;
	unsigned long flags;
	int err;

	do {
		raw_spin_lock_irqsave(&pmc_task_lock, flags);
		task = pmc_task_obtain(tsk, &spares);
		err = IS_ERR_OR_NULL(task) ? PTR_ERR(task) : edit(task, arg);
		raw_spin_unlock_irqrestore(&pmc_task_lock, flags);
		if (!task)
			err = pmc_spares_fill(&spares, gfp);
	} while (!task && !err);

	/* Left over after a race.  PREEMPT_RT has no atomic kfree(). */
	if (spares.task)
		kfree_rcu(spares.task, rcu);
	if (spares.process)
		kfree_rcu(spares.process, rcu);
	return err;
}

static int pmc_task_edit_context(struct pmc_task *task, void *arg)
{
	struct pmc_context *ctx = arg, *other;
	const struct pmc_meter *meter = ctx->meter;
	unsigned int t;

	if (ctx->members->closed)
		return -ESHUTDOWN;

	pmc_for_each_context_in(other, &task->base.contexts) {
		if (other->meter == meter)
			return -EEXIST;
		if (READ_ONCE(other->blocked) & PMC_BLOCK_PRIVILEGE ||
		    !cpumask_intersects(other->meter->cpus, meter->cpus))
			continue;
		/* Placement has seen to this, unless it raced with a fork. */
		for (t = 0; t < pmc_hw.nr_types; t++)
			if (other->meter->counters[t] & meter->counters[t])
				return -EAGAIN;
	}

	ctx->task = task;
	ctx->row.pid = pmc_pid_nr(task->process->tgid, meter->holder->pid_ns);
	ctx->row.tid = pmc_pid_nr(task_pid(task->base.tsk), meter->holder->pid_ns);
	ctx->row.cgroup = pmc_cgroup_id(task->base.tsk);
	pmc_members_add(ctx, &task->base.contexts);
	return 0;
}

/* The holder pays for the memory, whoever's fork this is. */
int pmc_task_add_context(struct task_struct *tsk, struct pmc_members *members,
			 unsigned int blocked, gfp_t gfp)
{
	struct mem_cgroup *memcg = set_active_memcg(members->meter->holder->memcg);
	struct pmc_context *ctx = pmc_context_create(members->meter, gfp);
	int err = PTR_ERR_OR_ZERO(ctx);

	if (!err) {
		ctx->members = members;
		ctx->blocked = blocked;
		err = pmc_task_edit(tsk, gfp, pmc_task_edit_context, ctx);
		if (err)
			pmc_context_destroy(ctx);
	}
	set_active_memcg(memcg);
	return err;
}

static int pmc_task_edit_permit(struct pmc_task *task, void *arg)
{
	struct pmc_permit *permit = arg;

	/* An exec after this test finds the permit, and leaves it. */
	if (permit->closed || READ_ONCE(task->base.tsk->mm) != permit->mm)
		return -ESHUTDOWN;
	/* A fork may bring an older one, which only lingers. */
	if (task->permit && task->permit->domain >= permit->domain)
		return -EEXIST;

	pmc_task_leave_permit(task);
	list_add(&task->permit_node, &permit->tasks);
	WRITE_ONCE(task->permit, permit);
	WRITE_ONCE(task->base.domain, permit->domain);
	return 0;
}

int pmc_task_join_permit(struct task_struct *tsk, struct pmc_permit *permit, gfp_t gfp)
{
	return pmc_task_edit(tsk, gfp, pmc_task_edit_permit, permit);
}

void pmc_task_leave_permit(struct pmc_task *task)
{
	lockdep_assert_held(&pmc_task_lock);
	if (!task->permit)
		return;
	list_del(&task->permit_node);
	WRITE_ONCE(task->permit, NULL);
	WRITE_ONCE(task->base.domain, 0);
}

/* Only at a safe point: see link.c. */
void pmc_task_link(struct pmc_task *task)
{
	lockdep_assert_held(&pmc_task_lock);
	if (task->state != PMC_TASK_PENDING)
		return;
	list_del(&task->state_node);
	hlist_add_head(&task->notifier.link, &task->base.tsk->preempt_notifiers);
	WRITE_ONCE(task->state, PMC_TASK_LINKED);
}

/* At a safe point too, if it is linked.  Follow with pmc_reap_soon(). */
void pmc_task_retire(struct pmc_task *task)
{
	lockdep_assert_held(&pmc_task_lock);
	if (task->state == PMC_TASK_PENDING)
		list_del(&task->state_node);
	else	/* Keeps ->next, for a walk that we are called from. */
		hlist_del_rcu(&task->notifier.link);

	pmc_task_leave_permit(task);
	hash_del_rcu(&task->hash_node);
	WRITE_ONCE(task->state, PMC_TASK_RETIRED);
	list_add_tail(&task->state_node, &pmc_retired_tasks);
}

/* With interrupts off, and every task at a safe point. */
void pmc_tasks_retire_all(void)
{
	struct hlist_node *next;
	struct pmc_task *task;
	unsigned int bucket;

	raw_spin_lock(&pmc_task_lock);
	hash_for_each_safe(pmc_tasks, bucket, next, task, hash_node)
		pmc_task_retire(task);
	raw_spin_unlock(&pmc_task_lock);
}

/* Names the task in @row, as @ns sees it, even after it has exited. */
void pmc_task_identify(const struct pmc_task *task, struct pid_namespace *ns,
		       struct pmc_row *row)
{
	struct pid *last_pid;

	row->pid = pmc_pid_nr(task->process->tgid, ns);
	row->tid = task_pid_nr_ns(task->base.tsk, ns);
	/* If the task had lost its pid above, then it has left it here. */
	smp_rmb();
	last_pid = READ_ONCE(task->last_pid);
	if (last_pid)
		row->tid = pid_nr_ns(last_pid, ns);

	strscpy_pad(row->comm, task->base.tsk->comm, sizeof(row->comm));
	rcu_read_lock();
	row->cgroup = pmc_cgroup_id(task->base.tsk);
	rcu_read_unlock();
}

/* Whether there are retired tasks or moves for the reaper. */
bool pmc_reap_is_due(void)
{
	return !list_empty(&pmc_retired_tasks) || !list_empty(&pmc_moves);
}

/* Has the reaper run soon, if that is due.  From any context that may wake a task. */
void pmc_reap_soon(void)
{
	if (pmc_reap_is_due())
		queue_delayed_work(pmc_wq, &pmc_reap_work, PMC_REAP_DELAY);
}

/* @reap is the reaper, which has to empty pmc_retired_tasks and pmc_moves. */
void __init pmc_tasks_init(work_func_t reap)
{
	INIT_DELAYED_WORK(&pmc_reap_work, reap);
}

/* After the last record has been retired.  The caller reaps what is left. */
void pmc_tasks_exit(void)
{
	/* Whoever retired it may not have reached pmc_reap_soon() yet. */
	synchronize_rcu();
	cancel_delayed_work_sync(&pmc_reap_work);
}
