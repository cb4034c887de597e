/* SPDX-License-Identifier: MIT */
/*
 * The spellings that PAPI and libpfm4 have for perf's generic events, such as
 * perf::TASK-CLOCK and PERF_COUNT_HW_CACHE_L1D:READ:MISS.  The library takes them for
 * its presets, and the commands for their software events.
 */
#ifndef PMCDEV_SUPPORT_GENERIC_H
#define PMCDEV_SUPPORT_GENERIC_H

#include "support/base.h"

/* Whether @name begins as such a spelling does, in any letter case. */
bool pmcs_is_generic_spelling(const char *name);

/*
 * If @name, which is in lower case, is such a spelling, makes it perf's own name for
 * the event and returns true.  Whether there is such an event is not checked.
 */
bool pmcs_respell_generic(char name[PMC_NAME_SIZE]);

#endif /* PMCDEV_SUPPORT_GENERIC_H */
