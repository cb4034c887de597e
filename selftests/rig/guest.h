/* SPDX-License-Identifier: GPL-2.0 */
/* What the rig's own tests share: known loops, MSRs and perf events. */
#ifndef RIG_GUEST_H
#define RIG_GUEST_H

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The harness, and what its macros expand to, is not written for -Wextra. */
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wclobbered"
#endif
#include "lib/harness.h"
#include "oracle.h"

#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"
#define PMUS "/sys/bus/event_source/devices/"

#define BIT(n) (1ull << (n))

#define NEEDS(condition)                                      \
	do {                                                  \
		if (!(condition))                             \
			SKIP(return, "needs %s", #condition); \
	} while (0)

static inline uint64_t setting(const char *name)
{
	const char *value = getenv(name);

	return value ? strtoull(value, NULL, 10) : 0;
}

static inline bool model_is(const char *name)
{
	const char *model = getenv("RIG_CPU");

	return rig_present() && model && !strcmp(model, name);
}

static inline bool has_pmu(void)
{
	return rig_present() && !model_is("none");
}

static inline bool is_hybrid(void)
{
	return model_is("alderlake") || model_is("lunarlake");
}

static inline uint64_t counter_max(void)
{
	return BIT(setting("RIG_WIDTH")) - 1;
}

static inline int pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

/* Replaces a one-digit kernel setting. Returns the old digit, or -1. */
static inline int swap_digit(const char *path, int digit)
{
	char old, new = '0' + digit;
	int fd = open(path, O_RDWR);
	bool done = pread(fd, &old, 1, 0) == 1 && pwrite(fd, &new, 1, 0) == 1;

	close(fd);
	return done ? old - '0' : -1;
}

/* 2 * @rounds instructions, of which @rounds are branches. */
RIG_INLINE void spin(uint64_t rounds)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "memory");
}

RIG_INLINE uint64_t rdpmc(uint32_t index)
{
	return rig_total(index);
}

/* For the calling thread; counts from now on. */
static inline int perf_open(uint64_t event, bool user, bool kernel,
			    uint64_t period)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = event,
		.sample_period = period,
		.exclude_user = !user,
		.exclude_kernel = !kernel,
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

/* The number in a file of one of the kernel's PMUs, or -1. */
static inline double perf_property(const char *pmu, const char *name)
{
	char text[128];
	ssize_t length;
	int fd;

	snprintf(text, sizeof(text), PMUS "%s/%s", pmu, name);
	fd = open(text, O_RDONLY);
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	if (length <= 0)
		return -1;
	text[length] = '\0';
	return strtod(text, NULL);
}

static inline uint64_t perf_read(int fd)
{
	uint64_t count;

	return read(fd, &count, sizeof(count)) == sizeof(count) ? count : 0;
}

#endif /* RIG_GUEST_H */
