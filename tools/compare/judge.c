// SPDX-License-Identifier: GPL-2.0
/*
 * Lists each number of two results with its old and its new value, and checks it
 * against the limit that covers it.
 */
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
	const struct amount *old = change->sides[OLD].amount;
	const struct amount *new = change->sides[NEW].amount;
	char *const *paths = comparison->paths.at;

	if (!old || !new)
		return must_format(
			"is not in %s; count the same events in both",
			paths[old ? NEW : OLD]);
	for (int side = OLD; side < NR_SIDES; side++)
		if (change->sides[side].status)
			return must_format(
				"is %s in %s, and only exact counts are compared; measure again, or set limits on other events",
				pmc_status_name(change->sides[side].status),
				paths[side]);
	if (old->mode && new->mode && strcmp(old->mode, new->mode))
		return must_format(
			"was counted in mode '%s' in %s, but '%s' in %s; choose one with :u or :uk, and measure again",
			old->mode, paths[OLD], new->mode, paths[NEW]);
	return NULL;
}

/* The last limit that applies wins, so that a general one can have exceptions. */
static struct limit *find_limit(const struct comparison *comparison,
				const struct change *change)
{
	for (size_t i = comparison->nr_limits; i--;)
		if (limit_covers(&comparison->limits[i], change->scope,
				 change->amount->name))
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
	/* If no limit was given at all, the user wants every number compared. */
	if (why && (change->limit || !comparison->nr_limits)) {
		char *title = scope_title(change->scope);

		change->verdict = VERDICT_REFUSED;
		refuse(comparison, must_format("%s: %s %s", title,
					       change->amount->name, why));
		free(title);
	}
	free(why);
	if (!change->limit || !change->comparable)
		return;
	if (limit_is_exceeded(change->limit, change->sides[OLD].value,
			      change->sides[NEW].value))
		change->verdict = VERDICT_OVER;
	else if (new->reports < old->reports && new_lacking > old_lacking &&
		 !comparison->allow_gone)
		change->verdict = VERDICT_GONE; /* some ranks lost it */
	else
		change->verdict = VERDICT_OK;
	change->fails = change->verdict != VERDICT_OK;
}

static void judge(struct comparison *comparison, struct change *change)
{
	struct limit *limit = find_limit(comparison, change);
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
		limit->used = true;
		comparison->nr_judged++;
	}
	comparison->nr_failures += change->fails;
}

/*
 * Adds the change of the amount at index @i of @holder.  @scope is from the side
 * @scope_side, and @holder is either @scope or its counterpart.
 */
static void add_change(struct comparison *comparison, enum side scope_side,
		       const struct scope *scope, const struct scope *holder,
		       size_t i)
{
	const struct amount *amount = &holder->amounts[i];
	struct change change = { .scope = scope, .amount = amount };

	for (int side = OLD; side < NR_SIDES; side++) {
		const struct results *results = comparison->results[side];
		const struct scope *own = side == (int)scope_side ?
						  scope :
						  scope->counterpart;
		const struct amount *found = NULL;

		if (own)
			found = i < FIRST_EVENT ?
					&own->amounts[i] :
					scope_find_event(own, amount->name);
		change.sides[side].scope = own;
		change.sides[side].amount = found;
		change.sides[side].status = found ? amount_status(results,
								  found) :
						    PMC_STATUS_NOT_COUNTED;
		if (found)
			change.sides[side].value =
				comparison->exclusive && found->has_exclusive ?
					found->exclusive :
					found->sum;
	}
	judge(comparison, &change);
	comparison->changes = must_realloc(comparison->changes,
					   comparison->nr_changes + 1,
					   sizeof(change));
	comparison->changes[comparison->nr_changes++] = change;
}

/* Adds a change for each amount that @scope or its counterpart has. */
static void add_scope(struct comparison *comparison, enum side side,
		      const struct scope *scope)
{
	const struct scope *counterpart = scope->counterpart;

	for (size_t i = scope_first_amount(scope); i < scope->nr_amounts; i++)
		add_change(comparison, side, scope, scope, i);
	for (size_t i = FIRST_EVENT; counterpart && i < counterpart->nr_amounts;
	     i++)
		if (!scope_find_event(scope, counterpart->amounts[i].name))
			add_change(comparison, side, scope, counterpart, i);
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
	must_close_text(out);
	return text;
}

/* Returns why no number was checked against @limit, in a string to free. */
static char *why_unused(const struct comparison *comparison,
			const struct limit *limit)
{
	bool is_known = false;

	for (size_t i = 0; i < comparison->nr_changes; i++) {
		const struct change *change = &comparison->changes[i];

		is_known |= !strcasecmp(change->amount->name, limit->event);
		if (change->limit != limit &&
		    limit_covers(limit, change->scope, change->amount->name))
			return must_format(
				"the later '%s' overrides it; put general limits first",
				change->limit->text);
	}
	if (is_known)
		return text_copy(
			"both results must have such a region; 'pmcdev merge FILE' lists them");
	return advise_spelling(comparison->results[NEW]->scopes[0]);
}

void compare_judge(struct comparison *comparison)
{
	const struct results *old = comparison->results[OLD];
	const struct results *new = comparison->results[NEW];

	compare_check_alike(comparison);
	compare_pair(comparison);
	gather_notes(comparison, OLD);
	gather_notes(comparison, NEW);
	for (size_t i = 0; i < old->nr_scopes; i++)
		add_scope(comparison, OLD, old->scopes[i]);
	for (size_t i = 0; i < new->nr_scopes; i++)
		if (!new->scopes[i]->counterpart)
			add_scope(comparison, NEW, new->scopes[i]);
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
