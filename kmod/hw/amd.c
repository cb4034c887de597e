// SPDX-License-Identifier: GPL-2.0
/*
 * The probe for AMD's and Hygon's core counters, which hw.c calls through
 * pmc_amd.  A CPU has four legacy counters or six extended ones.  With
 * PerfMonV2, CPUID gives their number and there is a global control.
 */
#include <linux/bitfield.h>
#include <asm/processor.h>

#include "hw/hw.h"

#define LEAF_PERFMON_V2		0x80000022
#define  EBX_NR_CORE		GENMASK(3, 0)

#define NR_LEGACY		4
#define NR_EXTENDED		6
#define WIDTH			48

#define SELECT_EVENT_HIGH	GENMASK_ULL(35, 32)
#define EVENT_FLOPS		0x003
#define EVENT_MERGE		0xfff
#define EVENT_NORTHBRIDGE	0x0e0

/* The first four extended registers also answer at the legacy addresses. */
static u32 pmc_amd_legacy_select(unsigned int i)
{
	return i < NR_LEGACY ? MSR_K7_EVNTSEL0 + i : MSR_F15H_PERF_CTL + 2 * i;
}

static u32 pmc_amd_legacy_value(unsigned int i)
{
	return i < NR_LEGACY ? MSR_K7_PERFCTR0 + i : MSR_F15H_PERF_CTR + 2 * i;
}

/*
 * Refuses the events that would change, or reveal, what another user's counter
 * counts: the merge event from family 0x17 on, and northbridge events before
 * it.
 */
static u32 pmc_amd_check_event(u64 config)
{
	u32 event = FIELD_GET(SELECT_EVENT_HIGH, config) << 8 |
		    (config & ARCH_PERFMON_EVENTSEL_EVENT);

	if (boot_cpu_data.x86 >= 0x17 ? event == EVENT_MERGE :
	    (event & EVENT_NORTHBRIDGE) == EVENT_NORTHBRIDGE)
		return PMC_REASON_SHARED;
	return PMC_REASON_NONE;
}

static bool pmc_amd_probe(struct pmc_hw_type *type, bool loading)
{
	bool extended = this_cpu_has(X86_FEATURE_PERFCTR_CORE);
	bool v2 = extended && pmc_has_perfmon_v2();
	unsigned int i, nr = extended ? NR_EXTENDED : NR_LEGACY;

	if (v2)
		nr = FIELD_GET(EBX_NR_CORE, cpuid_ebx(LEAF_PERFMON_V2));

	type->counters = BIT_ULL(nr) - 1;
	type->general_width = WIDTH;
	type->config_mask = PMC_SELECT_EVENT | PMC_SELECT_FILTER;
	if (boot_cpu_data.x86 >= 0x10)
		type->config_mask |= SELECT_EVENT_HIGH;

	for (i = 0; i < nr; i++) {
		struct pmc_counter *counter = &type->counter[i];

		counter->aliases[0] = pmc_amd_legacy_select(i);
		counter->aliases[1] = pmc_amd_legacy_value(i);
		counter->select_msr = extended ? MSR_F15H_PERF_CTL + 2 * i : counter->aliases[0];
		counter->value_msr = extended ? MSR_F15H_PERF_CTR + 2 * i : counter->aliases[1];
		counter->rdpmc = i;
		pmc_hw_describe(counter, WIDTH, WIDTH);
	}
	/*
	 * No CPUID bit promises the legacy counters, so this is also the test
	 * of whether they exist.
	 */
	pmc_hw_drop_broken(type);
	if (!type->counters)
		return false;
	if (!loading)
		return true;

	pmc_hw.version = v2 ? 2 : 1;
	/* A counter can add only 15 in a cycle, so this event needs a pair. */
	if (boot_cpu_data.x86 >= 0x17)
		pmc_hw.pair_event = EVENT_FLOPS;
	if (v2) {
		pmc_hw.ctrl_msr = MSR_AMD64_PERF_CNTR_GLOBAL_CTL;
		pmc_hw.ack_msr = MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR;
	}
	return true;
}

const struct pmc_vendor pmc_amd = {
	.id = PMC_VENDOR_AMD,
	.name = "amd",
	.probe = pmc_amd_probe,
	.check_event = pmc_amd_check_event,
	.legacy_select = pmc_amd_legacy_select,
};
