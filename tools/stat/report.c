// SPDX-License-Identifier: GPL-2.0
/*
 * Collects the results of intervals and runs into the numbers of a report, each
 * with its status.
 */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topdown.h"

/*
 * This is Welford's update, which does not lose a small spread around a large mean.
 */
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

uint64_t rounded_count(long double count)
{
	return (uint64_t)fminl(fmaxl(roundl(count), 0), UINT64_MAX);
}

uint64_t tally_mean(const struct tally *tally)
{
	return rounded_count(tally->mean);
}

double tally_deviation(const struct tally *tally)
{
	if (tally->runs < 2)
		return 0;
	return sqrt((double)(tally->squares / (tally->runs - 1)));
}

uint32_t aggregate_status(const struct aggregate *result)
{
	if (!result->counted)
		return PMC_RESULT_NOT_COUNTED;
	return result->status | (result->why ? PMC_STATUS_INCOMPLETE : 0);
}

bool aggregate_is_exact(const struct aggregate *result)
{
	return !aggregate_status(result);
}

const char *aggregate_why(const struct aggregate *result)
{
	if (result->counted)
		return NULL;
	return result->why ? result->why :
			     "the reruns ended before its set's; measure again";
}

/*
 * The errors of different runs are independent, so their mean is surer than any
 * one.
 */
bool aggregate_interval(const struct aggregate *result, long double *low,
			long double *high)
{
	const struct tally *value = &result->value;

	if (!(result->status & PMC_RESULT_ESTIMATED) || result->lacks_interval)
		return false;
	*low = value->mean - sqrtl(result->below) / value->runs;
	*high = value->mean + sqrtl(result->above) / value->runs;
	return true;
}

double aggregate_bound(const struct aggregate *result, enum bound bound)
{
	long double low, high;

	if (bound == BOUND_MEAN || !aggregate_interval(result, &low, &high))
		return (double)result->value.mean;
	return (double)(bound == BOUND_LOW ? low : high);
}

static long double square(long double value)
{
	return value * value;
}

static void aggregate_add(struct aggregate *result,
			  const struct event_spec *event, struct pmc_result run)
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
	} else if (run.flags & PMC_RESULT_VALUE_INTERVAL) {
		result->below += square(run.value - run.low_value);
		result->above += square(run.high_value - run.value);
	} else if (run.status & PMC_RESULT_ESTIMATED) {
		result->lacks_interval = true;
	}
}

/*
 * A socket's line has only the sockets' events, and other lines have only the rest.
 */
static bool line_takes(const struct line *line, const struct event_spec *event)
{
	return (line->owner >= OWNER_SOCKET) ==
	       (event->source == SOURCE_SOCKET);
}

const struct aggregate *line_aggregate(const struct line *line,
				       const struct session *session,
				       size_t event)
{
	const struct stat_options *options = &session->options;
	const struct event_spec *spec = &session->selection.events.at[event];
	const struct aggregate *result = &line->results[event];
	/* With --rerun, a task and an interval belong to one run. */
	bool is_one_run = options->interval ||
			  (line->owner == OWNER_ROW &&
			   split_is_by_task(options->split));

	if (!line_takes(line, spec) ||
	    (options->metric_only && !spec->is_metric) ||
	    (is_one_run && !result->coverage.runs) || result->is_hidden)
		return NULL;
	return result;
}

static struct line *add_line(struct report *report,
			     const struct session *session, enum owner owner)
{
	struct line *line = &report->lines[report->nr_lines++];

	*line = (struct line){ .owner = owner };
	line->results = must_calloc(session->selection.events.count,
				    sizeof(*line->results));
	return line;
}

static void add_first_lines(struct report *report,
			    const struct session *session, int nr_sockets)
{
	add_line(report, session, OWNER_TOTAL);
	for (int i = 0; i < nr_sockets; i++)
		add_line(report, session, OWNER_SOCKET)->socket = i;
	if (nr_sockets > 1)
		add_line(report, session, OWNER_ALL_SOCKETS)->socket =
			ALL_SOCKETS;
	report->first_row = report->nr_lines;
}

/*
 * A place or a cgroup has the same line in every run, and it is most often at the
 * same @index among the rows.
 */
static struct line *line_of_row(struct report *report,
				const struct session *session,
				const struct pmc_row *row, size_t index)
{
	struct line *rows = report->lines + report->first_row, *line;
	size_t count = report->nr_lines - report->first_row;

	if (report->elapsed.runs && !split_is_by_task(session->options.split))
		for (size_t i = 0; i < count; i++)
			if (rows[(index + i) % count].row.id == row->id)
				return &rows[(index + i) % count];
	line = add_line(report, session, OWNER_ROW);
	line->row = *row;
	return line;
}

static void line_add(struct line *line, const struct session *session,
		     const struct interval *interval,
		     const struct record *record, unsigned int pass)
{
	for (size_t e = 0; e < session->selection.events.count; e++) {
		const struct event_spec *event =
			&session->selection.events.at[e];

		if (line_takes(line, event) &&
		    event_pass(session, event) == pass)
			aggregate_add(&line->results[e], event,
				      event_result(session, event, interval,
						   record, line->socket));
	}
}

/*
 * Marks the CPUs that had no row in this run, since their means are not those of
 * all the runs.
 */
static void add_absences(struct report *report, const struct session *session)
{
	const struct pmc_result absent = {
		.status = PMC_RESULT_NOT_COUNTED,
		.why = "the CPU was offline; measure again",
	};

	for (size_t i = report->first_row; i < report->nr_lines; i++)
		for (size_t e = 0; e < session->selection.events.count; e++) {
			struct aggregate *result = &report->lines[i].results[e];

			while (result->coverage.runs <
			       report->lines[0].results[e].coverage.runs)
				aggregate_add(result,
					      &session->selection.events.at[e],
					      absent);
		}
}

void report_add(struct report *report, struct session *session,
		struct interval *interval, unsigned int pass)
{
	const struct sockets *sockets = session->selection.sockets;
	struct records rows = choose_rows(session, interval);
	int nr_sockets = sockets ? sockets_count(sockets) : 0;

	session->outside.interval = interval;
	/* There is room for the rows, the sockets, and the total of each. */
	report->lines = must_realloc(
		report->lines, report->nr_lines + rows.count + nr_sockets + 2,
		sizeof(*report->lines));
	if (!report->nr_lines)
		add_first_lines(report, session, nr_sockets);
	if (session_passes(session) > 1)
		join_passes(session, interval, pass, &report->pass_totals);

	for (size_t i = 0; i < report->first_row; i++)
		line_add(&report->lines[i], session, interval, interval->total,
			 pass);
	for (size_t i = 0; i < rows.count; i++) {
		const struct record *record = records_at(&rows, i);

		line_add(line_of_row(report, session, &record->row, i), session,
			 interval, record, pass);
	}
	records_free(&rows);
	if (session->places)
		add_absences(report, session);

	/*
	 * The times are those of the first pass, which has task-clock and the
	 * sockets.
	 */
	if (!pass || !report->elapsed.runs) {
		if (session->options.each_run) {
			report->run_times = must_realloc(
				report->run_times, report->elapsed.runs + 1,
				sizeof(*report->run_times));
			report->run_times[report->elapsed.runs] =
				interval->elapsed;
		}
		tally_add(&report->elapsed, interval->elapsed);
		report->time = interval->time;
	}
	report->lost += interval->lost;
	report->is_summary = interval->is_whole;
}

void report_absorb(struct report *report, struct session *session,
		   struct report *more, const struct session *deeper)
{
	struct event_list *events = &session->selection.events;
	const struct event_list *added = &deeper->selection.events;
	size_t size = sizeof(struct aggregate);

	for (size_t i = 0; i < report->nr_lines; i++) {
		struct line *line = &report->lines[i];

		line->results = must_realloc(
			line->results, events->count + added->count, size);
		memset(line->results + events->count, 0, added->count * size);
	}
	if (more->nr_lines)
		memcpy(report->lines[0].results + events->count,
		       more->lines[0].results, added->count * size);
	/* They are no items of this session's plan. */
	for (size_t i = 0; i < added->count; i++)
		event_list_add(events, &added->at[i])->item = UINT_MAX;
	tree_find_events(session->tree, &session->selection);
	for (size_t i = 0; i < deeper->notes.count; i++)
		must_add_note(&session->notes, "%s", deeper->notes.at[i]);
	session->lacks_work |= deeper->lacks_work;
	session->exit_status = deeper->exit_status;
	session->ending = deeper->ending;
	report_free(more);
}

/* Work is missing from the total, and from each task that has not exited. */
static void mark_incomplete(struct report *report,
			    const struct session *session)
{
	for (size_t i = 0; i < report->nr_lines; i++) {
		struct line *line = &report->lines[i];

		if (line->owner == OWNER_TOTAL ||
		    (line->owner == OWNER_ROW &&
		     split_is_by_task(session->options.split) &&
		     !(line->row.status & PMC_STATUS_EXITED)))
			for (size_t e = 0; e < session->selection.events.count;
			     e++)
				line->results[e].status |=
					PMC_STATUS_INCOMPLETE;
	}
}

void report_finish(struct report *report, const struct session *session)
{
	if (session->lacks_work)
		mark_incomplete(report, session);
	for (size_t i = 0; i < report->nr_lines; i++) {
		judge_thresholds(session, &report->lines[i]);
		if (session->tree)
			tree_prune(session, &report->lines[i]);
	}
	for (size_t i = 0; i < session->notes.count; i++)
		must_add_note(&report->notes, "%s", session->notes.at[i]);
	if (report->is_summary &&
	    session->options.format.kind == PMC_FORMAT_CSV)
		must_add_note(&report->notes,
			      "this is the sum of the intervals above");
	if (report->lost && session->options.target.cgroups.count)
		must_add_note(&report->notes,
			      CGROUP_ROWS_LOST_NOTE "; raise --exited-rows");
	else if (report->lost)
		must_add_note(
			&report->notes,
			"the rows of %" PRIu64
			" tasks were lost, as they exited faster than pmcdev read them; raise --exited-rows. The total still includes them",
			report->lost);
}

const char *report_flaw(const struct report *report,
			const struct session *session)
{
	for (size_t i = 0; i < report->nr_lines; i++)
		for (size_t e = 0; e < session->selection.events.count; e++) {
			const struct aggregate *result =
				line_aggregate(&report->lines[i], session, e);

			if (result && !aggregate_is_exact(result))
				return pmc_status_name(
					aggregate_status(result));
		}
	return report->lost ? "incomplete" : NULL;
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->nr_lines; i++)
		free(report->lines[i].results);
	free(report->lines);
	free(report->run_times);
	pmcs_notes_free(&report->notes);
	records_free(&report->pass_totals);
	*report = (struct report){ 0 };
}
