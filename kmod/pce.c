// SPDX-License-Identifier: GPL-2.0
/*
 * Getting the kernel to recompute CR4.PCE, the right to rdpmc.
 *
 * It does so from a count in the mm, whenever a CPU switches to that mm from
 * another.  We never write CR4: we change the count, and have the CPUs that
 * hold the mm let go of it.  A switch then costs us nothing, and the kernel's
 * shadow of CR4 stays true.
 *
 * There is a catch.  The first time after perf that a CPU gains the right, the
 * kernel zeroes the counters that perf used.  That is harmless between tasks,
 * and must be got over with before anything else can be counting.  We call
 * that the sweep.
 */
#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "cpu.h"
#include "wait.h"

/* Where the zeroing has been done since the PMU was taken. */
static struct cpumask pmc_swept_cpus;
/* Where a sweep has not got to, because a real-time thread kept it out. */
static struct cpumask pmc_missed_cpus;

/* One sweep at a time, until its lease is in place.  Outside the hotplug lock. */
static DEFINE_MUTEX(pmc_sweep_mutex);
static struct cpumask pmc_sweep_cpus;		/* under that */
/* The mm to sweep a CPU with.  Whoever exchanges it for NULL has the reference. */
static DEFINE_PER_CPU(struct mm_struct *, pmc_sweep_mm);
static atomic_t pmc_nr_sweeping;		/* ushers that may have such an mm */

/* The hotplug lock: that of the task that is bringing a CPU up, pinned. */
static struct mm_struct *pmc_starter_mm;
static int pmc_starting_state;

/* A kernel thread only borrows whatever mm was there before it.  False if not on @id. */
static bool pmc_drop_mm(unsigned int id)
{
	bool there = get_cpu() == id;

	if (there)
		leave_mm();
	put_cpu();
	return there;
}

/*
 * On CPU @id, which holds no mm.  The users of @mm are privileged, and may have
 * the right for this long.  If the administrator denies it, the zeroing is put off.
 */
static void pmc_sweep(unsigned int id, struct mm_struct *mm)
{
	struct pmc_cpu *cpu;

	/* An every-task lease counts this thread too, even after a preemption. */
	local_irq_disable();
	cpu = this_cpu_ptr(&pmc_cpus);
	cpu->exempt = current;
	pmc_switch_to(NULL);
	local_irq_enable();

	atomic_inc(pmc_pce_count(mm));
	kthread_use_mm(mm);
	if (pmc_pce_is_set())
		cpumask_set_cpu(id, &pmc_swept_cpus);
	atomic_dec(pmc_pce_count(mm));
	kthread_unuse_mm(mm);
	pmc_drop_mm(id);
	cpumask_clear_cpu(id, &pmc_missed_cpus);

	cmpxchg(&cpu->exempt, current, NULL);
	pmc_link_quietly(current);
}

/**
 * pmc_pce_visit() - have a CPU let go of its mm, and sweep it if that is asked for
 * @id: the CPU
 *
 * Context: A kernel thread that is bound to that CPU, unless it has gone offline.
 * Return: Whether we were on that CPU.
 */
bool pmc_pce_visit(unsigned int id)
{
	struct mm_struct *mm;

	if (!pmc_drop_mm(id))
		return false;
	if (!READ_ONCE(per_cpu(pmc_sweep_mm, id)))
		return true;

	atomic_inc(&pmc_nr_sweeping);
	mm = xchg(&per_cpu(pmc_sweep_mm, id), NULL);
	if (mm)
		pmc_sweep(id, mm);
	atomic_dec_return(&pmc_nr_sweeping);
	if (mm)
		mmput(mm);
	return true;
}

/* Makes a change to the count of @mm take effect.  Returns as pmc_ushers_call(). */
int pmc_pce_refresh(struct mm_struct *mm, unsigned long deadline)
{
	/* A CPU sees the new count, or we see it in the mm's mask. */
	smp_mb();
	return pmc_ushers_call(mm_cpumask(mm), mm, deadline);
}

/* If we have the right unasked, then sysfs has given it to everybody. */
static bool pmc_anybody_has_right(void)
{
	return pmc_rdpmc_in_use() || pmc_pce_is_set();
}

static void pmc_note_right(void *cpus)
{
	if (pmc_pce_is_set())
		cpumask_set_cpu(smp_processor_id(), cpus);
}

/*
 * The PMU has just been taken, by the errand of owner.c.  A CPU that has held an
 * mm with the right all along would do the zeroing in mid-slice, on the way back
 * from patching text.  That risk stays only for a thread that keeps us out, and
 * itself patches text.
 */
void pmc_pce_taken(void)
{
	static struct cpumask with_right;

	cpumask_clear(&pmc_swept_cpus);
	cpumask_clear(&pmc_missed_cpus);
	if (!pmc_anybody_has_right())
		return;
	cpumask_clear(&with_right);
	on_each_cpu_mask(pmc_housekeeping_cpus(), pmc_note_right, &with_right, true);
	pmc_ushers_call(&with_right, NULL, jiffies + PMC_PATIENCE);
}

static int pmc_sweep_lock(unsigned long deadline)
{
	int err = pmc_lock_until(&pmc_sweep_mutex, deadline);

	if (err)
		return err;
	/* A CPU's coming or going can be held up for ever, and so then can this lock. */
	while (!err && !cpus_read_trylock())
		err = pmc_nap(deadline);
	if (err)
		mutex_unlock(&pmc_sweep_mutex);
	return err;
}

/**
 * pmc_pce_sweep_begin() - sweep the CPUs of a machine-wide lease
 * @cpus: where it will count between tasks, or in kernel threads that adopt an mm
 * @deadline: when to give up
 *
 * A CPU that cannot be reached is left as missed.  After a success, CPUs neither
 * come nor go, and no other sweep starts, until pmc_pce_sweep_end().
 *
 * Context: A privileged task, without pmc_mutex.  It sleeps.
 * Return: 0, -ETIMEDOUT or -EINTR.
 */
int pmc_pce_sweep_begin(const struct cpumask *cpus, unsigned long deadline)
{
	int id, err = pmc_sweep_lock(deadline);

	if (err)
		return err;

	cpumask_clear(&pmc_sweep_cpus);
	for_each_cpu_and(id, cpus, cpu_online_mask) {
		/* It is too late for that where a lease counts on through the sweep. */
		if (pmc_pce_swept(id) || !hlist_empty(&per_cpu(pmc_cpus, id).contexts))
			continue;
		cpumask_set_cpu(id, &pmc_sweep_cpus);
		mmget(current->mm);
		xchg(&per_cpu(pmc_sweep_mm, id), current->mm);
	}
	err = pmc_ushers_call(&pmc_sweep_cpus, NULL, deadline);
	/* One of a CPU's two visitors can answer while the other is half way through. */
	deadline = jiffies + PMC_PATIENCE_TO_END;
	while (!err && atomic_read(&pmc_nr_sweeping))
		err = pmc_nap(deadline);
	for_each_cpu(id, &pmc_sweep_cpus) {
		if (xchg(&per_cpu(pmc_sweep_mm, id), NULL))
			mmput(current->mm);
		if (err && !pmc_pce_swept(id))
			cpumask_set_cpu(id, &pmc_missed_cpus);
	}

	if (err != -EINTR)
		return 0;
	pmc_pce_sweep_end();
	return err;
}

void pmc_pce_sweep_end(void)
{
	cpus_read_unlock();
	mutex_unlock(&pmc_sweep_mutex);
}

/*
 * A missed CPU is safe for as long as no task with the right can come there.  So
 * either a lease that counts on one is marked, by this test of its @cpus once
 * it is listed, or else the next function keeps everybody from gaining the right.
 */
bool pmc_pce_threatens(const struct cpumask *cpus)
{
	/* Pairs with pmc_grant_get(). */
	smp_mb();
	return cpumask_intersects(cpus, &pmc_missed_cpus) &&
	       (pmc_anybody_has_right() || atomic_read(&pmc_nr_sweeping));
}

static bool pmc_has_wide_lease(unsigned int id)
{
	struct pmc_lease *lease;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(lease, &pmc_wide_leases, wide_node)
		found |= cpumask_test_cpu(id, lease->cpus);
	rcu_read_unlock();
	return found;
}

bool pmc_pce_would_harm(void)
{
	int id;

	for_each_cpu_and(id, &pmc_missed_cpus, cpu_online_mask)
		if (pmc_has_wide_lease(id))
			return true;
	return false;
}

/* Any context. */
bool pmc_pce_swept(unsigned int id)
{
	return cpumask_test_cpu(id, &pmc_swept_cpus);
}

/*
 * Fork copies the count, but no mapping that it stands for, ours or perf's.
 * The child would have the right for life, and unguarded.
 */
void pmc_pce_forked(struct task_struct *child)
{
	if (child->mm)
		atomic_set(pmc_pce_count(child->mm), 0);
}

static int pmc_starter_forget(unsigned int id)
{
	if (pmc_starter_mm)
		mmdrop(pmc_starter_mm);
	pmc_starter_mm = NULL;
	return 0;
}

static int pmc_starter_note(unsigned int id)
{
	pmc_starter_forget(id);
	pmc_starter_mm = current->mm;
	if (pmc_starter_mm)
		mmgrab(pmc_starter_mm);
	return 0;
}

static bool pmc_sweep_borrowing(unsigned int id, struct mm_struct *mm)
{
	if (!mm || !mmget_not_zero(mm))
		return false;
	pmc_drop_mm(id);
	pmc_sweep(id, mm);
	mmput(mm);
	return true;
}

/*
 * A machine-wide lease may count on a CPU that its sweep missed or put off.  This
 * runs there before the scheduler sends any work, and borrows root's mm.
 * Returns false if there was none to borrow, and the zeroing is still to come.
 */
bool pmc_pce_sweep_latecomer(unsigned int id)
{
	bool safe = pmc_pce_swept(id) || !pmc_has_wide_lease(id) ||
		    pmc_sweep_borrowing(id, pmc_starter_mm);

	pmc_starter_forget(id);
	return safe;
}

int __init pmc_pce_init(void)
{
	pmc_starting_state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "pmcdev:prepare",
						       pmc_starter_note, pmc_starter_forget);
	return min(pmc_starting_state, 0);
}

void pmc_pce_exit(void)
{
	cpuhp_remove_state(pmc_starting_state);
}
