/* SPDX-License-Identifier: GPL-2.0 */
/* The holder's end of the rings. */
#ifndef PMC_IFACE_RINGS_H
#define PMC_IFACE_RINGS_H

#include <linux/mm_types.h>
#include <linux/poll.h>

struct pmc_lease;
struct pmc_rings;

__poll_t pmc_rings_poll(struct pmc_rings *rings);
ssize_t pmc_rings_read(struct pmc_lease *lease, char __user *to, size_t size, bool wait);
int pmc_ring_mmap(struct pmc_lease *lease, struct vm_area_struct *vma);

#endif /* PMC_IFACE_RINGS_H */
