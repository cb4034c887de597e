// SPDX-License-Identifier: GPL-2.0
/*
 * Counters that coast when a task goes, and are handed over within a lease: what
 * that spares a switch, and that it costs no count and disturbs no stranger.
 *
 * Everyday: skylake zen2
 * Everyday: skylake --width 21
 * Matrix: all nehalem skylake@5.10 zen2@6.1 skylake@6.12-rt zen4@latest
 */
#include "lib/modes.h"
#include "lib/perf.h"
#include "lib/relay.h"
#include "lib/ring.h"
#include "lib/shares.h"

#define TURNS 300UL
#define SETS 3
#define SLICE_NS 20000000ULL
#define PERIOD 100003UL

static int lease_family(uint32_t flags)
{
	return lease_instructions(PMC_TARGET_THREAD, 0,
				  PMC_LEASE_INHERIT | flags);
}

static struct one_event_row row_of(int fd, pid_t tid)
{
	struct one_event_row *row = find_row(read_rows(fd), tid);

	MUST(row);
	return *row;
}

FIXTURE(relay){};

FIXTURE_SETUP(relay)
{
	REQUIRE_RIG();
}

FIXTURE_TEARDOWN(relay)
{
}

TEST_F(relay, a_switch_to_a_stranger_writes_nothing)
{
	relay_begin();
	lease_self();
	EXPECT_EQ(0U, relay_usual(rig_msr_writes));
}

TEST_F(relay, within_a_lease_it_reads_each_counter_once)
{
	lease_family(PMC_LEASE_START);
	relay_begin();
	EXPECT_EQ(0U, relay_usual(rig_msr_writes));
	EXPECT_EQ(2U, relay_usual(rig_rdpmcs));

	lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	EXPECT_EQ(0U, relay_usual(rig_msr_writes));
	EXPECT_EQ(4U, relay_usual(rig_rdpmcs));
}

TEST_F(relay, perfs_own_switch_within_a_family_writes_nothing_either)
{
	struct perf_event_attr attr = instructions_attr(RELAY_CPU);

	lease_instructions(PMC_TARGET_THREAD, getppid(), PMC_LEASE_START);
	attr.inherit = 1;
	open_running(attr, 0, -1);
	relay_begin();
	EXPECT_EQ(0U, relay_usual(rig_msr_writes));
}

/* The least that the kernel does in a round trip with a new partner. */
static uint64_t cheapest_round_trip(void)
{
	struct relay *relay = relay_begin();
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 200; i++) {
		uint64_t cost = rig_kernel_instructions();

		sched_yield();
		cost = rig_kernel_instructions() - cost;
		least = cost < least ? cost : least;
	}
	dismiss(relay->pid);
	return least;
}

/* As when stat starts a command.  A probe on switches would add over 40. */
TEST_F(relay, leasing_a_child_that_has_yet_to_run_slows_no_other_switch)
{
	uint64_t before;
	pid_t child;

	lease_instructions(PMC_TARGET_THREAD, getppid(), PMC_LEASE_START);
	/* An earlier test's probe lingers for 5 s. */
	sleep(6);
	before = cheapest_round_trip();
	child = spawn();
	while (!child)
		pause();
	lease_instructions(PMC_TARGET_THREAD, child, PMC_LEASE_START);
	EXPECT_GE(before + 20, cheapest_round_trip());
}

/* What each of the two gains in TURNS turns, less its loops. */
struct overheads {
	uint64_t own, partners;
};

static __attribute__((noinline)) struct overheads run_counted(
	int fd, struct relay *relay, unsigned long own, unsigned long partners)
{
	uint64_t mine = row_of(fd, getpid()).value.count;
	uint64_t theirs = row_of(fd, relay->pid).value.count;

	relay->length = partners;
	ioctl(fd, PMC_IOC_START, 0);
	relay_run(TURNS, own);
	ioctl(fd, PMC_IOC_STOP, 0);
	return (struct overheads){
		row_of(fd, getpid()).value.count - mine - TURNS * own,
		row_of(fd, relay->pid).value.count - theirs - TURNS * partners,
	};
}

static void expect_exact(struct __test_metadata *_metadata, int fd,
			 struct relay *relay)
{
	struct overheads want, got;

	run_counted(fd, relay, 2, 2);
	want = run_counted(fd, relay, 2, 2);
	/* While the lease is stopped, the partner must not count. */
	relay_run(3, 1000);
	got = run_counted(fd, relay, 30000, 1000);
	EXPECT_EQ(want.own, got.own);
	EXPECT_EQ(want.partners, got.partners);
	EXPECT_GT(50 * TURNS, got.own);
	EXPECT_GT(50 * TURNS, got.partners);
	EXPECT_EQ(0U, status_of(fd));
}

MODE_FIXTURE(family);

TEST_F(family, each_task_keeps_its_own_count)
{
	int fd;

	REQUIRE_RIG();
	fd = lease_family(0);
	expect_exact(_metadata, fd, relay_begin());
}

/* One lease is handed over at each switch, and the other is not. */
TEST_F(family, so_it_does_if_one_has_another_lease)
{
	struct relay *relay;
	uint64_t turns;
	int fd, other;

	REQUIRE_RIG();
	fd = lease_family(0);
	relay = relay_begin();
	other = lease_instructions(PMC_TARGET_THREAD, relay->pid,
				   PMC_LEASE_START);
	expect_exact(_metadata, fd, relay);

	ioctl(fd, PMC_IOC_START, 0);
	turns = total(other) - row_of(fd, relay->pid).value.count;
	relay_run(TURNS, 1000);
	EXPECT_EQ(turns, total(other) - row_of(fd, relay->pid).value.count);
}

static void take_faults(struct relay *relay)
{
	volatile char *memory = mmap(NULL, 100 * 4096UL, PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t i = 0; i < 100; i++)
		memory[i * 4096] = 1;
}

TEST_F(relay, switches_faults_and_time_go_to_the_right_task)
{
	int fd = lease_family(PMC_LEASE_START);
	struct relay *relay = relay_begin();
	struct pmc_row own, partners, now;
	double began;

	relay_send(relay, take_faults);
	ioctl(fd, PMC_IOC_STOP, 0);
	relay_send(relay, take_faults);
	own = row_of(fd, getpid()).row;
	partners = row_of(fd, relay->pid).row;

	relay->length = 200000;
	began = seconds();
	ioctl(fd, PMC_IOC_START, 0);
	relay_run(TURNS, 2);
	relay_send(relay, take_faults);
	ioctl(fd, PMC_IOC_STOP, 0);
	began = seconds() - began;

	now = row_of(fd, relay->pid).row;
	EXPECT_EQ(100U, now.faults - partners.faults);
	EXPECT_LE(TURNS, now.switches - partners.switches);
	EXPECT_GT(TURNS + 50, now.switches - partners.switches);
	EXPECT_EQ(partners.migrations, now.migrations);
	partners.time_enabled = now.time_enabled - partners.time_enabled;

	now = row_of(fd, getpid()).row;
	EXPECT_GT(10U, now.faults - own.faults);
	EXPECT_LE(TURNS, now.switches - own.switches);
	own.time_enabled = now.time_enabled - own.time_enabled;
	EXPECT_LT(own.time_enabled, partners.time_enabled);
	EXPECT_GE(began * 1.01e9, own.time_enabled + partners.time_enabled);
}

static int family_fd;

static void map_own_page(struct relay *relay)
{
	relay->answer = !!map_page(family_fd);
}

/*
 * Once on each CPU, the kernel zeroes the counters that perf has used: as it goes
 * to a task with the right to rdpmc, which is after a hand-over would have been.
 */
TEST_F(family, the_first_right_to_rdpmc_on_a_cpu_costs_no_count)
{
	struct relay *relay;
	uint64_t before;
	struct ask ask;

	REQUIRE_RIG();
	AWAIT(pmu_is_idle());
	pin(0, 0);
	use_every_counter_natively();

	pin(0, RELAY_CPU);
	ask_init(&ask, PMC_TARGET_THREAD, 0,
		 PMC_LEASE_INHERIT | PMC_LEASE_START);
	ask_instructions_on(&ask, general_counter(1));
	family_fd = ask_grant(&ask);
	relay = relay_begin();
	ASSERT_TRUE(relay_send(relay, map_own_page));

	/* Its first turn on CPU 0 is to come straight after ours. */
	kill(relay->pid, SIGSTOP);
	ASSERT_EQ(relay->pid, waitpid(relay->pid, NULL, WUNTRACED));
	pin(0, 0);
	pin(relay->pid, 0);
	before = total(family_fd);
	kill(relay->pid, SIGCONT);
	relay_run(10, 2);
	EXPECT_GT(10000U, total(family_fd) - before);
}

static int lease_counter_0(void)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_GENERAL(0));
	return ask_grant(&ask);
}

static void see_if_counter_0_runs(struct relay *relay)
{
	uint32_t msr = counter_msr(PMC_GENERAL(0));
	uint64_t before = rig_peek_msr(msr);

	spin(1000);
	relay->answer = rig_peek_msr(msr) != before;
}

static void wrap_counter_0(struct relay *relay)
{
	rig_approach_overflow(0, 100);
	do
		spin(1000);
	while (rig_nmis_in_flight());
	spin(1000);
	see_if_counter_0_runs(relay);
}

TEST_F(relay, a_counter_that_wraps_in_a_stranger_stops_until_it_is_needed)
{
	struct relay *relay = relay_begin();
	int fd = lease_counter_0();
	uint64_t before;

	EXPECT_TRUE(relay_send(relay, see_if_counter_0_runs));
	before = total(fd);
	EXPECT_FALSE(relay_send(relay, wrap_counter_0));
	spin(1000000);
	EXPECT_LE(1000000U, total(fd) - before);
	EXPECT_GT(1010000U, total(fd) - before);
}

TEST_F(relay, the_end_of_a_lease_stops_what_it_left_coasting)
{
	struct relay *relay = relay_begin();
	int fd = lease_counter_0();

	/* Without another lease, the whole PMU would be cleaned. */
	lease_instructions(PMC_TARGET_THREAD, getppid(), 0);
	pin(0, 0);
	EXPECT_TRUE(relay_send(relay, see_if_counter_0_runs));
	close(fd);
	EXPECT_FALSE(relay_send(relay, see_if_counter_0_runs));
}

static int lease_sampling(uint32_t flags, uint32_t modes)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, flags);
	ask_instructions_on(&ask, PMC_GENERAL(0))->period = PERIOD;
	ask.events[0].flags = modes;
	return ask_grant(&ask);
}

TEST_F(relay, a_sampled_counter_does_not_coast)
{
	struct relay *relay = relay_begin();

	lease_sampling(PMC_LEASE_START, PMC_EVENT_USER);
	EXPECT_FALSE(relay_send(relay, see_if_counter_0_runs));
}

/* Its NMI would tell the holder when a stranger had had so many events. */
TEST_F(relay, nor_does_what_is_left_of_its_period)
{
	uint64_t half = 1ULL << (query().out_types[0].general_width - 1);
	uint32_t msr = counter_msr(PMC_GENERAL(0));
	struct relay *relay = relay_begin();
	struct ask ask;

	lease_counter_0();
	ask_init(&ask, PMC_TARGET_THREAD, relay->pid, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_GENERAL(0))->period = PERIOD;
	relay_run(3, 2);
	ask_grant(&ask);
	for (int i = 0; i < 3; i++) {
		sched_yield();
		EXPECT_LT(2 * PERIOD, -rig_peek_msr(msr) & (half - 1));
	}
}

static bool counters_seldom_wrap(void)
{
	const char *cpu = getenv("RIG_CPU") ?: "";

	return query().out_types[0].general_width == 48 &&
	       strcmp(cpu, "core2") && strcmp(cpu, "nehalem");
}

TEST_F(relay, a_users_counter_coasts_only_if_it_seldom_wraps)
{
	bool seldom = counters_seldom_wrap();
	struct relay *relay;

	/* A user may not ask for real time, but passes it on. */
	relay_enter();
	become(NOBODY);
	relay = relay_begin();
	lease_counter_0();
	EXPECT_EQ(seldom, relay_send(relay, see_if_counter_0_runs));
}

static void lease_counter_0_as_a_user(struct relay *relay)
{
	become(NOBODY);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	lease_counter_0();
}

/* How far it is past the value at which it is armed, in the bits that any has. */
static void look_at_counter_0(struct relay *relay)
{
	relay->answer = (rig_peek_msr(counter_msr(PMC_GENERAL(0))) - 1) &
			((1 << 20) - 1);
}

TEST_F(relay, nor_does_it_go_on_from_anothers_count)
{
	struct relay *relay = relay_begin();
	uint64_t most = 0, gain;

	relay_send(relay, lease_counter_0_as_a_user);
	lease_counter_0();
	for (int i = 0; i < 5; i++) {
		spin(100000);
		gain = relay_send(relay, look_at_counter_0);
		most = gain > most ? gain : most;
	}
	EXPECT_EQ(counters_seldom_wrap(), most > 50000);
}

static void expect_own_periods(struct __test_metadata *_metadata,
			       uint32_t modes)
{
	int fd = lease_sampling(PMC_LEASE_INHERIT, modes);
	struct relay *relay = relay_begin();
	uint64_t events[2] = {}, count;
	const struct pmc_sample *sample;
	static struct rings rings;

	map_rings(&rings, fd, 16);
	relay->length = 7000;
	ioctl(fd, PMC_IOC_START, 0);
	relay_run(TURNS, 30000);
	if (modes == PMC_EVENT_USER)
		EXPECT_EQ(2U, relay_usual(rig_msr_writes));
	/* The last period of each may have ended just as it left. */
	relay_run(1, 30000);
	ioctl(fd, PMC_IOC_STOP, 0);

	while ((sample = next_entry(&rings)))
		events[sample->entry.tid == (uint32_t)relay->pid] +=
			sample->period;
	for (int i = 0; i < 2; i++) {
		count = row_of(fd, i ? relay->pid : getpid()).value.count;
		EXPECT_LT(10 * PERIOD, events[i]);
		EXPECT_LE(events[i], count);
		if (!(status_of(fd) & PMC_STATUS_THROTTLED))
			EXPECT_GT(events[i] + PERIOD + 100, count);
	}
}

TEST_F(relay, each_task_keeps_its_own_periods)
{
	expect_own_periods(_metadata, PMC_EVENT_USER);
}

TEST_F(relay, so_it_does_in_kernel_mode)
{
	expect_own_periods(_metadata, PMC_EVENT_USER | PMC_EVENT_KERNEL);
}

struct rotating_row {
	struct pmc_row row;
	struct pmc_value values[SETS + 1];
	struct pmc_spread spreads[SETS + 1];
};

/* Each set has its own selector, and one counts the kernel. The last event is in all. */
static int lease_rotating(uint64_t slice_ns)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0,
		 PMC_LEASE_ROTATE | PMC_LEASE_INHERIT | PMC_LEASE_START);
	ask.req.slice_us = slice_ns / 1000;
	for (uint32_t set = 0; set < SETS; set++)
		ask_instructions_on(&ask, general_counter(0))->set = set;
	for (int t = 0; t < PMC_MAX_CORE_TYPES; t++)
		ask.events[1].encoding[t].config = is_intel() ? 0xc4 : 0xc2;
	ask.events[2].flags |= PMC_EVENT_KERNEL;
	ask_instructions(&ask)->set = PMC_SET_EVERY;
	return ask_grant(&ask);
}

TEST_F(relay, rotating_tasks_share_their_turns_and_each_sees_every_set)
{
	struct rotating_row rows[3];
	struct pmc_read_request req = read_request(PMC_READ_ROWS, rows,
						   sizeof(rows));
	int fd = lease_rotating(SLICE_NS);

	relay_begin();
	for (int round = 0; round < 12; round++) {
		EXPECT_EQ(0U, relay_usual(rig_msr_writes));
		for (double until = seconds() + 0.2; seconds() < until;)
			relay_run(10, 2000);
	}
	ioctl(fd, PMC_IOC_STOP, 0);
	req.spread_size = sizeof(struct pmc_spread);
	ASSERT_EQ(0, call(fd, PMC_IOC_READ, &req));
	ASSERT_EQ(3U, req.out_nr_records);

	/* Together they have had as many turns as one task, and as long ones. */
	for (int set = 0; set < SETS; set++) {
		uint64_t time = rows[0].values[set].time_running;

		EXPECT_LT(time / SLICE_NS * 3 / 4, rows[0].spreads[set].slices);
		EXPECT_GT(time / SLICE_NS * 5 / 4, rows[0].spreads[set].slices);
		EXPECT_LT(SLICE_NS * 3 / 4, rows[0].spreads[set].tt[0] / time);
	}

	for (int task = 1; task <= 2; task++) {
		const struct pmc_value *values = rows[task].values;
		uint64_t all = rows[task].row.time_enabled, time = 0;

		for (int set = 0; set < SETS; set++) {
			EXPECT_LT(all / SETS / 2, values[set].time_running);
			time += values[set].time_running;
		}
		EXPECT_EQ(all, time);
		/* The first set's estimate, against the event that it estimates. */
		EXPECT_LT(values[SETS].count / 2,
			  values[0].count * all / values[0].time_running);
		EXPECT_GT(values[SETS].count * 2,
			  values[0].count * all / values[0].time_running);
	}
}

TEST_F(relay, a_turn_is_one_slice_however_many_tasks_end_in_it)
{
	struct rotating_row total;
	struct record own;
	struct pmc_read_request req = read_request(PMC_READ_TOTAL, &total,
						   sizeof(total));
	/* So long that tasks share it even where a fork takes tenths of a second. */
	const uint64_t slice_ns = 100 * SLICE_NS;
	int fd = lease_rotating(slice_ns);
	uint64_t slices = 0, sets_seen = 0;

	for (int i = 0; i < 100; i++) {
		struct relay *relay = relay_begin();

		relay_run(30, 2);
		dismiss(relay->pid);
	}
	ioctl(fd, PMC_IOC_STOP, 0);
	req.spread_size = sizeof(struct pmc_spread);
	ASSERT_EQ(0, call(fd, PMC_IOC_READ, &req));

	own = read_record(fd, PMC_READ_THREAD);
	for (int set = 0; set < SETS; set++) {
		slices += total.spreads[set].slices;
		sets_seen += own.values[set].time_running > 0;
	}
	TH_LOG("%lu slices in %llu ns", slices, total.row.time_enabled);
	EXPECT_GT(total.row.time_enabled / slice_ns + 50, slices);
	/* The children join our turn: we leave none before it is over. */
	EXPECT_LE(sets_seen, slices + 1);
}

static uint64_t kernel_work_of_a_turn(int fd)
{
	uint64_t least = UINT64_MAX, gain;

	for (int i = 0; i < 100; i++) {
		gain = read_record(fd, PMC_READ_THREAD).values[0].count;
		sched_yield();
		gain = read_record(fd, PMC_READ_THREAD).values[0].count - gain;
		least = gain < least ? gain : least;
	}
	return least;
}

/* The scheduler's work between two tasks is some hundreds of instructions. */
TEST_F(relay, the_kernels_work_between_two_tasks_is_neithers)
{
	struct relay *relay = relay_begin();
	uint64_t after_stranger;
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0,
		 PMC_LEASE_START | PMC_LEASE_INHERIT);
	ask_instructions(&ask)->flags = PMC_EVENT_KERNEL;
	fd = ask_grant(&ask);
	after_stranger = kernel_work_of_a_turn(fd);
	dismiss(relay->pid);

	relay_begin();
	EXPECT_GT(after_stranger + after_stranger / 12,
		  kernel_work_of_a_turn(fd));
	EXPECT_EQ(0U, relay_usual(rig_msr_writes));
}

/* A slice ends at each counter's own reading, and those are a few instructions apart. */
TEST_F(relay, two_counters_of_the_kernels_work_agree)
{
	struct relay *relay = relay_begin();
	struct record record;
	struct ask ask;
	int64_t apart;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	for (int i = 0; i < 2; i++)
		ask_instructions_on(&ask, PMC_ALL_GENERAL)->flags =
			PMC_EVENT_KERNEL;
	fd = ask_grant(&ask);
	relay_run(10 * TURNS, 2);
	ioctl(fd, PMC_IOC_STOP, 0);
	dismiss(relay->pid);

	record = read_record(fd, PMC_READ_TOTAL);
	apart = (int64_t)(record.values[0].count - record.values[1].count);
	TH_LOG("%ld apart in %llu, after %llu switches", apart,
	       record.values[0].count, record.row.switches);
	EXPECT_GT(5 * record.row.switches, (uint64_t)labs(apart));
}

TEST_HARNESS_MAIN
