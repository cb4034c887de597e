// SPDX-License-Identifier: GPL-2.0
/*
 * The NMI watchdog runs on beside leases, and makes way only when it has to.
 *
 * Everyday: skylake zen2
 * Matrix: all nehalem
 * Matrix: skylake@5.10 zen2@5.10 skylake@6.1 zen2@6.12-rt skylake@latest zen4@latest
 */
#include "lib/shares.h"

FIXTURE(watchdog)
{
	bool was_on;
};

FIXTURE_SETUP(watchdog)
{
	REQUIRE_RIG();
	pin(0, 0);
	self->was_on = watchdog_reads_on();
	AWAIT(pmu_is_idle());
	ASSERT_TRUE(write_text(WATCHDOG, "1"));
}

FIXTURE_TEARDOWN(watchdog)
{
	write_text(PARAMETER("pause_watchdog"), "Y");
	write_text(WATCHDOG, self->was_on ? "1" : "0");
}

static bool is_paused(void)
{
	return query().out_state & PMC_INFO_PAUSED_WATCHDOG;
}

/* The highest general counter that every type of core has. */
static uint64_t last_common(void)
{
	struct pmc_info info = query();
	uint64_t common = general_counters();

	for (unsigned int t = 0; t < info.out_nr_types; t++)
		common &= info.out_types[t].counters;
	return 1ULL << (63 - __builtin_clzll(common));
}

TEST_F(watchdog, runs_on_every_cpu_during_a_lease)
{
	int fd = lease_instructions(PMC_TARGET_THREAD, 0, 0);
	uint64_t count = count_loop(fd, 1000000);

	EXPECT_TRUE(watchdog_reads_on());
	EXPECT_FALSE(is_paused());
	EXPECT_EQ(watchdogs_favourite(), watchdog_has());
	EXPECT_TRUE(served_watchdog_barks(0));
	EXPECT_TRUE(served_watchdog_barks(1));
	EXPECT_EQ(count, count_loop(fd, 1000000));
	EXPECT_EQ(0U, status_of(fd));
}

/* The other tests wind its counter forward. */
TEST_F(watchdog, counts_towards_its_period_by_itself)
{
	uint64_t before, gain;
	uint32_t msr;

	lease_self();
	msr = counter_msr(watchdog_has());
	before = rig_peek_msr(msr);
	spin(1000000);
	gain = rig_peek_msr(msr) - before;
	EXPECT_LE(1000000U, gain);
	EXPECT_NE(0U, before >> (query().out_types[0].general_width - 1));
}

TEST_F(watchdog, moves_for_a_lease_and_back)
{
	int fd;

	lease_counters(general_counter(0));
	fd = lease_counters(watchdogs_favourite());
	EXPECT_EQ(is_intel() ? PMC_FIXED(1) : watchdogs_favourite() >> 1,
		  watchdog_has());
	EXPECT_TRUE(served_watchdog_barks(1));
	EXPECT_TRUE(served_watchdog_barks(0));
	EXPECT_EQ(0U, status_of(fd));
	close(fd);
	EXPECT_EQ(watchdogs_favourite(), watchdog_has());
	EXPECT_TRUE(served_watchdog_barks(0));
	EXPECT_TRUE(watchdog_reads_on());
}

TEST_F(watchdog, stays_while_a_lease_can_go_elsewhere)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, general_counter(0) | watchdogs_favourite());
	ask_grant(&ask);
	EXPECT_EQ(general_counter(0), ask.req.out_holder.counters[0]);
	EXPECT_EQ(watchdogs_favourite(), watchdog_has());
}

TEST_F(watchdog, pauses_for_a_lease_of_every_counter_and_resumes)
{
	int fd, other = lease_counters(general_counter(0));
	uint64_t count;

	fd = lease_counters(~general_counter(0));
	EXPECT_TRUE(is_paused());
	EXPECT_EQ(0U, watchdog_has());
	call(fd, PMC_IOC_STOP, NULL);
	count = count_loop(fd, 2);
	AWAIT(!watchdog_reads_on());
	EXPECT_EQ(count + 1000000, count_loop(fd, 1000002));

	close(fd);
	EXPECT_FALSE(is_paused());
	AWAIT(watchdog_reads_on());
	EXPECT_TRUE(served_watchdog_barks(0));
	close(other);
	EXPECT_TRUE(pmu_is_idle());
	EXPECT_TRUE(watchdog_barks());
}

TEST_F(watchdog, unless_it_is_turned_off_meanwhile)
{
	int fd, other = lease_counters(general_counter(0));

	fd = lease_counters(~general_counter(0));
	AWAIT(!watchdog_reads_on());
	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	EXPECT_FALSE(is_paused());
	close(fd);
	close(other);
	EXPECT_FALSE(watchdog_reads_on());
}

TEST_F(watchdog, or_pausing_is_forbidden)
{
	struct ask ask;

	lease_counters(general_counter(0));
	ASSERT_TRUE(write_text(PARAMETER("pause_watchdog"), "N"));
	ask_counters(&ask, ~general_counter(0));
	EXPECT_EQ(-EBUSY, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_WATCHDOG, (int)ask.req.out_reason);
	EXPECT_TRUE(served_watchdog_barks(0));
}

TEST_F(watchdog, makes_way_for_perf_only_if_nothing_else_is_left)
{
	uint64_t last = last_common();
	int fd, spare;

	spare = lease_counters(general_counter(0));
	lease_counters(~(last | general_counter(0)));
	EXPECT_EQ(last, watchdog_has());
	fd = must_open(branches_attr(0), 0, -1);
	EXPECT_TRUE(is_paused());
	EXPECT_EQ(500000U, perf_million(fd));
	AWAIT(!watchdog_reads_on());

	close(spare);
	AWAIT(watchdog_reads_on());
	EXPECT_EQ(general_counter(0), watchdog_has());

	/* This one can take turns with the first. */
	must_open(branches_attr(0), 0, -1);
	EXPECT_EQ(last, perf_holds());
	EXPECT_TRUE(served_watchdog_barks(0));
}

TEST_F(watchdog, and_never_stops_for_an_unprivileged_event)
{
	int paranoid = set_paranoid(2);
	pid_t pid;

	lease_counters(~last_common());
	pid = spawn();
	if (!pid) {
		become(1000);
		_exit(-open_attr(branches_attr(0), 0, -1, -1, 0));
	}
	EXPECT_EQ(EBUSY, reap(pid));
	set_paranoid(paranoid);
	EXPECT_TRUE(served_watchdog_barks(0));
}

/* It has no events then, as in the moment that it is reconfigured. */
TEST_F(watchdog, keeps_its_counter_while_its_threshold_is_0)
{
	uint64_t last = last_common();

	lease_counters(~(last | last >> 1));
	ASSERT_TRUE(write_text("/proc/sys/kernel/watchdog_thresh", "0"));
	must_open(branches_attr(0), 0, -1);
	must_open(branches_attr(0), 0, -1);
	ASSERT_TRUE(write_text("/proc/sys/kernel/watchdog_thresh", "10"));
	EXPECT_EQ(last, watchdog_has());
}

TEST_F(watchdog, can_be_switched_during_a_lease)
{
	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	lease_self();
	EXPECT_EQ(0U, watchdog_has());
	ASSERT_TRUE(write_text(WATCHDOG, "1"));
	EXPECT_TRUE(served_watchdog_barks(0));
	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	EXPECT_EQ(0U, watchdog_has());
}

TEST_F(watchdog, keeps_its_counter_from_a_lease_that_leaves_room)
{
	struct ask ask;

	ask_counters(&ask, watchdogs_favourite());
	ask.req.flags |= PMC_LEASE_LEAVE_ROOM | PMC_LEASE_DRY_RUN;
	EXPECT_EQ(-ENOSPC, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_ROOM, (int)ask.req.out_reason);
	ask.req.flags &= ~PMC_LEASE_DRY_RUN;
	EXPECT_EQ(-ENOSPC, ask_try(&ask));

	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	EXPECT_LE(0, ask_try(&ask));
}

TEST_HARNESS_MAIN
