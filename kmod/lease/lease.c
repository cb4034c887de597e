// SPDX-License-Identifier: GPL-2.0
/* Controlling, listing and ending leases.  admit.c grants them. */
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

LIST_HEAD(pmc_leases);

/* Those in force.  Written under pmc_mutex. */
static unsigned int pmc_nr_leases;

/* Not 0 if some lease in force may be abandoned.  Cleared under pmc_mutex. */
static atomic_t pmc_any_abandoned;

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

/* A refusal says that the lease has ended, so let whoever is ending it finish. */
static int pmc_lease_answer(int err)
{
	if (err && !mutex_lock_killable(&pmc_mutex))
		mutex_unlock(&pmc_mutex);
	return err;
}

int pmc_lease_set_running(struct pmc_lease *lease, bool run)
{
	int err;

	if (mutex_lock_killable(&lease->mutex))
		return -EINTR;
	err = pmc_lease_run(lease, run);
	mutex_unlock(&lease->mutex);
	return pmc_lease_answer(err);
}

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
	return pmc_lease_answer(err);
}

/*
 * Takes pmc_mutex for a lease with these @flags.  Polling could starve, so only a
 * lease that asked for a deadline has one.  Returns as pmc_nap().
 */
int pmc_lock_for_lease(u32 flags, unsigned long deadline)
{
	return flags & PMC_LEASE_PROMPT ? pmc_lock_until(&pmc_mutex, deadline) :
					  mutex_lock_killable(&pmc_mutex);
}

/**
 * pmc_lease_is_stuck() - whether the holder of a lease's mutex seems to be starved
 * @lease: the lease
 *
 * To wait for that mutex under pmc_mutex would then hold up everybody.
 *
 * Context: Under pmc_mutex.  It waits up to a second, but only the first time.
 * Return: true if the mutex has not been free since.
 */
bool pmc_lease_is_stuck(struct pmc_lease *lease)
{
	lockdep_assert_held(&pmc_mutex);
	lease->stuck = !pmc_lock_to_end(&lease->mutex, jiffies + (lease->stuck ? 0 : HZ));
	if (!lease->stuck)
		mutex_unlock(&lease->mutex);
	return lease->stuck;
}

/* Adds to the status, also where threads read it without asking. */
void pmc_lease_mark(struct pmc_lease *lease, u32 status)
{
	struct pmc_context *ctx;

	lockdep_assert_held(&lease->mutex);
	atomic_or(status, &lease->meter.status);
	pmc_for_each_context(ctx, lease)
		pmc_context_mark(ctx, status);
}

/* Puts a lease that has all its contexts in force, and starts it if it asked for that. */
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

/* Takes the lease off its tasks or CPUs, with every count brought in. */
static void pmc_lease_shut(struct pmc_lease *lease, u32 status)
{
	mutex_lock(&lease->mutex);
	raw_spin_lock_irq(&pmc_task_lock);
	lease->members.closed = true;
	raw_spin_unlock_irq(&pmc_task_lock);
	/* Marked first: no reader may see a count stand still unexplained. */
	pmc_lease_mark(lease, status);
	lease->selected = NULL;
	WRITE_ONCE(lease->meter.running, NULL);
	pmc_meter_collect(&lease->meter);
	mutex_unlock(&lease->mutex);

	pmc_blame_assign();
	pmc_reap();

	mutex_lock(&lease->mutex);
	pmc_detach(lease);
	pmc_lease_mark(lease, PMC_STATUS_ENDED);
	mutex_unlock(&lease->mutex);
}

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
	pmc_owner_put();
	pmc_announce(lease, PMC_CMD_RELEASED);
	if (wq_has_sleeper(&lease->wait))
		wake_up_interruptible(&lease->wait);
}

/* Even a lease that has ended needs the mutex: whoever ended it may not have let go. */
static void pmc_lease_end_and_unlock(struct pmc_lease *lease)
{
	if (!pmc_lease_ended(lease))
		pmc_lease_end(lease, 0);
	mutex_unlock(&pmc_mutex);
}

/* PMC_IOC_RELEASE.  Returns 0; or -EINTR or -ETIMEDOUT, and leaves it to the close. */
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

/* Frees a lease that has ended or was never listed, and waits for nothing. */
void pmc_lease_discard(struct pmc_lease *lease)
{
	if (!lease->members.tracks) {
		pmc_lease_destroy(lease);
		return;
	}
	/* A fork or a mapping may still be writing to its rings, but its user is done. */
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
 * pmc_lease_close() - end and free a lease that nobody else has a file of
 * @lease: the lease
 * @deadline: if pmc_mutex is not to be had by then, a worker does it instead for
 *	a prompt lease, or at a fatal signal
 *
 * Context: It sleeps, perhaps in a task that is dying.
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

/* For unloading: lets the workers finish with the leases that were left to them. */
void pmc_leases_exit(void)
{
	flush_workqueue(pmc_wq);
	rcu_barrier();
	flush_workqueue(pmc_wq);
}

/* Ends those in force whose program is gone. */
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
 * pmc_release_abandoned() - release soon the leases that are marked as abandoned
 *
 * A worker does it, or the next grant if that is sooner.
 *
 * Context: Any, but without pmc_task_lock.
 */
void pmc_release_abandoned(void)
{
	/* Pairs with the exchange in pmc_end_abandoned(). */
	atomic_set_release(&pmc_any_abandoned, 1);
	queue_work(pmc_wq, &pmc_abandoned_work);
}

/* The lease in force that has this @id, or NULL. */
struct pmc_lease *pmc_lease_find(u64 id)
{
	struct pmc_lease *lease;

	lockdep_assert_held(&pmc_mutex);
	list_for_each_entry(lease, &pmc_leases, node)
		if (lease->id == id && lease->granted)
			return lease;
	return NULL;
}

/* Even one that is still being granted, since that keeps its rivals out too. */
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

/* Copies a lease's @events, of which there is room for the most, and returns how many. */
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

unsigned int pmc_lease_count(void)
{
	return READ_ONCE(pmc_nr_leases);
}

/* Describes the oldest @max leases, and returns how many there are in all, or -EINTR. */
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
