// SPDX-License-Identifier: GPL-2.0
/* Reports for people. */
#include <string.h>

#include "stat.h"

#define COUNT_WIDTH 18
#define RATIO_SIZE 64

/* An event over another in the same mode; the task's clock has every mode. */
static const struct ratio {
	const char *event, *over; /* over the task's clock if NULL */
	double scale;
	const char *unit;
} ratios[] = {
	{ "instructions", "cycles", 1, " per cycle" },
	{ "cycles", NULL, 1, " GHz" },
	{ "branches", "instructions", 100, "% of instructions" },
	{ "branch-misses", "branches", 100, "% of branches" },
};

struct table {
	FILE *out;
	const struct stat_options *options;
	const struct report *report;
	int name_width;
	/* By event: its ratio, or NULL, and the event that divides it. */
	const struct ratio *ratio[MAX_STAT_EVENTS];
	size_t over[MAX_STAT_EVENTS];
};

/* By encoding, so that an alias or a raw event gets its ratio too. */
static bool event_is(const struct session *session,
		     const struct stat_event *event, const char *preset)
{
	struct pmc_event known;

	if (!preset)
		return event->source == SOURCE_TASK_CLOCK;
	return event->source == SOURCE_COUNTER &&
	       !pmc_event_parse(&session->info, preset, &known,
				sizeof(known)) &&
	       known.encoding[0].config ==
		       session->counters[event->index].encoding[0].config;
}

static void find_ratio(struct table *table, const struct session *session,
		       size_t index)
{
	const struct stat_event *events = table->options->events;

	for (size_t r = 0; r < ARRAY_SIZE(ratios); r++) {
		if (!event_is(session, &events[index], ratios[r].event))
			continue;
		for (size_t e = 0; e < table->options->nr_events; e++)
			if (events[e].mode == events[index].mode &&
			    event_is(session, &events[e], ratios[r].over)) {
				table->ratio[index] = &ratios[r];
				table->over[index] = e;
			}
	}
}

/* A ratio over zero, or of numbers that are not exact, is left out. */
static void format_ratio(const struct table *table, const struct line *line,
			 size_t index, char text[RATIO_SIZE])
{
	const struct result *result = &line->results[index];
	const struct result *over = &line->results[table->over[index]];
	const struct ratio *ratio = table->ratio[index];
	double count = (double)result->count.mean;
	double elapsed = (double)table->report->elapsed.mean;

	*text = '\0';
	if (result->status)
		return;
	if (table->options->events[index].source == SOURCE_TASK_CLOCK &&
	    elapsed > 0)
		snprintf(text, RATIO_SIZE, "%.2f CPUs", count / elapsed);
	else if (ratio && !over->status && over->count.sum)
		snprintf(text, RATIO_SIZE, "%.2f%s",
			 ratio->scale * count / (double)over->count.mean,
			 ratio->unit);
}

static void print_count(FILE *out, const struct stat_event *event,
			const struct result *result)
{
	uint64_t count = tally_mean(&result->count);
	char text[GROUPED_SIZE];

	if (!result_is_counted(result))
		fprintf(out, "%*s", COUNT_WIDTH, "not counted");
	else if (event->source == SOURCE_TASK_CLOCK)
		fprintf(out, "%*s.%03u ms", COUNT_WIDTH - 7,
			grouped(count / NS_PER_MS, text),
			(unsigned int)(count % NS_PER_MS / 1000));
	else
		fprintf(out, "%*s", COUNT_WIDTH, grouped(count, text));
}

static void print_spread(FILE *out, const struct tally *tally)
{
	if (tally->runs > 1)
		fprintf(out, "  +-%6.2f%%",
			tally->sum ? 100 * tally_deviation(tally) /
					     (double)tally->mean :
				     0);
}

static void print_result(const struct table *table, const struct line *line,
			 size_t index)
{
	const struct stat_event *event = &table->options->events[index];
	const struct result *result = &line->results[index];
	const char *mode = "user+kernel";
	char ratio[RATIO_SIZE];
	FILE *out = table->out;

	if (event->source != SOURCE_COUNTER)
		mode = "";
	else if (event->mode != (PMC_EVENT_USER | PMC_EVENT_KERNEL))
		mode = mode_name(event->mode);
	format_ratio(table, line, index, ratio);

	print_count(out, event, result);
	print_spread(out, &result->count);
	if (!*mode && !*ratio && !result->status) {
		fprintf(out, "  %s\n", event->name);
		return;
	}
	fprintf(out, "  %-*s  %-*s", table->name_width, event->name,
		*ratio || result->status ? (int)strlen("user+kernel") : 0,
		mode);
	if (*ratio)
		fprintf(out, "  # %s", ratio);
	if (result->status && result_is_counted(result)) {
		fprintf(out, "  (%s", result_status(result));
		if (result_coverage(result) < 1)
			fprintf(out, ", %g%% of the time",
				100 * result_coverage(result));
		fputc(')', out);
	}
	fputc('\n', out);
}

static void print_owner(const struct table *table, const struct pmc_row *row)
{
	FILE *out = table->out;

	if (!row->id) {
		fputs("Total\n", out);
		return;
	}
	if (table->options->split == SPLIT_CPU) {
		fprintf(out, "CPU %d\n", row->cpu);
		return;
	}
	if (table->options->split == SPLIT_THREAD)
		fprintf(out, "Thread %u of process %u (", row->tid, row->pid);
	else
		fprintf(out, "Process %u (", row->pid);
	plain_text(out, row->comm);
	fputs(")\n", out);
}

static void print_line(const struct table *table, const struct line *line)
{
	if (table->options->split != SPLIT_NONE)
		print_owner(table, &line->row);
	for (size_t e = 0; e < table->options->nr_events; e++)
		print_result(table, line, e);
}

static void print_title(FILE *out, const struct session *session,
			unsigned int runs)
{
	const struct stat_options *options = &session->options;

	fputs("\nCounts for ", out);
	if (options->target == PMC_TARGET_ALL_TASKS) {
		fputs("every task", out);
	} else if (options->target == PMC_TARGET_CPUS) {
		fputs(options->cpus ? "the chosen CPUs" : "every CPU", out);
	} else if (options->nr_pids) {
		fputs(target_name(options->target), out);
		for (size_t i = 0; i < options->nr_pids; i++)
			fprintf(out, "%s%u", i ? ", " : " ", options->pids[i]);
	} else {
		for (size_t i = 0; options->command[i]; i++) {
			fputc(i ? ' ' : '\'', out);
			plain_text(out, options->command[i]);
		}
		fputc('\'', out);
	}
	if (runs > 1)
		fprintf(out, ", mean and deviation of %u runs", runs);
	if (session->info.out_state & PMC_INFO_HYPERVISOR)
		fputs(", on a virtual or emulated CPU", out);
	fputs(":\n", out);
}

static void print_notes(FILE *out, const struct session *session,
			const struct report *report, bool first)
{
	const char *note;

	/* The session's own notes hold for every interval. */
	for (size_t i = first ? 0 : session->nr_notes;
	     (note = report_note(report, session, i)); i++)
		fprintf(out, "Note: %s\n", note);
}

void print_table(FILE *out, const struct session *session,
		 const struct report *report, bool first)
{
	const struct stat_options *options = &session->options;
	struct table table = { .out = out,
			       .options = options,
			       .report = report };

	for (size_t e = 0; e < options->nr_events; e++) {
		int width = (int)strlen(options->events[e].name);

		if (width > table.name_width)
			table.name_width = width;
		find_ratio(&table, session, e);
	}

	if (first)
		print_title(out, session, report->elapsed.runs);
	print_notes(out, session, report, first);
	fputc('\n', out);
	if (options->interval)
		fprintf(out, "At %.3f s\n", (double)report->time / NS_PER_S);
	for (size_t i = 1; i < report->nr_lines; i++)
		print_line(&table, &report->lines[i]);
	print_line(&table, &report->lines[0]);

	fprintf(out, "%s%*.6f s", options->interval ? "" : "\n",
		COUNT_WIDTH - 2, (double)report->elapsed.mean / NS_PER_S);
	print_spread(out, &report->elapsed);
	fputs("  elapsed\n", out);
}
