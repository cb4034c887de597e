/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of pmcdev export.
 *
 * Prometheus needs totals that only grow, but a lease may be refused, revoked or
 * given back between the windows of --duty. So what each lease counts is added to
 * series, which outlive it. There is one thread.
 */
#ifndef TOOLS_EXPORT_H
#define TOOLS_EXPORT_H

#include "../lib/measure/collector.h"
#include "../lib/measure/sharing.h"
#include "../lib/wait.h"

/* Prometheus forgets a series after this long, so it may then begin again from 0. */
#define STALE_AFTER (300 * NS_PER_S)

/* options.c */

struct options {
	const char *listen, *output;
	struct event_list events; /* those of -e, or the default */
	bool chosen; /* the user named them, so none may be left out */
	bool needs_lease; /* they are not all the sockets' */
	struct cpu_list *cpus;
	int counters; /* general ones for each lease; 0 is a fair share */
	size_t max_cgroups, max_processes; /* 0 if those are not counted */
	uint64_t window, period; /* of --duty, or 0 */
	uint64_t interval, retry, timeout;
};

extern struct options options;

/* Fills in those, or dies of a bad command line. */
void parse_options(int argc, char **argv);

/* lease.c */

enum fault {
	FAULT_DISTURBED,
	FAULT_INCOMPLETE,
	FAULT_REVOKED,
	FAULT_REFUSED,
	NR_FAULTS
};

/* One target, the CPUs or every task, which is counted by one lease after another. */
struct lease {
	/* The caller sets these, and then calls lease_init(). */
	const char *name;
	uint32_t target; /* PMC_TARGET_* */
	struct selection *selection;
	/* Receives what each row has gained, by rising id. It may sort them. */
	void (*add_gains)(struct records *gains);

	size_t nr_terms; /* the events of all the plan's formulas */
	struct leases held; /* empty between leases */
	struct collector collector;
	uint64_t retry_at; /* we do not ask again before this time */
	char last_message[2 * PMC_MESSAGE_SIZE];

	/* Up to the time @accounted, each nanosecond was either counted or missed. */
	uint64_t accounted, counted, missed;
	bool is_finished; /* we are about to exit, and miss nothing more */
	uint64_t faults[NR_FAULTS];
	uint64_t lost; /* rows of tasks */
};

/* Adds the events to the selection, or dies of a bad one. */
void lease_init(struct lease *lease);
/*
 * Asks for the counters. A refusal is counted as a fault, except that at the first
 * attempt only busy counters are not fatal.
 */
void lease_take(struct lease *lease);
/*
 * Brings the series up to date. It gives back a lease that has ended or is not
 * exact.
 */
void lease_sample(struct lease *lease);
/*
 * Gives the counters back, if we have them, and adds their last counts to the
 * series.
 */
void lease_release(struct lease *lease);

/* series.c */

/* What a series has for one event of a formula. */
struct tally {
	long double settled; /* events, scaled up where they must be */
	uint64_t running; /* nanoseconds on a counter, in all */
	/* A stretch that has had too little time on a counter to be scaled up yet. */
	struct pmc_value pending;
	uint64_t pending_eligible;
};

/* Everything that is counted for one CPU, cgroup or process. */
struct series {
	uint64_t key;
	char *name; /* it is found by this and @key */
	char *labels; /* as they stand between the braces */
	bool hidden; /* it is counted, but not shown */
	uint64_t seen; /* when it was last known to exist */

	uint64_t enabled; /* nanoseconds that it ran under a lease */
	uint64_t counted_before, missed_before; /* the lease's, when it began */
	struct tally *tallies; /* for each event of each item */
	long double *totals; /* for each item, the most that we have shown */

	char *path; /* of a cgroup */

	/* The rest are for a process. */
	uint64_t serial; /* tells it from others that had its pid */
	/* Its main thread's row, and whose row that is. */
	uint64_t main_row, lease_id;
	char comm[PMC_COMM_SIZE];
	double load; /* its running time, of which the older part fades */
	bool ended;
};

/* All the series of one kind: CPUs, cgroups or processes. */
struct scope {
	const char *name, *subject; /* such as "cpu" and "on a CPU" */
	const struct lease *lease;
	struct series **series;
	size_t count;
	void *index; /* a tree of tsearch() */
};

/* Returns the series with this key and name, or NULL. */
struct series *series_find(const struct scope *scope, uint64_t key,
			   const char *name);
/*
 * Adds a series. If there is one with that key and name, only the new one will be
 * found.
 */
struct series *series_new(struct scope *scope, uint64_t key, const char *name);
/* Sets its labels. Their values must have been through label_value(). */
void series_label(struct series *series, const char *format, ...) PRINTF(2);
/* Adds one @gain. @gains only says how it is laid out. */
void series_add(const struct scope *scope, struct series *series,
		const struct records *gains, const struct record *gain);
/*
 * Returns the total of @item as @value, which never falls, and its coverage. Its
 * status says only whether it has ever been on a counter.
 */
struct pmc_result series_result(const struct scope *scope,
				struct series *series, unsigned int item);
/* Frees the series at @index. The last one takes its place. */
void series_drop(struct scope *scope, size_t index);

/* cpus.c, cgroups.c and processes.c */

extern struct scope cpu_scope, cgroup_scope, process_scope;

/*
 * These are for &lease.add_gains. The one for cgroups sorts the rows, so it goes
 * last.
 */
void cpus_add_gains(struct records *gains);
void processes_add_gains(struct records *gains);
void cgroups_add_gains(struct records *gains);
/* Whether a CPU is online that was not at the last call. */
bool cpus_came_online(void);

/* metrics.c */

struct exporter {
	/*
	 * Each lease has its own plan. The sockets are counted with the CPUs'
	 * selection.
	 */
	struct selection selection, task_selection;
	struct lease leases[2];
	int nr_leases;
	struct scope *scopes[3];
	int nr_scopes;
};

/* Returns @text as it may stand between a label's quotes, in a string to free. */
char *label_value(const char *text);
/* Dies if two items would have the same name in Prometheus. */
void metrics_check_names(const pmc_plan_t *plan);
/* Reads every counter, and returns the *@size bytes of the page, to free. */
char *metrics_render(struct exporter *exporter, size_t *size);

/* http.c */

/* Listens at @address, or dies. Returns a descriptor to poll for input. */
int http_start(const char *address, struct exporter *exporter);
/* Tells the user the address, with the port that we really have. */
void http_announce(void);
/* Serves what is ready, without waiting. Returns the latest time to call it again. */
uint64_t http_serve(void);
void http_stop(void);

/* file.c */

/*
 * Replaces the file with a new page, in one step. A failure is fatal only the first
 * time.
 */
void file_write(const char *path, struct exporter *exporter);

#endif /* TOOLS_EXPORT_H */
