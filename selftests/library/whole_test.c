// SPDX-License-Identifier: GPL-2.0
/* Regions of the whole process. */
#include <pthread.h>

#include <pmcdev.h>

#include "lib/common.h"
#include "lib/harness.h"

#define STEP 2000000UL
/* The library's own work in a mark, and that of starting a thread. */
#define SPARE 100000UL

FIXTURE(whole){};
FIXTURE_SETUP(whole)
{
	setenv("PMC_EVENTS", "instructions:u", 1);
	ASSERT_EQ(0, pmc_region_init(NULL));
}
FIXTURE_TEARDOWN(whole)
{
}

static pmc_counter_t read_region(const char *name, uint32_t flags)
{
	pmc_counter_t counter;

	MUST(!pmc_region_read(name, flags, &counter));
	return counter;
}

#define EXPECT_STEPS(steps, calls, name, flags)                            \
	do {                                                               \
		pmc_counter_t counter = read_region(name, flags);          \
                                                                           \
		EXPECT_EQ(0U, pmc_counter_status(&counter));               \
		EXPECT_EQ((uint64_t)(calls), pmc_counter_calls(&counter)); \
		EXPECT_LE((steps) * STEP, pmc_count(&counter, 0));         \
		EXPECT_GT((steps) * STEP + SPARE, pmc_count(&counter, 0)); \
	} while (0)

static void *work(void *name_to_end)
{
	spin(STEP);
	if (name_to_end)
		MUST(!pmc_region_end_all(name_to_end));
	return NULL;
}

static void *rest(void *unused)
{
	return unused;
}

static void in_thread(void *(*run)(void *), const char *argument)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, run, (void *)argument));
	MUST(!pthread_join(thread, NULL));
}

/* Returns the report, which lasts until the next call. */
static const char *report(uint32_t format)
{
	static char *text;
	size_t size;
	FILE *out;

	free(text);
	out = open_memstream(&text, &size);
	MUST(out && !pmc_region_print(out, format) && !fclose(out));
	return text;
}

TEST_F(whole, threads_that_come_and_go_are_counted)
{
	in_thread(work, NULL);
	ASSERT_EQ(0, pmc_region_begin_all("loop"));
	work(NULL);
	in_thread(work, NULL);
	in_thread(work, "loop");
	in_thread(work, NULL);
	EXPECT_STEPS(3, 1, "loop", 0);
	EXPECT_STEPS(3, 1, "loop", PMC_REGION_ALL_THREADS);
	EXPECT_NE(NULL, strstr(report(PMC_FORMAT_TEXT),
			       "whole-process region 'loop', thread 2\n"));
	EXPECT_EQ(NULL, strstr(report(PMC_FORMAT_TEXT), "other threads"));
}

TEST_F(whole, they_may_overlap_and_recur)
{
	ASSERT_EQ(0, pmc_region_begin_all("a"));
	work(NULL);
	ASSERT_EQ(0, pmc_region_begin_all("a"));
	ASSERT_EQ(0, pmc_region_begin_all("b"));
	work(NULL);
	ASSERT_EQ(0, pmc_region_end_all("a"));
	work(NULL);
	ASSERT_EQ(0, pmc_region_end_all("a"));
	work(NULL);
	ASSERT_EQ(0, pmc_region_end_all("b"));
	EXPECT_STEPS(3, 2, "a", 0);
	EXPECT_STEPS(1, 2, "a", PMC_REGION_EXCLUSIVE);
	EXPECT_STEPS(3, 1, "b", PMC_REGION_EXCLUSIVE);
}

TEST_F(whole, threads_past_the_queue_are_in_the_sum_and_among_the_others)
{
	pmc_counter_t counter;

	ASSERT_EQ(0, pmc_region_begin_all("churn"));
	for (int i = 0; i < 260; i++)
		in_thread(rest, NULL);
	in_thread(work, NULL);
	ASSERT_EQ(0, pmc_region_end_all("churn"));
	counter = read_region("churn", 0);
	EXPECT_EQ(0U, pmc_counter_status(&counter));
	EXPECT_LT(STEP, pmc_count(&counter, 0));
	EXPECT_NE(NULL, strstr(report(PMC_FORMAT_TEXT), "other threads"));
}

TEST_F(whole, a_reset_needs_it_closed)
{
	ASSERT_EQ(0, pmc_region_begin_all("loop"));
	work(NULL);
	EXPECT_EQ(-EBUSY, pmc_region_reset("loop"));
	EXPECT_NE(NULL, strstr(report(PMC_FORMAT_TEXT), "1 call never ended"));
	ASSERT_EQ(0, pmc_region_end_all("loop"));
	EXPECT_EQ(0, pmc_region_reset("loop"));
	EXPECT_STEPS(0, 0, "loop", 0);
	EXPECT_EQ(NULL, strstr(report(PMC_FORMAT_JSON), "loop"));
}

TEST_F(whole, a_child_starts_afresh)
{
	pid_t pid;

	ASSERT_EQ(0, pmc_region_begin_all("loop"));
	work(NULL);
	pid = spawn();
	if (!pid) {
		pmc_counter_t counter;

		MUST(pmc_region_end_all("loop") == -EINVAL);
		MUST(!pmc_region_begin_all("loop"));
		work("loop");
		counter = read_region("loop", 0);
		_exit(pmc_count(&counter, 0) / STEP != 1);
	}
	EXPECT_EQ(0, reap(pid));
	ASSERT_EQ(0, pmc_region_end_all("loop"));
	EXPECT_STEPS(1, 1, "loop", 0);
}

TEST_F(whole, misuse_is_refused_and_noted)
{
	char name[16];

	EXPECT_EQ(-EINVAL, pmc_region_begin_all(NULL));
	EXPECT_EQ(-EINVAL, pmc_region_end_all(NULL));
	ASSERT_EQ(0, pmc_region_begin("plain"));
	EXPECT_EQ(-EINVAL, pmc_region_end_all("plain"));
	for (int i = 0; i <= PMC_REGION_OPEN_ALL_MAX; i++) {
		snprintf(name, sizeof(name), "%d", i);
		EXPECT_EQ(i < PMC_REGION_OPEN_ALL_MAX ? 0 : -E2BIG,
			  pmc_region_begin_all(name));
	}
	EXPECT_NE(NULL,
		  strstr(report(PMC_FORMAT_TEXT), "4 of the calls failed"));
}

TEST_HARNESS_MAIN
