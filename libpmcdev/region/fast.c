// SPDX-License-Identifier: MIT
/*
 * Begin and end for the usual case: rdpmc, a few plain events, exact counts and
 * no recursion. They do what track.c does, unrolled for each number of events,
 * and hand every other case to region.c before they have changed a total.
 */
#include <emmintrin.h>

#include "region/region.h"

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

/* Whether a load would reach another page. So it says of NULL, too. */
INLINE bool is_at_edge(const char *at)
{
	return !(((uintptr_t)at + 15) & 0xff0);
}

INLINE bool differs(const struct piece *piece, const char *at, bool terminated)
{
	__m128i same =
		_mm_cmpeq_epi8(_mm_loadu_si128((const void *)at),
			       _mm_load_si128((const void *)piece->bytes));

	return ~(_mm_movemask_epi8(same) | piece->past[!terminated]);
}

/* By content. A load may run past the name's end, but not out of its page. */
INLINE bool matches(const struct region *region, const char *name,
		    size_t length, bool terminated)
{
	const struct piece *piece = &region->head;

	if (!terminated && unlikely(length != region->length))
		return false;
	if (unlikely(is_at_edge(name)))
		return name && matches_bytewise(region, name, terminated);
	if (unlikely(differs(piece, name, terminated)))
		return false;
	if (!unlikely(piece->next))
		return true;
	/* Keeps the loop's preparations off the path of a short name. */
	__asm__ volatile("" : "+r"(piece));
	for (const char *at = name; (piece = piece->next);) {
		at += sizeof(piece->bytes);
		if (unlikely(is_at_edge(at)))
			return matches_bytewise(region, name, terminated);
		if (differs(piece, at, terminated))
			return false;
	}
	return true;
}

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

/* The status follows the sequence, so one comparison checks both. */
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

/* A fork, a selection and a close each clear the key. */
INLINE bool is_barred(const struct view *view)
{
	return !*(const uintptr_t *)&view->key;
}

INLINE int enter(struct region *region, struct thread *thread, int events)
{
	struct track *track = &thread->tracks[KIND_REGION];
	const struct pmc_page *page = view_page(thread->view);
	uint64_t sequence;

	if (unlikely(region->parent || is_barred(thread->view)))
		return pmci_enter_plain(region, thread);
	sequence = read_sequence(page, events);
	region->cells[0].start = __builtin_ia32_rdtsc();
	UNROLL
	for (int i = 0; i < events; i++)
		region->cells[1 + i].start = read_slot(&page->slots[i]);
	if (unlikely(has_changed(page, events, sequence)))
		return pmci_enter_plain(region, thread);
	region->parent = track->top;
	track->top = region;
	region->totals->begun++;
	return 0;
}

INLINE int begin(const char *name, size_t length, bool terminated,
		 struct thread *thread, int events)
{
	struct region *region = thread->hints[(uintptr_t)name % NR_HINTS];

	if (unlikely(!matches(region, name, length, terminated)))
		return pmci_begin_plain(name, length, thread);
	return enter(region, thread, events);
}

INLINE void settle(struct totals *totals, const struct region *region,
		   struct region *parent, int i, int64_t now)
{
	int64_t spent = now - region->cells[i].start;
	struct sums *sums = &totals->sums[i];

	/* Otherwise the compiler vectorises, and needs more instructions. */
	__asm__("" : "+r"(spent), "+m"(*sums));
	sums->inclusive += spent;
	parent->cells[i].nested += spent;
	if (unlikely(spent > sums->max)) {
		sums->max = spent;
		/* The first call is among those that come here. */
		if (!i)
			pmci_note_call(totals, region->cells[0].start,
				       totals->period.last);
	}
}

INLINE int end(const char *name, size_t length, bool terminated,
	       struct thread *thread, int events)
{
	struct track *track = &thread->tracks[KIND_REGION];
	const struct pmc_page *page = view_page(thread->view);
	struct region *region, *parent;
	struct totals *totals;
	uint64_t now[1 + MOST_EVENTS], sequence;

	if (unlikely(is_barred(thread->view)))
		return pmci_end_plain(name, length, thread);
	sequence = read_sequence(page, events);
	UNROLL
	for (int i = 0; i < events; i++)
		now[1 + i] = read_slot(&page->slots[i]);
	now[0] = __builtin_ia32_rdtsc();
	if (unlikely(has_changed(page, events, sequence)))
		return pmci_end_plain(name, length, thread);

	/* The root counts as spilled, so that it is never ended. */
	region = *(struct region *volatile *)&track->top;
	if (unlikely(region->spills))
		return pmci_end_plain(name, length, thread);
	/* After the reading, so that the count does not depend on the name. */
	if (unlikely(!matches(region, name, length, terminated)) && name)
		return pmci_end_plain(name, length, thread);

	parent = region->parent;
	totals = region->totals;
	totals->period.last = now[0];
	UNROLL
	for (int i = 0; i <= events; i++)
		settle(totals, region, parent, i, now[i]);
	/* A nested region takes some time, whatever else it takes. */
	if (unlikely(totals->sums[0].nested != region->cells[0].nested)) {
		UNROLL
		for (int i = 0; i <= events; i++)
			totals->sums[i].nested = region->cells[i].nested;
	}
	pmci_count_call(totals);
	region->parent = NULL;
	track->top = parent;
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
					  &pmci_plain_operations;
}
