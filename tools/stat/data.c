// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the reports of pmcdev stat for programs: CSV and JSON. put_entry()
 * declares the fields of both.
 */
#include <stdlib.h>
#include <sys/personality.h>

#include "../lib/print.h"
#include "topdown.h"

/* One event of one line. */
struct entry {
	const struct stat_options *options;
	const struct report *report;
	const struct line *line;
	const struct event_spec *event;
	const struct aggregate *result;
	enum split split; /* what the line is a row of; else SPLIT_NONE */
	const struct place *place; /* NULL unless that is a place */
	const char *cgroup; /* the path of the cgroup that it is of, or NULL */
	int set, socket; /* -1 where they do not apply */
	const char *notes; /* only for CSV */
	const struct node *node; /* of --topdown, or NULL */
};

static void put_bound(struct pmcs_writer *writer, const char *name,
		      bool is_count, enum pmcs_presence presence,
		      long double bound)
{
	if (is_count)
		pmcs_put_count(writer, name, presence, rounded_count(bound));
	else
		pmcs_put_number(writer, name, presence, "%.9Lg", bound);
}

/* These are only in JSON, since --append needs a file of CSV to keep its columns. */
static void put_judgement(struct pmcs_writer *writer, const struct entry *entry)
{
	const pmc_formula_t *formula = entry->event->formula;
	const struct node *node = entry->node;
	int outcome = entry->result->threshold;

	if (formula && *pmc_formula_threshold(formula))
		pmcs_put_text(writer, "threshold",
			      pmc_formula_threshold(formula));
	if (node || (formula && *pmc_formula_threshold(formula)))
		pmcs_put_bool(writer, "past_threshold",
			      pmcs_or_null(outcome == PMC_THRESHOLD_PAST ||
					   outcome == PMC_THRESHOLD_WITHIN),
			      outcome == PMC_THRESHOLD_PAST);
	if (!node)
		return;
	pmcs_put_count(writer, "level", true, node->level);
	pmcs_put_text_or_null(writer, "parent",
			      node->parent ? node->parent->label : NULL);
}

/* CSV has these columns only with the options that need them, for the same reason. */
static void put_owner(struct pmcs_writer *writer, const struct entry *entry)
{
	const struct place *place = entry->place;
	enum split split = entry->options->split;

	if (entry->options->target.cgroups.count)
		pmcs_put_text(writer, "cgroup", entry->cgroup);
	if (split <= SPLIT_CPU)
		return;
	for (int level = 0; level < NR_PLACE_LEVELS; level++)
		if (level != PLACE_SOCKET && split_has_level(split, level))
			pmcs_put_count(writer, place_level_names[level],
				       place != NULL,
				       place ? place->ids[level] : 0);
	pmcs_put_count(writer, "cpus", place != NULL,
		       place ? place->nr_cpus : 0);
}

/* Readers of CSV rely on this order, so a new field goes at the end. */
static void put_entry(struct pmcs_writer *writer, const struct entry *entry)
{
	const struct event_spec *event = entry->event;
	const struct aggregate *result = entry->result;
	const struct tally *value = &result->value;
	const struct pmc_row *row = &entry->line->row;
	const struct report *report = entry->report;
	bool is_count = !event->is_metric, has_spread = value->runs > 1;
	bool is_task = split_is_by_task(entry->split);
	bool is_estimated = result->status & PMC_RESULT_ESTIMATED;
	/* JSON has these once, at its top. */
	bool repeats_report = writer->format == PMC_FORMAT_CSV;
	enum pmcs_presence has_value = pmcs_or_null(value->runs),
			   has_interval = PMCS_ABSENT;
	long double low = 0, high = 0;

	if (is_estimated)
		has_interval =
			pmcs_or_null(aggregate_interval(result, &low, &high));

	pmcs_put_text(writer, is_count ? "event" : "metric", event->name);
	pmcs_put_count(writer, "count", is_count ? has_value : PMCS_ABSENT,
		       is_count ? tally_mean(value) : 0);
	pmcs_put_number(writer, "coverage", true, "%g",
			coverage_rounded(result->coverage.mean));
	pmcs_put_text(writer, "mode", pmcs_mode_name(event->mode));
	pmcs_put_text(writer, "status",
		      pmc_status_name(aggregate_status(result)));
	pmcs_put_text(writer, "unit", event->unit);
	pmcs_put_number(writer, "cpu", entry->split == SPLIT_CPU, "%d",
			row->cpu);
	pmcs_put_count(writer, "pid", is_task, row->pid);
	pmcs_put_count(writer, "tid", entry->split == SPLIT_THREAD, row->tid);
	pmcs_put_text(writer, "comm", is_task ? row->comm : NULL);
	pmcs_put_number(writer, "stddev", has_spread,
			is_count ? "%.3f" : "%.9g", tally_deviation(value));
	pmcs_put_number(writer, "min", has_spread, is_count ? "%.0Lf" : "%.9Lg",
			value->min);
	pmcs_put_number(writer, "max", has_spread, is_count ? "%.0Lf" : "%.9Lg",
			value->max);
	pmcs_put_count(writer, "runs", repeats_report, report->elapsed.runs);
	pmcs_put_count(writer, "time_ns", repeats_report, report->time);
	pmcs_put_count(writer, "elapsed_ns", repeats_report,
		       tally_mean(&report->elapsed));
	pmcs_put_text(writer, "notes", entry->notes);
	pmcs_put_count(writer, "raw", is_count && is_estimated,
		       tally_mean(&result->raw));
	put_bound(writer, "low", is_count, has_interval, low);
	put_bound(writer, "high", is_count, has_interval, high);
	pmcs_put_count(writer, "slices", is_estimated, result->slices);
	pmcs_put_number(writer, "value", is_count ? PMCS_ABSENT : has_value,
			"%.9Lg", value->mean);
	pmcs_put_count(writer, "set", entry->set >= 0, entry->set);
	pmcs_put_count(writer, "socket", entry->socket >= 0, entry->socket);
	pmcs_put_text(writer, "why", aggregate_why(result));
	put_owner(writer, entry);
	if (writer->format == PMC_FORMAT_JSON)
		put_judgement(writer, entry);
	pmcs_end_row(writer);
}

void print_header(FILE *out, const struct stat_options *options)
{
	struct pmcs_writer writer = writer_for(out, options->format);
	static const struct report report;
	static const struct line line;
	static const struct event_spec event;
	static const struct aggregate result;
	const struct entry empty = { .options = options,
				     .report = &report,
				     .line = &line,
				     .event = &event,
				     .result = &result };

	if (writer.format != PMC_FORMAT_CSV)
		return;
	pmcs_begin_header(&writer);
	put_entry(&writer, &empty);
}

/* Returns the set of an event that is in one of several, and otherwise -1. */
static int set_of(const pmc_plan_t *plan, const struct event_spec *event)
{
	if (event->source != SOURCE_COUNTER || pmc_plan_sets(plan) < 2 ||
	    pmc_plan_set(plan, event->item) >= PMC_MAX_SETS)
		return -1;
	return (int)pmc_plan_set(plan, event->item);
}

/* Fills in whose the entry's line is. */
static void find_owner(struct entry *entry, const struct session *session)
{
	const struct cgroup_choice *cgroups = &session->options.target.cgroups;
	const struct line *line = entry->line;

	entry->socket = -1;
	if (line->owner == OWNER_SOCKET) {
		entry->socket = sockets_id(session->selection.sockets,
					   line->socket);
		return;
	}
	if (line->owner == OWNER_ROW)
		entry->split = session->options.split;
	if (entry->split >= SPLIT_CPU) {
		entry->place = &session->places->at[line->row.id - 1];
		entry->socket = entry->place->ids[PLACE_SOCKET];
	}
	if (entry->split == SPLIT_CGROUP)
		entry->cgroup = cgroups->at[line->row.id - 1].path;
	else if (cgroups->count == 1)
		entry->cgroup = cgroups->at[0].path;
}

#define COUNTS (1U << 0)
#define METRICS (1U << 1)

static void put_line(struct pmcs_writer *writer, const struct session *session,
		     struct entry entry, unsigned int kinds)
{
	const struct selection *selection = &session->selection;
	const struct line *line = entry.line;

	find_owner(&entry, session);
	for (size_t i = 0; i < selection->events.count; i++) {
		entry.event = &selection->events.at[i];
		entry.result = line_aggregate(line, session, i);
		entry.node = tree_node_of(session->tree, i);
		entry.set = set_of(selection->plan, entry.event);
		if (!entry.result ||
		    !(kinds & (entry.event->is_metric ? METRICS : COUNTS)))
			continue;
		pmcs_begin_row(writer);
		put_entry(writer, &entry);
	}
}

/*
 * Writes the array @name, of each socket's line and those of @owner. None of these
 * is the sum of others, unless cgroups nest, so a reader can add up a column.
 */
static void put_lines(struct pmcs_writer *writer, const struct session *session,
		      struct report *report, const char *name, enum owner owner,
		      unsigned int kinds)
{
	struct entry entry = { .options = &session->options, .report = report };

	if (writer->format == PMC_FORMAT_CSV)
		entry.notes = must_join_notes(&report->notes);
	pmcs_begin_array(writer, name);
	for (size_t i = 0; i < report->nr_lines; i++) {
		entry.line = &report->lines[i];
		if (entry.line->owner == owner ||
		    entry.line->owner == OWNER_SOCKET)
			put_line(writer, session, entry, kinds);
	}
	pmcs_end_array(writer);
}

/* The command inherits our own setting. */
static bool has_random_addresses(void)
{
	char setting[8];

	pmcs_read_line("/proc/sys/kernel/randomize_va_space", setting,
		       sizeof(setting));
	return *setting != '0' && !(personality(~0U) & ADDR_NO_RANDOMIZE);
}

static void put_session(struct pmcs_writer *writer,
			const struct session *session,
			const struct report *report)
{
	const struct stat_options *options = &session->options;
	size_t nr_words = 0;

	while (options->command && options->command[nr_words])
		nr_words++;
	pmcs_put_count(writer, "sets", true,
		       pmc_plan_sets(session->selection.plan));
	pmcs_put_count(writer, "runs", true, report->elapsed.runs);
	pmcs_put_count(writer, "time_ns", true, report->time);
	pmcs_put_count(writer, "elapsed_ns", true,
		       tally_mean(&report->elapsed));
	pmcs_put_count(writer, "elapsed_stddev_ns", report->elapsed.runs > 1,
		       rounded_count(tally_deviation(&report->elapsed)));
	pmcs_put_bool(writer, "summary", report->is_summary, true);
	pmcs_put_count(writer, "lost_rows", true, report->lost);
	pmcs_put_texts(writer, "notes", report->notes.at, report->notes.count);
	pmcs_put_texts(writer, "command", options->command, nr_words);
	pmcs_put_count(writer, "exit_status",
		       pmcs_or_null(session->exit_status >= 0),
		       session->exit_status);
	pmcs_put_count(writer, "start_us", true, session->start_us);
	pmcs_put_text_or_null(writer, "ended", ending_name(session->ending));
	pmcs_put_bool(
		writer, "aslr",
		pmcs_or_null(options->command && !options->target.nr_pids),
		has_random_addresses());
	pmcs_put_machine(writer, &session->selection.info);
}

/* CSV has no other place for them than its notes. */
static void put_verdicts(struct pmcs_writer *writer,
			 const struct session *session, struct report *report)
{
	const struct pmc_info *info = &session->selection.info;
	struct verdict verdict;

	pmcs_begin_array(writer, "bottlenecks");
	for (unsigned int type = 0; type < info->out_nr_types; type++) {
		if (!tree_verdict(session, &report->lines[0], type, &verdict))
			continue;
		if (writer->format == PMC_FORMAT_CSV) {
			must_add_note(
				&report->notes, "%s%s%s", verdict.sentence,
				verdict.command ? "; to find where: " : "",
				verdict.command ?: "");
		} else {
			pmcs_begin_row(writer);
			pmcs_put_text(writer, "core",
				      pmc_core_name(info, type));
			pmcs_put_text_or_null(
				writer, "metric",
				verdict.node ? verdict.node->label : NULL);
			pmcs_put_text(writer, "sentence", verdict.sentence);
			pmcs_put_text_or_null(writer, "command",
					      verdict.command);
			pmcs_end_row(writer);
		}
		free(verdict.sentence);
		free(verdict.command);
	}
	pmcs_end_array(writer);
}

void print_data(FILE *out, const struct session *session, struct report *report)
{
	struct pmcs_writer writer = writer_for(out, session->options.format);
	enum owner owner = session->options.split == SPLIT_NONE ? OWNER_TOTAL :
								  OWNER_ROW;

	if (writer.format == PMC_FORMAT_CSV) {
		if (session->tree)
			put_verdicts(&writer, session, report);
		put_lines(&writer, session, report, NULL, owner,
			  COUNTS | METRICS);
		return;
	}
	pmcs_begin_object(&writer, NULL);
	pmcs_put_origin(&writer, "stat");
	put_lines(&writer, session, report, "events", owner, COUNTS);
	put_lines(&writer, session, report, "metrics", owner, METRICS);
	if (owner != OWNER_TOTAL) {
		put_lines(&writer, session, report, "totals", OWNER_TOTAL,
			  COUNTS);
		put_lines(&writer, session, report, "total_metrics",
			  OWNER_TOTAL, METRICS);
	}
	if (session->tree)
		put_verdicts(&writer, session, report);
	put_session(&writer, session, report);
	pmcs_end_object(&writer);
	pmcs_finish(&writer);
}
