/* SPDX-License-Identifier: GPL-2.0 */
/* A workload of known length, and what every test needs around it. */
#ifndef SELFTESTS_COMMON_H
#define SELFTESTS_COMMON_H

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../rig/oracle.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define NOBODY 65534
#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"

/* Retires exactly @instructions, an even number above 0; half are branches. */
static inline __attribute__((always_inline)) void
spin(unsigned long instructions)
{
	__asm__ volatile("1: sub $2, %0; jnz 1b" : "+r"(instructions) : : "cc");
}

/*
 * How far a count of about @instructions may exceed the truth. The rig is
 * exact. A real CPU counts up to one more at each interrupt and page fault:
 * allow one in 10,000, and 500 for a short run.
 */
static inline uint64_t allowance(uint64_t instructions)
{
	return rig_present() ? 0 : instructions / 10000 + 500;
}

/* For harness.h: @got is @want, within the allowance. */
#define EXPECT_COUNT(want, got)                            \
	do {                                               \
		uint64_t want_ = (want), got_ = (got);     \
                                                           \
		EXPECT_LE(want_, got_ + allowance(want_)); \
		EXPECT_GE(want_ + allowance(want_), got_); \
	} while (0)

#define REQUIRE_RIG()                                        \
	do {                                                 \
		if (!rig_present())                          \
			SKIP(return, "needs the rig's PMU"); \
	} while (0)

/* For set-up that is no part of what a test shows; fails the test. */
#define MUST(condition)                                                        \
	do {                                                                   \
		if (!(condition)) {                                            \
			fprintf(stderr, "# %s:%d: %s failed (%s)\n", __FILE__, \
				__LINE__, #condition, strerror(errno));        \
			abort();                                               \
		}                                                              \
	} while (0)

/* Moves thread @tid, or the caller if 0, to @cpu. */
static inline void pin(pid_t tid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(!sched_setaffinity(tid, sizeof(set), &set) || errno == ESRCH);
}

static inline double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The file's text, valid until the next call; NULL with errno set. */
static inline const char *read_text(const char *path)
{
	static char text[1 << 16];
	int fd = open(path, O_RDONLY), saved;
	ssize_t got = 0;
	size_t used = 0;

	if (fd < 0)
		return NULL;
	while (used < sizeof(text) - 1 &&
	       (got = read(fd, text + used, sizeof(text) - 1 - used)) > 0)
		used += (size_t)got;
	saved = errno;
	close(fd);
	errno = saved;
	text[used] = '\0';
	return got < 0 ? NULL : text;
}

static inline bool kernel_is(const char *words)
{
	return strstr(read_text("/proc/version"), words);
}

static inline bool write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool done = fd >= 0 && write(fd, text, strlen(text)) > 0;

	if (fd >= 0)
		close(fd);
	return done;
}

/* Forks a child that dies with the test. */
static inline pid_t spawn(void)
{
	pid_t pid = fork();

	MUST(pid >= 0);
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

/* Its exit status, or 128 plus the signal. */
static inline int reap(pid_t pid)
{
	int status;

	MUST(waitpid(pid, &status, 0) == pid);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static inline void dismiss(pid_t pid)
{
	kill(pid, SIGKILL);
	reap(pid);
}

/* A busy process on @cpu, which nobody measures. */
static inline pid_t spawn_stranger(int cpu)
{
	pid_t pid = spawn();

	if (pid) {
		pin(pid, cpu);
		return pid;
	}
	for (;;)
		spin(1000000);
}

/* Drops root for @uid, as a member of the group that may open /dev/pmc. */
static inline void become(uid_t uid)
{
	struct stat device;

	MUST(!stat("/dev/pmc", &device));
	MUST(!setgroups(1, &device.st_gid));
	MUST(!setresgid(uid, uid, uid) && !setresuid(uid, uid, uid));
	/* The change of user has reset both. */
	prctl(PR_SET_DUMPABLE, 1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

#endif /* SELFTESTS_COMMON_H */
