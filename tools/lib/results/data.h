/* SPDX-License-Identifier: GPL-2.0 */
/* The insides of results.h, which merge and compare share. */
#ifndef TOOLS_LIB_RESULTS_DATA_H
#define TOOLS_LIB_RESULTS_DATA_H

#include <stdlib.h>

#include "support/period.h"

#include "results.h"

#define RESULTS_VERSION 1
/* For a pid, rank or thread. */
#define NO_NUMBER (-1)

/* The gravest comes last. */
enum exactness {
	IS_EXACT,
	IS_ESTIMATED,
	IS_PARTIAL,
	IS_INCOMPLETE,
	IS_REVOKED,
	IS_DISTURBED,
	IS_NOT_COUNTED,
};

struct strings {
	char **at;
	size_t count;
};

struct machine {
	char *name, *vendor;
	unsigned int family, model;
	bool is_virtual, has_smt;
};

/* Where one report came from: a process, or a run of pmcdev stat. */
struct origin {
	char *id; /* a digest of the report */
	char *place; /* file and line */
	char *label; /* short, for people */
	char *host, *job; /* NULL if unknown */
	int64_t pid, rank;
	struct machine machine;
	struct strings notes;
};

/* How a sum is spread over the reports that have a count. */
struct share {
	size_t reports;
	sum_t min, max;
	size_t min_report, max_report;
};

/* Calls, time or one event. */
struct amount {
	char *name;
	char *mode, *unit; /* NULL if there is none */
	sum_t sum, exclusive, costliest_call;
	struct share share;
	double coverage; /* the lowest; NAN if unknown */
	enum exactness exactness; /* of the parts that were counted */
	bool counted, has_gaps, has_exclusive, has_costliest_call;
	bool per_socket;
};

struct ratio {
	char *name, *unit;
	double value; /* NAN if absent */
	enum exactness exactness;
	bool stale; /* more was added, so it has to be worked out again */
	bool over_summed_time; /* if it is a rate, as in a merge that has no periods */

	/* In the totals, if a report gave them: see pmc_formula_text(). */
	char *formula;
	struct strings operands;
	bool is_estimate; /* even from exact counts */
	bool has_rival; /* another report gave another formula */
};

/* When a scope's threads were at work, in nanoseconds since 1970. */
struct periods {
	struct period *at; /* each is one stretch */
	size_t count, capacity;
};

/* What tells scopes apart.  All are NULL or 0 for the totals. */
struct scope_key {
	const char *kind, *name;
	const char *file; /* of a function, if known */
	uint64_t address;
};

/* The first of &scope.amounts. Totals have no calls. */
enum {
	AMOUNT_CALLS,
	AMOUNT_TIME,
	FIRST_EVENT
};

/* The totals, a region, or one thread's part of a region. */
struct scope {
	char *kind, *name, *file;
	uint64_t address;
	bool has_namesake; /* so that its place is shown too */
	const struct scope *twin; /* on the other side of a comparison */
	struct amount *amounts;
	size_t nr_amounts;
	struct ratio *metrics;
	size_t nr_metrics;
	struct periods periods;
	uint64_t open, threads;
	bool has_more_threads; /* a report did not say how many */
	size_t reports; /* that have it; 0 in a part */
	size_t first_without; /* the first report that does not */

	struct scope **parts; /* by thread */
	size_t nr_parts;
	const struct scope *whole; /* that a part is of */
	size_t report; /* a part's owner */
	int64_t thread, tid;
};

/* Whether the runs behind a result went to their end, and are all in it. */
struct outcome {
	enum ending ending; /* the gravest */
	int64_t exit_status; /* the highest, or NO_NUMBER */
	sum_t nr_failed; /* exit statuses that were not 0 */
	sum_t nr_abrupt; /* processes that ended by a signal, _exit() or exec */
	sum_t nr_missing; /* reports, or parts of them */
	char *why_missing; /* of the first of those */
	sum_t failed_calls; /* to begin or end a region */
};

struct results {
	struct origin **origins;
	size_t nr_origins;
	/* The first report from another CPU model than report 0's, or NULL. */
	const struct origin *odd_machine;
	struct scope **scopes; /* the totals, then regions as first seen */
	size_t nr_scopes;
	void *origin_tree, *scope_tree, *name_tree;
	struct strings command, notes, files;
	struct strings faults; /* why some input could not be read */
	struct outcome outcome;
	bool of_regions; /* else of pmcdev stat */
	bool subtracted;
	bool sums_only; /* keep no parts */
	bool takes_any; /* a report that does not add up is not fatal */
	bool has_counters; /* that were passed over */
	bool host_is_shared;
	void *host_tree;
};

/* results.c */

/* Passes NULL through. */
char *text_copy(const char *text);
/* Takes @text over. */
void strings_add(struct strings *strings, char *text);
void strings_free(struct strings *strings);

bool machine_is_same(const struct machine *a, const struct machine *b);
char *machine_describe(const struct machine *machine);
/* Adds to a tsearch() tree; returns @item, or its equal that was there. */
void *tree_add(void **tree, void *item,
	       int (*order)(const void *, const void *));
/* Frees the tree, and not its items. */
void tree_free(void *tree);
/* Takes @origin over.  False if that report is there already. */
bool results_add_origin(struct results *results, struct origin *origin);
void origin_free(struct origin *origin);
const struct origin *results_find_origin(const struct results *results,
					 const struct origin *origin);
struct scope *results_find(const struct results *results, struct scope_key key);
/* Finds or adds. */
struct scope *results_scope(struct results *results, struct scope_key key);
/* Makes the sums in @results those of a single report. */
void results_seal(struct results *results);
/* Some input cannot be read.  Takes over @why. */
void results_fault(struct results *results, char *why);

/* add.c: both free @from. */

/* Adds its reports. */
void results_absorb(struct results *to, struct results *from);
/* Adds a later interval or part to a report that is not sealed yet. */
void results_extend(struct results *to, struct results *from);

/* outcome.c */

enum ending ending_parse(const char *name);
void outcome_add(struct outcome *to, const struct outcome *from);
/* The lowest rank that has no report though a higher one has; or NO_NUMBER. */
int64_t results_absent_rank(const struct results *results, int64_t *repeated);
/* Whether work is left out of it, whatever the statuses of its numbers. */
bool results_are_partial(const struct results *results);
#define LACKS_WORK_REFUSAL \
	"work is missing from the result, and --strict wants it whole; its notes say what"

/* period.c */

void periods_add(struct periods *periods, struct period period);
/* Puts them in order, and joins those that overlap. */
void periods_settle(struct periods *periods);
/* The time that passed.  Sets *@is_estimate if it is one. */
double periods_seconds(const struct periods *periods, bool *is_estimate);

/* scope.c */

struct scope *scope_new(struct scope_key key);
struct scope_key scope_key(const struct scope *scope);
/* Orders by name and kind, and with @by_place by file and address too. */
int scope_order(const struct scope *a, const struct scope *b, bool by_place);
/* Its name, and its place if it has a namesake; to free.  NULL for the totals. */
char *scope_label(const struct scope *scope);
void scope_free(struct scope *scope);
/* The index of the first amount that applies. */
size_t scope_first(const struct scope *scope);
struct amount *scope_find(const struct scope *scope, const char *name);
/* Finds or adds. The result lasts until the next call. */
struct amount *scope_amount(struct scope *scope, const char *name);
struct ratio *scope_metric(struct scope *scope, const char *name);
/* An event of @from that @to has in another mode, or NULL. */
struct amount *scope_clash(const struct scope *to, const struct scope *from);
/* Adds @from, whose reports are numbered from @base. */
void scope_add(struct scope *to, const struct scope *from, size_t base);
/* Takes @part over. */
void scope_add_part(struct scope *scope, struct scope *part);

enum exactness amount_exactness(const struct results *results,
				const struct amount *amount);
/* The lowest of the reports'; NAN if unknown. */
double amount_coverage(const struct results *results,
		       const struct amount *amount);
double amount_mean(const struct amount *amount);
/* How far the largest share is above the mean: 0.25 is 25%. NAN over zero. */
double amount_imbalance(const struct amount *amount);
const char *exactness_name(enum exactness exactness);
enum exactness exactness_parse(const char *name);

/* metric.c: a metric of the sums. */

struct ratio metric_of_sums(const struct results *results,
			    const struct scope *scope, size_t index);

/* notes.c: all that a reader should know. */

struct strings results_notes(const struct results *results);

/* file.c */

/* Loads a file, or a directory that has reports in it. */
void results_load_operand(struct results *results, const char *path);
/* Dies, with the cause, if none could be loaded. */
void results_need_report(const struct results *results);

/* text.c: cuts a file into the texts of its reports. */

#define WANTED_REPORT \
	"give the JSON of PMC_OUTPUT=NAME.json, 'pmcdev stat -j -o FILE' or 'pmcdev merge -j'"
#define NOT_A_REPORT "this JSON is not a report of counts; " WANTED_REPORT
#define MAX_ARRAYS 64

struct report_text {
	/* The caller sets these two, and zeroes the rest. */
	FILE *in;
	const char *path;

	/* Whole numbers too long for jansson have been made strings. */
	char *bytes; /* the caller frees it at the end */
	size_t size;
	size_t line; /* that it begins on */
	char *fault; /* why it is of no use, for the caller to take over; or NULL */
	/* What is between the brackets of each array at its top. */
	struct extent {
		size_t begin, end;
	} arrays[MAX_ARRAYS];
	size_t nr_arrays;

	size_t capacity, lines_read;
	size_t carried; /* bytes of the next report that have been read */
	bool has_had_report, is_over;
};

/* False at the end of the file. */
bool report_text_next(struct report_text *text);

/* json.c, which a build without jansson leaves out. */

/* One object of JSON. */
struct piece {
	enum {
		PIECE_MERGED,
		PIECE_OF_RUN, /* a report, or an interval or part of one */
		PIECE_PLACEHOLDER,
		PIECE_COUNTER,
	} type;
	struct results *results; /* not sealed; NULL for a counter */
	uint64_t
		start_us; /* with host and pid, tells its run; 0 in older files */
	sum_t begin, end; /* within the run.  Each piece begins at an end. */
	bool is_last, needs_more;
};

/* Returns NULL, or why @text is of no use, in a string to free. */
__attribute__((weak)) char *results_parse(const struct report_text *text,
					  bool sums_only, struct piece *piece);

/* runs.c: puts the pieces in one file together. */

void results_read(struct results *results, FILE *in, const char *path);

/* table.c: rows of text, for people or for programs. */

#define SUM_SIZE 52
/* In digits, grouped by commas if @group; returns @text. */
char *sum_text(sum_t value, bool group, char text[SUM_SIZE]);

struct column {
	const char *title;
	bool is_number;
};

struct sheet {
	const struct column *columns;
	size_t nr_columns;
	struct sheet_row *rows;
	size_t nr_rows;
};

#define SHEET(array) \
	((struct sheet){ .columns = (array), .nr_columns = ARRAY_SIZE(array) })

/* Starts a row, under @heading unless that is NULL. Takes @heading over. */
void sheet_row(struct sheet *sheet, char *heading);
void sheet_set(struct sheet *sheet, size_t column, const char *format, ...)
	PRINTF(3);
/* Leaves the cell empty for NULL. */
void sheet_text(struct sheet *sheet, size_t column, const char *text);
void sheet_sum(struct sheet *sheet, size_t column, sum_t value, bool group);
/* Each of these frees the rows. The first leaves out empty columns. */
void sheet_print(FILE *out, struct sheet *sheet);
void sheet_print_csv(FILE *out, struct sheet *sheet, char separator);
void sheet_print_json(FILE *out, struct sheet *sheet);

/* print.c */

/* Such as "total" or "region 'solve'", to free. */
char *scope_title(const struct scope *scope);
void print_notes(FILE *out, const struct strings *notes);
/* As one CSV field, to free. */
char *join_notes(const struct strings *notes);

/* csv.c */

void results_print_csv(FILE *out, const struct results *results,
		       const struct results_style *style);

/* save.c. All but the last write a comma and a member. */

void save_text(FILE *out, const char *key, const char *text);
void save_sum(FILE *out, const char *key, sum_t value, bool known);
void save_real(FILE *out, const char *key, double value);
void save_strings(FILE *out, const char *key, const struct strings *strings);
void results_save(FILE *out, const struct results *results, bool per_thread);

#endif /* TOOLS_LIB_RESULTS_DATA_H */
