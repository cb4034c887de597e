// SPDX-License-Identifier: GPL-2.0
/* Checks each change against the limit that covers it. */
#include <math.h>
#include <string.h>

#include "compare.h"

/*
 * Records that there can be no verdict.  Only the first reason is kept, and the
 * comparison owns @why from then on.
 */
static void refuse(struct comparison *comparison, char *why)
{
	if (comparison->refusal)
		free(why);
	else
		comparison->refusal = why;
}

static void gather_notes(struct comparison *comparison, enum side side)
{
	struct strings notes = results_notes(comparison->results[side]);

	for (size_t i = 0; i < notes.count; i++)
		strings_addf(&comparison->notes, "%s: %s",
			     comparison->paths.at[side], notes.at[i]);
	strings_free(&notes);
}

/*
 * For a scope that both sides have, returns why the change's two values cannot
 * be compared, in a string to free.  Returns NULL if they can.
 */
static char *why_not_comparable(const struct comparison *comparison,
				const struct change *change)
{
	const struct value *old = &change->sides[OLD],
			   *new = &change->sides[NEW];
	char *const *paths = comparison->paths.at;

	if (!old->exists || !new->exists)
		return must_format(
			"is not in %s; count the same events in both",
			paths[old->exists ? NEW : OLD]);
	for (int side = OLD; side < NR_SIDES; side++) {
		if (change->sides[side].status)
			return must_format(
				"is %s in %s, and only exact counts are compared; measure again, with --rerun if the events took turns, or set limits on other events",
				pmc_status_name(change->sides[side].status),
				paths[side]);
		if (!isfinite(change->sides[side].real))
			return must_format(
				"is a ratio over zero in %s; narrow the limit to other regions with @",
				paths[side]);
	}
	if (old->mode && new->mode && strcmp(old->mode, new->mode))
		return must_format(
			"was counted in mode '%s' in %s, but '%s' in %s; choose one with :u or :uk, and measure again",
			old->mode, paths[OLD], new->mode, paths[NEW]);
	return NULL;
}

/*
 * An event and a metric can share a name, as flops do.  A limit is then the event's.
 * One on a fall by a percentage is for both, since it is meant to catch a slowdown.
 */
static bool covers(const struct limit *limit, const struct change *change)
{
	return limit_covers(limit, change->scope, change->name) &&
	       (!change->is_metric ||
		(limit->directions == FALL && limit->relative) ||
		!scope_find_event(change->scope, change->name));
}

/* The last limit that applies wins, so that a general one can have exceptions. */
static struct limit *find_limit(const struct comparison *comparison,
				const struct change *change,
				enum direction direction)
{
	for (size_t i = comparison->nr_limits; i--;)
		if ((comparison->limits[i].directions & direction) &&
		    covers(&comparison->limits[i], change))
			return &comparison->limits[i];
	return NULL;
}

/* Judges a change in a scope that both sides have. */
static void judge_pair(struct comparison *comparison, struct change *change)
{
	const struct scope *old = change->sides[OLD].scope;
	const struct scope *new = change->sides[NEW].scope;
	size_t old_lacking = comparison->results[OLD]->nr_origins -
			     old->reports;
	size_t new_lacking = comparison->results[NEW]->nr_origins -
			     new->reports;
	char *why = why_not_comparable(comparison, change);

	change->comparable = !why;
	/* If no limit was given at all, the user wants every count compared. */
	if (why &&
	    (change->limit || (!comparison->nr_limits && !change->is_metric))) {
		char *title = scope_title(change->scope);

		change->verdict = VERDICT_REFUSED;
		refuse(comparison,
		       must_format("%s: %s %s", title, change->name, why));
		free(title);
	}
	free(why);
	if (!change->limit || !change->comparable)
		return;
	if (!limit_is_exceeded(change->limit, change))
		change->verdict = VERDICT_OK;
	else if (comparison->allow_noise && change_is_noise(change))
		change->verdict = VERDICT_NOISE;
	else
		change->verdict = change_size(change) > 0 ? VERDICT_OVER :
							    VERDICT_UNDER;
	change->fails = change->verdict != VERDICT_OK &&
			change->verdict != VERDICT_NOISE;
	/* Some ranks have lost the region. */
	if (!change->fails && new->reports < old->reports &&
	    new_lacking > old_lacking && !comparison->allow_gone) {
		change->verdict = VERDICT_GONE;
		change->fails = true;
	}
}

static void judge(struct comparison *comparison, struct change *change)
{
	struct limit *rise = find_limit(comparison, change, RISE);
	struct limit *fall = find_limit(comparison, change, FALL);
	const struct limit *limit = change_size(change) < 0 ? fall ?: rise :
				    rise		    ?:
							      fall;
	bool paired = change->sides[OLD].scope && change->sides[NEW].scope;

	change->limit = limit;
	if (paired) {
		judge_pair(comparison, change);
	} else if (change->sides[NEW].scope) {
		change->verdict = VERDICT_NEW;
		change->fails = limit && !comparison->allow_new;
	} else {
		change->verdict = VERDICT_GONE;
		change->fails = limit && !comparison->allow_gone;
	}
	if (limit && (paired || change->fails)) {
		(rise ?: fall)->used = (fall ?: rise)->used = true;
		comparison->nr_judged++;
	}
	comparison->nr_failures += change->fails;
}

/* Returns the advice for an event that neither side has, in a string to free. */
static char *advise_spelling(const struct scope *total)
{
	char *text;
	size_t size;
	FILE *out = must_open_text(&text, &size);

	fputs("spell the event as it was counted: time", out);
	for (size_t i = FIRST_EVENT; i < total->nr_amounts; i++)
		fprintf(out, ", %s", total->amounts[i].name);
	for (size_t i = 0; i < total->nr_metrics; i++)
		fprintf(out, ", %s", total->metrics[i].name);
	must_close_text(out);
	return text;
}

/* Returns why no number was checked against @limit, in a string to free. */
static char *why_unused(const struct comparison *comparison,
			const struct limit *limit)
{
	enum direction direction = limit->directions & RISE ? RISE : FALL;
	bool is_known = false;

	for (size_t i = 0; i < comparison->nr_changes; i++) {
		const struct change *change = &comparison->changes[i];

		is_known |= !strcasecmp(change->name, limit->event);
		if (covers(limit, change) &&
		    find_limit(comparison, change, direction) != limit)
			return must_format(
				"the later '%s' overrides it; put general limits first",
				find_limit(comparison, change, direction)
					->text);
	}
	if (is_known)
		return text_copy(
			"both results must have such a region; 'pmcdev merge FILE' lists them");
	return advise_spelling(comparison->results[NEW]->scopes[0]);
}

void compare_judge(struct comparison *comparison)
{
	compare_check_alike(comparison);
	compare_pair(comparison);
	gather_notes(comparison, OLD);
	gather_notes(comparison, NEW);
	compare_list_changes(comparison);
	for (size_t i = 0; i < comparison->nr_changes; i++)
		judge(comparison, &comparison->changes[i]);
	for (size_t i = 0; i < comparison->nr_limits; i++) {
		const struct limit *limit = &comparison->limits[i];
		char *why;

		if (limit->used)
			continue;
		why = why_unused(comparison, limit);
		refuse(comparison,
		       must_format("the limit '%s' matches nothing: %s",
				   limit->text, why));
		free(why);
	}
}
