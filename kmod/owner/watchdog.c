// SPDX-License-Identifier: GPL-2.0
/*
 * Pausing the NMI watchdog, which is a perf event on every CPU.
 *
 * The kernel exports no way to do that, so we write its sysctl.  A write waits
 * for a worker on each CPU in turn, and cannot be interrupted.  So all of this
 * runs in the job of owner.c, one call at a time.
 */
#include <linux/pmc.h>

#include "base/params.h"
#include "base/procfs.h"
#include "count/overflow.h"
#include "hooks/sysctl.h"
#include "owner/watchdog.h"

static bool pmc_watchdog_held;		/* from a pause, even of none, to the resume */
static bool pmc_watchdog_paused;	/* we found it on */

/* The probe and those who wait for us use these too. */
static struct task_struct *pmc_watchdog_writer;	/* while we write */
static bool pmc_watchdog_unwanted;	/* somebody else's last write was of 0 */

/* A paused watchdog reads 0 already, so only this tells us that it is to stay off. */
static void pmc_watchdog_written(bool on)
{
	if (current != READ_ONCE(pmc_watchdog_writer))
		WRITE_ONCE(pmc_watchdog_unwanted, !on);
}

static bool pmc_watchdog_probed;

static int pmc_watchdog_switch(bool on)
{
	int err;

	WRITE_ONCE(pmc_watchdog_writer, current);
	err = on ? pmc_watchdog_set(true) : pmc_overflow_stop_watchdog();
	WRITE_ONCE(pmc_watchdog_writer, NULL);
	return err;
}

/* Whether it is the watchdog that the job is waiting for.  Any context. */
bool pmc_watchdog_busy(void)
{
	return READ_ONCE(pmc_watchdog_writer);
}

/**
 * pmc_watchdog_pause() - stop the watchdog, if it is on
 * @reason: gets the PMC_REASON_* of a failure
 *
 * Return: 1 if it is paused, 0 if it was off anyway, or an error.
 */
int pmc_watchdog_pause(u32 *reason)
{
	int on;

	if (!pmc_watchdog_paused)
		WRITE_ONCE(pmc_watchdog_unwanted, false);
	on = pmc_watchdog_get();
	if (on > 0 && !READ_ONCE(pmc_param_pause_watchdog)) {
		*reason = PMC_REASON_WATCHDOG;
		return -EBUSY;
	}
	if (on > 0) {
		on = pmc_watchdog_switch(false);
		pmc_watchdog_paused |= !on;
	}
	if (on < 0) {
		*reason = PMC_REASON_PAUSE_FAILED;
		return on;
	}
	pmc_watchdog_held = true;
	return pmc_watchdog_paused;
}

/* Leaves the watchdog as the administrator last set it.  The PMU is the kernel's again. */
void pmc_watchdog_resume(void)
{
	bool on = pmc_watchdog_paused;
	int err = 0;

	if (!pmc_watchdog_held)
		return;
	pmc_watchdog_held = false;
	pmc_watchdog_paused = false;

	/* Switched on while we had the PMU, it reads 1 but is dead until switched off. */
	if (pmc_watchdog_get() > 0) {
		pmc_watchdog_switch(false);
		on = true;
	}
	if (!on || READ_ONCE(pmc_watchdog_unwanted))
		return;
	err = pmc_watchdog_switch(true);
	/* We may have overwritten a 0 that came just now. */
	if (READ_ONCE(pmc_watchdog_unwanted))
		pmc_watchdog_switch(false);
	else if (err)
		pr_warn_ratelimited("cannot restart the NMI watchdog (%d): set kernel.nmi_watchdog=1\n",
				    err);
}

void __init pmc_watchdog_init(void)
{
	pmc_watchdog_probed = !pmc_sysctl_watch(pmc_watchdog_written);
	if (!pmc_watchdog_probed && IS_ENABLED(CONFIG_HARDLOCKUP_DETECTOR))
		pr_notice("no kprobes: an NMI watchdog that is turned off during a lease comes back\n");
}

void pmc_watchdog_exit(void)
{
	if (pmc_watchdog_probed)
		pmc_sysctl_unwatch();
}
