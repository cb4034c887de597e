// SPDX-License-Identifier: GPL-2.0
/*
 * Permits: the right of an address space to use rdpmc.  iface/page.c takes one
 * for each mapped page.
 *
 * The right is the bit CR4.PCE.  The kernel recomputes it from a count in the
 * mm, whenever a CPU switches to that mm from another.  We never write CR4: we
 * change the count, and make the CPUs that hold the mm let go of it.  A switch
 * then costs us nothing, and the kernel's shadow of CR4 stays true.
 */
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "base/holder.h"
#include "base/kick.h"
#include "base/locks.h"
#include "base/params.h"
#include "base/wait.h"
#include "task/link.h"
#include "task/permit.h"
#include "task/prime.h"
#include "task/task.h"
#include "task/task_set.h"

/*
 * What we add to the mm's count.  It is a bit of its own, so that taking it
 * back twice does no harm.
 */
#define PMC_RDPMC_BIAS	BIT(30)

/* How often a lingering permit tries again to reach the CPUs that have the right. */
#define PMC_LINGER_INTERVAL	(HZ / 4)

/*
 * The permits, keyed by mm.  pmc_permits_lock guards the table and
 * pmc_last_domain.  An entry is stable while the mmap_lock of its mm is held.
 */
static DEFINE_HASHTABLE(pmc_permits, 8);
static DEFINE_SPINLOCK(pmc_permits_lock);
static u64 pmc_last_domain;

/* The permits in the table, and the lingering ones that some CPU has yet to give up. */
static atomic_t pmc_nr_permits;

/* Makes a change to the count of @mm take effect.  Returns as pmc_kick_cpus(). */
static int pmc_pce_refresh(struct mm_struct *mm, unsigned long deadline)
{
	/*
	 * Either a CPU that switches to @mm sees the new count, or we see it in the
	 * mask.
	 */
	smp_mb();
	return pmc_kick_cpus(mm_cpumask(mm), mm, deadline);
}

/**
 * pmc_permit_forked() - keep a new address space from inheriting the right to rdpmc
 * @child: a task that was forked without CLONE_VM, and has not run
 *
 * Fork copies the mm's count, but none of the mappings that it stands for, ours
 * or perf's.  The child would have the right for life, and unguarded.
 *
 * Context: The fork probe.
 */
void pmc_permit_forked(struct task_struct *child)
{
	if (child->mm)
		atomic_set(pmc_pce_count(child->mm), 0);
}

/*
 * Whether the caller may be given a permit: by the module's parameter, or by
 * privilege.
 */
bool pmc_rdpmc_permitted(void)
{
	return READ_ONCE(pmc_param_user_rdpmc) || pmc_privileged();
}

/* Whether there is any permit, even one that only lingers.  Any context. */
bool pmc_permits_exist(void)
{
	return atomic_read(&pmc_nr_permits);
}

/**
 * pmc_permit_lose_guard() - take the right to rdpmc from current's address space
 * @permit: its permit
 *
 * This is for a fork that had no memory to follow a new thread.  Unguarded,
 * that thread could read the counts of other processes.  Each CPU loses the
 * right when it next switches to the mm from another.
 *
 * Context: The fork probe.  Does not sleep.
 */
void pmc_permit_lose_guard(struct pmc_permit *permit)
{
	/*
	 * Clear the flag first.  pmc_permit_enable() sets the bit and then tests
	 * the flag, so one of us is sure to take the bit back.
	 */
	WRITE_ONCE(permit->guarded, false);
	atomic_fetch_andnot(PMC_RDPMC_BIAS, pmc_pce_count(current->mm));
	pr_warn_ratelimited("out of memory: %s[%d] loses the right to rdpmc\n",
			    current->comm, task_tgid_nr(current));
}

static bool pmc_permit_guards(struct task_struct *tsk, const struct pmc_task_set *set)
{
	const struct pmc_task *task = pmc_task_find(tsk);

	return task && READ_ONCE(task->permit) == set->data;
}

static int pmc_permit_guard_task(struct task_struct *tsk, const struct pmc_task_set *set)
{
	struct pmc_permit *permit = set->data;
	int err = pmc_task_join_permit(tsk, permit, GFP_KERNEL);
	int link_err = pmc_link(tsk, cpu_possible_mask, permit->deadline);
	struct pmc_task *task;

	if (!link_err)
		return err == -ESHUTDOWN ? -ESRCH : err;

	/*
	 * The record is not linked.  If it kept the permit, the next mmap() would
	 * take the task for guarded.
	 */
	raw_spin_lock_irq(&pmc_task_lock);
	task = pmc_task_find(tsk);
	if (task && task->permit == permit && task->state == PMC_TASK_PENDING)
		pmc_task_leave_permit(task);
	raw_spin_unlock_irq(&pmc_task_lock);
	return link_err == -EBUSY ? -ETIMEDOUT : link_err;
}

/* Gives every task of the address space a linked record that has the permit. */
static int pmc_permit_guard(struct pmc_permit *permit)
{
	struct pmc_task_set set = {
		.mm = permit->mm,
		.has = pmc_permit_guards,
		.add = pmc_permit_guard_task,
		.data = permit,
	};
	int err;

	/*
	 * Set this first, so as not to overwrite a pmc_permit_lose_guard()
	 * meanwhile.
	 */
	WRITE_ONCE(permit->guarded, true);

	/* A task of another process can share the mm, so look at them all. */
	if (atomic_read(&permit->mm->mm_users) > 1)
		err = pmc_task_set_add_all(&set);
	else
		err = pmc_permit_guard_task(current, &set);
	if (!err || err == -EEXIST)
		return 0;
	WRITE_ONCE(permit->guarded, false);
	return err;
}

/* Only the mmap_lock of @mm keeps the result from being freed. */
static struct pmc_permit *pmc_permit_find(const struct mm_struct *mm)
{
	struct pmc_permit *permit;

	spin_lock(&pmc_permits_lock);
	hash_for_each_possible(pmc_permits, permit, hash_node, (unsigned long)mm)
		if (permit->mm == mm)
			break;
	spin_unlock(&pmc_permits_lock);
	return permit;
}

/**
 * pmc_permit_held() - test whether the calling process has a page mapped
 *
 * Context: Process context.  Takes pmc_permits_lock.
 * Return: true if its address space has a permit.
 */
bool pmc_permit_held(void)
{
	return pmc_permit_find(current->mm);
}

/**
 * pmc_permit_get() - take a reference to an address space's permit, for one mapping
 * @mm: the address space
 *
 * A new permit gives no right until pmc_permit_enable().
 *
 * Context: Sleeps.  Under the mmap_lock of @mm, held for writing.
 * Return: The permit, or NULL if there is no memory.
 */
struct pmc_permit *pmc_permit_get(struct mm_struct *mm)
{
	struct pmc_permit *permit = pmc_permit_find(mm);

	if (!permit) {
		permit = kzalloc(sizeof(*permit), GFP_KERNEL_ACCOUNT);
		if (!permit)
			return NULL;
		permit->mm = mm;
		INIT_LIST_HEAD(&permit->tasks);

		spin_lock(&pmc_permits_lock);
		permit->domain = ++pmc_last_domain;
		hash_add(pmc_permits, &permit->hash_node, (unsigned long)mm);
		spin_unlock(&pmc_permits_lock);
		/*
		 * A full barrier, which pairs with pmc_prime_missed_any().  Either
		 * a new machine-wide lease sees this permit, or pmc_permit_enable()
		 * sees that lease.
		 */
		atomic_inc_return(&pmc_nr_permits);
	}
	permit->nr_mappings++;
	return permit;
}

/* Stops guarding the tasks and frees the permit.  No CPU may still have the right. */
static void pmc_permit_destroy(struct pmc_permit *permit)
{
	struct pmc_task *task, *next;

	raw_spin_lock_irq(&pmc_task_lock);
	permit->closed = true;
	list_for_each_entry_safe(task, next, &permit->tasks, permit_node)
		pmc_task_leave_permit(task);
	raw_spin_unlock_irq(&pmc_task_lock);
	atomic_dec(&pmc_nr_permits);
	kfree_rcu(permit, rcu);
}

/*
 * Makes every CPU give up the right, and returns whether all have.  An address
 * space that is being torn down has no task left to read a counter, so it needs
 * no kick.
 */
static bool pmc_permit_is_gone(struct pmc_permit *permit, unsigned long deadline)
{
	return !atomic_read(&permit->mm->mm_users) || !pmc_pce_refresh(permit->mm, deadline);
}

static void pmc_permit_linger(struct work_struct *work)
{
	struct pmc_permit *permit = container_of(to_delayed_work(work), struct pmc_permit, linger);
	struct mm_struct *mm = permit->mm;

	if (!pmc_permit_is_gone(permit, jiffies + PMC_PATIENCE_TO_END)) {
		queue_delayed_work(pmc_wq, &permit->linger, PMC_LINGER_INTERVAL);
		return;
	}
	pmc_permit_destroy(permit);
	mmdrop(mm);
	module_put(THIS_MODULE);
}

/**
 * pmc_permit_put() - drop a mapping's reference, and with the last the right to rdpmc
 * @permit: the permit
 * @deadline: how long to wait for other CPUs, in jiffies
 *
 * The tasks stay guarded until no CPU has the right.  If a CPU cannot be
 * reached by @deadline, the permit "lingers": it is out of the table, it pins
 * the module, and a worker keeps trying.
 *
 * Context: Sleeps.  Under the mm's mmap_lock, or while the mm is torn down.
 */
void pmc_permit_put(struct pmc_permit *permit, unsigned long deadline)
{
	if (--permit->nr_mappings)
		return;

	atomic_andnot(PMC_RDPMC_BIAS, pmc_pce_count(permit->mm));
	spin_lock(&pmc_permits_lock);
	hash_del(&permit->hash_node);
	spin_unlock(&pmc_permits_lock);

	if (pmc_permit_is_gone(permit, deadline)) {
		pmc_permit_destroy(permit);
		return;
	}
	__module_get(THIS_MODULE);
	mmgrab(permit->mm);
	INIT_DELAYED_WORK(&permit->linger, pmc_permit_linger);
	queue_delayed_work(pmc_wq, &permit->linger, PMC_LINGER_INTERVAL);
}

/**
 * pmc_permit_enable() - give the caller's address space the right to rdpmc
 * @permit: its permit, in which the caller has set the deadline
 *
 * If the caller is unprivileged, the permit is guarded first.
 *
 * Context: Sleeps.  Under the mm's mmap_lock, held for writing, and no mutex of
 * ours.
 * Return: 0; -EPERM if rdpmc is turned off in sysfs; -ETIMEDOUT if a task or
 * CPU could not be reached, now or for priming; -EAGAIN if new threads keep
 * ahead of us; -EINTR or -ENOMEM.
 */
int pmc_permit_enable(struct pmc_permit *permit)
{
	atomic_t *count = pmc_pce_count(permit->mm);
	bool guard = !pmc_privileged(), had;
	int err;

	if (!(atomic_read(count) & PMC_RDPMC_BIAS) && pmc_prime_forbids_rdpmc())
		return -ETIMEDOUT;
	if (guard && !READ_ONCE(permit->guarded)) {
		err = pmc_permit_guard(permit);
		if (err)
			return err;
	}

	/* Test the flag again after setting the bit: see pmc_permit_lose_guard(). */
	had = atomic_fetch_or(PMC_RDPMC_BIAS, count) & PMC_RDPMC_BIAS;
	if (guard && !READ_ONCE(permit->guarded)) {
		atomic_andnot(PMC_RDPMC_BIAS, count);
		pmc_pce_refresh(permit->mm, permit->deadline);
		return -ENOMEM;
	}
	err = had ? 0 : pmc_pce_refresh(permit->mm, permit->deadline);
	if (err) {
		/*
		 * If the bit stayed, the next mmap() would assume that every CPU
		 * has the right.
		 */
		atomic_andnot(PMC_RDPMC_BIAS, count);
		return err;
	}

	/*
	 * The kernel ignores the count if the administrator has turned rdpmc off in
	 * sysfs.
	 */
	return pmc_pce_is_set() ? 0 : -EPERM;
}
