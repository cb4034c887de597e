/* SPDX-License-Identifier: GPL-2.0 */
/* Splitting a task's counts where it moves to another cgroup. */
#ifndef PMC_TASK_MOVE_H
#define PMC_TASK_MOVE_H

#include <linux/cgroup.h>

#include "count/context.h"

/*
 * One task's move to another cgroup, in one lease, until the reaper queues it
 * as a row.  pmc_task_lock guards the nodes, and @copy until it has its counts.
 */
struct pmc_move {
	struct list_head node;		/* in pmc_moves */
	struct list_head ctx_node;	/* in @ctx->moves, oldest first */
	struct list_head cpu_node;	/* in a CPU's list, while it waits for an IPI */
	bool has_counts;		/* @copy has been filled in */
	/* The live context.  It outlasts the move: see pmc_moves_queue() in lease/reap.c. */
	struct pmc_context *ctx;
	/* The counts at the move, with the cgroup that was left.  Its size varies. */
	struct pmc_context copy;
};

/* The moves that wait for the reaper, oldest first.  Under pmc_task_lock. */
extern struct list_head pmc_moves;

void pmc_follow_move(void *data, struct cgroup *to, const char *path,
		     struct task_struct *tsk, bool whole);
const struct pmc_context *pmc_move_pending(const struct pmc_context *ctx, u64 *cgroup);
void pmc_move_finish(struct pmc_move *move);
void pmc_move_init(void);
void pmc_move_exit(void);

#endif /* PMC_TASK_MOVE_H */
