/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Saved results: the JSON of regions reports, of pmcdev stat and of pmcdev
 * merge. Loading several merges them. Bad input is fatal, with file and line.
 */
#ifndef TOOLS_RESULTS_H
#define TOOLS_RESULTS_H

#include "common.h"

struct results;

enum results_format {
	RESULTS_TEXT,
	RESULTS_CSV,
	RESULTS_JSON,
};

struct results_style {
	enum results_format format;
	char separator; /* of CSV */
	bool per_thread; /* every thread's numbers too */
};

/* In a build without jansson, dies and says what to install. */
struct results *results_new(void);
void results_free(struct results *results);

/* Adds every report in a file, or in standard input for "-". */
void results_load(struct results *results, const char *path);
/* Adds a directory's *.json and *.jsonl files; returns how many there were. */
size_t results_load_directory(struct results *results, const char *path);
/* Something that a reader should know. It is printed with the results. */
void results_add_note(struct results *results, const char *format, ...)
	PRINTF(2);

size_t results_reports(const struct results *results);
/* How a number falls short of exact, in a word or two; NULL if none does. */
const char *results_flaw(const struct results *results);
void results_print(FILE *out, const struct results *results,
		   const struct results_style *style);

#endif /* TOOLS_RESULTS_H */
