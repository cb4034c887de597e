/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tests of a machine that cannot count. The including file defines the
 * CAUSE and REMEDY that users must be told, doctor's FINDING, and pmc_open()'s
 * ERROR and the LIBRARY_CAUSE that it gives, which may go less deep.
 */
#ifndef SELFTESTS_UNAVAILABLE_H
#define SELFTESTS_UNAVAILABLE_H

#include <errno.h>

#include "harness.h"
#include "job.h"

/* NULL if this is such a machine. */
static const char *why_not_here(void);

TEST(each_command_says_why_in_one_line)
{
	if (why_not_here())
		SKIP(return, "%s", why_not_here());
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev stat echo ran");
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev stat -a -e task-clock echo ran");
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev info");
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev list");
	EXPECT_REFUSED(CAUSE, "'pmcdev doctor'", "pmcdev list");
}

TEST(doctor_fails_with_the_same_cause)
{
	struct job job;

	if (why_not_here())
		SKIP(return, "%s", why_not_here());
	ASSERT_RUNS(1, &job, "pmcdev doctor");
	EXPECT_HAS(job.out, CAUSE);
	EXPECT_HAS(job.out, "finding: " FINDING "\n");
	EXPECT_HAS(job.out, REMEDY);
	EXPECT_HAS(job.out, "not checked  exactness");
}

TEST(a_program_that_checks_nothing_runs_on)
{
	pmc_counter_t work;
	pmc_control_t ctl;
	pmc_data_t t0, t1;
	pmc_t *pmc;

	if (why_not_here())
		SKIP(return, "%s", why_not_here());
	pmc_control_init(&ctl);
	pmc = pmc_open(&ctl);
	EXPECT_EQ(ERROR, errno);
	ASSERT_EQ(NULL, pmc);
	pmc_counter_init(&work, &ctl, 0);
	EXPECT_EQ(-EBADF, pmc_select(pmc, &work));
	EXPECT_EQ(-EBADF, pmc_read(pmc, &t0));
	EXPECT_EQ(-EBADF, pmc_read(pmc, &t1));
	EXPECT_EQ(-EINVAL, pmc_accumulate(&work, &t0, &t1));
	EXPECT_EQ(0U, pmc_count(&work, 0));
	EXPECT_STREQ("incomplete", pmc_status_name(pmc_counter_status(&work)));
	EXPECT_EQ(0, pmc_close(pmc));
	EXPECT_HAS(pmc_error(), LIBRARY_CAUSE);
}

#endif /* SELFTESTS_UNAVAILABLE_H */
