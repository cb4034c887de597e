/* SPDX-License-Identifier: MIT */
/*
 * Regions that cover the whole process, and the advice to use one.  The caller of
 * each function here holds the regions lock.
 */
#ifndef PMCDEV_REGION_WHOLE_H
#define PMCDEV_REGION_WHOLE_H

#include "region/store.h"

/* whole.c */

/*
 * Forgets the stores of these regions without freeing them, and frees the rest.
 * That is for a forked child, and for when all stores have been freed.
 */
void pmci_whole_forget(void);

/* Returns the whole-process region of that name, or NULL. */
struct region *pmci_whole_find(const char *name);

/*
 * Zeroes one of them, with its threads' shares.  Returns false, and changes nothing,
 * if it is open.
 */
bool pmci_whole_reset(struct region *region);

/* advice.c */

/* Call these when regions are set up, and when a thread gets or leaves its store. */
void pmci_advice_set_up(void);
void pmci_advice_attach(struct store *store);
void pmci_advice_detach(struct store *store);

/*
 * Writes a note for the report to @text if the longest plain region misses much of
 * the process's work, and otherwise makes @text empty.
 */
void pmci_advice_write(char text[PMC_MESSAGE_SIZE]);

#endif /* PMCDEV_REGION_WHOLE_H */
