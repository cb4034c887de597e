/* SPDX-License-Identifier: GPL-2.0 */
/* An address space's right to use rdpmc. */
#ifndef PMC_TASK_PERMIT_H
#define PMC_TASK_PERMIT_H

#include <linux/mm_types.h>
#include <linux/workqueue.h>
#include <asm/special_insns.h>

/*
 * An address space's right to use rdpmc.
 *
 * rdpmc can read any counter, so the permit of an unprivileged process is
 * "guarded": each task of the address space has a record, whether or not a
 * lease counts it, so that the counters can be cleared of other processes'
 * counts before it runs.  See pmc_cpu_enter_domain() in count/cpu.c.
 *
 * The mmap_lock of @mm serialises changes, unless a comment says otherwise.
 */
struct pmc_permit {
	struct hlist_node hash_node;	/* in pmc_permits, under pmc_permits_lock */
	struct mm_struct *mm;
	unsigned int nr_mappings;	/* mapped pages, each of which is a reference */
	u64 domain;			/* never 0; a newer permit has a higher one */
	bool guarded;			/* a fork that fails clears it without a lock */
	struct list_head tasks;		/* the guarded records; under pmc_task_lock */
	bool closed;			/* no task may join; under pmc_task_lock */
	unsigned long deadline;		/* of the mmap() that is enabling it */
	struct delayed_work linger;	/* see pmc_permit_put() */
	struct rcu_head rcu;
};

void pmc_permit_forked(struct task_struct *child);
bool pmc_rdpmc_permitted(void);
bool pmc_permits_exist(void);
void pmc_permit_lose_guard(struct pmc_permit *permit);
bool pmc_permit_held(void);
struct pmc_permit *pmc_permit_get(struct mm_struct *mm);
void pmc_permit_put(struct pmc_permit *permit, unsigned long deadline);
int pmc_permit_enable(struct pmc_permit *permit);

/* The kernel sets CR4.PCE when it switches to an mm in which this count is not 0. */
static inline atomic_t *pmc_pce_count(struct mm_struct *mm)
{
	return &mm->context.perf_rdpmc_allowed;
}

/* Whether user mode may use rdpmc on this CPU at this moment. */
static inline bool pmc_pce_is_set(void)
{
	return native_read_cr4() & X86_CR4_PCE;
}

#endif /* PMC_TASK_PERMIT_H */
