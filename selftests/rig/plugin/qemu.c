// SPDX-License-Identifier: GPL-2.0
/*
 * Every call into QEMU: it follows the guest's blocks, stands in for rdmsr,
 * wrmsr, rdpmc and cpuid, and reaches the local APIC.
 */
#include <stdio.h>
#include <string.h>

#include <qemu-plugin.h>

#include "decode.h"
#include "pmu.h"
#include "retire.h"

#define MAX_CPUS 16 /* up to here, QEMU never moves a scoreboard */

#define CR0_PE BIT(0)
#define CR4_PCE BIT(8)

#define APIC_BASE 0xfee00000u
#define APIC_LVTPC 0x340
#define APIC_IN_X2APIC_MODE UINT32_MAX /* what its page then reads as */
#define LVT_MESSAGE 0x7ff /* the vector and the delivery mode */
#define MSR_REFUSED 0x80e /* QEMU raises #GP on it, with no other effect */

/* Outside the plugin interface, but exported for QEMU's own modules. */
struct CPUState *qemu_get_cpu(int index);
bool cpu_restore_state(struct CPUState *cpu, uintptr_t host_pc);

enum reg {
	RAX,
	RBX,
	RCX,
	RDX,
	RSI,
	RDI,
	RIP,
	CS,
	CR0,
	CR2,
	CR4,
	NR_REGS
};

static const char *const reg_names[NR_REGS] = {
	"rax", "rbx", "rcx", "rdx", "rsi", "rdi",
	"rip", "cs",  "cr0", "cr2", "cr4",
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
	u64 padding[15];
};

struct vcpu {
	struct score *score;
	enum amendment amendment;
	struct cpuid cpuid;
	u64 msr_value;

	bool faulted;
	/* A register that was changed to provoke #GP, or NR_REGS. */
	enum reg borrowed;
	u64 borrowed_value;

	/* In x2APIC mode the register is out of reach, so this stands in. */
	u32 x2apic_lvtpc;

	struct qemu_plugin_register *regs[NR_REGS];
	GByteArray *buffer;
	struct CPUState *state;

	struct pmu pmu;
	struct pipeline pipe;
} __attribute__((aligned(128)));

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

static struct config config;
static struct qemu_plugin_scoreboard *scores;
static struct vcpu vcpus[MAX_CPUS];

static u64 buffer_value(const GByteArray *buffer)
{
	u64 value = 0;

	memcpy(&value, buffer->data, MIN(buffer->len, sizeof(value)));
	return value;
}

static GByteArray *buffer_with(GByteArray *buffer, u64 value, size_t size)
{
	g_byte_array_set_size(buffer, 0);
	return g_byte_array_append(buffer, (const u8 *)&value, size);
}

static u64 read_into(GByteArray *buffer, struct qemu_plugin_register *reg)
{
	g_byte_array_set_size(buffer, 0);
	if (!qemu_plugin_read_register(reg, buffer))
		g_error("rig: cannot read a guest register");
	return buffer_value(buffer);
}

static u64 get(struct vcpu *vcpu, enum reg reg)
{
	return read_into(vcpu->buffer, vcpu->regs[reg]);
}

static void set(struct vcpu *vcpu, enum reg reg, u64 value)
{
	if (!qemu_plugin_write_register(vcpu->regs[reg],
					buffer_with(vcpu->buffer, value, 8)))
		g_error("rig: cannot write %s", reg_names[reg]);
}

static void set_edx_eax(struct vcpu *vcpu, u64 value)
{
	set(vcpu, RAX, (u32)value);
	set(vcpu, RDX, value >> 32);
}

static u32 read_apic(struct vcpu *vcpu, u32 offset)
{
	if (qemu_plugin_read_memory_hwaddr(APIC_BASE + offset, vcpu->buffer, 4))
		g_error("rig: cannot read the local APIC");
	return buffer_value(vcpu->buffer);
}

static void write_apic(struct vcpu *vcpu, u32 offset, u32 value)
{
	if (qemu_plugin_write_memory_hwaddr(
		    APIC_BASE + offset, buffer_with(vcpu->buffer, value, 4)))
		g_error("rig: cannot write the local APIC");
}

u32 apic_read_lvtpc(unsigned int cpu)
{
	u32 lvt = read_apic(&vcpus[cpu], APIC_LVTPC);

	return lvt == APIC_IN_X2APIC_MODE ? vcpus[cpu].x2apic_lvtpc : lvt;
}

void apic_mask_lvtpc(unsigned int cpu)
{
	struct vcpu *vcpu = &vcpus[cpu];
	u32 lvt = read_apic(vcpu, APIC_LVTPC);

	if (lvt == APIC_IN_X2APIC_MODE)
		vcpu->x2apic_lvtpc |= LVT_MASKED;
	else
		write_apic(vcpu, APIC_LVTPC, lvt | LVT_MASKED);
}

/* An MSI. In the launcher's flat topology, a CPU's index is its APIC id. */
void apic_interrupt_self(unsigned int cpu, u32 lvt)
{
	write_apic(&vcpus[cpu], cpu << 12, lvt & LVT_MESSAGE);
}

static void amend_cpuid(struct vcpu *vcpu)
{
	struct cpuid *id = &vcpu->cpuid;

	id->eax = get(vcpu, RAX);
	id->ebx = get(vcpu, RBX);
	id->ecx = get(vcpu, RCX);
	id->edx = get(vcpu, RDX);
	pmu_amend_cpuid(&vcpu->pmu, id);
	set(vcpu, RAX, id->eax);
	set(vcpu, RBX, id->ebx);
	set(vcpu, RCX, id->ecx);
	set(vcpu, RDX, id->edx);
}

/* Runs before whatever follows: an instruction, a block or an interrupt. */
static void amend(struct vcpu *vcpu)
{
	if (vcpu->amendment == AMEND_CPUID)
		amend_cpuid(vcpu);
	else if (vcpu->amendment == AMEND_RDMSR)
		set_edx_eax(vcpu, vcpu->msr_value);
	vcpu->amendment = AMEND_NOTHING;
}

static void on_amendable_done(unsigned int cpu, void *unused G_GNUC_UNUSED)
{
	amend(&vcpus[cpu]);
}

/* No call raises an exception, so make QEMU want to. on_exception() undoes. */
static void provoke_gp(struct vcpu *vcpu, enum reg reg, u64 value)
{
	vcpu->borrowed = reg;
	vcpu->borrowed_value = get(vcpu, reg);
	set(vcpu, reg, value);
}

/* The callbacks on an instruction get its index in the block. */
static void retire_through(struct vcpu *vcpu, void *index)
{
	retire_first(&vcpu->pipe, &vcpu->pmu, GPOINTER_TO_UINT(index) + 1);
}

static void on_cpuid(unsigned int cpu, void *index G_GNUC_UNUSED)
{
	struct vcpu *vcpu = &vcpus[cpu];

	vcpu->cpuid.leaf = get(vcpu, RAX);
	vcpu->cpuid.subleaf = get(vcpu, RCX);
	vcpu->amendment = AMEND_CPUID;
}

/* Left to itself, QEMU reads a PMU register as zero and ignores writes. */
static void on_rdmsr(unsigned int cpu, void *index)
{
	struct vcpu *vcpu = &vcpus[cpu];
	u32 msr = get(vcpu, RCX);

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

static void on_wrmsr(unsigned int cpu, void *index)
{
	struct vcpu *vcpu = &vcpus[cpu];
	u64 value = get(vcpu, RDX) << 32 | (u32)get(vcpu, RAX);
	u32 msr = get(vcpu, RCX);

	retire_through(vcpu, index);
	if (msr == MSR_LVTPC) {
		/* An overflow up to here meets the old mask. */
		pmu_sync(&vcpu->pmu);
		vcpu->x2apic_lvtpc = value;
		vcpu->pmu.lvtpc_writes++;
	} else if (pmu_wrmsr(&vcpu->pmu, msr, value) == MSR_FAULT) {
		provoke_gp(vcpu, RCX, MSR_REFUSED);
	}
}

static void on_apic_store(unsigned int cpu, qemu_plugin_meminfo_t info,
			  uint64_t address, void *unused G_GNUC_UNUSED)
{
	const struct qemu_plugin_hwaddr *target;

	if (address % PAGE_SIZE != APIC_LVTPC)
		return;
	target = qemu_plugin_get_hwaddr(info, address);
	if (target &&
	    qemu_plugin_hwaddr_phys_addr(target) == APIC_BASE + APIC_LVTPC)
		vcpus[cpu].pmu.lvtpc_writes++;
}

/* Returns false to leave the instruction to QEMU, which always faults. */
static bool emulate_rdpmc(struct vcpu *vcpu, void *index)
{
	bool user = vcpu->pipe.block->ring == RING_USER;
	struct pmu *pmu = &vcpu->pmu;
	const struct counter *counter;
	u32 which = get(vcpu, RCX);

	if (oracle_knows(which)) {
		retire_through(vcpu, index);
		set_edx_eax(vcpu, oracle_call(pmu, which, get(vcpu, RSI),
					      get(vcpu, RDI)));
		return true;
	}
	if (user && !(get(vcpu, CR4) & CR4_PCE))
		return false;
	counter = pmu_find_counter(pmu, which);
	if (counter) {
		retire_through(vcpu, index);
		set_edx_eax(vcpu, pmu_rdpmc(pmu, counter));
		return true;
	}
	if (user)
		provoke_gp(vcpu, CR4, get(vcpu, CR4) & ~CR4_PCE);
	else
		report_violation(pmu, "rdpmc %#x names no counter", which);
	return false;
}

static void on_rdpmc(unsigned int cpu, void *index)
{
	struct vcpu *vcpu = &vcpus[cpu];

	if (!emulate_rdpmc(vcpu, index))
		return;
	/*
	 * Within a block, RIP and the way to work out the flags are stale.
	 * Jumping out without them would put rubbish in EFLAGS.
	 */
	if (!cpu_restore_state(vcpu->state,
			       (uintptr_t)__builtin_return_address(0)))
		g_error("rig: cannot recover the state at an rdpmc");
	qemu_plugin_set_pc(get(vcpu, RIP) + vcpu->pipe.block->last_size);
}

static void on_hlt(unsigned int cpu, void *index)
{
	retire_through(&vcpus[cpu], index);
	pmu_poll(&vcpus[cpu].pmu, true);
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
	qemu_plugin_set_pc(get(vcpu, RIP));
}

static void on_block(unsigned int cpu, void *data)
{
	const struct block *block = data;
	struct vcpu *vcpu = &vcpus[cpu];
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

/* QEMU tells of neither INIT nor a wake-up, but both lead to real mode. */
static void on_real_mode_block(unsigned int cpu, void *data)
{
	pmu_wipe(&vcpus[cpu].pmu);
	vcpus[cpu].x2apic_lvtpc = LVT_MASKED;
	on_block(cpu, data);
}

static void on_exception(unsigned int cpu,
			 enum qemu_plugin_discon_type type G_GNUC_UNUSED,
			 uint64_t from G_GNUC_UNUSED, uint64_t to G_GNUC_UNUSED,
			 void *unused G_GNUC_UNUSED)
{
	struct vcpu *vcpu = &vcpus[cpu];

	vcpu->faulted = true;
	if (vcpu->borrowed == NR_REGS)
		return;
	set(vcpu, vcpu->borrowed, vcpu->borrowed_value);
	vcpu->borrowed = NR_REGS;
}

/* Exceptions come here too, after on_exception(), and with a true @from. */
static void on_interrupt(unsigned int cpu,
			 enum qemu_plugin_discon_type type G_GNUC_UNUSED,
			 uint64_t from, uint64_t to G_GNUC_UNUSED,
			 void *unused G_GNUC_UNUSED)
{
	struct vcpu *vcpu = &vcpus[cpu];
	/* Failing to fetch its target is no fault of the branch. */
	bool faulted = vcpu->faulted && get(vcpu, CR2) - from >= MAX_INSN_SIZE;

	leave_block(vcpu, from, faulted);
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
	else if (kind == INSN_APIC_STORE)
		qemu_plugin_register_vcpu_mem_cb(insn, on_apic_store,
						 QEMU_PLUGIN_CB_NO_REGS,
						 QEMU_PLUGIN_MEM_W, NULL);
}

static void mark_last(struct block *block, struct qemu_plugin_insn *insn,
		      enum insn_kind kind)
{
	block->last_kind = kind;
	block->last_size = qemu_plugin_insn_size(insn);
	block->last_offset = block->offsets[block->length - 1];
	qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(
		insn, QEMU_PLUGIN_INLINE_STORE_U64,
		qemu_plugin_scoreboard_u64(scores), 1);
}

/* A block only ever runs in the ring and the mode it was translated in. */
static void on_translate(struct qemu_plugin_tb *tb, void *unused G_GNUC_UNUSED)
{
	/* QEMU does not say which CPU asks; the handles suit them all. */
	struct qemu_plugin_register **regs = vcpus[0].regs;
	g_autoptr(GByteArray) buffer = g_byte_array_new();
	bool real_mode = !(read_into(buffer, regs[CR0]) & CR0_PE);
	bool user = !real_mode && read_into(buffer, regs[CS]) & 3;
	size_t length = qemu_plugin_tb_n_insns(tb);
	/* Never freed: QEMU does not say when it drops a block. */
	struct block *block = g_malloc(sizeof(*block) + length * sizeof(u16));
	enum insn_kind kind = INSN_OTHER;

	block->ring = user ? RING_USER : RING_KERNEL;
	block->length = length;
	for (size_t i = 0; i < length; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		u8 bytes[MAX_INSN_SIZE];
		size_t size;

		if (kind == INSN_CPUID || kind == INSN_RDMSR)
			hook(insn, i, on_amendable_done);
		size = qemu_plugin_insn_data(insn, bytes, sizeof(bytes));
		kind = decode(bytes, size);
		block->offsets[i] = qemu_plugin_insn_vaddr(insn) % PAGE_SIZE;
		if (i == length - 1)
			mark_last(block, insn, kind);
		hook_by_kind(insn, i, kind, block->ring);
	}
	qemu_plugin_register_vcpu_tb_exec_cb(
		tb, real_mode ? on_real_mode_block : on_block,
		QEMU_PLUGIN_CB_RW_REGS_PC, block);
}

static struct qemu_plugin_register *find_register(const char *name)
{
	g_autoptr(GArray) all = qemu_plugin_get_registers();

	for (unsigned int i = 0; i < all->len; i++) {
		const qemu_plugin_reg_descriptor *reg =
			&g_array_index(all, qemu_plugin_reg_descriptor, i);

		if (!strcmp(reg->name, name))
			return reg->handle;
	}
	g_error("rig: this QEMU does not show plugins %s", name);
}

static void on_vcpu_init(unsigned int cpu, void *unused G_GNUC_UNUSED)
{
	struct vcpu *vcpu = &vcpus[cpu];

	for (int reg = 0; reg < NR_REGS; reg++)
		vcpu->regs[reg] = find_register(reg_names[reg]);
	vcpu->score = qemu_plugin_scoreboard_find(scores, cpu);
	vcpu->state = qemu_get_cpu(cpu);
	vcpu->buffer = g_byte_array_new();
	vcpu->borrowed = NR_REGS;
	pmu_power_on(&vcpu->pmu, &config, cpu);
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
