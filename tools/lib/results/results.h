/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Saved results: the JSON that regions, pmcdev stat and pmcdev merge write.
 * pmcdev merge, compare and stat --regions use these calls to load reports, add
 * them up and print the sums.
 *
 * A "report" is all that one process, or one run of pmcdev stat, has counted.  A
 * struct results holds the sums of any number of reports.  A report that cannot
 * be read is left out, and makes the sums incomplete.  Reports that cannot be
 * added together are fatal, and so is a lack of memory.
 *
 * data.h and scope.h have the structures, read.h tells how a file is read, and
 * write.h how the sums are written.
 */
#ifndef TOOLS_LIB_RESULTS_H
#define TOOLS_LIB_RESULTS_H

#include "../common.h"

struct results;

/* How results_print() writes. */
struct results_style {
	struct format format;
	bool per_thread; /* each thread's part of each region is written too */
};

/*
 * Returns empty results.  In a build without jansson, it dies and says what to
 * install.
 */
struct results *results_new(void);
void results_free(struct results *results);

/* Adds every report in a file, or in standard input if @path is "-". */
void results_load(struct results *results, const char *path);
/* Adds a directory's *.json and *.jsonl files, and returns how many there were. */
size_t results_load_directory(struct results *results, const char *path);

/* What a process has sent to pmcdev stat --regions; see support/totals.h. */
struct shared_totals {
	int memfd; /* the memory in which it keeps its totals */
	int lease; /* the descriptor of its lease, or -1 */
	uint64_t ended; /* when it ended, in ticks; 0 if it is still running */
};

/* Adds that process's totals as one report.  The descriptors stay open. */
void results_load_shared(struct results *results,
			 const struct shared_totals *shared);

/* Adds a sentence that is printed with the results. */
void results_add_note(struct results *results, const char *format, ...)
	PRINTF(2);

/*
 * Records that a report, or part of one, is missing, which makes the sums
 * incomplete.  @why says so in a sentence, and this call frees it.
 */
void results_miss(struct results *results, char *why);

/*
 * How a run ended, from the least serious to the most.  ENDED_INTERRUPT and
 * those after it mean that the run was cut short.
 */
enum ending {
	ENDED_UNKNOWN,
	ENDED_EXIT,
	ENDED_WINDOW, /* counting stopped as asked, and the target ran on */
	ENDED_INTERRUPT,
	ENDED_TIMEOUT,
	ENDED_SIGNAL,
};

/* Returns the word that JSON has for @ending, or NULL for ENDED_UNKNOWN. */
const char *ending_name(enum ending ending);
/*
 * Records that a process or command has ended.  @status is its exit status, or
 * -1 if that is unknown.
 */
void results_add_ending(struct results *results, enum ending ending,
			int64_t status);

/* Returns how many reports are in the sums. */
size_t results_reports(const struct results *results);
/*
 * Names the most serious status of any number, which is at least "incomplete" if
 * work is missing.  Returns NULL if everything is exact.
 */
const char *results_flaw(const struct results *results);
/* Writes the sums and their notes as a table, CSV or JSON. */
void results_print(FILE *out, const struct results *results,
		   const struct results_style *style);

#endif /* TOOLS_LIB_RESULTS_H */
