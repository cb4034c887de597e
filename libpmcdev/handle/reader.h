/* SPDX-License-Identifier: MIT */
/*
 * A reader is what one thread needs to read the counts of one handle.  pmc_read()
 * creates one at a thread's first read, and regions keep their own.
 *
 * It takes two adjacent pages.  The first holds the struct reader, and the second
 * is the module's page for that thread, struct pmc_page.  So read.S reaches both
 * from one thread-local pointer.
 *
 * In a forked child the kernel zeroes the first page, and leaves the second
 * unmapped.  A zeroed reader matches no handle and looks closed, so the child takes
 * the slow path and never touches the missing page.
 */
#ifndef PMCDEV_HANDLE_READER_H
#define PMCDEV_HANDLE_READER_H

#include "handle/control.h"
#include "handle/handle.h"
#include "handle/layout.h"
#include "support/totals.h"

/*
 * Only its own thread reads through a reader, points it at an event set, or frees
 * it.  Any thread may clear its keys or close it, under the handles lock.  read.S
 * depends on the offsets of the members down to @no_status; see layout.h.
 */
struct reader {
	/*
	 * The complement of the handle's address while pmc_read() may take its fast
	 * path, and otherwise 0.  It is the complement so that a cleared key does
	 * not match a NULL handle.
	 */
	_Atomic uintptr_t key;
	/* The same, but set only if the event set is exactly slots 0 to 3. */
	_Atomic uintptr_t key_four;
	const void *entry; /* where to enter read.S for this number of terms */
	const struct pmc_slot *slots; /* the set's, in the module's page */

	/* The first 16 bytes of each pmc_data_t, which read.S copies in one move. */
	uint64_t signature;
	uint32_t origin; /* new for each reader, and after each selection */
	uint32_t no_status; /* always 0 */

	struct span terms; /* the set's, among the events of the lease */
	uint32_t selections; /* the handle's, when the set was last looked up */
	bool mapped; /* the module's page is there */
	bool by_rdpmc; /* it is, and the right to use rdpmc has not been lost */
	pmc_t *_Atomic handle; /* NULL once closed */
	struct reader *next; /* in the thread's own list, which has no lock */
	LIST_ENTRY(reader) link; /* in the handle's, under the handles lock */
};

/* Returns the module's page, which exists only if @reader->mapped. */
static inline struct pmc_page *reader_page(const struct reader *reader)
{
	return (struct pmc_page *)((char *)reader + READER_PAGE);
}

/*
 * Closes every thread's reader of @pmc, and frees the calling thread's.  Each other
 * thread frees its own when it next creates a reader, or exits.  Under the handles
 * lock.
 */
void pmci_readers_close(pmc_t *pmc);

/*
 * Clears the keys of every reader of @pmc, so that each thread's next read takes
 * the slow path and notices a change of set.  Under the handles lock.
 */
void pmci_readers_invalidate(pmc_t *pmc);

/*
 * Returns a new reader of set 0 for the calling thread, or NULL if memory is short.
 * pmc_read() does not know of it, and the caller frees it with pmci_reader_free().
 * If @pmc is NULL the reader gives only the time, but a fork still shows by zeroing
 * its key and origin.  Under the handles lock.  Does not call malloc().
 */
struct reader *pmci_reader_open(pmc_t *pmc);

/* Closes @reader if it is still open, and frees it.  Under the handles lock. */
void pmci_reader_free(struct reader *reader);

/*
 * Reads the time and the calling thread's counts, by rdpmc or by ioctl.  Returns 0
 * or a negative errno; a failure marks @data incomplete, and leaves its counts as
 * they were.  Takes no lock, and is safe in a signal handler as long as it
 * succeeds.
 */
int pmci_reader_read(const struct reader *reader, pmc_data_t *data);

/*
 * Reads one row of the lease by ioctl: the calling thread's if @scope is
 * PMC_READ_THREAD, or the process's if it is PMC_READ_TOTAL.  Returns 0 or a
 * negative errno.  Takes no lock.
 */
int pmci_read_record(const pmc_t *pmc, uint32_t scope,
		     struct lease_record *record);

/* The last three are only for read.S and reader.c, and return as pmc_read() does. */

/*
 * pmc_read() jumps here unless the key of the thread's current reader matches @pmc.
 * Takes the handles lock if the thread has no reader of @pmc yet, or the set has
 * changed.
 */
int pmci_read_slow(pmc_t *pmc, pmc_data_t *data);

/*
 * pmc_read() jumps here when the module's page shows PMC_STATUS_NO_RDPMC.  This
 * read and all later ones through @reader use the ioctl.
 */
int pmci_read_denied(struct reader *reader, pmc_data_t *data);

/* Reads by rdpmc without looking at the keys.  @reader->by_rdpmc must be set. */
int pmci_read_page(const struct reader *reader, pmc_data_t *data);

#endif /* PMCDEV_HANDLE_READER_H */
