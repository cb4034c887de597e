/* SPDX-License-Identifier: GPL-2.0 */
/* The storm: actors, each a process that does one thing again and again. */
#ifndef SOAK_STORM_H
#define SOAK_STORM_H

#include <stdatomic.h>

#include "soak.h"

/* A round is these, in order.  No actor is at work as one turns to the next. */
enum phase {
	GALE = 1 << 0, /* leases of all kinds at once, and counts that jump */
	SWELL = 1 << 1, /* the same, but only the oracle's actor jumps */
	BREEZE = 1 << 2, /* few leases, so that the PMU changes hands */
	RELOAD = 1 << 3,
	SLEEP = 1 << 4, /* the machine is suspended; not in every round */
};

enum ingredient {
	EXACT_LEDGER,
	EXACT_PROC,
	EXACT_PAGE,
	EXACT_ORACLE_BRANCHES,
	EXACT_ORACLE_INSTRUCTIONS,
	EXACT_KVM,
	EXACT_PERF,
	EXACT_SERVED,
	EXACT_SERVED_GROUP,
	EXACT_SERVED_FORK,
	EXACT_SERVED_PINNED,
	BOUNDED,
	GRANTS,
	REFUSED_LEASED,
	REFUSED_PERF,
	REFUSED_SERVED,
	PERF_REFUSED,
	PERF_SHUT_OUT,
	PERF_OUTLIVED,
	PERF_USERS_KILLED,
	SERVED_CPUS,
	SERVED_ROTATIONS,
	SERVED_SAMPLES,
	ATTACHES_RUNNING,
	ATTACHES_ALL_TASKS,
	MEDDLINGS,
	REVOCATIONS,
	STOPS,
	FORKS,
	THREADS,
	EXECS,
	EXITS,
	SUBJECTS_KILLED,
	HOLDERS_KILLED,
	MIGRATIONS,
	ROTATIONS,
	SELECTIONS,
	SAMPLES,
	WRAPS,
	OVERFLOW_NMIS,
	FOREIGN_NMIS,
	HOTPLUGS,
	SUSPENDS,
	WATCHDOG_TOGGLES,
	WATCHDOG_PAUSES,
	PROC_READS,
	KVM_RUNS,
	RELOADS,
	NR_INGREDIENTS
};

#define MAX_ACTORS 17

struct board {
	atomic_uint phase; /* 0 between phases; a futex */
	atomic_bool busy[MAX_ACTORS];
	_Atomic pid_t exposed[MAX_ACTORS];
	atomic_uint hotplugs; /* odd during one */
	atomic_uint suspends; /* likewise */
	atomic_bool suspend_due;
	atomic_uint user_guests; /* odd while a KVM guest may be in ring 3 */
	atomic_bool foreign_nmis; /* in this round */
};

extern struct board *board;

/* The phase that the caller's present act began in. */
extern enum phase phase;

/* Offers a task, or 0, to the actors that move and meddle with others'. */
void expose(pid_t tid);

/* The lease, or -1 if it was refused for a reason that the storm explains. */
int storm_lease(struct ask *ask);

/* The total or the caller's row, which must claim to be exact. */
struct record storm_read(int fd, uint32_t scope);

/* A quarter of a counter's range, which is safe to add between two NMIs. */
uint64_t jump_size(void);
/* A loop in which any NMI has arrived. */
unsigned long jump_pause(void);

void errand_prepare(void);
void kvm_prepare(void);
void perf_prepare(void);

/* One act of each actor. */
void act_errand(void);
void act_holder(void);
void act_oracle(void);
void act_kvm(void);
void act_meddler(void);
void act_latecomer(void);
void act_perf(void);
void act_landlord(void);
void act_sleeper(void);
void act_watchdog(void);
void act_hotplug(void);
void act_migrator(void);
void act_reader(void);
void act_stranger(void);

#endif /* SOAK_STORM_H */
