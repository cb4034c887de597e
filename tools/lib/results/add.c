// SPDX-License-Identifier: GPL-2.0
/*
 * Adds one struct results to another, once it has checked that their numbers can
 * be added.  read.h describes each call.
 */
#include <string.h>

#include "read.h"

/*
 * Returns an event of @from that @to has counted in another mode, or NULL.
 * *@other is then the same event in @to.
 */
static struct amount *find_mode_conflict(const struct results *to,
					 const struct results *from,
					 const struct amount **other)
{
	for (size_t i = 0; i < from->nr_scopes; i++) {
		const struct scope *sum =
			results_find_scope(to, scope_key(from->scopes[i]));
		struct amount *event =
			sum ? scope_mode_conflict(sum, from->scopes[i]) : NULL;

		if (event) {
			*other = scope_find_event(sum, event->name);
			return event;
		}
	}
	return NULL;
}

/* Returns why @from cannot be added to @to, in a string to free, or else NULL. */
static char *why_incompatible(const struct results *to,
			      const struct results *from)
{
	const char *place = from->origins[0]->place;
	const struct amount *event, *other;

	if (!to->nr_origins)
		return NULL;
	if (to->of_regions != from->of_regions)
		return must_format(
			"%s: reports of regions and of pmcdev stat do not add up, and %s is of the other kind; merge each kind apart",
			place, to->origins[0]->place);
	if (to->subtracted != from->subtracted)
		return must_format(
			"%s: PMC_SUBTRACT was not as for %s, so the counts do not add up; give every rank the same settings",
			place, to->origins[0]->place);
	for (size_t i = 0; i < from->nr_origins; i++) {
		const struct origin *copy =
			results_find_origin(to, from->origins[i]);

		if (copy)
			return must_format(
				"%s: this report was already read from %s, and would count twice; give each report once",
				place, copy->place);
	}
	event = find_mode_conflict(to, from, &other);
	if (!event)
		return NULL;
	return must_format(
		"%s: %s was counted in mode '%s' here, and '%s' in an earlier report; choose one with :u or :uk, and run again",
		place, event->name, event->mode, other->mode);
}

/* Adds the mode to the name of the event @name, if @scope has it. */
static void rename_event(struct scope *scope, const char *name)
{
	struct amount *event = scope_find_event(scope, name);

	if (event) {
		free(event->name);
		event->name = must_format("%s (%s)", name, event->mode);
	}
	for (size_t i = 0; i < scope->nr_per_thread; i++)
		rename_event(scope->per_thread[i], name);
}

/*
 * Renames the events of @from that @to has in another mode, so that they get
 * sums of their own.  Modes can differ within one command, because a process
 * that has given up its privilege counts only user mode.
 */
static void keep_modes_apart(const struct results *to, struct results *from)
{
	const struct amount *event, *other;

	while ((event = find_mode_conflict(to, from, &other))) {
		char *name = text_copy(event->name);

		for (size_t i = 0; i < from->nr_scopes; i++)
			rename_event(from->scopes[i], name);
		free(name);
	}
}

/*
 * Adds the numbers and the outcome of @from to @to, and frees @from.  @base is
 * the index that the first report of @from has in @to.
 */
static void add_scopes(struct results *to, struct results *from, size_t base)
{
	for (size_t i = 0; i < from->nr_scopes; i++) {
		struct scope *scope = from->scopes[i];
		struct scope *sum = results_scope(to, scope_key(scope));

		scope_add(sum, scope, base);
		for (size_t p = 0; p < scope->nr_per_thread; p++) {
			scope->per_thread[p]->report += base;
			scope_keep_part(sum, scope->per_thread[p]);
		}
		/* They belong to @sum now, and must not be freed with @from. */
		scope->nr_per_thread = 0;
	}
	outcome_add(&to->outcome, &from->outcome);
	results_free(from);
}

void results_merge(struct results *to, struct results *from)
{
	size_t base = to->nr_origins;
	char *why;

	if (to->takes_any)
		keep_modes_apart(to, from);
	why = why_incompatible(to, from);
	if (why && !to->takes_any)
		die("%s", why);
	if (why) {
		results_add_read_error(to, why);
		results_free(from);
		return;
	}
	if (!base) {
		to->of_regions = from->of_regions;
		to->subtracted = from->subtracted;
		to->command = from->command;
		from->command = (struct strings){ 0 };
	}
	for (size_t i = 0; i < from->nr_origins; i++)
		results_add_origin(to, from->origins[i]);
	from->nr_origins = 0;
	add_scopes(to, from, base);
}

void results_extend_report(struct results *to, struct results *from)
{
	const struct pmcs_notes *notes = &from->origins[0]->notes;
	char *why = why_incompatible(to, from);

	if (why) {
		results_miss(to, why);
		results_free(from);
		return;
	}
	for (size_t i = 0; i < notes->count; i++)
		origin_add_note(to->origins[0], notes->at[i]);
	/* Only a run's latest document tells how the run ended. */
	to->outcome.ending = ENDED_UNKNOWN;
	add_scopes(to, from, 0);
}

void results_finish_report(struct results *results)
{
	for (size_t i = 0; i < results->nr_scopes; i++) {
		struct scope *scope = results->scopes[i];

		scope->reports = scope->first_without = 1;
		for (size_t a = 0; a < scope->nr_amounts; a++) {
			struct amount *amount = &scope->amounts[a];

			amount->spread = (struct spread){
				.reports = amount->counted,
				.min = amount->sum,
				.max = amount->sum,
			};
		}
	}
}
