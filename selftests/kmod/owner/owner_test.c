// SPDX-License-Identifier: GPL-2.0
/* Taking the PMU from perf and the watchdog, and giving it back. */
#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/modes.h"
#include "lib/perf.h"

FIXTURE(owner)
{
	bool watchdog;
	struct ask ask;
};

MODE_VARIANTS(owner);

FIXTURE_SETUP(owner)
{
	set_mode(variant->serves);
	self->watchdog = watchdog_reads_on();
	ASSERT_TRUE(write_text(WATCHDOG, "1"));
	ask_init(&self->ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions(&self->ask);
}

FIXTURE_TEARDOWN(owner)
{
	set_mode(true);
	write_text(PARAMETER("pause_watchdog"), "Y");
	write_text(WATCHDOG, self->watchdog ? "1" : "0");
}

TEST_F(owner, loaded_and_idle_it_leaves_perf_alone)
{
	int fd = open_device();

	EXPECT_TRUE(perf_works());
	EXPECT_TRUE(watchdog_barks());
	close(fd);
}

TEST_F(owner, from_the_first_lease_to_the_last)
{
	int first = lease_self(), second = lease_self();

	for (int i = 0; i < 2; i++) {
		uint32_t state = query().out_state;

		EXPECT_TRUE(state & PMC_INFO_OWNED);
		EXPECT_EQ(variant->serves, !!(state & PMC_INFO_SERVES_PERF));
		EXPECT_EQ(variant->serves, !(state & PMC_INFO_PAUSED_WATCHDOG));
		EXPECT_EQ(variant->serves, watchdog_reads_on());
		if (variant->serves) {
			EXPECT_TRUE(perf_works());
			EXPECT_TRUE(watchdog_barks());
		} else {
			EXPECT_EQ(-EBUSY, perf_instructions());
		}
		close(i ? second : first);
	}

	EXPECT_FALSE(query().out_state & PMC_INFO_OWNED);
	EXPECT_TRUE(watchdog_reads_on());
	EXPECT_TRUE(watchdog_barks());
	EXPECT_TRUE(perf_works());
}

TEST_F(owner, the_registers_go_back_clean)
{
	bool intel = is_intel();
	uint64_t global_control;
	int fd;

	REQUIRE_RIG();
	pin(0, 0);
	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	global_control = rig_peek_msr(0x38f);

	ask_instructions(&self->ask);
	ask_branches(&self->ask);
	fd = ask_grant(&self->ask);
	rig_add_user_instructions(1ULL
				  << (query().out_types[0].general_width - 1));
	close(fd);

	for (uint32_t i = 0; i < 6; i++) {
		if (!(general_counters() & PMC_GENERAL(i)))
			continue;
		EXPECT_EQ(0U,
			  rig_peek_msr(intel ? 0x186 + i : amd_selector(i)));
		EXPECT_EQ(0U, rig_peek_msr(intel ? 0xc1 + i : amd_counter(i)));
	}
	if (intel) {
		EXPECT_EQ(0U, rig_peek_msr(0x38d));
		EXPECT_EQ(0U, rig_peek_msr(0x38e) & 0x70000000f);
		EXPECT_EQ(global_control, rig_peek_msr(0x38f));
	}
	/* It was off, and we had no business turning it on. */
	EXPECT_FALSE(watchdog_reads_on());
}

TEST_F(owner, perf_that_was_first_keeps_the_pmu)
{
	int perf = perf_instructions();

	ASSERT_LE(0, perf);
	EXPECT_EQ(-EBUSY, ask_try(&self->ask));
	EXPECT_EQ(PMC_REASON_PERF, (int)self->ask.req.out_reason);
	EXPECT_TRUE(watchdog_reads_on());
	EXPECT_TRUE(watchdog_barks());
	EXPECT_TRUE(perf_works());

	close(perf);
	close(ask_grant(&self->ask));
}

TEST_F(owner, pausing_the_watchdog_can_be_forbidden)
{
	ASSERT_TRUE(write_text(PARAMETER("pause_watchdog"), "N"));
	EXPECT_EQ(-EBUSY, ask_try(&self->ask));
	EXPECT_EQ(PMC_REASON_WATCHDOG, (int)self->ask.req.out_reason);
	EXPECT_TRUE(watchdog_reads_on());

	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	close(ask_grant(&self->ask));
}

TEST_F(owner, a_killed_holder_leaves_nothing_behind)
{
	pid_t holder = spawn();
	int fd;

	if (!holder) {
		/* Unprivileged, mapped, and with all of the PMU. */
		become(1000);
		self->ask.req.flags |= PMC_LEASE_WHOLE_PMU;
		MUST(map_page(ask_grant(&self->ask)));
		spin(1000000);
		raise(SIGKILL);
	}
	ASSERT_EQ(128 + SIGKILL, reap(holder));
	EXPECT_EQ(0U, query().out_nr_leases);
	EXPECT_TRUE(watchdog_reads_on());
	EXPECT_TRUE(watchdog_barks());

	fd = lease_instructions(PMC_TARGET_CPUS, 0, PMC_LEASE_WHOLE_PMU);
	EXPECT_EQ(0U, total(fd));
	close(fd);
}

TEST_F(owner, a_watchdog_turned_on_meanwhile_runs_when_it_can)
{
	for (int was_on = 0; was_on < 2; was_on++) {
		uint64_t want;
		int fd;

		ASSERT_TRUE(write_text(WATCHDOG, was_on ? "1" : "0"));
		fd = lease_instructions(PMC_TARGET_THREAD, 0, 0);
		want = count_loop(fd, 3000000);
		ASSERT_TRUE(write_text(WATCHDOG, "1"));
		EXPECT_COUNT(want, count_loop(fd, 3000000));
		EXPECT_EQ(0U, status_of(fd));
		if (variant->serves)
			EXPECT_TRUE(watchdog_barks());
		close(fd);

		EXPECT_TRUE(watchdog_reads_on());
		EXPECT_TRUE(watchdog_barks());
	}
}

TEST_F(owner, a_watchdog_turned_off_meanwhile_stays_off)
{
	static const char *const writes[] = { "0", "10", "01", "010" };

	for (size_t i = 0; i < LENGTH(writes); i++) {
		char value[2] = "";
		int fd;

		ASSERT_TRUE(write_text(WATCHDOG, "1"));
		fd = lease_self();
		for (const char *next = writes[i]; *next; next++) {
			*value = *next;
			ASSERT_TRUE(write_text(WATCHDOG, value));
		}
		EXPECT_FALSE(write_text(WATCHDOG, "2"));
		close(fd);
		EXPECT_EQ(*value, *read_text(WATCHDOG));
	}

	/* That was for one pause only. */
	ASSERT_TRUE(write_text(WATCHDOG, "1"));
	close(lease_self());
	EXPECT_TRUE(watchdog_barks());
}

TEST_F(owner, perf_still_profiles_by_timer)
{
	int fd = lease_self();

	EXPECT_EQ(
		0,
		system("cd /tmp && perf record -q -B -N --no-bpf-event "
		       "--synth=no -F 200 -e cpu-clock -o timer.data -- "
		       "sh -c 'i=0; while [ $i -lt 1000 ]; do i=$((i+1)); done'"
		       " && perf script -i timer.data -F comm,event | "
		       "grep -q 'sh *cpu-clock'"));
	EXPECT_EQ(0U, status_of(fd));
	unlink("/tmp/timer.data");
	close(fd);
}

TEST_HARNESS_MAIN
