// SPDX-License-Identifier: GPL-2.0
/* The PMUs that the rig can be. launcher/models.py has the CPU under each. */
#include <string.h>

#include "pmu.h"

#define WITH_ANY_THREAD LOW_BITS(32)
#define NO_ANY_THREAD (LOW_BITS(32) & ~SEL_ANY_THREAD)
#define AMD_SELECTOR_BITS \
	((LOW_BITS(36) & ~(BIT(19) | BIT(21))) | BIT(40) | BIT(41))

#define INTEL(number, width, events)                                     \
	.vendor = &intel, .version = (number), .general_width = (width), \
	.fixed_width = (width), .nr_arch_events = (events)
#define AMD(number)                                               \
	.vendor = &amd, .version = (number), .general_width = 48, \
	.selector_bits = AMD_SELECTOR_BITS

#define P_CORE 0x40000000
#define E_CORE 0x20000000

static const struct model models[] = {
	{
		.name = "core2",
		INTEL(2, 40, 7),
		.selector_bits = NO_ANY_THREAD,
		.cores = { { .uarch = &core2, .nr_general = 2, .fixed = 0x7 } },
	},
	{
		.name = "nehalem",
		INTEL(3, 48, 7),
		.features = NEHALEM_ERRATUM,
		.selector_bits = WITH_ANY_THREAD,
		.cores = { { .uarch = &nehalem, .nr_general = 4, .fixed = 0x7 } },
	},
	{
		.name = "haswell",
		INTEL(3, 48, 7),
		.features = FULL_WIDTH_WRITES | SIBLING_LEAK,
		.selector_bits = WITH_ANY_THREAD,
		.cores = { { .uarch = &haswell, .nr_general = 4, .fixed = 0x7 } },
	},
	{
		.name = "skylake",
		INTEL(4, 48, 7),
		.features = FULL_WIDTH_WRITES | ENERGY,
		.selector_bits = WITH_ANY_THREAD,
		.cores = { { .uarch = &skylake, .nr_general = 4, .fixed = 0x7 } },
	},
	{
		.name = "sapphirerapids",
		INTEL(5, 48, 8),
		.features = FULL_WIDTH_WRITES,
		.selector_bits = NO_ANY_THREAD,
		.cores = { {
			.uarch = &golden_cove,
			.nr_general = 8,
			.fixed = 0xf,
			.has_metrics = true,
		} },
	},
	{
		.name = "alderlake",
		INTEL(5, 48, 7),
		.features = FULL_WIDTH_WRITES,
		.selector_bits = NO_ANY_THREAD,
		.cores[0] = {
			.uarch = &golden_cove,
			.nr_general = 8,
			.fixed = 0xf,
			.has_metrics = true,
			.hybrid_id = P_CORE | 1,
		},
		.cores[1] = {
			.uarch = &gracemont,
			.nr_general = 6,
			.fixed = 0x7,
			.hybrid_id = E_CORE | 1,
		},
	},
	{
		.name = "lunarlake",
		INTEL(6, 48, 13),
		.features = FULL_WIDTH_WRITES | LEAF_0X23,
		.selector_bits = NO_ANY_THREAD | SEL_EQUAL | SEL_UMASK2,
		.cores[0] = {
			.uarch = &lion_cove,
			.nr_general = 10,
			.fixed = 0xf,
			.has_metrics = true,
			.missing_events = BIT(9) | BIT(12),
			.hybrid_id = P_CORE | 3,
		},
		.cores[1] = {
			.uarch = &skymont,
			.nr_general = 8,
			.fixed = 0x77,
			.has_reload = true,
			.missing_events = BIT(7) | BIT(12),
			.hybrid_id = E_CORE | 3,
		},
	},
	{
		.name = "k10",
		AMD(1),
		.cores = { { .uarch = &k10, .nr_general = 4 } },
	},
	{
		.name = "zen2",
		AMD(1),
		.features = MERGE,
		.cores = { { .uarch = &zen2, .nr_general = 6 } },
	},
	{
		.name = "zen4",
		AMD(2),
		.features = MERGE | ENERGY | MEMORY_CONTROLLERS,
		.cores = { { .uarch = &zen4, .nr_general = 6 } },
	},
	{
		.name = "none",
		.cores = { { .uarch = &skylake } },
	},
};

const struct model *model_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (!strcmp(models[i].name, name))
			return &models[i];
	return NULL;
}
