// SPDX-License-Identifier: GPL-2.0
/*
 * Adding our preempt notifier to another task, and removing it, without
 * stopping that task.  lease/attach.c and permit.c call this after they edit a
 * record.
 *
 * A task's list of notifiers has no lock.  The scheduler walks it and KVM edits
 * it, both on the task's own CPU with preemption off.  So we may edit it only
 * at one of these safe points:
 *
 *  1. the task is current;
 *  2. it is asleep, and we hold its pi_lock so that it stays so;
 *  3. an IPI has interrupted it where it was preemptible, or in a guest;
 *  4. the scheduler is about to switch to it.
 *
 * A kernel without CONFIG_PREEMPT_COUNT cannot recognise point 3 in a task that
 * never leaves the kernel, such as io_uring's poller.  A kicker then takes that
 * task's CPU for a moment, and so brings about point 4.
 *
 * Point 4 needs a probe on sched_switch, which slows the switches of every
 * task, so the probe is registered only while some record is pending.  With
 * nohz_full it stays registered, since patching text interrupts every CPU.
 *
 * Unlinking is never urgent: an unwanted record is retired when its task next
 * runs.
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

/*
 * How long the sched_switch probe stays before we try to remove it.
 * Registering patches text, and so interrupts every CPU: it should be rare.
 */
#define PMC_PROBE_LINGER	(5 * HZ)

/* Kick a running task's CPU after this many IPIs have found it at no safe point. */
#define PMC_LINK_TRIES		16

/*
 * Look this often for a task that waits for a CPU, before resorting to the probe.
 * A command's child, just forked, runs or falls asleep as soon as we nap.
 */
#define PMC_LINK_LOOKS		4

/* Held to register or unregister the sched_switch probe. */
static DEFINE_MUTEX(pmc_probe_mutex);
/*
 * Whether the probe is registered.  Written under pmc_probe_mutex.  Clearing it
 * takes pmc_task_lock too, so that no record becomes pending meanwhile.
 */
static bool pmc_probe_active;
static bool pmc_probe_permanent;	/* for nohz_full; constant after load */

enum pmc_link_result {
	PMC_LINK_AGAIN,		/* the task runs at no safe point, or has changed CPU */
	PMC_LINK_DONE,
	PMC_LINK_QUEUED,	/* it is off the CPU, and will pass point 4 before it runs */
};

struct pmc_link_call {
	struct task_struct *tsk;
	enum pmc_link_result result;
};

/*
 * Links the record of @tsk, or retires it if it is unwanted.  Call with
 * interrupts off and @tsk at a safe point.  Returns the argument for
 * pmc_cpu_set_task(), which is NULL if the task is left without a record.
 */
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

/*
 * Whether @tsk is at point 2.  A task that goes to sleep sets its state, then
 * clears on_rq, then clears on_cpu.  We read them in that order too, so that
 * each test is about the same sleep as the one before.
 */
static bool pmc_link_asleep(struct task_struct *tsk)
{
	unsigned int state = pmc_run_state(tsk);

	lockdep_assert_held(&tsk->pi_lock);
	if (state == TASK_RUNNING || state == TASK_WAKING)
		return false;
	/* Read the state before on_rq. */
	smp_rmb();
	if (READ_ONCE(tsk->on_rq))
		return false;
	/* Read on_rq before on_cpu. */
	smp_rmb();
	/*
	 * Pairs with the scheduler's release of on_cpu, after the notifiers have
	 * run.
	 */
	return !smp_load_acquire(&tsk->on_cpu);
}

/* Retires an unwanted record that was never linked, which needs no safe point. */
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

/**
 * pmc_link_quietly() - link or retire a task's record, if that needs no IPI
 * @tsk: the task, which need not have a record
 *
 * This tries safe points 1 and 2.  If @tsk is current, its contexts are also
 * loaded or unloaded to match the record.
 *
 * Context: Does not sleep.  Takes the task's pi_lock and pmc_task_lock, and may
 * wake the reaper.
 * Return: true if the task was at one of those points.
 */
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
 * Whether this IPI interrupted user mode.  Its function is given no registers
 * to look at.  But the handler stays on the task's stack only if it came from
 * user mode, and otherwise runs on the interrupt stack.
 */
static bool pmc_link_was_in_user(void)
{
	return hardirq_count() && object_is_on_stack((void *)current_stack_pointer);
}

/* Whether this IPI has found current at point 3. */
static bool pmc_link_was_safe(void)
{
	/*
	 * A vCPU thread runs its guest with preemption off, but KVM does not edit
	 * the list while PF_VCPU is set.
	 */
	if (pmc_link_was_in_user() || (current->flags & PF_VCPU))
		return true;
	return IS_ENABLED(CONFIG_PREEMPT_COUNT) &&
	       !(preempt_count() & PREEMPT_MASK);
}

/*
 * Runs on the CPU where the task was last seen.  The result starts as
 * PMC_LINK_AGAIN.
 */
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
	/*
	 * A linked task that is not loaded here will see the edit at its next
	 * sched_in.
	 */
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

/* Point 4: the probe on sched_switch. */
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

/*
 * Links the pending records whose tasks are asleep, and returns whether none is
 * left pending.  The probe alone would not do: a task whose dequeue was delayed
 * looks queued, but can fall asleep without running.  Under pmc_task_lock.
 */
static bool pmc_link_sleepers(void)
{
	struct pmc_task *task, *next;

	list_for_each_entry_safe(task, next, &pmc_pending_tasks, state_node) {
		struct task_struct *tsk = task->base.tsk;

		/*
		 * Only try, since pi_lock comes before pmc_task_lock in the lock
		 * order.
		 */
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

/* Registers the sched_switch probe, which then stays while any record is pending. */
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

/*
 * Registering is a job because it waits for the hotplug lock, which must not be
 * taken under the mmap_lock that permit.c's callers hold.
 */
static PMC_DEFINE_JOB(pmc_probe_job, pmc_probe_activate);

/**
 * pmc_link() - put a task's record, which has just been edited, into effect
 * @tsk: the task; after a success it never runs on @cpus without the edit
 * @cpus: where the edit matters; the task is not interrupted on any other CPU
 * @deadline: when to give up, in jiffies
 *
 * Context: Sleeps.  mmap_lock may be held, but no mutex of ours.
 * Return: 0, -ETIMEDOUT, -EINTR or -ENOMEM.  Or -EBUSY if the task stays in the
 * kernel and yields to nobody; the record then takes effect at its next switch.
 */
int pmc_link(struct task_struct *tsk, const struct cpumask *cpus, unsigned long deadline)
{
	unsigned int tries;
	int err = 0;

	for (tries = 1; !err; tries++) {
		/*
		 * Read this before the IPI.  A probe that is registered after it
		 * may have missed the switch to a task that the IPI found queued.
		 */
		bool probing = READ_ONCE(pmc_probe_active);
		enum pmc_link_result result = PMC_LINK_QUEUED;

		if (cpumask_test_cpu(task_cpu(tsk), cpus))
			result = pmc_link_try(tsk);
		else if (pmc_link_quietly(tsk))
			result = PMC_LINK_DONE;

		if (result == PMC_LINK_DONE || (result == PMC_LINK_QUEUED && probing))
			return 0;

		if (tries % (result == PMC_LINK_AGAIN ? PMC_LINK_TRIES : PMC_LINK_LOOKS)) {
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

/**
 * pmc_unlink_current() - retire current's record, if it is still unwanted
 * @task: the record
 *
 * The scheduler is walking the task's notifiers meanwhile.  That is safe, since
 * the reaper frees the record only after a grace period.
 *
 * Context: The sched_in notifier.  Takes pmc_task_lock.
 * Return: true if the record was retired.
 */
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

/**
 * pmc_unlink_all() - retire the records that are left, for unloading
 *
 * Every record must be unwanted by now, and no new one may come.  Those that
 * are left may belong to tasks that will never run, or never stop running.  So
 * this stops the machine, which puts every task at a safe point.
 *
 * Context: Sleeps.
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

	/*
	 * On nohz_full CPUs, a probe at each switch does less harm than an
	 * interrupt.
	 */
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
