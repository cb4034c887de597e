/* SPDX-License-Identifier: GPL-2.0 */
/* Granting a lease. */
#ifndef PMC_LEASE_ADMIT_H
#define PMC_LEASE_ADMIT_H

#include <linux/pmc.h>

struct pmc_lease;

int pmc_lease_grant(struct pmc_lease_request *req, struct pmc_lease **slot);

#endif /* PMC_LEASE_ADMIT_H */
