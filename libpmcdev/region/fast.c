// SPDX-License-Identifier: MIT
/*
 * Begin and end for the usual case: reading by rdpmc, a few events that are not
 * sums, exact counts and no recursion.  thread.c installs these as a thread's
 * operations when its settings allow.  They do what nesting.c does, unrolled for
 * each number of events, and hand every other case to region.c before they have
 * changed a total.
 *
 * Every instruction here lands in the program's counts, which is why the code goes
 * to some lengths to steer the compiler.
 */
#include <emmintrin.h>

#include "region/thread.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define MOST_EVENTS 8

INLINE bool matches_bytewise(const struct region *region, const char *name,
			     bool terminated)
{
	for (size_t i = 0; i < region->length + terminated; i++)
		if (name[i] != region->name[i])
			return false;
	return region->length;
}

/*
 * Whether a 16-byte load from @at might cross into the next page, which need not be
 * mapped.  It is also true at the very start of a page, and so for NULL.
 */
INLINE bool may_cross_page(const char *at)
{
	return !(((uintptr_t)at + 15) & 0xff0);
}

INLINE bool differs(const struct name_chunk *chunk, const char *at,
		    bool terminated)
{
	__m128i same =
		_mm_cmpeq_epi8(_mm_loadu_si128((const void *)at),
			       _mm_load_si128((const void *)chunk->bytes));

	return ~(_mm_movemask_epi8(same) | chunk->ignored[!terminated]);
}

/*
 * Whether @name has the same text as the name of @region.  A load may run past the
 * end of @name, but never out of its page.
 */
INLINE bool matches(const struct region *region, const char *name,
		    size_t length, bool terminated)
{
	const struct name_chunk *chunk = &region->first_chunk;

	if (!terminated && unlikely(length != region->length))
		return false;
	if (unlikely(may_cross_page(name)))
		return name && matches_bytewise(region, name, terminated);
	if (unlikely(differs(chunk, name, terminated)))
		return false;
	if (!unlikely(chunk->next))
		return true;
	/* Keeps the loop's preparations off the path of a short name. */
	__asm__ volatile("" : "+r"(chunk));
	for (const char *at = name; (chunk = chunk->next);) {
		at += sizeof(chunk->bytes);
		if (unlikely(may_cross_page(at)))
			return matches_bytewise(region, name, terminated);
		if (differs(chunk, at, terminated))
			return false;
	}
	return true;
}

/* Returns one event's count, by the formula of struct pmc_page in <linux/pmc.h>. */
INLINE uint64_t read_slot(const struct pmc_slot *slot)
{
	uint64_t count;

	__asm__ volatile("mov %1, %%ecx; rdpmc\n"
			 "shl $32, %%rdx; lea (%%rax, %%rdx), %0\n"
			 "sub %2, %0; and %3, %0; add %4, %0"
			 : "=&r"(count)
			 : "m"(slot->index), "m"(slot->start), "m"(slot->mask),
			   "m"(slot->offset)
			 : "rax", "rcx", "rdx", "cc");
	return count;
}

INLINE uint64_t read_sequence(const struct pmc_page *page, int events)
{
	return events ? *(const volatile uint32_t *)&page->sequence : 0;
}

/*
 * Whether the page's sequence number has changed, or its status is not 0.  The
 * status follows the number in memory, so one 64-bit comparison checks both.
 */
INLINE bool has_changed(const struct pmc_page *page, int events,
			uint64_t sequence)
{
	bool changed = false;

	if (events)
		__asm__ volatile("cmp %1, %2"
				 : "=@ccne"(changed)
				 : "m"(*(const char(*)[8])page), "r"(sequence));
	return changed;
}

/*
 * A fork, the selection of another set, closing the handle and losing the right to
 * rdpmc each clear the reader's key.
 */
INLINE bool needs_general_path(const struct reader *reader)
{
	return !*(const uintptr_t *)&reader->key;
}

INLINE int enter(struct region *region, struct thread *thread, int events)
{
	struct nesting *nesting = &thread->nestings[KIND_REGION];
	const struct pmc_page *page = reader_page(thread->reader);
	uint64_t sequence;

	if (unlikely(region->parent || needs_general_path(thread->reader)))
		return pmci_enter_general(region, thread);
	sequence = read_sequence(page, events);
	region->open_counts[0].start = __builtin_ia32_rdtsc();
	UNROLL
	for (int i = 0; i < events; i++)
		region->open_counts[1 + i].start = read_slot(&page->slots[i]);
	if (unlikely(has_changed(page, events, sequence)))
		return pmci_enter_general(region, thread);
	region->parent = nesting->top;
	nesting->top = region;
	region->totals->begun++;
	return 0;
}

INLINE int begin(const char *name, size_t length, bool terminated,
		 struct thread *thread, int events)
{
	struct region *region = thread->hints[(uintptr_t)name % NR_HINTS];

	if (unlikely(!matches(region, name, length, terminated)))
		return pmci_begin_general(name, length, thread);
	return enter(region, thread, events);
}

/* Adds a call that ends at @now to sum number @i, where 0 is the time. */
INLINE void add_to_sums(struct totals *totals, const struct region *region,
			struct region *parent, int i, int64_t now)
{
	int64_t spent = now - region->open_counts[i].start;
	struct sums *sums = &totals->sums[i];

	/* Otherwise the compiler vectorises, and needs more instructions. */
	__asm__("" : "+r"(spent), "+m"(*sums));
	sums->inclusive += spent;
	parent->open_counts[i].nested += spent;
	if (unlikely(spent > sums->max)) {
		sums->max = spent;
		/*
		 * A first call always sets a new maximum, so this rare branch is
		 * enough to record when the period began.
		 */
		if (!i)
			pmci_extend_period(totals, region->open_counts[0].start,
					   totals->period.last);
	}
}

INLINE int end(const char *name, size_t length, bool terminated,
	       struct thread *thread, int events)
{
	struct nesting *nesting = &thread->nestings[KIND_REGION];
	const struct pmc_page *page = reader_page(thread->reader);
	struct region *region, *parent;
	struct totals *totals;
	uint64_t now[1 + MOST_EVENTS], sequence;

	if (unlikely(needs_general_path(thread->reader)))
		return pmci_end_general(name, length, thread);
	sequence = read_sequence(page, events);
	UNROLL
	for (int i = 0; i < events; i++)
		now[1 + i] = read_slot(&page->slots[i]);
	now[0] = __builtin_ia32_rdtsc();
	if (unlikely(has_changed(page, events, sequence)))
		return pmci_end_general(name, length, thread);

	/*
	 * The root pretends to have an outer call, so this test for recursion also
	 * catches an end with no region open.
	 */
	region = *(struct region *volatile *)&nesting->top;
	if (unlikely(region->nr_outer_calls))
		return pmci_end_general(name, length, thread);
	/*
	 * Compare names after the reading, so that the count does not depend on the
	 * name.
	 */
	if (unlikely(!matches(region, name, length, terminated)) && name)
		return pmci_end_general(name, length, thread);

	parent = region->parent;
	totals = region->totals;
	totals->period.last = now[0];
	UNROLL
	for (int i = 0; i <= events; i++)
		add_to_sums(totals, region, parent, i, now[i]);
	/*
	 * Any nested call takes some time, so the time alone shows whether there
	 * was one.
	 */
	if (unlikely(totals->sums[0].nested != region->open_counts[0].nested)) {
		UNROLL
		for (int i = 0; i <= events; i++)
			totals->sums[i].nested = region->open_counts[i].nested;
	}
	pmci_count_call(totals);
	region->parent = NULL;
	nesting->top = parent;
	return 0;
}

#define DEFINE_OPERATIONS(n)                                               \
	static int begin_##n(const char *name, struct thread *thread)      \
	{                                                                  \
		return begin(name, TERMINATED, true, thread, n);           \
	}                                                                  \
	static int end_##n(const char *name, struct thread *thread)        \
	{                                                                  \
		return end(name, TERMINATED, true, thread, n);             \
	}                                                                  \
	static int begin_n_##n(const char *name, size_t length,            \
			       struct thread *thread)                      \
	{                                                                  \
		return begin(name, length, false, thread, n);              \
	}                                                                  \
	static int end_n_##n(const char *name, size_t length,              \
			     struct thread *thread)                        \
	{                                                                  \
		return end(name, length, false, thread, n);                \
	}                                                                  \
	static int enter_##n(struct region *region, struct thread *thread) \
	{                                                                  \
		return enter(region, thread, n);                           \
	}                                                                  \
	static const struct operations operations_##n = {                  \
		begin_##n, end_##n, begin_n_##n, end_n_##n, enter_##n,     \
	}

DEFINE_OPERATIONS(0);
DEFINE_OPERATIONS(1);
DEFINE_OPERATIONS(2);
DEFINE_OPERATIONS(3);
DEFINE_OPERATIONS(4);
DEFINE_OPERATIONS(5);
DEFINE_OPERATIONS(6);
DEFINE_OPERATIONS(7);
DEFINE_OPERATIONS(8);

const struct operations *pmci_fast_operations(uint32_t nr_events)
{
	static const struct operations *const all[1 + MOST_EVENTS] = {
		&operations_0, &operations_1, &operations_2,
		&operations_3, &operations_4, &operations_5,
		&operations_6, &operations_7, &operations_8,
	};

	return nr_events <= MOST_EVENTS ? all[nr_events] :
					  &pmci_general_operations;
}
