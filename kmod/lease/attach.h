/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a lease's target its contexts, and taking them away. */
#ifndef PMC_LEASE_ATTACH_H
#define PMC_LEASE_ATTACH_H

#include <linux/sched.h>

struct pmc_lease;

/* The task that a request names, and the state of one attempt at a grant. */
struct pmc_target {
	struct task_struct *tsk;	/* referenced; NULL if machine-wide */
	u64 exec_id;			/* its self_exec_id before the ptrace check */
	unsigned long deadline;		/* for the whole grant, in jiffies */
	bool took_pmu;			/* pmc_owner_get() has succeeded */
};

int pmc_target_get(struct pmc_target *target, struct pmc_lease *lease,
		   struct pmc_lease_request *req);
void pmc_target_put(struct pmc_target *target);
int pmc_attach_cpus(struct pmc_lease *lease, struct pmc_lease_request *req);
int pmc_attach_begin(struct pmc_lease *lease, const struct pmc_target *target);
int pmc_attach_tasks(struct pmc_lease *lease, const struct pmc_target *target,
		     struct pmc_lease_request *req);
void pmc_detach(struct pmc_lease *lease);

#endif /* PMC_LEASE_ATTACH_H */
