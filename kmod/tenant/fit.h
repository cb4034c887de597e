/* SPDX-License-Identifier: GPL-2.0 */
/* Finding counters for events of perf's that are to count together. */
#ifndef PMC_TENANT_FIT_H
#define PMC_TENANT_FIT_H

#include "hw/match.h"
#include "tenant/claim.h"
#include "tenant/ledger.h"

/* One search, on one type of core.  It is too big for a stack. */
struct pmc_fit {
	struct pmc_claim *claims[PMC_MAX_MATCHED];	/* the newcomer is the last */
	u64 registers[PMC_MAX_MATCHED];			/* what each got, after a success */
	struct pmc_matching matching;			/* with an event for each */
};

bool pmc_fit_find(struct pmc_fit *fit, u64 avoid, enum pmc_reach reach);

static inline void pmc_fit_begin(struct pmc_fit *fit, unsigned int type)
{
	fit->matching.type = type;
	fit->matching.wide = true;
	fit->matching.nr = 0;
}

static inline void pmc_fit_add(struct pmc_fit *fit, struct pmc_claim *claim)
{
	if (fit->matching.nr < PMC_MAX_MATCHED)
		fit->claims[fit->matching.nr++] = claim;
}

#endif /* PMC_TENANT_FIT_H */
