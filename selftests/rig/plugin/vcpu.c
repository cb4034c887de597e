// SPDX-License-Identifier: GPL-2.0
/* Reaches a CPU's registers and its local APIC. */
#include <string.h>

#include "vcpu.h"

#define APIC_IN_X2APIC_MODE UINT32_MAX /* what its page then reads as */
#define LVT_MESSAGE 0x7ff /* the vector and the delivery mode */

/* Outside the plugin interface, but exported for QEMU's own modules. */
struct CPUState *qemu_get_cpu(int index);
void queue_tb_flush(struct CPUState *cpu);

struct vcpu vcpus[MAX_CPUS];

static const char *const reg_names[NR_REGS] = {
	"rax", "rbx", "rcx", "rdx", "rsi", "rdi",
	"rip", "cs",  "ss",  "cr0", "cr2", "cr4",
};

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

u64 vcpu_get(struct vcpu *vcpu, enum reg reg)
{
	return read_into(vcpu->buffer, vcpu->regs[reg]);
}

/* For translation: QEMU does not say which CPU asks, but handles suit all. */
u64 vcpu_get_current(enum reg reg)
{
	g_autoptr(GByteArray) buffer = g_byte_array_new();

	return read_into(buffer, vcpus[0].regs[reg]);
}

void vcpu_set(struct vcpu *vcpu, enum reg reg, u64 value)
{
	if (!qemu_plugin_write_register(vcpu->regs[reg],
					buffer_with(vcpu->buffer, value, 8)))
		g_error("rig: cannot write %s", reg_names[reg]);
}

void vcpu_set_edx_eax(struct vcpu *vcpu, u64 value)
{
	vcpu_set(vcpu, RAX, (u32)value);
	vcpu_set(vcpu, RDX, value >> 32);
}

/* All code, of every CPU, once this one has left its block. */
void vcpu_retranslate(struct vcpu *vcpu)
{
	queue_tb_flush(vcpu->state);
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

void vcpu_init(unsigned int cpu)
{
	struct vcpu *vcpu = &vcpus[cpu];

	for (int reg = 0; reg < NR_REGS; reg++)
		vcpu->regs[reg] = find_register(reg_names[reg]);
	vcpu->state = qemu_get_cpu(cpu);
	vcpu->buffer = g_byte_array_new();
}
