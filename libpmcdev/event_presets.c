// SPDX-License-Identifier: MIT
/* The portable names: perf's, with PAPI's as aliases. */
#include "event_internal.h"

/* clang-format off */
const struct preset pmci_presets[] = {
	{ CYCLES, "cycles", "cpu-cycles PAPI_TOT_CYC", "Core clock cycles, while not halted" },
	{ REF_CYCLES, "ref-cycles", "PAPI_REF_CYC", "Cycles at the nominal frequency, while not halted" },
	{ BUS_CYCLES, "bus-cycles", "", "Cycles of a constant clock whose rate depends on the model" },
	{ INSTRUCTIONS, "instructions", "PAPI_TOT_INS", "Instructions retired" },
	{ INTERRUPTS, "interrupts", "PAPI_HW_INT", "Hardware interrupts taken" },
	{ LESS_INTERRUPTS, "instructions-minus-irqs", "",
	  "User instructions less interrupts, each of which a real CPU counts as one more" },
	{ BRANCHES, "branches", "branch-instructions branch-loads PAPI_BR_INS", "Branches retired" },
	{ BRANCH_MISSES, "branch-misses", "branch-load-misses PAPI_BR_MSP", "Mispredicted branches" },
	{ LOADS, "loads", "PAPI_LD_INS", "Loads from memory" },
	{ STORES, "stores", "PAPI_SR_INS", "Stores to memory" },
	{ CACHE_REFS, "cache-references", "", "Requests to the last-level cache on Intel, and to L2 on AMD" },
	{ CACHE_MISSES, "cache-misses", "", "Misses of the last-level cache on Intel, and of L2 on AMD" },
	{ L1D_ACCESSES, "L1-dcache-accesses", "L1D-accesses PAPI_L1_DCA", "Loads and stores at the L1 data cache (L1D)" },
	{ L1D_LOADS, "L1-dcache-loads", "L1D-loads PAPI_L1_DCR", "Loads at the L1 data cache (L1D)" },
	{ L1D_LOAD_MISSES, "L1-dcache-load-misses", "L1-dcache-misses L1D-misses L1D-load-misses PAPI_L1_DCM",
	  "Misses of the L1 data cache (L1D)" },
	{ L1D_STORES, "L1-dcache-stores", "L1D-stores PAPI_L1_DCW", "Stores at the L1 data cache (L1D)" },
	{ L1D_STORE_MISSES, "L1-dcache-store-misses", "L1D-store-misses PAPI_L1_STM",
	  "Stores that miss the L1 data cache (L1D)" },
	{ L1I_LOADS, "L1-icache-loads", "L1I-loads L1I-accesses PAPI_L1_ICA", "Fetches from the L1 instruction cache (L1I)" },
	{ L1I_MISSES, "L1-icache-load-misses", "L1-icache-misses L1I-misses L1I-load-misses PAPI_L1_ICM",
	  "Misses of the L1 instruction cache (L1I)" },
	{ L2_ACCESSES, "L2-accesses", "L2-references PAPI_L2_TCA", "Requests to the L2 cache" },
	{ L2_MISSES, "L2-misses", "PAPI_L2_TCM", "Misses of the L2 cache" },
	{ LLC_ACCESSES, "LLC-accesses", "LLC-references L3-accesses PAPI_L3_TCA", "Requests to the last-level cache, usually L3" },
	{ LLC_MISSES, "LLC-misses", "L3-misses PAPI_L3_TCM", "Misses of the last-level cache, usually L3" },
	{ LLC_LOADS, "LLC-loads", "PAPI_L3_DCR", "Loads that reach the last-level cache, usually L3" },
	{ LLC_LOAD_MISSES, "LLC-load-misses", "PAPI_L3_LDM", "Loads that miss the last-level cache, usually L3" },
	{ LLC_STORES, "LLC-stores", "PAPI_L3_DCW", "Stores that reach the last-level cache, usually L3" },
	{ LLC_STORE_MISSES, "LLC-store-misses", "PAPI_L3_STM", "Stores that miss the last-level cache, usually L3" },
	{ DTLB_MISSES, "dTLB-misses", "PAPI_TLB_DM", "Loads and stores that miss every level of the data TLB" },
	{ DTLB_LOADS, "dTLB-loads", "", "Loads at the data TLB" },
	{ DTLB_LOAD_MISSES, "dTLB-load-misses", "", "Loads that miss every level of the data TLB" },
	{ DTLB_STORES, "dTLB-stores", "", "Stores at the data TLB" },
	{ DTLB_STORE_MISSES, "dTLB-store-misses", "", "Stores that miss every level of the data TLB" },
	{ ITLB_MISSES, "iTLB-load-misses", "iTLB-misses PAPI_TLB_IM", "Fetches that miss every level of the instruction TLB" },
	{ STALLS, "stalled-cycles", "stalls", "Cycles in which nothing began to execute" },
	{ STALLS_FRONT, "stalled-cycles-frontend", "idle-cycles-frontend PAPI_STL_ICY",
	  "Cycles in which the front end delivered nothing" },
	{ STALLS_BACK, "stalled-cycles-backend", "idle-cycles-backend PAPI_RES_STL", "Cycles in which the back end was stalled" },
	{ FLOPS, "flops", "PAPI_FP_OPS", "Floating-point operations of SSE and AVX; a fused multiply-add is two" },
	{ FLOPS_SINGLE, "flops-sp", "PAPI_SP_OPS", "Floating-point operations in single precision" },
	{ FLOPS_DOUBLE, "flops-dp", "PAPI_DP_OPS", "Floating-point operations in double precision" },
	{ SLOTS, "slots", "topdown-total-slots", "Top-down: chances to issue an operation" },
	{ SLOTS_RETIRING, "topdown-retiring", "topdown-slots-retired", "Top-down: slots whose operation retired" },
	{ SLOTS_WASTED, "topdown-bad-spec", "", "Top-down: slots lost to bad speculation" },
	{ SLOTS_FRONT, "topdown-fe-bound", "topdown-fetch-bubbles", "Top-down: slots that the front end left empty" },
	{ SLOTS_BACK, "topdown-be-bound", "", "Top-down: slots that the back end could not take" },
	{ SLOTS_SIBLING, "topdown-smt", "", "Top-down: slots given to the core's other thread" },
	{ 0 },
};
/* clang-format on */

const struct preset *pmci_preset_find(const char *name)
{
	for (const struct preset *preset = pmci_presets; preset->id; preset++)
		if (pmci_same_name(name, preset->name) ||
		    pmci_has_word(preset->aliases, name))
			return preset;
	return NULL;
}

const struct meaning *pmci_meanings(const struct pmc_info *info)
{
	return info->out_vendor == PMC_VENDOR_INTEL ? pmci_intel_meanings :
						      pmci_amd_meanings;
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
	uint64_t design = pmci_core(info, type)->design;
	const struct meaning *row = pmci_meanings(info), *fallback = &lacking;

	if (design & (INTEL_OTHER | AMD_OTHER))
		fallback = &unlisted;
	for (; row->designs; row++) {
		if (!(row->presets & preset->id) || !(row->designs & design))
			continue;
		if (!pmci_ruled_out(info, type, row->config))
			return row;
		fallback = &denied;
	}
	return fallback;
}
