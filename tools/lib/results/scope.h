/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The numbers in a struct results, and how they add up.  The code that reads and
 * writes results uses these, and so does pmcdev compare.
 *
 * A "scope" is a part of a program that has numbers of its own: the whole
 * program ("the totals"), one region, or one thread's part of a region.  A scope
 * has "amounts", which add up: its calls, its time and the count of each event.
 * It also has metrics, which do not add up, and so are computed again from the
 * summed amounts.
 */
#ifndef TOOLS_LIB_RESULTS_SCOPE_H
#define TOOLS_LIB_RESULTS_SCOPE_H

#include <pmcdev/plan.h>

#include "support/totals.h"

#include "data.h"

/* How a sum is spread over reports.  It is all zeros in a thread's part. */
struct spread {
	size_t reports; /* how many have a count */
	sum_t min, max;
	size_t min_report, max_report; /* indexes in &results.origins */
};

/* How a region's sum is spread over the threads of all reports. */
struct thread_spread {
	/* Of the threads' own numbers.  In a whole-process region, time is CPU time. */
	sum_t sum;
	struct extreme {
		sum_t value;
		size_t report;
		int64_t thread;
	} min, max;
	uint64_t threads;
	bool is_unknown; /* some report sums threads, or has one in several parts */
};

/* How a mean of pmcdev stat -r varied from run to run.  All zeros is unknown. */
struct noise {
	double variance; /* of one run */
	uint64_t runs; /* at least 2; of a sum, the fewest of any part */
};

/* The calls, the time or one event's count, summed over threads and reports. */
struct amount {
	char *name;
	char *mode, *unit; /* NULL if there is none */
	sum_t sum;
	sum_t exclusive; /* the sum without that of nested regions */
	sum_t costliest_call; /* the most that one call took */
	bool has_exclusive, has_costliest_call;
	struct spread spread;
	struct thread_spread by_thread;
	struct noise noise;

	bool counted; /* some thread or report has counted it */
	bool has_gaps; /* some thread or report has not */
	bool per_socket; /* it is the count of whole sockets */
	/* These two are only of those that counted it; see amount_status(). */
	uint32_t status; /* PMC_STATUS_* and PMC_RESULT_ESTIMATED */
	double coverage; /* the lowest; NAN if unknown */
};

/* A metric, as a report gave it.  Read it through metric_as_reported(). */
struct metric {
	char *name, *unit;
	double value; /* NAN if there is none */
	uint32_t status; /* PMC_STATUS_* and PMC_RESULT_ESTIMATED */
	struct noise noise;
	bool is_outdated; /* @value is not of the scope's present sums */
	/*
	 * It is from an older merged result, which has no periods.  If it is a
	 * rate, it was divided by the sum of the threads' times, not by the time
	 * that passed.
	 */
	bool over_summed_time;

	/* Only the totals have these, and only if a report gave them. */
	char *mode;
	char *formula; /* as from pmc_formula_text() */
	struct strings operands; /* the names of the formula's events */
	bool is_estimate; /* the formula only estimates, even from exact counts */
	bool formulas_differ; /* another report gave another formula */
};

/* When a scope's threads were at work, in nanoseconds since 1970. */
struct periods {
	struct period *at; /* each has one stretch; see support/period.h */
	size_t count, capacity;
};

/* What tells one region from another.  It is all zeros for the totals. */
struct scope_key {
	const char *kind, *name; /* "region", "function" or "process" */
	const char *file; /* a function's binary, or NULL if unknown */
	uint64_t address; /* of the function, in that file */
};

/* Indexes in &scope.amounts.  The totals leave AMOUNT_CALLS unused. */
enum {
	AMOUNT_CALLS,
	AMOUNT_TIME,
	FIRST_EVENT
};

struct scope {
	/* As in struct scope_key. */
	char *kind, *name, *file;
	uint64_t address;
	bool shares_name; /* another region has the same kind and name */

	struct amount *amounts;
	size_t nr_amounts;
	struct metric *metrics;
	size_t nr_metrics;
	struct periods periods;
	uint64_t open; /* calls that never ended */
	uint64_t threads; /* how many are in the sums */
	bool has_more_threads; /* a report summed threads, and did not say how many */

	/* Only in the totals and in a region. */
	size_t reports; /* how many reports have this scope */
	size_t first_without; /* the index of the first report that does not */
	struct scope **per_thread; /* the threads' parts, unless sums_only */
	size_t nr_per_thread;
	/* pmcdev compare points this at the same scope in the other results. */
	const struct scope *counterpart;

	/* Only in a thread's part. */
	const struct scope *region; /* which it is a part of */
	size_t report; /* the index of the thread's report */
	int64_t thread, tid; /* NO_NUMBER in a sum of threads that exited */
};

/* results.c */

/* Returns the totals or the region that @key names, or NULL if there is none. */
struct scope *results_find_scope(const struct results *results,
				 struct scope_key key);
/* Does the same, but adds an empty region if there is none. */
struct scope *results_scope(struct results *results, struct scope_key key);

/* scope.c */

/* Returns a scope that has counted nothing yet.  It copies the key's strings. */
struct scope *scope_new(struct scope_key key);
/* Frees @scope with its threads' parts. */
void scope_free(struct scope *scope);
/* Returns the key of @scope, whose strings stay those of the scope. */
struct scope_key scope_key(const struct scope *scope);
/*
 * Compares two regions as strcmp() does, by name and kind.  With @by_place, it
 * goes on to their files and addresses.
 */
int scope_order(const struct scope *a, const struct scope *b, bool by_place);
/*
 * Returns its name in a string to free, or NULL for the totals.  A function that
 * shares its name with another has its file and address added.
 */
char *scope_label(const struct scope *scope);
/* Returns a string to free, such as "total" or "region 'solve'". */
char *scope_title(const struct scope *scope);

/* Returns the index of the first amount that @scope uses. */
size_t scope_first_amount(const struct scope *scope);
/*
 * Returns the amount of the event @name, or NULL.  It never returns the scope's
 * own calls or time, since a user may give an event either of those names.
 */
struct amount *scope_find_event(const struct scope *scope, const char *name);
/*
 * These return the event or metric @name, which they add if it is new.  Adding
 * moves the others, so a result is valid only until the next call.
 */
struct amount *scope_amount(struct scope *scope, const char *name);
struct metric *scope_metric(struct scope *scope, const char *name);

/* Returns an event of @from that @to has counted in another mode, or NULL. */
struct amount *scope_mode_conflict(const struct scope *to,
				   const struct scope *from);
/*
 * Adds the numbers of @from, but not its threads' parts.  @base is the index
 * that the first report of @from has among those of @to.
 */
void scope_add(struct scope *to, const struct scope *from, size_t base);
/* Appends a thread's @part, which @region then owns.  No sum changes. */
void scope_keep_part(struct scope *region, struct scope *part);

/*
 * Returns the status of a sum, which allows for threads and reports that are
 * missing from it.
 */
uint32_t amount_status(const struct results *results,
		       const struct amount *amount);
/*
 * Returns @amount as it is to be written: with that status, the coverage to
 * match, and no numbers if it is not counted.  Its strings stay those of
 * @amount.
 */
struct amount amount_as_reported(const struct results *results,
				 const struct amount *amount);
/* Returns the mean over the reports that have a count, or NAN if there are none. */
double amount_mean(const struct amount *amount);
/*
 * Returns how far the largest report's count is above the mean, where 0.25 is
 * 25%.  It is NAN if the sum is zero or has no spread.
 */
double amount_imbalance(const struct amount *amount);

/* threads.c */

/* Returns the kind of the region to which an entry of a process's report belongs. */
const char *region_kind_of(const char *entry_kind);
/* Whether it is a region of the whole process, or a thread's share of one. */
bool scope_is_of_process(const struct scope *scope);
/*
 * Adds such an @entry to its @region, and frees it unless it is a thread's and the
 * region @keeps_parts.  One that @is_share is in the region's sums already.
 */
void region_take_entry(struct scope *region, struct scope *entry, bool is_share,
		       bool keeps_parts);
/* @base is as for scope_add(). */
void thread_spread_add(struct thread_spread *to,
		       const struct thread_spread *from, size_t base);
bool thread_spread_is_known(const struct thread_spread *spread);
/* As amount_imbalance(). */
double thread_spread_imbalance(const struct thread_spread *spread);

/* shared.c */

/*
 * Returns @name as the library would write it in JSON, in a string to free:
 * valid UTF-8 and, for a function, demangled and cut to length.
 */
char *name_as_in_json(const char *name, bool is_function);

/* metric.c */

/*
 * Returns the metric at @index of @scope as it is to be written, computed again
 * from the sums if it is outdated.  Where that is impossible, it is not counted.
 * Its strings stay those of the scope.
 */
struct metric metric_as_reported(const struct results *results,
				 const struct scope *scope, size_t index);

/* period.c */

/* Appends @period, unless no work was done in it. */
void periods_add(struct periods *periods, struct period period);
/* Sorts the periods and joins those that overlap, which keeps their meaning. */
void periods_normalize(struct periods *periods);
/*
 * Returns the time in which any thread was at work.  If that is an estimate it
 * sets *@is_estimate, which it never clears.
 */
double periods_seconds(const struct periods *periods, bool *is_estimate);

#endif /* TOOLS_LIB_RESULTS_SCOPE_H */
