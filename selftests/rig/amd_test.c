// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's registers are as harsh as docs/rig.md says.
 *
 * Everyday: zen2 zen4
 * Matrix: k10 zen4
 */
#include "known.h"
#include "registers.h"

#define FLOPS (0x0f03 | USR | EN)
#define MERGE 0xf004000ff

TEST_F(pmu, aliases_and_faults)
{
	SET(0xc0010001, 0x76);
	SET(0xc0010005, 0x123480000000);
	EXPECT_EQ(0x76, rdmsr(selector(1)));
	EXPECT_EQ(0x123480000000, rdmsr(counter(1)));
	EXPECT_EQ(model_is("k10") ? -EIO : 0, wrmsr(0xc001020b, 0));
	FAULTS(0xc001020c, 0);
	FAULTS(selector(0), ANY_THREAD);
	FAULTS(GLOBAL_CTRL, 0);
}

TEST_F(pmu, reads_the_high_selector_bits)
{
	SET(selector(0), INSTRUCTIONS | BIT(32) | USR | EN);
	SET(selector(1), INSTRUCTIONS | BIT(41) | USR | EN);
	SET(selector(2), 0x100000120 | USR | EN);
	EXPECT_EQ(0, gain(counter(0)));
	EXPECT_EQ(0, gain(counter(1)));
	EXPECT_EQ(model_is("zen4"), gain(counter(2)) > ROUNDS);
}

TEST_F(pmu, global_registers_come_with_perfmon_v2)
{
	bool v2 = shape.version >= 2;

	SET(counter(1), counter_max() - 9);
	SET(selector(1), INSTRUCTIONS | USR | EN);
	spin(100);
	EXPECT_EQ(v2 ? 0 : -EIO, wrmsr(AMD_STATUS, 0));
	EXPECT_EQ(v2 ? BIT(1) : UINT64_MAX, rdmsr(AMD_STATUS));
	EXPECT_EQ(v2 ? 0 : -EIO, wrmsr(AMD_STATUS_CLEAR, UINT64_MAX));
	EXPECT_EQ(v2 ? 0 : UINT64_MAX, rdmsr(AMD_STATUS));
	EXPECT_EQ(v2 ? 0 : -EIO, wrmsr(AMD_GLOBAL_CTRL, ~BIT(1)));
	EXPECT_EQ(v2, !gain(counter(1)));
}

TEST_F(pmu, flops_without_merge_are_capped)
{
	NEEDS(!model_is("k10"));
	VIOLATES(selector(0), FLOPS);
	SET(selector(3), MERGE);
	SET(selector(2), FLOPS);
	VIOLATES(selector(5), FLOPS);
	known_fma(1000);
	EXPECT_EQ((8 + 15) * 1000, rdmsr(counter(0)));
	EXPECT_EQ((8 + 16) * 1000, rdmsr(counter(2)));
	EXPECT_EQ(0, rdmsr(counter(5)));
}

TEST_F(pmu, pair_is_64_bits_wide)
{
	NEEDS(!model_is("k10"));
	set_rdpmc_policy(2);
	SET(counter(1), 0x1233);
	SET(counter(0), counter_max() - 7);
	SET(selector(1), MERGE);
	SET(selector(0), FLOPS | INT);
	known_flops(2);
	EXPECT_EQ(0x1234000000000008, rdpmc(0));
	EXPECT_EQ(0, rig_nmis_in_flight());

	SET(selector(0), 0);
	VIOLATES(selector(0), INSTRUCTIONS | USR | EN);
}

TEST_HARNESS_MAIN
