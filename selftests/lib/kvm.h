/* SPDX-License-Identifier: GPL-2.0 */
/* A KVM guest that runs a loop of known length.  On the rig it needs --svm. */
#ifndef SELFTESTS_KVM_H
#define SELFTESTS_KVM_H

#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "common.h"

#define GUEST_LENGTH_AT 0x100
#define GUEST_PORT 0x10

struct guest {
	int vm, vcpu;
	struct kvm_run *run;
	uint8_t *memory;
};

/* In protected mode from the start, as the rig takes real mode for a reset. */
static inline void guest_set_ring(struct guest *guest, uint8_t ring)
{
	struct kvm_segment flat = {
		.limit = UINT32_MAX,
		.selector = 0x10 | ring,
		.type = 3,
		.present = 1,
		.dpl = ring,
		.db = 1,
		.s = 1,
		.g = 1,
	};
	struct kvm_sregs sregs;

	MUST(!ioctl(guest->vcpu, KVM_GET_SREGS, &sregs));
	sregs.cr0 |= 1;
	sregs.cs = sregs.ds = sregs.es = sregs.ss = flat;
	sregs.cs.selector = 0x08 | ring;
	sregs.cs.type = 11;
	MUST(!ioctl(guest->vcpu, KVM_SET_SREGS, &sregs));
}

/* A machine with its program in memory, and no CPU yet. */
static inline void guest_create_vm(struct guest *guest)
{
	static const uint8_t code[] = {
		0xa1, 0x00, 0x01, 0x00, 0x00, /* 0: mov GUEST_LENGTH_AT, %eax */
		0x83, 0xe8, 0x02, /* 1: sub $2, %eax */
		0x75, 0xfb, /* jnz 1b */
		0xe6, 0x10, /* out %al, $GUEST_PORT */
		0xeb, 0xf2, /* jmp 0b */
	};
	struct kvm_userspace_memory_region region = { .memory_size = 4096 };
	int kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);

	guest->vm = ioctl(kvm, KVM_CREATE_VM, 0);
	MUST(guest->vm >= 0);
	close(kvm);
	guest->memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
	MUST(guest->memory != MAP_FAILED);
	memcpy(guest->memory, code, sizeof(code));
	region.userspace_addr = (uintptr_t)guest->memory;
	MUST(!ioctl(guest->vm, KVM_SET_USER_MEMORY_REGION, &region));
}

/* One in ring 3, where its loop is user instructions.  0, or -errno. */
static inline int guest_create_vcpu(struct guest *guest)
{
	struct kvm_regs free_to_do_io = { .rflags = 0x3002 };

	guest->vcpu = ioctl(guest->vm, KVM_CREATE_VCPU, 0);
	if (guest->vcpu < 0)
		return -errno;
	guest->run = mmap(NULL, sizeof(*guest->run), PROT_READ | PROT_WRITE,
			  MAP_SHARED, guest->vcpu, 0);
	MUST(guest->run != MAP_FAILED);
	guest_set_ring(guest, 3);
	MUST(!ioctl(guest->vcpu, KVM_SET_REGS, &free_to_do_io));
	return 0;
}

/* Has it retire @length instructions, an even number above 0. */
static __attribute__((noinline, unused)) void guest_run(struct guest *guest,
							uint32_t length)
{
	memcpy(guest->memory + GUEST_LENGTH_AT, &length, sizeof(length));
	MUST(!ioctl(guest->vcpu, KVM_RUN, 0));
	MUST(guest->run->exit_reason == KVM_EXIT_IO &&
	     guest->run->io.port == GUEST_PORT);
}

/* It has run once, so that later runs all take the same path. */
static inline void guest_create(struct guest *guest)
{
	guest_create_vm(guest);
	MUST(!guest_create_vcpu(guest));
	guest_run(guest, 2);
}

static inline void guest_destroy(struct guest *guest)
{
	munmap(guest->run, sizeof(*guest->run));
	munmap(guest->memory, 4096);
	close(guest->vcpu);
	close(guest->vm);
}

static inline void kvm_load(const char *parameters)
{
	char command[80];

	snprintf(command, sizeof(command), "modprobe kvm_amd %s", parameters);
	MUST(!system(command));
}

static inline void kvm_unload(void)
{
	MUST(!system("modprobe -r kvm_amd"));
	MUST(access("/sys/module/kvm", F_OK));
}

#endif /* SELFTESTS_KVM_H */
