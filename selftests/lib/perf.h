/* SPDX-License-Identifier: GPL-2.0 */
/* The PMU's other users: perf, and the NMI watchdog. */
#ifndef SELFTESTS_PERF_H
#define SELFTESTS_PERF_H

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "common.h"

/* AMD's first four answer at the legacy addresses, on every family. */
#define amd_selector(i) ((i) < 4 ? 0xc0010000 + (i) : 0xc0010200 + 2 * (i))
#define amd_counter(i) ((i) < 4 ? 0xc0010004 + (i) : 0xc0010201 + 2 * (i))

#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"

/*
 * A stopped perf event on the caller's user instructions; or -errno. @pmu is
 * one of a hybrid's, or 0 for the first.
 */
static inline int perf_instructions_on(uint64_t pmu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = pmu << PERF_PMU_TYPE_SHIFT |
			  PERF_COUNT_HW_INSTRUCTIONS,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	long fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	return fd < 0 ? -errno : (int)fd;
}

static inline int perf_instructions(void)
{
	return perf_instructions_on(0);
}

/* Does perf count a loop as it should, on whichever kind of core? */
static inline bool perf_works(void)
{
	const char *atom =
		read_text("/sys/bus/event_source/devices/cpu_atom/type");
	int fds[2] = { perf_instructions() }, nr = 1;
	uint64_t count = 0, part;

	if (fds[0] < 0)
		return false;
	if (atom)
		fds[nr++] = perf_instructions_on(strtoul(atom, NULL, 10));
	for (int i = 0; i < nr; i++)
		ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
	spin(1000000);
	for (int i = 0; i < nr; i++)
		ioctl(fds[i], PERF_EVENT_IOC_DISABLE, 0);
	for (int i = 0; i < nr; i++) {
		MUST(fds[i] >= 0 &&
		     read(fds[i], &part, sizeof(part)) == sizeof(part));
		count += part;
		close(fds[i]);
	}
	return count >= 1000000 && count < 1000100 + allowance(count);
}

static inline const char *rdpmc_policy(void)
{
	const char *hybrid = "/sys/bus/event_source/devices/cpu_core/rdpmc";

	return access(hybrid, F_OK) ?
		       "/sys/bus/event_source/devices/cpu/rdpmc" :
		       hybrid;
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

/* The registers of @cpu, as msr-tools reach them. */
static inline int open_msrs(int cpu)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	if (access(path, F_OK))
		MUST(!system("modprobe msr"));
	return open(path, O_RDWR);
}

static inline void write_msr(int cpu, uint32_t msr, uint64_t value)
{
	int fd = open_msrs(cpu);

	MUST(pwrite(fd, &value, sizeof(value), msr) == 8);
	close(fd);
}

static inline uint64_t read_msr(int cpu, uint32_t msr)
{
	int fd = open_msrs(cpu);
	uint64_t value;

	MUST(pread(fd, &value, sizeof(value), msr) == 8);
	close(fd);
	return value;
}

/* The value register of the counter that is the one bit in @counter. */
static inline uint32_t counter_msr(uint64_t counter)
{
	uint32_t i = __builtin_ctzll(counter);

	if (i >= 32)
		return 0x309 + i - 32;
	return __builtin_cpu_is("intel") ? 0xc1 + i : amd_counter(i);
}

/* The watchdog's counter: the kernel's choice, unless the module serves it. */
static inline uint32_t watchdog_msr(void)
{
	const char *served = strstr(read_text("/proc/pmc") ?: "", " watchdog=");
	uint64_t mask = served ? strtoull(strchr(served, '=') + 1, NULL, 16) :
				 0;

	if (!mask)
		return __builtin_cpu_is("intel") ? 0x30a : amd_counter(0);
	return counter_msr(mask);
}

/* Its period is ten seconds of cycles, which the rig would take minutes over. */
static inline void wind_watchdog(int cpu)
{
	write_msr(cpu, watchdog_msr(),
		  (1ULL << atoi(getenv("RIG_WIDTH") ?: "48")) - 100000);
}

/* Does the watchdog's NMI come? */
static inline bool watchdog_barks(void)
{
	double deadline = seconds() + 25;
	uint64_t before = interrupts("NMI:", 0);

	pin(0, 0);
	if (rig_present())
		wind_watchdog(0);
	while (seconds() < deadline) {
		spin(1000000);
		if (interrupts("NMI:", 0) > before)
			return true;
	}
	return false;
}

#endif /* SELFTESTS_PERF_H */
