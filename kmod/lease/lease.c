// SPDX-License-Identifier: GPL-2.0
/*
 * Starting, stopping, listing and ending leases, mostly on behalf of the ioctls
 * in iface/device.c.  admit.c grants them, and read.c reads them.
 */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "base/holder.h"
#include "base/locks.h"
#include "base/wait.h"
#include "count/context.h"
#include "count/meter.h"
#include "count/program.h"
#include "count/update.h"
#include "lease/announce.h"
#include "lease/attach.h"
#include "lease/blame.h"
#include "lease/lease.h"
#include "lease/reap.h"
#include "lease/request.h"
#include "lease/view.h"
#include "owner/owner.h"
#include "tenant/tenant.h"

LIST_HEAD(pmc_leases);

/* The number of leases in force.  Written under pmc_mutex, and read without it. */
static unsigned int pmc_nr_leases;

/*
 * Nonzero if some lease in force may have been abandoned, which saves searching
 * the list at every grant.  Set without a lock, and cleared under pmc_mutex.
 */
static atomic_t pmc_any_abandoned;

/* Has every CPU run the selected set, or stop.  Fails only if the lease is closed. */
static int pmc_lease_run(struct pmc_lease *lease, bool run)
{
	const struct pmc_program *set = run ? lease->selected : NULL;

	lockdep_assert_held(&lease->mutex);
	if (lease->members.closed)
		return -ESHUTDOWN;
	if (lease->meter.running != set) {
		WRITE_ONCE(lease->meter.running, set);
		pmc_meter_apply(&lease->meter);
	}
	return 0;
}

/*
 * Returns @err.  An error tells the user that the lease has ended, so first
 * wait until that is wholly true: whoever is ending it holds pmc_mutex until
 * then.
 */
static int pmc_lease_await_end(int err)
{
	if (err && !mutex_lock_killable(&pmc_mutex))
		mutex_unlock(&pmc_mutex);
	return err;
}

/**
 * pmc_lease_set_running() - start or stop a lease, on every CPU
 * @lease: the lease
 * @run: true to start its selected set, false to stop
 *
 * Context: May sleep.  Takes the lease's mutex, and after a failure pmc_mutex.
 * Return: 0, -EINTR, or -ESHUTDOWN if the lease has ended or is a view.
 */
int pmc_lease_set_running(struct pmc_lease *lease, bool run)
{
	int err;

	if (mutex_lock_killable(&lease->mutex))
		return -EINTR;
	err = pmc_lease_run(lease, run);
	mutex_unlock(&lease->mutex);
	return pmc_lease_await_end(err);
}

/**
 * pmc_lease_select() - choose the event set that counts
 * @lease: the lease
 * @set: the number of the set
 * @start: also start the lease, if it is stopped
 *
 * Context: May sleep.  Takes the lease's mutex, and after a failure pmc_mutex.
 * Return: 0, -EINVAL if the lease rotates, -ENOENT if it has no such set,
 * -ESHUTDOWN if it has ended, or -EINTR.
 */
int pmc_lease_select(struct pmc_lease *lease, unsigned int set, bool start)
{
	int err;

	if (lease->flags & PMC_LEASE_ROTATE)
		return -EINVAL;
	if (set >= lease->meter.nr_sets)
		return -ENOENT;

	if (mutex_lock_killable(&lease->mutex))
		return -EINTR;
	if (!lease->members.closed)
		lease->selected = pmc_meter_set(&lease->meter, set);
	err = pmc_lease_run(lease, start || lease->meter.running);
	mutex_unlock(&lease->mutex);
	return pmc_lease_await_end(err);
}

/**
 * pmc_lock_for_lease() - take pmc_mutex, as patiently as a lease allows
 * @flags: the lease's PMC_LEASE_*
 * @deadline: when to give up, in jiffies; applies only with PMC_LEASE_PROMPT
 *
 * A wait with a deadline has to poll the mutex, and could lose to those who
 * queue for it every time.  So only a lease that asked for a deadline gets one.
 *
 * Context: May sleep.
 * Return: 0 with the mutex held, -EINTR at a fatal signal, or -ETIMEDOUT.
 */
int pmc_lock_for_lease(u32 flags, unsigned long deadline)
{
	return flags & PMC_LEASE_PROMPT ? pmc_lock_until(&pmc_mutex, deadline) :
					  mutex_lock_killable(&pmc_mutex);
}

/**
 * pmc_lease_is_stuck() - test whether a lease's mutex is held for too long
 * @lease: the lease
 *
 * The task that holds the mutex may be starved of the CPU.  To wait for it
 * under pmc_mutex would then hold up everybody, so callers ask here first.
 *
 * Context: Under pmc_mutex.  Sleeps for up to a second, but not at all if the
 * last call found the lease stuck.
 * Return: true if the mutex could not be taken.  It is not held on return.
 */
bool pmc_lease_is_stuck(struct pmc_lease *lease)
{
	lockdep_assert_held(&pmc_mutex);
	lease->stuck = !pmc_lock_to_end(&lease->mutex, jiffies + (lease->stuck ? 0 : HZ));
	if (!lease->stuck)
		mutex_unlock(&lease->mutex);
	return lease->stuck;
}

/**
 * pmc_lease_mark() - add to the status of a lease, and of its mapped pages
 * @lease: the lease
 * @status: PMC_STATUS_* bits
 *
 * A thread that reads its page makes no system call, so it can learn of the
 * change only there.
 *
 * Context: Under the lease's mutex.
 */
void pmc_lease_mark(struct pmc_lease *lease, u32 status)
{
	struct pmc_context *ctx;

	lockdep_assert_held(&lease->mutex);
	atomic_or(status, &lease->meter.status);
	pmc_for_each_context(ctx, lease)
		pmc_context_mark(ctx, status);
}

/**
 * pmc_lease_publish() - put a lease in force, and announce it
 * @lease: listed, and with all its contexts; started here if it has
 *	PMC_LEASE_START
 *
 * Context: Under pmc_mutex.  Takes the lease's mutex.
 */
void pmc_lease_publish(struct pmc_lease *lease)
{
	lockdep_assert_held(&pmc_mutex);
	lease->granted = true;
	WRITE_ONCE(pmc_nr_leases, pmc_nr_leases + 1);
	pmc_announce(lease, PMC_CMD_GRANTED);
	pmc_blame_writes_under_way(lease);

	mutex_lock(&lease->mutex);
	pmc_lease_run(lease, lease->flags & PMC_LEASE_START);
	mutex_unlock(&lease->mutex);
}

/*
 * Stops the lease, collects its final counts, and takes it off its tasks or
 * CPUs.  @status is added to its status.  The lease's mutex is dropped half
 * way, because pmc_blame_assign() and pmc_reap() take it.
 */
static void pmc_lease_shut(struct pmc_lease *lease, u32 status)
{
	mutex_lock(&lease->mutex);
	raw_spin_lock_irq(&pmc_task_lock);
	lease->members.closed = true;
	raw_spin_unlock_irq(&pmc_task_lock);
	/* Mark before stopping, so that whoever sees a count stand still sees why. */
	pmc_lease_mark(lease, status);
	lease->selected = NULL;
	WRITE_ONCE(lease->meter.running, NULL);
	pmc_meter_finish(&lease->meter);
	mutex_unlock(&lease->mutex);

	pmc_blame_assign();
	pmc_reap();

	mutex_lock(&lease->mutex);
	pmc_detach(lease);
	pmc_lease_mark(lease, PMC_STATUS_ENDED);
	mutex_unlock(&lease->mutex);
}

/* Ends a lease and its views, or one view.  What has been counted stays readable. */
static void pmc_lease_end(struct pmc_lease *lease, u32 status)
{
	lockdep_assert_held(&pmc_mutex);
	if (pmc_lease_is_view(lease)) {
		pmc_view_end(lease);
		return;
	}
	pmc_lease_shut(lease, status);
	while (!list_empty(&lease->views))
		pmc_view_end(list_first_entry(&lease->views, struct pmc_lease, node));
	list_del(&lease->node);
	WRITE_ONCE(pmc_nr_leases, pmc_nr_leases - lease->granted);
	pmc_tenant_readmit(lease->meter.counters);
	pmc_owner_put();
	pmc_announce(lease, PMC_CMD_RELEASED);
	if (wq_has_sleeper(&lease->wait))
		wake_up_interruptible(&lease->wait);
}

/*
 * The caller must take pmc_mutex even for a lease that has ended already:
 * whoever ended it may still be using it, and holds the mutex until done.
 */
static void pmc_lease_end_and_unlock(struct pmc_lease *lease)
{
	if (!pmc_lease_ended(lease))
		pmc_lease_end(lease, 0);
	mutex_unlock(&pmc_mutex);
}

/**
 * pmc_lease_release() - end a lease but keep its counts, for PMC_IOC_RELEASE
 * @lease: a lease or a view, which may have ended already
 *
 * If it was the last lease, this also waits a while for the NMI watchdog to
 * resume.
 *
 * Context: May sleep.  Takes pmc_mutex and the lease's mutex.
 * Return: 0; or -EINTR or -ETIMEDOUT, and then the lease lasts until its file
 * is closed.
 */
int pmc_lease_release(struct pmc_lease *lease)
{
	int err = pmc_lock_for_lease(lease->flags, jiffies + PMC_PATIENCE_TO_END);
	bool ends;

	if (err)
		return err;
	ends = !pmc_lease_ended(lease) && !pmc_lease_is_view(lease);
	pmc_lease_end_and_unlock(lease);
	if (ends)
		pmc_owner_settle(lease->flags);
	return 0;
}

static void pmc_lease_destroy_fn(struct work_struct *work)
{
	pmc_lease_destroy(container_of(to_rcu_work(work), struct pmc_lease, disposal));
}

/**
 * pmc_lease_discard() - free a lease without waiting for a grace period
 * @lease: one that has ended, or was never listed
 *
 * Context: May sleep.  Without the lease's mutex.
 */
void pmc_lease_discard(struct pmc_lease *lease)
{
	if (!lease->members.tracks) {
		pmc_lease_destroy(lease);
		return;
	}
	/*
	 * A fork or an mmap() may still be writing to its rings under RCU, so a
	 * worker destroys it after a grace period.  The user is done with it,
	 * though, and gets the quota of memory back at once.
	 */
	pmc_holder_uncharge(&lease->holder, lease->holder.charged);
	lease->holder.charged = 0;
	INIT_RCU_WORK(&lease->disposal, pmc_lease_destroy_fn);
	queue_rcu_work(pmc_wq, &lease->disposal);
}

static void pmc_lease_close_fn(struct work_struct *work)
{
	struct pmc_lease *lease = container_of(work, struct pmc_lease, closing);

	mutex_lock(&pmc_mutex);
	pmc_lease_end_and_unlock(lease);
	pmc_lease_discard(lease);
	module_put(THIS_MODULE);
}

/**
 * pmc_lease_close() - end and free a lease, when its file goes or its grant fails
 * @lease: a lease or a view, which the caller must not use again
 * @deadline: until when to poll for pmc_mutex, regardless of signals
 *
 * Past the deadline, a lease with PMC_LEASE_PROMPT is left to a worker.  For
 * any other we wait on, and leave it to the worker only at a fatal signal.
 *
 * Context: May sleep, perhaps in a task that is dying.  Takes pmc_mutex and the
 * lease's mutex.
 */
void pmc_lease_close(struct pmc_lease *lease, unsigned long deadline)
{
	if (pmc_lock_to_end(&pmc_mutex, deadline) ||
	    (!(lease->flags & PMC_LEASE_PROMPT) && !mutex_lock_killable(&pmc_mutex))) {
		pmc_lease_end_and_unlock(lease);
		pmc_lease_discard(lease);
		return;
	}
	__module_get(THIS_MODULE);
	INIT_WORK(&lease->closing, pmc_lease_close_fn);
	queue_work(pmc_wq, &lease->closing);
}

/*
 * At unloading, waits for the leases that were left to workers.  A deferred
 * close can queue a disposal, which becomes work only after a grace period.
 */
void pmc_leases_exit(void)
{
	flush_workqueue(pmc_wq);
	rcu_barrier();
	flush_workqueue(pmc_wq);
}

/**
 * pmc_end_abandoned() - end the leases in force that have been abandoned
 *
 * A lease with PMC_LEASE_BOUND is abandoned when its process exits or execs.
 *
 * Context: Under pmc_mutex, and no lease's mutex.
 */
void pmc_end_abandoned(void)
{
	struct pmc_lease *lease, *next;

	lockdep_assert_held(&pmc_mutex);
	if (!atomic_read(&pmc_any_abandoned) || !atomic_xchg(&pmc_any_abandoned, 0))
		return;
	list_for_each_entry_safe(lease, next, &pmc_leases, node)
		if (lease->granted && READ_ONCE(lease->members.abandoned))
			pmc_lease_end(lease, 0);
}

static void pmc_abandoned_fn(struct work_struct *work)
{
	mutex_lock(&pmc_mutex);
	pmc_end_abandoned();
	mutex_unlock(&pmc_mutex);
}

static DECLARE_WORK(pmc_abandoned_work, pmc_abandoned_fn);

/**
 * pmc_release_abandoned() - have the abandoned leases ended soon
 *
 * task/follow.c calls this after it has set pmc_members.abandoned.  A worker
 * ends the leases, or the next grant does if that comes sooner.
 *
 * Context: Any that may wake a task, so not under pmc_task_lock.
 */
void pmc_release_abandoned(void)
{
	/* The exchange in pmc_end_abandoned() then sees pmc_members.abandoned too. */
	atomic_set_release(&pmc_any_abandoned, 1);
	queue_work(pmc_wq, &pmc_abandoned_work);
}

/**
 * pmc_lease_find() - look up a lease in force
 * @id: its id
 *
 * Context: Under pmc_mutex, which keeps the result valid.
 * Return: The lease, or NULL.
 */
struct pmc_lease *pmc_lease_find(u64 id)
{
	struct pmc_lease *lease;

	lockdep_assert_held(&pmc_mutex);
	list_for_each_entry(lease, &pmc_leases, node)
		if (lease->id == id && lease->granted)
			return lease;
	return NULL;
}

/**
 * pmc_lease_revoke() - end anybody's lease, for PMC_IOC_REVOKE
 * @id: the lease.  It may be one that is still being granted, since that keeps
 *	its rivals out too
 *
 * Context: May sleep.  Takes pmc_mutex.  The caller has checked for
 * CAP_SYS_ADMIN.
 * Return: 0, -ENOENT, -EINTR, or -ETIMEDOUT if the lease's mutex is stuck.
 */
int pmc_lease_revoke(u64 id)
{
	struct pmc_lease *lease;
	int err = -ENOENT;

	if (mutex_lock_killable(&pmc_mutex))
		return -EINTR;
	list_for_each_entry(lease, &pmc_leases, node) {
		if (lease->id != id)
			continue;
		err = pmc_lease_is_stuck(lease) ? -ETIMEDOUT : 0;
		if (err)
			break;
		pr_info("lease %llu of %s[%d] revoked by %s[%d]\n", id, lease->holder.comm,
			pid_nr(lease->holder.pid), current->comm, task_tgid_nr(current));
		pmc_lease_end(lease, PMC_STATUS_REVOKED);
		break;
	}
	mutex_unlock(&pmc_mutex);
	if (!err)
		pmc_owner_settle(0);
	return err;
}

/**
 * pmc_lease_describe() - describe a lease to user space
 * @lease: the lease
 * @pid_ns: the namespace in which to give process ids
 * @user_ns: the namespace in which to give the holder's user id
 * @info: filled in completely
 *
 * Context: Under pmc_mutex.
 */
void pmc_lease_describe(const struct pmc_lease *lease,
			struct pid_namespace *pid_ns,
			struct user_namespace *user_ns,
			struct pmc_lease_info *info)
{
	*info = (struct pmc_lease_info){
		.id = lease->id,
		.target = lease->target,
		.flags = lease->flags,
		.status = atomic_read(&lease->meter.status),
		.target_pid = pid_nr_ns(lease->target_pid, pid_ns),
		.pid = pid_nr_ns(lease->holder.pid, pid_ns),
		.uid = from_kuid_munged(user_ns, lease->holder.cred->euid),
		.nr_events = lease->meter.nr_events,
		.nr_members = pmc_lease_ended(lease) ? 0 : READ_ONCE(lease->members.nr),
	};
	memcpy(info->counters, lease->meter.counters, sizeof(info->counters));
	memcpy(info->comm, lease->holder.comm, sizeof(info->comm));
}

/**
 * pmc_lease_events() - copy the events of a lease, for PMC_IOC_EVENTS
 * @id: a lease in force
 * @events: room for PMC_MAX_EVENTS
 *
 * Context: May sleep.  Takes pmc_mutex.
 * Return: The number of events, -ENOENT, -EINTR, or -EPERM if the caller is not
 * privileged and the lease is not machine-wide.
 */
int pmc_lease_events(u64 id, struct pmc_event *events)
{
	struct pmc_lease *lease;
	int ret = -ENOENT;

	if (mutex_lock_killable(&pmc_mutex))
		return -EINTR;
	lease = pmc_lease_find(id);
	if (lease && !pmc_lease_is_wide(lease) && !pmc_privileged()) {
		ret = -EPERM;
	} else if (lease) {
		memcpy(events, lease->meter.events, lease->meter.nr_events * sizeof(*events));
		ret = lease->meter.nr_events;
	}
	mutex_unlock(&pmc_mutex);
	return ret;
}

/* Returns the number of leases in force.  Needs no lock. */
unsigned int pmc_lease_count(void)
{
	return READ_ONCE(pmc_nr_leases);
}

/**
 * pmc_lease_list() - describe the leases in force, for PMC_IOC_LIST
 * @infos: gets the oldest ones, with ids as the caller's namespaces have them
 * @max: the length of @infos
 *
 * Context: May sleep.  Takes pmc_mutex.
 * Return: The number of leases in force, which may exceed @max; or -EINTR.
 */
int pmc_lease_list(struct pmc_lease_info *infos, unsigned int max)
{
	const struct pmc_lease *lease;
	unsigned int nr = 0;

	if (mutex_lock_killable(&pmc_mutex))
		return -EINTR;
	pmc_blame_assign();
	list_for_each_entry(lease, &pmc_leases, node) {
		if (!lease->granted)
			continue;
		if (nr < max)
			pmc_lease_describe(lease, task_active_pid_ns(current),
					   current_user_ns(), &infos[nr]);
		nr++;
	}
	mutex_unlock(&pmc_mutex);
	return nr;
}
