/* SPDX-License-Identifier: GPL-2.0 */
/* Reaching every task of a set that goes on forking meanwhile. */
#ifndef PMC_TASK_TASK_SET_H
#define PMC_TASK_TASK_SET_H

#include <linux/sched.h>

struct pmc_task_set {
	/* Its threads; or else the users of @mm; or else every task. */
	struct task_struct *process;
	const struct mm_struct *mm;
	/* Under RCU. */
	bool (*has)(struct task_struct *tsk, const struct pmc_task_set *set);
	/* 0, -EEXIST for a task that it has, -ESRCH for one that has left, or an error. */
	int (*add)(struct task_struct *tsk, const struct pmc_task_set *set);
	void *data;
};

int pmc_task_set_add_all(const struct pmc_task_set *set);

#endif /* PMC_TASK_TASK_SET_H */
