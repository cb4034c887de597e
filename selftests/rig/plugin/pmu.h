/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's emulated PMU. Nothing declared here knows of QEMU, and only the
 * thread that runs a CPU touches its struct pmu, so there are no locks.
 */
#ifndef RIG_PMU_H
#define RIG_PMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define BIT(n) (1ull << (n))
#define LOW_BITS(n) (BIT(n) - 1)
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define NEVER UINT64_MAX

/* A counter's slot is its bit in Intel's global registers. */
#define FIRST_FIXED 32
#define NR_SLOTS 48

/* Selector fields that the vendors share. */
#define SEL_USR BIT(16)
#define SEL_OS BIT(17)
#define SEL_EDGE BIT(18)
#define SEL_INT BIT(20)
#define SEL_EN BIT(22)
#define SEL_INVERT BIT(23)
#define SEL_CMASK (0xffull << 24)

#define MSR_LVTPC 0x834
#define LVT_MASKED BIT(16)
#define LVT_NMI 0x400

enum ring {
	RING_KERNEL,
	RING_USER,
	NR_RINGS
};

enum source {
	SOURCE_NONE,
	SOURCE_INSTRUCTIONS,
	SOURCE_BRANCHES,
	SOURCE_BRANCH_MISSES,
	SOURCE_CYCLES,
	SOURCE_REF_CYCLES,
	SOURCE_BUS_CYCLES,
};

struct event {
	u16 code;
	u8 umask;
	enum source source;
	u32 counters; /* the general counters that it works on; 0 for all */
};

struct cpuid {
	u32 leaf, subleaf;
	u32 eax, ebx, ecx, edx;
};

enum msr_result {
	MSR_FOREIGN, /* not a PMU register on any CPU */
	MSR_DONE,
	MSR_FAULT,
};

struct pmu;

/* A vendor's register file. The MSR calls return false for #GP. */
struct vendor {
	bool (*claims)(u32 msr);
	bool (*read)(struct pmu *pmu, u32 msr, u64 *value);
	bool (*write)(struct pmu *pmu, u32 msr, u64 value);
	void (*amend_cpuid)(const struct pmu *pmu, struct cpuid *id);
	/* Resets the global registers; NULL if there are none. */
	void (*reset)(struct pmu *pmu, bool dirty);
	/* Calls pmu_program() for each counter, as the registers now say. */
	void (*program)(struct pmu *pmu);
	/* Returns the slot that an rdpmc index names, or -1. */
	int (*rdpmc_slot)(const struct pmu *pmu, u32 index);
	bool masks_lvtpc;
};

struct model {
	const char *name;
	const struct vendor *vendor; /* NULL: there is no PMU */
	unsigned int version;
	unsigned int nr_general, general_width;
	unsigned int nr_fixed, fixed_width;
	bool full_width_writes;
	u64 selector_bits; /* those that are not reserved */
	const struct event *events; /* ends with SOURCE_NONE */
	u16 firmware_event;
};

/* What the launcher asked for. Fixed before the first instruction runs. */
struct config {
	struct model model;
	u64 seed;
	u64 max_nmi_delay;
	int firmware_counter; /* -1 for none */
	bool dirty;
};

struct counter {
	u64 value; /* as of the last pmu_sync() */
	u64 max;
	u64 selector;
	u64 seen; /* the source's total at the last pmu_sync() */
	enum source source;
	bool rings[NR_RINGS];
	bool interrupts;
};

struct retired {
	u64 instructions, branches, branch_misses;
};

struct pmu {
	/* Totals since power-on, which no reset clears. */
	struct retired retired[NR_RINGS];
	u64 msr_reads, msr_writes, rdpmcs, syscalls, cr4_writes, lvtpc_writes;
	u64 nmis_delivered;

	/* Both are times on pmu_clock(). */
	u64 next_poll;
	u64 nmi_due;

	u64 running; /* slots */
	u64 status; /* slots that have wrapped, and the vendor's other bits */
	u64 global_ctrl, fixed_ctrl;
	struct counter counters[NR_SLOTS];

	const struct config *config;
	const struct model *model;
	unsigned int cpu;
	u64 random;
	bool accessed; /* since the last reset */
};

/* Instructions of either ring. */
static inline u64 pmu_clock(const struct pmu *pmu)
{
	return pmu->retired[RING_KERNEL].instructions +
	       pmu->retired[RING_USER].instructions;
}

/* pmu.c: what the CPU does to its PMU. */
void pmu_power_on(struct pmu *pmu, const struct config *config,
		  unsigned int cpu);
void pmu_wipe(struct pmu *pmu);
bool pmu_poll(struct pmu *pmu, bool halting);
void pmu_amend_cpuid(const struct pmu *pmu, struct cpuid *id);
enum msr_result pmu_rdmsr(struct pmu *pmu, u32 msr, u64 *value);
enum msr_result pmu_wrmsr(struct pmu *pmu, u32 msr, u64 value);
struct counter *pmu_find_counter(struct pmu *pmu, u32 rdpmc_index);
u64 pmu_rdpmc(struct pmu *pmu, const struct counter *counter);

/* pmu.c: for the register files and the oracle. */
void pmu_sync(struct pmu *pmu);
void pmu_program(struct pmu *pmu, unsigned int slot, enum source source,
		 u64 flags);
void pmu_program_general(struct pmu *pmu, unsigned int slot, u16 code,
			 bool enabled);
void pmu_set_selector(struct pmu *pmu, unsigned int slot, u16 code, u64 value);
void pmu_set_value(struct pmu *pmu, unsigned int slot, u64 value);
bool pmu_counts_user_instructions(const struct counter *counter);
void pmu_add_user_instructions(struct pmu *pmu, u64 n);
void pmu_set_nmi_delay(u64 instructions);
u64 pmu_random(struct pmu *pmu);

/* oracle.c */
u64 oracle_call(struct pmu *pmu, u32 index, u64 value, u32 which);
bool oracle_knows(u32 index);
void oracle_amend_cpuid(struct cpuid *id);

/* config.c */
bool config_parse(struct config *config, int argc, char **argv);

/* models.c, intel.c, amd.c */
const struct model *model_find(const char *name);
extern const struct vendor intel, amd;

/* report.c. A violation fails the run; a note is shown if it fails. */
void report_violation(const struct pmu *pmu, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void report_note(const struct pmu *pmu, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* qemu.c: the local APIC of the calling CPU. */
u32 apic_read_lvtpc(unsigned int cpu);
void apic_mask_lvtpc(unsigned int cpu);
void apic_interrupt_self(unsigned int cpu, u32 lvt);

#endif /* RIG_PMU_H */
