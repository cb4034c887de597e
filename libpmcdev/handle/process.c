// SPDX-License-Identifier: MIT
/*
 * What the library keeps for the whole process: its two mutexes and the list of
 * open handles.  This file also deals with the handles at a fork, and when a
 * plug-in that contains the library is unloaded.  handle.h describes each call.
 */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "core/cleanup.h"
#include "core/error.h"
#include "handle/handle.h"
#include "support/clock.h"

/*
 * This is in a page that the kernel zeroes in a forked child, even if the fork ran
 * no atfork handlers.  That frees the locks, empties the list, and resets the
 * epoch, so that no inherited handle counts as the child's own.
 */
static struct process {
	pthread_mutex_t regions_lock;
	/* The handles lock, which guards @handles. */
	pthread_mutex_t lock;
	/* 0 until pmci_process_epoch() is first called in this process. */
	_Atomic uint64_t epoch;
	LIST_HEAD(, pmc_handle) handles;
} *process;

/* A child inherits this, so its epoch differs from those of its ancestors. */
static _Atomic uint64_t last_epoch;

/* The parent's list of handles, saved for the child, whose own is wiped. */
static THREAD_LOCAL pmc_t *forked_handles;

void pmci_handles_lock(void)
{
	pthread_mutex_lock(&process->lock);
}

void pmci_handles_unlock(void)
{
	pthread_mutex_unlock(&process->lock);
}

/*
 * Whether the handles lock is free.  If a signal handler calls exit() while its
 * thread holds the lock, cleanups that waited for it would wait for ever.
 */
static bool is_idle(void)
{
	return !process || (!pthread_mutex_trylock(&process->lock) &&
			    !pthread_mutex_unlock(&process->lock));
}

void pmci_regions_lock(void)
{
	pthread_mutex_lock(&process->regions_lock);
}

void pmci_regions_unlock(void)
{
	pthread_mutex_unlock(&process->regions_lock);
}

static void before_fork(void)
{
	pmci_handles_lock();
	forked_handles = LIST_FIRST(&process->handles);
}

/*
 * Closes the inherited descriptors.  The child cannot use them, and they would keep
 * the module loaded.
 */
static void in_child(void)
{
	for (pmc_t *pmc = forked_handles; pmc; pmc = LIST_NEXT(pmc, link))
		pmci_descriptor_close(pmc);
}

static void at_unload(void)
{
	pmci_handles_lock();
	for (pmc_t *pmc = pmci_process_handles(); pmc;
	     pmc = LIST_NEXT(pmc, link)) {
		pmci_descriptor_release(pmc);
		pmci_descriptor_close(pmc);
	}
	pmci_handles_unlock();
}

static void create_process(void)
{
	void *page = mmap(NULL, sizeof(*process), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return;
	pmci_unload_only_if(is_idle);
	process = page;
	pmcs_clock_init();
	if (madvise(page, sizeof(*process), MADV_WIPEONFORK) ||
	    pthread_atfork(before_fork, pmci_handles_unlock, in_child)) {
		process = NULL;
		munmap(page, sizeof(*process));
	}
}

int pmci_process_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, create_process);
	if (process)
		return 0;
	return pmci_fail_literal(
		ENOMEM,
		"cannot set up a page that fork wipes; free some memory, and allow madvise()");
}

uint64_t pmci_process_epoch(void)
{
	uint64_t unset = 0;

	if (!process->epoch)
		atomic_compare_exchange_strong(&process->epoch, &unset,
					       ++last_epoch);
	return process->epoch;
}

pmc_t *pmci_process_handles(void)
{
	return LIST_FIRST(&process->handles);
}

static pmc_t *find_by_descriptor(int fd)
{
	pmc_t *pmc = pmci_process_handles();

	while (pmc && pmc->fd != fd)
		pmc = LIST_NEXT(pmc, link);
	return pmc;
}

void pmci_process_add(pmc_t *pmc)
{
	pmc_t *earlier = find_by_descriptor(pmc->fd);

	/*
	 * If an earlier handle has the same number, the program has closed its
	 * descriptor.  The two marks may be equal, so make that handle forget the
	 * number.
	 */
	if (earlier)
		earlier->fd = -1;
	pmc->epoch = pmci_process_epoch();
	LIST_INSERT_HEAD(&process->handles, pmc, link);
	pmci_on_unload(CLEANUP_HANDLES, at_unload);
}

void pmci_process_close_unlisted(pmc_t *pmc)
{
	if (!find_by_descriptor(pmc->fd))
		pmci_descriptor_close(pmc);
}

void pmci_process_remove(pmc_t *pmc)
{
	LIST_REMOVE(pmc, link);
}

bool pmci_process_owns(const pmc_t *pmc)
{
	return pmc->epoch == process->epoch;
}

int pmci_check_handle(const pmc_t *pmc)
{
	if (!pmc)
		return pmci_fail_no_handle();
	if (pmci_process_owns(pmc))
		return 0;
	return pmci_fail_literal(
		ECHILD,
		"the handle was opened before a fork, and counts only the parent; call pmc_open() in the child");
}
