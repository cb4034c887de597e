/* SPDX-License-Identifier: GPL-2.0 */
/* What the module keeps about the tasks that it follows. */
#ifndef PMC_TASK_H
#define PMC_TASK_H

#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/preempt.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "lease.h"

/*
 * Guards every list and field below unless stated.  The scheduler takes it, so
 * hold it with interrupts off, and neither allocate nor wake under it.
 */
extern raw_spinlock_t pmc_task_lock;

/* The followed threads of one process.  The reaper frees it with the last. */
struct pmc_process {
	struct hlist_node hash_node;
	struct pid *tgid;
	struct list_head tasks;		/* also RCU; removal takes pmc_mutex */
	/* pmc_mutex: by lease, the sum of the threads that have exited. */
	struct hlist_head remains;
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
	struct hlist_head contexts;	/* also RCU; removal takes pmc_mutex */
	u64 domain;			/* of @grant, or 0; switches read it */
	struct task_struct *tsk;	/* constant, and referenced */
	struct pmc_process *process;	/* constant */

	enum pmc_task_state state;
	struct list_head state_node;	/* while pending or retired */
	struct hlist_node hash_node;	/* also RCU; until retired */
	struct list_head process_node;
	struct pmc_grant *grant;
	struct list_head grant_node;
	bool secure_exec;		/* its present exec is; only it uses this */
	struct pid *last_pid;		/* set once, at exit */
	struct rcu_head rcu;
};

/*
 * An address space's right to rdpmc.  Its mmap_lock serialises changes.  An
 * unprivileged one is guarded: each of its tasks is followed, leased or not,
 * so that counters can be emptied of strangers' counts before it runs.
 */
struct pmc_grant {
	struct hlist_node hash_node;
	struct mm_struct *mm;
	unsigned int nr_mappings;
	u64 domain;			/* unique, and not 0 */
	bool guarded;
	struct list_head tasks;		/* pmc_task_lock */
	bool closed;			/* pmc_task_lock: no task may join */
	unsigned long deadline;		/* of the mmap() that is guarding it */
	struct delayed_work linger;	/* see pmc_grant_put() */
	struct rcu_head rcu;
};

/* The contexts of a task, of a CPU, or of a process's remains. */
#define pmc_for_each_hosted(ctx, head) \
	hlist_for_each_entry_rcu(ctx, head, node, true)

static inline bool pmc_task_unwanted(const struct pmc_task *task)
{
	return hlist_empty(&task->contexts) && !READ_ONCE(task->grant);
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

/* task.c */
extern struct list_head pmc_pending_tasks, pmc_retired_tasks;

struct pmc_task *pmc_task_find(const struct task_struct *tsk);
struct pmc_process *pmc_process_find(const struct pid *tgid);
struct pmc_context *pmc_task_context(const struct task_struct *tsk,
				     const struct pmc_lease *lease);
bool pmc_tasks_exist(void);
void pmc_tasks_retire_all(void);
int pmc_task_add_context(struct task_struct *tsk, struct pmc_lease *lease,
			 unsigned int blocked, gfp_t gfp);
int pmc_task_join(struct task_struct *tsk, struct pmc_grant *grant, gfp_t gfp);
void pmc_task_leave(struct pmc_task *task);
void pmc_task_link(struct pmc_task *task);
void pmc_task_retire(struct pmc_task *task);
void pmc_task_identify(const struct pmc_task *task, struct pid_namespace *ns,
		       struct pmc_row *row);

/* roster.c */
struct pmc_draft {
	/* Its threads; or else the users of @mm; or else every task. */
	struct task_struct *process;
	const struct mm_struct *mm;
	/* Under RCU. */
	bool (*has)(struct task_struct *tsk, const struct pmc_draft *draft);
	/* 0, -EEXIST for a task that it has, -ESRCH for one that has left, or an error. */
	int (*add)(struct task_struct *tsk, const struct pmc_draft *draft);
	void *data;
};

int pmc_draft_all(const struct pmc_draft *draft);

/* link.c */
int pmc_link_init(void);
void pmc_link_exit(void);
int pmc_link(struct task_struct *tsk, const struct cpumask *cpus, unsigned long deadline);
bool pmc_link_quietly(struct task_struct *tsk);
bool pmc_unlink_current(struct pmc_task *task);
void pmc_unlink_all(void);

/* follow.c */
int pmc_follow_init(void);
void pmc_follow_exit(void);
struct tracepoint *pmc_tracepoint(const char *name);

/* move.c */
extern struct list_head pmc_moves;	/* not yet queued as rows; oldest first */

void pmc_move_init(void);
void pmc_move_exit(void);
void pmc_follow_move(void *data, struct cgroup *to, const char *path,
		     struct task_struct *tsk, bool whole);
const struct pmc_context *pmc_move_pending(const struct pmc_context *ctx, u64 *cgroup);
void pmc_moves_queue(void);
void pmc_moves_count_missed(struct pmc_lease *reader, const struct pmc_lease *lease);

/* reap.c */
void pmc_reap(void);
void pmc_reap_soon(void);
void pmc_reap_exit(void);
void pmc_remains_destroy(struct pmc_context *ctx);

#endif /* PMC_TASK_H */
