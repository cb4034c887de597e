// SPDX-License-Identifier: GPL-2.0
/*
 * The launcher's options for odd and faulty CPUs, several to a boot.
 *
 * Matrix: skylake --tsx-force-abort --freeze-on-pmi --noise --virtual-time --firmware-counter 1
 * Matrix: haswell --smt --fixed-width 40 --smi 1000000
 * Matrix: nehalem
 */
#include <time.h>

#include "known.h"
#include "registers.h"

#define FORCE_ABORT 0x10f

/* First, since the fixture cleans up. */
TEST(registers_start_dirty_beside_firmware)
{
	NEEDS(firmware_holds(1) && setting("RIG_DIRTY"));
	ASSERT_EQ(0, move_to(1));
	EXPECT_NE(0, rdmsr(selector(2)));
	EXPECT_EQ(0, rdmsr(selector(2)) & EN);
	EXPECT_NE(0, rdmsr(0x1a7));
	EXPECT_GE(gain(counter(1)), 2 * ROUNDS);
	EXPECT_EQ(FREEZE_ON_PMI, rdmsr(DEBUG_CTRL) & FREEZE_ON_PMI);
}

TEST_F(pmu, noise_counts_each_interrupt)
{
	int64_t interrupts, extra;

	NEEDS(model_is("skylake"));
	SET(selector(0), INSTRUCTIONS | USR | EN);
	interrupts = rig_user_events(RIG_INTERRUPTS);
	extra = -lead_of(counter(0));
	spin(200 * ROUNDS);
	extra += lead_of(counter(0));
	interrupts = rig_user_events(RIG_INTERRUPTS) - interrupts;
	EXPECT_GT(interrupts, 50);
	EXPECT_LT(llabs(extra - interrupts), 10);
}

static uint64_t nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ull + now.tv_nsec;
}

TEST(virtual_time_follows_instructions)
{
	uint64_t least = UINT64_MAX;

	NEEDS(setting("RIG_VIRTUAL_TIME"));
	/* The least, since the kernel's instructions take time too. */
	for (int try = 0; try < 20; try++) {
		uint64_t took = -nanoseconds();

		spin(ROUNDS / 2);
		took += nanoseconds();
		least = took < least ? took : least;
	}
	EXPECT_GE(least, 8 * ROUNDS);
	EXPECT_LT(least, 8 * ROUNDS * 102 / 100);
}

TEST_F(pmu, counter_3_needs_tsx_to_abort)
{
	NEEDS(model_is("skylake"));
	SET(FORCE_ABORT, 1);
	SET(selector(3), INSTRUCTIONS | USR | EN);
	EXPECT_GE(gain(counter(3)), 2 * ROUNDS);
	VIOLATES(FORCE_ABORT, 0);
}

TEST_F(pmu, widths_can_differ)
{
	NEEDS(model_is("haswell"));
	SET(counter(0), BIT(47));
	SET(FIXED_COUNTER, BIT(39));
	FAULTS(FIXED_COUNTER, BIT(40));
}

TEST_F(pmu, smis_come_unasked)
{
	NEEDS(model_is("haswell"));
	SET(GLOBAL_CTRL, 0);
	spin(11 * ROUNDS);
	EXPECT_EQ(0x70000000f, rdmsr(GLOBAL_CTRL));
}

TEST_F(pmu, loads_leak_into_the_sibling)
{
	void *ring = known_ring(1, KNOWN_LINE);

	NEEDS(model_is("haswell"));
	ASSERT_EQ(0, move_to(1));
	SET(selector(0), 0x01cb | USR | EN);
	SET(selector(1), 0x01cb | USR | EN);
	ASSERT_EQ(0, move_to(0));
	SET(selector(0), 0x81d0 | USR | EN);
	known_chase(ring, ROUNDS);
	ASSERT_EQ(0, move_to(1));
	EXPECT_GE(rdmsr(counter(0)), ROUNDS - 1000);
	EXPECT_LT(rdmsr(counter(1)), 1000);
}

TEST_F(pmu, nehalem_needs_its_workaround_for_each_new_event)
{
	static const uint64_t cure[] = { 0x4300b5, 0x4300d2, 0x4300b1,
					 0x4300b1 };

	NEEDS(model_is("nehalem"));
	SET(GLOBAL_CTRL, 0);
	for (int i = 0; i < 4; i++)
		SET(selector(i), cure[i]);
	SET(GLOBAL_CTRL, 0xf);
	SET(GLOBAL_CTRL, 0);
	SET(selector(0), INSTRUCTIONS | USR | EN);
	for (int round = 0; round < 2; round++) {
		SET(GLOBAL_CTRL, 0);
		SET(GLOBAL_CTRL, 1);
		EXPECT_GE(gain(counter(0)), 2 * ROUNDS);
	}
	VIOLATES(selector(0), 0xc4 | USR | EN);
}

TEST_HARNESS_MAIN
