// SPDX-License-Identifier: GPL-2.0
/*
 * A guest within the rig's guest.  KVM edits the same list of preempt notifiers
 * as the module does, each run stops and starts whatever counts on its CPU, and
 * NMIs that land in a guest take another way in.
 */
#include "lib/kvm.h"
#include "storm.h"

#define MOST_OVERHEAD 200

static struct guest guest;

void kvm_prepare(void)
{
	CHECK(!access("/dev/kvm", F_OK) || !system("modprobe kvm_amd"),
	      "no KVM here: boot an AMD model with --svm");
}

static uint32_t some_length(void)
{
	return 2 + 2 * below(300000);
}

/* What the stopped @fd counts for a run, which is to be the host's part alone. */
static __attribute__((noinline)) uint64_t count_run(int fd, uint32_t length)
{
	uint64_t before = storm_read(fd, PMC_READ_TOTAL).values[0].count;

	ioctl(fd, PMC_IOC_START, 0);
	guest_run(&guest, length);
	ioctl(fd, PMC_IOC_STOP, 0);
	return storm_read(fd, PMC_READ_TOTAL).values[0].count - before;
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
	board->user_guests++;
	guest_set_ring(&guest, 3);
	for (int i = 0; i < 4; i++) {
		uint64_t count = count_run(fd, some_length());

		CHECK(count < MOST_OVERHEAD && (!usual || count == usual),
		      "a run of the guest counted %" PRIu64 ", not %" PRIu64,
		      count, usual);
		if (usual)
			tally(EXACT_KVM);
		usual = count;
		tally(KVM_RUNS);
	}
	guest_set_ring(&guest, 0);
	board->user_guests++;
	close(fd);
}

/*
 * It also runs with no lease of its own, for others to attach and unlink.  It is
 * in ring 0 then, so that the oracle's user instructions are all the host's.
 */
void act_kvm(void)
{
	if (!guest.run) {
		guest_create_vm(&guest);
		MUST(!guest_create_vcpu(&guest));
		guest_set_ring(&guest, 0);
		expose(getpid());
	}
	guest_run(&guest, some_length());
	tally(KVM_RUNS);
	if (phase & (GALE | SWELL))
		count_guest();
	nap(50);
}
