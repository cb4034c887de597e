// SPDX-License-Identifier: GPL-2.0
/* Turns samples into the numbers of a report, each with its status. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "stat.h"

/* Welford's update, which keeps a small spread around a large mean. */
static void tally_add(struct tally *tally, uint64_t value)
{
	long double step = value - tally->mean;

	if (!tally->runs || value < tally->min)
		tally->min = value;
	if (value > tally->max)
		tally->max = value;
	tally->runs++;
	tally->sum += value;
	tally->mean += step / tally->runs;
	tally->squares += step * (value - tally->mean);
}

uint64_t tally_mean(const struct tally *tally)
{
	return tally->runs ? (tally->sum + tally->runs / 2) / tally->runs : 0;
}

double tally_deviation(const struct tally *tally)
{
	if (tally->runs < 2)
		return 0;
	return sqrt((double)(tally->squares / (tally->runs - 1)));
}

bool result_is_counted(const struct result *result)
{
	return result->count.runs;
}

/* A task that never ran missed nothing: its zero is exact. */
double result_coverage(const struct result *result)
{
	if (!result_is_counted(result))
		return 0;
	if (result->running >= result->enabled)
		return 1;
	/* Rounded down, to the places that we print. */
	return floor(1e6 * (double)result->running / (double)result->enabled) /
	       1e6;
}

const char *result_status(const struct result *result)
{
	if (!result_is_counted(result))
		return "not counted";
	return pmc_status_name(result->status);
}

static bool result_is_exact(const struct result *result)
{
	return result_is_counted(result) && !result->status;
}

static struct pmc_value value_of(const struct record *record,
				 const struct stat_event *event)
{
	const struct pmc_row *row = &record->row;
	struct pmc_value value = { .time_running = row->time_enabled };

	switch (event->source) {
	case SOURCE_COUNTER:
		return record->values[event->index];
	case SOURCE_TASK_CLOCK:
		value.count = row->time_enabled;
		break;
	case SOURCE_SWITCHES:
		value.count = row->switches;
		break;
	case SOURCE_MIGRATIONS:
		value.count = row->migrations;
		break;
	case SOURCE_FAULTS:
		value.count = row->faults;
		break;
	}
	return value;
}

static void result_add(struct result *result, const struct record *record,
		       const struct stat_event *event, bool started)
{
	const struct pmc_row *row = &record->row;
	struct pmc_value value = value_of(record, event);
	uint32_t software = event->source >= SOURCE_SWITCHES ? row->status : 0;

	result->status |= row->status & PMC_STATUS_INEXACT;
	result->enabled += row->time_enabled;
	if (!started || (software & ROW_SOFTWARE_MISSING) ||
	    (row->time_enabled && !value.time_running)) {
		/* It shows if other runs have a count. */
		result->status |= PMC_STATUS_INCOMPLETE;
		return;
	}
	if (software & ROW_SOFTWARE_INCOMPLETE)
		result->status |= PMC_STATUS_INCOMPLETE;
	if (value.time_running < row->time_enabled)
		result->status |= PMC_STATUS_PARTIAL;
	result->running += value.time_running;
	tally_add(&result->count, value.count);
}

/* Only CPUs and the total recur from run to run. */
static struct line *find_line(struct report *report, const struct pmc_row *row)
{
	for (size_t i = 0; i < report->nr_lines; i++)
		if (row->id ? i && report->lines[i].row.cpu == row->cpu : !i)
			return &report->lines[i];
	return NULL;
}

void report_add(struct report *report, const struct session *session,
		const struct sample *sample)
{
	const struct stat_options *options = &session->options;
	bool first_run = !report->nr_lines;

	report->lines = must_realloc(report->lines,
				     report->nr_lines + sample->records.count,
				     sizeof(*report->lines));
	for (size_t i = 0; i < sample->records.count; i++) {
		const struct record *record = records_at(&sample->records, i);
		struct line *line = first_run ? NULL :
						find_line(report, &record->row);

		if (!line) {
			line = &report->lines[report->nr_lines++];
			line->row = record->row;
			line->results = must_calloc(options->nr_events,
						    sizeof(*line->results));
		}
		for (size_t e = 0; e < options->nr_events; e++)
			result_add(&line->results[e], record,
				   &options->events[e], sample->started);
	}
	tally_add(&report->elapsed, sample->elapsed);
	report->time = sample->time;
	report->lost += sample->lost;
}

const char *report_flaw(const struct report *report,
			const struct session *session)
{
	for (size_t i = 0; i < report->nr_lines; i++)
		for (size_t e = 0; e < session->options.nr_events; e++)
			if (!result_is_exact(&report->lines[i].results[e]))
				return result_status(
					&report->lines[i].results[e]);
	return report->lost ? "incomplete" : NULL;
}

const char *report_note(const struct report *report,
			const struct session *session, size_t index)
{
	static char lost[PMC_MESSAGE_SIZE];

	if (index < session->nr_notes)
		return session->notes[index];
	if (index > session->nr_notes || !report->lost)
		return NULL;
	snprintf(
		lost, sizeof(lost),
		"the rows of %" PRIu64
		" tasks were lost, as they exited faster than pmcdev read them; raise --exited-rows. The total still includes them",
		report->lost);
	return lost;
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->nr_lines; i++)
		free(report->lines[i].results);
	free(report->lines);
	*report = (struct report){ 0 };
}
