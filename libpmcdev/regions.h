/* SPDX-License-Identifier: MIT */
/*
 * What the files of regions share.
 *
 * A thread's totals are in its ledger, which outlives it. Only the thread
 * writes there, without a lock. Others read it under the regions lock, a word
 * at a time, and may be off by the call that is ending. The memory comes from mmap(),
 * since an instrumented function may be a signal handler, or malloc() itself.
 */
#ifndef PMCDEV_REGIONS_H
#define PMCDEV_REGIONS_H

#include <limits.h>
#include <sys/types.h>

#include "view.h"

/* A thread measures the time, in ticks, and then the events. */
#define MAX_WIDTH (1 + PMC_SET_EVENTS)

/* Signed, as CPUs' clocks may disagree. */
struct cell {
	int64_t start; /* of the innermost open call */
	int64_t inclusive, max;
	int64_t nested; /* what other regions took of it, so far */
	int64_t settled; /* and when its last outermost call ended */
};

/* A piece of a name, laid out for one vector comparison. */
struct piece {
	_Alignas(16) char bytes[16];
	uint32_t
		past[2]; /* masks of the bytes past its NUL, and past its end */
	const struct piece *next;
};

/* A name in one thread. A function's name is the bytes of its address. */
struct region {
	struct piece head;
	struct region *parent; /* NULL unless it is open */
	uint64_t spills; /* open calls besides the innermost */
	uint64_t calls; /* finished */
	uint64_t unended; /* those of them that we had to finish */
	uint32_t status;
	uint32_t gaps; /* the thread's, when it began */

	const char *name;
	size_t length;
	uint64_t hash;
	struct region *chain; /* in its bucket */
	struct region *_Atomic next; /* in the order of first use */
	struct cell cells[];
};

enum kind {
	KIND_REGION,
	KIND_FUNCTION,
	NR_KINDS,
};

struct table {
	struct region *_Atomic first;
	struct region *last;
	size_t nr_regions;
	struct buckets *buckets;
};

struct ledger {
	struct ledger *next;
	int number; /* -1 for the sum of the threads that are not kept apart */
	pid_t tid;
	struct table tables[NR_KINDS];
	struct block *blocks;
};

struct stack {
	char *base;
	size_t used, size;
};

/* The open regions of one kind. */
struct track {
	struct region *top; /* a nameless root when none is open */
	struct stack spills;
};

struct thread;

/* How a thread's calls are served. The argument order saves a move. */
struct operations {
	int (*begin)(const char *name, struct thread *thread);
	int (*end)(const char *name, struct thread *thread);
	int (*begin_n)(const char *name, size_t length, struct thread *thread);
	int (*end_n)(const char *name, size_t length, struct thread *thread);
	int (*enter)(struct region *region, struct thread *thread);
};

/* The ways into the library. Each has its own cost. */
enum door {
	DOOR_NAME,
	DOOR_LENGTH,
	DOOR_HOOK,
	NR_DOORS,
};

#define NR_HINTS 1024

struct thread {
	struct operations operations;
	struct view *view; /* its origin is 0 after a fork */
	struct track tracks[NR_KINDS];
	struct ledger *ledger;
	int error; /* of the last look-up that failed */

	uint32_t status; /* as of the last reading */
	uint32_t gaps; /* times that it was found to have run uncounted */
	uint32_t selections;
	uint64_t missed;

	/* The counts without the library's share; see region_clock.c. */
	uint64_t clock[MAX_WIDTH];
	uint64_t costs[NR_DOORS][MAX_WIDTH];
	pmc_data_t arrival, departure;
	bool calibrated[NR_DOORS], calibrating;

	struct stack frames; /* of instrumented functions */
	uint64_t unfollowed; /* calls past the end of that stack */

	/* By the low bits of a name's address: a guess, to be checked. */
	struct region *hints[NR_HINTS];
};

/* Under the regions lock. Those down to @blank are fixed by the set-up. */
struct regions {
	_Atomic uint64_t epoch; /* of the process that set them up, or 0 */
	pmc_t *pmc;
	int error; /* why there is no @pmc */
	char why[PMC_MESSAGE_SIZE];
	uint32_t width;
	pmc_control_t ctl;
	char directory[PATH_MAX];
	uint64_t started;
	struct record before;
	pmc_counter_t blank;

	struct ledger *ledgers, **tail, *rest;
	unsigned int nr_threads, nr_kept;
	bool finished;
	uint64_t failures;
	char first_failure[PMC_MESSAGE_SIZE];
};

extern struct regions pmci_regions;
extern const struct thread pmci_no_thread;
extern THREAD_LOCAL struct thread *pmci_thread;

/* While the thread is in code that must not be entered twice, its frame. */
extern THREAD_LOCAL volatile uintptr_t pmci_inside;

/* For a function whose cost is calibrated: one body, the same for all callers. */
#if __has_attribute(noipa)
#define NO_COPIES __attribute__((noipa))
#else
#define NO_COPIES __attribute__((noinline))
#endif

/* As a length: the name ends with a NUL. */
#define TERMINATED SIZE_MAX

/* ledger.c */
struct ledger *pmci_ledger_new(void);
void pmci_ledger_free(struct ledger *ledger);
bool pmci_ledger_add(struct ledger *to, const struct ledger *from);
struct region *pmci_region_new(struct ledger *ledger, const char *name,
			       size_t length);
struct region *pmci_region_find(const struct table *table, const char *name,
				size_t length);
struct region *pmci_region_get(struct ledger *ledger, enum kind kind,
			       const char *name, size_t length);
size_t pmci_region_size(void);
void pmci_region_zero(struct region *region);
void pmci_region_tally(const struct region *region, bool exclusive,
		       pmc_counter_t *counter);
void *pmci_stack_push(struct stack *stack, size_t size);
void pmci_stack_free(struct stack *stack);

/* track.c: @now has a value for each cell. */
bool pmci_track_enter(struct thread *thread, enum kind kind,
		      struct region *region, const uint64_t *now);
uint32_t pmci_track_leave(struct thread *thread, enum kind kind,
			  const uint64_t *now);
void pmci_track_abandon(struct thread *thread, enum kind kind,
			const uint64_t *now);
void pmci_tracks_unwind(struct thread *thread);
void pmci_tracks_restart(struct thread *thread);

/* region_clock.c */
void pmci_thread_read(struct thread *thread, uint64_t *now);
void pmci_thread_arrive(struct thread *thread, enum door door);
void pmci_thread_depart(struct thread *thread);
void pmci_thread_calibrate(struct thread *thread, enum door door,
			   const void *begin, const void *end);

/* region.c and region_fast.c */
extern const struct operations pmci_plain_operations;
extern const struct operations pmci_subtracting_operations;
const struct operations *pmci_fast_operations(uint32_t nr_events);
int pmci_begin_plain(const char *name, size_t length, struct thread *thread);
int pmci_end_plain(const char *name, size_t length, struct thread *thread);
int pmci_enter_plain(struct region *region, struct thread *thread);

/* region_setup.c */
uintptr_t pmci_regions_enter(void);
void pmci_regions_leave(uintptr_t outer);
int pmci_regions_set_up(const pmc_control_t *ctl);
bool pmci_regions_are_set_up(void);
int pmci_thread_set_up(void);
int pmci_regions_note_failure(int ret);

/* The calling thread's state, if it has one that is of this process. */
static inline struct thread *pmci_thread_if_any(void)
{
	struct thread *thread = pmci_thread;

	return thread->view && thread->view->origin ? thread : NULL;
}

/* region_report.c */
void pmci_regions_at_exit(void);

/* symbols.c */
struct symbols;
const char *pmci_symbol_name(struct symbols **symbols, uintptr_t address,
			     char *name, size_t size);
void pmci_symbols_free(struct symbols *symbols);

#endif /* PMCDEV_REGIONS_H */
