// SPDX-License-Identifier: GPL-2.0
/* Adding to the members of a lease. */

#include "base/locks.h"
#include "count/context.h"
#include "task/members.h"

LIST_HEAD(pmc_wide_members);

/* Publishes @ctx to its members, and to @owner, the list of its task or CPU. */
void pmc_members_add(struct pmc_context *ctx, struct hlist_head *owner)
{
	struct pmc_members *members = ctx->members;

	lockdep_assert_held(&pmc_task_lock);
	ctx->row.id = ++members->last_row_id;
	WRITE_ONCE(members->nr, members->nr + 1);
	list_add_tail_rcu(&ctx->lease_node, &members->contexts);
	hlist_add_head_rcu(&ctx->node, owner);
}
