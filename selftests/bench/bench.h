/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "lib/common.h"
#include "machine.h"
#include "meter.h"
#include "tool.h"

/* Every contestant counts these, in this order; in user mode only, as a rule. */
enum event {
	CYCLES,
	INSTRUCTIONS,
	BRANCHES,
	BRANCH_MISSES,
	NR_EVENTS
};

#define FOUR_EVENTS(modes)                                     \
	"cycles" modes ",instructions" modes ",branches" modes \
	",branch-misses" modes
#define EVENT_LIST FOUR_EVENTS(":u")

enum mode {
	UNMAPPED, /* the caller, read by system call */
	MAPPED, /* the caller, read by rdpmc */
	THREADS, /* the caller and the threads that it creates */
	INHERITED, /* the caller and the processes that it forks */
	NR_MODES,
};

/*
 * A way to count. Each process opens one at most, once, and leaves the closing
 * to its exit. A call that fails ends the process.
 */
struct contestant {
	const char *name;
	bool served; /* it is perf, while a lease elsewhere holds the PMU */
	bool lacks[NR_MODES];
	void (*start)(enum mode mode);
	/* By the same path that read() measures. */
	void (*counts)(uint64_t counts[NR_EVENTS]);
	struct cost (*read)(void);
	struct cost (*stop_and_start)(void);
	struct cost (*reopen)(void);
	/* Instead of start(); it proves by itself that counting was on. */
	struct cost (*region)(void);
	/* Counts the calling thread for good, apart from all of the above. */
	void (*hold)(void);
	const struct tool *tool; /* or NULL */
};

extern const struct contestant pmcdev_contestant, perf_contestant,
	served_contestant;
/* Its address is NULL in a build without libpapi. */
extern const struct contestant papi_contestant __attribute__((weak));

void perf_hold(void);

/* The region that is timed, and one around a loop of PROOF_INSTRUCTIONS. */
#define REGION_NAME "solve"
#define PROOF_NAME "proof"
#define PROOF_INSTRUCTIONS 4000000ULL

/* Each ends the process unless the counts are about those of the loops. */
void prove_loops(uint64_t instructions, unsigned int loops);
void prove_counting(const struct contestant *who,
		    const uint64_t before[NR_EVENTS], unsigned int others);

/* Who takes turns on the CPU with the process that measures. */
enum partner {
	ALONE,
	STRANGER,
	SIBLING,
	CHILD,
	NR_PARTNERS
};

enum action {
	READ,
	STOP_AND_START,
	REOPEN,
	REGION,
	SWITCH,
	FORK,
	COMMAND,
};

/* The real command that the tasks of a switch run under. */
enum command {
	NO_COMMAND,
	STAT_FOUR,
	STAT_TEN,
	RECORD,
};

/*
 * The most that pmcdev should cost on one of the rig's models, with Linux 6.12.
 * A list of them ends with an empty one.
 */
struct target {
	const char *model;
	int64_t instructions;
	enum unit also;
	int64_t also_most;
};

/* What is wanted beside native perf's figure, on any model. */
enum comparison {
	NO_COMPARISON,
	HALF_OF_PERF, /* of pmcdev */
	NO_MORE_THAN_NATIVE, /* of perf, while the module serves it */
};

struct scenario {
	const char *title;
	enum action action;
	enum mode mode;
	enum partner partner;
	unsigned int sleepers; /* counted threads of another process */
	enum command under;
	bool kernel_too; /* the command counts both modes, as root's do unasked */
	bool unprivileged;
	bool rival; /* the stranger is another user, who counts too */
	bool uncounted; /* the process that measures opens nothing */
	bool watched; /* pmcdev watch runs during pmcdev's turn */
	bool tenant; /* perf counts one more event on the whole CPU */
	enum comparison comparison;
	const struct target *targets;
};

/* A baseline is for the scenarios with the partner that is its index. */
extern const struct scenario baselines[NR_PARTNERS], scenarios[];
extern const size_t nr_scenarios;

enum outcome {
	NOT_APPLICABLE,
	MEASURED,
	FAILED
};

struct result {
	enum outcome outcome;
	/* If so, the cost varies by whose turn it is, from least to most. */
	bool took_turns;
	struct cost cost, least, most;
};

/* In a process of its own. @who may be NULL if nothing is to be counted. */
struct result scenario_run(const struct scenario *scenario,
			   const struct contestant *who);

/* What else uses the PMU during a scenario. It ends with its process. */
void company_gather(const struct scenario *scenario,
		    const struct contestant *who);
/* Proves that all of it was still counting, and sends it away. */
void company_dismiss(void);

/* Once in each scenario, before any of the others. */
void round_trip_init(void);
void go_real_time(pid_t pid);
/* The partner's side of so many calls of round_trip_measure(). */
void round_trip_answer(unsigned int times);
/* Measures once. It starts a SIBLING or a CHILD; a STRANGER is the caller's. */
struct cost round_trip_with(enum partner partner);
/* The partner then runs one loop of PROOF_INSTRUCTIONS. */
struct cost round_trip_measure(void);

struct cost command_measure_whole(const struct tool *tool);
struct result command_measure_switch(const struct tool *tool,
				     enum command command, bool kernel_too);

/* What the real commands run: "bench --workload FD". */
#define WORKLOAD_OPTION "--workload"

/* The file FD, which the workload maps. */
struct workload {
	bool use_oracle; /* in */
	unsigned int loops; /* of PROOF_INSTRUCTIONS, by both tasks together */
	struct cost median, least, most;
};

struct workload *workload_map(int fd);
void workload_run(struct workload *workload);

void table_begin(void);
void table_title(const struct scenario *scenario);
/* @native is perf's result in the same scenario, or NULL. */
void table_row(const struct scenario *scenario, const struct contestant *who,
	       const struct result *result, const struct result *native);

#endif /* BENCH_BENCH_H */
