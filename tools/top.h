/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmcdev top. */
#ifndef TOOLS_TOP_H
#define TOOLS_TOP_H

#include "watch.h"

/* Our own bits in &pmc_row.status. */
#define ROW_UNREAD (1U << 30) /* /proc had no counts for it */
#define ROW_MOVED (1U << 31) /* it changed cgroup during the interval */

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
	/* With a watch, the device and the watch's id and events. */
	struct all_tasks lease;
	bool is_watch;
	bool wants_cgroups; /* through /proc they double the cost */
	int instructions, cycles, misses; /* columns */

	struct records previous; /* running totals, by rising id */
	struct records exited; /* fetched since */
	uint64_t lost; /* rows, since the grant */
	uint64_t births; /* the kernel's forks before the previous reading */
	uint64_t started, sampled, due, interval;

	struct records gains; /* for each task; each process with a watch */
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

/* top_source.c */

/* Attaches to a watch that has column @sort, or else takes a lease. */
void source_open(struct source *source, bool own_lease, const char *sort);
/*
 * True with a new interval in @source. False as soon as @input, which may be
 * -1, is readable or the screen needs redrawing.
 */
bool source_next(struct source *source, int input);

/* top_proc.c */

/* Fills in the id and events of @lease from @watch; false if none is visible. */
bool proc_adopt(struct all_tasks *lease, const struct pmc_lease_info *watch);
/* Appends every process's running totals; false if one was closed to us. */
bool proc_read(const struct source *source, struct records *records);
/* The tasks created since boot. */
uint64_t proc_births(void);

/* top_cgroup.c */

/* The id of a process's cgroup, or 0. */
uint64_t cgroup_of(uint32_t pid);
/* Whether the unified hierarchy has @path, as cgroup_path() gives it. */
bool cgroup_exists(const char *path);
/* Learns the paths of any of @rows' cgroups that are new. */
void cgroup_learn(const struct records *rows);
/* Valid until the next call of either. */
const char *cgroup_path(uint64_t id);

/* top_rank.c */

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

/* top_print.c; @width is a screen's, or 0 for whole numbers and names. */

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

/* top_live.c, which a build without ncurses leaves out. */

__attribute__((weak)) void top_live(struct source *source, struct view *view,
				    uint64_t iterations);

#endif /* TOOLS_TOP_H */
