/* SPDX-License-Identifier: GPL-2.0 */
/* Hearing of writes to the sysctl kernel.nmi_watchdog. */
#ifndef PMC_HOOKS_SYSCTL_H
#define PMC_HOOKS_SYSCTL_H

#include <linux/types.h>

int pmc_sysctl_watch(void (*written)(bool on));
void pmc_sysctl_unwatch(void);

#endif /* PMC_HOOKS_SYSCTL_H */
