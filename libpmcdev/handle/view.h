/* SPDX-License-Identifier: MIT */
/*
 * A view is one thread's access to one handle: a page of the library's,
 * followed by the module's page for that thread. read.S reaches both from one
 * thread-local pointer.
 *
 * The kernel zeroes the first page in a forked child, and gives it no second.
 * A zeroed view matches no handle and reads as closed, so the child takes the
 * slow path and never touches what is missing.
 */
#ifndef PMCDEV_VIEW_H
#define PMCDEV_VIEW_H

#include "handle/control.h"
#include "handle/handle.h"
#include "handle/layout.h"
#include "support/totals.h"

/*
 * Only its own thread aims a view at a set, or frees it. Any thread may clear
 * its keys or close it, under the lock.
 */
struct view {
	/* ~handle while rdpmc may go ahead, so that 0 is not NULL's key. */
	_Atomic uintptr_t key;
	_Atomic uintptr_t key_four; /* the same, if the set is slots 0 to 3 */
	const void *entry; /* into read.S, by the number of terms */
	const struct pmc_slot *slots;

	/* How each reading begins. */
	uint64_t signature;
	uint32_t origin; /* new for each view, and each selection */
	uint32_t no_status;

	struct span terms;
	uint32_t selections; /* the handle's, when it was aimed */
	bool mapped;
	bool by_rdpmc; /* mapped, and the right has not been taken away */
	pmc_t *_Atomic handle; /* NULL once closed */
	struct view *next; /* of this thread */
	LIST_ENTRY(view) link; /* of this handle */
};

static inline struct pmc_page *view_page(const struct view *view)
{
	return (struct pmc_page *)((char *)view + VIEW_PAGE);
}

/* The caller of these holds the lock. */
void pmci_views_close(pmc_t *pmc);
void pmci_views_interrupt(pmc_t *pmc);

/*
 * A view of set 0 that pmc_read() does not know of. Without @pmc it reads the
 * time alone, and still shows a fork.
 */
struct view *pmci_view_open(pmc_t *pmc);
void pmci_view_free(struct view *view);

int pmci_view_read(const struct view *view, pmc_data_t *data);
int pmci_read_record(const pmc_t *pmc, uint32_t scope,
		     struct lease_record *record);

/* These three are between read.S and view.c. */
int pmci_read_slow(pmc_t *pmc, pmc_data_t *data);
int pmci_read_denied(struct view *view, pmc_data_t *data);
int pmci_read_page(const struct view *view, pmc_data_t *data);

#endif /* PMCDEV_VIEW_H */
