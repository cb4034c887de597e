// SPDX-License-Identifier: GPL-2.0
/*
 * Adding a context to the members of a lease: task.c does so for a task, and
 * lease/attach.c for a CPU.  The reaper removes those of exited tasks.
 */

#include "base/locks.h"
#include "count/context.h"
#include "task/members.h"

LIST_HEAD(pmc_wide_members);

/**
 * pmc_members_add() - give a new context its row id, and publish it
 * @ctx: the context, which joins @ctx->members; those must not be closed
 * @owner: the list of contexts of its task or CPU, where switches will find it
 *
 * Context: Under pmc_task_lock.
 */
void pmc_members_add(struct pmc_context *ctx, struct hlist_head *owner)
{
	struct pmc_members *members = ctx->members;

	lockdep_assert_held(&pmc_task_lock);
	ctx->row.id = ++members->last_row_id;
	WRITE_ONCE(members->nr, members->nr + 1);
	list_add_tail_rcu(&ctx->lease_node, &members->contexts);
	hlist_add_head_rcu(&ctx->node, owner);
}
