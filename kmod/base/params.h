/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's parameters, which params.c describes.  All but
 * pmc_param_proc_pid can be changed through sysfs at any time, so read them
 * with READ_ONCE().
 */
#ifndef PMC_BASE_PARAMS_H
#define PMC_BASE_PARAMS_H

#include <linux/types.h>

extern bool pmc_param_allow_ht_leak;
extern bool pmc_param_pause_watchdog;
extern bool pmc_param_proc_pid;
extern bool pmc_param_serve_perf;
extern bool pmc_param_user_rdpmc;
extern unsigned int pmc_param_privileged_counters;

#endif /* PMC_BASE_PARAMS_H */
