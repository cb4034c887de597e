// SPDX-License-Identifier: GPL-2.0
/* The mapped page, and the right to rdpmc that comes with it. */
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "cpu.h"
#include "wait.h"

/* Our part of the mm's count: a bit, so that it can be taken back twice. */
#define PMC_RDPMC_BIAS	BIT(30)

/* Between tries at a CPU that still has the right. */
#define PMC_LINGER_INTERVAL	(HZ / 4)

/* By mm.  The lock guards the table; an entry is stable under its mmap_lock. */
static DEFINE_HASHTABLE(pmc_grants, 8);
static DEFINE_SPINLOCK(pmc_grants_lock);
static u64 pmc_last_domain;

/* Those in the table, and those that some CPU has yet to give up. */
static atomic_t pmc_nr_grants;

bool pmc_rdpmc_permitted(void)
{
	return READ_ONCE(pmc_param_user_rdpmc) || pmc_privileged();
}

bool pmc_rdpmc_in_use(void)
{
	return atomic_read(&pmc_nr_grants);
}

/* A new thread cannot be followed, and unguarded it could read strangers. */
void pmc_rdpmc_unguarded(struct pmc_grant *grant)
{
	/* In this order, for pmc_grant_enable(). */
	WRITE_ONCE(grant->guarded, false);
	atomic_fetch_andnot(PMC_RDPMC_BIAS, pmc_pce_count(current->mm));
	pr_warn_ratelimited("out of memory: %s[%d] loses the right to rdpmc\n",
			    current->comm, task_tgid_nr(current));
}

static bool pmc_grant_guards(struct task_struct *tsk, const struct pmc_draft *draft)
{
	const struct pmc_task *task = pmc_task_find(tsk);

	return task && READ_ONCE(task->grant) == draft->data;
}

static int pmc_grant_guard_task(struct task_struct *tsk, const struct pmc_draft *draft)
{
	struct pmc_grant *grant = draft->data;
	int err = pmc_task_join(tsk, grant, GFP_KERNEL);
	int link_err = pmc_link(tsk, cpu_possible_mask, grant->deadline);
	struct pmc_task *task;

	if (!link_err)
		return err == -ESHUTDOWN ? -ESRCH : err;

	/* Or the next mmap() would take it for guarded. */
	raw_spin_lock_irq(&pmc_task_lock);
	task = pmc_task_find(tsk);
	if (task && task->grant == grant && task->state == PMC_TASK_PENDING)
		pmc_task_leave(task);
	raw_spin_unlock_irq(&pmc_task_lock);
	return link_err == -EBUSY ? -ETIMEDOUT : link_err;
}

static int pmc_grant_guard(struct pmc_grant *grant)
{
	struct pmc_draft draft = {
		.mm = grant->mm,
		.has = pmc_grant_guards,
		.add = pmc_grant_guard_task,
		.data = grant,
	};
	int err;

	/* First, so that a fork that fails meanwhile has the last word. */
	WRITE_ONCE(grant->guarded, true);

	/* A task of another process can share the mm, so look at them all. */
	if (atomic_read(&grant->mm->mm_users) > 1)
		err = pmc_draft_all(&draft);
	else
		err = pmc_grant_guard_task(current, &draft);
	if (!err || err == -EEXIST)
		return 0;
	WRITE_ONCE(grant->guarded, false);
	return err;
}

/* Only the mmap_lock of @mm keeps the result from being freed. */
static struct pmc_grant *pmc_grant_find(const struct mm_struct *mm)
{
	struct pmc_grant *grant;

	spin_lock(&pmc_grants_lock);
	hash_for_each_possible(pmc_grants, grant, hash_node, (unsigned long)mm)
		if (grant->mm == mm)
			break;
	spin_unlock(&pmc_grants_lock);
	return grant;
}

/* Whether the calling process has a page mapped.  Process context. */
bool pmc_rdpmc_mapped(void)
{
	return pmc_grant_find(current->mm);
}

static struct pmc_grant *pmc_grant_get(struct mm_struct *mm)
{
	struct pmc_grant *grant = pmc_grant_find(mm);

	if (!grant) {
		grant = kzalloc(sizeof(*grant), GFP_KERNEL_ACCOUNT);
		if (!grant)
			return NULL;
		grant->mm = mm;
		INIT_LIST_HEAD(&grant->tasks);

		spin_lock(&pmc_grants_lock);
		grant->domain = ++pmc_last_domain;
		hash_add(pmc_grants, &grant->hash_node, (unsigned long)mm);
		spin_unlock(&pmc_grants_lock);
		/* A machine-wide lease sees this, or pmc_grant_enable() sees the lease. */
		atomic_inc_return(&pmc_nr_grants);
	}
	grant->nr_mappings++;
	return grant;
}

/* No CPU has the right any more. */
static void pmc_grant_destroy(struct pmc_grant *grant)
{
	struct pmc_task *task, *next;

	raw_spin_lock_irq(&pmc_task_lock);
	grant->closed = true;
	list_for_each_entry_safe(task, next, &grant->tasks, grant_node)
		pmc_task_leave(task);
	raw_spin_unlock_irq(&pmc_task_lock);
	atomic_dec(&pmc_nr_grants);
	kfree_rcu(grant, rcu);
}

/* An address space that is being torn down has no task left to read a counter. */
static bool pmc_grant_is_gone(struct pmc_grant *grant, unsigned long deadline)
{
	return !atomic_read(&grant->mm->mm_users) || !pmc_pce_refresh(grant->mm, deadline);
}

static void pmc_grant_linger(struct work_struct *work)
{
	struct pmc_grant *grant = container_of(to_delayed_work(work), struct pmc_grant, linger);
	struct mm_struct *mm = grant->mm;

	if (!pmc_grant_is_gone(grant, jiffies + PMC_PATIENCE_TO_END)) {
		queue_delayed_work(pmc_wq, &grant->linger, PMC_LINGER_INTERVAL);
		return;
	}
	pmc_grant_destroy(grant);
	mmdrop(mm);
	module_put(THIS_MODULE);
}

/*
 * The guards stay until no CPU has the right.  If one is not to be reached by
 * @deadline, the grant lingers, out of the table, and a worker keeps trying.
 */
static void pmc_grant_put(struct pmc_grant *grant, unsigned long deadline)
{
	if (--grant->nr_mappings)
		return;

	atomic_andnot(PMC_RDPMC_BIAS, pmc_pce_count(grant->mm));
	spin_lock(&pmc_grants_lock);
	hash_del(&grant->hash_node);
	spin_unlock(&pmc_grants_lock);

	if (pmc_grant_is_gone(grant, deadline)) {
		pmc_grant_destroy(grant);
		return;
	}
	__module_get(THIS_MODULE);
	mmgrab(grant->mm);
	INIT_DELAYED_WORK(&grant->linger, pmc_grant_linger);
	queue_delayed_work(pmc_wq, &grant->linger, PMC_LINGER_INTERVAL);
}

static int pmc_grant_enable(struct pmc_grant *grant)
{
	atomic_t *count = pmc_pce_count(grant->mm);
	bool guard = !pmc_privileged(), had;
	int err;

	if (!(atomic_read(count) & PMC_RDPMC_BIAS) && pmc_pce_would_harm())
		return -ETIMEDOUT;
	if (guard && !READ_ONCE(grant->guarded)) {
		err = pmc_grant_guard(grant);
		if (err)
			return err;
	}

	had = atomic_fetch_or(PMC_RDPMC_BIAS, count) & PMC_RDPMC_BIAS;
	if (guard && !READ_ONCE(grant->guarded)) {
		atomic_andnot(PMC_RDPMC_BIAS, count);
		pmc_pce_refresh(grant->mm, grant->deadline);
		return -ENOMEM;
	}
	err = had ? 0 : pmc_pce_refresh(grant->mm, grant->deadline);
	if (err) {
		/* Or the next mmap() would take it that every CPU has the right. */
		atomic_andnot(PMC_RDPMC_BIAS, count);
		return err;
	}

	/* The administrator has the last word, in sysfs. */
	return pmc_pce_is_set() ? 0 : -EPERM;
}

/* Moves the counts of @ctx, which is current's, to @page. */
static int pmc_page_install(struct pmc_context *ctx, struct page *page)
{
	const struct pmc_lease *lease = ctx->lease;
	struct pmc_page *view = page_address(page);
	struct pmc_cpu *cpu;

	if (!pmc_user_charge(lease->user, PAGE_SIZE))
		return -EDQUOT;
	get_page(page);
	ctx->page = page;
	view->nr_events = lease->nr_events;

	cpu = pmc_cpu_enter_irq();
	memcpy(view->slots, ctx->view->slots, lease->nr_events * sizeof(*view->slots));
	ctx->view = view;
	pmc_context_mark(ctx, pmc_lease_shared_status(lease) | ctx->row.status |
			      (ctx->strayed ? PMC_STATUS_PARTIAL : 0));
	pmc_cpu_leave_irq(cpu);
	return 0;
}

/* Returns the calling thread's page, with a reference. */
static struct page *pmc_page_get(struct pmc_lease *lease)
{
	/* Under no lock of ours: the caller's memory cgroup can make it wait for seconds. */
	struct page *page, *fresh = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	struct pmc_context *ctx;
	int err;

	if (!fresh)
		return ERR_PTR(-ENOMEM);
	if (mutex_lock_killable(&lease->mutex)) {
		put_page(fresh);
		return ERR_PTR(-EINTR);
	}
	ctx = pmc_task_context(current, lease);
	err = !ctx ? -ENOENT : ctx->page ? 0 : pmc_page_install(ctx, fresh);
	page = err ? ERR_PTR(err) : ctx->page;
	if (!err)
		get_page(page);
	mutex_unlock(&lease->mutex);
	put_page(fresh);
	return page;
}

/* Only mremap() gets here: a fork skips the mapping, and a page cannot split. */
static void pmc_vm_open(struct vm_area_struct *vma)
{
	struct pmc_grant *grant = vma->vm_private_data;

	grant->nr_mappings++;
}

static void pmc_vm_close(struct vm_area_struct *vma)
{
	pmc_grant_put(vma->vm_private_data, jiffies + PMC_PATIENCE_TO_END);
}

static const struct vm_operations_struct pmc_vm_ops = {
	.open = pmc_vm_open,
	.close = pmc_vm_close,
};

/* A reader can load an index, move to a core that lacks it, and would fault. */
static bool pmc_page_is_safe(const struct pmc_lease *lease)
{
	unsigned int i;

	for (i = 0; i < pmc_lease_nr_programs(lease); i++)
		if (lease->programs[i].counters & ~pmc_hw.common)
			return false;
	return true;
}

int pmc_rdpmc_mmap(struct pmc_lease *lease, struct vm_area_struct *vma)
{
	struct pmc_grant *grant;
	struct page *page;
	int err;

	if (vma_pages(vma) != 1)
		return -EINVAL;
	if ((vma->vm_flags & VM_WRITE) || !pmc_rdpmc_permitted())
		return -EPERM;
	if (!pmc_page_is_safe(lease))
		return -EOPNOTSUPP;
	vm_flags_mod(vma, PMC_VM_FLAGS, VM_MAYWRITE);

	page = pmc_page_get(lease);
	if (IS_ERR(page))
		return PTR_ERR(page);

	grant = pmc_grant_get(vma->vm_mm);
	if (grant)
		grant->deadline = jiffies +
				  (lease->flags & PMC_LEASE_PROMPT ? PMC_PROMPT_MAP : PMC_PATIENCE);
	err = !grant ? -ENOMEM :
	      pmc_grant_enable(grant) ?: vm_insert_page(vma, vma->vm_start, page);
	put_page(page);
	if (!err) {
		vma->vm_private_data = grant;
		vma->vm_ops = &pmc_vm_ops;
	} else if (grant) {
		pmc_grant_put(grant, grant->deadline);
	}
	return err;
}
