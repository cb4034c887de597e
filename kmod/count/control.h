/* SPDX-License-Identifier: GPL-2.0 */
/* Putting the global control register back after perf has rewritten it. */
#ifndef PMC_COUNT_CONTROL_H
#define PMC_COUNT_CONTROL_H

void pmc_control_restore(void);
void pmc_control_init(void);
void pmc_control_exit(void);

#endif /* PMC_COUNT_CONTROL_H */
