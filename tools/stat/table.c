// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the reports of pmcdev stat for people. It does not use the writer's table,
 * since it has no column titles, and the remarks after each number vary in kind and
 * length.
 */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/print.h"
#include "topdown.h"

#define COUNT_WIDTH 18
#define MODE_WIDTH 6
#define RATIO_SIZE 64
#define CLEAR_SCREEN "\033[H\033[2J"

/*
 * The ratios that are shown after a "#". Both events must count the same mode, and
 * the task's clock counts as both modes.
 */
static const struct ratio {
	const char *event, *over; /* over the task's clock if NULL */
	double scale;
	const char *unit;
	bool is_detail; /* it is of -d, whose events no default metric has */
} ratios[] = {
	{ "instructions", "cycles", 1, " per cycle", false },
	{ "cycles", NULL, 1, " GHz", false },
	{ "branches", "instructions", 100, "% of instructions", false },
	{ "branch-misses", "branches", 100, "% of branches", false },
	{ "L1-dcache-load-misses", "L1-dcache-loads", 100, "% of L1D loads",
	  true },
	{ "LLC-load-misses", "LLC-loads", 100, "% of LLC loads", true },
	{ "L1-icache-load-misses", "L1-icache-loads", 100, "% of L1I loads",
	  true },
	{ "dTLB-load-misses", "dTLB-loads", 100, "% of data TLB loads", true },
	{ "iTLB-load-misses", "iTLB-loads", 100, "% of instruction TLB loads",
	  true },
};

/* An event's ratio, or NULL, and the event that divides it. */
struct remark {
	const struct ratio *ratio;
	size_t over;
	bool is_of_one_time; /* both count together, even if they take turns */
};

struct table {
	FILE *out;
	const struct session *session;
	const struct report *report;
	int name_width;
	struct remark *remarks; /* by event */
};

/*
 * Whether @event is this @preset, or for NULL the task's clock. It compares
 * encodings, so that an alias or a raw event gets its ratio too.
 */
static bool event_is(const struct session *session,
		     const struct event_spec *event, const char *preset)
{
	const pmc_plan_t *plan = session->selection.plan;
	const struct pmc_event *counted;
	struct pmc_event known;

	if (!preset)
		return event->source == SOURCE_TASK_CLOCK;
	if (event->source == SOURCE_COUNTER && !event->is_metric &&
	    pmcs_same_name(event->name, preset))
		return true;
	if (event->source != SOURCE_COUNTER || event->is_metric ||
	    pmc_plan_index(plan, event->item, 0) < 0 ||
	    pmc_plan_index(plan, event->item, 1) >= 0)
		return false;
	counted = pmc_plan_event(plan, pmc_plan_index(plan, event->item, 0));
	return !pmc_event_parse(&session->selection.info, preset, &known,
				sizeof(known)) &&
	       known.encoding[0].config == counted->encoding[0].config;
}

static struct remark find_remark(const struct session *session,
				 const struct event_spec *event)
{
	const struct event_list *events = &session->selection.events;
	const pmc_plan_t *plan = session->selection.plan;
	/* Where there are metrics, they give the ratios between events. */
	bool has_metrics = false;

	for (size_t e = 0; e < events->count; e++)
		has_metrics |= events->at[e].is_metric &&
			       events->at[e].source == SOURCE_COUNTER;
	for (size_t r = 0; r < ARRAY_SIZE(ratios); r++) {
		if ((ratios[r].is_detail ? !session->options.detail :
					   has_metrics && ratios[r].over) ||
		    !event_is(session, event, ratios[r].event))
			continue;
		for (size_t e = 0; e < events->count; e++)
			if (events->at[e].mode == event->mode &&
			    event_is(session, &events->at[e], ratios[r].over))
				return (struct remark){
					&ratios[r], e,
					ratios[r].is_detail &&
						pmc_plan_set(plan,
							     event->item) ==
							pmc_plan_set(
								plan,
								events->at[e]
									.item)
				};
	}
	return (struct remark){ 0 };
}

static bool has_unit(const struct event_spec *event, const char *unit)
{
	return !event->is_metric && event->unit && !strcmp(event->unit, unit);
}

static bool is_fit_for(const struct remark *remark,
		       const struct aggregate *result)
{
	return aggregate_is_exact(result) ||
	       (remark->is_of_one_time &&
		aggregate_status(result) == PMC_RESULT_ESTIMATED);
}

/* A ratio over zero, or of estimates from different times, is left out. */
static void format_ratio(const struct table *table, const struct line *line,
			 size_t index, char text[RATIO_SIZE])
{
	const struct event_spec *event =
		&table->session->selection.events.at[index];
	const struct remark *remark = &table->remarks[index];
	const struct aggregate *over = &line->results[remark->over];
	double count = (double)line->results[index].value.mean;
	double ns = (double)table->report->elapsed.mean;

	*text = '\0';
	if (line->results[index].threshold >= PMC_THRESHOLD_PAST_SO_FAR)
		snprintf(text, RATIO_SIZE, "%spast its threshold%s",
			 judge_threshold(table->session, line, index,
					 BOUND_LOW) == PMC_THRESHOLD_WITHIN ?
				 "perhaps " :
				 "",
			 line->results[index].threshold == PMC_THRESHOLD_PAST ?
				 "" :
				 ", as far as counted");
	if (*text || !is_fit_for(remark, &line->results[index]) || ns <= 0)
		return;
	if (event->source == SOURCE_TASK_CLOCK)
		snprintf(text, RATIO_SIZE, "%.2f CPUs", count / ns);
	else if (has_unit(event, "bytes"))
		snprintf(text, RATIO_SIZE, "%.1f MB/s", 1e3 * count / ns);
	else if (has_unit(event, "uJ"))
		snprintf(text, RATIO_SIZE, "%.2f W", 1e3 * count / ns);
	else if (remark->ratio && is_fit_for(remark, over) &&
		 over->value.sum > 0)
		snprintf(text, RATIO_SIZE, "%.2f%s",
			 remark->ratio->scale * count /
				 (double)over->value.mean,
			 remark->ratio->unit);
}

/*
 * Shows three decimal places, or more where a small value would vanish.  The small
 * values of a top-down @node are only noise, and do vanish.
 */
static void format_value(char *text, size_t size, double value,
			 const char *unit, const struct node *node)
{
	char digits[PMCS_GROUPED_SIZE];

	if (node && fabs(value) < 0.1)
		snprintf(text, size, "%.3f", fabs(value) < 0.0005 ? 0 : value);
	else if (value >= 1e4 && value < 1e19)
		snprintf(text, size, "%s",
			 pmcs_grouped((uint64_t)round(value), digits));
	else
		snprintf(text, size,
			 fabs(value) >= 0.1 && fabs(value) < 1e4 ? "%.3f" :
								   "%.3g",
			 value);
	if (unit)
		snprintf(text + strlen(text), size - strlen(text), " %s", unit);
}

static void print_number(FILE *out, const struct event_spec *event,
			 const struct node *node,
			 const struct aggregate *result)
{
	uint64_t count = event->is_metric ? 0 : tally_mean(&result->value);
	char digits[PMCS_GROUPED_SIZE], text[PMC_NAME_SIZE];

	if (!result->value.runs)
		snprintf(text, sizeof(text),
			 result->counted ? "-" : "not counted");
	else if (event->is_metric)
		format_value(text, sizeof(text), (double)result->value.mean,
			     event->unit, node);
	else if (has_unit(event, "ns") || has_unit(event, "uJ"))
		snprintf(text, sizeof(text), "%s.%03u %s",
			 pmcs_grouped(count / 1000000, digits),
			 (unsigned int)(count / 1000 % 1000),
			 has_unit(event, "ns") ? "ms" : "J");
	else
		snprintf(text, sizeof(text), "%s%s",
			 pmcs_grouped(count, digits),
			 has_unit(event, "bytes") ? " B" : "");
	fprintf(out, "%*s", COUNT_WIDTH, text);
}

static void print_spread(FILE *out, const struct tally *tally)
{
	if (tally->runs > 1)
		fprintf(out, "  +-%6.2f%%",
			tally->sum != 0 ? 100 * tally_deviation(tally) /
						  fabs((double)tally->mean) :
					  0);
}

/* Returns false, and prints nothing, if there is no interval. */
static bool print_interval(FILE *out, const struct event_spec *event,
			   const struct node *node,
			   const struct aggregate *result)
{
	char texts[2][PMCS_GROUPED_SIZE];
	long double ends[2];

	if (!aggregate_interval(result, &ends[0], &ends[1]))
		return false;
	for (int i = 0; i < 2; i++)
		if (event->is_metric)
			format_value(texts[i], sizeof(texts[i]),
				     (double)ends[i], NULL, node);
		else
			pmcs_grouped(rounded_count(ends[i]), texts[i]);
	fprintf(out, ", 95%% interval %s to %s", texts[0], texts[1]);
	return true;
}

/* Says in brackets why a number is missing or not exact. */
static void print_status(FILE *out, const struct event_spec *event,
			 const struct node *node,
			 const struct aggregate *result)
{
	double percent = 100 * coverage_rounded(result->coverage.mean);
	bool has_interval;

	if (!result->counted) {
		fprintf(out, "  (%s)", aggregate_why(result));
		return;
	}
	if (!result->value.runs)
		fputs(result->overflowed ? "  (the formula overflows)" :
					   "  (a ratio over zero)",
		      out);
	if (aggregate_is_exact(result))
		return;
	fprintf(out, "  (%s", pmc_status_name(aggregate_status(result)));
	if (percent < 100)
		fprintf(out, ", %.*f%% of the time",
			percent < 0.1 || percent > 99.9 ? 4 : 1, percent);
	has_interval = print_interval(out, event, node, result);
	if (event->formula && pmc_formula_is_estimate(event->formula))
		fputs(", see the note", out);
	else if (!has_interval && result->slices && result->value.runs)
		fputs(event->is_metric && result->slices > result->counted ?
			      ", too uncertain for an interval" :
			      ", too few turns for an interval",
		      out);
	fputc(')', out);
}

static int indent_of(const struct node *node)
{
	return node ? 2 * ((int)node->level - 1) : 0;
}

static void print_result(const struct table *table, const struct line *line,
			 size_t index)
{
	const struct event_spec *event =
		&table->session->selection.events.at[index];
	const struct node *node = tree_node_of(table->session->tree, index);
	const struct aggregate *result = &line->results[index];
	int indent = indent_of(node);
	const char *mode = event->source == SOURCE_COUNTER ||
					   event->mode != (PMC_EVENT_USER |
							   PMC_EVENT_KERNEL) ?
				   pmcs_mode_name(event->mode) :
				   "";
	char ratio[RATIO_SIZE];
	FILE *out = table->out;
	bool has_more;

	format_ratio(table, line, index, ratio);
	has_more = *ratio || !aggregate_is_exact(result) || !result->value.runs;

	print_number(out, event, node, result);
	print_spread(out, &result->value);
	if (!*mode && !has_more) {
		fprintf(out, "  %s\n", event->name);
		return;
	}
	fprintf(out, "  %*s%-*s  %-*s", indent, "", table->name_width - indent,
		node ? node->name : event->name, has_more ? MODE_WIDTH : 0,
		mode);
	if (*ratio)
		fprintf(out, "  # %s", ratio);
	print_status(out, event, node, result);
	fputc('\n', out);
}

/* Such as "Socket 0, die 0, core 3 (2 CPUs)". */
static void print_place(FILE *out, const struct place *place)
{
	bool is_first = true;

	for (int level = 0; level < NR_PLACE_LEVELS; level++) {
		const char *name = place_level_names[level];

		if (place->ids[level] < 0)
			continue;
		fprintf(out, "%s%c%s%s %d", is_first ? "" : ", ",
			is_first ? toupper(*name) : *name, name + 1,
			level == PLACE_CACHE ? " of CPU" : "",
			place->ids[level]);
		is_first = false;
	}
	fprintf(out, " (%u CPU%s)\n", place->nr_cpus,
		pmcs_plural(place->nr_cpus));
}

static void print_row_owner(FILE *out, const struct session *session,
			    const struct pmc_row *row)
{
	enum split split = session->options.split;

	if (split == SPLIT_CPU) {
		fprintf(out, "CPU %d\n", row->cpu);
		return;
	}
	if (split > SPLIT_CPU) {
		print_place(out, &session->places->at[row->id - 1]);
		return;
	}
	if (split == SPLIT_CGROUP) {
		fputs("Cgroup ", out);
		pmcs_plain_text(
			out,
			session->options.target.cgroups.at[row->id - 1].path);
		fputc('\n', out);
		return;
	}
	if (split == SPLIT_THREAD)
		fprintf(out, "Thread %u of process %u (", row->tid, row->pid);
	else
		fprintf(out, "Process %u (", row->pid);
	pmcs_plain_text(out, row->comm);
	fputs(")\n", out);
}

static void print_owner(const struct table *table, const struct line *line)
{
	enum split split = table->session->options.split;

	if (line->owner == OWNER_ROW)
		print_row_owner(table->out, table->session, &line->row);
	else if (line->owner == OWNER_SOCKET)
		fprintf(table->out,
			"The whole of socket %d, whatever ran there\n",
			sockets_id(table->session->selection.sockets,
				   line->socket));
	else if (line->owner == OWNER_ALL_SOCKETS)
		fputs("All sockets\n", table->out);
	else if (split != SPLIT_NONE)
		fputs("Total\n", table->out);
}

static void print_trees(const struct table *table, const struct line *line)
{
	const struct session *session = table->session;
	const struct pmc_info *info = &session->selection.info;
	int last_type = -1;

	for_each_node(node, session->tree) {
		if (node->event < 0 ||
		    !line_aggregate(line, session, node->event))
			continue;
		if (info->out_nr_types > 1 && (int)node->type != last_type)
			fprintf(table->out, "On %s\n",
				pmc_core_name(info, node->type));
		last_type = (int)node->type;
		print_result(table, line, node->event);
	}
}

static void print_line(const struct table *table, const struct line *line)
{
	const struct session *session = table->session;
	bool any = false;

	for (size_t e = 0; e < session->selection.events.count; e++) {
		if (!line_aggregate(line, session, e))
			continue;
		if (!any)
			print_owner(table, line);
		any = true;
		if (!tree_node_of(session->tree, e))
			print_result(table, line, e);
	}
	if (session->tree)
		print_trees(table, line);
}

static void print_verdicts(FILE *out, const struct session *session,
			   const struct line *total)
{
	struct verdict verdict;

	for (unsigned int type = 0; type < session->selection.info.out_nr_types;
	     type++) {
		if (!tree_verdict(session, total, type, &verdict))
			continue;
		fprintf(out, "\n%c%s.", toupper(*verdict.sentence),
			verdict.sentence + 1);
		if (verdict.command) {
			fputs(" To find where:\n    ", out);
			pmcs_plain_text(out, verdict.command);
		}
		fputc('\n', out);
		free(verdict.sentence);
		free(verdict.command);
	}
}

/* Whether event @index has a line of the table. */
static bool is_shown(const struct report *report, size_t index)
{
	for (size_t i = 0; i < report->nr_lines; i++)
		if (!report->lines[i].results[index].is_hidden)
			return true;
	return false;
}

static bool counts_both_modes(const struct event_list *events)
{
	for (size_t e = 0; e < events->count; e++)
		if (events->at[e].source == SOURCE_COUNTER &&
		    events->at[e].mode == (PMC_EVENT_USER | PMC_EVENT_KERNEL))
			return true;
	return false;
}

static void print_title(FILE *out, const struct session *session,
			unsigned int runs)
{
	const struct stat_options *options = &session->options;

	fputs("\nCounts for ", out);
	if (options->target.cgroups.count == 1) {
		fputs("cgroup ", out);
		pmcs_plain_text(out, options->target.cgroups.at[0].path);
	} else if (options->target.cgroups.count) {
		fprintf(out, "%zu cgroups", options->target.cgroups.count);
	} else if (options->target.kind == PMC_TARGET_ALL_TASKS) {
		fputs("every task", out);
	} else if (options->target.kind == PMC_TARGET_CPUS) {
		fputs(options->target.cpus ? "the chosen CPUs" : "every CPU",
		      out);
	} else if (options->target.nr_pids) {
		fputs(target_name(options->target.kind), out);
		for (size_t i = 0; i < options->target.nr_pids; i++)
			fprintf(out, "%s%u", i ? ", " : " ",
				options->target.pids[i]);
	} else {
		for (size_t i = 0; options->command[i]; i++) {
			fputc(i ? ' ' : '\'', out);
			pmcs_plain_text(out, options->command[i]);
		}
		fputc('\'', out);
	}
	if (runs > 1)
		fprintf(out, ", mean and deviation of %u runs", runs);
	if (session->selection.info.out_state & PMC_INFO_HYPERVISOR)
		fputs(", on a virtual or emulated CPU", out);
	fputs(":\n", out);
	if (counts_both_modes(&session->selection.events))
		fputs("Mode 'both' is user+kernel.\n", out);
}

void print_table(FILE *out, const struct session *session,
		 const struct report *report, bool is_first, size_t nr_told)
{
	const struct stat_options *options = &session->options;
	const struct event_list *events = &session->selection.events;
	struct table table = { .out = out,
			       .session = session,
			       .report = report };

	table.remarks = must_calloc(events->count, sizeof(*table.remarks));
	for (size_t e = 0; e < events->count; e++) {
		const struct node *node = tree_node_of(session->tree, e);
		int width = indent_of(node) +
			    (int)strlen(node ? node->name : events->at[e].name);

		if (width > table.name_width && is_shown(report, e))
			table.name_width = width;
		table.remarks[e] = find_remark(session, &events->at[e]);
	}

	if (options->clears && !report->is_summary)
		fputs(CLEAR_SCREEN, out);
	if (is_first || (options->clears && !report->is_summary))
		print_title(out, session, report->elapsed.runs);
	pmcs_notes_print(out, &report->notes, nr_told);
	fputc('\n', out);
	if (report->is_summary)
		fputs("The whole run\n", out);
	else if (options->interval)
		fprintf(out, "At %.3f s\n", (double)report->time / NS_PER_S);
	for (size_t i = report->first_row; i < report->nr_lines; i++)
		print_line(&table, &report->lines[i]);
	for (size_t i = 0; i < report->first_row; i++)
		print_line(&table, &report->lines[i]);
	free(table.remarks);

	fprintf(out, "%s%*.6f s", options->interval ? "" : "\n",
		COUNT_WIDTH - 2, (double)report->elapsed.mean / NS_PER_S);
	print_spread(out, &report->elapsed);
	fputs("  elapsed\n", out);
	for (unsigned int i = 0; report->run_times && i < report->elapsed.runs;
	     i++)
		fprintf(out, "%*.6f s  %+.6f  run %u\n", COUNT_WIDTH - 2,
			(double)report->run_times[i] / NS_PER_S,
			(double)(report->run_times[i] - report->elapsed.mean) /
				NS_PER_S,
			i + 1);
	if (session->tree)
		print_verdicts(out, session, &report->lines[0]);
}
