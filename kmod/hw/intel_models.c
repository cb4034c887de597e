// SPDX-License-Identifier: GPL-2.0
/*
 * The side registers and errata of each Intel model, for the probe in intel.c.
 * A model that is not listed is given neither.  See docs/porting.md to add one.
 */
#include <asm/processor.h>

#include "hw/hw.h"
#include "hw/intel.h"

/*
 * Events whose side register we do not offer, each as unit mask << 8 | code.
 * They would count whatever the register's last user asked for, so they are
 * refused.  The load latency register is of use only with PEBS.  Crestmont adds
 * two events for snoops.
 */
static const u16 load_latency[] = { 0x01cd, 0 };
static const u16 gracemont_unserved[] = { 0x05d0, 0 };
static const u16 crestmont_unserved[] = { 0x05d0, 0x0127, 0x0227, 0 };

/*
 * Before Sandy Bridge sibling threads share the side registers, so we offer
 * none.
 */
static const u16 nehalem_unserved[] = { 0x01b7, 0x01bb, 0x100b, 0 };
static const u16 knights_unserved[] = { 0x01b7, 0x02b7, 0 };

/* For an unknown model: every event that needs a side register on a recent core. */
static const u16 unknown_unserved[] = {
	0x01b7, 0x02b7, 0x04b7, 0x08b7, 0x01bb,		/* off-core */
	0x012a, 0x022a, 0x042a, 0x082a, 0x012b,
	0x014f, 0x024f, 0x044f, 0x084f,			/* off-module */
	0x01d6, 0x02d6, 0x04d6, 0x08d6,
	0x01c6, 0x02c6, 0x03c6, 0x40ad, 0x04c2,		/* front end */
	0x01cd, 0x05d0, 0x0127, 0x0227, 0
};

static const struct pmc_intel_core sideless = {};
static const struct pmc_intel_core nehalem = { .unserved = nehalem_unserved };
static const struct pmc_intel_core knights = { .unserved = knights_unserved };
static const struct pmc_intel_core unknown_core = { .unserved = unknown_unserved };

/* Each side register is given as its address, its events and its valid bits. */
static const struct pmc_intel_core sandybridge = { {
	{ MSR_OFFCORE_RSP_0, { 0x01b7 }, 0x3f807f8fff },
	{ MSR_OFFCORE_RSP_1, { 0x01bb }, 0x3f807f8fff },
}, load_latency };

static const struct pmc_intel_core haswell = { {
	{ MSR_OFFCORE_RSP_0, { 0x01b7 }, 0x3fffff8fff },
	{ MSR_OFFCORE_RSP_1, { 0x01bb }, 0x3fffff8fff },
}, load_latency };

static const struct pmc_intel_core skylake = { {
	{ MSR_OFFCORE_RSP_0, { 0x01b7 }, 0x3fffff8fff },
	{ MSR_OFFCORE_RSP_1, { 0x01bb }, 0x3fffff8fff },
	{ MSR_PEBS_FRONTEND, { 0x01c6 }, 0x7fff17 },
}, load_latency };

static const struct pmc_intel_core icelake = { {
	{ MSR_OFFCORE_RSP_0, { 0x01b7 }, 0x3fffffbfff },
	{ MSR_OFFCORE_RSP_1, { 0x01bb }, 0x3fffffbfff },
	{ MSR_PEBS_FRONTEND, { 0x01c6 }, 0x7fff17 },
}, load_latency };

static const struct pmc_intel_core goldencove = { {
	{ MSR_OFFCORE_RSP_0, { 0x012a }, 0x3fffffffff },
	{ MSR_OFFCORE_RSP_1, { 0x012b }, 0x3fffffffff },
	{ MSR_PEBS_FRONTEND, { 0x01c6, 0x40ad, 0x04c2 }, 0x7fff1f },
}, load_latency };

static const struct pmc_intel_core redwoodcove = { {
	{ MSR_OFFCORE_RSP_0, { 0x012a }, 0x3fffffffff },
	{ MSR_OFFCORE_RSP_1, { 0x012b }, 0x3fffffffff },
	{ MSR_PEBS_FRONTEND, { 0x02c6, 0x03c6, 0x40ad, 0x04c2 }, 0x7fff1f },
}, load_latency };

static const struct pmc_intel_core lioncove = { {
	{ MSR_OFFCORE_RSP_0, { 0x012a }, 0xfffffffffff },
	{ MSR_OFFCORE_RSP_1, { 0x012b }, 0xfffffffffff },
	{ MSR_PEBS_FRONTEND, { 0x02c6, 0x03c6, 0x40ad, 0x04c2 }, 0x7fff1f },
}, load_latency };

static const struct pmc_intel_core silvermont = { {
	{ MSR_OFFCORE_RSP_0, { 0x01b7 }, 0x768005ffff },
	{ MSR_OFFCORE_RSP_1, { 0x02b7 }, 0x368005ffff },
} };

static const struct pmc_intel_core goldmont = { {
	{ MSR_OFFCORE_RSP_0, { 0x01b7 }, 0x760005ffbf },
	{ MSR_OFFCORE_RSP_1, { 0x02b7 }, 0x360005ffbf },
} };

static const struct pmc_intel_core tremont = { {
	{ MSR_OFFCORE_RSP_0, { 0x01b7 }, 0x800ff0ffffff9fff },
	{ MSR_OFFCORE_RSP_1, { 0x02b7 }, 0xff0ffffff9fff },
} };

static const struct pmc_intel_core gracemont = { {
	{ MSR_OFFCORE_RSP_0, { 0x01b7 }, 0x8003f03fffffffff },
	{ MSR_OFFCORE_RSP_1, { 0x02b7 }, 0x3f03fffffffff },
}, gracemont_unserved };

static const struct pmc_intel_core crestmont = { {
	{ MSR_OFFCORE_RSP_0, { 0x01b7 }, 0x800ff3ffffffffff },
	{ MSR_OFFCORE_RSP_1, { 0x02b7 }, 0xff3ffffffffff },
}, crestmont_unserved };

/*
 * By the model numbers of family 6.  @efficient_core is for the efficient cores
 * of a hybrid, and @core for all others.
 */
static const struct pmc_intel_row {
	u8 models[8];
	u32 errata;
	const struct pmc_intel_core *core;
	const struct pmc_intel_core *efficient_core;
} pmc_intel_rows[] = {
	{ { 0x0f, 0x16, 0x17, 0x1d }, 0, &sideless },
	{ { 0x1c, 0x26, 0x27, 0x35, 0x36 }, 0, &sideless },
	{ { 0x57, 0x85 }, 0, &knights },
	{ { 0x1a, 0x1e, 0x1f, 0x2e }, PMC_ERRATUM_RESELECT | PMC_ERRATUM_SHORT_PERIOD, &nehalem },
	{ { 0x25, 0x2c, 0x2f }, PMC_ERRATUM_RESELECT, &nehalem },
	{ { 0x2a, 0x3a }, PMC_ERRATUM_HT_LEAK, &sandybridge },
	{ { 0x2d, 0x3e }, PMC_ERRATUM_HT_LEAK, &haswell },
	{ { 0x3c, 0x3f, 0x45, 0x46 }, PMC_ERRATUM_HT_LEAK | PMC_ERRATUM_SHORT_PERIOD, &haswell },
	{ { 0x3d, 0x47, 0x4f, 0x56 }, PMC_ERRATUM_SHORT_PERIOD, &haswell },
	{ { 0x4e, 0x55, 0x5e, 0x66, 0x8e, 0x9e, 0xa5, 0xa6 }, 0, &skylake },
	{ { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0x9d, 0xa7 }, 0, &icelake },
	{ { 0x8a }, 0, &icelake, &tremont },
	{ { 0x8f, 0xcf }, 0, &goldencove },
	{ { 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xd7 }, PMC_ERRATUM_COMMON_CPUID,
	  &goldencove, &gracemont },
	{ { 0xaa, 0xac, 0xad, 0xae, 0xb5 }, 0, &redwoodcove, &crestmont },
	{ { 0xbd, 0xc5, 0xc6, 0xcc, 0xd5, 0xe5 }, 0, &lioncove, &crestmont },
	{ { 0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75 }, 0, &silvermont },
	{ { 0x5c, 0x5f, 0x7a }, 0, &goldmont },
	{ { 0x86, 0x96, 0x9c }, 0, &tremont },
	{ { 0xbe }, 0, &gracemont },
	{ { 0xaf, 0xb6, 0xdd }, 0, &crestmont },
};

/**
 * pmc_intel_model() - look up the calling CPU's side registers and errata
 * @id: EAX of its CPUID leaf 0x1A if it is a hybrid, or else 0
 *
 * Context: Any.
 * Return: The description, whose core is never NULL.  An unknown core has no
 * side registers, and refuses every event that might need one.
 */
struct pmc_intel_model pmc_intel_model(u32 id)
{
	bool efficient = PMC_CORE_KIND(id) == PMC_CORE_EFFICIENT;
	u8 model = boot_cpu_data.x86_model;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pmc_intel_rows); i++) {
		const struct pmc_intel_row *row = &pmc_intel_rows[i];

		if (boot_cpu_data.x86 == 6 && model &&
		    memchr(row->models, model, sizeof(row->models)))
			return (struct pmc_intel_model){
				(efficient ? row->efficient_core : row->core) ?: &unknown_core,
				row->errata,
			};
	}
	return (struct pmc_intel_model){ &unknown_core };
}
