/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmcdev stat. */
#ifndef TOOLS_STAT_H
#define TOOLS_STAT_H

#include "child.h"
#include "common.h"

#define MAX_STAT_EVENTS 64
#define MAX_NOTES 4

/* stat_options.c */

enum source {
	SOURCE_COUNTER,
	SOURCE_TASK_CLOCK,
	SOURCE_SWITCHES,
	SOURCE_MIGRATIONS,
	SOURCE_FAULTS,
};

struct stat_event {
	char name[PMC_NAME_SIZE]; /* as typed */
	enum source source;
	uint32_t mode; /* PMC_EVENT_*, as granted */
	uint32_t index; /* of a counter's event in the lease */
};

enum format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON
};
enum split {
	SPLIT_NONE,
	SPLIT_THREAD,
	SPLIT_PROCESS,
	SPLIT_CPU
};

struct stat_options {
	struct stat_event events[MAX_STAT_EVENTS];
	size_t nr_events;
	bool default_events;

	char **command; /* NULL if there is none */
	uint32_t target; /* PMC_TARGET_* */
	uint32_t *pids; /* of -p or -t */
	size_t nr_pids;
	struct cpu_list *cpus; /* of -C */
	bool no_inherit, whole_pmu, wait, strict;

	/* Nanoseconds; 0 if not given. */
	uint64_t interval, delay, duration, timeout;
	unsigned int repeat;

	enum format format;
	enum split split;
	uint32_t exited_rows;
	char separator;
	const char *output;
	bool append;
};

void stat_parse_options(struct stat_options *options, int argc, char **argv);
bool stat_is_machine_wide(const struct stat_options *options);
/* Whether a line on standard error would land amid CSV or JSON. */
bool stat_stderr_is_data(const struct stat_options *options);

/* stat_software.c: switches, migrations and faults by CPU, from perf. */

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

/* stat_lease.c */

/* What lasts over all runs. */
struct session {
	struct stat_options options;
	struct pmc_info info;
	struct pmc_event counters[MAX_STAT_EVENTS];
	uint32_t nr_counters;
	int signal_fd;
	int interrupted; /* by this signal */
	char notes[MAX_NOTES][PMC_MESSAGE_SIZE];
	size_t nr_notes;
};

/* One for each of -p or -t, else one. */
struct leases {
	int *fds;
	size_t count;
	struct software *software;
};

void session_add_note(struct session *session, const char *format, ...)
	PRINTF(2);
void session_encode_events(struct session *session);
/* Returns false if a signal ended the wait for them. */
bool leases_take(struct leases *leases, struct session *session,
		 struct child *child);
void leases_enable(const struct leases *leases, bool on);
void leases_release(struct leases *leases);

/* stat_collect.c */

struct collector {
	const struct leases *leases;
	uint32_t target;
	enum split split;
	struct records buffer;
	struct records current; /* the total, then the live rows */
	struct records exited; /* since the last sample */
	struct records previous; /* current at the last sample, by id */
	uint64_t lost, previous_lost;
};

/* What happened since the sample before. */
struct sample {
	struct records records; /* the total, then threads, processes or CPUs */
	uint64_t lost; /* rows of exited tasks */
	uint64_t elapsed;
	uint64_t time; /* of its end, since counting began */
	bool started;
};

void collector_init(struct collector *collector, const struct session *session,
		    const struct leases *leases);
/* Reads the leases, which empties their queues of exited tasks. */
void collector_read(struct collector *collector);
/* Fills the records and lost rows of @sample from the last read. */
void collector_sample(struct collector *collector, struct sample *sample);
void collector_free(struct collector *collector);

/* stat_report.c */

/* One number over the runs. */
struct tally {
	unsigned __int128 sum;
	long double mean, squares;
	uint64_t min, max;
	unsigned int runs;
};

struct result {
	struct tally count;
	uint64_t enabled, running;
	uint32_t status; /* PMC_STATUS_* */
};

struct line {
	struct pmc_row row; /* says whose it is */
	struct result *results; /* by event */
};

struct report {
	struct line *lines; /* the total comes first */
	size_t nr_lines;
	struct tally elapsed;
	uint64_t time, lost;
};

void report_add(struct report *report, const struct session *session,
		const struct sample *sample);
/* The status of a number that is not exact, or NULL if all are. */
const char *report_flaw(const struct report *report,
			const struct session *session);
/* The @index'th thing that a reader should know, or NULL. */
const char *report_note(const struct report *report,
			const struct session *session, size_t index);
void report_free(struct report *report);

uint64_t tally_mean(const struct tally *tally);
double tally_deviation(const struct tally *tally);
bool result_is_counted(const struct result *result);
double result_coverage(const struct result *result);
const char *result_status(const struct result *result);

/* stat_table.c and stat_data.c. @first is true for the output's first. */

void print_table(FILE *out, const struct session *session,
		 const struct report *report, bool first);
void print_csv(FILE *out, const struct session *session,
	       const struct report *report, bool first);
void print_json(FILE *out, const struct session *session,
		const struct report *report);

#endif /* TOOLS_STAT_H */
