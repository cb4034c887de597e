// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU of which nothing is known but what CPUID says.
 *
 * Everyday: skylake --cpuid-0xa 0x07300605,0,0x7,0x8603 --family-model 6,0xfe
 * Matrix: skylake --cpuid-0xa 0x07300605,0,0x7,0x8603 --family-model 6,0xfe
 * Matrix: skylake --cpuid-0xa 0x07300609,0,0x7,0x8603 --family-model 25,7
 */
#include <cpuid.h>

#include <pmcdev.h>

#include "lib/harness.h"
#include "lib/lease.h"

TEST(the_shape_is_cpuids)
{
	unsigned int eax, ebx, ecx, edx;
	struct pmc_info info = query();

	__cpuid_count(0xa, 0, eax, ebx, ecx, edx);
	EXPECT_EQ(eax & 0xff, info.out_version);
	ASSERT_EQ(1U, info.out_nr_types);
	EXPECT_EQ(0x70000003fU, info.out_types[0].counters);
	EXPECT_EQ(0x7fU, info.out_types[0].arch_events);
	EXPECT_EQ(0U, info.out_types[0].sides);
}

TEST(the_architectural_events_count)
{
	static const char *const names[] = {
		"instructions:u", "branches:u",	     "cycles:u",
		"ref-cycles:u",	  "branch-misses:u", "cache-references:u",
		"cache-misses:u",
	};
	static volatile char memory[4 * RIG_LLC_BYTES];
	struct pmc_info info = query();
	struct record got;
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		ASSERT_EQ(0, pmc_event_parse(&info, names[i],
					     &ask.events[ask.req.nr_events++],
					     sizeof(struct pmc_event)));
	fd = ask_grant(&ask);
	memset((char *)memory, 1, sizeof(memory));
	spin(1000000);
	for (size_t i = 0; i < sizeof(memory); i += 64)
		(void)memory[i];
	got = read_record(fd, PMC_READ_TOTAL);
	EXPECT_LT(1000000U, got.values[0].count);
	for (size_t i = 1; i < ARRAY_SIZE(names); i++)
		EXPECT_LT(0U, got.values[i].count);
	EXPECT_EQ(0U, got.row.status);
}

TEST(other_presets_are_missing_and_not_guessed)
{
	struct pmc_info info = query();
	struct pmc_event event;

	EXPECT_EQ(-EOPNOTSUPP, pmc_event_parse(&info, "dTLB-load-misses",
					       &event, sizeof(event)));
}

TEST_HARNESS_MAIN
