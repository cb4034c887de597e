// SPDX-License-Identifier: GPL-2.0
/*
 * perf's events mean under a lease what they mean to the kernel's own driver,
 * and get the counters and side registers that they need.
 *
 * Everyday: skylake zen2
 * Matrix: all skylake@5.10 skylake@6.1 skylake@6.12-rt skylake@latest
 * Matrix: zen2@5.10 zen2@6.1 zen2@6.12-rt zen2@latest
 */
#include "lib/tenant.h"
#include "rig/known.h"

#define STEPS 100000UL

#define SELECTOR_ENABLE (1ULL << 22)
#define FIXED_CONTROL 0x38d
#define GLOBAL_CONTROL 0x38f
#define AMD_GLOBAL_CONTROL 0xc0000301
#define OFFCORE_RESPONSE 0x1a6
#define NO_REGISTER UINT64_MAX

#define CACHE(cache, operation, result)            \
	(PERF_COUNT_HW_CACHE_##cache |             \
	 PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)

FIXTURE(events)
{
	struct trial trial;
	bool watchdog;
};

/* Without the watchdog, every counter that runs is the event's. */
FIXTURE_SETUP(events)
{
	self->watchdog = watchdog_reads_on();
	REQUIRE_RIG();
	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	trial_init(&self->trial);
}

FIXTURE_TEARDOWN_PARENT(events)
{
	write_text(WATCHDOG, self->watchdog ? "1" : "0");
}

#define TRIAL (&self->trial)
#define CPU (self->trial.cpu)

static bool is_model(const char *name)
{
	return !strcmp(getenv("RIG_CPU") ?: "", name);
}

static bool has_cove(int cpu)
{
	return is_model("sapphirerapids") || (nr_core_pmus() == 2 && !cpu);
}

/* What runs on this CPU. Which general counter it has is the driver's choice. */
struct program {
	uint64_t nr_general, selector, fixed_control, side;
};

static uint64_t peek_selector(bool intel, uint32_t i)
{
	if (!intel)
		return i < 6 ? rig_peek_msr(amd_selector(i)) : NO_REGISTER;
	return rig_peek_msr(i < 8 ? 0x186 + i : 0x1901 + 4 * i);
}

static uint64_t peek_side(uint64_t selector)
{
	switch (selector & 0xffff) {
	case 0x012a:
	case 0x01b7:
		return rig_peek_msr(OFFCORE_RESPONSE);
	case 0x012b:
	case 0x01bb:
	case 0x02b7:
		return rig_peek_msr(OFFCORE_RESPONSE + 1);
	}
	return 0;
}

/* Without the fields of counters that are stopped. */
static uint64_t peek_fixed_control(uint64_t enabled)
{
	uint64_t control = rig_peek_msr(FIXED_CONTROL);

	for (int i = 0; i < 16; i++)
		if (!(control >> 4 * i & 3) || !(enabled & PMC_FIXED(i)))
			control &= ~(0xfULL << 4 * i);
	return control;
}

static struct program peek_program(bool intel)
{
	/* All ones on a CPU that has no global control. */
	uint64_t enabled = rig_peek_msr(intel ? GLOBAL_CONTROL :
						AMD_GLOBAL_CONTROL);
	struct program program = {};

	for (uint32_t i = 0; i < 10; i++) {
		uint64_t selector = peek_selector(intel, i);

		if (selector == NO_REGISTER || !(selector & SELECTOR_ENABLE) ||
		    !(enabled & PMC_GENERAL(i)))
			continue;
		program.nr_general++;
		program.selector = selector;
	}
	if (intel) {
		program.fixed_control = peek_fixed_control(enabled);
		program.side = peek_side(program.selector);
	}
	return program;
}

static bool is_refused_to_leases(uint32_t type, uint64_t config)
{
	if (type != PERF_TYPE_HW_CACHE)
		return false;
	/* These are the northbridge's, whose counters the cores share. */
	if (is_model("k10"))
		return config == CACHE(NODE, READ, ACCESS) ||
		       config == CACHE(NODE, READ, MISS);
	/* And these leak into the sibling thread's counters. */
	return is_model("haswell") && (config == CACHE(L1D, READ, ACCESS) ||
				       config == CACHE(L1D, WRITE, ACCESS) ||
				       config == CACHE(DTLB, READ, ACCESS) ||
				       config == CACHE(DTLB, WRITE, ACCESS));
}

/* Returns whether the event exists. */
static bool compare(struct __test_metadata *_metadata, struct trial *trial,
		    struct perf_event_attr attr)
{
	int fd = open_attr(attr, 0, -1, -1, 0);
	struct program program = {};
	bool intel = is_intel();
	uint64_t got[5], want[5];

	if (fd >= 0) {
		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
		program = peek_program(intel);
		close(fd);
		EXPECT_EQ(1U, program.nr_general + !!program.fixed_control);
	}
	got[0] = fd < 0 ? -fd : 0;
	memcpy(got + 1, &program, sizeof(program));
	for (unsigned int i = 0; i < LENGTH(got); i++)
		want[i] = idle_result(trial, got[i]);
	if (is_leased(trial) &&
	    is_refused_to_leases(attr.type, (uint32_t)attr.config)) {
		EXPECT_EQ(0U, want[0]);
		EXPECT_EQ(-EOPNOTSUPP, fd);
		return false;
	}
	EXPECT_EQ(0, memcmp(want, got, sizeof(got)))
	{
		TH_LOG("type %u, config %#llx, CPU %d", attr.type, attr.config,
		       trial->cpu);
		for (int i = 0; i < 2; i++) {
			const uint64_t *row = i ? got : want;

			TH_LOG("%s: errno %lu, selector %#lx, fixed %#lx, side %#lx",
			       i ? "leased" : "idle", row[0], row[2], row[3],
			       row[4]);
		}
	}
	return fd >= 0;
}

/* Every generic and cache event can do without this counter. */
static void leave_the_fixed_counters(struct trial *trial)
{
	for (int t = 0; t < PMC_MAX_CORE_TYPES; t++)
		trial->ask.events[0].encoding[t].counters = PMC_GENERAL(1);
}

/* Here and below, the first number that names no event is tried too. */
TEST_F(events, generic_ones_are_programmed_alike)
{
	leave_the_fixed_counters(TRIAL);
	while (NEXT_RUN(TRIAL)) {
		int found = 0;

		for (uint64_t id = 0; id <= PERF_COUNT_HW_MAX; id++)
			found +=
				compare(_metadata, TRIAL,
					user_attr(CPU, PERF_TYPE_HARDWARE, id));
		EXPECT_LE(6, found);
	}
}

TEST_F(events, cache_ones_are_programmed_alike)
{
	leave_the_fixed_counters(TRIAL);
	while (NEXT_RUN(TRIAL)) {
		int found = 0;

		for (uint64_t i = 0; i < 8UL * 4 * 3; i++) {
			uint64_t cache = i % 8, operation = i / 8 % 4,
				 result = i / 32;

			found += compare(_metadata, TRIAL,
					 user_attr(CPU, PERF_TYPE_HW_CACHE,
						   cache | operation << 8 |
							   result << 16));
		}
		EXPECT_LE(6, found);
	}
}

TEST_F(events, so_are_modes_and_a_raw_event_s_modifiers)
{
	/* An edge, an inverted counter mask, and a plain one. */
	static const uint64_t modifiers[] = { 0x1040000, 0x1800000, 0x2000000 };

	leave_the_fixed_counters(TRIAL);
	while (NEXT_RUN(TRIAL)) {
		for (int i = 0; i < 4; i++) {
			struct perf_event_attr attr =
				i / 2 ? branches_attr(CPU) :
					instructions_attr(CPU);

			attr.exclude_kernel = 0;
			attr.exclude_user = i % 2;
			EXPECT_TRUE(compare(_metadata, TRIAL, attr));
		}
		for (unsigned int i = 0; i < LENGTH(modifiers); i++)
			EXPECT_TRUE(compare(_metadata, TRIAL,
					    user_attr(CPU, PERF_TYPE_RAW,
						      0xc0 | modifiers[i])));
	}
}

/* A ring of four times the L2's size, so that each step misses it. */
#define LINKS 8192
static void *ring;

/* Between the two calls, the steps make the only loads. */
static void chase(const struct perf_fds *events)
{
	int first = events->fd[0];
	void *link = known_chase(ring, LINKS);

	steady_ioctl(first, PERF_EVENT_IOC_ENABLE, 0);
	known_chase(link, STEPS);
	steady_ioctl(first, PERF_EVENT_IOC_DISABLE, 0);
}

static void flops(const struct perf_fds *events)
{
	enable_events(events);
	known_flops(STEPS);
	disable_events(events);
}

/* The rig fails the boot if one of these runs on a counter that lacks it. */
TEST_F(events, one_that_only_some_counters_have)
{
	ring = known_ring(LINKS, KNOWN_LINE);
	ASSERT_NE(NULL, ring);
	while (NEXT_RUN(TRIAL)) {
		/* Loads, on the first four of a big core's counters. */
		uint64_t config = 0x81d0, each_step = 1, count;
		work_fn *work = chase;
		int fd;

		if (is_model("core2")) {
			/* Floating-point instructions, on counter 0. */
			config = 0x10, each_step = 4, work = flops;
		} else if (is_model("haswell") || is_model("skylake")) {
			/* Instructions, on counter 1. */
			config = 0x1c0, each_step = 3;
		} else if (!is_intel()) {
			/* FLOPs; on Zen, an even counter with Merge beside it. */
			config = is_model("k10") ? 0x7f03 : 0x0f03;
			each_step = KNOWN_FLOPS_PER_STEP, work = flops;
		}
		fd = add_event(TRIAL, user_attr(CPU, PERF_TYPE_RAW, config));
		RUN_WORK(TRIAL, work);
		count = read_event(fd).count;
		EXPECT_FROM(TRIAL, each_step * STEPS, 20, count);
		EXPECT_SAME(TRIAL, count);
	}
}

static void fused(const struct perf_fds *events)
{
	enable_events(events);
	known_fma(STEPS);
	disable_events(events);
}

/* Without Merge an instruction gives at most 15, and one of these has 16. */
TEST_F(events, zen_s_flops_get_a_pair_of_counters)
{
	if (is_intel() || is_model("k10"))
		SKIP(return, "needs Zen");
	while (NEXT_RUN(TRIAL)) {
		int fd = add_event(TRIAL,
				   user_attr(CPU, PERF_TYPE_RAW, 0x0f03));
		int branches;

		RUN_WORK(TRIAL, fused);
		EXPECT_EQ(KNOWN_FMA_FLOPS_PER_STEP * STEPS,
			  read_event(fd).count);

		/* No Merge may be left for an event that follows. */
		branches = add_event(TRIAL, branches_attr(CPU));
		RUN_WORK(TRIAL, fused);
		EXPECT_EQ(2 * KNOWN_FMA_FLOPS_PER_STEP * STEPS,
			  read_event(fd).count);
		EXPECT_FROM(TRIAL, STEPS, SWITCHING,
			    read_event(branches).count);
	}
}

static struct perf_event_attr offcore_attr(int cpu, uint64_t requests)
{
	struct perf_event_attr attr = user_attr(cpu, PERF_TYPE_RAW,
						has_cove(cpu) ? 0x12a : 0x1b7);

	/* Whoever answers. */
	attr.config1 = requests | 1 << 16;
	return attr;
}

/* Both name the first side register, so one has to be given the second. */
TEST_F(events, two_off_core_events_get_a_side_register_each)
{
	if (!is_intel() || is_model("core2"))
		SKIP(return, "needs off-core events");
	ring = known_ring(LINKS, KNOWN_LINE);
	ASSERT_NE(NULL, ring);
	while (NEXT_RUN(TRIAL)) {
		int stores = add_event(TRIAL, offcore_attr(CPU, 2));
		int loads = open_member(offcore_attr(CPU, 1), stores);

		RUN_WORK(TRIAL, chase);
		EXPECT_EQ(STEPS, read_event(loads).count);
		EXPECT_EQ(0U, read_event(stores).count);
		close(loads);
	}
}

TEST_HARNESS_MAIN
