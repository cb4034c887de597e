// SPDX-License-Identifier: MIT
/*
 * Running the cleanups that the other layers register; cleanup.h describes each
 * call.  The C library calls in here, through a thread key's destructor and through
 * the library's own destructor.
 *
 * A plug-in that is linked with libpmcdev.a can be unloaded while the process and
 * its threads go on.  Nothing may then point into its code, and its lease must end,
 * or the next plug-in would find the counters taken.
 */
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>

#include "core/cleanup.h"

/* The linker defines both.  A static program has no dynamic section. */
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));
#pragma weak _DYNAMIC

/* These need no lock, since each is only ever set to one function. */
static void (*_Atomic cleanups[NR_CLEANUPS])(void);

static bool (*_Atomic may_clean_up)(void);

int pmci_exit_status = -1;
/*
 * Whether our on_exit() handler would run.  It would not if dlmopen() has given us
 * a C library of our own, whose exit() is never called.
 */
static bool sees_exit;

static pthread_key_t thread_key;
static _Atomic bool has_key;

/*
 * Each thread holds this for reading while it runs the key's destructor, so that an
 * unload can wait until no thread is in our code.
 */
static pthread_rwlock_t exiting = PTHREAD_RWLOCK_INITIALIZER;

static void run(enum cleanup first, enum cleanup last)
{
	for (enum cleanup i = first; i <= last; i++)
		if (cleanups[i])
			cleanups[i]();
}

static void at_thread_exit(void *unused __attribute__((unused)))
{
	pthread_rwlock_rdlock(&exiting);
	run(CLEANUP_THREAD_REGIONS, CLEANUP_THREAD_ERROR);
	pthread_rwlock_unlock(&exiting);
}

static void create_key(void)
{
	has_key = !pthread_key_create(&thread_key, at_thread_exit);
}

void pmci_on_unload(enum cleanup which, void (*cleanup)(void))
{
	cleanups[which] = cleanup;
}

bool pmci_on_thread_exit(enum cleanup which, void (*cleanup)(void))
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	cleanups[which] = cleanup;
	pthread_once(&once, create_key);
	return has_key && !pthread_setspecific(thread_key, &thread_key);
}

void pmci_unload_only_if(bool (*is_idle)(void))
{
	may_clean_up = is_idle;
}

bool pmci_can_be_unloaded(void)
{
	/* If our program headers are the program's, we are linked into it. */
	if ((uintptr_t)&__ehdr_start + __ehdr_start.e_phoff ==
	    getauxval(AT_PHDR))
		return false;
	for (const Elf64_Dyn *entry = _DYNAMIC; entry && entry->d_tag; entry++)
		if (entry->d_tag == DT_FLAGS_1)
			return !(entry->d_un.d_val & DF_1_NODELETE);
	return true;
}

/*
 * Returns false if threads are still running their cleanups after a second.  The
 * wait is limited because a forked child may inherit the lock held, without the
 * threads that would release it.
 */
static bool wait_for_exiting_threads(void)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec++;
	return !pthread_rwlock_timedwrlock(&exiting, &deadline) &&
	       !pthread_rwlock_unlock(&exiting);
}

/*
 * A callback that stops at the first object in our namespace of the loader.  That
 * is the program, unless dlmopen() loaded us.
 */
static int is_the_program(struct dl_phdr_info *object, size_t size, void *data)
{
	(void)size, (void)data;
	return (uintptr_t)object->dlpi_phdr == getauxval(AT_PHDR) ? 1 : -1;
}

static __attribute__((constructor(101))) void at_start(void)
{
	sees_exit = dl_iterate_phdr(is_the_program, NULL) > 0;
}

static void after_destructors(int status, void *unused __attribute__((unused)))
{
	pmci_exit_status = status & 0xff;
	run(CLEANUP_REPORT, CLEANUP_REPORT);
}

/*
 * If the library cannot be unloaded, the process is in exit().  The report is then
 * left to a handler, since one that is added now runs after every library's
 * destructors, and is told the exit status.
 *
 * In a plug-in we cannot tell dlclose() from exit(), during which other threads may
 * still be reading.  So the cleanups free no memory that those threads use.
 */
static __attribute__((destructor(101))) void at_end(void)
{
	bool stays = !pmci_can_be_unloaded();

	if (!stays || !sees_exit || on_exit(after_destructors, NULL))
		run(CLEANUP_REPORT, CLEANUP_REPORT);
	if (stays)
		return;
	if (has_key) {
		has_key = false;
		pthread_key_delete(thread_key);
	}
	if (wait_for_exiting_threads() && (!may_clean_up || may_clean_up()))
		run(CLEANUP_THREAD_REGIONS, CLEANUP_HANDLES);
}
