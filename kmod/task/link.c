// SPDX-License-Identifier: GPL-2.0
/*
 * Editing the preempt notifiers of another task, without stopping it.
 *
 * That list has no lock.  The scheduler walks it and KVM edits it, both on the
 * task's own CPU with preemption off.  So the safe points are:
 *
 *  1. the task is current;
 *  2. it is asleep, and we hold its pi_lock so that it stays so;
 *  3. an IPI has interrupted it where it was preemptible, or in a guest;
 *  4. the scheduler is about to switch to it.
 *
 * A kernel that does not count preemption cannot tell the third in a task that
 * never leaves the kernel, such as io_uring's poller.  A kicker then takes its
 * CPU for a moment, and so brings about the fourth.
 *
 * The fourth takes a probe on sched_switch, which taxes every task, so it is
 * registered only while some record is pending; but for good with nohz_full,
 * since patching text interrupts every CPU.  Unlinking is never urgent: an
 * unwanted record goes when its task next runs.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/stop_machine.h>

#include "base/kick.h"
#include "base/locks.h"
#include "base/wait.h"
#include "count/cpu.h"
#include "count/update.h"
#include "hooks/tracepoint.h"
#include "task/link.h"
#include "task/task.h"

/* Registering patches text and so interrupts every CPU: do it rarely. */
#define PMC_PROBE_LINGER	(5 * HZ)

/* IPIs that find a running task at no safe point, before we call a kicker. */
#define PMC_LINK_TRIES		16

static DEFINE_MUTEX(pmc_probe_mutex);	/* held to register or unregister */
static bool pmc_probe_active;		/* cleared under pmc_task_lock too */
static bool pmc_probe_permanent;

enum pmc_link_result {
	PMC_LINK_AGAIN,
	PMC_LINK_DONE,
	PMC_LINK_QUEUED,	/* off the CPU, and will pass point 4 first */
};

struct pmc_link_call {
	struct task_struct *tsk;
	enum pmc_link_result result;
};

/* At a safe point for @tsk.  Returns what a CPU needs of its record, if it still has one. */
static struct pmc_task_base *pmc_link_settle(struct task_struct *tsk)
{
	struct pmc_task *task;

	raw_spin_lock(&pmc_task_lock);
	task = pmc_task_find(tsk);
	if (task && pmc_task_unwanted(task)) {
		pmc_task_retire(task);
		task = NULL;
	} else if (task) {
		pmc_task_link(task);
	}
	raw_spin_unlock(&pmc_task_lock);
	return task ? &task->base : NULL;
}

/* In the reverse of the order in which a task goes to sleep. */
static bool pmc_link_asleep(struct task_struct *tsk)
{
	unsigned int state = pmc_run_state(tsk);

	lockdep_assert_held(&tsk->pi_lock);
	if (state == TASK_RUNNING || state == TASK_WAKING)
		return false;
	smp_rmb();	/* the state, then on_rq */
	if (READ_ONCE(tsk->on_rq))
		return false;
	smp_rmb();	/* on_rq, then on_cpu */
	/* Pairs with the scheduler's release, after the notifiers have run. */
	return !smp_load_acquire(&tsk->on_cpu);
}

/* A record that was never linked can go at any point. */
static void pmc_link_drop_pending(struct task_struct *tsk)
{
	struct pmc_task *task = pmc_task_find(tsk);

	if (!task || !pmc_task_unwanted(task))
		return;
	raw_spin_lock(&pmc_task_lock);
	if (task->state == PMC_TASK_PENDING && pmc_task_unwanted(task))
		pmc_task_retire(task);
	raw_spin_unlock(&pmc_task_lock);
}

/* Tries the points that interrupt nobody, 1 and 2. */
bool pmc_link_quietly(struct task_struct *tsk)
{
	unsigned long flags;
	bool done = true;

	local_irq_save(flags);
	if (tsk == current) {
		pmc_cpu_set_task(pmc_link_settle(tsk));
	} else {
		raw_spin_lock(&tsk->pi_lock);
		done = pmc_link_asleep(tsk);
		if (done)
			pmc_link_settle(tsk);
		else
			pmc_link_drop_pending(tsk);
		raw_spin_unlock(&tsk->pi_lock);
	}
	local_irq_restore(flags);
	pmc_reap_soon();
	return done;
}

/*
 * An IPI leaves no registers to look at.  But its handler stays on the task's
 * stack only if it came from user mode.
 */
static bool pmc_link_was_in_user(void)
{
	return hardirq_count() && object_is_on_stack((void *)current_stack_pointer);
}

static bool pmc_link_was_safe(void)
{
	/* A vCPU is never preemptible, but edits nothing near its guest. */
	if (pmc_link_was_in_user() || (current->flags & PF_VCPU))
		return true;
	return IS_ENABLED(CONFIG_PREEMPT_COUNT) &&
	       !(preempt_count() & PREEMPT_MASK);
}

static void pmc_link_ipi(void *arg)
{
	struct pmc_link_call *call = arg;
	struct task_struct *tsk = call->tsk;
	struct pmc_task *task;

	if (task_cpu(tsk) != smp_processor_id())
		return;

	task = pmc_task_find(tsk);
	if (task && tsk == current && pmc_link_was_safe()) {
		pmc_cpu_set_task(pmc_link_settle(tsk));
	} else if (task && READ_ONCE(task->state) == PMC_TASK_PENDING) {
		if (tsk != current)
			call->result = PMC_LINK_QUEUED;
		return;
	} else if (task && &task->base == this_cpu_read(pmc_cpus.task)) {
		pmc_cpu_set_task(&task->base);
	}
	/* A linked task that is not loaded has its sched_in still to come. */
	call->result = PMC_LINK_DONE;
}

static enum pmc_link_result pmc_link_try(struct task_struct *tsk)
{
	struct pmc_link_call call = { .tsk = tsk };

	if (pmc_link_quietly(tsk))
		return PMC_LINK_DONE;
	smp_call_function_single(task_cpu(tsk), pmc_link_ipi, &call, 1);
	pmc_reap_soon();
	return call.result;
}

static void pmc_link_probe(void *data, PMC_SWITCH_PROBE_ARGS(next))
{
	struct pmc_task *task;

	if (list_empty(&pmc_pending_tasks))
		return;
	task = pmc_task_find(next);
	if (!task || READ_ONCE(task->state) != PMC_TASK_PENDING)
		return;

	raw_spin_lock(&pmc_task_lock);
	pmc_task_link(task);
	raw_spin_unlock(&pmc_task_lock);
}

static struct pmc_probe pmc_switch_probe = { "sched_switch", pmc_link_probe };

/* A task can fall asleep without running, when its dequeue was delayed. */
static bool pmc_link_sleepers(void)
{
	struct pmc_task *task, *next;

	list_for_each_entry_safe(task, next, &pmc_pending_tasks, state_node) {
		struct task_struct *tsk = task->base.tsk;

		/* Against the lock order. */
		if (!raw_spin_trylock(&tsk->pi_lock))
			continue;
		if (pmc_link_asleep(tsk))
			pmc_task_link(task);
		raw_spin_unlock(&tsk->pi_lock);
	}
	return list_empty(&pmc_pending_tasks);
}

static void pmc_probe_expire(struct work_struct *work)
{
	bool idle;

	mutex_lock(&pmc_probe_mutex);
	raw_spin_lock_irq(&pmc_task_lock);
	idle = pmc_link_sleepers();
	if (idle)
		WRITE_ONCE(pmc_probe_active, false);
	raw_spin_unlock_irq(&pmc_task_lock);

	if (idle)
		pmc_probe_detach(&pmc_switch_probe);
	else
		queue_delayed_work(pmc_wq, to_delayed_work(work), PMC_PROBE_LINGER);
	mutex_unlock(&pmc_probe_mutex);
}

static DECLARE_DELAYED_WORK(pmc_probe_work, pmc_probe_expire);

/* The probe then stays for as long as any record is pending. */
static int pmc_probe_activate(void)
{
	int err = 0;

	mutex_lock(&pmc_probe_mutex);
	if (!pmc_probe_active) {
		err = pmc_probe_attach(&pmc_switch_probe);
		WRITE_ONCE(pmc_probe_active, !err);
		if (!err && !pmc_probe_permanent)
			queue_delayed_work(pmc_wq, &pmc_probe_work,
					   PMC_PROBE_LINGER);
	}
	mutex_unlock(&pmc_probe_mutex);
	return err;
}

/* Registering waits for the hotplug lock, which must not be taken under mmap_lock. */
static PMC_DEFINE_JOB(pmc_probe_job, pmc_probe_activate);

/**
 * pmc_link() - put a task's record, which has just been edited, into effect
 * @tsk: from now on it does not run on @cpus without that
 * @cpus: no other CPU is interrupted
 * @deadline: when to give up
 *
 * Context: It sleeps.  mmap_lock may be held, but no mutex of ours.
 * Return: 0, -ETIMEDOUT, -EINTR or -ENOMEM.  Or -EBUSY if the task stays in the
 * kernel and yields to nobody; the record then takes effect at its next switch.
 */
int pmc_link(struct task_struct *tsk, const struct cpumask *cpus, unsigned long deadline)
{
	unsigned int tries;
	int err = 0;

	for (tries = 1; !err; tries++) {
		/* Only a probe that was there before the IPI counts. */
		bool probing = READ_ONCE(pmc_probe_active);
		enum pmc_link_result result = PMC_LINK_QUEUED;

		if (cpumask_test_cpu(task_cpu(tsk), cpus))
			result = pmc_link_try(tsk);
		else if (pmc_link_quietly(tsk))
			result = PMC_LINK_DONE;

		if (result == PMC_LINK_DONE || (result == PMC_LINK_QUEUED && probing))
			return 0;

		if (result == PMC_LINK_AGAIN && tries % PMC_LINK_TRIES) {
			err = pmc_nap(deadline);
		} else if (!probing) {
			err = pmc_job_run(&pmc_probe_job, deadline);
		} else {
			err = pmc_kick_cpus(cpumask_of(task_cpu(tsk)), NULL, deadline);
			if (err == -ETIMEDOUT)
				return pmc_link_try(tsk) == PMC_LINK_AGAIN ? -EBUSY : 0;
		}
	}
	return err;
}

/* From sched_in.  The reaper's grace period outlasts the scheduler's walk. */
bool pmc_unlink_current(struct pmc_task *task)
{
	unsigned long flags;
	bool unwanted;

	raw_spin_lock_irqsave(&pmc_task_lock, flags);
	unwanted = pmc_task_unwanted(task);
	if (unwanted)
		pmc_task_retire(task);
	raw_spin_unlock_irqrestore(&pmc_task_lock, flags);
	pmc_reap_soon();
	return unwanted;
}

static int pmc_unlink_stopped(void *unused)
{
	pmc_tasks_retire_all();
	return 0;
}

/*
 * For unloading, when every record is unwanted and no new one can come.  Those
 * that are left may belong to tasks that will never run, or never stop.  While
 * the machine is stopped, every task is at a safe point.
 */
void pmc_unlink_all(void)
{
	if (pmc_tasks_exist())
		stop_machine(pmc_unlink_stopped, NULL, NULL);
}

int __init pmc_link_init(void)
{
	int err = pmc_probe_find(&pmc_switch_probe);

	if (err)
		return err;

	/* nohz_full CPUs would rather pay at each switch than be interrupted. */
	pmc_probe_permanent = housekeeping_enabled(HK_TYPE_TICK);
	if (pmc_probe_permanent)
		err = pmc_probe_activate();
	if (!err)
		preempt_notifier_inc();
	return err;
}

void pmc_link_exit(void)
{
	cancel_delayed_work_sync(&pmc_probe_work);
	if (pmc_probe_active)
		pmc_probe_detach(&pmc_switch_probe);
	pmc_probes_sync();
	preempt_notifier_dec();
}
