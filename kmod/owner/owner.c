// SPDX-License-Identifier: GPL-2.0
/*
 * Taking the PMU from the kernel for the first lease, and returning it.
 *
 * Both involve the watchdog and perf, which can keep us waiting for ever, so an
 * job does them.  It looks whether anybody wants the PMU by then, and makes
 * it so.  Only the registers are given back at once, by the last user.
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

/* Guards the rest.  The state is also read without it. */
static DEFINE_SPINLOCK(pmc_owner_lock);
static unsigned int pmc_nr_users;	/* leases, and requests on their way to that */
static u32 pmc_state;
/* Why the job last failed to take it. */
static int pmc_take_err;
static u32 pmc_take_reason;

u32 pmc_owner_state(void)
{
	return READ_ONCE(pmc_state);
}

/* With perf out of the way, whatever is still enabled is the firmware's. */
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

/* Returns the state to be in, or an error with its @reason. */
static int pmc_take(u32 *reason)
{
	int paused = pmc_watchdog_pause(reason), err;

	if (paused < 0)
		return paused;
	if (!pmc_reserve()) {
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
	pmc_prime_reset();
	return PMC_INFO_OWNED | (paused ? PMC_INFO_PAUSED_WATCHDOG : 0);
}

/* Returns false if it could not, or if nobody wants it any more. */
static bool pmc_take_for_users(void)
{
	u32 reason = PMC_REASON_NONE;
	int state = pmc_take(&reason);
	bool taken;

	spin_lock(&pmc_owner_lock);
	taken = state > 0 && pmc_nr_users;
	if (taken)
		WRITE_ONCE(pmc_state, state);
	else if (state > 0)
		pmc_unreserve();
	pmc_take_err = min(state, 0);
	pmc_take_reason = reason;
	spin_unlock(&pmc_owner_lock);
	return taken;
}

static int pmc_owner_update(void)
{
	bool owned, wanted;

	spin_lock(&pmc_owner_lock);
	owned = pmc_state;
	wanted = pmc_nr_users;
	spin_unlock(&pmc_owner_lock);
	if (owned)
		return 0;

	pmc_mediated_unblock();
	if (wanted && pmc_take_for_users())
		return 0;
	pmc_mediated_unblock();
	pmc_watchdog_resume();
	return 0;
}

static PMC_DEFINE_JOB(pmc_owner_job, pmc_owner_update);

/* The job has run for the caller, unless @err says why it gave up. */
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
 * @deadline: when to give up
 *
 * Context: It sleeps.  Without pmc_mutex or the hotplug lock.
 * Return: 0, -EBUSY, -ETIMEDOUT, -EINTR, or the error of the watchdog's sysctl.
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
	if (!err && first && (pmc_owner_state() & PMC_INFO_PAUSED_WATCHDOG))
		pr_info_ratelimited("NMI watchdog paused for %s[%d], until the last lease ends\n",
				    current->comm, task_tgid_nr(current));
	return err;
}

/* The caller's counters are unloaded for good.  See pmc_owner_settle() too. */
void pmc_owner_put(void)
{
	spin_lock(&pmc_owner_lock);
	if (!--pmc_nr_users) {
		WRITE_ONCE(pmc_state, 0);
		pmc_cpu_clean_all();
		pmc_unreserve();
		pmc_job_start(&pmc_owner_job);
	}
	spin_unlock(&pmc_owner_lock);
}

/* If the PMU has been returned, gives the watchdog a moment to be back.  By lease @flags. */
void pmc_owner_settle(u32 flags)
{
	long patience = flags & PMC_LEASE_PROMPT ? PMC_PATIENCE_TO_END : PMC_PATIENCE_TO_SETTLE;

	if (!READ_ONCE(pmc_nr_users))
		pmc_job_settle(&pmc_owner_job, jiffies + patience);
}
