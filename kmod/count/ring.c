// SPDX-License-Identifier: GPL-2.0
/*
 * The writing end of a lease's rings and thresholds, and waking whoever waits
 * for them.  sample.c writes the samples, and task/track.c the entries about
 * tasks and mappings.  The holder's end is in iface/rings.c.
 */
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>

#include "base/holder.h"
#include "base/wait.h"
#include "count/cpu.h"
#include "count/ring.h"

static size_t pmc_rings_size(void)
{
	return struct_size((struct pmc_rings *)NULL, buffers, nr_cpu_ids);
}

static void pmc_rings_wake_rt(struct work_struct *work)
{
	wake_up_interruptible(container_of(work, struct pmc_rings, rt_wakeup)->wait);
}

static void pmc_rings_wake_now(struct irq_work *work)
{
	struct pmc_rings *rings = container_of(work, struct pmc_rings, wakeup);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		queue_work(pmc_wq, &rings->rt_wakeup);
	else
		wake_up_interruptible(rings->wait);
}

/**
 * pmc_rings_create() - make a lease's table of rings, with no ring in it yet
 * @holder: who is charged for it, until the holder itself is released
 * @wait: the queue to wake when there is something to read
 *
 * Context: Sleeps.  The lease is not visible to others yet.
 * Return: The table, or an ERR_PTR(): -EDQUOT if the holder's user is over the
 * limit, or -ENOMEM.
 */
struct pmc_rings *pmc_rings_create(struct pmc_holder *holder, wait_queue_head_t *wait)
{
	struct pmc_rings *rings;

	if (!pmc_holder_charge(holder, pmc_rings_size()))
		return ERR_PTR(-EDQUOT);
	holder->charged += pmc_rings_size();
	rings = kvzalloc(pmc_rings_size(), GFP_KERNEL_ACCOUNT);
	if (!rings)
		return ERR_PTR(-ENOMEM);
	rings->holder = holder;
	rings->wait = wait;
	mutex_init(&rings->mutex);
	init_irq_work(&rings->wakeup, pmc_rings_wake_now);
	/*
	 * PREEMPT_RT runs an ordinary irq_work in a per-CPU thread, which would
	 * leave it stranded on a CPU that is going down.
	 */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		rings->wakeup = IRQ_WORK_INIT_HARD(pmc_rings_wake_now);
	INIT_WORK(&rings->rt_wakeup, pmc_rings_wake_rt);
	return rings;
}

/**
 * pmc_rings_destroy() - free the table and every ring in it
 * @rings: the table, or NULL
 *
 * Context: Sleeps.  The lease must have ended and its rings be unmapped, and
 * task/track.c must have finished writing about forks and mappings.
 */
void pmc_rings_destroy(struct pmc_rings *rings)
{
	unsigned int id;

	if (!rings)
		return;
	irq_work_sync(&rings->wakeup);
	cancel_work_sync(&rings->rt_wakeup);
	for (id = 0; id < nr_cpu_ids; id++)
		vfree(rings->buffers[id].ring);
	kvfree(rings);
}

static void pmc_rings_wake(struct pmc_rings *rings)
{
	/*
	 * Pairs with pmc_rings_has_passed() in iface/rings.c.  Either the
	 * poller sees what we have written, or we see that it waits.
	 */
	smp_mb();
	if (READ_ONCE(rings->awaited) && xchg(&rings->awaited, false))
		irq_work_queue(&rings->wakeup);
}

/**
 * pmc_rings_pass() - count thresholds that have been passed, and wake the holder
 * @rings: the lease's
 * @thresholds: how many to add to what read() returns
 *
 * Context: Any, NMI included.
 */
void pmc_rings_pass(struct pmc_rings *rings, u64 thresholds)
{
	atomic64_add(thresholds, &rings->nr_passed);
	pmc_rings_wake(rings);
}

/**
 * pmc_ring_lose() - count an entry that could not be written
 * @cpu: the calling CPU
 * @rings: the lease's
 * @type: the entry's PMC_ENTRY_*
 *
 * A CPU without a ring counts its losses in the first ring that was mapped.
 *
 * Context: Interrupts off, or NMI.
 */
void pmc_ring_lose(struct pmc_cpu *cpu, struct pmc_rings *rings, u16 type)
{
	struct pmc_ring *ring = pmc_buffer_ring(&rings->buffers[cpu->id]) ?:
				READ_ONCE(rings->first);

	if (ring)
		atomic64_inc((atomic64_t *)(type == PMC_ENTRY_SAMPLE ? &ring->lost_samples :
								       &ring->lost_others));
}

static struct pmc_entry *pmc_buffer_next(const struct pmc_buffer *buffer)
{
	return (void *)buffer->ring + PAGE_SIZE + (buffer->head & (buffer->size - 1));
}

/* The padding that an entry of @size bytes needs in front of it, so as not to wrap. */
static u64 pmc_buffer_padding(const struct pmc_buffer *buffer, size_t size)
{
	u64 to_end = buffer->size - (buffer->head & (buffer->size - 1));

	return to_end < size ? to_end : 0;
}

static u64 pmc_buffer_room(const struct pmc_buffer *buffer)
{
	return buffer->size - min(pmc_buffer_used(buffer), buffer->size);
}

/**
 * pmc_ring_can_spare() - test whether a large entry would leave room for small ones
 * @cpu: the calling CPU
 * @rings: the lease's
 * @size: the entry's bytes
 *
 * Context: That of pmc_ring_begin().
 * Return: true if an eighth of this CPU's ring would still be free after it.
 */
bool pmc_ring_can_spare(struct pmc_cpu *cpu, struct pmc_rings *rings, size_t size)
{
	struct pmc_buffer *buffer = &rings->buffers[cpu->id];

	return pmc_buffer_ring(buffer) &&
	       pmc_buffer_padding(buffer, size) + size + buffer->size / 8 <= pmc_buffer_room(buffer);
}

/**
 * pmc_ring_begin() - make room for an entry in this CPU's ring
 * @cpu: the calling CPU
 * @rings: the lease's
 * @type: the entry's PMC_ENTRY_*
 * @max_size: the most bytes that it may take
 * @tsk: the task that it is about
 *
 * An entry never wraps, so the end of the ring is padded if it is too short.
 * The caller fills in the body, and then calls pmc_ring_commit().
 *
 * Context: In the overflow NMI, or between pmc_cpu_enter() and pmc_cpu_leave().
 * Return: The entry, with its type, task ids and time set.  NULL if the ring is
 * full or not mapped, and then the entry has been counted as lost.
 */
void *pmc_ring_begin(struct pmc_cpu *cpu, struct pmc_rings *rings, u16 type, size_t max_size,
		     struct task_struct *tsk)
{
	struct pmc_buffer *buffer = &rings->buffers[cpu->id];
	struct pid_namespace *ns = rings->holder->pid_ns;
	struct pmc_entry *entry;
	u64 pad;

	if (!pmc_buffer_ring(buffer))
		goto lost;
	pad = pmc_buffer_padding(buffer, max_size);
	if (pad + max_size > pmc_buffer_room(buffer))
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
	pmc_ring_lose(cpu, rings, type);
	return NULL;
}

/**
 * pmc_ring_commit() - publish an entry, and wake the holder if the ring is filling
 * @cpu: the calling CPU
 * @rings: the lease's
 * @entry: what pmc_ring_begin() returned
 * @tail: where the entry's frames or path begin, in bytes from its start
 * @size: its whole size, which is no more than pmc_ring_begin() was told
 *
 * Context: That of pmc_ring_begin(), which must not have been left meanwhile.
 */
void pmc_ring_commit(struct pmc_cpu *cpu, struct pmc_rings *rings, struct pmc_entry *entry,
		     size_t tail, size_t size)
{
	struct pmc_buffer *buffer = &rings->buffers[cpu->id];

	entry->tail = tail;
	entry->size = size;
	WRITE_ONCE(buffer->head, buffer->head + size);
	/* The reader's acquire then sees the whole entry. */
	smp_store_release(&buffer->ring->head, buffer->head);
	if (pmc_buffer_is_due(buffer))
		pmc_rings_wake(rings);
}

/**
 * pmc_ring_urge() - have the holder read this CPU's ring now, however empty it is
 * @cpu: the calling CPU
 * @rings: the lease's
 *
 * Context: After pmc_ring_commit(), and in its context.
 */
void pmc_ring_urge(struct pmc_cpu *cpu, struct pmc_rings *rings)
{
	struct pmc_buffer *buffer = &rings->buffers[cpu->id];

	WRITE_ONCE(buffer->urgent, buffer->head);
	pmc_rings_wake(rings);
}
