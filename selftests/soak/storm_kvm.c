// SPDX-License-Identifier: GPL-2.0
/*
 * A guest within the rig's guest.  KVM edits the same list of preempt notifiers
 * as the module does, and NMIs that land in a guest take another way in.
 */
#include <linux/kvm.h>

#include "storm.h"

#define LENGTH_AT 0x100
#define PORT 0x10
#define MOST_OVERHEAD 200

/* In protected mode from the start, as the rig takes real mode for a reset. */
static const uint8_t code[] = {
	0xa1, 0x00, 0x01, 0x00, 0x00, /* 0: mov LENGTH_AT, %eax */
	0x83, 0xe8, 0x02, /* 1: sub $2, %eax */
	0x75, 0xfb, /* jnz 1b */
	0xe6, PORT, /* out %al, $PORT */
	0xeb, 0xf2, /* jmp 0b */
};

static struct {
	int vcpu;
	struct kvm_run *run;
	uint8_t *memory;
} guest;

void kvm_prepare(void)
{
	CHECK(!access("/dev/kvm", F_OK) || !system("modprobe kvm_amd"),
	      "no KVM here: boot an AMD model with --svm");
}

/* Ring 3, so that the loop counts as user instructions; and free to do I/O. */
static void set_registers(void)
{
	struct kvm_segment flat = {
		.limit = UINT32_MAX,
		.selector = 0x13,
		.type = 3,
		.present = 1,
		.dpl = 3,
		.db = 1,
		.s = 1,
		.g = 1,
	};
	struct kvm_regs regs = { .rflags = 0x3002 };
	struct kvm_sregs sregs;

	MUST(!ioctl(guest.vcpu, KVM_GET_SREGS, &sregs));
	sregs.cr0 |= 1;
	sregs.cs = sregs.ds = sregs.es = sregs.ss = flat;
	sregs.cs.selector = 0x0b;
	sregs.cs.type = 11;
	MUST(!ioctl(guest.vcpu, KVM_SET_SREGS, &sregs));
	MUST(!ioctl(guest.vcpu, KVM_SET_REGS, &regs));
}

static void create_guest(void)
{
	struct kvm_userspace_memory_region region = { .memory_size = 4096 };
	int kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	int vm = ioctl(kvm, KVM_CREATE_VM, 0);

	MUST(vm >= 0);
	guest.memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
	MUST(guest.memory != MAP_FAILED);
	memcpy(guest.memory, code, sizeof(code));
	region.userspace_addr = (uintptr_t)guest.memory;
	MUST(!ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));

	guest.vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	guest.run = mmap(NULL, sizeof(*guest.run), PROT_READ | PROT_WRITE,
			 MAP_SHARED, guest.vcpu, 0);
	MUST(guest.run != MAP_FAILED);
	set_registers();
	close(vm);
	close(kvm);
}

static __attribute__((noinline)) void run_guest(uint32_t length)
{
	memcpy(guest.memory + LENGTH_AT, &length, sizeof(length));
	CHECK(!ioctl(guest.vcpu, KVM_RUN, 0), "cannot run the guest: %m");
	CHECK(guest.run->exit_reason == KVM_EXIT_IO,
	      "the guest left for reason %u", guest.run->exit_reason);
}

static uint32_t some_length(void)
{
	return 2 + 2 * below(300000);
}

/* What the guest's loop counts beyond its length, under the stopped @fd. */
static __attribute__((noinline)) uint64_t overhead(int fd, uint32_t length)
{
	uint64_t before = storm_read(fd, PMC_READ_TOTAL).values[0].count;

	ioctl(fd, PMC_IOC_START, 0);
	run_guest(length);
	ioctl(fd, PMC_IOC_STOP, 0);
	return storm_read(fd, PMC_READ_TOTAL).values[0].count - before - length;
}

static void count_guest(void)
{
	static uint64_t usual;
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&ask)->period = one_in(2) ? 50000 : 0;
	fd = storm_lease(&ask);
	if (fd < 0)
		return;
	for (int i = 0; i < 4; i++) {
		uint64_t extra = overhead(fd, some_length());

		CHECK(extra < MOST_OVERHEAD && (!usual || extra == usual),
		      "the guest counted %" PRId64
		      " more than its loop, not %" PRIu64,
		      extra, usual);
		if (usual)
			tally(EXACT_KVM);
		usual = extra;
		tally(KVM_RUNS);
	}
	close(fd);
}

/* It also runs with no lease of its own, for others to attach and unlink. */
void act_kvm(void)
{
	if (!guest.run) {
		create_guest();
		expose(getpid());
	}
	run_guest(some_length());
	tally(KVM_RUNS);
	if (phase & (GALE | SWELL))
		count_guest();
	nap(50);
}
