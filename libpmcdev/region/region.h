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

#include "core/cleanup.h"
#include "handle/view.h"
#include "support/totals.h"

/* Of the time or one event.  Signed, as CPUs' clocks may disagree. */
struct cell {
	int64_t start; /* of the innermost open call */
	int64_t nested; /* what other regions took, in open calls too */
};

/* A piece of a name, laid out for one vector comparison. */
struct piece {
	_Alignas(16) char bytes[16];
	uint32_t
		past[2]; /* masks of the bytes past its NUL, and past its end */
	const struct piece *next;
};

/* As a region's name: which function it is. */
struct function {
	const struct object *object; /* NULL if no file holds it */
	uintptr_t address; /* in that file */
};

/*
 * A name in one thread.  What is open is kept apart from the totals, since a
 * forked child needs its own copy of that, while the totals may be shared.
 */
struct region {
	struct piece head;
	struct region *parent; /* NULL unless it is open */
	struct totals *totals;
	uint64_t spills; /* open calls besides the innermost */
	uint32_t gaps; /* the thread's, when it began */

	const char *name;
	size_t length;
	uint64_t hash;
	struct region *_Atomic next; /* in the order of first use */
	/* Under the lock: its totals at the last report, and at the next. */
	struct totals *reported, *reporting;
	struct cell cells[];
};

struct table {
	struct region *_Atomic first;
	struct region *last;
	size_t nr_regions;
	struct index *_Atomic index;
};

struct ledger {
	struct ledger *next;
	int number; /* -1 for the sum of the threads that are not kept apart */
	pid_t tid;
	struct thread *thread; /* under the lock; NULL once it has exited */
	struct table tables[NR_KINDS];
	struct block *blocks;
	struct block *report_blocks; /* under the lock */
	struct shared_block *shared_blocks;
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
#define NR_OBJECT_HINTS 16

struct thread {
	struct operations operations;
	struct view *view; /* its origin is 0 after a fork */
	struct track tracks[NR_KINDS];
	struct ledger *ledger;
	int error; /* of the last look-up that failed */
	/* Set under the lock, by any thread: its next begin has to set up first. */
	_Atomic bool is_halted;

	uint32_t status; /* as of the last reading */
	uint32_t gaps; /* times that it was found to have run uncounted */
	uint32_t selections;
	uint64_t missed;

	/* The counts without the library's share; see region_clock.c. */
	uint64_t clock[MAX_WIDTH];
	uint64_t costs[NR_DOORS][MAX_WIDTH];
	pmc_data_t arrival, departure;
	bool calibrated[NR_DOORS], calibrating;
	bool by_rdpmc; /* when it last read */

	struct stack frames; /* of instrumented functions */
	uint64_t unfollowed; /* calls past the end of that stack */
	/* By where a file is loaded: a guess, to be checked. */
	const struct object *objects[NR_OBJECT_HINTS];

	/* By the low bits of a name's address: a guess, to be checked. */
	struct region *hints[NR_HINTS];
};

/* What is measured, once that which this CPU lacks has been set aside. */
struct choice {
	pmc_control_t ctl;
	uint32_t
		absent; /* a bit for each event of the first set, as asked for */
	char absent_metrics[sizeof(((pmc_control_t *)0)->metrics)];
	char why[2 * PMC_MESSAGE_SIZE]; /* those are absent */
};

/* Under the regions lock. Those down to @blank are fixed by the set-up. */
struct regions {
	_Atomic uint64_t epoch; /* of the process that set them up, or 0 */
	bool has_asked;
	pmc_control_t asked;
	struct choice choice;
	pmc_t *pmc;
	int error; /* why there is no @pmc */
	char why[PMC_MESSAGE_SIZE];
	char directory[PATH_MAX];
	struct scheme scheme;
	pmc_counter_t counted; /* the lease's first set */
	pmc_counter_t blank; /* the same, with what is absent put back */

	struct ledger *ledgers, **tail, *rest;
	unsigned int nr_threads, nr_kept;
	struct failures failures;
	char trouble[PMC_MESSAGE_SIZE]; /* a note on reading the counts */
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
void *pmci_map(size_t size);
struct ledger *pmci_ledger_new(void);
void pmci_ledger_free(struct ledger *ledger);
bool pmci_ledger_renew(struct ledger *ledger);
bool pmci_ledger_add(struct ledger *to, const struct ledger *from);
struct region *pmci_root_new(struct ledger *ledger);
struct region *pmci_region_find(const struct table *table, const char *name,
				size_t length);
struct region *pmci_region_at(const struct table *table, size_t place);
struct region *pmci_region_get(struct ledger *ledger, enum kind kind,
			       const char *name, size_t length);
bool pmci_region_keep_reported(struct ledger *ledger, struct region *region);
size_t pmci_region_size(void);
void pmci_region_zero(struct region *region);
void pmci_totals_tally(const struct totals *totals, bool exclusive,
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

/* Widens the time in which a region has been at work. */
static inline void pmci_note_call(struct totals *totals, uint64_t start,
				  uint64_t end)
{
	if (!totals->period.first || start < totals->period.first)
		totals->period.first = start;
	totals->period.last = end;
}

/* Last, so that a process that is killed before it leaves the call open. */
static inline void pmci_count_call(struct totals *totals)
{
	__asm__ volatile("" ::: "memory");
	totals->calls++;
}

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
int pmci_regions_note_failure(int ret);
void pmci_regions_note_trouble(void);
void pmci_regions_note_view(void);

/* region_thread.c */
int pmci_thread_set_up(void);
void pmci_threads_halt(void);

/* region_choice.c */
struct choice *pmci_choose(const pmc_control_t *asked);
void pmci_choice_apply(struct regions *regions);

/* The calling thread's state, if it has one that is of this process. */
static inline struct thread *pmci_thread_if_any(void)
{
	struct thread *thread = pmci_thread;

	return thread->view && thread->view->origin ? thread : NULL;
}

/* region_output.c: the caller holds the lock. */
void pmci_output_set_up(void);
void pmci_output_expect(void);

/* region_share.c: the caller of all but pmci_share_totals() holds the lock. */
void pmci_share_forget(void);
void pmci_share_start(const char *preface);
/* NULL unless pmcdev stat is collecting this process's totals. */
struct shared_head *pmci_share_head(void);
struct totals *pmci_share_totals(struct ledger *ledger, enum kind kind,
				 const struct region *region);
void pmci_share_release(struct ledger *ledger);
void pmci_share_unmap(struct ledger *ledger);
void pmci_share_stop(void);

/* objects.c */
struct function pmci_function_at(struct thread *thread, void *address);
/* Holds FILE+OFFSET. */
#define FUNCTION_NAME_SIZE (NAME_MAX + 48)
const char *pmci_function_name(const struct function *function,
			       char name[FUNCTION_NAME_SIZE]);
const char *pmci_function_file(const struct function *function);
void pmci_objects_free(void);

/* symbols.c */
#define OBJECT_HEAD_SIZE 1024
struct symbols *pmci_symbols_load(const char *path, const void *head);
const char *pmci_symbol_at(const struct symbols *symbols, uintptr_t address);
void pmci_symbols_free(struct symbols *symbols);

#endif /* PMCDEV_REGIONS_H */
