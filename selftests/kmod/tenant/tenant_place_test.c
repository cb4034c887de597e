// SPDX-License-Identifier: GPL-2.0
/*
 * Which counters perf takes and gives up, and what each side is told when the
 * other is in its way.  The watchdog is off, so that every counter is in play.
 *
 * Everyday: skylake zen2
 * Matrix: k10 sapphirerapids zen4@latest skylake@5.10 zen2@6.1 skylake@6.12-rt
 */
#include "lib/shares.h"

/* It holds the lowest general counter. */
FIXTURE(shared)
{
	bool watchdog;
	int lease;
};

FIXTURE_SETUP(shared)
{
	pin(0, 0);
	self->watchdog = watchdog_reads_on();
	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	AWAIT(pmu_is_idle());
	self->lease = lease_counters(general_counter(0));
}

FIXTURE_TEARDOWN(shared)
{
	write_text(PARAMETER("privileged_counters"), "0");
	write_text(WATCHDOG, self->watchdog ? "1" : "0");
}

static unsigned int nr_held(void)
{
	return __builtin_popcountll(perf_holds() & PMC_ALL_GENERAL);
}

static uint64_t highest(void)
{
	return general_counter(nr_general() - 1);
}

static int try_event(struct perf_event_attr attr, int leader)
{
	return open_attr(attr, 0, -1, leader, 0);
}

TEST_F(shared, it_grows_at_each_open_and_shrinks_at_each_close)
{
	int first, second;

	EXPECT_EQ(0U, perf_holds());
	first = must_open(branches_attr(0), 0, -1);
	EXPECT_EQ(highest(), perf_holds());
	second = must_open(branches_attr(0), 0, -1);
	EXPECT_EQ(highest() | highest() >> 1, perf_holds());
	EXPECT_EQ(2U, read_perf_lease().events);

	close(first);
	EXPECT_EQ(highest() >> 1, perf_holds());
	EXPECT_EQ(500000U, perf_million(second));
	close(second);
	EXPECT_EQ(0U, perf_holds());
}

TEST_F(shared, a_fixed_counter_goes_first)
{
	int fd = must_open(instructions_attr(0), 0, -1);

	EXPECT_EQ(is_intel() ? PMC_FIXED(0) : highest(), perf_holds());
	EXPECT_EQ(1000000U, perf_million(fd));
}

TEST_F(shared, events_that_never_meet_share_a_counter)
{
	for (int cpu = 0; cpu < 2; cpu++)
		ioctl(must_open(branches_attr(cpu), -1, cpu),
		      PERF_EVENT_IOC_ENABLE, 0);
	EXPECT_EQ(1U, nr_held());
}

TEST_F(shared, and_take_another_when_they_do)
{
	int on_cpu = must_open(branches_attr(0), -1, 0);
	int on_task = must_open(branches_attr(0), 0, -1);
	struct perf_reading reading;

	EXPECT_EQ(1U, nr_held());
	ioctl(on_cpu, PERF_EVENT_IOC_ENABLE, 0);
	EXPECT_EQ(500000U, perf_million(on_task));
	EXPECT_EQ(2U, nr_held());
	reading = read_event(on_cpu);
	EXPECT_EQ(reading.enabled, reading.running);
	close(on_task);
	EXPECT_EQ(1U, nr_held());
}

TEST_F(shared, what_can_rotate_takes_half_at_most)
{
	int fds[10];

	for (size_t i = 0; i < LENGTH(fds); i++) {
		fds[i] = must_open(branches_attr(0), 0, -1);
		ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
	}
	for (size_t i = 0; i < LENGTH(fds); i++)
		while (!read_event(fds[i]).count)
			spin(100000);
	EXPECT_EQ(nr_general() / 2, nr_held());
}

TEST_F(shared, pinned_events_take_more)
{
	struct perf_event_attr attr = branches_attr(0);
	int fds[8], nr = (int)nr_general() - 1;

	attr.pinned = 1;
	attr.disabled = 0;
	for (int i = 0; i < nr; i++)
		fds[i] = must_open(attr, 0, -1);
	EXPECT_EQ(nr, (int)nr_held());
	spin(1000000);
	for (int i = 0; i < nr; i++)
		EXPECT_LT(500000U, read_event(fds[i]).count);
}

TEST_F(shared, and_do_not_starve_an_event_while_a_counter_is_free)
{
	struct perf_event_attr attr = branches_attr(0);

	attr.pinned = 1;
	attr.disabled = 0;
	for (unsigned int i = 0; i < nr_general() / 2; i++)
		must_open(attr, 0, -1);
	EXPECT_EQ(500000U, perf_million(must_open(branches_attr(0), 0, -1)));
}

/* perf gives a task only what the CPU's events have left, however they rotate. */
TEST_F(shared, nor_do_the_events_of_a_cpu)
{
	struct perf_event_attr attr = branches_attr(0);
	struct perf_reading reading;
	int fds[10], fd;

	attr.disabled = 0;
	for (size_t i = 0; i < LENGTH(fds); i++)
		fds[i] = must_open(attr, -1, 0);
	fd = must_open(attr, 0, -1);
	for (size_t i = 0; i < LENGTH(fds); i++)
		for (uint64_t was = read_event(fds[i]).count;
		     read_event(fds[i]).count == was;)
			spin(100000);
	reading = read_event(fd);
	EXPECT_LT(0U, reading.count);
	EXPECT_EQ(reading.enabled, reading.running);
	EXPECT_EQ(nr_general() / 2 + 1, nr_held());
}

TEST_F(shared, a_group_takes_more_until_it_is_too_large)
{
	int leader = must_open(branches_attr(0), 0, -1);

	for (unsigned int i = 2; i < nr_general(); i++)
		open_member(branches_attr(0), leader);
	EXPECT_EQ(nr_general() - 1, nr_held());
	EXPECT_EQ(-EINVAL, try_event(branches_attr(0), leader));
	EXPECT_EQ(nr_general() - 1, read_perf_lease().events);
	EXPECT_EQ(500000U, perf_million(leader));
}

TEST_F(shared, with_no_counter_free_perf_is_told_that_it_is_busy)
{
	int all = lease_counters(~general_counter(0));

	EXPECT_EQ(-EBUSY, try_event(instructions_attr(0), -1));
	EXPECT_EQ(0U, read_perf_lease().events);
	close(all);
	EXPECT_EQ(1000000U,
		  perf_million(must_open(instructions_attr(0), 0, -1)));
}

TEST_F(shared, a_lease_that_needs_its_counter_is_told_who_has_it)
{
	int fd = must_open(branches_attr(0), -1, 1);
	char comm[PMC_COMM_SIZE], line[64];
	struct ask ask;

	ask_counters(&ask, highest() | highest() >> 1);
	EXPECT_EQ(-EBUSY, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_PERF, (int)ask.req.out_reason);
	EXPECT_EQ(1U, ask.req.out_index);
	EXPECT_EQ(0U, ask.req.out_holder.id);
	EXPECT_EQ(highest(), ask.req.out_holder.counters[0]);
	EXPECT_EQ(getpid(), (pid_t)ask.req.out_holder.pid);
	prctl(PR_GET_NAME, comm);
	EXPECT_STREQ(comm, ask.req.out_holder.comm);
	snprintf(line, sizeof(line), "\nperf pid=%d comm=%s\n", getpid(), comm);
	EXPECT_NE(NULL, strstr(read_text("/proc/pmc"), line));

	close(self->lease);
	ask_counters(&ask, general_counter(0));
	ask.req.flags |= PMC_LEASE_WHOLE_PMU;
	EXPECT_EQ(-EBUSY, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_PERF, (int)ask.req.out_reason);
	close(fd);
	EXPECT_LE(0, ask_try(&ask));
}

TEST_F(shared, privileged_counters_bind_perf_too)
{
	int paranoid = set_paranoid(2);
	pid_t pid;

	ASSERT_TRUE(write_text(PARAMETER("privileged_counters"), "1"));
	must_open(branches_attr(0), 0, -1);
	pid = spawn();
	if (!pid) {
		int fd;

		become(1000);
		fd = must_open(branches_attr(0), 0, -1);
		MUST(perf_holds() == (highest() | highest() >> 1));
		MUST(perf_million(fd) == 500000);
		_exit(0);
	}
	EXPECT_EQ(0, reap(pid));

	ASSERT_TRUE(write_text(PARAMETER("privileged_counters"), "32"));
	pid = spawn();
	if (!pid) {
		become(1000);
		_exit(-try_event(branches_attr(0), -1));
	}
	EXPECT_EQ(EACCES, reap(pid));
	set_paranoid(paranoid);
}

TEST_F(shared, what_needs_more_than_a_counter_is_not_served)
{
	struct perf_event_attr sampled = instructions_attr(0), attr;

	sampled.sample_period = 100000;
	attr = sampled;
	attr.precise_ip = 1;
	EXPECT_EQ(-EOPNOTSUPP, try_event(attr, -1));

	attr = sampled;
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	EXPECT_EQ(-EOPNOTSUPP, try_event(attr, -1));

	attr = sampled;
	attr.exclude_host = 1;
	EXPECT_EQ(-EOPNOTSUPP, try_event(attr, -1));

	/* The vector registers, which only a precise sample has. */
	attr = sampled;
	attr.sample_type = PERF_SAMPLE_REGS_INTR;
	attr.sample_regs_intr = 3ULL << 32;
	EXPECT_EQ(-EINVAL, try_event(attr, -1));

	/* AnyThread; then a field of PERF_METRICS, or an event that is not a core's own. */
	attr = user_attr(0, PERF_TYPE_RAW, 1 << 21 | 0xc0);
	EXPECT_EQ(-EOPNOTSUPP, try_event(attr, -1));
	attr.config = is_intel() ? 0x8000 : 0xf000000ff;
	EXPECT_EQ(-EOPNOTSUPP, try_event(attr, -1));

	attr = user_attr(0, PERF_TYPE_HARDWARE, PERF_COUNT_HW_MAX);
	EXPECT_EQ(-EINVAL, try_event(attr, -1));
	attr = user_attr(0, PERF_TYPE_HW_CACHE, 0xffff00);
	EXPECT_EQ(-EINVAL, try_event(attr, -1));
	EXPECT_EQ(0U, read_perf_lease().events);
}

/* libpfm4 sets them, but the attributes decide. */
TEST_F(shared, the_modes_in_a_raw_event_are_ignored)
{
	int fd = must_open(user_attr(0, PERF_TYPE_RAW, 0x5300c0), 0, -1);

	EXPECT_EQ(1000000U, perf_million(fd));
	EXPECT_GT(100U, perf_loop(fd, 2));
}

TEST_F(shared, a_lease_can_leave_room)
{
	unsigned int free = nr_general() - 1;
	struct ask ask;

	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_LEAVE_ROOM);
	for (unsigned int i = 0; i < free; i++)
		ask_branches(&ask);
	EXPECT_EQ(-ENOSPC, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_ROOM, (int)ask.req.out_reason);
	EXPECT_EQ(free - 1, ask.req.out_index);

	/* A counter that perf holds already is room enough. */
	must_open(branches_attr(0), 0, -1);
	ask_branches(&ask);
	EXPECT_EQ(-EBUSY, ask_try(&ask));
	ask.req.nr_events -= 2;
	EXPECT_LE(0, ask_try(&ask));
}

TEST_F(shared, even_if_its_events_prefer_the_same_counters_in_turn)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_LEAVE_ROOM);
	for (unsigned int i = 1; i < nr_general(); i++)
		ask_instructions_on(&ask, general_counter(i) | highest())->set =
			i - 1;
	ask_grant(&ask);
	EXPECT_EQ(500000U, perf_million(must_open(branches_attr(0), 0, -1)));
}

TEST_HARNESS_MAIN
