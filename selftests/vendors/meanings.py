# SPDX-License-Identifier: GPL-2.0
"""What each preset and metric should be, in the names of the vendors' lists.

Names differ between cores, so each has several formulas. Ours has to equal one
of those between bars that the core's list has the names for. Those after two
bars count only if there is none before them. A formula may name one of the
strings below. rNNNN is an architectural event, which older lists leave out.
"""

CYCLES = "r003c | ls_not_halted_cyc"
INSTRUCTIONS = "r00c0"
BRANCHES = "BR_INST_RETIRED.ALL_BRANCHES | r00c4 | ex_ret_brn"
BRANCH_MISSES = "BR_MISP_RETIRED.ALL_BRANCHES | r00c5 | ex_ret_brn_misp"
INTERRUPTS = "HW_INTERRUPTS.RECEIVED | HW_INT_RCV | ls_int_taken"

LOADS = """MEM_INST_RETIRED.ALL_LOADS | MEM_UOPS_RETIRED.ALL_LOADS
    | MEM_INST_RETIRED.LOADS | L1D_CACHE.LD"""
STORES = """MEM_INST_RETIRED.ALL_STORES | MEM_UOPS_RETIRED.ALL_STORES
    | MEM_INST_RETIRED.STORES | L1D_CACHE.ST"""
ZEN_LOADS = """ls_dispatch.ld_dispatch + ls_dispatch.ld_st_dispatch
    | ls_dispatch.pure_ld + ls_dispatch.ld_st"""
ZEN_STORES = """ls_dispatch.store_dispatch + ls_dispatch.ld_st_dispatch
    | ls_dispatch.pure_st + ls_dispatch.ld_st"""
ZEN_ACCESSES = """ls_dc_accesses | ls_dispatch.all | ls_dispatch.ld_dispatch
    + ls_dispatch.store_dispatch + ls_dispatch.ld_st_dispatch"""

MISSED_LOADS = """MEM_LOAD_RETIRED.L1_MISS | MEM_LOAD_UOPS_RETIRED.L1_MISS
    | MEM_UOPS_RETIRED.L1_MISS_LOADS"""
ZEN_MISSED = """ls_dmnd_fills_from_sys.all
    | ls_mab_alloc.loads + ls_mab_alloc.stores
    | ls_refills_from_sys.ls_mabresp_lcl_l2 + ZEN_DEMAND_L3
    | ls_dmnd_fills_from_sys.lcl_l2 + ZEN_DEMAND_L3
    | ls_dmnd_fills_from_sys.local_l2 + ZEN_DEMAND_L3"""
L1D_FILLS = "L1D.REPLACEMENT | L1D.REPL"
L1I_LOADS = """L1I.READS | ICACHE.ACCESSES
    | ICACHE_64B.IFTAG_HIT + ICACHE_64B.IFTAG_MISS | ic_fw32
    | ic_tag_hit_miss.all_instruction_cache_accesses"""
L1I_MISSES = """L1I.MISSES | ICACHE.MISSES | ICACHE_64B.IFTAG_MISS
    | ic_fw32_miss | ic_tag_hit_miss.instruction_cache_miss"""
CODE_READS = "L2_RQSTS.ALL_CODE_RD | l2_request_g1.cacheable_ic_read"

L2_IS_LAST = "bonnell", "silvermont", "goldmont", "goldmontplus"
# Each pair counts the same kinds of request.
L2 = [
    ("L2_RQSTS.MISS", "L2_RQSTS.REFERENCES"),
    ("L2_REQUEST.MISS", "L2_REQUEST.ALL"),
    ("L2_RQSTS.ALL_DEMAND_MISS", "L2_RQSTS.ALL_DEMAND_REFERENCES"),
    ("""L2_RQSTS.ALL_DEMAND_DATA_RD - L2_RQSTS.DEMAND_DATA_RD_HIT
     + L2_RQSTS.RFO_MISS + L2_RQSTS.CODE_RD_MISS + L2_RQSTS.PF_MISS""",
     """L2_RQSTS.ALL_DEMAND_DATA_RD + L2_RQSTS.ALL_RFO + L2_RQSTS.ALL_CODE_RD
     + L2_RQSTS.ALL_PF"""),
    ("r412e * l2_is_last", "r4f2e * l2_is_last"),
    ("l2_cache_req_stat.ic_dc_miss_in_l2",
     "l2_cache_req_stat.ic_dc_miss_in_l2 + l2_cache_req_stat.ic_dc_hit_in_l2"),
]


def added(event: str, *sources: str) -> str:
    return " + ".join(f"{event}.{source}" for source in sources)


def every_size(event: str) -> str:
    return added(event, *(f"WALK_COMPLETED_{size}"
                          for size in ("4K", "2M_4M", "1GB")))


def zen_l3(event: str, zen2: str, hits: bool) -> str:
    """Fills from beyond this core complex; with hits, from beyond L2."""
    kinds = [
        (zen2, "ls_mabresp_lcl_cache", "ls_mabresp_rmt_cache",
         "ls_mabresp_lcl_dram", "ls_mabresp_rmt_dram"),
        (event, "int_cache", "ext_cache_local", "ext_cache_remote",
         "mem_io_local", "mem_io_remote"),
        *((event, "local_ccx", "near_cache", "far_cache", "dram_io_near",
           "dram_io_far", cxl) for cxl in ("alternate_memories", "alt_mem"))]
    return " | ".join(added(name, *sources[not hits:])
                      for name, *sources in kinds)


ZEN2_FILLS = "ls_refills_from_sys"
ZEN_DEMAND_L3 = zen_l3("ls_dmnd_fills_from_sys", ZEN2_FILLS, True)
ZEN_L1_MISSES = zen_l3("ls_any_fills_from_sys", ZEN2_FILLS, False)
ZEN_L1_ACCESSES = zen_l3("ls_any_fills_from_sys", ZEN2_FILLS, True)
ZEN_L2_MISSES = zen_l3("l2_fill_rsp_src", "none", False)
PREFETCH_HITS = "l2_pf_miss_l2_hit_l3 | l2_pf_miss_l2_hit_l3.all"
PREFETCH_MISSES = "l2_pf_miss_l2_l3 | l2_pf_miss_l2_l3.all"
ZEN_L3_MISSES = "ZEN_L2_MISSES | ZEN_L1_MISSES + PREFETCH_MISSES"

LOAD_WALKS = """DTLB_LOAD_MISSES.WALK_COMPLETED | DTLB_LOAD_MISSES.ANY
    | DTLB_LOAD_MISSES.MISS_CAUSES_A_WALK | MEM_UOPS_RETIRED.DTLB_MISS_LOADS
    | DATA_TLB_MISSES.DTLB_MISS_LD | """ + every_size("DTLB_LOAD_MISSES")
STORE_WALKS = """DTLB_STORE_MISSES.WALK_COMPLETED | MEM_STORE_RETIRED.DTLB_MISS
    | DTLB_STORE_MISSES.MISS_CAUSES_A_WALK | MEM_UOPS_RETIRED.DTLB_MISS_STORES
    | DATA_TLB_MISSES.DTLB_MISS_ST | """ + every_size("DTLB_STORE_MISSES")
ZEN_WALKS = """l2_dtlb_misses | ls_l1_d_tlb_miss.all_l2_miss
    | ls_l1_d_tlb_miss.l2_miss_all"""
DATA_WALKS = """LOAD_WALKS + STORE_WALKS | DTLB_MISSES.ANY | ZEN_WALKS
    | DATA_TLB_MISSES.DTLB_MISS | PAGE_WALKS.D_SIDE_WALKS"""
FETCH_WALKS = """ITLB_MISSES.WALK_COMPLETED | ITLB_MISSES.MISS_CAUSES_A_WALK
    | ITLB_MISSES.ANY | ITLB_MISS_RETIRED | ITLB.MISS | ITLB.MISSES
    | PAGE_WALKS.I_SIDE_WALKS | l2_itlb_misses | bp_l1_tlb_miss_l2_tlb_miss
    | bp_l1_tlb_miss_l2_tlb_miss.all"""
LOADS_MISSING_TLB = """MEM_INST_RETIRED.STLB_MISS_LOADS
    | MEM_UOPS_RETIRED.STLB_MISS_LOADS | MEM_UOPS_RETIRED.DTLB_MISS_LOADS
    | MEM_LOAD_RETIRED.DTLB_MISS | DATA_TLB_MISSES.DTLB_MISS_LD"""


def lanes(precision: str, bits: int) -> str:
    """Intel's instructions of one precision, each by its operations."""
    def up_to(event: str, widths: list[int]) -> str:
        return " + ".join([f"{event}.SCALAR_{precision}", *(
            f"{width // bits} * {event}.{width}B_PACKED_{precision}"
            for width in widths)])
    return " || ".join(up_to(f"FP_ARITH_{kind}_RETIRED", widths)
                       for kind in ("OPS", "INST")
                       for widths in ([128, 256, 512], [128, 256]))


SINGLES, DOUBLES = lanes("SINGLE", 32), lanes("DOUBLE", 64)
HALVES = """FP_ARITH_INST_RETIRED2.SCALAR_HALF
    + 2 * FP_ARITH_INST_RETIRED2.COMPLEX_SCALAR_HALF
    + 8 * FP_ARITH_INST_RETIRED2.128B_PACKED_HALF
    + 16 * FP_ARITH_INST_RETIRED2.256B_PACKED_HALF
    + 32 * FP_ARITH_INST_RETIRED2.512B_PACKED_HALF"""
ZEN_KINDS = "add_sub_flops", "mult_flops", "div_flops"
FLOPS = f"""SINGLES + DOUBLES + HALVES || SINGLES + DOUBLES
    | FP_FLOPS_RETIRED.ALL | fp_ret_sse_avx_ops.all
    | {added("fp_ret_sse_avx_ops", *ZEN_KINDS, "mac_flops")}"""

RETIRING = """UOPS_RETIRED.SLOTS | UOPS_RETIRED.RETIRE_SLOTS | UOPS_RETIRED.ANY
    | TOPDOWN_RETIRING.ALL_P | TOPDOWN_RETIRING.ALL | ex_ret_ops"""
FRONT = """IDQ_BUBBLES.CORE | IDQ_UOPS_NOT_DELIVERED.CORE
    | UOPS_NOT_DELIVERED.ANY | TOPDOWN_FE_BOUND.ALL_P | TOPDOWN_FE_BOUND.ALL
    | de_no_dispatch_per_slot.no_ops_from_frontend"""
BACK = """TOPDOWN.BACKEND_BOUND_SLOTS | ISSUE_SLOTS_NOT_CONSUMED.RESOURCE_FULL
    | TOPDOWN_BE_BOUND.ALL_P | TOPDOWN_BE_BOUND.ALL
    | de_no_dispatch_per_slot.backend_stalls
    | tma_backend_bound * tma_info_thread_slots"""
WASTED = """TOPDOWN.BAD_SPEC_SLOTS | TOPDOWN_BAD_SPECULATION.ALL_P
    | TOPDOWN_BAD_SPECULATION.ALL | de_src_op_disp.all - ex_ret_ops
    | UOPS_ISSUED.ANY - UOPS_RETIRED.ANY + ISSUE_SLOTS_NOT_CONSUMED.RECOVERY
    | TOPDOWN.SLOTS - RETIRING - FRONT - TOPDOWN.BACKEND_BOUND_SLOTS
    | tma_bad_speculation * tma_info_thread_slots"""
# Slots a cycle, where the list has no formula: as in Linux's driver, and as in
# other lists of the same core.
WIDTHS = {"goldmont": 3, "goldmontplus": 4, "elkhartlake": 4, "snowridgex": 4,
          "arrowlake:lowpower": 6}
SLOTS = """tma_info_thread_slots | TOPDOWN.SLOTS | total_dispatch_slots
    | RETIRING / tma_retiring | width * CYCLES"""
ALL_PARTS = "RETIRING + WASTED + FRONT + BACK"

PRESETS = {
    "cycles": "CYCLES",
    "ref-cycles": "r013c | ls_not_halted_p0_cyc.p0_freq_cyc",
    "bus-cycles": "r013c",
    "instructions": "INSTRUCTIONS",
    "interrupts": "INTERRUPTS",
    "instructions-minus-irqs": "INSTRUCTIONS - INTERRUPTS",
    "branches": "BRANCHES",
    "branch-misses": "BRANCH_MISSES",
    "loads": "LOADS | ZEN_LOADS",
    "stores": "STORES | ZEN_STORES",
    "cache-references": """r4f2e | l2_request_g1.all
        | l2_request_g1.all_no_prefetch + l2_request_g1.l2_hw_pf
        + l2_request_g1.prefetch_l2_cmd""",
    "cache-misses": "r412e | l2_cache_req_stat.ic_dc_miss_in_l2",
    "L1-dcache-accesses": "LOADS + STORES | ZEN_ACCESSES",
    "L1-dcache-loads": "LOADS | ZEN_LOADS | ls_dc_accesses",
    "L1-dcache-load-misses": """L1D_FILLS | L2_RQSTS.ALL_DEMAND_DATA_RD
        | MISSED_LOADS | l2_request_g1.rd_blk_l + l2_request_g1.rd_blk_x
        | l2_request_g1.rd_blk_l + l2_request_g1.rd_blk_x
        + l2_request_g1.change_to_x""",
    "L1-dcache-missed-loads": "MISSED_LOADS | ZEN_MISSED",
    "L1-dcache-stores": "STORES | ZEN_STORES",
    "L1-dcache-store-misses": "L1D.M_REPL",
    "L1-icache-loads": "L1I_LOADS",
    "L1-icache-load-misses": "L1I_MISSES | CODE_READS",
    "L2-accesses": " | ".join(accesses for _, accesses in L2),
    "L2-misses": " | ".join(misses for misses, _ in L2),
    "LLC-accesses": "r4f2e | l2_fill_rsp_src.all | ZEN_L1_ACCESSES",
    "LLC-misses": "r412e | ZEN_L2_MISSES | ZEN_L1_MISSES",
    "LLC-loads": """OCR.DEMAND_DATA_RD.ANY_RESPONSE | L2_LD.SELF.DEMAND.MESI
        | OFFCORE_RESPONSE.DEMAND_DATA_RD.ANY_RESPONSE | ZEN_DEMAND_L3""",
    "LLC-load-misses": """OCR.DEMAND_DATA_RD.L3_MISS
        | L2_LD.SELF.DEMAND.I_STATE
        | OFFCORE_RESPONSE.DEMAND_DATA_RD.L2_MISS.ANY | """ +
    zen_l3("ls_dmnd_fills_from_sys", ZEN2_FILLS, False),
    "LLC-stores": """OCR.DEMAND_RFO.ANY_RESPONSE | L2_ST.SELF.MESI
        | OFFCORE_RESPONSE.DEMAND_RFO.ANY_RESPONSE""",
    "LLC-store-misses": """OCR.DEMAND_RFO.L3_MISS | L2_ST.SELF.I_STATE
        | OFFCORE_RESPONSE.DEMAND_RFO.L2_MISS.ANY""",
    "dTLB-misses": "DATA_WALKS",
    "dTLB-loads": "LOADS | ZEN_ACCESSES",
    "dTLB-load-misses": "LOAD_WALKS | ZEN_WALKS",
    "dTLB-missed-loads": "LOADS_MISSING_TLB | ZEN_WALKS",
    "dTLB-stores": "STORES",
    "dTLB-store-misses": "STORE_WALKS",
    "iTLB-load-misses": "FETCH_WALKS",
    "stalled-cycles": """CYCLE_ACTIVITY.STALLS_TOTAL
        | CYCLE_ACTIVITY.CYCLES_NO_EXECUTE | CYCLE_ACTIVITY.CYCLES_NO_DISPATCH
        """,
    "stalled-cycles-frontend": """UOPS_ISSUED.STALL_CYCLES | de_op_queue_empty
        | de_dis_uop_queue_empty_di0 | ic_fetch_stall.ic_stall_dq_empty""",
    "stalled-cycles-backend": "ic_fetch_stall.ic_stall_back_pressure",
    "flops": "FLOPS",
    "flops-sp": "SINGLES | FP_FLOPS_RETIRED.FP32 | " + added(
        "fp_ret_sse_avx_ops", "sp_mult_add_flops",
        *(f"sp_{kind}" for kind in ZEN_KINDS)),
    "flops-dp": "DOUBLES | FP_FLOPS_RETIRED.FP64 | " + added(
        "fp_ret_sse_avx_ops", "dp_mult_add_flops",
        *(f"dp_{kind}" for kind in ZEN_KINDS)),
    "slots": "SLOTS",
    "topdown-retiring": "RETIRING",
    "topdown-bad-spec": "WASTED",
    "topdown-fe-bound": "FRONT",
    "topdown-be-bound": "BACK",
    "topdown-smt": "de_no_dispatch_per_slot.smt_contention",
    "topdown-dropped": "INT_MISC.UOP_DROPPING | 0 * TOPDOWN_FE_BOUND.ALL_P"
                       " | 0 * TOPDOWN_FE_BOUND.ALL",
    "topdown-heavy-ops": """UOPS_RETIRED.HEAVY | ex_ret_ucode_ops
        | UOPS_RETIRED.RETIRE_SLOTS + UOPS_RETIRED.MACRO_FUSED - INSTRUCTIONS
        || UOPS_RETIRED.MS""",
    "topdown-br-mispredict": "TOPDOWN.BR_MISPREDICT_SLOTS"
                             " | TOPDOWN_BAD_SPECULATION.MISPREDICT",
    "topdown-fetch-lat": """IDQ_BUBBLES.FETCH_LATENCY
        | TOPDOWN_FE_BOUND.FRONTEND_LATENCY
        | frontend_bound_latency * total_dispatch_slots
        | frontend_bound_by_latency * total_dispatch_slots || """ + " | ".join(
            f"{width} * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE"
            for width in (4, 5, 6)),
    "topdown-mem-bound": "TOPDOWN.MEMORY_BOUND_SLOTS",
    "topdown-slots-issued": "UOPS_ISSUED.ANY",
    "topdown-recovery-bubbles": "4 * INT_MISC.RECOVERY_CYCLES"
                                " | ISSUE_SLOTS_NOT_CONSUMED.RECOVERY",
}

L1D_RATIO = "MISSED_LOADS / LOADS | ZEN_MISSED / ZEN_ACCESSES"
L1I_RATIO = "L1I_MISSES / L1I_LOADS"
L2_RATIO = " | ".join(f"({misses}) / ({accesses})" for misses, accesses in L2)
LLC_RATIO = """r412e / r4f2e | ZEN_L2_MISSES / l2_fill_rsp_src.all
    | (ZEN_L1_MISSES + PREFETCH_MISSES)
    / (ZEN_L1_ACCESSES + PREFETCH_HITS + PREFETCH_MISSES)"""
L2_MISSES = PRESETS["L2-misses"]

METRICS = {
    "ipc": "tma_info_thread_ipc | tma_info_core_ipc || INSTRUCTIONS / CYCLES",
    "cpi": "CYCLES / INSTRUCTIONS",
    "branch-miss-ratio": "100 * BRANCH_MISSES / BRANCHES",
    "branch-mpki": "1000 * BRANCH_MISSES / INSTRUCTIONS",
    **{f"{level.lower()}-{name}-ratio": formula.format(f"{level}_RATIO")
       for level in ("L1D", "L1I", "L2", "LLC")
       for name, formula in (("miss", "100 * {}"), ("hit", "100 - 100 * {}"))},
    "l1d-mpki": """1000 * L1D_FILLS / INSTRUCTIONS
        | 1000 * MISSED_LOADS / INSTRUCTIONS | tma_info_memory_l1mpki_load
        | 1000 * L2_RQSTS.ALL_DEMAND_DATA_RD / INSTRUCTIONS
        | 1000 * l2_cache_accesses_from_dc_misses / INSTRUCTIONS
        | 1000 * l2_request_g1.all_dc / INSTRUCTIONS
        | 1000 * l2_request_g1.dc_all / INSTRUCTIONS""",
    "l1i-mpki": "1000 * L1I_MISSES / INSTRUCTIONS"
                " | 1000 * CODE_READS / INSTRUCTIONS",
    "l2-mpki": "1000 * L2_MISSES / INSTRUCTIONS",
    "llc-mpki": "1000 * r412e / INSTRUCTIONS"
                " | 1000 * ZEN_L3_MISSES / INSTRUCTIONS",
    "cache-miss-ratio": "100 * r412e / r4f2e | 100 * L2_RATIO",
    "dtlb-miss-ratio": "100 * LOADS_MISSING_TLB / LOADS"
                       " | 100 * ZEN_WALKS / ZEN_ACCESSES",
    "dtlb-mpki": "1000 * DATA_WALKS / INSTRUCTIONS",
    "itlb-mpki": "1000 * FETCH_WALKS / INSTRUCTIONS",
    "flops": "FLOPS / duration_time",
    "gflops": "tma_info_system_gflops || FLOPS / duration_time / 1e9",
    "flops-per-cycle": "FLOPS / CYCLES",
    "llc-bandwidth": "64 * r412e / duration_time"
                     " | 64 * ZEN_L3_MISSES / duration_time",
    "llc-intensity": "FLOPS / 64 / r412e | FLOPS / 64 / ZEN_L3_MISSES",
    **{name.replace("_", "-"): f"""100 * tma_{name} | 100 * {name}
        || 100 * {part} / SLOTS | 100 * {part} / ALL_PARTS"""
       for name, part in (
           ("retiring", "RETIRING"), ("bad_speculation", "WASTED"),
           ("frontend_bound", "FRONT"), ("backend_bound", "BACK"))},
    "smt-contention": "100 * smt_contention",
}

# Level 2: the vendors' names for the part that is counted, its slots where a
# list has no metrics, and the part that is the rest of their parent.
SHARE = "100 * {0} / SLOTS | 100 * {0} / ALL_PARTS"
AT_RETIREMENT = " | ".join(
    f"min(BACK_SHARE, 100 * ({loads}) / CYCLES{stores})"
    for loads in ("LD_HEAD.ANY_AT_RET",
                  "LD_HEAD.L1_BOUND_AT_RET + LD_HEAD.L1_MISS_AT_RET")
    for stores in ("", " + BACK_SHARE * TOPDOWN_BE_BOUND.MEM_SCHEDULER / BACK"
                   " * MEM_SCHEDULER_BLOCK.ST_BUF / MEM_SCHEDULER_BLOCK.ALL"))
BACK_SHARE = METRICS["backend-bound"]
for _part, _names, _slots, _parent, _rest in (
        ("heavy-operations", "tma_heavy_operations retiring_microcode "
         "retiring_from_microcode", "topdown-heavy-ops", "retiring",
         "light-operations"),
        ("branch-mispredicts", "tma_branch_mispredicts "
         "bad_speculation_mispredicts bad_speculation_from_mispredicts",
         "topdown-br-mispredict", "bad-speculation", "machine-clears"),
        ("fetch-latency", "tma_fetch_latency tma_ifetch_latency "
         "frontend_bound_latency frontend_bound_by_latency",
         "topdown-fetch-lat", "frontend-bound", "fetch-bandwidth"),
        ("memory-bound", "tma_memory_bound backend_bound_memory "
         "backend_bound_by_memory", "topdown-mem-bound", "backend-bound",
         "core-bound")):
    _key = _part.upper().replace("-", "_")
    globals()[f"{_key}_SLOTS"] = PRESETS[_slots]
    globals()[f"{_key}_PARENT"] = METRICS[_parent]
    globals()[_key] = METRICS[_part] = (
        " | ".join(f"100 * {name}" for name in _names.split()) + " || " +
        SHARE.format(f"{_key}_SLOTS") +
        f" | {AT_RETIREMENT}" * (_part == "memory-bound"))
    METRICS[_rest] = f"max(0, {_key}_PARENT - {_key})"

# On the cores for which PAPI itself has no such preset.
PAPI = {
    "PAPI_BR_INS": "BRANCHES",
    "PAPI_BR_MSP": """BR_MISP_RETIRED.COND | BR_MISP_RETIRED.JCC
        | BR_MISP_RETIRED.COND_TAKEN + BR_MISP_RETIRED.COND_NTAKEN
        || BRANCH_MISSES""",
    "PAPI_L1_DCA": PRESETS["L1-dcache-accesses"],
    "PAPI_L1_DCR": PRESETS["L1-dcache-loads"],
    "PAPI_L1_DCW": PRESETS["L1-dcache-stores"],
    "PAPI_L1_DCM": """L1D_FILLS | l2_request_g1.all_dc | l2_request_g1.dc_all
        | l2_cache_accesses_from_dc_misses || MISSED_LOADS""",
    "PAPI_L1_STM": PRESETS["L1-dcache-store-misses"],
    "PAPI_L1_ICM": "L1I_MISSES | CODE_READS",
    "PAPI_L2_TCA": PRESETS["L2-accesses"] + """
        | L2_RQSTS.ALL_DEMAND_REFERENCES + L2_RQSTS.ALL_CODE_RD
        | L1D.REPLACEMENT + L2_RQSTS.ALL_CODE_RD""",
    "PAPI_L2_TCM": "r4f2e | L2_MISSES",
    "PAPI_L3_DCR": "OFFCORE_REQUESTS.DEMAND_DATA_RD || " +
    PRESETS["LLC-loads"],
    "PAPI_L3_DCW": "L2_RQSTS.RFO_MISS || " + PRESETS["LLC-stores"],
    "PAPI_L3_LDM": "MEM_LOAD_RETIRED.L3_MISS || " + PRESETS["LLC-load-misses"],
    "PAPI_TLB_DM": "ls_l1_d_tlb_miss.all || DATA_WALKS",
    "PAPI_TLB_IM": "bp_l1_tlb_miss_l2_tlb_hit + FETCH_WALKS || FETCH_WALKS",
    "PAPI_STL_ICY": PRESETS["stalled-cycles-frontend"],
    "PAPI_RES_STL": "RESOURCE_STALLS.ANY | " +
    PRESETS["stalled-cycles-backend"],
    "PAPI_FP_OPS": "SINGLES + DOUBLES || FLOPS",
    "PAPI_SP_OPS": PRESETS["flops-sp"],
    "PAPI_DP_OPS": PRESETS["flops-dp"],
    "PAPI_BR_CN": "BR_INST_RETIRED.COND | ex_ret_cond",
    "PAPI_BR_NTK": "BR_INST_RETIRED.COND_NTAKEN | ex_ret_brn - ex_ret_brn_tkn",
    "PAPI_BR_TKN": "BR_INST_RETIRED.COND_TAKEN"
                   " | ex_ret_brn_tkn - ex_ret_uncond_brnch_instr",
    "PAPI_L2_DCM": "OFFCORE_REQUESTS.DATA_RD | r4f2e - L2_RQSTS.CODE_RD_MISS"
                   " | l2_cache_req_stat.ls_rd_blk_c",
}
