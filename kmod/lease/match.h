/* SPDX-License-Identifier: GPL-2.0 */
/* Assigning the events of one set to counters. */
#ifndef PMC_LEASE_MATCH_H
#define PMC_LEASE_MATCH_H

#include "hw/hw.h"

struct pmc_lease;

#define PMC_NO_EVENT	U8_MAX

/* One search for an assignment.  The caller sets the first three members. */
struct pmc_matching {
	const struct pmc_lease *lease;
	unsigned int type;		/* of core */
	unsigned int set;

	/* After a success. */
	u64 taken;			/* the counters that have an event */
	u64 pairs;			/* those whose event occupies the next one too */
	u64 sides;			/* the side registers in use */
	u8 event_on[PMC_NR_COUNTERS];	/* the event of each counter in @taken */
	u64 side_value[PMC_NR_SIDES];	/* the value of each register in @sides */

	/*
	 * After a failure: the registers that might have helped, had they been
	 * usable.
	 */
	u64 wanted;

	/* Private to match.c. */
	u64 usable;
	u64 tried;			/* counters considered for the present event */
};

u64 pmc_match_config(const struct pmc_matching *m, unsigned int event);
unsigned int pmc_match(struct pmc_matching *m, u64 usable);

#endif /* PMC_LEASE_MATCH_H */
