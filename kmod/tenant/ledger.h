/* SPDX-License-Identifier: GPL-2.0 */
/* Which counters are perf's, the watchdog's and the leases'. */
#ifndef PMC_TENANT_LEDGER_H
#define PMC_TENANT_LEDGER_H

#include "hw/hw.h"
#include "tenant/claim.h"
#include "tenant/tenant.h"

/* How far perf may reach for counters that it does not hold yet. */
enum pmc_reach {
	PMC_REACH_HALF,		/* free ones, up to half of the general counters */
	PMC_REACH_FREE,		/* any free one */
	/* These two are only for a caller that has pmc_tenant_lock. */
	PMC_REACH_MOVE,		/* the watchdog's too, if it can move to another */
	PMC_REACH_PAUSE,	/* even if it cannot */
};

u64 pmc_ledger_held(unsigned int t);
u64 pmc_ledger_room(unsigned int t, enum pmc_reach reach);
u64 pmc_ledger_watchdog(unsigned int t, u64 *config);
int pmc_ledger_charge(unsigned int t, struct pmc_claim *const *claims, const u64 *needs,
		      unsigned int nr, enum pmc_reach reach);
void pmc_ledger_open(const struct pmc_claim *claim);
void pmc_ledger_close(const struct pmc_claim *claim);
int pmc_ledger_lease(const u64 *counters);
void pmc_ledger_unlease(const u64 *counters);
bool pmc_ledger_watchdog_moved(void);
void pmc_ledger_refresh(void);

/* How many general counters of core type @t perf may have for events that can rotate. */
static inline unsigned int pmc_ledger_half(unsigned int t)
{
	return hweight64(pmc_hw.types[t].counters & PMC_ALL_GENERAL) / 2;
}

#endif /* PMC_TENANT_LEDGER_H */
