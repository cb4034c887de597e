// SPDX-License-Identifier: GPL-2.0
/* Merged results for people. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "../print.h"
#include "data.h"

enum {
	COLUMN_NAME,
	COLUMN_SUM,
	COLUMN_UNIT,
	COLUMN_EXCLUSIVE,
	COLUMN_COSTLIEST,
	COLUMN_MIN,
	COLUMN_MIN_AT,
	COLUMN_MAX,
	COLUMN_MAX_AT,
	COLUMN_IMBALANCE,
	COLUMN_STATUS,
};

static const struct column columns[] = {
	[COLUMN_NAME] = { "", false },
	[COLUMN_SUM] = { "sum", true },
	[COLUMN_UNIT] = { "", false },
	[COLUMN_EXCLUSIVE] = { "exclusive", true },
	[COLUMN_COSTLIEST] = { "costliest call", true },
	[COLUMN_MIN] = { "minimum", true },
	[COLUMN_MIN_AT] = { "", false },
	[COLUMN_MAX] = { "maximum", true },
	[COLUMN_MAX_AT] = { "", false },
	[COLUMN_IMBALANCE] = { "imbalance", true },
	[COLUMN_STATUS] = { "", false },
};

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

char *scope_title(const struct scope *scope)
{
	char *label = scope_label(scope);
	char *title = label ? must_format("%s '%s'", scope->kind, label) :
			      text_copy("total");

	free(label);
	return title;
}

static void append(char **text, char *more)
{
	char *both = must_format("%s%s", *text, more);

	free(*text);
	free(more);
	*text = both;
}

static char *heading(const struct results *results, const struct scope *scope)
{
	size_t missing = results->nr_origins - scope->reports;
	char *text = scope_title(scope);

	if (scope->threads > 1)
		append(&text,
		       must_format(", %s%" PRIu64 " threads",
				   scope->has_more_threads ? "at least " : "",
				   scope->threads));
	if (scope->open)
		append(&text, must_format(", %" PRIu64 " call%s never ended",
					  scope->open, plural(scope->open)));
	if (missing)
		append(&text,
		       must_format(
			       ", in %zu of %zu reports, not in %s%s",
			       scope->reports, results->nr_origins,
			       results->origins[scope->first_without]->label,
			       missing > 1 ? " and others" : ""));
	return text;
}

static char *part_heading(const struct results *results,
			  const struct scope *part)
{
	char *text = scope_title(part);

	append(&text,
	       must_format(", %s", results->origins[part->report]->label));
	if (part->thread == NO_NUMBER)
		append(&text, text_copy(", other threads that exited"));
	else
		append(&text, must_format(", thread %" PRId64, part->thread));
	return text;
}

static void set_share(struct sheet *sheet, const struct results *results,
		      const struct amount *amount)
{
	const struct share *share = &amount->share;

	sheet_sum(sheet, COLUMN_MIN, share->min, true);
	sheet_sum(sheet, COLUMN_MAX, share->max, true);
	if (amount->sum)
		sheet_set(sheet, COLUMN_IMBALANCE, "%.1f%%",
			  100 * amount_imbalance(amount));
	if (share->min == share->max)
		return;
	sheet_text(sheet, COLUMN_MIN_AT,
		   results->origins[share->min_report]->label);
	sheet_text(sheet, COLUMN_MAX_AT,
		   results->origins[share->max_report]->label);
}

static void set_amount(struct sheet *sheet, const struct results *results,
		       const struct amount *amount)
{
	enum exactness exactness = amount_exactness(results, amount);

	sheet_text(sheet, COLUMN_NAME, amount->name);
	if (exactness != IS_EXACT)
		sheet_text(sheet, COLUMN_STATUS, exactness_name(exactness));
	if (exactness == IS_NOT_COUNTED)
		return;
	sheet_sum(sheet, COLUMN_SUM, amount->sum, true);
	sheet_text(sheet, COLUMN_UNIT, amount->unit);
	if (amount->has_exclusive && amount->exclusive != amount->sum)
		sheet_sum(sheet, COLUMN_EXCLUSIVE, amount->exclusive, true);
	if (amount->has_costliest_call && amount->costliest_call != amount->sum)
		sheet_sum(sheet, COLUMN_COSTLIEST, amount->costliest_call,
			  true);
	if (amount->share.reports > 1)
		set_share(sheet, results, amount);
}

static void add_scope(struct sheet *sheet, const struct results *results,
		      const struct scope *scope, char *title)
{
	for (size_t i = scope_first(scope); i < scope->nr_amounts; i++) {
		sheet_row(sheet, title);
		title = NULL;
		set_amount(sheet, results, &scope->amounts[i]);
	}
	free(title);
	for (size_t i = 0; i < scope->nr_metrics; i++) {
		struct ratio metric = metric_of_sums(results, scope, i);

		sheet_row(sheet, NULL);
		sheet_text(sheet, COLUMN_NAME, metric.name);
		if (metric.exactness != IS_EXACT)
			sheet_text(sheet, COLUMN_STATUS,
				   exactness_name(metric.exactness));
		if (isnan(metric.value))
			continue;
		sheet_set(sheet, COLUMN_SUM, "%.3f", metric.value);
		sheet_text(sheet, COLUMN_UNIT, metric.unit);
	}
}

void print_notes(FILE *out, const struct strings *notes)
{
	for (size_t i = 0; i < notes->count; i++) {
		fputs(i ? "Note: " : "\nNote: ", out);
		pmcs_plain_text(out, notes->at[i]);
		fputc('\n', out);
	}
}

char *join_notes(const struct strings *notes)
{
	size_t size = 1;
	char *text, *end;

	for (size_t i = 0; i < notes->count; i++)
		size += strlen(notes->at[i]) + strlen(". ");
	end = text = must_calloc(size, 1);
	for (size_t i = 0; i < notes->count; i++)
		end = stpcpy(stpcpy(end, i ? ". " : ""), notes->at[i]);
	return text;
}

static void print_summary(FILE *out, const struct results *results)
{
	if (!results->nr_origins) {
		fputs("No regions were reported.\n", out);
		return;
	}
	fprintf(out, "%zu report%s", results->nr_origins,
		plural(results->nr_origins));
	if (!results->odd_machine) {
		char *cpu = machine_describe(&results->origins[0]->machine);

		fputs(" from ", out);
		pmcs_plain_text(out, cpu);
		free(cpu);
	}
	fputs(results->subtracted ? ", less the cost of measuring" : "", out);
	fputs(results_are_partial(results) ? ": incomplete\n\n" : "\n\n", out);
}

static void print_text(FILE *out, const struct results *results,
		       bool per_thread)
{
	struct strings notes = results_notes(results);
	struct sheet sheet = SHEET(columns);

	print_summary(out, results);
	for (size_t i = 0; results->nr_origins && i < results->nr_scopes; i++) {
		const struct scope *scope = results->scopes[i];

		add_scope(&sheet, results, scope, heading(results, scope));
		for (size_t p = 0; per_thread && p < scope->nr_parts; p++)
			add_scope(&sheet, results, scope->parts[p],
				  part_heading(results, scope->parts[p]));
	}
	sheet_print(out, &sheet);
	print_notes(out, &notes);
	strings_free(&notes);
}

void results_print(FILE *out, const struct results *results,
		   const struct results_style *style)
{
	switch (style->format.kind) {
	case PMC_FORMAT_TEXT:
		print_text(out, results, style->per_thread);
		break;
	case PMC_FORMAT_CSV:
		results_print_csv(out, results, style);
		break;
	case PMC_FORMAT_JSON:
		results_save(out, results, style->per_thread);
		break;
	}
}
