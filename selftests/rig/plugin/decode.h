/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RIG_DECODE_H
#define RIG_DECODE_H

#include "tally.h"

#define MAX_INSN_SIZE 15

enum insn_kind {
	INSN_OTHER,
	INSN_CPUID,
	INSN_RDMSR,
	INSN_WRMSR,
	INSN_RDPMC,
	INSN_HLT,
	INSN_PAUSE,
	INSN_FENCE,
	INSN_APIC_STORE, /* may be one; only its address can tell */
	INSN_CR4_WRITE,

	/* Those below transfer control, perhaps to themselves. */
	INSN_BRANCH, /* never mispredicted: direct, or a return */
	INSN_CONDITIONAL,
	INSN_INDIRECT,
	INSN_RETURN_TO_USER, /* iret, sysret, sysexit */
	INSN_SYSCALL,
	INSN_TRAP, /* int3, int N */
};

struct instruction {
	enum insn_kind kind;
	bool ymm;
	bool locked; /* or as costly: a full barrier */
	/* SSE and AVX arithmetic: from TALLY_ADDS to TALLY_FUSED; else 0. */
	enum tally fp_kind;
	enum fp_shape fp_shape;
};

struct instruction decode(const u8 *bytes, size_t size);

#endif /* RIG_DECODE_H */
