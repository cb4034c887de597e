/* SPDX-License-Identifier: MIT */
/*
 * Converts ticks of the time-stamp counter to nanoseconds, for the times of
 * counters and regions.  The library uses it, and so do the commands that read a
 * region's ticks.
 */
#ifndef PMCDEV_SUPPORT_CLOCK_H
#define PMCDEV_SUPPORT_CLOCK_H

#include "support/base.h"

/*
 * Call it once, early and before any conversion.  The rate of ticks is measured
 * from this moment on, so the earlier it is, the more exact the rate.
 */
void pmcs_clock_init(void);

/* Converts a length of time.  A negative one gives 0.  Any thread may call it. */
uint64_t pmcs_nanoseconds(uint64_t ticks);

/* The reverse. */
uint64_t pmcs_ticks(uint64_t nanoseconds);

/* Measures the ticks in a second, to the nearest million.  It sleeps for 5 ms. */
uint64_t pmcs_ticks_per_second(void);

#endif /* PMCDEV_SUPPORT_CLOCK_H */
