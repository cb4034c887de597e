// SPDX-License-Identifier: GPL-2.0
/*
 * perf's events count a KVM guest or leave it out, as they ask; leases leave it out.
 *
 * Everyday: zen2 --svm
 * Matrix: k10 zen4 zen2@5.10 zen4@6.1 zen4@latest --svm
 */
#include "lib/kvm.h"
#include "lib/shares.h"

#define LONG_RUN 4000000U
#define PERIOD 100000U

FIXTURE(vm)
{
	struct guest guest;
	int lease;
};

FIXTURE_SETUP(vm)
{
	if (!rig_present() || is_intel())
		SKIP(return, "needs an AMD model of the rig, with --svm");
	pin(0, 0);
	kvm_load("");
	guest_create(&self->guest);
	AWAIT(pmu_is_idle());
	self->lease = lease_self();
}

FIXTURE_TEARDOWN(vm)
{
}

static __attribute__((noinline)) uint64_t count_guest(int fd,
						      struct guest *guest,
						      uint32_t length)
{
	uint64_t before = read_event(fd).count;

	steady_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	guest_run(guest, length);
	steady_ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	return read_event(fd).count - before;
}

TEST_F(vm, exclude_guest_decides)
{
	for (int exclude = 0; exclude < 2; exclude++) {
		struct perf_event_attr attr = instructions_attr(0);
		int fd;

		attr.exclude_guest = exclude;
		fd = must_open(attr, 0, -1);
		EXPECT_EQ(count_guest(fd, &self->guest, 2) +
				  (exclude ? 0 : LONG_RUN),
			  count_guest(fd, &self->guest, LONG_RUN + 2));
		close(fd);
	}
	EXPECT_GT(LONG_RUN / 10, total(self->lease));
	EXPECT_EQ(0U, status_of(self->lease));
}

TEST_F(vm, a_sampled_event_runs_on_through_the_guest)
{
	struct perf_event_attr attr = instructions_attr(0);
	struct sample_limits limits = release_brake();
	struct perf_event_mmap_page *ring;
	uint64_t count;
	int fd;

	attr.sample_period = PERIOD;
	attr.sample_type = SAMPLED;
	fd = must_open(attr, 0, -1);
	ring = map_perf_ring(fd);
	count = count_guest(fd, &self->guest, LONG_RUN + PERIOD / 2);
	set_sample_limits(limits.rate, limits.percent);

	EXPECT_EQ(LONG_RUN / PERIOD, count / PERIOD);
	EXPECT_EQ(LONG_RUN / PERIOD, nr_records(ring, PERF_RECORD_SAMPLE));
	EXPECT_GT(LONG_RUN / 10, total(self->lease));
	EXPECT_EQ(0U, status_of(self->lease));
}

TEST_HARNESS_MAIN
