/* SPDX-License-Identifier: GPL-2.0 */
/* Pausing the NMI watchdog while the module has the PMU. */
#ifndef PMC_OWNER_WATCHDOG_H
#define PMC_OWNER_WATCHDOG_H

#include <linux/types.h>

bool pmc_watchdog_busy(void);
bool pmc_watchdog_is_held(void);
int pmc_watchdog_look(void);
int pmc_watchdog_pause(bool regardless, u32 *reason);
void pmc_watchdog_resume(void);
void pmc_watchdog_init(void);
void pmc_watchdog_exit(void);

#endif /* PMC_OWNER_WATCHDOG_H */
