// SPDX-License-Identifier: GPL-2.0
/*
 * Plans: how lists become sets, and records become results.
 *
 * Everyday: skylake
 * Matrix: skylake
 */
#include <pmcdev/plan.h>

#include "lib/harness.h"
#include "lib/job.h"

#define FOUR "branches,branches,branches,branches"
#define ABSENT "stalled-cycles-backend"

FIXTURE(plan)
{
	pmc_plan_t *plan;
	struct pmc_lease_request request;
	int fd;
};

FIXTURE_SETUP(plan)
{
	struct pmc_info info = { .size = sizeof(info) };

	self->fd = pmc_device_open();
	ASSERT_EQ(0, pmc_device_info(self->fd, &info));
	if (info.out_types[0].counters != (0xf | 7 * PMC_FIXED(0)))
		SKIP(return, "needs four general counters and three fixed");
	self->plan = pmc_plan_new(&info);
	ASSERT_NE(NULL, self->plan);
	self->request = (struct pmc_lease_request){
		.size = sizeof(self->request), .flags = PMC_LEASE_DRY_RUN
	};
}

FIXTURE_TEARDOWN(plan)
{
	pmc_plan_free(self->plan);
	close(self->fd);
}

#define ADD(list, flags) \
	ASSERT_EQ(0, pmc_plan_add_events(self->plan, list, flags))
#define ADD_METRICS(list) \
	ASSERT_EQ(0, pmc_plan_add_metrics(self->plan, list, 0))
#define TAKE(flags) pmc_plan_take(self->plan, self->fd, &self->request, flags)

/* A character for each item: its set, '*' for every set, or '-' for none. */
static const char *sets_of(const pmc_plan_t *plan)
{
	static char text[PMC_MAX_EVENTS];
	unsigned int i;

	for (i = 0; i < pmc_plan_items(plan); i++) {
		uint32_t set = pmc_plan_set(plan, i);

		text[i] =
			"0123456789-*"[set < 10 ? set :
						  10 + (set == PMC_SET_EVERY)];
	}
	text[i] = '\0';
	return text;
}

TEST_F(plan, a_bad_list_changes_nothing)
{
	static const char *const bad[] = {
		"cycles,{branches",   "cycles,branches}", "{cycles,{branches}}",
		"cycles,{}",	      "{cycles,}",	  "{cycles}u",
		"{cycles}{branches}", "cycles,",
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, pmc_plan_add_events(self->plan, bad[i], 0))
		TH_LOG("%s", bad[i]);
	}
	EXPECT_EQ(-ENOENT, pmc_plan_add_events(self->plan, "cycles,x",
					       PMC_PLAN_OPTIONAL));
	EXPECT_EQ(-EOPNOTSUPP,
		  pmc_plan_add_events(self->plan, "cycles," ABSENT, 0));
	EXPECT_EQ(0, pmc_plan_items(self->plan));
	EXPECT_EQ(-EOPNOTSUPP, TAKE(0));

	ADD(" { cycles , cpu/event=0xc0,umask=0/ }:u , branches," ABSENT,
	    PMC_PLAN_OPTIONAL);
	ASSERT_EQ(3, pmc_plan_items(self->plan));
	EXPECT_STREQ("cycles:u", pmc_plan_name(self->plan, 0));
	EXPECT_EQ(PMC_EVENT_USER, pmc_plan_mode(self->plan, 1));
	EXPECT_STREQ("branches", pmc_plan_name(self->plan, 2));
}

TEST_F(plan, one_set_is_granted_shrunk_or_refused)
{
	ADD(FOUR ",branch-misses,cycles", 0);
	EXPECT_EQ(-ENOSPC, TAKE(0));
	EXPECT_HAS(pmc_error(), "'branch-misses'");
	ASSERT_EQ(0, TAKE(PMC_PLAN_SHRINK));
	EXPECT_STREQ("0000-0", sets_of(self->plan));
	EXPECT_HAS(pmc_plan_notice(self->plan), "counter: branch-misses;");
	EXPECT_EQ(4, pmc_plan_index(self->plan, 5, 0));
	EXPECT_EQ(5, self->request.nr_events);
}

TEST_F(plan, events_only_count)
{
	ADD("branches/period=5/u,branches/freq=9000/u", 0);
	ASSERT_EQ(0, TAKE(0));
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(0, pmc_plan_event(self->plan, i)->period);
		EXPECT_EQ(PMC_EVENT_USER, pmc_plan_event(self->plan, i)->flags);
	}
}

TEST_F(plan, sets_are_few_and_fixed_counters_run_throughout)
{
	ADD("branches,cycles,branches,{branches,branches,branches},instructions,{branches,branches},branches",
	    0);
	self->request.flags = 0;
	ASSERT_EQ(0, TAKE(PMC_PLAN_ROTATE));
	EXPECT_STREQ("0*1000*111", sets_of(self->plan));
	EXPECT_EQ(PMC_LEASE_ROTATE, self->request.out_holder.flags);
	EXPECT_EQ(NULL, pmc_plan_notice(self->plan));
}

TEST_F(plan, only_free_counters_are_used_and_no_more_than_the_limit)
{
	struct job holder;

	ADD(FOUR, 0);
	job_start(&holder, "pmcdev stat -a -e branches workload ready wait");
	ASSERT_TRUE(job_ready(&holder));
	EXPECT_EQ(-EBUSY, TAKE(0));
	ASSERT_EQ(0, TAKE(PMC_PLAN_SELECT));
	EXPECT_STREQ("0001", sets_of(self->plan));
	ASSERT_FINISHES(0, &holder);

	ASSERT_EQ(0, pmc_plan_limit(self->plan, 2));
	EXPECT_EQ(-ENOSPC, TAKE(0));
	ASSERT_EQ(0, TAKE(PMC_PLAN_SELECT));
	EXPECT_STREQ("0011", sets_of(self->plan));
}

TEST_F(plan, own_sets_stay_as_given)
{
	ADD("cycles,branches", PMC_PLAN_OWN_SET);
	ADD(ABSENT, PMC_PLAN_OWN_SET | PMC_PLAN_KEEP_ABSENT);
	ADD("cycles", PMC_PLAN_OWN_SET);
	ASSERT_EQ(0, pmc_plan_add_metrics(self->plan, "ipc", PMC_PLAN_JOIN));
	EXPECT_EQ(-EINVAL, TAKE(0));
	ASSERT_EQ(0, TAKE(PMC_PLAN_SELECT));
	EXPECT_STREQ("00-11", sets_of(self->plan));
	EXPECT_EQ(4, pmc_plan_events(self->plan));
	EXPECT_HAS(pmc_plan_why(self->plan, 2), ABSENT);
}

TEST_F(plan, a_metric_has_all_its_events_in_its_set)
{
	ADD("instructions,branch-misses," FOUR, 0);
	ADD_METRICS("branch-mpki");
	ASSERT_EQ(0, TAKE(PMC_PLAN_ROTATE));
	EXPECT_STREQ("*000110", sets_of(self->plan));
	/* It shares the misses, and has instructions of its own. */
	EXPECT_EQ(7, pmc_plan_events(self->plan));
	for (int term = 0; term < 2; term++)
		EXPECT_EQ(0, pmc_plan_event(self->plan,
					    pmc_plan_index(self->plan, 6, term))
				     ->set);

	ASSERT_EQ(0, pmc_plan_limit(self->plan, 1));
	ASSERT_EQ(0, TAKE(PMC_PLAN_ROTATE));
	EXPECT_EQ(6, pmc_plan_events(self->plan));
}

TEST_F(plan, a_metric_that_no_set_holds_is_spread_and_says_so)
{
	ADD_METRICS("branch-miss-ratio");
	ASSERT_EQ(0, pmc_plan_limit(self->plan, 1));
	ASSERT_EQ(0, TAKE(PMC_PLAN_ROTATE));
	EXPECT_EQ(2, pmc_plan_sets(self->plan));
	EXPECT_HAS(pmc_plan_notice(self->plan), "of branch-miss-ratio at once");
}

TEST_F(plan, results_are_scaled_and_a_ratio_over_zero_is_absent)
{
	struct pmc_result result = { .size = sizeof(result) };
	const struct pmc_row row = { .time_enabled = 100 };
	struct pmc_value values[] = { { 250000, 25 }, { 125000, 25 } };
	const struct pmc_spread spreads[] = { { .time_eligible = 100 },
					      { .time_eligible = 100 } };

	ADD("instructions:u,cycles:u", 0);
	ADD_METRICS("ipc:u");
	ASSERT_EQ(0, TAKE(0));
	ASSERT_EQ(2, pmc_plan_events(self->plan));
	ASSERT_EQ(0, pmc_plan_result(self->plan, 0, &row, values, spreads,
				     &result));
	EXPECT_EQ(1000000, result.estimate);
	EXPECT_EQ(PMC_EVENT_USER, result.mode);
	ASSERT_EQ(0, pmc_plan_result(self->plan, 2, &row, values, spreads,
				     &result));
	EXPECT_TRUE(result.value == 2 && result.coverage == 0.25);
	EXPECT_EQ(PMC_RESULT_ESTIMATED, result.status);

	values[1].count = 0;
	ASSERT_EQ(0, pmc_plan_result(self->plan, 2, &row, values, spreads,
				     &result));
	EXPECT_EQ(0, result.flags);
	EXPECT_EQ(-EINVAL, pmc_plan_result(self->plan, 3, &row, values, spreads,
					   &result));
}

TEST_HARNESS_MAIN
