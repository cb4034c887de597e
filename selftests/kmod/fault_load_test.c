// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation fails in turn, of what the module does only once.
 *
 * Debug: skylake
 */
#include <sys/syscall.h>

#include "debug/fault.h"
#include "lib/harness.h"
#include "lib/perf.h"
#include "lib/ring.h"

static long unload(void)
{
	return syscall(SYS_delete_module, "pmcdev", O_NONBLOCK);
}

FIXTURE(module)
{
	struct stat device;
	int file;
};

FIXTURE_SETUP(module)
{
	faults_configure();
	self->file = open(getenv("RIG_MODULE") ?: "", O_RDONLY);
	ASSERT_LE(0, self->file);
	ASSERT_EQ(0, stat(PMC_DEVICE, &self->device));
}

FIXTURE_TEARDOWN(module)
{
	syscall(SYS_finit_module, self->file, "", 0);
	EXPECT_EQ(0, chown(PMC_DEVICE, 0, self->device.st_gid));
}

/* It may do without a hook or a probe, and says so in the kernel's log. */
TEST_F_TIMEOUT(module, loads_and_counts_or_leaves_no_trace, 7200)
{
	ASSERT_EQ(0, unload());
	FOR_EACH_FAULT(faults) {
		long result = FAULTY(
			faults, syscall(SYS_finit_module, self->file, "", 0));

		ASSERT_CLEAR(faults, result);
		if (!result) {
			int fd = lease_self();

			spin(100000);
			ASSERT_LT(100000U, total(fd));
			ASSERT_EQ(!!(query().out_state & PMC_INFO_PROC_PID),
				  !!proc_pmc(getpid()));
			ASSERT_EQ(!!proc_pmc(getpid()),
				  !!read_text("/proc/thread-self/pmc"));
			close(fd);
			ASSERT_EQ(0, unload());
		}
		ASSERT_NE(0, access(PMC_DEVICE, F_OK));
		ASSERT_NE(0, access("/proc/pmc", F_OK));
		ASSERT_NE(0, access("/proc/self/pmc", F_OK));
		/* A probe that was left behind would crash here. */
		dismiss(spawn_stranger(1));
	}
	EXPECT_TRUE(perf_works());
}

/* A hook that lost its function's name would run in every function. */
TEST_F_TIMEOUT(module, the_first_tracking_lease_hooks_all_or_nothing, 3000)
{
	pin(0, 0);
	FOR_EACH_FAULT(faults) {
		int fd = open_device();
		struct pmc_ring *ring;
		struct ask ask;
		long result;

		ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_TRACK);
		ask_instructions(&ask);
		result = FAULTY(faults, ioctl(fd, PMC_IOC_LEASE, &ask.req));
		ASSERT_CLEAR(faults, result);
		if (result) {
			close(fd);
			fd = ask_grant(&ask);
		}
		ring = map_ring(fd, 0, 1);
		ASSERT_NE(NULL, ring);
		ASSERT_EQ(0, map_code());
		ASSERT_LT(0U, ring->head);
		munmap(ring, 2 * 4096UL);
		close(fd);
		ASSERT_EQ(0, unload());
		ASSERT_EQ(0, syscall(SYS_finit_module, self->file, "proc_pid=0",
				     0));
	}
	ASSERT_EQ(0, unload());
}

TEST_HARNESS_MAIN
