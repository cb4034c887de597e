// SPDX-License-Identifier: GPL-2.0
/* The mapped page, and how long the right to rdpmc lasts. */
#include <pthread.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/modes.h"
#include "lib/perf.h"
#include "lib/rdpmc.h"

static bool may_rdpmc_on_both_cpus(bool want)
{
	bool same = true;

	for (int i = 0; i < 4; i++) {
		pin(0, i & 1);
		same &= may_rdpmc() == want;
		usleep(1000);
		same &= may_rdpmc() == want;
	}
	return same;
}

TEST(the_right_lasts_as_long_as_a_mapping)
{
	int fd = lease_self();
	const volatile struct pmc_page *first, *second;
	uint64_t count;

	/* Both CPUs now hold this address space, without the right. */
	EXPECT_TRUE(may_rdpmc_on_both_cpus(false));
	first = map_page(fd);
	ASSERT_NE(NULL, first);
	EXPECT_TRUE(may_rdpmc());
	EXPECT_TRUE(may_rdpmc_on_both_cpus(true));

	second = mremap((void *)map_page(fd), 4096, 4096,
			MREMAP_MAYMOVE | MREMAP_FIXED, (void *)0x10000000);
	ASSERT_NE(MAP_FAILED, second);
	munmap((void *)first, 4096);
	ASSERT_EQ(0, call(fd, PMC_IOC_RELEASE, NULL));
	EXPECT_TRUE(may_rdpmc_on_both_cpus(true));

	count = total(fd);
	EXPECT_EQ(count, page_count(second, 0));
	EXPECT_EQ(PMC_STATUS_ENDED, second->status);
	close(fd);
	munmap((void *)second, 4096);
	EXPECT_FALSE(may_rdpmc());
	EXPECT_TRUE(may_rdpmc_on_both_cpus(false));
}

TEST(a_mapping_alone_keeps_the_lease)
{
	int fd = lease_self();
	const volatile struct pmc_page *page = map_page(fd);
	uint64_t before;

	ASSERT_NE(NULL, page);
	close(fd);
	before = page_count(page, 0);
	spin(100000);
	EXPECT_LT(100000U, page_count(page, 0) - before);
	EXPECT_EQ(1U, query().out_nr_leases);
	munmap((void *)page, 4096);
	EXPECT_EQ(0U, query().out_nr_leases);
}

/* No switch tidies a page once its lease has let go of the task. */
TEST(a_page_stands_still_after_a_release_by_another)
{
	int fd = lease_self(), next;
	const volatile struct pmc_page *page = map_page(fd);
	pid_t child;

	pin(0, 0);
	child = spawn();
	if (!child)
		_exit(call(fd, PMC_IOC_RELEASE, NULL));
	ASSERT_EQ(0, reap(child));

	next = lease_self();
	spin(100000);
	EXPECT_LT(100000U, total(next));
	EXPECT_EQ(total(fd), page_count(page, 0));
}

TEST(a_child_gets_neither_page_nor_right)
{
	int fd = lease_self();
	void *page = (void *)map_page(fd);
	pid_t child = spawn();

	if (!child)
		_exit(may_rdpmc() | !msync(page, 4096, MS_ASYNC) << 1 |
		      (map_page(fd) || errno != ENOENT) << 2);
	EXPECT_EQ(0, reap(child));
	EXPECT_TRUE(may_rdpmc());
}

TEST(nor_does_a_child_keep_the_right_that_perf_gave)
{
	pid_t child;

	ASSERT_NE(MAP_FAILED, mmap(NULL, 4096, PROT_READ, MAP_SHARED,
				   perf_instructions(), 0));
	EXPECT_TRUE(may_rdpmc());
	child = spawn();
	if (!child)
		_exit(may_rdpmc());
	EXPECT_EQ(0, reap(child));
}

static void *spin_until(void *done)
{
	while (!*(volatile bool *)done)
		;
	return (void *)may_rdpmc();
}

/* It is never asleep, and never running when we are. */
TEST(a_busy_sibling_on_our_cpu_does_not_hold_up_the_mapping)
{
	volatile bool done = false;
	pthread_t thread;
	void *allowed;

	/* Until the probe that an earlier attach may have left has gone. */
	sleep(6);
	pin(0, 0);
	become(1000);
	pthread_create(&thread, NULL, spin_until, (void *)&done);
	EXPECT_NE(NULL, map_page(lease_self()));
	done = true;
	pthread_join(thread, &allowed);
	EXPECT_NE(NULL, allowed);
}

/* A real-time task can keep any ordinary worker off its CPU for good. */
TEST(the_thread_that_visits_cpus_outranks_real_time_tasks)
{
	/* Linux 5.10 offers a module no priority but the middle one. */
	EXPECT_EQ(0,
		  system("set -- $(ps -C pmcdev/0 -o cls=,rtprio= | grep FF);"
			 "[ $2 = 99 ] || { [ $2 = 50 ] && ! grep -q "
			 "ksymtab_sched_setattr_nocheck /proc/kallsyms; }"));
}

TEST(the_administrator_can_deny_rdpmc)
{
	const char *policy = rdpmc_policy();
	int fd = lease_self();

	ASSERT_TRUE(write_text(policy, "0"));
	EXPECT_TRUE(!map_page(fd) && errno == EPERM);
	ASSERT_TRUE(write_text(policy, "1"));
	EXPECT_FALSE(may_rdpmc());
	EXPECT_NE(NULL, map_page(fd));
}

static bool faults(uint32_t index)
{
	signal(SIGSEGV, rdpmc_refused);
	if (sigsetjmp(after_rdpmc, 1))
		return true;
	rdpmc(index);
	return false;
}

TEST(a_reader_that_is_denied_rdpmc_runs_on_and_sees_only_its_own)
{
	const volatile struct pmc_page *page;
	uint64_t before, after, strangers;
	bool had_right, faulted;
	struct ask ask;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_GENERAL(0));
	ask_grant(&ask);
	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions_on(&ask, PMC_GENERAL(1));
	fd = ask_grant(&ask);
	page = map_page(fd);
	ASSERT_NE(NULL, page);

	ASSERT_TRUE(write_text(rdpmc_policy(), "0"));
	had_right = may_rdpmc();
	before = page_count(page, 0);
	spin(1000000);
	after = page_count(page, 0);
	strangers = rdpmc(0);
	EXPECT_EQ(PMC_STATUS_NO_RDPMC, page->status);
	EXPECT_EQ(0U, status_of(fd));
	munmap((void *)page, 4096);
	faulted = faults(1);
	ASSERT_TRUE(write_text(rdpmc_policy(), "1"));

	EXPECT_FALSE(had_right);
	EXPECT_LT(1000000U, after - before);
	EXPECT_GT(1000200 + allowance(1000000), after - before);
	EXPECT_EQ(0U, strangers);
	EXPECT_TRUE(faulted);
}

TEST(other_faults_of_a_reader_are_still_its_own)
{
	pid_t child = spawn();

	if (!child) {
		MUST(map_page(lease_self()));
		__asm__ volatile("hlt");
		_exit(0);
	}
	EXPECT_EQ(128 + SIGSEGV, reap(child));
}

/* Takes a lease, gives a child its file, and leaves by @path's exec or by exit. */
static pid_t leave_lease_to_child(uint32_t flags, const char *path, int hold[2])
{
	pid_t holder = spawn();

	if (holder)
		return holder;
	lease_instructions(PMC_TARGET_PROCESS, 0, PMC_LEASE_START | flags);
	close(hold[1]);
	if (!syscall(SYS_fork))
		_exit((int)read(hold[0], &flags, 1));
	closefrom(3);
	if (path)
		execl(path, path, NULL);
	_exit(0);
}

static bool leases_come_to(uint32_t count)
{
	for (int i = 0; i < 3000 && query().out_nr_leases != count; i++)
		usleep(10000);
	return query().out_nr_leases == count;
}

TEST(a_bound_lease_ends_with_its_program_whoever_has_the_file)
{
	int hold[2];

	ASSERT_EQ(0, pipe(hold));
	EXPECT_EQ(0, reap(leave_lease_to_child(PMC_LEASE_BOUND, NULL, hold)));
	EXPECT_TRUE(leases_come_to(0));
	EXPECT_EQ(0, reap(leave_lease_to_child(PMC_LEASE_BOUND, "/bin/true",
					       hold)));
	EXPECT_TRUE(leases_come_to(0));
	EXPECT_EQ(0, reap(leave_lease_to_child(0, NULL, hold)));
	close(lease_self());
	EXPECT_EQ(1U, query().out_nr_leases);
	close(hold[1]);
	EXPECT_TRUE(leases_come_to(0));
}

static void *leave_with_own_files(void *unused)
{
	return (void *)(long)unshare(CLONE_FILES);
}

TEST(a_bound_lease_outlives_other_closes)
{
	int fd = lease_instructions(PMC_TARGET_PROCESS, 0,
				    PMC_LEASE_START | PMC_LEASE_BOUND);
	pthread_t thread;
	uint64_t before;

	close(dup(fd));
	EXPECT_EQ(0, system("true"));
	ASSERT_EQ(0, pthread_create(&thread, NULL, leave_with_own_files, NULL));
	pthread_join(thread, NULL);
	usleep(100000);
	before = total(fd);
	spin(100000);
	EXPECT_LT(100000U, total(fd) - before);
	EXPECT_EQ(0U, status_of(fd));
}

static void *read_own_page(void *fd)
{
	const volatile struct pmc_page *page = map_page(*(int *)fd);
	uint64_t wrong = !page, before, by_ioctl;

	for (int i = 0; page && i < 200; i++) {
		before = page_count(page, 0);
		spin(20000);
		by_ioctl = read_record(*(int *)fd, PMC_READ_THREAD)
				   .values[0]
				   .count;
		wrong += by_ioctl - before - 20000 > 1000;
		wrong += page_count(page, 0) - by_ioctl > 1000;
		sched_yield();
	}
	return (void *)wrong;
}

TEST(each_thread_has_a_page_of_its_own)
{
	int fd = lease_instructions(PMC_TARGET_PROCESS, 0, PMC_LEASE_START);
	pthread_t threads[4];
	void *wrong;

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, read_own_page,
					    &fd));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		pthread_join(threads[i], &wrong);
		EXPECT_EQ(NULL, wrong);
	}
}

MODE_FIXTURE(mode);

/* The kernel zeroes the watchdog's counter when it first grants rdpmc. */
TEST_F(mode, a_first_mapping_leaves_a_cpu_lease_intact)
{
	struct record before, after;
	struct ask ask;
	int cpus, fd;

	ask_init(&ask, PMC_TARGET_CPUS, 0, PMC_LEASE_START);
	ask_event(&ask, "cycles:u", is_intel() ? 0x3c : 0x76,
		  is_intel() ? PMC_FIXED(1) : PMC_GENERAL(0));
	cpus = ask_grant(&ask);
	fd = lease_self();

	spin(1000000);
	before = read_record(cpus, PMC_READ_TOTAL);
	ASSERT_NE(NULL, map_page(fd));
	EXPECT_TRUE(may_rdpmc_on_both_cpus(true));
	after = read_record(cpus, PMC_READ_TOTAL);

	EXPECT_EQ(0U, after.row.status);
	EXPECT_GT(rig_present() ? 200000U : 1000000000U,
		  after.values[0].count - before.values[0].count);
}

TEST_F(mode, and_a_later_cpu_lease_leaves_an_every_task_lease_intact)
{
	struct ask ask;
	int all;

	ask_init(&ask, PMC_TARGET_ALL_TASKS, 0, PMC_LEASE_START);
	ask_event(&ask, "cycles:u", is_intel() ? 0x3c : 0x76,
		  is_intel() ? PMC_FIXED(1) : PMC_GENERAL(0));
	all = ask_grant(&ask);
	lease_instructions(PMC_TARGET_CPUS, 0, PMC_LEASE_START);

	/* The threads that did the work have no user mode. */
	for (struct rows rows = read_rows(all); --rows.nr;)
		if (!strncmp(rows.at[rows.nr].row.comm, "kworker", 7) ||
		    !strncmp(rows.at[rows.nr].row.comm, "pmcdev/", 7))
			EXPECT_EQ(0U, rows.at[rows.nr].value.count);
}

TEST_HARNESS_MAIN
