// SPDX-License-Identifier: GPL-2.0
/*
 * Splitting a task's counts where it moves to another cgroup, for the readers
 * of an every-task lease that asked for PMC_LEASE_MOVES.
 *
 * A probe, which runs in the task that makes the move, copies each such context
 * of the moved task.  The reaper (lease/reap.c) later queues the copy as a row.
 * The task's own counts run on, so switches need know nothing of this.
 *
 * If the moved task is on a CPU, its latest counts are in that CPU's registers,
 * and an IPI takes the copy there.  The probe cannot wait for the IPI: it has
 * interrupts off, and holds a lock that the other CPU may be spinning on.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/smp.h>

#include "base/locks.h"
#include "base/memory.h"
#include "count/context.h"
#include "count/cpu.h"
#include "count/guest.h"
#include "count/load.h"
#include "count/meter.h"
#include "count/update.h"
#include "task/cgroup.h"
#include "task/members.h"
#include "task/move.h"
#include "task/task.h"

/*
 * The most moves of one lease that may wait for the reaper.  Without a limit,
 * any user could use up memory by moving their own tasks faster than it works.
 */
#define PMC_MAX_MOVES	16384

struct pmc_move_cpu {
	struct list_head moves;		/* that wait for this CPU; under pmc_task_lock */
	call_single_data_t call;	/* the IPI, which is sent under pmc_task_lock */
};

static DEFINE_PER_CPU(struct pmc_move_cpu, pmc_move_cpus);
LIST_HEAD(pmc_moves);

/*
 * Fills in the copy of @move.  The counts of its context must have been brought
 * up to the time of the move, or a little past it.
 */
static void pmc_move_take_counts(struct pmc_move *move)
{
	struct pmc_move *each;

	lockdep_assert_held(&pmc_task_lock);
	/*
	 * Earlier moves go first, so that a task's counts never fall from row to
	 * row.
	 */
	list_for_each_entry(each, &move->ctx->moves, ctx_node) {
		if (!each->has_counts) {
			pmc_context_copy(&each->copy, each->ctx);
			each->has_counts = true;
			list_del_init(&each->cpu_node);
		}
		if (each == move)
			break;
	}
}

/*
 * Folds the running task's counts, and fills in the moves that wait for this
 * CPU.  If a moved task has left the CPU since, that switch has folded its
 * counts.
 */
static void pmc_move_ipi(void *unused)
{
	struct list_head *moves = &this_cpu_ptr(&pmc_move_cpus)->moves;
	struct pmc_cpu *cpu = pmc_cpu_enter();
	struct pmc_context *ctx;

	pmc_guest_mode_check(cpu);
	if (cpu->task)
		pmc_for_each_context_in(ctx, &cpu->task->contexts)
			if (ctx->program && ctx->members->every_task)
				pmc_fold(ctx, pmc_faults(cpu->task->tsk));
	pmc_cpu_leave(cpu);

	raw_spin_lock(&pmc_task_lock);
	while (!list_empty(moves))
		pmc_move_take_counts(list_first_entry(moves, struct pmc_move, cpu_node));
	raw_spin_unlock(&pmc_task_lock);
}

/*
 * Lists @move, and either takes its counts or asks the CPU that has them.
 * Returns true if that is this CPU: the caller must then call pmc_move_ipi()
 * itself, after dropping pmc_task_lock.
 */
static bool pmc_move_start(struct pmc_move *move)
{
	struct pmc_context *ctx = move->ctx;
	int id = pmc_context_cpu(ctx);
	struct pmc_move_cpu *cpu;

	lockdep_assert_held(&pmc_task_lock);
	move->copy.row.cgroup = ctx->row.cgroup;
	WRITE_ONCE(ctx->members->nr_moves, ctx->members->nr_moves + 1);
	list_add_tail(&move->node, &pmc_moves);
	list_add_tail(&move->ctx_node, &ctx->moves);

	if (id >= 0) {
		cpu = per_cpu_ptr(&pmc_move_cpus, id);
		list_add_tail(&move->cpu_node, &cpu->moves);
		if (id == smp_processor_id())
			return true;
		/*
		 * -EBUSY means that an earlier IPI is on its way, and will serve
		 * this move too.
		 */
		if (smp_call_function_single_async(id, &cpu->call) != -ENXIO)
			return false;
	}
	pmc_move_take_counts(move);
	return false;
}

static struct pmc_move *pmc_move_create(struct pmc_context *ctx)
{
	struct pmc_meter *meter = ctx->meter;
	struct mem_cgroup *memcg;
	struct pmc_move *move;

	if (READ_ONCE(ctx->members->nr_moves) >= PMC_MAX_MOVES)
		return NULL;
	memcg = set_active_memcg(meter->holder->memcg);
	move = pmc_alloc(offsetof(struct pmc_move, copy) + pmc_context_size(meter), GFP_ATOMIC);
	set_active_memcg(memcg);
	if (!move)
		return NULL;
	INIT_LIST_HEAD(&move->cpu_node);
	move->ctx = ctx;
	pmc_context_init(&move->copy, meter);
	return move;
}

static void pmc_move_context(struct pmc_task *task, struct pmc_context *ctx)
{
	u64 cgroup = pmc_cgroup_of(task->base.tsk, ctx->meter);
	struct pmc_members *members = ctx->members;
	struct pmc_move *move = NULL;
	bool wanted, here = false;
	unsigned long flags;

	/*
	 * The tracepoint also reports moves in cgroup v1, and within one of the
	 * lease's cgroups, which leave this id unchanged.
	 */
	if (!members->every_task || cgroup == READ_ONCE(ctx->row.cgroup))
		return;
	wanted = READ_ONCE(members->nr_move_readers);
	if (wanted)
		move = pmc_move_create(ctx);

	raw_spin_lock_irqsave(&pmc_task_lock, flags);
	if (!members->closed && task->state != PMC_TASK_RETIRED) {
		if (move)
			here = pmc_move_start(move);
		else if (wanted)
			WRITE_ONCE(members->nr_missed_moves, members->nr_missed_moves + 1);
		move = NULL;
		WRITE_ONCE(ctx->row.cgroup, cgroup);
	}
	raw_spin_unlock(&pmc_task_lock);
	if (here)
		pmc_move_ipi(NULL);
	local_irq_restore(flags);

	/*
	 * The move was not needed.  PREEMPT_RT does not allow kfree() in atomic
	 * context.
	 */
	if (move)
		kfree_rcu(move, copy.rcu);
}

static void pmc_move_thread(struct task_struct *tsk)
{
	struct pmc_task *task = pmc_task_find(tsk);
	struct pmc_context *ctx;

	if (task)
		pmc_for_each_context_in(ctx, &task->base.contexts)
			pmc_move_context(task, ctx);
}

/**
 * pmc_follow_move() - the probe on the tracepoint cgroup_attach_task
 * @data: unused
 * @to: unused, since it may belong to a cgroup v1 hierarchy
 * @path: unused
 * @tsk: a task that has just been moved
 * @whole: whether the other threads of its process have been moved too
 *
 * Context: The task that makes the move.  May not sleep.  cgroup_mutex
 * serialises the calls.
 */
void pmc_follow_move(void *data, struct cgroup *to, const char *path,
		     struct task_struct *tsk, bool whole)
{
	struct task_struct *thread;
	unsigned long flags;

	/*
	 * Contexts are added under this lock.  So one that was added before this
	 * point is found below, and one that is added later reads the new cgroup.
	 */
	raw_spin_lock_irqsave(&pmc_task_lock, flags);
	raw_spin_unlock_irqrestore(&pmc_task_lock, flags);

	rcu_read_lock();
	if (whole)
		for_each_thread(tsk, thread)
			pmc_move_thread(thread);
	else
		pmc_move_thread(tsk);
	rcu_read_unlock();
	pmc_reap_soon();
}

/**
 * pmc_move_pending() - check a live row against the moves that are not yet queued
 * @ctx: the context from which the row has just been filled
 * @cgroup: set to the cgroup that the row's counts belong to
 *
 * Context: Under the lease's mutex, which keeps the result valid.  Interrupts
 * on; takes pmc_task_lock.
 * Return: NULL if the row can stand.  Otherwise the row may include counts from
 * after a move that its reader has not heard of, and the result is the copy to
 * show in its place.
 */
const struct pmc_context *pmc_move_pending(const struct pmc_context *ctx, u64 *cgroup)
{
	const struct pmc_context *copy = NULL;
	const struct pmc_move *move = NULL;

	raw_spin_lock_irq(&pmc_task_lock);
	if (!list_empty(&ctx->moves))
		move = list_first_entry(&ctx->moves, struct pmc_move, ctx_node);
	*cgroup = move ? move->copy.row.cgroup : ctx->row.cgroup;
	if (move && move->has_counts)
		copy = &move->copy;
	raw_spin_unlock_irq(&pmc_task_lock);
	return copy;
}

/**
 * pmc_move_finish() - make sure that a move has its counts, and detach it from its context
 * @move: a move that the caller has taken off pmc_moves, and will free
 *
 * If the move has no counts yet, the caller must first have brought its context
 * up to date, with pmc_context_collect().
 *
 * Context: The reaper, under pmc_mutex and the lease's mutex.  Takes
 * pmc_task_lock.
 */
void pmc_move_finish(struct pmc_move *move)
{
	struct pmc_members *members = move->ctx->members;

	raw_spin_lock_irq(&pmc_task_lock);
	pmc_move_take_counts(move);
	list_del(&move->ctx_node);
	WRITE_ONCE(members->nr_moves, members->nr_moves - 1);
	raw_spin_unlock_irq(&pmc_task_lock);
}

void __init pmc_move_init(void)
{
	int id;

	for_each_possible_cpu(id) {
		struct pmc_move_cpu *cpu = per_cpu_ptr(&pmc_move_cpus, id);

		INIT_LIST_HEAD(&cpu->moves);
		cpu->call.func = pmc_move_ipi;
	}
}

/*
 * Call after the probe is gone.  The reaper can finish a move before its IPI
 * arrives, so wait for any IPI that is still on its way or running.
 */
void pmc_move_exit(void)
{
	kick_all_cpus_sync();
	synchronize_rcu();
}
