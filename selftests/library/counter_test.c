// SPDX-License-Identifier: GPL-2.0
/*
 * libpmcdev's counters: sets, statistics, calibration, sums and thresholds.
 *
 * Everyday: skylake alderlake
 * Matrix: skylake zen2 alderlake
 */
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "lib/harness.h"
#include "lib/job.h"
#include "rig/known.h"

#define LOOP 1000000UL

/* A read that repeats because its thread was switched out. */
#define RETRY 200

static pmc_control_t ctl;
static pmc_counter_t work;
static pmc_t *pmc;

static void open_control(void)
{
	pmc = pmc_open(&ctl);
	if (!pmc || pmc_counter_init(&work, &ctl, 0))
		errx(1, "%s", pmc_error());
}

static void open_events(const char *events, uint32_t flags)
{
	pmc_control_init(&ctl);
	pmc_control_set_events(&ctl, events);
	pmc_control_set_flags(&ctl, flags);
	open_control();
}

static __attribute__((noinline)) int measure(pmc_counter_t *counter,
					     unsigned long instructions)
{
	pmc_t *handle = pmc;
	pmc_data_t t0, t1;

	pmc_read(handle, &t0);
	spin(instructions);
	pmc_read(handle, &t1);
	return pmc_accumulate(counter, &t0, &t1);
}

static __attribute__((noinline)) int measure_nothing(pmc_counter_t *counter)
{
	pmc_data_t t0, t1;

	pmc_read(pmc, &t0);
	pmc_read(pmc, &t1);
	return pmc_accumulate(counter, &t0, &t1);
}

static char *printed(const pmc_counter_t *counter, uint32_t format)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	MUST(!pmc_counter_print(counter, "a,\"b\"", out, format));
	fclose(out);
	return text;
}

#define EXPECT_NEAR(n, count) \
	EXPECT_BETWEEN(n, count, (n) + RETRY + allowance(n))

TEST(an_empty_interval_reads_0_once_calibrated)
{
	static const uint32_t flags[] = { 0, PMC_CONTROL_SERIALIZE,
					  PMC_CONTROL_IOCTL };
	static const char *const lists[] = {
		"instructions:u,branches:u",
		"instructions:u,branches:u,cycles:u,branch-misses:u",
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(flags); i++) {
		open_events(lists[i % 2], flags[i / 2]);
		for (int n = 0; n < 10; n++)
			ASSERT_EQ(0, measure_nothing(&work));
		ASSERT_EQ(0, pmc_calibrate(pmc, &work));
		/* Equal, and so neither too little nor too much. */
		EXPECT_EQ(pmc_counter_min(&work, 0),
			  pmc_counter_overhead(&work, 0));
		EXPECT_EQ(pmc_counter_min(&work, 1),
			  pmc_counter_overhead(&work, 1));
		EXPECT_LT(0U, pmc_counter_overhead(&work, 0));
		pmc_counter_reset(&work);
		for (int n = 0; n < 10; n++)
			ASSERT_EQ(0, measure_nothing(&work));
		EXPECT_EQ(0U, pmc_counter_min(&work, 0));
		pmc_close(pmc);
	}
}

TEST(statistics_survive_a_merge)
{
	pmc_counter_t other;

	open_events("instructions:u", PMC_CONTROL_SUBTRACT);
	other = work;
	EXPECT_EQ(PMC_UNKNOWN, pmc_counter_min(&work, 0));
	EXPECT_TRUE(isnan(pmc_counter_mean(&work, 0)));
	measure(&work, 2 * LOOP);
	EXPECT_TRUE(isnan(pmc_counter_deviation(&work, 0)));
	measure(&other, LOOP);
	measure(&other, 3 * LOOP);
	ASSERT_EQ(0, pmc_counter_merge(&work, &other));

	EXPECT_EQ(3U, pmc_counter_calls(&work));
	EXPECT_NEAR(6 * LOOP, pmc_count(&work, 0));
	EXPECT_NEAR(LOOP, pmc_counter_min(&work, 0));
	EXPECT_NEAR(3 * LOOP, pmc_counter_max(&work, 0));
	EXPECT_NEAR(2 * LOOP, (uint64_t)pmc_counter_mean(&work, 0));
	EXPECT_LT(fabs(pmc_counter_deviation(&work, 0) - LOOP), 1000);
	EXPECT_LT(pmc_counter_max(&work, PMC_TIME), pmc_counter_time(&work));

	open_events("branches:u", PMC_CONTROL_SUBTRACT);
	EXPECT_EQ(-EINVAL, pmc_counter_merge(&other, &work));
	EXPECT_EQ(2U, pmc_counter_calls(&other));
}

TEST(time_agrees_with_the_clock)
{
	pmc_data_t t0, t1;
	double around;

	open_events("instructions:u", 0);
	around = seconds();
	pmc_read(pmc, &t0);
	usleep(50000);
	pmc_read(pmc, &t1);
	around = seconds() - around;
	ASSERT_EQ(0, pmc_accumulate(&work, &t0, &t1));
	EXPECT_BETWEEN(49000000, pmc_counter_time(&work),
		       (uint64_t)(around * 1.02e9));
}

TEST(a_counter_prints_in_three_formats)
{
	char want[128], *text;

	pmc_control_init(&ctl);
	pmc_control_set(&ctl, "metrics", "ipc:u");
	open_control();
	measure(&work, LOOP);
	EXPECT_EQ(2U, pmc_counter_events(&work));

	text = printed(&work, PMC_FORMAT_JSON);
	sprintf(want,
		"{\"event\":\"instructions:u\",\"count\":%lu,\"coverage\":1,",
		pmc_count(&work, 0));
	EXPECT_HAS(text, want);
	EXPECT_HAS(text, "\"name\":\"a,\\\"b\\\"\",\"calls\":1,");
	EXPECT_HAS(text, "{\"metric\":\"ipc:u\",\"value\":");

	text = printed(&work, PMC_FORMAT_CSV | PMC_FORMAT_NO_HEADER);
	sprintf(want, "instructions:u,,%lu,,1,user,exact,",
		pmc_count(&work, 0));
	EXPECT_EQ(text, strstr(text, want));
	EXPECT_HAS(text, ",\"a,\"\"b\"\"\",counter,1,");
	EXPECT_HAS(printed(&work, PMC_FORMAT_CSV), "event,metric,count,");
	EXPECT_HAS(printed(&work, PMC_FORMAT_TEXT), " 1,000,");
	EXPECT_EQ(-EINVAL, pmc_counter_print(&work, "", stdout, 7));
}

TEST(a_metric_needs_its_events_in_the_same_mode)
{
	double value;

	open_events("instructions:u,cycles:u", 0);
	EXPECT_EQ(-EDOM, pmc_counter_metric(&work, "ipc:u", &value));
	measure(&work, LOOP);
	ASSERT_EQ(0, pmc_counter_metric(&work, "ipc:u", &value));
	EXPECT_TRUE(value ==
		    (double)pmc_count(&work, 0) / (double)pmc_count(&work, 1));

	EXPECT_EQ(-ENODATA, pmc_counter_metric(&work, "ipc:k", &value));
	EXPECT_HAS(pmc_error(), ":u or :k");
	EXPECT_TRUE(isnan(value));
}

TEST(a_label_does_not_hide_the_mode_that_was_asked_for)
{
	static const char *const lists[] = { "instructions/name=work/uk",
					     "instructions/name=work/k" };

	become(NOBODY);
	for (int i = 0; i < 2; i++) {
		pmc_control_init(&ctl);
		ASSERT_EQ(0, pmc_control_set_events(&ctl, lists[i]));
		EXPECT_EQ(NULL, pmc_open(&ctl));
		EXPECT_HAS(pmc_error(),
			   "'work' counts kernel mode, which needs");
	}
}

TEST(reports_go_to_the_output_of_the_control)
{
	char path[] = "/tmp/counter-XXXXXX.csv";
	const char *text;

	ASSERT_EQ(0, close(mkstemps(path, strlen(".csv"))));
	pmc_control_init(&ctl);
	ASSERT_EQ(0, pmc_control_set(&ctl, "output", path));
	EXPECT_TRUE(pmc_control_is_default(&ctl));
	pmc_control_set_events(&ctl, "instructions:u");
	EXPECT_FALSE(pmc_control_is_default(&ctl));
	open_control();
	measure(&work, LOOP);

	ASSERT_EQ(0, pmc_counter_report(&work, "first", &ctl));
	ASSERT_EQ(0, pmc_counter_report(&work, "second", &ctl));
	text = read_text(path);
	unlink(path);
	EXPECT_EQ(text, strstr(text, "event,metric,count,"));
	EXPECT_EQ(NULL, strstr(text + 1, "event,metric,count,"));
	EXPECT_HAS(text, ",first,counter,1,");
	EXPECT_HAS(text, ",second,counter,1,");
}

TEST(a_lack_of_descriptors_has_a_remedy)
{
	struct rlimit none = { 0 };

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &none));
	EXPECT_EQ(-EMFILE, pmc_device_open());
	EXPECT_HAS(pmc_error(), "raise 'ulimit -n'");
}

static void *measure_branches(void *counter)
{
	MUST(!measure(counter, LOOP));
	return NULL;
}

TEST(sets_take_turns_on_more_events_than_counters)
{
	static const char set[] = "branches:u,branches:u,branches:u,branches:u";
	pmc_counter_t sets[3];
	pthread_t thread;
	char list[256];

	sprintf(list, "instructions:u;%s;%s", set, set);
	for (int by_ioctl = 0; by_ioctl < 2; by_ioctl++) {
		open_events(list, PMC_CONTROL_SUBTRACT |
					  (by_ioctl ? PMC_CONTROL_IOCTL : 0));
		ASSERT_EQ(3U, pmc_control_sets(&ctl));
		for (int i = 0; i < 3; i++)
			ASSERT_EQ(0, pmc_counter_init(&sets[i], &ctl, i));
		for (int i = 0; i < 6; i++) {
			ASSERT_EQ(0, pmc_select(pmc, &sets[i % 3]));
			ASSERT_EQ(0, measure(&sets[i % 3], LOOP));
		}
		pthread_create(&thread, NULL, measure_branches, &sets[2]);
		pthread_join(thread, NULL);
		EXPECT_NEAR(2 * LOOP, pmc_count(&sets[0], 0));
		EXPECT_NEAR(LOOP, pmc_count(&sets[1], 3));
		EXPECT_NEAR(3 * LOOP / 2, pmc_count(&sets[2], 0));
		EXPECT_EQ(0U, pmc_counter_status(&sets[2]));
		pmc_close(pmc);
	}
}

TEST(an_interval_across_a_selection_is_refused)
{
	pmc_data_t t0, t1, t2;
	pmc_counter_t second;

	open_events("instructions:u;branches:u", 0);
	pmc_counter_init(&second, &ctl, 1);
	pmc_read(pmc, &t0);
	ASSERT_EQ(0, pmc_select(pmc, &second));
	pmc_read(pmc, &t1);
	ASSERT_EQ(0, pmc_select(pmc, &work));
	pmc_read(pmc, &t2);
	EXPECT_EQ(-EINVAL, pmc_accumulate(&second, &t0, &t1));
	EXPECT_EQ(-EINVAL, pmc_accumulate(&work, &t0, &t2));
	EXPECT_HAS(pmc_error(), "the event set changed");
	EXPECT_EQ(-EINVAL, measure(&second, LOOP));
	EXPECT_EQ(0U, pmc_count(&work, 0) + pmc_count(&second, 0));
	EXPECT_EQ(PMC_STATUS_INCOMPLETE, pmc_counter_status(&work));
}

TEST(a_sum_of_events_is_one_count)
{
	/* Intel's four general counters hold the terms of one precision. */
	bool intel = __builtin_cpu_is("intel");
	pmc_counter_t region;
	pmc_data_t t0, t1;

	REQUIRE_RIG();
	pin(0, 0);
	open_events(intel ? "flops-dp:u,instructions:u" :
			    "flops:u,instructions:u",
		    0);
	ASSERT_EQ(0, pmc_region_init(&ctl));
	pmc_region_begin("flops");
	pmc_read(pmc, &t0);
	known_flops(1000);
	pmc_read(pmc, &t1);
	pmc_region_end("flops");
	ASSERT_EQ(0, pmc_accumulate(&work, &t0, &t1));
	ASSERT_EQ(0, pmc_region_read("flops", 0, &region));
	EXPECT_EQ(2U, pmc_counter_events(&work));
	EXPECT_EQ(intel ? 3000U : 8000U, pmc_count(&work, 0));
	EXPECT_EQ(pmc_count(&work, 0), pmc_count(&region, 0));
}

TEST(time_on_a_core_without_the_event_is_marked)
{
	pmc_counter_t region;

	if (strcmp(getenv("RIG_CPU") ?: "", "alderlake") != 0)
		SKIP(return, "needs the rig's alderlake");
	pin(0, 0);
	open_events("cpu_core/instructions/u", 0);
	ASSERT_EQ(0, pmc_region_init(&ctl));
	for (int cpu = 0; cpu < 2; cpu++) {
		uint32_t status = cpu ? PMC_STATUS_PARTIAL : 0;

		pin(0, cpu);
		pmc_region_begin("loop");
		ASSERT_EQ(0, measure(&work, LOOP));
		pmc_region_end("loop");
		ASSERT_EQ(0, pmc_region_read("loop", 0, &region));
		EXPECT_EQ(status, pmc_counter_status(&work));
		EXPECT_EQ(status, pmc_counter_status(&region));
		EXPECT_BETWEEN(LOOP, pmc_count(&work, 0), LOOP + 1000);
	}
}

TEST(thresholds_make_the_descriptor_readable)
{
	struct pollfd ready = { .events = POLLIN };
	int64_t passed = 0;

	open_events("instructions:u", 0);
	EXPECT_EQ(-EINVAL, pmc_threshold_wait(pmc, 0));
	pmc_close(pmc);
	EXPECT_EQ(-ENOENT, pmc_control_set_threshold(&ctl, 1, LOOP));
	ASSERT_EQ(0, pmc_control_set_threshold(&ctl, 0, 4 * LOOP));
	open_control();
	ready.fd = pmc_fd(pmc);
	EXPECT_EQ(0, poll(&ready, 1, 0));
	EXPECT_EQ(0, pmc_threshold_wait(pmc, 0));

	ASSERT_EQ(0, measure(&work, 14 * LOOP));
	EXPECT_EQ(1, poll(&ready, 1, 10000));
	while (passed >= 0 && passed < 3)
		passed += pmc_threshold_wait(pmc, 10000) ?: -100;
	EXPECT_EQ(3, passed);
	EXPECT_EQ(0, pmc_threshold_wait(pmc, 0));
	EXPECT_NEAR(14 * LOOP, pmc_count(&work, 0));
}

TEST_HARNESS_MAIN
