// SPDX-License-Identifier: GPL-2.0
/* The PMUs that the rig can be. launcher/models.py has the CPU under each. */
#include <string.h>

#include "pmu.h"

#define INTEL_SELECTOR_BITS LOW_BITS(32)
#define AMD_SELECTOR_BITS \
	((LOW_BITS(36) & ~(BIT(19) | BIT(21))) | BIT(40) | BIT(41))

static const struct event skylake_events[] = {
	{ 0x3c, 0x00, SOURCE_CYCLES, 0 },
	{ 0x3c, 0x01, SOURCE_BUS_CYCLES, 0 },
	{ 0xc0, 0x00, SOURCE_INSTRUCTIONS, 0 },
	{ 0xc0, 0x01, SOURCE_INSTRUCTIONS, BIT(1) },
	{ 0xc4, 0x00, SOURCE_BRANCHES, 0 },
	{ 0xc5, 0x00, SOURCE_BRANCH_MISSES, 0 },
	{},
};

static const struct event zen_events[] = {
	{ 0x076, 0x00, SOURCE_CYCLES, 0 },
	{ 0x0c0, 0x00, SOURCE_INSTRUCTIONS, 0 },
	{ 0x0c2, 0x00, SOURCE_BRANCHES, 0 },
	{ 0x0c3, 0x00, SOURCE_BRANCH_MISSES, 0 },
	{},
};

static const struct model models[] = {
	{
		.name = "skylake",
		.vendor = &intel,
		.version = 4,
		.nr_general = 4,
		.general_width = 48,
		.nr_fixed = 3,
		.fixed_width = 48,
		.full_width_writes = true,
		.selector_bits = INTEL_SELECTOR_BITS,
		.events = skylake_events,
		.firmware_event = 0x3c,
	},
	{
		.name = "zen2",
		.vendor = &amd,
		.nr_general = 6,
		.general_width = 48,
		.selector_bits = AMD_SELECTOR_BITS,
		.events = zen_events,
		.firmware_event = 0x76,
	},
	{
		.name = "none",
	},
};

const struct model *model_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (!strcmp(models[i].name, name))
			return &models[i];
	return NULL;
}
