// SPDX-License-Identifier: GPL-2.0
/* Discovery, and questions about the hardware that no vendor need answer. */
#include <linux/cpu.h>
#include <linux/smp.h>
#include <asm/asm.h>

#include "base/params.h"
#include "hw/hw.h"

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

/* What enables counter @i: in its selector, or in the fixed counters' control. */
static u64 pmc_hw_enable_bits(unsigned int i)
{
	return i < PMC_FIXED_BASE ? ARCH_PERFMON_EVENTSEL_ENABLE :
				    pmc_fixed_bits(i, PMC_FIXED_KERNEL | PMC_FIXED_USER);
}

static bool pmc_hw_try_rdpmc(u32 index, u64 *value)
{
	u32 low, high, faulted = 1;

	asm volatile("1: rdpmc\n"
		     "   xor %[faulted], %[faulted]\n"
		     "2:\n"
		     _ASM_EXTABLE(1b, 2b)
		     : "=a"(low), "=d"(high), [faulted] "+r"(faulted) : "c"(index));
	*value = (u64)high << 32 | low;
	return !faulted;
}

/* Tries another event in a disabled selector, and puts back @old. */
static bool pmc_hw_selector_works(const struct pmc_counter *counter, u64 old)
{
	u64 got;
	bool works = !wrmsrq_safe(counter->select_msr, old ^ 1) &&
		     !rdmsrq_safe(counter->select_msr, &got) && got == (old ^ 1);

	wrmsrq_safe(counter->select_msr, old);
	return works;
}

/* Tries a value like those that we arm a stopped counter with, and puts back @old. */
static bool pmc_hw_value_works(const struct pmc_counter *counter, u64 old)
{
	/* The highest bit that a write sets, and from which it extends the sign. */
	unsigned int sign = fls64(~counter->armed & counter->mask);
	u64 got, trial = counter->armed ^ (old & 1);
	bool works = !wrmsrq_safe(counter->value_msr, trial) &&
		     pmc_hw_try_rdpmc(counter->rdpmc, &got) && (got & counter->mask) == trial;

	wrmsrq_safe(counter->value_msr, sign_extend64(old, sign) & counter->mask);
	return works;
}

static bool pmc_hw_counter_works(const struct pmc_counter *counter, unsigned int i)
{
	bool fixed = i >= PMC_FIXED_BASE;
	u64 control, value;

	if (rdmsrq_safe(fixed ? MSR_CORE_PERF_FIXED_CTR_CTRL : counter->select_msr, &control) ||
	    rdmsrq_safe(counter->value_msr, &value))
		return false;

	/* It is perf's or the firmware's for now, and has taken their writes. */
	if (control & pmc_hw_enable_bits(i))
		return pmc_hw_try_rdpmc(counter->rdpmc, &value);
	return (fixed || pmc_hw_selector_works(counter, control)) &&
	       pmc_hw_value_works(counter, value);
}

/**
 * pmc_hw_drop_broken() - leave out the calling CPU's counters that do not work
 * @type: its description, with every advertised counter filled in
 *
 * A hypervisor can advertise counters that fault, ignore writes or cannot be
 * read with rdpmc.  Each one that is stopped is tried, and left as it was.
 *
 * Context: Interrupts off, so that perf cannot start a counter meanwhile.
 */
void pmc_hw_drop_broken(struct pmc_hw_type *type)
{
	unsigned int i;

	pmc_for_each_counter(i, type->counters)
		if (!pmc_hw_counter_works(&type->counter[i], i))
			type->broken |= BIT_ULL(i);
	type->counters &= ~type->broken;
}

static void pmc_hw_note_sides(struct pmc_hw_type *type)
{
	unsigned int i, n;

	for (i = 0; type->side && i < PMC_NR_SIDES; i++)
		for (n = 0; n < ARRAY_SIZE(type->side[i].events); n++)
			__set_bit(type->side[i].events[n] & ARCH_PERFMON_EVENTSEL_EVENT,
				  type->side_codes);
	for (n = 0; type->unserved && type->unserved[n]; n++)
		__set_bit(type->unserved[n] & ARCH_PERFMON_EVENTSEL_EVENT, type->side_codes);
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

static void pmc_hw_learn(void *broken)
{
	if (pmc_hw_probe(true) && pmc_hw_match() == pmc_hw.nr_types &&
	    pmc_hw.nr_types < PMC_MAX_CORE_TYPES)
		pmc_hw.types[pmc_hw.nr_types++] = pmc_probed;
	*(u64 *)broken |= pmc_probed.broken;
}

/* Leases are laid out by type, so the types are those online now. */
void __init pmc_hw_init(void)
{
	u64 broken = 0;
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

	/* Its kernel runs in ring 3, and gets overflows as events and not as NMIs. */
	if (boot_cpu_has(X86_FEATURE_XENPV)) {
		pr_notice("a Xen PV domain has no PMU that this module can drive\n");
		pmc_hw.vendor = NULL;
	}

	cpus_read_lock();
	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, pmc_hw_learn, &broken, 1);
	cpus_read_unlock();

	if (broken)
		pr_notice("leaving out counters that do not work: general %#x, fixed %#x\n",
			  lower_32_bits(broken), upper_32_bits(broken));
	if (!pmc_hw.nr_types)
		pmc_hw.vendor = NULL;
	else
		pmc_hw.may_mask_lvt = pmc_hw.vendor->masks_lvt ||
				      boot_cpu_has(X86_FEATURE_HYPERVISOR);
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
		u32 msr = type->counter[i].select_msr ?: MSR_CORE_PERF_FIXED_CTR_CTRL;

		if (pmc_rdmsr(msr) & pmc_hw_enable_bits(i))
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
		for (n = 0; n < PMC_NR_EXTRAS; n++)
			if (msr == counter->extras[n])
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

/* Whether what event @config counts depends on a register that we never set. */
bool pmc_hw_is_unserved(const struct pmc_hw_type *type, u64 config)
{
	const u16 *event = type->unserved;

	if (!event || !test_bit(config & ARCH_PERFMON_EVENTSEL_EVENT, type->side_codes))
		return false;
	while (*event && *event != (config & PMC_SELECT_EVENT))
		event++;
	return *event;
}
