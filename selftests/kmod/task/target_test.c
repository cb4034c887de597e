// SPDX-License-Identifier: GPL-2.0
/* Leases on tasks that are already running, on CPUs and on every task. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/lease.h"

#define ROUND 20000

/* Shared with the target, which works in rounds of a fixed length. */
struct board {
	atomic_ulong rounds;
	atomic_bool done;
	atomic_int threads;
};

static struct board *new_board(void)
{
	return mmap(NULL, 4096, PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static void wait_for_rounds(struct board *board, unsigned long n)
{
	for (n += board->rounds; board->rounds < n;)
		usleep(200);
}

/* On a CPU of its own it is running; beside others, mostly waiting to. */
FIXTURE(attach){};

FIXTURE_VARIANT(attach)
{
	int cpu, strangers;
};

FIXTURE_VARIANT_ADD(attach, running){ 1, 0 };
FIXTURE_VARIANT_ADD(attach, waiting){ 1, 3 };
FIXTURE_VARIANT_ADD(attach, preempted_by_us){ 0, 0 };

FIXTURE_SETUP(attach)
{
	pin(0, 0);
	for (int i = 0; i < variant->strangers; i++)
		spawn_stranger(variant->cpu);
}

FIXTURE_TEARDOWN(attach)
{
}

TEST_F(attach, counts_from_the_moment_of_the_grant)
{
	struct board *board = new_board();
	int keeper = lease_self();
	pid_t pid = spawn();

	for (; !pid; board->rounds++)
		spin(ROUND);
	pin(pid, variant->cpu);

	for (int i = 0; i < 20; i++) {
		unsigned long first = board->rounds, granted, stopping;
		int fd = lease_instructions(PMC_TARGET_THREAD, pid,
					    PMC_LEASE_START);

		granted = board->rounds;
		wait_for_rounds(board, 10);
		stopping = board->rounds;
		call(fd, PMC_IOC_STOP, NULL);

		EXPECT_LE((stopping - granted - 1) * ROUND, total(fd));
		EXPECT_GE((board->rounds - first + 1) * (ROUND + 20),
			  total(fd));
		close(fd);
		/* Every other time, its old record has gone. */
		if (i & 1)
			wait_for_rounds(board, 10);
	}
	dismiss(pid);
	close(keeper);
}

/* Each thread starts the next, so the chain's end is always just born. */
static void *breed(void *arg)
{
	struct board *board = arg;
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 65536);
	if (++board->threads < 150)
		MUST(!pthread_create(&thread, &attr, breed, board));
	for (;;)
		pause();
}

TEST(threads_born_during_the_attach_are_included)
{
	int keeper = lease_self();

	for (int round = 1; round <= 4; round++) {
		struct board *board = new_board();
		pid_t pid = spawn();
		int fd;

		if (!pid)
			breed(board);
		while (board->threads < 10 * round)
			;
		fd = lease_instructions(PMC_TARGET_PROCESS, pid,
					PMC_LEASE_START);
		while (board->threads < 150)
			usleep(1000);
		EXPECT_EQ(1 + 150U, read_rows(fd).nr);
		EXPECT_EQ(0U, status_of(fd));
		dismiss(pid);
		close(fd);
	}
	close(keeper);
}

static void *relay(void *arg)
{
	struct board *board = arg;
	pthread_t thread;

	pthread_detach(pthread_self());
	board->rounds++;
	MUST(!pthread_create(&thread, NULL, relay, board));
	return NULL;
}

/* Each thread starts the next and exits, behind many that keep the attach busy. */
TEST(a_relay_of_threads_is_caught_or_the_lease_refused)
{
	struct board *board = new_board();
	pid_t pid = spawn();
	pthread_t thread;
	struct ask ask;

	if (!pid) {
		pthread_create(&thread, NULL, breed, board);
		while (board->threads < 150)
			usleep(1000);
		relay(board);
		pause();
	}
	wait_for_rounds(board, 1);
	ask_init(&ask, PMC_TARGET_PROCESS, pid, PMC_LEASE_START);
	ask_instructions(&ask);
	for (int granted = 0; granted < 5;) {
		int fd = ask_try(&ask);
		uint64_t before;

		if (fd == -EAGAIN)
			continue;
		ASSERT_LE(0, fd);
		before = total(fd);
		wait_for_rounds(board, 3);
		EXPECT_LT(before, total(fd));
		EXPECT_EQ(0U, status_of(fd));
		close(fd);
		granted++;
	}
	dismiss(pid);
}

static void *outlive_the_leader(void *arg)
{
	struct board *board = arg;

	for (; !board->done; board->rounds++)
		spin(ROUND);
	execl("/bin/true", "true", NULL);
	return NULL;
}

TEST(a_process_outlives_its_leader_and_execs_from_a_thread)
{
	struct board *board = new_board();
	struct pollfd watch = {};
	pid_t pid = spawn();
	pthread_t thread;
	struct rows rows;
	char path[32];

	if (!pid) {
		pthread_create(&thread, NULL, outlive_the_leader, board);
		syscall(SYS_exit, 0);
	}
	sprintf(path, "/proc/%d/stat", pid);
	while (!strstr(read_text(path), ") Z "))
		usleep(1000);

	watch.fd = lease_instructions(PMC_TARGET_PROCESS, pid, PMC_LEASE_START);
	wait_for_rounds(board, 3);
	EXPECT_LT(ROUND, proc_value(proc_pmc(pid), "instructions:u"));
	EXPECT_EQ(0, poll(&watch, 1, 0));
	board->done = true;
	EXPECT_TRUE(poll(&watch, 1, 20000) == 1 && watch.revents == POLLHUP);

	rows = read_rows(watch.fd);
	ASSERT_EQ(2U, rows.nr);
	EXPECT_STREQ("true", rows.at[1].row.comm);
	EXPECT_EQ(pid, (pid_t)rows.at[1].row.tid);
	reap(pid);
}

TEST(the_queue_of_exits_is_bounded_and_the_total_is_not)
{
	struct pollfd watch = { .events = POLLPRI };
	struct pmc_read_request req = read_request(PMC_READ_ROWS, NULL, 0);
	struct rows rows;
	struct ask ask;

	ask_init(&ask, PMC_TARGET_PROCESS, 0,
		 PMC_LEASE_START | PMC_LEASE_INHERIT);
	ask_instructions(&ask);
	ask.req.max_exited = 4;
	watch.fd = ask_grant(&ask);
	for (int i = 0; i < 10; i++) {
		pid_t child = spawn();

		if (!child) {
			spin(1000000);
			_exit(0);
		}
		reap(child);
	}
	EXPECT_TRUE(poll(&watch, 1, 5000) == 1 && watch.revents == POLLPRI);

	/* A read that fails consumes nothing. */
	EXPECT_EQ(-ENOSPC, call(watch.fd, PMC_IOC_READ, &req));
	EXPECT_EQ(6U, req.out_nr_records);
	req.buffer_size = 4096;
	EXPECT_EQ(-EFAULT, call(watch.fd, PMC_IOC_READ, &req));

	rows = read_rows(watch.fd);
	EXPECT_EQ(6U, rows.nr);
	EXPECT_EQ(6U, rows.lost);
	EXPECT_LT(10000000U, rows.at[0].value.count);
	EXPECT_EQ(0U, rows.at[0].row.status);
	EXPECT_EQ(0, poll(&watch, 1, 0));
}

TEST(a_row_has_the_software_counts)
{
	char *memory = mmap(NULL, 100 * 4096L, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct pmc_row row;
	struct stat cgroup;
	char path[300];
	int fd;

	pin(0, 0);
	fd = lease_self();
	for (long i = 0; i < 100; i++)
		memory[i * 4096] = 1;
	for (int i = 1; i <= 7; i++)
		pin(0, i & 1);
	row = read_record(fd, PMC_READ_THREAD).row;

	EXPECT_TRUE(row.faults >= 100 && row.faults < 120);
	EXPECT_EQ(7U, row.migrations);
	EXPECT_LE(7U, row.switches);
	EXPECT_EQ(1, row.cpu);
	EXPECT_EQ(getpid(), (pid_t)row.tid);
	ASSERT_EQ(1,
		  sscanf(strstr(read_text("/proc/self/cgroup"), "0::"),
			 "0::%255s", path + sprintf(path, "/sys/fs/cgroup")));
	ASSERT_EQ(0, stat(path, &cgroup));
	EXPECT_EQ(cgroup.st_ino, row.cgroup);
}

/* Runs a loop on CPU 1, and returns what that CPU's row gained. */
static __attribute__((noinline)) uint64_t measure_cpu(int fd, uint64_t *oracle)
{
	uint64_t before = read_rows(fd).at[2].value.count;
	pid_t stranger = spawn();

	if (!stranger) {
		spin(3000000);
		_exit(0);
	}
	*oracle = rig_present() ? rig_user_instructions() : 0;
	ioctl(fd, PMC_IOC_START, 0);
	spin(5000000);
	reap(stranger);
	ioctl(fd, PMC_IOC_STOP, 0);
	*oracle = rig_present() ? rig_user_instructions() - *oracle : 0;
	return read_rows(fd).at[2].value.count - before;
}

TEST(a_cpu_lease_counts_whatever_runs_there)
{
	uint64_t oracle, count;
	struct rows rows;
	struct ask ask;
	int fd, agreed = 0;

	ask_init(&ask, PMC_TARGET_CPUS, 0, 0);
	ask_instructions(&ask);
	ask_cpus(&ask, 0x3);
	fd = ask_grant(&ask);
	pin(0, 1);

	/* The oracle differs by our own few, unless the stranger came between. */
	for (int i = 0; i < 20 && agreed < 3; i++) {
		count = measure_cpu(fd, &oracle);
		EXPECT_LT(5000000U, count);
		agreed += !oracle || oracle - count < 60;
	}
	EXPECT_EQ(3, agreed);

	rows = read_rows(fd);
	ASSERT_EQ(3U, rows.nr);
	EXPECT_EQ(0, rows.at[1].row.cpu);
	EXPECT_EQ(1, rows.at[2].row.cpu);
	EXPECT_EQ(rows.at[0].value.count,
		  rows.at[1].value.count + rows.at[2].value.count);
	EXPECT_TRUE(!map_page(fd) && errno == ENOENT);

	ask_cpus(&ask, 1ULL << 63 | 1);
	if (sysconf(_SC_NPROCESSORS_CONF) < 64) {
		EXPECT_EQ(-ENODEV, ask_try(&ask));
		EXPECT_EQ(PMC_REASON_CPU, (int)ask.req.out_reason);
		EXPECT_EQ(63U, ask.req.out_index);
	}
	ask_cpus(&ask, 0);
	EXPECT_EQ(-EINVAL, ask_try(&ask));
}

/* A process that loops @n once it is continued. */
static pid_t spawn_loop(unsigned long n)
{
	pid_t pid = spawn();

	if (!pid) {
		syscall(SYS_kill, getpid(), SIGSTOP);
		spin(n);
		syscall(SYS_exit, 0);
	}
	MUST(waitpid(pid, NULL, WUNTRACED) == pid);
	return pid;
}

TEST(every_task_is_counted_apart)
{
	pid_t old[2] = { spawn_loop(1000000), spawn_loop(3000000) }, young[2];
	int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	struct rows rows;

	for (int i = 0; i < 2; i++)
		young[i] = spawn_loop(2000000 + 4000000UL * i);
	for (int i = 0; i < 2; i++) {
		kill(old[i], SIGCONT);
		kill(young[i], SIGCONT);
	}
	while (wait(NULL) > 0)
		;
	EXPECT_EQ(1, proc_value(proc_pmc(1), "leases"));

	rows = read_rows(fd);
	EXPECT_NE(NULL, find_row(rows, 2));
	EXPECT_COUNT(find_row(rows, old[0])->value.count + 2000000,
		     find_row(rows, old[1])->value.count);
	EXPECT_COUNT(find_row(rows, young[0])->value.count + 4000000,
		     find_row(rows, young[1])->value.count);
	EXPECT_GT(1000100 + allowance(1000000),
		  find_row(rows, old[0])->value.count);
}

TEST(a_task_on_a_cpu_left_out_is_partly_covered)
{
	pid_t stray = spawn_stranger(1);
	struct record record;
	struct ask ask;
	int fd;

	pin(0, 0);
	ask_init(&ask, PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	ask_instructions(&ask);
	ask_cpus(&ask, 0x1);
	fd = ask_grant(&ask);
	spin(1000000);
	EXPECT_EQ(0U, read_record(fd, PMC_READ_THREAD).row.status);
	EXPECT_EQ(PMC_STATUS_PARTIAL,
		  find_row(read_rows(fd), stray)->row.status);
	EXPECT_EQ(1, proc_value(proc_pmc(stray), "instructions:u@partial"));

	pin(0, 1);
	spin(5000000);
	pin(0, 0);
	record = read_record(fd, PMC_READ_THREAD);
	EXPECT_EQ(PMC_STATUS_PARTIAL, record.row.status);
	EXPECT_EQ(PMC_STATUS_PARTIAL, map_page(fd)->status);
	EXPECT_GT(2000000U, record.values[0].count);
	EXPECT_LT(record.values[0].time_running, record.row.time_enabled);
	dismiss(stray);
}

/* Most of its time it is marked as asleep, and it never is. */
TEST(so_is_one_that_polls_for_its_children)
{
	struct board *board = new_board();
	pid_t pid = spawn();
	struct ask ask;

	if (!pid) {
		if (!spawn())
			pause();
		pin(0, 1);
		for (;; board->rounds++)
			waitpid(-1, NULL, WNOHANG);
	}
	pin(0, 0);
	wait_for_rounds(board, 1);
	ask_init(&ask, PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	ask_instructions(&ask);
	ask_cpus(&ask, 0x1);
	for (int i = 0; i < 5; i++) {
		int fd = ask_grant(&ask);

		EXPECT_EQ(PMC_STATUS_PARTIAL,
			  find_row(read_rows(fd), pid)->row.status);
		close(fd);
	}
	dismiss(pid);
}

TEST_HARNESS_MAIN
