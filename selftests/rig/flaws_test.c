// SPDX-License-Identifier: GPL-2.0
/*
 * The launcher's options for a hypervisor's PMU, and automatic reload.
 *
 * Everyday: zen4 --amd-masks-lvtpc --deaf-counter 1 --no-rdpmc 3
 * Everyday: lunarlake@6.1 --tracers --repeat-nmis --deaf-counter 2 --no-rdpmc 3
 */
#include "registers.h"

#define STATUS_SET 0x391
#define RELOAD_CAUSES(i) (counter(i) + 2)
#define RELOAD_VALUE(i) (counter(i) + 3)

TEST_F(pmu, only_the_deaf_counter_ignores_writes)
{
	for (unsigned int i = 0; i < shape.general; i++) {
		bool deaf = setting("RIG_DEAF_COUNTERS") & BIT(i);

		SET(counter(i), 1234);
		SET(selector(i), INSTRUCTIONS);
		EXPECT_EQ(deaf, rdmsr(counter(i)) != 1234);
		EXPECT_EQ(deaf, rdmsr(selector(i)) != INSTRUCTIONS);
	}
}

TEST_F(pmu, rdpmc_faults_only_where_asked)
{
	/* Neither of these kernels has a PMU for each kind of core here. */
	int policy = swap_digit(PMUS "cpu/rdpmc", 2);

	ASSERT_GE(policy, 0);
	for (unsigned int i = 0; i < shape.general; i++)
		EXPECT_EQ(!!(setting("RIG_NO_RDPMC") & BIT(i)),
			  rdpmc_raises_gp(i));
	swap_digit(PMUS "cpu/rdpmc", policy);
}

/* perf claims the NMI, and with PerfMonV2 leaves LVTPC alone until a switch. */
TEST_F(pmu, amd_can_mask_lvtpc)
{
	bool masked = false;

	NEEDS(setting("RIG_AMD_MASKS_LVTPC"));
	rig_set_nmi_delay(0);
	for (int try = 0; try < 10 && !masked; try++) {
		int fd = perf_open(PERF_COUNT_HW_INSTRUCTIONS, true, false,
				   3 * ROUNDS / 2);

		EXPECT_EQ(0, rig_peek_msr(LVTPC) & LVT_MASKED);
		spin(ROUNDS);
		masked = rig_peek_msr(LVTPC) & LVT_MASKED;
		close(fd);
	}
	EXPECT_TRUE(masked);
}

/* perf unmasks LVTPC as it starts a counter, then acknowledges every bit. */
TEST_F(pmu, a_status_bit_interrupts_until_it_is_acknowledged)
{
	uint64_t nmis = rig_nmis_delivered();

	NEEDS(shape.intel);
	rig_set_nmi_delay(0);
	SET(selector(0), INSTRUCTIONS | USR | INT | EN);
	/*
	 * This perf's handler also unmasks before it acknowledges, which earns
	 * it a second NMI. Linux forgives that one after an NMI with two causes.
	 */
	SET(STATUS_SET, BIT(0) | BIT(1));
	for (int round = 0; round < 2; round++) {
		close(perf_open(PERF_COUNT_HW_INSTRUCTIONS, true, false, 0));
		EXPECT_EQ(nmis + 2, rig_nmis_delivered());
	}
}

TEST_F(pmu, a_wrap_reloads_the_counters_that_follow_it)
{
	NEEDS(shape.version >= 6);
	ASSERT_EQ(0, move_to(1));
	SET(RELOAD_CAUSES(1), BIT(0));
	SET(RELOAD_VALUE(1), 0xfffff000);
	SET(counter(0), counter_max() - ROUNDS);
	SET(selector(0), INSTRUCTIONS | USR | EN);
	spin(ROUNDS);
	EXPECT_EQ(counter_max() - 0xfff, rdmsr(counter(1)));
	SET(RELOAD_CAUSES(1), 0);
	SET(RELOAD_VALUE(1), 0);
}

TEST_HARNESS_MAIN
