// SPDX-License-Identifier: GPL-2.0
/*
 * What the counters of every model do.
 *
 * Matrix: core2 haswell sapphirerapids alderlake lunarlake k10 zen4
 */
#include "registers.h"

TEST_F(pmu, counts_by_ring)
{
	SET(selector(0), INSTRUCTIONS | USR | OS);
	EXPECT_EQ(0, gain(counter(0)));
	SET(selector(0), INSTRUCTIONS | USR | EN);
	SET(selector(1), INSTRUCTIONS | OS | EN);
	EXPECT_GE(gain(counter(0)), 2 * ROUNDS);
	EXPECT_LT(least_gain(counter(1)), 2 * ROUNDS);
	EXPECT_GT(rdmsr(counter(1)), 0);
}

TEST_F(pmu, each_cpu_has_just_its_counters)
{
	set_rdpmc_policy(2);
	for (int cpu = 0; cpu < 2; cpu++) {
		ASSERT_EQ(0, move_to(cpu));
		for (unsigned int i = 0; i < shape.general; i++) {
			SET(selector(i), INSTRUCTIONS | USR | EN);
			EXPECT_GE(gain(counter(i)), 2 * ROUNDS);
			SET(selector(i), 0);
			EXPECT_EQ(rdmsr(counter(i)), rdpmc(i));
		}
		EXPECT_TRUE(rdpmc_raises_gp(shape.general));
		for (int i = 0; i < 8; i++)
			EXPECT_EQ(!(shape.fixed & BIT(i)),
				  rdpmc_raises_gp(RDPMC_FIXED + i));
	}
}

TEST_F(pmu, rdpmc_needs_pce)
{
	EXPECT_TRUE(rdpmc_raises_gp(0));
	set_rdpmc_policy(2);
	SET(counter(1), 0xbeef);
	EXPECT_EQ(0xbeef, rdpmc(1));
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

	set_rdpmc_policy(2);
	EXPECT_GT(rig_cr4_writes(), cr4_writes);
	rdpmcs = rig_rdpmcs();
	rdpmc(0);
	EXPECT_EQ(rdpmcs + 1, rig_rdpmcs());
}

TEST_F(pmu, locked_instructions_are_counted)
{
	uint64_t least = UINT64_MAX, word = 0;

	/* The least, since an interrupt adds its own. */
	for (int try = 0; try < 10; try++) {
		uint64_t locked = -rig_locked(), other = 0;

		__asm__ volatile("lock incq %0; xchg %1, %0; mfence\n"
				 "incq %0; xchg %1, %%rdx; lfence; sfence"
				 : "+m"(word), "+r"(other)
				 :
				 : "rdx");
		locked += rig_locked();
		least = locked < least ? locked : least;
	}
	EXPECT_EQ(3, least);
}

TEST_F(pmu, apic_writes_and_ipis_are_counted)
{
	uint64_t writes = rig_apic_writes(), all = rig_ipis(), interrupts;
	int single = 0;

	ASSERT_EQ(0, move_to(1));
	ASSERT_EQ(0, pin_to(0));
	/* A CPU that is about to look at its queue anyway is sent none. */
	for (int try = 0; try < 20; try++) {
		uint64_t ipis = rig_ipis();

		spin(ROUNDS);
		rdmsr(counter(0));
		single += rig_ipis() == ipis + 1;
	}
	EXPECT_GT(single, 0);

	/* Acknowledging an interrupt is a write that sends nothing. */
	interrupts = rig_user_events(RIG_INTERRUPTS);
	while (rig_user_events(RIG_INTERRUPTS) == interrupts)
		spin(ROUNDS);
	EXPECT_GT(rig_apic_writes() - writes, rig_ipis() - all);
}

TEST_F(pmu, wraps_at_its_width)
{
	SET(counter(0), counter_max() - 9);
	SET(selector(0), INSTRUCTIONS | USR | EN);
	spin(100);
	EXPECT_LT(rdmsr(counter(0)), 5000);
	if (shape.intel) {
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

/* Between two rdpmcs of counter 0, with @fence before the second. */
#define ACROSS_NOPS(fence)                                                   \
	({                                                                   \
		uint32_t first, second;                                      \
		__asm__ volatile(".balign 64; lfence; rdpmc\n"               \
				 "mov %%eax, %0; nop; nop\n" fence "; rdpmc" \
				 : "=&r"(first), "=&a"(second)               \
				 : "c"(0)                                    \
				 : "rdx");                                   \
		second - first;                                              \
	})

TEST_F(pmu, noise_lets_rdpmc_run_ahead_of_all_but_a_fence)
{
	uint32_t loose = UINT32_MAX, fenced = UINT32_MAX;

	set_rdpmc_policy(2);
	SET(selector(0), INSTRUCTIONS | USR | EN);
	EXPECT_EQ(5, ACROSS_NOPS("nop"));
	rig_set_noise(true);
	/* The least, since an interrupt adds to it. */
	for (int try = 0; try < 10; try++) {
		uint32_t without = ACROSS_NOPS("nop");
		uint32_t with = ACROSS_NOPS("lfence");

		loose = without < loose ? without : loose;
		fenced = with < fenced ? with : fenced;
	}
	rig_set_noise(false);
	EXPECT_EQ(1, loose);
	EXPECT_EQ(5, fenced);
}

/* How many more instructions counter 0 sees than there are, over page faults. */
static int64_t surplus(int faults)
{
	volatile char *pages = mmap(NULL, faults * 4096ul, PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int64_t before = lead_of(counter(0));

	for (int i = 0; i < faults; i++)
		pages[i * 4096ul] = 1;
	return lead_of(counter(0)) - before;
}

TEST_F(pmu, noise_counts_faults_as_instructions)
{
	int64_t quiet, noisy;

	SET(selector(0), INSTRUCTIONS | USR | EN);
	quiet = surplus(200);
	rig_set_noise(true);
	noisy = surplus(200);
	rig_set_noise(false);
	EXPECT_LT(llabs(quiet), 10);
	EXPECT_GE(noisy - quiet, 200);
}

TEST_HARNESS_MAIN
