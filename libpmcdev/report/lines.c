// SPDX-License-Identifier: MIT
/*
 * Computing the lines of a report, and writing their fields in JSON and CSV.
 * lines.h describes each call.
 */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "report/lines.h"
#include "support/origin.h"
#include "support/output/text.h"

static const struct line empty_line = {
	.count = PMC_UNKNOWN,
	.exclusive = PMC_UNKNOWN,
	.min = PMC_UNKNOWN,
	.max = PMC_UNKNOWN,
	.value = NAN,
	.mean = NAN,
	.deviation = NAN,
};

/* A counter that was made without a lease has no terms, and counts nothing. */
static uint32_t status_of(const pmc_counter_t *counter)
{
	return counter->status |
	       (counter->nr_terms ? 0 : PMC_STATUS_NOT_COUNTED);
}

static void name_event(struct line *line, const pmc_counter_t *counter,
		       unsigned int event)
{
	line->status = status_of(counter);
	if (event == PMC_TIME) {
		line->event = "time";
		line->unit = "ns";
		line->mode = PMC_EVENT_USER | PMC_EVENT_KERNEL;
		/*
		 * The time is measured without the lease, so the only thing that
		 * can be wrong with it is that an interval was left out.
		 */
		line->status &= PMC_STATUS_INCOMPLETE;
		return;
	}
	line->event = counter->names[event];
	line->mode = pmc_counter_mode(counter, event);
	if (counter->absent & (1U << event))
		line->status = PMC_STATUS_NOT_COUNTED;
	if (counter->estimated & (1U << event))
		line->status |= PMC_RESULT_ESTIMATED;
}

struct line pmci_event_line(const struct subject *subject, unsigned int event)
{
	const pmc_counter_t *counter = subject->counter;
	struct line line = empty_line;

	name_event(&line, counter, event);
	line.has_exclusive = subject->exclusive;
	if (line.status & PMC_STATUS_NOT_COUNTED)
		return line;
	line.count = pmc_count(counter, event);
	if (subject->totals_only)
		return line;
	if (subject->exclusive)
		line.exclusive = pmc_count(subject->exclusive, event);
	line.min = pmc_counter_min(counter, event);
	line.max = pmc_counter_max(counter, event);
	line.mean = pmc_counter_mean(counter, event);
	line.deviation = pmc_counter_deviation(counter, event);
	return line;
}

/* An iterator over a counter's metrics.  Set @list, and leave the rest zero. */
struct walk {
	const char *list; /* the names that are still to come */
	char name[PMC_NAME_SIZE];
	struct match match; /* has no formula if the metric is not counted */
	struct line line;
};

static void evaluate_metric(struct walk *walk, const pmc_counter_t *counter)
{
	const pmc_formula_t *formula = walk->match.formula;
	struct line *line = &walk->line;
	bool is_estimate = false;
	double value;

	if (!pmci_counter_evaluate(counter, &walk->match, &value, &is_estimate))
		line->value = value;
	line->status = status_of(counter) |
		       (is_estimate ? PMC_RESULT_ESTIMATED : 0);
	for (unsigned int i = 0; i < pmc_formula_events(formula); i++)
		line->mode |= counter->events[walk->match.events[i]].mode;
	if (*pmc_formula_unit(formula))
		line->unit = pmc_formula_unit(formula);
}

/*
 * Puts the next metric in @walk->line, or returns false at the end.  Metrics have
 * their events in the first set, so a counter of another set skips those that it
 * cannot compute.  Keep calling until the end, since each call frees the formula of
 * the one before.
 */
static bool next_metric(struct walk *walk, const pmc_counter_t *counter)
{
	int ret;

	do {
		pmc_formula_free(walk->match.formula);
		if (!walk->list || !*walk->list ||
		    pmc_event_next(&walk->list, walk->name, sizeof(walk->name)))
			return false;
		ret = pmci_counter_match(counter, walk->name, &walk->match);
	} while (ret == -ENODATA && counter->set);

	walk->line = empty_line;
	walk->line.metric = walk->name;
	if (ret) {
		pmc_formula_free(walk->match.formula);
		walk->match.formula = NULL;
		walk->line.status = PMC_STATUS_NOT_COUNTED;
	} else {
		evaluate_metric(walk, counter);
	}
	return true;
}

/* Returns the next line, or NULL at the end.  Start with *@index at 0. */
static const struct line *next_line(const struct subject *subject,
				    struct walk *walk, unsigned int *index)
{
	unsigned int nr_events = subject->counter->nr_events, at = (*index)++;

	if (at <= nr_events)
		walk->line = pmci_event_line(subject,
					     at < nr_events ? at : PMC_TIME);
	else if (!next_metric(walk, subject->counter))
		return NULL;
	return &walk->line;
}

void pmci_visit_lines(struct pmcs_writer *writer, const struct subject *subject,
		      line_visitor_t *visit)
{
	struct walk walk = { .list = subject->counter->metrics };
	const struct line *line;
	unsigned int index = 0;

	while ((line = next_line(subject, &walk, &index)))
		visit(writer, line);
}

/* A field is left out unless it @applies, and is null unless it @is_known. */
static enum pmcs_presence presence(bool applies, bool is_known)
{
	return applies ? pmcs_or_null(is_known) : PMCS_ABSENT;
}

/*
 * Writes the members of a line in JSON, which are also the first columns of CSV.
 * Programs that read reports rely on the order.
 */
static void put_line(struct pmcs_writer *writer, const struct line *line)
{
	bool is_counted = !(line->status & PMC_STATUS_NOT_COUNTED);

	pmcs_put_text(writer, "event", line->event);
	pmcs_put_text(writer, "metric", line->metric);
	pmcs_put_count(writer, "count",
		       presence(line->event, line->count != PMC_UNKNOWN),
		       line->count);
	pmcs_put_number(writer, "value",
			presence(line->metric, !isnan(line->value)), "%.9g",
			line->value);
	/* We know that a partly covered count lacks some time, but not how much. */
	pmcs_put_count(writer, "coverage",
		       pmcs_or_null(!is_counted ||
				    !(line->status & PMC_STATUS_PARTIAL)),
		       is_counted);
	pmcs_put_text(writer, "mode", pmcs_mode_name(line->mode));
	pmcs_put_text(writer, "status", pmc_status_name(line->status));
	pmcs_put_text(writer, "unit", line->unit);
	pmcs_put_count(
		writer, "exclusive",
		presence(line->has_exclusive, line->exclusive != PMC_UNKNOWN),
		line->exclusive);
	pmcs_put_count(writer, "min", line->min != PMC_UNKNOWN, line->min);
	pmcs_put_count(writer, "max", line->max != PMC_UNKNOWN, line->max);
	pmcs_put_number(writer, "mean", !isnan(line->mean), "%.3f", line->mean);
	pmcs_put_number(writer, "stddev", !isnan(line->deviation), "%.3f",
			line->deviation);
}

/*
 * Writes a metric's formula, so that "pmcdev merge" can compute it again from
 * summed counts, on any machine.
 */
static void put_formula(struct pmcs_writer *writer,
			const pmc_counter_t *counter, const struct match *match)
{
	pmcs_put_text(writer, "formula", pmc_formula_text(match->formula));
	pmcs_begin_array(writer, "operands");
	for (unsigned int i = 0; i < pmc_formula_events(match->formula); i++)
		pmcs_put_text(writer, NULL, counter->names[match->events[i]]);
	pmcs_end_array(writer);
	pmcs_put_bool(writer, "estimate",
		      pmc_formula_is_estimate(match->formula) != 0, true);
}

void pmci_put_json_lines(struct pmcs_writer *writer,
			 const struct subject *subject)
{
	const pmc_counter_t *counter = subject->counter;
	struct walk walk = { .list = counter->metrics };

	pmcs_begin_array(writer, "events");
	for (uint32_t i = 0; i < counter->nr_events; i++) {
		struct line line = pmci_event_line(subject, i);

		pmcs_begin_row(writer);
		put_line(writer, &line);
		pmcs_end_row(writer);
	}
	pmcs_end_array(writer);

	pmcs_begin_array(writer, "metrics");
	while (next_metric(&walk, counter)) {
		pmcs_begin_row(writer);
		put_line(writer, &walk.line);
		if (subject->totals_only && walk.match.formula)
			put_formula(writer, counter, &walk.match);
		pmcs_end_row(writer);
	}
	pmcs_end_array(writer);
}

/* What every row of CSV repeats.  JSON has these once, outside the lines. */
struct repeated {
	const struct owner *owner;
	uint64_t calls;
	const char *host, *rank;
	pid_t pid;
};

static void put_csv_row(struct pmcs_writer *writer, const struct line *line,
			const struct repeated *repeated)
{
	const struct owner *owner = repeated->owner;

	put_line(writer, line);
	pmcs_put_text(writer, "name", owner->name);
	pmcs_put_text(writer, "kind", owner->kind);
	pmcs_put_count(writer, "calls", true, repeated->calls);
	pmcs_put_count(writer, "open", owner->open >= 0, owner->open);
	pmcs_put_count(writer, "thread", owner->thread >= 0, owner->thread);
	pmcs_put_count(writer, "tid", owner->thread >= 0, owner->tid);
	pmcs_put_text(writer, "host", repeated->host);
	pmcs_put_count(writer, "pid", true, repeated->pid);
	pmcs_put_text(writer, "rank", repeated->rank);
	pmcs_put_text(writer, "notes", owner->notes);
	pmcs_end_row(writer);
}

void pmci_put_csv_header(struct pmcs_writer *writer)
{
	const struct owner nobody = { 0 };

	pmcs_begin_header(writer);
	put_csv_row(writer, &empty_line,
		    &(struct repeated){ .owner = &nobody });
}

void pmci_put_csv_lines(struct pmcs_writer *writer,
			const struct subject *subject,
			const struct owner *owner)
{
	char host[HOST_NAME_MAX + 1];
	const struct repeated repeated = {
		.owner = owner,
		.calls = subject->counter->calls,
		.host = pmcs_host(host, sizeof(host)),
		.rank = pmcs_rank(),
		.pid = getpid(),
	};
	struct walk walk = { .list = subject->counter->metrics };
	const struct line *line;
	unsigned int index = 0;

	while ((line = next_line(subject, &walk, &index))) {
		pmcs_begin_row(writer);
		put_csv_row(writer, line, &repeated);
	}
}

/* Frees @formula, which may be NULL. */
static void add_caveats(struct pmcs_notes *notes, pmc_formula_t *formula)
{
	const char *caveat;

	for (unsigned int i = 0;
	     formula && (caveat = pmc_formula_caveat(formula, i)); i++)
		pmcs_notes_add(notes, "%s", caveat);
	pmc_formula_free(formula);
}

void pmci_notes_add_caveats(struct pmcs_notes *notes,
			    const pmc_counter_t *counter)
{
	const char *list = counter->metrics;
	char name[PMC_NAME_SIZE];
	pmc_formula_t *formula;
	struct match match;

	if (!counter->nr_terms)
		return;
	for (uint32_t i = 0; i < counter->nr_events; i++) {
		pmc_formula_event(&counter->info, counter->names[i], &formula);
		add_caveats(notes, formula);
	}
	while (list && *list && !pmc_event_next(&list, name, sizeof(name))) {
		if (pmci_counter_match(counter, name, &match))
			pmc_formula_free(match.formula);
		else
			add_caveats(notes, match.formula);
	}
}
