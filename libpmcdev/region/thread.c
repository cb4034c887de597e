// SPDX-License-Identifier: MIT
/* A thread's state for regions, from its first call to its exit. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/error.h"
#include "region/region.h"

/* Exited threads that keep entries of their own. */
#define MAX_KEPT 1024

static struct regions *const regions = &pmci_regions;

static void list_ledger(struct ledger *ledger)
{
	ledger->next = NULL;
	*regions->tail = ledger;
	regions->tail = &ledger->next;
}

static void drop_ledger(struct ledger **at)
{
	struct ledger *ledger = *at;

	*at = ledger->next;
	if (!*at)
		regions->tail = at;
	pmci_ledger_free(ledger);
}

static void mark_adding(bool is_adding)
{
	if (pmci_share_head())
		__atomic_store_n(&pmci_share_head()->is_adding, is_adding,
				 __ATOMIC_SEQ_CST);
}

/* A server that starts a thread for each request must not grow without end. */
static void retire_ledger(struct ledger *ledger)
{
	struct ledger **at = &regions->ledgers;

	ledger->thread = NULL;
	if (regions->nr_kept < MAX_KEPT) {
		regions->nr_kept++;
		return;
	}
	if (!regions->rest && (regions->rest = pmci_ledger_new())) {
		regions->rest->number = -1;
		list_ledger(regions->rest);
	}
	while (*at != ledger)
		at = &(*at)->next;
	mark_adding(true);
	if (regions->rest && pmci_ledger_add(regions->rest, ledger))
		drop_ledger(at);
	mark_adding(false);
}

/* A plug-in is being unloaded, and has reported.  Live threads keep theirs. */
static void free_ledgers(void)
{
	uintptr_t outer = pmci_regions_enter();

	for (struct ledger **at = &regions->ledgers; *at;) {
		if ((*at)->thread) {
			at = &(*at)->next;
			continue;
		}
		/* pmcdev stat has yet to read those. */
		if (pmci_regions_are_set_up())
			pmci_share_unmap(*at);
		(*at)->shared_blocks = NULL;
		drop_ledger(at);
	}
	regions->rest = NULL;
	if (!regions->ledgers && pmci_regions_are_set_up()) {
		pmci_objects_free();
		pmci_share_stop();
	}
	pmci_regions_leave(outer);
}

static void free_view(struct thread *thread)
{
	pmci_lock();
	if (thread->view)
		pmci_view_free(thread->view);
	thread->view = NULL;
	pmci_unlock();
}

static void thread_free(struct thread *thread)
{
	free_view(thread);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		pmci_stack_free(&thread->tracks[kind].spills);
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
	if (thread->view->origin) {
		pmci_tracks_unwind(thread);
		retire_ledger(thread->ledger);
	}
	pmci_thread = (struct thread *)&pmci_no_thread;
	thread_free(thread);
	pmci_regions_leave(outer);
}

static bool add_roots(struct thread *thread)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		thread->tracks[kind].top = pmci_root_new(thread->ledger);
		if (!thread->tracks[kind].top)
			return false;
	}
	for (size_t i = 0; i < NR_HINTS; i++)
		thread->hints[i] = thread->tracks[KIND_REGION].top;
	return true;
}

static bool is_plain_list(const pmc_counter_t *counter)
{
	for (uint32_t i = 0; i < counter->nr_terms; i++)
		if (counter->terms[i].weight != 1)
			return false;
	return counter->nr_terms == counter->nr_events;
}

static const struct operations *choose_operations(const struct thread *thread)
{
	uint32_t flags = regions->choice.ctl.flags;

	if (flags & PMC_CONTROL_SUBTRACT)
		return &pmci_subtracting_operations;
	if (!regions->pmc)
		return flags & PMC_CONTROL_STRICT ? &pmci_plain_operations :
						    pmci_fast_operations(0);
	if (!thread->view->key || regions->pmc->set ||
	    !is_plain_list(&regions->counted))
		return &pmci_plain_operations;
	return pmci_fast_operations(regions->counted.nr_events);
}

/*
 * The report has been written, so the next begin of any thread must tell that
 * there is more to come.  The caller holds the lock.  A call that is under way
 * sees either pointer, and both work.
 */
void pmci_threads_halt(void)
{
	const struct operations *first = &pmci_no_thread.operations;

	for (struct ledger *ledger = regions->ledgers; ledger;
	     ledger = ledger->next) {
		struct thread *thread = ledger->thread;

		if (!thread)
			continue;
		thread->is_halted = true;
		thread->operations.begin = first->begin;
		thread->operations.begin_n = first->begin_n;
	}
}

static bool open_view(struct thread *thread)
{
	struct view *view;

	pmci_lock();
	view = pmci_view_open(regions->pmc);
	if (view) {
		if (thread->view)
			pmci_view_free(thread->view);
		thread->view = view;
		thread->selections = view->selections;
	}
	pmci_regions_note_view();
	pmci_unlock();
	return view;
}

/* For a new thread, or for the one that a child has from its parent. */
static bool thread_attach(struct thread *thread)
{
	struct ledger *ledger = thread->ledger;

	ledger->number = (int)regions->nr_threads;
	ledger->tid = gettid();
	if (!pmci_ledger_renew(ledger) || !open_view(thread))
		return false;
	thread->status = 0;
	thread->missed = 0;
	memset(&thread->arrival, 0, sizeof(thread->arrival));
	memset(&thread->departure, 0, sizeof(thread->departure));
	pmci_tracks_restart(thread);
	thread->gaps = 0;
	pmci_thread_depart(thread);
	ledger->thread = thread;
	list_ledger(ledger);
	regions->nr_threads++;
	return true;
}

static struct thread *thread_new(void)
{
	struct thread *thread = pmci_map(sizeof(*thread));

	if (!thread)
		return NULL;
	pmci_on_unload(CLEANUP_LEDGERS, free_ledgers);
	thread->ledger = pmci_ledger_new();
	if (thread->ledger && add_roots(thread) &&
	    pmci_on_thread_exit(CLEANUP_THREAD_REGIONS, at_thread_exit) &&
	    thread_attach(thread))
		return thread;
	if (thread->ledger)
		pmci_ledger_free(thread->ledger);
	thread_free(thread);
	return NULL;
}

/* Returns the calling thread, with its calls let through; or NULL. */
static struct thread *admit_thread(void)
{
	int saved_errno = errno;
	uintptr_t outer = pmci_regions_enter();
	struct thread *thread = pmci_thread;

	pmci_output_expect();
	if (thread == &pmci_no_thread)
		thread = thread_new();
	else if (!thread->view->origin && !thread_attach(thread))
		thread = NULL;
	if (thread) {
		thread->operations = *choose_operations(thread);
		thread->is_halted = false;
		pmci_thread = thread;
	}
	pmci_regions_leave(outer);
	errno = saved_errno;
	return thread;
}

/* On success pmci_thread is ready. */
int pmci_thread_set_up(void)
{
	struct thread *thread = pmci_thread_if_any();
	int ret = thread ? 0 : pmci_regions_set_up(NULL);

	if (ret)
		return ret;
	if (!thread || thread->is_halted)
		thread = admit_thread();
	if (!thread)
		return pmci_regions_note_failure(pmci_fail_no_memory());
	if (!(regions->choice.ctl.flags & PMC_CONTROL_SUBTRACT) ||
	    thread->calibrating)
		return 0;
	if (!thread->calibrated[DOOR_NAME])
		pmci_thread_calibrate(thread, DOOR_NAME, pmc_region_begin,
				      pmc_region_end);
	if (!thread->calibrated[DOOR_LENGTH])
		pmci_thread_calibrate(thread, DOOR_LENGTH, pmc_region_begin_n,
				      pmc_region_end_n);
	return 0;
}
