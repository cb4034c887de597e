// SPDX-License-Identifier: GPL-2.0
/* A loop of N instructions counts N plus a constant, whatever else goes on. */
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/lease.h"

#define LONG_LOOP 20000000

FIXTURE(loop)
{
	int fd;
	uint64_t constant;
};

FIXTURE_VARIANT(loop)
{
	uint64_t counters;
};

/* Intel gives the first its fixed counter. */
FIXTURE_VARIANT_ADD(loop, any_counter){ PMC_ALL_GENERAL | PMC_FIXED(0) };
FIXTURE_VARIANT_ADD(loop, general_counter){ PMC_ALL_GENERAL };

FIXTURE_SETUP(loop)
{
	struct ask ask;

	pin(0, 0);
	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions_on(&ask, variant->counters);
	ask_branches(&ask);
	self->fd = ask_grant(&ask);
	self->constant = count_loop(self->fd, 2) - 2;
	ASSERT_GT(100 + allowance(0), self->constant);
}

FIXTURE_TEARDOWN(loop)
{
	close(self->fd);
}

TEST_F(loop, alone)
{
	struct record before, after;

	for (unsigned long n = 10; n <= 10000000; n *= 10)
		EXPECT_COUNT(n + self->constant, count_loop(self->fd, n));

	before = read_record(self->fd, PMC_READ_TOTAL);
	count_loop(self->fd, 2);
	after = read_record(self->fd, PMC_READ_TOTAL);
	count_loop(self->fd, 1000002);
	EXPECT_COUNT(2 * after.values[1].count - before.values[1].count +
			     500000,
		     read_record(self->fd, PMC_READ_TOTAL).values[1].count);
	EXPECT_EQ(0U, after.row.status);
	EXPECT_LT(0ULL, after.row.time_enabled);
	EXPECT_EQ(after.row.time_enabled, after.values[0].time_running);
}

TEST_F(loop, beside_a_busy_stranger)
{
	pid_t stranger = spawn_stranger(0);

	for (unsigned long n = LONG_LOOP;
	     read_record(self->fd, PMC_READ_TOTAL).row.switches < 50; n += 2)
		EXPECT_COUNT(n + self->constant, count_loop(self->fd, n));
	dismiss(stranger);
}

TEST_F(loop, beside_a_stranger_with_the_same_counters)
{
	pid_t stranger = spawn_stranger(0);
	struct ask ask;
	int other;

	/* Other events, so that each switch has to reprogram. */
	ask_init(&ask, PMC_TARGET_THREAD, stranger, PMC_LEASE_START);
	ask_branches(&ask);
	ask_instructions(&ask)->flags |= PMC_EVENT_KERNEL;
	other = ask_grant(&ask);

	for (unsigned long n = LONG_LOOP;
	     read_record(self->fd, PMC_READ_TOTAL).row.switches < 50; n += 2)
		EXPECT_COUNT(n + self->constant, count_loop(self->fd, n));
	EXPECT_LT(0ULL, total(other));
	dismiss(stranger);
	close(other);
}

TEST_F(loop, bounced_between_cpus)
{
	pid_t me = getpid(), bouncer = spawn();

	for (int cpu = 0; !bouncer; cpu ^= 1) {
		pin(me, cpu);
		usleep(1000);
	}
	for (unsigned long n = LONG_LOOP;
	     read_record(self->fd, PMC_READ_TOTAL).row.migrations < 50; n += 2)
		EXPECT_COUNT(n + self->constant, count_loop(self->fd, n));
	dismiss(bouncer);
}

/* The rig adds @step events, 700 times over, amid a loop. */
static __attribute__((noinline)) uint64_t measure_adding(int fd, uint64_t step)
{
	uint64_t before = total(fd);

	ioctl(fd, PMC_IOC_START, 0);
	for (int i = 0; i < 700; i++) {
		rig_add_user_instructions(step);
		spin(20000);
	}
	ioctl(fd, PMC_IOC_STOP, 0);
	return total(fd) - before;
}

TEST_F(loop, across_hundreds_of_wraps)
{
	struct pmc_core_type type = query().out_types[0];
	bool fixed = variant->counters & type.counters & PMC_ALL_FIXED;
	int width = fixed ? type.fixed_width : type.general_width;
	uint64_t half = 1ULL << (width - 1);
	uint64_t step = half / 8 * 7 + 1, plain, nmis;
	pid_t stranger;

	REQUIRE_RIG();
	plain = measure_adding(self->fd, 0);
	stranger = spawn_stranger(0);
	nmis = rig_nmis_delivered();
	EXPECT_EQ(plain + 700 * step, measure_adding(self->fd, step));
	EXPECT_LE(300U, rig_nmis_delivered() - nmis);
	dismiss(stranger);

	/* With narrow counters the loop can do it unaided. */
	if (half <= 1 << 20) {
		nmis = rig_nmis_delivered();
		EXPECT_EQ(250 * half + self->constant,
			  count_loop(self->fd, 250 * half));
		EXPECT_LE(200U, rig_nmis_delivered() - nmis);
	}
}

/* Bare system calls from here on: libc's locks take varying paths. */
static int family_thread(void *n)
{
	spin((unsigned long)n);
	return 0;
}

static void family_fork(unsigned long n, int generations)
{
	for (int i = 0; i < 2; i++) {
		if (syscall(SYS_fork))
			continue;
		spin(n);
		if (generations > 1)
			family_fork(n, generations - 1);
		syscall(SYS_exit, 0);
	}
	while (syscall(SYS_wait4, -1, NULL, 0, NULL) > 0)
		;
}

#define FAMILY_THREADS 3
#define FAMILY_DESCENDANTS 6

/* A process whose threads, children and grandchildren each loop @n. */
static int count_family(uint32_t target, uint32_t flags, unsigned long n)
{
	static char stacks[FAMILY_THREADS][16384] __attribute__((aligned(16)));
	pid_t pid = spawn();
	int fd;

	if (!pid) {
		syscall(SYS_kill, getpid(), SIGSTOP);
		spin(n);
		for (int i = 0; i < FAMILY_THREADS; i++)
			clone(family_thread, stacks[i] + sizeof(stacks[i]),
			      CLONE_VM | CLONE_SIGHAND | CLONE_THREAD,
			      (void *)n);
		family_fork(n, 2);
		syscall(SYS_exit, 0);
	}
	MUST(waitpid(pid, NULL, WUNTRACED) == pid);
	fd = lease_instructions(target, pid, flags | PMC_LEASE_START);
	kill(pid, SIGCONT);
	MUST(!reap(pid));
	return fd;
}

FIXTURE(family){};

FIXTURE_VARIANT(family)
{
	uint32_t target, flags;
	unsigned int tasks;
};

FIXTURE_VARIANT_ADD(family, thread){ PMC_TARGET_THREAD, 0, 1 };
FIXTURE_VARIANT_ADD(family, process){ PMC_TARGET_PROCESS, 0,
				      1 + FAMILY_THREADS };
FIXTURE_VARIANT_ADD(family,
		    inherited){ PMC_TARGET_PROCESS, PMC_LEASE_INHERIT,
				1 + FAMILY_THREADS + FAMILY_DESCENDANTS };
FIXTURE_VARIANT_ADD(family, inherited_from_a_thread){
	PMC_TARGET_THREAD, PMC_LEASE_INHERIT,
	1 + FAMILY_THREADS + FAMILY_DESCENDANTS
};

FIXTURE_SETUP(family)
{
}

FIXTURE_TEARDOWN(family)
{
}

TEST_F(family, each_task_is_added_exactly_once)
{
	int fd = count_family(variant->target, variant->flags, 2);
	uint64_t constant = total(fd) - 2ULL * variant->tasks;

	close(fd);
	for (unsigned long n = 1000; n <= 4000000; n *= 60) {
		uint64_t want = n * variant->tasks + constant, sum = 0;
		struct rows rows;

		fd = count_family(variant->target, variant->flags, n);
		EXPECT_COUNT(want, total(fd));

		rows = read_rows(fd);
		ASSERT_EQ(1 + variant->tasks, rows.nr);
		for (unsigned int i = 1; i < rows.nr; i++) {
			EXPECT_EQ(PMC_STATUS_EXITED, rows.at[i].row.status);
			EXPECT_LT(n, rows.at[i].value.count);
			sum += rows.at[i].value.count;
		}
		EXPECT_EQ(rows.at[0].value.count, sum);

		/* The rows are handed over once; the total stays. */
		EXPECT_EQ(1U, read_rows(fd).nr);
		EXPECT_EQ(sum, total(fd));
		close(fd);
	}
}

static uint64_t count_from_exec(unsigned long before, uint32_t flags)
{
	return count_exec("/bin/true", before, flags).values[0].count;
}

TEST(counting_begins_at_exec)
{
	uint64_t count = count_from_exec(2, PMC_LEASE_START);

	EXPECT_LT(10000ULL, count);
	EXPECT_COUNT(count, count_from_exec(5000000, PMC_LEASE_START));
	EXPECT_EQ(0ULL, count_from_exec(2, 0));
}

TEST(each_set_gets_its_own_share)
{
	struct pmc_select_request select = { .size = sizeof(select), .set = 1 };
	struct record record;
	uint64_t first;
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, 0);
	ask_instructions_on(&ask, PMC_ALL_GENERAL);
	ask_branches(&ask)->set = 1;
	fd = ask_grant(&ask);
	EXPECT_EQ(1, __builtin_popcountll(ask.req.out_holder.counters[0]));

	first = count_loop(fd, 1000000);
	ASSERT_EQ(0, call(fd, PMC_IOC_SELECT, &select));
	EXPECT_EQ(0ULL, count_loop(fd, 3000000));

	record = read_record(fd, PMC_READ_TOTAL);
	EXPECT_EQ(first, record.values[0].count);
	EXPECT_LT(1500000ULL, record.values[1].count);
	EXPECT_GT(1500050 + allowance(1500000), record.values[1].count);
	EXPECT_LT(0ULL, record.values[0].time_running);
	EXPECT_EQ(record.row.time_enabled,
		  record.values[0].time_running +
			  record.values[1].time_running);
	close(fd);
}

TEST(kernel_mode_is_counted_apart)
{
	const volatile struct pmc_page *page;
	uint64_t oracle, counted;
	struct ask ask;
	int fd, agreed = 0;

	REQUIRE_RIG();
	pin(0, 0);
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions(&ask)->flags = PMC_EVENT_KERNEL;
	fd = ask_grant(&ask);
	page = map_page(fd);
	ASSERT_NE(NULL, page);

	/* The oracle also sees any interrupt just outside, and any switch. */
	for (int i = 0; i < 100; i++) {
		oracle = rig_kernel_instructions();
		counted = page_count(page, 0);
		syscall(SYS_getppid);
		spin(1000);
		counted = page_count(page, 0) - counted;
		oracle = rig_kernel_instructions() - oracle;
		EXPECT_LT(0ULL, counted);
		EXPECT_GE(oracle, counted);
		agreed += oracle == counted;
	}
	EXPECT_LT(80, agreed);
}

TEST_HARNESS_MAIN
