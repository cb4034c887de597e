/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "lib/common.h"
#include "meter.h"

/* Every contestant counts these, in this order and in user mode only. */
enum event {
	CYCLES,
	INSTRUCTIONS,
	BRANCHES,
	BRANCH_MISSES,
	NR_EVENTS
};

#define EVENT_LIST "cycles:u,instructions:u,branches:u,branch-misses:u"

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
	/* The program whose "stat" counts a command; or NULL. */
	const char *program;
};

extern const struct contestant pmcdev_contestant, perf_contestant;
/* Its address is NULL in a build without libpapi. */
extern const struct contestant papi_contestant __attribute__((weak));

void perf_hold(void);

/* The region that is timed, and one around a loop of PROOF_INSTRUCTIONS. */
#define REGION_NAME "solve"
#define PROOF_NAME "proof"
#define PROOF_INSTRUCTIONS 4000000ULL

/* Ends the process unless @instructions are about those of that loop. */
void prove_region(uint64_t instructions);

/* Who takes turns on the CPU with the process that measures. */
enum partner {
	ALONE,
	STRANGER,
	SIBLING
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

/* The most that pmcdev should cost on the rig, with skylake and Linux 6.12. */
struct target {
	int64_t instructions;
	enum unit also;
	int64_t also_most;
};

struct scenario {
	const char *title;
	enum action action;
	enum mode mode;
	enum partner partner;
	bool unprivileged;
	bool rival; /* the stranger is another user, who counts too */
	bool uncounted; /* the process that measures opens nothing */
	unsigned int sleepers; /* counted threads of another process */
	const struct target *target;
};

enum outcome {
	NOT_APPLICABLE,
	MEASURED,
	FAILED
};

struct result {
	enum outcome outcome;
	struct cost cost;
};

/* In a process of its own. @who may be NULL if nothing is to be counted. */
struct result scenario_run(const struct scenario *scenario,
			   const struct contestant *who);

/* Changes the sysctls that would hamper a peer, until machine_restore(). */
void machine_prepare(void);
void machine_restore(void);
void machine_settle(void);

void table_begin(bool use_oracle);
void table_title(const struct scenario *scenario);
void table_row(const struct scenario *scenario, const struct contestant *who,
	       struct result result);

#endif /* BENCH_BENCH_H */
