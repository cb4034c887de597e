// SPDX-License-Identifier: GPL-2.0
/* Reads one object of JSON: what it is, whose, and how its run ended. */
#include <string.h>
#include <sys/param.h>

#include "support/totals.h"

#include "json.h"

/* Microseconds since 1970, to the year 2100. */
#define MAX_START_US 4102444800000000ULL

static void read_origin(struct reader *reader, const json_t *object)
{
	const json_t *cpu = json_object_get(object, "machine");
	struct origin *origin = reader->origin = must_calloc(1,
							     sizeof(*origin));
	struct machine *machine = &origin->machine;

	if (!json_is_object(cpu))
		bad(reader, "machine", "an object");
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
	add_strings(reader, object, "notes", &origin->notes);
	reader->origin = NULL;
	if (!results_add_origin(reader->results, origin))
		bad(reader, "reports", "a list of distinct reports");
}

/* "regions", "stat", "merged" or "counter". */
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
	    get_sum(reader, top, "version") != RESULTS_VERSION)
		reject(reader,
		       must_format(
			       "%s: the report's format is not version %d; use a pmcdev as new as the one that wrote it",
			       reader->place, RESULTS_VERSION));
	return type;
}

/* A report without the field "ended" tells it by its exit status alone. */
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

/* Where the piece lies in its run, and whether more of that is to come. */
static void read_position(struct reader *reader, const char *ended,
			  struct piece *piece)
{
	const json_t *top = reader->top;
	bool tells_end = json_object_get(top, "ended");
	sum_t elapsed;

	if (reader->results->of_regions) {
		piece->end = get_optional(reader, top, "part") ?: 1;
		piece->begin = piece->end - 1;
		piece->is_last = !tells_end || *ended;
		return;
	}
	piece->end = get_sum(reader, top, "time_ns");
	elapsed = get_sum(reader, top, "elapsed_ns");
	if (get_id(reader, top, "runs") == 1)
		piece->begin = piece->end - MIN(piece->end, elapsed);
	piece->is_last = tells_end ? *ended : has(top, "exit_status");
	piece->needs_more = tells_end && !*ended;
}

/*
 * A report that does not say when it began is given a time.  Ranks ran together.
 * Others we take to have run apart, and scatter over some thirty years.
 */
static void set_base(struct reader *reader, const struct piece *piece)
{
	const struct origin *origin = reader->results->origins[0];

	reader->is_untimed = !piece->start_us && origin->rank != NO_NUMBER;
	if (piece->start_us)
		reader->base = piece->start_us * 1000;
	else if (!reader->is_untimed)
		reader->base = strtoull(origin->id, NULL, 16) >> 4;
	if (!reader->results->of_regions)
		reader->base += (uint64_t)MIN(piece->begin, 1ULL << 60);
}

static void read_piece(struct reader *reader, struct piece *piece)
{
	const char *type = type_of(reader), *ended;
	const json_t *top = reader->top, *entry;
	struct results *results;

	piece->type = PIECE_COUNTER;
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
		piece->type = PIECE_MERGED;
		piece->is_last = true;
	} else {
		read_origin(reader, top);
		read_position(reader, ended, piece);
		piece->type = strcmp(ended, "unreported") ? PIECE_OF_RUN :
							    PIECE_PLACEHOLDER;
		if (has(top, "start_us"))
			piece->start_us = get_below(reader, top, "start_us",
						    MAX_START_US);
	}
	read_outcome(reader, ended);
	set_base(reader, piece);
	read_scopes(reader);
}

/* Apart from its caller, whose variables longjmp() would leave undefined. */
static void try_piece(struct reader *reader, struct piece *piece)
{
	if (setjmp(reader->rejection))
		return;
	read_top(reader);
	read_piece(reader, piece);
	piece->results = reader->results;
	reader->results = NULL;
}

char *results_parse(const struct report_text *text, bool sums_only,
		    struct piece *piece)
{
	struct reader reader = {
		.text = text,
		.place = must_format("%s:%zu", text->path, text->line),
		.sums_only = sums_only,
	};

	try_piece(&reader, piece);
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
