// SPDX-License-Identifier: GPL-2.0
/* A lease's rings and thresholds, and waking whoever waits for them. */
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "sample.h"

#define PMC_RING_STRIDE	(PMC_RING_OFFSET(0) >> PAGE_SHIFT)

static size_t pmc_outbox_size(void)
{
	return struct_size((struct pmc_outbox *)NULL, buffers, nr_cpu_ids);
}

static void pmc_outbox_wake_rt(struct work_struct *work)
{
	wake_up_interruptible(&container_of(work, struct pmc_outbox, rt_wakeup)->lease->wait);
}

static void pmc_outbox_wake_now(struct irq_work *work)
{
	struct pmc_outbox *box = container_of(work, struct pmc_outbox, wakeup);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		queue_work(pmc_wq, &box->rt_wakeup);
	else
		wake_up_interruptible(&box->lease->wait);
}

int pmc_outbox_create(struct pmc_lease *lease)
{
	struct pmc_outbox *box;

	if (!pmc_user_charge(lease->user, pmc_outbox_size()))
		return -EDQUOT;
	lease->charged += pmc_outbox_size();
	box = kvzalloc(pmc_outbox_size(), GFP_KERNEL_ACCOUNT);
	if (!box)
		return -ENOMEM;
	box->lease = lease;
	init_irq_work(&box->wakeup, pmc_outbox_wake_now);
	/* PREEMPT_RT's thread would strand it on a CPU that is going down. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		box->wakeup = IRQ_WORK_INIT_HARD(pmc_outbox_wake_now);
	INIT_WORK(&box->rt_wakeup, pmc_outbox_wake_rt);
	lease->outbox = box;
	return 0;
}

/* The lease has ended, its mappings are gone, and no fork or mapping is writing. */
void pmc_outbox_destroy(struct pmc_lease *lease)
{
	struct pmc_outbox *box = lease->outbox;
	unsigned int id;

	if (!box)
		return;
	irq_work_sync(&box->wakeup);
	cancel_work_sync(&box->rt_wakeup);
	for (id = 0; id < nr_cpu_ids; id++)
		vfree(box->buffers[id].ring);
	kvfree(box);
}

static void pmc_outbox_wake(struct pmc_outbox *box)
{
	/* Pairs with pmc_outbox_has_passed(). */
	smp_mb();
	if (READ_ONCE(box->awaited) && xchg(&box->awaited, false))
		irq_work_queue(&box->wakeup);
}

void pmc_outbox_pass(struct pmc_outbox *box, u64 thresholds)
{
	atomic64_add(thresholds, &box->nr_passed);
	pmc_outbox_wake(box);
}

static struct pmc_ring *pmc_buffer_ring(const struct pmc_buffer *buffer)
{
	/* Pairs with pmc_ring_install(). */
	return smp_load_acquire(&buffer->ring);
}

static u64 pmc_buffer_used(const struct pmc_buffer *buffer)
{
	/* The reader has finished with what is before its tail. */
	return READ_ONCE(buffer->head) - smp_load_acquire(&buffer->ring->tail);
}

static bool pmc_buffer_is_ripe(const struct pmc_buffer *buffer)
{
	return pmc_buffer_used(buffer) >= buffer->size / 4;
}

static bool pmc_outbox_has_passed(struct pmc_outbox *box)
{
	/* We see what is new, or its writer sees that we wait. */
	smp_store_mb(box->awaited, true);
	return atomic64_read(&box->nr_passed);
}

__poll_t pmc_outbox_poll(struct pmc_outbox *box)
{
	unsigned int id;

	if (!box)
		return 0;
	if (pmc_outbox_has_passed(box))
		return EPOLLIN | EPOLLRDNORM;
	for (id = 0; id < nr_cpu_ids; id++)
		if (pmc_buffer_ring(&box->buffers[id]) && pmc_buffer_is_ripe(&box->buffers[id]))
			return EPOLLIN | EPOLLRDNORM;
	return 0;
}

ssize_t pmc_outbox_read(struct pmc_lease *lease, char __user *to, size_t size, bool wait)
{
	struct pmc_outbox *box = lease->outbox;
	bool ended;
	u64 passed;

	if (!box || size < sizeof(passed))
		return -EINVAL;
	do {
		if (wait && wait_event_interruptible(lease->wait, pmc_outbox_has_passed(box) ||
								  pmc_lease_ended(lease)))
			return -ERESTARTSYS;
		/* In this order, since ending can pass a last one. */
		ended = pmc_lease_ended(lease);
		passed = atomic64_xchg(&box->nr_passed, 0);
	} while (wait && !passed && !ended);

	if (!passed)
		return ended ? 0 : -EAGAIN;
	if (!put_user(passed, (u64 __user *)to))
		return sizeof(passed);
	pmc_outbox_pass(box, passed);
	return -EFAULT;
}

/* Returns 0, -EINTR, or -EEXIST if another thread was quicker. */
static int pmc_ring_install(struct pmc_lease *lease, struct pmc_buffer *buffer, void *ring,
			    size_t size)
{
	int err = -EEXIST;

	if (mutex_lock_killable(&lease->mutex))
		return -EINTR;
	if (!buffer->ring) {
		lease->charged += size;
		buffer->size = size - PAGE_SIZE;
		/* Writers may use it from here on. */
		smp_store_release(&buffer->ring, ring);
		cmpxchg(&lease->outbox->first, NULL, ring);
		err = 0;
	}
	mutex_unlock(&lease->mutex);
	return err;
}

/* Under no lock of ours: the caller's memory cgroup can make it wait for minutes. */
static int pmc_ring_create(struct pmc_lease *lease, struct pmc_buffer *buffer,
			   struct vm_area_struct *vma)
{
	size_t size = vma->vm_end - vma->vm_start, at;
	void *ring;
	int err;

	if (!pmc_user_charge(lease->user, size))
		return -EDQUOT;
	ring = __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	err = ring ? 0 : -ENOMEM;
	for (at = 0; at < size && !err; at += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + at, vmalloc_to_page(ring + at));
	err = err ?: pmc_ring_install(lease, buffer, ring, size);
	if (err) {
		vfree(ring);
		pmc_user_uncharge(lease->user, size);
	}
	return err;
}

/* So that the mapping is not taken for anonymous memory. */
static const struct vm_operations_struct pmc_ring_vm_ops = {};

int pmc_ring_mmap(struct pmc_lease *lease, struct vm_area_struct *vma)
{
	unsigned long id = vma->vm_pgoff / PMC_RING_STRIDE - 1, pages = vma_pages(vma) - 1;
	struct pmc_buffer *buffer;

	if (!lease->outbox || vma->vm_pgoff % PMC_RING_STRIDE || !is_power_of_2(pages) ||
	    pages > PMC_MAX_RING_PAGES || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	if (id >= nr_cpu_ids)
		return -ENODEV;
	buffer = &lease->outbox->buffers[array_index_nospec(id, nr_cpu_ids)];
	vm_flags_mod(vma, PMC_VM_FLAGS, 0);
	vma->vm_ops = &pmc_ring_vm_ops;
	return pmc_buffer_ring(buffer) ? -EEXIST : pmc_ring_create(lease, buffer, vma);
}

void pmc_ring_lose(struct pmc_cpu *cpu, struct pmc_outbox *box, u16 type)
{
	struct pmc_ring *ring = pmc_buffer_ring(&box->buffers[cpu->id]) ?: READ_ONCE(box->first);

	if (ring)
		atomic64_inc((atomic64_t *)(type == PMC_ENTRY_SAMPLE ? &ring->lost_samples :
								       &ring->lost_others));
}

static struct pmc_entry *pmc_buffer_next(const struct pmc_buffer *buffer)
{
	return (void *)buffer->ring + PAGE_SIZE + (buffer->head & (buffer->size - 1));
}

/* Room for an entry about @tsk, with its head begun; or NULL, counted as lost. */
void *pmc_ring_begin(struct pmc_cpu *cpu, struct pmc_outbox *box, u16 type, size_t max_size,
		     struct task_struct *tsk)
{
	struct pmc_buffer *buffer = &box->buffers[cpu->id];
	struct pid_namespace *ns = box->lease->pid_ns;
	struct pmc_entry *entry;
	u64 to_end, pad;

	if (!pmc_buffer_ring(buffer))
		goto lost;
	to_end = buffer->size - (buffer->head & (buffer->size - 1));
	pad = to_end < max_size ? to_end : 0;
	if (min(pmc_buffer_used(buffer), buffer->size) + pad + max_size > buffer->size)
		goto lost;

	if (pad) {
		entry = pmc_buffer_next(buffer);
		entry->type = PMC_ENTRY_PAD;
		entry->size = pad;
		WRITE_ONCE(buffer->head, buffer->head + pad);
	}
	entry = pmc_buffer_next(buffer);
	entry->type = type;
	entry->flags = 0;
	entry->pid = likely(!ns->level) ? tsk->tgid : task_tgid_nr_ns(tsk, ns);
	entry->tid = likely(!ns->level) ? tsk->pid : task_pid_nr_ns(tsk, ns);
	entry->time = ktime_get_mono_fast_ns();
	return entry;

lost:
	pmc_ring_lose(cpu, box, type);
	return NULL;
}

void pmc_ring_commit(struct pmc_cpu *cpu, struct pmc_outbox *box, struct pmc_entry *entry,
		     size_t tail, size_t size)
{
	struct pmc_buffer *buffer = &box->buffers[cpu->id];

	entry->tail = tail;
	entry->size = size;
	WRITE_ONCE(buffer->head, buffer->head + size);
	/* The reader's acquire then sees the whole entry. */
	smp_store_release(&buffer->ring->head, buffer->head);
	if (pmc_buffer_is_ripe(buffer))
		pmc_outbox_wake(box);
}
