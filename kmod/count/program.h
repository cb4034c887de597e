/* SPDX-License-Identifier: GPL-2.0 */
/* Event sets, compiled for the counters: what a switch puts on the hardware. */
#ifndef PMC_COUNT_PROGRAM_H
#define PMC_COUNT_PROGRAM_H

#include "hw/hw.h"

/* One event on one counter, with all that a switch needs to know of either. */
struct pmc_step {
	u64 select;		/* in a selector's layout, even if fixed */
	u64 mask;
	u64 top_bit;
	u32 select_msr;		/* 0 for a fixed counter */
	u32 rdpmc;
	u16 slot;		/* the event's, in bytes from the start of the counts */
	u8 counter;
	u8 event;
};

/* One event set on one type of core. */
struct pmc_program {
	u64 counters;
	u64 id;			/* never reused, and not 0 */
	const struct pmc_program *set;	/* the first of its set */
	struct pmc_step *steps, *end;	/* by rising counter */
	unsigned int index;	/* in pmc_meter.programs and pmc_context.ticks */
	u64 steady;		/* counters with the same event in every set */
	u64 sides;
	u64 side_value[PMC_NR_SIDES];
};

#define pmc_for_each_step(step, program) \
	for ((step) = (program)->steps; (step) != (program)->end; (step)++)

#endif /* PMC_COUNT_PROGRAM_H */
