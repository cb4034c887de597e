/* SPDX-License-Identifier: GPL-2.0 */
/* From a user's request to a lease that is checked but not granted. */
#ifndef PMC_LEASE_REQUEST_H
#define PMC_LEASE_REQUEST_H

#include <linux/pmc.h>

struct pmc_lease;

/* The size that struct pmc_event had in the first release of the ABI. */
#define PMC_EVENT_MIN_SIZE	offsetofend(struct pmc_event, period)

struct pmc_lease *pmc_lease_create(struct pmc_lease_request *req);
void pmc_lease_destroy(struct pmc_lease *lease);

/*
 * Records why @req is refused, and returns @err.  @reason is a PMC_REASON_*,
 * and @index the event or CPU that it is about.
 */
static inline int pmc_refuse(struct pmc_lease_request *req, int err,
			     u32 reason, u32 index)
{
	req->out_reason = reason;
	req->out_index = index;
	return err;
}

#endif /* PMC_LEASE_REQUEST_H */
