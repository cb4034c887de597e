/* SPDX-License-Identifier: MIT */
/*
 * Which counters can count an event, by its selector.  On the wrong counter an
 * event does not fault, but counts wrongly or not at all.  Include this in one
 * file of a program, after whatever gives it bool and ARRAY_SIZE().
 */
#ifndef PMC_TABLES_COUNTERS_H
#define PMC_TABLES_COUNTERS_H

#include <linux/pmc.h>
#include <tables/designs.h>

#define UNIT_MASK(config) ((config) >> 8 & 0xff)
/* As &constraint.unit: the row is for every unit mask. */
#define ANY_UNIT 0x100

#define LIONS SPAN(LION, COUGAR)

/*
 * The designs on which event 0x3c with unit mask 1 ticks at the rate of the TSC,
 * as fixed counter 2 does everywhere.  Only there can one stand in for the other.
 */
#define TSC_RATE (SPAN(GOLDEN_SP, PANTHER) | SPAN(TREMONT, ARCTIC))

#define EVENTS(designs, first, last, counters) { designs, first, last, ANY_UNIT, counters }
#define ONE(designs, event, counters) EVENTS(designs, event, event, counters)
#define UNIT(designs, event, unit, counters) { designs, event, event, unit, counters }

/*
 * The events that only some general counters can count.  On the @designs, the
 * event numbers from @first to @last with unit mask @unit need one of the mask
 * @counters.  The first row that applies wins; with none, any general counter
 * will do.
 */
static const struct constraint {
	__u64 designs;
	__u16 first, last, unit;
	__u32 counters;
} constraints[] = {
	ONE(CORE2, 0x10, 0x1), ONE(CORE2, 0x14, 0x1), ONE(CORE2, 0x18, 0x1), ONE(CORE2, 0xa1, 0x1),
	ONE(CORE2, 0xc9, 0x1), ONE(CORE2, 0xcb, 0x1), EVENTS(CORE2, 0x11, 0x13, 0x2),
	ONE(CORE2, 0x19, 0x2),

	EVENTS(NEHALEM, 0x40, 0x43, 0x3), ONE(NEHALEM, 0x48, 0x3), ONE(NEHALEM, 0x53, 0x3),
	ONE(NEHALEMS, 0x4c, 0x3), ONE(NEHALEMS, 0x4e, 0x3), EVENTS(NEHALEMS, 0x51, 0x52, 0x3),
	ONE(NEHALEMS, 0x63, 0x3), ONE(WESTMERE, 0x60, 0x1), ONE(WESTMERE, 0xb3, 0x1),

	ONE(SANDY | SANDY_EP, 0x48, 0x4), UNIT(SPAN(IVY, BROADWELL), 0x48, 0x01, 0x4),
	UNIT(IVY | IVY_EP, 0x79, 0x02, 0xf), UNIT(IVY | IVY_EP, 0x9c, 0x01, 0xf),
	UNIT(SANDY | SANDY_EP, 0xa3, 0x02, 0x4), UNIT(SANDY | SANDY_EP, 0xa3, 0x06, 0x4),
	UNIT(SPAN(IVY, BROADWELL), 0xa3, 0x08, 0x4), UNIT(SPAN(IVY, BROADWELL), 0xa3, 0x0c, 0x4),
	ONE(SPAN(SANDY, BROADWELL), 0xa3, 0xf), UNIT(SPAN(SANDY, SKYLAKE_SP), 0xc0, 0x01, 0x2),
	ONE(BRIDGES | HASWELL, 0xcd, 0x8), ONE(SPAN(BROADWELL, SKYLAKE_SP), 0xcd, 0xf),
	EVENTS(SPAN(SANDY, SKYLAKE_SP), 0xd0, 0xd3, 0xf), ONE(SKYLAKE | SKYLAKE_SP, 0xc6, 0xf),

	EVENTS(ICELAKES, 0x03, 0x0a, 0xf), EVENTS(ICELAKES, 0x1f, 0x28, 0xf),
	ONE(ICELAKES, 0x32, 0xf), EVENTS(ICELAKES, 0x48, 0x56, 0xf),
	EVENTS(ICELAKES, 0x60, 0x8b, 0xf), UNIT(ICELAKES, 0xa3, 0x04, 0xff),
	UNIT(ICELAKES, 0xa3, 0x10, 0xff), UNIT(ICELAKES, 0xa3, 0x14, 0xff),
	ONE(ICELAKES, 0xa3, 0xf), EVENTS(ICELAKES, 0xa8, 0xb0, 0xf),
	EVENTS(ICELAKES, 0xb7, 0xbd, 0xf), EVENTS(ICELAKES, 0xd0, 0xe6, 0xf),
	EVENTS(ICELAKES, 0xef, 0xf4, 0xf),

	ONE(GOLDENS, 0x2e, 0xff), ONE(GOLDENS, 0x3c, 0xff), EVENTS(GOLDENS, 0x01, 0x8f, 0xf),
	UNIT(GOLDENS, 0xa3, 0x01, 0xf), UNIT(GOLDENS, 0xa3, 0x02, 0xf),
	UNIT(GOLDENS, 0xa3, 0x05, 0xf), UNIT(GOLDENS, 0xa3, 0x06, 0xf),
	UNIT(GOLDENS, 0xa3, 0x08, 0xf), UNIT(GOLDENS, 0xa3, 0x0c, 0xf),
	UNIT(SPAN(GOLDEN_SP, PANTHER), 0xa4, 0x04, 0x1),
	UNIT(SPAN(GOLDEN_SP, PANTHER), 0xa4, 0x08, 0x1), UNIT(GOLDENS, 0xcd, 0x02, 0x1),
	ONE(GOLDENS | PANTHER, 0xce, 0x1),

	ONE(LIONS | PANTHER, 0x20, 0xf), UNIT(LIONS, 0x48, 0x01, 0x4), UNIT(LIONS, 0x75, 0x01, 0x4),
	UNIT(LIONS, 0xa3, 0x08, 0x4), UNIT(LIONS, 0xa3, 0x0c, 0x4),
	UNIT(LIONS | PANTHER, 0xa4, 0x10, 0x8), UNIT(LIONS | PANTHER, 0xb1, 0x01, 0x8),
	UNIT(LIONS | PANTHER, 0xcd, 0x02, 0x3), UNIT(LIONS, 0xd0, 0x87, 0x3ff),
	EVENTS(GOLDENS | LIONS, 0xd0, 0xdf, 0xf),

	UNIT(PANTHER, 0x46, 0x04, 0xf), UNIT(PANTHER, 0x46, 0x08, 0xf),
	UNIT(PANTHER, 0x47, 0x08, 0xf), UNIT(PANTHER, 0x48, 0x01, 0xf),
	UNIT(PANTHER, 0x75, 0x02, 0xf), UNIT(PANTHER, 0x76, 0x01, 0xf), ONE(PANTHER, 0x79, 0xf),
	UNIT(PANTHER, 0xb2, 0x01, 0xf), UNIT(PANTHER, 0xb2, 0x02, 0xf),
	EVENTS(PANTHER, 0xd0, 0xd1, 0xf), ONE(PANTHER, 0xd4, 0xf), ONE(PANTHER, 0xd6, 0xf),
	ONE(PANTHER, 0xdf, 0xf),

	UNIT(ARCTIC, 0x75, 0x01, 0x1), UNIT(ARCTIC, 0x75, 0x02, 0x2), UNIT(ARCTIC, 0xd3, 0x21, 0x1),
	UNIT(ARCTIC, 0xd3, 0x22, 0x1),

	/* Family 15h: first the exceptions, then by the unit that has the event. */
	ONE(BULLDOZER, 0x003, 0x08), ONE(BULLDOZER, 0x00b, 0x08), ONE(BULLDOZER, 0x00d, 0x08),
	ONE(BULLDOZER, 0x023, 0x07), ONE(BULLDOZER, 0x02d, 0x08), ONE(BULLDOZER, 0x02e, 0x09),
	ONE(BULLDOZER, 0x031, 0x07), ONE(BULLDOZER, 0x043, 0x07),
	EVENTS(BULLDOZER, 0x045, 0x046, 0x07), EVENTS(BULLDOZER, 0x054, 0x055, 0x07),
	ONE(BULLDOZER, 0x08f, 0x01), EVENTS(BULLDOZER, 0x0db, 0x0df, 0x3f),
	EVENTS(BULLDOZER, 0x187, 0x188, 0x01), ONE(BULLDOZER, 0x1c0, 0x38),
	ONE(BULLDOZER, 0x1d6, 0x3f), ONE(BULLDOZER, 0x1d8, 0x3f),
	EVENTS(BULLDOZER, 0x000, 0x01f, 0x38), EVENTS(BULLDOZER, 0x060, 0x09f, 0x07),
	EVENTS(BULLDOZER, 0x0d0, 0x0df, 0x07), EVENTS(BULLDOZER, 0x100, 0x11f, 0x38),
	EVENTS(BULLDOZER, 0x160, 0x19f, 0x07), EVENTS(BULLDOZER, 0x1d0, 0x1df, 0x07),
};

/*
 * Intel's architectural events, in the order of their bits in CPUID.  @fixed is
 * the fixed counter that counts the same, if there is one.
 */
static const struct architectural {
	__u64 config, fixed;
} architectural[] = {
	{ 0x003c, PMC_FIXED(1) }, { 0x00c0, PMC_FIXED(0) }, { 0x013c, 0 }, { 0x4f2e, 0 },
	{ 0x412e, 0 }, { 0x00c4, 0 }, { 0x00c5, 0 }, { 0x01a4, PMC_FIXED(3) }, { 0x02a4, 0 },
	{ 0x0073, PMC_FIXED(4) }, { 0x019c, PMC_FIXED(5) }, { 0x02c2, PMC_FIXED(6) },
};

/*
 * On a core that models.h lists, CPUID is believed only about the first seven
 * architectural events.  Such a core may have the later ones without a bit for
 * them, or use their codes for other events.
 */
#define NR_ORIGINAL 7

/*
 * perf and libpfm4 name a fixed counter by event 0 with a unit mask from 1 to 4.
 * The array has the real event for each of those unit masks.
 */
#define PSEUDO_REF_CYCLES 0x0300
static const __u64 pseudo_events[] = { 0, 0x00c0, 0x003c, 0x013c, 0x01a4 };

/* Returns the general counters that may count @config, whether or not they exist. */
static inline __u64 general_counters(__u64 design, __u64 config)
{
	unsigned int event = config & 0xff, unit = UNIT_MASK(config);

	if (design & AMD)
		event |= (config >> 32 & 0xf) << 8;
	/* For events 0 and 4 it depends on a combination of unit mask bits. */
	if (design == BULLDOZER && ((event == 0 && unit & 0xf0 && unit & 0xf) ||
				    (event == 4 && unit & (unit - 1))))
		return PMC_GENERAL(3);
	for (unsigned int i = 0; i < ARRAY_SIZE(constraints); i++) {
		const struct constraint *row = &constraints[i];

		if (row->designs & design && row->first <= event &&
		    event <= row->last &&
		    (row->unit == ANY_UNIT || row->unit == unit))
			return row->counters;
	}
	return PMC_ALL_GENERAL;
}

/*
 * The same on Intel, but with the fixed counter that counts the same event, and
 * with no general counters if CPUID says that the event is missing.  @arch_events
 * is as in &struct pmc_core_type.
 */
static inline __u64 intel_counters(__u64 design, __u32 arch_events, __u64 config)
{
	__u64 counters = general_counters(design, config);

	if (config == PSEUDO_REF_CYCLES && !(design & TSC_RATE))
		return PMC_FIXED(2);
	if (config == PSEUDO_REF_CYCLES ||
	    (config == 0x013c && design & TSC_RATE))
		return counters | PMC_FIXED(2);
	for (unsigned int i = 0; i < ARRAY_SIZE(architectural); i++) {
		if (architectural[i].config != config)
			continue;
		if (!(arch_events & 1U << i) &&
		    (i < NR_ORIGINAL || design == INTEL_OTHER))
			counters = 0;
		return counters | architectural[i].fixed;
	}
	return counters;
}

/*
 * Returns the counters that may count *@config, whether or not they exist.  If it
 * is perf's code for a fixed counter, it becomes the real event; or stays as it is,
 * with no counters, if it names none.  A @raw event gets only general counters.
 */
static inline __u64 event_counters(__u64 design, __u32 arch_events, bool raw, __u64 *config)
{
	__u64 asked = *config, unit = asked >> 8;

	if (design & INTEL && !(asked & 0xff)) {
		if (!unit || unit >= ARRAY_SIZE(pseudo_events))
			return 0;
		*config = pseudo_events[unit];
		if (asked != PSEUDO_REF_CYCLES)
			asked = *config;
	}
	return design & INTEL && !raw ? intel_counters(design, arch_events, asked) :
					general_counters(design, asked);
}

#endif /* PMC_TABLES_COUNTERS_H */
