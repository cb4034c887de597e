// SPDX-License-Identifier: MIT
/*
 * The counters that CPUID promises, for pmcdev doctor and for the message that
 * there is no PMU.  A hypervisor may promise more than it provides, which shows
 * as a difference from those that the module offers.
 */
#include <cpuid.h>

#include "support/cpu.h"

#define INTEL_FEATURES 0x07
#define EDX_RTM_ALWAYS_ABORT (1U << 11)
#define EDX_TSX_FORCE_ABORT (1U << 13)
#define EAX_HAS_PERFMON_EXT (1U << 8) /* in sub-leaf 1 */
#define INTEL_PERFMON 0x0a
#define INTEL_PERFMON_EXT 0x23
#define EAX_LISTS_COUNTERS (1U << 1)
/* Before version 6, only eight general and four fixed ones have addresses. */
#define INTEL_LEGACY_COUNTERS (0xff | 0xfULL << PMC_FIXED_BASE)

#define AMD_FEATURES 0x80000001
#define ECX_CORE_COUNTERS (1U << 23)
#define AMD_CORE_COUNTERS 6
#define AMD_PERFMON 0x80000022
#define EAX_PERFMON_V2 (1U << 0)

struct leaf {
	unsigned int eax, ebx, ecx, edx;
};

/* All zero if the CPU has no such leaf. */
static struct leaf read_leaf(unsigned int number, unsigned int sub)
{
	struct leaf leaf = { 0 };

	__get_cpuid_count(number, sub, &leaf.eax, &leaf.ebx, &leaf.ecx,
			  &leaf.edx);
	return leaf;
}

/* A mask of the first @count counters. */
static uint64_t first(unsigned int count)
{
	return count < 32 ? (1ULL << count) - 1 : UINT32_MAX;
}

static uint64_t intel_counters(void)
{
	struct leaf leaf = read_leaf(INTEL_PERFMON, 0);
	unsigned int version = leaf.eax & 0xff;
	unsigned int tsx = read_leaf(INTEL_FEATURES, 0).edx;
	uint64_t general = first(leaf.eax >> 8 & 0xff);
	uint64_t fixed = first(leaf.edx & 0x1f) | (version >= 5 ? leaf.ecx : 0);

	if (version < 2)
		return 0;
	/* Leaf 0x23 describes this kind of core alone, and overrides leaf 0xA. */
	if ((read_leaf(INTEL_FEATURES, 1).eax & EAX_HAS_PERFMON_EXT) &&
	    (read_leaf(INTEL_PERFMON_EXT, 0).eax & EAX_LISTS_COUNTERS)) {
		leaf = read_leaf(INTEL_PERFMON_EXT, 1);
		general = leaf.eax;
		fixed = leaf.ebx;
	}
	/* Microcode with TSX_FORCE_ABORT uses counter 3, so the module does not. */
	if ((tsx & EDX_TSX_FORCE_ABORT) && !(tsx & EDX_RTM_ALWAYS_ABORT))
		general &= ~PMC_GENERAL(3);
	return (general | fixed << PMC_FIXED_BASE) &
	       (version >= 6 ? PMC_ALL_GENERAL | PMC_ALL_FIXED :
			       INTEL_LEGACY_COUNTERS);
}

/* The four oldest counters have no bit in CPUID, so nothing promises them. */
static uint64_t amd_counters(void)
{
	struct leaf perfmon = read_leaf(AMD_PERFMON, 0);

	if (!(read_leaf(AMD_FEATURES, 0).ecx & ECX_CORE_COUNTERS))
		return 0;
	return first(perfmon.eax & EAX_PERFMON_V2 ? perfmon.ebx & 0xf :
						    AMD_CORE_COUNTERS);
}

uint64_t pmcs_advertised_counters(void)
{
	return read_leaf(0, 0).ebx == signature_INTEL_ebx ? intel_counters() :
							    amd_counters();
}
