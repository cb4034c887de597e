/* SPDX-License-Identifier: GPL-2.0 */
/* Which cgroup of the v2 hierarchy a task's counts belong to. */
#ifndef PMC_TASK_CGROUP_H
#define PMC_TASK_CGROUP_H

#include <linux/cgroup.h>

struct pmc_meter;

u64 pmc_cgroup_of(const struct task_struct *tsk, const struct pmc_meter *meter);

/* The id of the task's own cgroup.  Call under RCU of any flavour. */
static __always_inline u64 pmc_cgroup_id(const struct task_struct *tsk)
{
#ifdef CONFIG_CGROUPS
	return rcu_dereference_raw(tsk->cgroups)->dfl_cgrp->kn->id;
#else
	return 0;
#endif
}

#endif /* PMC_TASK_CGROUP_H */
