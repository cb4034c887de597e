// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU as a hypervisor may provide it: with counters that ignore writes or
 * fault on rdpmc. Alder Lake's are the two that its CPUID leaves out.
 *
 * Everyday: zen4 --amd-masks-lvtpc --deaf-counter 1 --no-rdpmc 3
 * Everyday: lunarlake@6.1 --tracers --repeat-nmis --deaf-counter 2 --no-rdpmc 3
 * Matrix: alderlake --deaf-counter 7 --no-rdpmc 6
 * Matrix: skylake@5.10 --no-rdpmc all
 */
#include "lib/harness.h"
#include "lib/lease.h"

static uint64_t flawed(void)
{
	return strtoull(getenv("RIG_DEAF_COUNTERS") ?: "0", NULL, 10) |
	       strtoull(getenv("RIG_NO_RDPMC") ?: "0", NULL, 10);
}

#define REQUIRE_SOME_COUNTERS()                                   \
	do {                                                      \
		if (flawed() == UINT64_MAX)                       \
			SKIP(return, "needs counters that work"); \
	} while (0)

TEST(only_counters_that_work_are_offered)
{
	struct pmc_info info = query();
	struct ask ask;

	ASSERT_NE(0U, flawed());
	for (unsigned int t = 0; t < info.out_nr_types; t++)
		EXPECT_EQ(0U, info.out_types[t].counters & flawed());
	EXPECT_EQ(0, system("dmesg | grep -q 'pmcdev: .* do not work'"));

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, flawed() & PMC_ALL_GENERAL);
	EXPECT_EQ(flawed() == UINT64_MAX ? -ENODEV : -ENOSPC, ask_try(&ask));
}

TEST(all_the_others_count)
{
	uint64_t general;

	REQUIRE_SOME_COUNTERS();
	pin(0, 0);
	general = general_counters();
	/* There is no other hole. */
	EXPECT_EQ(0U, (general | flawed()) & ((general | flawed()) + 1));
	for (; general; general &= general - 1) {
		struct ask ask;
		int fd;

		ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
		ask_instructions_on(&ask, general & -general);
		/* The other kind of core may have fewer. */
		ask.events[0].encoding[1].counters = PMC_ALL_GENERAL;
		fd = ask_grant(&ask);
		EXPECT_EQ(count_loop(fd, 1000) + 1000, count_loop(fd, 2000));
		EXPECT_EQ(0U, status_of(fd));
		close(fd);
	}
}

/* As after a move to another host. */
TEST(a_counter_that_faults_later_disturbs_its_lease)
{
	struct ask ask;
	int fd;

	REQUIRE_SOME_COUNTERS();
	pin(0, 0);
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_GENERAL(0));
	fd = ask_grant(&ask);
	EXPECT_EQ(0U, read_record(fd, PMC_READ_THREAD).row.status);

	rig_refuse_rdpmc(PMC_GENERAL(0));
	EXPECT_EQ(PMC_STATUS_DISTURBED,
		  read_record(fd, PMC_READ_THREAD).row.status);
	usleep(10000);
	rig_refuse_rdpmc(0);
	EXPECT_EQ(PMC_STATUS_DISTURBED, status_of(fd));
}

TEST_HARNESS_MAIN
