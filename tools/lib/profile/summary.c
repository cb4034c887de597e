// SPDX-License-Identifier: GPL-2.0
/* What a recording's summary says about how far it can be trusted. */
#include <string.h>

#include "../print.h"
#include "../target.h"
#include "profile.h"

bool is_counted(const struct prologue *prologue, uint32_t event)
{
	return prologue->summary.state == STATE_FINISHED &&
	       !prologue->summary.never_started &&
	       (prologue->events[event].time_running ||
		!prologue->summary.time_enabled);
}

const char *count_status(const struct prologue *prologue, uint32_t event)
{
	uint32_t status = prologue->summary.status & PMC_STATUS_INEXACT;

	if (!is_counted(prologue, event))
		return "not counted";
	if (prologue->events[event].time_running <
	    prologue->summary.time_enabled)
		status |= PMC_STATUS_PARTIAL;
	return status ? pmc_status_name(status) : EXACT;
}

bool is_throttled(const struct prologue *prologue)
{
	for (uint32_t i = 0; i < prologue->summary.nr_events; i++)
		if (prologue->events[i].throttled)
			return true;
	return prologue->summary.status & PMC_STATUS_THROTTLED;
}

bool summary_flaws(const struct prologue *prologue,
		   void (*tell)(const char *format, ...))
{
	const struct summary *summary = &prologue->summary;
	bool flawed = summary->lost_samples || summary->lost_others;
	char number[PMCS_GROUPED_SIZE];
	const char *advice = status_advice(summary->status);

	if (summary->lost_samples)
		tell("samples lost to a full ring: %s; record with a larger -m or -c, or a smaller -F",
		     pmcs_grouped(summary->lost_samples, number));
	if (summary->lost_others)
		tell("forks, names or mappings lost to a full ring: %s, so samples may be misnamed; record with a larger -m",
		     pmcs_grouped(summary->lost_others, number));
	/* A foreign write can look like a period that was too short. */
	if (is_throttled(prologue) &&
	    !(summary->status & PMC_STATUS_DISTURBED)) {
		tell("sampling was throttled: periods too short for the machine were lengthened, and samples weigh that much more; record with a larger -c or a smaller -F");
		flawed = true;
	}
	if (summary->state != STATE_FINISHED)
		return true;
	if (summary->never_started) {
		tell("the end came before --delay was over; record with a shorter one");
		return true;
	}
	for (uint32_t i = 0; i < summary->nr_events; i++) {
		const char *status = count_status(prologue, i);

		if (!strcmp(status, EXACT))
			continue;
		if (!strcmp(status, "not counted"))
			tell("%s was not counted; the target never ran, or only on cores that lack the event",
			     prologue->events[i].name);
		else
			tell("the count of %s is not exact (%s), and nor are its samples",
			     prologue->events[i].name, status);
		flawed = true;
	}
	if (summary->left_running) {
		tell(LEFT_RUNNING_NOTE);
		advice = status_advice(summary->status &
				       ~PMC_STATUS_INCOMPLETE);
	}
	if (advice)
		tell("%s", advice);
	return flawed;
}
