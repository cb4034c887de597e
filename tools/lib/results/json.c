// SPDX-License-Identifier: GPL-2.0
/*
 * Parses one document: what kind it is, where it came from, and how its run
 * ended.  json_scope.c reads its numbers.  read.h describes document_parse().
 */
#include <string.h>
#include <sys/param.h>

#include "support/origin.h"
#include "support/totals.h"

#include "json.h"

/* The year 2100, in microseconds since 1970.  No report can have begun later. */
#define MAX_START_US 4102444800000000ULL

/* Adds one report's origin, from the document or from an item of its "reports". */
static void read_origin(struct reader *reader, const json_t *object)
{
	const json_t *cpu = json_object_get(object, "machine"), *note;
	struct origin *origin = reader->origin = must_calloc(1,
							     sizeof(*origin));
	struct machine *machine = &origin->machine;

	if (!json_is_object(cpu))
		reject_member(reader, "machine", "an object");
	origin->id = reader->merged ?
			     text_copy(get_text(reader, object, "id")) :
			     digest_of(reader);
	origin->place = text_copy(reader->place);
	if (reader->merged)
		origin->label = text_copy(get_text(reader, object, "label"));
	origin->host = copy_optional(reader, object, "host");
	origin->job = copy_optional(reader, object, "job");
	origin->pid = get_id(reader, object, "pid");
	origin->rank = get_id(reader, object, "rank");
	machine->name = text_copy(get_text(reader, cpu, "name"));
	machine->vendor = text_copy(get_text(reader, cpu, "vendor"));
	machine->family = get_below(reader, cpu, "family", UINT32_MAX);
	machine->model = get_below(reader, cpu, "model", UINT32_MAX);
	machine->is_virtual = is_true(cpu, "virtual");
	machine->has_smt = is_true(cpu, "smt");
	if (has(object, "notes"))
		for_each_item(note, reader, object, "notes")
			origin_add_note(origin,
					text_of_item(reader, note, "notes"));
	reader->origin = NULL;
	if (!results_add_origin(reader->results, origin))
		reject_member(reader, "reports", "a list of distinct reports");
}

/*
 * Returns "regions", "stat", "merged" or "counter", and rejects any other JSON.
 * Older reports of pmcdev stat have no type.
 */
static const char *type_of(struct reader *reader)
{
	const json_t *top = reader->top;
	const char *type = json_string_value(json_object_get(top, "type"));

	type = type ?: "stat";
	if (!has(top, "events") || !(has(top, "machine") || has(top, "of")) ||
	    (strcmp(type, "regions") && strcmp(type, "stat") &&
	     strcmp(type, "merged") && strcmp(type, "counter")))
		reject(reader, must_format("%s: " NOT_A_REPORT, reader->place));
	if (has(top, "version") &&
	    get_sum(reader, top, "version") != REPORT_VERSION)
		reject(reader,
		       must_format(
			       "%s: the report's format is not version %d; use a pmcdev as new as the one that wrote it",
			       reader->place, REPORT_VERSION));
	return type;
}

/*
 * Works out the ending of an older report, which has no member "ended".  There,
 * an exit status of null from pmcdev stat means that the command ran on after
 * the counting stopped.
 */
static enum ending infer_ending(struct reader *reader)
{
	const struct results *results = reader->results;

	if (has(reader->top, "exit_status"))
		return ENDED_EXIT;
	if (json_object_get(reader->top, "exit_status") &&
	    !results->of_regions && results->command.count)
		return ENDED_WINDOW;
	return ENDED_UNKNOWN;
}

/* @ended is the document's member of that name, or "" if it is null or absent. */
static void read_outcome(struct reader *reader, const char *ended)
{
	struct outcome *outcome = &reader->results->outcome;
	const json_t *top = reader->top;

	outcome->exit_status = get_id(reader, top, "exit_status");
	outcome->failed_calls = get_optional(reader, top, "failed_calls");
	outcome->nr_missing = get_optional(reader, top, "missing");
	outcome->why_missing = copy_optional(reader, top, "why_missing");
	if (outcome->nr_missing && !outcome->why_missing)
		outcome->why_missing = must_format(
			"%s: other processes of this program ended without a report; " LOST_REMEDY,
			reader->place);
	outcome->nr_abrupt = get_optional(reader, top, "abrupt_ends");
	if (has(top, "failed_exits"))
		outcome->nr_failed = get_sum(reader, top, "failed_exits");
	else if (outcome->exit_status > 0)
		outcome->nr_failed = reader->results->nr_origins;
	if (!json_object_get(top, "ended"))
		outcome->ending = infer_ending(reader);
	else if (!strcmp(ended, "abruptly"))
		outcome->nr_abrupt = 1;
	else if (*ended)
		outcome->ending = ending_parse(ended);
}

/* Finds where the document lies in its run, and whether more are to come. */
static void read_position(struct reader *reader, const char *ended,
			  struct document *document)
{
	const json_t *top = reader->top;
	bool tells_end = json_object_get(top, "ended");
	sum_t elapsed;

	if (reader->results->of_regions) {
		document->end = get_optional(reader, top, "part") ?: 1;
		document->begin = document->end - 1;
		document->is_last = !tells_end || *ended;
		return;
	}
	document->end = get_sum(reader, top, "time_ns");
	elapsed = get_sum(reader, top, "elapsed_ns");
	if (get_id(reader, top, "runs") == 1)
		document->begin = document->end - MIN(document->end, elapsed);
	document->is_last = tells_end ? *ended : has(top, "exit_status");
	document->needs_more = tells_end && !*ended;
	document->is_summary = is_true(top, "summary");
}

/*
 * Sets the time of day that the document's times count from.  If it does not say
 * when it began, we have to assume.  Ranks are taken to have run together, so
 * they all begin at 0.  Other reports are taken to have run one at a time, so
 * their digests scatter them over some thirty years.
 */
static void set_base(struct reader *reader, const struct document *document)
{
	const struct origin *origin = reader->results->origins[0];

	reader->is_untimed = !document->start_us && origin->rank != NO_NUMBER;
	if (document->start_us)
		reader->base = document->start_us * 1000;
	else if (!reader->is_untimed)
		reader->base = strtoull(origin->id, NULL, 16) >> 4;
	if (!reader->results->of_regions)
		reader->base += (uint64_t)MIN(document->begin, 1ULL << 60);
}

static void read_document(struct reader *reader, struct document *document)
{
	const char *type = type_of(reader), *ended;
	const json_t *top = reader->top, *entry;
	struct results *results;

	document->type = DOCUMENT_COUNTER;
	if (!strcmp(type, "counter"))
		return;
	results = reader->results = results_new();
	reader->merged = !strcmp(type, "merged");
	results->of_regions = !strcmp(
		reader->merged ? get_text(reader, top, "of") : type, "regions");
	results->subtracted = is_true(top, "subtracted");
	add_strings(reader, top, "command", &results->command);
	ended = has(top, "ended") ? get_text(reader, top, "ended") : "";
	if (reader->merged) {
		for_each_item(entry, reader, top, "reports")
			read_origin(reader, entry);
		if (!results->nr_origins)
			reject(reader,
			       must_format("%s holds no report; see its notes",
					   reader->place));
		document->type = DOCUMENT_MERGED;
		document->is_last = true;
	} else {
		read_origin(reader, top);
		read_position(reader, ended, document);
		document->type = strcmp(ended, "unreported") ?
					 DOCUMENT_OF_RUN :
					 DOCUMENT_PLACEHOLDER;
		if (has(top, "start_us"))
			document->start_us = get_below(reader, top, "start_us",
						       MAX_START_US);
	}
	read_outcome(reader, ended);
	set_base(reader, document);
	read_scopes(reader);
}

/*
 * A rejection returns to here.  This is a function of its own because longjmp()
 * would leave the caller's variables undefined, were setjmp() called there.
 */
static void try_document(struct reader *reader, struct document *document)
{
	if (setjmp(reader->rejection))
		return;
	read_top(reader);
	read_document(reader, document);
	document->results = reader->results;
	reader->results = NULL;
}

char *document_parse(const struct document_text *text, bool sums_only,
		     struct document *document)
{
	struct reader reader = {
		.text = text,
		.place = must_format("%s:%zu", text->path, text->line),
		.sums_only = sums_only,
	};

	try_document(&reader, document);
	if (reader.scope)
		scope_free(reader.scope);
	if (reader.origin)
		origin_free(reader.origin);
	if (reader.results)
		results_free(reader.results);
	strings_free(&reader.keys);
	json_decref(reader.item);
	json_decref(reader.top);
	free(reader.place);
	return reader.why;
}
