/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the interface above what happens to leases. */
#ifndef PMC_LEASE_ANNOUNCE_H
#define PMC_LEASE_ANNOUNCE_H

#include <linux/types.h>

struct pmc_context;
struct pmc_lease;

/* @cmd is a PMC_CMD_*.  @ctx is NULL unless that is PMC_CMD_EXIT. */
typedef void pmc_announce_fn(u8 cmd, const struct pmc_lease *lease, const struct pmc_context *ctx);

void pmc_announce(const struct pmc_lease *lease, u8 cmd);
void pmc_announce_exit(const struct pmc_context *ctx);
void pmc_announce_init(pmc_announce_fn *announcer);

#endif /* PMC_LEASE_ANNOUNCE_H */
