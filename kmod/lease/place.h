/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a lease its counters. */
#ifndef PMC_LEASE_PLACE_H
#define PMC_LEASE_PLACE_H

#include <linux/pmc.h>
#include <linux/sched.h>

struct pmc_lease;

int pmc_place(struct pmc_lease *lease, struct task_struct *tsk,
	      struct pmc_lease_request *req);

#endif /* PMC_LEASE_PLACE_H */
