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
 * and must be got over with before anything else can be counting.
 */
#include <linux/cpuhotplug.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <uapi/linux/sched/types.h>

#include "cpu.h"

/* An administrator can halt a CPU's going at its first step, for good. */
#define PMC_TOUR_PATIENCE	(2 * HZ)

/* Goes from CPU to CPU.  A real-time task of less than top priority yields. */
static struct kthread_worker *pmc_tourist;

/* Where the zeroing has been done since the PMU was taken.  Set under the hotplug lock. */
static struct cpumask pmc_swept_cpus;

/* The hotplug lock: that of the task that is bringing a CPU up, pinned. */
static struct mm_struct *pmc_starter_mm;
static int pmc_starting_state;

struct pmc_tour {
	struct kthread_work work;
	const struct cpumask *cpus;
	struct mm_struct *sweep_with;	/* an mm that has the right; or NULL */
};

/* A kernel thread only borrows whatever mm was there before it. */
static void pmc_drop_mm(void)
{
	preempt_disable();
	leave_mm();
	preempt_enable();
}

/* On CPU @id.  If the administrator denies the right, the zeroing is put off. */
static void pmc_sweep(unsigned int id, struct mm_struct *mm)
{
	struct pmc_cpu *cpu;

	/* An every-task lease counts this thread too, even after a preemption. */
	local_irq_disable();
	cpu = this_cpu_ptr(&pmc_cpus);
	cpu->exempt = current;
	pmc_switch_to(NULL);
	local_irq_enable();

	kthread_use_mm(mm);
	if (pmc_pce_is_set())
		cpumask_set_cpu(id, &pmc_swept_cpus);
	kthread_unuse_mm(mm);
	pmc_drop_mm();

	WRITE_ONCE(cpu->exempt, NULL);
	pmc_link_quietly(current);
}

/*
 * False if @id is offline, and so holds no mm.  A CPU that is about to go turns
 * kernel threads away, without an error, and its going may yet be called off.
 */
static bool pmc_tour_reach(unsigned int id)
{
	unsigned long deadline = jiffies + PMC_TOUR_PATIENCE;

	while (!set_cpus_allowed_ptr(current, cpumask_of(id))) {
		if (raw_smp_processor_id() == id)
			return true;
		set_cpus_allowed_ptr(current, cpu_possible_mask);
		do {
			if (!cpu_online(id) || time_after(jiffies, deadline))
				return false;
			usleep_range(100, 1000);
		} while (!cpu_active(id));
	}
	return false;
}

static void pmc_tour_fn(struct kthread_work *work)
{
	struct pmc_tour *tour = container_of(work, struct pmc_tour, work);
	int id;

	for_each_cpu(id, tour->cpus) {
		if (tour->sweep_with && cpumask_test_cpu(id, &pmc_swept_cpus))
			continue;
		if (!pmc_tour_reach(id))
			continue;
		pmc_drop_mm();
		if (tour->sweep_with)
			pmc_sweep(id, tour->sweep_with);
	}
	set_cpus_allowed_ptr(current, pmc_housekeeping_cpus());
}

static void pmc_tour(const struct cpumask *cpus, struct mm_struct *sweep_with)
{
	struct pmc_tour tour = { .cpus = cpus, .sweep_with = sweep_with };

	/* A CPU sees the new count, or we see it in the mm's mask. */
	smp_mb();
	kthread_init_work(&tour.work, pmc_tour_fn);
	kthread_queue_work(pmc_tourist, &tour.work);
	kthread_flush_work(&tour.work);
}

/* Makes a change to the count of @mm take effect. */
void pmc_pce_refresh(struct mm_struct *mm)
{
	pmc_tour(mm_cpumask(mm), NULL);
}

/*
 * The PMU has just been taken.  A CPU that has held an mm with the right all
 * along would do the zeroing in mid-slice, on the way back from patching text.
 * If we have the right unasked, then sysfs has given it to everybody.
 */
void pmc_pce_taken(void)
{
	cpumask_clear(&pmc_swept_cpus);
	if (pmc_rdpmc_in_use() || pmc_pce_is_set())
		pmc_tour(pmc_housekeeping_cpus(), NULL);
}

/*
 * For a machine-wide lease, which counts between tasks, or in kernel threads
 * that adopt an mm.  Its holder is privileged, and may have the right so long.
 * The caller keeps CPUs from coming and going.
 */
void pmc_pce_sweep(const struct cpumask *cpus)
{
	lockdep_assert_held(&pmc_mutex);
	atomic_inc(pmc_pce_count(current->mm));
	pmc_tour(cpus, current->mm);
	atomic_dec(pmc_pce_count(current->mm));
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

static bool pmc_sweep_borrowing(unsigned int id, struct mm_struct *mm)
{
	if (!mm || !mmget_not_zero(mm))
		return false;
	atomic_inc(pmc_pce_count(mm));
	pmc_drop_mm();
	pmc_sweep(id, mm);
	atomic_dec(pmc_pce_count(mm));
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
	struct sched_attr attr = {
		.sched_policy = SCHED_FIFO,
		.sched_priority = MAX_RT_PRIO - 1,
	};
	int err;

	pmc_tourist = kthread_run_worker(0, KBUILD_MODNAME);
	if (IS_ERR(pmc_tourist))
		return PTR_ERR(pmc_tourist);
	/* Should that be refused, it still works, at normal priority. */
	sched_setattr_nocheck(pmc_tourist->task, &attr);

	err = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "pmcdev:prepare",
					pmc_starter_note, pmc_starter_forget);
	if (err < 0) {
		kthread_destroy_worker(pmc_tourist);
		return err;
	}
	pmc_starting_state = err;
	return 0;
}

void pmc_pce_exit(void)
{
	cpuhp_remove_state(pmc_starting_state);
	kthread_destroy_worker(pmc_tourist);
}
