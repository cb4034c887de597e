// SPDX-License-Identifier: GPL-2.0
/* How two sets of reports become one. */
#include <string.h>

#include "data.h"

/* An event of @from that @to has in another mode, and in *@other as @to has it. */
static struct amount *find_clash(const struct results *to,
				 const struct results *from,
				 const struct amount **other)
{
	for (size_t i = 0; i < from->nr_scopes; i++) {
		const struct scope *sum =
			results_find(to, scope_key(from->scopes[i]));
		struct amount *event = sum ? scope_clash(sum, from->scopes[i]) :
					     NULL;

		if (event) {
			*other = scope_find(sum, event->name);
			return event;
		}
	}
	return NULL;
}

/* Why the reports of @from cannot be added, in a string to free; or NULL. */
static char *find_misfit(const struct results *to, const struct results *from)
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
		const struct origin *twin =
			results_find_origin(to, from->origins[i]);

		if (twin)
			return must_format(
				"%s: this report was already read from %s, and would count twice; give each report once",
				place, twin->place);
	}
	event = find_clash(to, from, &other);
	if (!event)
		return NULL;
	return must_format(
		"%s: %s was counted in mode '%s' here, and '%s' in an earlier report; choose one with :u or :uk, and run again",
		place, event->name, event->mode, other->mode);
}

static void rename_event(struct scope *scope, const char *name)
{
	struct amount *event = scope_find(scope, name);

	if (event) {
		free(event->name);
		event->name = must_format("%s (%s)", name, event->mode);
	}
	for (size_t i = 0; i < scope->nr_parts; i++)
		rename_event(scope->parts[i], name);
}

/* A process that has given up its privilege counts user mode alone. */
static void keep_modes_apart(const struct results *to, struct results *from)
{
	const struct amount *event, *other;

	while ((event = find_clash(to, from, &other))) {
		char *name = text_copy(event->name);

		for (size_t i = 0; i < from->nr_scopes; i++)
			rename_event(from->scopes[i], name);
		free(name);
	}
}

/* The reports of @from are numbered from @base. */
static void add_scopes(struct results *to, struct results *from, size_t base)
{
	for (size_t i = 0; i < from->nr_scopes; i++) {
		struct scope *scope = from->scopes[i];
		struct scope *sum = results_scope(to, scope_key(scope));

		scope_add(sum, scope, base);
		for (size_t p = 0; p < scope->nr_parts; p++) {
			scope->parts[p]->report += base;
			scope_add_part(sum, scope->parts[p]);
		}
		scope->nr_parts = 0;
	}
	outcome_add(&to->outcome, &from->outcome);
	results_free(from);
}

void results_absorb(struct results *to, struct results *from)
{
	size_t base = to->nr_origins;
	char *misfit;

	if (to->takes_any)
		keep_modes_apart(to, from);
	misfit = find_misfit(to, from);
	if (misfit && !to->takes_any)
		die("%s", misfit);
	if (misfit) {
		results_fault(to, misfit);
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

void results_extend(struct results *to, struct results *from)
{
	const struct strings *notes = &from->origins[0]->notes;
	struct strings *known = &to->origins[0]->notes;
	char *misfit = find_misfit(to, from);

	if (misfit) {
		results_miss(to, misfit);
		results_free(from);
		return;
	}
	/* Intervals repeat their notes. */
	for (size_t i = 0, k; i < notes->count; i++) {
		for (k = 0; k < known->count; k++)
			if (!strcmp(known->at[k], notes->at[i]))
				break;
		if (k == known->count)
			strings_add(known, text_copy(notes->at[i]));
	}
	/* Only the latest tells how the run ended. */
	to->outcome.ending = ENDED_UNKNOWN;
	add_scopes(to, from, 0);
}
