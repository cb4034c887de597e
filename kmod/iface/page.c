// SPDX-License-Identifier: GPL-2.0
/*
 * The mapped page, through which a thread reads its own counts with rdpmc.
 * device.c calls this for an mmap() at offset 0.  The page becomes the storage
 * of the thread's context, and each mapping holds a reference to the address
 * space's permit to use rdpmc (see task/permit.c).
 */
#include <linux/mm.h>

#include "base/holder.h"
#include "base/wait.h"
#include "count/context.h"
#include "count/cpu.h"
#include "count/meter.h"
#include "hw/hw.h"
#include "iface/page.h"
#include "lease/lease.h"
#include "task/permit.h"
#include "task/task.h"

/*
 * Moves the counts of @ctx, which is current's, to @page.  Under the lease's
 * mutex.
 */
static int pmc_page_install(struct pmc_context *ctx, struct page *page)
{
	const struct pmc_lease *lease = pmc_context_lease(ctx);
	struct pmc_page *counts = page_address(page);
	struct pmc_cpu *cpu;

	if (!pmc_holder_charge(&lease->holder, PAGE_SIZE))
		return -EDQUOT;
	get_page(page);
	WRITE_ONCE(ctx->page, page);
	counts->nr_events = lease->meter.nr_events;

	/*
	 * Keep switches, IPIs and the NMI from updating the counts while they
	 * move.
	 */
	cpu = pmc_cpu_enter_irq();
	memcpy(counts->slots, ctx->counts->slots, lease->meter.nr_events * sizeof(*counts->slots));
	ctx->counts = counts;
	pmc_context_mark(ctx, pmc_meter_shared_status(&lease->meter) | ctx->row.status |
			      (ctx->partial ? PMC_STATUS_PARTIAL : 0));
	pmc_cpu_leave_irq(cpu);
	return 0;
}

/* Returns the calling thread's page with a reference, and makes it if need be. */
static struct page *pmc_page_get(struct pmc_lease *lease)
{
	/*
	 * Allocate before locking: the caller's memory cgroup can delay us for
	 * seconds.
	 */
	struct page *page, *fresh = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	struct pmc_context *ctx;
	int err;

	if (!fresh)
		return ERR_PTR(-ENOMEM);
	if (mutex_lock_killable(&lease->mutex)) {
		put_page(fresh);
		return ERR_PTR(-EINTR);
	}
	ctx = pmc_task_context(current, &lease->meter);
	err = !ctx ? -ENOENT : ctx->page ? 0 : pmc_page_install(ctx, fresh);
	page = err ? ERR_PTR(err) : ctx->page;
	if (!err)
		get_page(page);
	mutex_unlock(&lease->mutex);
	put_page(fresh);
	return page;
}

/*
 * Shows current its page, now that it is guarded.  A slot that is not counting still
 * has a start from before, when its counter may have coasted through other tasks.
 */
static int pmc_page_insert(struct vm_area_struct *vma, struct page *page)
{
	struct pmc_page *counts = page_address(page);
	struct pmc_cpu *cpu = pmc_cpu_enter_irq();
	unsigned int i;

	for (i = 0; i < counts->nr_events; i++)
		if (!counts->slots[i].mask)
			counts->slots[i].start = 0;
	pmc_cpu_leave_irq(cpu);
	return vm_insert_page(vma, vma->vm_start, page);
}

/* Only mremap() gets here: a fork skips the mapping, and one page cannot be split. */
static void pmc_vm_open(struct vm_area_struct *vma)
{
	struct pmc_permit *permit = vma->vm_private_data;

	permit->nr_mappings++;
}

static void pmc_vm_close(struct vm_area_struct *vma)
{
	pmc_permit_put(vma->vm_private_data, jiffies + PMC_PATIENCE_TO_END);
}

static const struct vm_operations_struct pmc_vm_ops = {
	.open = pmc_vm_open,
	.close = pmc_vm_close,
};

/*
 * Whether every type of core has all the lease's counters.  If not, a reader
 * could load an index from the page, migrate to a core that lacks that counter,
 * and fault in rdpmc.
 */
static bool pmc_page_is_safe(const struct pmc_lease *lease)
{
	unsigned int i;

	for (i = 0; i < pmc_meter_nr_programs(&lease->meter); i++)
		if (lease->meter.programs[i].counters & ~pmc_hw.common)
			return false;
	return true;
}

/**
 * pmc_page_mmap() - map the calling thread's page, and permit its process to use rdpmc
 * @lease: the file's lease
 * @vma: the new mapping, which must be one page and not writable
 *
 * Context: Under mmap_lock, held for writing.  Takes the lease's mutex, and may
 * sleep for many seconds to reach the process's other CPUs.
 * Return: 0, -EINVAL for a wrong length, -EPERM if @vma is writable or rdpmc is
 * forbidden, -EOPNOTSUPP if some type of core lacks one of the counters,
 * -ENOENT if the lease does not count the caller, -EDQUOT, -ENOMEM, -EAGAIN,
 * -ETIMEDOUT or -EINTR.
 */
int pmc_page_mmap(struct pmc_lease *lease, struct vm_area_struct *vma)
{
	struct pmc_permit *permit;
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

	permit = pmc_permit_get(vma->vm_mm);
	if (permit)
		permit->deadline = jiffies + (lease->flags & PMC_LEASE_PROMPT ?
					      PMC_PROMPT_MAP : PMC_PATIENCE);
	err = !permit ? -ENOMEM : pmc_permit_enable(permit) ?: pmc_page_insert(vma, page);
	put_page(page);
	if (!err) {
		vma->vm_private_data = permit;
		vma->vm_ops = &pmc_vm_ops;
	} else if (permit) {
		pmc_permit_put(permit, permit->deadline);
	}
	return err;
}
