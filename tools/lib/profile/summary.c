// SPDX-License-Identifier: GPL-2.0
/*
 * Tells from a recording's summary how far its counts and samples can be
 * trusted.  record says so when it ends, and report in its notes.  profile.h
 * describes each call.
 */
#include "../cells/cells.h"
#include "../target.h"
#include "profile.h"

struct pmc_result recorded_count(const struct prologue *prologue,
				 uint32_t event)
{
	const struct summary *summary = &prologue->summary;
	const struct pmc_row row = { .status = summary->status,
				     .time_enabled = summary->time_enabled };
	const struct pmc_value value = { prologue->events[event].count,
					 prologue->events[event].time_running };

	if (summary->state != STATE_FINISHED || summary->never_started)
		return (struct pmc_result){ .status = PMC_STATUS_NOT_COUNTED };
	return unscaled_count(&row, &value);
}

bool is_counted(const struct prologue *prologue, uint32_t event)
{
	return !(recorded_count(prologue, event).status &
		 PMC_STATUS_NOT_COUNTED);
}

const char *count_status(const struct prologue *prologue, uint32_t event)
{
	return pmc_status_name(recorded_count(prologue, event).status);
}

bool is_throttled(const struct prologue *prologue)
{
	for (uint32_t i = 0; i < prologue->summary.nr_events; i++)
		if (prologue->events[i].throttled)
			return true;
	return prologue->summary.status & PMC_STATUS_THROTTLED;
}

static bool tell_of_samples(const struct prologue *prologue,
			    void (*tell)(const char *format, ...))
{
	const struct summary *summary = &prologue->summary;
	/*
	 * If something else wrote to a counter, the module may have mistaken
	 * that for a period that was too short.
	 */
	bool throttled = is_throttled(prologue) &&
			 !(summary->status & PMC_STATUS_DISTURBED);
	char number[PMCS_GROUPED_SIZE];

	if (summary->lost_samples)
		tell("samples lost to a full ring: %s; record with a larger -m or -c, or a smaller -F",
		     pmcs_grouped(summary->lost_samples, number));
	if (summary->lost_others)
		tell("forks, names or mappings lost to a full ring: %s, so samples may be misnamed; record with a larger -m",
		     pmcs_grouped(summary->lost_others, number));
	if (throttled)
		tell("sampling was throttled: periods too short for the machine were lengthened, and samples weigh that much more; record with a larger -c or a smaller -F");
	return summary->lost_samples || summary->lost_others || throttled;
}

static bool tell_of_count(const struct prologue *prologue, uint32_t event,
			  void (*tell)(const char *format, ...))
{
	uint32_t status = recorded_count(prologue, event).status;

	if (status & PMC_STATUS_NOT_COUNTED)
		tell("%s was not counted; the target never ran, or only on cores that lack the event",
		     prologue->events[event].name);
	else if (status)
		tell("the count of %s is not exact (%s), and nor are its samples",
		     prologue->events[event].name, pmc_status_name(status));
	return status;
}

bool summary_flaws(const struct prologue *prologue,
		   void (*tell)(const char *format, ...))
{
	const struct summary *summary = &prologue->summary;
	bool flawed = tell_of_samples(prologue, tell);
	uint32_t unexplained = summary->status;

	if (summary->state != STATE_FINISHED)
		return true;
	if (summary->never_started) {
		tell("the end came before --delay was over; record with a shorter one, or send enable to --control");
		return true;
	}
	for (uint32_t i = 0; i < summary->nr_events; i++)
		flawed |= tell_of_count(prologue, i, tell);
	if (summary->left_running) {
		tell(LEFT_RUNNING_NOTE);
		unexplained &= ~PMC_STATUS_INCOMPLETE;
	}
	if (status_advice(unexplained))
		tell("%s", status_advice(unexplained));
	return flawed;
}
