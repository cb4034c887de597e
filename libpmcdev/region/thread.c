// SPDX-License-Identifier: MIT
/*
 * Creating a thread's state at its first region, renewing it after a fork, and
 * freeing it when the thread exits.  region.c and functions.c call in here when
 * they find a thread not ready.  thread.h describes each call.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/error.h"
#include "region/report.h"
#include "region/setup.h"
#include "region/share.h"
#include "region/thread.h"
#include "region/whole.h"

/* How many exited threads keep their own stores, and so their own report entries. */
#define MAX_KEPT 1024

static struct regions *const regions = &pmci_regions;

static void drop_store(struct store **at)
{
	struct store *store = *at;

	*at = store->next;
	if (!*at)
		regions->tail = at;
	pmci_store_free(store);
}

/* Tells pmcdev stat that some totals are in two stores at once, in case we die now. */
static void mark_adding(bool is_adding)
{
	if (pmci_share_head())
		__atomic_store_n(&pmci_share_head()->is_adding, is_adding,
				 __ATOMIC_SEQ_CST);
}

/*
 * Keeps the store of a thread that is exiting.  Past MAX_KEPT it is added to the
 * merged store and freed, since a server that starts a thread for each request must
 * not grow without end.  Under the regions lock.
 */
static void retire_store(struct store *store)
{
	struct store **at = &regions->stores;

	store->thread = NULL;
	pmci_advice_detach(store);
	if (regions->nr_kept < MAX_KEPT) {
		regions->nr_kept++;
		return;
	}
	if (!regions->merged && (regions->merged = pmci_store_new())) {
		regions->merged->number = -1;
		pmci_store_list(regions->merged);
	}
	while (*at != store)
		at = &(*at)->next;
	mark_adding(true);
	if (regions->merged && pmci_store_merge(regions->merged, store))
		drop_store(at);
	mark_adding(false);
}

/*
 * Runs when a plug-in is unloaded, after its report.  Threads that are still
 * running keep their stores, since they may be using them.
 */
static void free_stores(void)
{
	uintptr_t outer = pmci_regions_enter();

	for (struct store **at = &regions->stores; *at;) {
		if ((*at)->thread) {
			at = &(*at)->next;
			continue;
		}
		/*
		 * pmcdev stat has yet to read the shared totals, so unmap them and
		 * do not release them for reuse.
		 */
		if (pmci_regions_are_set_up())
			pmci_share_unmap(*at);
		(*at)->shared_blocks = NULL;
		drop_store(at);
	}
	regions->merged = NULL;
	pmci_whole_forget();
	if (!regions->stores && pmci_regions_are_set_up()) {
		pmci_objects_free();
		pmci_share_stop();
	}
	pmci_regions_leave(outer);
}

static void free_reader(struct thread *thread)
{
	pmci_handles_lock();
	if (thread->reader)
		pmci_reader_free(thread->reader);
	thread->reader = NULL;
	pmci_handles_unlock();
}

static void thread_free(struct thread *thread)
{
	free_reader(thread);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		pmci_stack_free(&thread->nestings[kind].outer_calls);
	pmci_stack_free(&thread->frames);
	munmap(thread, sizeof(*thread));
}

static void at_thread_exit(void)
{
	struct thread *thread = pmci_thread;
	uintptr_t outer;

	if (thread == &pmci_no_thread)
		return;
	outer = pmci_regions_enter();
	/*
	 * A store that was inherited through a fork, and never used since, is on no
	 * list.
	 */
	if (thread->reader->origin) {
		pmci_nesting_abandon_all(thread);
		retire_store(thread->store);
	}
	pmci_thread = (struct thread *)&pmci_no_thread;
	thread_free(thread);
	pmci_regions_leave(outer);
}

static bool add_roots(struct thread *thread)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		thread->nestings[kind].top = pmci_root_new(thread->store);
		if (!thread->nestings[kind].top)
			return false;
	}
	for (size_t i = 0; i < NR_HINTS; i++)
		thread->hints[i] = thread->nestings[KIND_REGION].top;
	return true;
}

/* Whether each event is a single term of weight 1, so that no sums are needed. */
static bool has_no_sums(const pmc_counter_t *counter)
{
	for (uint32_t i = 0; i < counter->nr_terms; i++)
		if (counter->terms[i].weight != 1)
			return false;
	return counter->nr_terms == counter->nr_events;
}

static const struct operations *choose_operations(const struct thread *thread)
{
	uint32_t flags = regions->filtered.ctl.flags;

	if (flags & PMC_CONTROL_SUBTRACT)
		return &pmci_subtracting_operations;
	if (pmci_share_announces())
		return &pmci_general_operations;
	if (!regions->pmc)
		return flags & PMC_CONTROL_STRICT ? &pmci_general_operations :
						    pmci_fast_operations(0);
	if (!thread->reader->key || regions->pmc->set ||
	    !has_no_sums(&regions->counted))
		return &pmci_general_operations;
	return pmci_fast_operations(regions->counted.nr_events);
}

/*
 * A thread that is making a call just now sees either the old function or the new
 * one, and both work.
 */
void pmci_threads_require_set_up(void)
{
	const struct operations *first = &pmci_no_thread.operations;

	for (struct store *store = regions->stores; store;
	     store = store->next) {
		struct thread *thread = store->thread;

		if (!thread)
			continue;
		thread->needs_set_up = true;
		thread->operations.begin = first->begin;
		thread->operations.begin_n = first->begin_n;
	}
}

static bool open_reader(struct thread *thread)
{
	struct reader *reader;

	pmci_handles_lock();
	reader = pmci_reader_open(regions->pmc);
	if (reader) {
		if (thread->reader)
			pmci_reader_free(thread->reader);
		thread->reader = reader;
		thread->selections = reader->selections;
	}
	pmci_regions_note_reader();
	pmci_handles_unlock();
	return reader;
}

/* A forked child may end the calls that it inherits, so for pmcdev stat it begins them. */
static void announce_open_calls(const struct store *store)
{
	for (const struct region *region = store->tables[KIND_REGION].first;
	     region; region = region->next)
		for (uint64_t i = 0;
		     region->parent && i <= region->nr_outer_calls; i++)
			pmci_share_announce(MARK_BEGIN, KIND_REGION, region);
}

/*
 * Gives the thread a number, a reader and zeroed totals, and lists its store.  This
 * is for a new thread, and for the one that a forked child inherits.  Under the
 * regions lock.
 */
static bool thread_attach(struct thread *thread)
{
	struct store *store = thread->store;

	store->number = (int)regions->nr_threads;
	store->tid = gettid();
	if (!pmci_store_replace_totals(store) || !open_reader(thread))
		return false;
	thread->status = 0;
	thread->missed = 0;
	memset(&thread->at_entry, 0, sizeof(thread->at_entry));
	memset(&thread->at_return, 0, sizeof(thread->at_return));
	announce_open_calls(store);
	pmci_nesting_restart(thread);
	thread->gaps = 0;
	pmci_read_on_return(thread);
	store->thread = thread;
	pmci_advice_attach(store);
	pmci_store_list(store);
	regions->nr_threads++;
	return true;
}

static struct thread *thread_new(void)
{
	struct thread *thread = pmci_map(sizeof(*thread));

	if (!thread)
		return NULL;
	pmci_on_unload(CLEANUP_STORES, free_stores);
	thread->store = pmci_store_new();
	if (thread->store && add_roots(thread) &&
	    pmci_on_thread_exit(CLEANUP_THREAD_REGIONS, at_thread_exit) &&
	    thread_attach(thread))
		return thread;
	if (thread->store)
		pmci_store_free(thread->store);
	thread_free(thread);
	return NULL;
}

/*
 * Creates or renews the calling thread's state as needed, and installs its real
 * operations.  Returns NULL if memory is short.
 */
static struct thread *activate_thread(void)
{
	int saved_errno = errno;
	uintptr_t outer = pmci_regions_enter();
	struct thread *thread = pmci_thread;

	pmci_reporting_expect();
	if (thread == &pmci_no_thread)
		thread = thread_new();
	else if (!thread->reader->origin && !thread_attach(thread))
		thread = NULL;
	if (thread) {
		thread->operations = *choose_operations(thread);
		thread->needs_set_up = false;
		pmci_thread = thread;
	}
	pmci_regions_leave(outer);
	errno = saved_errno;
	return thread;
}

int pmci_thread_set_up(void)
{
	struct thread *thread = pmci_thread_if_any();
	int ret = thread ? 0 : pmci_regions_set_up(NULL);

	if (ret)
		return ret;
	if (!thread || thread->needs_set_up)
		thread = activate_thread();
	if (!thread)
		return pmci_regions_note_failure(pmci_fail_no_memory());
	if (!(regions->filtered.ctl.flags & PMC_CONTROL_SUBTRACT) ||
	    thread->calibrating)
		return 0;
	if (!thread->calibrated[ENTRY_NAME])
		pmci_thread_calibrate(thread, ENTRY_NAME, pmc_region_begin,
				      pmc_region_end);
	if (!thread->calibrated[ENTRY_LENGTH])
		pmci_thread_calibrate(thread, ENTRY_LENGTH, pmc_region_begin_n,
				      pmc_region_end_n);
	return 0;
}
