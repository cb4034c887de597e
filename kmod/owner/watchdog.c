// SPDX-License-Identifier: GPL-2.0
/*
 * Pausing the NMI watchdog, which is a perf event on every CPU and so holds
 * perf's reservation of the counters.  If we serve perf, the pause lasts only while
 * its driver is swapped, or while no counter is left for the watchdog.
 *
 * The kernel exports no way to do that, so we write the sysctl
 * kernel.nmi_watchdog.  A write waits for a worker on each CPU in turn, and
 * cannot be interrupted.  So pausing and resuming run only in the job of
 * owner.c, which also serialises them.
 */
#include <linux/pmc.h>

#include "base/params.h"
#include "base/procfs.h"
#include "count/overflow.h"
#include "hooks/sysctl.h"
#include "owner/watchdog.h"
#include "tenant/tenant.h"

/* Only the job writes these two. */
static bool pmc_watchdog_held;		/* between pause and resume, even if it was off */
static bool pmc_watchdog_paused;	/* it was on, and we turned it off */

/* The probe on the sysctl and pmc_watchdog_busy() use these too, without a lock. */
static struct task_struct *pmc_watchdog_writer;	/* our worker, while it writes */
static bool pmc_watchdog_unwanted;		/* the last write by anybody else was 0 */

/*
 * Called by hooks/sysctl.c at each write to the sysctl.  A paused watchdog
 * reads 0 already, so only this can tell us that the administrator wants it to
 * stay off.
 */
static void pmc_watchdog_written(bool on)
{
	if (current == READ_ONCE(pmc_watchdog_writer))
		return;
	WRITE_ONCE(pmc_watchdog_unwanted, !on);
	pmc_tenant_expect_watchdog(on);
}

static bool pmc_watchdog_probed;	/* that probe is set; constant after load */

static int pmc_watchdog_switch(bool on)
{
	int err;

	WRITE_ONCE(pmc_watchdog_writer, current);
	err = on ? pmc_watchdog_set(true) : pmc_overflow_stop_watchdog();
	WRITE_ONCE(pmc_watchdog_writer, NULL);
	return err;
}

/*
 * Whether the job is in a write to the sysctl, which explains a timeout.  Any
 * context.
 */
bool pmc_watchdog_busy(void)
{
	return READ_ONCE(pmc_watchdog_writer);
}

/* Whether pmc_watchdog_resume() has anything to do.  Any context. */
bool pmc_watchdog_is_held(void)
{
	return READ_ONCE(pmc_watchdog_held);
}

/* Reads the sysctl, as pmc_watchdog_get() does, and tells tenant/.  In a job. */
int pmc_watchdog_look(void)
{
	int on = pmc_watchdog_get();

	if (on > 0 || !pmc_watchdog_paused)
		pmc_tenant_expect_watchdog(on > 0);
	return on;
}

/**
 * pmc_watchdog_pause() - stop the watchdog, if it is on, until pmc_watchdog_resume()
 * @regardless: of the parameter pause_watchdog
 * @reason: gets the PMC_REASON_* of a failure
 *
 * Context: The job of owner.c.  May sleep without limit.
 * Return: 1 if it is paused; 0 if it was off anyway; -EBUSY if it is on and the
 * parameter pause_watchdog forbids stopping it; or the error of the sysctl.
 */
int pmc_watchdog_pause(bool regardless, u32 *reason)
{
	int on;

	if (!pmc_watchdog_paused)
		WRITE_ONCE(pmc_watchdog_unwanted, false);
	on = pmc_watchdog_look();
	if (on > 0 && !regardless && !READ_ONCE(pmc_param_pause_watchdog)) {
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
	WRITE_ONCE(pmc_watchdog_held, true);
	return pmc_watchdog_paused;
}

/**
 * pmc_watchdog_resume() - leave the watchdog as the administrator last set it
 *
 * perf must be able to create events again.  This does nothing unless
 * pmc_watchdog_pause() has succeeded since the last call.
 *
 * Context: The job of owner.c.  May sleep without limit.
 */
void pmc_watchdog_resume(void)
{
	bool on = pmc_watchdog_paused;
	int err = 0;

	if (!pmc_watchdog_held)
		return;
	WRITE_ONCE(pmc_watchdog_held, false);
	pmc_watchdog_paused = false;

	/*
	 * A watchdog that was switched on while perf was shut out reads 1, but got
	 * no counter.  It works again only after it has been switched off and on.
	 */
	if (pmc_watchdog_get() > 0) {
		pmc_watchdog_switch(false);
		on = true;
	}
	if (!on || READ_ONCE(pmc_watchdog_unwanted))
		return;
	err = pmc_watchdog_switch(true);
	/* Our write may have overwritten a 0 that the administrator wrote just now. */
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
