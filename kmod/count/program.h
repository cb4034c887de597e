/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Event sets compiled for the counters, which is what a switch puts on the
 * hardware.  lease/place.c makes them at the grant, and they are constant
 * after.
 */
#ifndef PMC_COUNT_PROGRAM_H
#define PMC_COUNT_PROGRAM_H

#include "hw/hw.h"

/*
 * One event on one counter.  It repeats parts of struct pmc_counter, so that a
 * switch has to look nowhere else.
 */
struct pmc_step {
	u64 select;		/* in a selector's layout, even for a fixed counter */
	u64 mask;		/* of the counter's width */
	u64 top_bit;		/* clear in the counter once it has wrapped */
	u32 select_msr;		/* 0 for a fixed counter */
	u32 rdpmc;		/* the counter's index for that instruction */
	u16 slot;		/* byte offset of the event's slot in struct pmc_page */
	u8 counter;
	u8 event;		/* an index of pmc_meter.events */
};

/* One event set on one type of core. */
struct pmc_program {
	u64 counters;		/* all that it uses, with the upper halves of pairs */
	const struct pmc_program *set;	/* the first program of the same set */
	struct pmc_step *steps, *end;	/* in order of counter number */
	unsigned int index;	/* in pmc_meter.programs and pmc_context.ticks */
	/* It is not empty, and neither rotates nor samples: a load only reads it. */
	bool simple;
	/*
	 * It is not empty, and counts user mode only.  So it gains nothing during a
	 * switch, and can be handed to the next task at the start of one.
	 */
	bool heritable;
	bool coasts;		/* its counters may run on when the task has gone */
	u64 sampled;		/* the counters whose events have a period */
	/*
	 * Counters that have the same event in every set of the lease, and are
	 * left running while the set changes.
	 */
	u64 steady;
	u64 sides;		/* the side registers that it sets to @side_value */
	u64 side_value[PMC_NR_SIDES];
};

#define pmc_for_each_step(step, program) \
	for ((step) = (program)->steps; (step) != (program)->end; (step)++)

#endif /* PMC_COUNT_PROGRAM_H */
