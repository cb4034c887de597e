/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rings that carry samples to a lease's holder.  A CPU writes only its own
 * ring, in the NMI or between pmc_cpu_enter() and pmc_cpu_leave(), so writers
 * never nest.
 */
#ifndef PMC_COUNT_RING_H
#define PMC_COUNT_RING_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/pmc.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "base/holder.h"

struct pmc_cpu;

/*
 * The kernel's side of one CPU's ring.  User space can write anything to the
 * mapping, so we keep the size and the head here, and read only the tail from
 * it.
 */
struct pmc_buffer {
	struct pmc_ring *ring;	/* NULL until mapped; set once, under pmc_rings.mutex */
	u64 size;		/* of the data after the first page; a power of 2 */
	u64 head;		/* bytes ever written; only its CPU changes it */
	u64 urgent;		/* @head after the last entry that must not wait; likewise */
} ____cacheline_aligned;

/* A lease's rings and its count of thresholds: all that wakes its holder. */
struct pmc_rings {
	struct pmc_holder *holder;
	wait_queue_head_t *wait;	/* where the holder polls */
	struct mutex mutex;		/* held to add a ring; nests inside mmap_lock */
	struct irq_work wakeup;		/* since a writer cannot wake a task itself */
	struct work_struct rt_wakeup;	/* on PREEMPT_RT, @wakeup hands over to this */
	bool wakes_on_map;		/* PMC_LEASE_WAKE_ON_MAP; constant */
	bool awaited;			/* somebody has polled since the last wake-up */
	atomic64_t nr_passed;		/* thresholds passed since the last read() */
	struct pmc_ring *first;		/* counts the losses of CPUs without a ring */
	struct pmc_buffer buffers[];	/* by CPU */
};

struct pmc_rings *pmc_rings_create(struct pmc_holder *holder, wait_queue_head_t *wait);
void pmc_rings_destroy(struct pmc_rings *rings);
void pmc_rings_pass(struct pmc_rings *rings, u64 thresholds);
void pmc_ring_lose(struct pmc_cpu *cpu, struct pmc_rings *rings, u16 type);
bool pmc_ring_can_spare(struct pmc_cpu *cpu, struct pmc_rings *rings, size_t size);
void pmc_ring_urge(struct pmc_cpu *cpu, struct pmc_rings *rings);
void *pmc_ring_begin(struct pmc_cpu *cpu, struct pmc_rings *rings, u16 type, size_t max_size,
		     struct task_struct *tsk);
void pmc_ring_commit(struct pmc_cpu *cpu, struct pmc_rings *rings, struct pmc_entry *entry,
		     size_t tail, size_t size);

static inline struct pmc_ring *pmc_buffer_ring(const struct pmc_buffer *buffer)
{
	/*
	 * Pairs with pmc_ring_install() in iface/rings.c, which sets the size
	 * first.
	 */
	return smp_load_acquire(&buffer->ring);
}

/*
 * The bytes not yet consumed.  User space sets the tail, so this can be
 * anything.
 */
static inline u64 pmc_buffer_used(const struct pmc_buffer *buffer)
{
	/*
	 * Pairs with the reader's release: it has finished with all before its
	 * tail.
	 */
	return READ_ONCE(buffer->head) - smp_load_acquire(&buffer->ring->tail);
}

/* Whether the ring is full enough to wake the holder, or has an urgent entry. */
static inline bool pmc_buffer_is_due(const struct pmc_buffer *buffer)
{
	return pmc_buffer_used(buffer) >= buffer->size / 4 ||
	       READ_ONCE(buffer->urgent) > READ_ONCE(buffer->ring->tail);
}

#endif /* PMC_COUNT_RING_H */
