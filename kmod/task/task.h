/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module keeps about the tasks that it follows.
 *
 * pmc_task_lock guards every list and field here, unless stated.
 */
#ifndef PMC_TASK_TASK_H
#define PMC_TASK_TASK_H

#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include "count/cpu.h"

struct pmc_context;
struct pmc_members;
struct pmc_meter;
struct pmc_permit;

/* The followed threads of one process.  The reaper frees it with the last. */
struct pmc_process {
	struct hlist_node hash_node;
	struct pid *tgid;
	struct list_head tasks;		/* also RCU; removal takes pmc_mutex */
	/* pmc_mutex: by lease, the sum of the threads that have exited. */
	struct hlist_head thread_sums;
	struct rcu_head rcu;
};

enum pmc_task_state {
	PMC_TASK_PENDING,		/* the notifier waits for a safe point */
	PMC_TASK_LINKED,
	PMC_TASK_RETIRED,		/* exited or unwanted; the reaper's */
};

/* Only the reaper frees it, so pmc_mutex or RCU keeps it. */
struct pmc_task {
	struct preempt_notifier notifier;
	struct pmc_task_base base;
	struct pmc_process *process;	/* constant */

	enum pmc_task_state state;
	struct list_head state_node;	/* while pending or retired */
	struct hlist_node hash_node;	/* also RCU; until retired */
	struct list_head process_node;
	struct pmc_permit *permit;
	struct list_head permit_node;
	bool secure_exec;		/* its present exec is; only it uses this */
	struct pid *last_pid;		/* set once, at exit */
	struct rcu_head rcu;
};

extern struct list_head pmc_pending_tasks, pmc_retired_tasks;

struct pmc_task *pmc_task_find(const struct task_struct *tsk);
struct pmc_process *pmc_process_find(const struct pid *tgid);
struct pmc_context *pmc_task_context(const struct task_struct *tsk,
				     const struct pmc_meter *meter);
bool pmc_tasks_exist(void);
int pmc_task_add_context(struct task_struct *tsk, struct pmc_members *members,
			 unsigned int blocked, gfp_t gfp);
int pmc_task_join_permit(struct task_struct *tsk, struct pmc_permit *permit, gfp_t gfp);
void pmc_task_leave_permit(struct pmc_task *task);
void pmc_task_link(struct pmc_task *task);
void pmc_task_retire(struct pmc_task *task);
void pmc_tasks_retire_all(void);
void pmc_task_identify(const struct pmc_task *task, struct pid_namespace *ns,
		       struct pmc_row *row);
bool pmc_reap_is_due(void);
void pmc_reap_soon(void);
void pmc_tasks_init(work_func_t reap);
void pmc_tasks_exit(void);

static inline bool pmc_task_unwanted(const struct pmc_task *task)
{
	return hlist_empty(&task->base.contexts) && !READ_ONCE(task->permit);
}

/* pid_nr_ns(), inline. */
static __always_inline pid_t pmc_pid_nr(const struct pid *pid, const struct pid_namespace *ns)
{
	const struct upid *upid = &pid->numbers[ns->level];

	return likely(ns->level <= pid->level && upid->ns == ns) ? upid->nr : 0;
}

/* Under RCU of any flavour. */
static __always_inline u64 pmc_cgroup_id(const struct task_struct *tsk)
{
#ifdef CONFIG_CGROUPS
	return rcu_dereference_raw(tsk->cgroups)->dfl_cgrp->kn->id;
#else
	return 0;
#endif
}

#endif /* PMC_TASK_TASK_H */
