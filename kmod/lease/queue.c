// SPDX-License-Identifier: GPL-2.0
/*
 * The rows that wait to be read: those of tasks that have exited or changed
 * cgroup.  reap.c queues them, and read.c hands them out.  A "reader" here is
 * whatever has a queue: a lease, or a view of one.
 *
 * A lease queues the very contexts of its own exited tasks.  Every other row is
 * queued as a finished record, a struct pmc_copy: after a move the context goes
 * on counting, and for a view it belongs to another lease.
 */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "base/holder.h"
#include "base/locks.h"
#include "base/memory.h"
#include "count/context.h"
#include "lease/lease.h"
#include "lease/queue.h"
#include "lease/read.h"
#include "lease/record.h"
#include "lease/view.h"

static size_t pmc_copy_size(const struct pmc_lease *reader)
{
	return offsetof(struct pmc_copy, record) + pmc_full_record_size(reader, true);
}

/**
 * pmc_reader_export() - fill in a context's row as one of its readers sees it
 * @reader: the context's lease, or a view of that lease
 * @ctx: the context, or the copy of it that a move made
 * @rec: zeroed, and of the size that @reader's events need
 * @spreads: whether @rec has room for spreads, and is to get them
 *
 * Context: Under the mutex of the context's lease; for a view, pmc_mutex too.
 */
void pmc_reader_export(const struct pmc_lease *reader, const struct pmc_context *ctx,
		       struct pmc_record *rec, bool spreads)
{
	if (pmc_lease_is_view(reader))
		pmc_view_export(reader, ctx, rec, spreads);
	else
		pmc_context_export(ctx, rec, spreads);
	if (reader->flags & PMC_LEASE_MOVES)
		rec->row.cgroup = READ_ONCE(ctx->row.cgroup);
}

/*
 * Returns NULL if the queue is full, or the reader's holder can have no more
 * memory.
 */
static struct pmc_copy *pmc_copy_create(struct pmc_lease *reader)
{
	struct mem_cgroup *memcg;
	struct pmc_copy *copy;

	if (reader->queue.nr >= reader->queue.max ||
	    !pmc_holder_charge(&reader->holder, pmc_copy_size(reader)))
		return NULL;
	memcg = set_active_memcg(reader->holder.memcg);
	copy = pmc_alloc(pmc_copy_size(reader), PMC_GFP_LOCKED);
	set_active_memcg(memcg);
	if (!copy)
		pmc_holder_uncharge(&reader->holder, pmc_copy_size(reader));
	return copy;
}

/**
 * pmc_queue_copy() - queue a row for one reader, or count it as lost
 * @reader: a lease or a view.  It gets a move's row only if it has
 *	PMC_LEASE_MOVES
 * @ctx: a context whose task has exited, or the copy that a move made
 *
 * Context: Under pmc_mutex, and the mutexes of @ctx's lease and of @reader.
 */
void pmc_queue_copy(struct pmc_lease *reader, const struct pmc_context *ctx)
{
	struct pmc_copy *copy;

	lockdep_assert_held(&reader->mutex);
	if ((ctx->row.status & PMC_STATUS_MOVED) && !(reader->flags & PMC_LEASE_MOVES))
		return;
	copy = pmc_copy_create(reader);
	if (!copy) {
		reader->queue.nr_lost++;
		return;
	}
	pmc_reader_export(reader, ctx, &copy->record, true);
	list_add_tail(&copy->node, &reader->queue.copies);
	WRITE_ONCE(reader->queue.nr, reader->queue.nr + 1);
	if (pmc_lease_poll(reader))
		wake_up_interruptible(&reader->wait);
}

/**
 * pmc_queue_for_views() - queue a row for each view that may see it
 * @ctx: a context whose task has exited, or the copy that a move made
 *
 * Context: Under pmc_mutex and the mutex of @ctx's lease.  Takes each view's.
 */
void pmc_queue_for_views(const struct pmc_context *ctx)
{
	struct pmc_lease *view;

	lockdep_assert_held(&pmc_mutex);
	list_for_each_entry(view, &pmc_context_lease(ctx)->views, node) {
		if (!pmc_view_shows(view, ctx))
			continue;
		mutex_lock(&view->mutex);
		pmc_queue_copy(view, ctx);
		mutex_unlock(&view->mutex);
	}
}

/**
 * pmc_copies_destroy() - free a list of queued rows, and uncharge them
 * @reader: the lease or view that they were queued for
 * @copies: a list of struct pmc_copy that nobody else can reach; left empty
 *
 * Context: Process context.  Takes no lock.
 */
void pmc_copies_destroy(struct pmc_lease *reader, struct list_head *copies)
{
	struct pmc_copy *copy, *next;

	list_for_each_entry_safe(copy, next, copies, node) {
		pmc_holder_uncharge(&reader->holder, pmc_copy_size(reader));
		kfree(copy);
	}
	INIT_LIST_HEAD(copies);
}

/**
 * pmc_moves_count_missed() - count the moves that task/move.c could not copy as lost rows
 * @reader: @lease or a view of it.  It has lost none unless it has
 *	PMC_LEASE_MOVES
 * @lease: the lease whose tasks have moved
 *
 * Context: Under @reader's mutex.  A read calls this after filling in its rows.
 */
void pmc_moves_count_missed(struct pmc_lease *reader, const struct pmc_lease *lease)
{
	u64 missed = READ_ONCE(lease->members.nr_missed_moves);

	lockdep_assert_held(&reader->mutex);
	if (reader->flags & PMC_LEASE_MOVES)
		reader->queue.nr_lost += missed - reader->queue.nr_missed_before;
	reader->queue.nr_missed_before = missed;
}
