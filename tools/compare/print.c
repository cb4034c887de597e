// SPDX-License-Identifier: GPL-2.0
/*
 * Writes a comparison as a table, CSV or JSON.  docs/commands/compare.md
 * describes the fields.
 */
#include <math.h>

#include "compare.h"

/* Room for a number with its commas and its sign. */
#define SIGNED_SIZE (PMCS_GROUPED_SIZE + 1)

static const char *const verdicts[] = {
	[VERDICT_NONE] = NULL,	   [VERDICT_OK] = "ok",
	[VERDICT_OVER] = "over",   [VERDICT_NEW] = "new",
	[VERDICT_UNDER] = "under", [VERDICT_NOISE] = "noise",
	[VERDICT_GONE] = "gone",   [VERDICT_REFUSED] = "refused",
};

/* Names the status of one side's value.  Returns NULL if that side has none. */
static const char *status_of(const struct change *change, enum side side)
{
	if (!change->sides[side].exists)
		return NULL;
	return pmc_status_name(change->sides[side].status);
}

/* Writes a number that need not be whole to @text, and returns @text. */
static char *real_text(long double real, bool for_people, char *text)
{
	if (for_people && fabsl(real) >= 1e4L && fabsl(real) < 1e19L) {
		text[0] = '-';
		pmcs_grouped((uint64_t)roundl(fabsl(real)), text + (real < 0));
	} else {
		snprintf(text, PMCS_GROUPED_SIZE,
			 for_people ? "%.5Lg" : "%.12Lg", real);
	}
	return text;
}

static char *value_text(const struct change *change, enum side side,
			bool for_people, char text[SIGNED_SIZE])
{
	if (!change->is_whole)
		return real_text(change->sides[side].real, for_people, text);
	pmcs_digits(change->sides[side].count, for_people, text);
	return text;
}

/*
 * Writes the new value minus the old one to @text, and returns @text.
 * @for_people adds commas and a plus sign.
 */
static char *difference(const struct change *change, bool for_people,
			char text[SIGNED_SIZE])
{
	sum_t old = change->sides[OLD].count, new = change->sides[NEW].count;
	long double size = change_size(change);
	bool has_sign = size < 0 || (for_people && size > 0);

	text[0] = size < 0 ? '-' : '+';
	if (change->is_whole)
		pmcs_digits(new < old ? old - new : new - old, for_people,
			    text + has_sign);
	else
		real_text(fabsl(size), for_people, text + has_sign);
	return text;
}

/*
 * Returns the rise in percent.  It is NAN for a rise from zero, and for values
 * that cannot be compared.
 */
static double percent(const struct change *change)
{
	long double old = change->sides[OLD].real, size = change_size(change);

	if (!change->comparable || (old == 0 && size != 0))
		return NAN;
	return size == 0 ? 0 : (double)(100 * size / fabsl(old));
}

char *change_describe(const struct change *change)
{
	char *title = scope_title(change->scope), *text;
	char size[SIGNED_SIZE], old[SIGNED_SIZE];

	if (change->verdict == VERDICT_OVER || change->verdict == VERDICT_UNDER)
		text = must_format(
			"%s: %s%s %s by %s from %s, past the limit of %s%s",
			title, change->name,
			change->is_whole || change->is_metric ?
				"" :
				" for each call",
			change->verdict == VERDICT_OVER ? "rose" : "fell",
			difference(change, true, size) + 1,
			value_text(change, OLD, true, old),
			change->limit->change,
			change_is_noise(change) ?
				"; noise could explain that, so use more runs, or add --allow noise" :
				"");
	else
		text = must_format(
			"%s is %s%s; renew the baseline, or add --allow %s",
			title, verdicts[change->verdict],
			change->comparable ? " from some reports" : "",
			verdicts[change->verdict]);
	free(title);
	return text;
}

/* Puts the cells that every format has: both values and their difference. */
static void put_values(struct pmcs_writer *writer, const struct change *change)
{
	bool for_people = writer->format == PMC_FORMAT_TEXT;
	char text[SIGNED_SIZE];

	for (int side = OLD; side < NR_SIDES; side++) {
		const struct value *value = &change->sides[side];

		pmcs_put_number(writer, side == OLD ? "old" : "new",
				pmcs_or_null(!(value->status &
					       PMC_STATUS_NOT_COUNTED) &&
					     isfinite(value->real)),
				"%s",
				value_text(change, side, for_people, text));
	}
	pmcs_put_number(writer, "change", pmcs_or_null(change->comparable),
			"%s", difference(change, for_people, text));
}

/* Puts the table's last cell, which says why the values cannot be compared, or whether the change is noise. */
static void put_remark(struct pmcs_writer *writer, const struct change *change)
{
	const char *old = status_of(change, OLD), *new = status_of(change, NEW);
	char text[2 * SIGNED_SIZE] = "", noise[SIGNED_SIZE];

	if ((old && change->sides[OLD].status) ||
	    (new && change->sides[NEW].status))
		snprintf(text, sizeof(text), "old %s, new %s", old ?: "absent",
			 new ?: "absent");
	else if (old && new && !change->comparable)
		snprintf(text, sizeof(text), "%s",
			 isfinite(change_size(change)) ? "modes differ" :
							 "a ratio over zero");
	else if (change->comparable && !isnan(change->noise) &&
		 change_size(change) != 0)
		snprintf(text, sizeof(text), "%s noise of +-%s",
			 change_is_noise(change) ? "within" : "more than",
			 real_text(change->noise, true, noise));
	pmcs_put_text(writer, "", text);
}

static void put_table_row(struct pmcs_writer *writer,
			  const struct change *change)
{
	double rise = percent(change);
	char verdict[32];

	snprintf(verdict, sizeof(verdict), "%s%s",
		 change->fails ? "FAILED: " : "",
		 verdicts[change->verdict] ?: "");
	pmcs_begin_row(writer);
	pmcs_put_text(writer, "", change->name);
	put_values(writer, change);
	pmcs_put_text(writer, "", change->unit);
	if (isnan(rise))
		pmcs_put_number(writer, "", change->comparable, "from zero");
	else
		pmcs_put_number(writer, "", rise != 0, "%+.3f%%", rise);
	pmcs_put_number(writer, "limit", true, "%s",
			change->limit ? change->limit->change : "");
	pmcs_put_text(writer, "", verdict);
	put_remark(writer, change);
	pmcs_end_row(writer);
}

static void write_table(struct pmcs_writer *writer,
			const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->nr_changes; i++) {
		const struct change *change = &comparison->changes[i];

		if (!i || change[-1].scope != change->scope) {
			char *title = scope_title(change->scope);
			char *heading = must_format(
				"%s%s", title,
				comparison->per_call && change->scope->name ?
					", for each call" :
					"");

			pmcs_put_heading(writer, heading);
			free(heading);
			free(title);
		}
		put_table_row(writer, change);
	}
	print_table_and_notes(writer, &comparison->notes);
	if (!comparison->refusal && comparison->nr_limits)
		fprintf(writer->out, "\n%s: %zu of %zu checks.\n",
			comparison->nr_failures ? "Failed" : "Passed",
			comparison->nr_failures ?: comparison->nr_judged,
			comparison->nr_judged);
}

/*
 * Writes a row of CSV or JSON.  Programs rely on the order of the columns, so
 * add new ones at the end.
 */
static void put_row(struct pmcs_writer *writer, const struct change *change)
{
	char *label = scope_label(change->scope);

	pmcs_begin_row(writer);
	pmcs_put_text(writer, "kind", change->scope->kind ?: "total");
	pmcs_put_text_or_null(writer, "name", label);
	pmcs_put_text(writer,
		      change->is_metric && writer->format == PMC_FORMAT_JSON ?
			      "metric" :
			      "event",
		      change->name);
	pmcs_put_text_or_null(writer, "unit", change->unit);
	put_values(writer, change);
	put_real(writer, "percent", percent(change));
	pmcs_put_text_or_null(writer, "old_status", status_of(change, OLD));
	pmcs_put_text_or_null(writer, "new_status", status_of(change, NEW));
	pmcs_put_text_or_null(writer, "limit",
			      change->limit ? change->limit->change : NULL);
	pmcs_put_text_or_null(writer, "verdict", verdicts[change->verdict]);
	pmcs_put_bool(writer, "fails", true, change->fails);
	put_real(writer, "noise", change->comparable ? change->noise : NAN);
	pmcs_put_bool(writer, "beyond_noise",
		      pmcs_or_null(change->comparable && !isnan(change->noise)),
		      !change_is_noise(change));
	pmcs_end_row(writer);
	free(label);
}

static void write_csv(struct pmcs_writer *writer,
		      const struct comparison *comparison)
{
	const struct change empty = { .scope = &(struct scope){ 0 } };

	pmcs_begin_header(writer);
	put_row(writer, &empty);
	/* Unless a limit asks for a metric, every row has whole numbers. */
	for (size_t i = 0; i < comparison->nr_changes; i++)
		if (!comparison->changes[i].is_metric ||
		    comparison->changes[i].limit)
			put_row(writer, &comparison->changes[i]);
}

/* Returns the verdict on the whole comparison, or NULL if no limit was given. */
static const char *overall_result(const struct comparison *comparison)
{
	if (comparison->refusal)
		return "refused";
	if (!comparison->nr_limits)
		return NULL;
	return comparison->nr_failures ? "failed" : "passed";
}

static void put_rows(struct pmcs_writer *writer,
		     const struct comparison *comparison, const char *name,
		     bool of_metrics)
{
	pmcs_begin_array(writer, name);
	for (size_t i = 0; i < comparison->nr_changes; i++)
		if (comparison->changes[i].is_metric == of_metrics)
			put_row(writer, &comparison->changes[i]);
	pmcs_end_array(writer);
}

static void write_json(struct pmcs_writer *writer,
		       const struct comparison *comparison)
{
	pmcs_begin_object(writer, NULL);
	pmcs_put_count(writer, "version", true, REPORT_VERSION);
	pmcs_put_text(writer, "type", "comparison");
	pmcs_put_text_or_null(writer, "result", overall_result(comparison));
	pmcs_put_text_or_null(writer, "why", comparison->refusal);
	pmcs_put_bool(writer, "exclusive", true, comparison->exclusive);
	pmcs_put_bool(writer, "per_call", true, comparison->per_call);
	put_rows(writer, comparison, "changes", false);
	put_rows(writer, comparison, "metrics", true);
	pmcs_put_texts(writer, "notes", comparison->notes.at,
		       comparison->notes.count);
	pmcs_end_object(writer);
	pmcs_finish(writer);
}

void compare_print(FILE *out, const struct comparison *comparison)
{
	struct pmcs_writer writer = writer_for(out, comparison->format);

	if (writer.format == PMC_FORMAT_JSON)
		write_json(&writer, comparison);
	else if (writer.format == PMC_FORMAT_CSV)
		write_csv(&writer, comparison);
	else
		write_table(&writer, comparison);
}
