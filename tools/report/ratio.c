// SPDX-License-Identifier: GPL-2.0
/*
 * The ratios of a report with several events: instructions for each cycle, and any
 * other event for each thousand instructions.  report.h describes each call.
 */
#include <string.h>

#include "report.h"

/* With fewer, chance alone moves a ratio by more than a third. */
#define LEAST_SAMPLES 10

/* The selectors that every vendor or, for cycles, either of them has. */
#define INSTRUCTIONS 0xc0
#define INTEL_CYCLES 0x3c
#define AMD_CYCLES 0x76

static uint64_t selector_of(const struct report *report, uint32_t event)
{
	uint64_t config;

	memcpy(&config,
	       report->recording.prologue.attrs[event].attr +
		       offsetof(struct perf_event_attr, config),
	       sizeof(config));
	return config;
}

static bool is_cycles(const struct report *report, uint32_t event)
{
	uint64_t selector = selector_of(report, event);

	return selector == INTEL_CYCLES || selector == AMD_CYCLES;
}

static bool is_instructions(const struct report *report, uint32_t event)
{
	return selector_of(report, event) == INSTRUCTIONS;
}

/* How good a measure @base is for others.  Without instructions, the commonest is. */
static uint64_t merit(const struct report *report, uint32_t base)
{
	return is_instructions(report, base) ?
		       UINT64_MAX :
		       report->recording.sums[base].weight;
}

/* Returns the event to measure @event against, which is itself if there is none. */
static uint32_t base_for(const struct report *report, uint32_t event)
{
	const struct summary_event *events = report->recording.prologue.events;
	uint32_t base = event;

	for (uint32_t i = 0; report_shows(report, i); i++) {
		if ((events[i].flags ^ events[event].flags) &
		    (PMC_EVENT_USER | PMC_EVENT_KERNEL))
			continue;
		if (is_instructions(report, event) ?
			    is_cycles(report, i) :
			    merit(report, i) > merit(report, base))
			base = i;
	}
	/* That would only be the inverse of the instructions' own ratio. */
	return is_cycles(report, event) && is_instructions(report, base) ?
		       event :
		       base;
}

struct ratio ratio_for(const struct report *report, uint32_t event)
{
	const struct summary_event *events = report->recording.prologue.events;
	uint32_t base = report->event == ALL_EVENTS ? base_for(report, event) :
						      event;
	const char *per = is_instructions(report, base) ? "instructions" :
							  events[base].name;
	struct ratio ratio = { .event = event, .base = base, .scale = 1000 };

	if (base == event)
		return (struct ratio){ 0 };
	if (is_instructions(report, event))
		return (struct ratio){ event, base, 1, "per cycle", "IPC" };
	ratio.unit = intern_format("per 1000 %s", per);
	ratio.heading = intern_format(
		"per 1k %s", is_instructions(report, base) ? "instr" : per);
	return ratio;
}

bool ratio_of(const struct report *report, const struct ratio *ratio,
	      const struct row *row, double *value)
{
	const struct sum *base = ranked_sum(report, row, ratio->base);

	if (!ratio->scale || base->samples < LEAST_SAMPLES || !base->weight)
		return false;
	*value = ratio->scale *
		 (double)ranked_sum(report, row, ratio->event)->weight /
		 (double)base->weight;
	return true;
}
