// SPDX-License-Identifier: GPL-2.0
/*
 * Follows fetches, loads, stores and arithmetic. That is slow, so it begins
 * in a ring only when something first needs it there. It then goes on for good,
 * lest the guest's speed depend on what it counts.
 */
#include <stdatomic.h>

#include "vcpu.h"

#define HALF_YMM 16

static atomic_bool started[NR_RINGS];

void detail_start(unsigned int cpu, enum ring ring)
{
	if (!started[ring] && !atomic_exchange(&started[ring], true))
		vcpu_retranslate(&vcpus[cpu]);
}

bool detail_is_on(enum ring ring)
{
	return started[ring];
}

static void touch(struct vcpu *vcpu, enum ring ring, enum access access,
		  u64 address)
{
	memory_access(&vcpu->memory[ring], &vcpu->pmu.retired[ring], access,
		      address);
}

void detail_fetch(struct vcpu *vcpu, const struct block *block)
{
	u64 end = block->page + block->last_offset + block->last_size;
	u64 address = block->page + (block->offsets[0] & -LINE_SIZE);

	vcpu->upper_half = 0;
	for (; address < end; address += LINE_SIZE)
		touch(vcpu, block->ring, FETCH, address);
}

static void on_access(unsigned int cpu, qemu_plugin_meminfo_t info,
		      uint64_t address, void *ring)
{
	touch(vcpu_running(cpu), GPOINTER_TO_UINT(ring),
	      qemu_plugin_mem_is_store(info) ? STORE : LOAD, address);
}

/* QEMU makes two accesses of a 256-bit one. */
static void on_ymm_access(unsigned int cpu, qemu_plugin_meminfo_t info,
			  uint64_t address, void *ring)
{
	struct vcpu *vcpu = vcpu_running(cpu);

	if (address == vcpu->upper_half) {
		vcpu->upper_half = 0;
		return;
	}
	if (BIT(qemu_plugin_mem_size_shift(info)) == HALF_YMM)
		vcpu->upper_half = address + HALF_YMM;
	on_access(cpu, info, address, ring);
}

union packed_arithmetic {
	struct {
		u8 ring, shape, kind;
	};
	void *pointer;
};

static void on_arithmetic(unsigned int cpu, void *data)
{
	union packed_arithmetic done = { .pointer = data };

	tally_fp(&vcpu_running(cpu)->pmu.retired[done.ring], done.shape,
		 done.kind);
}

void detail_hook(struct qemu_plugin_tb *tb, size_t index, enum ring ring,
		 const struct instruction *decoded)
{
	bool last = index + 1 == qemu_plugin_tb_n_insns(tb);
	union packed_arithmetic arithmetic = { .pointer = NULL };

	qemu_plugin_register_vcpu_mem_cb(
		qemu_plugin_tb_get_insn(tb, index),
		decoded->ymm ? on_ymm_access : on_access,
		QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW,
		GUINT_TO_POINTER(ring));
	if (!decoded->fp_kind)
		return;
	arithmetic.ring = ring;
	arithmetic.shape = decoded->fp_shape;
	arithmetic.kind = decoded->fp_kind;
	/* Ahead of the next instruction, when this one can no longer fault. */
	qemu_plugin_register_vcpu_insn_exec_cb(
		qemu_plugin_tb_get_insn(tb, index + !last), on_arithmetic,
		QEMU_PLUGIN_CB_NO_REGS, arithmetic.pointer);
}
