// SPDX-License-Identifier: GPL-2.0
/* For a virtual machine without a PMU, with the module loaded or not. */
#include <errno.h>

#include "kselftest_harness.h"

#include "job.h"

#define CAUSE "no PMU"
#define REMEDY "virtual PMU"

/* The kernel's own driver has looked for one. */
static bool has_pmu(void)
{
	return !access("/sys/bus/event_source/devices/cpu", F_OK) ||
	       !access("/sys/bus/event_source/devices/cpu_core", F_OK);
}

TEST(each_command_says_why_in_one_line)
{
	if (has_pmu())
		SKIP(return, "this machine has a PMU");
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev stat echo ran");
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev stat -a -e task-clock echo ran");
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev info");
}

TEST(a_program_that_checks_nothing_runs_on)
{
	pmc_counter_t work;
	pmc_control_t ctl;
	pmc_data_t t0, t1;
	pmc_t *pmc;

	if (has_pmu())
		SKIP(return, "this machine has a PMU");
	pmc_control_init(&ctl);
	pmc = pmc_open(&ctl);
	EXPECT_EQ(ENODEV, errno);
	ASSERT_EQ(NULL, pmc);
	pmc_counter_init(&work, &ctl, 0);
	EXPECT_EQ(-EBADF, pmc_select(pmc, &work));
	EXPECT_EQ(-EBADF, pmc_read(pmc, &t0));
	EXPECT_EQ(-EBADF, pmc_read(pmc, &t1));
	EXPECT_EQ(-EINVAL, pmc_accumulate(&work, &t0, &t1));
	EXPECT_EQ(0U, pmc_count(&work, 0));
	EXPECT_STREQ("incomplete", pmc_status_name(pmc_counter_status(&work)));
	EXPECT_EQ(0, pmc_close(pmc));
	EXPECT_HAS(pmc_error(), CAUSE);
}

TEST_HARNESS_MAIN
