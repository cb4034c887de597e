// SPDX-License-Identifier: GPL-2.0
/* Telling the interface above what happens to leases, without knowing who listens. */

#include "base/locks.h"
#include "count/context.h"
#include "lease/announce.h"
#include "lease/lease.h"

/* Set while the module loads, before there can be a lease. */
static pmc_announce_fn *pmc_announcer __ro_after_init;

/* A lease that may yet be refused has no news. */
static void pmc_announce_granted(u8 cmd, const struct pmc_lease *lease,
				 const struct pmc_context *ctx)
{
	lockdep_assert_held(&pmc_mutex);
	if (lease->granted)
		pmc_announcer(cmd, lease, ctx);
}

/* @cmd is PMC_CMD_GRANTED, PMC_CMD_RELEASED or PMC_CMD_DISTURBED.  Under pmc_mutex. */
void pmc_announce(const struct pmc_lease *lease, u8 cmd)
{
	pmc_announce_granted(cmd, lease, NULL);
}

/* The task of @ctx has exited.  Under pmc_mutex and the lease's mutex. */
void pmc_announce_exit(const struct pmc_context *ctx)
{
	pmc_announce_granted(PMC_CMD_EXIT, pmc_context_lease(ctx), ctx);
}

void __init pmc_announce_init(pmc_announce_fn *announcer)
{
	pmc_announcer = announcer;
}
