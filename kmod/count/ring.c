// SPDX-License-Identifier: GPL-2.0
/* A lease's rings and thresholds, and waking whoever waits for them. */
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

/* Makes the table of rings, with none in it yet.  @holder pays, and is woken at @wait. */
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
	/* PREEMPT_RT's thread would strand it on a CPU that is going down. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		rings->wakeup = IRQ_WORK_INIT_HARD(pmc_rings_wake_now);
	INIT_WORK(&rings->rt_wakeup, pmc_rings_wake_rt);
	return rings;
}

/* The lease has ended, its mappings are gone, and no fork or mapping is writing. */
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
	/* Pairs with pmc_rings_has_passed(). */
	smp_mb();
	if (READ_ONCE(rings->awaited) && xchg(&rings->awaited, false))
		irq_work_queue(&rings->wakeup);
}

void pmc_rings_pass(struct pmc_rings *rings, u64 thresholds)
{
	atomic64_add(thresholds, &rings->nr_passed);
	pmc_rings_wake(rings);
}

void pmc_ring_lose(struct pmc_cpu *cpu, struct pmc_rings *rings, u16 type)
{
	struct pmc_ring *ring = pmc_buffer_ring(&rings->buffers[cpu->id]) ?: READ_ONCE(rings->first);

	if (ring)
		atomic64_inc((atomic64_t *)(type == PMC_ENTRY_SAMPLE ? &ring->lost_samples :
								       &ring->lost_others));
}

static struct pmc_entry *pmc_buffer_next(const struct pmc_buffer *buffer)
{
	return (void *)buffer->ring + PAGE_SIZE + (buffer->head & (buffer->size - 1));
}

/* Room for an entry about @tsk, with its head begun; or NULL, counted as lost. */
void *pmc_ring_begin(struct pmc_cpu *cpu, struct pmc_rings *rings, u16 type, size_t max_size,
		     struct task_struct *tsk)
{
	struct pmc_buffer *buffer = &rings->buffers[cpu->id];
	struct pid_namespace *ns = rings->holder->pid_ns;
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
	pmc_ring_lose(cpu, rings, type);
	return NULL;
}

void pmc_ring_commit(struct pmc_cpu *cpu, struct pmc_rings *rings, struct pmc_entry *entry,
		     size_t tail, size_t size)
{
	struct pmc_buffer *buffer = &rings->buffers[cpu->id];

	entry->tail = tail;
	entry->size = size;
	WRITE_ONCE(buffer->head, buffer->head + size);
	/* The reader's acquire then sees the whole entry. */
	smp_store_release(&buffer->ring->head, buffer->head);
	if (pmc_buffer_is_ripe(buffer))
		pmc_rings_wake(rings);
}
