// SPDX-License-Identifier: GPL-2.0
/* Reading a lease by ioctl: its total, the caller's row, or every row. */
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "cpu.h"

/* Of the first release. */
#define PMC_ROW_MIN_SIZE	offsetofend(struct pmc_row, faults)
#define PMC_VALUE_MIN_SIZE	offsetofend(struct pmc_value, time_running)
#define PMC_SPREAD_MIN_SIZE	offsetofend(struct pmc_spread, tt)

/* A record of this many events needs no allocation. */
#define PMC_STACK_EVENTS	8

static size_t pmc_user_record_size(const struct pmc_lease *lease,
				   const struct pmc_read_request *req)
{
	return req->row_size + lease->nr_events * (req->value_size + req->spread_size);
}

static size_t pmc_full_record_size(const struct pmc_lease *lease, bool spreads)
{
	return pmc_record_size(lease) + spreads * lease->nr_events * sizeof(struct pmc_spread);
}

/* Writes an array's next element, which may be of another release's size. */
int pmc_put_struct(char __user **to, size_t user_size, const void *from, size_t size)
{
	size = min(size, user_size);
	if (copy_to_user(*to, from, size) || clear_user(*to + size, user_size - size))
		return -EFAULT;
	*to += user_size;
	return 0;
}

/* Only once the counts are taken is it known that no foreign write came first. */
static void pmc_vet_records(const struct pmc_lease *lease, void *records,
			    unsigned int nr, size_t size)
{
	pmc_tamper_flush();
	if (unlikely(atomic_read(&lease->status) & PMC_STATUS_DISTURBED))
		for (; nr--; records += size)
			((struct pmc_record *)records)->row.status |= PMC_STATUS_DISTURBED;
}

static int pmc_put_records(const struct pmc_lease *lease,
			   const struct pmc_read_request *req, void *records)
{
	char __user *to = u64_to_user_ptr(req->buffer);
	size_t size = pmc_full_record_size(lease, req->spread_size);
	unsigned int n, i;
	int err = 0;

	pmc_vet_records(lease, records, req->out_nr_records, size);
	if (likely(req->row_size == sizeof(struct pmc_row) &&
		   req->value_size == sizeof(struct pmc_value) &&
		   (!req->spread_size || req->spread_size == sizeof(struct pmc_spread))))
		return copy_to_user(to, records, req->out_nr_records * size) ? -EFAULT : 0;

	for (n = 0; n < req->out_nr_records && !err; n++) {
		const struct pmc_record *rec = records + n * size;
		const struct pmc_spread *spreads = (void *)&rec->values[lease->nr_events];

		err = pmc_put_struct(&to, req->row_size, &rec->row, sizeof(rec->row));
		for (i = 0; i < lease->nr_events && !err; i++)
			err = pmc_put_struct(&to, req->value_size, &rec->values[i],
					     sizeof(rec->values[i]));
		for (i = 0; req->spread_size && i < lease->nr_events && !err; i++)
			err = pmc_put_struct(&to, req->spread_size, &spreads[i],
					     sizeof(spreads[i]));
	}
	return err;
}

/* Whatever the outcome, which is @err so far. */
static int pmc_read_reply(const struct pmc_read_request *req,
			  struct pmc_read_request __user *user, int err)
{
	if (put_user(req->out_nr_records, &user->out_nr_records) ||
	    put_user(req->out_lost, &user->out_lost))
		return err ?: -EFAULT;
	return err;
}

/* Begins the total with all that is not in a live context. */
static void pmc_total_begin(const struct pmc_lease *lease, struct pmc_record *total,
			    bool spreads)
{
	total->row.cpu = -1;
	total->row.status = atomic_read(&lease->status);
	pmc_context_tally(lease->departed, total, spreads);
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
	const struct pmc_context *ctx, *own = pmc_task_context(current, lease);
	pid_t tid;

	if (unlikely(pmc_lease_ended(lease))) {
		tid = task_pid_nr_ns(current, lease->pid_ns);
		pmc_for_each_context(ctx, lease)
			if (tid && ctx->row.tid == tid)
				own = ctx;
	}
	if (!own)
		return -ENOENT;
	pmc_context_export(own, rec, spreads);
	return 0;
}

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

	mutex_lock(&lease->mutex);
	req->out_lost = lease->nr_lost;
	err = req->scope == PMC_READ_THREAD ? pmc_read_thread(lease, rec, req->spread_size) :
					      pmc_read_total(lease, rec, req->spread_size);
	mutex_unlock(&lease->mutex);

	if (!err)
		err = pmc_put_records(lease, req, rec);
	if (rec != (void *)small)
		kfree(rec);
	return err;
}

/* Stops at @max records: a task born since they were counted waits its turn. */
static unsigned int pmc_fill_rows(struct pmc_lease *lease, void *records,
				  unsigned int max, bool spreads)
{
	size_t size = pmc_full_record_size(lease, spreads);
	const struct pmc_context *ctx;
	unsigned int nr = 1;

	pmc_total_begin(lease, records, spreads);
	list_for_each_entry(ctx, &lease->exited, lease_node)
		pmc_context_export(ctx, records + nr++ * size, spreads);

	pmc_for_each_context(ctx, lease) {
		struct pmc_record *rec = records + nr * size;

		if (nr == max)
			break;
		pmc_context_export(ctx, rec, spreads);
		pmc_record_add(lease, records, rec, spreads);
		nr++;
	}
	return nr;
}

static int pmc_read_rows(struct pmc_lease *lease, struct pmc_read_request *req,
			 struct pmc_read_request __user *user)
{
	unsigned int nr_exited = 0, max;
	void *records = NULL;
	LIST_HEAD(exited);
	int err = 0;

	/* So that a task that has been waited for is seen to have exited. */
	mutex_lock(&pmc_mutex);
	pmc_reap();
	mutex_unlock(&pmc_mutex);

	mutex_lock(&lease->mutex);
	max = 1 + lease->nr_exited + READ_ONCE(lease->nr_members);
	req->out_nr_records = max;
	req->out_lost = lease->nr_lost;
	if (req->buffer_size < max * pmc_user_record_size(lease, req)) {
		err = -ENOSPC;
	} else {
		records = kvcalloc(max, pmc_full_record_size(lease, req->spread_size),
				   GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		err = records ? 0 : -ENOMEM;
	}
	if (!err) {
		req->out_nr_records = pmc_fill_rows(lease, records, max, req->spread_size);
		list_splice_init(&lease->exited, &exited);
		swap(nr_exited, lease->nr_exited);
	}
	mutex_unlock(&lease->mutex);
	if (err)
		return pmc_read_reply(req, user, err);

	/* The rows are consumed only once the caller has been told of them. */
	err = pmc_read_reply(req, user, pmc_put_records(lease, req, records));
	kvfree(records);
	if (!err) {
		pmc_context_destroy_all(&exited);
		return 0;
	}

	mutex_lock(&lease->mutex);
	list_splice(&exited, &lease->exited);
	lease->nr_exited += nr_exited;
	mutex_unlock(&lease->mutex);
	wake_up_interruptible(&lease->wait);
	return err;
}

/* A thread that asks only about itself interrupts no other. */
static void pmc_read_collect(struct pmc_lease *lease, u32 scope)
{
	const struct pmc_context *ctx;

	if (scope == PMC_READ_THREAD) {
		rcu_read_lock();
		ctx = pmc_task_context(current, lease);
		if (ctx)
			pmc_context_collect(ctx);
		rcu_read_unlock();
	} else if (!pmc_lease_ended(lease)) {
		pmc_lease_collect(lease);
	}
}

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

	pmc_read_collect(lease, req->scope);
	if (req->scope == PMC_READ_ROWS)
		return pmc_read_rows(lease, req, user);
	return pmc_read_reply(req, user, pmc_read_one(lease, req));
}

__poll_t pmc_lease_poll(const struct pmc_lease *lease)
{
	unsigned int nr_exited = READ_ONCE(lease->nr_exited);
	__poll_t events = 0;

	if (nr_exited && 2 * nr_exited >= lease->max_exited)
		events |= EPOLLPRI;
	if (pmc_lease_ended(lease) || !READ_ONCE(lease->nr_members))
		events |= EPOLLHUP;
	return events;
}
