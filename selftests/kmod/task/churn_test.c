// SPDX-License-Identifier: GPL-2.0
/* What must hold while leases, tasks and mappings come and go. */
#include <poll.h>
#include <pthread.h>

#include "lib/harness.h"
#include "lib/lease.h"

#define SECONDS 8

static void *map_and_go(void *fd)
{
	const volatile struct pmc_page *page = map_page(*(int *)fd);

	if (page) {
		MUST(page_count(page, 0) < 100000000);
		munmap((void *)page, 4096);
	}
	return NULL;
}

/* Unprivileged, so that its threads are guarded too. */
static void breed(void)
{
	become(61004);
	for (;;) {
		struct ask ask;
		pthread_t threads[2];
		pid_t child;
		int fd;

		ask_init(&ask, PMC_TARGET_PROCESS, 0,
			 PMC_LEASE_START | PMC_LEASE_INHERIT);
		ask_instructions(&ask);
		fd = ask_try(&ask);
		for (int i = 0; i < 2; i++)
			MUST(!pthread_create(&threads[i], NULL, map_and_go,
					     &fd));
		child = spawn();
		if (!child)
			_exit(execl("/bin/true", "true", NULL));
		if (fd >= 0)
			call(fd, PMC_IOC_RELEASE, NULL);
		for (int i = 0; i < 2; i++)
			pthread_join(threads[i], NULL);
		MUST(!reap(child));
		close(fd);
	}
}

static void meddle(pid_t breeder, unsigned int seed)
{
	for (;;) {
		uint32_t target = rand_r(&seed) % 4;
		bool wide = target >= PMC_TARGET_ALL_TASKS;
		struct ask ask;
		int fd;

		ask_init(&ask, target, wide ? 0 : breeder,
			 PMC_LEASE_START | (wide ? 0 : PMC_LEASE_INHERIT));
		ask.req.max_exited = 2;
		ask_instructions(&ask);
		fd = ask_try(&ask);
		MUST(fd >= 0 || fd == -EBUSY);

		pin(breeder, rand_r(&seed) % 2);
		MUST(proc_pmc(breeder));
		if (fd < 0)
			continue;
		usleep(rand_r(&seed) % 20000);
		MUST(!(read_rows(fd).at[0].row.status & PMC_STATUS_INEXACT));
		call(fd, PMC_IOC_STOP, NULL);
		close(fd);
	}
}

TEST(a_loop_is_exact_amid_churn)
{
	int fd = lease_instructions(PMC_TARGET_THREAD, 0, 0);
	uint64_t want = count_loop(fd, 500000);
	double deadline = seconds() + SECONDS;
	pid_t others[3];

	for (unsigned int i = 0; i < ARRAY_SIZE(others); i++) {
		others[i] = spawn();
		if (!others[i] && !i)
			breed();
		if (!others[i])
			meddle(others[0], i);
	}
	for (int rounds = 0; rounds < 20 || seconds() < deadline; rounds++) {
		pin(0, rounds & 1);
		EXPECT_COUNT(want, count_loop(fd, 500000));
	}
	EXPECT_EQ(0U, status_of(fd));

	/* One that has failed has died of something else. */
	for (int i = ARRAY_SIZE(others); i--;) {
		kill(others[i], SIGKILL);
		EXPECT_EQ(128 + SIGKILL, reap(others[i]));
	}
	close(fd);
}

static void *release(void *fd)
{
	pin(0, 1);
	MUST(!call(*(int *)fd, PMC_IOC_RELEASE, NULL));
	return NULL;
}

/* Ending takes several steps, and a refusal must not come between them. */
TEST(whoever_is_told_that_a_lease_has_ended_sees_it_so)
{
	struct pmc_select_request select = { .size = sizeof(select) };
	int keeper = lease_self();

	pin(0, 0);
	for (int round = 0; round < 100; round++) {
		int fd = lease_instructions(PMC_TARGET_THREAD, 0, 0), result;
		struct pollfd watch = { .fd = fd };
		pthread_t ender;

		MUST(!pthread_create(&ender, NULL, release, &fd));
		do {
			result = round % 2 ? call(fd, PMC_IOC_START, NULL) :
					     call(fd, PMC_IOC_SELECT, &select);
		} while (!result);
		ASSERT_EQ(-ESHUTDOWN, result);
		ASSERT_EQ(1, poll(&watch, 1, 0));
		ASSERT_EQ(PMC_STATUS_ENDED, status_of(fd));
		pthread_join(ender, NULL);
		close(fd);
	}
	close(keeper);
}

TEST_HARNESS_MAIN
