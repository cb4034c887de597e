/* SPDX-License-Identifier: GPL-2.0 */
/* Reporting what happens to leases to the layer above. */
#ifndef PMC_LEASE_ANNOUNCE_H
#define PMC_LEASE_ANNOUNCE_H

#include <linux/types.h>

struct pmc_context;
struct pmc_lease;

/*
 * Called under pmc_mutex with a PMC_CMD_*.  For PMC_CMD_EXIT, @ctx is the
 * task's context and the lease's mutex is held too; otherwise @ctx is NULL.
 */
typedef void (*pmc_announce_fn)(u8 cmd, const struct pmc_lease *lease,
				const struct pmc_context *ctx);

void pmc_announce(const struct pmc_lease *lease, u8 cmd);
void pmc_announce_exit(const struct pmc_context *ctx);
void pmc_announce_init(pmc_announce_fn announcer);

#endif /* PMC_LEASE_ANNOUNCE_H */
