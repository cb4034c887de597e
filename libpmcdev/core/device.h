/* SPDX-License-Identifier: MIT */
/*
 * What the library's other files need of the device, beyond the public calls of
 * <pmcdev/device.h>.  Nothing here takes a lock.
 */
#ifndef PMCDEV_CORE_DEVICE_H
#define PMCDEV_CORE_DEVICE_H

#include "support/base.h"

/* device.c */

/*
 * Calls ioctl(), and repeats it if a signal interrupts it.  Returns 0 or a
 * negative errno, and leaves pmc_error() as it was.
 */
int pmci_ioctl(int fd, unsigned long command, void *argument);

/*
 * Opens the device just long enough to fill @info.  Returns 0, or a negative
 * errno if the device cannot be used or there is no PMU.
 */
int pmci_query_pmu(struct pmc_info *info);

/*
 * Returns event @index of @request.  Use this instead of indexing the array: a
 * program that was built with another <linux/pmc.h> has another event_size.
 */
struct pmc_event *pmci_request_event(const struct pmc_lease_request *request,
				     uint32_t index);

/* unavailable.c */

/* Sets pmc_error() to why this machine has no usable PMU.  Returns -ENODEV. */
int pmci_explain_no_pmu(void);

/*
 * Sets pmc_error() to why opening the device failed with errno @error.  Returns
 * the negative errno to pass on.  That is -ENODEV if there is no PMU anyway, and
 * -ENOENT if the device is missing.
 */
int pmci_explain_open(int error);

/*
 * If an ioctl on @fd may have failed with errno @error because the loaded module
 * is older than this library, sets pmc_error() to that and returns true.
 * Otherwise changes nothing.
 */
bool pmci_explain_old_module(int fd, int error);

/* refusal.c */

/* Every counter that @holder has, on any kind of core. */
uint64_t pmci_held_counters(const struct pmc_lease_info *holder);

/*
 * Sets pmc_error() to why PMC_IOC_LEASE refused @request with errno @error.
 * Returns the negative errno to pass on.
 */
int pmci_explain_refusal(int fd, const struct pmc_lease_request *request,
			 int error);

#endif /* PMCDEV_CORE_DEVICE_H */
