/* SPDX-License-Identifier: GPL-2.0 */
/* pmcdev doctor: is this machine set up, and does it count correctly? */
#ifndef TOOLS_DOCTOR_H
#define TOOLS_DOCTOR_H

#include <sched.h>

#include "../lib/diagnosis/diagnosis.h"
#include "../lib/print.h"

#define MAX_ROWS 128
#define MAX_FIGURES 6
#define MAX_FACTS 32
#define TEXT_SIZE (2 * PMC_MESSAGE_SIZE)
/* A check takes milliseconds, unless something keeps it off its CPU. */
#define PATIENCE_S 60

enum result {
	PASS,
	WARN,
	FAIL,
	NOT_CHECKED,
	NR_RESULTS
};

/* One kind of core, and the CPU that stands for it. */
struct core_kind {
	unsigned int type;
	const char *name;
	int cpu; /* -1 if we may run on none */
	uint64_t advertised; /* the counters that CPUID promises there */
	bool miscounts; /* even in the plainest loop */
	bool stuck; /* a check ran out of time there */
};

/* What a check saw. Pointers are to constants, which a fork leaves in place. */
struct row {
	const char *check;
	const struct core_kind *core; /* NULL if it is about the machine */
	enum result result;
	const char *finding; /* NULL for a pass, or if another row says why */
	char detail[TEXT_SIZE], remedy[PMC_MESSAGE_SIZE];
	struct {
		const char *name;
		int64_t value;
	} figures[MAX_FIGURES];
};

struct fact {
	const char *name;
	char value[256];
};

struct watchdog {
	bool on;
	bool stuck; /* the kernel would not say, and the rest is unknown */
	struct cpu_list cpus; /* those that it watches */
};

/* In shared memory, since each check of the counting is a process. */
struct doctor {
	struct format format;
	int device; /* -1 if it cannot be opened */
	int open_error;
	struct pmc_info info; /* without the device, all zero */
	struct watchdog watchdog;

	struct cpu_list occupied; /* by real-time threads */
	int cpus[MAX_CPUS]; /* those that we may run on, each kind's first */
	unsigned int nr_cpus;
	struct core_kind cores[PMC_MAX_CORE_TYPES];

	/* The check under way. */
	const char *check;
	struct core_kind *core;
	int last_cpu; /* that it has moved to, or is waiting for */
	_Atomic unsigned int moves; /* odd while it waits */

	struct fact facts[MAX_FACTS];
	struct row rows[MAX_ROWS];
	unsigned int nr_facts, nr_rows, nr_printed;
};

extern struct doctor *doctor;

/* report.c: a check adds one row or more. */

void row_pass(const char *format, ...) PRINTF(1);
/* The text is "cause; remedy", as the library's sentences are. */
void row_finding(enum result result, const char *finding, const char *format,
		 ...) PRINTF(3);
/* Not checked, for a reason that an earlier row has given. */
void row_blocked(const char *why);
/* Adds a number to the last row. */
void row_figure(const char *name, int64_t value);
/* Text appears as it is made, in case a check takes the machine down. */
void report_begin(void);
void report_progress(void);
/* Returns the exit status. */
int report_end(void);

char *grouped_signed(int64_t value, char text[PMCS_GROUPED_SIZE + 1]);

/* These strings last until the end of the block. */
#define GROUPED(value) grouped_signed(value, (char[PMCS_GROUPED_SIZE + 1]){ 0 })
#define COUNTERS(mask) pmc_format_counters(mask, (char[128]){ 0 }, 128)

/* facts.c */

#define PARANOID_SYSCTL "/proc/sys/kernel/perf_event_paranoid"
#define PERF_PMUS "/sys/bus/event_source/devices/"

void gather_facts(void);
/* Whether a file begins with 1 or Y. */
bool is_on(const char *path);
/* CPUID's name for it, such as "KVMKVMKVM"; NULL on bare metal. */
const char *hypervisor_id(void);

/* apart.c */

/*
 * Calls @run in a child.  Returns its wait status, -ETIMEDOUT if it took over
 * @seconds or was stranded on a CPU, or the -errno that kept it from starting.
 */
int run_apart(void (*run)(const void *), const void *arg, unsigned int seconds);

/* cpus.c */

/* Comes first, and notes the affinity mask for choose_cpus(). */
void stay_on_this_cpu(void);
void choose_cpus(void);
bool has_cpu(const struct cpu_list *cpus, long cpu);
bool move_task(pid_t pid, int cpu);
/* Only under run_apart(), since that CPU may never let us run. */
bool move_to(int cpu);

/* realtime.c */

/* Fills doctor->occupied.  Call find_watchdog() first. */
void find_realtime_threads(void);
bool any_cpu_is_occupied(void);
/* Whether a first lease might wait without end for the NMI watchdog. */
bool pausing_would_stall(void);
void check_realtime(void);

/* virtual.c */

void check_hypervisor(void);
void check_kvm(void);

/* watchdog.c */

/* Fills doctor->watchdog. */
void find_watchdog(void);
void check_watchdog(void);
void check_handback(void);

/* module.c */

void check_module(void);
void check_signature(void);
void check_permissions(void);

/* setup.c */

bool lacks_pmu(void);
void check_pmu(void);
void check_selinux(void);
/* Returns a lease that keeps the PMU ours, or -1. */
int check_pmu_users(void);
/* The finding for a PMC_REASON_*. */
const char *refusal_name(uint32_t reason);
/* A row for the refusal that pmc_error() explains. */
void row_refusal(enum result result, uint32_t reason);

/* meter.c: the known loop, and ways to count it. */

#define ROUND_INSTRUCTIONS 4 /* of which one is a branch */
#define ROUNDS 250000LL
#define ANSWER (ROUNDS * ROUND_INSTRUCTIONS)
#define MAX_COUNTERS 48
#define MAX_RUNS 15
#define RUNS 5

#define INSTRUCTIONS "instructions:u"
#define ANY_COUNTER 0

/* Something that counts the calling thread, on one counter or more. */
struct meter {
	void (*read)(struct meter *meter, uint64_t *counts);
	unsigned int nr_counts;
	int fd;
	pmc_t *handle;
	struct pmc_row row; /* of a lease, as of the last read */
	uint32_t reason; /* why meter_try() was refused */
};

/* What happens between two reads. It spins for @rounds in all. */
struct work {
	void (*run)(const struct work *work, uint64_t rounds);
	int rival[2], echo[2]; /* to read from, and to write to */
	int cpu;
};

/* One counter's counts, from the least, and less the cost of measuring. */
struct runs {
	int64_t of[MAX_RUNS];
	unsigned int count;
	int64_t overhead;
};

extern const struct work plain_loop;

/* Runs 1 + @rounds rounds. */
void spin(uint64_t rounds);
/* Leases @event once on each of this core's @counters, or on ANY_COUNTER. */
int meter_try(struct meter *meter, const char *event, uint64_t counters,
	      uint64_t period, uint32_t flags);
/* These end the check, with a row, where they cannot go on. */
void meter_open(struct meter *meter, const char *event, uint64_t counters,
		uint64_t period, uint32_t flags);
uint64_t free_counters(const char *event);
void read_lease(struct meter *meter, uint64_t *counts);
void require_exact(uint32_t status);
_Noreturn void end_check(void);

void measure_once(struct meter *meter, const struct work *work, uint64_t rounds,
		  int64_t *counts);
/* Fills one of @runs for each of the meter's counts. */
void measure_runs(struct meter *meter, const struct work *work,
		  unsigned int nr_runs, struct runs *runs);
int64_t allowance(int64_t answer);
bool is_wild(int64_t count, int64_t answer);
/* Whether a real CPU could have counted so; if not, *@wrong is the culprit. */
bool runs_are_right(const struct runs *runs, int64_t answer, int64_t slack,
		    int64_t *wrong);

#define REPORT_IT "please report it as a bug, with this report"
#define AVOID_RDPMC             \
	"write 0 to " PERF_PMUS \
	"cpu*/rdpmc, which has the library read by system call, and " REPORT_IT

/* The checks of the counting, each in a process on its core's CPU. */

void check_exactness(void);
void check_branches(void);
void check_cycles(void);
void check_noise(void);
void check_switches(void);
void check_migration(void);
void check_overflow(void);
void check_reads(void);
void check_perf(void);

#endif /* TOOLS_DOCTOR_H */
