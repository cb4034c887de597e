/* SPDX-License-Identifier: MIT */
/*
 * Who has perf's events open on the cores' counters, and which counters the module
 * has given them.  If they came before the module took the PMU, no lease can be
 * granted.  The message for such a refusal names them, and so does pmcdev info.
 */
#ifndef PMCDEV_SUPPORT_PERF_USERS_H
#define PMCDEV_SUPPORT_PERF_USERS_H

#include "support/base.h"

/*
 * Returns the number of processes that have such events, and names the
 * first few in @text, as in "pid 12 (perf) and 3 more".
 */
unsigned int pmcs_perf_users(char *text, size_t size);

/* What perf holds while the module serves it.  The masks are by type of core. */
struct pmcs_perf_lease {
	unsigned int
		nr_events; /* without the watchdog's and inherited copies */
	__u64 counters[PMC_MAX_CORE_TYPES];
	__u64 watchdog[PMC_MAX_CORE_TYPES]; /* 0 if it is off or paused */
};

/* Returns false, with @lease all zeros, unless the module is serving perf now. */
bool pmcs_perf_lease(struct pmcs_perf_lease *lease);

#endif /* PMCDEV_SUPPORT_PERF_USERS_H */
