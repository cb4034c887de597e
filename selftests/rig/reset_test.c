// SPDX-License-Identifier: GPL-2.0
/* The registers survive neither hotplug nor a suspend. */
#include "registers.h"

static void expect_reset_values(struct __test_metadata *_metadata)
{
	EXPECT_EQ(0, rdmsr(selector(2)));
	EXPECT_EQ(0, rdmsr(counter(2)));
	if (shape.intel) {
		EXPECT_EQ(all_general(), rdmsr(GLOBAL_CTRL));
		EXPECT_EQ(BIT(63), rdmsr(STATUS));
	}
}

TEST_F(pmu, hotplug_wipes_the_registers)
{
	const char *online = "/sys/devices/system/cpu/cpu1/online";

	NEEDS(sysconf(_SC_NPROCESSORS_ONLN) > 1);
	ASSERT_EQ(0, move_to(1));
	SET(selector(2), INSTRUCTIONS | USR | EN);
	ASSERT_EQ(0, move_to(0));
	ASSERT_EQ(1, swap_digit(online, 0));
	ASSERT_EQ(0, swap_digit(online, 1));
	ASSERT_EQ(0, move_to(1));
	expect_reset_values(_metadata);
}

TEST_F(pmu, suspend_wipes_the_registers)
{
	SET(selector(2), INSTRUCTIONS | USR | EN);
	ASSERT_EQ(0, system("rtcwake -u -m mem -s 3 >/dev/null"));
	expect_reset_values(_metadata);
	/* The shared directories have to outlive it. */
	EXPECT_EQ(0, system("ls \"$RIG_BUILD\" >/dev/null"));
}

TEST_HARNESS_MAIN
