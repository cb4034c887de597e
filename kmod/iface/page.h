/* SPDX-License-Identifier: GPL-2.0 */
/* The mapped page, through which a thread reads its own counts. */
#ifndef PMC_IFACE_PAGE_H
#define PMC_IFACE_PAGE_H

#include <linux/mm_types.h>

struct pmc_lease;

/* For the page and the rings.  VM_IO keeps madvise() from undoing VM_DONTCOPY. */
#define PMC_VM_FLAGS	(VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP | VM_IO)

int pmc_page_mmap(struct pmc_lease *lease, struct vm_area_struct *vma);

#endif /* PMC_IFACE_PAGE_H */
