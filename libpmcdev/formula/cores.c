// SPDX-License-Identifier: MIT
/*
 * The built-in metrics that need a formula of their own on some cores.  On those,
 * the one in built-in.metrics would lack a correction that the vendor makes, or
 * would divide counts of different things.  formula.c asks here first.
 */
#include "formula/formula.h"
#include "support/words.h"

/* The designs on which Intel moves dropped operations out of frontend-bound. */
#define DROPS_UOPS SPAN(ICELAKE, GOLDEN)
#define LION_AND_LATER SPAN(LION, PANTHER)

/* A top-down @part in percent: of the slots as counted, or of the four parts' sum. */
#define OF_SLOTS(part) "100 * (" part ") / slots"
#define REST "slots - topdown-retiring - topdown-fe-bound - topdown-be-bound"
#define OF_PARTS(part)                           \
	"100 * " part " / (topdown-retiring + "  \
	"topdown-bad-spec + topdown-fe-bound + " \
	"topdown-be-bound)"

/* Bad speculation is shared out between mispredictions and these other @restarts. */
#define MISPREDICTS(restarts) \
	"bad-speculation * d_ratio(branch-misses, branch-misses + " restarts ")"
/* The share of the back end's stalled or slow cycles that loads and stores cause. */
#define MEMORY_BY_STALLS                                                                             \
	"backend-bound * d_ratio(cycle_activity.stalls_mem_any + exe_activity.bound_on_stores, "     \
	"stalled-cycles + exe_activity.1_ports_util + retiring / 100 * exe_activity.2_ports_util + " \
	"exe_activity.bound_on_stores)"
/* Operations from microcode, and from instructions that only the first decoder takes. */
#define HEAVY_BY_DECODER                                            \
	"retiring * (d_ratio(idq.ms_uops, topdown-slots-issued) + " \
	"d_ratio(uops_decoded.dec0 - cpu/uops_decoded.dec0,cmask=1/, idq.mite_uops))"
/* The cycles in which @loads hold up retirement, and the slots lost to @stores. */
#define MEMORY_AT_RETIREMENT(loads, stores) \
	"min(backend-bound, 100 * (" loads ") / cycles" stores ")"
#define AND_STORES                                                                        \
	" + backend-bound * d_ratio(topdown_be_bound.mem_scheduler, topdown-be-bound) * " \
	"d_ratio(mem_scheduler_block.st_buf, mem_scheduler_block.all)"

/*
 * Zen 2 to 4 tell where L1's data came from, which leaves out whatever L2 had
 * prefetched.  So we add those prefetches: event 0x71 counts the ones that hit
 * L3, and 0x72 the ones that missed it.
 */
#define L3_MISS_RATIO(misses, fills) \
	"100 * (" misses " + rff72) / (" fills " + rff71 + rff72)"
#define L3_MPKI(misses) "1000 * (" misses " + rff72) / instructions"
#define L3_BYTES(misses) "(64 * (" misses " + rff72))"

/* clang-format off */
/* The first row that applies to all the cores in question wins. */
static const struct core_formula {
	const char *metric;
	uint64_t designs;
	const char *text;
	/* If not 0, the row applies only where CPUID rules this event out. */
	uint64_t unless;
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
	{ "llc-bandwidth", ZEN2, L3_BYTES("r5843") " / seconds", 0 },
	{ "llc-bandwidth", ZEN3, L3_BYTES("r5c44") " / seconds", 0 },
	{ "llc-bandwidth", ZEN4, L3_BYTES("rdc44") " / seconds", 0 },
	{ "llc-intensity", ZEN2, "flops / " L3_BYTES("r5843"), 0 },
	{ "llc-intensity", ZEN3, "flops / " L3_BYTES("r5c44"), 0 },
	{ "llc-intensity", ZEN4, "flops / " L3_BYTES("rdc44"), 0 },

	/* Bad speculation is what the other three leave, and Intel stops it at 0. */
	{ "frontend-bound", DROPS_UOPS, OF_SLOTS("topdown-fe-bound - topdown-dropped"), 0 },
	{ "backend-bound", ICELAKES, OF_SLOTS("topdown-be-bound + 5 * int_misc.clears_count"), 0 },
	{ "bad-speculation", ICELAKES,
	  "100 * max(0, " REST " + topdown-dropped - 5 * int_misc.clears_count) / slots", 0 },
	{ "bad-speculation", DROPS_UOPS, "100 * max(0, " REST " + topdown-dropped) / slots", 0 },
	{ "bad-speculation", GRACEMONT, OF_SLOTS(REST), 0 },
	{ "retiring", LION_AND_LATER, OF_PARTS("topdown-retiring"), 0 },
	{ "bad-speculation", LION_AND_LATER, OF_PARTS("topdown-bad-spec"), 0 },
	{ "frontend-bound", LION_AND_LATER, OF_PARTS("topdown-fe-bound"), 0 },
	{ "backend-bound", LION_AND_LATER, OF_PARTS("topdown-be-bound"), 0 },

	{ "heavy-operations", LION_AND_LATER, OF_PARTS("topdown-heavy-ops"), 0 },
	{ "branch-mispredicts", LION_AND_LATER, OF_PARTS("topdown-br-mispredict"), 0 },
	{ "fetch-latency", LION_AND_LATER, OF_PARTS("topdown-fetch-lat"), 0 },
	{ "memory-bound", LION_AND_LATER, OF_PARTS("topdown-mem-bound"), 0 },
	{ "heavy-operations", ICELAKES, HEAVY_BY_DECODER, 0 },
	{ "fetch-latency", DROPS_UOPS, OF_SLOTS("topdown-fetch-lat - topdown-dropped"), 0 },
	{ "branch-mispredicts", SKYLAKES | ICELAKES, MISPREDICTS("machine_clears.count"), 0 },
	{ "branch-mispredicts", ZEN4, MISPREDICTS("r0096"), 0 },
	{ "branch-mispredicts", ZEN5 | ZEN6, MISPREDICTS("r019f"), 0 },
	{ "memory-bound", SKYLAKES | ICELAKES, MEMORY_BY_STALLS, 0 },
	{ "memory-bound", SPAN(GRACEMONT, SKYMONT), MEMORY_AT_RETIREMENT("ld_head.any_at_ret", AND_STORES), 0 },
	{ "memory-bound", DARKMONT_SP | DARKMONT,
	  MEMORY_AT_RETIREMENT("ld_head.l1_bound_at_ret + ld_head.l1_miss_at_ret", AND_STORES), 0 },
	{ "memory-bound", ARCTIC, MEMORY_AT_RETIREMENT("ld_head.any_at_ret", ""), 0 },
	{ "memory-bound", SPAN(ZEN4, ZEN6),
	  "backend-bound * d_ratio(ex_no_retire.load_not_complete, ex_no_retire.not_complete)", 0 },
};
/* clang-format on */

/* Whether @row applies to each of the @types of core, and there is at least one. */
static bool applies_to_all(const struct core_formula *row,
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
		    applies_to_all(&formulas[i], info, types))
			return formulas[i].text;
	return NULL;
}
