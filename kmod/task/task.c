// SPDX-License-Identifier: GPL-2.0
/*
 * Finding, making and retiring the records of tasks and processes.
 *
 * A record is made when a lease (lease/attach.c), a permit (permit.c) or a fork
 * (follow.c) first needs it.  It is pending until its preempt notifier can be
 * added to the task (link.c), and linked from then on.  It is retired when the
 * task exits or nothing wants it any more, and the reaper (lease/reap.c) then
 * collects its counts and frees it.
 */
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
#include "task/cgroup.h"
#include "task/members.h"
#include "task/move.h"
#include "task/permit.h"
#include "task/switch.h"
#include "task/task.h"

#define PMC_HASH_BITS	12

/* The reaper starts this late, so that many exits share one wake-up. */
#define PMC_REAP_DELAY	msecs_to_jiffies(10)

/* The records in each of these two states.  Under pmc_task_lock. */
LIST_HEAD(pmc_pending_tasks);
LIST_HEAD(pmc_retired_tasks);

/*
 * Keyed by the address of the task_struct, and of the thread group's struct
 * pid.  Written under pmc_task_lock, and read under that or RCU.
 */
static DEFINE_HASHTABLE(pmc_tasks, PMC_HASH_BITS);
static DEFINE_HASHTABLE(pmc_processes, PMC_HASH_BITS);
static struct delayed_work pmc_reap_work;

/* Memory for new records, which cannot be allocated under pmc_task_lock. */
struct pmc_spares {
	struct pmc_task *task;
	struct pmc_process *process;
	bool need_process;		/* the task's process has no record either */
};

/**
 * pmc_task_find() - look up the record of a task
 * @tsk: the task
 *
 * Context: Under pmc_task_lock, or RCU of any flavour.
 * Return: The record, or NULL if there is none or it has been retired.
 */
struct pmc_task *pmc_task_find(const struct task_struct *tsk)
{
	struct pmc_task *task;

	hash_for_each_possible_rcu(pmc_tasks, task, hash_node,
				   (unsigned long)tsk, true)
		if (task->base.tsk == tsk)
			return task;
	return NULL;
}

/**
 * pmc_process_find() - look up the record of a process
 * @tgid: the pid of its thread group
 *
 * Context: Under pmc_task_lock, or RCU of any flavour.
 * Return: The record, or NULL.
 */
struct pmc_process *pmc_process_find(const struct pid *tgid)
{
	struct pmc_process *process;

	hash_for_each_possible_rcu(pmc_processes, process, hash_node,
				   (unsigned long)tgid, true)
		if (process->tgid == tgid)
			return process;
	return NULL;
}

/**
 * pmc_task_context() - look up the context in which a lease counts a task
 * @tsk: the task
 * @meter: the lease's meter
 *
 * Context: Any.  The result stays valid only while the caller holds pmc_mutex,
 * the lease's mutex or RCU.
 * Return: The context, or NULL if there is none or the task's record is
 * retired.
 */
struct pmc_context *pmc_task_context(const struct task_struct *tsk,
				     const struct pmc_meter *meter)
{
	struct pmc_context *ctx = NULL;
	struct pmc_task *task;

	rcu_read_lock();
	task = pmc_task_find(tsk);
	if (task)
		ctx = pmc_context_among(&task->base.contexts, meter);
	rcu_read_unlock();
	return ctx;
}

/* Whether any record has yet to be retired. */
bool pmc_tasks_exist(void)
{
	return !hash_empty(pmc_tasks);
}

/*
 * Finds the record of @tsk, or makes a pending one out of @spares.  Returns
 * NULL if the caller has to fill @spares and try again.  Under pmc_task_lock.
 */
static struct pmc_task *pmc_task_obtain(struct task_struct *tsk,
					struct pmc_spares *spares)
{
	struct pmc_process *process;
	struct pmc_task *task;

	/*
	 * An exiting task sets this flag before its exit probe takes the lock.  So
	 * we never make a record that the probe is too early to retire.
	 */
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
 * Calls @edit, under pmc_task_lock, on the record of @tsk, which is made if
 * need be.  A new record stays even if @edit fails, so whatever the outcome the
 * caller must then have it linked or retired: see link.c.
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

	/*
	 * Spares are left over after a race.  We may be in atomic context, where
	 * PREEMPT_RT does not allow kfree().
	 */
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
		/*
		 * Two leases of one task must not share a counter.  lease/place.c
		 * has ruled that out, unless it raced with a fork.
		 */
		for (t = 0; t < pmc_hw.nr_types; t++)
			if (other->meter->counters[t] & meter->counters[t])
				return -EAGAIN;
	}

	ctx->task = task;
	ctx->row.pid = pmc_pid_nr(task->process->tgid, meter->holder->pid_ns);
	ctx->row.tid = pmc_pid_nr(task_pid(task->base.tsk), meter->holder->pid_ns);
	ctx->row.cgroup = pmc_cgroup_of(task->base.tsk, meter);
	pmc_members_add(ctx, &task->base.contexts);
	return 0;
}

/**
 * pmc_task_add_context() - make a task a member of a lease
 * @tsk: the task, which gets a record if it has none
 * @members: the lease's members
 * @blocked: the PMC_BLOCK_* bits that the new context starts with
 * @gfp: as for pmc_alloc()
 *
 * The memory is charged to the lease's holder, even in somebody else's fork.  A
 * failure can leave a new record behind too, so the caller must always go on to
 * pmc_link() or pmc_link_quietly(), or to pmc_task_link() at a safe point.
 *
 * Context: Takes pmc_task_lock.  Sleeps if @gfp allows it.
 * Return: 0; -EEXIST if the task is a member already; -ESRCH if it is exiting;
 * -ESHUTDOWN if the lease is closed; -EAGAIN if another of the task's leases
 * has one of the same counters; -EDQUOT or -ENOMEM.
 */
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

	/*
	 * If the task execs after this test, the exec probe takes it out of the
	 * permit.
	 */
	if (permit->closed || READ_ONCE(task->base.tsk->mm) != permit->mm)
		return -ESHUTDOWN;
	/*
	 * A fork may offer an older permit of the same mm, one that has been
	 * unmapped and only lingers.  It must not displace the newer one.
	 */
	if (task->permit && task->permit->domain >= permit->domain)
		return -EEXIST;

	pmc_task_leave_permit(task);
	list_add(&task->permit_node, &permit->tasks);
	WRITE_ONCE(task->permit, permit);
	WRITE_ONCE(task->base.domain, permit->domain);
	return 0;
}

/**
 * pmc_task_join_permit() - put a task under a guarded permit
 * @tsk: the task, which gets a record if it has none
 * @permit: the permit of the task's address space
 * @gfp: as for pmc_alloc()
 *
 * The caller must then link the record, as after pmc_task_add_context().
 *
 * Context: Takes pmc_task_lock.  Sleeps if @gfp allows it.
 * Return: 0; -EEXIST if the task has this permit or a newer one; -ESRCH if it
 * is exiting; -ESHUTDOWN if the permit is closed or the task has left its
 * address space; or -ENOMEM.
 */
int pmc_task_join_permit(struct task_struct *tsk, struct pmc_permit *permit, gfp_t gfp)
{
	return pmc_task_edit(tsk, gfp, pmc_task_edit_permit, permit);
}

/**
 * pmc_task_keep_guard() - set the domain of a task that has had a permit, and has none
 * @task: its record
 *
 * A page can be pinned, and so be read after it is unmapped; and its slots show
 * the counters' values at each load.  So a task that still has a page stays guarded,
 * in a domain of its own.  These count down, and those of permits up.
 *
 * Context: Under pmc_task_lock.
 */
void pmc_task_keep_guard(struct pmc_task *task)
{
	static u64 last_domain;
	const struct pmc_context *ctx;

	lockdep_assert_held(&pmc_task_lock);
	if (task->permit || !task->base.domain)
		return;
	pmc_for_each_context_in(ctx, &task->base.contexts)
		if (READ_ONCE(ctx->page))
			break;
	WRITE_ONCE(task->base.domain, ctx ? --last_domain : 0);
}

/**
 * pmc_task_leave_permit() - take a task out of its permit, if it has one
 * @task: its record
 *
 * Context: Under pmc_task_lock.
 */
void pmc_task_leave_permit(struct pmc_task *task)
{
	lockdep_assert_held(&pmc_task_lock);
	if (!task->permit)
		return;
	list_del(&task->permit_node);
	WRITE_ONCE(task->permit, NULL);
	pmc_task_keep_guard(task);
}

/**
 * pmc_task_link() - add a record's preempt notifier to its task
 * @task: the record; nothing happens unless it is pending
 *
 * Context: Under pmc_task_lock, with the task at a safe point (see link.c).
 */
void pmc_task_link(struct pmc_task *task)
{
	lockdep_assert_held(&pmc_task_lock);
	if (task->state != PMC_TASK_PENDING)
		return;
	list_del(&task->state_node);
	hlist_add_head(&task->notifier.link, &task->base.tsk->preempt_notifiers);
	WRITE_ONCE(task->state, PMC_TASK_LINKED);
}

/**
 * pmc_task_retire() - stop following a task, and leave its record to the reaper
 * @task: a pending or linked record
 *
 * Call pmc_reap_soon() after dropping the lock.
 *
 * Context: Under pmc_task_lock.  If the record is linked, the task must be at a
 * safe point (see link.c).
 */
void pmc_task_retire(struct pmc_task *task)
{
	lockdep_assert_held(&pmc_task_lock);
	if (task->state == PMC_TASK_PENDING)
		list_del(&task->state_node);
	else	/* The RCU form keeps ->next, since the scheduler may be walking this list. */
		hlist_del_rcu(&task->notifier.link);

	pmc_task_leave_permit(task);
	hash_del_rcu(&task->hash_node);
	WRITE_ONCE(task->state, PMC_TASK_RETIRED);
	list_add_tail(&task->state_node, &pmc_retired_tasks);
}

/**
 * pmc_tasks_retire_all() - retire every record, for unloading
 *
 * Context: Interrupts off, and every task at a safe point: that is, within
 * stop_machine().  Takes pmc_task_lock.
 */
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

/**
 * pmc_task_identify() - fill in the pid, tid, name and cgroup of a row
 * @task: the record of the task, which may have exited
 * @ns: the pid namespace of whoever will read the row
 * @row: the row; an id that @ns cannot see is set to 0
 *
 * Context: Does not sleep.  The caller keeps @task from being freed.
 */
void pmc_task_identify(const struct pmc_task *task, struct pid_namespace *ns,
		       struct pmc_row *row)
{
	struct pid *last_pid;

	row->pid = pmc_pid_nr(task->process->tgid, ns);
	row->tid = task_pid_nr_ns(task->base.tsk, ns);
	/*
	 * An exiting task sets last_pid before the kernel detaches its pid.  So if
	 * the read above came too late, the one below finds last_pid.
	 */
	smp_rmb();
	last_pid = READ_ONCE(task->last_pid);
	if (last_pid)
		row->tid = pid_nr_ns(last_pid, ns);

	strscpy_pad(row->comm, task->base.tsk->comm, sizeof(row->comm));
	rcu_read_lock();
	row->cgroup = pmc_cgroup_id(task->base.tsk);
	rcu_read_unlock();
}

/**
 * pmc_context_leave_task() - store in a context what its row needs of its task, and part them
 * @ctx: a context that has a task
 * @keeps_cgroup: the lease follows moves, so the row has the cgroup that its counts
 *	belong to already.  The task may have left that since
 *
 * Context: Under pmc_mutex and the lease's mutex.
 */
void pmc_context_leave_task(struct pmc_context *ctx, bool keeps_cgroup)
{
	struct pmc_row row;

	pmc_task_identify(ctx->task, ctx->meter->holder->pid_ns, &row);
	ctx->row.pid = row.pid;
	ctx->row.tid = row.tid;
	memcpy(ctx->row.comm, row.comm, sizeof(row.comm));
	if (!keeps_cgroup)
		WRITE_ONCE(ctx->row.cgroup, row.cgroup);
	ctx->task = NULL;
}

/* Whether retired tasks or cgroup moves are waiting for the reaper.  Takes no lock. */
bool pmc_reap_is_due(void)
{
	return !list_empty(&pmc_retired_tasks) || !list_empty(&pmc_moves);
}

/**
 * pmc_reap_soon() - schedule the reaper, if anything is waiting for it
 *
 * Context: Any that may wake a task, so not under pmc_task_lock.
 */
void pmc_reap_soon(void)
{
	if (pmc_reap_is_due())
		queue_delayed_work(pmc_wq, &pmc_reap_work, PMC_REAP_DELAY);
}

/*
 * @reap is the reaper's work function.  It must empty pmc_retired_tasks and
 * pmc_moves.
 */
void __init pmc_tasks_init(work_func_t reap)
{
	INIT_DELAYED_WORK(&pmc_reap_work, reap);
}

/*
 * Stops the reaper's work, after the last record has been retired.  The caller
 * has to reap what is left.
 */
void pmc_tasks_exit(void)
{
	/* Whoever retired the last record may not have reached pmc_reap_soon() yet. */
	synchronize_rcu();
	cancel_delayed_work_sync(&pmc_reap_work);
}
