// SPDX-License-Identifier: GPL-2.0
/*
 * Reporting grants, releases, disturbances and exits to the layer above.  The
 * rest of lease/ calls this, and iface/netlink.c supplies the callback.
 */

#include "base/locks.h"
#include "count/context.h"
#include "lease/announce.h"
#include "lease/lease.h"

/* Set while the module loads, before there can be a lease. */
static pmc_announce_fn pmc_announcer __ro_after_init;

/* Listeners hear nothing of a lease before it is published: it may yet be refused. */
static void pmc_announce_granted(u8 cmd, const struct pmc_lease *lease,
				 const struct pmc_context *ctx)
{
	lockdep_assert_held(&pmc_mutex);
	if (lease->granted)
		pmc_announcer(cmd, lease, ctx);
}

/**
 * pmc_announce() - tell the listeners what has happened to a lease
 * @lease: the lease; ignored unless it has been published
 * @cmd: PMC_CMD_GRANTED, PMC_CMD_RELEASED or PMC_CMD_DISTURBED
 *
 * Context: Under pmc_mutex.  May sleep.
 */
void pmc_announce(const struct pmc_lease *lease, u8 cmd)
{
	pmc_announce_granted(cmd, lease, NULL);
}

/**
 * pmc_announce_exit() - tell the listeners the final counts of an exited task
 * @ctx: its context, which must still point to the task
 *
 * Context: Under pmc_mutex and the lease's mutex.  May sleep.
 */
void pmc_announce_exit(const struct pmc_context *ctx)
{
	pmc_announce_granted(PMC_CMD_EXIT, pmc_context_lease(ctx), ctx);
}

void __init pmc_announce_init(pmc_announce_fn announcer)
{
	pmc_announcer = announcer;
}
