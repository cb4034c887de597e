// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "meter.h"
#include "rig/oracle.h"

static bool oracle;
static struct cost empty_lap;
static struct cost began[LAPS + 1], ended[LAPS + 1];
static unsigned int lap, nr_laps = LAPS, nr_samples = SAMPLES;

static inline int64_t fenced_tsc(void)
{
	uint32_t low, high;

	__asm__ volatile("lfence; rdtsc; lfence"
			 : "=a"(low), "=d"(high)
			 :
			 : "memory");
	return (int64_t)((uint64_t)high << 32 | low);
}

static inline void mark(struct cost *now)
{
	if (!oracle) {
		now->of[WORK] = fenced_tsc();
		return;
	}
	now->of[WORK] =
		(int64_t)(rig_user_instructions() + rig_kernel_instructions());
	now->of[MSR_READS] = (int64_t)rig_msr_reads();
	now->of[MSR_WRITES] = (int64_t)rig_msr_writes();
	now->of[RDPMCS] = (int64_t)rig_rdpmcs();
	now->of[CR4_WRITES] = (int64_t)rig_cr4_writes();
	now->of[APIC_WRITES] = (int64_t)rig_apic_writes();
	now->of[IPIS] = (int64_t)rig_ipis();
	now->of[LOCKED] = (int64_t)rig_locked();
	now->of[SYSCALLS] = (int64_t)rig_syscalls();
}

/* noinline: the empty lap below must call it just as other files do. */
__attribute__((noinline)) bool meter_lap(void)
{
	bool more = lap < nr_laps;

	mark(&ended[lap]);
	mark(&began[lap++]);
	return more;
}

void meter_few(void)
{
	nr_laps = FEW_LAPS;
	nr_samples = FEW_SAMPLES;
}

static int by_value(const void *a, const void *b)
{
	int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;

	return (x > y) - (x < y);
}

static int64_t median(enum unit unit)
{
	int64_t samples[SAMPLES];

	for (unsigned int i = 0, at = nr_laps - nr_samples; at < nr_laps; at++)
		samples[i++] = ended[at + 1].of[unit] - began[at].of[unit];
	qsort(samples, nr_samples, sizeof(*samples), by_value);
	return samples[nr_samples / 2];
}

struct cost cost_minus(struct cost a, struct cost b)
{
	for (int unit = 0; unit < NR_UNITS; unit++)
		a.of[unit] -= b.of[unit];
	return a;
}

void costs_sort(struct cost *costs, unsigned int count)
{
	int64_t values[count];

	for (int unit = 0; unit < NR_UNITS; unit++) {
		for (unsigned int i = 0; i < count; i++)
			values[i] = costs[i].of[unit];
		qsort(values, count, sizeof(*values), by_value);
		for (unsigned int i = 0; i < count; i++)
			costs[i].of[unit] = values[i];
	}
}

struct cost meter_result(void)
{
	struct cost cost;

	for (int unit = 0; unit < NR_UNITS; unit++)
		cost.of[unit] = median(unit);
	lap = 0;
	nr_laps = LAPS;
	nr_samples = SAMPLES;
	return cost_minus(cost, empty_lap);
}

void meter_init(bool use_oracle)
{
	oracle = use_oracle;
	empty_lap = MEASURE((void)0);
}

bool meter_uses_oracle(void)
{
	return oracle;
}
