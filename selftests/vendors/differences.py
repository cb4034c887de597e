# SPDX-License-Identifier: GPL-2.0
"""Where pmcdev knowingly differs from a list, by the check that finds it.

Each row has a pattern for the cores, patterns for the names, and the reason. A
row that is no longer needed fails its check.
"""

BRIDGES = "sandybridge|jaketown|ivybridge|ivytown"
NEHALEMS = "(nehalem|westmere).*"
OLD_CORES = f"{NEHALEMS}|{BRIDGES}|(haswell|broadwell|skylake|cascade).*"
OLD_ATOMS = "silvermont|goldmont(plus)?|elkhartlake|snowridgex"
OLD_AMD = "amd64_fam1[024]h.*"

PERFS_SIDE = "perf's choice of responses, which has no name in the list"
SAME_CORE = "the list lacks what those of other CPUs with this core have"
ARCHITECTURAL = "libpfm4 has another unit mask for the architectural event"
BONNELL = "perf's unit masks, which lack bit 7"
DEMAND = "the list has the three kinds of demand request only one by one"
XEON_PHI = "Xeon Phi has only the architectural events"

DIFFERENCES = {
    "presets": [
        (OLD_CORES, "LLC-(load|store)(s|-misses)", PERFS_SIDE),
        (OLD_ATOMS, "LLC-(load|store)(s|-misses)", PERFS_SIDE),
        ("tigerlake|arrowlake:(atom|lowpower)", "LLC-(load|store)(s|-misses)",
         SAME_CORE),
        ("bonnell", "(L1-dcache-|dTLB-)?(loads|stores|accesses)", BONNELL),
        ("icelakex", "L2-accesses", DEMAND),
        (f"{NEHALEMS}|sandybridge|jaketown", "stalled-cycles(-backend)?",
         "perf's event, which the list has only for both threads at once"),
    ],
    "metrics": [
        ("bonnell", "dtlb-miss-ratio", BONNELL),
        ("icelakex", "l2-(hit|miss)-ratio", DEMAND),
        ("skylakex|cascadelakex", "gflops",
         "the list gives 8_FLOPS the unit mask of 4_FLOPS"),
        ("graniterapids", "gflops",
         "the list's formula leaves out half precision, unlike Sapphire "
         "Rapids', though it has the events"),
    ],
    "papi": [
        ("snb.*", "PAPI_BR_(INS|MSP) PAPI_L[23]_TC[AM] PAPI_L2_DCM "
         "PAPI_L3_(DCA|TCR)", ARCHITECTURAL),
        ("atom", "PAPI_HW_INT", "Intel's list has no unit mask"),
        ("skl", "PAPI_[SD]P_OPS", "it has no 512-bit instructions to count"),
        (OLD_AMD, "PAPI_[FSD]P_OPS",
         "PAPI counts micro-operations there, or leaves out divisions"),
    ],
    "papi elsewhere": [
        ("bonnell", "PAPI_L1_DC[RW]", BONNELL),
        (f"{BRIDGES}|{OLD_ATOMS}", "PAPI_L3_(DC[RW]|LDM)", PERFS_SIDE),
        ("knightslanding", "PAPI_BR_MSP", XEON_PHI),
        ("arrowlake:(atom|lowpower)", "PAPI_L3_(DC[RW]|LDM)", SAME_CORE),
        ("tigerlake", "PAPI_L2_TCA", DEMAND),
    ],
    "names": [],
    "imports": [],
    "imported": [],
    "counters": [
        (NEHALEMS, "offcore_response.*", "the module offers no side register"),
        ("(skylake|cascadelake)x?", "inst_retired.total_cycles_ps",
         "it is for PEBS, and Linux keeps its event on counter 1"),
        ("knightslanding", "inst_retired.any_ps", "it is for PEBS"),
    ],
    "models": [
        ("knightslanding|XEON_PHI_KN[LM]", "6:(57|85)", XEON_PHI),
    ],
}
