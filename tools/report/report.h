/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of pmcdev report share.
 *
 * lib/samples gives each sample as a stack of frames.  tally.c adds those up in rows,
 * which table.c or data.c writes.  calls.c adds them up in a tree instead, which
 * tree.c or flame.c writes.
 */
#ifndef TOOLS_REPORT_H
#define TOOLS_REPORT_H

#include "../lib/samples/samples.h"

/* options.c */

/* What --sort can choose.  There is a row for each combination of their values. */
enum key {
	KEY_FUNCTION = 1 << 0,
	KEY_LIBRARY = 1 << 1,
	KEY_THREAD = 1 << 2,
	KEY_PROCESS = 1 << 3,
	KEY_COMM = 1 << 4,
	KEY_CPU = 1 << 5,
	KEY_FILE = 1 << 6,
	KEY_LINE = 1 << 7,
	KEY_INLINE =
		1
		<< 8, /* an inlined function has the samples of its own code */
};

/* Those that depend on the frame, and those that need its source. */
#define KEYS_OF_SOURCE (KEY_FILE | KEY_LINE | KEY_INLINE)
#define KEYS_OF_FRAME (KEYS_OF_SOURCE | KEY_FUNCTION | KEY_LIBRARY)

enum view {
	VIEW_ROWS, /* in any struct format */
	VIEW_FOLDED,
	VIEW_FLAME_GRAPH,
	VIEW_CALLER, /* a tree whose roots are the outermost callers */
	VIEW_CALLEE, /* and one whose roots are the functions that were sampled */
};

enum children {
	CHILDREN_SHOWN, /* rows have totals, but are in the order of their own weights */
	CHILDREN_FIRST,
	CHILDREN_NONE,
};

struct report_options {
	uint32_t view; /* VIEW_* */
	uint32_t children; /* CHILDREN_* */
	unsigned int keys; /* KEY_* */
	size_t lines; /* the most rows for each event; 0 for all */
	double limit; /* the least share, in percent, that is shown */
	struct format format;
	bool shows_samples,
		shows_weights; /* the table has these for every event */
	bool is_quiet; /* it has only its rows */
};

extern const struct refusal report_refusals[];

/* Fills in @parsed and reading, with defaults.  Dies of a bad option. */
void report_parse_options(struct report_options *parsed, int argc, char **argv);

struct report {
	struct report_options options;
	struct recording recording;
	uint32_t event; /* the one that is shown, or ALL_EVENTS */
	struct table rows; /* of struct row */
	struct table calls; /* of struct call, but for the root */
	struct call *root;
};

/* tally.c */

/* What tells one row from another.  Members that --sort did not choose are 0. */
struct row_key {
	/* A row by source that has none goes by these two instead. */
	const char *function, *library;
	const char *file, *comm;
	uint32_t line, is_inlined;
	uint32_t pid, tid;
	uint64_t cpu;
};

/* One line of the report. */
struct row {
	struct row_key key;
	const char *comm; /* the name to show for its task, or NULL */
	/* For each event of the recording. */
	struct cell {
		struct sum self;
		struct sum total; /* with the functions that it called */
		uint64_t
			last_sample; /* the number of the last sample in @total */
	} cells[];
};

/* Reads the open recording into rows. */
void report_tally(struct report *report);
/* Whether rows have a total.  That needs call chains, and rows that depend on frames. */
bool report_has_totals(const struct report *report);
static inline bool report_shows(const struct report *report, uint32_t event)
{
	return event < report->recording.prologue.summary.nr_events &&
	       (report->event == ALL_EVENTS || report->event == event);
}
/* Returns the sum by which a row is ranked: its own, or with --children its total. */
const struct sum *ranked_sum(const struct report *report, const struct row *row,
			     uint32_t event);
/*
 * Returns the rows that have samples of @event, or with ALL_EVENTS of any, in an array
 * to free: the heaviest first, and within --lines and --percent-limit.
 */
const struct row **report_rows(const struct report *report, uint32_t event,
			       size_t *count);

/* ratio.c */

/* An event's weight, for each @scale of another's. */
struct ratio {
	uint32_t event, base; /* indexes of events */
	unsigned int scale; /* 0 if the event has no ratio */
	/* Such as "per cycle", and "IPC"; from intern(). */
	const char *unit, *heading;
};

/* Chooses what to measure @event against, among the events that are shown. */
struct ratio ratio_for(const struct report *report, uint32_t event);
/* Returns false if the row has too few samples for a ratio to mean anything. */
bool ratio_of(const struct report *report, const struct ratio *ratio,
	      const struct row *row, double *value);

/* calls.c */

/* One function, as it was reached from the root by one path. */
struct call {
	const char *name; /* the function's; if that is unknown, "[library]" */
	const struct frame
		*frame; /* the first that came here; NULL for a command */
	struct call *parent, *child,
		*sibling; /* the first child, and the next */
	struct sum total;
	uint64_t self; /* the weight of the stacks that end here */
};

/*
 * Reads the open recording into a tree, for a view of one event.  Children are in the
 * order of their weights for a tree, and otherwise in that of their names.  Those
 * other views begin each stack with its command.
 */
void report_gather_calls(struct report *report);
/* Returns the call after @call's descendants, or NULL.  It lowers *@depth to suit. */
const struct call *call_after(const struct call *call, size_t *depth);
/* The same, but goes to @call's children first. */
const struct call *call_next(const struct call *call, size_t *depth);

/* table.c, data.c, tree.c and flame.c: each writes a report that has been read. */

void print_report_table(FILE *out, const struct report *report);
/* What comes before and after the rows of a table, and of a tree. */
void print_report_head(FILE *out, const struct report *report);
void print_report_foot(FILE *out, const struct report *report);
void print_report_csv(FILE *out, const struct report *report);
void print_report_json(FILE *out, const struct report *report);
void print_report_tree(FILE *out, const struct report *report);
void print_report_folded(FILE *out, const struct report *report);
void print_flame_graph(FILE *out, const struct report *report);

#endif /* TOOLS_REPORT_H */
