// SPDX-License-Identifier: GPL-2.0
/*
 * Granting a lease, for PMC_IOC_LEASE in iface/device.c.  It goes in steps, so
 * that none of the long waits happens under pmc_mutex:
 *
 *  1. take the PMU from the kernel, if this is the first lease;
 *  2. for a machine-wide lease, prime its CPUs (see task/prime.c);
 *  3. under the mutex, choose its counters and add it to pmc_leases, so that
 *     its rivals see it and root can revoke it;
 *  4. give each of its tasks or CPUs a context;
 *  5. under the mutex again, publish it to everybody else, and start it.
 */
#include <linux/cpu.h>
#include <linux/sched/signal.h>

#include "base/locks.h"
#include "base/wait.h"
#include "lease/admit.h"
#include "lease/attach.h"
#include "lease/blame.h"
#include "lease/lease.h"
#include "lease/place.h"
#include "lease/request.h"
#include "lease/view.h"
#include "owner/owner.h"
#include "task/prime.h"
#include "tenant/tenant.h"

/* The most attempts at a grant whose target keeps forking or execing. */
#define PMC_GRANT_TRIES	100

static u64 pmc_last_id;		/* under pmc_mutex */

/* Takes pmc_mutex, and ends abandoned leases so that their counters are free. */
static int pmc_admit_lock(const struct pmc_lease_request *req, unsigned long deadline)
{
	int err = pmc_lock_for_lease(req->flags, deadline);

	if (!err)
		pmc_end_abandoned();
	return err;
}

/* Keeps perf and the watchdog off the lease's counters, until it ends. */
static int pmc_admit_exclude(const struct pmc_lease *lease, struct pmc_lease_request *req)
{
	int err = pmc_tenant_exclude(lease->meter.counters);

	return err == -EBUSY ? pmc_refuse(req, err, PMC_REASON_WATCHDOG, 0) : err;
}

/* Step 3.  If the lease has an id afterwards, it is listed, even after a failure. */
static int pmc_admit_place(struct pmc_lease *lease, const struct pmc_target *target,
			   struct pmc_lease_request *req)
{
	int err = pmc_admit_lock(req, target->deadline);

	if (err)
		return err;
	err = pmc_place(lease, target->tsk, req) ?: pmc_admit_exclude(lease, req);
	if (!err) {
		/* Reports from before this point must not mark the new lease. */
		pmc_blame_assign();
		lease->id = ++pmc_last_id;
		list_add_tail(&lease->node, &pmc_leases);
		err = pmc_attach_begin(lease, target);
	}
	mutex_unlock(&pmc_mutex);
	return err;
}

/*
 * Steps 2 to 4 for a machine-wide lease.  Hotplug is held off from
 * pmc_prime_begin() to pmc_prime_end(), so that the CPUs that were primed are
 * those that get contexts.
 */
static int pmc_admit_wide(struct pmc_lease *lease, const struct pmc_target *target,
			  struct pmc_lease_request *req)
{
	int err = pmc_prime_begin(lease->meter.cpus, target->deadline);

	if (err)
		return err;
	err = pmc_admit_place(lease, target, req);
	if (!err && pmc_prime_missed_any(lease->meter.cpus)) {
		atomic_or(PMC_STATUS_DISTURBED, &lease->meter.status);
		pr_warn_ratelimited("lease %llu is not exact: a real-time thread keeps us off a CPU while rdpmc is in use\n",
				    lease->id);
	}
	if (!err && lease->target == PMC_TARGET_CPUS)
		err = pmc_attach_cpus(lease, req);
	pmc_prime_end();

	if (!err && lease->target == PMC_TARGET_ALL_TASKS)
		err = pmc_attach_tasks(lease, target, req);
	return err;
}

/*
 * Step 5.  Meanwhile another thread may have given the file a lease, or root
 * may have revoked this one.
 */
static int pmc_admit_finish(struct pmc_lease *lease, struct pmc_lease_request *req,
			    struct pmc_lease **slot, unsigned long deadline)
{
	int err = pmc_admit_lock(req, deadline);

	if (err)
		return err;
	if (*slot) {
		err = -EEXIST;
	} else if (pmc_lease_ended(lease)) {
		err = -ESHUTDOWN;
	} else {
		pmc_lease_publish(lease);
		pmc_lease_describe(lease, lease->holder.pid_ns, current_user_ns(),
				   &req->out_holder);
		/* Pairs with pmc_file_lease() in iface/device.c. */
		smp_store_release(slot, lease);
	}
	mutex_unlock(&pmc_mutex);
	return err;
}

/*
 * All five steps.  After a failure, the caller must close the lease if it has
 * an id.
 */
static int pmc_admit(struct pmc_lease *lease, struct pmc_target *target,
		     struct pmc_lease_request *req, struct pmc_lease **slot)
{
	int err = READ_ONCE(*slot) ? -EEXIST : pmc_owner_get(&req->out_reason, target->deadline);

	if (err)
		return err;
	target->took_pmu = true;
	if (pmc_lease_is_wide(lease))
		err = pmc_admit_wide(lease, target, req);
	else
		err = pmc_admit_place(lease, target, req) ?: pmc_attach_tasks(lease, target, req);

	/* A lease that has been listed gives the PMU back when it ends. */
	if (!lease->id)
		pmc_owner_put();
	return err ?: pmc_admit_finish(lease, req, slot, target->deadline);
}

/* Serves a dry run or a view, which need no PMU and wait only for pmc_mutex. */
static int pmc_admit_at_once(struct pmc_lease *lease, const struct pmc_target *target,
			     struct pmc_lease_request *req, struct pmc_lease **slot)
{
	int err = pmc_admit_lock(req, target->deadline);

	if (err)
		return err;
	if (req->flags & PMC_LEASE_DRY_RUN) {
		err = pmc_place(lease, target->tsk, req);
		if (!err)
			pmc_lease_describe(lease, lease->holder.pid_ns, current_user_ns(),
					   &req->out_holder);
	} else {
		err = *slot ? -EEXIST : pmc_view_open(lease, req);
		if (!err)	/* Pairs with pmc_file_lease() in iface/device.c. */
			smp_store_release(slot, lease);
	}
	mutex_unlock(&pmc_mutex);
	return err;
}

/* One attempt, with a new lease.  -EAGAIN means that another may succeed. */
static int pmc_admit_try(struct pmc_lease_request *req, struct pmc_lease **slot,
			 unsigned long deadline)
{
	struct pmc_lease *lease = pmc_lease_create(req);
	struct pmc_target target = { .deadline = deadline };
	bool dry_run = req->flags & PMC_LEASE_DRY_RUN;
	int err;

	if (IS_ERR(lease))
		return PTR_ERR(lease);

	err = pmc_target_get(&target, lease, req);
	if (!err && (dry_run || pmc_lease_is_view(lease)))
		err = pmc_admit_at_once(lease, &target, req, slot);
	else if (!err)
		err = pmc_admit(lease, &target, req, slot);
	pmc_target_put(&target);

	if (err && lease->id)
		pmc_lease_close(lease, err == -ETIMEDOUT ? jiffies : jiffies + PMC_PATIENCE_TO_END);
	else if (err || dry_run)
		pmc_lease_discard(lease);

	/*
	 * A refused request should leave the NMI watchdog as it found it.  So
	 * wait for it to resume, unless the caller is dying or asked for a
	 * prompt answer.
	 */
	if (err && err != -EINTR && target.took_pmu && !(req->flags & PMC_LEASE_PROMPT))
		pmc_owner_settle(0);
	return err;
}

/**
 * pmc_lease_grant() - serve PMC_IOC_LEASE
 * @req: the request, in kernel memory; its out_ fields get the answer
 * @slot: where the file keeps its lease.  Set on success, except by a dry run
 *
 * Context: The requesting task, without locks.  May sleep for many seconds.
 * Return: 0, -EEXIST if @slot is taken, or another of the errors in
 * <linux/pmc.h>, which @req->out_reason may explain.
 */
int pmc_lease_grant(struct pmc_lease_request *req, struct pmc_lease **slot)
{
	unsigned long deadline = jiffies +
				 (req->flags & PMC_LEASE_PROMPT ? PMC_PROMPT_GRANT : PMC_PATIENCE);
	unsigned int tries = 0;
	int err;

	while ((err = pmc_admit_try(req, slot, deadline)) == -EAGAIN &&
	       ++tries < PMC_GRANT_TRIES && time_before(jiffies, deadline)) {
		schedule_timeout_killable(1);
		if (fatal_signal_pending(current))
			return -EINTR;
	}

	if (err == -EDQUOT && !req->out_reason)
		req->out_reason = PMC_REASON_USER_BYTES;
	if (err == -ETIMEDOUT && !req->out_reason)
		req->out_reason = PMC_REASON_STALLED;
	return err;
}
