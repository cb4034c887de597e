// SPDX-License-Identifier: GPL-2.0
/*
 * perf's events through the end of the last lease, unloading, hotplug and suspend.
 *
 * Everyday: skylake zen2
 * Matrix: alderlake zen4 skylake@5.10 zen2@6.1 skylake@6.12-rt zen2@latest
 */
#include "lib/module.h"
#include "lib/shares.h"
#include "lib/suspend.h"

FIXTURE(served)
{
	bool watchdog;
	gid_t group;
	int lease;
};

FIXTURE_SETUP(served)
{
	struct stat device;

	REQUIRE_RIG();
	pin(0, 0);
	ASSERT_EQ(0, stat(PMC_DEVICE, &device));
	self->group = device.st_gid;
	self->watchdog = watchdog_reads_on();
	AWAIT(pmu_is_idle());
	ASSERT_TRUE(write_text(WATCHDOG, "1"));
	self->lease = lease_counters(general_counter(0));
}

FIXTURE_TEARDOWN(served)
{
	write_text(CPU1_ONLINE, "1");
	write_text(PARAMETER("serve_perf"), "Y");
	write_text(WATCHDOG, self->watchdog ? "1" : "0");
}

/* Only the kernel's own driver offers rdpmc. */
static bool perf_is_native(void)
{
	int fd = must_open(instructions_attr(0), 0, -1);
	struct perf_event_mmap_page *page = map_perf_ring(fd);
	bool native = page->cap_user_rdpmc;

	munmap(page, PERF_RING_BYTES);
	close(fd);
	return native;
}

TEST_F(served, an_event_outlives_the_last_lease_and_then_the_pmu_goes_back)
{
	int fd = must_open(branches_attr(0), 0, -1);

	close(self->lease);
	EXPECT_TRUE(read_perf_lease().serving);
	EXPECT_EQ(-EWOULDBLOCK, unload());
	EXPECT_EQ(500000U, perf_million(fd));
	EXPECT_TRUE(served_watchdog_barks(0));

	/* A lease need not wait for that. */
	close(lease_self());
	EXPECT_FALSE(perf_is_native());

	close(fd);
	AWAIT(pmu_is_idle() && watchdog_reads_on());
	EXPECT_TRUE(perf_is_native());
	EXPECT_TRUE(perf_works());
	EXPECT_TRUE(watchdog_barks());
}

TEST_F(served, no_open_fails_while_the_pmu_goes_back)
{
	for (int round = 0; round < 5; round++) {
		pid_t pid = spawn();

		if (!pid) {
			close(self->lease);
			pin(0, 1);
			while (!perf_is_native())
				usleep(1000 * round);
			_exit(0);
		}
		close(self->lease);
		ASSERT_EQ(0, reap(pid));
		self->lease = lease_self();
	}
}

TEST_F(served, the_module_unloads_as_soon_as_the_last_lease_is_closed)
{
	close(must_open(branches_attr(0), 0, -1));
	close(self->lease);
	ASSERT_EQ(0, unload());
	EXPECT_TRUE(perf_works());
	EXPECT_TRUE(watchdog_barks());
	ASSERT_TRUE(load("", self->group));
}

TEST_F(served, the_parameter_takes_effect_at_the_next_first_lease)
{
	ASSERT_TRUE(write_text(PARAMETER("serve_perf"), "N"));
	EXPECT_NE(0U, query().out_state & PMC_INFO_SERVES_PERF);
	EXPECT_TRUE(perf_works());
	close(self->lease);
	EXPECT_EQ(0U, query().out_state & PMC_INFO_SERVES_PERF);

	lease_self();
	EXPECT_EQ(-EBUSY, perf_instructions());
	EXPECT_FALSE(watchdog_reads_on());
}

/* A task's event on each kind of core: the one for CPU 1 is returned. */
static int event_of_cpu1(void)
{
	return must_open(branches_attr(1), 0, -1);
}

TEST_F(served, events_and_the_watchdog_work_on_a_cpu_that_returns)
{
	int on_task = event_of_cpu1(), on_cpu;

	on_cpu = must_open(branches_attr(1), -1, 1);
	pin(0, 1);
	EXPECT_LE(500000U, perf_loop(on_cpu, 1000000));
	ioctl(on_cpu, PERF_EVENT_IOC_ENABLE, 0);
	pin(0, 0);
	ASSERT_TRUE(write_text(CPU1_ONLINE, "0"));
	EXPECT_LE(500000U, read_event(on_cpu).count);
	EXPECT_GT(1ULL << 30, read_event(on_cpu).count);
	close(on_cpu);

	ASSERT_TRUE(write_text(CPU1_ONLINE, "1"));
	EXPECT_TRUE(served_watchdog_barks(1));
	EXPECT_EQ(500000U, perf_million(on_task));
	EXPECT_EQ(0U, status_of(self->lease));
}

TEST_F(served, and_on_one_that_the_module_has_never_seen)
{
	if (query().out_nr_types > 1)
		SKIP(return, "CPU 1 is the only one of its kind");
	close(self->lease);
	ASSERT_TRUE(write_text(CPU1_ONLINE, "0"));
	ASSERT_EQ(0, unload());
	ASSERT_TRUE(load("", self->group));

	lease_self();
	ASSERT_TRUE(write_text(CPU1_ONLINE, "1"));
	EXPECT_TRUE(served_watchdog_barks(1));
	EXPECT_EQ(500000U, perf_million(event_of_cpu1()));
}

TEST_F(served, a_suspend_loses_no_count)
{
	int fd = must_open(instructions_attr(0), -1, 0);
	uint64_t count, truth;

	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	truth = rig_user_instructions();
	count = read_event(fd).count;
	spin(1000000);
	ASSERT_TRUE(suspend());
	spin(1000000);
	count = read_event(fd).count - count;
	truth = rig_user_instructions() - truth;
	EXPECT_GE(truth, count);
	EXPECT_LT(truth - 1000, count);
	EXPECT_TRUE(served_watchdog_barks(0));
	EXPECT_TRUE(served_watchdog_barks(1));
}

TEST_HARNESS_MAIN
