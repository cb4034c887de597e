// SPDX-License-Identifier: GPL-2.0
/*
 * Makes and frees a struct results, and keeps its lists of reports and regions.
 * results.h, data.h and scope.h describe each call.
 */
#include <inttypes.h>
#include <string.h>

#include "read.h"

/* The names are not compared, as they differ between speed grades of one model. */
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
	bool is_new = tree_add(&results->origins_by_id, origin, by_id) ==
		      origin;

	if (tree_add(&results->origins_by_host, origin, by_host) != origin)
		results->host_is_shared = true;
	if (!origin->label)
		origin->label = origin_label(origin);
	results->origins = must_realloc(results->origins,
					results->nr_origins + 1,
					sizeof(struct origin *));
	results->origins[results->nr_origins++] = origin;
	if (!results->other_model &&
	    !machine_is_same(&results->origins[0]->machine, &origin->machine))
		results->other_model = origin;
	return is_new;
}

const struct origin *results_find_origin(const struct results *results,
					 const struct origin *origin)
{
	return tree_find(&results->origins_by_id, origin, by_id);
}

void origin_add_note(struct origin *origin, const char *note)
{
	if (!pmcs_notes_add(&origin->notes, "%s", note))
		die("out of memory");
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
	pmcs_notes_free(&origin->notes);
	free(origin);
}

struct scope *results_find_scope(const struct results *results,
				 struct scope_key key)
{
	struct scope wanted = { .kind = (char *)key.kind,
				.name = (char *)key.name,
				.file = (char *)key.file,
				.address = key.address };

	if (!key.name)
		return results->scopes[0];
	return tree_find(&results->regions_by_key, &wanted, by_place);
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
	struct scope *scope = results_find_scope(results, key), *same_name;

	if (scope)
		return scope;
	scope = append_scope(results, scope_new(key));
	same_name = tree_add(&results->regions_by_name, scope, by_name);
	if (same_name != scope)
		same_name->shares_name = scope->shares_name = true;
	return tree_add(&results->regions_by_key, scope, by_place);
}

struct results *results_new(void)
{
	struct results *results;

	if (!document_parse)
		die("this pmcdev was built without jansson, which reads saved results; install its development files and build again");
	results = must_calloc(1, sizeof(*results));
	results->outcome.exit_status = NO_NUMBER;
	append_scope(results, scope_new((struct scope_key){ 0 }));
	return results;
}

void results_free(struct results *results)
{
	tree_free(results->origins_by_id);
	tree_free(results->origins_by_host);
	tree_free(results->regions_by_key);
	tree_free(results->regions_by_name);
	for (size_t i = 0; i < results->nr_origins; i++)
		origin_free(results->origins[i]);
	for (size_t i = 0; i < results->nr_scopes; i++)
		scope_free(results->scopes[i]);
	free(results->origins);
	free(results->scopes);
	strings_free(&results->command);
	strings_free(&results->notes);
	strings_free(&results->files);
	strings_free(&results->read_errors);
	free(results->outcome.why_missing);
	free(results);
}

void results_add_note(struct results *results, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strings_vaddf(&results->notes, format, args);
	va_end(args);
}

size_t results_reports(const struct results *results)
{
	return results->nr_origins;
}

void results_add_read_error(struct results *results, char *why)
{
	strings_add(&results->read_errors, why);
	results_miss(results, why);
}
