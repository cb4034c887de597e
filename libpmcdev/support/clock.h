/* SPDX-License-Identifier: MIT */
/* From ticks of the time-stamp counter to nanoseconds. */
#ifndef PMCDEV_SUPPORT_CLOCK_H
#define PMCDEV_SUPPORT_CLOCK_H

#include "support/base.h"

/* Call it once, early: the rate is measured from then on. */
void pmcs_clock_init(void);
uint64_t pmcs_nanoseconds(uint64_t ticks);

#endif /* PMCDEV_SUPPORT_CLOCK_H */
