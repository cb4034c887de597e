// SPDX-License-Identifier: GPL-2.0
/* pmcdev: exclusive leases on the x86 performance counters. */
#include <linux/module.h>
#include <linux/workqueue.h>

#include "guest.h"
#include "sample.h"
#include "wait.h"

struct workqueue_struct *pmc_wq;

bool pmc_param_allow_ht_leak;
module_param_named(allow_ht_leak, pmc_param_allow_ht_leak, bool, 0644);
MODULE_PARM_DESC(allow_ht_leak,
		 "Allow events that corrupt the sibling thread's counters, on Sandy Bridge to Haswell (default: N)");

bool pmc_param_pause_watchdog = true;
module_param_named(pause_watchdog, pmc_param_pause_watchdog, bool, 0644);
MODULE_PARM_DESC(pause_watchdog,
		 "Pause the NMI watchdog while there are leases, rather than refuse them (default: Y)");

bool pmc_param_proc_pid = true;
module_param_named(proc_pid, pmc_param_proc_pid, bool, 0444);
MODULE_PARM_DESC(proc_pid,
		 "Use ftrace for more than recordings: /proc/<pid>/pmc, programs that lose rdpmc, and more (default: Y)");

bool pmc_param_user_rdpmc = true;
module_param_named(user_rdpmc, pmc_param_user_rdpmc, bool, 0644);
MODULE_PARM_DESC(user_rdpmc, "Allow rdpmc without CAP_PERFMON (default: Y)");

unsigned int pmc_param_privileged_counters;
module_param_named(privileged_counters, pmc_param_privileged_counters, uint, 0644);
MODULE_PARM_DESC(privileged_counters,
		 "General counters that only CAP_PERFMON may lease (default: 0)");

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

/* It loads without a PMU too, so that the tools can tell users why not. */
static int __init pmc_init(void)
{
	int err;

	pmc_hw_init();
	pmc_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	if (!pmc_wq)
		return -ENOMEM;
	pmc_memory_init();
	pmc_rotate_init();

	err = pmc_procfs_init();
	if (err)
		goto exit_memory;
	err = pmc_pce_init();
	if (err)
		goto exit_procfs;
	err = pmc_ushers_init();
	if (err)
		goto exit_pce;
	err = pmc_overflow_init();
	if (err)
		goto exit_ushers;
	err = pmc_power_init();
	if (err)
		goto exit_overflow;
	err = pmc_link_init();
	if (err)
		goto exit_power;
	err = pmc_follow_init();
	if (err)
		goto exit_link;
	err = pmc_netlink_init();
	if (err)
		goto exit_follow;
	err = pmc_proc_init();
	if (err)
		goto exit_netlink;
	err = pmc_guest_init();
	if (err)
		goto exit_proc;
	pmc_tamper_init();
	pmc_gate_init();
	pmc_reserve_init();
	pmc_watchdog_init();
	if (pmc_param_proc_pid)
		pmc_trap_init();
	err = pmc_device_init();
	if (err)
		goto exit_tamper;

	pmc_report_hardware();
	if (PMC_HOOKS_MAY_MISS)
		pr_notice("this kernel has full LTO: no tracking of mappings, and a brief foreign write or a denial of rdpmc may go unnoticed\n");
	return 0;

	/* There has been no lease, so what only leases start needs no undoing. */
exit_tamper:
	pmc_trap_exit();
	pmc_watchdog_exit();
	pmc_reserve_exit();
	pmc_gate_exit();
	pmc_tamper_exit();
	pmc_guest_exit();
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
exit_ushers:
	pmc_ushers_exit();
exit_pce:
	pmc_pce_exit();
exit_procfs:
	pmc_procfs_exit();
exit_memory:
	pmc_memory_exit();
	destroy_workqueue(pmc_wq);
	return err;
}

/* Every lease and mapping pins the module, so there are none by now. */
static void __exit pmc_exit(void)
{
	pmc_device_exit();
	pmc_leases_exit();
	pmc_trap_exit();
	pmc_track_exit();
	pmc_watchdog_exit();
	pmc_reserve_exit();
	pmc_gate_exit();
	pmc_tamper_exit();
	pmc_guest_exit();
	pmc_proc_exit();
	pmc_netlink_exit();
	pmc_follow_exit();
	pmc_link_exit();
	pmc_reap_exit();
	pmc_rotate_exit();
	pmc_power_exit();
	pmc_overflow_exit();
	pmc_ushers_exit();
	pmc_pce_exit();
	pmc_procfs_exit();
	pmc_memory_exit();
	destroy_workqueue(pmc_wq);
	rcu_barrier();
}

module_init(pmc_init);
module_exit(pmc_exit);

MODULE_DESCRIPTION("Exclusive leases on the x86 performance counters");
MODULE_VERSION(PMCDEV_VERSION);
MODULE_LICENSE("GPL");
