/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a file becomes part of a struct results.  Only the files of this folder
 * include this.
 *
 * A "document" is one JSON object at the top level of a file.  text.c cuts the
 * file into the texts of its documents, and json.c parses each into results of
 * its own.  Several documents can make up one report, so runs.c joins those that
 * do.  add.c then adds each report to the sums.
 */
#ifndef TOOLS_LIB_RESULTS_READ_H
#define TOOLS_LIB_RESULTS_READ_H

#include "scope.h"

/* Parts of the messages about input that is of the wrong kind. */
#define WANTED_REPORT \
	"give the JSON of PMC_OUTPUT=NAME.json, 'pmcdev stat -j -o FILE' or 'pmcdev merge -j'"
#define NOT_A_REPORT "this JSON is not a report of counts; " WANTED_REPORT

/* text.c */

/* A document with more members that are arrays is not a report. */
#define MAX_ARRAYS 64

/* The text of one document after another, from one file. */
struct document_text {
	/* The caller sets these two, and zeroes the rest. */
	FILE *in;
	const char *path; /* for messages */

	/*
	 * The current document.  Whole numbers that are too long for jansson
	 * have been put in quotes.  The caller frees @bytes after the last
	 * document.
	 */
	char *bytes;
	size_t size;
	size_t line; /* the line of the file that it begins on */
	char *error; /* why it cannot be used, for the caller to free; or NULL */
	/*
	 * For each member that is an array, the offsets of what is between its
	 * brackets.
	 */
	struct extent {
		size_t begin, end;
	} arrays[MAX_ARRAYS];
	size_t nr_arrays;

	/* Only text.c uses the rest. */
	size_t capacity, lines_read;
	size_t read_ahead; /* bytes of the next document that were read already */
	bool has_had_document, is_over;
};

/* Reads the next document, or sets @text->error.  Returns false at the end. */
bool document_text_next(struct document_text *text);

/* json.c */

struct document {
	enum {
		DOCUMENT_MERGED, /* the output of pmcdev merge */
		DOCUMENT_OF_RUN, /* a report, or an interval or part of one */
		DOCUMENT_PLACEHOLDER, /* it stands for a report that never came */
		DOCUMENT_COUNTER, /* from pmc_counter_report(), which we skip */
	} type;
	struct results *results; /* NULL for DOCUMENT_COUNTER */

	/*
	 * When its run began, which identifies the run together with the host
	 * and the pid.  It is 0 in older files.
	 */
	uint64_t start_us;
	/*
	 * Where it lies in its run: in nanoseconds for pmcdev stat, and in parts
	 * for regions.  Each document of a run begins where the one before it
	 * ended.
	 */
	sum_t begin, end;
	bool is_summary; /* it is the sum of its run's intervals, from --summary */
	bool is_last; /* its run has no more documents */
	bool needs_more; /* its run is incomplete unless another one follows */
};

/*
 * Fills in @document, which must be zeros, and returns NULL.  The caller then
 * owns @document->results.  If @text cannot be used, it returns the reason in a
 * string to free.  @sums_only is as in struct results.
 *
 * A build without jansson leaves json*.c out, and this function is then NULL.
 */
__attribute__((weak)) char *document_parse(const struct document_text *text,
					   bool sums_only,
					   struct document *document);

/* runs.c */

/* Adds every report in @in to @results.  @path names the file in messages. */
void results_read(struct results *results, FILE *in, const char *path);

/* add.c */

/* Adds to the report in @to a later interval or part of it, and frees @from. */
void results_extend_report(struct results *to, struct results *from);
/*
 * Declares that all the sums in @results belong to one report, and gives them
 * the spread of one.  Call it after the last results_extend_report(), and before
 * results_merge().
 */
void results_finish_report(struct results *results);
/*
 * Adds the reports of @from to @to, and frees @from.  If they cannot be added it
 * dies, unless @to->takes_any is set.
 */
void results_merge(struct results *to, struct results *from);

#endif /* TOOLS_LIB_RESULTS_READ_H */
