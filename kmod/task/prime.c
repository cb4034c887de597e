// SPDX-License-Identifier: GPL-2.0
/*
 * Priming CPUs.
 *
 * The first time after perf that a CPU gains the right to rdpmc (see permit.c), the
 * kernel zeroes the counters that perf used.  That is harmless between tasks, but
 * not where a machine-wide lease is counting.  So before such a lease starts, we
 * give each of its CPUs the right for a moment.  The CPU is then primed.
 */
#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "base/kick.h"
#include "base/wait.h"
#include "count/cpu.h"
#include "count/update.h"
#include "task/link.h"
#include "task/members.h"
#include "task/permit.h"
#include "task/prime.h"

/* Where the zeroing has been done since the PMU was taken. */
static struct cpumask pmc_primed_cpus;
/* Where a sweep has not got to, because a real-time thread kept it out. */
static struct cpumask pmc_missed_cpus;

/* One sweep at a time, until its lease is in place.  Outside the hotplug lock. */
static DEFINE_MUTEX(pmc_prime_mutex);
static struct cpumask pmc_prime_cpus;		/* under that */
/* The mm to sweep a CPU with.  Whoever exchanges it for NULL has the reference. */
static DEFINE_PER_CPU(struct mm_struct *, pmc_prime_mm);
static atomic_t pmc_nr_priming;		/* kickers that may have such an mm */

/* The hotplug lock: that of the task that is bringing a CPU up, pinned. */
static struct mm_struct *pmc_starter_mm;
static int pmc_starting_state;

/*
 * On CPU @id, which holds no mm.  The users of @mm are privileged, and may have
 * the right for this long.  If the administrator denies it, the zeroing is put off.
 */
static void pmc_prime(unsigned int id, struct mm_struct *mm)
{
	struct pmc_cpu *cpu;

	/* An every-task lease counts this thread too, even after a preemption. */
	local_irq_disable();
	cpu = this_cpu_ptr(&pmc_cpus);
	cpu->exempt = current;
	pmc_cpu_set_task(NULL);
	local_irq_enable();

	atomic_inc(pmc_pce_count(mm));
	kthread_use_mm(mm);
	if (pmc_pce_is_set())
		cpumask_set_cpu(id, &pmc_primed_cpus);
	atomic_dec(pmc_pce_count(mm));
	kthread_unuse_mm(mm);
	pmc_drop_mm(id);
	cpumask_clear_cpu(id, &pmc_missed_cpus);

	cmpxchg(&cpu->exempt, current, NULL);
	pmc_link_quietly(current);
}

/**
 * pmc_prime_if_asked() - prime this CPU, if pmc_prime_begin() is waiting for that
 * @id: the CPU, which has just let go of its mm
 *
 * Context: A kernel thread that is bound to that CPU: the kickers' callback.
 */
void pmc_prime_if_asked(unsigned int id)
{
	struct mm_struct *mm;

	if (!READ_ONCE(per_cpu(pmc_prime_mm, id)))
		return;

	atomic_inc(&pmc_nr_priming);
	mm = xchg(&per_cpu(pmc_prime_mm, id), NULL);
	if (mm)
		pmc_prime(id, mm);
	atomic_dec_return(&pmc_nr_priming);
	if (mm)
		mmput(mm);
}

/* If we have the right unasked, then sysfs has given it to everybody. */
static bool pmc_anybody_has_right(void)
{
	return pmc_permits_exist() || pmc_pce_is_set();
}

static void pmc_note_right(void *cpus)
{
	if (pmc_pce_is_set())
		cpumask_set_cpu(smp_processor_id(), cpus);
}

/*
 * The PMU has just been taken, by the job of owner.c.  A CPU that has held an
 * mm with the right all along would do the zeroing in mid-slice, on the way back
 * from patching text.  That risk stays only for a thread that keeps us out, and
 * itself patches text.
 */
void pmc_prime_reset(void)
{
	static struct cpumask with_right;

	cpumask_clear(&pmc_primed_cpus);
	cpumask_clear(&pmc_missed_cpus);
	if (!pmc_anybody_has_right())
		return;
	cpumask_clear(&with_right);
	on_each_cpu_mask(pmc_housekeeping_cpus(), pmc_note_right, &with_right, true);
	pmc_kick_cpus(&with_right, NULL, jiffies + PMC_PATIENCE);
}

static int pmc_prime_lock(unsigned long deadline)
{
	int err = pmc_lock_until(&pmc_prime_mutex, deadline);

	if (err)
		return err;
	/* A CPU's coming or going can be held up for ever, and so then can this lock. */
	while (!err && !cpus_read_trylock())
		err = pmc_nap(deadline);
	if (err)
		mutex_unlock(&pmc_prime_mutex);
	return err;
}

/**
 * pmc_prime_begin() - sweep the CPUs of a machine-wide lease
 * @cpus: where it will count between tasks, or in kernel threads that adopt an mm
 * @deadline: when to give up
 *
 * A CPU that cannot be reached is left as missed.  After a success, CPUs neither
 * come nor go, and no other sweep starts, until pmc_prime_end().
 *
 * Context: A privileged task, without pmc_mutex.  It sleeps.
 * Return: 0, -ETIMEDOUT or -EINTR.
 */
int pmc_prime_begin(const struct cpumask *cpus, unsigned long deadline)
{
	int id, err = pmc_prime_lock(deadline);

	if (err)
		return err;

	cpumask_clear(&pmc_prime_cpus);
	for_each_cpu_and(id, cpus, cpu_online_mask) {
		/* It is too late for that where a lease counts on through the sweep. */
		if (pmc_is_primed(id) || !hlist_empty(&per_cpu(pmc_cpus, id).contexts))
			continue;
		cpumask_set_cpu(id, &pmc_prime_cpus);
		mmget(current->mm);
		xchg(&per_cpu(pmc_prime_mm, id), current->mm);
	}
	err = pmc_kick_cpus(&pmc_prime_cpus, NULL, deadline);
	/* One of a CPU's two visitors can answer while the other is half way through. */
	deadline = jiffies + PMC_PATIENCE_TO_END;
	while (!err && atomic_read(&pmc_nr_priming))
		err = pmc_nap(deadline);
	for_each_cpu(id, &pmc_prime_cpus) {
		if (xchg(&per_cpu(pmc_prime_mm, id), NULL))
			mmput(current->mm);
		if (err && !pmc_is_primed(id))
			cpumask_set_cpu(id, &pmc_missed_cpus);
	}

	if (err != -EINTR)
		return 0;
	pmc_prime_end();
	return err;
}

void pmc_prime_end(void)
{
	cpus_read_unlock();
	mutex_unlock(&pmc_prime_mutex);
}

/*
 * A missed CPU is safe for as long as no task with the right can come there.  So
 * either a lease that counts on one is marked, by this test of its @cpus once
 * it is listed, or else the next function keeps everybody from gaining the right.
 */
bool pmc_prime_missed_any(const struct cpumask *cpus)
{
	/* Pairs with pmc_permit_get(). */
	smp_mb();
	return cpumask_intersects(cpus, &pmc_missed_cpus) &&
	       (pmc_anybody_has_right() || atomic_read(&pmc_nr_priming));
}

static bool pmc_has_wide_lease(unsigned int id)
{
	struct pmc_members *members;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(members, &pmc_wide_members, wide_node)
		found |= cpumask_test_cpu(id, members->meter->cpus);
	rcu_read_unlock();
	return found;
}

bool pmc_prime_forbids_rdpmc(void)
{
	int id;

	for_each_cpu_and(id, &pmc_missed_cpus, cpu_online_mask)
		if (pmc_has_wide_lease(id))
			return true;
	return false;
}

/* Any context. */
bool pmc_is_primed(unsigned int id)
{
	return cpumask_test_cpu(id, &pmc_primed_cpus);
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

static bool pmc_prime_borrowing(unsigned int id, struct mm_struct *mm)
{
	if (!mm || !mmget_not_zero(mm))
		return false;
	pmc_drop_mm(id);
	pmc_prime(id, mm);
	mmput(mm);
	return true;
}

/*
 * A machine-wide lease may count on a CPU that its sweep missed or put off.  This
 * runs there before the scheduler sends any work, and borrows root's mm.
 * Returns false if there was none to borrow, and the zeroing is still to come.
 */
bool pmc_prime_new_cpu(unsigned int id)
{
	bool safe = pmc_is_primed(id) || !pmc_has_wide_lease(id) ||
		    pmc_prime_borrowing(id, pmc_starter_mm);

	pmc_starter_forget(id);
	return safe;
}

int __init pmc_prime_init(void)
{
	pmc_starting_state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "pmcdev:prepare",
						       pmc_starter_note, pmc_starter_forget);
	return min(pmc_starting_state, 0);
}

void pmc_prime_exit(void)
{
	cpuhp_remove_state(pmc_starting_state);
}
