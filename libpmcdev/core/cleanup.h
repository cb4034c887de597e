/* SPDX-License-Identifier: MIT */
/*
 * Cleaning up when a thread ends, when the process exits, and when a plug-in that
 * contains the library is unloaded.  The layers above register a function once they
 * have something to clean up.  This file never calls them by name, so a static
 * program links none of a layer that it does not use.
 */
#ifndef PMCDEV_CORE_CLEANUP_H
#define PMCDEV_CORE_CLEANUP_H

#include "support/base.h"

/*
 * A thread-local variable that is reached without a function call.  A library that
 * is loaded by dlopen() gets little room for these, so keep them small.
 */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Cleanups run in this order, and must cope with having nothing to do. */
enum cleanup {
	/* Runs at exit, or when a plug-in is unloaded. */
	CLEANUP_REPORT,
	/* These three run on a thread that ends, or that unloads a plug-in. */
	CLEANUP_THREAD_REGIONS,
	CLEANUP_THREAD_READERS,
	CLEANUP_THREAD_ERROR,
	/* These two run only when a plug-in is unloaded. */
	CLEANUP_STORES,
	CLEANUP_HANDLES,
	NR_CLEANUPS,
};

/*
 * Registers @cleanup to run at the time that @which stands for.  Always pass the
 * same function for one @which.  Takes no lock, and allocates nothing.
 */
void pmci_on_unload(enum cleanup which, void (*cleanup)(void));

/*
 * Registers @cleanup in the same way, and has the CLEANUP_THREAD_* functions run
 * when the calling thread ends.  Returns false if that cannot be arranged.
 */
bool pmci_on_thread_exit(enum cleanup which, void (*cleanup)(void));

/*
 * Registers a test that is made when a plug-in is unloaded.  If @is_idle returns
 * false, every cleanup but the report is skipped.  handle/process.c makes it false
 * while the handles lock is held, since the cleanups might wait for that for ever.
 */
void pmci_unload_only_if(bool (*is_idle)(void));

/*
 * Whether this copy of the library is in a plug-in that dlclose() can unload.  It
 * is false in the program itself, and in libpmcdev.so, which stays once loaded.
 */
bool pmci_can_be_unloaded(void);

/* For CLEANUP_REPORT: what exit() was given, or -1 if that is not known. */
extern int pmci_exit_status;

#endif /* PMCDEV_CORE_CLEANUP_H */
