/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the PMU from the kernel for the first lease, and returning it after the last. */
#ifndef PMC_OWNER_OWNER_H
#define PMC_OWNER_OWNER_H

#include <linux/types.h>

u32 pmc_owner_state(void);
int pmc_owner_get(u32 *reason, unsigned long deadline);
void pmc_owner_put(void);
void pmc_owner_settle(u32 flags);
int pmc_owner_init(void);
void pmc_owner_exit(void);

#endif /* PMC_OWNER_OWNER_H */
