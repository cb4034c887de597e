/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmcdev top. */
#ifndef TOOLS_TOP_H
#define TOOLS_TOP_H

#include "../lib/cgroup.h"
#include "../lib/watch.h"

/* A column is an event's index, or one of these. */
enum {
	NO_COLUMN = -1,
	COLUMN_IPC = PMC_SET_EVENTS,
	COLUMN_MPKI,
	NR_COLUMNS
};

#define MAX_TOP_NOTES 4

/* Where the counts come from, and what the last interval added to them. */
struct source {
	/* With a watch, a view of it, and the watch's id and events. */
	struct all_tasks lease;
	bool is_watch;
	int instructions, cycles, misses; /* columns */

	struct records previous; /* running totals, by rising id */
	struct records rows; /* fetched since: of tasks that exited or moved */
	uint64_t last_old_id; /* the highest row id at the previous reading */
	uint64_t lost; /* rows, since the grant */
	uint64_t started, sampled, due, interval;

	struct records gains; /* for each task, in each cgroup that it was in */
	uint32_t process_status, group_status; /* what every such row shares */
	uint64_t elapsed, lost_rows;
	const char *notes[MAX_TOP_NOTES];
	size_t nr_notes;
	bool stopped; /* a signal cut the interval short */
	const char *ended; /* why there will be no more */
};

/* What the user wants to see of it. */
struct view {
	bool by_cgroup, reverse;
	int sort;
	size_t limit;

	/* From view_rank(). */
	struct records rows, total;
	size_t active; /* rows before the limit */
};

/* source.c */

/* Attaches to a watch that has column @sort, or else takes a lease. */
void source_open(struct source *source, bool own_lease, const char *sort);
/*
 * True with a new interval in @source. False as soon as @input, which may be
 * -1, is readable or the screen needs redrawing.
 */
bool source_next(struct source *source, int input);

/* rank.c */

/* Sets the columns of @source from its events. */
void columns_find(struct source *source);
bool column_exists(const struct source *source, int column);
/* The column that --sort means by @key, the first for NULL; or NO_COLUMN. */
int column_named(const struct source *source, const char *key);
const char *column_title(const struct source *source, int column);

bool record_is_counted(const struct record *record, int event);
/* The PMC_STATUS_* of one count. */
uint32_t record_status(const struct record *record, int event);
/* IPC or MPKI; false where it would mean nothing. */
bool record_ratio(const struct source *source, const struct record *record,
		  int column, double *ratio);

/* Sums the gains by process or cgroup, and sorts them. */
void view_rank(struct view *view, const struct source *source);

/* print.c; @width is a screen's, or 0 for whole numbers and names. */

void top_print_title(FILE *out, const struct source *source,
		     const struct view *view);
void top_print_header(FILE *out, const struct source *source,
		      const struct view *view, int width);
/* @record is one of the view's rows, or its total. */
void top_print_row(FILE *out, const struct source *source,
		   const struct view *view, const struct record *record,
		   int width);
void top_print_table(const struct source *source, const struct view *view);
void top_print_json(const struct source *source, const struct view *view);
void top_print_csv_header(char separator);
void top_print_csv(const struct source *source, const struct view *view,
		   char separator);

/* live.c, which a build without ncurses leaves out. */

__attribute__((weak)) void top_live(struct source *source, struct view *view,
				    uint64_t iterations);

#endif /* TOOLS_TOP_H */
