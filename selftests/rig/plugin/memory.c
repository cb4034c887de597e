// SPDX-License-Identifier: GPL-2.0
/* Least recently used goes first; nothing is prefetched or invalidated. */
#include "memory.h"
#include "pmu.h"

/* Beside a line's or page's number. In the L1D: the LLC has been told. */
#define DIRTY BIT(63)

#define SET_OF(cache, number) (&(cache)[(number) % ARRAY_SIZE(cache)])

/* Puts @number first. Returns the tag that left for it, or else @number. */
static inline u64 use(struct set *set, u64 number)
{
	u64 moving = number;

	if (__builtin_expect((set->tags[0] & ~DIRTY) == number, 1))
		return number;
	for (int way = 0; way < WAYS; way++) {
		u64 tag = set->tags[way];

		set->tags[way] = moving;
		if ((tag & ~DIRTY) == number) {
			set->tags[0] = tag;
			return number;
		}
		moving = tag;
	}
	return moving;
}

static enum level fill(struct memory *memory, u64 line)
{
	u64 victim;

	if (use(SET_OF(memory->l2, line), line) == line)
		return L2;
	victim = use(SET_OF(memory->llc, line), line);
	if (victim == line)
		return LLC;
	package_transfer(line, false);
	if (victim & DIRTY)
		package_transfer(victim & ~DIRTY, true);
	return DRAM;
}

/* A line that the LLC no longer holds goes straight to memory. */
static void soil(struct set *set, u64 line)
{
	for (int way = 0; way < WAYS; way++) {
		if ((set->tags[way] & ~DIRTY) == line) {
			set->tags[way] |= DIRTY;
			return;
		}
	}
	package_transfer(line, true);
}

/* An access that straddles two lines touches only the first. */
void memory_access(struct memory *memory, struct tallies *tallies,
		   enum access access, u64 address)
{
	u64 line = address / LINE_SIZE, page = address / PAGE_SIZE;
	bool code = access == FETCH;
	struct set *tlb = code ? SET_OF(memory->itlb, page) :
				 SET_OF(memory->dtlb, page);
	struct set *first = code ? SET_OF(memory->l1i, line) :
				   SET_OF(memory->l1d, line);
	enum level level = use(first, line) == line ? L1 : fill(memory, line);

	tallies->of[ACCESS_TALLY(access, level)]++;
	tallies->of[TALLY_WALKS + access] += use(tlb, page) != page;
	if (access == STORE && !(first->tags[0] & DIRTY)) {
		first->tags[0] |= DIRTY;
		soil(SET_OF(memory->llc, line), line);
	}
}
