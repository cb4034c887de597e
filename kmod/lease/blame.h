/* SPDX-License-Identifier: GPL-2.0 */
/* Marking the leases whose counters have been disturbed. */
#ifndef PMC_LEASE_BLAME_H
#define PMC_LEASE_BLAME_H

struct pmc_lease;

void pmc_blame_assign(void);
void pmc_blame_flush(void);
void pmc_blame_writes_under_way(struct pmc_lease *lease);

#endif /* PMC_LEASE_BLAME_H */
