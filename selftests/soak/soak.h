/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzzer and the storm share: chance, a tally, faults, the module. */
#ifndef SOAK_H
#define SOAK_H

#include <inttypes.h>

#include "lib/lease.h"

/* Seconds after which something that has not happened never will. */
#define PATIENCE 300

/* A line of the report.  Each program has its own table. */
struct item {
	const char *name;
	unsigned int when; /* the program's own mask: when it has to happen */
};

#define MAX_ITEMS 64

struct soak {
	uint64_t seed;
	unsigned int seconds;
	unsigned int nr_cpus;
	bool realtime; /* the kernel is PREEMPT_RT */
	struct pmc_info info;
};

extern struct soak soak;

/*
 * Takes --seed, --seconds and the program's own @switches, which end with NULL.
 * Returns a mask of those given.
 */
unsigned int soak_start(int argc, char **argv, const char *const *switches);

/* Names the calling thread, and gives it the seed's @stream of numbers. */
void soak_enter(const char *name, uint64_t stream);

uint64_t draw(void);
unsigned int below(unsigned int limit);
void nap(unsigned int most_ms);

static inline bool one_in(unsigned int n)
{
	return !below(n);
}

#define PICK(array) ((array)[below(LENGTH(array))])

/* The tally is shared by all of the program's processes. */
void tally(unsigned int item);
void tally_copy(uint64_t *counts);
void tally_print(const struct item *items, unsigned int nr);
/* The first of @items due @when that stands where it did @before; or NULL. */
const char *tally_missing(const struct item *items, unsigned int nr,
			  unsigned int when, const uint64_t *before);

/* Reports, and ends the calling process. */
__attribute__((noreturn, format(printf, 1, 2))) void fault(const char *format,
							   ...);
bool faulted(void);

#define CHECK(condition, ...)               \
	do {                                \
		if (!(condition))           \
			fault(__VA_ARGS__); \
	} while (0)

/* Any CPU may be offline, and any task gone. */
bool move(pid_t tid, unsigned int cpu);
void set_online(unsigned int cpu, bool online);

/* Once every holder has gone: no lease, no PMU and no reference is left. */
void module_expect_idle(void);
/* With the default parameters, as soon as nobody has it open. */
void module_reload(void);

#endif /* SOAK_H */
