/* SPDX-License-Identifier: MIT */
/*
 * Who has perf's events open on the cores' counters, and so keeps leases from
 * being granted.  The message for such a refusal names them, and so does pmcdev
 * info.
 */
#ifndef PMCDEV_SUPPORT_PERF_USERS_H
#define PMCDEV_SUPPORT_PERF_USERS_H

#include "support/base.h"

/*
 * Returns the number of processes through which perf has the PMU, and names the
 * first few in @text, as in "pid 12 (perf) and 3 more".
 */
unsigned int pmcs_perf_users(char *text, size_t size);

#endif /* PMCDEV_SUPPORT_PERF_USERS_H */
