// SPDX-License-Identifier: GPL-2.0
/* Needs --firmware-counter; the rig fails the run if that one is touched. */
#include "lib/harness.h"
#include "lib/lease.h"

TEST(the_firmware_keeps_its_counter)
{
	const char *held = getenv("RIG_FIRMWARE_COUNTER");
	uint32_t number, msr;
	uint64_t before;
	struct ask ask;
	int fd;

	if (!held)
		SKIP(return, "needs the rig's --firmware-counter");
	number = (uint32_t)atoi(held);
	msr = is_intel() ? 0xc1 + number : 0xc0010201 + 2 * number;

	pin(0, 0);
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_WHOLE_PMU);
	ask_instructions(&ask);
	fd = ask_grant(&ask);
	EXPECT_EQ(PMC_GENERAL(number), query().out_types[0].firmware);
	EXPECT_FALSE(ask.req.out_holder.counters[0] & PMC_GENERAL(number));

	/* It runs on, whether our counters are enabled or not. */
	for (int i = 0; i < 2; i++) {
		call(fd, i ? PMC_IOC_STOP : PMC_IOC_START, NULL);
		before = rig_peek_msr(msr);
		spin(1000);
		EXPECT_NE(before, rig_peek_msr(msr));
	}
	close(fd);

	ask.events[0].encoding[0].counters = PMC_GENERAL(number);
	EXPECT_EQ(-ENOSPC, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_FIRMWARE, (int)ask.req.out_reason);
}

TEST_HARNESS_MAIN
