/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that works in a fork, under our mutexes, and on PREEMPT_RT. */
#ifndef PMC_BASE_MEMORY_H
#define PMC_BASE_MEMORY_H

#include <linux/gfp.h>

/*
 * For pmc_alloc() under our mutexes: it may sleep, but never waits for a memory
 * cgroup.  pmc_alloc() compares the exact value, so add no other flag.
 */
#define PMC_GFP_LOCKED	(GFP_KERNEL | __GFP_HIGH)

void *pmc_alloc(size_t size, gfp_t gfp);
void pmc_memory_init(void);
void pmc_memory_exit(void);

#endif /* PMC_BASE_MEMORY_H */
