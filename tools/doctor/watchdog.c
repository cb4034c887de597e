// SPDX-License-Identifier: GPL-2.0
/*
 * The checks of pmcdev doctor on the kernel's NMI watchdog: that it allows a
 * first lease, that it runs beside one if the module serves perf, and that it is
 * on after the last.
 */
#include <errno.h>
#include <unistd.h>

#include "doctor.h"
#include "support/perf_users.h"

#define WATCHDOG_SYSCTL "/proc/sys/kernel/nmi_watchdog"
#define CPUMASK_SYSCTL "/proc/sys/kernel/watchdog_cpumask"
#define LOCK_PATIENCE_S 10

static void read_settings(const void *unused __attribute__((unused)))
{
	struct watchdog *watchdog = &doctor->watchdog;
	char cpus[4096];

	/* If this process hangs, it must not keep the report's pipe open. */
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	watchdog->on = is_on(WATCHDOG_SYSCTL);
	if (pmcs_read_line(CPUMASK_SYSCTL, cpus, sizeof(cpus)) && *cpus)
		parse_cpus(CPUMASK_SYSCTL, cpus, &watchdog->cpus);
}

/*
 * Reading the settings can hang, so a child does it.  The kernel switches the
 * watchdog under a lock that readers take too, and holds that lock until every
 * watched CPU has run a worker.
 */
void find_watchdog(void)
{
	int status;

	doctor->watchdog = (struct watchdog){ 0 };
	status = run_in_child(read_settings, NULL, LOCK_PATIENCE_S);
	if (status == -ETIMEDOUT)
		doctor->watchdog.stuck = true;
	else if (status < 0)
		doctor->watchdog.on = is_on(WATCHDOG_SYSCTL);
}

static void row_stuck(enum result result)
{
	row_finding(
		result, "watchdog-stuck",
		"the kernel has been switching its NMI watchdog for over %d s, as some CPU runs no ordinary task; stop the real-time thread that occupies it, then run 'sudo sysctl kernel.nmi_watchdog=0'",
		LOCK_PATIENCE_S);
}

void check_watchdog(void)
{
	char may_pause[4];

	pmcs_read_line(PMCS_MODULE_SYSFS "/parameters/pause_watchdog",
		       may_pause, sizeof(may_pause));
	if (doctor->watchdog.stuck)
		row_stuck(WARN);
	else if (doctor->info.out_state & PMC_INFO_PAUSED_WATCHDOG)
		row_pass("the NMI watchdog is paused until %s",
			 perf_is_served() ? "a counter is free for it" :
					    "the last lease ends");
	else if (!doctor->watchdog.on)
		row_pass("the NMI watchdog is off");
	else if (*may_pause == 'N' &&
		 !(doctor->info.out_state & PMC_INFO_OWNED))
		row_finding(
			FAIL, "watchdog-holds-pmu",
			"the NMI watchdog has the PMU, and pause_watchdog=N keeps the module from pausing it; run 'sudo sysctl kernel.nmi_watchdog=0', or set that parameter to Y");
	else if (perf_is_served())
		row_pass(
			"the NMI watchdog is on, and stays on during leases that leave it a counter");
	else
		row_pass(
			"the NMI watchdog is on, and the module pauses it while there are leases");
}

void check_watchdog_kept(void)
{
	struct pmcs_perf_lease perf;

	if (!doctor->watchdog.on || !pmcs_perf_lease(&perf))
		return;
	for (int type = 0; type < PMC_MAX_CORE_TYPES; type++)
		if (perf.watchdog[type])
			return;
	row_finding(
		WARN, "watchdog-not-kept",
		"the NMI watchdog does not run beside a lease of one event; if the CPU has a counter to spare, " REPORT_IT);
}

void check_handback(void)
{
	struct pmc_info now = { .size = sizeof(now) };
	bool was_on = doctor->watchdog.on;

	/*
	 * This comes first, because it waits for a watchdog that is being
	 * restarted.
	 */
	find_watchdog();
	must(pmc_device_info(doctor->device, &now));
	if (doctor->watchdog.stuck)
		row_stuck(NOT_CHECKED);
	else if (now.out_nr_leases || (now.out_state & PMC_INFO_OWNED))
		row_finding(
			NOT_CHECKED, "other-leases",
			"the module keeps the PMU for other leases or for perf's events; run it again when 'pmcdev info' lists none");
	else if (was_on && !doctor->watchdog.on)
		row_finding(
			FAIL, "watchdog-not-restored",
			"the NMI watchdog did not come back after the last lease; run 'sudo sysctl kernel.nmi_watchdog=1', and " REPORT_IT);
	else
		row_pass("the kernel has the PMU again%s",
			 was_on ? ", and its watchdog is on" : "");
}
