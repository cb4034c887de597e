// SPDX-License-Identifier: GPL-2.0
/*
 * Giving each task or CPU of a lease's target a context, and taking the
 * contexts off again.  admit.c attaches during the grant, and lease.c detaches
 * when the lease ends.  Tasks that are born in between get theirs from
 * task/follow.c.
 */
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

/* What the callbacks of the task set need, as its @data. */
struct pmc_attachment {
	struct pmc_lease *lease;
	const struct pmc_target *target;
};

/*
 * Returns the task with id @nr, or current for 0, with a reference; NULL if it
 * is gone or exiting.  A @process can outlive the thread that names it, so then
 * any other live thread will do.
 */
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

/**
 * pmc_target_get() - find the task that a request names, and check access to it
 * @target: gets the task, unless the lease is machine-wide.  Needs
 *	pmc_target_put() even after a failure
 * @lease: gets its target_pid
 * @req: the request, which gets the reason for a refusal
 *
 * Context: May sleep.  Not under pmc_mutex, since the check waits for any exec
 * that the task is in.
 * Return: 0, -ESRCH, -EACCES, -EINTR, -ENOMEM, or -EAGAIN if the task is just
 * being born or has just gone.
 */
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

	/*
	 * A task that is still being forked may have yet to inherit its
	 * parent's leases, and those have the first claim to counters.
	 */
	if (pmc_run_state(target->tsk) & TASK_NEW)
		return -EAGAIN;

	lease->target_pid = get_task_pid(target->tsk,
					 process ? PIDTYPE_TGID : PIDTYPE_PID);
	/*
	 * An exec can make this answer stale.  pmc_attach_link() catches one
	 * that comes before the attach, by exec_id, and the exec probe in
	 * task/follow.c deals with any later one.
	 */
	if (!lease->holder.privileged)
		err = pmc_may_inspect(target->tsk, &target->exec_id);
	if (err == -EACCES)
		return pmc_refuse(req, err, PMC_REASON_PTRACE, 0);
	if (!err && !lease->holder.privileged && lease->meter.stack_size)
		err = pmc_may_attach(target->tsk);
	if (err == -EACCES)
		return pmc_refuse(req, err, PMC_REASON_STACKS, 0);
	/*
	 * If the task has just gone, a retry may find another thread of the
	 * process.
	 */
	return err == -ESRCH || !lease->target_pid ? -EAGAIN : err;
}

void pmc_target_put(struct pmc_target *target)
{
	if (target->tsk)
		put_task_struct(target->tsk);
}

/*
 * Marks the new context of @tsk if it will miss some of what the task does.
 * @linked is the result of pmc_link().
 */
static void pmc_attach_note_gaps(struct task_struct *tsk, struct pmc_lease *lease, int linked)
{
	struct pmc_context *ctx;

	rcu_read_lock();
	ctx = pmc_task_context(tsk, &lease->meter);
	/*
	 * A task that is running on a CPU that the lease leaves out would not
	 * be marked as partial until its next switch.  Its state alone does not
	 * show whether it runs: it may have prepared for a sleep that never
	 * comes.
	 */
	if (ctx && (task_is_running(tsk) || READ_ONCE(tsk->on_cpu)) &&
	    !cpumask_test_cpu(task_cpu(tsk), lease->meter.cpus))
		WRITE_ONCE(ctx->partial, true);
	/*
	 * The task could not be reached, and counts only from its next switch
	 * on.  The lock is needed because an exec writes the same status under
	 * it.
	 */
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

	/* The attempt may have left the task with a record that no lease needs. */
	if (err)
		pmc_link_quietly(tsk);
	return err;
}

/*
 * Puts the new context of @tsk into effect.  Returns -EAGAIN if there has been
 * an exec since the holder's access to the target was checked.
 */
static int pmc_attach_link(struct task_struct *tsk, const struct pmc_attachment *to)
{
	struct pmc_lease *lease = to->lease;
	/*
	 * Only a prompt lease has one deadline for the whole grant.  Otherwise
	 * each task gets the full time, however long those before it took.
	 */
	int err = pmc_link(tsk, lease->meter.cpus,
			   lease->flags & PMC_LEASE_PROMPT ? to->target->deadline :
							     jiffies + PMC_PATIENCE);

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

/**
 * pmc_attach_cpus() - give each CPU of a CPU lease its context
 * @lease: past pmc_attach_begin().  If the request named no CPUs, its mask is
 *	cut down to the active ones
 * @req: the request, which gets the reason for a refusal
 *
 * Context: May sleep.  Under the hotplug lock, and without pmc_mutex.
 * Return: 0, -ENODEV if a named CPU is not active, -ESHUTDOWN if the lease has
 * been revoked, -EDQUOT or -ENOMEM.
 */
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
 * @lease: not yet started.  From here on it needs pmc_detach(), whatever fails
 * @target: its task, if it has one, gets its context here
 *
 * The other threads of a process get their contexts later, so a rival for one
 * of them may still be given the same counters.  Whichever of the two leases
 * reaches that thread second then fails with -EAGAIN.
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

/**
 * pmc_attach_tasks() - give every task of the target a context, and put it into effect
 * @lease: a thread, process or every-task lease, past pmc_attach_begin()
 * @target: from pmc_target_get()
 * @req: the request, which gets the reason for a refusal
 *
 * Context: May sleep for a long time, so the caller must hold no lock.
 * Return: 0, -ESRCH if no task was left to attach, -EAGAIN if the grant has to
 * start over, -ESHUTDOWN if the lease has been revoked, -EDQUOT, -ENOMEM,
 * -ETIMEDOUT or -EINTR.
 */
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

/**
 * pmc_detach() - take a lease's contexts off their tasks or CPUs
 * @lease: closed to new members, and not loaded on any CPU
 *
 * The contexts stay in the lease's own list, so that their counts can be read.
 *
 * Context: Under pmc_mutex and the lease's mutex.  May sleep.
 */
void pmc_detach(struct pmc_lease *lease)
{
	struct pmc_context *ctx, *next;

	lockdep_assert_held(&pmc_mutex);
	lockdep_assert_held(&lease->mutex);
	if (pmc_lease_is_wide(lease))
		list_del_rcu(&lease->members.wide_node);

	pmc_for_each_context(ctx, lease) {
		struct pmc_task *task = ctx->task;

		/*
		 * Stop the mapped page from following the counters.  The task's
		 * next switch would do so, but will not find the context.
		 */
		pmc_context_hide(ctx);
		raw_spin_lock_irq(&pmc_task_lock);
		hlist_del_rcu(&ctx->node);
		if (task)
			pmc_task_keep_guard(task);
		raw_spin_unlock_irq(&pmc_task_lock);
		if (!task)
			continue;

		pmc_context_leave_task(ctx, lease->flags & PMC_LEASE_MOVES);
		/*
		 * Drop the task's record if nothing else needs it.  Current's
		 * can wait for its next switch, and may serve a new lease
		 * before that.
		 */
		if (pmc_task_unwanted(task) && task->base.tsk != current)
			pmc_link_quietly(task->base.tsk);
		cond_resched();
	}

	list_for_each_entry_safe(ctx, next, &lease->thread_sums, lease_node)
		pmc_thread_sum_destroy(ctx);
}
