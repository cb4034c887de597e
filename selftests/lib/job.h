/* SPDX-License-Identifier: GPL-2.0 */
/* Runs shell commands for the tests of pmcdev, and reads what they print. */
#ifndef SELFTESTS_JOB_H
#define SELFTESTS_JOB_H

#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <pmcdev.h>

#include "common.h"

#define JOB_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* What a program that does nothing else runs, from exec to exit, at most. */
#define STARTUP 400000

#define JOB_TEXT_SIZE (1 << 18)

struct job {
	pid_t pid;
	int in, out_fd, err_fd;
	/* After job_finish(). */
	int status;
	char out[JOB_TEXT_SIZE], err[JOB_TEXT_SIZE];
};

/* Commands find the programs beside this test by name. */
static inline void job_set_path(void)
{
	char self[PATH_MAX] = "", *path;

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0 ||
	    asprintf(&path, "%s/programs:%s", dirname(self), getenv("PATH")) <
		    0)
		err(1, "cannot set PATH");
	setenv("PATH", path, 1);
	free(path);
}

static inline void job_startv(struct job *job, const char *format, va_list args)
{
	int in[2], out[2];
	char *script;

	job->err_fd = memfd_create("stderr", MFD_CLOEXEC);
	if (vasprintf(&script, format, args) < 0 || job->err_fd < 0 ||
	    pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC))
		err(1, "cannot start a job");
	job->pid = spawn();
	if (!job->pid) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		dup2(job->err_fd, STDERR_FILENO);
		job_set_path();
		execl("/bin/sh", "sh", "-c", script, NULL);
		_exit(127);
	}
	close(in[0]);
	close(out[1]);
	job->in = in[1];
	job->out_fd = out[0];
	free(script);
}

/* Begin the script with "exec" if job->pid is to be the command's. */
static inline JOB_PRINTF(2) void job_start(struct job *job, const char *format,
					   ...)
{
	va_list args;

	va_start(args, format);
	job_startv(job, format, args);
	va_end(args);
}

/* Takes one line from its standard output; false at the end of that. */
static inline bool job_ready(const struct job *job)
{
	char byte;

	while (read(job->out_fd, &byte, 1) == 1)
		if (byte == '\n')
			return true;
	return false;
}

/* Ends one "wait" of a workload. */
static inline void job_go(const struct job *job)
{
	if (write(job->in, "\n", 1) != 1)
		err(1, "cannot write to a job");
}

static inline void job_await_stderr(const struct job *job)
{
	struct stat file;

	while (!fstat(job->err_fd, &file) && !file.st_size)
		usleep(10000);
}

/* Until it sleeps in system call @number, or has ended. */
static inline void await_syscall(const struct job *job, int number)
{
	siginfo_t ended = { 0 };
	char path[32], start[16];
	const char *text;

	snprintf(path, sizeof(path), "/proc/%d/syscall", job->pid);
	snprintf(start, sizeof(start), "%d ", number);
	while (!ended.si_pid && (text = read_text(path)) &&
	       strncmp(text, start, strlen(start)) != 0) {
		usleep(40000);
		waitid(P_PID, job->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
	}
}

/* Until pmcdev has done all that it had to do, and sleeps; or has failed. */
static inline void await_idle(const struct job *job)
{
	await_syscall(job, SYS_ppoll);
}

static inline void job_slurp(int fd, char text[JOB_TEXT_SIZE])
{
	size_t used = 0;
	ssize_t got;

	while ((got = read(fd, text + used, JOB_TEXT_SIZE - used)) > 0)
		used += (size_t)got;
	MUST(!got && used < JOB_TEXT_SIZE);
	text[used] = '\0';
	close(fd);
}

/* Ends its input, and returns its status as a shell would. */
static inline int job_finish(struct job *job)
{
	close(job->in);
	job_slurp(job->out_fd, job->out);
	job->status = reap(job->pid);
	lseek(job->err_fd, 0, SEEK_SET);
	job_slurp(job->err_fd, job->err);
	return job->status;
}

static inline JOB_PRINTF(2) int job_run(struct job *job, const char *format,
					...)
{
	va_list args;

	va_start(args, format);
	job_startv(job, format, args);
	va_end(args);
	return job_finish(job);
}

#define ASSERT_STATUS(expected, job, call) \
	ASSERT_EQ(expected, call)          \
	TH_LOG("stdout: %s\nstderr: %s", (job)->out, (job)->err)

#define ASSERT_RUNS(expected, job, ...) \
	ASSERT_STATUS(expected, job, job_run(job, __VA_ARGS__))
#define ASSERT_FINISHES(expected, job) \
	ASSERT_STATUS(expected, job, job_finish(job))

#define EXPECT_HAS(text, part)          \
	EXPECT_TRUE(strstr(text, part)) \
	TH_LOG("no '%s' in: %s", part, text)

#define EXPECT_BETWEEN(low, value, high)                          \
	do {                                                      \
		EXPECT_GE((long long)(value), (long long)(low));  \
		EXPECT_LE((long long)(value), (long long)(high)); \
	} while (0)

/* pmcdev failed by itself, with one line: @cause, a semicolon, @remedy. */
static inline bool job_was_refused(const struct job *job, const char *cause,
				   const char *remedy)
{
	const char *at = strstr(job->err, cause);

	if (at)
		at = strchr(at, ';');
	return job->status == 125 && !*job->out && at && strstr(at, remedy) &&
	       strchr(job->err, '\n') == job->err + strlen(job->err) - 1;
}

#define EXPECT_REFUSED(cause, remedy, ...)                                     \
	do {                                                                   \
		struct job refused;                                            \
                                                                               \
		job_run(&refused, __VA_ARGS__);                                \
		EXPECT_TRUE(job_was_refused(&refused, cause, remedy))          \
		TH_LOG("status %d, not for '%s': %s%s", refused.status, cause, \
		       refused.out, refused.err);                              \
	} while (0)

/* Waits until there are @count leases, and returns the newest. */
static inline struct pmc_lease_info await_leases(int count)
{
	struct pmc_lease_info leases[8] = { 0 };
	int fd = pmc_device_open();

	if (fd < 0)
		errx(1, "%s", pmc_error());
	while (pmc_device_list(fd, leases, 8) != count)
		usleep(10000);
	close(fd);
	return leases[count ? count - 1 : 0];
}

/* The output of -x, when no field holds a comma. Row 0 follows the header. */
static inline const char *csv_text(const char *csv, int row, const char *name)
{
	static char field[PMC_MESSAGE_SIZE];
	const char *head = csv, *at = csv;

	for (int i = 0; at && i <= row; i++)
		at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL;
	while (at && *at && *head != '\n') {
		size_t length = strcspn(head, ",\r");

		snprintf(field, sizeof(field), "%.*s", (int)strcspn(at, ",\r"),
			 at);
		if (length == strlen(name) && !strncmp(head, name, length))
			return field;
		head += length + 1;
		at += strlen(field) + 1;
	}
	errx(1, "no '%s' in row %d of: %s", name, row, csv);
}

/* -1 if the field is empty. */
static inline long long csv_number(const char *csv, int row, const char *name)
{
	const char *text = csv_text(csv, row, name);

	return *text ? strtoll(text, NULL, 10) : -1;
}

static inline int csv_rows(const char *csv)
{
	int lines = 0;

	for (; *csv; csv++)
		lines += *csv == '\n';
	return lines - 1;
}

/* The row counts a loop of @n, and what it takes to start a program. */
#define EXPECT_LOOP(n, csv, row)                         \
	EXPECT_BETWEEN(n, csv_number(csv, row, "count"), \
		       (n) + STARTUP + allowance(n))

#endif /* SELFTESTS_JOB_H */
