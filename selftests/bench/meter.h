/* SPDX-License-Identifier: GPL-2.0 */
/* What one statement costs: by the rig's oracle, or else by the TSC. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <stdbool.h>
#include <stdint.h>

#define SAMPLES 101
#define WARM_UP 10
#define LAPS (WARM_UP + SAMPLES)
#define FEW_SAMPLES 5
#define FEW_LAPS (1 + FEW_SAMPLES)

enum unit {
	WORK, /* instructions of both rings, or TSC cycles */
	MSR_READS,
	MSR_WRITES,
	RDPMCS,
	CR4_WRITES,
	APIC_WRITES,
	IPIS,
	LOCKED,
	SYSCALLS,
	NR_UNITS,
};

struct cost {
	int64_t of[NR_UNITS];
};

/* Without the oracle there is only WORK. The caller stays on one CPU. */
void meter_init(bool use_oracle);
bool meter_uses_oracle(void);

/* Ends one lap and begins the next; false after the last. */
bool meter_lap(void);

/* The next measurement is of something long, and takes FEW_LAPS. */
void meter_few(void);

/* Each unit's median over the laps just run, less that of an empty lap. */
struct cost meter_result(void);

struct cost cost_minus(struct cost a, struct cost b);

/* Sorts each unit apart from the others, so that @costs[0] has every least. */
void costs_sort(struct cost *costs, unsigned int count);

/* A macro, so that the statement pays for its own calls and no others. */
#define MEASURE(...)                 \
	({                           \
		while (meter_lap())  \
			__VA_ARGS__; \
		meter_result();      \
	})

#endif /* BENCH_METER_H */
