// SPDX-License-Identifier: GPL-2.0
/* A set of reports and their sums. */
#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <string.h>

#include "data.h"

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

void *tree_add(void **tree, void *item,
	       int (*order)(const void *, const void *))
{
	void **node = tsearch(item, tree, order);

	if (!node)
		die("out of memory");
	return *node;
}

static void keep(void *item __attribute__((unused)))
{
}

void tree_free(void *tree)
{
	tdestroy(tree, keep);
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
	return scope_order(a, b, false);
}

static int by_place(const void *a, const void *b)
{
	return scope_order(a, b, true);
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

bool results_add_origin(struct results *results, struct origin *origin)
{
	bool is_new = tree_add(&results->origin_tree, origin, by_id) == origin;

	if (tree_add(&results->host_tree, origin, by_host) != origin)
		results->host_is_shared = true;
	if (!origin->label)
		origin->label = origin_label(origin);
	results->origins = must_realloc(results->origins,
					results->nr_origins + 1,
					sizeof(struct origin *));
	results->origins[results->nr_origins++] = origin;
	if (!results->odd_machine &&
	    !machine_is_same(&results->origins[0]->machine, &origin->machine))
		results->odd_machine = origin;
	return is_new;
}

const struct origin *results_find_origin(const struct results *results,
					 const struct origin *origin)
{
	struct origin **node = tfind(origin, &results->origin_tree, by_id);

	return node ? *node : NULL;
}

void origin_free(struct origin *origin)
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

struct scope *results_find(const struct results *results, struct scope_key key)
{
	struct scope wanted = { .kind = (char *)key.kind,
				.name = (char *)key.name,
				.file = (char *)key.file,
				.address = key.address };
	struct scope **node;

	if (!key.name)
		return results->scopes[0];
	node = tfind(&wanted, &results->scope_tree, by_place);
	return node ? *node : NULL;
}

static struct scope *append_scope(struct results *results, struct scope *scope)
{
	results->scopes = must_realloc(results->scopes, results->nr_scopes + 1,
				       sizeof(struct scope *));
	results->scopes[results->nr_scopes++] = scope;
	return scope;
}

struct scope *results_scope(struct results *results, struct scope_key key)
{
	struct scope *scope = results_find(results, key), *namesake;

	if (scope)
		return scope;
	scope = append_scope(results, scope_new(key));
	namesake = tree_add(&results->name_tree, scope, by_name);
	if (namesake != scope)
		namesake->has_namesake = scope->has_namesake = true;
	return tree_add(&results->scope_tree, scope, by_place);
}

struct results *results_new(void)
{
	struct results *results;

	if (!results_parse)
		die("this pmcdev was built without jansson, which reads saved results; install its development files and build again");
	results = must_calloc(1, sizeof(*results));
	results->outcome.exit_status = NO_NUMBER;
	append_scope(results, scope_new((struct scope_key){ 0 }));
	return results;
}

void results_free(struct results *results)
{
	tree_free(results->origin_tree);
	tree_free(results->host_tree);
	tree_free(results->scope_tree);
	tree_free(results->name_tree);
	for (size_t i = 0; i < results->nr_origins; i++)
		origin_free(results->origins[i]);
	for (size_t i = 0; i < results->nr_scopes; i++)
		scope_free(results->scopes[i]);
	free(results->origins);
	free(results->scopes);
	strings_free(&results->command);
	strings_free(&results->notes);
	strings_free(&results->files);
	strings_free(&results->faults);
	free(results->outcome.why_missing);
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

void results_fault(struct results *results, char *why)
{
	strings_add(&results->faults, text_copy(why));
	results_miss(results, why);
}
