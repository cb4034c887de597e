/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up CPUs, for the tests of names: these need no module. */
#ifndef SELFTESTS_CPUS_H
#define SELFTESTS_CPUS_H

#include <errno.h>

#include "job.h"

/* Tables of cases leave out the zeros at the end of a row. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* A table that another test has imported must not change what these CPUs have. */
static void __attribute__((constructor)) hide_vendors_table(void)
{
	setenv("PMC_TABLE", "/nonexistent", 1);
}

#define P_CORE 0x40000001
#define E_CORE 0x20000001

static inline struct pmc_info made_up(unsigned int vendor, unsigned int family,
				      unsigned int model, uint64_t counters)
{
	bool intel = vendor == PMC_VENDOR_INTEL;

	return (struct pmc_info){
		.out_vendor = vendor,
		.out_family = family,
		.out_model = model,
		.out_nr_types = 1,
		.out_types = { {
			.counters = counters,
			.config_mask = intel ? 0xff84ffff : 0xfff84ffff,
			.arch_events = intel ? 0x7f : 0,
			.sides = intel ? 7ULL << PMC_SIDE_BASE : 0,
		} },
	};
}

/* With eight general counters and four fixed, whatever the model. */
static inline struct pmc_info intel(unsigned int model)
{
	return made_up(PMC_VENDOR_INTEL, 6, model, 0xf000000ff);
}

static inline struct pmc_info hybrid(unsigned int model)
{
	struct pmc_info info = intel(model);

	info.out_nr_types = 2;
	info.out_types[1] = info.out_types[0];
	info.out_types[0].id = P_CORE;
	info.out_types[1].id = E_CORE;
	info.out_types[1].counters = 0x70000003f;
	return info;
}

static inline struct pmc_info with_smt(struct pmc_info info)
{
	info.out_state |= PMC_INFO_SMT;
	return info;
}

static inline struct pmc_info amd(unsigned int family, unsigned int model)
{
	return made_up(PMC_VENDOR_AMD, family, model, 0x3f);
}

/* All zeros if it is refused. */
static inline struct pmc_event parsed(struct pmc_info info, const char *name)
{
	struct pmc_event event;

	if (pmc_event_parse(&info, name, &event, sizeof(event)))
		return (struct pmc_event){ 0 };
	return event;
}

static inline int parse_error(struct pmc_info info, const char *name)
{
	struct pmc_event event;

	return -pmc_event_parse(&info, name, &event, sizeof(event));
}

#define EXPECT_FAILS(error, call, part)          \
	do {                                     \
		EXPECT_EQ(error, call)           \
		TH_LOG("%s", pmc_error());       \
		EXPECT_HAS(pmc_error(), (part)); \
	} while (0)

#endif /* SELFTESTS_CPUS_H */
