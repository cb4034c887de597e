// SPDX-License-Identifier: GPL-2.0
/*
 * Following tasks through fork, exec and exit, with probes on the kernel's
 * tracepoints.  A fork passes leases and the permit on to the child, an exec
 * decides which leases may go on counting, and an exit retires the record.  The
 * probe for a change of cgroup is registered here too, but is in move.c.
 *
 * The probes run for every task while the module is loaded, and may not sleep.
 */
#include <linux/binfmts.h>
#include <linux/sched/signal.h>

#include "base/locks.h"
#include "count/context.h"
#include "count/cpu.h"
#include "count/update.h"
#include "hooks/tracepoint.h"
#include "task/follow.h"
#include "task/link.h"
#include "task/members.h"
#include "task/move.h"
#include "task/permit.h"
#include "task/task.h"
#include "task/track.h"

/* Called, without pmc_task_lock, after a lease's pmc_members.abandoned has been set. */
static void (*pmc_follow_abandoned)(void) __ro_after_init;

static bool pmc_inherits(const struct pmc_context *ctx, u64 clone_flags)
{
	if (ctx->blocked & PMC_BLOCK_PRIVILEGE)
		return false;
	return ctx->members->children || (ctx->members->threads && (clone_flags & CLONE_THREAD));
}

/*
 * Whether @err means that a child goes unfollowed.  It does not if an attach
 * found the child first, or if the lease or permit is ending.
 */
static bool pmc_child_lost(int err)
{
	return err && err != -EEXIST && err != -ESHUTDOWN;
}

static void pmc_inherit(struct task_struct *child, struct pmc_members *members,
			unsigned int blocked)
{
	if (pmc_child_lost(pmc_task_add_context(child, members, blocked, GFP_ATOMIC)))
		atomic_or(PMC_STATUS_INCOMPLETE, &members->meter->status);
}

/*
 * Lets the views that may show the parent show @child too.  Call this after the
 * child has been given its context.
 */
static void pmc_inherit_viewers(const struct task_struct *child, const struct pmc_members *members)
{
	struct pmc_context *from, *to;
	unsigned long flags;

	if (!READ_ONCE(members->nr_views))
		return;
	from = pmc_task_context(current, members->meter);
	to = pmc_task_context(child, members->meter);
	if (!from || !to)
		return;
	raw_spin_lock_irqsave(&pmc_task_lock, flags);
	bitmap_copy(to->viewers, from->viewers, PMC_MAX_VIEWS);
	raw_spin_unlock_irqrestore(&pmc_task_lock, flags);
}

static void pmc_inherit_from(struct pmc_task *parent, struct task_struct *child,
			     u64 clone_flags)
{
	struct pmc_permit *permit = READ_ONCE(parent->permit);
	struct pmc_context *ctx;

	if (permit && (clone_flags & CLONE_VM) &&
	    pmc_child_lost(pmc_task_join_permit(child, permit, GFP_ATOMIC)))
		pmc_permit_lose_guard(permit);

	pmc_for_each_context_in(ctx, &parent->base.contexts)
		if (pmc_inherits(ctx, clone_flags))
			pmc_inherit(child, ctx->members, ctx->blocked);
}

/*
 * Runs in the parent.  The child has not run yet, so it is at a safe point for
 * linking its record (see link.c).
 */
static void pmc_follow_fork(void *data, struct task_struct *child,
			    pmc_clone_flags_t clone_flags)
{
	struct pmc_members *members;
	struct pmc_task *task;
	unsigned long flags;

	/* Idle tasks are not counted, even by an every-task lease. */
	if (!child->pid)
		return;
	if (!(clone_flags & CLONE_VM))
		pmc_permit_forked(child);

	/*
	 * Pairs with pmc_task_set_add_all(): either an attach that is under way
	 * finds the child, or we find what that attach has added.
	 */
	smp_mb();

	rcu_read_lock();
	task = pmc_task_find(current);
	if (task)
		pmc_inherit_from(task, child, clone_flags);
	list_for_each_entry_rcu(members, &pmc_wide_members, wide_node) {
		if (!members->every_task)
			continue;
		pmc_inherit(child, members, 0);
		pmc_inherit_viewers(child, members);
	}

	task = pmc_task_find(child);
	if (task) {
		raw_spin_lock_irqsave(&pmc_task_lock, flags);
		pmc_task_link(task);
		raw_spin_unlock_irqrestore(&pmc_task_lock, flags);
	}
	rcu_read_unlock();
	pmc_track_task(PMC_ENTRY_FORK, child, child->comm);
}

/*
 * An exec is reported from here because it renames the task before it maps the
 * new program.  Its entry then comes before those of the mappings.
 */
static void pmc_follow_rename(void *data, struct task_struct *tsk, const char *comm)
{
	pmc_track_task(tsk == current && tsk->in_execve ? PMC_ENTRY_EXEC : PMC_ENTRY_RENAME,
		       tsk, comm);
}

/*
 * The process has execed or exited.  Blocks the task's contexts in the leases
 * that were bound to its program, and marks those leases as due to end.
 * Returns whether there were any.
 */
static bool pmc_abandon_bound(struct pmc_task *task)
{
	struct pmc_context *ctx;
	bool found = false;

	lockdep_assert_held(&pmc_task_lock);
	pmc_for_each_context_in(ctx, &task->base.contexts) {
		if (!ctx->members->bound)
			continue;
		WRITE_ONCE(ctx->blocked, ctx->blocked | PMC_BLOCK_ABANDONED);
		WRITE_ONCE(ctx->members->abandoned, true);
		found = true;
	}
	return found;
}

/*
 * Updates a context of a task that has just execed.  @outranks means that the
 * new program is closed to its own user, as a setuid one is: unprivileged
 * leases must then stop counting it, and views must stop showing it.
 */
static void pmc_exec_context(struct pmc_context *ctx, bool outranks)
{
	unsigned int blocked = ctx->blocked & ~PMC_BLOCK_UNTIL_EXEC;

	if (outranks && !ctx->meter->holder->privileged) {
		blocked |= PMC_BLOCK_PRIVILEGE;
		/*
		 * A bound lease was to end at this exec anyway, so it misses
		 * nothing.
		 */
		if (!(blocked & PMC_BLOCK_ABANDONED)) {
			ctx->row.status |= PMC_STATUS_INCOMPLETE;
			pmc_context_mark(ctx, PMC_STATUS_INCOMPLETE);
		}
	}
	if (outranks)
		bitmap_zero(ctx->viewers, PMC_MAX_VIEWS);
	WRITE_ONCE(ctx->blocked, blocked);
	/* The short cuts do not look at that. */
	ctx->generation = 0;
	/* The thread that execs takes over the id of the group's leader. */
	ctx->row.tid = ctx->row.pid;
}

static void pmc_follow_exec(void *data, struct task_struct *tsk, pid_t old_pid,
			    struct linux_binprm *bprm)
{
	/* The second test catches a program that its user may run but not read. */
	bool outranks = bprm->secureexec || !pmc_current_dumpable();
	bool abandons = false;
	struct pmc_context *ctx;
	struct pmc_task *task;
	unsigned long flags;

	raw_spin_lock_irqsave(&pmc_task_lock, flags);
	task = pmc_task_find(tsk);
	if (task) {
		task->secure_exec = false;
		pmc_task_leave_permit(task);
		abandons = pmc_abandon_bound(task);
		pmc_for_each_context_in(ctx, &task->base.contexts)
			pmc_exec_context(ctx, outranks);
		pmc_task_link(task);
	}
	raw_spin_unlock(&pmc_task_lock);
	if (task)
		pmc_cpu_set_task(&task->base);
	local_irq_restore(flags);
	if (abandons)
		pmc_follow_abandoned();
}

/* Runs in the exiting task.  What the kernel does for it after this is not counted. */
static void pmc_follow_task_exit(void *data, PMC_EXIT_PROBE_ARGS(tsk))
{
	bool abandons = false;
	struct pmc_task *task;
	unsigned long flags;

	local_irq_save(flags);
	/* Unload first, since the reaper takes a retired task's counts as final. */
	if (this_cpu_read(pmc_cpus.task))
		pmc_cpu_set_task(NULL);
	pmc_track_task(PMC_ENTRY_EXIT, tsk, tsk->comm);

	raw_spin_lock(&pmc_task_lock);
	task = pmc_task_find(tsk);
	if (task) {
		WRITE_ONCE(task->last_pid, get_pid(task_pid(tsk)));
		abandons = !atomic_read(&tsk->signal->live) && pmc_abandon_bound(task);
		pmc_task_retire(task);
	}
	raw_spin_unlock_irqrestore(&pmc_task_lock, flags);
	if (task)
		pmc_reap_soon();
	if (abandons)
		pmc_follow_abandoned();
}

static struct pmc_probe pmc_probes[] = {
	{ "sched_process_exit", pmc_follow_task_exit },
	{ "sched_process_exec", pmc_follow_exec },
	{ "task_newtask", pmc_follow_fork },
	{ "task_rename", pmc_follow_rename },
#ifdef CONFIG_CGROUPS
	{ "cgroup_attach_task", pmc_follow_move },
#endif
};

static void pmc_follow_unregister(unsigned int nr)
{
	while (nr--)
		pmc_probe_detach(&pmc_probes[nr]);
	pmc_probes_sync();
}

/**
 * pmc_follow_init() - register the probes
 * @abandoned: called from a probe when a bound lease is due to end; may not
 *   sleep
 *
 * Context: Loading the module.  Sleeps.
 * Return: 0, -ENOENT if the kernel lacks a tracepoint, or the error of
 * registering.
 */
int __init pmc_follow_init(void (*abandoned)(void))
{
	unsigned int i;
	int err = 0;

	pmc_follow_abandoned = abandoned;
	pmc_move_init();
	for (i = 0; i < ARRAY_SIZE(pmc_probes) && !err; i++) {
		err = pmc_probe_find(&pmc_probes[i]) ?: pmc_probe_attach(&pmc_probes[i]);
		if (err)
			pmc_follow_unregister(i);
	}
	return err;
}

/* Retires every record and removes the probes.  No lease or permit may be left. */
void pmc_follow_exit(void)
{
	/* A fork that saw the last lease may still be making a record. */
	synchronize_rcu();
	pmc_unlink_all();
	pmc_follow_unregister(ARRAY_SIZE(pmc_probes));
	pmc_move_exit();
}
