// SPDX-License-Identifier: GPL-2.0
/*
 * The launcher's options for a broken PMU.
 *
 * Matrix: alderlake --drop-nmis 3 --miscount -1000 --faulty-cpu 1
 */
#include "registers.h"

#define WRAPS 9

static int64_t lead_over_two_million(void)
{
	int64_t before = lead_of(counter(0));

	spin(10 * ROUNDS);
	return lead_of(counter(0)) - before;
}

TEST_F(pmu, only_the_faulty_cpu_miscounts)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		ASSERT_EQ(0, move_to(cpu));
		SET(selector(0), INSTRUCTIONS | USR | EN);
		EXPECT_LT(llabs(lead_over_two_million() + cpu * 2000), 10);
	}
}

/* perf claims the NMIs. Reopening it makes good the one that was lost. */
static uint64_t nmis_of_one_wrap(int cpu)
{
	uint64_t pmu = perf_property(cpu ? "cpu_atom" : "cpu_core", "type");
	uint64_t nmis = rig_nmis_delivered();
	int fd = perf_open(pmu << PERF_PMU_TYPE_SHIFT |
				   PERF_COUNT_HW_INSTRUCTIONS,
			   true, false, 3 * ROUNDS / 2);

	spin(ROUNDS);
	close(fd);
	return rig_nmis_delivered() - nmis;
}

TEST_F(pmu, only_the_faulty_cpu_drops_nmis)
{
	rig_set_nmi_delay(0);
	for (int cpu = 0; cpu < 2; cpu++) {
		uint64_t nmis = 0;

		ASSERT_EQ(0, move_to(cpu));
		for (int i = 0; i < WRAPS; i++)
			nmis += nmis_of_one_wrap(cpu);
		EXPECT_EQ(WRAPS - cpu * WRAPS / 3, nmis);
	}
}

TEST_HARNESS_MAIN
