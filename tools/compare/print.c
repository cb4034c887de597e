// SPDX-License-Identifier: GPL-2.0
/* A comparison as text, CSV or JSON. */
#include <math.h>

#include "compare.h"

static const char *const verdicts[] = {
	[VERDICT_NONE] = NULL,	 [VERDICT_OK] = "ok",
	[VERDICT_OVER] = "over", [VERDICT_NEW] = "new",
	[VERDICT_GONE] = "gone", [VERDICT_REFUSED] = "refused",
};

static bool is_known(const struct change *change, enum side side)
{
	return change->sides[side].exactness != IS_NOT_COUNTED;
}

/* NULL if that side lacks the number. */
static const char *status_of(const struct change *change, enum side side)
{
	if (!change->sides[side].amount)
		return NULL;
	return exactness_name(change->sides[side].exactness);
}

/* New less old, with its sign; returns @text. */
static char *difference(const struct change *change, bool for_people,
			char text[SUM_SIZE + 1])
{
	sum_t old = change->sides[OLD].value, new = change->sides[NEW].value;
	bool has_sign = new < old || (for_people && new > old);

	text[0] = new < old ? '-' : '+';
	sum_text(new < old ? old - new : new - old, for_people,
		 text + has_sign);
	return text;
}

/* NAN for a rise from zero. */
static double percent(const struct change *change)
{
	sum_t old = change->sides[OLD].value, new = change->sides[NEW].value;

	if (!change->comparable || (!old && new))
		return NAN;
	return old == new ? 0 :
			    100 * (double)(__int128)(new - old) / (double)old;
}

char *change_describe(const struct change *change)
{
	char *title = scope_title(change->scope), *text;
	char rise[SUM_SIZE + 1], old[SUM_SIZE];

	if (change->verdict == VERDICT_OVER)
		text = must_format(
			"%s: %s rose by %s from %s, past the limit of %s",
			title, change->amount->name,
			difference(change, true, rise) + 1,
			sum_text(change->sides[OLD].value, true, old),
			change->limit->rise);
	else
		text = must_format(
			"%s is %s%s; renew the baseline, or add --allow %s",
			title, verdicts[change->verdict],
			change->comparable ? " from some reports" : "",
			verdicts[change->verdict]);
	free(title);
	return text;
}

enum {
	COLUMN_NAME,
	COLUMN_OLD,
	COLUMN_NEW,
	COLUMN_CHANGE,
	COLUMN_UNIT,
	COLUMN_PERCENT,
	COLUMN_LIMIT,
	COLUMN_VERDICT,
	COLUMN_STATUS,
};

static const struct column columns[] = {
	[COLUMN_NAME] = { "", false },
	[COLUMN_OLD] = { "old", true },
	[COLUMN_NEW] = { "new", true },
	[COLUMN_CHANGE] = { "change", true },
	[COLUMN_UNIT] = { "", false },
	[COLUMN_PERCENT] = { "", true },
	[COLUMN_LIMIT] = { "limit", true },
	[COLUMN_VERDICT] = { "", false },
	[COLUMN_STATUS] = { "", false },
};

static void text_row(struct sheet *sheet, const struct change *change)
{
	const char *old = status_of(change, OLD), *new = status_of(change, NEW);
	char text[SUM_SIZE + 1];

	sheet_text(sheet, COLUMN_NAME, change->amount->name);
	sheet_text(sheet, COLUMN_UNIT, change->amount->unit);
	for (int side = OLD; side < NR_SIDES; side++)
		if (is_known(change, side))
			sheet_sum(sheet, COLUMN_OLD + side,
				  change->sides[side].value, true);
	if (change->limit)
		sheet_text(sheet, COLUMN_LIMIT, change->limit->rise);
	if (change->verdict)
		sheet_set(sheet, COLUMN_VERDICT, "%s%s",
			  change->fails ? "FAILED: " : "",
			  verdicts[change->verdict]);
	if ((old && change->sides[OLD].exactness) ||
	    (new && change->sides[NEW].exactness))
		sheet_set(sheet, COLUMN_STATUS, "old %s, new %s",
			  old ?: "absent", new ?: "absent");
	else if (old && new && !change->comparable)
		sheet_text(sheet, COLUMN_STATUS, "modes differ");
	if (!change->comparable)
		return;
	sheet_text(sheet, COLUMN_CHANGE, difference(change, true, text));
	if (isnan(percent(change)))
		sheet_text(sheet, COLUMN_PERCENT, "from zero");
	else if (percent(change) != 0)
		sheet_set(sheet, COLUMN_PERCENT, "%+.3f%%", percent(change));
}

static void print_text(FILE *out, const struct comparison *comparison)
{
	struct sheet sheet = SHEET(columns);

	for (size_t i = 0; i < comparison->nr_changes; i++) {
		const struct change *change = &comparison->changes[i];
		bool first = !i || change[-1].scope != change->scope;

		sheet_row(&sheet, first ? scope_title(change->scope) : NULL);
		text_row(&sheet, change);
	}
	sheet_print(out, &sheet);
	print_notes(out, &comparison->notes);
	if (comparison->refusal || !comparison->nr_limits)
		return;
	if (comparison->nr_failures)
		fprintf(out, "\nFailed: %zu of %zu checks.\n",
			comparison->nr_failures, comparison->nr_judged);
	else
		fprintf(out, "\nPassed: %zu of %zu checks.\n",
			comparison->nr_judged, comparison->nr_judged);
}

/* Readers rely on this order. New fields go at the end. */
enum {
	FIELD_KIND,
	FIELD_NAME,
	FIELD_EVENT,
	FIELD_UNIT,
	FIELD_OLD,
	FIELD_NEW,
	FIELD_CHANGE,
	FIELD_PERCENT,
	FIELD_OLD_STATUS,
	FIELD_NEW_STATUS,
	FIELD_LIMIT,
	FIELD_VERDICT,
	FIELD_FAILS,
	NR_FIELDS,
};

/* Here is_number means that JSON does not quote it. */
static const struct column fields[NR_FIELDS] = {
	[FIELD_KIND] = { "kind", false },
	[FIELD_NAME] = { "name", false },
	[FIELD_EVENT] = { "event", false },
	[FIELD_UNIT] = { "unit", false },
	[FIELD_OLD] = { "old", true },
	[FIELD_NEW] = { "new", true },
	[FIELD_CHANGE] = { "change", true },
	[FIELD_PERCENT] = { "percent", true },
	[FIELD_OLD_STATUS] = { "old_status", false },
	[FIELD_NEW_STATUS] = { "new_status", false },
	[FIELD_LIMIT] = { "limit", false },
	[FIELD_VERDICT] = { "verdict", false },
	[FIELD_FAILS] = { "fails", true },
};

static void data_row(struct sheet *sheet, const struct change *change)
{
	char text[SUM_SIZE + 1], *label = scope_label(change->scope);

	sheet_row(sheet, NULL);
	sheet_text(sheet, FIELD_KIND, change->scope->kind ?: "total");
	sheet_text(sheet, FIELD_NAME, label);
	free(label);
	sheet_text(sheet, FIELD_EVENT, change->amount->name);
	sheet_text(sheet, FIELD_UNIT, change->amount->unit);
	for (int side = OLD; side < NR_SIDES; side++) {
		if (is_known(change, side))
			sheet_sum(sheet, FIELD_OLD + side,
				  change->sides[side].value, false);
		sheet_text(sheet, FIELD_OLD_STATUS + side,
			   status_of(change, side));
	}
	if (change->comparable)
		sheet_text(sheet, FIELD_CHANGE,
			   difference(change, false, text));
	if (!isnan(percent(change)))
		sheet_set(sheet, FIELD_PERCENT, "%.15g", percent(change));
	if (change->limit)
		sheet_text(sheet, FIELD_LIMIT, change->limit->rise);
	sheet_text(sheet, FIELD_VERDICT, verdicts[change->verdict]);
	sheet_text(sheet, FIELD_FAILS, change->fails ? "true" : "false");
}

static const char *outcome(const struct comparison *comparison)
{
	if (comparison->refusal)
		return "refused";
	if (!comparison->nr_limits)
		return NULL;
	return comparison->nr_failures ? "failed" : "passed";
}

void compare_print(FILE *out, const struct comparison *comparison)
{
	struct sheet sheet = SHEET(fields);

	if (comparison->format.kind == PMC_FORMAT_TEXT) {
		print_text(out, comparison);
		return;
	}
	for (size_t i = 0; i < comparison->nr_changes; i++)
		data_row(&sheet, &comparison->changes[i]);
	if (comparison->format.kind == PMC_FORMAT_CSV) {
		sheet_print_csv(out, &sheet, comparison->format.separator);
		return;
	}
	fprintf(out, "{\"version\":%d,\"type\":\"comparison\"",
		RESULTS_VERSION);
	save_text(out, "result", outcome(comparison));
	save_text(out, "why", comparison->refusal);
	fprintf(out, ",\"exclusive\":%s,\"changes\":",
		comparison->exclusive ? "true" : "false");
	sheet_print_json(out, &sheet);
	save_strings(out, "notes", &comparison->notes);
	fputs("}\n", out);
}
