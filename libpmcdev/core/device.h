/* SPDX-License-Identifier: MIT */
/* What the layers above need of the device, beside <pmcdev/device.h>. */
#ifndef PMCDEV_CORE_DEVICE_H
#define PMCDEV_CORE_DEVICE_H

#include "support/base.h"

/* device.c */

/* ioctl(), repeated after a signal.  Returns 0 or -errno, and sets no sentence. */
int pmci_ioctl(int fd, unsigned long command, void *argument);
/* Opens the device just to fill @info.  Fails if there is nothing to count with. */
int pmci_query_pmu(struct pmc_info *info);
/* Steps by the request's own event_size, which may be an older header's. */
struct pmc_event *pmci_request_event(const struct pmc_lease_request *request,
				     uint32_t index);

/* These set the thread's sentence, and return a negative errno. */

/* unavailable.c */
int pmci_explain_no_pmu(void);
/* For the @error of open(). */
int pmci_explain_open(int error);
/* False, and sets no sentence, unless the module's age explains @error. */
bool pmci_explain_old_module(int fd, int error);

/* refusal.c: for the @error of PMC_IOC_LEASE. */
int pmci_explain_refusal(int fd, const struct pmc_lease_request *request,
			 int error);

#endif /* PMCDEV_CORE_DEVICE_H */
