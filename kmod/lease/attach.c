// SPDX-License-Identifier: GPL-2.0
/* Giving a lease's target its contexts, and taking them away. */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "base/locks.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "base/wait.h"
#include "count/context.h"
#include "count/cpu.h"
#include "lease/attach.h"
#include "lease/lease.h"
#include "lease/reap.h"
#include "lease/request.h"
#include "task/link.h"
#include "task/members.h"
#include "task/task.h"
#include "task/task_set.h"

struct pmc_attachment {
	struct pmc_lease *lease;
	const struct pmc_target *target;
};

/* A process can outlive the thread that names it. */
static struct task_struct *pmc_target_find(u32 nr, bool process)
{
	struct task_struct *named, *tsk, *found = NULL;

	if (!nr)
		return get_task_struct(current);

	rcu_read_lock();
	named = pid_task(find_vpid(nr), PIDTYPE_PID);
	if (named && !(READ_ONCE(named->flags) & PF_EXITING)) {
		found = named;
	} else if (named && process) {
		for_each_thread(named, tsk)
			if (!(READ_ONCE(tsk->flags) & PF_EXITING))
				found = tsk;
	}
	if (found)
		get_task_struct(found);
	rcu_read_unlock();
	return found;
}

/* Outside pmc_mutex, since the target's exec can keep us waiting. */
int pmc_target_get(struct pmc_target *target, struct pmc_lease *lease,
		   struct pmc_lease_request *req)
{
	bool process = lease->target == PMC_TARGET_PROCESS;
	int err = 0;

	if (pmc_lease_is_wide(lease))
		return 0;

	target->tsk = pmc_target_find(req->pid, process);
	if (!target->tsk)
		return pmc_refuse(req, -ESRCH, PMC_REASON_NO_TASK, 0);

	/* It has yet to inherit, and the older leases come first. */
	if (pmc_run_state(target->tsk) & TASK_NEW)
		return -EAGAIN;

	lease->target_pid = get_task_pid(target->tsk,
					 process ? PIDTYPE_TGID : PIDTYPE_PID);
	/* An exec before the attach will show in the id; a later one has its probe. */
	if (!lease->holder.privileged)
		err = pmc_may_inspect(target->tsk, &target->exec_id);
	if (err == -EACCES)
		return pmc_refuse(req, err, PMC_REASON_PTRACE, 0);
	/* Another thread of the process may be there to ask. */
	return err == -ESRCH || !lease->target_pid ? -EAGAIN : err;
}

void pmc_target_put(struct pmc_target *target)
{
	if (target->tsk)
		put_task_struct(target->tsk);
}

/* @tsk has its context, and @linked is what came of pmc_link(). */
static void pmc_attach_note_gaps(struct task_struct *tsk, struct pmc_lease *lease, int linked)
{
	struct pmc_context *ctx;

	rcu_read_lock();
	ctx = pmc_task_context(tsk, &lease->meter);
	/*
	 * On a CPU that is left out, it will not tell us so until it switches.
	 * It can be on its way to a sleep that never comes.
	 */
	if (ctx && (task_is_running(tsk) || READ_ONCE(tsk->on_cpu)) &&
	    !cpumask_test_cpu(task_cpu(tsk), lease->meter.cpus))
		WRITE_ONCE(ctx->partial, true);
	/* It counts only from its next switch on.  An exec sets that bit under this lock too. */
	if (ctx && linked == -EBUSY) {
		raw_spin_lock_irq(&pmc_task_lock);
		ctx->row.status |= PMC_STATUS_INCOMPLETE;
		raw_spin_unlock_irq(&pmc_task_lock);
	}
	rcu_read_unlock();
}

static bool pmc_attach_has(struct task_struct *tsk, const struct pmc_task_set *set)
{
	const struct pmc_attachment *to = set->data;

	return pmc_task_context(tsk, &to->lease->meter);
}

static int pmc_attach_context(struct task_struct *tsk, struct pmc_lease *lease, gfp_t gfp)
{
	unsigned int blocked = lease->flags & PMC_LEASE_ON_EXEC ? PMC_BLOCK_UNTIL_EXEC : 0;
	int err = pmc_task_add_context(tsk, &lease->members, blocked, gfp);

	/* It may have left a record that nobody wants. */
	if (err)
		pmc_link_quietly(tsk);
	return err;
}

/* Puts the context that @tsk has just been given into effect. */
static int pmc_attach_link(struct task_struct *tsk, const struct pmc_attachment *to)
{
	struct pmc_lease *lease = to->lease;
	/* Without a promise to keep, the time that other tasks took does not count. */
	int err = pmc_link(tsk, lease->meter.cpus, lease->flags & PMC_LEASE_PROMPT ?
					     to->target->deadline : jiffies + PMC_PATIENCE);

	if (err && err != -EBUSY)
		return err;
	pmc_attach_note_gaps(tsk, lease, err);
	if (!lease->holder.privileged &&
	    READ_ONCE(tsk->self_exec_id) != to->target->exec_id)
		return -EAGAIN;
	return 0;
}

static int pmc_attach_task(struct task_struct *tsk, const struct pmc_task_set *set)
{
	const struct pmc_attachment *to = set->data;

	return pmc_attach_context(tsk, to->lease, GFP_KERNEL) ?: pmc_attach_link(tsk, to);
}

static int pmc_attach_cpu(struct pmc_lease *lease, unsigned int id)
{
	struct pmc_context *ctx = pmc_context_create(&lease->meter, GFP_KERNEL);
	bool revoked;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	ctx->members = &lease->members;
	ctx->row.cpu = id;
	cpumask_set_cpu(id, lease->meter.recent_cpus);

	raw_spin_lock_irq(&pmc_task_lock);
	revoked = lease->members.closed;
	if (!revoked)
		pmc_members_add(ctx, &per_cpu(pmc_cpus, id).contexts);
	raw_spin_unlock_irq(&pmc_task_lock);
	if (revoked)
		pmc_context_destroy(ctx);
	return revoked ? -ESHUTDOWN : 0;
}

/* The caller keeps CPUs from coming and going. */
int pmc_attach_cpus(struct pmc_lease *lease, struct pmc_lease_request *req)
{
	int id, err = 0;

	lease->members.every_cpu = !req->cpus;
	if (lease->members.every_cpu)
		cpumask_and(lease->meter.cpus, lease->meter.cpus, cpu_active_mask);
	for_each_cpu(id, lease->meter.cpus) {
		err = cpu_active(id) ? pmc_attach_cpu(lease, id) :
				       pmc_refuse(req, -ENODEV, PMC_REASON_CPU, id);
		if (err)
			break;
	}
	return err;
}

/**
 * pmc_attach_begin() - make a lease that has just been placed known to its rivals
 * @lease: stopped.  From here on it needs pmc_detach(), whatever fails
 * @target: its task, if it has one, gets its context here
 *
 * A rival for another thread of the process may still take the same counters.
 * Whichever of the two then reaches that thread second gets -EAGAIN.
 *
 * Context: Under pmc_mutex.
 * Return: 0, -EAGAIN, -EDQUOT or -ENOMEM.
 */
int pmc_attach_begin(struct pmc_lease *lease, const struct pmc_target *target)
{
	int err;

	lockdep_assert_held(&pmc_mutex);
	if (pmc_lease_is_wide(lease)) {
		list_add_tail_rcu(&lease->members.wide_node, &pmc_wide_members);
		return 0;
	}
	err = pmc_attach_context(target->tsk, lease, PMC_GFP_LOCKED);
	return err == -ESRCH ? 0 : err;
}

/* The rest of that for a lease of tasks.  It can take long, and so holds no lock. */
int pmc_attach_tasks(struct pmc_lease *lease, const struct pmc_target *target,
		     struct pmc_lease_request *req)
{
	struct pmc_attachment to = { lease, target };
	struct pmc_task_set set = {
		.process = target->tsk,
		.has = pmc_attach_has,
		.add = pmc_attach_task,
		.data = &to,
	};
	int err = target->tsk ? pmc_attach_link(target->tsk, &to) : 0;

	if (!err && lease->target != PMC_TARGET_THREAD)
		err = pmc_task_set_add_all(&set);
	if (!err && !READ_ONCE(lease->members.last_row_id))
		return pmc_refuse(req, -ESRCH, PMC_REASON_NO_TASK, 0);
	return err;
}

/* The lease is closed and unloaded.  It keeps the contexts, for their counts. */
void pmc_detach(struct pmc_lease *lease)
{
	struct pmc_context *ctx, *next;

	lockdep_assert_held(&pmc_mutex);
	lockdep_assert_held(&lease->mutex);
	if (pmc_lease_is_wide(lease))
		list_del_rcu(&lease->members.wide_node);

	pmc_for_each_context(ctx, lease) {
		struct pmc_task *task = ctx->task;
		u64 cgroup = ctx->row.cgroup;

		/* Its next switch would have, had it stayed on the list. */
		pmc_context_hide(ctx);
		raw_spin_lock_irq(&pmc_task_lock);
		hlist_del_rcu(&ctx->node);
		raw_spin_unlock_irq(&pmc_task_lock);
		if (!task)
			continue;

		pmc_task_identify(task, lease->holder.pid_ns, &ctx->row);
		/* It may have moved since it last counted. */
		if (lease->flags & PMC_LEASE_MOVES)
			ctx->row.cgroup = cgroup;
		ctx->task = NULL;
		/* Current may want its record again before it next switches. */
		if (pmc_task_unwanted(task) && task->base.tsk != current)
			pmc_link_quietly(task->base.tsk);
		cond_resched();
	}

	list_for_each_entry_safe(ctx, next, &lease->thread_sums, lease_node)
		pmc_thread_sum_destroy(ctx);
}
