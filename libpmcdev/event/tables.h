/* SPDX-License-Identifier: MIT */
/* The designs of core, one bit each, and the tables that are keyed by them. */
#ifndef PMCDEV_EVENT_CORES_H
#define PMCDEV_EVENT_CORES_H

#include "support/base.h"

/* In order of age within each line, so that SPAN() can name a run of them. */
#define CORE2 (1ULL << 0)
#define NEHALEM (1ULL << 1)
#define WESTMERE (1ULL << 2)
#define SANDY (1ULL << 3)
#define SANDY_EP (1ULL << 4)
#define IVY (1ULL << 5)
#define IVY_EP (1ULL << 6)
#define HASWELL (1ULL << 7)
#define BROADWELL (1ULL << 8)
#define SKYLAKE (1ULL << 9)
#define SKYLAKE_SP (1ULL << 10)
#define ICELAKE (1ULL << 11)
#define TIGERLAKE (1ULL << 12) /* and Rocket Lake */
#define ICELAKE_SP (1ULL << 13)
#define GOLDEN_SP (1ULL << 14) /* and Redwood Cove, as is the next */
#define GOLDEN (1ULL << 15)
#define LION (1ULL << 16)
#define LION_ARROW (1ULL << 17)
#define COUGAR (1ULL << 18)
#define PANTHER (1ULL << 19)

#define BONNELL (1ULL << 24)
#define SILVERMONT (1ULL << 25)
#define GOLDMONT (1ULL << 26)
#define GOLDMONT_PLUS (1ULL << 27)
#define TREMONT (1ULL << 28)
#define GRACEMONT (1ULL << 29)
#define CRESTMONT (1ULL << 30)
#define SKYMONT (1ULL << 31)
#define DARKMONT_SP (1ULL << 32)
#define DARKMONT (1ULL << 33)
#define ARCTIC (1ULL << 34)

#define INTEL_OTHER (1ULL << 39)

#define K10 (1ULL << 40)
#define TURION (1ULL << 41)
#define LLANO (1ULL << 42)
#define BOBCAT (1ULL << 43)
#define BULLDOZER (1ULL << 44)
#define JAGUAR (1ULL << 45)
#define ZEN1 (1ULL << 46)
#define ZEN2 (1ULL << 47)
#define ZEN3 (1ULL << 48)
#define ZEN4 (1ULL << 49)
#define ZEN5 (1ULL << 50)
#define ZEN6 (1ULL << 51)

#define AMD_OTHER (1ULL << 62)

#define SPAN(first, last) (2 * (last) - (first))
#define INTEL SPAN(CORE2, INTEL_OTHER)
#define NEHALEMS (NEHALEM | WESTMERE)
#define BRIDGES SPAN(SANDY, IVY_EP)
#define SKYLAKES (SKYLAKE | SKYLAKE_SP)
#define ICELAKES SPAN(ICELAKE, ICELAKE_SP)
#define GOLDENS (GOLDEN_SP | GOLDEN)
#define ATOMS SPAN(BONNELL, ARCTIC)
#define AMD SPAN(K10, AMD_OTHER)
#define BEFORE_ZEN SPAN(K10, JAGUAR)
#define ZEN SPAN(ZEN1, ZEN6)

struct core {
	uint64_t design;
	const char *name;
	const char *pfm; /* libpfm4's names for its PMU, separated by spaces */
};

/* One bit each, so that a row can serve several. */
#define CYCLES (1ULL << 0)
#define REF_CYCLES (1ULL << 1)
#define BUS_CYCLES (1ULL << 2)
#define INSTRUCTIONS (1ULL << 3)
#define INTERRUPTS (1ULL << 4)
#define LESS_INTERRUPTS (1ULL << 5)
#define BRANCHES (1ULL << 6)
#define BRANCH_MISSES (1ULL << 7)
#define LOADS (1ULL << 8)
#define STORES (1ULL << 9)
#define CACHE_REFS (1ULL << 10)
#define CACHE_MISSES (1ULL << 11)
#define L1D_ACCESSES (1ULL << 12)
#define L1D_LOADS (1ULL << 13)
#define L1D_LOAD_MISSES (1ULL << 14)
#define L1D_STORES (1ULL << 15)
#define L1D_STORE_MISSES (1ULL << 16)
#define L1I_LOADS (1ULL << 17)
#define L1I_MISSES (1ULL << 18)
#define L2_ACCESSES (1ULL << 19)
#define L2_MISSES (1ULL << 20)
#define LLC_ACCESSES (1ULL << 21)
#define LLC_MISSES (1ULL << 22)
#define LLC_LOADS (1ULL << 23)
#define LLC_LOAD_MISSES (1ULL << 24)
#define LLC_STORES (1ULL << 25)
#define LLC_STORE_MISSES (1ULL << 26)
#define DTLB_MISSES (1ULL << 27)
#define DTLB_LOADS (1ULL << 28)
#define DTLB_LOAD_MISSES (1ULL << 29)
#define DTLB_STORES (1ULL << 30)
#define DTLB_STORE_MISSES (1ULL << 31)
#define ITLB_MISSES (1ULL << 32)
#define STALLS (1ULL << 33)
#define STALLS_FRONT (1ULL << 34)
#define STALLS_BACK (1ULL << 35)
#define FLOPS (1ULL << 36)
#define FLOPS_SINGLE (1ULL << 37)
#define FLOPS_DOUBLE (1ULL << 38)
#define SLOTS (1ULL << 39)
#define SLOTS_RETIRING (1ULL << 40)
#define SLOTS_WASTED (1ULL << 41)
#define SLOTS_FRONT (1ULL << 42)
#define SLOTS_BACK (1ULL << 43)
#define SLOTS_SIBLING (1ULL << 44)
#define SLOTS_DROPPED (1ULL << 45)
#define L1D_MISSED_LOADS (1ULL << 46)
#define DTLB_MISSED_LOADS (1ULL << 47)

/* The same for the rows of event_papi.c. */
#define PAPI_BR_INS (1ULL << 0)
#define PAPI_BR_MSP (1ULL << 1)
#define PAPI_L1_DCA (1ULL << 2)
#define PAPI_L1_DCR (1ULL << 3)
#define PAPI_L1_DCW (1ULL << 4)
#define PAPI_L1_DCM (1ULL << 5)
#define PAPI_L1_STM (1ULL << 6)
#define PAPI_L1_ICM (1ULL << 7)
#define PAPI_L2_TCA (1ULL << 8)
#define PAPI_L2_TCM (1ULL << 9)
#define PAPI_L3_DCR (1ULL << 10)
#define PAPI_L3_DCW (1ULL << 11)
#define PAPI_L3_LDM (1ULL << 12)
#define PAPI_TLB_DM (1ULL << 13)
#define PAPI_TLB_IM (1ULL << 14)
#define PAPI_STL_ICY (1ULL << 15)
#define PAPI_RES_STL (1ULL << 16)
#define PAPI_FP_OPS (1ULL << 17)

struct preset {
	uint64_t id;
	const char *name, *aliases, *description;
	uint64_t papi; /* its rows in event_papi.c come before those of @id */
};

/* The row is only for a CPU whose cores run two threads each. */
#define WITH_SMT (1U << 0)
/* Its value is an estimate, however exactly its events are counted. */
#define ESTIMATE (1U << 1)
/* It has no weights, so it can be a part of a metric but not an event. */
#define NOT_LINEAR (1U << 2)

/*
 * What some presets mean on some designs. The first row that applies, and that
 * CPUID does not rule out, wins. With no presets it only builds in a name.
 */
struct meaning {
	uint64_t presets, designs;
	uint64_t config, side; /* config is 0 unless it is one event */
	const char *native; /* as libpfm4 has it, or a sum; NULL if absent */
	/* Why it is absent; or a caveat, which follows the words "it counts". */
	const char *note;
	unsigned int flags;
};

/* clang-format off */
#define EVENT(presets, designs, config, ...) { presets, designs, config, 0, __VA_ARGS__ }
#define OFFCORE(presets, designs, config, side, ...) { presets, designs, config, side, __VA_ARGS__ }
#define SUM(presets, designs, ...) { presets, designs, 0, 0, __VA_ARGS__ }
#define ABSENT(presets, designs, why) { presets, designs, 0, 0, NULL, why }
/* clang-format on */

/* Each table ends with a row of zeros. */
extern const struct preset pmci_presets[];
extern const struct meaning pmci_intel_meanings[], pmci_amd_meanings[],
	pmci_papi_meanings[];

/* event_presets.c: caveats that several tables have. */
extern const char pmci_executed[], pmci_dispatched[];

/* event_cores.c */
const struct core *pmci_core(const struct pmc_info *info, unsigned int type);

/* event_presets.c: names are in lower case. */
const struct preset *pmci_preset_find(const char *name);
const struct meaning *pmci_meanings(const struct pmc_info *info);
/* Never NULL: at worst a row that says why the preset is absent. */
const struct meaning *pmci_preset_meaning(const struct pmc_info *info,
					  unsigned int type,
					  const struct preset *preset);

static inline bool pmci_is_sum(const struct meaning *meaning)
{
	return meaning->native && !meaning->config;
}

#endif /* PMCDEV_EVENT_CORES_H */
