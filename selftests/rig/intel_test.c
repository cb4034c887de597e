// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's registers are as harsh as docs/rig.md says. What a model lacks has
 * to fault.
 *
 * Everyday: skylake alderlake
 * Matrix: core2 haswell sapphirerapids lunarlake
 */
#include "known.h"
#include "registers.h"

#define OFFCORE_0 0x1a6
#define OFFCORE_1 0x1a7
#define METRICS 0x329
#define CAPABILITIES 0x345
#define STATUS_SET 0x391
#define IN_USE 0x392
#define LATENCY 0x3f6
#define FRONTEND 0x3f7
#define RDPMC_METRICS 0x20000000
#define FROZEN BIT(59)

struct leaf {
	unsigned int eax, ebx, ecx, edx;
};

static struct leaf cpuid(unsigned int number, unsigned int subleaf)
{
	struct leaf leaf = {};

	__get_cpuid_count(number, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx,
			  &leaf.edx);
	return leaf;
}

TEST_F(pmu, leaf_0xa_has_what_all_cores_share)
{
	struct leaf leaf = cpuid(0xa, 0);
	unsigned int fixed = is_hybrid() ? 0x7 : shape.fixed;

	ASSERT_EQ(0, move_to(1));
	EXPECT_EQ(leaf.eax, cpuid(0xa, 0).eax);
	EXPECT_EQ(shape.version, leaf.eax & 0xff);
	EXPECT_EQ(shape.general, leaf.eax >> 8 & 0xff);
	EXPECT_EQ(model_is("core2") ? 40 : 48, leaf.eax >> 16 & 0xff);
	EXPECT_EQ(fixed, BIT(leaf.edx & 0x1f) - 1);
	EXPECT_EQ(shape.version >= 5 ? fixed : 0, leaf.ecx);
}

TEST_F(pmu, cpuid_varies_by_cpu)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		bool v6 = shape.version >= 6;

		ASSERT_EQ(0, move_to(cpu));
		EXPECT_EQ(is_hybrid(), cpuid(7, 0).edx >> 15 & 1);
		EXPECT_EQ(is_hybrid() ? 0x40 >> cpu : 0,
			  cpuid(0x1a, 0).eax >> 24);
		EXPECT_EQ(v6, cpuid(7, 1).eax >> 8 & 1);
		EXPECT_EQ(v6 ? all_general() : 0, cpuid(0x23, 1).eax);
		EXPECT_EQ(v6 ? shape.fixed : 0, cpuid(0x23, 1).ebx);
	}
}

TEST_F(pmu, legacy_write_extends_bit_31)
{
	SET(LEGACY_COUNTER, counter_max() - 5);
	EXPECT_EQ(counter_max() - 5, rdmsr(counter(0)));
	/* Bits above the width are no fault here. */
	SET(LEGACY_COUNTER, -7ull);
	EXPECT_EQ(counter_max() - 6, rdmsr(LEGACY_COUNTER));
	VIOLATES(LEGACY_COUNTER, 0x1280000000);
	EXPECT_EQ(counter_max() - 0x7fffffff, rdmsr(counter(0)));
	EXPECT_EQ(has_full_width_writes(), rdmsr(CAPABILITIES) >> 13 & 1);
	EXPECT_EQ(has_full_width_writes() ? 0 : -EIO, wrmsr(0x4c1, 0));
}

TEST_F(pmu, too_wide_a_value_faults)
{
	SET(counter(0), counter_max());
	FAULTS(0x4c1, counter_max() + 1);
	FAULTS(0x1900, counter_max() + 1);
	FAULTS(fixed_counter(0), -1000ull);
	EXPECT_EQ(counter_max(), rdmsr(counter(0)));
}

TEST_F(pmu, reserved_bits_fault)
{
	bool any_thread = shape.version == 3 || shape.version == 4;

	for (int cpu = 0; cpu < 2; cpu++) {
		unsigned int hole;

		ASSERT_EQ(0, move_to(cpu));
		hole = __builtin_ctz(~shape.fixed);
		FAULTS(GLOBAL_CTRL, BIT(shape.general));
		FAULTS(GLOBAL_CTRL, BIT(32 + hole));
		FAULTS(FIXED_CTRL, BIT(4 * hole));
		if (hole < 4 || shape.version >= 6) {
			FAULTS(fixed_counter(hole), 0);
		}
		if (shape.general < 8 || shape.version >= 6) {
			FAULTS(counter(shape.general), 0);
			EXPECT_EQ(UINT64_MAX, rdmsr(selector(shape.general)));
		}
	}
	EXPECT_EQ(any_thread ? 0 : -EIO, wrmsr(selector(0), ANY_THREAD));
	EXPECT_EQ(any_thread ? 0 : -EIO, wrmsr(FIXED_CTRL, 4));
	FAULTS(selector(0), BIT(32));
	FAULTS(STATUS, 0);
	FAULTS(STATUS_RESET, UINT64_MAX);
	FAULTS(0xc0010200, 0);
}

TEST_F(pmu, version_6_has_new_addresses_for_the_same_registers)
{
	bool v6 = shape.version >= 6;

	SET(0x187, 0x3c);
	SET(FIXED_COUNTER + 2, 77);
	EXPECT_EQ(v6 ? 0x3c : UINT64_MAX, rdmsr(0x1905));
	EXPECT_EQ(v6 ? 77 : UINT64_MAX, rdmsr(0x1988));
	EXPECT_EQ(v6 ? 0 : -EIO, wrmsr(selector(0), BIT(40)));
	FAULTS(0x1902, 0);
}

TEST_F(pmu, needs_both_enables)
{
	SET(selector(0), INSTRUCTIONS | USR | EN);
	SET(FIXED_CTRL, 2);
	EXPECT_EQ(shape.version >= 4 ? BIT(0) | BIT(32) : UINT64_MAX,
		  rdmsr(IN_USE));
	EXPECT_EQ(0, gain(FIXED_COUNTER));
	SET(GLOBAL_CTRL, BIT(32));
	EXPECT_GE(gain(FIXED_COUNTER), 2 * ROUNDS);
	EXPECT_EQ(0, gain(counter(0)));
	/* Unlike in a selector, OS is the lower bit. */
	SET(FIXED_CTRL, 1);
	EXPECT_LT(least_gain(FIXED_COUNTER), 2 * ROUNDS);
}

TEST_F(pmu, three_clocks)
{
	uint64_t reference = 3 * ROUNDS * 3 / 4;

	SET(selector(0), 0x13c | USR | EN);
	SET(FIXED_CTRL, 0x220);
	SET(GLOBAL_CTRL, BIT(0) | BIT(33) | BIT(34));
	EXPECT_GE(gain(FIXED_COUNTER + 1), 3 * ROUNDS);
	EXPECT_EQ(reference / 10000, gain(FIXED_COUNTER + 2) / 10000);
	if (shape.version >= 5) {
		EXPECT_EQ(reference / 10000, gain(counter(0)) / 10000);
	} else {
		EXPECT_EQ(3 * ROUNDS / 128 / 100, gain(counter(0)) / 100);
	}
}

TEST_F(pmu, freeze_bit_stops_counting)
{
	SET(selector(0), INSTRUCTIONS | USR | EN);
	EXPECT_EQ(shape.version >= 4 ? 0 : -EIO, wrmsr(STATUS_SET, FROZEN));
	EXPECT_EQ(shape.version >= 4, !gain(counter(0)));
	EXPECT_EQ(shape.version >= 4 ? 0 : -EIO, wrmsr(STATUS_RESET, FROZEN));
	EXPECT_GE(gain(counter(0)), 2 * ROUNDS);
}

TEST_F(pmu, pmi_freezes_if_asked)
{
	/* Opened for perf's handler to claim the NMI, whenever that comes. */
	int fd = perf_open(PERF_COUNT_HW_INSTRUCTIONS, true, false, BIT(30));
	uint64_t after, status, control;

	ASSERT_GE(fd, 0);
	SET(DEBUG_CTRL, FREEZE_ON_PMI);
	rig_set_nmi_delay(20 * ROUNDS);
	ASSERT_GT(rig_approach_overflow(RDPMC_FIXED, 10), 0);
	spin(100);
	after = gain(FIXED_COUNTER);
	status = rig_peek_msr(STATUS);
	control = rig_peek_msr(GLOBAL_CTRL);
	spin(10 * ROUNDS);
	close(fd);
	EXPECT_EQ(0, after);
	EXPECT_EQ(shape.version >= 4 ? BIT(32) | FROZEN : BIT(32), status);
	EXPECT_EQ(shape.version >= 4, control != 0);
}

TEST_F(pmu, smi_is_counted_or_enables_everything)
{
	uint64_t everything = all_general() | (uint64_t)shape.fixed << 32;
	bool can_freeze = rdmsr(CAPABILITIES) & BIT(12);
	uint64_t before;

	SET(selector(0), INSTRUCTIONS | OS | EN);
	SET(GLOBAL_CTRL, BIT(0));
	SET(DEBUG_CTRL, 0);
	before = rig_peek_msr(counter(0));
	rig_smi();
	EXPECT_GE(rig_peek_msr(counter(0)) - before, RIG_SMI_INSTRUCTIONS);
	EXPECT_EQ(BIT(0), rdmsr(GLOBAL_CTRL));

	EXPECT_EQ(shape.version >= 3, can_freeze);
	SET(DEBUG_CTRL, FREEZE_IN_SMM);
	rig_smi();
	EXPECT_EQ(can_freeze ? everything : BIT(0), rdmsr(GLOBAL_CTRL));
}

TEST_F(pmu, misplaced_event_counts_nothing)
{
	/* An event of each model that works on counter @only alone. */
	uint64_t event = model_is("core2")  ? 0x0010 :
			 shape.version <= 4 ? 0x01c0 :
					      0x04a4;
	unsigned int only = event == 0x01c0;

	VIOLATES(selector(!only), event | USR | EN);
	SET(selector(only), event | USR | EN);
	known_flops(1000);
	known_branch(1000);
	EXPECT_GE(rdmsr(counter(only)), 1000);
	EXPECT_EQ(0, rdmsr(counter(!only)));

	VIOLATES(selector(0), 0x0300 | USR | EN);
	EXPECT_EQ(0, gain(counter(0)));
}

TEST_F(pmu, encodings_differ_by_core_type)
{
	void *ring = known_ring(4 * RIG_TLB_PAGES, KNOWN_PAGE);

	for (int cpu = 0; cpu < 2; cpu++) {
		bool is_cove = shape.version >= 5 && !(is_hybrid() && cpu);

		ASSERT_EQ(0, move_to(cpu));
		SET(selector(0), 0x0e08 | USR | EN);
		SET(selector(1), 0x0e12 | USR | EN);
		known_chase(ring, 10000);
		EXPECT_GE(rdmsr(counter(is_cove)), 9000);
		EXPECT_EQ(0, rdmsr(counter(!is_cove)));
	}
}

TEST_F(pmu, side_registers_take_only_their_bits)
{
	int expected = model_is("core2") ? -EIO : 0;

	EXPECT_EQ(expected, wrmsr(OFFCORE_0, 0x3f80010001));
	EXPECT_EQ(expected, wrmsr(OFFCORE_1, 0x10002));
	EXPECT_EQ(expected, wrmsr(LATENCY, 0xffff));
	EXPECT_EQ(shape.version >= 4 ? 0 : -EIO, wrmsr(FRONTEND, 0x12));
	EXPECT_EQ(expected ? UINT64_MAX : 0x10002, rdmsr(OFFCORE_1));
	EXPECT_EQ(shape.version >= 5 ? 0 : -EIO, wrmsr(OFFCORE_0, BIT(12)));
	FAULTS(OFFCORE_0, BIT(44));
	FAULTS(LATENCY, BIT(16));
	FAULTS(FRONTEND, BIT(23));
}

TEST_F(pmu, each_offcore_event_follows_its_own_register)
{
	size_t bytes = 2 * RIG_LLC_BYTES, lines = bytes / KNOWN_LINE;
	void *memory = known_memory(bytes, 0);
	bool is_cove = shape.version >= 5;

	/* Any response: to loads, and to stores. */
	wrmsr(OFFCORE_0, 0x10001);
	wrmsr(OFFCORE_1, 0x10002);
	known_read(memory, bytes);
	SET(selector(0), (is_cove ? 0x12a : 0x1b7) | USR | EN);
	SET(selector(1), (is_cove ? 0x12b : 0x1bb) | USR | EN);
	known_read(memory, bytes);
	known_write(memory, bytes);
	known_write(memory, bytes);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(model_is("core2") ? 0 : 10 * (i + 1),
			  (10 * rdmsr(counter(i)) + lines / 2) / lines);
}

/* Returns PERF_METRICS after random branches, with the slots counter @preset. */
static uint64_t metrics_from(uint64_t preset)
{
	wrmsr(GLOBAL_CTRL, 0);
	wrmsr(fixed_counter(3), preset);
	wrmsr(METRICS, 0);
	wrmsr(FIXED_CTRL, 0x2000);
	wrmsr(GLOBAL_CTRL, BIT(35) | BIT(48));
	known_branch(ROUNDS);
	wrmsr(GLOBAL_CTRL, 0);
	return rdmsr(METRICS);
}

TEST_F(pmu, metrics_are_fractions_of_the_slots)
{
	uint64_t metrics = metrics_from(0);
	const uint8_t *parts = (const uint8_t *)&metrics;

	set_rdpmc_policy(2);
	if (shape.fixed & BIT(3)) {
		EXPECT_EQ(0xff, parts[0] + parts[1] + parts[2] + parts[3]);
		/* Of 7.5 cycles a step, 0.5 are mispredicted and 1.5 fetch. */
		EXPECT_LE(abs(parts[1] - 0xff / 15), 1);
		EXPECT_LE(abs(parts[2] - 0xff / 5), 1);
		EXPECT_EQ(metrics, rdpmc(RDPMC_METRICS));
		EXPECT_EQ(0, metrics_from(BIT(47)));
	}
	for (int cpu = 0; cpu < 2; cpu++) {
		bool has_metrics;

		ASSERT_EQ(0, move_to(cpu));
		has_metrics = shape.fixed & BIT(3);
		EXPECT_EQ(has_metrics, rdmsr(CAPABILITIES) >> 15 & 1);
		EXPECT_EQ(!has_metrics, rdpmc_raises_gp(RDPMC_METRICS));
		EXPECT_EQ(has_metrics ? 0 : -EIO, wrmsr(GLOBAL_CTRL, BIT(48)));
	}
}

TEST_HARNESS_MAIN
