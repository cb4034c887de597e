/* SPDX-License-Identifier: GPL-2.0 */
/* Opens /dev/pmc, and asks it what needs no lease. Each call dies if it fails. */
#ifndef TOOLS_LIB_DEVICE_H
#define TOOLS_LIB_DEVICE_H

#include "support/base.h"

/* Returns a descriptor to close. A failure is explained by diagnosis/. */
int must_open_device(void);
/* Does the same, and fills in @info. */
int open_device(struct pmc_info *info);
/* Returns the *@count leases that are in force, in an array to free. */
struct pmc_lease_info *list_leases(int fd, size_t *count);

#endif /* TOOLS_LIB_DEVICE_H */
