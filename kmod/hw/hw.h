/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the hardware is.  The vendors describe their registers as data, so
 * that the hot paths make no indirect call.
 */
#ifndef PMC_HW_HW_H
#define PMC_HW_HW_H

#include <linux/bitops.h>
#include <linux/pmc.h>
#include <asm/msr.h>
#include <asm/perf_event.h>

/* Counters are numbered as in the ABI's masks, and Intel's global registers. */
#define PMC_NR_COUNTERS		(PMC_FIXED_BASE + 16)

#define pmc_for_each_counter(i, mask)					\
	for (u64 __left = (mask); __left && ((i) = __ffs64(__left), true); \
	     __left &= __left - 1)

#define PMC_NR_SIDES		3
#define PMC_OFFCORE_SIDES	(PMC_SIDE(0) | PMC_SIDE(1))
#define pmc_for_each_side(i, mask) pmc_for_each_counter(i, (mask) >> PMC_SIDE_BASE)

/* Intel's counters and selectors from version 6 on. */
#define PMC_MSR_V6_FIRST	0x1900
#define PMC_MSR_V6_LAST		0x19ff

/* On the odd counter of an AMD pair, which then holds the even one's top bits. */
#define PMC_SELECT_MERGE	0xf004000ffULL

#define PMC_ERRATUM_HT_LEAK	BIT(0)	/* some events corrupt the sibling's */
#define PMC_ERRATUM_RESELECT	BIT(1)	/* see pmc_pmu_settle() */
#define PMC_ERRATUM_SHORT_PERIOD BIT(2)	/* periods go by 128s */
#define PMC_ERRATUM_COMMON_CPUID BIT(3)	/* leaf 0xA shows what all cores have */
#define PMC_ERRATUM_UNRESERVED	BIT(4)	/* the kernel's: see reserve.c */
#define PMC_ERRATUM_UNLISTED	BIT(5)	/* leaf 0xA omits counters: see gate.c */

/* The selector bits that mean the same on both vendors and harm nobody. */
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

struct pmc_counter {
	u64 mask;		/* its width */
	u64 armed;		/* where it restarts; the top bit is set */
	u32 select_msr;		/* 0 for a fixed counter */
	u32 value_msr;
	u32 rdpmc;
	u32 aliases[3];		/* older addresses of either */
	u32 extras[PMC_NR_EXTRAS];	/* 0 for each that it lacks */
};

/* A register that says what some events count. */
struct pmc_side {
	u32 msr;
	u16 events[4];		/* with their unit masks */
	u64 valid;
};

/* Constant after load, but for the last two. */
struct pmc_hw_type {
	u32 id;
	u32 arch_events;
	u64 counters;
	u64 broken;		/* advertised, but left out of @counters */
	u64 sides;
	const struct pmc_side *side;
	/* Events that need a side register other than those; ends with 0. */
	const u16 *unserved;
	DECLARE_BITMAP(side_codes, 256);	/* of the events in those two */
	u64 config_mask;
	u8 general_width;
	u8 fixed_width;
	struct pmc_counter counter[PMC_NR_COUNTERS];

	u32 nr_cpus;		/* hotplug callbacks */
	u64 firmware;		/* pmc_mutex; changes only as the PMU is taken */
};

struct pmc_vendor {
	u32 id;
	const char *name;
	/*
	 * Describes the calling CPU; false if it has no usable PMU.  While the
	 * module is @loading, it also fills in what pmc_hw says of all CPUs.
	 */
	bool (*probe)(struct pmc_hw_type *type, bool loading);
	/* Why an event that is within config_mask is refused: PMC_REASON_*. */
	u32 (*check_event)(u64 config);
	/* Lifts whatever else could stop the calling CPU's counters; optional. */
	void (*unfreeze)(void);
	/* The oldest address of general counter @i's selector. */
	u32 (*legacy_select)(unsigned int i);
	bool masks_lvt;		/* delivering the NMI always masks LVTPC */
};

/* Constant after load. */
struct pmc_hw {
	u32 ctrl_msr;		/* gates all counters at once; or 0 */
	u32 ack_msr;		/* clears overflow status; or 0 */
	u32 version;
	u32 errata;
	bool may_mask_lvt;	/* delivering the NMI can mask LVTPC */
	u64 pair_event;		/* the event that needs two counters; or 0 */
	u64 common;		/* the counters that every type has */
	u32 nr_types;		/* also the type of a CPU that may not count */
	const struct pmc_vendor *vendor;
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
bool pmc_hw_is_unserved(const struct pmc_hw_type *type, u64 config);

static inline bool pmc_hw_needs_pair(u64 config)
{
	return pmc_hw.pair_event && (config & AMD64_EVENTSEL_EVENT) == pmc_hw.pair_event;
}

/* The whole instruction, as it reads from memory. */
#define PMC_RDPMC_OPCODE	((u16)0x330f)

/*
 * The kernel's own accessors carry tracepoints and paravirt calls.  If this one
 * faults it gives 0, and the leases are marked: see pmc_tamper_fault().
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

/* Clear in an armed counter once it has wrapped, on either vendor. */
static inline u64 pmc_top_bit(const struct pmc_counter *counter)
{
	return counter->mask ^ (counter->mask >> 1);
}

/* A fixed counter's controls are a nibble of one shared register. */
static inline u64 pmc_fixed_bits(unsigned int i, u64 nibble)
{
	return nibble << 4 * (i - PMC_FIXED_BASE);
}

#define PMC_FIXED_KERNEL	0x1
#define PMC_FIXED_USER		0x2
#define PMC_FIXED_INTERRUPT	0x8
#define PMC_FIXED_NIBBLE	0xf

#endif /* PMC_HW_HW_H */
