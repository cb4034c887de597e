// SPDX-License-Identifier: GPL-2.0
/*
 * perf counts the same under a lease as on an idle PMU.
 *
 * Everyday: skylake zen2 zen2@latest
 * Everyday: skylake --width 21
 * Matrix: all skylake@5.10 skylake@6.1 skylake@6.12-rt skylake@latest
 * Matrix: zen2@5.10 zen2@6.1 zen2@6.12-rt zen2@latest
 * Matrix: skylake --width 21
 */
#include <linux/futex.h>

#include "lib/cgroups.h"
#include "lib/tenant.h"

/* A counter of 21 bits wraps more than once in this many. */
#define LOOP 5000000UL
#define TURNS 10

FIXTURE(count)
{
	struct trial trial;
};

FIXTURE_SETUP(count)
{
	REQUIRE_RIG();
	trial_init(&self->trial);
}

FIXTURE_TEARDOWN(count)
{
}

#define TRIAL (&self->trial)
#define CPU (self->trial.cpu)

/* As on the idle PMU, and no more than @slack above the known @least. */
#define EXPECT_EXACT(least, slack, value)                 \
	do {                                              \
		uint64_t count_ = (value);                \
                                                          \
		EXPECT_FROM(TRIAL, least, slack, count_); \
		EXPECT_SAME(TRIAL, count_);               \
	} while (0)

static void loop(const struct perf_fds *events)
{
	enable_events(events);
	spin(LOOP);
	disable_events(events);
}

TEST_F(count, a_loop)
{
	while (NEXT_RUN(TRIAL)) {
		int fd = add_event(TRIAL, instructions_attr(CPU));
		struct perf_reading reading;

		RUN_WORK(TRIAL, loop);
		reading = read_event(fd);
		EXPECT_EXACT(LOOP, SWITCHING, reading.count);
		EXPECT_LT(0U, reading.running);
		EXPECT_EQ(reading.enabled, reading.running);

		/* It stays stopped, and then goes on from where it was. */
		spin(LOOP);
		RUN_WORK(TRIAL, loop);
		EXPECT_EQ(2 * reading.count, read_event(fd).count);
		if (is_leased(TRIAL))
			EXPECT_FROM(TRIAL, 4 * LOOP, 4 * SWITCHING,
				    total(TRIAL->lease) / (CPU + 1));
	}
}

/* That leaves perf the fixed counter for instructions, if there is one. */
TEST_F(count, beside_a_lease_on_a_general_counter)
{
	for (int t = 0; t < PMC_MAX_CORE_TYPES; t++)
		TRIAL->ask.events[0].encoding[t].counters = PMC_ALL_GENERAL;
	while (NEXT_RUN(TRIAL)) {
		int instructions = add_event(TRIAL, instructions_attr(CPU));
		int cycles = add_event(TRIAL,
				       user_attr(CPU, PERF_TYPE_HARDWARE,
						 PERF_COUNT_HW_CPU_CYCLES));

		RUN_WORK(TRIAL, loop);
		EXPECT_EXACT(LOOP, SWITCHING, read_event(instructions).count);
		EXPECT_EXACT(LOOP / 2 * 3, SWITCHING, read_event(cycles).count);
	}
}

TEST_F(count, a_raw_event)
{
	while (NEXT_RUN(TRIAL)) {
		int fd = add_event(TRIAL, user_attr(CPU, PERF_TYPE_RAW,
						    is_intel() ? 0xc4 : 0xc2));

		RUN_WORK(TRIAL, loop);
		EXPECT_EXACT(LOOP / 2, SWITCHING, read_event(fd).count);
	}
}

static int child_loop(void *unused)
{
	spin(LOOP);
	return 0;
}

/* A process, a thread and the caller each run the loop. */
static void family(const struct perf_fds *events)
{
	static char stack[16384] __attribute__((aligned(16)));
	static pid_t running;
	pid_t child, thread;

	enable_events(events);
	child = fork();
	if (!child)
		_exit(child_loop(NULL));
	/* The paths of pthread_create() and pthread_join() vary. */
	running = 1;
	thread = clone(child_loop, stack + sizeof(stack),
		       CLONE_VM | CLONE_SIGHAND | CLONE_THREAD |
			       CLONE_CHILD_CLEARTID,
		       NULL, NULL, NULL, &running);
	MUST(child > 0 && thread > 0);
	spin(LOOP);
	MUST(!reap(child));
	steady_call(SYS_futex, (long)&running, FUTEX_WAIT, 1);
	disable_events(events);
}

static bool is_only_thread(void)
{
	return strstr(read_text("/proc/self/status"), "\nThreads:\t1\n");
}

TEST_F(count, inherited_by_processes_and_threads)
{
	struct perf_fds none = {};

	TRIAL->ask.req.flags |= PMC_LEASE_INHERIT;
	TRIAL->ask.req.target = PMC_TARGET_PROCESS;
	/* A process's first fork takes a path of its own. */
	family(&none);
	while (NEXT_RUN(TRIAL)) {
		struct perf_event_attr attr = instructions_attr(CPU);
		int fd;

		attr.inherit = 1;
		fd = add_event(TRIAL, attr);
		RUN_WORK(TRIAL, family);
		AWAIT(is_only_thread());
		EXPECT_EXACT(3 * LOOP, 2000, read_event(fd).count);
	}
}

TEST_F(count, not_inherited_unless_asked)
{
	struct perf_fds none = {};

	family(&none);
	while (NEXT_RUN(TRIAL)) {
		int fd = add_event(TRIAL, instructions_attr(CPU));

		RUN_WORK(TRIAL, family);
		EXPECT_EXACT(LOOP, 2000, read_event(fd).count);
	}
}

static void set_policy(int policy)
{
	struct sched_param param = { .sched_priority = policy == SCHED_FIFO };

	MUST(!sched_setscheduler(0, policy, &param));
}

/* The oracle's count of the CPU's user instructions in the last of these. */
static uint64_t on_the_cpu;

static void watched_loop(const struct perf_fds *events)
{
	uint64_t before = rig_user_instructions();

	loop(events);
	on_the_cpu = rig_user_instructions() - before;
}

TEST_F(count, a_cpu)
{
	while (NEXT_RUN(TRIAL)) {
		int fd = keep_event(TRIAL, open_attr(instructions_attr(CPU), -1,
						     CPU, -1, 0));

		/* Nobody else is to run there. */
		set_policy(SCHED_FIFO);
		RUN_WORK(TRIAL, watched_loop);
		set_policy(SCHED_OTHER);
		EXPECT_FROM(TRIAL, LOOP, SWITCHING, on_the_cpu);
		EXPECT_EXACT(LOOP, on_the_cpu - LOOP, read_event(fd).count);
	}
}

/* Anyone may run there meanwhile, so the oracle gives the upper bound. */
TEST_F(count, another_cpu_and_another_task)
{
	while (NEXT_RUN(TRIAL)) {
		uint64_t before = rig_user_instructions(), count;
		pid_t child;
		int fd;

		pin(0, !CPU);
		fd = keep_event(TRIAL, open_attr(instructions_attr(CPU), -1,
						 CPU, -1, 0));
		enable_events(&TRIAL->events);
		child = spawn();
		if (!child) {
			pin(0, CPU);
			_exit(child_loop(NULL));
		}
		ASSERT_EQ(0, reap(child));
		count = read_event(fd).count;
		pin(0, CPU);
		EXPECT_FROM(TRIAL, LOOP,
			    rig_user_instructions() - before - LOOP, count);
	}
}

static void yielding_loop(const struct perf_fds *events)
{
	enable_events(events);
	for (int i = 0; i < TURNS; i++) {
		spin(LOOP / TURNS);
		usleep(100);
	}
	disable_events(events);
}

/* Cgroups get perf's controller only once another has been switched on. */
static void wake_controllers(void)
{
	const char *path = CGROUPS "/cgroup.subtree_control";

	if (!*read_text(path))
		MUST(write_text(path, "+pids") && write_text(path, "-pids"));
}

TEST_F(count, a_cgroup_and_not_its_neighbour)
{
	pid_t stranger;
	int cgroup;

	REQUIRE_CGROUPS();
	wake_controllers();
	stranger = spawn_stranger(0);
	move_to(TWO, stranger);
	move_to(ONE, 0);
	cgroup = open(CGROUPS ONE, O_RDONLY);
	while (NEXT_RUN(TRIAL)) {
		int fd = keep_event(TRIAL,
				    open_attr(instructions_attr(CPU), cgroup,
					      CPU, -1, PERF_FLAG_PID_CGROUP));

		pin(stranger, CPU);
		RUN_WORK(TRIAL, yielding_loop);
		EXPECT_EXACT(LOOP, 2000, read_event(fd).count);
	}
	dismiss(stranger);
	move_to("", 0);
	remove_cgroups();
}

TEST_F(count, a_group)
{
	while (NEXT_RUN(TRIAL)) {
		struct perf_event_attr attr = instructions_attr(CPU);
		struct {
			uint64_t nr, enabled, running, counts[2];
		} group;
		int leader, member;

		attr.read_format |= PERF_FORMAT_GROUP;
		leader = add_event(TRIAL, attr);
		member = open_member(branches_attr(CPU), leader);
		RUN_WORK(TRIAL, loop);
		ASSERT_EQ((ssize_t)sizeof(group),
			  read(leader, &group, sizeof(group)));
		EXPECT_EQ(2U, group.nr);
		EXPECT_EQ(group.enabled, group.running);
		EXPECT_EXACT(LOOP, SWITCHING, group.counts[0]);
		EXPECT_EXACT(LOOP / 2, SWITCHING, group.counts[1]);
		EXPECT_EQ(group.counts[1], read_event(member).count);
		close(member);
	}
}

TEST_F(count, a_group_under_a_software_leader)
{
	while (NEXT_RUN(TRIAL)) {
		struct perf_event_attr attr = user_attr(
			CPU, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
		struct {
			uint64_t nr, enabled, running, counts[3];
		} group;
		int leader, first, second;

		attr.read_format |= PERF_FORMAT_GROUP;
		leader = add_event(TRIAL, attr);
		first = open_member(instructions_attr(CPU), leader);
		second = open_member(branches_attr(CPU), leader);
		RUN_WORK(TRIAL, loop);
		ASSERT_EQ((ssize_t)sizeof(group),
			  read(leader, &group, sizeof(group)));
		EXPECT_EQ(3U, group.nr);
		EXPECT_EQ(group.enabled, group.running);
		EXPECT_LT(0U, group.counts[0]);
		EXPECT_EXACT(LOOP, SWITCHING, group.counts[1]);
		EXPECT_EXACT(LOOP / 2, SWITCHING, group.counts[2]);
		keep_event(TRIAL, first);
		keep_event(TRIAL, second);
	}
}

TEST_F(count, a_pinned_event_among_more_than_fit)
{
	int crowd = __builtin_popcountll(general_counters()) + 1;

	while (NEXT_RUN(TRIAL)) {
		struct perf_event_attr attr = branches_attr(CPU);
		struct perf_reading reading;
		int fd;

		for (int i = 0; i < crowd; i++)
			add_event(TRIAL, attr);
		attr.pinned = 1;
		fd = add_event(TRIAL, attr);
		RUN_WORK(TRIAL, yielding_loop);
		reading = read_event(fd);
		EXPECT_EXACT(LOOP / 2, 2000, reading.count);
		EXPECT_EQ(reading.enabled, reading.running);
	}
}

static struct perf_reading midway;

static void reset_midway(const struct perf_fds *events)
{
	enable_events(events);
	spin(LOOP);
	steady_call(SYS_read, events->fd[0], (long)&midway, sizeof(midway));
	spin(LOOP);
	steady_ioctl(events->fd[0], PERF_EVENT_IOC_RESET, 0);
	spin(LOOP / 2);
	disable_events(events);
}

TEST_F(count, read_and_reset_while_it_runs)
{
	while (NEXT_RUN(TRIAL)) {
		int fd = add_event(TRIAL, instructions_attr(CPU));

		RUN_WORK(TRIAL, reset_midway);
		EXPECT_EXACT(LOOP, SWITCHING, midway.count);
		EXPECT_EXACT(LOOP / 2, SWITCHING, read_event(fd).count);
		ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_RESET, 0));
		EXPECT_EQ(0U, read_event(fd).count);
	}
}

static void wander(const struct perf_fds *events)
{
	pin(0, 0);
	enable_events(events);
	for (int i = 0; i < TURNS; i++) {
		pin(0, i % 2);
		spin(LOOP / TURNS);
		usleep(100);
	}
	disable_events(events);
}

/* On a hybrid, each PMU's event sees half of it. */
TEST_F(count, a_task_that_switches_and_migrates)
{
	pid_t strangers[] = { spawn_stranger(0), spawn_stranger(1) };
	int kinds = nr_core_pmus();

	while (NEXT_RUN(TRIAL)) {
		/* The strangers' events want counters on the same CPUs. */
		int theirs[2];

		for (int cpu = 0; cpu < 2; cpu++) {
			struct perf_event_attr attr = branches_attr(cpu);

			attr.disabled = 0;
			theirs[cpu] = open_attr(attr, strangers[cpu], -1, -1,
						0);
			ASSERT_LE(0, theirs[cpu]);
		}
		for (int cpu = 0; cpu < kinds; cpu++)
			add_event(TRIAL, instructions_attr(cpu));
		RUN_WORK(TRIAL, wander);
		for (int cpu = 0; cpu < kinds; cpu++)
			EXPECT_EXACT(LOOP / kinds, 4000,
				     read_event(TRIAL->events.fd[cpu]).count);
		for (int cpu = 0; cpu < 2; cpu++) {
			AWAIT(read_event(theirs[cpu]).count);
			close(theirs[cpu]);
		}
	}
	dismiss(strangers[0]);
	dismiss(strangers[1]);
}

TEST_HARNESS_MAIN
