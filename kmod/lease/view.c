// SPDX-License-Identifier: GPL-2.0
/*
 * Views: reading the rows of somebody else's every-task lease, with a queue of
 * one's own for the tasks that exit.  A view is a struct pmc_lease without
 * counters or contexts, and is in no list but that of the viewed lease.
 *
 * Without CAP_PERFMON a view shows the processes that its reader may inspect.
 * The kernel cannot tell that of a task that has exited.  So each read asks
 * about the live ones, and leaves the answer in a bit of their contexts.  The
 * bit then goes as an inherited lease would: a child gets it, and an exec that
 * gains privilege clears it.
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

/* A process, by one of its threads, and the answer about it. */
struct pmc_inspection {
	struct task_struct *tsk;	/* referenced */
	u64 exec_id;
	bool allowed;
};

static bool pmc_view_has_event(const struct pmc_lease *view, const struct pmc_lease *viewed,
			       unsigned int i)
{
	return view->holder.privileged || (viewed->flags & PMC_LEASE_PUBLISH) ||
	       !(viewed->meter.events[i].flags & PMC_EVENT_KERNEL);
}

/* Whether @view has a row for @ctx, which is of the viewed lease. */
bool pmc_view_shows(const struct pmc_lease *view, const struct pmc_context *ctx)
{
	return view->holder.privileged || test_bit(view->viewer, ctx->viewers);
}

/* As pmc_context_export(), with the events and the pids that @view sees. */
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
 * Lists one thread of each process that @view has a pid for, and returns how many.
 * Past @max there are only the newborn, who keep their parent's answer.
 */
static int pmc_view_list_processes(const struct pmc_lease *view, struct pmc_inspection *list,
				   unsigned int max)
{
	const struct pmc_context *ctx;
	unsigned int nr = 0;

	lockdep_assert_held(&pmc_mutex);
	/* A process whose first thread has exited goes by the next. */
	pmc_reap();
	pmc_for_each_context(ctx, view->viewed) {
		const struct pmc_task *task = ctx->task;

		if (nr < max && task->process_node.prev == &task->process->tasks &&
		    pmc_pid_nr(task->process->tgid, view->holder.pid_ns))
			list[nr++].tsk = get_task_struct(task->base.tsk);
	}
	return nr;
}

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
			 * An exiting task is refused to all, and keeps its last
			 * answer.  An exec by any thread fails one of the tests,
			 * or else its probe is still to come.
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
 * Context: Takes pmc_mutex, but asks without it: an exec can keep us waiting.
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

	/* Under no lock: the caller's memory cgroup can make it wait for seconds. */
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

/* Updates the counts that @view shows, and interrupts no CPU for the others. */
void pmc_view_collect(const struct pmc_lease *view)
{
	const struct pmc_context *ctx;

	lockdep_assert_held(&pmc_mutex);
	pmc_for_each_context(ctx, view->viewed)
		if (pmc_view_shows(view, ctx))
			pmc_context_collect(ctx);
}

/* Finds @view a bit in the contexts of @viewed, and clears it of its last use. */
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

	/* Parents come before their children, so a fork cannot bring it back. */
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
 * Context: Under pmc_mutex.
 * Return: 0, -ENOENT, -EDQUOT or -ENOMEM.
 */
int pmc_view_open(struct pmc_lease *view, struct pmc_lease_request *req)
{
	struct pmc_lease *viewed = pmc_lease_find(req->viewed);
	unsigned int i;
	size_t size;
	int err;

	if (!viewed || viewed->target != PMC_TARGET_ALL_TASKS)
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

	/* It is taken inside the viewed lease's, so lockdep must tell them apart. */
	mutex_init(&view->mutex);
	view->members.closed = true;
	view->viewed = viewed;
	for (i = 0; i < viewed->meter.nr_events; i++)
		view->meter.nr_events += pmc_view_has_event(view, viewed, i);
	/* Tasks that have exited already are none of its business. */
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

/* Gives @view what is wrong with the viewed lease.  Under pmc_mutex alone. */
void pmc_view_update_status(struct pmc_lease *view)
{
	pmc_blame_assign();
	atomic_or(atomic_read(&view->viewed->meter.status) & PMC_STATUS_INEXACT, &view->meter.status);
}

/* At its release, or the viewed lease's end.  Its queue can still be read. */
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
