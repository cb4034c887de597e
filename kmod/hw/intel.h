/* SPDX-License-Identifier: GPL-2.0 */
/* What CPUID does not say about an Intel core. */
#ifndef PMC_HW_INTEL_H
#define PMC_HW_INTEL_H

#include "hw/hw.h"

#define PMC_CORE_KIND(id)	((id) >> 24)
#define PMC_CORE_EFFICIENT	0x20
#define PMC_CORE_PERFORMANCE	0x40

/* The events of one design whose meaning depends on a side register. */
struct pmc_intel_core {
	struct pmc_side sides[PMC_NR_SIDES];
	const u16 *unserved;		/* as in struct pmc_hw_type; or NULL */
};

struct pmc_intel_model {
	const struct pmc_intel_core *core;
	u32 errata;			/* PMC_ERRATUM_* */
};

/* Of the calling CPU, whose leaf 0x1A gives @id if it is hybrid. */
struct pmc_intel_model pmc_intel_model(u32 id);

#endif /* PMC_HW_INTEL_H */
