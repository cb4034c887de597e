// SPDX-License-Identifier: GPL-2.0
/* What Intel's counters count, where a table of events cannot say. */
#include "intel.h"

#define REFERENCE_EVENT 0x13c
/* Of the slots behind PERF_METRICS, four are level 1, and the last is memory's. */
#define NR_LEVEL_1 4
#define MEMORY_METRIC (FIRST_METRIC + NR_LEVEL_1)
#define WHOLE 0xff /* as a fraction in PERF_METRICS */

/* In the order of CPUID's bits. */
static const u16 architectural[] = {
	0x003c, 0x00c0, REFERENCE_EVENT, 0x4f2e, 0x412e, 0x00c4,
	0x00c5, 0x01a4, 0x02a4,		 0x0073, 0x019c, 0x02c2,
};

enum side intel_side_at(u32 msr)
{
	switch (msr) {
	case 0x1a6:
		return SIDE_OFFCORE_0;
	case 0x1a7:
		return SIDE_OFFCORE_1;
	case 0x3f6:
		return SIDE_LATENCY;
	case 0x3f7:
		return SIDE_FRONTEND;
	}
	return SIDE_NONE;
}

/* The low bits ask for loads, stores and fetches. Snoop bits are ignored. */
static u64 offcore_source(const struct microarchitecture *uarch, u64 value)
{
	u64 source = 0;

	for (enum access access = 0; access < NR_ACCESSES; access++) {
		if (value & BIT(access) && value & uarch->offcore_llc)
			source |= FOUND_IN(access, LLC);
		if (value & BIT(access) && value & uarch->offcore_dram)
			source |= FOUND_IN(access, DRAM);
	}
	return source;
}

static u64 slower_loads(u64 threshold)
{
	static const u8 latency[NR_LEVELS] = { 4, 14, 50, 200 };

	for (enum level level = 0; level < NR_LEVELS; level++)
		if (latency[level] > threshold)
			return REACHING(LOAD, level);
	return 0;
}

static u64 frontend_source(u64 value)
{
	switch (value) {
	case 0x12:
		return REACHING(FETCH, L2);
	case 0x13:
		return REACHING(FETCH, LLC);
	case 0x14:
	case 0x15:
		return WALKS(FETCH);
	}
	return 0;
}

static bool is_missing(const struct core *core, u64 what)
{
	u32 rest = core->missing_events & LOW_BITS(ARRAY_SIZE(architectural));

	for (; rest; rest &= rest - 1)
		if (architectural[lowest_bit(rest)] == what)
			return true;
	return false;
}

u64 intel_general_source(const struct pmu *pmu, const struct event *event)
{
	const struct microarchitecture *uarch = pmu->core->uarch;
	u64 side = pmu->sides[event->side];

	if (is_missing(pmu->core, event->selector))
		return 0;
	if (event->selector == REFERENCE_EVENT)
		return uarch->slow_reference ? OF(BUS_CYCLES) : OF(REF_CYCLES);
	switch (event->side) {
	case SIDE_OFFCORE_0:
	case SIDE_OFFCORE_1:
		return offcore_source(uarch, side);
	case SIDE_LATENCY:
		return slower_loads(side);
	case SIDE_FRONTEND:
		return frontend_source(side);
	default:
		return event->source;
	}
}

u64 intel_fixed_source(unsigned int i)
{
	static const u64 sources[] = {
		OF(INSTRUCTIONS), OF(CYCLES),	   OF(REF_CYCLES),     SLOTS,
		OF(BAD_SLOTS),	  OF(FRONT_SLOTS), OF(RETIRING_SLOTS),
	};

	return sources[i];
}

/* @flags are those of the slots counter, or 0 to stop. */
void intel_program_metrics(struct pmu *pmu, u64 flags)
{
	for (int i = 0; i < NR_METRICS; i++) {
		pmu->counters[FIRST_METRIC + i].max = UINT64_MAX;
		pmu_program(pmu, FIRST_METRIC + i, OF(RETIRING_SLOTS) << i,
			    flags & ~SEL_INT);
	}
}

/* Fractions of the slots counter, so wrong unless both began at 0. */
u64 intel_read_metrics(const struct pmu *pmu)
{
	u64 slots = pmu->counters[SLOTS_COUNTER].value;
	u64 value = 0, sum = 0, given = 0, memory;

	if (!slots)
		return 0;
	for (int i = 0; i < NR_LEVEL_1; i++) {
		u64 due;

		/* Rounding the running sum makes the bytes add up. */
		sum += pmu->counters[FIRST_METRIC + i].value;
		due = sum < slots ? (sum * WHOLE + slots / 2) / slots : WHOLE;
		value |= (due - given) << 8 * i;
		given = due;
	}
	memory = (pmu->counters[MEMORY_METRIC].value * WHOLE + slots / 2) /
		 slots;
	if (memory > value >> 24)
		memory = value >> 24;
	/* Level 2: it is all mispredictions, and all fetch latency. */
	return value | (value & 0xffff00) << 32 | memory << 56;
}

void intel_write_metrics(struct pmu *pmu, u64 value)
{
	u64 slots = pmu->counters[SLOTS_COUNTER].value;

	for (int i = 0; i < NR_LEVEL_1; i++)
		pmu->counters[FIRST_METRIC + i].value =
			(value >> 8 * i & WHOLE) * slots / WHOLE;
	pmu->counters[MEMORY_METRIC].value = (value >> 56) * slots / WHOLE;
}
