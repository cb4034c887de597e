/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMC_LEASE_MATCH_H
#define PMC_LEASE_MATCH_H

#include "hw/hw.h"

struct pmc_lease;

#define PMC_NO_EVENT	U8_MAX

/* Matches the events of one set to the counters of one type of core. */
struct pmc_matching {
	const struct pmc_lease *lease;
	unsigned int type;
	unsigned int set;

	/* After a success. */
	u64 taken;			/* the counters that have an event */
	u64 pairs;			/* those that also take the next */
	u64 sides;
	u8 event_on[PMC_NR_COUNTERS];
	u64 side_value[PMC_NR_SIDES];

	/* After a failure: any of these that was not usable might have helped. */
	u64 wanted;

	/* The search's own. */
	u64 usable;
	u64 tried;
};

u64 pmc_match_config(const struct pmc_matching *m, unsigned int event);
unsigned int pmc_match(struct pmc_matching *m, u64 usable);

#endif /* PMC_LEASE_MATCH_H */
