// SPDX-License-Identifier: MIT
/*
 * The presets, which are the portable names of events: perf's, some of our own,
 * and PAPI's.  This file has their names, and finds the row of papi.c, intel.c or
 * amd.c that says what one means on a core.  event.c and formula/ look them up
 * here.
 *
 * One of PAPI's names is an alias of ours only if it is the same event on every
 * core.  Otherwise it is a preset of its own.
 */
#include "event/event.h"
#include "support/words.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

const char pmci_executed[] = "branches executed, some of which never retire";
const char pmci_dispatched[] =
	"operations dispatched, some of which never retire";

/* clang-format off */
/* A preset of PAPI's.  On a core with no row in papi.c, it means @otherwise, if that is not 0. */
#define PAPI(name, otherwise, description) { otherwise, "PAPI_" #name, "", "As in PAPI: " description, #name }

const struct preset pmci_presets[] = {
	{ CYCLES, "cycles", "cpu-cycles PAPI_TOT_CYC", "Core clock cycles, while not halted" },
	{ REF_CYCLES, "ref-cycles", "PAPI_REF_CYC", "Cycles at the nominal frequency, while not halted" },
	{ BUS_CYCLES, "bus-cycles", "", "Cycles of a constant clock whose rate depends on the model" },
	{ INSTRUCTIONS, "instructions", "PAPI_TOT_INS", "Instructions retired" },
	{ INTERRUPTS, "interrupts", "PAPI_HW_INT", "Hardware interrupts taken" },
	{ LESS_INTERRUPTS, "instructions-minus-irqs", "",
	  "User instructions less interrupts, each of which a real CPU counts as one more" },
	{ BRANCHES, "branches", "branch-instructions branch-loads", "Branches retired" },
	{ BRANCH_MISSES, "branch-misses", "branch-load-misses", "Mispredicted branches" },
	{ LOADS, "loads", "PAPI_LD_INS", "Loads from memory" },
	{ STORES, "stores", "PAPI_SR_INS", "Stores to memory" },
	{ CACHE_REFS, "cache-references", "", "Requests to the last-level cache on Intel, and to L2 on AMD" },
	{ CACHE_MISSES, "cache-misses", "", "Misses of the last-level cache on Intel, and of L2 on AMD" },
	{ L1D_ACCESSES, "L1-dcache-accesses", "L1D-accesses", "Loads and stores at the L1 data cache (L1D)" },
	{ L1D_LOADS, "L1-dcache-loads", "L1D-loads", "Loads at the L1 data cache (L1D)" },
	{ L1D_LOAD_MISSES, "L1-dcache-load-misses", "L1-dcache-misses L1D-misses L1D-load-misses",
	  "Misses of the L1 data cache (L1D)" },
	{ L1D_MISSED_LOADS, "L1-dcache-missed-loads", "", "Those of L1-dcache-loads that missed, and no prefetches" },
	{ L1D_STORES, "L1-dcache-stores", "L1D-stores", "Stores at the L1 data cache (L1D)" },
	{ L1D_STORE_MISSES, "L1-dcache-store-misses", "L1D-store-misses",
	  "Stores that miss the L1 data cache (L1D)" },
	{ L1I_LOADS, "L1-icache-loads", "L1I-loads L1I-accesses PAPI_L1_ICA", "Fetches from the L1 instruction cache (L1I)" },
	{ L1I_MISSES, "L1-icache-load-misses", "L1-icache-misses L1I-misses L1I-load-misses",
	  "Misses of the L1 instruction cache (L1I)" },
	{ L2_ACCESSES, "L2-accesses", "L2-references", "Requests to the L2 cache" },
	{ L2_MISSES, "L2-misses", "", "Misses of the L2 cache" },
	{ LLC_ACCESSES, "LLC-accesses", "LLC-references L3-accesses PAPI_L3_TCA", "Requests to the last-level cache, usually L3" },
	{ LLC_MISSES, "LLC-misses", "L3-misses PAPI_L3_TCM", "Misses of the last-level cache, usually L3" },
	{ LLC_LOADS, "LLC-loads", "", "Loads that reach the last-level cache, usually L3" },
	{ LLC_LOAD_MISSES, "LLC-load-misses", "", "Loads that miss the last-level cache, usually L3" },
	{ LLC_STORES, "LLC-stores", "", "Stores that reach the last-level cache, usually L3" },
	{ LLC_STORE_MISSES, "LLC-store-misses", "PAPI_L3_STM", "Stores that miss the last-level cache, usually L3" },
	{ DTLB_MISSES, "dTLB-misses", "", "Loads and stores that miss every level of the data TLB" },
	{ DTLB_LOADS, "dTLB-loads", "", "Loads at the data TLB" },
	{ DTLB_LOAD_MISSES, "dTLB-load-misses", "", "Loads that miss every level of the data TLB" },
	{ DTLB_MISSED_LOADS, "dTLB-missed-loads", "", "Those of dTLB-loads that missed every level" },
	{ DTLB_STORES, "dTLB-stores", "", "Stores at the data TLB" },
	{ DTLB_STORE_MISSES, "dTLB-store-misses", "", "Stores that miss every level of the data TLB" },
	{ ITLB_MISSES, "iTLB-load-misses", "iTLB-misses", "Fetches that miss every level of the instruction TLB" },
	{ STALLS, "stalled-cycles", "stalls", "Cycles in which nothing began to execute" },
	{ STALLS_FRONT, "stalled-cycles-frontend", "idle-cycles-frontend",
	  "Cycles in which the front end delivered nothing" },
	{ STALLS_BACK, "stalled-cycles-backend", "idle-cycles-backend", "Cycles in which the back end was stalled" },
	{ FLOPS, "flops", "", "Floating-point operations of SSE and AVX; a fused multiply-add is two" },
	{ FLOPS_SINGLE, "flops-sp", "", "Floating-point operations in single precision" },
	{ FLOPS_DOUBLE, "flops-dp", "", "Floating-point operations in double precision" },
	{ SLOTS, "slots", "topdown-total-slots", "Top-down: chances to issue an operation" },
	{ SLOTS_RETIRING, "topdown-retiring", "topdown-slots-retired", "Top-down: slots whose operation retired" },
	{ SLOTS_WASTED, "topdown-bad-spec", "", "Top-down: slots lost to bad speculation" },
	{ SLOTS_FRONT, "topdown-fe-bound", "topdown-fetch-bubbles", "Top-down: slots that the front end left empty" },
	{ SLOTS_BACK, "topdown-be-bound", "", "Top-down: slots that the back end could not take" },
	{ SLOTS_SIBLING, "topdown-smt", "", "Top-down: slots given to the core's other thread" },
	{ SLOTS_DROPPED, "topdown-dropped", "", "Top-down: slots that Intel's formulas move from the front end to bad speculation" },
	{ SLOTS_HEAVY, "topdown-heavy-ops", "", "Top-down: retiring slots of instructions that take several operations" },
	{ SLOTS_MISPREDICTED, "topdown-br-mispredict", "", "Top-down: slots lost to mispredicted branches" },
	{ SLOTS_FETCH_LATENCY, "topdown-fetch-lat", "", "Top-down: slots of the cycles in which the front end delivered nothing" },
	{ SLOTS_MEMORY, "topdown-mem-bound", "", "Top-down: slots that the back end could not take, as it waited for data" },
	{ SLOTS_ISSUED, "topdown-slots-issued", "", "Top-down: slots that had an operation, whether or not it retired" },
	{ SLOTS_RECOVERING, "topdown-recovery-bubbles", "", "Top-down: slots left empty while the core recovered from bad speculation" },

	PAPI(BR_CN, 0, "conditional branches"),
	PAPI(BR_INS, BRANCHES, "branches"),
	PAPI(BR_MSP, BRANCH_MISSES, "mispredicted branches, on most Intel cores only conditional ones"),
	PAPI(BR_NTK, 0, "branches not taken"),
	PAPI(BR_PRC, 0, "branches predicted correctly"),
	PAPI(BR_TKN, 0, "branches taken, on most cores only conditional ones"),
	PAPI(BR_UCN, 0, "unconditional branches"),
	PAPI(CA_CLN, 0, "requests to own a clean line"),
	PAPI(CA_INV, 0, "requests that invalidate a line"),
	PAPI(CA_ITV, 0, "requests that another core's cache answers"),
	PAPI(CA_SHR, 0, "requests for a shared line"),
	PAPI(CA_SNP, 0, "snoops"),
	PAPI(DP_OPS, FLOPS_DOUBLE, "floating-point operations in double precision"),
	PAPI(FAD_INS, 0, "floating-point additions"),
	PAPI(FDV_INS, 0, "floating-point divisions"),
	PAPI(FMA_INS, 0, "fused multiply-adds"),
	PAPI(FML_INS, 0, "floating-point multiplications"),
	PAPI(FPU_IDL, 0, "cycles in which the floating-point unit is idle"),
	PAPI(FP_INS, 0, "floating-point instructions"),
	PAPI(FP_OPS, FLOPS, "floating-point operations"),
	PAPI(FSQ_INS, 0, "square roots, on most cores with divisions"),
	PAPI(FUL_CCY, 0, "cycles that retire as much as the core can"),
	PAPI(FUL_ICY, 0, "cycles that issue as much as the core can"),
	PAPI(L1_DCA, L1D_ACCESSES, "accesses to the L1 data cache"),
	PAPI(L1_DCH, 0, "hits in the L1 cache, for data"),
	PAPI(L1_DCM, L1D_LOAD_MISSES, "misses of the L1 data cache, for loads, stores and prefetches"),
	PAPI(L1_DCR, L1D_LOADS, "reads of the L1 data cache"),
	PAPI(L1_DCW, L1D_STORES, "writes to the L1 data cache"),
	PAPI(L1_ICH, 0, "hits in the L1 cache, for instructions"),
	PAPI(L1_ICM, L1I_MISSES, "misses of the L1 instruction cache"),
	PAPI(L1_ICR, 0, "reads of the L1 cache, for instructions"),
	PAPI(L1_LDM, 0, "loads that miss the L1 cache"),
	PAPI(L1_STM, L1D_STORE_MISSES, "stores that miss the L1 data cache"),
	PAPI(L1_TCA, 0, "accesses to the L1 cache, for data and instructions"),
	PAPI(L1_TCH, 0, "hits in the L1 cache, for data and instructions"),
	PAPI(L1_TCM, 0, "misses of the L1 cache, for data and instructions"),
	PAPI(L1_TCR, 0, "reads of the L1 cache, for data and instructions"),
	PAPI(L2_DCA, 0, "accesses to the L2 cache, for data"),
	PAPI(L2_DCH, 0, "hits in the L2 cache, for data"),
	PAPI(L2_DCM, 0, "misses of the L2 cache, for data"),
	PAPI(L2_DCR, 0, "reads of the L2 cache, for data"),
	PAPI(L2_DCW, 0, "writes to the L2 cache, for data"),
	PAPI(L2_ICA, 0, "accesses to the L2 cache, for instructions"),
	PAPI(L2_ICH, 0, "hits in the L2 cache, for instructions"),
	PAPI(L2_ICM, 0, "misses of the L2 cache, for instructions"),
	PAPI(L2_ICR, 0, "reads of the L2 cache, for instructions"),
	PAPI(L2_LDM, 0, "loads that miss the L2 cache"),
	PAPI(L2_STM, 0, "stores that miss the L2 cache"),
	PAPI(L2_TCA, L2_ACCESSES, "accesses to the L2 cache"),
	PAPI(L2_TCH, 0, "hits in the L2 cache, for data and instructions"),
	PAPI(L2_TCM, L2_MISSES, "misses of the L2 cache"),
	PAPI(L2_TCR, 0, "reads of the L2 cache, for data and instructions"),
	PAPI(L2_TCW, 0, "writes to the L2 cache, for data and instructions"),
	PAPI(L3_DCA, 0, "accesses to the L3 cache, for data"),
	PAPI(L3_DCR, LLC_LOADS, "reads of data that reach the L3 cache"),
	PAPI(L3_DCW, LLC_STORES, "writes that reach the L3 cache"),
	PAPI(L3_ICA, 0, "accesses to the L3 cache, for instructions"),
	PAPI(L3_ICR, 0, "reads of the L3 cache, for instructions"),
	PAPI(L3_LDM, LLC_LOAD_MISSES, "loads that miss the L3 cache"),
	PAPI(L3_TCR, 0, "reads of the L3 cache, for data and instructions"),
	PAPI(L3_TCW, 0, "writes to the L3 cache, for data and instructions"),
	PAPI(LST_INS, 0, "loads and stores"),
	PAPI(MEM_WCY, 0, "cycles stalled behind stores"),
	PAPI(PRF_DM, 0, "prefetches of data that miss"),
	PAPI(RES_STL, STALLS_BACK, "cycles stalled for lack of any resource"),
	PAPI(SP_OPS, FLOPS_SINGLE, "floating-point operations in single precision"),
	PAPI(STL_CCY, 0, "cycles in which nothing retires"),
	PAPI(STL_ICY, STALLS_FRONT, "cycles in which no instruction was issued"),
	PAPI(TLB_DM, DTLB_MISSES, "misses of the data TLB, on Zen of its first level"),
	PAPI(TLB_IM, ITLB_MISSES, "misses of the instruction TLB, on Zen of its first level"),
	PAPI(TLB_TL, 0, "misses of both TLBs"),
	PAPI(TOT_IIS, 0, "instructions decoded"),
	PAPI(VEC_DP, 0, "vector instructions in double precision"),
	PAPI(VEC_INS, 0, "vector instructions"),
	PAPI(VEC_SP, 0, "vector instructions in single precision"),
	{ 0 },
};
/* clang-format on */

const struct preset *pmci_preset_find(const char *name)
{
	for (const struct preset *preset = pmci_presets; preset->name; preset++)
		if (pmcs_same_name(name, preset->name) ||
		    pmcs_has_word(preset->aliases, name))
			return preset;
	return NULL;
}

const struct meaning *pmci_meanings(const struct pmc_info *info)
{
	return info->out_vendor == PMC_VENDOR_INTEL ? pmci_intel_meanings :
						      pmci_amd_meanings;
}

static bool applies(const struct pmc_info *info, const struct meaning *row,
		    uint64_t preset, uint64_t design)
{
	return row->presets & preset && row->designs & design &&
	       (!(row->flags & WITH_SMT) || info->out_state & PMC_INFO_SMT);
}

const struct meaning *pmci_preset_meaning(const struct pmc_info *info,
					  unsigned int type,
					  const struct preset *preset)
{
	static const struct meaning denied = {
		.note = "CPUID says that the event is missing"
	};
	static const struct meaning unlisted = {
		.note = "pmcdev knows only its architectural events"
	};
	static const struct meaning lacking = {
		.note = "no documented event counts that"
	};
	static const struct meaning not_in_papi = {
		.note = "PAPI does not offer it there"
	};
	uint64_t design = pmci_core(info, type)->design;
	const struct meaning *row, *fallback = &lacking;

	for (const struct papi_meaning *papi = pmci_papi_meanings;
	     preset->papi && papi->names; papi++)
		if (papi->meaning.designs & design &&
		    pmcs_has_word(papi->names, preset->papi))
			return &papi->meaning;
	if (!preset->id)
		return &not_in_papi;
	if (design & (INTEL_OTHER | AMD_OTHER))
		fallback = &unlisted;
	for (row = pmci_meanings(info); row->designs; row++) {
		if (!applies(info, row, preset->id, design))
			continue;
		if (!pmci_ruled_out(info, type, row->config))
			return row;
		fallback = &denied;
	}
	return fallback;
}
