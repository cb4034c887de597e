// SPDX-License-Identifier: GPL-2.0
/*
 * The ready-made lists of -group. If counters are short, the last events of a list
 * are left out first.
 */
#include <string.h>

#include "rabbit.h"

#define ALL "all"

const struct group groups[] = {
	{
		.name = "default",
		.events =
			"instructions,cycles,cache-misses,cache-references,branch-misses,branches",
		.metrics = "ipc,cache-miss-ratio,branch-miss-ratio",
	},
	{
		.name = "cache",
		.events =
			"instructions,L1-dcache-loads,L1-dcache-load-misses,L2-accesses,L2-misses,LLC-accesses,LLC-misses,L1-icache-load-misses",
		.metrics =
			"l1d-miss-ratio,l2-miss-ratio,llc-miss-ratio,l1d-mpki,l2-mpki,llc-mpki",
	},
	{
		.name = "tlb",
		.events =
			"instructions,dTLB-load-misses,dTLB-store-misses,iTLB-load-misses",
		.metrics = "dtlb-miss-ratio,dtlb-mpki,itlb-mpki",
	},
	{
		.name = "branch",
		.events = "instructions,branches,branch-misses",
		.metrics = "branch-miss-ratio,branch-mpki",
	},
	{
		.name = "memory",
		.events =
			"instructions,L1-dcache-loads,L1-dcache-stores,LLC-misses,memory-reads,memory-writes",
		.metrics = "llc-mpki",
	},
};

const size_t nr_groups = ARRAY_SIZE(groups);

static unsigned int group_mask(const char *text, size_t length)
{
	if (pmcs_is_word(text, length, ALL))
		return (1U << nr_groups) - 1;
	for (size_t i = 0; i < nr_groups; i++)
		if (pmcs_is_word(text, length, groups[i].name))
			return 1U << i;
	die("unknown group '%.*s'; choose from " GROUP_NAMES, (int)length,
	    text);
}

unsigned int groups_parse(const char *list)
{
	unsigned int mask = 0;

	do {
		size_t length = strcspn(list, ",");

		mask |= group_mask(list, length);
		list += length;
	} while (*list++);
	return mask;
}
