// SPDX-License-Identifier: GPL-2.0
/* Reaching every task of a group that goes on forking meanwhile. */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "task.h"

/* Passes in which a task left before we reached it, perhaps leaving a child. */
#define PMC_DOUBTFUL_PASSES	16

/* The tasks that are still to be added. */
struct pmc_roster {
	const struct pmc_draft *draft;
	struct task_struct **tasks;	/* each with a reference */
	unsigned int max;
	unsigned int nr;		/* may exceed @max while filling */
};

static void pmc_roster_note(struct pmc_roster *roster, struct task_struct *tsk)
{
	/* In this order, since it is exiting before it stops being ours. */
	if (roster->draft->has(tsk, roster->draft) || (READ_ONCE(tsk->flags) & PF_EXITING))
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

static int pmc_roster_get(struct pmc_roster *roster)
{
	const struct pmc_draft *draft = roster->draft;
	struct task_struct *leader, *tsk;

	for (;;) {
		roster->nr = 0;
		roster->tasks = kvmalloc_array(roster->max, sizeof(*roster->tasks),
					       GFP_KERNEL_ACCOUNT);
		if (!roster->tasks)
			return -ENOMEM;

		rcu_read_lock();
		if (draft->process) {
			for_each_thread(draft->process, tsk)
				pmc_roster_note(roster, tsk);
		} else {
			for_each_process_thread(leader, tsk)
				if (!draft->mm || READ_ONCE(tsk->mm) == draft->mm)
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
 * A task that has been added must pass that on to its children, so we are done
 * when a pass finds nobody new.  -EAGAIN if a relay of tasks keeps ahead of us.
 */
int pmc_draft_all(const struct pmc_draft *draft)
{
	/* Every task's draft takes in each child, whether or not it has the parent. */
	bool by_descent = draft->process || draft->mm;
	struct pmc_roster roster = { .draft = draft, .max = 16 };
	unsigned int i, doubts = 0;
	bool added, left;
	int err;

	do {
		/* Pairs with pmc_follow_fork(). */
		smp_mb();
		err = pmc_roster_get(&roster);
		if (err)
			return err;

		added = false;
		left = false;
		for (i = 0; i < roster.nr && !err; i++) {
			err = draft->add(roster.tasks[i], draft);
			added |= !err;
			left |= err == -ESRCH && by_descent;
			if (!err || err == -EEXIST || err == -ESRCH)
				err = fatal_signal_pending(current) ? -EINTR : 0;
			cond_resched();
		}
		pmc_roster_put(&roster);
		if (!err && left && ++doubts == PMC_DOUBTFUL_PASSES)
			err = -EAGAIN;
	} while ((added || left) && !err);
	return err;
}
