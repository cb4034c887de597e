/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The description of the machine's PMU, and raw access to its registers.  Each
 * vendor describes its registers as data, so that the hot paths need no
 * indirect call.
 */
#ifndef PMC_HW_HW_H
#define PMC_HW_HW_H

#include <linux/bitops.h>
#include <linux/pmc.h>
#include <asm/msr.h>
#include <asm/perf_event.h>

/*
 * A counter's number is its bit in the ABI's masks and in Intel's global
 * control: general counters start at 0, and fixed ones at PMC_FIXED_BASE.  The
 * same masks hold the side registers, from bit PMC_SIDE_BASE on.
 */
#define PMC_NR_COUNTERS		(PMC_FIXED_BASE + 16)

#define pmc_for_each_counter(i, mask)					\
	for (u64 __left = (mask); __left && ((i) = __ffs64(__left), true); \
	     __left &= __left - 1)

/* Side registers 0 and 1 are for off-core responses, and 2 is for the front end. */
#define PMC_NR_SIDES		3
#define PMC_OFFCORE_SIDES	(PMC_SIDE(0) | PMC_SIDE(1))
#define pmc_for_each_side(i, mask) pmc_for_each_counter(i, (mask) >> PMC_SIDE_BASE)

/* The MSR addresses of Intel's counters and selectors from PMU version 6 on. */
#define PMC_MSR_V6_FIRST	0x1900
#define PMC_MSR_V6_LAST		0x19ff

/*
 * The selector for the odd counter of an AMD pair.  It makes that counter hold
 * the top bits of the even one below it.
 */
#define PMC_SELECT_MERGE	0xf004000ffULL

/* Some events corrupt the counters of the sibling hyperthread. */
#define PMC_ERRATUM_HT_LEAK		BIT(0)
/* Counters may miscount after a change of events: see pmc_pmu_settle(). */
#define PMC_ERRATUM_RESELECT		BIT(1)
/* A sampled counter must be set a multiple of 128 events short of its wrap. */
#define PMC_ERRATUM_SHORT_PERIOD	BIT(2)
/* CPUID leaf 0xA lists only the counters that every type of core has. */
#define PMC_ERRATUM_COMMON_CPUID	BIT(3)
/* The kernel records no reservation of these counters: see owner/reserve.c. */
#define PMC_ERRATUM_UNRESERVED		BIT(4)
/* Leaf 0xA omits counters, so perf may not know them: see count/control.c. */
#define PMC_ERRATUM_UNLISTED		BIT(5)

/*
 * The selector bits that mean the same on both vendors and are safe for any
 * user.
 */
#define PMC_SELECT_EVENT	(ARCH_PERFMON_EVENTSEL_EVENT |		\
				 ARCH_PERFMON_EVENTSEL_UMASK)
#define PMC_SELECT_FILTER	(ARCH_PERFMON_EVENTSEL_EDGE |		\
				 ARCH_PERFMON_EVENTSEL_INV |		\
				 ARCH_PERFMON_EVENTSEL_CMASK)

/*
 * From Intel's version 6 on, a counter can have two more registers, which make
 * the CPU reload it or write PEBS records at a wrap.  We keep both at 0.
 */
#define PMC_NR_EXTRAS		2

/* The registers of one counter. */
struct pmc_counter {
	u64 mask;		/* one set bit for each bit of its width */
	u64 armed;		/* the value that it restarts from; top bit set */
	u32 select_msr;		/* 0 for a fixed counter */
	u32 value_msr;
	u32 rdpmc;		/* its index for that instruction */
	u32 aliases[3];		/* older addresses of the two MSRs, or 0 */
	u32 extras[PMC_NR_EXTRAS];	/* their addresses; 0 for each that it lacks */
};

/* A side register: one besides the selector that says what some events count. */
struct pmc_side {
	u32 msr;
	u16 events[4];		/* those that use it, as unit mask << 8 | code */
	u64 valid;		/* the bits that may be set in it */
};

/*
 * The PMU of one type of core.  The members before @nr_cpus are constant once
 * the module has loaded, and two CPUs are of one type if those compare equal.
 */
struct pmc_hw_type {
	u32 id;			/* CPUID leaf 0x1A on an Intel hybrid; else 0 */
	u32 arch_events;	/* a bit for each Intel architectural event it has */
	u64 counters;		/* those that exist and work */
	u64 broken;		/* advertised, but left out of @counters */
	u64 sides;		/* the side registers that exist, as PMC_SIDE() */
	const struct pmc_side *side;	/* PMC_NR_SIDES of them; or NULL */
	/*
	 * Events that need a side register which is not in @side, so that we
	 * refuse them.  The list ends with 0, and may be NULL.
	 */
	const u16 *unserved;
	/* The event codes in @side and @unserved, to rule out others quickly. */
	DECLARE_BITMAP(side_codes, 256);
	u64 config_mask;	/* the selector bits that a lease may choose */
	u8 general_width;
	u8 fixed_width;
	struct pmc_counter counter[PMC_NR_COUNTERS];

	/* The CPUs found to be of this type, at load or by a hotplug callback. */
	u32 nr_cpus;
	/*
	 * The counters that the firmware uses, which we leave alone.  Written
	 * under pmc_mutex, and only while the PMU is being taken from perf.
	 */
	u64 firmware;
};

/* What differs between vendors and cannot be described as data. */
struct pmc_vendor {
	u32 id;			/* PMC_VENDOR_* */
	const char *name;
	/*
	 * Fills in the zeroed @type for the calling CPU, with interrupts off,
	 * and returns false if it has no usable PMU.  While the module is
	 * @loading, it also fills in the members of pmc_hw that hold for all
	 * CPUs.
	 */
	bool (*probe)(struct pmc_hw_type *type, bool loading);
	/*
	 * Returns the PMC_REASON_* for refusing an event although its bits are
	 * within config_mask, or PMC_REASON_NONE.
	 */
	u32 (*check_event)(u64 config);
	/*
	 * Optional.  Clears any other setting that could stop the calling CPU's
	 * counters.
	 */
	void (*unfreeze)(void);
	/*
	 * Returns the oldest address of general counter @i's selector, by which
	 * the kernel records who has reserved it.
	 */
	u32 (*legacy_select)(unsigned int i);
	bool masks_lvt;		/* delivering the NMI always masks LVTPC */
};

/*
 * The whole machine.  Constant after load, but for the last members of each
 * type.
 */
struct pmc_hw {
	u32 ctrl_msr;		/* the global control; or 0 if there is none */
	u32 ack_msr;		/* clears overflow status; or 0 */
	u32 version;
	u32 errata;		/* PMC_ERRATUM_* */
	bool may_mask_lvt;	/* delivering the NMI can mask LVTPC */
	u64 pair_event;		/* the AMD event that needs two counters; or 0 */
	u64 common;		/* the counters that every type has */
	/*
	 * 0 without a usable PMU.  As a type number, one past the last, it
	 * stands for a CPU on which nothing may count.
	 */
	u32 nr_types;
	const struct pmc_vendor *vendor;	/* NULL without a usable PMU */
	struct pmc_hw_type types[PMC_MAX_CORE_TYPES];
};

extern struct pmc_hw pmc_hw;
extern const struct pmc_vendor pmc_intel, pmc_amd;

void pmc_hw_init(void);
unsigned int pmc_hw_identify(void);
void pmc_hw_describe(struct pmc_counter *counter, unsigned int width,
		     unsigned int writable);
void pmc_hw_drop_broken(struct pmc_hw_type *type);
u64 pmc_hw_enabled(const struct pmc_hw_type *type);
u64 pmc_hw_privileged(const struct pmc_hw_type *type);
u64 pmc_hw_counters_at(const struct pmc_hw_type *type, u32 msr);
u64 pmc_hw_sides_for(const struct pmc_hw_type *type, u64 config, u64 value);
int pmc_hw_check(const struct pmc_hw_type *type, struct pmc_encoding *enc, u32 *reason);
void pmc_hw_constrain(const struct pmc_hw_type *type, struct pmc_encoding *enc);

/* Whether event @config takes an even counter and the odd one above it. */
static inline bool pmc_hw_needs_pair(u64 config)
{
	return pmc_hw.pair_event && (config & AMD64_EVENTSEL_EVENT) == pmc_hw.pair_event;
}

/* The two bytes of the rdpmc instruction, read as one little-endian word. */
#define PMC_RDPMC_OPCODE	((u16)0x330f)

/*
 * These three avoid the kernel's usual accessors, which carry tracepoints and
 * paravirt calls.  If this rdpmc faults, pmc_tamper_fault() in count/tamper.c
 * makes it return 0 and has the leases marked as disturbed.
 */
static __always_inline u64 pmc_rdpmc(u32 index)
{
	u64 low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
	return high << 32 | low;
}

static __always_inline u64 pmc_rdmsr(u32 msr)
{
	return __rdmsr(msr);
}

static __always_inline void pmc_wrmsr(u32 msr, u64 value)
{
	native_wrmsrq(msr, value);
}

/* This bit is set in an armed counter and clear once it wraps, on either vendor. */
static inline u64 pmc_top_bit(const struct pmc_counter *counter)
{
	return counter->mask ^ (counter->mask >> 1);
}

/*
 * Returns the value from which @counter wraps after @left more events, or as soon
 * as it safely can if that is fewer.  It is never below the armed value, so a long
 * way takes several wraps.
 */
static inline u64 pmc_hw_aim(const struct pmc_counter *counter, s64 left)
{
	left = clamp_t(s64, left, 2, S64_MAX / 2);
	if (unlikely(pmc_hw.errata & PMC_ERRATUM_SHORT_PERIOD))
		left = round_up(left, 128);
	return max(-left, (s64)(counter->armed | ~counter->mask)) & counter->mask;
}

/*
 * The fixed counters share one control register, with a nibble for each.  This
 * shifts @nibble, made of the bits below, to the place of counter @i.
 */
static inline u64 pmc_fixed_bits(unsigned int i, u64 nibble)
{
	return nibble << 4 * (i - PMC_FIXED_BASE);
}

#define PMC_FIXED_KERNEL	0x1
#define PMC_FIXED_USER		0x2
#define PMC_FIXED_INTERRUPT	0x8
#define PMC_FIXED_NIBBLE	0xf

#endif /* PMC_HW_HW_H */
