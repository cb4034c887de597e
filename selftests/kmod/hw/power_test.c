// SPDX-License-Identifier: GPL-2.0
/* CPUs that go offline and machines that sleep, losing their registers. */
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/modes.h"
#include "lib/perf.h"
#include "lib/suspend.h"

#define ROUND 100000

static bool replug(void)
{
	return write_text(CPU1_ONLINE, "0") && write_text(CPU1_ONLINE, "1");
}

struct board {
	volatile unsigned long rounds;
	volatile bool done;
};

/* Retires ROUND + 4 instructions a round, and a constant, until told to stop. */
static pid_t spawn_worker(struct board *board)
{
	pid_t pid = spawn();

	if (pid) {
		MUST(waitpid(pid, NULL, WUNTRACED) == pid);
		return pid;
	}
	syscall(SYS_kill, getpid(), SIGSTOP);
	__asm__ volatile("0: mov %2, %%eax\n"
			 "1: sub $2, %%eax; jnz 1b\n"
			 "incq %0; cmpb $0, %1; je 0b"
			 : "+m"(board->rounds)
			 : "m"(board->done), "i"(ROUND)
			 : "eax", "cc");
	syscall(SYS_exit, 0);
	return 0;
}

FIXTURE(power){};

FIXTURE_VARIANT(power)
{
	bool (*outage)(void);
};

FIXTURE_VARIANT_ADD(power, hotplug){ replug };
FIXTURE_VARIANT_ADD(power, suspend){ suspend };

FIXTURE_SETUP(power)
{
	if (variant->outage == suspend && !rig_present())
		SKIP(return, "would suspend this machine");
	pin(0, 0);
}

FIXTURE_TEARDOWN(power)
{
	write_text(CPU1_ONLINE, "1");
}

/* The worker's count, less its rounds. */
static uint64_t run_worker(bool (*outage)(void))
{
	struct board *board = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pid = spawn_worker(board);
	int fd = lease_instructions(PMC_TARGET_THREAD, pid, PMC_LEASE_START);
	struct record record;

	pin(pid, 1);
	kill(pid, SIGCONT);
	for (int half = 0; half < 2; half++) {
		unsigned long until = board->rounds + 100;

		while (board->rounds < until)
			usleep(1000);
		MUST(half || !outage || outage());
		pin(pid, 1);
	}
	board->done = true;
	reap(pid);

	record = read_record(fd, PMC_READ_TOTAL);
	MUST(!record.row.status &&
	     record.values[0].time_running == record.row.time_enabled);
	close(fd);
	return record.values[0].count - board->rounds * (ROUND + 4);
}

/* Does the CPU lease count a loop, and a wrap, on @cpu as it should? */
static bool cpu_counts(int fd, int cpu)
{
	uint64_t half = 1ULL << (query().out_types[0].general_width - 1);
	uint64_t want = 3000000, count;

	pin(0, cpu);
	count = read_rows(fd).at[1 + cpu].value.count;
	for (int i = 0; i < 3; i++) {
		if (rig_present()) {
			rig_add_user_instructions(half);
			want += half;
		}
		spin(1000000);
	}
	count = read_rows(fd).at[1 + cpu].value.count - count;
	pin(0, 0);
	return count > want && (count < want + 20000 || !rig_present());
}

TEST_F(power, no_count_is_lost_and_counting_resumes)
{
	/* Linux 5.10 runs tasks on a CPU after it has told us that it goes. */
	bool outstays = variant->outage == replug && kernel_is("version 5.10.");
	uint64_t constant = run_worker(NULL), before[2], oracle = 0;
	struct rows rows;
	struct ask ask;
	int cpus, self_fd;

	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_ALL_GENERAL);
	ask_cpus(&ask, 3);
	cpus = ask_grant(&ask);
	/* The task that causes the outage is measured too. */
	self_fd = lease_self();

	pin(0, 1);
	if (rig_present())
		oracle = rig_user_instructions();
	before[1] = read_rows(cpus).at[2].value.count;
	pin(0, 0);

	EXPECT_COUNT(constant, run_worker(variant->outage));

	pin(0, 1);
	rows = read_rows(cpus);
	if (rig_present() && !outstays)
		EXPECT_GT(200U, rig_user_instructions() - oracle -
					(rows.at[2].value.count - before[1]));
	EXPECT_EQ(outstays ? PMC_STATUS_INCOMPLETE : 0, rows.at[0].row.status);
	EXPECT_EQ(0U, rows.at[1].row.status);
	EXPECT_GT(1000000000000U, rows.at[0].row.time_enabled);
	EXPECT_GT(10000000U, total(self_fd));

	before[0] = total(self_fd);
	spin(1000000);
	EXPECT_GT(1000U, total(self_fd) - before[0] - 1000000);
	EXPECT_TRUE(cpu_counts(cpus, 0));
	EXPECT_TRUE(cpu_counts(cpus, 1));
}

TEST_F(power, every_task_is_followed_through_it)
{
	struct record record;
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	ask_instructions(&ask)->flags |= PMC_EVENT_KERNEL;
	fd = ask_grant(&ask);
	ASSERT_TRUE(variant->outage());

	record = read_record(fd, PMC_READ_TOTAL);
	EXPECT_EQ(0U, record.row.status);
	EXPECT_EQ(record.row.time_enabled, record.values[0].time_running);
	EXPECT_GT(100000000000U, record.values[0].count);
	close(fd);
	EXPECT_TRUE(perf_works());
}

TEST(an_offline_cpu_is_refused_by_name_and_returns_clean)
{
	int fd = lease_instructions(PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	struct ask ask;

	pin(0, 0);
	ASSERT_TRUE(write_text(CPU1_ONLINE, "0"));
	ask_init(&ask, PMC_TARGET_CPUS, 0, 0);
	ask_branches(&ask);
	ask_cpus(&ask, 3);
	EXPECT_EQ(-ENODEV, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_CPU, (int)ask.req.out_reason);
	EXPECT_EQ(1U, ask.req.out_index);

	close(fd);
	ASSERT_TRUE(write_text(CPU1_ONLINE, "1"));
	pin(0, 1);
	EXPECT_TRUE(perf_works());
}

static bool covers(int fd, int cpu)
{
	for (struct rows rows = read_rows(fd); --rows.nr;)
		if (rows.at[rows.nr].row.cpu == cpu)
			return true;
	return false;
}

/* Asks until CPU 1, which it brings back meanwhile, is there to be had. */
static int lease_returning_cpu(void)
{
	struct ask ask;
	pid_t plugger;
	int fd;

	MUST(write_text(CPU1_ONLINE, "0"));
	plugger = spawn();
	if (!plugger)
		_exit(!write_text(CPU1_ONLINE, "1"));
	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, is_intel() ? PMC_FIXED(0) : PMC_GENERAL(1));
	while (!covers(fd = ask_grant(&ask), 1)) {
		close(fd);
		usleep(1000);
	}
	MUST(!reap(plugger));
	return fd;
}

static int lease_branches_on(uint32_t target, uint64_t counter)
{
	struct ask ask;

	ask_init(&ask, target, 0, PMC_LEASE_START);
	ask_event(&ask, "branches:u", is_intel() ? 0xc4 : 0xc2, counter);
	return ask_grant(&ask);
}

static bool is_partial(int fd)
{
	return status_of(fd) & PMC_STATUS_PARTIAL;
}

/* Two leases at a time: Core 2 has no more general counters. */
TEST(a_cpu_that_only_comes_and_goes_marks_a_total_of_every_cpu)
{
	int early, late, named, tasks;
	struct rows rows;
	struct ask ask;

	pin(0, 0);
	early = lease_branches_on(PMC_TARGET_CPUS, PMC_GENERAL(0));
	ASSERT_TRUE(write_text(CPU1_ONLINE, "0"));
	late = lease_branches_on(PMC_TARGET_CPUS, PMC_GENERAL(1));
	EXPECT_FALSE(is_partial(late));

	EXPECT_TRUE(write_text(CPU1_ONLINE, "1"));
	EXPECT_TRUE(write_text(CPU1_ONLINE, "0"));
	rows = read_rows(late);
	EXPECT_EQ(PMC_STATUS_PARTIAL, rows.at[0].row.status);
	EXPECT_EQ(0U, rows.at[1].row.status);
	EXPECT_TRUE(is_partial(late));
	EXPECT_FALSE(is_partial(early));
	close(early);
	close(late);

	tasks = lease_branches_on(PMC_TARGET_ALL_TASKS, PMC_GENERAL(0));
	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_cpus(&ask, 1);
	ask_branches(&ask);
	named = ask_grant(&ask);
	EXPECT_TRUE(write_text(CPU1_ONLINE, "1"));
	EXPECT_TRUE(write_text(CPU1_ONLINE, "0"));
	EXPECT_FALSE(is_partial(named));
	EXPECT_FALSE(is_partial(tasks));
	EXPECT_TRUE(write_text(CPU1_ONLINE, "1"));
}

MODE_FIXTURE(mode);

/* The kernel zeroes what perf has used, once a CPU gains the right to rdpmc. */
TEST_F(mode, a_lease_granted_as_its_cpu_returns_survives_a_first_mapping)
{
	for (int round = 0; round < 3; round++) {
		const volatile struct pmc_page *page;
		uint64_t before;
		int own, cpu;

		pin(0, 1);
		ASSERT_TRUE(perf_works());
		pin(0, 0);
		own = lease_branches_on(PMC_TARGET_THREAD, PMC_GENERAL(0));
		cpu = lease_returning_cpu();

		page = map_page(own);
		ASSERT_NE(NULL, page);
		before = total(cpu);
		pin(0, 1);
		EXPECT_GT(rig_present() ? 200000U : 1000000000U,
			  total(cpu) - before);
		EXPECT_EQ(0U, status_of(cpu) & PMC_STATUS_DISTURBED);
		munmap((void *)page, 4096);
		close(cpu);
		close(own);
	}
}

/* A general counter that perf_works() does not use. */
static unsigned int spare_counter(void)
{
	return is_intel() ? 0 : 2;
}

/* Does perf's counter on CPU 1 keep its value when we gain the right there? */
static bool zeroing_is_over(void)
{
	uint32_t perfs = is_intel() ? 0x309 : amd_counter(1);
	/* Not K10's last one: the watchdog would move from there to perf's. */
	int own = lease_branches_on(PMC_TARGET_THREAD,
				    PMC_GENERAL(is_intel() ? 1 : 0));

	pin(0, 1);
	write_msr(1, perfs, 12345);
	MUST(map_page(own));
	return read_msr(1, perfs) == 12345;
}

/* Or it could come in the slice of a kernel thread that adopts an mm. */
TEST_F(mode, that_zeroing_is_over_when_a_cpu_joins_an_every_task_lease)
{
	int all;

	pin(0, 1);
	ASSERT_TRUE(perf_works());
	pin(0, 0);
	ASSERT_TRUE(write_text(CPU1_ONLINE, "0"));
	all = lease_branches_on(PMC_TARGET_ALL_TASKS,
				PMC_GENERAL(spare_counter()));
	ASSERT_TRUE(write_text(CPU1_ONLINE, "1"));

	EXPECT_TRUE(zeroing_is_over());
	EXPECT_EQ(0U, status_of(all));
}

/* The policy put it off at the grant, and changed while the CPU was away. */
TEST_F(mode, that_zeroing_is_over_when_a_cpu_returns_to_its_lease)
{
	struct ask ask;
	int fd;

	pin(0, 1);
	ASSERT_TRUE(perf_works());
	pin(0, 0);
	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_cpus(&ask, 2);
	ask_event(&ask, "branches:u", is_intel() ? 0xc4 : 0xc2,
		  PMC_GENERAL(spare_counter()));
	ASSERT_TRUE(write_text(rdpmc_policy(), "0"));
	fd = ask_grant(&ask);
	EXPECT_TRUE(write_text(CPU1_ONLINE, "0"));
	EXPECT_TRUE(write_text(rdpmc_policy(), "1"));
	ASSERT_TRUE(write_text(CPU1_ONLINE, "1"));

	EXPECT_TRUE(zeroing_is_over());
	EXPECT_FALSE(status_of(fd) & PMC_STATUS_DISTURBED);
}

TEST_HARNESS_MAIN
