// SPDX-License-Identifier: GPL-2.0
/* Discovery, and questions about the hardware that no vendor need answer. */
#include <linux/cpu.h>
#include <linux/smp.h>

#include "hw.h"
#include "pmcdev.h"

struct pmc_hw pmc_hw __read_mostly;

/* Too big for a stack.  Loading, then the hotplug lock, serialise its users. */
static struct pmc_hw_type pmc_probed;

/* A write sets only the low @writable bits, and extends their sign. */
void pmc_hw_describe(struct pmc_counter *counter, unsigned int width,
		     unsigned int writable)
{
	u64 period = BIT_ULL(min(width, writable) - 1) - 1;

	counter->mask = GENMASK_ULL(width - 1, 0);
	counter->armed = -period & counter->mask;
}

static void pmc_hw_note_sides(struct pmc_hw_type *type)
{
	unsigned int i, n;

	for (i = 0; type->side && i < PMC_NR_SIDES; i++)
		for (n = 0; n < ARRAY_SIZE(type->side[i].events); n++)
			__set_bit(type->side[i].events[n] & ARCH_PERFMON_EVENTSEL_EVENT,
				  type->side_codes);
}

static bool pmc_hw_probe(bool loading)
{
	memset(&pmc_probed, 0, sizeof(pmc_probed));
	if (!pmc_hw.vendor || !pmc_hw.vendor->probe(&pmc_probed, loading))
		return false;
	pmc_hw_note_sides(&pmc_probed);
	return true;
}

static unsigned int pmc_hw_match(void)
{
	unsigned int t;

	for (t = 0; t < pmc_hw.nr_types; t++)
		if (!memcmp(&pmc_hw.types[t], &pmc_probed,
			    offsetof(struct pmc_hw_type, nr_cpus)))
			break;
	return t;
}

/* The calling CPU's type, with interrupts off; nr_types if it has none. */
unsigned int pmc_hw_identify(void)
{
	return pmc_hw_probe(false) ? pmc_hw_match() : pmc_hw.nr_types;
}

static void pmc_hw_learn(void *unused)
{
	if (pmc_hw_probe(true) && pmc_hw_match() == pmc_hw.nr_types &&
	    pmc_hw.nr_types < PMC_MAX_CORE_TYPES)
		pmc_hw.types[pmc_hw.nr_types++] = pmc_probed;
}

/* Leases are laid out by type, so the types are those online now. */
void __init pmc_hw_init(void)
{
	unsigned int t;
	int cpu;

	switch (boot_cpu_data.x86_vendor) {
	case X86_VENDOR_INTEL:
		pmc_hw.vendor = &pmc_intel;
		break;
	case X86_VENDOR_AMD:
	case X86_VENDOR_HYGON:
		pmc_hw.vendor = &pmc_amd;
		break;
	}

	/* The overflow NMI comes through the local APIC. */
	if (!boot_cpu_has(X86_FEATURE_APIC))
		pmc_hw.vendor = NULL;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, pmc_hw_learn, NULL, 1);
	cpus_read_unlock();

	if (!pmc_hw.nr_types)
		pmc_hw.vendor = NULL;
	pmc_hw.common = U64_MAX;
	for (t = 0; t < pmc_hw.nr_types; t++)
		pmc_hw.common &= pmc_hw.types[t].counters;
}

/* The counters that somebody has enabled on the calling CPU. */
u64 pmc_hw_enabled(const struct pmc_hw_type *type)
{
	u64 enabled = 0;
	unsigned int i;

	pmc_for_each_counter(i, type->counters) {
		u64 on;

		if (i < PMC_FIXED_BASE)
			on = pmc_rdmsr(type->counter[i].select_msr) &
			     ARCH_PERFMON_EVENTSEL_ENABLE;
		else
			on = pmc_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL) &
			     pmc_fixed_bits(i, PMC_FIXED_KERNEL | PMC_FIXED_USER);
		if (on)
			enabled |= BIT_ULL(i);
	}
	return enabled;
}

/* The highest general counters, where machine-wide leases are placed first. */
u64 pmc_hw_privileged(const struct pmc_hw_type *type)
{
	u64 general = type->counters & ~type->firmware & PMC_ALL_GENERAL;
	u64 open = general;
	unsigned int n;

	for (n = READ_ONCE(pmc_param_privileged_counters); n && open; n--)
		open ^= BIT_ULL(__fls(open));
	return general ^ open;
}

/* The counters that a write to @msr could upset. */
u64 pmc_hw_counters_at(const struct pmc_hw_type *type, u32 msr)
{
	unsigned int i, n;

	if (!msr)
		return 0;
	if (msr == pmc_hw.ctrl_msr)
		return type->counters;
	if (msr == MSR_CORE_PERF_FIXED_CTR_CTRL)
		return type->counters & ~PMC_ALL_GENERAL;

	pmc_for_each_counter(i, type->counters) {
		const struct pmc_counter *counter = &type->counter[i];

		if (msr == counter->select_msr || msr == counter->value_msr)
			return BIT_ULL(i);
		for (n = 0; n < ARRAY_SIZE(counter->aliases); n++)
			if (msr == counter->aliases[n])
				return BIT_ULL(i);
	}
	pmc_for_each_side(i, type->sides)
		if (msr == type->side[i].msr)
			return PMC_SIDE(i);
	return 0;
}

/*
 * The side registers in which event @config could have @value, whether or not
 * they are present.  Every one that it may use allows 0.
 */
u64 pmc_hw_sides_for(const struct pmc_hw_type *type, u64 config, u64 value)
{
	u16 event = config & PMC_SELECT_EVENT;
	unsigned int i, n;
	u64 sides = 0;

	if (!test_bit(event & ARCH_PERFMON_EVENTSEL_EVENT, type->side_codes))
		return 0;
	for (i = 0; event && i < PMC_NR_SIDES; i++)
		for (n = 0; n < ARRAY_SIZE(type->side[i].events); n++)
			if (type->side[i].events[n] == event)
				sides |= PMC_SIDE(i) & PMC_OFFCORE_SIDES ?
					 PMC_OFFCORE_SIDES : PMC_SIDE(i);

	pmc_for_each_side(i, sides)
		if (value & ~type->side[i].valid)
			sides &= ~PMC_SIDE(i);
	return sides;
}
