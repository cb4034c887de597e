// SPDX-License-Identifier: GPL-2.0
/*
 * Views: files that read the rows of somebody else's every-task lease, each
 * with its own queue for the tasks that exit.  A view is a struct pmc_lease
 * without counters or contexts, and is in no list but that of the viewed lease.
 * admit.c opens views, read.c and queue.c fill in their rows, and lease.c ends
 * them.
 *
 * Without CAP_PERFMON a view shows only the processes that its reader may
 * inspect, as ptrace would decide.  The kernel cannot answer that for a task
 * that has exited.  So each read asks about the live ones, and leaves the
 * answer in the view's bit of pmc_context.viewers.  task/follow.c then treats
 * the bit like an inherited lease: a child gets it, and an exec that gains
 * privilege clears it.
 */
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "base/holder.h"
#include "base/locks.h"
#include "base/memory.h"
#include "base/procfs.h"
#include "count/context.h"
#include "count/update.h"
#include "lease/blame.h"
#include "lease/lease.h"
#include "lease/queue.h"
#include "lease/reap.h"
#include "lease/record.h"
#include "lease/request.h"
#include "lease/view.h"
#include "task/task.h"

/* Whether the reader may inspect a process, which one of its threads stands for. */
struct pmc_inspection {
	struct task_struct *tsk;	/* referenced */
	u64 exec_id;			/* its self_exec_id before the check */
	bool allowed;
};

/*
 * Kernel-mode events are for privileged views only, unless the lease publishes
 * them.
 */
static bool pmc_view_has_event(const struct pmc_lease *view, const struct pmc_lease *viewed,
			       unsigned int i)
{
	return view->holder.privileged || (viewed->flags & PMC_LEASE_PUBLISH) ||
	       !(viewed->meter.events[i].flags & PMC_EVENT_KERNEL);
}

/**
 * pmc_view_shows() - test whether a view may see a task
 * @view: the view
 * @ctx: the task's context in the viewed lease, or a move's copy of that
 *
 * Context: Under pmc_mutex.
 * Return: true if @view has a row for @ctx.
 */
bool pmc_view_shows(const struct pmc_lease *view, const struct pmc_context *ctx)
{
	return view->holder.privileged || test_bit(view->viewer, ctx->viewers);
}

/**
 * pmc_view_export() - pmc_context_export(), with the events and ids that a view sees
 * @view: the view
 * @ctx: a context of the viewed lease, or a move's copy; it must still have its
 *	task
 * @rec: zeroed, and of the size that the view's events need
 * @spreads: whether @rec has room for spreads, and is to get them
 *
 * Context: Under pmc_mutex, which guards the view's scratch record, and the
 * viewed lease's mutex.
 */
void pmc_view_export(const struct pmc_lease *view, const struct pmc_context *ctx,
		     struct pmc_record *rec, bool spreads)
{
	const struct pmc_lease *viewed = pmc_context_lease(ctx);
	struct pmc_record *whole = view->scratch;
	struct pmc_spread *from = (void *)&whole->values[viewed->meter.nr_events];
	struct pmc_spread *to = (void *)&rec->values[view->meter.nr_events];
	unsigned int i, nr = 0;

	lockdep_assert_held(&pmc_mutex);
	memset(whole, 0, pmc_full_record_size(viewed, spreads));
	pmc_context_export(ctx, whole, spreads);
	rec->row = whole->row;
	pmc_task_identify(ctx->task, view->holder.pid_ns, &rec->row);
	for (i = 0; i < viewed->meter.nr_events; i++) {
		if (!pmc_view_has_event(view, viewed, i))
			continue;
		if (spreads)
			to[nr] = from[i];
		rec->values[nr++] = whole->values[i];
	}
}

/*
 * Puts in @list one thread of each process that has an id in the view's pid
 * namespace, with a reference, and returns how many.  Any that do not fit in
 * @max were born after the caller counted, and keep their parent's answer.
 */
static int pmc_view_list_processes(const struct pmc_lease *view, struct pmc_inspection *list,
				   unsigned int max)
{
	const struct pmc_context *ctx;
	unsigned int nr = 0;

	lockdep_assert_held(&pmc_mutex);
	/* A process's first thread stands for it, so clear away those that have exited. */
	pmc_reap();
	pmc_for_each_context(ctx, view->viewed) {
		const struct pmc_task *task = ctx->task;

		if (nr < max && task->process_node.prev == &task->process->tasks &&
		    pmc_pid_nr(task->process->tgid, view->holder.pid_ns))
			list[nr++].tsk = get_task_struct(task->base.tsk);
	}
	return nr;
}

/* Stores the answer about a process in the contexts of all its threads. */
static void pmc_view_take_answer(const struct pmc_lease *view, const struct pmc_inspection *asked)
{
	struct pmc_task *first, *task;
	struct pmc_context *ctx;

	rcu_read_lock();
	first = pmc_task_find(asked->tsk);
	if (!first)
		goto out;
	list_for_each_entry_rcu(task, &first->process->tasks, process_node) {
		pmc_for_each_context_in(ctx, &task->base.contexts) {
			if (ctx->meter != &view->viewed->meter)
				continue;
			/*
			 * Nobody may inspect an exiting task, so such a task
			 * keeps its last answer.  Nor may an answer from before
			 * an exec be stored after it.  An exec by any thread
			 * either fails one of these two tests, or has yet to
			 * reach its probe, which clears the bit if need be.
			 */
			raw_spin_lock_irq(&pmc_task_lock);
			if (!(READ_ONCE(asked->tsk->flags) & PF_EXITING) &&
			    READ_ONCE(asked->tsk->self_exec_id) == asked->exec_id)
				assign_bit(view->viewer, ctx->viewers, asked->allowed);
			raw_spin_unlock_irq(&pmc_task_lock);
		}
	}
out:
	rcu_read_unlock();
}

/**
 * pmc_view_inspect() - find out anew which processes the caller may see
 * @view: the view that is about to be read
 *
 * Context: May sleep.  Takes pmc_mutex, but drops it for the ptrace checks,
 * since each can wait for an exec.
 * Return: 0, -ENOMEM or -EINTR.
 */
int pmc_view_inspect(struct pmc_lease *view)
{
	struct pmc_inspection *list;
	int i, nr = 0, err;
	unsigned int max;

	if (mutex_lock_killable(&pmc_mutex))
		return -EINTR;
	max = view->viewed ? READ_ONCE(view->viewed->members.nr) : 0;
	WRITE_ONCE(view->nr_viewed, max);
	mutex_unlock(&pmc_mutex);
	if (view->holder.privileged)
		return 0;

	/*
	 * Allocate under no lock: the caller's memory cgroup can delay us for
	 * seconds.
	 */
	list = kvcalloc(max, sizeof(*list), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!list)
		return -ENOMEM;
	err = mutex_lock_killable(&pmc_mutex);
	if (!err) {
		nr = view->viewed ? pmc_view_list_processes(view, list, max) : 0;
		mutex_unlock(&pmc_mutex);
	}

	for (i = 0; i < nr && !err; i++) {
		int answer = pmc_may_inspect(list[i].tsk, &list[i].exec_id);

		list[i].allowed = !answer;
		if (answer == -ENOMEM || answer == -EINTR)
			err = answer;
		cond_resched();
	}

	err = err ?: mutex_lock_killable(&pmc_mutex);
	if (!err) {
		for (i = 0; i < nr && view->viewed; i++)
			pmc_view_take_answer(view, &list[i]);
		mutex_unlock(&pmc_mutex);
	}
	for (i = 0; i < nr; i++)
		put_task_struct(list[i].tsk);
	kvfree(list);
	return err;
}

/**
 * pmc_view_collect() - bring up to date the counts of the tasks that a view shows
 * @view: a view that has not ended
 *
 * No CPU is interrupted for a task that the view may not see.
 *
 * Context: Under pmc_mutex, with interrupts on.
 */
void pmc_view_collect(const struct pmc_lease *view)
{
	const struct pmc_context *ctx;

	lockdep_assert_held(&pmc_mutex);
	pmc_for_each_context(ctx, view->viewed)
		if (pmc_view_shows(view, ctx))
			pmc_context_collect(ctx);
}

/*
 * Finds @view a free bit in pmc_context.viewers, and clears that bit throughout
 * @viewed, where an earlier view may have left it set.
 */
static int pmc_view_take_bit(struct pmc_lease *view, struct pmc_lease *viewed,
			     struct pmc_lease_request *req)
{
	DECLARE_BITMAP(taken, PMC_MAX_VIEWS) = {};
	const struct pmc_lease *other;
	struct pmc_context *ctx;
	unsigned int own = 0;

	list_for_each_entry(other, &viewed->views, node) {
		if (!other->holder.privileged)
			__set_bit(other->viewer, taken);
		own += other->holder.user == view->holder.user;
	}
	view->viewer = find_first_zero_bit(taken, PMC_MAX_VIEWS);
	if (view->viewer == PMC_MAX_VIEWS || own >= PMC_MAX_USER_VIEWS)
		return pmc_refuse(req, -EDQUOT, PMC_REASON_VIEWS, 0);

	/*
	 * Parents come before their children in the list, so a fork cannot copy
	 * the old bit into a context that we have already passed.
	 */
	pmc_for_each_context(ctx, viewed) {
		raw_spin_lock_irq(&pmc_task_lock);
		clear_bit(view->viewer, ctx->viewers);
		raw_spin_unlock_irq(&pmc_task_lock);
	}
	return 0;
}

/**
 * pmc_view_open() - attach a new view to the lease that its request names
 * @view: from pmc_lease_create(), and to be destroyed if this fails
 * @req: gets the viewed lease's description, or the reason for a refusal
 *
 * Context: Under pmc_mutex, and no lease's mutex.
 * Return: 0, -ENOENT if there is no such every-task lease, -EDQUOT or -ENOMEM.
 */
int pmc_view_open(struct pmc_lease *view, struct pmc_lease_request *req)
{
	struct pmc_lease *viewed = pmc_lease_find(req->viewed);
	unsigned int i;
	size_t size;
	int err;

	if (!viewed || viewed->target != PMC_TARGET_ALL_TASKS || viewed->meter.cgroups)
		return pmc_refuse(req, -ENOENT, PMC_REASON_NO_LEASE, 0);
	size = pmc_full_record_size(viewed, true);
	if (!pmc_holder_charge(&view->holder, sizeof(*view) + size))
		return -EDQUOT;
	view->holder.charged = sizeof(*view) + size;
	view->scratch = pmc_alloc(size, PMC_GFP_LOCKED);
	if (!view->scratch)
		return -ENOMEM;
	err = view->holder.privileged ? 0 : pmc_view_take_bit(view, viewed, req);
	if (err)
		return err;

	/*
	 * A view's mutex nests inside the viewed lease's.  Initialising it
	 * again here gives it a lockdep class of its own.
	 */
	mutex_init(&view->mutex);
	view->members.closed = true;
	view->viewed = viewed;
	for (i = 0; i < viewed->meter.nr_events; i++)
		view->meter.nr_events += pmc_view_has_event(view, viewed, i);
	/* Reap before the view is listed, so that it gets no rows for earlier exits. */
	pmc_reap();
	list_add_tail(&view->node, &viewed->views);
	WRITE_ONCE(viewed->members.nr_views, viewed->members.nr_views + 1);
	view->queue.nr_missed_before = READ_ONCE(viewed->members.nr_missed_moves);
	if (view->flags & PMC_LEASE_MOVES)
		WRITE_ONCE(viewed->members.nr_move_readers, viewed->members.nr_move_readers + 1);

	pmc_lease_describe(viewed, view->holder.pid_ns, current_user_ns(), &req->out_holder);
	req->out_holder.nr_events = view->meter.nr_events;
	return 0;
}

/**
 * pmc_view_update_status() - pass the viewed lease's PMC_STATUS_INEXACT bits on to a view
 * @view: a view that has not ended
 *
 * Context: Under pmc_mutex, and no lease's mutex.
 */
void pmc_view_update_status(struct pmc_lease *view)
{
	pmc_blame_assign();
	atomic_or(atomic_read(&view->viewed->meter.status) & PMC_STATUS_INEXACT,
		  &view->meter.status);
}

/**
 * pmc_view_end() - detach a view, when it is released or the viewed lease ends
 * @view: a view that has not ended yet.  Its queue can still be read afterwards
 *
 * Context: Under pmc_mutex, and no lease's mutex.
 */
void pmc_view_end(struct pmc_lease *view)
{
	struct pmc_lease *viewed = view->viewed;

	lockdep_assert_held(&pmc_mutex);
	pmc_view_update_status(view);
	mutex_lock(&view->mutex);
	pmc_moves_count_missed(view, viewed);
	mutex_unlock(&view->mutex);
	if (view->flags & PMC_LEASE_MOVES)
		WRITE_ONCE(viewed->members.nr_move_readers, viewed->members.nr_move_readers - 1);
	WRITE_ONCE(viewed->members.nr_views, viewed->members.nr_views - 1);
	list_del(&view->node);
	view->viewed = NULL;
	atomic_or(PMC_STATUS_ENDED, &view->meter.status);
	wake_up_interruptible(&view->wait);
}
