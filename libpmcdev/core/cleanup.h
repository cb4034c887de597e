/* SPDX-License-Identifier: MIT */
/*
 * Tidying up when a thread ends, and when the library does.  The layers above
 * register a function once they have something to tidy, so a static program links
 * none of a layer that it does not use.
 */
#ifndef PMCDEV_CORE_CLEANUP_H
#define PMCDEV_CORE_CLEANUP_H

#include "support/base.h"

/* dlopen() has little room for this model, so keep such variables small. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Cleanups run in this order, and may find nothing to do. */
enum cleanup {
	CLEANUP_REPORT, /* at exit, or when a plug-in is unloaded */
	CLEANUP_THREAD_REGIONS, /* when a thread ends, or unloads a plug-in */
	CLEANUP_THREAD_VIEWS,
	CLEANUP_THREAD_ERROR,
	CLEANUP_LEDGERS, /* when a plug-in is unloaded */
	CLEANUP_HANDLES,
	NR_CLEANUPS,
};

/* Always pass the same @cleanup for one @which. */
void pmci_on_unload(enum cleanup which, void (*cleanup)(void));
/* The same, and for the calling thread's end.  False if that cannot be arranged. */
bool pmci_on_thread_exit(enum cleanup which, void (*cleanup)(void));
/*
 * An unload skips all cleanups but the report unless @is_idle says that the lock
 * which they take is free.
 */
void pmci_unload_only_if(bool (*is_idle)(void));

/* False in the program itself, and in libpmcdev.so, which stays once loaded. */
bool pmci_can_be_unloaded(void);

/* For CLEANUP_REPORT: what exit() was given, or -1 if that is not known. */
extern int pmci_exit_status;

#endif /* PMCDEV_CORE_CLEANUP_H */
