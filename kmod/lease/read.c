// SPDX-License-Identifier: GPL-2.0
/*
 * PMC_IOC_READ, for iface/device.c: a lease's total, the calling thread's row,
 * or every row.  Records are built in kernel memory under the lease's mutex,
 * and copied out under no lock.  iface/own.h has a short cut for the thread's
 * row.
 */
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/locks.h"
#include "count/context.h"
#include "count/meter.h"
#include "count/update.h"
#include "lease/blame.h"
#include "lease/lease.h"
#include "lease/queue.h"
#include "lease/read.h"
#include "lease/reap.h"
#include "lease/record.h"
#include "lease/view.h"
#include "task/move.h"
#include "task/task.h"

/* The sizes that these structs had in the first release of the ABI. */
#define PMC_ROW_MIN_SIZE	offsetofend(struct pmc_row, faults)
#define PMC_VALUE_MIN_SIZE	offsetofend(struct pmc_value, time_running)
#define PMC_SPREAD_MIN_SIZE	offsetofend(struct pmc_spread, tt)

/* A single record of up to this many events is built on the stack. */
#define PMC_STACK_EVENTS	8

static size_t pmc_user_record_size(const struct pmc_lease *lease,
				   const struct pmc_read_request *req)
{
	return req->row_size + lease->meter.nr_events * (req->value_size + req->spread_size);
}

/**
 * pmc_put_struct() - write the next element of an array in user space
 * @to: where to write; advanced past the element
 * @user_size: the size of the user's elements, which may be another release's
 * @from: the struct, which is cut short or padded with zeroes to fit
 * @size: its size
 *
 * Context: May fault and sleep, so under no lock of ours.
 * Return: 0 or -EFAULT.
 */
int pmc_put_struct(char __user **to, size_t user_size, const void *from, size_t size)
{
	size = min(size, user_size);
	if (copy_to_user(*to, from, size) || clear_user(*to + size, user_size - size))
		return -EFAULT;
	*to += user_size;
	return 0;
}

/*
 * Marks @nr records of @size bytes if the lease has been disturbed.  This must
 * follow the taking of the counts, or a foreign write could come between the
 * check and the counts, and go unreported.
 */
static void pmc_mark_disturbed(const struct pmc_lease *lease, void *records,
			       unsigned int nr, size_t size)
{
	pmc_blame_flush();
	if (unlikely(atomic_read(&lease->meter.status) & PMC_STATUS_DISTURBED))
		for (; nr--; records += size)
			((struct pmc_record *)records)->row.status |= PMC_STATUS_DISTURBED;
}

/* Copies the records to the user's buffer, in the sizes that the request gives. */
static int pmc_put_records(const struct pmc_lease *lease,
			   const struct pmc_read_request *req, void *records)
{
	char __user *to = u64_to_user_ptr(req->buffer);
	size_t size = pmc_full_record_size(lease, req->spread_size);
	unsigned int n, i;
	int err = 0;

	pmc_mark_disturbed(lease, records, req->out_nr_records, size);
	if (likely(req->row_size == sizeof(struct pmc_row) &&
		   req->value_size == sizeof(struct pmc_value) &&
		   (!req->spread_size || req->spread_size == sizeof(struct pmc_spread))))
		return copy_to_user(to, records, req->out_nr_records * size) ? -EFAULT : 0;

	for (n = 0; n < req->out_nr_records && !err; n++) {
		const struct pmc_record *rec = records + n * size;
		const struct pmc_spread *spreads = (void *)&rec->values[lease->meter.nr_events];

		err = pmc_put_struct(&to, req->row_size, &rec->row, sizeof(rec->row));
		for (i = 0; i < lease->meter.nr_events && !err; i++)
			err = pmc_put_struct(&to, req->value_size, &rec->values[i],
					     sizeof(rec->values[i]));
		for (i = 0; req->spread_size && i < lease->meter.nr_events && !err; i++)
			err = pmc_put_struct(&to, req->spread_size, &spreads[i],
					     sizeof(spreads[i]));
	}
	return err;
}

/*
 * Writes the out_ fields even after a failure.  Returns @err, or else its own
 * error.
 */
static int pmc_read_reply(const struct pmc_read_request *req,
			  struct pmc_read_request __user *user, int err)
{
	if (put_user(req->out_nr_records, &user->out_nr_records) ||
	    put_user(req->out_lost, &user->out_lost))
		return err ?: -EFAULT;
	return err;
}

/* Begins the total with the lease's status and the counts of its reaped tasks. */
static void pmc_total_begin(const struct pmc_lease *lease, struct pmc_record *total,
			    bool spreads)
{
	total->row.cpu = -1;
	total->row.status = atomic_read(&lease->meter.status);
	pmc_context_tally(lease->exited_sum, total, spreads);
}

static int pmc_read_total(struct pmc_lease *lease, struct pmc_record *total, bool spreads)
{
	const struct pmc_context *ctx;

	pmc_total_begin(lease, total, spreads);
	pmc_for_each_context(ctx, lease)
		pmc_context_tally(ctx, total, spreads);
	return 0;
}

static int pmc_read_thread(struct pmc_lease *lease, struct pmc_record *rec, bool spreads)
{
	const struct pmc_context *ctx, *own = pmc_task_context(current, &lease->meter);
	pid_t tid;

	/* An ended lease has left its tasks, so find the context by thread id. */
	if (unlikely(pmc_lease_ended(lease))) {
		tid = task_pid_nr_ns(current, lease->holder.pid_ns);
		pmc_for_each_context(ctx, lease)
			if (tid && ctx->row.tid == tid)
				own = ctx;
	}
	if (!own)
		return -ENOENT;
	pmc_context_export(own, rec, spreads);
	return 0;
}

/* Serves PMC_READ_TOTAL and PMC_READ_THREAD, which return one record. */
static int pmc_read_one(struct pmc_lease *lease, struct pmc_read_request *req)
{
	u64 small[(sizeof(struct pmc_record) +
		   PMC_STACK_EVENTS * sizeof(struct pmc_value)) / sizeof(u64)] = {};
	size_t size = pmc_full_record_size(lease, req->spread_size);
	struct pmc_record *rec = (void *)small;
	int err;

	req->out_nr_records = 1;
	if (req->buffer_size < pmc_user_record_size(lease, req))
		return -ENOSPC;
	if (size > sizeof(small))
		rec = kzalloc(size, GFP_KERNEL_ACCOUNT);
	if (!rec)
		return -ENOMEM;

	err = mutex_lock_killable(&lease->mutex);
	if (!err) {
		req->out_lost = lease->queue.nr_lost;
		err = req->scope == PMC_READ_THREAD ?
		      pmc_read_thread(lease, rec, req->spread_size) :
		      pmc_read_total(lease, rec, req->spread_size);
		mutex_unlock(&lease->mutex);
	}

	if (!err)
		err = pmc_put_records(lease, req, rec);
	if (rec != (void *)small)
		kfree(rec);
	return err;
}

/* The state of one PMC_READ_ROWS, private to the task that is reading. */
struct pmc_reading {
	struct pmc_lease *reader;	/* a lease or a view */
	struct pmc_read_request *req;
	size_t size;			/* of a record */
	void *records;			/* the first is the total */
	unsigned int nr, capacity;	/* records filled in, and allocated */

	/* Taken from the reader's queue, and put back if they cannot be delivered. */
	struct list_head copies, exited;
	unsigned int nr_queued;
};

static struct pmc_record *pmc_reading_next(struct pmc_reading *reading)
{
	return reading->records + reading->nr++ * reading->size;
}

/*
 * Fills in the queued rows, and takes them off the queue.  The copies go first,
 * so that a task's moves come before its exit.  A view has both kinds of row
 * among its copies, in that order already.
 */
static void pmc_reading_take_queue(struct pmc_reading *reading)
{
	struct pmc_lease *reader = reading->reader;
	const struct pmc_context *ctx;
	const struct pmc_copy *copy;

	list_for_each_entry(copy, &reader->queue.copies, node) {
		struct pmc_record *rec = pmc_reading_next(reading);

		memcpy((void *)rec, (const void *)copy + offsetof(struct pmc_copy, record),
		       reading->size);
		rec->row.status |= pmc_meter_shared_status(&reader->meter);
	}
	list_for_each_entry(ctx, &reader->queue.exited, lease_node)
		pmc_context_export(ctx, pmc_reading_next(reading), reading->req->spread_size);

	list_splice_init(&reader->queue.copies, &reading->copies);
	list_splice_init(&reader->queue.exited, &reading->exited);
	reading->nr_queued = reader->queue.nr;
	WRITE_ONCE(reader->queue.nr, 0);
}

/*
 * Fills in the row of a task or CPU that is still a member.  If the task has a
 * move that is not queued yet, the row shows the counts up to that move, so
 * that none go to the wrong cgroup.
 */
static struct pmc_record *pmc_reading_add_live(struct pmc_reading *reading,
					       const struct pmc_context *ctx)
{
	struct pmc_record *rec = pmc_reading_next(reading);
	const struct pmc_lease *reader = reading->reader;
	bool spreads = reading->req->spread_size;
	const struct pmc_context *earlier;

	lockdep_assert_held(&pmc_context_lease(ctx)->mutex);
	pmc_reader_export(reader, ctx, rec, spreads);
	if (!(reader->flags & PMC_LEASE_MOVES))
		return rec;
	earlier = pmc_move_pending(ctx, &rec->row.cgroup);
	if (earlier) {
		memset(rec, 0, reading->size);
		pmc_reader_export(reader, earlier, rec, spreads);
	}
	return rec;
}

/*
 * Allocates somewhat more than @nr records, but no more than the user's buffer
 * takes.  No lock may be held, since the caller's memory cgroup can make the
 * allocation wait for seconds.
 */
static int pmc_reading_make_room(struct pmc_reading *reading, unsigned int nr)
{
	const struct pmc_read_request *req = reading->req;

	reading->capacity = min_t(size_t, nr + nr / 8 + 8,
				  req->buffer_size / pmc_user_record_size(reading->reader, req));
	kvfree(reading->records);
	reading->records = kvcalloc(reading->capacity, reading->size,
				    GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	return reading->records ? 0 : -ENOMEM;
}

/*
 * Reserves the first record for the total, and fills in the queued rows.  Takes
 * nothing unless @nr_live more rows will fit too: returns -ENOSPC if the user's
 * buffer is too small for that, or -EAGAIN if only ours is.
 */
static int pmc_reading_begin(struct pmc_reading *reading, unsigned int nr_live)
{
	struct pmc_lease *reader = reading->reader;
	struct pmc_read_request *req = reading->req;

	lockdep_assert_held(&reader->mutex);
	req->out_nr_records = 1 + reader->queue.nr + nr_live;
	req->out_lost = reader->queue.nr_lost;
	if (req->buffer_size < req->out_nr_records * pmc_user_record_size(reader, req))
		return -ENOSPC;
	if (req->out_nr_records > reading->capacity)
		return -EAGAIN;
	pmc_reading_next(reading)->row.cpu = -1;
	pmc_reading_take_queue(reading);
	return 0;
}

/* A task that was born after the rows were counted is left for the next read. */
static bool pmc_reading_is_full(const struct pmc_reading *reading)
{
	return reading->nr == reading->req->out_nr_records;
}

static int pmc_fill_from_lease(struct pmc_reading *reading)
{
	struct pmc_lease *lease = reading->reader;
	bool spreads = reading->req->spread_size;
	const struct pmc_context *ctx;
	struct pmc_record *rec;
	int err;

	/* Reap first: a task that the user has waited for must show as exited. */
	if (mutex_lock_killable(&pmc_mutex))
		return -EINTR;
	pmc_reap();
	mutex_unlock(&pmc_mutex);

	if (mutex_lock_killable(&lease->mutex))
		return -EINTR;
	err = pmc_reading_begin(reading, READ_ONCE(lease->members.nr));
	if (err)
		goto out;
	pmc_total_begin(lease, reading->records, spreads);
	pmc_for_each_context(ctx, lease) {
		if (pmc_reading_is_full(reading))
			break;
		rec = pmc_reading_add_live(reading, ctx);
		pmc_record_add(lease, reading->records, rec, spreads);
		/* A task that is outside the lease's cgroups is only in the total. */
		if (lease->meter.cgroups && !rec->row.cgroup) {
			memset((void *)rec, 0, reading->size);
			reading->nr--;
		}
	}
	pmc_moves_count_missed(lease, lease);
	reading->req->out_lost = lease->queue.nr_lost;
out:
	mutex_unlock(&lease->mutex);
	return err;
}

/* Fills in the rows of a view whose lease is still in force.  Under pmc_mutex. */
static int pmc_fill_from_viewed(struct pmc_reading *reading, struct pmc_lease *viewed)
{
	struct pmc_lease *view = reading->reader;
	const struct pmc_context *ctx;
	unsigned int nr_live;
	int err;

	if (pmc_lease_is_stuck(viewed))
		return -ETIMEDOUT;
	pmc_view_collect(view);
	pmc_reap();

	mutex_lock(&viewed->mutex);
	mutex_lock(&view->mutex);
	raw_spin_lock_irq(&pmc_task_lock);
	nr_live = viewed->members.nr;
	view->members.last_row_id = viewed->members.last_row_id;
	raw_spin_unlock_irq(&pmc_task_lock);

	err = pmc_reading_begin(reading, nr_live);
	pmc_for_each_context(ctx, viewed) {
		if (err || pmc_reading_is_full(reading))
			break;
		if (pmc_view_shows(view, ctx))
			pmc_reading_add_live(reading, ctx);
	}
	pmc_moves_count_missed(view, viewed);
	reading->req->out_lost = view->queue.nr_lost;
	mutex_unlock(&view->mutex);
	mutex_unlock(&viewed->mutex);
	/* This must follow the counts, for the reason given at pmc_mark_disturbed(). */
	pmc_view_update_status(view);
	return err;
}

/* A view's total has no counts: only its status, and the highest row id so far. */
static int pmc_fill_from_view(struct pmc_reading *reading)
{
	struct pmc_lease *view = reading->reader;
	struct pmc_row *total;
	int err;

	if (mutex_lock_killable(&pmc_mutex))
		return -EINTR;
	if (view->viewed) {
		err = pmc_fill_from_viewed(reading, view->viewed);
	} else {
		mutex_lock(&view->mutex);
		err = pmc_reading_begin(reading, 0);
		mutex_unlock(&view->mutex);
	}
	if (!err) {
		total = reading->records;
		total->id = view->members.last_row_id;
		total->status = atomic_read(&view->meter.status);
	}
	mutex_unlock(&pmc_mutex);
	return err;
}

/* Guesses the number of rows without a lock, and tries again if there are more. */
static int pmc_fill(struct pmc_reading *reading)
{
	struct pmc_lease *reader = reading->reader;
	bool is_view = pmc_lease_is_view(reader);
	int err = is_view ? pmc_view_inspect(reader) : 0;
	unsigned int nr = READ_ONCE(reader->queue.nr) +
			  (is_view ? READ_ONCE(reader->nr_viewed) : READ_ONCE(reader->members.nr));

	if (err)
		return err;
	do {
		err = pmc_reading_make_room(reading, nr);
		if (!err)
			err = is_view ? pmc_fill_from_view(reading) : pmc_fill_from_lease(reading);
		nr = reading->req->out_nr_records;
	} while (err == -EAGAIN);
	return err;
}

static int pmc_read_rows(struct pmc_lease *lease, struct pmc_read_request *req,
			 struct pmc_read_request __user *user)
{
	struct pmc_reading reading = {
		.reader = lease,
		.req = req,
		.size = pmc_full_record_size(lease, req->spread_size),
		.copies = LIST_HEAD_INIT(reading.copies),
		.exited = LIST_HEAD_INIT(reading.exited),
	};
	int err;

	err = pmc_fill(&reading);
	if (err) {
		kvfree(reading.records);
		return pmc_read_reply(req, user, err);
	}

	/* Free the queued rows only once the user has both them and their number. */
	req->out_nr_records = reading.nr;
	err = pmc_read_reply(req, user, pmc_put_records(lease, req, reading.records));
	kvfree(reading.records);
	if (!err) {
		pmc_copies_destroy(lease, &reading.copies);
		pmc_context_destroy_all(&reading.exited);
		return 0;
	}

	mutex_lock(&lease->mutex);
	list_splice(&reading.copies, &lease->queue.copies);
	list_splice(&reading.exited, &lease->queue.exited);
	WRITE_ONCE(lease->queue.nr, lease->queue.nr + reading.nr_queued);
	mutex_unlock(&lease->mutex);
	wake_up_interruptible(&lease->wait);
	return err;
}

/*
 * Brings the counts up to date.  A thread that asks only for its own row
 * interrupts no other CPU.
 */
static void pmc_read_collect(struct pmc_lease *lease, u32 scope)
{
	const struct pmc_context *ctx;

	if (scope == PMC_READ_THREAD) {
		rcu_read_lock();
		ctx = pmc_task_context(current, &lease->meter);
		if (ctx)
			pmc_context_collect(ctx);
		rcu_read_unlock();
	} else if (!pmc_lease_ended(lease)) {
		pmc_meter_collect(&lease->meter);
	}
}

/**
 * pmc_lease_read() - serve PMC_IOC_READ
 * @lease: a lease or a view, which may have ended
 * @req: the request, in kernel memory
 * @user: the original of @req, whose out_ fields are written here
 *
 * Context: May sleep.  Takes pmc_mutex and the lease's mutex, and interrupts
 * the CPUs where the lease is counting.
 * Return: 0, -ENOSPC if the buffer is too small, -ENOENT if the calling thread
 * has no row, -ETIMEDOUT if a viewed lease is stuck; -EINVAL, -E2BIG or
 * -EOPNOTSUPP for a bad request; -EFAULT, -ENOMEM or -EINTR.
 */
int pmc_lease_read(struct pmc_lease *lease, struct pmc_read_request *req,
		   struct pmc_read_request __user *user)
{
	if (req->scope > PMC_READ_ROWS)
		return -EOPNOTSUPP;
	if (req->row_size < PMC_ROW_MIN_SIZE || req->value_size < PMC_VALUE_MIN_SIZE ||
	    (req->spread_size && req->spread_size < PMC_SPREAD_MIN_SIZE) || req->reserved)
		return -EINVAL;
	if (max3(req->row_size, req->value_size, req->spread_size) > PAGE_SIZE)
		return -E2BIG;
	if (pmc_lease_is_view(lease))
		return req->scope == PMC_READ_ROWS ? pmc_read_rows(lease, req, user) : -EINVAL;

	pmc_read_collect(lease, req->scope);
	if (req->scope == PMC_READ_ROWS)
		return pmc_read_rows(lease, req, user);
	return pmc_read_reply(req, user, pmc_read_one(lease, req));
}

/**
 * pmc_lease_poll() - get the poll events of a lease, apart from those of its rings
 * @lease: a lease or a view
 *
 * Context: Any.  Takes no lock.
 * Return: EPOLLPRI if the queue is at least half full, and EPOLLHUP if the
 * lease has ended or its last task has been reaped.
 */
__poll_t pmc_lease_poll(const struct pmc_lease *lease)
{
	unsigned int nr_queued = READ_ONCE(lease->queue.nr);
	__poll_t events = 0;

	if (nr_queued && 2 * nr_queued >= lease->queue.max)
		events |= EPOLLPRI;
	if (pmc_lease_ended(lease) || (!READ_ONCE(lease->members.nr) && !pmc_lease_is_view(lease)))
		events |= EPOLLHUP;
	return events;
}
