/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping perf off the counters, and finding the tasks that use them through perf. */
#ifndef PMC_OWNER_RESERVE_H
#define PMC_OWNER_RESERVE_H

#include <linux/sched.h>

void pmc_unreserve(void);
bool pmc_reserve(bool *sure);
bool pmc_uses_perf(struct task_struct *tsk);
void pmc_reserve_init(void);
void pmc_reserve_exit(void);

#endif /* PMC_OWNER_RESERVE_H */
