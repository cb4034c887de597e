/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records that the module keeps of the tasks that it follows.
 *
 * A task has a record while a lease counts it, or while a guarded permit covers
 * it (see permit.h).  pmc_task_lock guards every list and member here, unless a
 * comment says otherwise.
 */
#ifndef PMC_TASK_TASK_H
#define PMC_TASK_TASK_H

#include <linux/pid_namespace.h>
#include <linux/preempt.h>
#include <linux/sched.h>

#include "count/cpu.h"

struct pmc_context;
struct pmc_members;
struct pmc_meter;
struct pmc_permit;

/*
 * The threads of one process that have records.  The reaper frees this with the
 * last of them.
 */
struct pmc_process {
	struct hlist_node hash_node;	/* in pmc_processes; RCU for lookups */
	struct pid *tgid;		/* constant, and referenced */
	struct list_head tasks;		/* RCU for walks; removal also takes pmc_mutex */
	/* For each lease, a context that sums the exited threads.  Under pmc_mutex. */
	struct hlist_head thread_sums;
	struct rcu_head rcu;
};

enum pmc_task_state {
	PMC_TASK_PENDING,	/* the notifier waits for a safe point: see link.c */
	PMC_TASK_LINKED,	/* the notifier is on the task's list */
	PMC_TASK_RETIRED,	/* exited or unwanted, and waiting for the reaper */
};

/*
 * The record of one task.  Only the reaper frees it, under pmc_mutex and after
 * a grace period, so holding either pmc_mutex or RCU keeps it valid.
 */
struct pmc_task {
	struct preempt_notifier notifier;
	struct pmc_task_base base;	/* the part that count/ sees */
	struct pmc_process *process;	/* constant */

	enum pmc_task_state state;
	struct list_head state_node;	/* in pmc_pending_tasks or pmc_retired_tasks */
	struct hlist_node hash_node;	/* in pmc_tasks until retired; RCU for lookups */
	struct list_head process_node;	/* in @process->tasks */
	struct pmc_permit *permit;	/* the guarded permit that covers it, or NULL */
	struct list_head permit_node;	/* in @permit->tasks */
	/* The exec in progress gains privilege.  No lock: only the task itself uses this. */
	bool secure_exec;
	/* Set once, at exit, to name the task after the kernel has detached its pid. */
	struct pid *last_pid;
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
void pmc_task_keep_guard(struct pmc_task *task);
void pmc_task_leave_permit(struct pmc_task *task);
void pmc_task_link(struct pmc_task *task);
void pmc_task_retire(struct pmc_task *task);
void pmc_tasks_retire_all(void);
void pmc_task_identify(const struct pmc_task *task, struct pid_namespace *ns,
		       struct pmc_row *row);
void pmc_context_leave_task(struct pmc_context *ctx, bool keeps_cgroup);
bool pmc_reap_is_due(void);
void pmc_reap_soon(void);
void pmc_tasks_init(work_func_t reap);
void pmc_tasks_exit(void);

/*
 * Whether neither a lease nor a permit needs the record.  Without pmc_task_lock
 * the answer is only a hint.
 */
static inline bool pmc_task_unwanted(const struct pmc_task *task)
{
	return hlist_empty(&task->base.contexts) && !READ_ONCE(task->permit);
}

/* An inline pid_nr_ns(), for a @pid that is not NULL. */
static __always_inline pid_t pmc_pid_nr(const struct pid *pid, const struct pid_namespace *ns)
{
	const struct upid *upid = &pid->numbers[ns->level];

	return likely(ns->level <= pid->level && upid->ns == ns) ? upid->nr : 0;
}

#endif /* PMC_TASK_TASK_H */
