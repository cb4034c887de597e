// SPDX-License-Identifier: GPL-2.0
/*
 * Counting a thread that never leaves the kernel: io_uring's poller.  Linux
 * 5.10 does not count preemption, so no interrupt finds it at a safe point.
 *
 * Everyday: skylake@5.10
 * Matrix: zen2@5.10
 * Matrix: zen2@latest --memory 1G
 */
#include <dirent.h>
#include <linux/io_uring.h>

#include "lib/harness.h"
#include "lib/hog.h"
#include "lib/module.h"

FIXTURE(poller)
{
	pid_t process, thread;
};

/* The first thread of @process but its leader, or 0. */
static pid_t other_thread(pid_t process)
{
	struct dirent *entry;
	char path[32];
	pid_t tid = 0;
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%d/task", process);
	tasks = opendir(path);
	MUST(tasks);
	while ((!tid || tid == process) && (entry = readdir(tasks)))
		tid = (pid_t)strtol(entry->d_name, NULL, 10);
	closedir(tasks);
	return tid == process ? 0 : tid;
}

FIXTURE_SETUP(poller)
{
	struct io_uring_params params = {
		.flags = IORING_SETUP_SQPOLL | IORING_SETUP_SQ_AFF,
		.sq_thread_cpu = HOG_CPU,
		.sq_thread_idle = 600000,
	};

	pin(0, 0);
	self->process = spawn();
	if (!self->process) {
		long ring;

		pin(0, HOG_CPU);
		ring = syscall(SYS_io_uring_setup, 8, &params);
		MUST(ring >= 0);
		pin(0, 0);
		/* Older pollers sleep until they are first woken. */
		usleep(100000);
		MUST(!syscall(SYS_io_uring_enter, ring, 0, 0,
			      IORING_ENTER_SQ_WAKEUP, NULL, 0));
		MUST(!prctl(PR_SET_NAME, "ready"));
		for (;;)
			pause();
	}
	for (char path[32];; usleep(1000)) {
		snprintf(path, sizeof(path), "/proc/%d/comm", self->process);
		if (!strcmp(read_text(path), "ready\n"))
			break;
	}
	self->thread = other_thread(self->process);
	ASSERT_LT(0, self->thread);
}

FIXTURE_TEARDOWN(poller)
{
	dismiss(self->process);
	throttle_hogs(true);
}

static bool counts_preemption(void)
{
	return kernel_is("PREEMPT");
}

static int lease_kernel_mode(pid_t process)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_PROCESS, process, PMC_LEASE_START);
	ask_instructions(&ask)->flags = PMC_EVENT_KERNEL;
	return ask_grant(&ask);
}

static void await_counts(int fd, pid_t tid)
{
	while (find_row(read_rows(fd), tid)->value.count < 1000000)
		usleep(10000);
}

static uint64_t switches_of(pid_t process, pid_t tid)
{
	const char *field = "nonvoluntary_ctxt_switches:";
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/status", process, tid);
	return strtoull(strstr(read_text(path), field) + strlen(field), NULL,
			10);
}

/* At a real-time priority it is not even preempted by the odd worker. */
TEST_F(poller, is_counted_at_once)
{
	uint64_t switches;
	int fd;

	/* Takes the PMU while the watchdog can still be paused. */
	lease_self();
	throttle_hogs(false);
	make_real_time(self->thread, 1);
	switches = switches_of(self->process, self->thread);
	fd = lease_kernel_mode(self->process);
	await_counts(fd, self->thread);
	EXPECT_EQ(0U, status_of(fd));
	EXPECT_GE(switches + 3, switches_of(self->process, self->thread));
}

TEST_F(poller, at_the_top_priority_is_counted_or_marked)
{
	int fd;

	lease_self();
	throttle_hogs(false);
	make_real_time(self->thread, 99);
	fd = lease_kernel_mode(self->process);
	EXPECT_EQ(counts_preemption() ? 0 : PMC_STATUS_INCOMPLETE,
		  status_of(fd));

	make_real_time(self->thread, 1);
	await_counts(fd, self->thread);
}

TEST_F(poller, a_grant_that_waits_for_it_can_be_revoked)
{
	struct pmc_revoke_request revoke = { .size = sizeof(revoke) };
	int fd = lease_self();
	struct ask ask;
	pid_t holder;

	if (counts_preemption())
		SKIP(return, "here nothing waits for it");
	revoke.id = newest_lease(fd) + 1;
	throttle_hogs(false);
	make_real_time(self->thread, 99);
	holder = spawn();
	if (!holder) {
		ask_init(&ask, PMC_TARGET_PROCESS, self->process, 0);
		ask_instructions(&ask);
		_exit(-ask_try(&ask));
	}
	while (call(fd, PMC_IOC_REVOKE, &revoke) == -ENOENT)
		usleep(1000);
	EXPECT_EQ(ESHUTDOWN, reap(holder));
	EXPECT_EQ(1U, query().out_nr_leases);
}

TEST_F(poller, stat_returns)
{
	char command[128];

	snprintf(command, sizeof(command),
		 "pmcdev stat --strict -e instructions -o /dev/null -p %d true",
		 self->process);
	EXPECT_EQ(0, system(command));
}

TEST_F(poller, does_not_keep_the_module_loaded)
{
	struct stat device;

	if (counts_preemption())
		SKIP(return,
			   "a preemptible kernel's ftrace waits for the poller");
	ASSERT_EQ(0, stat(PMC_DEVICE, &device));
	close(lease_kernel_mode(self->process));
	ASSERT_EQ(0, unload());
	ASSERT_TRUE(load("", device.st_gid));
}

TEST_HARNESS_MAIN
