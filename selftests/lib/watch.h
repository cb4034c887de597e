/* SPDX-License-Identifier: GPL-2.0 */
/* For the tests of commands that run until they are stopped. */
#ifndef SELFTESTS_WATCH_H
#define SELFTESTS_WATCH_H

#include "job.h"
#include "lease.h"
#include "stepper.h"

/* In the group of /dev/pmc. */
#define AS_MEMBER                              \
	"setpriv --reuid 65534 --regid 65534 " \
	"--groups $DEVICE_GROUP --pdeathsig KILL "

static __attribute__((constructor)) void export_device_group(void)
{
	struct stat device = { 0 };
	char gid[16];

	stat(PMC_DEVICE, &device);
	snprintf(gid, sizeof(gid), "%u", device.st_gid);
	setenv("DEVICE_GROUP", gid, 1);
}

#define START_IDLE(job, ...)                         \
	do {                                         \
		job_start(job, "exec " __VA_ARGS__); \
		await_idle(job);                     \
	} while (0)

static inline int job_interrupt(struct job *job)
{
	kill(job->pid, SIGINT);
	return job_finish(job);
}

#define ASSERT_STOPS(job) ASSERT_STATUS(0, job, job_interrupt(job))

/* The next line of its output, valid until the next call; "" at the end. */
static inline const char *job_line(const struct job *job)
{
	static char line[4096];
	size_t used = 0;

	while (used < sizeof(line) - 1 &&
	       read(job->out_fd, &line[used], 1) == 1)
		if (line[used++] == '\n')
			break;
	line[used] = '\0';
	return line;
}

/* The number after @label in @text, or -1. */
static inline long long number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? strtoll(at + strlen(label), NULL, 10) : -1;
}

static inline int occurrences(const char *text, const char *part)
{
	int count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

#endif /* SELFTESTS_WATCH_H */
