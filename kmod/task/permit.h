/* SPDX-License-Identifier: GPL-2.0 */
/* An address space's right to use rdpmc. */
#ifndef PMC_TASK_PERMIT_H
#define PMC_TASK_PERMIT_H

#include <linux/mm_types.h>
#include <linux/workqueue.h>
#include <asm/special_insns.h>

/*
 * An address space's right to rdpmc.  Its mmap_lock serialises changes.  An
 * unprivileged one is guarded: each of its tasks is followed, leased or not,
 * so that counters can be emptied of strangers' counts before it runs.
 */
struct pmc_permit {
	struct hlist_node hash_node;
	struct mm_struct *mm;
	unsigned int nr_mappings;
	u64 domain;			/* unique, and not 0 */
	bool guarded;
	struct list_head tasks;		/* pmc_task_lock */
	bool closed;			/* pmc_task_lock: no task may join */
	unsigned long deadline;		/* of the mmap() that is guarding it */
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

static inline atomic_t *pmc_pce_count(struct mm_struct *mm)
{
	return &mm->context.perf_rdpmc_allowed;
}

static inline bool pmc_pce_is_set(void)
{
	return native_read_cr4() & X86_CR4_PCE;
}

#endif /* PMC_TASK_PERMIT_H */
