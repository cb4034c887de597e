// SPDX-License-Identifier: GPL-2.0
/* Taking the PMU from the kernel for the first lease, and returning it. */
#include <linux/smp.h>

#include "cpu.h"
#include "guest.h"

/* Written under pmc_mutex. */
static u32 pmc_state;

u32 pmc_owner_state(void)
{
	return READ_ONCE(pmc_state);
}

/* With perf out of the way, whatever is still enabled is the firmware's. */
static void pmc_survey_cpu(void *found)
{
	unsigned int type = this_cpu_read(pmc_cpus.type);

	if (type < pmc_hw.nr_types)
		atomic64_or(pmc_hw_enabled(&pmc_hw.types[type]),
			    (atomic64_t *)found + type);
}

static void pmc_survey(void)
{
	atomic64_t found[PMC_MAX_CORE_TYPES] = {};
	unsigned int t;

	on_each_cpu_mask(pmc_housekeeping_cpus(), pmc_survey_cpu, found, true);
	for (t = 0; t < pmc_hw.nr_types; t++)
		WRITE_ONCE(pmc_hw.types[t].firmware, atomic64_read(&found[t]));
}

/*
 * A watchdog that was switched on while we had the PMU reads 1 but is dead,
 * and stays so until it has been switched off.
 */
static void pmc_resume_watchdog(bool paused)
{
	int err;

	if (pmc_watchdog_is_on())
		pmc_overflow_stop_watchdog();
	else if (!paused)
		return;

	err = pmc_watchdog_set(true);
	if (err)
		pr_warn_ratelimited("cannot restart the NMI watchdog (%d): set kernel.nmi_watchdog=1\n",
				    err);
}

static int pmc_take(struct pmc_lease_request *req)
{
	bool pause = pmc_watchdog_is_on();
	int err;

	if (pause && (!READ_ONCE(pmc_param_pause_watchdog) ||
		      pmc_overflow_stop_watchdog()))
		return pmc_refuse(req, -EBUSY, PMC_REASON_WATCHDOG, 0);

	if (!pmc_reserve()) {
		if (pause)
			pmc_resume_watchdog(true);
		return pmc_refuse(req, -EBUSY, PMC_REASON_PERF, 0);
	}
	err = pmc_guest_take();
	if (err) {
		pmc_unreserve();
		pmc_resume_watchdog(pause);
		return pmc_refuse(req, err, err == -EBUSY ? PMC_REASON_GUEST : PMC_REASON_NONE, 0);
	}
	if (pause)
		pr_info_ratelimited("NMI watchdog paused for %s[%d], until the last lease ends\n",
				    current->comm, task_tgid_nr(current));

	pmc_clock_start();
	pmc_survey();
	pmc_pce_taken();
	WRITE_ONCE(pmc_state,
		   PMC_INFO_OWNED | (pause ? PMC_INFO_PAUSED_WATCHDOG : 0));
	return 0;
}

/* For a lease that is not counted yet. */
int pmc_owner_get(struct pmc_lease_request *req)
{
	lockdep_assert_held(&pmc_mutex);
	return pmc_lease_count() ? 0 : pmc_take(req);
}

/* For one that is counted no longer. */
void pmc_owner_put(void)
{
	bool paused = pmc_state & PMC_INFO_PAUSED_WATCHDOG;

	lockdep_assert_held(&pmc_mutex);
	if (pmc_lease_count())
		return;

	WRITE_ONCE(pmc_state, 0);
	pmc_cpu_clean_all();
	pmc_unreserve();
	pmc_guest_return();
	pmc_resume_watchdog(paused);
}
