// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's perf driver gets the answers of known.h, on each kind of core.
 *
 * Everyday: skylake zen4 alderlake
 * Matrix: core2 nehalem haswell sapphirerapids lunarlake k10 zen2
 */
#include "guest.h"
#include "known.h"

#define STEPS 65536 /* a whole number of laps of each ring */
#define SLACK (STEPS / 50)

enum core {
	CORE2 = 1 << 0,
	NEHALEM = 1 << 1,
	HASWELL = 1 << 2,
	SKYLAKE = 1 << 3,
	GOLDEN = 1 << 4,
	LION = 1 << 5,
	GRACEMONT = 1 << 6,
	SKYMONT = 1 << 7,
	K10 = 1 << 8,
	ZEN2 = 1 << 9,
	ZEN4 = 1 << 10,

	COVES = GOLDEN | LION,
	BIG = HASWELL | SKYLAKE | COVES,
	SMALL = GRACEMONT | SKYMONT,
	INTEL = CORE2 | NEHALEM | BIG | SMALL,
	ZEN = ZEN2 | ZEN4,
	EVERY = INTEL | K10 | ZEN,
};

static const struct {
	const char *model;
	enum core cores[2];
} models[] = {
	{ "core2", { CORE2 } },
	{ "nehalem", { NEHALEM } },
	{ "haswell", { HASWELL } },
	{ "skylake", { SKYLAKE } },
	{ "sapphirerapids", { GOLDEN } },
	{ "alderlake", { GOLDEN, GRACEMONT } },
	{ "lunarlake", { LION, SKYMONT } },
	{ "k10", { K10 } },
	{ "zen2", { ZEN2 } },
	{ "zen4", { ZEN4 } },
};

enum work {
	IDLE, /* a plain loop */
	IN_L1,
	IN_L2,
	IN_LLC,
	IN_DRAM,
	FEW_PAGES,
	MANY_PAGES,
	SMALL_CODE,
	LARGE_CODE,
	CODE_PAGES,
	WRITES,
	BRANCHES,
	FLOPS,
	FMA,
	NR_WORKS
};

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define CACHE(cache, op, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |              \
				    PERF_COUNT_HW_CACHE_OP_##op << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define RAW(config) PERF_TYPE_RAW, config

/* An event counts @rate a step of @busy, and nothing of @quiet. */
static const struct answer {
	enum core cores;
	uint32_t type;
	uint64_t config;
	double rate;
	enum work busy, quiet;
} answers[] = {
	{ EVERY, CACHE(L1D, READ, ACCESS), 1, IN_L1, IDLE },
	{ INTEL, CACHE(L1D, WRITE, ACCESS), 1, WRITES, IN_L1 },
	{ ZEN, RAW(0x0229), 1, WRITES, IN_L1 },
	{ EVERY & ~SMALL, CACHE(L1D, READ, MISS), 1, IN_L2, IN_L1 },
	{ BIG | GRACEMONT, RAW(0x08d1), 1, IN_L2, IN_L1 },
	{ SKYMONT, RAW(0x40d1), 1, IN_L2, IN_L1 },
	{ EVERY, CACHE(L1I, READ, MISS), 1, LARGE_CODE, SMALL_CODE },

	/* The L2. */
	{ NEHALEM | BIG, RAW(0xff24), 1, IN_L2, IN_L1 },
	{ NEHALEM, RAW(0xaa24), 1, IN_LLC, IN_L2 },
	{ BIG, RAW(0x3f24), 1, IN_LLC, IN_L2 },
	{ SMALL, RAW(0x0124), 1, IN_LLC, IN_L2 },
	{ CORE2 | K10 | ZEN, HARDWARE(CACHE_REFERENCES), 1, IN_L2, IN_L1 },
	{ K10 | ZEN, HARDWARE(CACHE_MISSES), 1, IN_LLC, IN_L2 },

	/* The LLC. */
	{ INTEL & ~CORE2, HARDWARE(CACHE_REFERENCES), 1, IN_LLC, IN_L2 },
	{ INTEL, HARDWARE(CACHE_MISSES), 1, IN_DRAM, IN_LLC },
	{ INTEL & ~CORE2, CACHE(LL, READ, ACCESS), 1, IN_LLC, IN_L2 },
	{ INTEL, CACHE(LL, READ, MISS), 1, IN_DRAM, IN_LLC },
	{ INTEL, CACHE(LL, WRITE, MISS), 1, WRITES, IN_DRAM },
	{ ZEN, RAW(0x4843), 1, IN_DRAM, IN_LLC },

	{ EVERY, CACHE(DTLB, READ, MISS), 1, MANY_PAGES, FEW_PAGES },
	{ INTEL, CACHE(DTLB, WRITE, MISS), 1 / 64.0, WRITES, MANY_PAGES },
	{ EVERY, CACHE(ITLB, READ, MISS), 1, CODE_PAGES, LARGE_CODE },

	{ EVERY, HARDWARE(BRANCH_MISSES), 0.5, BRANCHES, IDLE },
	{ HASWELL | SKYLAKE, RAW(0x01c5), 0.5, BRANCHES, IDLE },

	{ CORE2, RAW(0x0fca), 4, FLOPS, IDLE },
	{ SKYLAKE | COVES, RAW(0x03c7), 2, FLOPS, FMA },
	{ SKYLAKE | COVES, RAW(0x0cc7), 2, FLOPS, FMA },
	{ SKYLAKE | COVES, RAW(0x20c7), 2, FMA, FLOPS },
	{ SKYMONT, RAW(0x03c8), KNOWN_FMA_FLOPS_PER_STEP, FMA, IDLE },
	{ K10, RAW(0x7f03), KNOWN_FLOPS_PER_STEP, FLOPS, IDLE },
	{ ZEN, RAW(0x0f03), KNOWN_FLOPS_PER_STEP, FLOPS, IDLE },
	{ ZEN, RAW(0x0f03), KNOWN_FMA_FLOPS_PER_STEP, FMA, IDLE },
};

/*
 * A step of known_branch() takes 7.5 cycles: 5.5 with an instruction, 1.5 lost
 * to the front end and 0.5 to mispredictions. So each core's slots add up.
 */
static const struct slots {
	enum core cores;
	uint64_t config;
	double rate;
} slots[] = {
	{ BIG, 0x40004a3, 2 },
	{ BIG | SKYMONT, 0x02c2, 5.5 },
	{ HASWELL | SKYLAKE, 0x019c, 4 * 1.5 },
	{ HASWELL | SKYLAKE, 0x010e, 5.5 + 4 * 0.25 },
	{ HASWELL, 0x100030d, 0.25 },
	{ SKYLAKE, 0x010d, 0.25 },
	{ GOLDEN, 0x01a4, 6 * 7.5 },
	{ GOLDEN, 0x019c, 6 * 1.5 },
	{ GOLDEN, 0x04a4, 6 * 0.5 },
	{ GOLDEN, 0x02a4, 5 * 5.5 },
	{ LION, 0x01a4, 8 * 7.5 },
	{ LION | SKYMONT, 0x019c, 8 * 1.5 },
	{ LION, 0x04a4, 8 * 0.5 },
	{ SKYMONT, 0x0073, 8 * 0.5 },
	{ LION | SKYMONT, 0x02a4, 7 * 5.5 },
	{ GRACEMONT, 0x00c2, 5.5 },
	{ GRACEMONT, 0x0071, 5 * 1.5 },
	{ GRACEMONT, 0x0073, 5 * 0.5 },
	{ GRACEMONT, 0x0074, 4 * 5.5 },
	{ K10, 0x00d0, 1.5 },
	{ ZEN, 0x00a9, 1.5 },
	{ ZEN4, 0x00c1, 5.5 },
	{ ZEN4, 0x1000001a0, 6 * 1.5 },
	{ ZEN4, 0x07aa, 5.5 + 6 * 0.5 },
	{ ZEN4, 0x100001ea0, 5 * 5.5 },
};

static void *prepare(enum work work)
{
	switch (work) {
	case IN_L1:
		return known_ring(RIG_L1_BYTES / KNOWN_LINE, KNOWN_LINE);
	case IN_L2:
		return known_ring(2 * RIG_L1_BYTES / KNOWN_LINE, KNOWN_LINE);
	case IN_LLC:
		return known_ring(2 * RIG_L2_BYTES / KNOWN_LINE, KNOWN_LINE);
	case IN_DRAM:
		return known_ring(2 * RIG_LLC_BYTES / KNOWN_LINE, KNOWN_LINE);
	case FEW_PAGES:
		return known_ring(RIG_TLB_PAGES, KNOWN_PAGE);
	case MANY_PAGES:
		return known_ring(2 * RIG_TLB_PAGES, KNOWN_PAGE);
	case SMALL_CODE:
		return known_code(RIG_L1_BYTES / KNOWN_LINE, KNOWN_LINE);
	case LARGE_CODE:
		return known_code(2 * RIG_L1_BYTES / KNOWN_LINE, KNOWN_LINE);
	case CODE_PAGES:
		return known_code(2 * RIG_TLB_PAGES, KNOWN_PAGE);
	case WRITES:
		return known_memory(STEPS * KNOWN_LINE, 0);
	default:
		return NULL;
	}
}

static void run(enum work work)
{
	static void *memory[NR_WORKS];

	if (!memory[work])
		memory[work] = prepare(work);
	if (work == IDLE)
		spin(STEPS);
	else if (work <= MANY_PAGES)
		known_chase(memory[work], STEPS);
	else if (work <= CODE_PAGES)
		known_run(memory[work], STEPS);
	else if (work == WRITES)
		known_write(memory[work], STEPS * KNOWN_LINE);
	else if (work == BRANCHES)
		known_branch(STEPS);
	else if (work == FLOPS)
		known_flops(STEPS);
	else
		known_fma(STEPS);
}

/* With the caches warm. */
static int64_t count(int fd, enum work work)
{
	uint64_t before;

	run(work);
	before = perf_read(fd);
	run(work);
	return perf_read(fd) - before;
}

/* Moves to @cpu and returns its kind, or 0 if that is the first CPU's. */
static enum core enter(int cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (model_is(models[i].model) && cpu < 2 && !pin_to(cpu))
			return models[i].cores[cpu];
	return 0;
}

static int open_on(enum core core, uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.exclude_kernel = true,
	};

	if (core & SMALL && type == PERF_TYPE_RAW)
		attr.type = (uint32_t)perf_property("cpu_atom", "type");
	else if (core & SMALL)
		attr.config |= (uint64_t)perf_property("cpu_atom", "type")
			       << PERF_PMU_TYPE_SHIFT;
	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

#define EXPECT_RATE(rate, fd, work, config)                           \
	do {                                                          \
		int64_t seen = count(fd, work), due = (rate) * STEPS; \
		int64_t slack = due ? due / 50 + 10 : SLACK;          \
		EXPECT_LE(llabs(seen - due), slack)                   \
		TH_LOG("CPU %d, event %#lx, work %d: %ld, not %ld",   \
		       sched_getcpu(), config, work, seen, due);      \
	} while (0)

TEST(caches_tlbs_branches_and_flops)
{
	enum core core;

	NEEDS(enter(0));
	for (int cpu = 0; (core = enter(cpu)); cpu++) {
		for (size_t i = 0; i < ARRAY_SIZE(answers); i++) {
			const struct answer *it = &answers[i];
			int fd;

			if (!(it->cores & core))
				continue;
			fd = open_on(core, it->type, it->config);
			EXPECT_RATE(it->rate, fd, it->busy, it->config);
			EXPECT_RATE(0, fd, it->quiet, it->config);
			close(fd);
		}
	}
}

TEST(stalls_and_slots)
{
	enum core core;

	NEEDS(enter(0));
	for (int cpu = 0; (core = enter(cpu)); cpu++) {
		int fd = open_on(core, HARDWARE(CPU_CYCLES));

		EXPECT_RATE(7.5, fd, BRANCHES, 0ul);
		close(fd);
		for (size_t i = 0; i < ARRAY_SIZE(slots); i++) {
			if (!(slots[i].cores & core))
				continue;
			fd = open_on(core, RAW(slots[i].config));
			EXPECT_RATE(slots[i].rate, fd, BRANCHES,
				    slots[i].config);
			close(fd);
		}
	}
}

/* The least of several tries, since others run on this CPU too. */
static uint64_t oracle_count(enum rig_event event, enum work work)
{
	uint64_t least = UINT64_MAX;

	for (int try = 0; try < 3; try++) {
		uint64_t grown = -rig_user_events(event);

		run(work);
		grown += rig_user_events(event);
		least = try && grown < least ? grown : least;
	}
	return (least + STEPS / 20) / (STEPS / 10);
}

TEST(oracle_has_the_same_answers_in_tenths)
{
	NEEDS(enter(0));
	EXPECT_EQ(10, oracle_count(RIG_LOADS, IN_L1));
	EXPECT_EQ(10, oracle_count(RIG_STORES, WRITES));
	EXPECT_EQ(10, oracle_count(RIG_L1D_MISSES, IN_L2));
	EXPECT_EQ(0, oracle_count(RIG_L2_MISSES, IN_L2));
	EXPECT_EQ(10, oracle_count(RIG_L2_MISSES, IN_LLC));
	EXPECT_EQ(0, oracle_count(RIG_LLC_MISSES, IN_LLC));
	EXPECT_EQ(10, oracle_count(RIG_LLC_MISSES, IN_DRAM));
	EXPECT_EQ(10, oracle_count(RIG_L1I_MISSES, LARGE_CODE));
	EXPECT_EQ(10, oracle_count(RIG_DTLB_MISSES, MANY_PAGES));
	EXPECT_EQ(10, oracle_count(RIG_ITLB_MISSES, CODE_PAGES));
	EXPECT_EQ(5, oracle_count(RIG_BRANCH_MISSES, BRANCHES));
	EXPECT_EQ(80, oracle_count(RIG_FLOPS, FLOPS));
}

TEST_HARNESS_MAIN
