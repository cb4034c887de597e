// SPDX-License-Identifier: GPL-2.0
/* Reads the totals and the regions of a report, and checks every field that it uses. */
#include <string.h>
#include <sys/param.h>

#include "json.h"

/* Of times: centuries, and far from overflowing when added. */
#define MAX_NS (1ULL << 62)

static void read_share(struct reader *reader, const json_t *object,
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

static void read_amount(struct reader *reader, const json_t *object,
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

static void read_event(struct reader *reader, const json_t *entry, bool spread,
		       struct scope *scope)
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

static void read_formula(struct reader *reader, const json_t *entry,
			 struct ratio *metric)
{
	if (metric->formula || !has(entry, "formula"))
		return;
	metric->formula = text_copy(get_text(reader, entry, "formula"));
	add_strings(reader, entry, "operands", &metric->operands);
	if (metric->operands.count > PMC_MAX_EVENTS)
		bad(reader, "operands", "in range");
	metric->is_estimate = is_true(entry, "estimate");
	metric->has_rival = is_true(entry, "formulas_differ");
}

static void read_metric(struct reader *reader, const json_t *entry,
			struct scope *scope)
{
	size_t known = scope->nr_metrics;
	struct ratio *metric = scope_metric(scope,
					    get_text(reader, entry, "metric"));

	/* One socket's value is not the whole's. */
	metric->stale = scope->nr_metrics == known && has(entry, "socket");
	metric->unit = metric->unit ?: copy_optional(reader, entry, "unit");
	metric->value = get_real(reader, entry, "value");
	metric->exactness = exactness_parse(get_text(reader, entry, "status"));
	read_formula(reader, entry, metric);
}

static void read_entries(struct reader *reader, const json_t *object,
			 bool spread, struct scope *scope)
{
	bool split = has(object, "totals");
	const char *metrics = split ? "total_metrics" : "metrics";
	const json_t *entry;

	for_each_item(entry, reader, object, split ? "totals" : "events")
		read_event(reader, entry, spread, scope);
	if (has(object, metrics))
		for_each_item(entry, reader, object, metrics)
			read_metric(reader, entry, scope);
}

static uint64_t get_ns(struct reader *reader, const json_t *object,
		       const char *key)
{
	sum_t ns = get_optional(reader, object, key);

	return MIN(ns, MAX_NS);
}

/* Of one thread, which may have worked at any time unless it says when. */
static void read_period(struct reader *reader, const json_t *object,
			struct scope *scope)
{
	bool is_sum = has(object, "passed_ns");
	uint64_t last = has(object, "last_ns") ?
				get_ns(reader, object, "last_ns") :
				reader->elapsed;
	struct period period = pmcs_period_of(
		reader->base + get_ns(reader, object, "first_ns"),
		reader->base + last,
		get_ns(reader, object, is_sum ? "passed_ns" : "time_ns"));

	period.is_estimate = is_sum || reader->is_untimed;
	periods_add(&scope->periods, period);
}

/* All that it tells is how many threads shared the time. */
static void guess_periods(struct reader *reader, struct scope *scope)
{
	const struct results *results = reader->results;
	sum_t together = scope->name ? scope->threads : scope->reports;
	struct period period;

	if (results->origins[0]->rank == NO_NUMBER)
		together /= MAX(scope->reports, 1);
	period = pmcs_period_of(
		reader->base, 0,
		MIN(scope->amounts[AMOUNT_TIME].sum / MAX(together, 1),
		    MAX_NS));
	period.is_estimate = together > 1;
	periods_add(&scope->periods, period);
	for (size_t i = 0; i < scope->nr_metrics; i++)
		scope->metrics[i].over_summed_time = together > 1;
}

/* As results_save() wrote them. */
static void read_periods(struct reader *reader, const json_t *object,
			 struct scope *scope)
{
	const json_t *entry;

	if (!has(object, "periods")) {
		guess_periods(reader, scope);
		return;
	}
	for_each_item(entry, reader, object, "periods") {
		uint64_t of[6];

		for (size_t i = 0; i < ARRAY_SIZE(of); i++)
			of[i] = sum_of(reader, json_array_get(entry, i),
				       "periods");
		periods_add(&scope->periods,
			    (struct period){ .first = of[0],
					     .last = of[0] + of[1],
					     .busy = of[2],
					     .longest = of[3],
					     .spans = of[4],
					     .begin = of[0],
					     .total = of[2],
					     .is_estimate = of[5] });
	}
}

/* Into the reader's scope, which the caller takes out. */
static struct scope *read_region(struct reader *reader, const json_t *object,
				 bool spread, const struct scope *region)
{
	static const struct keys calls = { "calls", .spread = "calls_spread" };
	static const struct keys time = { "time_ns", "exclusive_time_ns",
					  "max_time_ns", "time_spread" };
	struct scope *scope = reader->scope = scope_new(scope_key(region));

	read_amount(reader, object, calls, spread,
		    &scope->amounts[AMOUNT_CALLS]);
	read_amount(reader, object, time, spread, &scope->amounts[AMOUNT_TIME]);
	scope->open = get_below(reader, object, "open", INT64_MAX);
	if (scope->open)
		scope->amounts[AMOUNT_TIME].exactness = IS_INCOMPLETE;
	scope->thread = get_id(reader, object, "thread");
	scope->tid = get_id(reader, object, "tid");
	scope->threads = has(object, "threads") ?
				 get_below(reader, object, "threads",
					   INT64_MAX) :
				 !is_true(object, "continued");
	read_entries(reader, object, spread, scope);
	return scope;
}

/* Adds the reader's scope to @sum, and returns it. */
static struct scope *take_scope(struct reader *reader, struct scope *sum)
{
	struct scope *scope = reader->scope;

	if (scope_clash(sum, scope))
		bad(reader, "mode", "the same in every thread");
	scope_add(sum, scope, 0);
	reader->scope = NULL;
	return scope;
}

static void add_thread(struct reader *reader, const json_t *object,
		       struct scope *region)
{
	struct scope *part = read_region(reader, object, false, region);

	part->has_more_threads = part->thread == NO_NUMBER &&
				 !has(object, "threads");
	read_period(reader, object, part);
	take_scope(reader, region);
	if (reader->sums_only)
		scope_free(part);
	else
		scope_add_part(region, part);
}

static void add_merged(struct reader *reader, const json_t *object,
		       struct scope *region)
{
	struct scope *sum = read_region(reader, object, true, region);
	size_t count = reader->results->nr_origins;
	const json_t *entry;

	sum->has_more_threads = is_true(object, "more_threads");
	sum->reports = get_below(reader, object, "reports", count + 1);
	sum->first_without = count;
	if (sum->reports < count)
		sum->first_without = get_below(reader, object, "missing_from",
					       count);
	if (region->reports || !sum->reports)
		bad(reader, "regions", "a list of distinct regions");
	read_periods(reader, object, sum);
	scope_free(take_scope(reader, region));
	if (reader->sums_only)
		return;
	if (!has(object, "per_thread"))
		die("%s was merged without --per-thread; give the ranks' own reports",
		    reader->place);
	for_each_item(entry, reader, object, "per_thread") {
		struct scope *part = read_region(reader, entry, false, region);

		part->report = get_below(reader, entry, "report", count);
		read_periods(reader, entry, part);
		scope_add_part(region, part);
		reader->scope = NULL;
	}
}

static void read_total(struct reader *reader)
{
	static const struct keys time = { "elapsed_ns",
					  .spread = "time_spread" };
	struct scope *total = reader->scope =
		scope_new((struct scope_key){ 0 });
	uint64_t first = reader->base + get_ns(reader, reader->top, "first_ns");
	struct period period;

	read_amount(reader, reader->top, time, reader->merged,
		    &total->amounts[AMOUNT_TIME]);
	read_entries(reader, reader->top, reader->merged, total);
	total->reports = total->first_without = reader->results->nr_origins;
	reader->elapsed = get_ns(reader, reader->top, "elapsed_ns");
	period = pmcs_period_of(first, 0, reader->elapsed);
	period.is_estimate = reader->is_untimed;
	if (reader->merged)
		read_periods(reader, reader->top, total);
	else
		periods_add(&total->periods, period);
	scope_free(take_scope(reader, reader->results->scopes[0]));
}

void read_scopes(struct reader *reader)
{
	const json_t *entry;

	read_total(reader);
	if (!reader->results->of_regions)
		return;
	for_each_item(entry, reader, reader->top, "regions") {
		struct scope_key key = {
			.kind = get_text(reader, entry, "kind"),
			.name = get_text(reader, entry, "name")
		};

		if (has(entry, "file")) {
			key.file = get_text(reader, entry, "file");
			key.address = get_sum(reader, entry, "address");
		}
		(reader->merged ? add_merged : add_thread)(
			reader, entry, results_scope(reader->results, key));
	}
}
