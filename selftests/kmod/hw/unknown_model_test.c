// SPDX-License-Identifier: GPL-2.0
/*
 * An Intel model that the module has never heard of.
 *
 * Everyday: skylake --cpuid-0xa 0x07300605,0,0x7,0x8603 --family-model 6,0xfe
 */
#include "lib/harness.h"
#include "lib/lease.h"

TEST(events_that_may_need_a_side_register_are_refused)
{
	static const uint16_t events[] = { 0x01b7, 0x01bb, 0x012a, 0x082a,
					   0x03c6, 0x01cd, 0x05d0, 0x01d6 };

	for (size_t i = 0; i < LENGTH(events); i++) {
		struct ask ask;

		ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_DRY_RUN);
		ask_event(&ask, "raw", events[i], PMC_ALL_GENERAL);
		EXPECT_EQ(-EOPNOTSUPP, ask_try(&ask))
		TH_LOG("event %#x", events[i]);
		EXPECT_EQ(PMC_REASON_SIDE, ask.req.out_reason);
	}
}

TEST(other_events_count)
{
	int fd = lease_instructions(PMC_TARGET_THREAD, 0, 0);

	EXPECT_EQ(count_loop(fd, 1000) + 1000, count_loop(fd, 2000));
}

TEST_HARNESS_MAIN
