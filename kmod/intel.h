/* SPDX-License-Identifier: GPL-2.0 */
/* What CPUID does not say about an Intel core. */
#ifndef PMC_INTEL_H
#define PMC_INTEL_H

#include "hw.h"

#define PMC_CORE_KIND(id)	((id) >> 24)
#define PMC_CORE_EFFICIENT	0x20
#define PMC_CORE_PERFORMANCE	0x40

struct pmc_intel_model {
	const struct pmc_side *sides;	/* PMC_NR_SIDES of them; or NULL */
	u32 errata;			/* PMC_ERRATUM_* */
};

/* Of the calling CPU, whose leaf 0x1A gives @id if it is hybrid. */
struct pmc_intel_model pmc_intel_model(u32 id);

#endif /* PMC_INTEL_H */
