/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's emulated PMU. Nothing declared here knows of QEMU, and only the
 * thread that runs a CPU changes its struct pmu, so there are no locks.
 */
#ifndef RIG_PMU_H
#define RIG_PMU_H

#include "../oracle.h"
#include "model.h"

/*
 * A counter's slot is its bit in Intel's global registers. Four hidden ones
 * stand behind PERF_METRICS.
 */
#define FIRST_FIXED 32
#define FIRST_METRIC 48
#define NR_METRICS 5
#define NR_SLOTS (FIRST_METRIC + NR_METRICS)

#define NR_BRANCH_RECORDS 8

#define MILLION 1000000

#define MSR_LVTPC 0x834
#define LVT_MASKED BIT(16)
#define LVT_NMI 0x400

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
	/* Resets all but the counters and their selectors. */
	void (*reset)(struct pmu *pmu, bool dirty);
	/* Calls pmu_program() for each counter, as the registers now say. */
	void (*program)(struct pmu *pmu);
	/* Returns the slot that an rdpmc index names, or -1. */
	int (*rdpmc_slot)(const struct pmu *pmu, u32 index);
	/* What rdpmc gives for a slot. */
	u64 (*value)(const struct pmu *pmu, unsigned int slot);
	u64 event_bits; /* of a selector: those that say what to count */
	u64 cycles_event;
	bool masks_lvtpc;
};

/* What the launcher asked for. Fixed before the first instruction runs. */
struct config {
	struct model model;
	u64 seed;
	u64 max_nmi_delay;
	u64 smi_interval; /* 0 for none */
	int firmware_counter; /* -1 for none */
	u64 drop_nmis; /* every so many; 0 for none */
	u64 counts_per_million; /* events */
	int faulty_cpu; /* the only one with those two faults; -1 for all */
	u64 deaf; /* slots that ignore writes */
	u64 no_rdpmc; /* slots of which rdpmc faults */
	bool dirty, noise, freeze_on_pmi, smt;
	bool masks_lvtpc; /* whatever the vendor does */
	bool repeat_nmis;
	struct cpuid leaf_0xa; /* replaces the model's, if its leaf is set */
};

struct counter {
	u64 value; /* as of the last pmu_sync() */
	u64 max;
	u64 selector;
	struct event event; /* the selector's */
	u64 source; /* 0 while it is stopped */
	u64 seen; /* the source's total at the last pmu_sync() */
	bool rings[NR_RINGS];
	bool interrupts;
	bool merged; /* carries into the next counter */
	bool leaks; /* into the sibling thread's */
	bool unsound; /* it runs in a way that has been reported */
	u64 sound_event; /* what Nehalem's workaround has cleared it for */
	u64 reload_causes; /* slots whose wrap restarts this counter */
	u64 reload_value; /* from where: 32 bits, with a sign */
};

struct pmu {
	/* Totals since power-on, which no reset clears. */
	struct tallies retired[NR_RINGS];
	u64 own_cycles[NR_RINGS]; /* at the last sibling_take_turns() */
	u64 msr_reads, msr_writes, rdpmcs, lvtpc_writes;
	u64 apic_writes, ipis, nmis_offered, nmis_delivered, violations;
	const u64 *locked; /* translated code adds to it */

	/* Times on pmu_clock(). */
	u64 next_poll, nmi_due, smi_due;
	u64 foreign_nmi_due; /* by user instructions alone */

	u64 running; /* slots */
	u64 no_rdpmc; /* slots */
	u64 wrapped; /* slots, during this pmu_sync() */
	u64 status; /* slots that have wrapped, and the vendor's other bits */
	u64 global_ctrl, fixed_ctrl, debug_ctrl, force_abort;
	u64 sides[NR_SIDES];
	u64 branch_records[2][NR_BRANCH_RECORDS]; /* from, and to */
	struct counter counters[NR_SLOTS];

	const struct config *config;
	const struct model *model;
	const struct core *core;
	unsigned int cpu;
	u64 random;
	u32 primed; /* counters unused since Nehalem's workaround last ran */
	bool pmi_raised; /* during this pmu_sync() */
	bool accessed; /* since the last reset */
	bool faulty; /* it drops NMIs and miscounts, if any CPU does */
	bool noisy, catches_violations;
};

/* Instructions of either ring. */
static inline u64 pmu_clock(const struct pmu *pmu)
{
	return pmu->retired[RING_KERNEL].of[TALLY_INSTRUCTIONS] +
	       pmu->retired[RING_USER].of[TALLY_INSTRUCTIONS];
}

static inline bool pmu_has(const struct pmu *pmu, enum feature feature)
{
	return pmu->model->features & feature;
}

/* pmu.c: what the CPU does to its PMU. */
void pmu_power_on(struct pmu *pmu, const struct config *config,
		  unsigned int cpu);
void pmu_wipe(struct pmu *pmu);
void pmu_amend_cpuid(const struct pmu *pmu, struct cpuid *id);
enum msr_result pmu_rdmsr(struct pmu *pmu, u32 msr, u64 *value);
enum msr_result pmu_wrmsr(struct pmu *pmu, u32 msr, u64 value);
u64 pmu_peek_msr(struct pmu *pmu, u32 msr);
int pmu_rdpmc_slot(const struct pmu *pmu, u32 index);
u64 pmu_rdpmc(struct pmu *pmu, unsigned int slot);
void pmu_interrupted(struct pmu *pmu, enum ring ring, bool exception);
u64 pmu_random(struct pmu *pmu);

/* counter.c */
void pmu_sync(struct pmu *pmu);
bool pmu_poll(struct pmu *pmu, bool halting);
void pmu_program(struct pmu *pmu, unsigned int slot, u64 source, u64 flags);
void pmu_set_selector(struct pmu *pmu, unsigned int slot, u64 value);
void pmu_set_value(struct pmu *pmu, unsigned int slot, u64 value);
void pmu_judge(struct pmu *pmu, unsigned int slot, const char *complaint);
bool pmu_counts_instructions(const struct counter *counter, enum ring ring);
void pmu_add_instructions(struct pmu *pmu, enum ring ring, u64 n);
void pmu_set_nmi_delay(u64 instructions);
void pmu_lvtpc_written(struct pmu *pmu);

/* package.c */
void package_add_cpu(const struct pmu *pmu);
enum msr_result package_rdmsr(const struct pmu *pmu, u32 msr, u64 *value);
enum msr_result package_wrmsr(const struct pmu *pmu, u32 msr, u64 value);
void package_amend_cpuid(const struct pmu *pmu, struct cpuid *id);
void package_follow_memory(const struct pmu *pmu);
void package_transfer(u64 line, bool write);
u64 package_transfers(bool write);

/* errata.c */
void errata_nehalem(struct pmu *pmu);
void errata_force_abort(struct pmu *pmu);
bool errata_leaks(const struct pmu *pmu, u64 selector);
void errata_leak(const struct pmu *pmu, unsigned int slot, u64 events);
u64 errata_take_leak(const struct pmu *pmu, unsigned int slot);

/* sibling.c */
void sibling_set_running(const struct pmu *pmu, bool running);
void sibling_take_turns(struct pmu *pmu);

/* oracle.c */
u64 oracle_call(struct pmu *pmu, u32 index, u64 value, u32 which);
bool oracle_knows(u32 index);
void oracle_amend_cpuid(struct cpuid *id);

/* config.c */
bool config_parse(struct config *config, int argc, char **argv);

/* intel.c, amd.c */
extern const struct vendor intel, amd;

/* report.c. A violation fails the run; a note is shown if it fails. */
void report_violation(struct pmu *pmu, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void report_note(const struct pmu *pmu, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* vcpu.c: the local APIC of the calling CPU. */
u32 apic_read_lvtpc(unsigned int cpu);
void apic_mask_lvtpc(unsigned int cpu);
void apic_interrupt_self(unsigned int cpu, u32 lvt);

/* detail.c: from the next block on, every CPU keeps the DETAILED tallies. */
void detail_start(unsigned int cpu, enum ring ring);

#endif /* RIG_PMU_H */
