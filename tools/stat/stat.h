/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of pmcdev stat.
 *
 * A session is all that one command line asks for. It has one run, or several with
 * -r. With --rerun each of those takes several passes, one for each set of events.
 * A run has one interval, or many with -I. A report is what is printed at one time:
 * an interval of -I, or else all the runs together.
 *
 * With --topdown --rerun, what one session finds decides what a deeper one counts, and
 * so on. Their numbers all go into the first one's report.
 */
#ifndef TOOLS_STAT_H
#define TOOLS_STAT_H

#include "../lib/measure/measurement.h"
#include "../lib/measure/outside.h"
#include "../lib/results/results.h"

/* options.c */

/* What gets a row of its own. */
enum split {
	SPLIT_NONE,
	SPLIT_THREAD,
	SPLIT_PROCESS,
	SPLIT_CGROUP,
	/* The rest are places: a CPU, or the CPUs of one part of the machine. */
	SPLIT_CPU,
	SPLIT_CORE,
	SPLIT_CLUSTER,
	SPLIT_CACHE,
	SPLIT_DIE,
	SPLIT_SOCKET,
	SPLIT_NODE,
	NR_SPLITS
};

/* Tasks are new in each run. Other rows last, and their ids count from 1. */
static inline bool split_is_by_task(enum split split)
{
	return split == SPLIT_THREAD || split == SPLIT_PROCESS;
}

#define MAX_TD_LEVEL 8

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is only one. */
struct stat_options {
	struct event_list events, metrics; /* both empty for the default */
	unsigned int detail; /* how often -d was given */
	uint32_t all_mode; /* for selection_open_in_mode() */
	bool no_multiplex, no_grouping, rerun, regions, no_aslr;
	uint32_t slice_us;
	bool topdown;
	unsigned int td_level; /* 0 to go as deep as matters */

	char **command; /* NULL if there is none */
	struct target target;
	bool whole_pmu, wait, strict;

	/* Nanoseconds; 0 if not given. */
	uint64_t interval, delay, duration, timeout;
	struct control control;
	unsigned int repeat;
	bool is_endless; /* -r 0: each run is reported, until we are interrupted */
	unsigned int nr_intervals; /* to stop after; or 0 */
	const char *pre, *post; /* for the shell, around each run; or NULL */
	bool sync;

	struct format format;
	enum split split;
	unsigned int cache_level; /* of SPLIT_CACHE; 0 for the last */
	bool metric_only, summary, each_run, clears;
	uint32_t exited_rows;
	const char *output;
	int log_fd; /* where the report goes without @output */
	bool append;
};

/* refusals.c */
extern const struct refusal stat_refusals[];

/* Dies of a bad option, or of options that conflict. */
void stat_parse_options(struct stat_options *parsed, int argc, char **argv);
/* Whether a message on standard error would land in the middle of CSV or JSON. */
bool stat_stderr_is_data(const struct stat_options *parsed);

/* places.c */

enum place_level {
	PLACE_NODE,
	PLACE_SOCKET,
	PLACE_DIE,
	PLACE_CLUSTER,
	PLACE_CACHE,
	PLACE_CORE,
	PLACE_CPU,
	NR_PLACE_LEVELS
};

extern const char *const place_level_names[NR_PLACE_LEVELS];
/* Whether it takes an id at this @level to tell the rows of @split apart. */
bool split_has_level(enum split split, enum place_level level);

struct places {
	enum split split;
	unsigned int cache_level;
	/* In the order of their lowest CPUs. The id of a row is its index plus 1. */
	struct place {
		int ids[NR_PLACE_LEVELS]; /* -1 at the levels that do not apply */
		unsigned int nr_cpus; /* of those that are counted */
	} *at;
	size_t count;
	uint16_t rows[MAX_CPUS]; /* by CPU; 0 if it has not been looked up */
};

/* Returns the places of the target's CPUs, which last until the program ends. */
struct places *places_find(const struct stat_options *options);
/* Returns the id of the row that @cpu is a part of. */
size_t places_row_of(void *places, int cpu);

/* session.c */

struct report;

struct session {
	struct stat_options options;
	/* The events of -e, and then the metrics of -M. */
	struct selection selection;
	/* The events of those metrics that no lease counts. */
	struct outside outside;
	/* Of --topdown, whose nodes follow the metrics; or NULL. */
	struct tree *tree;
	struct places *places; /* NULL unless the rows are places */
	bool is_deeper; /* an earlier session has a report that must not be lost */
	bool needs_lease; /* false if perf_event_open() counts it all */
	struct pmcs_notes notes;

	uint64_t start_us; /* the time of day when counting first began */
	int exit_status; /* the highest of the runs so far, or -1 */
	enum ending ending; /* the gravest so far */
	bool lacks_work; /* some work was not counted, so the totals are incomplete */
	/* The command, once it has exited and if it was counted throughout; or NULL. */
	const struct child *timed;
	int first_pass_status; /* the command's exit status in this run's first pass */
	size_t first_nr_cpus; /* how many CPUs the first run counted */
};

/* Makes the selection from the options. Dies if none of it can be counted. */
void session_select(struct session *session);
/*
 * For --topdown --rerun: returns a session for the nodes that the @report so far makes
 * worth counting, or NULL if there are none. It lasts until the program ends.
 */
struct session *session_deeper(const struct session *session,
			       struct report *report);
/*
 * Takes the leases of one pass. A refusal is fatal the first time. Later it returns
 * false, as it does if a signal ends --wait.
 */
bool session_take_leases(struct session *session,
			 struct measurement *measurement, unsigned int pass);
/* Returns the passes that a run takes, which is 1 except with --rerun. */
unsigned int session_passes(const struct session *session);
/* Whether the events of a sum or a metric are in more than one set. */
bool spans_passes(const pmc_plan_t *plan, unsigned int item);
/* Returns the pass that gives @event its result. */
unsigned int event_pass(const struct session *session,
			const struct event_spec *event);

/* software.c: context switches, migrations and page faults of CPUs */

struct software;

/*
 * Opens perf's events on the CPUs of a lease. If perf refuses, returns NULL and
 * sets errno. The other calls take that NULL too.
 */
struct software *software_open(const struct leases *leases);
void software_enable(struct software *software, bool on);
/* Fills in those three fields of a PMC_READ_ROWS, or sets one of the bits below. */
void software_fill(struct software *software, struct records *rows);
void software_close(struct software *software);

/* Our own bits in &pmc_row.status, which concern only those three fields. */
#define ROW_SOFTWARE_MISSING (1U << 30)
#define ROW_SOFTWARE_INCOMPLETE (1U << 31)

/* rows.c */

/* Returns the rows to report, in their order and in an array to free. */
struct records choose_rows(const struct session *session,
			   const struct interval *interval);

/* result.c */

/*
 * Returns what @event counted in one interval. A socket's event is that of the
 * socket at index @socket, or of ALL_SOCKETS. Any other is that of @record.
 */
struct pmc_result event_result(const struct session *session,
			       const struct event_spec *event,
			       const struct interval *interval,
			       const struct record *record, int socket);
/*
 * With --rerun, a sum or a metric may have events in several passes. This copies
 * the counts of the earlier passes from @totals into the interval's total, and then
 * adds that total to @totals.
 */
void join_passes(const struct session *session, struct interval *interval,
		 unsigned int pass, struct records *totals);

/* report.c */

/* The statistics of one number over the runs. */
struct tally {
	long double sum, mean, min, max;
	long double squares; /* of the distances from the mean, summed */
	unsigned int runs;
};

/* These return a count, and the mean, as the nearest that 64 bits can hold. */
uint64_t rounded_count(long double count);
uint64_t tally_mean(const struct tally *tally);
double tally_deviation(const struct tally *tally);

/* The struct pmc_result of one event, over all the runs of a report. */
struct aggregate {
	struct tally value; /* a count, an estimate or a metric's value */
	struct tally raw, coverage;
	/*
	 * How far each 95% interval reaches below and above its estimate, squared
	 * and summed.
	 */
	long double below, above;
	uint64_t slices;
	/* Runs that counted it, with or without a value. */
	unsigned int counted;
	bool lacks_interval; /* an estimate had none in some run */
	bool overflowed; /* a metric did in some run */
	uint32_t status; /* the bits of the runs that counted it */
	const char *why; /* why some run did not, or NULL */

	/* From report_finish(). */
	int threshold; /* PMC_THRESHOLD_* */
	bool is_hidden; /* it is a node of --topdown that does not matter */
};

/* Returns its bits for pmc_status_name(). */
uint32_t aggregate_status(const struct aggregate *result);
bool aggregate_is_exact(const struct aggregate *result);
/* Returns why it was not counted, or NULL if it was. */
const char *aggregate_why(const struct aggregate *result);
/* Finds the 95% interval of the mean. Returns false if there is none. */
bool aggregate_interval(const struct aggregate *result, long double *low,
			long double *high);

enum bound {
	BOUND_LOW,
	BOUND_MEAN,
	BOUND_HIGH
};

/* Returns an end of that interval, or the mean. Without an interval, all are the mean. */
double aggregate_bound(const struct aggregate *result, enum bound bound);

enum owner {
	OWNER_TOTAL,
	OWNER_ROW, /* a thread, a process, a cgroup or a place */
	OWNER_SOCKET,
	OWNER_ALL_SOCKETS,
};

/* All the numbers of one owner. */
struct line {
	enum owner owner;
	struct pmc_row row; /* says which */
	int socket; /* the index of a socket, or ALL_SOCKETS */
	struct aggregate *results; /* one for each event of the selection */
};

/* All zeros is the empty report. */
struct report {
	struct line *lines; /* the total, then the sockets, then the rows */
	size_t nr_lines, first_row;
	struct tally elapsed;
	uint64_t *run_times; /* for --table: the values in that */
	bool is_summary; /* of the intervals before it */
	uint64_t time; /* when it ends, since counting began */
	uint64_t lost; /* rows of exited tasks */
	struct records pass_totals; /* for join_passes() */
	/* From report_finish(): the session's, then its own. */
	struct pmcs_notes notes;
};

/* Adds an interval, or a whole run. It may change @interval. */
void report_add(struct report *report, struct session *session,
		struct interval *interval, unsigned int pass);
/*
 * Moves the events of the @deeper session, and their numbers in @more, to the ends of
 * @session and its @report. Those of @more that are missing are not counted.
 */
void report_absorb(struct report *report, struct session *session,
		   struct report *more, const struct session *deeper);
/* Call it before printing. It adds the notes, and marks what lacks some work. */
void report_finish(struct report *report, const struct session *session);
/* Returns the numbers of an event, or NULL if it has no place in that line. */
const struct aggregate *line_aggregate(const struct line *line,
				       const struct session *session,
				       size_t event);
/* Returns the status of the first number that is not exact, or NULL if all are. */
const char *report_flaw(const struct report *report,
			const struct session *session);
/* Frees the contents, and leaves the report empty. */
void report_free(struct report *report);

/* input.c */

/* How standard input was before the first run. */
struct input {
	off_t offset; /* -1 if it has none, as a pipe */
	bool was_drained;
};

struct input input_mark(void);
/* Before a later run: rewinds a file. Returns false if it is a pipe, and is spent. */
bool input_replay(const struct input *input);

#define SPENT_INPUT_NOTE \
	"the first run used up the pipe on standard input, so the others did different work; give the input from a file"

/* threshold.c */

/* Returns the PMC_THRESHOLD_* of event @index, with all of @line at this @bound. */
int judge_threshold(const struct session *session, const struct line *line,
		    size_t index, enum bound bound);
/* Sets that in each result of @line, by the means. */
void judge_thresholds(const struct session *session, struct line *line);

/* table.c */

/*
 * Prints a report for people. Only the first has a title. A note holds for all
 * later reports too, so the first @nr_told are left out.
 */
void print_table(FILE *out, const struct session *session,
		 const struct report *report, bool is_first, size_t nr_told);

/* data.c: a report for programs. Only CSV has a header. */

void print_header(FILE *out, const struct stat_options *options);
void print_data(FILE *out, const struct session *session,
		struct report *report);

/* output.c */

struct output {
	int fd;
	char *path; /* of a regular file; else NULL */
	bool has_name; /* the file was in some directory when it was opened */
	uint32_t format; /* PMC_FORMAT_* */
	bool is_used; /* a report has been written */
	size_t nr_told; /* how many of the session's notes have been */
	bool is_stale; /* the file may still hold an earlier run's counts */
	bool failed; /* a write did, and @fd is now standard error or -1 */
	const char *flaw; /* the status of some number that was not exact */
	bool lacks_work; /* under --regions, some processes' work is missing */
};

/*
 * Opens what -o names, or dies. With --append, a file of CSV must have this
 * @header.
 */
void output_open(struct output *output, const struct stat_options *options,
		 const char *header);
/*
 * Writes a whole report. CSV for a file must have its header each time, which is
 * left out if the file has it already. If the write fails, the report goes to
 * standard error.
 */
void output_write(struct output *output, char *text, size_t size);
/* Prints @report in the chosen format, and empties it. */
void output_report(struct output *output, const struct session *session,
		   struct report *report);
/*
 * Returns our exit status, given the command's. With --strict, it says what is
 * wrong.
 */
int output_status(const struct output *output,
		  const struct stat_options *options, int status);
/* Says that the command crashed, if it did, unless that would spoil CSV or JSON. */
void tell_of_crash(const struct stat_options *options,
		   const struct child *child);

/* regions/run.c */

/* Does all of pmcdev stat --regions, and returns the exit status. */
int stat_regions(const struct stat_options *options);

#endif /* TOOLS_STAT_H */
