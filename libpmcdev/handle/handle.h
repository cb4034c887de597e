/* SPDX-License-Identifier: MIT */
/*
 * A handle, pmc_t, is a lease on the calling process.  The program opens one with
 * pmc_open(), and regions open one for themselves.  This header also has the
 * process's list of handles, and the library's two mutexes.
 *
 * The lock order is:
 *
 *	1. The read-write lock in core/cleanup.c, which a thread holds while it runs
 *	   its cleanups at its exit.
 *	2. The regions lock, which guards what the threads' regions share.  It is
 *	   taken through pmci_regions_enter(); see region/setup.h.
 *	3. The handles lock, which guards the list of handles, the members of each
 *	   that can change, and their readers (see reader.h).  fork() takes it too.
 *
 * The dynamic loader's lock comes before both mutexes, because a constructor may
 * begin a region.  Looking up an event's name may load libpfm4, which takes that
 * lock, so names are first looked up with neither mutex held.
 *
 * Unless it says otherwise, a function here that returns int gives 0, or a negative
 * errno with a message for pmc_error().
 */
#ifndef PMCDEV_HANDLE_HANDLE_H
#define PMCDEV_HANDLE_HANDLE_H

#include <sys/queue.h>

#include "support/base.h"

/*
 * Who uses a handle.  The program and its regions can share one, but two calls of
 * pmc_open() never do.
 */
#define USER_PROGRAM (1U << 0)
#define USER_REGIONS (1U << 1)

/*
 * The members down to @notice are constant once pmci_open() has returned, except
 * @fd, @by_ioctl and @map_timed_out, which change under the handles lock.
 */
struct pmc_handle {
	_Atomic int fd; /* or -1; use it only through pmci_descriptor() */
	int mark; /* identifies its open file; see descriptor.c */
	bool by_ioctl; /* new readers do not try to use rdpmc */
	bool map_timed_out; /* @by_ioctl was set because mmap() timed out */
	bool is_bound; /* its lease has PMC_LEASE_BOUND */
	uint64_t epoch; /* pmci_process_epoch() of the process that opened it */
	uint64_t asked; /* pmci_control_hash() before the lease was taken */
	pmc_control_t ctl; /* the settings, as they were granted */
	char notice[PMC_MESSAGE_SIZE]; /* for pmc_notice() */

	/* Under the handles lock.  The two atomic ones are also read without it. */
	_Atomic uint32_t set; /* the event set that is selected */
	_Atomic uint32_t selections; /* how often another set was selected */
	uint32_t users; /* USER_*; 0 while it is being opened or closed */
	LIST_ENTRY(pmc_handle) link; /* in the process's list */
	LIST_HEAD(, reader) readers;
};

/*
 * descriptor.c.  The program may close a handle's descriptor, and reuse the number.
 * Once the file is marked, none of these touches a file that is not the handle's.
 * They take no lock.
 */

/* Marks the open file of a lease that was just granted, and makes it non-blocking. */
int pmci_descriptor_mark(pmc_t *pmc, uint64_t lease_id);

/*
 * Returns the descriptor.  Fails with -EBADF if the program has closed it, or with
 * the error of fcntl() if a policy forbids that.  Safe in a signal handler.
 */
int pmci_descriptor(const pmc_t *pmc);

/* Ends the lease.  The descriptor stays open, so the counts can still be read. */
void pmci_descriptor_release(const pmc_t *pmc);

/* Closes the descriptor, and sets @pmc->fd to -1. */
void pmci_descriptor_close(pmc_t *pmc);

/* handle.c */

/*
 * Does the work of pmc_open() for @user, which is a USER_*.  If the other kind of
 * user has a handle with the same settings, it shares that one.  Records in @ctl
 * what was granted, and sets *@pmc, to NULL on failure.  The program closes its
 * handle with pmc_close(); regions keep theirs until the library ends.  Takes the
 * handles lock, and calls malloc().
 */
int pmci_open(pmc_control_t *ctl, uint32_t user, pmc_t **pmc);

/* calibrate.c */

/*
 * Measures the cost of a read for each event set, and stores it in @pmc->ctl.
 * Leaves set 0 selected.  The handle must have no users yet.  Takes the handles
 * lock.
 */
int pmci_calibrate_control(pmc_t *pmc);

/*
 * read.S.  The first calls @first(@a) and then @second(@a).  The other calls
 * @first(@a, @b_first) and then @second(@a, @b_second).  Between the two calls they
 * only load the arguments, as optimised code would, so a calibration gives the same
 * result however the library was compiled.
 */
void pmci_call_twice(const void *first, const void *second, const void *a);
void pmci_call_twice_2(const void *first, const void *second, const void *a,
		       uintptr_t b_first, uintptr_t b_second);

/* process.c */

/*
 * Creates the locks and the list of handles, on the first call.  The functions
 * below may be used only once it has succeeded, as it has if any handle exists.
 */
int pmci_process_init(void);

/* Neither lock is recursive, and a forked child finds both free. */
void pmci_handles_lock(void);
void pmci_handles_unlock(void);
void pmci_regions_lock(void);
void pmci_regions_unlock(void);

/*
 * Returns a number, never 0, that differs between this process and those that it
 * was forked from.  State that carries another epoch is inherited.  Takes no lock.
 */
uint64_t pmci_process_epoch(void);

/* Returns the first of the process's handles, or NULL.  Under the handles lock. */
pmc_t *pmci_process_handles(void);

/* Lists a new handle as this process's own.  Under the handles lock. */
void pmci_process_add(pmc_t *pmc);

/* Takes a handle off the list.  Under the handles lock. */
void pmci_process_remove(pmc_t *pmc);

/*
 * Closes the descriptor of a handle that is not on the list, because it was removed
 * or inherited, unless a listed handle now has that number.  Under the handles
 * lock.
 */
void pmci_process_close_unlisted(pmc_t *pmc);

/* Whether this process opened @pmc, and did not inherit it.  Takes no lock. */
bool pmci_process_owns(const pmc_t *pmc);

/*
 * Fails with -EBADF if @pmc is NULL, and with -ECHILD if it was inherited.  Safe in
 * a signal handler.
 */
int pmci_check_handle(const pmc_t *pmc);

#endif /* PMCDEV_HANDLE_HANDLE_H */
