/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run is a description of what was counted, and a series is its samples.
 * Summaries and plots are made from these two alone, so they come out the same
 * whether the samples are from the counters or from a directory.
 */
#ifndef TOOLS_RABBIT_RUN_H
#define TOOLS_RABBIT_RUN_H

#include <sys/types.h>

#include "../lib/measure/events.h"
#include "../lib/measure/records.h"
#include "../lib/print.h"

#define RUN_FORMAT 1

#define RECORD_FILE "run.txt"
#define SAMPLES_FILE "samples.csv"
#define SUMMARY_FILE "summary.txt"

/* A lease's events, and those of the sockets. */
#define MAX_COLUMNS (PMC_MAX_EVENTS + 8)
#define MAX_TERMS 32

/* run.c */

/* The single values in run.txt. record.c has their keys. */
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

/* One count of samples.csv: an event of the lease, or of the sockets. */
struct column {
	char *name;
	char *mode;
	bool rotates; /* it takes turns, so it is not always on a counter */
	bool partial; /* some kind of core lacks it */
	bool socket; /* it counts by the clock, whatever the target does */
};

/*
 * One line of the summary: an event, which is a weighted sum of columns, or a
 * metric.
 */
struct item {
	char *name;
	char *unit;
	char *formula, *description; /* of a metric, else NULL */
	uint64_t divisor; /* of an event: counts to one unit */
	bool is_estimate; /* even if its counts are exact */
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
	struct texts command;
	struct pmcs_notes notes;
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

/* Returns a stream that writes to the draft. */
FILE *draft_open(struct draft *draft);
/* Ends the stream, and returns the text for the caller to free. */
char *draft_close(struct draft *draft);
/* Appends @text, which the list then owns. */
void texts_add(struct texts *texts, char *text);
/* Appends an item without terms, and returns it. The strings are copied. */
struct item *run_add_item(struct run *run, const char *name, const char *unit);
bool run_is_virtual(const struct run *run);
/* Whether the command has ended with a status other than 0. */
bool run_has_failed(const struct run *run);

/*
 * A line of one of our CSV files. Format 1 ends each with LF, where pmcs_end_row()
 * would write CRLF.
 */
struct pmcs_writer csv_line_begin(FILE *out);
void csv_line_end(struct pmcs_writer *writer);

/* Takes the end off @line, and returns false if it has none. */
bool line_chomp(char *line);
/*
 * Returns a file's first line without the byte-order mark that an editor may have
 * added.
 */
char *line_skip_mark(char *line);

/* record.c */

/*
 * The record is run.txt. It is written in two parts, before and after the command,
 * and only ever grows.
 */
void record_write_start(FILE *out, const struct run *run);
void record_write_end(FILE *out, const struct run *run);
/* Whether the file begins as a record of rabbit's does. */
bool record_is_ours(int fd);
/* Fills in @run, or dies if the record is damaged. @path is for messages. */
void record_read(FILE *in, const char *path, struct run *run);

/* series.c */

/*
 * One column's raw count, its time on a counter, and its time on cores that have
 * it.
 */
struct reading {
	uint64_t count, running, eligible;
};

/* One sample, or the sum of several. */
struct span {
	uint64_t samples;
	uint64_t elapsed; /* by the clock */
	uint64_t enabled; /* the target's time on CPUs */
	uint32_t status; /* PMC_STATUS_* */
	struct reading readings[]; /* by column */
};

#define MAX_POINTS 1024

/*
 * All the samples of a run. When the points of a plot are used up, neighbours are
 * joined in pairs, so the memory needed does not grow.
 */
struct series {
	const struct run *run;
	struct span *total;
	struct span *points[MAX_POINTS];
	size_t nr_points;
	uint64_t width; /* samples in a point */
};

/* Returns an empty span, to free. */
struct span *span_new(const struct run *run);
void span_clear(const struct run *run, struct span *span);
void span_add(const struct run *run, struct span *sum, const struct span *span);
/* Returns the time for which @column would have counted if it had missed none. */
uint64_t span_time(const struct run *run, const struct span *span,
		   size_t column);
/* Whether @column has a count in @span. */
bool span_has_column(const struct run *run, const struct span *span,
		     size_t column);
void series_init(struct series *series, const struct run *run);
/* Adds one sample to the total and to the last point. */
void series_add(struct series *series, const struct span *sample);

#define COMPLETE "complete"
/*
 * Returns COMPLETE, or the status that says why the samples lack some of the
 * command's work.
 */
const char *series_status(const struct series *series);

/* value.c */

/*
 * Returns what @item comes to over @span. @value is in the item's unit, and is not
 * rounded. For an event it may be negative, and @estimate is then 0.
 */
struct pmc_result item_result(const struct item *item, const struct run *run,
			      const struct span *span);
/*
 * Whether a metric's formula can be computed from its terms. An event is always
 * valid.
 */
bool item_is_valid(const struct item *item);

#define STATUS_SIZE 96
/* Writes the status, and the coverage if that is below 100%. Returns @text. */
char *status_text(const struct pmc_result *result, char text[STATUS_SIZE]);

#define MAX_THOUSANDS 4
/* Divides @number by 1000 until it is below that, and returns how many times. */
unsigned int take_thousands(double *number);

/* samples.c */

/* Whether the rows of samples.csv say for how long it was counted. */
bool column_is_timed(const struct column *column);
void samples_write_header(FILE *out, const struct run *run);
/* @time is the sample's end, since the start of the run. */
void samples_write_row(FILE *out, const struct run *run,
		       const struct span *sample, uint64_t time);
/*
 * Adds the rows to @series, up to the first that is damaged. That is noted in @run.
 */
void samples_read(FILE *in, const char *path, struct run *run,
		  struct series *series);

/* summary.c */

/* Returns the command, quoted as for a shell, in a string to free. */
char *command_line(const struct run *run);
/* Returns words such as "the whole machine", in a string to free. */
char *target_text(const struct run *run);
/* Prints the run, its totals and rates, its ratios, and its notes. */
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

/* The caller sets the first three members, and this adds a panel for each item. */
void plot_init(struct plot *plot);
/* Writes the points as CSV, and finds the range of each panel for the script. */
void plot_write_data(FILE *out, struct plot *plot);
void plot_free(struct plot *plot);

/* script.c */

/* Writes the script for gnuplot. Call plot_write_data() first. */
void plot_write_script(FILE *out, const struct plot *plot);

#endif /* TOOLS_RABBIT_RUN_H */
