// SPDX-License-Identifier: GPL-2.0
/* A task's counts split where it moves to another cgroup. */
#include <poll.h>
#include <pthread.h>

#include "lib/cgroups.h"
#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/stepper.h"

#define STEP 100000UL
#define MOVES (PMC_LEASE_START | PMC_LEASE_MOVES)

FIXTURE(move){};
FIXTURE_SETUP(move)
{
	REQUIRE_CGROUPS();
}
FIXTURE_TEARDOWN(move)
{
	remove_cgroups();
}

/* Keeps the rows of thread @tid alone, in their order and without the total. */
static struct rows rows_of(int fd, pid_t tid)
{
	struct rows rows = read_rows(fd);
	unsigned int kept = 0;

	for (unsigned int i = 1; i < rows.nr; i++)
		if (rows.at[i].row.tid == (uint32_t)tid)
			rows.at[kept++] = rows.at[i];
	rows.nr = kept;
	return rows;
}

#define EXPECT_ROW(entry, path, instructions, flags)              \
	do {                                                      \
		EXPECT_EQ(cgroup_id(path), (entry).row.cgroup);   \
		EXPECT_COUNT(instructions, (entry).value.count);  \
		EXPECT_EQ((uint32_t)(flags), (entry).row.status); \
	} while (0)

TEST_F(move, each_stay_has_a_row)
{
	pid_t pid = spawn_stepper("mover", 0, STEP);
	struct rows rows;
	int fd;

	move_to(ONE, pid);
	fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, MOVES);
	step(pid);
	move_to(TWO, pid);
	move_to(TWO, pid);
	step(pid);
	step(pid);
	move_to(ONE, pid);
	step(pid);

	rows = rows_of(fd, pid);
	ASSERT_EQ(3U, rows.nr);
	EXPECT_ROW(rows.at[0], ONE, STEP, PMC_STATUS_MOVED);
	EXPECT_ROW(rows.at[1], TWO, 3 * STEP, PMC_STATUS_MOVED);
	EXPECT_ROW(rows.at[2], ONE, 4 * STEP, 0);
	EXPECT_EQ(rows.at[2].row.id, rows.at[0].row.id);
	EXPECT_STREQ("mover", rows.at[0].row.comm);

	move_to(TWO, pid);
	step(pid);
	dismiss(pid);
	rows = rows_of(fd, pid);
	ASSERT_EQ(2U, rows.nr);
	EXPECT_ROW(rows.at[0], ONE, 4 * STEP, PMC_STATUS_MOVED);
	EXPECT_ROW(rows.at[1], TWO, 5 * STEP, PMC_STATUS_EXITED);
}

TEST_F(move, without_the_flag_a_task_has_one_row)
{
	pid_t pid = spawn_stepper("mover", 0, STEP);
	int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	/* So that the module does keep track of the move. */
	int view = lease_view(fd, PMC_LEASE_MOVES);
	struct rows rows;

	step(pid);
	move_to(ONE, pid);
	step(pid);
	rows = rows_of(fd, pid);
	ASSERT_EQ(1U, rows.nr);
	EXPECT_ROW(rows.at[0], ONE, 2 * STEP, 0);
	EXPECT_EQ(0U, rows.lost);
	rows = rows_of(view, pid);
	ASSERT_EQ(2U, rows.nr);
	EXPECT_COUNT(STEP, rows.at[0].value.count);
	dismiss(pid);
}

TEST_F(move, the_total_has_a_moved_task_once)
{
	pid_t pid = spawn_stepper("mover", 0, STEP);
	int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, MOVES);
	uint64_t sum = 0;
	struct rows rows;

	step(pid);
	move_to(ONE, pid);
	ASSERT_EQ(0, call(fd, PMC_IOC_RELEASE, NULL));
	dismiss(pid);
	rows = read_rows(fd);
	for (unsigned int i = 1; i < rows.nr; i++)
		if (!(rows.at[i].row.status & PMC_STATUS_MOVED))
			sum += rows.at[i].value.count;
	EXPECT_EQ(PMC_STATUS_MOVED | PMC_STATUS_ENDED,
		  find_row(rows, pid)->row.status);
	EXPECT_EQ(sum, rows.at[0].value.count);
}

static __attribute__((noinline)) void spin_and_move(unsigned long instructions,
						    int cgroup)
{
	spin(instructions);
	MUST(write(cgroup, "0", 1) == 1);
}

/* The same path twice, but for the length of its loop. */
TEST_F(move, a_newborn_task_moves_itself)
{
	int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, MOVES);
	int to[] = { open_cgroup(ONE), open_cgroup(TWO) };
	pid_t pid = spawn();
	struct rows rows;

	if (!pid) {
		for (volatile unsigned long i = 0; i < 3; i++)
			spin_and_move((i + 1) * STEP, to[i % 2]);
		_exit(0);
	}
	ASSERT_EQ(0, reap(pid));
	rows = rows_of(fd, pid);
	ASSERT_EQ(4U, rows.nr);
	EXPECT_EQ(cgroup_id(ONE), rows.at[1].row.cgroup);
	EXPECT_EQ(cgroup_id(TWO), rows.at[2].row.cgroup);
	EXPECT_LT(2 * STEP, rows.at[1].value.count - rows.at[0].value.count);
	EXPECT_COUNT(rows.at[1].value.count - rows.at[0].value.count + STEP,
		     rows.at[2].value.count - rows.at[1].value.count);
}

/* A process on CPU 1 that keeps in *@done the instructions that it has run. */
static pid_t spawn_busy(volatile uint64_t **done)
{
	pid_t pid;

	*done = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(*done != MAP_FAILED);
	pin(0, 0);
	pid = spawn();
	if (pid) {
		await_stop(pid);
		return pid;
	}
	pin(0, 1);
	__asm__ volatile("syscall; 1: addq $2, (%%rdx); jmp 1b"
			 :
			 : "a"(SYS_kill), "D"(getpid()), "S"(SIGSTOP),
			   "d"(*done)
			 : "rcx", "r11", "cc", "memory");
	__builtin_unreachable();
}

static void await_progress(const volatile uint64_t *done)
{
	for (uint64_t from = *done; *done < from + STEP;)
		usleep(1000);
}

TEST_F(move, a_task_is_moved_while_it_runs_elsewhere)
{
	volatile uint64_t *done;
	pid_t pid = spawn_busy(&done);
	int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, MOVES);

	kill(pid, SIGCONT);
	for (int i = 0; i < 6; i++) {
		uint64_t before, after;
		struct rows rows;

		await_progress(done);
		before = *done;
		move_to(i % 2 ? ONE : TWO, pid);
		after = *done;
		await_progress(done);
		rows = rows_of(fd, pid);
		ASSERT_EQ(2U, rows.nr);
		EXPECT_LE(before, rows.at[0].value.count + 2);
		EXPECT_GE(after + 4 + allowance(after), rows.at[0].value.count);
	}
	dismiss(pid);
}

static void *step_as_thread(void *tid)
{
	spin(STEP);
	*(volatile pid_t *)tid = gettid();
	while (pause())
		;
	return NULL;
}

TEST_F(move, each_thread_of_a_process_has_its_row)
{
	volatile pid_t *tid = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, MOVES);
	pid_t pid = spawn();
	pthread_t thread;
	struct rows rows;

	if (!pid) {
		pthread_create(&thread, NULL, step_as_thread, (void *)tid);
		pthread_join(thread, NULL);
	}
	while (!*tid)
		usleep(1000);
	move_to(ONE, pid);
	rows = rows_of(fd, *tid);
	dismiss(pid);
	ASSERT_EQ(2U, rows.nr);
	EXPECT_LE(STEP, rows.at[0].value.count);
	EXPECT_NE(cgroup_id(ONE), rows.at[0].row.cgroup);
	EXPECT_EQ(cgroup_id(ONE), rows.at[1].row.cgroup);
}

/* Each row is of the cgroup that the moves before it have led to. */
TEST_F(move, reads_that_race_with_moves_keep_to_the_order)
{
	const uint64_t ids[] = { cgroup_id(ONE), cgroup_id(TWO) };
	const unsigned int moves = 60;
	unsigned int seen = 0;
	volatile uint64_t *done;
	pid_t pid = spawn_busy(&done), mover;
	uint64_t last = 0;
	int fd;

	move_to(ONE, pid);
	fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, MOVES);
	kill(pid, SIGCONT);
	mover = spawn();
	if (!mover) {
		for (unsigned int i = 0; i < moves; i++)
			move_to(i % 2 ? ONE : TWO, pid);
		_exit(0);
	}
	while (seen < moves) {
		struct rows rows = rows_of(fd, pid);

		ASSERT_EQ(0U, rows.lost);
		for (unsigned int i = 0; i < rows.nr; i++) {
			ASSERT_EQ(ids[seen % 2], rows.at[i].row.cgroup);
			ASSERT_LE(last, rows.at[i].value.count);
			last = rows.at[i].value.count;
			seen += !!(rows.at[i].row.status & PMC_STATUS_MOVED);
		}
	}
	EXPECT_EQ(0, reap(mover));
	EXPECT_EQ(1U, rows_of(fd, pid).nr);
	dismiss(pid);
}

static _Noreturn void fork_and_move_for_ever(pid_t busy)
{
	for (int i = 0;; i++) {
		pid_t pid = spawn();

		if (!pid) {
			spin(STEP);
			_exit(0);
		}
		move_to(i % 2 ? ONE : TWO, pid);
		move_to(i % 2 ? ONE : TWO, busy);
		reap(pid);
	}
}

/* Under the debug kernel, this is what finds a use after free. */
TEST_F(move, leases_and_views_end_amid_moves_and_exits)
{
	pid_t busy = spawn_stranger(1), mover = spawn();

	if (!mover)
		fork_and_move_for_ever(busy);
	for (int i = 0; i < 10; i++) {
		int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, MOVES);
		int view = lease_view(fd, PMC_LEASE_MOVES);

		while (rows_of(view, busy).nr < 2)
			;
		EXPECT_LE(2U, rows_of(fd, busy).nr);
		close(i % 2 ? fd : view);
		EXPECT_EQ(0U, read_rows(i % 2 ? view : fd).at[0].row.status &
				      PMC_STATUS_INEXACT);
		close(i % 2 ? view : fd);
	}
	dismiss(mover);
	dismiss(busy);
}

TEST_F(move, rows_share_the_queue_and_its_rules)
{
	struct pmc_read_request bad = read_request(PMC_READ_ROWS, NULL,
						   1 << 20);
	pid_t pid = spawn_stepper("mover", 0, STEP);
	struct pollfd full = { .events = POLLPRI };
	struct rows rows;
	struct ask ask;

	ask_init(&ask, PMC_TARGET_CPUS, 0, MOVES);
	ask_instructions(&ask);
	EXPECT_EQ(-EINVAL, ask_try(&ask));
	ask.req.target = PMC_TARGET_ALL_TASKS;
	ask.req.max_exited = 8;
	full.fd = ask_grant(&ask);
	for (int i = 0; i < 10; i++)
		move_to(i % 2 ? ONE : TWO, pid);
	ASSERT_EQ(1, poll(&full, 1, -1));
	EXPECT_EQ(-EFAULT, call(full.fd, PMC_IOC_READ, &bad));
	rows = read_rows(full.fd);
	/* Other tasks may have exited meanwhile. */
	EXPECT_LE(2U, rows.lost);
	EXPECT_TRUE(find_row(rows, pid)->row.status & PMC_STATUS_MOVED);
	dismiss(pid);
}

/* More at once than PREEMPT_RT has memory in stock for. */
#define CROWD 700

TEST_F(move, a_crowd_costs_only_those_who_asked_for_moves)
{
	int fd = lease_instructions(PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	int plain = lease_view(fd, 0), asking;
	unsigned int nr_moved = 0;
	pid_t pid = spawn_crowd(CROWD);
	struct rows rows;

	asking = lease_view(fd, PMC_LEASE_MOVES);
	move_to(ONE, pid);
	rows = read_rows(asking);
	for (unsigned int i = 1; i < rows.nr; i++)
		nr_moved += !!(rows.at[i].row.status & PMC_STATUS_MOVED);
	EXPECT_EQ(CROWD, nr_moved + rows.lost);
	EXPECT_EQ(0U, status_of(fd));
	EXPECT_EQ(0U, read_rows(fd).lost + read_rows(plain).lost);
	dismiss(pid);
}

TEST_HARNESS_MAIN
