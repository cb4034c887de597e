// SPDX-License-Identifier: MIT
/*
 * The built-in metrics that some cores work out in a way of their own. There
 * the formula in built-in.metrics would lack a correction that the vendor
 * makes, or would divide counts of different things. formula.c asks here first.
 */
#include "formula/formula.h"
#include "support/words.h"

#define DROPPING SPAN(ICELAKE, GOLDEN)
#define LIONS_ON SPAN(LION, PANTHER)

#define OF_SLOTS(part) "100 * (" part ") / slots"
#define REST "slots - topdown-retiring - topdown-fe-bound - topdown-be-bound"
#define OF_PARTS(part)                           \
	"100 * " part " / (topdown-retiring + "  \
	"topdown-bad-spec + topdown-fe-bound + " \
	"topdown-be-bound)"

/*
 * Zen 2 to 4 tell where L1's data came from, which leaves out whatever L2 had
 * prefetched. Events 71 and 72 are those prefetches: L3's hits, and its misses.
 */
#define L3_MISS_RATIO(misses, fills) \
	"100 * (" misses " + rff72) / (" fills " + rff71 + rff72)"
#define L3_MPKI(misses) "1000 * (" misses " + rff72) / instructions"

/* clang-format off */
static const struct core_formula {
	const char *metric;
	uint64_t designs;
	const char *text;
	uint64_t unless; /* an event: the row is for CPUs whose CPUID denies it */
} formulas[] = {
	{ "branch-miss-ratio", NEHALEM, "100 * PAPI_BR_MSP / PAPI_BR_INS", 0x00c5 },
	{ "l1d-miss-ratio", SPAN(ZEN4, ZEN6), "100 * L1-dcache-missed-loads / L1-dcache-accesses", 0 },
	{ "l1d-mpki", SPAN(ZEN3, ZEN6), "1000 * PAPI_L1_DCM / instructions", 0 },
	{ "cache-miss-ratio", ZEN, "100 * cache-misses / L2-accesses", 0 },
	{ "dtlb-miss-ratio", BOBCAT | JAGUAR, "100 * dTLB-misses / L1-dcache-accesses", 0 },

	{ "llc-miss-ratio", ZEN2, L3_MISS_RATIO("r5843", "r5a43"), 0 },
	{ "llc-miss-ratio", ZEN3, L3_MISS_RATIO("r5c44", "r5e44"), 0 },
	{ "llc-miss-ratio", ZEN4, L3_MISS_RATIO("rdc44", "rde44"), 0 },
	{ "llc-mpki", ZEN2, L3_MPKI("r5843"), 0 },
	{ "llc-mpki", ZEN3, L3_MPKI("r5c44"), 0 },
	{ "llc-mpki", ZEN4, L3_MPKI("rdc44"), 0 },

	/* Bad speculation is what the other three leave, and Intel stops it at 0. */
	{ "frontend-bound", DROPPING, OF_SLOTS("topdown-fe-bound - topdown-dropped"), 0 },
	{ "backend-bound", ICELAKES, OF_SLOTS("topdown-be-bound + 5 * int_misc.clears_count"), 0 },
	{ "bad-speculation", ICELAKES,
	  "100 * max(0, " REST " + topdown-dropped - 5 * int_misc.clears_count) / slots", 0 },
	{ "bad-speculation", DROPPING, "100 * max(0, " REST " + topdown-dropped) / slots", 0 },
	{ "bad-speculation", GRACEMONT, OF_SLOTS(REST), 0 },
	{ "retiring", LIONS_ON, OF_PARTS("topdown-retiring"), 0 },
	{ "bad-speculation", LIONS_ON, OF_PARTS("topdown-bad-spec"), 0 },
	{ "frontend-bound", LIONS_ON, OF_PARTS("topdown-fe-bound"), 0 },
	{ "backend-bound", LIONS_ON, OF_PARTS("topdown-be-bound"), 0 },
};
/* clang-format on */

static bool holds_for(const struct core_formula *row,
		      const struct pmc_info *info, unsigned int types)
{
	for_each_type(type, types) {
		if (!(row->designs & pmci_core(info, type)->design) ||
		    (row->unless && !pmci_ruled_out(info, type, row->unless)))
			return false;
	}
	return types;
}

const char *pmci_core_formula(const struct pmc_info *info, enum cores cores,
			      const struct metric *metric)
{
	unsigned int types = pmci_types(info, cores);

	for (size_t i = 0; metric->is_built_in && i < ARRAY_SIZE(formulas); i++)
		if (pmcs_same_name(formulas[i].metric, metric->name) &&
		    holds_for(&formulas[i], info, types))
			return formulas[i].text;
	return NULL;
}
