// SPDX-License-Identifier: GPL-2.0
/*
 * The plugin proper: it follows the guest's blocks, and stands in for rdmsr,
 * wrmsr, rdpmc and cpuid.
 */
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "vcpu.h"

#define CR0_PE BIT(0)
#define CR4_PCE BIT(8)
#define USER_SS 0x2b /* in Linux's descriptor table */

#define PAUSES_TO_YIELD 256

#define KERNEL_HALF BIT(63) /* of the address space */
#define MSR_X2APIC 0x800 /* then one for each 16 bytes of the xAPIC's page */
#define MSR_REFUSED 0x80e /* QEMU raises #GP on it, with no other effect */

/* Outside the plugin interface, but exported for QEMU's own modules. */
bool cpu_restore_state(struct CPUState *cpu, uintptr_t host_pc);

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

static struct config config;
static struct qemu_plugin_scoreboard *scores;

static void amend_cpuid(struct vcpu *vcpu)
{
	struct cpuid *id = &vcpu->cpuid;

	id->eax = vcpu_get(vcpu, RAX);
	id->ebx = vcpu_get(vcpu, RBX);
	id->ecx = vcpu_get(vcpu, RCX);
	id->edx = vcpu_get(vcpu, RDX);
	pmu_amend_cpuid(&vcpu->pmu, id);
	vcpu_set(vcpu, RAX, id->eax);
	vcpu_set(vcpu, RBX, id->ebx);
	vcpu_set(vcpu, RCX, id->ecx);
	vcpu_set(vcpu, RDX, id->edx);
}

/* Runs before whatever follows: an instruction, a block or an interrupt. */
static void amend(struct vcpu *vcpu)
{
	if (vcpu->amendment == AMEND_CPUID)
		amend_cpuid(vcpu);
	else if (vcpu->amendment == AMEND_RDMSR)
		vcpu_set_edx_eax(vcpu, vcpu->msr_value);
	vcpu->amendment = AMEND_NOTHING;
}

static void on_amendable_done(unsigned int cpu, void *unused G_GNUC_UNUSED)
{
	amend(vcpu_running(cpu));
}

/* No call raises an exception, so make QEMU want to. on_exception() undoes. */
static void provoke_gp(struct vcpu *vcpu, enum reg reg, u64 value)
{
	vcpu->borrowed |= BIT(reg);
	vcpu->borrowed_values[reg] = vcpu_get(vcpu, reg);
	vcpu_set(vcpu, reg, value);
}

/* The callbacks on an instruction get its index in the block. */
static void retire_through(struct vcpu *vcpu, void *index)
{
	retire_first(&vcpu->pipe, &vcpu->pmu, GPOINTER_TO_UINT(index) + 1);
}

static void on_cpuid(unsigned int cpu, void *index G_GNUC_UNUSED)
{
	struct vcpu *vcpu = vcpu_running(cpu);

	vcpu->cpuid.leaf = vcpu_get(vcpu, RAX);
	vcpu->cpuid.subleaf = vcpu_get(vcpu, RCX);
	vcpu->amendment = AMEND_CPUID;
}

/* Left to itself, QEMU reads a PMU register as zero and ignores writes. */
static void on_rdmsr(unsigned int cpu, void *index)
{
	struct vcpu *vcpu = vcpu_running(cpu);
	u32 msr = vcpu_get(vcpu, RCX);

	retire_through(vcpu, index);
	if (msr == MSR_LVTPC) {
		vcpu->msr_value = vcpu->x2apic_lvtpc;
		vcpu->amendment = AMEND_RDMSR;
		return;
	}
	switch (pmu_rdmsr(&vcpu->pmu, msr, &vcpu->msr_value)) {
	case MSR_DONE:
		vcpu->amendment = AMEND_RDMSR;
		break;
	case MSR_FAULT:
		provoke_gp(vcpu, RCX, MSR_REFUSED);
		break;
	case MSR_FOREIGN:
		break;
	}
}

static void count_apic_write(struct pmu *pmu, u32 offset)
{
	pmu->apic_writes++;
	pmu->lvtpc_writes += offset == APIC_LVTPC;
	pmu->ipis += offset == APIC_ICR || offset == APIC_SELF_IPI;
}

static void on_wrmsr(unsigned int cpu, void *index)
{
	struct vcpu *vcpu = vcpu_running(cpu);
	u64 value = vcpu_get(vcpu, RDX) << 32 | (u32)vcpu_get(vcpu, RAX);
	u32 msr = vcpu_get(vcpu, RCX);

	retire_through(vcpu, index);
	if (within(msr, MSR_X2APIC, PAGE_SIZE / 16))
		count_apic_write(&vcpu->pmu, (msr - MSR_X2APIC) * 16);
	if (msr == MSR_LVTPC) {
		/* An overflow up to here meets the old mask. */
		pmu_sync(&vcpu->pmu);
		vcpu->x2apic_lvtpc = value;
		pmu_lvtpc_written(&vcpu->pmu);
	} else if (pmu_wrmsr(&vcpu->pmu, msr, value) == MSR_FAULT) {
		provoke_gp(vcpu, RCX, MSR_REFUSED);
	}
}

static void on_apic_store(unsigned int cpu, qemu_plugin_meminfo_t info,
			  uint64_t address, void *unused G_GNUC_UNUSED)
{
	const struct qemu_plugin_hwaddr *target;
	u32 offset = address % PAGE_SIZE;

	target = qemu_plugin_get_hwaddr(info, address);
	if (!target ||
	    qemu_plugin_hwaddr_phys_addr(target) != APIC_BASE + offset)
		return;
	count_apic_write(&vcpu_running(cpu)->pmu, offset);
	if (offset == APIC_LVTPC)
		pmu_lvtpc_written(&vcpu_running(cpu)->pmu);
}

/* Returns false to leave the instruction to QEMU, which always faults. */
static bool emulate_rdpmc(struct vcpu *vcpu, void *index)
{
	bool user = vcpu->pipe.block->ring == RING_USER;
	struct pmu *pmu = &vcpu->pmu;
	u32 which = vcpu_get(vcpu, RCX);
	int slot;

	if (oracle_knows(which)) {
		retire_through(vcpu, index);
		vcpu_set_edx_eax(vcpu,
				 oracle_call(pmu, which, vcpu_get(vcpu, RSI),
					     vcpu_get(vcpu, RDI)));
		return true;
	}
	if (user && !(vcpu_get(vcpu, CR4) & CR4_PCE))
		return false;
	slot = pmu_rdpmc_slot(pmu, which);
	if (slot >= 0) {
		/* On silicon it overtakes whatever no fence holds it behind. */
		if (pmu->noisy)
			retire_first(&vcpu->pipe, pmu,
				     vcpu->pipe.block->fenced);
		else
			retire_through(vcpu, index);
		vcpu_set_edx_eax(vcpu, pmu_rdpmc(pmu, slot));
		return true;
	}
	/* QEMU gives #GP only in ring 3 without PCE, and takes the ring from SS. */
	if (!user) {
		report_note(pmu, "#GP on rdpmc %#x", which);
		provoke_gp(vcpu, SS, USER_SS);
	}
	provoke_gp(vcpu, CR4, vcpu_get(vcpu, CR4) & ~CR4_PCE);
	return false;
}

static void on_rdpmc(unsigned int cpu, void *index)
{
	struct vcpu *vcpu = vcpu_running(cpu);

	if (!emulate_rdpmc(vcpu, index))
		return;
	/*
	 * Within a block, RIP and the way to work out the flags are stale.
	 * Jumping out without them would put rubbish in EFLAGS.
	 */
	if (!cpu_restore_state(vcpu->state,
			       (uintptr_t)__builtin_return_address(0)))
		g_error("rig: cannot recover the state at an rdpmc");
	qemu_plugin_set_pc(vcpu_get(vcpu, RIP) + vcpu->pipe.block->last_size);
}

static void on_hlt(unsigned int cpu, void *index)
{
	retire_through(vcpu_running(cpu), index);
	pmu_poll(&vcpu_running(cpu)->pmu, true);
}

/* On a busy host, the CPU that this one waits for may need its core. */
static void on_pause(unsigned int cpu, void *index G_GNUC_UNUSED)
{
	if (++vcpu_running(cpu)->pauses % PAUSES_TO_YIELD == 0)
		sched_yield();
}

static __attribute__((noinline)) void leave_block(struct vcpu *vcpu, u64 next,
						  bool faulted)
{
	amend(vcpu);
	retire_leave(&vcpu->pipe, &vcpu->pmu, next % PAGE_SIZE,
		     vcpu->score->began_last, faulted);
	vcpu->score->began_last = 0;
}

static __attribute__((noinline)) void poll_before(struct vcpu *vcpu)
{
	if (!pmu_poll(&vcpu->pmu, false))
		return;
	/* Start the block afresh, so that the NMI is taken ahead of it. */
	vcpu->pipe.block = NULL;
	qemu_plugin_set_pc(vcpu_get(vcpu, RIP));
}

static void on_block(unsigned int cpu, void *data)
{
	const struct block *block = data;
	struct vcpu *vcpu = vcpu_running(cpu);
	u16 next = block->offsets[0];

	if (G_LIKELY(!vcpu->amendment &&
		     retire_is_plain(&vcpu->pipe, next,
				     vcpu->score->began_last)))
		retire_whole(&vcpu->pipe, &vcpu->pmu, next);
	else
		leave_block(vcpu, next, false);
	vcpu->score->began_last = 0;
	retire_enter(&vcpu->pipe, block);
	if (G_UNLIKELY(pmu_clock(&vcpu->pmu) >= vcpu->pmu.next_poll))
		poll_before(vcpu);
}

static void on_detailed_block(unsigned int cpu, void *data)
{
	on_block(cpu, data);
	detail_fetch(vcpu_running(cpu), data);
}

/* QEMU tells of neither INIT nor a wake-up, but both lead to real mode. */
static void on_real_mode_block(unsigned int cpu, void *data)
{
	pmu_wipe(&vcpu_running(cpu)->pmu);
	vcpu_running(cpu)->x2apic_lvtpc = LVT_MASKED;
	on_block(cpu, data);
}

static void on_exception(unsigned int cpu,
			 enum qemu_plugin_discon_type type G_GNUC_UNUSED,
			 uint64_t from G_GNUC_UNUSED, uint64_t to G_GNUC_UNUSED,
			 void *unused G_GNUC_UNUSED)
{
	struct vcpu *vcpu = vcpu_running(cpu);

	vcpu->faulted = true;
	for (; vcpu->borrowed; vcpu->borrowed &= vcpu->borrowed - 1) {
		enum reg reg = lowest_bit(vcpu->borrowed);

		vcpu_set(vcpu, reg, vcpu->borrowed_values[reg]);
	}
}

/* Exceptions come here too, after on_exception(), and with a true @from. */
static void on_interrupt(unsigned int cpu,
			 enum qemu_plugin_discon_type type G_GNUC_UNUSED,
			 uint64_t from, uint64_t to G_GNUC_UNUSED,
			 void *unused G_GNUC_UNUSED)
{
	struct vcpu *vcpu = vcpu_running(cpu);
	/* Failing to fetch its target is no fault of the branch. */
	bool faulted = vcpu->faulted &&
		       vcpu_get(vcpu, CR2) - from >= MAX_INSN_SIZE;

	leave_block(vcpu, from, faulted);
	pmu_interrupted(&vcpu->pmu,
			from & KERNEL_HALF ? RING_KERNEL : RING_USER,
			vcpu->faulted);
	vcpu->faulted = false;
}

static void hook(struct qemu_plugin_insn *insn, size_t index,
		 qemu_plugin_vcpu_udata_cb_t callback)
{
	qemu_plugin_register_vcpu_insn_exec_cb(insn, callback,
					       QEMU_PLUGIN_CB_RW_REGS_PC,
					       GUINT_TO_POINTER(index));
}

static void hook_by_kind(struct qemu_plugin_insn *insn, size_t index,
			 enum insn_kind kind, enum ring ring)
{
	if (kind == INSN_CPUID)
		hook(insn, index, on_cpuid);
	else if (kind == INSN_RDPMC)
		hook(insn, index, on_rdpmc);
	else if (ring == RING_USER)
		return;
	else if (kind == INSN_RDMSR)
		hook(insn, index, on_rdmsr);
	else if (kind == INSN_WRMSR)
		hook(insn, index, on_wrmsr);
	else if (kind == INSN_HLT)
		hook(insn, index, on_hlt);
	else if (kind == INSN_PAUSE && !vcpus_share_a_thread())
		hook(insn, index, on_pause);
	else if (kind == INSN_APIC_STORE)
		qemu_plugin_register_vcpu_mem_cb(insn, on_apic_store,
						 QEMU_PLUGIN_CB_NO_REGS,
						 QEMU_PLUGIN_MEM_W, NULL);
}

static void on_last(unsigned int cpu, void *unused G_GNUC_UNUSED)
{
	vcpu_running(cpu)->score->began_last = 1;
}

static void mark_last(struct block *block, struct qemu_plugin_insn *insn,
		      enum insn_kind kind)
{
	retire_describe_end(block, kind, qemu_plugin_insn_size(insn));
	if (vcpus_share_a_thread())
		qemu_plugin_register_vcpu_insn_exec_cb(
			insn, on_last, QEMU_PLUGIN_CB_NO_REGS, NULL);
	else
		qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(
			insn, QEMU_PLUGIN_INLINE_STORE_U64,
			qemu_plugin_scoreboard_u64(scores), 1);
}

static void on_locked(unsigned int cpu, void *unused G_GNUC_UNUSED)
{
	vcpu_running(cpu)->score->locked++;
}

static void count_locked(struct qemu_plugin_insn *insn)
{
	if (vcpus_share_a_thread())
		qemu_plugin_register_vcpu_insn_exec_cb(
			insn, on_locked, QEMU_PLUGIN_CB_NO_REGS, NULL);
	else
		qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(
			insn, QEMU_PLUGIN_INLINE_ADD_U64,
			qemu_plugin_scoreboard_u64_in_struct(
				scores, struct score, locked),
			1);
}

static void hook_instructions(struct qemu_plugin_tb *tb, struct block *block,
			      bool detailed)
{
	struct instruction decoded = {};

	for (size_t i = 0; i < block->length; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		u8 bytes[MAX_INSN_SIZE];
		size_t size;

		if (decoded.kind == INSN_CPUID || decoded.kind == INSN_RDMSR)
			hook(insn, i, on_amendable_done);
		size = qemu_plugin_insn_data(insn, bytes, sizeof(bytes));
		decoded = decode(bytes, size);
		block->offsets[i] = qemu_plugin_insn_vaddr(insn) % PAGE_SIZE;
		if (decoded.kind == INSN_FENCE || decoded.kind == INSN_CPUID)
			block->fenced = i + 1;
		if (i + 1 == block->length)
			mark_last(block, insn, decoded.kind);
		hook_by_kind(insn, i, decoded.kind, block->ring);
		if (decoded.locked)
			count_locked(insn);
		if (detailed)
			detail_hook(tb, i, block->ring, &decoded);
	}
}

/* A block only ever runs in the ring and the mode it was translated in. */
static void on_translate(struct qemu_plugin_tb *tb, void *unused G_GNUC_UNUSED)
{
	bool real_mode = !(vcpu_get_current(CR0) & CR0_PE);
	bool user = !real_mode && vcpu_get_current(CS) & 3;
	enum ring ring = user ? RING_USER : RING_KERNEL;
	bool detailed = !real_mode && detail_is_on(ring);
	struct block *block = retire_new_block(qemu_plugin_tb_n_insns(tb));
	qemu_plugin_vcpu_udata_cb_t enter = detailed ? on_detailed_block :
						       on_block;

	block->page = qemu_plugin_tb_vaddr(tb) & -PAGE_SIZE;
	block->ring = ring;
	hook_instructions(tb, block, detailed);
	stale_hook(tb);
	qemu_plugin_register_vcpu_tb_exec_cb(
		tb, real_mode ? on_real_mode_block : enter,
		QEMU_PLUGIN_CB_RW_REGS_PC, block);
}

static void on_vcpu_init(unsigned int cpu, void *unused G_GNUC_UNUSED)
{
	vcpu_init(cpu);
	vcpus[cpu].score = qemu_plugin_scoreboard_find(scores, cpu);
	vcpus[cpu].pmu.locked = &vcpus[cpu].score->locked;
	pmu_power_on(&vcpus[cpu].pmu, &config, cpu);
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id,
					   const qemu_info_t *info, int argc,
					   char **argv)
{
	if (!info->system_emulation || strcmp(info->target_name, "x86_64") ||
	    info->system.max_vcpus > MAX_CPUS) {
		fprintf(stderr,
			"rig: the plugin needs qemu-system-x86_64 and at most %d CPUs\n",
			MAX_CPUS);
		return -1;
	}
	if (!config_parse(&config, argc, argv))
		return -1;
	scores = qemu_plugin_scoreboard_new(sizeof(struct score));
	qemu_plugin_register_vcpu_init_cb(id, on_vcpu_init, NULL);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate, NULL);
	qemu_plugin_register_vcpu_discon_cb(id, QEMU_PLUGIN_DISCON_EXCEPTION,
					    on_exception, NULL);
	qemu_plugin_register_vcpu_discon_cb(id, QEMU_PLUGIN_DISCON_INTERRUPT,
					    on_interrupt, NULL);
	return 0;
}
