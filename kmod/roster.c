// SPDX-License-Identifier: GPL-2.0
/* Reaching every task of a group that goes on forking meanwhile. */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "task.h"

/* Passes in which only exits suggest that a task may have been missed. */
#define PMC_DOUBTFUL_PASSES	8

struct pmc_roster {
	struct task_struct **tasks;	/* each with a reference */
	unsigned int max;
	unsigned int nr;		/* may exceed @max while filling */
};

static void pmc_roster_note(struct pmc_roster *roster, struct task_struct *tsk)
{
	if (READ_ONCE(tsk->flags) & PF_EXITING)
		return;
	if (roster->nr < roster->max)
		roster->tasks[roster->nr] = get_task_struct(tsk);
	roster->nr++;
}

static void pmc_roster_put(struct pmc_roster *roster)
{
	unsigned int i;

	for (i = 0; i < min(roster->nr, roster->max); i++)
		put_task_struct(roster->tasks[i]);
	kvfree(roster->tasks);
}

static int pmc_roster_get(struct pmc_roster *roster, struct task_struct *process,
			  const struct mm_struct *mm)
{
	struct task_struct *leader, *tsk;

	for (;;) {
		roster->nr = 0;
		roster->tasks = kvmalloc_array(roster->max, sizeof(*roster->tasks),
					       GFP_KERNEL_ACCOUNT);
		if (!roster->tasks)
			return -ENOMEM;

		rcu_read_lock();
		if (process) {
			for_each_thread(process, tsk)
				pmc_roster_note(roster, tsk);
		} else {
			for_each_process_thread(leader, tsk)
				if (!mm || READ_ONCE(tsk->mm) == mm)
					pmc_roster_note(roster, tsk);
		}
		rcu_read_unlock();

		if (roster->nr <= roster->max)
			return 0;
		pmc_roster_put(roster);
		roster->max = 2 * roster->nr;
	}
}

/*
 * Calls @add for the threads of @process; or else the users of @mm; or else
 * every task.  It answers 0, -EEXIST for a task that it has, -ESRCH for one
 * that has left, or an error.  A task that has been added must pass that on to
 * its children, so we are done when a pass finds nobody new.
 */
int pmc_for_all_tasks(struct task_struct *process, const struct mm_struct *mm,
		      int (*add)(struct task_struct *tsk, void *arg), void *arg)
{
	struct pmc_roster roster = { .max = 16 };
	unsigned int i, pass = 0;
	bool again;
	int err;

	do {
		/* Pairs with pmc_follow_fork(). */
		smp_mb();
		err = pmc_roster_get(&roster, process, mm);
		if (err)
			return err;

		again = false;
		for (i = 0; i < roster.nr && !err; i++) {
			err = add(roster.tasks[i], arg);
			again |= !err || (err == -ESRCH && pass < PMC_DOUBTFUL_PASSES);
			if (err == -EEXIST || err == -ESRCH)
				err = 0;
			cond_resched();
		}
		pmc_roster_put(&roster);
		pass++;
	} while (again && !err);
	return err;
}
