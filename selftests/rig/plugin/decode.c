// SPDX-License-Identifier: GPL-2.0
/* Tells apart the few x86 instructions that matter to a PMU. */
#include <string.h>

#include "decode.h"

#define REX_R 4
#define NOP 0x90
#define LOCK 0xf0
#define LFENCE 0xe8
#define MFENCE 0xf0
#define VEX_L 0x04
#define VEX_W 0x80

/* The prefix that chooses an SSE operand, as VEX numbers it. */
enum simd_prefix {
	PACKED_SINGLE_PREFIX,
	PACKED_DOUBLE_PREFIX,
	SCALAR_SINGLE_PREFIX,
	SCALAR_DOUBLE_PREFIX,
};

static bool is_prefix(u8 byte)
{
	static const u8 legacy[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
				     0x66, 0x67, 0xf0, 0xf2, 0xf3 };

	/* Outside 64-bit mode, REX bytes are whole instructions: no matter. */
	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

static unsigned int modrm_reg(u8 modrm)
{
	return modrm >> 3 & 7;
}

/*
 * Watching every store would be slow. Linux reaches the xAPIC through a fixed
 * mapping at 0xffffffffff5xxxxx, which shows in the store's displacement.
 */
static bool addresses_fixmap(const u8 *modrm)
{
	unsigned int mod = *modrm >> 6;
	bool has_sib = (*modrm & 7) == 4;
	const u8 *displacement = modrm + 1 + has_sib;

	if (mod != 2 && !(mod == 0 && has_sib && (modrm[1] & 7) == 5))
		return false;
	return displacement[3] == 0xff && displacement[2] >> 4 == 5;
}

static enum insn_kind decode_0f(const u8 *op, u8 rex)
{
	switch (op[0]) {
	case 0x05:
	case 0x34:
		return INSN_SYSCALL;
	case 0x07:
	case 0x35:
		return INSN_RETURN_TO_USER;
	case 0x22:
		return modrm_reg(op[1]) == 4 && !(rex & REX_R) ?
			       INSN_CR4_WRITE :
			       INSN_OTHER;
	case 0x30:
		return INSN_WRMSR;
	case 0x32:
		return INSN_RDMSR;
	case 0x33:
		return INSN_RDPMC;
	case 0x80 ... 0x8f:
		return INSN_CONDITIONAL;
	case 0xa2:
		return INSN_CPUID;
	case 0xae:
		return op[1] == LFENCE ? INSN_FENCE : INSN_OTHER;
	}
	return INSN_OTHER;
}

static enum insn_kind decode_kind(const u8 *op, u8 rex)
{
	switch (op[0]) {
	case 0x0f:
		return decode_0f(op + 1, rex);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return INSN_CONDITIONAL;
	case 0x89:
	case 0xc7:
		return addresses_fixmap(op + 1) ? INSN_APIC_STORE : INSN_OTHER;
	case 0x9a:
	case 0xc2 ... 0xc3:
	case 0xca ... 0xcb:
	case 0xe8 ... 0xeb:
		return INSN_BRANCH;
	case 0xcc:
		return INSN_TRAP;
	case 0xcd:
		return op[1] == 0x80 ? INSN_SYSCALL : INSN_TRAP;
	case 0xcf:
		return INSN_RETURN_TO_USER;
	case 0xf4:
		return INSN_HLT;
	case 0xff:
		return modrm_reg(op[1]) >= 2 && modrm_reg(op[1]) <= 5 ?
			       INSN_INDIRECT :
			       INSN_OTHER;
	}
	return INSN_OTHER;
}

static bool is_barrier(const u8 *op)
{
	if (op[0] == 0x86 || op[0] == 0x87) /* xchg */
		return op[1] >> 6 != 3;
	return op[0] == 0x0f && op[1] == 0xae && op[2] == MFENCE;
}

static void set_arithmetic(struct instruction *insn, enum tally kind,
			   bool scalar, bool single)
{
	enum fp_shape packed = insn->ymm ? YMM_DOUBLE : XMM_DOUBLE;

	insn->fp_kind = kind;
	insn->fp_shape = (scalar ? SCALAR_DOUBLE : packed) + single;
}

/* @opcode follows 0f. */
static void decode_sse(struct instruction *insn, u8 opcode,
		       enum simd_prefix prefix)
{
	bool scalar = prefix >= SCALAR_SINGLE_PREFIX, single = prefix % 2 == 0;

	switch (opcode) {
	case 0x51 ... 0x53: /* roots and reciprocals */
	case 0x5e:
		set_arithmetic(insn, TALLY_DIVIDES, scalar, single);
		break;
	case 0x58:
	case 0x5c ... 0x5d:
	case 0x5f:
		set_arithmetic(insn, TALLY_ADDS, scalar, single);
		break;
	case 0x59:
		set_arithmetic(insn, TALLY_MULTIPLIES, scalar, single);
		break;
	case 0x7c ... 0x7d: /* always packed, and f2 means single */
	case 0xd0:
		set_arithmetic(insn, TALLY_ADDS, false, scalar);
		break;
	}
}

static void decode_vex(struct instruction *insn, const u8 *op)
{
	bool is_long = op[0] == 0xc4;
	unsigned int map = is_long ? op[1] & 0x1f : 1;
	u8 fields = op[1 + is_long], opcode = op[2 + is_long];
	unsigned int form = opcode & 0xf;

	insn->ymm = fields & VEX_L;
	if (map == 1)
		decode_sse(insn, opcode, fields & 3);
	else if (map == 2 && within(opcode >> 4, 9, 3) && form >= 6)
		set_arithmetic(insn, TALLY_FUSED, form > 8 && form % 2,
			       !(fields & VEX_W));
}

struct instruction decode(const u8 *bytes, size_t size)
{
	/* Padded, so that looking past a short instruction finds zeros. */
	u8 padded[2 * MAX_INSN_SIZE] = {};
	enum simd_prefix prefix = PACKED_SINGLE_PREFIX;
	struct instruction insn = {};
	const u8 *op = padded;
	u8 rex = 0;

	memcpy(padded, bytes, size);
	for (; is_prefix(*op); op++) {
		rex = (*op & 0xf0) == 0x40 ? *op : 0;
		insn.locked |= *op == LOCK;
		if (*op == 0xf2 || *op == 0xf3)
			prefix = *op == 0xf2 ? SCALAR_DOUBLE_PREFIX :
					       SCALAR_SINGLE_PREFIX;
		else if (*op == 0x66 && prefix == PACKED_SINGLE_PREFIX)
			prefix = PACKED_DOUBLE_PREFIX;
	}
	insn.kind = decode_kind(op, rex);
	if (op[0] == NOP && prefix == SCALAR_SINGLE_PREFIX)
		insn.kind = INSN_PAUSE;
	insn.locked |= is_barrier(op);
	if (op[0] == 0x0f)
		decode_sse(&insn, op[1], prefix);
	else if (op[0] == 0xc4 || op[0] == 0xc5)
		decode_vex(&insn, op);
	return insn;
}
