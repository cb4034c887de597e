// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel reports a hard lock-up during a lease.  To lock a CPU up, we raise
 * its APIC's task priority above every interrupt, which needs x2APIC.
 *
 * Everyday: skylake --apic x2apic --expect hard.LOCKUP
 * Matrix: zen2 alderlake skylake@5.10 zen4@latest --apic x2apic --expect hard.LOCKUP
 */
#include "lib/shares.h"

#define TASK_PRIORITY 0x808
#define THRESHOLD "/proc/sys/kernel/watchdog_thresh"
#define SOFT_WATCHDOG "/proc/sys/kernel/soft_watchdog"

/* Whether the log has had such a report since the last call. */
static bool is_reported(int log)
{
	bool found = false;
	char line[8192];
	ssize_t got;

	while ((got = read(log, line, sizeof(line) - 1)) > 0) {
		line[got] = '\0';
		found |= !!strstr(line, "hard LOCKUP on cpu 1");
	}
	return found;
}

/*
 * Spends four of the watchdog's periods.  Each is a second, which the rig would
 * take a minute to count, so its counter is wound forward once that has passed.
 */
static void spend_periods(int msrs, uint32_t counter)
{
	uint64_t near_the_end = (1ULL << 48) - 100000;

	for (int i = 0; i < 4; i++) {
		for (double until = seconds() + 1; seconds() < until;)
			spin(100000);
		MUST(pwrite(msrs, &near_the_end, 8, counter) == 8);
		spin(1000000);
	}
}

static void set_priority(int msrs, uint64_t priority)
{
	MUST(pwrite(msrs, &priority, 8, TASK_PRIORITY) == 8);
}

TEST(a_hard_lockup_is_reported)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK), msrs, fd;
	uint32_t counter;

	REQUIRE_RIG();
	ASSERT_TRUE(write_text(SOFT_WATCHDOG, "0"));
	ASSERT_TRUE(write_text(THRESHOLD, "1"));
	ASSERT_TRUE(write_text(WATCHDOG, "1"));
	pin(0, 1);
	msrs = open_msrs(1);
	fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	counter = counter_msr(
		read_perf_lease().watchdog[query().out_nr_types - 1]);

	spend_periods(msrs, counter);
	EXPECT_FALSE(is_reported(log));

	set_priority(msrs, 0xff);
	spend_periods(msrs, counter);
	set_priority(msrs, 0x10);
	AWAIT(is_reported(log));
	EXPECT_EQ(0U, status_of(fd) & PMC_STATUS_INEXACT);

	EXPECT_TRUE(write_text(THRESHOLD, "10"));
	EXPECT_TRUE(write_text(SOFT_WATCHDOG, "1"));
}

TEST_HARNESS_MAIN
