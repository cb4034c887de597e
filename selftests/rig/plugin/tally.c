// SPDX-License-Identifier: GPL-2.0
/*
 * The model of time. An instruction takes a cycle, in which it fills one issue
 * slot and the back end refuses the rest. A branch takes a second cycle, which
 * is lost to bad speculation if it was mispredicted, or else to the front end.
 *
 * Under --penalties, a misprediction and a load that misses L1 take more cycles,
 * all of whose slots go to bad speculation and to the back end.
 */
#include "../oracle.h"
#include "tally.h"

#define MAX_FLOPS_UNMERGED 15

#define DETAILED ((LOW_BITS(NR_STORED_TALLIES) & -OF(ACCESSES)) | FLOPS)
/* The tallies that penalties add to. */
#define TIMED (LOW_BITS(NR_TALLIES) & -OF(CYCLES))
/* An instruction has two loads at most, and a core eight slots. */
#define MAX_PENALTY_SLOTS (2 * RIG_DRAM_PENALTY * 8)

/* Set before any CPU runs. */
static bool has_penalties;

static const u8 lanes[NR_FP_SHAPES] = { 1, 1, 2, 4, 4, 8 };

static u64 flops(const u64 *of, enum fp_shape narrowest)
{
	u64 sum = 0;

	for (int shape = narrowest; shape < NR_FP_SHAPES; shape += 2)
		sum += of[TALLY_FP + shape] * lanes[shape];
	return sum;
}

void tally_charge_penalties(void)
{
	has_penalties = true;
}

/* Whether the count depends on what detail.c follows. */
bool tally_needs_detail(u64 source)
{
	return source & (has_penalties ? DETAILED | TIMED : DETAILED);
}

static u64 penalty(u64 events, unsigned int cycles_each)
{
	return has_penalties ? events * cycles_each : 0;
}

static u64 derive(const u64 *of, enum tally tally, unsigned int width)
{
	u64 instructions = of[TALLY_INSTRUCTIONS];
	u64 branches = of[TALLY_JUMPS] + of[TALLY_INDIRECT] + of[TALLY_TAKEN] +
		       of[TALLY_UNTAKEN];
	u64 misses = of[TALLY_INDIRECT_MISSES] + of[TALLY_CONDITIONAL_MISSES];
	u64 refills = penalty(misses, RIG_BRANCH_PENALTY);
	u64 l2 = penalty(of[ACCESS_TALLY(LOAD, L2)], RIG_L2_PENALTY);
	u64 llc = penalty(of[ACCESS_TALLY(LOAD, LLC)], RIG_LLC_PENALTY);
	u64 dram = penalty(of[ACCESS_TALLY(LOAD, DRAM)], RIG_DRAM_PENALTY);
	u64 waits = l2 + llc + dram;
	u64 cycles = instructions + branches + refills + waits +
		     of[TALLY_SIBLINGS_CYCLES];

	switch (tally) {
	case TALLY_DOUBLE_FLOPS:
		return flops(of, SCALAR_DOUBLE);
	case TALLY_SINGLE_FLOPS:
		return flops(of, SCALAR_SINGLE);
	case TALLY_CYCLES:
		return cycles;
	case TALLY_REF_CYCLES:
		return cycles * 3 / 4;
	case TALLY_BUS_CYCLES:
		return cycles / 128;
	case TALLY_LONE_BUS_CYCLES:
		return (cycles - 2 * of[TALLY_SIBLINGS_CYCLES]) / 128;
	case TALLY_FRONT_STALLS:
		return branches - misses;
	/* Half each way, so that a formula which forgets one is wrong. */
	case TALLY_RECOVERY_CYCLES:
		return misses / 2 + refills;
	case TALLY_WRONG_PATH_UOPS:
		return width * (misses - misses / 2);
	case TALLY_BACK_CYCLES:
		return (width - 1) * instructions / width + waits;
	case TALLY_REFILL_STALLS:
		return refills;
	case TALLY_L2_STALLS:
		return l2;
	case TALLY_LLC_STALLS:
		return llc;
	case TALLY_DRAM_STALLS:
		return dram;
	case TALLY_RETIRING_SLOTS:
		return instructions;
	case TALLY_BAD_SLOTS:
		return width * (misses + refills);
	case TALLY_FRONT_SLOTS:
		return width * (branches - misses);
	case TALLY_BACK_SLOTS:
		return (width - 1) * instructions + width * waits;
	case TALLY_MEMORY_SLOTS:
		return width * waits;
	case TALLY_CORE_SLOTS:
		return (width - 1) * instructions;
	default:
		return 0;
	}
}

/* @width is the core's issue slots a cycle. */
u64 tally_sum(const struct tallies *tallies, u64 source, unsigned int width)
{
	u64 sum = 0;

	for (; source; source &= source - 1) {
		enum tally tally = lowest_bit(source);

		if (tally < NR_STORED_TALLIES)
			sum += tallies->of[tally];
		else
			sum += derive(tallies->of, tally, width);
	}
	return sum;
}

/* The most events an instruction, leaving string instructions aside. */
unsigned int tally_max_rate(u64 source)
{
	u64 operations = LOW_BITS(NR_STORED_TALLIES) & -OF(ADDS);
	u64 slots = SLOTS | OF(CORE_SLOTS) | OF(WRONG_PATH_UOPS);

	if (has_penalties && source & TIMED)
		return MAX_PENALTY_SLOTS;
	return source & (slots | FLOPS | operations) ? 16 : 2;
}

/* One arithmetic instruction; @kind is from TALLY_ADDS to TALLY_FUSED. */
void tally_fp(struct tallies *tallies, enum fp_shape shape, enum tally kind)
{
	unsigned int each = kind == TALLY_FUSED ? 2 : 1;
	unsigned int operations = each * lanes[shape];

	tallies->of[TALLY_FP + shape] += each;
	if (operations > MAX_FLOPS_UNMERGED) {
		tallies->of[TALLY_FUSED_BEYOND_15] += operations -
						      MAX_FLOPS_UNMERGED;
		operations = MAX_FLOPS_UNMERGED;
	}
	tallies->of[kind] += operations;
}
