// SPDX-License-Identifier: GPL-2.0
/* For a machine that has a PMU, before the module is loaded. */
#include <errno.h>

#include "kselftest_harness.h"

#include "job.h"

#define CAUSE "module is not loaded"
#define REMEDY "modprobe pmcdev"

TEST(each_command_says_why_in_one_line)
{
	if (!access(PMC_DEVICE, F_OK))
		SKIP(return, "the module is loaded");
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev stat echo ran");
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev stat -a -e task-clock echo ran");
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev info");
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev monitor");
}

TEST(a_program_that_checks_nothing_runs_on)
{
	pmc_counter_t work;
	pmc_control_t ctl;
	pmc_data_t t0, t1;
	pmc_t *pmc;

	if (!access(PMC_DEVICE, F_OK))
		SKIP(return, "the module is loaded");
	pmc_control_init(&ctl);
	pmc = pmc_open(&ctl);
	EXPECT_EQ(ENOENT, errno);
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
