// SPDX-License-Identifier: GPL-2.0
/* A set of reports and their sums, and how two sets become one. */
#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <string.h>

#include "results_data.h"

char *text_copy(const char *text)
{
	return text ? must_format("%s", text) : NULL;
}

void strings_add(struct strings *strings, char *text)
{
	strings->at = must_realloc(strings->at, strings->count + 1,
				   sizeof(*strings->at));
	strings->at[strings->count++] = text;
}

void strings_free(struct strings *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		free(strings->at[i]);
	free(strings->at);
	*strings = (struct strings){ 0 };
}

/* Not by name, which differs between the speed grades of one core. */
bool machine_is_same(const struct machine *a, const struct machine *b)
{
	return !strcmp(a->vendor, b->vendor) && a->family == b->family &&
	       a->model == b->model && a->is_virtual == b->is_virtual;
}

char *machine_describe(const struct machine *machine)
{
	return must_format("%s family %u model %u%s", machine->vendor,
			   machine->family, machine->model,
			   machine->is_virtual ? " (virtual or emulated)" : "");
}

const struct origin *results_odd_machine(const struct results *results)
{
	for (size_t i = 1; i < results->nr_origins; i++)
		if (!machine_is_same(&results->origins[0]->machine,
				     &results->origins[i]->machine))
			return results->origins[i];
	return NULL;
}

static void *tree_add(void **tree, void *item,
		      int (*order)(const void *, const void *))
{
	void **node = tsearch(item, tree, order);

	if (!node)
		die("out of memory");
	return *node;
}

static int by_id(const void *a, const void *b)
{
	const struct origin *x = a, *y = b;

	return strcmp(x->id, y->id);
}

static int by_host(const void *a, const void *b)
{
	const struct origin *x = a, *y = b;

	return strcmp(x->host ?: "", y->host ?: "");
}

static int by_name(const void *a, const void *b)
{
	const struct scope *x = a, *y = b;

	return strcmp(x->name, y->name) ?: strcmp(x->kind, y->kind);
}

static char *origin_label(const struct origin *origin)
{
	if (!origin->host)
		return text_copy(origin->place);
	if (origin->rank != NO_NUMBER)
		return must_format("rank %" PRId64 " on %s", origin->rank,
				   origin->host);
	if (origin->pid != NO_NUMBER)
		return must_format("pid %" PRId64 " on %s", origin->pid,
				   origin->host);
	return text_copy(origin->host);
}

void results_add_origin(struct results *results, struct origin *origin)
{
	struct origin *twin = tree_add(&results->origin_tree, origin, by_id);

	if (twin != origin)
		die("%s: this report was already read from %s, and would count twice; give each report once",
		    origin->place, twin->place);
	if (tree_add(&results->host_tree, origin, by_host) != origin)
		results->host_is_shared = true;
	if (!origin->label)
		origin->label = origin_label(origin);
	results->origins = must_realloc(results->origins,
					results->nr_origins + 1,
					sizeof(struct origin *));
	results->origins[results->nr_origins++] = origin;
}

static void origin_free(struct origin *origin)
{
	free(origin->id);
	free(origin->place);
	free(origin->label);
	free(origin->host);
	free(origin->job);
	free(origin->machine.name);
	free(origin->machine.vendor);
	strings_free(&origin->notes);
	free(origin);
}

struct scope *results_find(const struct results *results, const char *kind,
			   const char *name)
{
	struct scope key = { .kind = (char *)kind, .name = (char *)name };
	struct scope **node;

	if (!name)
		return results->scopes[0];
	node = tfind(&key, &results->scope_tree, by_name);
	return node ? *node : NULL;
}

static struct scope *append_scope(struct results *results, struct scope *scope)
{
	results->scopes = must_realloc(results->scopes, results->nr_scopes + 1,
				       sizeof(struct scope *));
	results->scopes[results->nr_scopes++] = scope;
	return scope;
}

struct scope *results_scope(struct results *results, const char *kind,
			    const char *name)
{
	struct scope *scope = results_find(results, kind, name);

	if (scope)
		return scope;
	scope = append_scope(results, scope_new(kind, name));
	return tree_add(&results->scope_tree, scope, by_name);
}

struct results *results_new(void)
{
	struct results *results;

	if (!results_parse)
		die("this pmcdev was built without jansson, which reads saved results; install libjansson-dev (jansson-devel) and build again");
	results = must_calloc(1, sizeof(*results));
	results->exit_status = NO_NUMBER;
	append_scope(results, scope_new(NULL, NULL));
	return results;
}

static void keep(void *item __attribute__((unused)))
{
}

void results_free(struct results *results)
{
	tdestroy(results->origin_tree, keep);
	tdestroy(results->host_tree, keep);
	tdestroy(results->scope_tree, keep);
	for (size_t i = 0; i < results->nr_origins; i++)
		origin_free(results->origins[i]);
	for (size_t i = 0; i < results->nr_scopes; i++)
		scope_free(results->scopes[i]);
	free(results->origins);
	free(results->scopes);
	strings_free(&results->command);
	strings_free(&results->notes);
	strings_free(&results->files);
	free(results);
}

void results_seal(struct results *results)
{
	for (size_t i = 0; i < results->nr_scopes; i++) {
		struct scope *scope = results->scopes[i];

		scope->reports = scope->first_without = 1;
		for (size_t a = 0; a < scope->nr_amounts; a++) {
			struct amount *amount = &scope->amounts[a];

			amount->share = (struct share){
				.reports = amount->counted,
				.min = amount->sum,
				.max = amount->sum,
			};
		}
	}
}

static void check_fit(const struct results *to, const struct results *from)
{
	const char *first = to->origins[0]->place;
	const char *place = from->origins[0]->place;

	if (to->of_regions != from->of_regions)
		die("%s: reports of regions and of pmcdev stat do not add up, and %s is of the other kind; merge each kind apart",
		    place, first);
	if (to->subtracted != from->subtracted)
		die("%s: PMC_SUBTRACT was not as for %s, so the counts do not add up; give every rank the same settings",
		    place, first);
}

void results_absorb(struct results *to, struct results *from)
{
	const char *place = from->origins[0]->place;
	size_t base = to->nr_origins;

	if (base) {
		check_fit(to, from);
	} else {
		to->of_regions = from->of_regions;
		to->subtracted = from->subtracted;
		to->command = from->command;
		from->command = (struct strings){ 0 };
	}
	if (to->exit_status < from->exit_status)
		to->exit_status = from->exit_status;
	to->failed_calls += from->failed_calls;
	for (size_t i = 0; i < from->nr_origins; i++)
		results_add_origin(to, from->origins[i]);
	from->nr_origins = 0;

	for (size_t i = 0; i < from->nr_scopes; i++) {
		struct scope *scope = from->scopes[i];
		struct scope *sum = results_scope(to, scope->kind, scope->name);

		scope_add(sum, scope, base, place);
		for (size_t p = 0; p < scope->nr_parts; p++) {
			scope->parts[p]->report += base;
			scope_add_part(sum, scope->parts[p]);
		}
		scope->nr_parts = 0;
	}
	results_free(from);
}

void results_add_note(struct results *results, const char *format, ...)
{
	va_list args;
	char *note;

	va_start(args, format);
	if (vasprintf(&note, format, args) < 0)
		die("out of memory");
	va_end(args);
	strings_add(&results->notes, note);
}

size_t results_reports(const struct results *results)
{
	return results->nr_origins;
}

const char *results_flaw(const struct results *results)
{
	for (size_t i = 0; i < results->nr_scopes; i++) {
		const struct scope *scope = results->scopes[i];

		for (size_t a = scope_first(scope); a < scope->nr_amounts;
		     a++) {
			enum exactness exactness =
				amount_exactness(results, &scope->amounts[a]);

			if (exactness != IS_EXACT)
				return exactness_name(exactness);
		}
	}
	return results->failed_calls ? "missing" : NULL;
}
