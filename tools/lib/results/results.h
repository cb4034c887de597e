/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Saved results: the JSON of regions reports, of pmcdev stat and of pmcdev
 * merge. Loading several merges them. A report that cannot be read is left out,
 * and makes the sums incomplete. Reports that do not add up are fatal.
 */
#ifndef TOOLS_LIB_RESULTS_H
#define TOOLS_LIB_RESULTS_H

#include "../common.h"

struct results;

struct results_style {
	struct format format;
	bool per_thread; /* every thread's numbers too */
};

/* In a build without jansson, dies and says what to install. */
struct results *results_new(void);
void results_free(struct results *results);

/* Adds every report in a file, or in standard input for "-". */
void results_load(struct results *results, const char *path);
/* Adds a directory's *.json and *.jsonl files; returns how many there were. */
size_t results_load_directory(struct results *results, const char *path);
/* What a process has handed to pmcdev stat --regions; see <totals.h>. */
struct shared_totals {
	int memfd;
	int lease; /* or -1 */
	uint64_t ended; /* in ticks; 0 if the process is still running */
};

void results_load_shared(struct results *results,
			 const struct shared_totals *shared);
/* Something that a reader should know. It is printed with the results. */
void results_add_note(struct results *results, const char *format, ...)
	PRINTF(2);

/* Something belongs in the sums and is not there.  Takes over @why. */
void results_miss(struct results *results, char *why);

/* How a run ended.  The gravest comes last; from ENDED_INTERRUPT it was cut short. */
enum ending {
	ENDED_UNKNOWN,
	ENDED_EXIT,
	ENDED_WINDOW, /* counting stopped as asked, and the target ran on */
	ENDED_INTERRUPT,
	ENDED_TIMEOUT,
	ENDED_SIGNAL,
};

/* As JSON has it; NULL if unknown. */
const char *ending_name(enum ending ending);
/* One more process or command has ended.  @status is -1 if unknown. */
void results_add_ending(struct results *results, enum ending ending,
			int64_t status);

size_t results_reports(const struct results *results);
/* The gravest status of a number or of the whole; NULL if all is exact. */
const char *results_flaw(const struct results *results);
void results_print(FILE *out, const struct results *results,
		   const struct results_style *style);

#endif /* TOOLS_LIB_RESULTS_H */
