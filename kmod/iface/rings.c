// SPDX-License-Identifier: GPL-2.0
/*
 * The holder's end of the rings that carry samples: mapping one for each CPU,
 * polling for entries, and reading how many thresholds have been passed.
 * device.c calls this for mmap(), poll() and read().  count/ring.c is the
 * writers' end.
 */
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "base/holder.h"
#include "count/ring.h"
#include "iface/page.h"
#include "iface/rings.h"
#include "lease/lease.h"

/* The distance in pages between the mmap() offsets of two CPUs' rings. */
#define PMC_RING_STRIDE	(PMC_RING_OFFSET(0) >> PAGE_SHIFT)

/*
 * Asks for a wake-up, and returns whether a threshold has been passed since the
 * last read().
 */
static bool pmc_rings_has_passed(struct pmc_rings *rings)
{
	/*
	 * Pairs with pmc_rings_wake() in count/ring.c: either we see the new
	 * threshold or entry, or its writer sees that we are waiting.
	 */
	smp_store_mb(rings->awaited, true);
	return atomic64_read(&rings->nr_passed);
}

/**
 * pmc_rings_poll() - get the poll events of a lease's rings, and ask for a wake-up
 * @rings: the rings, or NULL if the lease has none
 *
 * Context: After poll_wait() on the lease's wait queue.  Takes no lock.
 * Return: EPOLLIN | EPOLLRDNORM if a threshold has been passed, or some ring is
 * at least a quarter full or has an urgent entry; otherwise 0.
 */
__poll_t pmc_rings_poll(struct pmc_rings *rings)
{
	unsigned int id;

	if (!rings)
		return 0;
	if (pmc_rings_has_passed(rings))
		return EPOLLIN | EPOLLRDNORM;
	for (id = 0; id < nr_cpu_ids; id++)
		if (pmc_buffer_ring(&rings->buffers[id]) && pmc_buffer_is_due(&rings->buffers[id]))
			return EPOLLIN | EPOLLRDNORM;
	return 0;
}

/**
 * pmc_rings_read() - serve read(): how many thresholds were passed since the last
 * @lease: the file's lease
 * @to: gets the number, as a u64
 * @size: the room at @to
 * @wait: whether to sleep until there is one, or the lease ends
 *
 * Context: May sleep.  Takes no lock.
 * Return: 8; 0 if the lease has ended and none is left; -EAGAIN if there is
 * none yet; -EINVAL without rings or room; -ERESTARTSYS; or -EFAULT, and then
 * the number is kept for the next call.
 */
ssize_t pmc_rings_read(struct pmc_lease *lease, char __user *to, size_t size, bool wait)
{
	struct pmc_rings *rings = lease->meter.rings;
	bool ended;
	u64 passed;

	if (!rings || size < sizeof(passed))
		return -EINVAL;
	do {
		if (wait && wait_event_interruptible(lease->wait,
						     pmc_rings_has_passed(rings) ||
						     pmc_lease_ended(lease)))
			return -ERESTARTSYS;
		/*
		 * Test for the end first, since ending can pass one last
		 * threshold.
		 */
		ended = pmc_lease_ended(lease);
		passed = atomic64_xchg(&rings->nr_passed, 0);
	} while (wait && !passed && !ended);

	if (!passed)
		return ended ? 0 : -EAGAIN;
	if (!put_user(passed, (u64 __user *)to))
		return sizeof(passed);
	pmc_rings_pass(rings, passed);
	return -EFAULT;
}

/*
 * Hands @ring, of @size bytes with its first page, to the writers.  Returns 0,
 * -EINTR, or -EEXIST if another thread has mapped this CPU's ring first.
 */
static int pmc_ring_install(struct pmc_rings *rings, struct pmc_buffer *buffer, void *ring,
			    size_t size)
{
	int err = -EEXIST;

	if (mutex_lock_killable(&rings->mutex))
		return -EINTR;
	if (!buffer->ring) {
		rings->holder->charged += size;
		buffer->size = size - PAGE_SIZE;
		/*
		 * Pairs with pmc_buffer_ring(): a writer that sees the ring
		 * sees its size.
		 */
		smp_store_release(&buffer->ring, ring);
		cmpxchg(&rings->first, NULL, ring);
		err = 0;
	}
	mutex_unlock(&rings->mutex);
	return err;
}

/*
 * Allocates a ring and maps it into @vma.  No lock of ours may be held, since
 * the caller's memory cgroup can make the allocation wait for minutes.
 */
static int pmc_ring_create(struct pmc_rings *rings, struct pmc_buffer *buffer,
			   struct vm_area_struct *vma)
{
	size_t size = vma->vm_end - vma->vm_start, at;
	void *ring;
	int err;

	if (!pmc_holder_charge(rings->holder, size))
		return -EDQUOT;
	ring = __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	err = ring ? 0 : -ENOMEM;
	for (at = 0; at < size && !err; at += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + at, vmalloc_to_page(ring + at));
	err = err ?: pmc_ring_install(rings, buffer, ring, size);
	if (err) {
		vfree(ring);
		pmc_holder_uncharge(rings->holder, size);
	}
	return err;
}

/* Without any operations, the kernel would take the mapping for anonymous memory. */
static const struct vm_operations_struct pmc_ring_vm_ops = {};

/**
 * pmc_ring_mmap() - create and map the ring of one CPU
 * @lease: the file's lease
 * @vma: a shared mapping at PMC_RING_OFFSET() of the CPU: one page for struct
 *	pmc_ring, and then a power of 2 for the entries
 *
 * Context: Under mmap_lock, held for writing.  May sleep.
 * Return: 0, -EINVAL if the lease has no rings or @vma is wrong, -ENODEV if
 * there can be no such CPU, -EEXIST if it has a ring already, -EDQUOT, -ENOMEM
 * or -EINTR.
 */
int pmc_ring_mmap(struct pmc_lease *lease, struct vm_area_struct *vma)
{
	unsigned long id = vma->vm_pgoff / PMC_RING_STRIDE - 1, pages = vma_pages(vma) - 1;
	struct pmc_rings *rings = lease->meter.rings;
	struct pmc_buffer *buffer;

	if (!rings || vma->vm_pgoff % PMC_RING_STRIDE || !is_power_of_2(pages) ||
	    pages > PMC_MAX_RING_PAGES || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	if (id >= nr_cpu_ids)
		return -ENODEV;
	buffer = &rings->buffers[array_index_nospec(id, nr_cpu_ids)];
	vm_flags_mod(vma, PMC_VM_FLAGS, 0);
	vma->vm_ops = &pmc_ring_vm_ops;
	return pmc_buffer_ring(buffer) ? -EEXIST : pmc_ring_create(rings, buffer, vma);
}
