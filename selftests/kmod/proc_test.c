// SPDX-License-Identifier: GPL-2.0
/* /proc/<pid>/pmc, /proc/<pid>/task/<tid>/pmc and /proc/pmc. */
#include <dirent.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/lease.h"

/* How often a listing of @path names the file, through a tiny buffer. */
static int times_listed(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY), times = 0;
	char buffer[48] __attribute__((aligned(8)));
	long size;

	MUST(fd >= 0);
	while ((size = syscall(SYS_getdents64, fd, buffer, sizeof(buffer))) > 0)
		for (char *at = buffer; at < buffer + size;
		     at += ((struct dirent64 *)at)->d_reclen)
			times += !strcmp(at + offsetof(struct dirent64, d_name),
					 "pmc");
	close(fd);
	return size ? -1 : times;
}

TEST(every_task_has_the_file)
{
	EXPECT_STREQ("leases 0\n", proc_pmc(1));
	EXPECT_STREQ("leases 0\n", read_text("/proc/self/pmc"));
	EXPECT_STREQ("leases 0\n", read_text("/proc/thread-self/pmc"));
	EXPECT_EQ(1, times_listed("/proc/1"));
	EXPECT_EQ(1, times_listed("/proc/thread-self"));
	EXPECT_TRUE(!read_text("/proc/1/pmcx") && errno == ENOENT);
	EXPECT_TRUE(!read_text("/proc/1/task/pmc") && errno == ENOENT);
}

TEST(a_running_task_is_read_as_of_now)
{
	pid_t pid = spawn_stranger(1);
	int fd = lease_instructions(PMC_TARGET_PROCESS, pid, PMC_LEASE_START);
	char want[64];

	pin(0, 0);
	for (int i = 0; i < 20; i++) {
		int64_t before = (int64_t)total(fd), seen;

		usleep(2000);
		seen = proc_value(proc_pmc(pid), "instructions:u");
		EXPECT_LE(before, seen);
		EXPECT_GE((int64_t)total(fd), seen);
	}
	while (proc_value(proc_pmc(pid), "instructions:u") ==
	       (int64_t)total(fd))
		;

	call(fd, PMC_IOC_STOP, NULL);
	snprintf(want, sizeof(want), "leases 1\ninstructions:u %lu\n",
		 total(fd));
	EXPECT_STREQ(want, proc_pmc(pid));
	close(fd);
	EXPECT_STREQ("leases 0\n", proc_pmc(pid));
	dismiss(pid);
}

static void *work(void *unused)
{
	spin(2000000);
	return NULL;
}

TEST(a_process_includes_its_exited_threads_but_not_its_children)
{
	int fd = lease_instructions(PMC_TARGET_PROCESS, 0,
				    PMC_LEASE_START | PMC_LEASE_INHERIT);
	pid_t child = spawn();
	pthread_t thread;
	int64_t own;

	if (!child)
		_exit(!!work(NULL));
	reap(child);
	for (int i = 0; i < 3; i++) {
		pthread_create(&thread, NULL, work, NULL);
		pthread_join(thread, NULL);
	}
	call(fd, PMC_IOC_STOP, NULL);
	own = proc_value(read_text("/proc/thread-self/pmc"), "instructions:u");
	EXPECT_GT(1000000, own);

	/* Before the exits have been tidied away, and after. */
	own = proc_value(proc_pmc(getpid()), "instructions:u");
	EXPECT_EQ((int64_t)(total(fd) -
			    find_row(read_rows(fd), child)->value.count),
		  own);
	EXPECT_LT(6000000, own);
	usleep(50000);
	EXPECT_EQ(own, proc_value(proc_pmc(getpid()), "instructions:u"));
}

TEST(names_are_kept_apart_and_doubts_are_stated)
{
	struct pmc_select_request select = { .size = sizeof(select), .set = 1 };
	int first = lease_self(), second;
	const char *text;
	struct ask ask;
	char name[64];

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions(&ask);
	ask_event(&ask, "leases", 0xc0, PMC_ALL_GENERAL);
	ask_branches(&ask)->set = 1;
	second = ask_grant(&ask);
	spin(1000000);
	call(second, PMC_IOC_SELECT, &select);
	spin(1000000);
	call(second, PMC_IOC_STOP, NULL);
	call(first, PMC_IOC_STOP, NULL);

	text = proc_pmc(getpid());
	EXPECT_EQ(2, proc_value(text, "leases"));
	EXPECT_EQ((int64_t)total(first), proc_value(text, "instructions:u"));
	EXPECT_EQ(-1, proc_value(text, "instructions:u@coverage_ppm"));

	sprintf(name, "instructions:u@%llu", ask.req.out_holder.id);
	EXPECT_EQ((int64_t)total(second), proc_value(text, name));
	strcat(name, "@coverage_ppm");
	EXPECT_LT(0, proc_value(text, name));
	EXPECT_GE(1, llabs(1000000 - proc_value(text, name) -
			   proc_value(text, "branches:u@coverage_ppm")));
	sprintf(name, "leases@%llu", ask.req.out_holder.id);
	EXPECT_LT(1000000, proc_value(text, name));
}

TEST(an_open_file_never_shows_the_next_owner_of_the_pid)
{
	pid_t pid = spawn_stranger(0), next;
	char path[32], text[64];
	int file, dir;

	sprintf(path, "/proc/%d", pid);
	dir = open(path, O_RDONLY | O_DIRECTORY);
	MUST(dir >= 0);
	file = openat(dir, "pmc", O_RDONLY);
	ASSERT_LE(0, file);
	dismiss(pid);
	EXPECT_TRUE(!proc_pmc(pid) && errno == ENOENT);

	sprintf(text, "%d", pid - 1);
	ASSERT_TRUE(write_text("/proc/sys/kernel/ns_last_pid", text));
	next = spawn_stranger(0);
	if (next == pid)
		EXPECT_STREQ("leases 0\n", proc_pmc(pid));
	EXPECT_TRUE(read(file, text, sizeof(text)) < 0 && errno == ESRCH);
	EXPECT_GT(0, openat(dir, "pmc", O_RDONLY));
	dismiss(next);
}

TEST(the_top_file_lists_hardware_and_leases)
{
	struct ask ask;
	char want[160];

	EXPECT_NE(NULL, strstr(read_text("/proc/pmc"), "\nowned 0\n"));
	prctl(PR_SET_NAME, "a b\nc");
	ask_init(&ask, PMC_TARGET_PROCESS, 0, 0);
	ask_instructions(&ask);
	ask_grant(&ask);

	sprintf(want, "\nlease %llu target=process target_pid=%d pid=%d uid=0 ",
		ask.req.out_holder.id, getpid(), getpid());
	EXPECT_NE(NULL, strstr(read_text("/proc/pmc"), want));
	EXPECT_NE(NULL,
		  strstr(read_text("/proc/pmc"), " comm=a\\040b\\012c\n"));
	EXPECT_NE(NULL, strstr(read_text("/proc/pmc"),
			       "\nleases 1\nserves_perf 1\ntype 0 "));
}

TEST_HARNESS_MAIN
