/* SPDX-License-Identifier: GPL-2.0 */
/* Moving the counts of exited tasks into their leases' totals. */
#ifndef PMC_LEASE_REAP_H
#define PMC_LEASE_REAP_H

struct pmc_context;

void pmc_thread_sum_destroy(struct pmc_context *ctx);
void pmc_reap(void);
void pmc_reap_init(void);
void pmc_reap_exit(void);

#endif /* PMC_LEASE_REAP_H */
