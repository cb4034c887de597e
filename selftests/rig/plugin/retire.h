/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the blocks that a CPU enters into instructions retired.
 *
 * A block may be left part-way, and the rest run again later: on a fault, an
 * unaligned lock, a store into its own code, or each time a string instruction
 * pauses. So a block is counted only once it is known where the CPU went next.
 * Totals then never step back, and nothing is counted twice.
 *
 * Addresses are offsets within a page, because one translation serves every
 * mapping of its code. A block's instructions all start in one page.
 */
#ifndef RIG_RETIRE_H
#define RIG_RETIRE_H

#include "decode.h"
#include "pmu.h"

/* Never changes once translated; shared by all CPUs. */
struct block {
	u64 page; /* where it was first seen */
	u8 ring;
	u8 last_kind; /* only the last instruction can transfer control */
	u8 last_size; /* an rdpmc, too, always ends its block */
	u8 end_tally, miss_tally;
	u16 last_offset;
	u16 untaken; /* where a conditional branch falls through to */
	u16 fenced; /* instructions up to the last fence */
	u16 length;
	u16 offsets[];
};

struct pipeline {
	const struct block *block; /* in progress, or NULL */
	unsigned int retired; /* how many of its instructions */
	/* The predictor: each branch goes where it went the last time. */
	u16 targets[NR_RINGS][PAGE_SIZE];
};

struct block *retire_new_block(size_t length);
void retire_describe_end(struct block *block, enum insn_kind kind,
			 unsigned int size);
void retire_first(struct pipeline *pipe, struct pmu *pmu, unsigned int count);
void retire_leave(struct pipeline *pipe, struct pmu *pmu, u16 next,
		  bool began_last, bool faulted);

/* The rest runs for every block: inline, and with no branch to mispredict. */

static inline void retire_enter(struct pipeline *pipe,
				const struct block *block)
{
	pipe->block = block;
	pipe->retired = 0;
}

/* Whether retire_leave() would come to retire_whole(), as it mostly does. */
static inline bool retire_is_plain(const struct pipeline *pipe, u16 next,
				   bool began_last)
{
	return began_last && next != pipe->block->last_offset;
}

static inline void retire_whole(struct pipeline *pipe, struct pmu *pmu,
				u16 next)
{
	const struct block block = *pipe->block;
	u64 *tallies = pmu->retired[block.ring].of;
	u16 *target = &pipe->targets[block.ring][block.last_offset];
	u16 surprise = (*target ^ next) & -(block.miss_tally != 0);

	tallies[TALLY_INSTRUCTIONS] += block.length - pipe->retired;
	tallies[block.end_tally + (next == block.untaken)]++;
	tallies[block.miss_tally] += surprise != 0;
	*target ^= surprise;
}

#endif /* RIG_RETIRE_H */
