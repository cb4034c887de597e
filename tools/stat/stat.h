/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmcdev stat. */
#ifndef TOOLS_STAT_H
#define TOOLS_STAT_H

#include <pmcdev/plan.h>

#include "../lib/child.h"
#include "../lib/common.h"
#include "../lib/results/results.h"
#include "../lib/socket.h"
#include "../lib/target.h"

/* options.c */

enum source {
	SOURCE_COUNTER,
	SOURCE_SOCKET,
	SOURCE_TASK_CLOCK,
	SOURCE_SWITCHES,
	SOURCE_MIGRATIONS,
	SOURCE_FAULTS,
};

/* An event or a metric. */
struct stat_event {
	char name[PMC_NAME_SIZE]; /* as typed */
	enum source source;
	bool is_metric;
	bool is_joined; /* by braces, to the SOURCE_COUNTER before it */
	unsigned int index; /* of SOURCE_COUNTER: its item in the plan */
	enum socket_event socket; /* of SOURCE_SOCKET */
	uint32_t mode; /* PMC_EVENT_*, as granted */
	const char *unit; /* or NULL */
};

struct stat_events {
	struct stat_event *at;
	size_t count;
};

enum split {
	SPLIT_NONE,
	SPLIT_THREAD,
	SPLIT_PROCESS,
	SPLIT_CPU
};

struct stat_options {
	struct stat_events events, metrics; /* both empty for the default */
	bool no_multiplex, rerun, regions, no_aslr;
	uint32_t slice_us;

	char **command; /* NULL if there is none */
	struct target target;
	bool whole_pmu, wait, strict;

	/* Nanoseconds; 0 if not given. */
	uint64_t interval, delay, duration, timeout;
	unsigned int repeat;

	struct format format;
	enum split split;
	uint32_t exited_rows;
	const char *output;
	bool append;
};

void stat_parse_options(struct stat_options *parsed, int argc, char **argv);
/* Whether a line on standard error would land amid CSV or JSON. */
bool stat_stderr_is_data(const struct stat_options *parsed);

/* events.c: what the names of -e and -M stand for. */

struct session;

void stat_events_parse(struct stat_events *events, const char *list,
		       bool metrics);
/* Gives the session its events, its plan and its sockets. */
void session_plan(struct session *session);
/* Brings the events to report into line with the first lease. */
void session_settle(struct session *session);
/* The runs that one measurement takes: 1, except with --rerun. */
unsigned int session_passes(const struct session *session);
/* The one of them that gives @event. */
unsigned int event_pass(const struct session *session,
			const struct stat_event *event);

/* software.c: switches, migrations and faults by CPU, from perf. */

struct software;

/* For the CPUs of @rows, a PMC_READ_ROWS. NULL and errno if perf refuses. */
struct software *software_open(const struct records *rows);
void software_enable(struct software *software, bool on);
/* Fills those fields of a PMC_READ_ROWS, or marks them with the bits below. */
void software_fill(struct software *software, struct records *rows);
void software_close(struct software *software);

/* Ours, in &pmc_row.status. */
#define ROW_SOFTWARE_MISSING (1U << 30)
#define ROW_SOFTWARE_INCOMPLETE (1U << 31)

/* lease.c */

/* What lasts over all runs. */
struct session {
	struct stat_options options;
	struct pmc_info info;
	struct stat_events events; /* to report: those of -e, then of -M */
	pmc_plan_t *plan;
	bool needs_lease, is_settled;
	struct sockets *sockets; /* or NULL */
	int signal_fd;
	int interrupted; /* by this signal */
	int first_ending; /* the status of the first run of --rerun */
	size_t first_rows; /* of the first run's lease of CPUs */
	int ending; /* the highest status of the runs so far, or -1 */
	enum ending how_ended; /* the gravest so far */
	bool lacks_work; /* so that its totals are incomplete */
	uint64_t start_us; /* the time of day when counting first began */
	char **notes;
	size_t nr_notes;
};

/* One for each of -p or -t, else one; none if only sockets are counted. */
struct leases {
	int *fds;
	size_t count;
	struct software *software;
};

/* Takes over @note, which is from must_format(). */
void session_add_note(struct session *session, char *note);
/* Returns false if a signal ended the wait, or if a later run is refused. */
bool leases_take(struct leases *leases, struct session *session,
		 struct child *child, unsigned int pass);
void leases_enable(const struct leases *leases, bool on);
void leases_release(struct leases *leases);

/* collect.c */

struct socket_counts {
	struct socket_count of[NR_SOCKET_EVENTS];
};

struct collector {
	const struct leases *leases;
	uint32_t target;
	enum split split;
	struct records buffer;
	struct records current; /* the total, then the live rows */
	struct records exited; /* since the last sample */
	struct records previous; /* current at the last sample, by id */
	uint64_t lost, previous_lost;
	struct sockets *sockets;
	struct socket_counts *socket_counts; /* at the last sample */
};

/* What happened since the sample before. */
struct sample {
	struct records records; /* the total, then threads, processes or CPUs */
	struct socket_counts *sockets; /* each socket, then their sum */
	unsigned int pass;
	uint64_t lost; /* rows of exited tasks */
	uint64_t elapsed;
	uint64_t time; /* of its end, since counting began */
	bool started;
};

void collector_init(struct collector *collector, const struct session *session,
		    const struct leases *leases);
/* Sockets cannot be stopped, so their counts start from here. */
void collector_start(struct collector *collector);
/* Reads the leases, which empties their queues of exited tasks. */
void collector_read(struct collector *collector);
/* Fills the records, sockets and lost rows of @sample from the last read. */
void collector_sample(struct collector *collector, struct sample *sample);
void collector_free(struct collector *collector);
void sample_free(struct sample *sample);

/* measure.c: one event in one sample. */

/* @index is that of a socket or of a record, as the event has it. */
struct pmc_result measure(const struct session *session,
			  const struct stat_event *event,
			  const struct sample *sample, size_t index);
/* For --rerun: keeps this pass's total in @kept, and gives it the earlier. */
void carry_over(const struct session *session, struct sample *sample,
		struct records *kept);

/* report.c */

/* One number over the runs. */
struct tally {
	long double sum, mean, squares, min, max;
	unsigned int runs;
};

struct result {
	struct tally value; /* a count, an estimate or a metric */
	struct tally raw, coverage;
	long double below,
		above; /* the intervals' halves, squared and summed */
	uint64_t slices;
	unsigned int counted; /* runs; a ratio over zero has no value even so */
	bool lacks_interval;
	bool overflowed; /* a metric, in some run */
	uint32_t status; /* of the runs that counted it */
	const char *why; /* one did not */
};

enum owner {
	OWNER_TOTAL,
	OWNER_ROW, /* a thread, a process or a CPU */
	OWNER_SOCKET,
	OWNER_ALL_SOCKETS,
};

struct line {
	enum owner owner;
	struct pmc_row row; /* says which row */
	int socket; /* or which socket, by the kernel's id */
	struct result *results; /* by event */
};

struct report {
	struct line *lines; /* the total, then the sockets, then the rows */
	size_t nr_lines, first_row;
	struct tally elapsed;
	uint64_t time, lost;
	struct records kept; /* by carry_over() */
};

void report_add(struct report *report, const struct session *session,
		struct sample *sample);
/* The result of an event, or NULL if it has no place in that line. */
const struct result *line_result(const struct line *line,
				 const struct session *session, size_t event);
/* Work is missing from the total, and from each task that has not exited. */
void report_mark_incomplete(struct report *report,
			    const struct session *session);
/* The status of a number that is not exact, or NULL if all are. */
const char *report_flaw(const struct report *report,
			const struct session *session);
/* The @index'th thing that a reader should know, or NULL. */
const char *report_note(const struct report *report,
			const struct session *session, size_t index);
void report_free(struct report *report);

/* Rounded. */
uint64_t tally_mean(const struct tally *tally);
double tally_deviation(const struct tally *tally);
bool result_is_exact(const struct result *result);
double result_coverage(const struct result *result);
const char *result_status(const struct result *result);
/* NULL if it was counted. */
const char *result_why(const struct result *result);
/* Of the mean; false if there is none. */
bool result_interval(const struct result *result, uint64_t *low,
		     uint64_t *high);

/* table.c and data.c. @first is true for the output's first. */

/* The session's notes hold from then on, so it leaves out the @told ones. */
void print_table(FILE *out, const struct session *session,
		 const struct report *report, bool first, size_t told);
void print_csv_header(FILE *out, char separator);
void print_csv(FILE *out, const struct session *session,
	       const struct report *report);
void print_json(FILE *out, const struct session *session,
		const struct report *report);

/* output.c */

struct output {
	int fd;
	char *path; /* of a regular file; else NULL */
	bool has_name; /* it was in some directory when opened */
	uint32_t format; /* PMC_FORMAT_* */
	bool used; /* so that it needs no title */
	size_t nr_told; /* of the session's notes */
	bool is_stale; /* the file may still have an earlier run's counts */
	bool failed; /* then @fd is standard error, or -1 */
	const char *flaw; /* the status of some number that was not exact */
	bool lacks_work; /* which is the flaw, or one of them */
};

/* @header is the first line that CSV would have. */
void output_open(struct output *output, const struct stat_options *options,
		 const char *header);
/* CSV for a file comes with its header each time. */
void output_write(struct output *output, char *text, size_t size);
/* Prints @report, and empties it. */
void output_report(struct output *output, const struct session *session,
		   struct report *report);
/* Our exit status, given the command's. */
int output_status(const struct output *output,
		  const struct stat_options *options, int status);
/* Unless that would land amid CSV or JSON. */
void tell_of_crash(const struct stat_options *options,
		   const struct child *child);

/* gather.c: the totals of the processes under --regions. */

struct gatherer;

/* Listens at @name.  *@setting, to free, is for the command's environment. */
struct gatherer *gatherer_open(struct results *results, const char *name,
			       char **setting);
/* Readable when it needs serving. */
int gatherer_fd(const struct gatherer *gatherer);
void gatherer_serve(struct gatherer *gatherer);
/* Adds what is left to the results. */
void gatherer_close(struct gatherer *gatherer);

/* orphans.c */

/* From now on, a descendant whose parent exits becomes our child. */
void orphans_adopt(void);
/* Waits for those that have ended, but not for @child. */
void orphans_reap(const struct child *child);
/* Once the command has been waited for, whether any of those is left. */
bool orphans_remain(void);

/* regions.c: all of --regions. Returns the exit status. */

int stat_regions(const struct stat_options *options);

#endif /* TOOLS_STAT_H */
