// SPDX-License-Identifier: GPL-2.0
/*
 * Adding every task of a set to something, while those tasks go on forking.
 * lease/attach.c adds them to a lease, and permit.c to a permit.
 *
 * Adding may sleep, so each pass first lists the missing tasks under RCU, and
 * then adds them.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "task/task_set.h"

/*
 * A task that leaves the set before we reach it may leave behind a child that
 * we have not seen.  Give up after this many passes in which that happened.
 */
#define PMC_DOUBTFUL_PASSES	16

/* The tasks that are still to be added. */
struct pmc_task_list {
	const struct pmc_task_set *set;
	struct task_struct **tasks;	/* each with a reference */
	unsigned int max;		/* the room in @tasks */
	unsigned int nr;		/* may exceed @max while filling */
};

static void pmc_task_list_note(struct pmc_task_list *list, struct task_struct *tsk)
{
	/*
	 * Test in this order: a task sets PF_EXITING before it loses its record, so
	 * one that has() no longer knows is seen to be exiting.
	 */
	if (list->set->has(tsk, list->set) || (READ_ONCE(tsk->flags) & PF_EXITING))
		return;
	if (list->nr < list->max)
		list->tasks[list->nr] = get_task_struct(tsk);
	list->nr++;
}

static void pmc_task_list_put(struct pmc_task_list *list)
{
	unsigned int i;

	for (i = 0; i < min(list->nr, list->max); i++)
		put_task_struct(list->tasks[i]);
	kvfree(list->tasks);
}

/* Lists the tasks of the set that are missing, and starts again if they do not fit. */
static int pmc_task_list_get(struct pmc_task_list *list)
{
	const struct pmc_task_set *set = list->set;
	struct task_struct *leader, *tsk;

	for (;;) {
		list->nr = 0;
		list->tasks = kvmalloc_array(list->max, sizeof(*list->tasks),
					     GFP_KERNEL_ACCOUNT);
		if (!list->tasks)
			return -ENOMEM;

		rcu_read_lock();
		if (set->process) {
			for_each_thread(set->process, tsk)
				pmc_task_list_note(list, tsk);
		} else {
			for_each_process_thread(leader, tsk)
				if (!set->mm || READ_ONCE(tsk->mm) == set->mm)
					pmc_task_list_note(list, tsk);
		}
		rcu_read_unlock();

		if (list->nr <= list->max)
			return 0;
		pmc_task_list_put(list);
		list->max = 2 * list->nr;
	}
}

/**
 * pmc_task_set_add_all() - call @set->add() for each task of a set that needs it
 * @set: the tasks, and the callbacks
 *
 * The fork probe must pass on to a child whatever was added to its parent.  The
 * work is then done when a pass finds no new task.  A failure undoes nothing.
 *
 * Context: Sleeps.
 * Return: 0; -EAGAIN if tasks keep forking and leaving before we reach them;
 * -EINTR at a fatal signal; -ENOMEM; or an error of @set->add().
 */
int pmc_task_set_add_all(const struct pmc_task_set *set)
{
	/* A set of every task gets each new child, whether or not it has the parent. */
	bool by_descent = set->process || set->mm;
	struct pmc_task_list list = { .set = set, .max = 16 };
	unsigned int i, doubts = 0;
	bool added, left;
	int err;

	do {
		/*
		 * Pairs with pmc_follow_fork(): either we list a new child, or its
		 * fork sees what we have added to the parent.
		 */
		smp_mb();
		err = pmc_task_list_get(&list);
		if (err)
			return err;

		added = false;
		left = false;
		for (i = 0; i < list.nr && !err; i++) {
			err = set->add(list.tasks[i], set);
			added |= !err;
			left |= err == -ESRCH && by_descent;
			if (!err || err == -EEXIST || err == -ESRCH)
				err = fatal_signal_pending(current) ? -EINTR : 0;
			cond_resched();
		}
		pmc_task_list_put(&list);
		if (!err && left && ++doubts == PMC_DOUBTFUL_PASSES)
			err = -EAGAIN;
	} while ((added || left) && !err);
	return err;
}
