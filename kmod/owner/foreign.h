/* SPDX-License-Identifier: GPL-2.0 */
/* Root's writes to the counters while we have the PMU. */
#ifndef PMC_OWNER_FOREIGN_H
#define PMC_OWNER_FOREIGN_H

#include <linux/types.h>

bool pmc_foreign_write_under_way(void);
void pmc_foreign_init(void);
void pmc_foreign_exit(void);

#endif /* PMC_OWNER_FOREIGN_H */
