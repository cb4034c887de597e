/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that program the PMU by hand: its shape, its MSRs and a fixture. */
#ifndef RIG_REGISTERS_H
#define RIG_REGISTERS_H

#include <cpuid.h>
#include <setjmp.h>

#include "guest.h"

#define USR BIT(16)
#define OS BIT(17)
#define INT BIT(20)
#define ANY_THREAD BIT(21)
#define EN BIT(22)
#define INSTRUCTIONS 0xc0

#define LEGACY_COUNTER 0xc1
#define DEBUG_CTRL 0x1d9
#define FIXED_COUNTER 0x309
#define FIXED_CTRL 0x38d
#define STATUS 0x38e
#define GLOBAL_CTRL 0x38f
#define STATUS_RESET 0x390
#define AMD_STATUS 0xc0000300
#define AMD_GLOBAL_CTRL 0xc0000301
#define AMD_STATUS_CLEAR 0xc0000302
#define LVTPC 0x834

#define FREEZE_ON_PMI BIT(12)
#define FREEZE_IN_SMM BIT(14)
#define LVT_MASKED BIT(16)
#define RDPMC_FIXED 0x40000000

#define ROUNDS 100000

#define SET(msr, value) ASSERT_EQ(0, wrmsr(msr, value))
#define FAULTS(msr, value) EXPECT_EQ(-EIO, wrmsr(msr, value))

#define VIOLATES(msr, value)                             \
	do {                                             \
		uint64_t before = rig_violations();      \
		rig_catch_violations(true);              \
		EXPECT_EQ(0, wrmsr(msr, value));         \
		rig_catch_violations(false);             \
		EXPECT_EQ(before + 1, rig_violations()); \
	} while (0)

/* Of even CPUs, and of odd ones where they differ. */
static const struct shape {
	const char *model;
	bool intel;
	unsigned int version, general, fixed;
} shapes[] = {
	{ "core2", true, 2, 2, 0x7 },
	{ "nehalem", true, 3, 4, 0x7 },
	{ "haswell", true, 3, 4, 0x7 },
	{ "skylake", true, 4, 4, 0x7 },
	{ "sapphirerapids", true, 5, 8, 0xf },
	{ "alderlake", true, 5, 8, 0xf },
	{ "alderlake", true, 5, 6, 0x7 },
	{ "lunarlake", true, 6, 10, 0xf },
	{ "lunarlake", true, 6, 8, 0x77 },
	{ "k10", false, 1, 4, 0 },
	{ "zen2", false, 1, 6, 0 },
	{ "zen4", false, 2, 6, 0 },
};

/* Of the CPU that the test has moved to. */
static struct shape shape;
static int msr_fd;

static inline int move_to(int cpu)
{
	char path[32];

	shape.model = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		if (model_is(shapes[i].model) && (!shape.model || cpu % 2))
			shape = shapes[i];
	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	msr_fd = open(path, O_RDWR);
	return msr_fd < 0 || !shape.model ? -1 : pin_to(cpu);
}

static inline int wrmsr(uint32_t msr, uint64_t value)
{
	return pwrite(msr_fd, &value, sizeof(value), msr) < 0 ? -errno : 0;
}

/* All ones if it faults. */
static inline uint64_t rdmsr(uint32_t msr)
{
	uint64_t value;

	return pread(msr_fd, &value, sizeof(value), msr) < 0 ? UINT64_MAX :
							       value;
}

static inline bool has_full_width_writes(void)
{
	return !model_is("core2") && !model_is("nehalem");
}

static inline uint32_t selector(unsigned int i)
{
	if (shape.intel)
		return shape.version >= 6 ? 0x1901 + 4 * i : 0x186 + i;
	return shape.general > 4 ? 0xc0010200 + 2 * i : 0xc0010000 + i;
}

static inline uint32_t counter(unsigned int i)
{
	if (!shape.intel)
		return selector(i) + (shape.general > 4 ? 1 : 4);
	if (shape.version >= 6)
		return 0x1900 + 4 * i;
	return (has_full_width_writes() ? 0x4c1 : LEGACY_COUNTER) + i;
}

static inline uint32_t fixed_counter(unsigned int i)
{
	return shape.version >= 6 ? 0x1980 + 4 * i : FIXED_COUNTER + i;
}

static inline uint64_t all_general(void)
{
	return BIT(shape.general) - 1;
}

/* What a counter gains over 2 * ROUNDS user instructions, and a few more. */
static inline uint64_t gain(uint32_t msr)
{
	uint64_t before = rig_peek_msr(msr);

	spin(ROUNDS);
	return (rig_peek_msr(msr) - before) & counter_max();
}

/* For kernel mode, where other work may fall in any one try. */
static inline uint64_t least_gain(uint32_t msr)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 10; i++) {
		uint64_t one = gain(msr);

		least = one < least ? one : least;
	}
	return least;
}

/* How far a counter of user instructions is ahead of the truth. */
RIG_INLINE int64_t lead_of(uint32_t msr)
{
	uint64_t count = rig_peek_msr(msr);

	return count - rig_user_instructions();
}

static inline bool firmware_holds(unsigned int i)
{
	return getenv("RIG_FIRMWARE_COUNTER") &&
	       setting("RIG_FIRMWARE_COUNTER") == i;
}

/* Leaves the general counters open in the global control. */
static inline void stop_everything(void)
{
	for (unsigned int i = 0; i < shape.general; i++) {
		if (firmware_holds(i))
			continue;
		wrmsr(selector(i), 0);
		wrmsr(counter(i), 0);
	}
	if (shape.intel) {
		wrmsr(FIXED_CTRL, 0);
		wrmsr(GLOBAL_CTRL, all_general());
		wrmsr(STATUS_RESET, rdmsr(STATUS));
	} else if (shape.version >= 2) {
		wrmsr(AMD_GLOBAL_CTRL, all_general());
		wrmsr(AMD_STATUS_CLEAR, all_general());
	}
}

/* 2 lets every task use rdpmc. Returns the old policy. */
static inline int set_rdpmc_policy(int policy)
{
	return swap_digit(
		is_hybrid() ? PMUS "cpu_core/rdpmc" : PMUS "cpu/rdpmc", policy);
}

static sigjmp_buf on_fault;

static inline void jump_back(int signal)
{
	siglongjmp(on_fault, signal);
}

static inline bool rdpmc_raises_gp(uint32_t index)
{
	signal(SIGSEGV, jump_back);
	if (sigsetjmp(on_fault, 1))
		return true;
	rdpmc(index);
	return false;
}

/* Each test has the PMUs to itself, with the watchdog off, and is on CPU 0. */
FIXTURE(pmu)
{
	int watchdog, rdpmc_policy;
	uint64_t debug_ctrl;
};

static inline void stop_both_cpus(void)
{
	for (int cpu = 1; cpu >= 0; cpu--)
		if (!move_to(cpu))
			stop_everything();
}

FIXTURE_SETUP(pmu)
{
	NEEDS(has_pmu());
	ASSERT_EQ(0, move_to(0));
	/* A page fault would let the CPU halt, which ends an NMI's delay. */
	ASSERT_EQ(0, mlockall(MCL_CURRENT));
	self->watchdog = swap_digit(WATCHDOG, 0);
	self->rdpmc_policy = set_rdpmc_policy(1);
	self->debug_ctrl = rdmsr(DEBUG_CTRL);
	stop_both_cpus();
}

FIXTURE_TEARDOWN(pmu)
{
	rig_set_nmi_delay(RIG_NMI_DELAY_DEFAULT);
	stop_both_cpus();
	wrmsr(DEBUG_CTRL, self->debug_ctrl);
	set_rdpmc_policy(self->rdpmc_policy);
	swap_digit(WATCHDOG, self->watchdog);
}

#endif /* RIG_REGISTERS_H */
