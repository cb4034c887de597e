// SPDX-License-Identifier: GPL-2.0
/* How blocks end, and those that are looked into, or left, part-way. */
#include <glib.h>

#include "retire.h"

#define BLOCK_POOL_SIZE BIT(22)

_Static_assert(TALLY_UNTAKEN == TALLY_TAKEN + 1, "retire_whole() adds 1");

/*
 * Packed, since fetching a block from memory is much of what it costs to run
 * one. Never freed: QEMU does not say when it drops a block.
 */
struct block *retire_new_block(size_t length)
{
	static __thread u8 *next, *end;
	size_t size = sizeof(struct block) + length * sizeof(u16);
	struct block *block;

	size += -size % _Alignof(struct block);
	if (!next || (size_t)(end - next) < size) {
		next = g_malloc0(BLOCK_POOL_SIZE);
		end = next + BLOCK_POOL_SIZE;
	}
	block = (struct block *)next;
	block->length = length;
	next += size;
	return block;
}

/* Once its offsets are known. */
void retire_describe_end(struct block *block, enum insn_kind kind,
			 unsigned int size)
{
	block->last_kind = kind;
	block->last_size = size;
	block->last_offset = block->offsets[block->length - 1];
	block->untaken = PAGE_SIZE; /* matches no offset */
	switch (kind) {
	case INSN_CONDITIONAL:
		block->end_tally = TALLY_TAKEN;
		block->miss_tally = TALLY_CONDITIONAL_MISSES;
		block->untaken = (block->last_offset + size) % PAGE_SIZE;
		break;
	case INSN_INDIRECT:
		block->end_tally = TALLY_INDIRECT;
		block->miss_tally = TALLY_INDIRECT_MISSES;
		break;
	case INSN_BRANCH:
		block->end_tally = TALLY_JUMPS;
		break;
	case INSN_SYSCALL:
		block->end_tally = TALLY_SYSCALLS;
		break;
	case INSN_CR4_WRITE:
		block->end_tally = TALLY_CR4_WRITES;
		break;
	default:
		block->end_tally = TALLY_OTHER_ENDS;
	}
}

/* Retires what is left of the block's first @count instructions. */
void retire_first(struct pipeline *pipe, struct pmu *pmu, unsigned int count)
{
	if (count <= pipe->retired)
		return;
	pmu->retired[pipe->block->ring].of[TALLY_INSTRUCTIONS] += count -
								  pipe->retired;
	pipe->retired = count;
}

/* The CPU is back at the last instruction: was that its doing, or a retry? */
static bool went_to_itself(const struct block *block, bool faulted)
{
	/* A trap is reported at its own address. */
	if (block->last_kind == INSN_TRAP || block->last_kind == INSN_SYSCALL)
		return true;
	return block->last_kind >= INSN_BRANCH && !faulted;
}

/*
 * The CPU goes on at @next. @began_last says that it had reached the block's
 * last instruction, and @faulted that an instruction raised an exception.
 */
void retire_leave(struct pipeline *pipe, struct pmu *pmu, u16 next,
		  bool began_last, bool faulted)
{
	const struct block *block = pipe->block;
	unsigned int done = 0;

	if (!block)
		return;
	if (retire_is_plain(pipe, next, began_last) ||
	    (began_last && went_to_itself(block, faulted))) {
		retire_whole(pipe, pmu, next);
	} else {
		while (done + 1 < block->length && block->offsets[done] != next)
			done++;
		retire_first(pipe, pmu, done);
	}
	pipe->block = NULL;
}
