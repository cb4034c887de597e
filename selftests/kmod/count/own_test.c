// SPDX-License-Identifier: GPL-2.0
/* Switches, and a thread's calls on its own lease, take short cuts that must not show. */
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <sys/prctl.h>

#include "lib/harness.h"
#include "lib/lease.h"

#define LOOP 100000UL

/* A row of another size goes the long way. */
static struct record read_the_long_way(int fd)
{
	struct {
		struct pmc_row row;
		uint64_t newer;
		struct pmc_value values[2];
	} wide;
	struct pmc_read_request req = read_request(PMC_READ_THREAD, &wide,
						   sizeof(wide));

	req.row_size += sizeof(wide.newer);
	MUST(!call(fd, PMC_IOC_READ, &req));
	return (struct record){ wide.row, { wide.values[0], wide.values[1] } };
}

static int lease_two(void)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_branches(&ask);
	ask_instructions(&ask);
	return ask_grant(&ask);
}

#define EXPECT_BETWEEN(field)                       \
	do {                                        \
		EXPECT_LE(before.field, own.field); \
		EXPECT_LE(own.field, after.field);  \
	} while (0)

TEST(a_read_lies_between_two_the_long_way)
{
	struct record before, own, after;
	int fd = lease_two();

	prctl(PR_SET_NAME, "fifteen-letters");
	pin(0, 0);
	usleep(1000);
	pin(0, 1);
	before = read_the_long_way(fd);
	spin(LOOP);
	*(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			       -1, 0) = 0;
	own = read_record(fd, PMC_READ_THREAD);
	after = read_the_long_way(fd);

	EXPECT_EQ(0, memcmp(&after.row, &own.row,
			    offsetof(struct pmc_row, time_enabled)));
	EXPECT_EQ(gettid(), own.row.tid);
	EXPECT_STREQ("fifteen-letters", own.row.comm);
	EXPECT_BETWEEN(row.time_enabled);
	EXPECT_BETWEEN(row.switches);
	EXPECT_BETWEEN(row.migrations);
	EXPECT_BETWEEN(row.faults);
	EXPECT_LT(before.row.faults, own.row.faults);
	EXPECT_BETWEEN(values[0].count);
	EXPECT_BETWEEN(values[1].count);
	EXPECT_LE(before.values[1].count + LOOP, own.values[1].count);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(own.row.time_enabled, own.values[i].time_running);
}

TEST(a_buffer_that_faults)
{
	char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct record *record = (void *)(pages + 4096 - sizeof(struct pmc_row));
	struct pmc_read_request req = read_request(PMC_READ_THREAD, record,
						   4096);
	int fd = lease_two();

	spin(LOOP);
	ASSERT_EQ(0, call(fd, PMC_IOC_READ, &req));
	EXPECT_EQ(1U, req.out_nr_records);
	EXPECT_LE(LOOP, record->values[1].count);

	mprotect(pages + 4096, 4096, PROT_READ);
	EXPECT_EQ(-EFAULT, call(fd, PMC_IOC_READ, &req));
	req.buffer = 0xffffffff81000000;
	EXPECT_EQ(-EFAULT, call(fd, PMC_IOC_READ, &req));
	req.buffer = (uintptr_t)pages;
	req.buffer_size = sizeof(struct pmc_row) +
			  2 * sizeof(struct pmc_value) - 1;
	EXPECT_EQ(-ENOSPC, call(fd, PMC_IOC_READ, &req));
}

TEST(a_reply_that_faults_grants_nothing_and_consumes_nothing)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct record records[4];
	int fd = open_device();
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions(&ask);
	*(struct pmc_lease_request *)page = ask.req;
	*(struct pmc_read_request *)(page + 2048) =
		read_request(PMC_READ_ROWS, records, sizeof(records));
	mprotect(page, 4096, PROT_READ);
	EXPECT_EQ(-EFAULT, call(fd, PMC_IOC_LEASE, page));
	EXPECT_EQ(0U, query().out_nr_leases);

	fd = lease_instructions(PMC_TARGET_THREAD, 0, PMC_LEASE_INHERIT);
	dismiss(spawn_stranger(0));
	EXPECT_EQ(-EFAULT, call(fd, PMC_IOC_READ, page + 2048));
	EXPECT_EQ(3U, read_rows(fd).nr);
}

TEST(a_page_stands_still_while_stopped)
{
	int fd = lease_two();
	const volatile struct pmc_page *page = map_page(fd);
	uint64_t stopped = 0;

	ASSERT_TRUE(page);
	pin(0, 1);
	spawn_stranger(1);
	for (int round = 0; round < 20; round++) {
		spin(LOOP);
		ASSERT_EQ(0, call(fd, PMC_IOC_STOP, NULL));
		EXPECT_LE(stopped + LOOP, page_count(page, 1));
		stopped = page_count(page, 1);
		if (round & 1)
			usleep(100);
		EXPECT_EQ(0U, page->slots[1].mask);
		EXPECT_EQ(stopped, read_the_long_way(fd).values[1].count);
		ASSERT_EQ(0, call(fd, PMC_IOC_START, NULL));
		spin(LOOP);
		EXPECT_LE(stopped + LOOP, page_count(page, 1));
	}
}

TEST(so_does_the_counter)
{
	int fd = lease_two();
	const volatile struct pmc_page *page = map_page(fd);

	ASSERT_TRUE(page);
	pin(0, 1);
	for (int round = 0; round < 5; round++) {
		uint32_t index = page->slots[1].index;
		uint64_t raw;

		ASSERT_EQ(0, call(fd, PMC_IOC_STOP, NULL));
		/* An NMI that is on its way would restart it. */
		spin(LOOP);
		raw = rdpmc(index);
		spin(LOOP);
		EXPECT_EQ(raw, rdpmc(index));
		ASSERT_EQ(0, call(fd, PMC_IOC_START, NULL));
	}
}

static struct {
	int fd, cpu;
	sem_t go, done;
	volatile bool awake, held;
	uint64_t gain;
} sibling;

/* By its page, since a read would put right what a stop has missed. */
static void *measure_loops(void *unused)
{
	const volatile struct pmc_page *page = map_page(sibling.fd);

	pin(0, sibling.cpu);
	while (!sem_wait(&sibling.go)) {
		uint64_t before;

		sibling.awake = true;
		while (sibling.held)
			;
		before = page_count(page, 0);
		spin(LOOP);
		sibling.gain = page_count(page, 0) - before;
		sibling.awake = false;
		sem_post(&sibling.done);
	}
	return unused;
}

/* It runs, on another CPU, or sleeps, on ours, while the lease is stopped. */
static uint64_t gain_after_a_stop(void)
{
	MUST(!call(sibling.fd, PMC_IOC_START, NULL));
	sem_post(&sibling.go);
	sem_wait(&sibling.done);
	MUST(sibling.gain >= LOOP);

	if (sibling.cpu) {
		/* This read finds it asleep, and has its CPU forget the lease. */
		usleep(2000);
		total(sibling.fd);
		sibling.held = true;
		sem_post(&sibling.go);
		while (!sibling.awake)
			;
	}
	MUST(!call(sibling.fd, PMC_IOC_STOP, NULL));
	sibling.held = false;
	if (!sibling.cpu)
		sem_post(&sibling.go);
	sem_wait(&sibling.done);
	return sibling.gain;
}

TEST(a_stop_reaches_every_other_thread)
{
	pin(0, 0);
	sibling.fd = lease_instructions(PMC_TARGET_PROCESS, 0, 0);
	for (sibling.cpu = 0; sibling.cpu < 2; sibling.cpu++) {
		pthread_t thread;

		sem_init(&sibling.go, 0, 0);
		sem_init(&sibling.done, 0, 0);
		pthread_create(&thread, NULL, measure_loops, NULL);
		for (int round = 0; round < 5; round++)
			EXPECT_EQ(0U, gain_after_a_stop());
		pthread_cancel(thread);
		pthread_join(thread, NULL);
	}
}

TEST(an_ended_lease_does_not_start_again)
{
	struct pmc_select_request select = { .size = sizeof(select) };
	int fd = lease_two();
	uint64_t count;

	ASSERT_EQ(0, call(fd, PMC_IOC_STOP, NULL));
	ASSERT_EQ(0, call(fd, PMC_IOC_RELEASE, NULL));
	count = total(fd);
	EXPECT_EQ(-ESHUTDOWN, call(fd, PMC_IOC_SELECT, &select));
	EXPECT_EQ(-ESHUTDOWN, call(fd, PMC_IOC_START, NULL));
	EXPECT_EQ(-ESHUTDOWN, call(fd, PMC_IOC_STOP, NULL));
	EXPECT_EQ(count, total(fd));
}

static void *exec_self(void *unused)
{
	char fd[16];

	snprintf(fd, sizeof(fd), "%d", dup(lease_self()));
	setenv("OWN_TEST_LEASE", fd, 1);
	execl("/proc/self/exe", "own_test", NULL);
	_exit(2);
	return unused;
}

/* The program that exec_self() becomes. */
static __attribute__((constructor)) void report_own_id(void)
{
	const char *fd = getenv("OWN_TEST_LEASE");
	struct pmc_row row;

	if (!fd)
		return;
	/* Twice, as a buffer that is not paged in yet goes the long way. */
	for (int i = 0; i < 2; i++)
		row = read_record((int)strtol(fd, NULL, 10), PMC_READ_THREAD)
			      .row;
	_exit(row.tid != (uint32_t)getpid() || row.pid != row.tid);
}

TEST(a_thread_that_execs_takes_the_leaders_id)
{
	pid_t pid = spawn();
	pthread_t thread;

	if (!pid) {
		pthread_create(&thread, NULL, exec_self, NULL);
		pause();
	}
	EXPECT_EQ(0, reap(pid));
}

TEST_HARNESS_MAIN
