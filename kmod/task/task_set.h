/* SPDX-License-Identifier: GPL-2.0 */
/* Adding every task of a set to something, while those tasks go on forking. */
#ifndef PMC_TASK_TASK_SET_H
#define PMC_TASK_TASK_SET_H

#include <linux/sched.h>

struct pmc_task_set {
	/*
	 * The set is the threads of @process.  If that is NULL, it is the tasks
	 * that use @mm.  If both are NULL, it is every task.
	 */
	struct task_struct *process;
	const struct mm_struct *mm;
	/* Whether @tsk has been added already.  Called under RCU. */
	bool (*has)(struct task_struct *tsk, const struct pmc_task_set *set);
	/*
	 * Adds @tsk, and may sleep.  Returns 0, -EEXIST if it was added already,
	 * -ESRCH if it has left the set, or another error to give up.
	 */
	int (*add)(struct task_struct *tsk, const struct pmc_task_set *set);
	void *data;			/* for the two callbacks */
};

int pmc_task_set_add_all(const struct pmc_task_set *set);

#endif /* PMC_TASK_TASK_SET_H */
