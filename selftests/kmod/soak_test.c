// SPDX-License-Identifier: GPL-2.0
/*
 * Short runs of the fuzzer and the storm; `make soak` has the long ones.
 *
 * Everyday: skylake
 */
#include "soak/brief.h"

TEST_F_TIMEOUT(brief, fuzzing_finds_no_fault, BRIEF_TIMEOUT)
{
	EXPECT_EQ(0, run_briefly("fuzz --seconds 0 --no-reload"));
}

TEST_F_TIMEOUT(brief, nor_in_32_bits, BRIEF_TIMEOUT)
{
	EXPECT_EQ(0, run_briefly("fuzz32 --seconds 0 --no-reload"));
}

/* Last, so that its unloading also finds what the fuzzer has left behind. */
TEST_F_TIMEOUT(brief, a_storm_leaves_every_count_exact, BRIEF_TIMEOUT)
{
	EXPECT_EQ(0, run_briefly("storm --seconds 0"));
}

TEST_HARNESS_MAIN
