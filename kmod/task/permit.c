// SPDX-License-Identifier: GPL-2.0
/*
 * Permits: the right of an address space to use rdpmc, which comes with a mapped page.
 *
 * The right is the bit CR4.PCE.  The kernel recomputes it from a count in the mm,
 * whenever a CPU switches to that mm from another.  We never write CR4: we change
 * the count, and have the CPUs that hold the mm let go of it.  A switch then costs
 * us nothing, and the kernel's shadow of CR4 stays true.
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

/* Our part of the mm's count: a bit, so that it can be taken back twice. */
#define PMC_RDPMC_BIAS	BIT(30)

/* Between tries at a CPU that still has the right. */
#define PMC_LINGER_INTERVAL	(HZ / 4)

/* By mm.  The lock guards the table; an entry is stable under its mmap_lock. */
static DEFINE_HASHTABLE(pmc_permits, 8);
static DEFINE_SPINLOCK(pmc_permits_lock);
static u64 pmc_last_domain;

/* Those in the table, and those that some CPU has yet to give up. */
static atomic_t pmc_nr_permits;

/* Makes a change to the count of @mm take effect.  Returns as pmc_kick_cpus(). */
static int pmc_pce_refresh(struct mm_struct *mm, unsigned long deadline)
{
	/* A CPU sees the new count, or we see it in the mm's mask. */
	smp_mb();
	return pmc_kick_cpus(mm_cpumask(mm), mm, deadline);
}

/*
 * Fork copies the count, but no mapping that it stands for, ours or perf's.
 * The child would have the right for life, and unguarded.
 */
void pmc_permit_forked(struct task_struct *child)
{
	if (child->mm)
		atomic_set(pmc_pce_count(child->mm), 0);
}

bool pmc_rdpmc_permitted(void)
{
	return READ_ONCE(pmc_param_user_rdpmc) || pmc_privileged();
}

bool pmc_permits_exist(void)
{
	return atomic_read(&pmc_nr_permits);
}

/* A new thread cannot be followed, and unguarded it could read strangers. */
void pmc_permit_lose_guard(struct pmc_permit *permit)
{
	/* In this order, for pmc_permit_enable(). */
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

	/* Or the next mmap() would take it for guarded. */
	raw_spin_lock_irq(&pmc_task_lock);
	task = pmc_task_find(tsk);
	if (task && task->permit == permit && task->state == PMC_TASK_PENDING)
		pmc_task_leave_permit(task);
	raw_spin_unlock_irq(&pmc_task_lock);
	return link_err == -EBUSY ? -ETIMEDOUT : link_err;
}

static int pmc_permit_guard(struct pmc_permit *permit)
{
	struct pmc_task_set set = {
		.mm = permit->mm,
		.has = pmc_permit_guards,
		.add = pmc_permit_guard_task,
		.data = permit,
	};
	int err;

	/* First, so that a fork that fails meanwhile has the last word. */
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

/* Whether the calling process has a page mapped.  Process context. */
bool pmc_permit_held(void)
{
	return pmc_permit_find(current->mm);
}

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
		/* A machine-wide lease sees this, or pmc_permit_enable() sees the lease. */
		atomic_inc_return(&pmc_nr_permits);
	}
	permit->nr_mappings++;
	return permit;
}

/* No CPU has the right any more. */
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

/* An address space that is being torn down has no task left to read a counter. */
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

/*
 * The guards stay until no CPU has the right.  If one is not to be reached by
 * @deadline, the permit lingers, out of the table, and a worker keeps trying.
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

	had = atomic_fetch_or(PMC_RDPMC_BIAS, count) & PMC_RDPMC_BIAS;
	if (guard && !READ_ONCE(permit->guarded)) {
		atomic_andnot(PMC_RDPMC_BIAS, count);
		pmc_pce_refresh(permit->mm, permit->deadline);
		return -ENOMEM;
	}
	err = had ? 0 : pmc_pce_refresh(permit->mm, permit->deadline);
	if (err) {
		/* Or the next mmap() would take it that every CPU has the right. */
		atomic_andnot(PMC_RDPMC_BIAS, count);
		return err;
	}

	/* The administrator has the last word, in sysfs. */
	return pmc_pce_is_set() ? 0 : -EPERM;
}
