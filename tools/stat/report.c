// SPDX-License-Identifier: GPL-2.0
/* Turns samples into the numbers of a report, each with its status. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "stat.h"

/* Welford's update, which keeps a small spread around a large mean. */
static void tally_add(struct tally *tally, long double value)
{
	long double step = value - tally->mean;

	if (!tally->runs || value < tally->min)
		tally->min = value;
	if (!tally->runs || value > tally->max)
		tally->max = value;
	tally->runs++;
	tally->sum += value;
	tally->mean = tally->sum / tally->runs;
	tally->squares += step * (value - tally->mean);
}

uint64_t tally_mean(const struct tally *tally)
{
	return (uint64_t)roundl(tally->mean);
}

double tally_deviation(const struct tally *tally)
{
	if (tally->runs < 2)
		return 0;
	return sqrt((double)(tally->squares / (tally->runs - 1)));
}

/* Rounded down, to the places that we print. */
double result_coverage(const struct result *result)
{
	return (double)floorl(1e6L * result->coverage.mean + 1e-6L) / 1e6;
}

static uint32_t status_of(const struct result *result)
{
	if (!result->counted)
		return PMC_RESULT_NOT_COUNTED;
	return result->status | (result->why ? PMC_STATUS_INCOMPLETE : 0);
}

const char *result_status(const struct result *result)
{
	return pmc_result_status_name(status_of(result));
}

bool result_is_exact(const struct result *result)
{
	return !status_of(result);
}

const char *result_why(const struct result *result)
{
	if (result->counted)
		return NULL;
	return result->why ? result->why :
			     "the reruns ended before its set's; measure again";
}

/* Runs err independently, so the mean of many is surer than any one. */
bool result_interval(const struct result *result, uint64_t *low, uint64_t *high)
{
	const struct tally *value = &result->value;

	if (!(result->status & PMC_RESULT_ESTIMATED) || result->lacks_interval)
		return false;
	*low = (uint64_t)roundl(value->mean -
				sqrtl(result->below) / value->runs);
	*high = (uint64_t)fminl(
		roundl(value->mean + sqrtl(result->above) / value->runs),
		UINT64_MAX);
	return true;
}

static long double square(uint64_t value)
{
	return (long double)value * value;
}

static void result_add(struct result *result, const struct stat_event *event,
		       struct pmc_result run)
{
	tally_add(&result->coverage, run.coverage);
	if (run.status & PMC_RESULT_NOT_COUNTED) {
		result->why = run.why;
		return;
	}
	result->counted++;
	result->status |= run.status;
	result->slices += run.slices;
	result->overflowed |= run.flags & PMC_RESULT_OVERFLOW;
	if (run.flags & PMC_RESULT_VALUE)
		tally_add(&result->value, event->is_metric ?
						  run.value :
						  (long double)run.estimate);
	tally_add(&result->raw, run.raw);
	if (run.flags & PMC_RESULT_INTERVAL) {
		result->below += square(run.estimate - run.low);
		result->above += square(run.high - run.estimate);
	} else if (run.status & PMC_RESULT_ESTIMATED) {
		result->lacks_interval = true;
	}
}

static bool line_takes(const struct line *line, const struct stat_event *event)
{
	return (line->owner >= OWNER_SOCKET) ==
	       (event->source == SOURCE_SOCKET);
}

const struct result *line_result(const struct line *line,
				 const struct session *session, size_t event)
{
	const struct stat_options *options = &session->options;
	const struct result *result = &line->results[event];
	/* With --rerun, a task and an interval belong to one run. */
	bool is_one_run = options->interval || (line->owner == OWNER_ROW &&
						options->split != SPLIT_CPU);

	if (!line_takes(line, &session->events.at[event]) ||
	    (is_one_run && !result->coverage.runs))
		return NULL;
	return result;
}

static struct line *add_line(struct report *report,
			     const struct session *session, enum owner owner)
{
	struct line *line = &report->lines[report->nr_lines++];

	*line = (struct line){ .owner = owner };
	line->results = must_calloc(session->events.count,
				    sizeof(*line->results));
	return line;
}

static void add_first_lines(struct report *report,
			    const struct session *session, int nr_sockets)
{
	add_line(report, session, OWNER_TOTAL);
	for (int i = 0; i < nr_sockets; i++)
		add_line(report, session, OWNER_SOCKET)->socket =
			sockets_id(session->sockets, i);
	if (nr_sockets > 1)
		add_line(report, session, OWNER_ALL_SOCKETS);
	report->first_row = report->nr_lines;
}

/* Only CPUs recur from run to run. */
static struct line *line_of_row(struct report *report,
				const struct session *session,
				const struct pmc_row *row)
{
	struct line *line;

	if (session->options.split == SPLIT_CPU)
		for (size_t i = report->first_row; i < report->nr_lines; i++)
			if (report->lines[i].row.cpu == row->cpu)
				return &report->lines[i];
	line = add_line(report, session, OWNER_ROW);
	line->row = *row;
	return line;
}

/* @index is that of a socket or of a record, as the line has it. */
static void line_add(struct line *line, const struct session *session,
		     const struct sample *sample, size_t index)
{
	for (size_t e = 0; e < session->events.count; e++) {
		const struct stat_event *event = &session->events.at[e];

		if (line_takes(line, event) &&
		    event_pass(session, event) == sample->pass)
			result_add(&line->results[e], event,
				   measure(session, event, sample, index));
	}
}

/* A CPU's mean is not that of all runs, unless it has had a row in each. */
static void add_absences(struct report *report, const struct session *session)
{
	const struct pmc_result absent = {
		.status = PMC_RESULT_NOT_COUNTED,
		.why = "the CPU was offline; measure again",
	};

	for (size_t i = report->first_row; i < report->nr_lines; i++)
		for (size_t e = 0; e < session->events.count; e++) {
			struct result *result = &report->lines[i].results[e];

			while (result->coverage.runs <
			       report->lines[0].results[e].coverage.runs)
				result_add(result, &session->events.at[e],
					   absent);
		}
}

void report_add(struct report *report, const struct session *session,
		struct sample *sample)
{
	const struct records *records = &sample->records;
	int nr_sockets = session->sockets ? sockets_count(session->sockets) : 0;

	report->lines =
		must_realloc(report->lines,
			     report->nr_lines + records->count + nr_sockets + 1,
			     sizeof(*report->lines));
	if (!report->nr_lines)
		add_first_lines(report, session, nr_sockets);
	if (session_passes(session) > 1)
		carry_over(session, sample, &report->kept);

	line_add(&report->lines[0], session, sample, 0);
	for (size_t i = 1; i < report->first_row; i++)
		line_add(&report->lines[i], session, sample, i - 1);
	for (size_t i = 1; i < records->count; i++)
		line_add(line_of_row(report, session,
				     &records_at(records, i)->row),
			 session, sample, i);
	if (session->options.split == SPLIT_CPU)
		add_absences(report, session);

	/* The times are those of the pass that has task-clock and the sockets. */
	if (!sample->pass || !report->elapsed.runs) {
		tally_add(&report->elapsed, sample->elapsed);
		report->time = sample->time;
	}
	report->lost += sample->lost;
}

void report_mark_incomplete(struct report *report,
			    const struct session *session)
{
	for (size_t i = 0; i < report->nr_lines; i++) {
		struct line *line = &report->lines[i];

		if (line->owner == OWNER_TOTAL ||
		    (line->owner == OWNER_ROW &&
		     session->options.split != SPLIT_CPU &&
		     !(line->row.status & PMC_STATUS_EXITED)))
			for (size_t e = 0; e < session->events.count; e++)
				line->results[e].status |=
					PMC_STATUS_INCOMPLETE;
	}
}

const char *report_flaw(const struct report *report,
			const struct session *session)
{
	for (size_t i = 0; i < report->nr_lines; i++)
		for (size_t e = 0; e < session->events.count; e++) {
			const struct result *result =
				line_result(&report->lines[i], session, e);

			if (result && !result_is_exact(result))
				return result_status(result);
		}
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
	records_free(&report->kept);
	*report = (struct report){ 0 };
}
