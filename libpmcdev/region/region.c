// SPDX-License-Identifier: MIT
/*
 * The public calls that begin, end, read and reset regions, and the begin and end
 * that handle every case.  Each public begin or end jumps through the calling
 * thread's struct operations, to this file or to fast.c.
 *
 * The rest of the folder is:
 *
 *	setup.c, filter.c	the process's settings and lease, and the regions lock
 *	thread.c		a thread's state, from its first call to its exit
 *	store.c			a thread's regions by name, and their totals
 *	nesting.c, counts.c	its open calls, and reading its counts
 *	whole.c, advice.c	regions of the whole process, and when to advise one
 *	functions.c		the hooks of -finstrument-functions
 *	objects.c, symbols.c	the files and names of those functions
 *	output.c		when a report is written
 *	report.c, format.c	gathering a report, and writing it out
 *	share.c, pending.c	providing for a process that dies without a report
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "core/error.h"
#include "region/setup.h"
#include "region/share.h"
#include "region/thread.h"
#include "region/whole.h"

int pmc_region_begin(const char *name)
{
	return pmci_thread->operations.begin(name, pmci_thread);
}

int pmc_region_end(const char *name)
{
	return pmci_thread->operations.end(name, pmci_thread);
}

int pmc_region_begin_n(const char *name, size_t length)
{
	return pmci_thread->operations.begin_n(name, length, pmci_thread);
}

int pmc_region_end_n(const char *name, size_t length)
{
	return pmci_thread->operations.end_n(name, length, pmci_thread);
}

/*
 * Sets the thread up, and then starts the call again.  A thread comes here for its
 * first call, its first after a fork, and its first begin after a report.
 *
 * Every path to the reading that a begin takes is a chain of tail calls.  So the
 * same code runs after the reading whichever path led to it, and no region counts
 * more of the library than another.
 */
static int first_begin_n(const char *name, size_t length, struct thread *thread)
{
	int ret = pmci_thread_set_up();

	if (ret)
		return ret;
	thread = pmci_thread;
	if (length == TERMINATED)
		return thread->operations.begin(name, thread);
	return thread->operations.begin_n(name, length, thread);
}

static int first_end_n(const char *name, size_t length, struct thread *thread)
{
	int ret = pmci_thread_set_up();

	thread = pmci_thread;
	return ret ?: thread->operations.end_n(name, length, thread);
}

static int first_begin(const char *name, struct thread *thread)
{
	return first_begin_n(name, TERMINATED, thread);
}

static int first_end(const char *name, struct thread *thread)
{
	return first_end_n(name, TERMINATED, thread);
}

const struct thread pmci_no_thread = {
	.operations = { .begin = first_begin,
			.end = first_end,
			.begin_n = first_begin_n,
			.end_n = first_end_n },
};

THREAD_LOCAL struct thread *pmci_thread = (struct thread *)&pmci_no_thread;

int pmci_check_strict(uint32_t status)
{
	if (!status || !(pmci_regions.filtered.ctl.flags & PMC_CONTROL_STRICT))
		return 0;
	if (pmci_regions.error)
		return pmci_fail(EIO, "%s", pmci_regions.why);
	return pmci_fail_inexact(status);
}

size_t pmci_name_length(const char *name, size_t length)
{
	return name ? strnlen(name, MIN(length, PMC_REGION_NAME_MAX + 1)) : 0;
}

int pmci_check_name(const char *name, size_t length)
{
	if (length && length <= PMC_REGION_NAME_MAX)
		return 0;
	return pmci_fail(
		length ? ENAMETOOLONG : EINVAL,
		"cannot begin the region '%.32s%s'; give it a name of 1 to %d bytes",
		length ? name : "", length ? "..." : "", PMC_REGION_NAME_MAX);
}

/* Finds or creates the region.  On failure returns NULL, and sets @thread->error. */
static struct region *look_up(const char *name, size_t length,
			      struct thread *thread)
{
	struct region *region;

	length = pmci_name_length(name, length);
	thread->error = pmci_check_name(name, length);
	if (thread->error) {
		pmci_regions_note_failure(thread->error);
		return NULL;
	}
	region = pmci_region_get(thread->store, KIND_REGION, name, length);
	if (!region)
		thread->error =
			pmci_regions_note_failure(pmci_fail_no_memory());
	return region;
}

static int enter(struct region *region, struct thread *thread,
		 const uint64_t *now)
{
	if (pmci_nesting_enter(thread, KIND_REGION, region, now))
		return pmci_check_strict(thread->status);
	return pmci_regions_note_failure(pmci_fail(
		ENOMEM,
		"cannot begin the region '%.*s' within itself again; end each region that you begin",
		SHOWN, region->name));
}

static int leave(const char *name, size_t length, struct thread *thread,
		 const uint64_t *now)
{
	const struct region *top = thread->nestings[KIND_REGION].top;

	length = pmci_name_length(name, length);
	if (!top->parent)
		return pmci_regions_note_failure(pmci_fail(
			EINVAL,
			"cannot end the region '%.*s', since none is open; end each on the thread that began it, or with pmc_region_end_all() if it is of the whole process",
			(int)MIN(length, SHOWN), name ?: ""));
	if (name &&
	    (length != top->length || memcmp(name, top->name, length) != 0))
		return pmci_regions_note_failure(pmci_fail(
			EINVAL,
			"cannot end the region '%.*s' while '%.*s' is the innermost; end regions in reverse order",
			(int)MIN(length, SHOWN), name, SHOWN, top->name));
	pmci_share_announce(MARK_END, KIND_REGION, top);
	return pmci_check_strict(pmci_nesting_leave(thread, KIND_REGION, now));
}

int pmci_enter_general(struct region *region, struct thread *thread)
{
	uint64_t now[MAX_WIDTH];

	if (!thread->reader->origin)
		return first_begin(region->name, thread);
	pmci_share_announce(MARK_BEGIN, KIND_REGION, region);
	pmci_thread_read(thread, now);
	return enter(region, thread, now);
}

int pmci_begin_general(const char *name, size_t length, struct thread *thread)
{
	uintptr_t outer = pmci_library_frame;
	struct region *region;

	if (!thread->reader->origin)
		return first_begin_n(name, length, thread);
	/*
	 * Keep out the hooks of an instrumented signal handler, which would
	 * allocate from the same store.
	 */
	pmci_library_frame = outer ?: (uintptr_t)__builtin_dwarf_cfa();
	region = look_up(name, length, thread);
	pmci_library_frame = outer;
	if (!region)
		return thread->error;
	thread->hints[(uintptr_t)name % NR_HINTS] = region;
	return thread->operations.enter(region, thread);
}

int pmci_end_general(const char *name, size_t length, struct thread *thread)
{
	uint64_t now[MAX_WIDTH];

	if (!thread->reader->origin)
		return first_end_n(name, length, thread);
	pmci_thread_read(thread, now);
	return leave(name, length, thread, now);
}

static int begin_general(const char *name, struct thread *thread)
{
	return pmci_begin_general(name, TERMINATED, thread);
}

static int end_general(const char *name, struct thread *thread)
{
	return pmci_end_general(name, TERMINATED, thread);
}

const struct operations pmci_general_operations = {
	begin_general,	  end_general,	      pmci_begin_general,
	pmci_end_general, pmci_enter_general,
};

/*
 * Begins or ends a region by the thread's net counts.  All four subtracting
 * operations share this one body, so that they enter and return at the same cost.
 */
static NO_COPIES int subtracting(const char *name, size_t length,
				 struct thread *thread, enum entry_point entry,
				 bool begins)
{
	uintptr_t outer = pmci_library_frame;
	struct region *region;
	int ret = 0;

	if (!thread->reader->origin || !thread->calibrated[entry])
		return (begins ? first_begin_n : first_end_n)(name, length,
							      thread);
	pmci_library_frame = outer ?: (uintptr_t)__builtin_dwarf_cfa();
	pmci_read_on_entry(thread, entry);
	if (thread->calibrating) {
		ret = 0;
	} else if (!begins) {
		ret = leave(name, length, thread, thread->net_counts);
	} else if ((region = look_up(name, length, thread))) {
		pmci_share_announce(MARK_BEGIN, KIND_REGION, region);
		ret = enter(region, thread, thread->net_counts);
	} else {
		ret = thread->error;
	}
	pmci_read_on_return(thread);
	pmci_library_frame = outer;
	return ret;
}

static int begin_subtracting(const char *name, struct thread *thread)
{
	return subtracting(name, TERMINATED, thread, ENTRY_NAME, true);
}

static int end_subtracting(const char *name, struct thread *thread)
{
	return subtracting(name, TERMINATED, thread, ENTRY_NAME, false);
}

static int begin_n_subtracting(const char *name, size_t length,
			       struct thread *thread)
{
	return subtracting(name, length, thread, ENTRY_LENGTH, true);
}

static int end_n_subtracting(const char *name, size_t length,
			     struct thread *thread)
{
	return subtracting(name, length, thread, ENTRY_LENGTH, false);
}

const struct operations pmci_subtracting_operations = {
	.begin = begin_subtracting,
	.end = end_subtracting,
	.begin_n = begin_n_subtracting,
	.end_n = end_n_subtracting,
};

/* Adds up the regions of one @kind and name.  Returns false if there is none. */
static bool tally_all(enum kind kind, const char *name, bool exclusive,
		      pmc_counter_t *counter)
{
	uintptr_t outer = pmci_regions_enter();
	bool found = false;

	for (const struct store *store = pmci_regions.stores; store;
	     store = store->next) {
		const struct region *region = pmci_region_find(
			&store->tables[KIND_REGION], name, strlen(name));

		if (!region || store->kind != kind)
			continue;
		pmci_totals_to_counter(region->totals, exclusive, counter);
		found = true;
	}
	pmci_regions_leave(outer);
	return found;
}

/*
 * Returns the calling thread's state, or NULL if it has never used regions.  In a
 * forked child the store may still hold the parent's totals, so this sets the
 * thread up first, and returns NULL if that fails.
 */
static struct thread *own_thread(void)
{
	if (pmci_thread == &pmci_no_thread ||
	    (!pmci_thread_if_any() && pmci_thread_set_up()))
		return NULL;
	return pmci_thread;
}

static struct region *own_region(const char *name)
{
	const struct thread *thread = own_thread();

	return thread ? pmci_region_find(&thread->store->tables[KIND_REGION],
					 name, strlen(name)) :
			NULL;
}

static int fail_unknown(const char *name)
{
	return pmci_fail(ENOENT, "there is no region '%.*s'; begin it first",
			 SHOWN, name);
}

static int read_totals(const char *name, uint32_t flags, pmc_counter_t *counter)
{
	bool exclusive = flags & PMC_REGION_EXCLUSIVE;
	const struct region *region;

	if (!name || (flags & ~(PMC_REGION_EXCLUSIVE | PMC_REGION_ALL_THREADS)))
		return pmci_fail_literal(
			EINVAL,
			"give a region's name, and only PMC_REGION_* flags");
	region = own_region(name);
	if (!pmci_regions_are_set_up())
		return fail_unknown(name);
	*counter = pmci_regions.blank;
	if (flags & PMC_REGION_ALL_THREADS) {
		if (tally_all(KIND_REGION, name, exclusive, counter))
			return 0;
	} else if (region) {
		pmci_totals_to_counter(region->totals, exclusive, counter);
		return 0;
	}
	return tally_all(KIND_PROCESS, name, exclusive, counter) ?
		       0 :
		       fail_unknown(name);
}

int pmc_region_read(const char *name, uint32_t flags, pmc_counter_t *counter)
{
	int ret = read_totals(name, flags, counter);

	if (!ret)
		return pmci_check_strict(counter->status);
	memset(counter, 0, sizeof(*counter));
	counter->status = PMC_STATUS_NOT_COUNTED;
	return ret;
}

const char *pmc_region_name(unsigned int index)
{
	const struct thread *thread = own_thread();
	const struct region *region =
		thread ? pmci_region_at(&thread->store->tables[KIND_REGION],
					index) :
			 NULL;

	return region ? region->name : NULL;
}

static int fail_open(const char *name)
{
	return pmci_fail(
		EBUSY,
		"cannot reset the region '%.*s' while it is open; end it first",
		SHOWN, name);
}

static int reset_whole(const char *name)
{
	struct region *region;
	uintptr_t outer;
	int ret = 0;

	if (!pmci_regions_are_set_up())
		return fail_unknown(name);
	outer = pmci_regions_enter();
	region = pmci_whole_find(name);
	if (!region)
		ret = fail_unknown(name);
	else if (!pmci_whole_reset(region))
		ret = fail_open(name);
	pmci_regions_leave(outer);
	return ret;
}

int pmc_region_reset(const char *name)
{
	struct thread *thread = own_thread();
	struct region *region = NULL;
	uintptr_t outer;

	if (name && !(region = own_region(name)))
		return reset_whole(name);
	if (!thread)
		return 0;
	region = region ?: thread->nestings[KIND_REGION].top;
	if (region->parent)
		return fail_open(region->name);
	outer = pmci_regions_enter();
	if (name)
		pmci_region_zero(region);
	else
		for (region = thread->store->tables[KIND_REGION].first; region;
		     region = region->next)
			pmci_region_zero(region);
	pmci_regions_leave(outer);
	return 0;
}
