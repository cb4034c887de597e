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
 *
 * This runs for every block, hence inline.
 */
#ifndef RIG_RETIRE_H
#define RIG_RETIRE_H

#include "decode.h"
#include "pmu.h"

#define PAGE_SIZE 4096

/* Never changes once translated; shared by all CPUs. */
struct block {
	u8 ring;
	u8 last_kind; /* only the last instruction can transfer control */
	u8 last_size; /* an rdpmc, too, always ends its block */
	u16 length;
	u16 offsets[];
};

struct pipeline {
	const struct block *block; /* in progress, or NULL */
	unsigned int retired; /* how many of its instructions */
	/* The predictor: each branch goes where it went the last time. */
	u16 targets[NR_RINGS][PAGE_SIZE];
};

static inline void retire_enter(struct pipeline *pipe,
				const struct block *block)
{
	pipe->block = block;
	pipe->retired = 0;
}

/* Retires what is left of the block's first @count instructions. */
static inline void retire_first(struct pipeline *pipe, struct pmu *pmu,
				unsigned int count)
{
	if (count <= pipe->retired)
		return;
	pmu->retired[pipe->block->ring].instructions += count - pipe->retired;
	pipe->retired = count;
}

static inline void retire_whole(struct pipeline *pipe, struct pmu *pmu,
				u16 next)
{
	const struct block *block = pipe->block;
	struct retired *retired = &pmu->retired[block->ring];
	u16 *target;

	retire_first(pipe, pmu, block->length);
	switch (block->last_kind) {
	case INSN_GUESSED_BRANCH:
		target = pipe->targets[block->ring] +
			 block->offsets[block->length - 1];
		retired->branch_misses += *target != next;
		*target = next;
		retired->branches++;
		break;
	case INSN_BRANCH:
		retired->branches++;
		break;
	case INSN_SYSCALL:
		pmu->syscalls++;
		break;
	case INSN_CR4_WRITE:
		pmu->cr4_writes++;
		break;
	}
}

/*
 * The CPU goes on at @next. @began_last says that it had reached the block's
 * last instruction, and @faulted that an instruction raised an exception.
 */
static inline void retire_leave(struct pipeline *pipe, struct pmu *pmu,
				u16 next, bool began_last, bool faulted)
{
	const struct block *block = pipe->block;
	unsigned int last, done = 0;

	if (!block)
		return;
	last = block->length - 1;
	if (last && !began_last) {
		while (done < last && block->offsets[done] != next)
			done++;
		retire_first(pipe, pmu, done);
	} else if (next != block->offsets[last] ||
		   block->last_kind >= INSN_SYSCALL ||
		   (block->last_kind >= INSN_BRANCH && !faulted)) {
		retire_whole(pipe, pmu, next);
	} else {
		retire_first(pipe, pmu, last);
	}
	pipe->block = NULL;
}

#endif /* RIG_RETIRE_H */
