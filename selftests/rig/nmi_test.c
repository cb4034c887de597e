// SPDX-License-Identifier: GPL-2.0
/*
 * The rig's NMIs are as harsh as docs/rig.md says.
 *
 * The stray_ tests raise NMIs that nobody claims, which fails a run unless it
 * is expected. They skip unless STRAY_NMIS=1, as boots.py sets it.
 */
#include "registers.h"

#define PERIOD 4000000

/* Leaves perf to claim the NMI. Returns the counter's rdpmc index. */
static int sample_instructions(void)
{
	int fd = perf_open(PERF_COUNT_HW_INSTRUCTIONS, true, false, PERIOD);
	struct perf_event_mmap_page *page = mmap(NULL, 4096, PROT_READ,
						 MAP_SHARED, fd, 0);

	return page == MAP_FAILED ? -1 : (int)page->index - 1;
}

TEST_F(pmu, watchdog_gets_its_nmi)
{
	uint64_t nmis = rig_nmis_delivered();

	ASSERT_EQ(0, swap_digit(WATCHDOG, 1));
	rig_set_nmi_delay(0);
	/* Its period would take minutes to emulate. */
	SET(shape.intel ? FIXED_COUNTER + 1 : counter(0),
	    counter_max() - ROUNDS);
	spin(ROUNDS);
	EXPECT_GT(rig_nmis_delivered(), nmis);
}

TEST_F(pmu, every_overflow_interrupts)
{
	uint64_t nmis = rig_nmis_delivered(), writes = rig_lvtpc_writes();

	ASSERT_GE(sample_instructions(), 0);
	rig_set_nmi_delay(0);
	spin(5 * PERIOD / 2 + 1000);
	EXPECT_EQ(nmis + 5, rig_nmis_delivered());
	EXPECT_GE(rig_lvtpc_writes(), writes + 5);
}

/* Is the NMI still to come two instructions after the one that overflows? */
static bool in_flight_after_two(int index)
{
	uint64_t in_flight, request = RIG_APPROACH_OVERFLOW;

	__asm__ volatile("rdpmc; mov %4, %%ecx; nop; nop; rdpmc"
			 : "=&a"(in_flight), "+c"(request)
			 : "S"(1ul), "D"(index), "i"(RIG_NMIS_IN_FLIGHT)
			 : "rdx");
	spin(100);
	return in_flight;
}

TEST_F(pmu, nmi_comes_as_late_as_asked)
{
	uint64_t nmis = rig_nmis_delivered();
	int index = sample_instructions();

	rig_set_nmi_delay(PERIOD / 2);
	ASSERT_GT(rig_approach_overflow(index, 10), 0);
	spin(100);
	EXPECT_EQ(1, rig_nmis_in_flight());
	EXPECT_EQ(nmis, rig_nmis_delivered());
	spin(PERIOD / 4);
	EXPECT_EQ(nmis + 1, rig_nmis_delivered());
}

TEST_F(pmu, nmi_lands_on_the_very_instruction)
{
	int index = sample_instructions();

	NEEDS(setting("RIG_ONE_INSN_PER_TB"));
	rig_set_nmi_delay(2);
	/* Twice, since after a switch perf puts a counter two short at least. */
	EXPECT_FALSE(in_flight_after_two(index) && in_flight_after_two(index));
	rig_set_nmi_delay(3);
	/* Twice, since a timer tick's instructions could use up the delay. */
	EXPECT_TRUE(in_flight_after_two(index) || in_flight_after_two(index));
}

static void overflow_counters(int count)
{
	for (int i = 0; i < count; i++) {
		wrmsr(counter(i), 0);
		wrmsr(selector(i), INSTRUCTIONS | USR | INT | EN);
	}
	rig_add_user_instructions(counter_max());
	for (int i = 0; i < count; i++)
		wrmsr(selector(i), 0);
}

/* perf unmasks LVTPC whenever it starts a counter. */
static void unmask_lvtpc(void)
{
	close(perf_open(PERF_COUNT_HW_INSTRUCTIONS, true, false, 0));
}

TEST_F(pmu, stray_nmi_masks_lvtpc_on_intel_only)
{
	uint64_t nmis = rig_nmis_delivered();

	NEEDS(setting("STRAY_NMIS"));
	unmask_lvtpc();
	rig_set_nmi_delay(0);
	overflow_counters(2);
	EXPECT_EQ(shape.intel ? BIT(0) | BIT(1) : UINT64_MAX, rdmsr(STATUS));
	EXPECT_EQ(nmis + 1, rig_nmis_delivered());
	EXPECT_EQ(shape.intel ? LVT_MASKED : 0,
		  rig_peek_msr(LVTPC) & LVT_MASKED);
	/* An overflow that meets the mask is lost for good. */
	overflow_counters(1);
	unmask_lvtpc();
	EXPECT_EQ(nmis + (shape.intel ? 1 : 2), rig_nmis_delivered());
}

TEST_F(pmu, stray_nmi_outlives_its_cause_and_comes_when_idle)
{
	uint64_t nmis = rig_nmis_delivered();

	NEEDS(setting("STRAY_NMIS"));
	unmask_lvtpc();
	rig_set_nmi_delay(BIT(40));
	overflow_counters(1);
	stop_everything();
	EXPECT_EQ(1, rig_nmis_in_flight());
	EXPECT_EQ(nmis, rig_nmis_delivered());
	for (int try = 0; try < 2000 && rig_nmis_in_flight(); try++)
		usleep(10000);
	EXPECT_EQ(nmis + 1, rig_nmis_delivered());
}

static long kernel_nmis_on_cpu0(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char line[512];
	long nmis = -1;

	if (!file)
		return -1;
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, " NMI: %ld", &nmis) == 1)
			break;
	fclose(file);
	return nmis;
}

TEST_F(pmu, stray_foreign_nmi)
{
	uint64_t ours = rig_nmis_delivered();
	long all = kernel_nmis_on_cpu0();

	NEEDS(setting("STRAY_NMIS"));
	rig_foreign_nmi();
	EXPECT_EQ(all + 1, kernel_nmis_on_cpu0());
	EXPECT_EQ(ours, rig_nmis_delivered());
}

TEST_HARNESS_MAIN
