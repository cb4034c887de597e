/* SPDX-License-Identifier: GPL-2.0 */
/* Following tasks through fork, exec and exit. */
#ifndef PMC_TASK_FOLLOW_H
#define PMC_TASK_FOLLOW_H

#include <linux/workqueue.h>

int pmc_follow_init(void (*abandoned)(void));
void pmc_follow_exit(void);

#endif /* PMC_TASK_FOLLOW_H */
