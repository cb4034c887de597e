/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What happens in a CPU, whatever its vendor calls it. An event's source is a
 * set of tallies, and counts their sum.
 */
#ifndef RIG_TALLY_H
#define RIG_TALLY_H

#include "base.h"

enum access {
	LOAD,
	STORE,
	FETCH,
	NR_ACCESSES
};

/* Where an access finds its line. */
enum level {
	L1,
	L2,
	LLC,
	DRAM,
	NR_LEVELS
};

/* In the order of the unit mask of Intel's event C7. */
enum fp_shape {
	SCALAR_DOUBLE,
	SCALAR_SINGLE,
	XMM_DOUBLE,
	XMM_SINGLE,
	YMM_DOUBLE,
	YMM_SINGLE,
	NR_FP_SHAPES
};

enum tally {
	TALLY_INSTRUCTIONS,
	TALLY_INTERRUPTS,

	/* Blocks, by their last instruction. */
	TALLY_OTHER_ENDS,
	TALLY_SYSCALLS,
	TALLY_CR4_WRITES,
	TALLY_JUMPS, /* direct ones, calls and returns */
	TALLY_INDIRECT,
	TALLY_TAKEN, /* conditional */
	TALLY_UNTAKEN,

	TALLY_INDIRECT_MISSES,
	TALLY_CONDITIONAL_MISSES,
	TALLY_SIBLINGS_CYCLES, /* spent waiting for the core's other thread */

	/* These stand still until detail_start(). */
	TALLY_ACCESSES,
	TALLY_WALKS = TALLY_ACCESSES + NR_ACCESSES * NR_LEVELS,
	/* Instructions by shape; a fused multiply-add is two. */
	TALLY_FP = TALLY_WALKS + NR_ACCESSES,
	/* Operations by kind, up to 15 an instruction; then the rest. */
	TALLY_ADDS = TALLY_FP + NR_FP_SHAPES,
	TALLY_MULTIPLIES,
	TALLY_DIVIDES,
	TALLY_FUSED,
	TALLY_FUSED_BEYOND_15,
	NR_STORED_TALLIES,

	/* These are worked out from the others. */
	TALLY_DOUBLE_FLOPS = NR_STORED_TALLIES,
	TALLY_SINGLE_FLOPS,
	TALLY_CYCLES,
	TALLY_REF_CYCLES,
	TALLY_BUS_CYCLES,
	TALLY_LONE_BUS_CYCLES, /* those in which the other thread was halted */
	TALLY_FRONT_STALLS,
	TALLY_RECOVERY_CYCLES,
	TALLY_WRONG_PATH_UOPS,
	TALLY_BACK_CYCLES, /* the back end's slots, in whole cycles */
	/* Penalties, in cycles: for mispredictions, and for loads by their level. */
	TALLY_REFILL_STALLS,
	TALLY_L2_STALLS,
	TALLY_LLC_STALLS,
	TALLY_DRAM_STALLS,
	/* PERF_METRICS has the next five in this order. */
	TALLY_RETIRING_SLOTS,
	TALLY_BAD_SLOTS,
	TALLY_FRONT_SLOTS,
	TALLY_BACK_SLOTS,
	TALLY_MEMORY_SLOTS, /* this and the next make up the back end's */
	TALLY_CORE_SLOTS,
	NR_TALLIES
};

_Static_assert(NR_TALLIES <= 64, "a source is one word");

#define ACCESS_TALLY(access, level) \
	(TALLY_ACCESSES + (access) * NR_LEVELS + (level))

/* Sources. */
#define OF(name) BIT(TALLY_##name)
#define FOUND_IN(access, level) BIT(ACCESS_TALLY(access, level))
#define REACHING(access, level) \
	(LOW_BITS(NR_LEVELS - (level)) << ACCESS_TALLY(access, level))
#define DATA_FOUND_IN(level) (FOUND_IN(LOAD, level) | FOUND_IN(STORE, level))
#define DATA_REACHING(level) (REACHING(LOAD, level) | REACHING(STORE, level))
#define ANY_REACHING(level) (DATA_REACHING(level) | REACHING(FETCH, level))
#define WALKS(access) BIT(TALLY_WALKS + (access))
#define FP(shape) BIT(TALLY_FP + (shape))

#define CONDITIONAL (OF(TAKEN) | OF(UNTAKEN))
#define BRANCHES (OF(JUMPS) | OF(INDIRECT) | CONDITIONAL)
#define BRANCH_MISSES (OF(INDIRECT_MISSES) | OF(CONDITIONAL_MISSES))
#define L2_MISS_STALLS (OF(LLC_STALLS) | OF(DRAM_STALLS))
#define LOAD_STALLS (OF(L2_STALLS) | L2_MISS_STALLS)
/* A branch takes one more cycle, in which nothing executes. */
#define STALLS (BRANCHES | OF(REFILL_STALLS) | LOAD_STALLS)
#define BACK_STALLS BRANCH_MISSES
#define SLOTS \
	(OF(RETIRING_SLOTS) | OF(BAD_SLOTS) | OF(FRONT_SLOTS) | OF(BACK_SLOTS))
#define ALL_FP (LOW_BITS(NR_FP_SHAPES) << TALLY_FP)
#define FLOPS (OF(DOUBLE_FLOPS) | OF(SINGLE_FLOPS))

/* One ring's totals since power-on, which no reset clears. */
struct tallies {
	u64 of[NR_STORED_TALLIES];
};

void tally_charge_penalties(void);
bool tally_needs_detail(u64 source);
u64 tally_sum(const struct tallies *tallies, u64 source, unsigned int width);
unsigned int tally_max_rate(u64 source);
void tally_fp(struct tallies *tallies, enum fp_shape shape, enum tally kind);

#endif /* RIG_TALLY_H */
