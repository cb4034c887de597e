// SPDX-License-Identifier: MIT
/* Setting regions up for a process and its threads, and again after a fork. */
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "regions.h"
#include "text.h"

/* Exited threads that keep entries of their own. */
#define MAX_KEPT 1024

struct regions pmci_regions;
THREAD_LOCAL volatile uintptr_t pmci_inside;

static struct regions *const regions = &pmci_regions;

/* A signal handler may call exit() while its thread has the lock. */
static THREAD_LOCAL unsigned int lock_depth;
static THREAD_LOCAL int callers_cancel_state;

static pthread_key_t exit_key;
static bool have_exit_key;

/* No handler may run while lock_depth and the lock disagree. */
static void set_locked(bool locked)
{
	sigset_t all, callers;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &callers);
	if (locked) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE,
				       &callers_cancel_state);
		pmci_regions_lock();
	} else {
		pmci_regions_unlock();
		pthread_setcancelstate(callers_cancel_state, NULL);
	}
	lock_depth = locked;
	pthread_sigmask(SIG_SETMASK, &callers, NULL);
}

/* Takes the regions lock. Pass the result to pmci_regions_leave(). */
uintptr_t pmci_regions_enter(void)
{
	uintptr_t outer = pmci_inside;

	pmci_inside = outer ?: (uintptr_t)__builtin_dwarf_cfa();
	if (lock_depth)
		lock_depth++;
	else
		set_locked(true);
	return outer;
}

void pmci_regions_leave(uintptr_t outer)
{
	if (lock_depth > 1)
		lock_depth--;
	else
		set_locked(false);
	pmci_inside = outer;
}

bool pmci_regions_are_set_up(void)
{
	return regions->epoch && regions->epoch == pmci_process_epoch();
}

/* The report tells of failures, since few programs check. */
int pmci_regions_note_failure(int ret)
{
	uintptr_t outer = pmci_regions_enter();

	if (!regions->failures++)
		snprintf(regions->first_failure, sizeof(regions->first_failure),
			 "%s", pmc_error());
	pmci_regions_leave(outer);
	return ret;
}

static void open_lease(void)
{
	int ret = pmci_open(&regions->ctl, USER_REGIONS, &regions->pmc);

	if (!ret)
		ret = pmci_read_record(regions->pmc, PMC_READ_TOTAL,
				       &regions->before);
	regions->error = -ret;
	if (ret) {
		regions->pmc = NULL;
		snprintf(regions->why, sizeof(regions->why), "%s", pmc_error());
	}
}

static void set_up_first(const pmc_control_t *ctl)
{
	pmc_counter_t *blank = &regions->blank;

	if (ctl)
		regions->ctl = *ctl;
	else
		pmc_getargs(&regions->ctl, NULL, NULL);
	if (!getcwd(regions->directory, sizeof(regions->directory)))
		*regions->directory = '\0';
	open_lease();
	if (!regions->ctl.info.out_vendor)
		pmci_identify_cpu(&regions->ctl.info);
	pmc_counter_init(blank, &regions->ctl, 0);
	blank->unknown = UNKNOWN_SPREAD;
	blank->time.overhead = 0;
	for (uint32_t i = 0; i < blank->nr_events; i++)
		blank->events[i].overhead = 0;
	regions->width = 1 + (regions->pmc ? blank->nr_events : 0);
}

/* The thread that forked keeps its cells, so the events may not change. */
static void set_up_child(void)
{
	if (!regions->pmc)
		return;
	regions->ctl.is_default = false;
	open_lease();
}

static void set_up(const pmc_control_t *ctl)
{
	/* Its sentences end up in the report. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	locale_t callers = uselocale(plain);

	if (regions->epoch)
		set_up_child();
	else
		set_up_first(ctl);
	uselocale(callers);
	if (plain)
		freelocale(plain);

	regions->blank.status = regions->pmc ? 0 : PMC_STATUS_NOT_COUNTED;
	regions->ledgers = regions->rest = NULL;
	regions->tail = &regions->ledgers;
	regions->nr_threads = regions->nr_kept = 0;
	regions->finished = false;
	regions->failures = 0;
	regions->started = __builtin_ia32_rdtsc();
	regions->epoch = pmci_process_epoch();
}

/* Fails only if not even times can be kept, or @ctl comes too late. */
int pmci_regions_set_up(const pmc_control_t *ctl)
{
	int ret = pmci_process_init(), saved_errno = errno;
	uintptr_t outer;

	if (ret)
		return ret;
	if (lock_depth)
		return pmci_fail_literal(
			EDEADLK,
			"regions were entered from within themselves; keep them out of signal handlers, and call pmc_region_init() before an allocator uses them");
	outer = pmci_regions_enter();
	if (ctl && regions->epoch)
		ret = pmci_fail_literal(
			EALREADY,
			"regions are set up already; call pmc_region_init() before the first one");
	else if (!pmci_regions_are_set_up())
		set_up(ctl);
	pmci_regions_leave(outer);
	errno = saved_errno;
	return ret;
}

int pmc_region_init(const pmc_control_t *ctl)
{
	int ret = pmci_regions_set_up(ctl);

	if (!ret && regions->error)
		ret = pmci_fail(regions->error, "%s", regions->why);
	return ret;
}

int pmc_region_status(void)
{
	return pmc_region_init(NULL);
}

static void list_ledger(struct ledger *ledger, int number)
{
	ledger->next = NULL;
	ledger->number = number;
	*regions->tail = ledger;
	regions->tail = &ledger->next;
}

/* A server that starts a thread for each request must not grow without end. */
static void retire_ledger(struct ledger *ledger)
{
	struct ledger **at = &regions->ledgers;

	if (regions->nr_kept < MAX_KEPT) {
		regions->nr_kept++;
		return;
	}
	if (!regions->rest && (regions->rest = pmci_ledger_new()))
		list_ledger(regions->rest, -1);
	if (!regions->rest || !pmci_ledger_add(regions->rest, ledger))
		return;
	while (*at != ledger)
		at = &(*at)->next;
	*at = ledger->next;
	if (!*at)
		regions->tail = at;
	pmci_ledger_free(ledger);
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

static void at_thread_exit(void *argument)
{
	struct thread *thread = argument;
	uintptr_t outer = pmci_regions_enter();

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
		struct region *root = pmci_region_new(thread->ledger, "", 0);

		if (!root)
			return false;
		/* It cannot be ended, and matches no name. */
		root->spills = 1;
		root->head.past[0] = root->head.past[1] = 0;
		thread->tracks[kind].top = root;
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
	uint32_t flags = regions->ctl.flags;

	if (flags & PMC_CONTROL_SUBTRACT)
		return &pmci_subtracting_operations;
	if (!regions->pmc)
		return flags & PMC_CONTROL_STRICT ? &pmci_plain_operations :
						    pmci_fast_operations(0);
	if (!thread->view->key || regions->pmc->set ||
	    !is_plain_list(&regions->blank))
		return &pmci_plain_operations;
	return pmci_fast_operations(regions->blank.nr_events);
}

/* So that pmcdev stat --regions misses a report that never comes. */
static void sign_roll(void)
{
	const char *path = secure_getenv("PMC_ROLL");
	int saved_errno = errno;
	FILE *roll = path ? fopen(path, "ae") : NULL;

	if (roll) {
		fputc('.', roll);
		fclose(roll);
	}
	errno = saved_errno;
}

/* For a new thread, or for the one that a child has from its parent. */
static bool thread_attach(struct thread *thread)
{
	struct view *view;

	pmci_lock();
	view = pmci_view_open(regions->pmc);
	if (view) {
		if (thread->view)
			pmci_view_free(thread->view);
		thread->view = view;
		thread->selections = view->selections;
		thread->operations = *choose_operations(thread);
	}
	pmci_unlock();
	if (!view)
		return false;
	if (!regions->nr_threads)
		sign_roll();
	thread->status = 0;
	thread->missed = 0;
	memset(&thread->arrival, 0, sizeof(thread->arrival));
	memset(&thread->departure, 0, sizeof(thread->departure));
	pmci_tracks_restart(thread);
	thread->gaps = 0;
	pmci_thread_depart(thread);
	thread->ledger->tid = gettid();
	list_ledger(thread->ledger, regions->nr_threads++);
	return true;
}

static struct thread *thread_new(void)
{
	struct thread *thread = mmap(NULL, sizeof(*thread),
				     PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (thread == MAP_FAILED)
		return NULL;
	if (!have_exit_key)
		have_exit_key = !pthread_key_create(&exit_key, at_thread_exit);
	thread->ledger = pmci_ledger_new();
	if (have_exit_key && thread->ledger && add_roots(thread) &&
	    !pthread_setspecific(exit_key, thread)) {
		if (thread_attach(thread))
			return thread;
		pthread_setspecific(exit_key, NULL);
	}
	if (thread->ledger)
		pmci_ledger_free(thread->ledger);
	thread_free(thread);
	return NULL;
}

/* On success pmci_thread is ready. */
int pmci_thread_set_up(void)
{
	struct thread *thread = pmci_thread_if_any();
	int ret = thread ? 0 : pmci_regions_set_up(NULL), saved_errno = errno;
	uintptr_t outer;

	if (thread || ret)
		return ret;
	outer = pmci_regions_enter();
	if (pmci_thread == &pmci_no_thread)
		thread = thread_new();
	else if (thread_attach(pmci_thread))
		thread = pmci_thread;
	if (thread)
		pmci_thread = thread;
	pmci_regions_leave(outer);
	errno = saved_errno;
	if (!thread)
		return pmci_regions_note_failure(pmci_fail_no_memory());
	if ((regions->ctl.flags & PMC_CONTROL_SUBTRACT) &&
	    !thread->calibrated[DOOR_NAME]) {
		pmci_thread_calibrate(thread, DOOR_NAME, pmc_region_begin,
				      pmc_region_end);
		pmci_thread_calibrate(thread, DOOR_LENGTH, pmc_region_begin_n,
				      pmc_region_end_n);
	}
	return 0;
}

/* After the program's own atexit() handlers and destructors. */
static __attribute__((destructor(101))) void at_exit(void)
{
	pmci_regions_at_exit();
}
