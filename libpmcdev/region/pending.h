/* SPDX-License-Identifier: MIT */
/*
 * The list of a program's processes whose reports are pending: they have used
 * regions, and not yet reported.  It is in shared memory that forks pass on, so
 * whichever process reports next can tell of those that died without a report.
 * Only output.c uses it.
 *
 * Within a process, one thread at a time may call these.  If there is no list, they
 * do nothing.  Only pmci_pending_take_dead() calls malloc().
 */
#ifndef PMCDEV_REGION_PENDING_H
#define PMCDEV_REGION_PENDING_H

#include "support/output/report_file.h"

/*
 * Creates the list, unless this process has one.  Only children that are forked
 * after this share it.
 */
void pmci_pending_init(void);

/*
 * Lists this process, with the @place of its placeholder.  If the list is full,
 * only the placeholder will show that the process's report is missing.
 */
void pmci_pending_add(const struct place_in_file *place);

/* Takes this process off the list, once it has reported. */
void pmci_pending_remove(void);

/*
 * Takes the processes that have died off the list, and returns their number.  It
 * leaves those whose placeholder is in another file than @own is.  Sets *@places to
 * an array of the places of their placeholders, or NULL; the caller frees it.
 */
size_t pmci_pending_take_dead(const struct place_in_file *own,
			      struct place_in_file **places);

/* Unmaps the list from this process. */
void pmci_pending_free(void);

#endif /* PMCDEV_REGION_PENDING_H */
