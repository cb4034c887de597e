/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of pmcdev top. The source gives what each task counted in an interval.
 * The view sums that by process or cgroup and ranks the sums, and print.c and
 * live.c show it.
 */
#ifndef TOOLS_TOP_H
#define TOOLS_TOP_H

#include "../lib/measure/cgroup.h"
#include "../lib/measure/collector.h"
#include "../lib/measure/sharing.h"
#include "../lib/wait.h"

/* A column is the index of an event in the selection, or one of these. */
enum {
	NO_COLUMN = -1,
	COLUMN_IPC = PMC_SET_EVENTS,
	COLUMN_MPKI,
	NR_COLUMNS
};

/* source.c */

struct source {
	/* The caller sets these. */
	struct event_list asked; /* by -e */
	struct target only; /* the processes of -p, if any */
	uint32_t lease_flags; /* 0 or PMC_LEASE_MOVES */
	uint64_t period; /* of an interval */

	/*
	 * When we read a watch, these are its events and a PMC_TARGET_VIEW of its
	 * lease.
	 */
	struct selection selection;
	struct leases leases;
	bool is_watch;
	int instructions, cycles, misses; /* the columns that the ratios use */
	struct collector collector; /* has the latest interval */
	struct ticker ticker;

	/* These describe the latest interval. */
	uint32_t process_status; /* bits that apply to every process */
	uint32_t group_status; /* and to every cgroup and the total */
	struct pmcs_notes notes;
	bool stopped; /* by a signal, or as the processes of -p have exited */
	const char *ended; /* why there will be no more, or NULL */
};

/*
 * Reads a running watch that has the column @sort, unless @own_lease. Otherwise it
 * takes a lease, or dies.
 */
void source_open(struct source *source, bool own_lease, const char *sort);
/*
 * Sleeps, and returns true if an interval has ended. It returns false sooner when
 * @input, which may be -1, is readable, or when the screen may need redrawing.
 */
bool source_next(struct source *source, int input);

/* rank.c */

/* Sets the source's @instructions, @cycles and @misses from its events. */
void columns_find(struct source *source);
bool column_exists(const struct source *source, int column);
/* Returns the column that --sort means by @key, or NO_COLUMN. NULL is the first. */
int column_named(const struct source *source, const char *key);
const char *column_title(const struct source *source, int column);

/* Returns what a row has in the column of an event. */
struct pmc_result cell_result(const struct source *source,
			      const struct record *record, int column);
/* Works out a row's IPC or MPKI. Returns false where that would mean nothing. */
bool cell_ratio(const struct source *source, const struct record *record,
		int column, double *ratio);
/* Returns the status bits of a whole row. */
uint32_t row_status(const struct source *source, const struct record *record);

/* What the user wants to see. */
struct view {
	bool by_cgroup, reverse;
	int sort; /* a column */
	size_t limit; /* the most rows to show */

	/* view_rank() fills in the rest. */
	struct records rows, total; /* the latter has one record */
	size_t active; /* how many rows there would be without the limit */
	bool is_exact; /* all the rows and the total are */
};

/*
 * Sums the latest interval by process or cgroup, and ranks those that counted
 * anything.
 */
void view_rank(struct view *view, struct source *source);

/* print.c */

/*
 * These print the lines of the table. @width is that of the screen, to which
 * numbers and names are shortened, or 0. @record is one of the view's rows, or its
 * total.
 */
void top_print_title(FILE *out, const struct source *source,
		     const struct view *view);
void top_print_header(FILE *out, const struct source *source,
		      const struct view *view, int width);
void top_print_row(FILE *out, const struct source *source,
		   const struct view *view, const struct record *record,
		   int width);

/* These print on standard output: the header, if @format is CSV, and one interval. */
void top_begin_output(struct format format);
void top_print_interval(struct source *source, const struct view *view,
			struct format format);

/* live.c */

/*
 * Runs the live view for at most so many intervals. It is NULL in a build without
 * ncurses.
 */
__attribute__((weak)) void top_live(struct source *source, struct view *view,
				    uint64_t iterations);

#endif /* TOOLS_TOP_H */
