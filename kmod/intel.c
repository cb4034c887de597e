// SPDX-License-Identifier: GPL-2.0
/* Intel's architectural PMU, from version 2, which brought the global gate. */
#include <linux/bitfield.h>
#include <asm/processor.h>

#include "hw.h"

#define LEAF_PERFMON		0x0a
#define  EAX_VERSION		GENMASK(7, 0)
#define  EAX_NR_GENERAL		GENMASK(15, 8)
#define  EAX_GENERAL_WIDTH	GENMASK(23, 16)
#define  EAX_NR_EVENTS		GENMASK(31, 24)
#define  EDX_NR_FIXED		GENMASK(4, 0)
#define  EDX_FIXED_WIDTH	GENMASK(12, 5)
#define LEAF_CORE_TYPE		0x1a

#define CAP_FULL_WIDTH_WRITES	BIT_ULL(13)
#define RDPMC_FIXED		BIT(30)

/* As far as the original register addresses reach. */
#define MAX_GENERAL		8
#define MAX_FIXED		4

static u32 pmc_intel_legacy_select(unsigned int i)
{
	return MSR_ARCH_PERFMON_EVENTSEL0 + i;
}

static u32 pmc_intel_legacy_value(unsigned int i)
{
	return MSR_ARCH_PERFMON_PERFCTR0 + i;
}

static bool pmc_intel_full_width_writes(void)
{
	u64 caps;

	return this_cpu_has(X86_FEATURE_PDCM) &&
	       !rdmsrq_safe(MSR_IA32_PERF_CAPABILITIES, &caps) &&
	       (caps & CAP_FULL_WIDTH_WRITES);
}

static u64 pmc_intel_counters(u32 eax, u32 ecx, u32 edx)
{
	u32 nr_general = min_t(u32, FIELD_GET(EAX_NR_GENERAL, eax), MAX_GENERAL);
	u64 fixed = BIT_ULL(FIELD_GET(EDX_NR_FIXED, edx)) - 1;
	u64 general = BIT_ULL(nr_general) - 1;

	if (FIELD_GET(EAX_VERSION, eax) >= 5)
		fixed |= ecx;
	fixed &= BIT_ULL(MAX_FIXED) - 1;

	/* This microcode borrows counter 3 while a transaction runs. */
	if (this_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
	    !this_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT))
		general &= ~PMC_GENERAL(3);

	return fixed << PMC_FIXED_BASE | general;
}

static void pmc_intel_describe(struct pmc_hw_type *type, unsigned int i,
			       bool full_width)
{
	struct pmc_counter *counter = &type->counter[i];

	if (i >= PMC_FIXED_BASE) {
		counter->value_msr = MSR_CORE_PERF_FIXED_CTR0 + i - PMC_FIXED_BASE;
		counter->rdpmc = RDPMC_FIXED | (i - PMC_FIXED_BASE);
		pmc_hw_describe(counter, type->fixed_width, 64);
		return;
	}
	counter->select_msr = pmc_intel_legacy_select(i);
	counter->value_msr = full_width ? MSR_IA32_PMC0 + i :
					  pmc_intel_legacy_value(i);
	counter->rdpmc = i;
	pmc_hw_describe(counter, type->general_width, full_width ? 64 : 32);
}

static bool pmc_intel_sane_width(unsigned int width)
{
	return width >= 16 && width <= 64;
}

static bool pmc_intel_probe(struct pmc_hw_type *type)
{
	u32 eax, ebx, ecx, edx, nr_events;
	bool full_width;
	unsigned int i;
	u64 value;

	if (boot_cpu_data.cpuid_level < LEAF_PERFMON)
		return false;
	cpuid_count(LEAF_PERFMON, 0, &eax, &ebx, &ecx, &edx);

	type->general_width = FIELD_GET(EAX_GENERAL_WIDTH, eax);
	type->fixed_width = FIELD_GET(EDX_FIXED_WIDTH, edx);
	type->counters = pmc_intel_counters(eax, ecx, edx);
	if (!pmc_intel_sane_width(type->fixed_width))
		type->counters &= PMC_ALL_GENERAL;
	if (FIELD_GET(EAX_VERSION, eax) < 2 ||
	    !(type->counters & PMC_GENERAL(0)) ||
	    !pmc_intel_sane_width(type->general_width) ||
	    rdmsrq_safe(MSR_CORE_PERF_GLOBAL_CTRL, &value))
		return false;

	nr_events = min_t(u32, FIELD_GET(EAX_NR_EVENTS, eax), 32);
	type->arch_events = ~ebx & (BIT_ULL(nr_events) - 1);
	type->config_mask = PMC_SELECT_EVENT | PMC_SELECT_FILTER;
	if (this_cpu_has(X86_FEATURE_HYBRID_CPU))
		type->id = cpuid_eax(LEAF_CORE_TYPE);

	full_width = pmc_intel_full_width_writes();
	pmc_for_each_counter(i, type->counters)
		pmc_intel_describe(type, i, full_width);

	pmc_hw.version = FIELD_GET(EAX_VERSION, eax);
	pmc_hw.ctrl_msr = MSR_CORE_PERF_GLOBAL_CTRL;
	pmc_hw.ack_msr = MSR_CORE_PERF_GLOBAL_OVF_CTRL;
	return true;
}

const struct pmc_vendor pmc_intel = {
	.id = PMC_VENDOR_INTEL,
	.name = "intel",
	.probe = pmc_intel_probe,
	.legacy_select = pmc_intel_legacy_select,
	.legacy_value = pmc_intel_legacy_value,
	.masks_lvt = true,
};
