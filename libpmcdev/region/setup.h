/* SPDX-License-Identifier: MIT */
/*
 * What all the threads' regions share: the settings, the lease and the list of
 * stores, with the regions lock that guards them.  Nearly every file of this folder
 * uses it.  region.c has a guide to the folder, and handle/handle.h the lock order.
 */
#ifndef PMCDEV_REGION_SETUP_H
#define PMCDEV_REGION_SETUP_H

#include <limits.h>

#include "core/cleanup.h"
#include "support/totals.h"

/* The user's settings, less the events and metrics that this CPU lacks. */
struct filtered_settings {
	pmc_control_t ctl; /* what the lease is taken for */
	/*
	 * A bit for each event that was left out, by its number in the first set
	 * that the user asked for.
	 */
	uint32_t absent;
	/* The metrics that were left out, separated by commas. */
	char absent_metrics[sizeof(((pmc_control_t *)0)->metrics)];
	char why[2 * PMC_MESSAGE_SIZE]; /* the reasons, as a note */
};

/*
 * The regions lock guards every member.  Those down to @blank change only while
 * regions are being set up, so a thread that has seen pmci_regions_are_set_up()
 * reads them without it.
 */
struct regions {
	/*
	 * pmci_process_epoch() of the process that set regions up, or 0 if none
	 * has.
	 */
	_Atomic uint64_t epoch;
	bool has_asked; /* @asked has been filled in */
	pmc_control_t asked; /* the settings as the user gave them */
	struct filtered_settings filtered;
	pmc_t *pmc; /* NULL if regions keep times only */
	int error; /* the positive errno of why there is no @pmc, or 0 */
	char why[PMC_MESSAGE_SIZE]; /* the message for @error */
	/* The working directory at the set-up, for an output with a relative name. */
	char directory[PATH_MAX];
	struct scheme scheme;
	/*
	 * Two counters with no totals.  @counted has the events of the lease's
	 * first set.  @blank has the absent events and metrics too, and is copied
	 * to make each counter that the user sees.
	 */
	pmc_counter_t counted;
	pmc_counter_t blank;

	/*
	 * The list of stores, and its end.  Only the first so many threads to exit
	 * keep their own stores; later ones are added to @merged, which is on the
	 * list too.
	 */
	struct store *stores, **tail, *merged;
	/*
	 * The threads that have used regions, and the exited ones that kept a
	 * store.
	 */
	unsigned int nr_threads, nr_kept;
	struct failures failures;
	/* A note for the report, if reading the counts failed or is slow. */
	char trouble[PMC_MESSAGE_SIZE];
};

extern struct regions pmci_regions;

/*
 * While the thread is in library code that must not be entered twice, the address
 * of the stack frame in which that began, and otherwise 0.  The hooks in
 * functions.c then ignore calls from an instrumented signal handler or allocator.
 */
extern THREAD_LOCAL volatile uintptr_t pmci_library_frame;

/* setup.c */

/*
 * Takes the regions lock, holds off cancellation, and sets pmci_library_frame.
 * Calls may nest, so a signal handler may call exit() while its thread has the
 * lock.  pmci_process_init() must have succeeded.
 *
 * Returns the earlier pmci_library_frame, which is not 0 if the thread was in the
 * library already.  Pass that to pmci_regions_leave(), which undoes all this.
 */
uintptr_t pmci_regions_enter(void);
void pmci_regions_leave(uintptr_t outer);

/*
 * Sets regions up for this process, unless that is done: reads the settings from
 * @ctl, or from the environment if it is NULL, and takes the lease.  Having no
 * lease is not a failure.  Keeps errno.  The set-up takes both locks and calls
 * malloc().
 *
 * Returns 0, -ENOMEM if not even times can be kept, -EALREADY if @ctl comes after
 * the settings were decided, or -EDEADLK if the thread is already setting up or
 * holds the regions lock.
 */
int pmci_regions_set_up(const pmc_control_t *ctl);

/*
 * Whether this very process has set them up, and not only its parent.  Takes no
 * lock.
 */
bool pmci_regions_are_set_up(void);

/*
 * Counts a begin or end that failed, and keeps the first one's pmc_error().  The
 * report shows both, since few programs check.  Returns @ret.  Takes the regions
 * lock.
 */
int pmci_regions_note_failure(int ret);

/*
 * Notes for the report that the calling thread could not read its counts, for the
 * reason in pmc_error().  Takes the regions lock.
 */
void pmci_regions_note_trouble(void);

/*
 * Call this after opening a reader.  If mapping the module's page has timed out, it
 * notes for the report that reads are slower.  Under both locks.
 */
void pmci_regions_note_reader(void);

/* filter.c */

/*
 * Returns @asked less what this CPU lacks, for the caller to free(), or NULL if
 * memory is short.  The caller must hold no lock of ours: looking up a name may
 * load libpfm4, and the thread that has the loader's lock may be in a constructor
 * that is beginning a region.
 */
struct filtered_settings *pmci_filter_settings(const pmc_control_t *asked);

/*
 * Fills in @regions->counted and @regions->blank, and which sums each region has,
 * once the lease has been granted or refused.  Under the regions lock.
 */
void pmci_make_blank_counters(struct regions *regions);

#endif /* PMCDEV_REGION_SETUP_H */
