/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run: what was counted, and the samples. Summaries and plots are made from
 * these alone, whether they come from the counters or from a directory.
 */
#ifndef TOOLS_RABBIT_RUN_H
#define TOOLS_RABBIT_RUN_H

#include <sys/types.h>

#include "../lib/common.h"

#define RUN_FORMAT 1

#define RECORD_FILE "run.txt"
#define SAMPLES_FILE "samples.csv"
#define SUMMARY_FILE "summary.txt"

/* A lease's events, and those of the sockets. */
#define MAX_COLUMNS (PMC_MAX_EVENTS + 8)
#define MAX_TERMS 32

/* run.c */

enum fact {
	FACT_VERSION,
	FACT_STARTED,
	FACT_HOST,
	FACT_KERNEL,
	FACT_CPU,
	FACT_VENDOR,
	FACT_FAMILY,
	FACT_MODEL,
	FACT_ONLINE,
	FACT_VIRTUAL,
	FACT_DIRECTORY,
	FACT_TARGET,
	FACT_SAMPLE,
	FACT_ROTATE,
	FACT_SETS,
	/* The rest are known when the run ends, and are NULL until then. */
	FACT_EXIT,
	FACT_SAMPLES,
	/* These may stay NULL. */
	FACT_SIGNAL,
	FACT_WRITE_ERROR,
	FACT_LEFT_RUNNING,
	FACT_STATUS,
	NR_FACTS,
};

/* Something counted. */
struct column {
	char *name;
	char *mode;
	bool rotates; /* so it is not always on a counter */
	bool partial; /* some kind of core lacks it */
	bool socket; /* it counts by the clock, whatever the target does */
};

/* Something shown: an event, which is a sum of columns, or a metric. */
struct item {
	char *name;
	char *unit;
	char *formula, *description; /* of a metric, else NULL */
	uint64_t divisor; /* of an event: counts to one unit */
	bool is_estimate; /* even from exact counts */
	bool is_partial; /* it leaves some hardware out in every sample */
	size_t nr_terms;
	struct term {
		size_t column;
		int64_t weight;
	} terms[MAX_TERMS];
};

struct texts {
	char **at;
	size_t count;
};

struct run {
	char *facts[NR_FACTS];
	struct texts command, notes;
	struct column columns[MAX_COLUMNS];
	size_t nr_columns;
	struct item *items;
	size_t nr_items;
	bool finished;
};

/* Text being written in memory. */
struct draft {
	FILE *out;
	char *text;
	size_t size;
};

FILE *draft_open(struct draft *draft);
/* Returns the text, to be freed. */
char *draft_close(struct draft *draft);
/* Takes @text over. */
void texts_add(struct texts *texts, char *text);
struct item *run_add_item(struct run *run, const char *name, const char *unit);
bool run_is_virtual(const struct run *run);
/* The command has ended with a status other than 0. */
bool run_has_failed(const struct run *run);

/* Takes the end off @line, and returns false if it has none. */
bool line_chomp(char *line);
/* A file's first line, past the byte-order mark that an editor may have added. */
char *line_skip_mark(char *line);

/* record/main.c */

/* The record is written in two parts, and only ever grows. */
void record_write_start(FILE *out, const struct run *run);
void record_write_end(FILE *out, const struct run *run);
bool record_is_ours(int fd);
/* Dies if it is damaged. */
void record_read(FILE *in, const char *path, struct run *run);

/* series.c */

/* As &pmc_value and &pmc_spread have them. */
struct reading {
	uint64_t count, running, eligible;
};

/* One sample, or the sum of several. */
struct span {
	uint64_t samples;
	uint64_t elapsed, enabled; /* by the clock, and on the CPUs */
	uint32_t status; /* PMC_STATUS_* */
	struct reading readings[]; /* by column */
};

#define MAX_POINTS 1024

/* All samples, in at most MAX_POINTS spans, which widen as the run goes on. */
struct series {
	const struct run *run;
	struct span *total;
	struct span *points[MAX_POINTS];
	size_t nr_points;
	uint64_t width; /* samples in a point */
};

struct span *span_new(const struct run *run);
void span_clear(const struct run *run, struct span *span);
void span_add(const struct run *run, struct span *sum, const struct span *span);
/* The time for which @column would ideally have counted. */
uint64_t span_time(const struct run *run, const struct span *span,
		   size_t column);
bool span_has_column(const struct run *run, const struct span *span,
		     size_t column);
void series_init(struct series *series, const struct run *run);
void series_add(struct series *series, const struct span *sample);

#define COMPLETE "complete"
/* COMPLETE, or why the samples are not those of a command's whole work. */
const char *series_status(const struct series *series);

/* value.c */

struct value {
	bool counted;
	bool defined; /* false for a ratio over zero */
	bool estimated;
	long double number; /* which holds any count exactly */
	double coverage;
	uint32_t status; /* PMC_STATUS_* */
};

struct value item_value(const struct item *item, const struct run *run,
			const struct span *span);
bool item_is_valid(const struct item *item);
bool value_is_exact(const struct value *value);

#define STATUS_SIZE 96
/* "exact", or what is wrong; returns @text. */
char *value_status(const struct value *value, char text[STATUS_SIZE]);

#define MAX_THOUSANDS 4
/* Divides @number down to under 1000, and tells by how many thousands. */
unsigned int take_thousands(double *number);

/* samples.c */

/* Whether the rows say for how long it was counted. */
bool column_is_timed(const struct column *column);
void samples_write_header(FILE *out, const struct run *run);
/* @time is the sample's end, since the start of the run. */
void samples_write_row(FILE *out, const struct run *run,
		       const struct span *sample, uint64_t time);
/* Reads up to the first row that is not sound, and notes that in @run. */
void samples_read(FILE *in, const char *path, struct run *run,
		  struct series *series);

/* summary.c */

/* The command as a shell would take it. Free this and the next. */
char *command_line(const struct run *run);
/* What was counted, as in "the whole machine". */
char *target_text(const struct run *run);
void summary_print(FILE *out, const struct series *series);

/* plot.c */

/* One picture: NAME.gp draws NAME.png from NAME.csv. */
struct plot {
	const char *name;
	bool of_metrics;
	const struct series *series;
	struct panel {
		const struct item *item;
		double top, bottom; /* of its values */
		size_t nr_values;
		struct span *waiting; /* the points since its last value */
	} *panels;
	size_t nr_panels;
};

/* Adds the panels to the first three members. */
void plot_init(struct plot *plot);
/* Also finds the range of each panel, for the script. */
void plot_write_data(FILE *out, struct plot *plot);
void plot_free(struct plot *plot);

/* script.c */

void plot_write_script(FILE *out, const struct plot *plot);

#endif /* TOOLS_RABBIT_RUN_H */
