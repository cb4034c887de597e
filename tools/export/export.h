/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of pmcdev export. Leases come and go; what each gains is added to
 * series, which outlive them and only grow. There is one thread.
 */
#ifndef TOOLS_EXPORT_H
#define TOOLS_EXPORT_H

#include <pmcdev/plan.h>

#include "../lib/socket.h"
#include "../lib/watch.h"

/* Prometheus forgets a series after this long, so it may then start anew. */
#define STALE_AFTER (300 * NS_PER_S)

/* options.c */

struct options {
	const char *listen, *output;
	char *events; /* those of the cores, or NULL */
	unsigned int socket_events;
	bool chosen; /* the user named the events */
	struct cpu_list *cpus;
	int counters; /* general ones for each lease; 0 is a fair share */
	size_t max_cgroups, max_processes; /* 0 for none */
	uint64_t window, period; /* of --duty, or 0 */
	uint64_t interval, retry, timeout;
};

extern struct options options;

void parse_options(int argc, char **argv);

/* lease.c */

enum fault {
	FAULT_DISTURBED,
	FAULT_INCOMPLETE,
	FAULT_REVOKED,
	FAULT_REFUSED,
	NR_FAULTS
};

/* One target, counted by one lease after another. */
struct lease {
	const char *name;
	uint32_t target;
	/* Receives what each row has gained, by rising id. */
	void (*credit)(const struct records *gains);

	pmc_plan_t *plan;
	size_t nr_terms; /* of all the plan's formulas */
	int fd; /* -1 between leases */
	uint64_t id;
	struct records previous;
	uint64_t lost_before; /* rows, under this lease */
	uint64_t retry_at;
	char said[2 * PMC_MESSAGE_SIZE];

	/* Until @accounted, each nanosecond was either counted or missed. */
	uint64_t accounted, counted, missed;
	uint64_t faults[NR_FAULTS], lost;
};

void lease_init(struct lease *lease, const struct pmc_info *info);
/* Asks for one of @peers leases. Only a first refusal can be fatal. */
void lease_take(struct lease *lease, int peers);
/* Brings the series up to now. A lease that is no longer sound is let go. */
void lease_sample(struct lease *lease);
void lease_release(struct lease *lease);

/* series.c */

/* One event of a formula. */
struct tally {
	long double settled; /* events, estimated where they must be */
	uint64_t running; /* ns, ever */
	struct {
		uint64_t count, running, eligible;
	} pending; /* too little yet to scale up */
};

/* Everything that is counted for one CPU, cgroup or process. */
struct series {
	uint64_t key;
	char *name; /* with @key, what it is found by */
	char *labels;
	bool hidden;
	uint64_t seen; /* when it last had a row */

	uint64_t enabled; /* ns */
	uint64_t counted_before, missed_before; /* the lease's, at its birth */
	struct tally *tallies; /* by term */
	long double *totals; /* by item */

	/* For a cgroup. */
	char *path;

	/* For a process. */
	uint64_t serial, main_row, lease_id;
	char comm[PMC_COMM_SIZE];
	double load;
	bool ended;
};

struct scope {
	const char *name, *subject; /* "cpu", "on a CPU" */
	const struct lease *lease;
	struct series **series;
	size_t count;
	void *index;
};

struct series *series_find(const struct scope *scope, uint64_t key,
			   const char *name);
/* If there is one with that key and name, only the new one will be found. */
struct series *series_new(struct scope *scope, uint64_t key, const char *name);
void series_label(struct series *series, const char *format, ...) PRINTF(2);
void series_add(const struct scope *scope, struct series *series,
		const struct records *gains, const struct record *gain);
/* False if @item has not been on a counter, so that 0 would mean nothing. */
bool series_total(const struct scope *scope, struct series *series,
		  unsigned int item, long double *total);
double series_coverage(const struct scope *scope, const struct series *series,
		       unsigned int item);
/* The last series takes its place. */
void series_drop(struct scope *scope, size_t index);

/* cpus.c, cgroups.c and processes.c */

extern struct scope cpu_scope, cgroup_scope, process_scope;

void credit_cpus(const struct records *gains);
void credit_cgroups(const struct records *gains);
void credit_processes(const struct records *gains);
/* Whether a CPU is online that was not at the last call. */
bool cpus_have_come(void);

/* metrics.c: Prometheus's text format. */

struct exporter {
	struct lease leases[2];
	int nr_leases;
	struct scope *scopes[3];
	int nr_scopes;
	struct sockets *sockets;
};

/* @text as it may stand between a label's quotes, to free. */
char *label_value(const char *text);
/* Dies if two items would give one metric. */
void metrics_check_names(const pmc_plan_t *plan);
/* Reads every counter, and returns the page, to free. */
char *metrics_render(struct exporter *exporter, size_t *size);

/* http.c */

/* Returns a descriptor to poll for input. */
int http_start(const char *address, struct exporter *exporter);
void http_announce(void);
/* Serves what is ready without waiting; returns when to call it at the latest. */
uint64_t http_serve(void);
void http_stop(void);

/* file.c */

/* Replaces the file in one step. Only a first failure is fatal. */
void file_write(const char *path, struct exporter *exporter);

#endif /* TOOLS_EXPORT_H */
