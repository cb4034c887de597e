/* SPDX-License-Identifier: GPL-2.0 */
/* One of QEMU's CPUs. Only the files that include this call into QEMU. */
#ifndef RIG_VCPU_H
#define RIG_VCPU_H

#include <qemu-plugin.h>

#include "memory.h"
#include "retire.h"

#define APIC_BASE 0xfee00000u
#define APIC_ICR 0x300
#define APIC_LVTPC 0x340
#define APIC_SELF_IPI 0x3f0

enum reg {
	RAX,
	RBX,
	RCX,
	RDX,
	RSI,
	RDI,
	RIP,
	CS,
	SS,
	CR0,
	CR2,
	CR4,
	NR_REGS
};

/* Results to correct, once QEMU has run the instruction its own way. */
enum amendment {
	AMEND_NOTHING,
	AMEND_CPUID,
	AMEND_RDMSR
};

/* Written by translated code; padded so that CPUs share no cache line. */
struct score {
	u64 began_last;
	u64 locked;
	u64 padding[14];
};

struct vcpu {
	struct score *score;
	enum amendment amendment;
	struct cpuid cpuid;
	u64 msr_value;

	bool faulted;
	/* A bit for each register that was changed to provoke #GP. */
	u64 borrowed;
	u64 borrowed_values[NR_REGS];

	/* In x2APIC mode the register is out of reach, so this stands in. */
	u32 x2apic_lvtpc;

	/* Where the rest of a 256-bit access will be, or 0. */
	u64 upper_half;
	unsigned int pauses;

	struct qemu_plugin_register *regs[NR_REGS];
	GByteArray *buffer;
	struct CPUState *state;

	struct pmu pmu;
	struct pipeline pipe;
	struct memory memory[NR_RINGS];
} __attribute__((aligned(128)));

extern struct vcpu vcpus[MAX_CPUS];

/* Outside the plugin interface, but exported for QEMU's own modules. */
extern __thread struct CPUState *current_cpu
	__attribute__((tls_model("initial-exec")));
extern int use_icount;

static inline bool vcpus_share_a_thread(void)
{
	return use_icount;
}

/*
 * When CPUs share a thread, QEMU gives callbacks and inline operations the
 * number of the CPU that translated the block, not of the one that runs it.
 */
static inline struct vcpu *vcpu_running(unsigned int cpu)
{
	struct vcpu *vcpu = vcpus;

	if (G_LIKELY(!vcpus_share_a_thread()))
		return &vcpus[cpu];
	while (vcpu->state != current_cpu)
		vcpu++;
	return vcpu;
}

/* vcpu.c */
void vcpu_init(unsigned int cpu);
u64 vcpu_get(struct vcpu *vcpu, enum reg reg);
u64 vcpu_get_current(enum reg reg);
void vcpu_set(struct vcpu *vcpu, enum reg reg, u64 value);
void vcpu_set_edx_eax(struct vcpu *vcpu, u64 value);
void vcpu_retranslate(struct vcpu *vcpu);

/* detail.c */
bool detail_is_on(enum ring ring);
void detail_hook(struct qemu_plugin_tb *tb, size_t index, enum ring ring,
		 const struct instruction *decoded);
void detail_fetch(struct vcpu *vcpu, const struct block *block);

/* stale.c */
void stale_hook(struct qemu_plugin_tb *tb);

#endif /* RIG_VCPU_H */
