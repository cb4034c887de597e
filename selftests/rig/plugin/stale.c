// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU drops the translations of a byte just before it is written, so another
 * CPU can translate the old byte in between, and keep that for good. Code is
 * patched behind an int3, and one that outlives its patch kills the kernel.
 */
#include <string.h>

#include "vcpu.h"

#define INT3 0xcc

static void on_trapping_block(unsigned int cpu, void *byte)
{
	struct vcpu *vcpu = vcpu_running(cpu);

	if (*(const volatile u8 *)byte == INT3)
		return;
	vcpu_retranslate(vcpu);
	qemu_plugin_set_pc(vcpu_get(vcpu, RIP));
}

/*
 * We are shown the byte as it is now, which may not be as QEMU read it. But no
 * jump, call or NOP that the kernel patches in is one byte long.
 */
static bool was_int3(const struct qemu_plugin_insn *insn)
{
	static const u8 opcodes[] = {
		INT3, 0x0f, 0x2e, 0x66, 0xe8, 0xe9, 0xeb
	};
	u8 opcode = 0;

	qemu_plugin_insn_data(insn, &opcode, 1);
	return qemu_plugin_insn_size(insn) == 1 &&
	       memchr(opcodes, opcode, sizeof(opcodes));
}

/* Ahead of the block's other hooks, so that a stale one is never entered. */
void stale_hook(struct qemu_plugin_tb *tb)
{
	struct qemu_plugin_insn *last =
		qemu_plugin_tb_get_insn(tb, qemu_plugin_tb_n_insns(tb) - 1);

	if (was_int3(last) && qemu_plugin_insn_haddr(last))
		qemu_plugin_register_vcpu_tb_exec_cb(
			tb, on_trapping_block, QEMU_PLUGIN_CB_RW_REGS_PC,
			qemu_plugin_insn_haddr(last));
}
