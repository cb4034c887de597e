/* SPDX-License-Identifier: GPL-2.0 */
/* The insides of results.h, which merge and compare share. */
#ifndef TOOLS_RESULTS_DATA_H
#define TOOLS_RESULTS_DATA_H

#include <stdlib.h>

#include "results.h"

#define RESULTS_VERSION 1
/* For a pid, rank or thread. */
#define NO_NUMBER (-1)

/* The sum of a large job's counts can outgrow 64 bits. */
typedef unsigned __int128 sum_t;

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
	bool is_virtual;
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
};

/* The first of &scope.amounts. Totals have no calls. */
enum {
	AMOUNT_CALLS,
	AMOUNT_TIME,
	FIRST_EVENT
};

/* The totals, a region, or one thread's part of a region. */
struct scope {
	char *kind, *name; /* NULL for the totals */
	struct amount *amounts;
	size_t nr_amounts;
	struct ratio *metrics;
	size_t nr_metrics;
	uint64_t open, threads;
	size_t reports; /* that have it; 0 in a part */
	size_t first_without; /* the first report that does not */

	struct scope **parts; /* by thread */
	size_t nr_parts;
	size_t report; /* a part's owner */
	int64_t thread, tid;
};

struct results {
	struct origin **origins;
	size_t nr_origins;
	struct scope **scopes; /* the totals, then regions as first seen */
	size_t nr_scopes;
	void *origin_tree, *scope_tree;
	struct strings command, notes, files;
	sum_t failed_calls; /* to begin or end a region */
	int64_t exit_status; /* the commands' highest, or NO_NUMBER */
	bool of_regions; /* else of pmcdev stat */
	bool subtracted;
	bool sums_only; /* keep no parts */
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
/* The first report from another CPU model than report 0's, or NULL. */
const struct origin *results_odd_machine(const struct results *results);
/* Takes @origin over. Dies if that report is there already. */
void results_add_origin(struct results *results, struct origin *origin);
struct scope *results_find(const struct results *results, const char *kind,
			   const char *name);
/* Finds or adds. */
struct scope *results_scope(struct results *results, const char *kind,
			    const char *name);
/* Makes the sums in @results those of a single report. */
void results_seal(struct results *results);
/* Adds the reports of @from, and frees it. */
void results_absorb(struct results *to, struct results *from);

/* results_scope.c */

struct scope *scope_new(const char *kind, const char *name);
void scope_free(struct scope *scope);
/* The index of the first amount that applies. */
size_t scope_first(const struct scope *scope);
struct amount *scope_find(const struct scope *scope, const char *name);
/* Finds or adds. The result lasts until the next call. */
struct amount *scope_amount(struct scope *scope, const char *name);
struct ratio *scope_metric(struct scope *scope, const char *name);
/* Adds @from, whose reports are numbered from @base. @place is for errors. */
void scope_add(struct scope *to, const struct scope *from, size_t base,
	       const char *place);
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

/* results_metric.c: a metric of the sums. */

struct ratio metric_of_sums(const struct results *results,
			    const struct scope *scope, size_t index);

/* results_notes.c: all that a reader should know. */

struct strings results_notes(const struct results *results);

/* results_file.c */

/* Loads a file, or a directory that has reports in it. */
void results_load_operand(struct results *results, const char *path);
/* As next_option(), but gathers the operands, wherever they stand. */
int next_option_among(int argc, char **argv, const char *shorts,
		      const struct option *longs, struct strings *operands);
/* Takes in -j or -x. */
void choose_format(struct results_style *style, int option, const char *value);

/* results_json.c, which a build without jansson leaves out. */

/* Whole numbers too long for jansson have been made strings in @text. */
__attribute__((weak)) void results_parse(struct results *results,
					 const char *path, const char *text,
					 size_t size);

/* results_table.c: rows of text, for people or for programs. */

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

/* results_print.c */

/* Such as "total" or "region 'solve'", to free. */
char *scope_title(const struct scope *scope);
void print_notes(FILE *out, const struct strings *notes);
/* As one CSV field, to free. */
char *join_notes(const struct strings *notes);

/* results_csv.c */

void results_print_csv(FILE *out, const struct results *results,
		       const struct results_style *style);

/* results_save.c. All but the last write a comma and a member. */

void save_text(FILE *out, const char *key, const char *text);
void save_sum(FILE *out, const char *key, sum_t value, bool known);
void save_real(FILE *out, const char *key, double value);
void save_strings(FILE *out, const char *key, const struct strings *strings);
void results_save(FILE *out, const struct results *results, bool per_thread);

#endif /* TOOLS_RESULTS_DATA_H */
