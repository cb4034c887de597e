/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of pmcdev doctor share.  The command checks that this machine
 * is set up, and then that it counts correctly, by counting a loop whose length
 * is known.
 *
 * main.c lists the checks.  Each is a function that adds one or more rows to the
 * report.  A row that is no pass has a "finding": a name for the problem, which
 * docs/commands/doctor.md explains.
 */
#ifndef TOOLS_DOCTOR_H
#define TOOLS_DOCTOR_H

#include <sched.h>

#include "../lib/diagnosis/diagnosis.h"
#include "../lib/print.h"

#define MAX_ROWS 128
#define MAX_FIGURES 6
#define MAX_FACTS 32
#define TEXT_SIZE (2 * PMC_MESSAGE_SIZE)
/*
 * The seconds that a check may take.  It needs only milliseconds, unless
 * something keeps it off its CPU.
 */
#define PATIENCE_S 60

enum result {
	PASS,
	WARN,
	FAIL,
	NOT_CHECKED,
	NR_RESULTS
};

/* One type of core, of which a hybrid CPU has several. */
struct core_kind {
	unsigned int type; /* its index in &pmc_info.out_types */
	const char *name;
	int cpu; /* the CPU that we check it on; -1 if we may use none */
	uint64_t advertised; /* the counters that CPUID promises there */
	bool miscounts; /* it got even the plain loop wrong */
	bool stuck; /* a check ran out of time there */
};

/*
 * What a check saw.  A child process fills it in, so its pointers must be to
 * constants or to shared memory, which are the same in the parent.
 */
struct row {
	const char *check;
	const struct core_kind *core; /* NULL if it is about the machine */
	enum result result;
	const char *finding; /* NULL for a pass, or if another row says why */
	char detail[TEXT_SIZE], remedy[PMC_MESSAGE_SIZE];
	/* The numbers behind @detail, for JSON.  Unused ones have no name. */
	struct {
		const char *name;
		int64_t value;
	} figures[MAX_FIGURES];
};

/* One line of the description of the machine that the report begins with. */
struct fact {
	const char *name;
	char value[256];
};

/* The kernel's NMI watchdog, which uses a counter. */
struct watchdog {
	bool on;
	bool stuck; /* reading its settings hung, so the others are unknown */
	struct cpu_list cpus; /* those that it watches */
};

/*
 * All of the command's state.  It is in shared memory, because each check of the
 * counting runs in a child process.
 */
struct doctor {
	struct format format;
	int device; /* /dev/pmc, or -1 if it cannot be used */
	int open_error; /* in that case, the errno */
	struct pmc_info info; /* all zeros without the device */
	struct watchdog watchdog;

	struct cpu_list
		occupied; /* CPUs with a real-time thread that never sleeps */
	/* The CPUs that we may run on.  Those in @cores come first. */
	int cpus[MAX_CPUS];
	unsigned int nr_cpus;
	struct core_kind cores[PMC_MAX_CORE_TYPES];

	/* The check that is running, and its type of core or NULL. */
	const char *check;
	struct core_kind *core;
	int last_cpu; /* the CPU that it has moved to, or is waiting for */
	/* move_to() adds 1 before and after a move, so this is odd during one. */
	_Atomic unsigned int moves;

	struct fact facts[MAX_FACTS];
	struct row rows[MAX_ROWS];
	unsigned int nr_facts, nr_rows, nr_printed;
};

extern struct doctor *doctor;

/* report.c */

/*
 * These add a row for the check that is running.  The text of a finding has the
 * form "cause; remedy", as the library's sentences do.
 */
void row_pass(const char *format, ...) PRINTF(1);
void row_finding(enum result result, const char *finding, const char *format,
		 ...) PRINTF(3);
/* Adds a row that says "not checked", because of an earlier row's finding. */
void row_blocked(const char *why);
/* Adds a number to the latest row.  @name must be a constant. */
void row_figure(const char *name, int64_t value);

/*
 * These print the facts, and the rows that are new.  Text is printed as soon as
 * we have it, in case a check takes the machine down.  JSON waits for
 * report_end().
 */
void report_begin(void);
void report_progress(void);
/* Prints the rest of the report, and returns the exit status. */
int report_end(void);

/* As pmcs_grouped(), for a number that may be negative. */
char *grouped_signed(int64_t value, char text[PMCS_GROUPED_SIZE + 1]);

/*
 * A number or a mask of counters as text, which lasts until the end of the
 * block.
 */
#define GROUPED(value) grouped_signed(value, (char[PMCS_GROUPED_SIZE + 1]){ 0 })
#define COUNTERS(mask) pmc_format_counters(mask, (char[128]){ 0 }, 128)

/* facts.c */

#define PARANOID_SYSCTL "/proc/sys/kernel/perf_event_paranoid"
#define PERF_PMUS "/sys/bus/event_source/devices/"

/* Fills in doctor->facts.  Call choose_cpus() first. */
void gather_facts(void);
/* Whether a file begins with 1 or Y, as a setting that is on does. */
bool is_on(const char *path);
/*
 * Returns CPUID's name for the hypervisor, such as "KVMKVMKVM", or NULL if there
 * is none.
 */
const char *hypervisor_id(void);

/* subprocess.c */

/*
 * Calls @run in a child process, and returns its wait status.  Returns
 * -ETIMEDOUT if it took more than @seconds or got stuck moving to a CPU, and
 * another negative errno if it could not be started.
 */
int run_in_child(void (*run)(const void *), const void *arg,
		 unsigned int seconds);

/* cpus.c */

/*
 * Saves our affinity mask for choose_cpus(), and pins us to the current CPU.
 * Call it before anything that forks or sleeps.
 */
void stay_on_this_cpu(void);
/* Fills in doctor->cpus and doctor->cores.  Call find_realtime_threads() first. */
void choose_cpus(void);
/* Pins a task to @cpu.  Returns false, with errno set, if that fails. */
bool move_task(pid_t pid, int cpu);
/*
 * Does the same to the caller.  That CPU may never let us run, so call this only
 * under run_in_child().
 */
bool move_to(int cpu);

/* realtime.c */

/* Fills in doctor->occupied.  Call find_watchdog() first. */
void find_realtime_threads(void);
bool any_cpu_is_occupied(void);
/* Whether the first lease might wait for ever to pause the NMI watchdog. */
bool pausing_would_stall(void);

/* watchdog.c */

/* Fills in doctor->watchdog. */
void find_watchdog(void);
/* Adds a row if doctor's own lease, being alone, has cost the watchdog its counter. */
void check_watchdog_kept(void);

/* perf.c */

/* Whether perf works beside leases, or would once the module took the PMU. */
bool perf_is_served(void);
/* Adds a row that says why it does not. */
void row_perf_not_served(void);

/* setup.c */

/* Whether the module, or without it CPUID, says that there are no counters. */
bool lacks_pmu(void);
/* Returns the finding for a lease that was refused with this PMC_REASON_*. */
const char *refusal_name(uint32_t reason);
/*
 * Adds a row for that refusal, which pmc_error() must still describe.  The row
 * is a FAIL instead of @result if the refusal will not go away by itself.
 */
void row_refusal(enum result result, uint32_t reason);

/* meter.c: the known loop, and ways to count it. */

/* The instructions in one round of the loop, of which one is a branch. */
#define ROUND_INSTRUCTIONS 4
/*
 * The rounds in one "run" of the loop, and the instructions that it should
 * count.
 */
#define ROUNDS 250000LL
#define ANSWER (ROUNDS * ROUND_INSTRUCTIONS)
#define MAX_COUNTERS 48
/* How many runs a check makes, at most and usually. */
#define MAX_RUNS 15
#define RUNS 5

#define INSTRUCTIONS "instructions:u"
/* In place of a mask of counters: the module chooses one. */
#define ANY_COUNTER 0

/*
 * A way to count the calling thread: a lease, the library's handle or a perf
 * event.
 */
struct meter {
	/* Stores one count for each of its counters, of which it has @nr_counts. */
	void (*read)(struct meter *meter, uint64_t *counts);
	unsigned int nr_counts;
	int fd; /* of the lease or the perf event */
	pmc_t *handle;
	struct pmc_row row; /* of a lease, as of the last read */
	uint32_t
		reason; /* the PMC_REASON_* for which meter_try() was refused */
};

/* What is counted between two reads. */
struct work {
	/* Runs the loop for @rounds in all, with whatever else the check needs. */
	void (*run)(const struct work *work, uint64_t rounds);
	/*
	 * For check_switches(): pipes to the other process, and back to
	 * ourselves.  We read from the first of each pair, and write to the
	 * second.
	 */
	int competitor[2], echo[2];
	int cpu; /* for check_migration(): the CPU to move to */
};

/* What one counter counted in several runs. */
struct runs {
	int64_t of[MAX_RUNS]; /* in rising order, with @overhead subtracted */
	unsigned int count;
	int64_t overhead; /* the least count of a run with no rounds */
};

/* The loop with nothing else. */
extern const struct work plain_loop;

/* Runs 1 + @rounds rounds of the loop. */
void spin(uint64_t rounds);
/*
 * Takes a lease that counts @event on each of the @counters of doctor->core, or
 * on ANY_COUNTER.  @period is for sampling, or 0, and @flags are PMC_LEASE_*.
 * Returns 0 or a negative errno.
 */
int meter_try(struct meter *meter, const char *event, uint64_t counters,
	      uint64_t period, uint32_t flags);

/* Ends the check that is running, by ending its process. */
_Noreturn void end_check(void);

/* If one of the next four cannot go on, it adds a row and calls end_check(). */

/* As meter_try(). */
void meter_open(struct meter *meter, const char *event, uint64_t counters,
		uint64_t period, uint32_t flags);
/*
 * Returns the counters of doctor->core on which @event can be leased now.  It
 * adds a row about those that are taken.
 */
uint64_t free_counters(const char *event);
/* The &meter.read of a lease. */
void read_lease(struct meter *meter, uint64_t *counts);
/* Returns only if the PMC_STATUS_* in @status are those of an exact count. */
void require_exact(uint32_t status);

/* Does @work once, and stores what each of the meter's counters gained. */
void measure_once(struct meter *meter, const struct work *work, uint64_t rounds,
		  int64_t *counts);
/*
 * Does @work @nr_runs times.  @runs has an element for each of the meter's
 * counters.
 */
void measure_runs(struct meter *meter, const struct work *work,
		  unsigned int nr_runs, struct runs *runs);
/* Returns how far the best of several runs may be above @answer on a real CPU. */
int64_t allowance(int64_t answer);
/* Whether @count is further above @answer than interrupts could explain. */
bool is_far_too_high(int64_t count, int64_t answer);
/*
 * Whether a correct CPU could have counted these runs.  @slack is added to the
 * tolerance for the best run.  If it returns false, *@wrong is the count at
 * fault.
 */
bool runs_are_right(const struct runs *runs, int64_t answer, int64_t slack,
		    int64_t *wrong);

/* Remedies that several findings have. */
#define REPORT_IT "please report it as a bug, with this report"
#define AVOID_RDPMC             \
	"write 0 to " PERF_PMUS \
	"cpu*/rdpmc, which has the library read by system call, and " REPORT_IT

/* The checks of the set-up, which run in the main process. */

void check_pmu(void); /* there are counters, on a CPU that we know */
void check_hypervisor(void); /* it passes on counters that work */
void check_module(void); /* it is loaded, and is of our version */
void check_signature(void); /* the kernel accepts the module's */
void check_selinux(void); /* only reports its mode */
void check_permissions(void); /* the caller may open the device */
void check_watchdog(void); /* the NMI watchdog allows a lease */
void check_realtime(void); /* no real-time thread is in the way */
void check_kvm(void); /* no guest competes for the counters */
/*
 * Finds who else uses the PMU.  Returns the descriptor of a lease that keeps the
 * PMU with the module, or -1 if no lease can be had.
 */
int check_pmu_users(void);
/* After the last lease: the kernel has the PMU and its watchdog back. */
void check_handback(void);

/*
 * The checks of the counting.  Each runs in a child process, and all but
 * check_migration() run on the CPU of doctor->core.
 */

void check_exactness(void); /* each counter counts the loop's instructions */
void check_branches(void); /* and its branches */
void check_cycles(void); /* and a plausible number of cycles */
void check_noise(void); /* counts vary little from run to run */
void check_switches(void); /* another process's work is left out */
void check_migration(void); /* a count follows its thread to other CPUs */
void check_overflow(void); /* each overflow raises its NMI */
void check_reads(void); /* rdpmc agrees with the system call */
void check_sharing(void); /* a lease and perf are both right, side by side */
void check_perf(void); /* perf counts the same */

#endif /* TOOLS_DOCTOR_H */
