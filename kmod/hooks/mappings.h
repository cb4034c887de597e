/* SPDX-License-Identifier: GPL-2.0 */
/* Hearing of new memory mappings, and of an exec that gains privilege. */
#ifndef PMC_HOOKS_MAPPINGS_H
#define PMC_HOOKS_MAPPINGS_H

#include <linux/mm_types.h>

/* Neither callback may sleep. */
struct pmc_mapping_ops {
	/* @vma is new, or has new permissions.  Its mm's mmap_lock is held. */
	void (*mapped)(struct vm_area_struct *vma);
	/* The current task's exec gains privilege, and has yet to map the program. */
	void (*secure_exec)(void);
};

int pmc_mappings_watch(const struct pmc_mapping_ops *ops);
void pmc_mappings_unwatch(void);

#endif /* PMC_HOOKS_MAPPINGS_H */
