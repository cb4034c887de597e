/* SPDX-License-Identifier: GPL-2.0 */
/* The PMU's other users: perf, and the NMI watchdog. */
#ifndef SELFTESTS_PERF_H
#define SELFTESTS_PERF_H

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "common.h"

#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"

/* A stopped perf event on the caller's user instructions; or -errno. */
static inline int perf_instructions(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	long fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	return fd < 0 ? -errno : (int)fd;
}

/* Does perf count a loop as it should? */
static inline bool perf_works(void)
{
	int fd = perf_instructions();
	uint64_t count = 0;

	if (fd < 0)
		return false;
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	spin(1000000);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	MUST(read(fd, &count, sizeof(count)) == sizeof(count));
	close(fd);
	return count >= 1000000 && count < 1000100 + allowance(count);
}

static inline bool watchdog_reads_on(void)
{
	return *read_text(WATCHDOG) == '1';
}

/* The sum over all CPUs of a row of /proc/interrupts, or one @cpu's if >= 0. */
static inline uint64_t interrupts(const char *row, int cpu)
{
	char *at = strstr(read_text("/proc/interrupts"), row), *end;
	uint64_t sum = 0;

	MUST(at);
	at += strlen(row);
	for (int i = 0;; i++, at = end) {
		uint64_t count = strtoull(at, &end, 10);

		if (end == at)
			return sum;
		if (cpu < 0 || cpu == i)
			sum += count;
	}
}

/* Writes a register of @cpu as msr-tools does. */
static inline void write_msr(int cpu, uint32_t msr, uint64_t value)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	if (access(path, F_OK))
		MUST(!system("modprobe msr"));
	fd = open(path, O_WRONLY);
	MUST(fd >= 0 && pwrite(fd, &value, sizeof(value), msr) == 8);
	close(fd);
}

/*
 * Does the watchdog's NMI come? Its period is ten seconds of cycles, which the
 * rig would take minutes over, so there we wind its counter forward.
 */
static inline bool watchdog_barks(void)
{
	double deadline = seconds() + (rig_present() ? 1 : 25);
	uint64_t before = interrupts("NMI:", 0);

	pin(0, 0);
	if (rig_present())
		write_msr(0, __builtin_cpu_is("intel") ? 0x30a : 0xc0010201,
			  (1ULL << atoi(getenv("RIG_WIDTH") ?: "48")) - 100000);
	while (seconds() < deadline) {
		spin(1000000);
		if (interrupts("NMI:", 0) > before)
			return true;
	}
	return false;
}

#endif /* SELFTESTS_PERF_H */
