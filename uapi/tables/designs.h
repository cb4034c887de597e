/* SPDX-License-Identifier: MIT */
/*
 * The designs of core.  A design is a microarchitecture, or several that count
 * alike.  Each is one bit, so that a row of a table can apply to many.
 *
 * The headers in this folder are compiled into both the library, which places
 * the events of leases, and the module, which places those of perf.  They are
 * not installed for users, and are no part of the ABI.
 */
#ifndef PMC_TABLES_DESIGNS_H
#define PMC_TABLES_DESIGNS_H

#include <linux/types.h>

/*
 * The designs: Intel's performance cores, its Atoms, then AMD's cores.  Each line
 * of products is in order of age, so that SPAN() can name a run of generations.
 * _EP and _SP mark the server parts, and _OTHER is any core that models.h does not
 * list.
 */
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
#define GOLDEN_SP (1ULL << 14) /* Golden and Redwood Cove, in servers */
#define GOLDEN (1ULL << 15) /* the same, in hybrid CPUs */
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

/* A mask of all the bits from @first to @last, both included. */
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

/* One kind of core in a CPU. */
struct core {
	__u64 design; /* one of the bits above */
	const char *name;
	const char *pfm; /* libpfm4's names for its PMU, separated by spaces */
};

#endif /* PMC_TABLES_DESIGNS_H */
