// SPDX-License-Identifier: GPL-2.0
/*
 * The probe for Intel's architectural PMU, which hw.c calls through pmc_intel.
 * It needs version 2 or later, the first with a global control.  The counters
 * come from CPUID, and the side registers and errata from intel_models.c.
 */
#include <linux/bitfield.h>
#include <asm/processor.h>

#include "base/params.h"
#include "hw/hw.h"
#include "hw/intel.h"

#define LEAF_FEATURES		0x07
#define  EAX_PERFMON_EXT	BIT(8)		/* of sub-leaf 1 */
#define LEAF_PERFMON		0x0a
#define  EAX_VERSION		GENMASK(7, 0)
#define  EAX_NR_GENERAL		GENMASK(15, 8)
#define  EAX_GENERAL_WIDTH	GENMASK(23, 16)
#define  EAX_NR_EVENTS		GENMASK(31, 24)
#define  EDX_NR_FIXED		GENMASK(4, 0)
#define  EDX_FIXED_WIDTH	GENMASK(12, 5)
#define LEAF_CORE_TYPE		0x1a
#define LEAF_PERFMON_EXT	0x23
#define  EBX_UMASK2		BIT(0)
#define  EBX_EQUAL		BIT(1)
#define  SUBLEAF_COUNTERS	1
#define  SUBLEAF_EVENTS		3

#define SELECT_EQUAL		BIT_ULL(36)
#define SELECT_UMASK2		GENMASK_ULL(47, 40)
#define CAP_FULL_WIDTH_WRITES	BIT_ULL(13)
#define DEBUGCTL_FREEZE_ON_PMI	BIT_ULL(12)
#define STATUS_FROZEN		BIT_ULL(59)
#define RDPMC_FIXED		BIT(30)

/*
 * Version 6 gives each counter a block of four registers: the value, the
 * selector of a general counter, and the two extras (see PMC_NR_EXTRAS).
 */
#define V6_GENERAL(i)		(PMC_MSR_V6_FIRST + 4 * (i))
#define V6_FIXED(i)		(PMC_MSR_V6_FIRST + 0x80 + 4 * (i))
#define V6_FIRST_EXTRA		2

/* The counters that have addresses before version 6: 8 general and 4 fixed. */
#define LEGACY_COUNTERS		(0xff | 0xfULL << PMC_FIXED_BASE)

static u32 pmc_intel_legacy_select(unsigned int i)
{
	return MSR_ARCH_PERFMON_EVENTSEL0 + i;
}

static bool pmc_intel_has_msr(u32 msr)
{
	u64 value;

	return !rdmsrq_safe(msr, &value);
}

static bool pmc_intel_full_width_writes(void)
{
	u64 caps;

	return this_cpu_has(X86_FEATURE_PDCM) &&
	       !rdmsrq_safe(MSR_IA32_PERF_CAPABILITIES, &caps) &&
	       (caps & CAP_FULL_WIDTH_WRITES);
}

/* Fills in @type from CPUID leaf 0xA, and returns the PMU's version. */
static u32 pmc_intel_enumerate(struct pmc_hw_type *type, u32 errata)
{
	u32 eax, ebx, ecx, edx, version, nr_general, nr_events;
	u64 fixed;

	cpuid_count(LEAF_PERFMON, 0, &eax, &ebx, &ecx, &edx);
	version = FIELD_GET(EAX_VERSION, eax);
	nr_general = min_t(u32, FIELD_GET(EAX_NR_GENERAL, eax), PMC_FIXED_BASE);
	nr_events = min_t(u32, FIELD_GET(EAX_NR_EVENTS, eax), 32);
	fixed = (BIT_ULL(FIELD_GET(EDX_NR_FIXED, edx)) - 1) | (version >= 5 ? ecx : 0);

	type->general_width = FIELD_GET(EAX_GENERAL_WIDTH, eax);
	type->fixed_width = FIELD_GET(EDX_FIXED_WIDTH, edx);
	type->arch_events = ~ebx & (BIT_ULL(nr_events) - 1);
	type->config_mask = PMC_SELECT_EVENT | PMC_SELECT_FILTER;
	type->counters = (BIT_ULL(nr_general) - 1) | fixed << PMC_FIXED_BASE;

	/* The first Core 2 has three fixed counters, but reports none. */
	if (version == 2 && !fixed && !this_cpu_has(X86_FEATURE_HYPERVISOR)) {
		type->counters |= PMC_FIXED(0) | PMC_FIXED(1) | PMC_FIXED(2);
		type->fixed_width = type->general_width;
	}
	/*
	 * The performance cores have more than the leaf lists.  Assume the
	 * most, and let pmc_hw_drop_broken() remove any that are not there.
	 */
	if ((errata & PMC_ERRATUM_COMMON_CPUID) &&
	    PMC_CORE_KIND(type->id) == PMC_CORE_PERFORMANCE)
		type->counters |= LEGACY_COUNTERS;
	return version;
}

/* Leaf 0x23, where it exists, describes this very core and overrides leaf 0xA. */
static void pmc_intel_enumerate_ext(struct pmc_hw_type *type)
{
	u32 eax, ebx, ecx, edx, subleaves;

	if (boot_cpu_data.cpuid_level < LEAF_PERFMON_EXT)
		return;
	cpuid_count(LEAF_FEATURES, 1, &eax, &ebx, &ecx, &edx);
	if (!(eax & EAX_PERFMON_EXT))
		return;

	cpuid_count(LEAF_PERFMON_EXT, 0, &subleaves, &ebx, &ecx, &edx);
	type->config_mask |= (ebx & EBX_UMASK2 ? SELECT_UMASK2 : 0) |
			     (ebx & EBX_EQUAL ? SELECT_EQUAL : 0);
	if (subleaves & BIT(SUBLEAF_COUNTERS)) {
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_COUNTERS, &eax, &ebx, &ecx, &edx);
		type->counters = eax | (u64)ebx << PMC_FIXED_BASE;
	}
	if (subleaves & BIT(SUBLEAF_EVENTS)) {
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_EVENTS, &eax, &ebx, &ecx, &edx);
		type->arch_events |= eax;
	}
}

/* Fills in the addresses and the width of counter @i. */
static void pmc_intel_describe(struct pmc_hw_type *type, unsigned int i, bool v6,
			       bool full_width)
{
	struct pmc_counter *counter = &type->counter[i];
	bool legacy = LEGACY_COUNTERS & BIT_ULL(i);

	if (i >= PMC_FIXED_BASE) {
		i -= PMC_FIXED_BASE;
		counter->aliases[0] = legacy ? MSR_CORE_PERF_FIXED_CTR0 + i : 0;
		counter->value_msr = v6 ? V6_FIXED(i) : counter->aliases[0];
		counter->rdpmc = RDPMC_FIXED | i;
		pmc_hw_describe(counter, type->fixed_width, 64);
		return;
	}
	if (legacy) {
		counter->aliases[0] = pmc_intel_legacy_select(i);
		counter->aliases[1] = MSR_ARCH_PERFMON_PERFCTR0 + i;
		counter->aliases[2] = MSR_IA32_PMC0 + i;
	}
	counter->select_msr = v6 ? V6_GENERAL(i) + 1 : counter->aliases[0];
	counter->value_msr = v6 ? V6_GENERAL(i) : counter->aliases[full_width ? 2 : 1];
	counter->rdpmc = i;
	pmc_hw_describe(counter, type->general_width, v6 || full_width ? 64 : 32);
}

/*
 * Only counters that can be reloaded, or can write PEBS records, have the extra
 * registers, so try each.
 */
static void pmc_intel_find_extras(struct pmc_counter *counter)
{
	unsigned int n;

	for (n = 0; n < PMC_NR_EXTRAS; n++)
		if (pmc_intel_has_msr(counter->value_msr + V6_FIRST_EXTRA + n))
			counter->extras[n] = counter->value_msr + V6_FIRST_EXTRA + n;
}

static bool pmc_intel_sane_width(unsigned int width)
{
	return width >= 16 && width <= 64;
}

/* Describes the counters, and drops those that cannot be used. */
static void pmc_intel_counters(struct pmc_hw_type *type, bool v6)
{
	bool full_width = pmc_intel_full_width_writes();
	unsigned int i;

	type->counters &= v6 ? PMC_ALL_GENERAL | PMC_ALL_FIXED : LEGACY_COUNTERS;
	if (!pmc_intel_sane_width(type->fixed_width))
		type->counters &= PMC_ALL_GENERAL;

	/* This microcode borrows counter 3 while a transaction runs. */
	if (this_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
	    !this_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT))
		type->counters &= ~PMC_GENERAL(3);

	pmc_for_each_counter(i, type->counters) {
		pmc_intel_describe(type, i, v6, full_width);
		if (v6)
			pmc_intel_find_extras(&type->counter[i]);
	}
	pmc_hw_drop_broken(type);
}

/*
 * A hypervisor passes on the model number but seldom the model's side
 * registers, so offer only those that can be read.
 */
static void pmc_intel_sides(struct pmc_hw_type *type, const struct pmc_intel_core *core)
{
	const struct pmc_side *sides = core->sides;
	unsigned int i;

	type->side = sides;
	type->unserved = core->unserved;
	for (i = 0; i < PMC_NR_SIDES; i++)
		if (sides[i].msr && pmc_intel_has_msr(sides[i].msr))
			type->sides |= PMC_SIDE(i);
}

static bool pmc_intel_probe(struct pmc_hw_type *type, bool loading)
{
	struct pmc_intel_model model;
	u32 version;
	u64 listed;

	if (boot_cpu_data.cpuid_level < LEAF_PERFMON)
		return false;
	if (this_cpu_has(X86_FEATURE_HYBRID_CPU))
		type->id = cpuid_eax(LEAF_CORE_TYPE);
	model = pmc_intel_model(type->id);

	version = pmc_intel_enumerate(type, model.errata);
	if (version < 2 || !pmc_intel_sane_width(type->general_width) ||
	    !pmc_intel_has_msr(MSR_CORE_PERF_GLOBAL_CTRL))
		return false;
	listed = type->counters;
	pmc_intel_enumerate_ext(type);
	pmc_intel_counters(type, version >= 6);
	if (!(type->counters & PMC_ALL_GENERAL))
		return false;
	pmc_intel_sides(type, model.core);
	if (!loading)
		return true;

	/*
	 * A thread of these models has eight counters only if the firmware has
	 * disabled its sibling, and then there is nobody to corrupt.
	 */
	if (type->counters & PMC_GENERAL(7))
		model.errata &= ~PMC_ERRATUM_HT_LEAK;

	pmc_hw.version = version;
	pmc_hw.errata |= model.errata | (version >= 6 ? PMC_ERRATUM_UNRESERVED : 0) |
			 (type->counters & ~listed ? PMC_ERRATUM_UNLISTED : 0);
	pmc_hw.ctrl_msr = MSR_CORE_PERF_GLOBAL_CTRL;
	pmc_hw.ack_msr = MSR_CORE_PERF_GLOBAL_OVF_CTRL;
	return true;
}

/*
 * With PMC_ERRATUM_HT_LEAK, events 0xD0 to 0xD3 also add to the sibling
 * thread's counter of the same number.
 */
static u32 pmc_intel_check_event(u64 config)
{
	if ((pmc_hw.errata & PMC_ERRATUM_HT_LEAK) && (config & 0xfc) == 0xd0 &&
	    !READ_ONCE(pmc_param_allow_ht_leak))
		return PMC_REASON_HT_LEAK;
	return PMC_REASON_NONE;
}

/*
 * An earlier user of the PMU may have left freeze-on-PMI set, which would stop
 * every counter when one wraps.  Turn it off, and end any freeze in force.
 */
static void pmc_intel_unfreeze(void)
{
	u64 debug, frozen;

	if (!rdmsrq_safe(MSR_IA32_DEBUGCTLMSR, &debug) &&
	    (debug & DEBUGCTL_FREEZE_ON_PMI))
		wrmsrq_safe(MSR_IA32_DEBUGCTLMSR, debug & ~DEBUGCTL_FREEZE_ON_PMI);
	frozen = pmc_rdmsr(MSR_CORE_PERF_GLOBAL_STATUS) & STATUS_FROZEN;
	if (frozen)
		pmc_wrmsr(pmc_hw.ack_msr, frozen);
}

const struct pmc_vendor pmc_intel = {
	.id = PMC_VENDOR_INTEL,
	.name = "intel",
	.probe = pmc_intel_probe,
	.check_event = pmc_intel_check_event,
	.unfreeze = pmc_intel_unfreeze,
	.legacy_select = pmc_intel_legacy_select,
	.masks_lvt = true,
};
