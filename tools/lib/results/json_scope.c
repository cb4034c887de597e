// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the numbers of a document: its totals and its regions.  Anything may be
 * in a file, so each member is checked before it is used.
 */
#include <string.h>
#include <sys/param.h>

#include "json.h"

/*
 * Times are limited to this, which is over a century, so that adding them cannot
 * overflow.
 */
#define MAX_NS (1ULL << 62)

/*
 * The reverse of pmc_status_name().  A name from a newer version counts as
 * incomplete, so that it is never taken for exact.
 */
static uint32_t status_parse(const char *name)
{
	static const uint32_t statuses[] = {
		0,
		PMC_RESULT_ESTIMATED,
		PMC_STATUS_PARTIAL,
		PMC_STATUS_REVOKED,
		PMC_STATUS_DISTURBED,
		PMC_STATUS_NOT_COUNTED,
	};

	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		if (!strcmp(name, pmc_status_name(statuses[i])))
			return statuses[i];
	return PMC_STATUS_INCOMPLETE;
}

static void read_spread(struct reader *reader, const json_t *object,
			const char *key, struct amount *amount)
{
	const json_t *member = json_object_get(object, key);
	size_t count = reader->results->nr_origins;
	struct spread *spread = &amount->spread;

	if (!json_is_object(member))
		reject_member(reader, key, "an object");
	spread->reports = get_below(reader, member, "reports", count + 1);
	spread->min = get_sum(reader, member, "min");
	spread->max = get_sum(reader, member, "max");
	spread->min_report = get_below(reader, member, "min_report", count);
	spread->max_report = get_below(reader, member, "max_report", count);
	if (!spread->reports || spread->min * spread->reports > amount->sum ||
	    spread->max * spread->reports < amount->sum)
		reject_member(reader, key, "in keeping with its sum");
}

static struct extreme read_extreme(struct reader *reader, const json_t *object,
				   const char *value, const char *report,
				   const char *thread)
{
	return (struct extreme){
		get_sum(reader, object, value),
		get_below(reader, object, report, reader->results->nr_origins),
		get_id(reader, object, thread),
	};
}

static void read_thread_spread(struct reader *reader, const json_t *object,
			       const char *key, struct thread_spread *spread)
{
	const json_t *member = json_object_get(object, key);

	spread->is_unknown = !json_is_object(member);
	if (spread->is_unknown)
		return;
	spread->threads = get_below(reader, member, "threads", UINT32_MAX);
	spread->sum = get_sum(reader, member, "sum");
	spread->min = read_extreme(reader, member, "min", "min_report",
				   "min_thread");
	spread->max = read_extreme(reader, member, "max", "max_report",
				   "max_thread");
}

/*
 * Adds the deviation in the member @key, if there is one.  pmcdev stat gives its runs
 * once, and a merged result gives them beside each deviation.
 */
static void read_noise(struct reader *reader, const json_t *object,
		       const char *key, struct noise *noise)
{
	double deviation = get_real(reader, object, key);
	sum_t runs = get_optional(reader, reader->merged ? object : reader->top,
				  "runs");

	if (!(deviation >= 0) || runs < 2)
		return;
	noise->variance += deviation * deviation;
	noise->runs = MIN(runs, UINT32_MAX);
}

/* The names of the members that hold an amount.  Any but @sum may be NULL. */
struct keys {
	const char *sum, *exclusive, *costliest_call, *spread, *by_thread;
};

/* With @has_spread, it also reads the spread, which only merged results have. */
static void read_amount(struct reader *reader, const json_t *object,
			struct keys keys, bool has_spread,
			struct amount *amount)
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
	if (has_spread)
		read_spread(reader, object, keys.spread, amount);
	if (has_spread && keys.by_thread)
		read_thread_spread(reader, object, keys.by_thread,
				   &amount->by_thread);
}

static void read_event(struct reader *reader, const json_t *entry,
		       bool has_spread, struct scope *scope)
{
	static const struct keys of_region = { "count", "exclusive", "max",
					       "spread", "by_thread" };
	static const struct keys of_total = { "count", .spread = "spread" };
	const char *name = get_text(reader, entry, "event");
	uint32_t status = status_parse(get_text(reader, entry, "status"));
	bool per_socket = has(entry, "socket") || has(entry, "per_socket");
	struct amount *amount = scope_find_event(scope, name);

	/*
	 * An event that was asked for twice has two entries with the same count.
	 * But an event of the sockets has an entry for each socket, and those
	 * add up.
	 */
	if (amount && !per_socket)
		return;
	if (!amount) {
		amount = scope_amount(scope, name);
		amount->mode = text_copy(get_text(reader, entry, "mode"));
		amount->unit = copy_optional(reader, entry, "unit");
		amount->per_socket = per_socket;
	}
	if (status & PMC_STATUS_NOT_COUNTED) {
		amount->has_gaps = true;
		return;
	}
	amount->status |= status;
	amount->coverage = get_real(reader, entry, "coverage");
	read_noise(reader, entry, "stddev", &amount->noise);
	read_amount(reader, entry,
		    scope->name && !per_socket ? of_region : of_total,
		    has_spread, amount);
}

static void read_formula(struct reader *reader, const json_t *entry,
			 struct metric *metric)
{
	if (metric->formula || !has(entry, "formula"))
		return;
	metric->formula = text_copy(get_text(reader, entry, "formula"));
	add_strings(reader, entry, "operands", &metric->operands);
	if (metric->operands.count > PMC_MAX_EVENTS)
		reject_member(reader, "operands", "in range");
	metric->is_estimate = is_true(entry, "estimate");
	metric->formulas_differ = is_true(entry, "formulas_differ");
}

static void read_metric(struct reader *reader, const json_t *entry,
			struct scope *scope)
{
	size_t known = scope->nr_metrics;
	struct metric *metric = scope_metric(scope,
					     get_text(reader, entry, "metric"));

	/* With an entry for each socket, no value is that of their sum. */
	metric->is_outdated = scope->nr_metrics == known &&
			      has(entry, "socket");
	metric->unit = metric->unit ?: copy_optional(reader, entry, "unit");
	if (!metric->mode && !scope->name)
		metric->mode = copy_optional(reader, entry, "mode");
	metric->value = get_real(reader, entry, "value");
	metric->status = status_parse(get_text(reader, entry, "status"));
	metric->noise = (struct noise){ 0 };
	read_noise(reader, entry, "stddev", &metric->noise);
	read_formula(reader, entry, metric);
}

/*
 * Reads the events and the metrics.  Where pmcdev stat has split its counts by
 * thread or CPU, it gives their sums in "totals" and "total_metrics".
 */
static void read_entries(struct reader *reader, const json_t *object,
			 bool has_spread, struct scope *scope)
{
	bool split = has(object, "totals");
	const char *metrics = split ? "total_metrics" : "metrics";
	const json_t *entry;

	for_each_item(entry, reader, object, split ? "totals" : "events")
		read_event(reader, entry, has_spread, scope);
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

/*
 * Adds the period of one thread's entry.  One that does not say when the thread
 * worked is taken to span the whole report.  One with "passed_ns" is a sum of
 * threads, so its period is an estimate.
 */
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

/*
 * Makes up a period for an older merged result, which has none.  All that it
 * tells is how many threads shared the summed time.  The threads of one report
 * are taken to have worked together, and different reports only if they are
 * ranks.
 */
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

/* Reads what put_periods() wrote in a merged result. */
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

/*
 * Reads one entry of @region into a new scope, and returns that.  The scope is
 * also @reader->scope, so a rejection frees it until the caller clears that.
 */
static struct scope *read_region(struct reader *reader, const json_t *object,
				 bool has_spread, const struct scope *region)
{
	static const struct keys calls = { "calls", .spread = "calls_spread",
					   .by_thread = "calls_by_thread" };
	static const struct keys time = { "time_ns", "exclusive_time_ns",
					  "max_time_ns", "time_spread",
					  "time_by_thread" };
	struct scope *scope = reader->scope = scope_new(scope_key(region));

	read_amount(reader, object, calls, has_spread,
		    &scope->amounts[AMOUNT_CALLS]);
	read_amount(reader, object, time, has_spread,
		    &scope->amounts[AMOUNT_TIME]);
	scope->open = get_below(reader, object, "open", INT64_MAX);
	if (scope->open)
		scope->amounts[AMOUNT_TIME].status = PMC_STATUS_INCOMPLETE;
	scope->thread = get_id(reader, object, "thread");
	scope->tid = get_id(reader, object, "tid");
	scope->threads = has(object, "threads") ?
				 get_below(reader, object, "threads",
					   INT64_MAX) :
				 !is_true(object, "continued");
	read_entries(reader, object, has_spread, scope);
	return scope;
}

/* Returns @reader->scope, if it can be added to @sum.  The caller owns it from then on. */
static struct scope *take_scope(struct reader *reader, const struct scope *sum)
{
	struct scope *scope = reader->scope;

	if (scope_mode_conflict(sum, scope))
		reject_member(reader, "mode", "the same in every thread");
	reader->scope = NULL;
	return scope;
}

static void add_scope(struct reader *reader, struct scope *sum)
{
	struct scope *scope = take_scope(reader, sum);

	scope_add(sum, scope, 0);
	scope_free(scope);
}

/* Reads an entry of a process's report, which is most often one thread's part of @region. */
static void add_thread(struct reader *reader, const json_t *object,
		       struct scope *region)
{
	bool is_share = strcmp(get_text(reader, object, "kind"), region->kind);
	struct scope *part = read_region(reader, object, false, region);

	part->has_more_threads = part->thread == NO_NUMBER &&
				 !has(object, "threads");
	read_period(reader, object, part);
	region_take_entry(region, take_scope(reader, region), is_share,
			  !reader->sums_only);
}

/* Reads an entry of a merged result, which is the whole of @region. */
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
		reject_member(reader, "regions", "a list of distinct regions");
	read_periods(reader, object, sum);
	add_scope(reader, region);
	if (reader->sums_only)
		return;
	if (!has(object, "per_thread"))
		die("%s was merged without --per-thread; give the ranks' own reports",
		    reader->place);
	for_each_item(entry, reader, object, "per_thread") {
		struct scope *part = read_region(reader, entry, false, region);

		part->report = get_below(reader, entry, "report", count);
		read_periods(reader, entry, part);
		scope_keep_part(region, part);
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
	read_noise(reader, reader->top, "elapsed_stddev_ns",
		   &total->amounts[AMOUNT_TIME].noise);
	read_entries(reader, reader->top, reader->merged, total);
	total->reports = total->first_without = reader->results->nr_origins;
	reader->elapsed = get_ns(reader, reader->top, "elapsed_ns");
	period = pmcs_period_of(first, 0, reader->elapsed);
	period.is_estimate = reader->is_untimed;
	if (reader->merged)
		read_periods(reader, reader->top, total);
	else
		periods_add(&total->periods, period);
	add_scope(reader, reader->results->scopes[0]);
}

void read_scopes(struct reader *reader)
{
	const json_t *entry;

	read_total(reader);
	if (!reader->results->of_regions)
		return;
	for_each_item(entry, reader, reader->top, "regions") {
		struct scope_key key = {
			.kind = region_kind_of(get_text(reader, entry, "kind")),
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
