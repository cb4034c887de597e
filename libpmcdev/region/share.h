/* SPDX-License-Identifier: MIT */
/*
 * Keeping the totals in memory that "pmcdev stat --regions" can read, so that they
 * survive however the process ends.  support/totals.h has the protocol and the
 * layout.  output.c starts the sharing, and store.c allocates totals from it.
 *
 * Nothing here calls malloc().  The caller holds the regions lock, except where it
 * says otherwise.
 */
#ifndef PMCDEV_REGION_SHARE_H
#define PMCDEV_REGION_SHARE_H

#include "region/store.h"

/*
 * Forgets the shared memory without unmapping it, as a forked child must, since it
 * does not inherit the mappings.
 */
void pmci_share_forget(void);

/*
 * Creates the shared memory and sends it to the command, before any thread has a
 * store.  @preface is a JSON report with no counts, which the command completes.
 * If anything fails, nothing is shared, and the report goes to PMC_OUTPUT.
 */
void pmci_share_start(const char *preface);

/*
 * Returns the head of the shared memory, or NULL if totals are not shared.  A
 * thread that has a store needs no lock to ask, but does to write there.
 */
struct shared_head *pmci_share_head(void);

/* Whether the command wants to hear of each begin and end.  Needs no lock. */
bool pmci_share_announces(void);

/*
 * If so, tells it of this one, and waits until it has read the sockets' counters.
 * Takes the regions lock if need be, and keeps errno.
 */
void pmci_share_announce(enum mark mark, enum kind kind,
			 const struct region *region);

/*
 * Returns zeroed totals for @region, in a shared record that also has its name, or
 * NULL if there is no room.  The store's own thread calls it without the regions
 * lock, which it takes if it needs another block.
 */
struct totals *pmci_share_totals(struct store *store, enum kind kind,
				 const struct region *region);

/*
 * Frees the shared blocks of @store for reuse, so the command no longer sees its
 * totals.  That is for a store that has been added to another.
 */
void pmci_share_release(struct store *store);

/*
 * Unmaps the shared blocks of @store, but leaves its totals for the command to
 * read.  The caller must then clear @store->shared_blocks.
 */
void pmci_share_unmap(struct store *store);

/* Unmaps the rest of the shared memory.  No store may still have blocks of it. */
void pmci_share_stop(void);

#endif /* PMCDEV_REGION_SHARE_H */
