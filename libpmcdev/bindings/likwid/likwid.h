/* SPDX-License-Identifier: MIT */
/*
 * LIKWID's marker functions, as pmcdev's regions. Nothing else of LIKWID is
 * here. Only "pkg-config pmcdev-likwid" puts this file on the path.
 */
#ifndef PMCDEV_LIKWID_H
#define PMCDEV_LIKWID_H

#include <pmcdev.h>

#include "likwid-marker.h"

static __inline__ void likwid_markerInit(void)
{
	pmc_region_init(NULL);
}

static __inline__ void likwid_markerThreadInit(void)
{
}

/* Regions count all their events all the time. */
static __inline__ void likwid_markerNextGroup(void)
{
}

static __inline__ void likwid_markerClose(void)
{
	pmc_region_finish();
}

static __inline__ int likwid_markerRegisterRegion(const char *tag)
{
	(void)tag;
	return 0;
}

static __inline__ int likwid_markerStartRegion(const char *tag)
{
	return pmc_region_begin(tag);
}

static __inline__ int likwid_markerStopRegion(const char *tag)
{
	return pmc_region_end(tag);
}

static __inline__ int likwid_markerResetRegion(const char *tag)
{
	return pmc_region_reset(tag);
}

/* *@nr_events is the room in @events, and then the number of exact counts. */
static __inline__ void likwid_markerGetRegion(const char *tag, int *nr_events,
					      double *events, double *seconds,
					      int *calls)
{
	pmc_counter_t counter;
	int found = !pmc_region_read(tag, 0, &counter);
	int count = 0;

	if (seconds)
		*seconds = found ? (double)pmc_counter_time(&counter) / 1e9 : 0;
	if (calls)
		*calls = found ? (int)pmc_counter_calls(&counter) : 0;
	if (!nr_events)
		return;
	if (found && events && !pmc_counter_status(&counter))
		for (; count < *nr_events &&
		       count < (int)pmc_counter_events(&counter);
		     count++)
			events[count] = (double)pmc_count(&counter,
							  (unsigned int)count);
	*nr_events = count;
}

#endif /* PMCDEV_LIKWID_H */
