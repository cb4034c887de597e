// SPDX-License-Identifier: GPL-2.0
/*
 * What sets the CPU models apart: shapes, hybrid cores, pairs and errata.
 *
 * Everyday: haswell alderlake zen2 zen4
 * Matrix: all nehalem lunarlake@6.1 lunarlake@latest zen4@latest
 */
#include "lib/harness.h"
#include "lib/modes.h"
#include "lib/perf.h"
#include "lib/ring.h"

#define L 1000000UL
#define FLOPS 0x0f03

#define COUNTERS(general, fixed) \
	(((1ULL << (general)) - 1) | (uint64_t)(fixed) << PMC_FIXED_BASE)

static const struct shape {
	const char *model;
	unsigned int version, width;
	uint64_t counters[2];
} shapes[] = {
	{ "core2", 2, 40, { COUNTERS(2, 0x7) } },
	{ "nehalem", 3, 48, { COUNTERS(4, 0x7) } },
	{ "haswell", 3, 48, { COUNTERS(4, 0x7) } },
	{ "skylake", 4, 48, { COUNTERS(4, 0x7) } },
	{ "sapphirerapids", 5, 48, { COUNTERS(8, 0xf) } },
	{ "alderlake", 5, 48, { COUNTERS(8, 0xf), COUNTERS(6, 0x7) } },
	{ "lunarlake", 6, 48, { COUNTERS(10, 0xf), COUNTERS(8, 0x77) } },
	{ "k10", 1, 48, { COUNTERS(4, 0) } },
	{ "zen2", 1, 48, { COUNTERS(6, 0) } },
	{ "zen4", 2, 48, { COUNTERS(6, 0) } },
};

static bool is(const char *model)
{
	const char *cpu = getenv("RIG_CPU");

	return cpu && !strncmp(cpu, model, strlen(model));
}

#define REQUIRE(condition)                                 \
	do {                                               \
		if (!(condition))                          \
			SKIP(return, "not on this model"); \
	} while (0)
#define REQUIRE_HYBRID() REQUIRE(rig_present() && query().out_nr_types == 2)

TEST(the_shape_is_found)
{
	const struct shape *shape = shapes;
	struct pmc_info info = query();

	REQUIRE_RIG();
	while (!is(shape->model))
		ASSERT_GT(shapes + ARRAY_SIZE(shapes), ++shape);
	EXPECT_EQ(shape->version, info.out_version);
	ASSERT_EQ(shape->counters[1] ? 2U : 1U, info.out_nr_types);
	for (unsigned int t = 0; t < info.out_nr_types; t++) {
		EXPECT_EQ(shape->counters[t], info.out_types[t].counters);
		EXPECT_EQ(shape->width, info.out_types[t].general_width);
	}
}

static __attribute__((noinline)) uint64_t count_leaps(int fd, uint64_t leap)
{
	uint64_t before = total(fd);

	ioctl(fd, PMC_IOC_START, 0);
	for (int i = 0; i < 10; i++) {
		rig_add_user_instructions(leap);
		spin(10000);
	}
	ioctl(fd, PMC_IOC_STOP, 0);
	return total(fd) - before;
}

/* The rig's CPU n is of type n. */
TEST(every_counter_counts_through_its_wraps)
{
	struct pmc_info info = query();
	int hold = lease_instructions(PMC_TARGET_THREAD, getppid(), 0);

	REQUIRE_RIG();
	for (unsigned int t = 0; t < info.out_nr_types; t++) {
		uint64_t left = info.out_types[t].counters &
				(PMC_ALL_GENERAL | PMC_FIXED(0));
		uint64_t leap = 1ULL << (info.out_types[t].general_width - 2);

		pin(0, (int)t);
		for (; left; left &= left - 1) {
			struct ask ask;
			int fd;

			ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
			ask_instructions_on(&ask, 0)->encoding[t].counters =
				left & -left;
			fd = ask_grant(&ask);
			EXPECT_EQ(10 * leap,
				  count_leaps(fd, leap) - count_leaps(fd, 0));
			EXPECT_EQ(0U, status_of(fd));
			close(fd);
		}
	}
	close(hold);
}

MODE_FIXTURE(mode);

TEST_F(mode, perf_counts_beside_a_lease_only_if_it_is_served)
{
	int fd = lease_self();
	struct ask ask;

	pin(0, 0);
	if (variant->serves) {
		EXPECT_TRUE(perf_works());
	} else {
		EXPECT_EQ(-EBUSY, perf_instructions());
	}
	EXPECT_EQ(0U, status_of(fd));
	close(fd);

	fd = perf_instructions();
	ASSERT_LE(0, fd);
	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&ask);
	EXPECT_EQ(-EBUSY, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_PERF, ask.req.out_reason);
	EXPECT_TRUE(perf_works());
	close(fd);
	close(ask_grant(&ask));
}

TEST(each_kind_of_core_counts_its_own_encoding)
{
	struct {
		struct pmc_row row;
		struct pmc_value values[3];
		struct pmc_spread spreads[3];
	} got;
	struct pmc_read_request req = read_request(PMC_READ_TOTAL, &got,
						   sizeof(got));
	struct ask ask;
	int fd;

	REQUIRE_HYBRID();
	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&ask);
	ask_instructions_on(&ask, PMC_ALL_GENERAL)->encoding[1].config = 0xc4;
	ask_instructions(&ask)->encoding[1].counters = 0;
	fd = ask_grant(&ask);
	for (int cpu = 0; cpu < 2; cpu++) {
		pin(0, cpu);
		count_loop(fd, L);
	}

	req.spread_size = sizeof(struct pmc_spread);
	ASSERT_EQ(0, call(fd, PMC_IOC_READ, &req));
	EXPECT_EQ(2 * L / 1000, got.values[0].count / 1000);
	EXPECT_EQ((L + L / 2) / 1000, got.values[1].count / 1000);
	EXPECT_EQ(L / 1000, got.values[2].count / 1000);
	EXPECT_EQ(got.row.time_enabled, got.values[1].time_running);
	EXPECT_GT(got.row.time_enabled, got.spreads[2].time_eligible);
	EXPECT_EQ(got.values[2].time_running, got.spreads[2].time_eligible);
	EXPECT_NE(NULL, strstr(proc_pmc(getpid()), "@coverage_ppm"));
}

TEST(a_page_shows_only_counters_that_every_core_has)
{
	const volatile struct pmc_page *page;
	pid_t reader = gettid(), mover;
	uint64_t last = 0;
	struct ask ask;
	int fd;

	REQUIRE_HYBRID();
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions(&ask)->encoding[0].counters =
		1ULL << (63 - __builtin_clzll(general_counters()));
	fd = ask_grant(&ask);
	EXPECT_EQ(NULL, map_page(fd));
	EXPECT_EQ(EOPNOTSUPP, errno);
	close(fd);

	/* Given the choice, the module keeps to those. */
	ask.events[0].encoding[0].counters |= PMC_GENERAL(5) | PMC_FIXED(3);
	fd = ask_grant(&ask);
	page = map_page(fd);
	ASSERT_NE(NULL, page);
	mover = spawn();
	for (int i = 0; !mover; i++) {
		pin(reader, i % 2);
		usleep(1000);
	}
	while (read_record(fd, PMC_READ_TOTAL).row.migrations < 50) {
		for (int i = 0; i < 2000; i++) {
			uint64_t count = page_count(page, 0);

			ASSERT_GT(100000U, count - (last ?: count));
			last = count;
		}
	}
	dismiss(mover);
}

/* Sixteen operations in each instruction: more than one counter can add. */
static __attribute__((noinline)) void do_flops(unsigned long flops)
{
	__asm__ volatile("vzeroall; 1: vfmadd231ps %%ymm1, %%ymm1, %%ymm0;"
			 "sub $16, %0; jnz 1b; vzeroupper"
			 : "+r"(flops)
			 :
			 : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
			   "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
			   "xmm12", "xmm13", "xmm14", "xmm15");
}

TEST(a_pair_is_made_and_unmade_between_tasks)
{
	pid_t others[2];
	struct rings rings;
	struct ask ask;
	int fds[2], nr = 0;

	REQUIRE(is("zen"));
	pin(0, 0);
	for (int i = 0; i < 2; i++) {
		others[i] = spawn_stranger(0);
		ask_init(&ask, PMC_TARGET_THREAD, others[i], PMC_LEASE_START);
		ask_instructions_on(&ask, PMC_GENERAL(i));
		fds[i] = ask_grant(&ask);
	}
	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	/* The period makes it wrap. */
	ask_event(&ask, "flops", FLOPS, PMC_ALL_GENERAL)->period = 800000;
	map_rings(&rings, ask_grant(&ask), 1);
	EXPECT_EQ(PMC_GENERAL(0) | PMC_GENERAL(1),
		  ask.req.out_holder.counters[0]);

	ASSERT_EQ(0, call(rings.fd, PMC_IOC_START, NULL));
	for (int i = 0; i < 20; i++) {
		do_flops(1600000);
		usleep(2000);
	}
	ASSERT_EQ(0, call(rings.fd, PMC_IOC_STOP, NULL));
	EXPECT_EQ(20 * 1600000U, total(rings.fd));
	EXPECT_EQ(0U, status_of(rings.fd) & PMC_STATUS_INEXACT);
	for (const struct pmc_sample *sample; (sample = next_entry(&rings));)
		nr += (int)(sample->period / 800000);
	EXPECT_EQ(40, nr);

	for (int i = 0; i < 2; i++) {
		EXPECT_GT(1ULL << 36, total(fds[i]) - 1);
		EXPECT_EQ(0U, status_of(fds[i]));
		dismiss(others[i]);
	}
}

TEST(events_that_are_not_a_cores_own_are_refused)
{
	struct ask ask;

	REQUIRE(is("k10") || is("zen"));
	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_event(&ask, "shared", is("k10") ? 0x4000000e0 : 0xf000000ff,
		  PMC_ALL_GENERAL);
	EXPECT_EQ(-EOPNOTSUPP, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_SHARED, ask.req.out_reason);
}

TEST(events_that_leak_to_the_sibling_need_the_parameter)
{
	char was[2] = { *read_text(PARAMETER("allow_ht_leak")) };
	struct ask ask;

	REQUIRE_RIG();
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_DRY_RUN);
	ask_instructions(&ask);
	ask_instructions_on(&ask, PMC_ALL_GENERAL);
	ASSERT_TRUE(write_text(PARAMETER("allow_ht_leak"), "N"));
	for (uint64_t event = 0xcf; event <= 0xd4; event++) {
		bool leaks = is("haswell") && event >= 0xd0 && event <= 0xd3;

		ask.events[1].encoding[0].config = 0x8100 | event;
		EXPECT_EQ(leaks, ask_try(&ask) == -EPERM);
		EXPECT_EQ(leaks ? PMC_REASON_HT_LEAK : 0, ask.req.out_reason);
		EXPECT_EQ(leaks, ask.req.out_index);
	}
	ASSERT_TRUE(write_text(PARAMETER("allow_ht_leak"), "Y"));
	ask.events[1].encoding[0].config = 0x81d0;
	EXPECT_LE(0, ask_try(&ask));
	write_text(PARAMETER("allow_ht_leak"), was);
}

/* What a dry run makes of raw event @config, with no side value. */
static int try_raw(uint64_t config, uint32_t *reason)
{
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_DRY_RUN);
	ask_event(&ask, "raw", config, PMC_ALL_GENERAL);
	fd = ask_try(&ask);
	*reason = ask.req.out_reason;
	return fd < 0 ? fd : close(fd);
}

/* The same code means something harmless on a core that is older still. */
TEST(offcore_events_are_refused_where_the_register_is_not_offered)
{
	uint32_t reason;

	if (!is("nehalem") && !is("core2") && !is("zen"))
		SKIP(return, "needs a model without side registers");
	EXPECT_EQ(is("nehalem") ? -EOPNOTSUPP : 0, try_raw(0x01b7, &reason));
	EXPECT_EQ(is("nehalem") ? PMC_REASON_SIDE : 0, reason);
}

TEST_HARNESS_MAIN
