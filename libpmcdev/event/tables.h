/* SPDX-License-Identifier: MIT */
/*
 * The layout of the tables that say what each preset means on each core.  A
 * preset is a portable name for an event, such as "cycles".  The designs
 * of core are in <tables/designs.h>.
 *
 * Each design and each preset is one bit, so that a row of a table can apply to
 * many of both.  intel.c, amd.c and papi.c have the rows, and presets.c searches
 * them.  docs/porting.md says how to add a CPU.
 */
#ifndef PMCDEV_EVENT_TABLES_H
#define PMCDEV_EVENT_TABLES_H

#include <tables/designs.h>

#include "support/base.h"

/* The presets.  presets.c has their names and descriptions. */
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
#define SLOTS_HEAVY (1ULL << 48)
#define SLOTS_MISPREDICTED (1ULL << 49)
#define SLOTS_FETCH_LATENCY (1ULL << 50)
#define SLOTS_MEMORY (1ULL << 51)
#define SLOTS_ISSUED (1ULL << 52)
#define SLOTS_RECOVERING (1ULL << 53)

/* A preset and its names.  @aliases is a list with blanks between the names. */
struct preset {
	uint64_t id; /* its bit in the rows of intel.c and amd.c, or 0 */
	const char *name, *aliases, *description;
	/* Its name in the rows of papi.c, or NULL.  Those rows are tried first. */
	const char *papi;
};

/* Flags of a row. */

/* The row applies only to a CPU whose cores run two threads each. */
#define WITH_SMT (1U << 0)
/* Its value is an estimate, however exactly its events are counted. */
#define ESTIMATE (1U << 1)
/* Its formula is no weighted sum, so a metric can use it, but it is no event. */
#define NOT_LINEAR (1U << 2)

/*
 * A row of a table: what the @presets mean on the @designs, both of which are
 * masks.  The first row that applies, and that CPUID does not rule out, wins.  A
 * row with no presets only makes its native name known without libpfm4.
 */
struct meaning {
	uint64_t presets, designs;
	/* The selector and the side register's value. 0 unless it is one event. */
	uint64_t config, side;
	/* libpfm4's name for the event, or the formula of a sum; NULL if absent. */
	const char *native;
	/*
	 * If the preset is absent, the reason.  Otherwise NULL, or a caveat that
	 * completes the sentence "on this core, the preset counts ...".
	 */
	const char *note;
	unsigned int flags; /* WITH_SMT, ESTIMATE and NOT_LINEAR */
};

/* clang-format off */
/* The kinds of row.  The last arguments are @native and, if any, @note and @flags. */
#define EVENT(presets, designs, config, ...) { presets, designs, config, 0, __VA_ARGS__ }
#define OFFCORE(presets, designs, config, side, ...) { presets, designs, config, side, __VA_ARGS__ }
#define SUM(presets, designs, ...) { presets, designs, 0, 0, __VA_ARGS__ }
#define ABSENT(presets, designs, why) { presets, designs, 0, 0, NULL, why }
/* clang-format on */

/* A row of papi.c, which has too many presets to give each a bit. */
struct papi_meaning {
	const char *names; /* without "PAPI_", and with blanks between them */
	struct meaning meaning;
};

/* Each table ends with a row of zeros. */
extern const struct preset pmci_presets[];
extern const struct meaning pmci_intel_meanings[], pmci_amd_meanings[];
extern const struct papi_meaning pmci_papi_meanings[];

/* Caveats that more than one table uses, defined in presets.c. */
extern const char pmci_executed[], pmci_dispatched[];

/* cores.c */

/*
 * Returns the kind of core at index @type of &pmc_info.out_types.  Never NULL: a
 * CPU that is not listed gets the design INTEL_OTHER or AMD_OTHER.
 */
const struct core *pmci_core(const struct pmc_info *info, unsigned int type);

/* presets.c */

/* Returns the preset with this name or alias, in any letter case, or NULL. */
const struct preset *pmci_preset_find(const char *name);

/* Returns the table of this CPU's vendor. */
const struct meaning *pmci_meanings(const struct pmc_info *info);

/*
 * Returns the row that says what @preset means on this @type of core.  Never
 * NULL: if the core lacks the preset, the row has no @native, and its @note says
 * why.
 */
const struct meaning *pmci_preset_meaning(const struct pmc_info *info,
					  unsigned int type,
					  const struct preset *preset);

static inline bool pmci_is_sum(const struct meaning *meaning)
{
	return meaning->native && !meaning->config;
}

#endif /* PMCDEV_EVENT_TABLES_H */
