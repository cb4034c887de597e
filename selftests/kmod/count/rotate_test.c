// SPDX-License-Identifier: GPL-2.0
/* Event sets that take turns, and events that count in all of them. */
#include <sys/param.h>

#include "lib/harness.h"
#include "lib/lease.h"

#define SETS 4
#define EVERY SETS /* the index of the event that is in every set */
#define SLICE_US 1000

struct spread_record {
	struct pmc_row row;
	struct pmc_value values[SETS + 1];
	struct pmc_spread spreads[SETS + 1];
};

/* The sets share one counter, so their counts add up to the whole. */
static int lease_sets(uint32_t target, pid_t pid, uint32_t flags, uint32_t mode)
{
	struct ask ask;

	ask_init(&ask, target, pid, flags);
	if (flags & PMC_LEASE_ROTATE)
		ask.req.slice_us = SLICE_US;
	if (target == PMC_TARGET_CPUS)
		ask_cpus(&ask, 1);
	for (uint32_t set = 0; set < SETS; set++)
		ask_instructions_on(&ask, general_counter(0))->set = set;
	ask_instructions(&ask)->set = PMC_SET_EVERY;
	ask.events[EVERY].flags = mode;
	return ask_grant(&ask);
}

static int lease_rotating(uint32_t target, uint32_t flags)
{
	return lease_sets(target, 0, PMC_LEASE_ROTATE | PMC_LEASE_START | flags,
			  PMC_EVENT_USER);
}

static struct spread_record read_spreads_of(int fd, uint32_t scope)
{
	struct spread_record record;
	struct pmc_read_request req = read_request(scope, &record,
						   sizeof(record));

	req.spread_size = sizeof(struct pmc_spread);
	MUST(!call(fd, PMC_IOC_READ, &req));
	return record;
}

static struct spread_record read_spreads(int fd)
{
	return read_spreads_of(fd, PMC_READ_TOTAL);
}

/* On a starved guest, whole turns can pass in the kernel. */
static bool has_had_turns(int fd, uint64_t turns)
{
	struct spread_record record = read_spreads(fd);

	for (int set = 0; set < SETS; set++)
		if (!record.values[set].count)
			return false;
	return record.spreads[SETS - 1].slices >= turns;
}

static void run_for_turns(int fd, uint64_t turns, void (*work)(void))
{
	while (!has_had_turns(fd, turns))
		work();
}

static void busy(void)
{
	spin(1000000);
}

static void expect_whole(struct __test_metadata *_metadata, int fd)
{
	struct spread_record record;
	uint64_t count = 0, time = 0;

	ASSERT_EQ(0, call(fd, PMC_IOC_STOP, NULL));
	record = read_spreads(fd);
	for (int set = 0; set < SETS; set++) {
		EXPECT_LT(0U, record.values[set].count);
		EXPECT_EQ(record.row.time_enabled,
			  record.spreads[set].time_eligible);
		count += record.values[set].count;
		time += record.values[set].time_running;
	}
	EXPECT_COUNT(record.values[EVERY].count, count);
	EXPECT_EQ(record.row.time_enabled, time);
	EXPECT_EQ(record.row.time_enabled, record.values[EVERY].time_running);
	EXPECT_EQ(0U, record.spreads[EVERY].slices);
	EXPECT_EQ(0U, record.row.status);
}

static void wander(void)
{
	static int cpu;

	pin(0, cpu ^= 1);
	busy();
}

TEST(turns_are_fair_and_lose_nothing)
{
	pid_t stranger = spawn_stranger(0);
	int fd = lease_rotating(PMC_TARGET_THREAD, 0);
	struct spread_record record;

	run_for_turns(fd, 20, wander);
	expect_whole(_metadata, fd);
	record = read_spreads(fd);
	for (int set = 1; set < SETS; set++) {
		EXPECT_LE(record.spreads[0].slices,
			  record.spreads[set].slices + 1);
		EXPECT_GE(record.spreads[0].slices + 1,
			  record.spreads[set].slices);
	}
	dismiss(stranger);
}

TEST(a_cpu_rotates_too)
{
	int fd;

	pin(0, 0);
	fd = lease_rotating(PMC_TARGET_CPUS, 0);
	run_for_turns(fd, 10, busy);
	expect_whole(_metadata, fd);
}

static void doze(void)
{
	usleep(300);
}

TEST(short_bursts_rotate_by_running_time)
{
	int fd = lease_rotating(PMC_TARGET_THREAD, 0);
	struct spread_record record;
	uint64_t turns = 0;

	run_for_turns(fd, 3, doze);
	usleep(100000);
	expect_whole(_metadata, fd);
	record = read_spreads(fd);
	for (int set = 0; set < SETS; set++)
		turns += record.spreads[set].slices;
	/* A turn can end late, but the grid lets none come early. */
	EXPECT_LE(turns, record.row.time_enabled / 1000 / SLICE_US + 1);
}

TEST(moments_are_those_of_the_turns)
{
	int fd = lease_rotating(PMC_TARGET_THREAD, 0);
	struct spread_record record;

	run_for_turns(fd, 10, busy);
	/* Each set is to have counted in two turns. */
	for (int set = 0; set < SETS; set++) {
		record = read_spreads(fd);
		while (read_spreads(fd).spreads[set].slices <=
		       record.spreads[set].slices + 1)
			busy();
		record = read_spreads(fd);
		while (read_spreads(fd).values[set].count ==
		       record.values[set].count)
			busy();
	}
	ASSERT_EQ(0, call(fd, PMC_IOC_RELEASE, NULL));
	record = read_spreads(fd);
	for (int set = 0; set < SETS; set++) {
		const struct pmc_spread *spread = &record.spreads[set];
		double c = (double)record.values[set].count;
		double t = (double)record.values[set].time_running;
		double n = (double)spread->slices, cc = (double)spread->cc[0];
		double ct = (double)spread->ct[0], tt = (double)spread->tt[0];

		/* Between equal turns and a single one; jitter rules out the first. */
		EXPECT_TRUE(c * c / n < cc && cc < c * c);
		EXPECT_TRUE(t * t / n < tt && tt < t * t);
		EXPECT_TRUE(0 < ct && ct * ct <= cc * tt);
		EXPECT_EQ(0U, spread->cc[1] | spread->ct[1] | spread->tt[1]);
	}
}

TEST(short_lived_tasks_begin_with_any_set)
{
	struct spread_record all, own;
	struct ask ask;
	uint64_t turns = 0;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0,
		 PMC_LEASE_ROTATE | PMC_LEASE_START | PMC_LEASE_INHERIT);
	ask.req.slice_us = PMC_MAX_SLICE_US;
	for (uint32_t set = 0; set < SETS; set++)
		ask_instructions_on(&ask, general_counter(0))->set = set;
	ask_instructions(&ask)->set = PMC_SET_EVERY;
	fd = ask_grant(&ask);

	/* A set is missed by chance once in 10^7 runs. */
	for (int i = 0; i < 60; i++) {
		pid_t pid = fork();

		if (!pid)
			_exit(0);
		ASSERT_EQ(0, reap(pid));
	}
	expect_whole(_metadata, fd);
	ASSERT_EQ(0, call(fd, PMC_IOC_RELEASE, NULL));
	all = read_spreads(fd);
	/* All that forking can take the parent more than one turn. */
	own = read_spreads_of(fd, PMC_READ_THREAD);
	for (int set = 0; set < SETS; set++)
		turns += all.spreads[set].slices - own.spreads[set].slices;
	EXPECT_EQ(60U, turns);
}

TEST(the_page_follows_the_turns)
{
	int fd = lease_rotating(PMC_TARGET_THREAD, 0);
	const volatile struct pmc_page *page = map_page(fd);
	uint64_t last[SETS + 1] = {};

	ASSERT_NE(NULL, page);
	while (!has_had_turns(fd, 10)) {
		for (int i = 0; i < 5000; i++) {
			uint64_t count = page_count(page, i % (SETS + 1));

			ASSERT_LE(last[i % (SETS + 1)], count);
			last[i % (SETS + 1)] = count;
		}
	}
	expect_whole(_metadata, fd);
	for (int i = 0; i <= SETS; i++)
		EXPECT_EQ(read_spreads(fd).values[i].count,
			  page_count(page, i));
}

TEST(rotation_survives_its_cpu_going_offline)
{
	int fd = lease_rotating(PMC_TARGET_THREAD, 0);

	pin(0, 1);
	run_for_turns(fd, 2, busy);
	ASSERT_TRUE(write_text(CPU1_ONLINE, "0"));
	ASSERT_TRUE(write_text(CPU1_ONLINE, "1"));
	pin(0, 1);
	run_for_turns(fd, read_spreads(fd).spreads[0].slices + 3, busy);
	expect_whole(_metadata, fd);
}

#define CHANGES 1000

struct lead {
	int64_t least, most;
};

/* How far @witness is ahead. Reads take time, so it lies between two of them. */
static struct lead lead_over(int fd, int witness)
{
	struct lead lead = { INT64_MIN, INT64_MAX };

	for (int i = 0; i < 30; i++) {
		uint64_t before = total(witness);
		uint64_t own = read_spreads(fd).values[EVERY].count;
		uint64_t after = total(witness);

		lead.least = MAX(lead.least, (int64_t)(before - own));
		lead.most = MIN(lead.most, (int64_t)(after - own));
	}
	return lead;
}

TEST(an_event_of_every_set_runs_on_while_sets_change)
{
	struct pmc_select_request select = { .size = sizeof(select) };
	struct lead before, after;
	struct ask ask;
	int fd, witness;

	REQUIRE_RIG();
	if (!strcmp(getenv("RIG_CPU") ?: "", "nehalem"))
		SKIP(return, "its erratum stops the counters at each change");
	pin(0, 0);
	fd = lease_sets(PMC_TARGET_CPUS, 0, PMC_LEASE_START, PMC_EVENT_KERNEL);
	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_cpus(&ask, 1);
	ask_instructions(&ask)->flags = PMC_EVENT_KERNEL;
	witness = ask_grant(&ask);

	before = lead_over(fd, witness);
	for (int i = 0; i < CHANGES; i++) {
		select.set = i % SETS;
		ASSERT_EQ(0, call(fd, PMC_IOC_SELECT, &select));
	}
	after = lead_over(fd, witness);
	TH_LOG("the lead grew by %ld to %ld", after.least - before.most,
	       after.most - before.least);

	/* A stop at each change would lose over 100 every time. */
	EXPECT_GT(2 * CHANGES, after.least - before.most);
	EXPECT_GT(2 * CHANGES, before.least - after.most);
}

TEST(bad_requests_are_refused)
{
	struct pmc_select_request select = { .size = sizeof(select) };
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions(&ask);
	ask.req.slice_us = SLICE_US;
	EXPECT_EQ(-EINVAL, ask_try(&ask));
	ask.req.flags = PMC_LEASE_ROTATE;
	ask.req.slice_us = PMC_MIN_SLICE_US - 1;
	EXPECT_EQ(-EINVAL, ask_try(&ask));
	ask.req.slice_us = PMC_MAX_SLICE_US + 1;
	EXPECT_EQ(-EINVAL, ask_try(&ask));
	EXPECT_EQ(-EINVAL, call(lease_rotating(PMC_TARGET_THREAD, 0),
				PMC_IOC_SELECT, &select));
}

TEST_HARNESS_MAIN
