// SPDX-License-Identifier: GPL-2.0
/*
 * Taking the PMU from the kernel for the first lease, and returning it after
 * the last.  lease/admit.c takes a reference for each lease, and its end drops
 * that.
 *
 * To take the PMU is to pause the NMI watchdog (watchdog.c), to reserve the
 * counters against perf (reserve.c), and to keep out guests with a mediated PMU
 * (mediated.c).  The watchdog and perf can keep us waiting for ever, so a job
 * does the work, in both directions.  Each run of it looks whether anybody
 * wants the PMU by then, and takes or returns it to match.
 *
 * Where it can, the job then has tenant/ serve perf, and lets the watchdog resume.
 * From there on it pauses the watchdog only while no counter is left for it, and it
 * returns the PMU only once perf's events have gone too.  If perf is shut out
 * instead, the last user gives back the registers and their reservation at once.
 */
#include <linux/smp.h>

#include "base/clock.h"
#include "base/kick.h"
#include "base/locks.h"
#include "base/wait.h"
#include "count/cpu.h"
#include "hooks/kvm.h"
#include "hw/hw.h"
#include "owner/mediated.h"
#include "owner/owner.h"
#include "owner/reserve.h"
#include "owner/watchdog.h"
#include "task/prime.h"
#include "tenant/tenant.h"

/* Guards the variables below.  pmc_state and pmc_nr_users are also read without it. */
static DEFINE_SPINLOCK(pmc_owner_lock);
static unsigned int pmc_nr_users;	/* leases, and requests that are being granted */
/*
 * 0, or PMC_INFO_OWNED; and with that either PMC_INFO_SERVES_PERF, or
 * PMC_INFO_PAUSED_WATCHDOG if the watchdog was on.
 */
static u32 pmc_state;
/* The error and the PMC_REASON_* of the job's last attempt to take the PMU. */
static int pmc_take_err;
static u32 pmc_take_reason;

/**
 * pmc_owner_state() - tell whether the module has the PMU, and on what terms
 *
 * Context: Any but NMI.  Only a user of the PMU can rely on the answer.
 * Return: PMC_INFO_OWNED and PMC_INFO_PAUSED_WATCHDOG, where they apply; and
 * PMC_INFO_SERVES_PERF if we serve perf, or would on taking the PMU.
 */
u32 pmc_owner_state(void)
{
	u32 state = READ_ONCE(pmc_state);
	struct pmc_tenant_state tenant;

	if (!state)
		return pmc_tenant_possible() ? PMC_INFO_SERVES_PERF : 0;
	if (state & PMC_INFO_SERVES_PERF) {
		pmc_tenant_look(&tenant);
		if (!tenant.watchdog_fits && tenant.watchdog_wanted)
			state |= PMC_INFO_PAUSED_WATCHDOG;
	}
	return state;
}

/*
 * Adds this CPU's enabled counters to @found, which has a mask for each core
 * type.  With perf out of the way, any counter that is still enabled is the
 * firmware's.
 */
static void pmc_find_enabled_here(void *found)
{
	unsigned int type = this_cpu_read(pmc_cpus.pmu.type);

	if (type < pmc_hw.nr_types)
		atomic64_or(pmc_hw_enabled(&pmc_hw.types[type]),
			    (atomic64_t *)found + type);
}

static void pmc_find_firmware_counters(void)
{
	atomic64_t found[PMC_MAX_CORE_TYPES] = {};
	unsigned int t;

	on_each_cpu_mask(pmc_housekeeping_cpus(), pmc_find_enabled_here, found, true);
	mutex_lock(&pmc_mutex);
	for (t = 0; t < pmc_hw.nr_types; t++)
		WRITE_ONCE(pmc_hw.types[t].firmware, atomic64_read(&found[t]));
	pmc_clock_start();
	mutex_unlock(&pmc_mutex);
}

/*
 * Takes the PMU.  Returns the new value for pmc_state, or an error with its
 * @reason.  After an error, the caller has to resume the watchdog.
 */
static int pmc_take(u32 *reason)
{
	int paused = pmc_watchdog_pause(false, reason), err;
	bool perf_is_idle;

	if (paused < 0)
		return paused;
	if (!pmc_reserve(&perf_is_idle)) {
		*reason = PMC_REASON_PERF;
		return -EBUSY;
	}
	err = pmc_kvm_status() ?: pmc_mediated_block();
	if (err) {
		pmc_unreserve();
		*reason = err == -EBUSY ? PMC_REASON_GUEST : PMC_REASON_NONE;
		return err;
	}

	pmc_find_firmware_counters();
	if (perf_is_idle && pmc_tenant_enter()) {
		pmc_prime_waive();
		return PMC_INFO_OWNED | PMC_INFO_SERVES_PERF;
	}
	pmc_prime_reset();
	return PMC_INFO_OWNED | (paused ? PMC_INFO_PAUSED_WATCHDOG : 0);
}

/* Leaves the registers, and then their reservation, to the kernel's driver. */
static void pmc_give_back(void)
{
	lockdep_assert_held(&pmc_owner_lock);
	WRITE_ONCE(pmc_state, 0);
	pmc_cpu_clean_all();
	pmc_unreserve();
}

/* Takes the PMU, and publishes the outcome. */
static void pmc_take_for_users(void)
{
	u32 reason = PMC_REASON_NONE;
	int state = pmc_take(&reason);

	spin_lock(&pmc_owner_lock);
	WRITE_ONCE(pmc_state, max(state, 0));
	/* Every user may have given up meanwhile. */
	if (state > 0 && !(state & PMC_INFO_SERVES_PERF) && !pmc_nr_users)
		pmc_give_back();
	pmc_take_err = min(state, 0);
	pmc_take_reason = reason;
	spin_unlock(&pmc_owner_lock);
}

/* While we serve perf: whether nothing but the watchdog uses the PMU. */
static bool pmc_is_unused(const struct pmc_tenant_state *tenant)
{
	return !READ_ONCE(pmc_nr_users) && !tenant->nr_events;
}

/*
 * The job's work while we serve perf.  The watchdog's events cannot outlast the
 * swap back, so it is paused for that.  A lease or an event may come meanwhile,
 * and then we serve on.
 */
static void pmc_tend_tenant(void)
{
	struct pmc_tenant_state tenant;
	u32 reason;

	pmc_tenant_look(&tenant);
	if (pmc_is_unused(&tenant)) {
		pmc_watchdog_pause(true, &reason);
		spin_lock(&pmc_owner_lock);
		if (!pmc_nr_users)
			pmc_tenant_leave();
		spin_unlock(&pmc_owner_lock);
	} else if (tenant.nr_watchdogs && !tenant.watchdog_fits &&
		   pmc_watchdog_pause(false, &reason) > 0) {
		pr_info_ratelimited("NMI watchdog paused, until a counter is free for it\n");
	}

	/* Look again: pmc_tenant_changed() may not have seen the pause yet. */
	pmc_tenant_look(&tenant);
	if (READ_ONCE(pmc_state) && tenant.watchdog_fits)
		pmc_watchdog_resume();
}

/* The job, which takes the PMU if anybody wants it, and otherwise returns it. */
static int pmc_owner_update(void)
{
	bool owned, wanted;

	spin_lock(&pmc_owner_lock);
	owned = pmc_state;
	wanted = pmc_nr_users;
	spin_unlock(&pmc_owner_lock);

	if (!owned) {
		pmc_mediated_unblock();
		if (wanted)
			pmc_take_for_users();
	}
	if (READ_ONCE(pmc_state) & PMC_INFO_SERVES_PERF)
		pmc_tend_tenant();

	/* Under the lock, so as to wait for a last user who is giving it back. */
	spin_lock(&pmc_owner_lock);
	owned = pmc_state;
	spin_unlock(&pmc_owner_lock);
	if (!owned) {
		pmc_mediated_unblock();
		pmc_watchdog_resume();
	}
	return 0;
}

static PMC_DEFINE_JOB(pmc_owner_job, pmc_owner_update);

/* Starts the job if pmc_tend_tenant() now has something to do. */
static void pmc_tenant_changed(void)
{
	struct pmc_tenant_state tenant;

	pmc_tenant_look(&tenant);
	if (pmc_is_unused(&tenant) ||
	    (tenant.watchdog_fits ? pmc_watchdog_is_held() : tenant.nr_watchdogs))
		pmc_job_start(&pmc_owner_job);
}

/*
 * Works out the result of pmc_owner_get(), and drops the caller's reference if
 * that is a failure.  @err is 0 if the job has run, or else why the caller
 * stopped waiting for it.
 */
static int pmc_owner_outcome(u32 *reason, int err)
{
	spin_lock(&pmc_owner_lock);
	if (pmc_state) {
		err = 0;
	} else if (!err) {
		err = pmc_take_err;
		*reason = pmc_take_reason;
	} else if (err == -ETIMEDOUT && pmc_watchdog_busy()) {
		*reason = PMC_REASON_PAUSE_SLOW;
	}
	if (err)
		pmc_nr_users--;
	spin_unlock(&pmc_owner_lock);
	return err;
}

/**
 * pmc_owner_get() - have the module own the PMU until pmc_owner_put()
 * @reason: gets the PMC_REASON_* of a refusal
 * @deadline: when to give up, in jiffies
 *
 * Context: Sleeps.  Without pmc_mutex or the hotplug lock, which the job needs.
 * Return: 0; -EBUSY if perf, a guest or a watchdog that we may not pause has
 * the counters; -ETIMEDOUT or -EINTR; or an error from the watchdog's sysctl,
 * from perf, or from hooking KVM.
 */
int pmc_owner_get(u32 *reason, unsigned long deadline)
{
	bool first, owned;
	int err;

	spin_lock(&pmc_owner_lock);
	first = !pmc_nr_users++;
	owned = pmc_state;
	spin_unlock(&pmc_owner_lock);
	if (owned)
		return 0;

	err = pmc_owner_outcome(reason, pmc_job_run(&pmc_owner_job, deadline));
	if (!err && first && (READ_ONCE(pmc_state) & PMC_INFO_PAUSED_WATCHDOG))
		pr_info_ratelimited("NMI watchdog paused for %s[%d], until the last lease ends\n",
				    current->comm, task_tgid_nr(current));
	return err;
}

/**
 * pmc_owner_put() - drop a reference to the PMU, and give the PMU back with the last
 *
 * The caller's contexts must be unloaded for good.  If perf is shut out, it can
 * count as soon as the last call returns.  The rest is left to the job, for which
 * pmc_owner_settle() waits.
 *
 * Context: Process context with interrupts on, since it waits for IPIs.
 * pmc_mutex may be held.
 */
void pmc_owner_put(void)
{
	spin_lock(&pmc_owner_lock);
	if (!--pmc_nr_users) {
		if (!(pmc_state & PMC_INFO_SERVES_PERF))
			pmc_give_back();
		pmc_job_start(&pmc_owner_job);
	}
	spin_unlock(&pmc_owner_lock);
}

/**
 * pmc_owner_settle() - wait a moment for the PMU to be back, if it has no user
 * @flags: the PMC_LEASE_* of the lease that ended; PMC_LEASE_PROMPT shortens
 *   the wait
 *
 * Context: Sleeps, for PMC_PATIENCE_TO_SETTLE at most, and ignores signals.
 * Without pmc_mutex.
 */
void pmc_owner_settle(u32 flags)
{
	long patience = flags & PMC_LEASE_PROMPT ? PMC_PATIENCE_TO_END : PMC_PATIENCE_TO_SETTLE;
	unsigned long deadline = jiffies + patience;
	int runs;

	/* The end of the watchdog's events, in the first run, asks for a second. */
	for (runs = 0; runs < 2 && !READ_ONCE(pmc_nr_users); runs++)
		pmc_job_settle(&pmc_owner_job, deadline);
}

static PMC_DEFINE_JOB(pmc_look_job, pmc_watchdog_look);

int __init pmc_owner_init(void)
{
	static const struct pmc_tenant_calls calls = {
		.changed = pmc_tenant_changed,
		.give_back = pmc_give_back,
	};

	/* A dry run may come before any lease, and has to know if the watchdog is on. */
	pmc_job_run(&pmc_look_job, jiffies + PMC_PATIENCE_TO_SETTLE);
	return pmc_tenant_init(&calls);
}

void pmc_owner_exit(void)
{
	flush_work(&pmc_look_job.work);
	pmc_tenant_exit();
}
