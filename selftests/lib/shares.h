/* SPDX-License-Identifier: GPL-2.0 */
/* Leases of chosen counters, and what they leave to perf and the watchdog. */
#ifndef SELFTESTS_SHARES_H
#define SELFTESTS_SHARES_H

#include "tenant.h"

static inline unsigned int nr_general(void)
{
	return __builtin_popcountll(general_counters());
}

static inline uint64_t fixed_counters(void)
{
	return query().out_types[0].counters & PMC_ALL_FIXED;
}

/* Where the watchdog runs while it has the choice. */
static inline uint64_t watchdogs_favourite(void)
{
	return is_intel() ? PMC_FIXED(2) : general_counter(nr_general() - 1);
}

/* Asks for each of @counters that a type of core has, for the calling thread. */
static inline void ask_counters(struct ask *ask, uint64_t counters)
{
	struct pmc_info info = query();
	uint64_t any = 0;

	ask_init(ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	for (unsigned int t = 0; t < info.out_nr_types; t++)
		any |= info.out_types[t].counters;
	for (counters &= any; counters; counters &= counters - 1) {
		struct pmc_event *event =
			ask_instructions_on(ask, counters & -counters);

		for (unsigned int t = 0; t < info.out_nr_types; t++)
			event->encoding[t].counters &=
				info.out_types[t].counters;
	}
}

static inline int lease_counters(uint64_t counters)
{
	struct ask ask;

	ask_counters(&ask, counters);
	return ask_grant(&ask);
}

/* On the first type of core. */
static inline uint64_t perf_holds(void)
{
	return read_perf_lease().counters[0];
}

static inline uint64_t watchdog_has(void)
{
	return read_perf_lease().watchdog[0];
}

static inline int must_open(struct perf_event_attr attr, pid_t pid, int cpu)
{
	int fd = open_attr(attr, pid, cpu, -1, 0);

	errno = fd < 0 ? -fd : 0;
	MUST(fd >= 0);
	return fd;
}

/* Debian's default of 3 keeps perf for root.  Returns the old level. */
static inline int set_paranoid(int level)
{
	const char *path = "/proc/sys/kernel/perf_event_paranoid";
	int old = atoi(read_text(path));
	char text[16];

	snprintf(text, sizeof(text), "%d", level);
	MUST(write_text(path, text));
	return old;
}

/* What the stopped event @fd counts of a loop of @length, by a constant path. */
static __attribute__((noinline, unused)) uint64_t
perf_loop(int fd, unsigned long length)
{
	uint64_t before = read_event(fd).count;

	steady_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	spin(length);
	steady_ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	return read_event(fd).count - before;
}

/* What a million more instructions add to that. */
static inline uint64_t perf_million(int fd)
{
	return perf_loop(fd, 1000002) - perf_loop(fd, 2);
}

/*
 * Brings the end of the watchdog's period on @cpu near, moves the caller there,
 * and tells whether the NMI then comes.  The counters must be of full width.
 */
static inline bool served_watchdog_barks(int cpu)
{
	struct perf_lease perf = read_perf_lease();
	uint64_t counter = perf.watchdog[query().out_nr_types > 1 && cpu % 2];
	uint64_t before = interrupts("NMI:", cpu);

	MUST(counter);
	pin(0, cpu);
	write_msr(cpu, counter_msr(counter),
		  (1ULL << query().out_types[0].general_width) - 100000);
	spin(1000000);
	return interrupts("NMI:", cpu) > before;
}

static inline int open_running(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.disabled = 0;
	return must_open(attr, pid, cpu);
}

/* On an idle PMU and CPU 0, so that the kernel has them all to zero there later. */
static inline void use_every_counter_natively(void)
{
	struct perf_fds native = {};

	for (; native.nr < (int)nr_general(); native.nr++)
		native.fd[native.nr] = open_running(branches_attr(0), 0, -1);
	while (native.nr)
		close(native.fd[--native.nr]);
}

#endif /* SELFTESTS_SHARES_H */
