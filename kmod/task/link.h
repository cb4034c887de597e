/* SPDX-License-Identifier: GPL-2.0 */
/* Adding our preempt notifier to another task, and taking it away. */
#ifndef PMC_TASK_LINK_H
#define PMC_TASK_LINK_H

#include <linux/cpumask.h>
#include <linux/sched.h>

struct pmc_task;

bool pmc_link_quietly(struct task_struct *tsk);
int pmc_link(struct task_struct *tsk, const struct cpumask *cpus, unsigned long deadline);
bool pmc_unlink_current(struct pmc_task *task);
void pmc_unlink_all(void);
int pmc_link_init(void);
void pmc_link_exit(void);

#endif /* PMC_TASK_LINK_H */
