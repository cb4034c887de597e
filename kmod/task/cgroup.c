// SPDX-License-Identifier: GPL-2.0
/*
 * Finding which of a lease's cgroups a task is in.  That is done when the task
 * joins the lease and when it moves, so a switch costs the same for any number of
 * cgroups.
 *
 * User space could not do it: a cgroup below one of the lease's may be made, used
 * and removed before anybody has seen its id.
 */
#include <linux/bsearch.h>

#include "count/meter.h"
#include "task/cgroup.h"

#ifdef CONFIG_CGROUPS
static int pmc_cgroup_compare(const void *a, const void *b)
{
	u64 x = *(const u64 *)a, y = *(const u64 *)b;

	return (x > y) - (x < y);
}

static u64 pmc_cgroup_nearest(const struct task_struct *tsk, const struct pmc_meter *meter)
{
	struct cgroup *cgroup = rcu_dereference_raw(tsk->cgroups)->dfl_cgrp;

	/* A cgroup holds a reference to its parent, which never changes. */
	for (; cgroup; cgroup = cgroup_parent(cgroup))
		if (bsearch(&cgroup->kn->id, meter->cgroups, meter->nr_cgroups,
			    sizeof(*meter->cgroups), pmc_cgroup_compare))
			return cgroup->kn->id;
	return 0;
}
#else
static u64 pmc_cgroup_nearest(const struct task_struct *tsk, const struct pmc_meter *meter)
{
	return 0;
}
#endif

/**
 * pmc_cgroup_of() - find the cgroup that a lease credits with a task's counts
 * @tsk: the task
 * @meter: the lease's
 *
 * Context: Under RCU of any flavour.
 * Return: The id of the task's own cgroup, unless the lease is confined to some.
 * Then that of the nearest which the task is in or below, or 0 if there is none.
 */
u64 pmc_cgroup_of(const struct task_struct *tsk, const struct pmc_meter *meter)
{
	return meter->cgroups ? pmc_cgroup_nearest(tsk, meter) : pmc_cgroup_id(tsk);
}
