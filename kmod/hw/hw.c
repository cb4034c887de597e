// SPDX-License-Identifier: GPL-2.0
/*
 * Finding out what PMU each CPU has, and answering questions about it in a way
 * that does not depend on the vendor.
 *
 * main.c calls pmc_hw_init(), which runs the vendor's probe (intel.c or amd.c)
 * on every CPU and groups the results into core types in pmc_hw.  The layers
 * above consult those to check requests, place events and judge foreign writes.
 */
#include <linux/cpu.h>
#include <linux/smp.h>
#include <asm/asm.h>

#include "base/params.h"
#include "hw/hw.h"

struct pmc_hw pmc_hw __read_mostly;

/*
 * The result of the latest probe, which is too big for a stack.  The module's
 * init probes one CPU at a time, and later the hotplug lock serialises probes.
 */
static struct pmc_hw_type pmc_probed;

/**
 * pmc_hw_describe() - set a counter's mask and the value that it is armed with
 * @counter: the counter
 * @width: its width in bits
 * @writable: how many low bits a write sets; the CPU sign-extends the rest
 *
 * The armed value is as far from the wrap as a write can reach while leaving
 * the top bit set.
 *
 * Context: Any.
 */
void pmc_hw_describe(struct pmc_counter *counter, unsigned int width,
		     unsigned int writable)
{
	u64 period = BIT_ULL(min(width, writable) - 1) - 1;

	counter->mask = GENMASK_ULL(width - 1, 0);
	counter->armed = -period & counter->mask;
}

/*
 * The bits that enable counter @i, in its selector or the fixed counters'
 * control.
 */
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

/* Checks that a disabled selector keeps another event code, then restores @old. */
static bool pmc_hw_selector_works(const struct pmc_counter *counter, u64 old)
{
	u64 got;
	bool works = !wrmsrq_safe(counter->select_msr, old ^ 1) &&
		     !rdmsrq_safe(counter->select_msr, &got) && got == (old ^ 1);

	wrmsrq_safe(counter->select_msr, old);
	return works;
}

/*
 * Checks that a stopped counter takes a value like those that we arm it with,
 * and that rdpmc reads it back.  Then restores @old.
 */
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

	/*
	 * An enabled counter is in use by perf or the firmware, so we must not
	 * write to it.  It has evidently accepted their writes.
	 */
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
 * read with rdpmc.  This tests each stopped counter and restores it, and moves
 * those that fail from @type->counters to @type->broken.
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

/*
 * Describes the calling CPU in pmc_probed.  Returns false if it has no usable
 * PMU.
 */
static bool pmc_hw_probe(bool loading)
{
	memset(&pmc_probed, 0, sizeof(pmc_probed));
	if (!pmc_hw.vendor || !pmc_hw.vendor->probe(&pmc_probed, loading))
		return false;
	pmc_hw_note_sides(&pmc_probed);
	return true;
}

/* Returns the known type that equals pmc_probed, or pmc_hw.nr_types. */
static unsigned int pmc_hw_match(void)
{
	unsigned int t;

	for (t = 0; t < pmc_hw.nr_types; t++)
		if (!memcmp(&pmc_hw.types[t], &pmc_probed,
			    offsetof(struct pmc_hw_type, nr_cpus)))
			break;
	return t;
}

/**
 * pmc_hw_identify() - find which of the known core types the calling CPU is
 *
 * Context: Interrupts off.  The caller keeps other CPUs from probing meanwhile,
 * as a hotplug callback does.
 * Return: An index into pmc_hw.types, or pmc_hw.nr_types if none matches.
 */
unsigned int pmc_hw_identify(void)
{
	return pmc_hw_probe(false) ? pmc_hw_match() : pmc_hw.nr_types;
}

/* Runs on each CPU at load, and adds its type to pmc_hw if that is a new one. */
static void pmc_hw_learn(void *broken)
{
	if (pmc_hw_probe(true) && pmc_hw_match() == pmc_hw.nr_types &&
	    pmc_hw.nr_types < PMC_MAX_CORE_TYPES)
		pmc_hw.types[pmc_hw.nr_types++] = pmc_probed;
	*(u64 *)broken |= pmc_probed.broken;
}

/**
 * pmc_hw_init() - fill in pmc_hw from the CPUs that are online
 *
 * A lease's tables are laid out by core type, so no type can be added later.
 * Without a usable PMU, pmc_hw.nr_types stays 0.
 *
 * Context: Module load.  Sleeps, and takes the hotplug lock.
 */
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

	/*
	 * A Xen PV kernel runs in ring 3, and gets overflows as Xen events
	 * rather than as NMIs.
	 */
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

/**
 * pmc_hw_enabled() - find the counters that anybody has enabled on this CPU
 * @type: the calling CPU's type
 *
 * Context: Preemption off.
 * Return: A mask of counters.  The global control is not taken into account.
 */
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

/**
 * pmc_hw_privileged() - find the counters that only privileged holders may lease
 * @type: the core type
 *
 * The module parameter privileged_counters says how many there are.  They are
 * the highest general counters that the firmware leaves free, because that is
 * where machine-wide leases are placed first.
 *
 * Context: Any.
 * Return: A mask of counters.
 */
u64 pmc_hw_privileged(const struct pmc_hw_type *type)
{
	u64 general = type->counters & ~type->firmware & PMC_ALL_GENERAL;
	u64 open = general;
	unsigned int n;

	for (n = READ_ONCE(pmc_param_privileged_counters); n && open; n--)
		open ^= BIT_ULL(__fls(open));
	return general ^ open;
}

/**
 * pmc_hw_counters_at() - find the counters that a write to an MSR could disturb
 * @type: the type of the CPU that is written to
 * @msr: the register's address
 *
 * Context: Any.
 * Return: A mask of counters or side registers; 0 if @msr is none of ours.
 */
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

/**
 * pmc_hw_sides_for() - find the side registers that could serve an event
 * @type: the core type
 * @config: the event's selector bits
 * @value: what the event wants in its side register
 *
 * An off-core event may use either off-core register.  Every register accepts
 * 0, so that @value asks whether the event needs a side register at all.
 *
 * Context: Any.
 * Return: A mask of PMC_SIDE() bits.  It can include registers that the model
 * should have but that are missing from @type->sides.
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

/* Whether what event @config counts depends on a side register that we never set. */
static bool pmc_hw_is_unserved(const struct pmc_hw_type *type, u64 config)
{
	const u16 *event = type->unserved;

	if (!event || !test_bit(config & ARCH_PERFMON_EVENTSEL_EVENT, type->side_codes))
		return false;
	while (*event && *event != (config & PMC_SELECT_EVENT))
		event++;
	return *event;
}

/**
 * pmc_hw_check() - check that an event is safe to count, for anybody
 * @type: the core type
 * @enc: the event, from whose counters this drops those that it cannot use
 * @reason: gets the PMC_REASON_* of a refusal
 *
 * Context: Any.
 * Return: 0, -EINVAL, -EOPNOTSUPP or -EPERM.
 */
int pmc_hw_check(const struct pmc_hw_type *type, struct pmc_encoding *enc, u32 *reason)
{
	u64 sides = pmc_hw_sides_for(type, enc->config, 0);

	*reason = PMC_REASON_ENCODING;
	if (enc->config & ~type->config_mask)
		return -EINVAL;

	*reason = pmc_hw.vendor->check_event(enc->config);
	if (*reason)
		return *reason == PMC_REASON_HT_LEAK ? -EPERM : -EOPNOTSUPP;

	*reason = PMC_REASON_SIDE;
	if (((sides || enc->side) && !(sides & type->sides)) ||
	    pmc_hw_is_unserved(type, enc->config))
		return -EOPNOTSUPP;
	if (sides && !(pmc_hw_sides_for(type, enc->config, enc->side) & type->sides))
		return -EINVAL;

	/*
	 * A fixed counter has neither side registers nor bits that filter the
	 * event.
	 */
	*reason = PMC_REASON_ENCODING;
	if (sides || (enc->config & ~PMC_SELECT_EVENT))
		enc->counters &= PMC_ALL_GENERAL;
	return enc->counters ? 0 : -EINVAL;
}
