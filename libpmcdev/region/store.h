/* SPDX-License-Identifier: MIT */
/*
 * A store holds one thread's regions and their totals, and outlives the thread so
 * that the report can include them.  Every file that counts or reports regions uses
 * this.
 *
 * Only its own thread changes a store, and it takes no lock to do so.  Other
 * threads read it under the regions lock, which keeps the store from being freed
 * but not from changing.  They read a word at a time, so what they see may be off
 * by the call that is just ending.
 *
 * All memory here comes from mmap(), and nothing calls malloc(), because an
 * instrumented function may be a signal handler, or malloc() itself.
 */
#ifndef PMCDEV_REGION_STORE_H
#define PMCDEV_REGION_STORE_H

#include <sys/types.h>
#include <time.h>

#include "support/totals.h"

/*
 * What a region's open calls need to remember about the time, or about one event.
 * The values are signed because the time-stamp counters of CPUs may disagree.
 */
struct open_count {
	int64_t start; /* the reading when the innermost open call began */
	/*
	 * What nested regions have taken in all calls so far, the open ones
	 * included.  It is copied to the totals when the outermost call ends.
	 */
	int64_t nested;
};

/* Sixteen bytes of a region's name, laid out for one vector comparison in fast.c. */
struct name_chunk {
	_Alignas(16) char bytes[16];
	/*
	 * Masks of the bytes that a comparison ignores.  [0] has those after the
	 * NUL, for names that end with one.  [1] has the NUL too, for names that
	 * come with a length.  Bits 16 and up are set in both.
	 */
	uint32_t ignored[2];
	const struct name_chunk *next;
};

/*
 * One name in one thread.  The state of its open calls is kept here and not with
 * the totals, because a forked child needs its own copy of that state, while the
 * totals may be in shared memory (see share.h).
 */
struct region {
	struct name_chunk first_chunk;
	/* The region around its innermost open call, or NULL if it is not open. */
	struct region *parent;
	struct totals *totals;
	/* Its open calls besides the innermost, which only recursion creates. */
	uint64_t nr_outer_calls;
	uint32_t gaps; /* the thread's @gaps when the innermost call began */

	/* These three are constant.  A function's "name" is a struct function. */
	const char *name;
	size_t length;
	uint64_t hash;
	struct region *_Atomic next; /* in the order of first use */
	/*
	 * Under the regions lock: copies of the totals as of the last report, and
	 * as of the one being written.  They are NULL until a report is written
	 * that more may follow.
	 */
	struct totals *reported, *reporting;
	struct open_count open_counts[]; /* the time, and then each event */
};

/* A store's regions of one kind, as a list and with a hash index. */
struct table {
	struct region *_Atomic first;
	struct region *last;
	size_t nr_regions;
	struct index *_Atomic index;
};

/*
 * The regions lock guards @next, @thread and @report_blocks, and the whole of a
 * store whose thread has exited.  The rest belongs to the store's thread.
 */
struct store {
	struct store *next; /* in pmci_regions.stores */
	/*
	 * What its named regions are.  Unless that is KIND_REGION, the store belongs
	 * to whole.c and not to a thread.
	 */
	enum kind kind;
	/* The thread's number in reports, or -1 if it sums several. */
	int number;
	pid_t tid;
	/* For advice.c: its CPU time is @cpu_ns, plus that of @clock while it lives. */
	clockid_t clock;
	int64_t cpu_ns;
	struct thread *thread; /* NULL once it has exited */
	struct table tables[NR_KINDS];
	struct block *blocks; /* the memory of this struct and of its regions */
	struct block *report_blocks; /* that of @reported and @reporting */
	struct shared_block *shared_blocks; /* that of totals that are shared */
};

/*
 * A growing stack of items of one size, which one thread owns.  All zeros is the
 * empty stack.  To pop an item, subtract its size from @used.
 */
struct stack {
	char *base;
	size_t used, size; /* in bytes */
};

/* Returns zeroed pages to free with munmap(), or NULL. */
void *pmci_map(size_t size);

/* Returns an empty store that is on no list, or NULL if memory is short. */
struct store *pmci_store_new(void);

/* Appends it to pmci_regions.stores.  Under the regions lock. */
void pmci_store_list(struct store *store);

/* Returns the kind that a report gives to the regions in the @table of @store. */
static inline enum kind pmci_kind_in(const struct store *store, enum kind table)
{
	return table == KIND_REGION ? store->kind : table;
}

/* Frees a store that is on no list, with its regions.  Under the regions lock. */
void pmci_store_free(struct store *store);

/*
 * Gives each region new, zeroed totals.  A forked child needs that, since the old
 * ones may be in memory that its parent shares with pmcdev stat, and still writes
 * to.  Returns false if memory is short.
 */
bool pmci_store_replace_totals(struct store *store);

/*
 * Adds the totals of @from to those of the same names in @to.  If memory is short
 * it adds none, and returns false.  Under the regions lock.
 */
bool pmci_store_merge(struct store *to, const struct store *from);

/*
 * Returns a root: the nameless region that counts as the innermost while none is
 * open.  It is in no table, matches no name and cannot be ended.  It is freed with
 * @store.  Returns NULL if memory is short.
 */
struct region *pmci_root_new(struct store *store);

/*
 * Returns the region of that name, or NULL.  Any thread may call this without a
 * lock, for as long as the store exists.
 */
struct region *pmci_region_find(const struct table *table, const char *name,
				size_t length);

/*
 * Returns a region by its @number in the order of first use, or NULL past the last.
 * Only for the store's own thread.
 */
struct region *pmci_region_at(const struct table *table, size_t number);

/*
 * Returns the region of that name, which it creates if there is none, or NULL if
 * memory is short.  Only for the store's own thread, which must not enter it twice;
 * see pmci_library_frame.  May take the regions lock if totals are shared.
 */
struct region *pmci_region_get(struct store *store, enum kind kind,
			       const char *name, size_t length);

/*
 * Allocates @region's @reported and @reporting, unless it has them.  Returns false
 * if memory is short.  Under the regions lock.
 */
bool pmci_region_alloc_reported(struct store *store, struct region *region);

/* Returns the size of a struct region with its open counts. */
size_t pmci_region_size(void);

/*
 * Zeroes the totals, the open counts and what was reported.  Only for the store's
 * own thread, under the regions lock.
 */
void pmci_region_zero(struct region *region);

/*
 * Adds the finished calls in @totals to @counter, which must have begun as a copy
 * of pmci_regions.blank.  With @exclusive it leaves out what nested regions took.
 */
void pmci_totals_to_counter(const struct totals *totals, bool exclusive,
			    pmc_counter_t *counter);

/*
 * Returns room for one more item of @size bytes, and may move the earlier ones.
 * Returns NULL if memory is short, or there are PMC_REGION_DEPTH_MAX already.
 */
void *pmci_stack_push(struct stack *stack, size_t size);
void pmci_stack_free(struct stack *stack);

/* Extends the period of @totals to cover a call from @start to @end, in ticks. */
static inline void pmci_extend_period(struct totals *totals, uint64_t start,
				      uint64_t end)
{
	if (!totals->period.first || start < totals->period.first)
		totals->period.first = start;
	totals->period.last = end;
}

/*
 * Counts a call as ended.  Do this after adding its sums: if the process is killed
 * half way, the shared totals then show the call as still open.
 */
static inline void pmci_count_call(struct totals *totals)
{
	__asm__ volatile("" ::: "memory");
	totals->calls++;
}

#endif /* PMCDEV_REGION_STORE_H */
