/* SPDX-License-Identifier: GPL-2.0 */
/* What CPUID does not say about an Intel core, and intel_models.c looks up. */
#ifndef PMC_HW_INTEL_H
#define PMC_HW_INTEL_H

#include "hw/hw.h"

/* The kind of a hybrid's core, from EAX of CPUID leaf 0x1A. */
#define PMC_CORE_KIND(id)	((id) >> 24)
#define PMC_CORE_EFFICIENT	0x20
#define PMC_CORE_PERFORMANCE	0x40

/* One core design's side registers, and the events that depend on them. */
struct pmc_intel_core {
	struct pmc_side sides[PMC_NR_SIDES];
	const u16 *unserved;		/* as in struct pmc_hw_type; or NULL */
};

struct pmc_intel_model {
	const struct pmc_intel_core *core;
	u32 errata;			/* PMC_ERRATUM_* */
};

struct pmc_intel_model pmc_intel_model(u32 id);

#endif /* PMC_HW_INTEL_H */
