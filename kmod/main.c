// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev: exclusive leases on the x86 performance counters.
 *
 * This file loads and unloads the module.  It also gives the lower layers the
 * callbacks through which they report to higher ones.  Loading does not take
 * the PMU from perf: the first lease does.  docs/internals.md describes the
 * layers, and defines the terms that the comments use.
 */
#include <linux/module.h>

#include "base/holder.h"
#include "base/kick.h"
#include "base/memory.h"
#include "base/params.h"
#include "base/procfs.h"
#include "base/wait.h"
#include "count/control.h"
#include "count/guest.h"
#include "count/overflow.h"
#include "count/rotate.h"
#include "count/tamper.h"
#include "hooks/ftrace.h"
#include "hw/hw.h"
#include "iface/device.h"
#include "iface/netlink.h"
#include "iface/proc.h"
#include "lease/blame.h"
#include "lease/lease.h"
#include "lease/power.h"
#include "lease/reap.h"
#include "owner/foreign.h"
#include "owner/mediated.h"
#include "owner/owner.h"
#include "owner/reserve.h"
#include "owner/watchdog.h"
#include "task/follow.h"
#include "task/link.h"
#include "task/prime.h"
#include "task/rdpmc_trap.h"
#include "task/track.h"

static void __init pmc_report_hardware(void)
{
	unsigned int t;

	if (!pmc_hw.nr_types)
		pr_notice("no usable PMU here; in a virtual machine, have the host expose one\n");

	for (t = 0; t < pmc_hw.nr_types; t++) {
		u64 counters = pmc_hw.types[t].counters;

		pr_info("%s PMU version %u: %u general and %u fixed counters on %u CPUs\n",
			pmc_hw.vendor->name, pmc_hw.version,
			hweight32(lower_32_bits(counters)),
			hweight32(upper_32_bits(counters)), pmc_hw.types[t].nr_cpus);
	}
}

/*
 * The module loads even without a PMU, so that the tools can tell users that
 * the PMU is what is missing.  /dev/pmc is registered last, so that no lease
 * can be asked for until everything is ready.
 */
static int __init pmc_init(void)
{
	int err;

	pmc_hw_init();
	err = pmc_wait_init();
	if (err)
		return err;
	pmc_memory_init();
	pmc_rotate_init();
	pmc_reap_init();

	err = pmc_procfs_init();
	if (err)
		goto exit_memory;
	err = pmc_prime_init();
	if (err)
		goto exit_procfs;
	err = pmc_kickers_init(pmc_prime_if_asked);
	if (err)
		goto exit_prime;
	err = pmc_overflow_init();
	if (err)
		goto exit_kickers;
	err = pmc_power_init();
	if (err)
		goto exit_overflow;
	err = pmc_link_init();
	if (err)
		goto exit_power;
	err = pmc_follow_init(pmc_release_abandoned);
	if (err)
		goto exit_link;
	err = pmc_netlink_init();
	if (err)
		goto exit_follow;
	err = pmc_proc_init();
	if (err)
		goto exit_netlink;
	err = pmc_mediated_init();
	if (err)
		goto exit_proc;
	err = pmc_guest_init();
	if (err)
		goto exit_mediated;
	pmc_tamper_init(pmc_blame_flush);
	pmc_foreign_init();
	pmc_control_init();
	pmc_reserve_init();
	pmc_watchdog_init();
	if (pmc_param_proc_pid)
		pmc_trap_init();
	err = pmc_owner_init() ?: pmc_device_init();
	if (err)
		goto exit_owner;

	pmc_report_hardware();
	if (PMC_HOOKS_MAY_MISS)
		pr_notice("this kernel has full LTO: no tracking of mappings, and a brief foreign write or a denial of rdpmc may go unnoticed\n");
	return 0;

	/*
	 * There has been no lease yet.  So unlike pmc_exit(), this need not stop
	 * the workers, timers and hooks that only a lease starts.
	 */
exit_owner:
	pmc_owner_exit();
	pmc_trap_exit();
	pmc_watchdog_exit();
	pmc_reserve_exit();
	pmc_control_exit();
	pmc_foreign_exit();
	pmc_tamper_exit();
	pmc_guest_exit();
exit_mediated:
	pmc_mediated_exit();
exit_proc:
	pmc_proc_exit();
exit_netlink:
	pmc_netlink_exit();
exit_follow:
	pmc_follow_exit();
exit_link:
	pmc_link_exit();
exit_power:
	pmc_power_exit();
exit_overflow:
	pmc_overflow_exit();
exit_kickers:
	pmc_kickers_exit();
exit_prime:
	pmc_prime_exit();
exit_procfs:
	pmc_procfs_exit();
exit_memory:
	pmc_holders_exit();
	pmc_memory_exit();
	pmc_wait_exit();
	return err;
}

/* Leases, mappings and the serving of perf all pin the module, so none is left. */
static void __exit pmc_exit(void)
{
	pmc_device_exit();
	pmc_leases_exit();
	pmc_owner_exit();
	pmc_trap_exit();
	pmc_track_exit();
	pmc_watchdog_exit();
	pmc_reserve_exit();
	pmc_control_exit();
	pmc_foreign_exit();
	pmc_tamper_exit();
	pmc_guest_exit();
	pmc_mediated_exit();
	pmc_proc_exit();
	pmc_netlink_exit();
	pmc_follow_exit();
	pmc_link_exit();
	pmc_reap_exit();
	pmc_rotate_exit();
	pmc_power_exit();
	pmc_overflow_exit();
	pmc_kickers_exit();
	pmc_prime_exit();
	pmc_procfs_exit();
	pmc_holders_exit();
	pmc_memory_exit();
	pmc_wait_exit();
	/* Our RCU callbacks must finish before their code is freed. */
	rcu_barrier();
}

module_init(pmc_init);
module_exit(pmc_exit);

MODULE_DESCRIPTION("Exclusive leases on the x86 performance counters");
MODULE_VERSION(PMCDEV_VERSION);
MODULE_LICENSE("GPL");
