// SPDX-License-Identifier: GPL-2.0
/*
 * Priming CPUs.
 *
 * After perf has used a CPU's counters, the kernel zeroes them the first time
 * that the CPU gains the right to rdpmc (see permit.c).  That is harmless
 * between tasks, but it would destroy the counts of a machine-wide lease, which
 * can be counting at that moment.  So before such a lease starts, we give each
 * of its CPUs the right for a moment, to get the zeroing over with.  The CPU is
 * then primed.
 *
 * lease/admit.c asks for this during the grant, and each CPU's kicker
 * (base/kick.c) does it.  lease/power.c asks for a CPU that comes online later.
 * None of it is needed while we serve perf: tenant/serve.c then has a direct way.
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

/*
 * The CPUs that have been primed since the PMU was taken.  No lock: atomic bit
 * operations.
 */
static struct cpumask pmc_primed_cpus;
/* Likewise, those that we failed to prime because a real-time thread kept us out. */
static struct cpumask pmc_missed_cpus;

/*
 * Lets one grant at a time prime CPUs, and is held until its lease is in place.
 * Taken before the hotplug lock.
 */
static DEFINE_MUTEX(pmc_prime_mutex);
static struct cpumask pmc_prime_cpus;		/* being primed; under pmc_prime_mutex */
/*
 * A request to prime a CPU: the mm to do it with.  Whoever exchanges the
 * pointer for NULL owns the reference to that mm.
 */
static DEFINE_PER_CPU(struct mm_struct *, pmc_prime_mm);
/* How many kickers may have taken such an mm, and not finished with it. */
static atomic_t pmc_nr_priming;

/*
 * The mm of the task that is bringing a CPU online, held with mmgrab().  Under
 * the hotplug lock.
 */
static struct mm_struct *pmc_starter_mm;
static int pmc_starting_state;		/* the hotplug state that notes it */

/*
 * Primes CPU @id by switching to @mm with its rdpmc count raised.  The caller
 * is a kernel thread on that CPU, which holds no mm.
 *
 * The other users of @mm can gain the right for that moment too, but they are
 * privileged.  If the administrator has turned rdpmc off, the kernel zeroes
 * nothing yet, and the CPU stays unprimed.
 */
static void pmc_prime(unsigned int id, struct mm_struct *mm)
{
	struct pmc_cpu *cpu;

	/*
	 * An every-task lease counts this thread too.  Unload it for the zeroing,
	 * and keep it from being loaded again after a preemption.
	 */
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
 * Context: The kickers' callback, in a kernel thread that is bound to that CPU.
 * May sleep.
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

/*
 * Whether any task may have the right to rdpmc.  If this CPU has it although
 * there is no permit, then sysfs has given it to everybody.
 */
static bool pmc_anybody_has_right(void)
{
	return pmc_permits_exist() || pmc_pce_is_set();
}

static void pmc_note_right(void *cpus)
{
	if (pmc_pce_is_set())
		cpumask_set_cpu(smp_processor_id(), cpus);
}

/**
 * pmc_prime_reset() - mark every CPU as unprimed, since the PMU has just been taken
 *
 * A CPU that has held an mm with the right all along has not done the zeroing
 * yet.  It would do so in the middle of a task's time slice, when it switches
 * back to that mm after patching kernel text.  So such CPUs are kicked, which
 * moves the zeroing to a task switch.  The risk stays only for a thread that
 * keeps the kicker out and itself patches text.
 *
 * Context: The job of owner/owner.c.  Sleeps.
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

/* In place of pmc_prime_reset(), if each CPU will be zeroed before we first use it. */
void pmc_prime_waive(void)
{
	cpumask_setall(&pmc_primed_cpus);
	cpumask_clear(&pmc_missed_cpus);
}

static int pmc_prime_lock(unsigned long deadline)
{
	int err = pmc_lock_until(&pmc_prime_mutex, deadline);

	if (err)
		return err;
	/* A hotplug operation can be held up for ever with this lock taken, so poll. */
	while (!err && !cpus_read_trylock())
		err = pmc_nap(deadline);
	if (err)
		mutex_unlock(&pmc_prime_mutex);
	return err;
}

/*
 * The kicker may be finishing just now, and clear the bit before we set it.
 * No later lease would clear it then, since primed CPUs are skipped.
 */
static void pmc_prime_note_missed(unsigned int id)
{
	if (!cpumask_test_and_set_cpu(id, &pmc_missed_cpus) && pmc_is_primed(id))
		cpumask_clear_cpu(id, &pmc_missed_cpus);
}

/**
 * pmc_prime_begin() - prime the CPUs of a machine-wide lease that is being granted
 * @cpus: where the lease will count, even between tasks or in a kernel thread
 *   that adopts an mm
 * @deadline: when to give up, in jiffies
 *
 * A CPU that cannot be reached in time is no error, but is noted as missed: see
 * pmc_prime_missed_any().  After a success, CPUs neither come nor go, and no
 * other grant primes any, until pmc_prime_end().
 *
 * Context: A privileged task, whose mm is borrowed.  Sleeps.  Without
 * pmc_mutex.
 * Return: 0, with pmc_prime_mutex and the hotplug lock held; -ETIMEDOUT if
 * those could not be had; or -EINTR.
 */
int pmc_prime_begin(const struct cpumask *cpus, unsigned long deadline)
{
	int id, err = pmc_prime_lock(deadline);

	if (err)
		return err;

	cpumask_clear(&pmc_prime_cpus);
	for_each_cpu_and(id, cpus, cpu_online_mask) {
		/*
		 * Where a lease of CPUs is counting already, priming would zero its
		 * counters.
		 */
		if (pmc_is_primed(id) || !hlist_empty(&per_cpu(pmc_cpus, id).contexts))
			continue;
		cpumask_set_cpu(id, &pmc_prime_cpus);
		mmget(current->mm);
		xchg(&per_cpu(pmc_prime_mm, id), current->mm);
	}
	err = pmc_kick_cpus(&pmc_prime_cpus, NULL, deadline);
	/*
	 * A kick can go to both the kicker and an ordinary worker.  One of them can
	 * answer while the other is half way through priming, so wait for that.
	 */
	deadline = jiffies + PMC_PATIENCE_TO_END;
	while (!err && atomic_read(&pmc_nr_priming))
		err = pmc_nap(deadline);
	for_each_cpu(id, &pmc_prime_cpus) {
		if (xchg(&per_cpu(pmc_prime_mm, id), NULL))
			mmput(current->mm);
		if (err && !pmc_is_primed(id))
			pmc_prime_note_missed(id);
	}

	if (err != -EINTR)
		return 0;
	pmc_prime_end();
	return err;
}

/* Drops the locks that a successful pmc_prime_begin() returned with. */
void pmc_prime_end(void)
{
	cpus_read_unlock();
	mutex_unlock(&pmc_prime_mutex);
}

/**
 * pmc_prime_missed_any() - test whether the zeroing may yet disturb a new lease
 * @cpus: the CPUs of the lease, which must be in pmc_wide_members already
 *
 * A missed CPU is safe for as long as no task with the right to rdpmc can run
 * there.  If somebody has the right already, this test says so and the caller
 * marks the lease as disturbed.  If not, pmc_prime_forbids_rdpmc() keeps
 * anybody from gaining it.
 *
 * Context: Between pmc_prime_begin() and pmc_prime_end().
 * Return: true if one of @cpus was missed, and it may gain the right.
 */
bool pmc_prime_missed_any(const struct cpumask *cpus)
{
	/*
	 * Pairs with pmc_permit_get(): we see the new permit, or its caller sees
	 * the lease.
	 */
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

/**
 * pmc_prime_forbids_rdpmc() - test whether a new right to rdpmc could disturb a lease
 *
 * Context: Does not sleep.  Call it after pmc_permit_get().
 * Return: true if a machine-wide lease covers an online CPU that priming
 * missed.
 */
bool pmc_prime_forbids_rdpmc(void)
{
	int id;

	for_each_cpu_and(id, &pmc_missed_cpus, cpu_online_mask)
		if (pmc_has_wide_lease(id))
			return true;
	return false;
}

/* Whether CPU @id has been primed since the PMU was taken.  Any context. */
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

/*
 * Runs in the task that brings CPU @id online, to keep its mm for
 * pmc_prime_new_cpu().
 */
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

/**
 * pmc_prime_new_cpu() - prime a CPU that is coming online, if a lease needs that
 * @id: the CPU
 *
 * A machine-wide lease may cover a CPU that was not primed at its grant.
 * Priming needs an mm, so this borrows that of the task, root's, that is
 * bringing the CPU online.
 *
 * Context: That CPU's hotplug thread, before the scheduler sends it any work.
 * May sleep.
 * Return: false if there was no mm to borrow, so that the zeroing is still to
 * come.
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
