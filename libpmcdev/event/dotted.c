// SPDX-License-Identifier: MIT
/*
 * Corrects the native names on which perf and libpfm4 disagree.  native.c calls
 * this for each name that the vendor's table did not supply.
 *
 * A name with dots is perf's, and must mean what it does in the vendor's list.
 * libpfm4 encodes most such names the same way.  The table has the exceptions, as
 * "make test-vendors" finds them.  A name with colons is libpfm4's own, and keeps
 * libpfm4's meaning.
 */
#include <errno.h>
#include <string.h>

#include "event/event.h"
#include "support/words.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define HASWELLS (HASWELL | BROADWELL)

/* clang-format off */
static const struct correction {
	uint64_t designs;
	const char *names; /* with blanks between them */
	uint64_t config, side; /* perf's encoding; if 0, the names are refused */
} corrections[] = {
	{ NEHALEMS, "br_inst_retired.all_branches", 0x04c4 },
	{ WESTMERE, "br_misp_retired.all_branches", 0x04c5 },
	{ WESTMERE, "inst_retired.any_p", 0x00c0 },
	{ NEHALEM, "macro_insts.fusions_decoded", 0x01a6 },

	{ IVY | IVY_EP, "move_elimination.int_eliminated", 0x0158 },
	{ IVY | IVY_EP, "move_elimination.int_not_eliminated", 0x0458 },
	{ IVY_EP, "mem_load_uops_llc_miss_retired.local_dram", 0x03d3 },

	{ HASWELLS, "l2_rqsts.code_rd_hit", 0xc424 },
	{ HASWELLS, "l2_rqsts.demand_data_rd_hit", 0xc124 },
	{ HASWELLS, "l2_rqsts.l2_pf_hit", 0xd024 },
	{ HASWELLS, "l2_rqsts.l2_pf_miss", 0x3024 },
	{ HASWELLS, "l2_rqsts.rfo_hit", 0xc224 },
	{ HASWELLS, "uops_retired.total_cycles", 0x108001c2 },

	{ SKYLAKES, "uops_retired.stall_cycles", 0x18002c2 },
	{ SKYLAKES, "uops_retired.total_cycles", 0x108002c2 },
	{ ICELAKES, "mem_load_misc_retired.uc", 0x04d4 },

	{ GOLDEN_SP, "arith.idiv_active arith.int_divider_active", 0x10008b0 },
	{ GOLDEN_SP, "frontend_retired.misp_ant", 0x02c6, 0x9 },
	{ GOLDENS, "int_misc.unknown_branch_cycles", 0x40ad, 0x7 },
	{ GOLDENS, "mem_trans_retired.store_sample", 0x02cd },
	{ GOLDENS, "uops_retired.ms", 0x04c2, 0x8 },
	{ GOLDEN, "cpu_clk_unhalted.c01", 0x10ec },
	{ GOLDEN, "cpu_clk_unhalted.c02", 0x20ec },
	{ GOLDEN, "cpu_clk_unhalted.c0_wait", 0x70ec },
	{ GOLDEN, "cpu_clk_unhalted.distributed", 0x02ec },
	{ GOLDEN, "cpu_clk_unhalted.pause", 0x40ec },
	{ GOLDEN, "cpu_clk_unhalted.pause_inst", 0x10440ec },
	{ GOLDEN, "inst_retired.prec_dist", 0x0100 },

	{ TREMONT, "ocr.demand_data_rd.l3_miss", 0x01b7, 0x2184000001 },
	{ TREMONT, "ocr.demand_rfo.l3_miss", 0x01b7, 0x2184000002 },
	{ GRACEMONT, "ocr.demand_data_rd.l3_hit", 0x01b7, 0x1f803c0001 },
	{ GRACEMONT, "ocr.demand_rfo.l3_hit", 0x01b7, 0x1f803c0002 },

	{ BONNELL, "br_inst_retired.mispred l1d_cache.ld l1d_cache.st "
		   "bus_lock_clocks.all_agents bus_request_outstanding.all_agents "
		   "bus_trans_brd.all_agents bus_trans_ifetch.all_agents bus_trans_p.all_agents "
		   "bus_trans_any.self bus_trans_burst.self bus_trans_def.self bus_trans_inval.self "
		   "bus_trans_io.self bus_trans_mem.self bus_trans_pwr.self bus_trans_rfo.self "
		   "bus_trans_wb.self snoop_stall_drv.self "
		   "prefetch.prefetchnta prefetch.prefetcht0 prefetch.sw_l2 "
		   "uops_retired.stalled_cycles uops_retired.stalls" },
};
/* clang-format on */

int pmci_correct_dotted(const struct pmc_info *info, unsigned int type,
			const char *name, struct pmc_encoding *encoding,
			const char **why)
{
	uint64_t design = pmci_core(info, type)->design;
	size_t length = strcspn(name, ":");
	char bare[PMC_NAME_SIZE];

	*(char *)mempcpy(bare, name, length) = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(corrections); i++) {
		const struct correction *row = &corrections[i];

		if (!(row->designs & design) ||
		    !pmcs_has_word(row->names, bare))
			continue;
		/*
		 * Refuse a name with modifiers too.  libpfm4 applied them to its
		 * own event, and replacing the encoding would lose them.
		 */
		if (!row->config || name[length]) {
			*why = "libpfm4 has another event of that name than perf does; give perf's as a raw event, or libpfm4's with colons for the dots";
			return -EOPNOTSUPP;
		}
		encoding->config = row->config;
		encoding->side = row->side;
	}
	return 0;
}
