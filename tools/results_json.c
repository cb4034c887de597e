// SPDX-License-Identifier: GPL-2.0
/* Reads reports with jansson, and checks every field that it uses. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "results_data.h"

#include <jansson.h>

#define WANTED \
	"give the JSON of PMC_OUTPUT=NAME.json, 'pmcdev stat -j -o FILE' or 'pmcdev merge -j'"
/* Far above any sum of real counts, and far below what would overflow. */
#define MAX_DIGITS 27

/* One report, or one merged set of them, on its way in. */
struct reader {
	struct results *results; /* NULL between reports */
	char *place;
	bool merged, sums_only;
	sum_t end; /* the time_ns of pmcdev stat's last report */
};

static _Noreturn void bad(const struct reader *reader, const char *key,
			  const char *wanted)
{
	die("%s: \"%s\" is missing or is not %s; the report is damaged, so make it again",
	    reader->place, key, wanted);
}

static bool has(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return value && !json_is_null(value);
}

static const char *get_text(const struct reader *reader, const json_t *object,
			    const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	if (!text)
		bad(reader, key, "a string");
	return text;
}

static char *copy_optional(const struct reader *reader, const json_t *object,
			   const char *key)
{
	const char *text = has(object, key) ? get_text(reader, object, key) :
					      "";

	return *text ? text_copy(text) : NULL;
}

static sum_t get_sum(const struct reader *reader, const json_t *object,
		     const char *key)
{
	const json_t *value = json_object_get(object, key);
	const char *digits = json_string_value(value);
	sum_t sum = 0;

	if (json_is_integer(value) && json_integer_value(value) >= 0)
		return json_integer_value(value);
	if (!digits || !*digits || strlen(digits) > MAX_DIGITS ||
	    digits[strspn(digits, "0123456789")])
		bad(reader, key, "a whole number from 0 up");
	while (*digits)
		sum = sum * 10 + (*digits++ - '0');
	return sum;
}

static size_t get_below(const struct reader *reader, const json_t *object,
			const char *key, size_t limit)
{
	sum_t value = get_sum(reader, object, key);

	if (value >= limit)
		bad(reader, key, "in range");
	return value;
}

static int64_t get_id(const struct reader *reader, const json_t *object,
		      const char *key)
{
	if (!has(object, key))
		return NO_NUMBER;
	return get_below(reader, object, key, INT64_MAX);
}

static double get_real(const struct reader *reader, const json_t *object,
		       const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (!has(object, key))
		return NAN;
	return json_is_number(value) ? json_number_value(value) :
				       (double)get_sum(reader, object, key);
}

static const json_t *get_array(const struct reader *reader,
			       const json_t *object, const char *key)
{
	const json_t *array = json_object_get(object, key);

	if (!json_is_array(array))
		bad(reader, key, "an array");
	return array;
}

static void add_strings(const struct reader *reader, const json_t *object,
			const char *key, struct strings *strings)
{
	const json_t *item;
	size_t i, known = strings->count;

	if (!has(object, key))
		return;
	json_array_foreach(get_array(reader, object, key), i, item)
	{
		const char *text = json_string_value(item);
		size_t k = 0;

		if (!text)
			bad(reader, key, "an array of strings");
		/* Intervals repeat their notes. */
		while (k < known && strcmp(strings->at[k], text))
			k++;
		if (k == known)
			strings_add(strings, text_copy(text));
	}
}

static void read_share(const struct reader *reader, const json_t *object,
		       const char *key, struct amount *amount)
{
	const json_t *spread = json_object_get(object, key);
	size_t count = reader->results->nr_origins;
	struct share *share = &amount->share;

	if (!json_is_object(spread))
		bad(reader, key, "an object");
	share->reports = get_below(reader, spread, "reports", count + 1);
	share->min = get_sum(reader, spread, "min");
	share->max = get_sum(reader, spread, "max");
	share->min_report = get_below(reader, spread, "min_report", count);
	share->max_report = get_below(reader, spread, "max_report", count);
	if (!share->reports || share->min * share->reports > amount->sum ||
	    share->max * share->reports < amount->sum)
		bad(reader, key, "in keeping with its sum");
}

/* The members that hold an amount. Only the first is always there. */
struct keys {
	const char *sum, *exclusive, *costliest_call, *spread;
};

static void read_amount(const struct reader *reader, const json_t *object,
			struct keys keys, bool spread, struct amount *amount)
{
	amount->counted = true;
	amount->sum += get_sum(reader, object, keys.sum);
	amount->has_exclusive = keys.exclusive;
	if (keys.exclusive)
		amount->exclusive = get_sum(reader, object, keys.exclusive);
	amount->has_costliest_call = keys.costliest_call &&
				     has(object, keys.costliest_call);
	if (amount->has_costliest_call)
		amount->costliest_call = get_sum(reader, object,
						 keys.costliest_call);
	if (spread)
		read_share(reader, object, keys.spread, amount);
}

static void read_event(const struct reader *reader, const json_t *entry,
		       bool spread, struct scope *scope)
{
	static const struct keys of_region = { "count", "exclusive", "max",
					       "spread" };
	static const struct keys of_total = { "count", .spread = "spread" };
	const char *name = get_text(reader, entry, "event");
	enum exactness exactness =
		exactness_parse(get_text(reader, entry, "status"));
	bool per_socket = has(entry, "socket") || has(entry, "per_socket");
	struct amount *amount = scope_find(scope, name);

	/* An event may be asked for twice. Only sockets' entries add up. */
	if (amount && !per_socket)
		return;
	if (!amount) {
		amount = scope_amount(scope, name);
		amount->mode = text_copy(get_text(reader, entry, "mode"));
		amount->unit = copy_optional(reader, entry, "unit");
		amount->per_socket = per_socket;
	}
	if (exactness == IS_NOT_COUNTED) {
		amount->has_gaps = true;
		return;
	}
	if (exactness > amount->exactness)
		amount->exactness = exactness;
	amount->coverage = get_real(reader, entry, "coverage");
	read_amount(reader, entry, scope->name ? of_region : of_total, spread,
		    amount);
}

static void read_metric(const struct reader *reader, const json_t *entry,
			struct scope *scope)
{
	size_t known = scope->nr_metrics;
	struct ratio *metric = scope_metric(scope,
					    get_text(reader, entry, "metric"));

	/* One socket's value is not the whole's. */
	metric->stale = scope->nr_metrics == known && has(entry, "socket");
	free(metric->unit);
	metric->unit = copy_optional(reader, entry, "unit");
	metric->value = get_real(reader, entry, "value");
	metric->exactness = exactness_parse(get_text(reader, entry, "status"));
}

static void read_entries(const struct reader *reader, const json_t *object,
			 bool spread, struct scope *scope)
{
	bool split = has(object, "totals");
	const char *events = split ? "totals" : "events";
	const char *metrics = split ? "total_metrics" : "metrics";
	const json_t *entry;
	size_t i;

	json_array_foreach(get_array(reader, object, events), i, entry)
		read_event(reader, entry, spread, scope);
	if (has(object, metrics))
		json_array_foreach(get_array(reader, object, metrics), i, entry)
			read_metric(reader, entry, scope);
}

static struct scope *read_region(const struct reader *reader,
				 const json_t *object, bool spread,
				 const struct scope *region)
{
	static const struct keys calls = { "calls", .spread = "calls_spread" };
	static const struct keys time = { "time_ns", "exclusive_time_ns",
					  "max_time_ns", "time_spread" };
	struct scope *scope = scope_new(region->kind, region->name);

	read_amount(reader, object, calls, spread,
		    &scope->amounts[AMOUNT_CALLS]);
	read_amount(reader, object, time, spread, &scope->amounts[AMOUNT_TIME]);
	scope->open = get_below(reader, object, "open", INT64_MAX);
	if (scope->open)
		scope->amounts[AMOUNT_TIME].exactness = IS_INCOMPLETE;
	scope->thread = get_id(reader, object, "thread");
	scope->tid = get_id(reader, object, "tid");
	scope->threads = 1;
	read_entries(reader, object, spread, scope);
	return scope;
}

static void add_thread(const struct reader *reader, const json_t *object,
		       struct scope *region)
{
	struct scope *part = read_region(reader, object, false, region);

	scope_add(region, part, 0, reader->place);
	if (reader->sums_only)
		scope_free(part);
	else
		scope_add_part(region, part);
}

static void add_merged(const struct reader *reader, const json_t *object,
		       struct scope *region)
{
	struct scope *sum = read_region(reader, object, true, region);
	size_t i, count = reader->results->nr_origins;
	const json_t *entry;

	sum->threads = get_below(reader, object, "threads", INT64_MAX);
	sum->reports = get_below(reader, object, "reports", count + 1);
	sum->first_without = count;
	if (sum->reports < count)
		sum->first_without = get_below(reader, object, "missing_from",
					       count);
	if (region->reports || !sum->reports)
		bad(reader, "regions", "a list of distinct regions");
	scope_add(region, sum, 0, reader->place);
	scope_free(sum);
	if (reader->sums_only)
		return;
	if (!has(object, "per_thread"))
		die("%s was merged without --per-thread; give the ranks' own reports",
		    reader->place);
	json_array_foreach(get_array(reader, object, "per_thread"), i, entry)
	{
		struct scope *part = read_region(reader, entry, false, region);

		part->report = get_below(reader, entry, "report", count);
		scope_add_part(region, part);
	}
}

static void read_scopes(const struct reader *reader, const json_t *top)
{
	static const struct keys time = { "elapsed_ns",
					  .spread = "time_spread" };
	struct results *results = reader->results;
	struct scope *total = scope_new(NULL, NULL);
	const json_t *entry;
	size_t i;

	read_amount(reader, top, time, reader->merged,
		    &total->amounts[AMOUNT_TIME]);
	read_entries(reader, top, reader->merged, total);
	total->reports = total->first_without = results->nr_origins;
	scope_add(results->scopes[0], total, 0, reader->place);
	scope_free(total);
	if (!results->of_regions)
		return;
	json_array_foreach(get_array(reader, top, "regions"), i, entry)
	{
		struct scope *region =
			results_scope(results, get_text(reader, entry, "kind"),
				      get_text(reader, entry, "name"));

		(reader->merged ? add_merged : add_thread)(reader, entry,
							   region);
	}
}

/* FNV-1a, of the content and not of the layout. */
static int digest_add(const char *bytes, size_t size, void *data)
{
	uint64_t *digest = data;

	while (size--)
		*digest = (*digest ^ (unsigned char)*bytes++) * 0x100000001b3;
	return 0;
}

static char *digest_of(const json_t *object)
{
	uint64_t digest = 0xcbf29ce484222325;

	if (json_dump_callback(object, digest_add, &digest,
			       JSON_COMPACT | JSON_SORT_KEYS))
		die("out of memory");
	return must_format("%016" PRIx64, digest);
}

static void read_origin(const struct reader *reader, const json_t *object)
{
	const json_t *cpu = json_object_get(object, "machine");
	struct origin *origin = must_calloc(1, sizeof(*origin));

	if (!json_is_object(cpu))
		bad(reader, "machine", "an object");
	origin->id = reader->merged ?
			     text_copy(get_text(reader, object, "id")) :
			     digest_of(object);
	origin->place = text_copy(reader->place);
	if (reader->merged)
		origin->label = text_copy(get_text(reader, object, "label"));
	origin->host = copy_optional(reader, object, "host");
	origin->job = copy_optional(reader, object, "job");
	origin->pid = get_id(reader, object, "pid");
	origin->rank = get_id(reader, object, "rank");
	origin->machine = (struct machine){
		.name = text_copy(get_text(reader, cpu, "name")),
		.vendor = text_copy(get_text(reader, cpu, "vendor")),
		.family = get_below(reader, cpu, "family", UINT32_MAX),
		.model = get_below(reader, cpu, "model", UINT32_MAX),
		.is_virtual = json_is_true(json_object_get(cpu, "virtual")),
	};
	add_strings(reader, object, "notes", &origin->notes);
	results_add_origin(reader->results, origin);
}

/* "regions", "stat" or "merged". Anything else is fatal. */
static const char *type_of(const struct reader *reader, const json_t *top)
{
	const char *type = json_string_value(json_object_get(top, "type"));

	type = type ?: "stat";
	if (!has(top, "events") || !(has(top, "machine") || has(top, "of")) ||
	    (strcmp(type, "regions") && strcmp(type, "stat") &&
	     strcmp(type, "merged")))
		die("%s: this JSON is not a report of counts; " WANTED,
		    reader->place);
	if (has(top, "version") &&
	    get_sum(reader, top, "version") != RESULTS_VERSION)
		die("%s: the report's format is not version %d; use a pmcdev as new as the one that wrote it",
		    reader->place, RESULTS_VERSION);
	return type;
}

static void start(struct reader *reader, const json_t *top, const char *type)
{
	struct results *results = reader->results = results_new();
	const json_t *entry;
	size_t i;

	reader->merged = !strcmp(type, "merged");
	results->of_regions = !strcmp(
		reader->merged ? get_text(reader, top, "of") : type, "regions");
	results->subtracted = json_is_true(json_object_get(top, "subtracted"));
	if (has(top, "failed_calls"))
		results->failed_calls = get_sum(reader, top, "failed_calls");
	add_strings(reader, top, "command", &results->command);
	if (!reader->merged) {
		read_origin(reader, top);
		return;
	}
	json_array_foreach(get_array(reader, top, "reports"), i, entry)
		read_origin(reader, entry);
	if (!results->nr_origins)
		die("%s holds no report; see its notes", reader->place);
}

static void finish(struct reader *reader, struct results *results)
{
	if (!reader->results)
		return;
	if (!reader->merged)
		results_seal(reader->results);
	results_absorb(results, reader->results);
	reader->results = NULL;
}

/* The intervals of pmcdev stat -I make one report, as each begins at an end. */
static void read_report(struct reader *reader, const json_t *top,
			struct results *results)
{
	const char *type = type_of(reader, top);
	sum_t end = strcmp(type, "stat") ? 0 : get_sum(reader, top, "time_ns");

	if (reader->end && get_id(reader, top, "runs") == 1 &&
	    end == reader->end + get_sum(reader, top, "elapsed_ns")) {
		add_strings(reader, top, "notes",
			    &reader->results->origins[0]->notes);
	} else {
		finish(reader, results);
		start(reader, top, type);
	}
	reader->end = end;
	reader->results->exit_status = get_id(reader, top, "exit_status");
	read_scopes(reader, top);
}

void results_parse(struct results *results, const char *path, const char *text,
		   size_t size)
{
	struct reader reader = { .sums_only = results->sums_only };
	size_t at = 0, counted = 0, line = 1;
	json_error_t error;

	while ((at += strspn(text + at, " \t\r\n")) < size) {
		json_t *top = json_loadb(text + at, size - at,
					 JSON_DISABLE_EOF_CHECK |
						 JSON_REJECT_DUPLICATES,
					 &error);

		for (; counted < at; counted++)
			line += text[counted] == '\n';
		if (!top && text[at] != '{')
			die("%s:%zu: this is not JSON; " WANTED, path, line);
		if (!top)
			die("%s:%zu: the report that starts here is damaged or cut short (line %zu: %s); make it again",
			    path, line, line + error.line - 1, error.text);
		reader.place = must_format("%s:%zu", path, line);
		read_report(&reader, top, results);
		free(reader.place);
		json_decref(top);
		at += error.position;
	}
	finish(&reader, results);
}
