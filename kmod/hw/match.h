/* SPDX-License-Identifier: GPL-2.0 */
/* Assigning events that are to count together to counters. */
#ifndef PMC_HW_MATCH_H
#define PMC_HW_MATCH_H

#include "hw/hw.h"

#define PMC_NO_EVENT	U8_MAX
/* One more event than can ever fit, so that a list that is cut here still fails. */
#define PMC_MAX_MATCHED	(PMC_NR_COUNTERS + 1)

/*
 * One search for an assignment.  It is too big for a stack.  The caller sets the
 * first group of members, and an event is named by its index in @events.
 */
struct pmc_matching {
	unsigned int type;		/* of core */
	bool wide;			/* the events are machine-wide */
	u64 owned;			/* the caller has these already, so prefer them */
	unsigned int nr;
	struct pmc_encoding events[PMC_MAX_MATCHED];	/* the earlier choose first */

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

u64 pmc_match_side(const struct pmc_matching *m, unsigned int event);
u64 pmc_match_config(const struct pmc_matching *m, unsigned int event);
unsigned int pmc_match(struct pmc_matching *m, u64 usable);

#endif /* PMC_HW_MATCH_H */
