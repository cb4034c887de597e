/* SPDX-License-Identifier: MIT */
/*
 * What a thread needs in order to begin and end regions: its reader, its open
 * calls, and the functions that serve its calls.  region.c, fast.c and functions.c
 * use this on each begin and end.
 *
 * A function here that takes a struct thread must be given the calling thread's.
 * Once the process is set up (see setup.h), none calls malloc() except to make an
 * error message, so they may run inside an allocator or, for the hooks in
 * functions.c, in a signal handler.
 *
 * An array called @now has a value for the time, in ticks, and then one for each
 * event: pmci_regions.scheme.width values in all.
 */
#ifndef PMCDEV_REGION_THREAD_H
#define PMCDEV_REGION_THREAD_H

#include "core/cleanup.h"
#include "handle/reader.h"
#include "region/store.h"

/* A thread's open calls of one kind: named regions, or instrumented functions. */
struct nesting {
	struct region *top; /* the innermost, or the root if none is open */
	struct stack outer_calls; /* of recursive regions; see nesting.c */
};

struct thread;

/*
 * The functions that serve a thread's pmc_region_begin() and the like, chosen to
 * suit its settings.  @thread comes last so that the public function's arguments
 * stay in their registers, which saves a move.
 */
struct operations {
	int (*begin)(const char *name, struct thread *thread);
	int (*end)(const char *name, struct thread *thread);
	int (*begin_n)(const char *name, size_t length, struct thread *thread);
	int (*end_n)(const char *name, size_t length, struct thread *thread);
	/* The second half of a begin, once its region has been found. */
	int (*enter)(struct region *region, struct thread *thread);
};

/* The ways into the library.  Each has its own cost, which is calibrated apart. */
enum entry_point {
	ENTRY_NAME, /* pmc_region_begin() and pmc_region_end() */
	ENTRY_LENGTH, /* pmc_region_begin_n() and pmc_region_end_n() */
	ENTRY_HOOK, /* the hooks of -finstrument-functions */
	NR_ENTRY_POINTS,
};

#define NR_HINTS 1024
#define NR_OBJECT_HINTS 16

/*
 * Only its own thread uses this, without a lock.  The exception is that any thread
 * may write @operations and @needs_set_up, under the regions lock; see
 * pmci_threads_require_set_up().  It is freed when the thread exits.
 */
struct thread {
	struct operations operations;
	struct reader *reader; /* an origin of 0 shows that there was a fork */
	struct nesting nestings[NR_KINDS];
	struct store *store;
	int error; /* the negative errno of the last look-up that failed */
	/*
	 * A report has been written, so its next begin must call
	 * pmci_thread_set_up().
	 */
	_Atomic bool needs_set_up;

	uint32_t status; /* the PMC_STATUS_* bits of its readings so far */
	/*
	 * How often a reading showed that the thread had run with an event not
	 * counted.  A call during which this changes is only partly covered.
	 */
	uint32_t gaps;
	uint32_t selections; /* the handle's, at the last reading */
	uint64_t missed; /* that of the last reading which had one */

	/* The thread's counts without the library's own work; see counts.c. */
	uint64_t net_counts[MAX_WIDTH];
	/* The library's fixed cost between @at_return and the next @at_entry. */
	uint64_t costs[NR_ENTRY_POINTS][MAX_WIDTH];
	/* The readings when it last entered the library, and last returned from it. */
	pmc_data_t at_entry, at_return;
	bool calibrated[NR_ENTRY_POINTS], calibrating;
	bool by_rdpmc; /* how it last read; a change makes @costs wrong */

	struct stack frames; /* a struct frame for each open function call */
	uint64_t nr_skipped; /* open calls for which @frames had no room */
	/* A cache of files, by a hash of their load address.  Check each hit. */
	const struct object *objects[NR_OBJECT_HINTS];

	/*
	 * A cache of regions, by the low bits of the address of the name that the
	 * program passed.  Check each hit.  Unused entries point to the root.
	 */
	struct region *hints[NR_HINTS];
};

/*
 * The calling thread's state.  Before its first call this points to pmci_no_thread,
 * whose operations set the thread up, so the usual path needs no test for that.
 */
extern THREAD_LOCAL struct thread *pmci_thread;
extern const struct thread pmci_no_thread;

/*
 * Returns the calling thread's state, or NULL if it has none, or has only what it
 * inherited through a fork.
 */
static inline struct thread *pmci_thread_if_any(void)
{
	struct thread *thread = pmci_thread;

	return thread->reader && thread->reader->origin ? thread : NULL;
}

/*
 * For a function whose cost is calibrated.  The compiler must not inline or clone
 * it, or its callers would run other instructions than were measured.
 */
#if __has_attribute(noipa)
#define NO_COPIES __attribute__((noipa))
#else
#define NO_COPIES __attribute__((noinline))
#endif

/* As the length of a name: it ends with a NUL. */
#define TERMINATED SIZE_MAX

/* thread.c */

/*
 * Makes pmci_thread ready for a begin or an end: sets up the process if need be,
 * creates the thread's state or renews it after a fork, and calibrates it if costs
 * are to be subtracted.  Returns 0 or a negative errno.  May take both locks.
 */
int pmci_thread_set_up(void);

/*
 * Makes every thread's next begin go through pmci_thread_set_up().  After a report,
 * that is how the library learns that another is due.  Under the regions lock.
 */
void pmci_threads_require_set_up(void);

/* nesting.c */

/*
 * Opens a call of @region, which began at @now.  Returns false if the call is
 * recursive and there is no room to save the outer one.
 */
bool pmci_nesting_enter(struct thread *thread, enum kind kind,
			struct region *region, const uint64_t *now);

/*
 * Ends the innermost call at @now, and adds it to its region's totals.  Returns its
 * PMC_STATUS_* bits, or PMC_STATUS_INCOMPLETE if no call is open.
 */
uint32_t pmci_nesting_leave(struct thread *thread, enum kind kind,
			    const uint64_t *now);

/* The same for a call that the program never ended, which marks it incomplete. */
void pmci_nesting_abandon(struct thread *thread, enum kind kind,
			  const uint64_t *now);

/* Takes a reading, and abandons every open call of both kinds. */
void pmci_nesting_abandon_all(struct thread *thread);

/*
 * Zeroes the thread's totals, as a forked child must.  Calls that are open stay so,
 * count from now on, and are incomplete.  Under the regions lock.
 */
void pmci_nesting_restart(struct thread *thread);

/*
 * counts.c.  A read that fails is noted for the report, which takes the regions
 * lock.  The counts then stand still, and the thread's status is incomplete.
 */

/* Reads the raw counts into @now and @thread->at_entry, and updates its status. */
void pmci_thread_read(struct thread *thread, uint64_t *now);

/*
 * Call these two first and last in a call whose own work is to be left out.  The
 * first brings @thread->net_counts up to date.
 */
void pmci_read_on_entry(struct thread *thread, enum entry_point entry);
void pmci_read_on_return(struct thread *thread);

/*
 * Measures @thread->costs for @entry, by calling its public functions @begin and
 * @end in turn.  While @thread->calibrating is set, those must do nothing but read
 * on entry and on return.
 */
void pmci_thread_calibrate(struct thread *thread, enum entry_point entry,
			   const void *begin, const void *end);

/* region.c */

/* The most bytes of a name that an error message shows. */
#define SHOWN 128

/* Returns a name's length, or one past the limit.  @length may be TERMINATED. */
size_t pmci_name_length(const char *name, size_t length);
/* Fails unless a region may have a name of that length. */
int pmci_check_name(const char *name, size_t length);
/* In strict mode, turns a @status other than 0 into -EIO. */
int pmci_check_strict(uint32_t status);

/* The operations that handle every case, with raw counts and with net counts. */
extern const struct operations pmci_general_operations;
extern const struct operations pmci_subtracting_operations;

/*
 * Three of the general operations, which fast.c falls back on.  @length may be
 * TERMINATED.  They return as pmc_region_begin() and pmc_region_end() do.
 */
int pmci_begin_general(const char *name, size_t length, struct thread *thread);
int pmci_end_general(const char *name, size_t length, struct thread *thread);
int pmci_enter_general(struct region *region, struct thread *thread);

/* fast.c */

/*
 * Returns the operations that are unrolled for @nr_events, or the general ones if
 * that is too many.  The thread must read by rdpmc, unless @nr_events is 0, and
 * each event must be a single term of weight 1.
 */
const struct operations *pmci_fast_operations(uint32_t nr_events);

#endif /* PMCDEV_REGION_THREAD_H */
