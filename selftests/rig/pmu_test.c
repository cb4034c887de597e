// SPDX-License-Identifier: GPL-2.0
/*
 * The rig's registers and NMIs are as harsh as docs/rig.md says.
 *
 * The stray_ tests raise NMIs that nobody claims, which fails a run unless it
 * is expected. They skip unless STRAY_NMIS=1, as launcher_test.py sets it.
 */
#include <setjmp.h>

#include "guest.h"

#define USR BIT(16)
#define OS BIT(17)
#define INT BIT(20)
#define EN BIT(22)
#define INSTRUCTIONS 0xc0

#define LEGACY_COUNTER 0xc1
#define FIXED_COUNTER 0x309
#define FIXED_CTRL 0x38d
#define STATUS 0x38e
#define GLOBAL_CTRL 0x38f
#define STATUS_RESET 0x390
#define STATUS_SET 0x391
#define IN_USE 0x392
#define LVTPC 0x834
#define LVT_MASKED BIT(16)
#define RDPMC_FIXED 0x40000000

#define ROUNDS 100000
#define PERIOD 4000000

#define SET(msr, value) ASSERT_EQ(0, wrmsr(msr, value))
#define FAULTS(msr, value) EXPECT_EQ(-EIO, wrmsr(msr, value))

#define NEEDS(condition)                                      \
	do {                                                  \
		if (!(condition))                             \
			SKIP(return, "needs %s", #condition); \
	} while (0)

static bool intel;
static int msr_fd;

static int move_to(int cpu)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	msr_fd = open(path, O_RDWR);
	return msr_fd < 0 ? -1 : pin_to(cpu);
}

static int wrmsr(uint32_t msr, uint64_t value)
{
	return pwrite(msr_fd, &value, sizeof(value), msr) < 0 ? -errno : 0;
}

/* All ones if it faults. */
static uint64_t rdmsr(uint32_t msr)
{
	uint64_t value;

	return pread(msr_fd, &value, sizeof(value), msr) < 0 ? UINT64_MAX :
							       value;
}

static uint32_t selector(unsigned int i)
{
	return intel ? 0x186 + i : 0xc0010200 + 2 * i;
}

static uint32_t counter(unsigned int i)
{
	return intel ? 0x4c1 + i : 0xc0010201 + 2 * i;
}

/* What a counter gains over 2 * ROUNDS user instructions, and a few more. */
static uint64_t gain(uint32_t msr)
{
	uint64_t before = rig_peek_msr(msr);

	spin(ROUNDS);
	return (rig_peek_msr(msr) - before) & counter_max();
}

static void stop_everything(void)
{
	for (int i = 0; i < 4; i++) {
		wrmsr(selector(i), 0);
		wrmsr(counter(i), 0);
	}
	if (!intel)
		return;
	wrmsr(FIXED_CTRL, 0);
	wrmsr(GLOBAL_CTRL, 0xf);
	wrmsr(STATUS_RESET, rdmsr(STATUS));
}

/* Each test has the PMU of CPU 0 to itself, with the watchdog off. */
FIXTURE(pmu)
{
	int watchdog, rdpmc_policy;
};

FIXTURE_SETUP(pmu)
{
	NEEDS(has_pmu());
	NEEDS(!getenv("RIG_FIRMWARE_COUNTER"));
	intel = model_is("skylake");
	ASSERT_EQ(0, move_to(0));
	/* A page fault would let the CPU halt, which ends an NMI's delay. */
	ASSERT_EQ(0, mlockall(MCL_CURRENT));
	self->watchdog = swap_digit(WATCHDOG, 0);
	self->rdpmc_policy = swap_digit(RDPMC_POLICY, 1);
	stop_everything();
}

FIXTURE_TEARDOWN(pmu)
{
	rig_set_nmi_delay(RIG_NMI_DELAY_DEFAULT);
	move_to(0);
	stop_everything();
	swap_digit(RDPMC_POLICY, self->rdpmc_policy);
	swap_digit(WATCHDOG, self->watchdog);
}

TEST_F(pmu, counts_by_ring)
{
	SET(selector(0), INSTRUCTIONS | USR | EN);
	SET(selector(1), INSTRUCTIONS | OS | EN);
	SET(selector(2), INSTRUCTIONS | USR | OS);
	EXPECT_GE(gain(counter(0)), 2 * ROUNDS);
	EXPECT_LT(gain(counter(1)), 2 * ROUNDS);
	EXPECT_GT(rdmsr(counter(1)), 0);
	EXPECT_EQ(0, rdmsr(counter(2)));
}

TEST_F(pmu, unknown_event_counts_nothing)
{
	SET(selector(0), 0x5a | USR | OS | EN);
	EXPECT_EQ(0, gain(counter(0)));
}

TEST_F(pmu, accesses_are_counted)
{
	uint64_t reads = rig_msr_reads(), writes = rig_msr_writes();
	uint64_t cr4_writes = rig_cr4_writes(), rdpmcs;

	SET(counter(0), 7);
	EXPECT_EQ(7, rdmsr(counter(0)));
	EXPECT_EQ(7, rig_peek_msr(counter(0)));
	EXPECT_EQ(reads + 1, rig_msr_reads());
	EXPECT_EQ(writes + 1, rig_msr_writes());

	swap_digit(RDPMC_POLICY, 2);
	EXPECT_GT(rig_cr4_writes(), cr4_writes);
	rdpmcs = rig_rdpmcs();
	rdpmc(0);
	EXPECT_EQ(rdpmcs + 1, rig_rdpmcs());
}

static sigjmp_buf on_fault;

static void jump_back(int signal)
{
	siglongjmp(on_fault, signal);
}

static bool rdpmc_raises_gp(uint32_t index)
{
	signal(SIGSEGV, jump_back);
	if (sigsetjmp(on_fault, 1))
		return true;
	rdpmc(index);
	return false;
}

TEST_F(pmu, rdpmc_needs_pce_and_a_counter)
{
	EXPECT_TRUE(rdpmc_raises_gp(0));
	swap_digit(RDPMC_POLICY, 2);
	EXPECT_TRUE(rdpmc_raises_gp(intel ? 4 : 6));
	EXPECT_TRUE(rdpmc_raises_gp(RDPMC_FIXED + (intel ? 3 : 0)));
	SET(counter(3), 0xbeef);
	EXPECT_EQ(0xbeef, rdpmc(3));
}

TEST_F(pmu, wraps_at_its_width)
{
	SET(counter(0), counter_max() - 9);
	SET(selector(0), INSTRUCTIONS | USR | EN);
	spin(100);
	EXPECT_LT(rdmsr(counter(0)), 5000);
	if (intel) {
		/* Even without INT. */
		EXPECT_EQ(BIT(0), rdmsr(STATUS));
		SET(STATUS_RESET, BIT(0));
		EXPECT_EQ(0, rdmsr(STATUS));
	}
}

TEST_F(pmu, added_instructions_reach_only_their_counters)
{
	uint64_t total = rig_user_instructions(), half = counter_max() / 2;

	SET(selector(0), INSTRUCTIONS | USR | EN);
	SET(selector(1), INSTRUCTIONS | OS | EN);
	rig_add_user_instructions(half);
	EXPECT_GT(rig_peek_msr(counter(0)), half);
	EXPECT_LT(rig_peek_msr(counter(1)), half);
	EXPECT_LT(rig_user_instructions() - total, half);

	EXPECT_EQ(0, rig_approach_overflow(1, 5000));
	EXPECT_GT(rig_approach_overflow(0, 5000), 0);
	EXPECT_GT(rig_peek_msr(counter(0)), counter_max() - 5000);
	EXPECT_EQ(0, rig_approach_overflow(0, 5000));
}

TEST_F(pmu, intel_legacy_write_extends_bit_31)
{
	NEEDS(intel && setting("RIG_WIDTH") > 32);
	SET(LEGACY_COUNTER, counter_max() - 5);
	EXPECT_EQ(counter_max() - 5, rdmsr(counter(0)));
	/* Bits above the width are no fault here. */
	SET(LEGACY_COUNTER, -7ull);
	EXPECT_EQ(counter_max() - 6, rdmsr(LEGACY_COUNTER));
}

TEST_F(pmu, intel_faults)
{
	NEEDS(intel);
	SET(counter(0), counter_max());
	FAULTS(counter(0), counter_max() + 1);
	FAULTS(FIXED_COUNTER, -1000ull);
	FAULTS(counter(4), 0);
	FAULTS(selector(4), 0);
	FAULTS(FIXED_COUNTER + 3, 0);
	FAULTS(selector(0), BIT(32));
	FAULTS(FIXED_CTRL, BIT(12));
	FAULTS(GLOBAL_CTRL, BIT(4));
	FAULTS(GLOBAL_CTRL, BIT(35));
	FAULTS(STATUS, 0);
	FAULTS(STATUS_RESET, UINT64_MAX);
	FAULTS(0xc0010200, 0);
	EXPECT_EQ(UINT64_MAX, rdmsr(selector(4)));
	EXPECT_EQ(counter_max(), rdmsr(counter(0)));
}

TEST_F(pmu, intel_needs_both_enables)
{
	NEEDS(intel);
	SET(selector(0), INSTRUCTIONS | USR | EN);
	SET(FIXED_CTRL, 2);
	EXPECT_EQ(BIT(0) | BIT(32), rdmsr(IN_USE));
	EXPECT_EQ(0, gain(FIXED_COUNTER));
	SET(GLOBAL_CTRL, BIT(32));
	EXPECT_GE(gain(FIXED_COUNTER), 2 * ROUNDS);
	EXPECT_EQ(0, gain(counter(0)));
	/* Unlike in a selector, OS is the lower bit. */
	SET(FIXED_CTRL, 1);
	EXPECT_LT(gain(FIXED_COUNTER), 2 * ROUNDS);
}

TEST_F(pmu, intel_freeze_bit_stops_counting)
{
	NEEDS(intel);
	SET(selector(0), INSTRUCTIONS | USR | EN);
	SET(STATUS_SET, BIT(59));
	EXPECT_EQ(0, gain(counter(0)));
	SET(STATUS_RESET, BIT(59));
	EXPECT_GE(gain(counter(0)), 2 * ROUNDS);
}

TEST_F(pmu, intel_three_clocks)
{
	NEEDS(intel);
	SET(selector(0), 0x13c | USR | EN);
	SET(FIXED_CTRL, 0x220);
	SET(GLOBAL_CTRL, BIT(0) | BIT(33) | BIT(34));
	EXPECT_GE(gain(FIXED_COUNTER + 1), 3 * ROUNDS);
	EXPECT_EQ(3 * ROUNDS * 3 / 4 / 10000, gain(FIXED_COUNTER + 2) / 10000);
	EXPECT_EQ(3 * ROUNDS / 128 / 100, gain(counter(0)) / 100);
}

TEST_F(pmu, amd_aliases_and_faults)
{
	NEEDS(!intel);
	SET(0xc0010001, 0x76);
	SET(0xc0010005, 0x123480000000);
	EXPECT_EQ(0x76, rdmsr(selector(1)));
	EXPECT_EQ(0x123480000000, rdmsr(counter(1)));
	SET(counter(5), 0);
	FAULTS(selector(6), 0);
	FAULTS(selector(0), BIT(21));
	FAULTS(0xc0000301, 0);
	FAULTS(GLOBAL_CTRL, 0);
}

TEST_F(pmu, amd_reads_the_high_selector_bits)
{
	NEEDS(!intel);
	SET(selector(0), INSTRUCTIONS | BIT(32) | USR | EN);
	SET(selector(1), INSTRUCTIONS | BIT(41) | USR | EN);
	EXPECT_EQ(0, gain(counter(0)));
	EXPECT_EQ(0, gain(counter(1)));
}

static void expect_reset_values(struct __test_metadata *_metadata)
{
	EXPECT_EQ(0, rdmsr(selector(2)));
	EXPECT_EQ(0, rdmsr(counter(2)));
	if (intel) {
		EXPECT_EQ(0xf, rdmsr(GLOBAL_CTRL));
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
	SET(intel ? FIXED_COUNTER + 1 : counter(0), counter_max() - ROUNDS);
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
	EXPECT_FALSE(in_flight_after_two(index));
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
	EXPECT_EQ(nmis + 1, rig_nmis_delivered());
	EXPECT_EQ(intel ? LVT_MASKED : 0, rig_peek_msr(LVTPC) & LVT_MASKED);
	/* An overflow that meets the mask is lost for good. */
	overflow_counters(1);
	unmask_lvtpc();
	EXPECT_EQ(nmis + (intel ? 1 : 2), rig_nmis_delivered());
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
	for (int try = 0; try < 100 && rig_nmis_in_flight(); try++)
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
