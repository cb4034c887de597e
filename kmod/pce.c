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
#include <linux/delay.h>
#include <linux/kthread.h>
#include <uapi/linux/sched/types.h>

#include "cpu.h"

/* An administrator can halt a CPU's going at its first step, for good. */
#define PMC_TOUR_PATIENCE	(2 * HZ)

/* Goes from CPU to CPU.  A real-time task of less than top priority yields. */
static struct kthread_worker *pmc_tourist;

/* Written under pmc_mutex: where the zeroing has been done since the PMU was taken. */
static struct cpumask pmc_swept_cpus;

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

/* False if the administrator denies the right, and so puts the zeroing off. */
static bool pmc_sweep(struct mm_struct *mm)
{
	bool done;

	/* An every-task lease counts this thread too. */
	local_irq_disable();
	pmc_switch_to(NULL);
	local_irq_enable();

	kthread_use_mm(mm);
	done = pmc_pce_is_set();
	kthread_unuse_mm(mm);
	pmc_drop_mm();
	pmc_link_quietly(current);
	return done;
}

/*
 * False if @id is offline, or is going and will drop its mm anyway.  A CPU that
 * is about to go turns kernel threads away, without an error, while tasks stay.
 */
static bool pmc_tour_reach(unsigned int id)
{
	unsigned long deadline = jiffies + PMC_TOUR_PATIENCE;

	while (!set_cpus_allowed_ptr(current, cpumask_of(id))) {
		if (raw_smp_processor_id() == id)
			return true;
		set_cpus_allowed_ptr(current, cpu_possible_mask);
		if (!cpu_active(id) || time_after(jiffies, deadline))
			break;
		usleep_range(100, 1000);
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
		if (tour->sweep_with && pmc_sweep(tour->sweep_with))
			cpumask_set_cpu(id, &pmc_swept_cpus);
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

int __init pmc_pce_init(void)
{
	struct sched_attr attr = {
		.sched_policy = SCHED_FIFO,
		.sched_priority = MAX_RT_PRIO - 1,
	};

	pmc_tourist = kthread_run_worker(0, KBUILD_MODNAME);
	if (IS_ERR(pmc_tourist))
		return PTR_ERR(pmc_tourist);
	/* Should that be refused, it still works, at normal priority. */
	sched_setattr_nocheck(pmc_tourist->task, &attr);
	return 0;
}

void pmc_pce_exit(void)
{
	kthread_destroy_worker(pmc_tourist);
}
