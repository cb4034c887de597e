// SPDX-License-Identifier: GPL-2.0
/*
 * The module's parameters.  They are in the lowest layer so that any other can
 * read them.
 */
#include <linux/module.h>

#include "base/params.h"

bool pmc_param_allow_ht_leak;
module_param_named(allow_ht_leak, pmc_param_allow_ht_leak, bool, 0644);
MODULE_PARM_DESC(allow_ht_leak,
		 "Allow events that corrupt the sibling thread's counters, on Sandy Bridge to Haswell (default: N)");

bool pmc_param_pause_watchdog = true;
module_param_named(pause_watchdog, pmc_param_pause_watchdog, bool, 0644);
MODULE_PARM_DESC(pause_watchdog,
		 "Pause the NMI watchdog when a lease needs that, rather than refuse the lease (default: Y)");

bool pmc_param_proc_pid = true;
module_param_named(proc_pid, pmc_param_proc_pid, bool, 0444);
MODULE_PARM_DESC(proc_pid,
		 "Use ftrace for more than recordings: /proc/<pid>/pmc, programs that lose rdpmc, and more (default: Y)");

bool pmc_param_serve_perf = true;
module_param_named(serve_perf, pmc_param_serve_perf, bool, 0644);
MODULE_PARM_DESC(serve_perf,
		 "Keep perf and the NMI watchdog working beside leases, on the counters that are left (default: Y)");

bool pmc_param_user_rdpmc = true;
module_param_named(user_rdpmc, pmc_param_user_rdpmc, bool, 0644);
MODULE_PARM_DESC(user_rdpmc, "Allow rdpmc without CAP_PERFMON (default: Y)");

unsigned int pmc_param_privileged_counters;
module_param_named(privileged_counters, pmc_param_privileged_counters, uint, 0644);
MODULE_PARM_DESC(privileged_counters,
		 "General counters that only CAP_PERFMON may lease (default: 0)");
