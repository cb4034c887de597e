/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The guest's line to the rig: totals that owe nothing to any PMU driver, and
 * controls that provoke rare events on demand.
 *
 * Each is one rdpmc with an index that no CPU has, arguments in RSI and RDI
 * and a full 64-bit result in EDX:EAX. They work from any ring, with or
 * without CR4.PCE, and fault on a real machine: ask rig_present() first.
 * Totals belong to the CPU that asks, include the asking instruction, and
 * survive suspend and hotplug.
 */
#ifndef RIG_ORACLE_H
#define RIG_ORACLE_H

#include <stdbool.h>
#include <stdint.h>

/* This CPUID leaf returns "pmcdev rig\0\0" in EBX, ECX and EDX. */
#define RIG_CPUID_LEAF 0x4f000000u
#define RIG_CPUID_EBX 0x64636d70u
#define RIG_CPUID_ECX 0x72207665u
#define RIG_CPUID_EDX 0x00006769u

enum rig_index {
	RIG_USER_INSTRUCTIONS = 0x7f000000,
	RIG_USER_BRANCHES = 0x7f000001,
	RIG_KERNEL_INSTRUCTIONS = 0x7f000010,
	RIG_KERNEL_BRANCHES = 0x7f000011,
	RIG_MSR_READS = 0x7f000012,
	RIG_MSR_WRITES = 0x7f000013,
	RIG_RDPMCS = 0x7f000014,
	RIG_SYSCALLS = 0x7f000015,
	RIG_CR4_WRITES = 0x7f000016,
	RIG_LVTPC_WRITES = 0x7f000017,
	RIG_NMIS_DELIVERED = 0x7f000018,
	RIG_NMIS_IN_FLIGHT = 0x7f000019,
	RIG_VIOLATIONS = 0x7f00001a,
	RIG_LOCKED = 0x7f00001b,
	RIG_APIC_WRITES = 0x7f00001c,
	RIG_IPIS = 0x7f00001d,

	RIG_ADD_USER_INSTRUCTIONS = 0x7f000100,
	RIG_APPROACH_OVERFLOW = 0x7f000101,
	RIG_SET_NMI_DELAY = 0x7f000102,
	RIG_FOREIGN_NMI = 0x7f000103,
	RIG_PEEK_MSR = 0x7f000104,
	RIG_EVENTS = 0x7f000105,
	RIG_MEMORY_LINES = 0x7f000106,
	RIG_SMI = 0x7f000107,
	RIG_SET_NOISE = 0x7f000108,
	RIG_CATCH_VIOLATIONS = 0x7f000109,
	RIG_LATE_FOREIGN_NMI = 0x7f00010a,
	RIG_REFUSE_RDPMC = 0x7f00010b,
};

/* Misses of the L2 and the LLC are those of loads, stores and fetches. */
enum rig_event {
	RIG_BRANCH_MISSES,
	RIG_INTERRUPTS,
	RIG_LOADS,
	RIG_STORES,
	RIG_L1D_MISSES,
	RIG_L1I_MISSES,
	RIG_L2_MISSES,
	RIG_LLC_MISSES,
	RIG_DTLB_MISSES,
	RIG_ITLB_MISSES,
	RIG_FLOPS,
};

/* The same on every model. There are two L1s and two TLBs of these sizes. */
#define RIG_L1_BYTES (16ul << 10)
#define RIG_L2_BYTES (128ul << 10)
#define RIG_LLC_BYTES (1ul << 20)
#define RIG_TLB_PAGES 64ul

/* Under --penalties, the cycles of a misprediction, and of a load from each level. */
#define RIG_BRANCH_PENALTY 20
#define RIG_L2_PENALTY 10
#define RIG_LLC_PENALTY 40
#define RIG_DRAM_PENALTY 200

#define RIG_SMI_INSTRUCTIONS 50000 /* in its handler */

/* For rig_set_nmi_delay(): go back to what the launcher was asked for. */
#define RIG_NMI_DELAY_DEFAULT UINT64_MAX

#define RIG_INLINE static inline __attribute__((always_inline))

RIG_INLINE bool rig_present(void)
{
	uint32_t a = RIG_CPUID_LEAF, b, c = 0, d;

	__asm__ volatile("cpuid" : "+a"(a), "=b"(b), "+c"(c), "=d"(d));
	return b == RIG_CPUID_EBX && c == RIG_CPUID_ECX && d == RIG_CPUID_EDX;
}

RIG_INLINE uint64_t rig_total(uint32_t index)
{
	unsigned long lo, hi;

	__asm__ volatile("rdpmc" : "=a"(lo), "=d"(hi) : "c"(index) : "memory");
	return (uint64_t)hi << 32 | lo;
}

/* A 32-bit program can pass only the low half of @value. */
RIG_INLINE uint64_t rig_control(uint32_t index, uint64_t value, uint32_t which)
{
	unsigned long lo, hi;

	__asm__ volatile("rdpmc"
			 : "=a"(lo), "=d"(hi)
			 : "c"(index), "S"((unsigned long)value), "D"(which)
			 : "memory");
	return (uint64_t)hi << 32 | lo;
}

RIG_INLINE uint64_t rig_user_instructions(void)
{
	return rig_total(RIG_USER_INSTRUCTIONS);
}

RIG_INLINE uint64_t rig_user_branches(void)
{
	return rig_total(RIG_USER_BRANCHES);
}

RIG_INLINE uint64_t rig_kernel_instructions(void)
{
	return rig_total(RIG_KERNEL_INSTRUCTIONS);
}

RIG_INLINE uint64_t rig_kernel_branches(void)
{
	return rig_total(RIG_KERNEL_BRANCHES);
}

/* rdmsr and wrmsr of PMU registers only. */
RIG_INLINE uint64_t rig_msr_reads(void)
{
	return rig_total(RIG_MSR_READS);
}

RIG_INLINE uint64_t rig_msr_writes(void)
{
	return rig_total(RIG_MSR_WRITES);
}

/* rdpmc of real counters; the calls in this file are left out. */
RIG_INLINE uint64_t rig_rdpmcs(void)
{
	return rig_total(RIG_RDPMCS);
}

RIG_INLINE uint64_t rig_syscalls(void)
{
	return rig_total(RIG_SYSCALLS);
}

RIG_INLINE uint64_t rig_cr4_writes(void)
{
	return rig_total(RIG_CR4_WRITES);
}

/* In either APIC mode. They are not part of rig_msr_writes(). */
RIG_INLINE uint64_t rig_lvtpc_writes(void)
{
	return rig_total(RIG_LVTPC_WRITES);
}

/* Of any register of the local APIC, in either mode; not the TSC deadline. */
RIG_INLINE uint64_t rig_apic_writes(void)
{
	return rig_total(RIG_APIC_WRITES);
}

/* Those of them that send an interrupt, to however many CPUs. */
RIG_INLINE uint64_t rig_ipis(void)
{
	return rig_total(RIG_IPIS);
}

/* With a lock prefix, xchg with memory, and mfence. A restart counts again. */
RIG_INLINE uint64_t rig_locked(void)
{
	return rig_total(RIG_LOCKED);
}

/* Overflow NMIs sent to this CPU. */
RIG_INLINE uint64_t rig_nmis_delivered(void)
{
	return rig_total(RIG_NMIS_DELIVERED);
}

/* Overflow NMIs raised on this CPU and still being delayed: 0 or 1. */
RIG_INLINE uint64_t rig_nmis_in_flight(void)
{
	return rig_total(RIG_NMIS_IN_FLIGHT);
}

/*
 * Every running counter of user instructions on this CPU gains @n at once,
 * and overflows as usual. The totals above do not move.
 */
RIG_INLINE void rig_add_user_instructions(uint64_t n)
{
	rig_control(RIG_ADD_USER_INSTRUCTIONS, n, 0);
}

/*
 * Adds as many user instructions as make the @left'th one after this call wrap
 * the counter that rdpmc knows as @rdpmc_index, and returns how many that was.
 * Adds none if the counter is already as close, or is not running on user
 * instructions.
 */
RIG_INLINE uint64_t rig_approach_overflow(uint32_t rdpmc_index, uint64_t left)
{
	return rig_control(RIG_APPROACH_OVERFLOW, left, rdpmc_index);
}

/*
 * From now on, on every CPU, the NMI comes @instructions (of either ring) after
 * the one that overflowed, or when the CPU halts. It lands on the very
 * instruction under --one-insn-per-tb, and otherwise at the end of its block.
 */
RIG_INLINE void rig_set_nmi_delay(uint64_t instructions)
{
	rig_control(RIG_SET_NMI_DELAY, instructions, 0);
}

/* Sends this CPU an NMI that is not the PMU's. */
RIG_INLINE void rig_foreign_nmi(void)
{
	rig_control(RIG_FOREIGN_NMI, 0, 0);
}

/* The same, after @instructions more in user mode. */
RIG_INLINE void rig_late_foreign_nmi(uint64_t instructions)
{
	rig_control(RIG_LATE_FOREIGN_NMI, instructions, 0);
}

/* On this CPU rdpmc faults for these general counters too; 0 ends that. */
RIG_INLINE void rig_refuse_rdpmc(uint32_t counters)
{
	rig_control(RIG_REFUSE_RDPMC, counters, 0);
}

/*
 * A PMU register of this CPU, uncounted; all ones if there is none such.
 * 0x834 gives LVTPC, in either APIC mode.
 */
RIG_INLINE uint64_t rig_peek_msr(uint32_t msr)
{
	return rig_control(RIG_PEEK_MSR, 0, msr);
}

/*
 * From RIG_LOADS on, they are kept only once some counter has needed one of
 * them, or this call has; from then on the whole guest runs slower.
 */
RIG_INLINE uint64_t rig_user_events(enum rig_event event)
{
	return rig_control(RIG_EVENTS, true, event);
}

RIG_INLINE uint64_t rig_kernel_events(enum rig_event event)
{
	return rig_control(RIG_EVENTS, false, event);
}

/* 64-byte lines that all CPUs have read from memory, or written; as above. */
RIG_INLINE uint64_t rig_memory_lines(bool written)
{
	return rig_control(RIG_MEMORY_LINES, written, 0);
}

/* This CPU takes a system management interrupt. */
RIG_INLINE void rig_smi(void)
{
	rig_control(RIG_SMI, 0, 0);
}

/* Turns what --noise does on or off, for this CPU. */
RIG_INLINE void rig_set_noise(bool on)
{
	rig_control(RIG_SET_NOISE, on, 0);
}

/* For the rig's own tests: this CPU's violations are counted, but pass. */
RIG_INLINE void rig_catch_violations(bool on)
{
	rig_control(RIG_CATCH_VIOLATIONS, on, 0);
}

RIG_INLINE uint64_t rig_violations(void)
{
	return rig_total(RIG_VIOLATIONS);
}

#endif /* RIG_ORACLE_H */
