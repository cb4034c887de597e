// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the summary of a run: what was run, then totals and rates, then ratios,
 * then notes. Its layout is kept in summary.txt, and -summary gives the same text
 * again.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/print.h"
#include "../lib/target.h"
#include "run.h"

#define NUMBER_SIZE 48

char *command_line(const struct run *run)
{
	struct draft line;
	FILE *out = draft_open(&line);

	for (size_t i = 0; i < run->command.count; i++) {
		if (i)
			fputc(' ', out);
		print_shell_word(out, run->command.at[i]);
	}
	return draft_close(&line);
}

char *target_text(const struct run *run)
{
	const char *target = run->facts[FACT_TARGET];

	if (!strcmp(target, "machine"))
		return must_format("the whole machine");
	if (!strcmp(target, "command"))
		return must_format("the command and its children");
	if (*target == '/')
		return must_format("the tasks in cgroup %s", target);
	return must_format("all that ran on CPUs %s", target);
}

/* Prints a line of the heading, and frees @text. */
static void put_line(FILE *out, const char *label, char *text)
{
	fprintf(out, "%-10s", label);
	pmcs_plain_text(out, text);
	fputc('\n', out);
	free(text);
}

static char *rotation_text(const struct run *run)
{
	const char *sets = run->facts[FACT_SETS];
	const char *rotate = run->facts[FACT_ROTATE];

	if (!strcmp(rotate, "0"))
		return must_format("%s sets of events, within each sample",
				   sets);
	return must_format("%s sets of events, for %s sample%s each", sets,
			   rotate, strcmp(rotate, "1") != 0 ? "s" : "");
}

static void put_run(FILE *out, const struct series *series)
{
	const struct run *run = series->run;
	const struct span *total = series->total;
	char *const *facts = run->facts;
	char samples[PMCS_GROUPED_SIZE];

	put_line(out, "Command:", command_line(run));
	put_line(out, "Counted:", target_text(run));
	put_line(out, "Machine:",
		 must_format("%s, %s%s", facts[FACT_HOST], facts[FACT_CPU],
			     run_is_virtual(run) ? " (virtual or emulated)" :
						   ""));
	put_line(out, "Started:", must_format("%s", facts[FACT_STARTED]));
	put_line(out, "Samples:",
		 must_format("%s in %.3f s; %.3f s of CPU time counted",
			     pmcs_grouped(total->samples, samples),
			     (double)total->elapsed / NS_PER_S,
			     (double)total->enabled / NS_PER_S));
	if (strcmp(facts[FACT_SETS], "1") != 0)
		put_line(out, "Rotation:", rotation_text(run));
	if (run->finished && facts[FACT_SIGNAL])
		put_line(out, "Exit:",
			 must_format("%s (%s)", facts[FACT_EXIT],
				     facts[FACT_SIGNAL]));
	else if (run->finished)
		put_line(out, "Exit:", must_format("%s", facts[FACT_EXIT]));
	if (strcmp(series_status(series), COMPLETE) != 0)
		put_line(out,
			 "Status:", must_format("%s", series_status(series)));
}

/* Returns @text, with a '~' before an estimate. */
static char *format_value(const struct item *item,
			  const struct pmc_result *result,
			  char text[NUMBER_SIZE])
{
	const char *mark = result->status & PMC_RESULT_ESTIMATED ? "~" : "";
	double size = fabs(result->value);
	char digits[PMCS_GROUPED_SIZE];

	if (!(result->flags & PMC_RESULT_VALUE))
		snprintf(text, NUMBER_SIZE, "-");
	else if (size >= 0x1p64 || (size > 0 && size < 0.001))
		snprintf(text, NUMBER_SIZE, "%s%.2e", mark, result->value);
	else if (item->formula || item->divisor > 1)
		snprintf(text, NUMBER_SIZE, "%s%.3f", mark, result->value);
	else if (result->value < 0)
		snprintf(text, NUMBER_SIZE, "%s-%s", mark,
			 pmcs_grouped((uint64_t)round(size), digits));
	else
		snprintf(text, NUMBER_SIZE, "%s%s", mark,
			 pmcs_grouped(result->estimate, digits));
	return text;
}

static char *format_rate(const struct pmc_result *result, uint64_t elapsed,
			 char text[NUMBER_SIZE])
{
	double rate;
	char prefix;

	if (!(result->flags & PMC_RESULT_VALUE) || !elapsed) {
		snprintf(text, NUMBER_SIZE, "-  ");
		return text;
	}
	rate = result->value * NS_PER_S / (double)elapsed;
	prefix = " kMGT"[take_thousands(&rate)];
	snprintf(text, NUMBER_SIZE, "%.2f %c", rate, prefix);
	return text;
}

static const char *item_mode(const struct run *run, const struct item *item)
{
	const char *mode = run->columns[item->terms[0].column].mode;

	for (size_t i = 1; i < item->nr_terms; i++)
		if (strcmp(run->columns[item->terms[i].column].mode, mode) != 0)
			return "mixed";
	return mode;
}

static char *item_label(const struct item *item)
{
	return *item->unit ? must_format("%s (%s)", item->name, item->unit) :
			     must_format("%s", item->name);
}

static int label_width(const struct run *run)
{
	size_t width = strlen("Event");

	for (size_t i = 0; i < run->nr_items; i++) {
		char *label = item_label(&run->items[i]);

		if (strlen(label) > width)
			width = strlen(label);
		free(label);
	}
	return (int)width;
}

#define ROW "%-*s %19s  %10s  %-6s  %s"

static void put_item(FILE *out, const struct series *series,
		     const struct item *item, int width)
{
	struct pmc_result result = item_result(item, series->run,
					       series->total);
	char number[NUMBER_SIZE], rate[NUMBER_SIZE] = "", status[STATUS_SIZE];
	char *label = item_label(item), *row;

	if (!item->formula)
		format_rate(&result, series->total->elapsed, rate);
	row = must_format(ROW, width, label,
			  format_value(item, &result, number), rate,
			  item_mode(series->run, item),
			  !(result.status & PMC_RESULT_NOT_COUNTED) &&
					  !(result.flags & PMC_RESULT_VALUE) ?
				  "nothing to divide by" :
				  status_text(&result, status));
	pmcs_plain_text(out, row);
	fputc('\n', out);
	free(row);
	free(label);
}

static void put_table(FILE *out, const struct series *series, bool metrics)
{
	const struct run *run = series->run;
	int width = label_width(run);
	bool first = true;

	for (size_t i = 0; i < run->nr_items; i++) {
		if (!!run->items[i].formula != metrics)
			continue;
		if (first)
			fprintf(out, "\n" ROW "\n", width,
				metrics ? "Ratio" : "Event",
				metrics ? "Value" : "Total",
				metrics ? "" : "Per second", "Mode", "Status");
		first = false;
		put_item(out, series, &run->items[i], width);
	}
}

/* Whether some set of events never had its turn on the counters. */
static bool misses_a_turn(const struct series *series)
{
	const struct run *run = series->run;

	for (size_t i = 0; i < run->nr_columns; i++)
		if (run->columns[i].rotates && !run->columns[i].socket &&
		    series->total->readings[i].eligible &&
		    !span_has_column(run, series->total, i))
			return true;
	return false;
}

static void put_note(FILE *out, const char *note, bool *first)
{
	if (*first)
		fputc('\n', out);
	*first = false;
	put_line(out, "Note:", must_format("%s", note));
}

static void put_notes(FILE *out, const struct series *series)
{
	const struct run *run = series->run;
	/*
	 * Whatever makes a run incomplete has a note of its own, so that needs no
	 * advice.
	 */
	const char *advice = status_advice(series->total->status &
					   ~PMC_STATUS_INCOMPLETE);
	bool first = true;

	for (size_t i = 0; i < run->notes.count; i++)
		put_note(out, run->notes.at[i], &first);
	if (run_has_failed(run))
		put_note(out, FAILED_NOTE, &first);
	if (run->facts[FACT_LEFT_RUNNING])
		put_note(out, LEFT_RUNNING_NOTE, &first);
	if (advice)
		put_note(out, advice, &first);
	if (misses_a_turn(series))
		put_note(
			out,
			"some events never had their turn; run for longer, raise -sample, or use -rotate 0",
			&first);
}

void summary_print(FILE *out, const struct series *series)
{
	put_run(out, series);
	put_table(out, series, false);
	put_table(out, series, true);
	put_notes(out, series);
}
