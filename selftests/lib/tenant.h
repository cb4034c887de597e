/* SPDX-License-Identifier: GPL-2.0 */
/* perf's events while the module serves them, and trials against an idle PMU. */
#ifndef SELFTESTS_TENANT_H
#define SELFTESTS_TENANT_H

#include <inttypes.h>

#include "harness.h"
#include "lease.h"
#include "perf.h"

#define PERF_PMUS "/sys/bus/event_source/devices/"
#define MAX_SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"
#define MAX_CPU_PERCENT "/proc/sys/kernel/perf_cpu_time_max_percent"

/* Waits for what a worker does in its own time. */
#define AWAIT(condition)                             \
	do {                                         \
		double deadline_ = seconds() + 60;   \
                                                     \
		while (!(condition)) {               \
			MUST(seconds() < deadline_); \
			usleep(2000);                \
		}                                    \
	} while (0)

static inline bool pmu_is_idle(void)
{
	return !(query().out_state & PMC_INFO_OWNED);
}

/* The perf_lease line of /proc/pmc; the masks are by type of core. */
struct perf_lease {
	bool serving;
	unsigned int events;
	uint64_t counters[PMC_MAX_CORE_TYPES], watchdog[PMC_MAX_CORE_TYPES];
};

static inline void parse_masks(const char *line, const char *key,
			       uint64_t *masks)
{
	char *at = strstr(line, key);

	MUST(at);
	at += strlen(key);
	for (int t = 0; t < PMC_MAX_CORE_TYPES; t++) {
		masks[t] = strtoull(at, &at, 16);
		if (*at++ != ',')
			break;
	}
}

static inline struct perf_lease read_perf_lease(void)
{
	const char *line = strstr(read_text("/proc/pmc"), "\nperf_lease ");
	struct perf_lease lease = { .serving = line };

	if (line) {
		MUST(sscanf(line, " perf_lease events=%u", &lease.events) == 1);
		parse_masks(line, " counters=", lease.counters);
		parse_masks(line, " watchdog=", lease.watchdog);
	}
	return lease;
}

/* How many core PMUs perf has. On the rig, CPU n is of the n'th. */
static inline int nr_core_pmus(void)
{
	return access(PERF_PMUS "cpu_atom", F_OK) ? 1 : 2;
}

/* The type number of a hybrid's PMU for @cpu; 0 on other machines. */
static inline uint32_t hybrid_pmu(int cpu)
{
	const char *type = read_text(cpu % 2 ? PERF_PMUS "cpu_atom/type" :
					       PERF_PMUS "cpu_core/type");

	return type ? (uint32_t)atoi(type) : 0;
}

/* A stopped event of user mode, for the PMU that @cpu has. */
static inline struct perf_event_attr user_attr(int cpu, uint32_t type,
					       uint64_t config)
{
	uint64_t pmu = hybrid_pmu(cpu);

	if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
		config |= pmu << PERF_PMU_TYPE_SHIFT;
	else if (type == PERF_TYPE_RAW && pmu)
		type = (uint32_t)pmu;
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_kernel = 1,
	};
}

static inline struct perf_event_attr instructions_attr(int cpu)
{
	return user_attr(cpu, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
}

/* No fixed counter has this one. */
static inline struct perf_event_attr branches_attr(int cpu)
{
	return user_attr(cpu, PERF_TYPE_HARDWARE,
			 PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
}

/* The event's descriptor, or a negative errno. */
static inline int open_attr(struct perf_event_attr attr, pid_t pid, int cpu,
			    int leader, unsigned long flags)
{
	long fd = syscall(SYS_perf_event_open, &attr, pid, cpu, leader,
			  flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

/* What an event with user_attr()'s format reads as. */
struct perf_reading {
	uint64_t count, enabled, running;
};

static inline struct perf_reading read_event(int fd)
{
	struct perf_reading reading;

	MUST(read(fd, &reading, sizeof(reading)) == sizeof(reading));
	return reading;
}

/* A system call that takes as many instructions if it fails as if not. */
static inline __attribute__((always_inline)) long
steady_call(long number, long first, long second, long third)
{
	register long fourth __asm__("r10") = 0;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third), "r"(fourth)
			 : "rcx", "r11", "memory");
	return number;
}

#define steady_ioctl(fd, command, arg) \
	steady_call(SYS_ioctl, fd, command, (long)(arg))

/* The kernel's limits on sampling, which its overload brake lowers. */
struct sample_limits {
	char rate[16], percent[16];
};

static inline void set_sample_limits(const char *rate, const char *percent)
{
	/* The rate cannot be written while the brake is off. */
	MUST(write_text(MAX_CPU_PERCENT, "25"));
	MUST(write_text(MAX_SAMPLE_RATE, rate));
	MUST(write_text(MAX_CPU_PERCENT, percent));
}

/* An emulated NMI is slow enough for the brake. Returns the old limits. */
static inline struct sample_limits release_brake(void)
{
	struct sample_limits old;

	snprintf(old.rate, sizeof(old.rate), "%d",
		 atoi(read_text(MAX_SAMPLE_RATE)));
	snprintf(old.percent, sizeof(old.percent), "%d",
		 atoi(read_text(MAX_CPU_PERCENT)));
	/* One of the watchdog's NMIs can lower the rate between the writes. */
	do
		set_sample_limits("100000", "0");
	while (atoi(read_text(MAX_SAMPLE_RATE)) != 100000);
	return old;
}

#define SAMPLED                                                \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_PERIOD)

/* A sample of SAMPLED; a group's values or a call chain come in @rest. */
struct perf_sample {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time, period, rest[];
};

#define PERF_RING_BYTES ((1 + 64) * 4096UL)

/* Nothing is ever consumed, so a record never wraps. */
static inline struct perf_event_mmap_page *map_perf_ring(int fd)
{
	void *ring = mmap(NULL, PERF_RING_BYTES, PROT_READ | PROT_WRITE,
			  MAP_SHARED, fd, 0);

	MUST(ring != MAP_FAILED);
	return ring;
}

/* The first record of @type after @last, which may be NULL; or NULL. */
static inline const void *next_record(const struct perf_event_mmap_page *ring,
				      const void *last, uint32_t type)
{
	const char *at = (const char *)ring + ring->data_offset;
	const char *end = at +
			  __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	const struct perf_event_header *header = last;

	for (at = last ? (const char *)last + header->size : at; at < end;
	     at += header->size) {
		header = (const void *)at;
		MUST(header->size);
		if (header->type == type)
			return header;
	}
	return NULL;
}

static inline uint64_t nr_records(const struct perf_event_mmap_page *ring,
				  uint32_t type)
{
	uint64_t nr = 0;

	for (const void *at = NULL; (at = next_record(ring, at, type));)
		nr++;
	return nr;
}

/* Moves *@sample, which is NULL at first, to the next one. */
static inline bool next_sample(const struct perf_event_mmap_page *ring,
			       const struct perf_sample **sample)
{
	*sample = next_record(ring, *sample, PERF_RECORD_SAMPLE);
	return *sample;
}

struct perf_fds {
	int nr, fd[16];
};

static inline void enable_events(const struct perf_fds *events)
{
	for (int i = 0; i < events->nr; i++)
		steady_ioctl(events->fd[i], PERF_EVENT_IOC_ENABLE, 0);
}

static inline void disable_events(const struct perf_fds *events)
{
	for (int i = 0; i < events->nr; i++)
		steady_ioctl(events->fd[i], PERF_EVENT_IOC_DISABLE, 0);
}

/* The most instructions that those two add to a count. */
#define SWITCHING 400

/*
 * A trial runs a test's body on the idle PMU, and then again under a lease,
 * each time once on every kind of core:
 *
 *	while (NEXT_RUN(trial)) {
 *		int fd = add_event(trial, instructions_attr(trial->cpu));
 *
 *		RUN_WORK(trial, loop);
 *		EXPECT_SAME(trial, read_event(fd).count);
 *	}
 */
struct trial {
	struct ask ask; /* for the lease; change it before the first run */
	int lease; /* stopped; -1 on the idle PMU */
	int cpu, runs;
	struct perf_fds events; /* closed at the end of the run */
	struct perf_event_mmap_page *ring; /* and unmapped */
	unsigned int nr_results, nr_compared;
	uint64_t results[1024]; /* of the idle PMU */
};

static inline void trial_init(struct trial *trial)
{
	*trial = (struct trial){ .lease = -1 };
	ask_init(&trial->ask, PMC_TARGET_THREAD, 0, 0);
	trial->ask.req.max_exited = 16;
	ask_instructions(&trial->ask);
}

static inline bool is_leased(const struct trial *trial)
{
	return trial->lease >= 0;
}

/* @fd is a result of open_attr(). */
static inline int keep_event(struct trial *trial, int fd)
{
	if (fd < 0)
		fprintf(stderr, "# event %d on CPU %d, %s: %s\n",
			trial->events.nr, trial->cpu,
			is_leased(trial) ? "leased" : "idle", strerror(-fd));
	MUST(fd >= 0 && trial->events.nr < (int)LENGTH(trial->events.fd));
	return trial->events.fd[trial->events.nr++] = fd;
}

/* An event on the calling thread. */
static inline int add_event(struct trial *trial, struct perf_event_attr attr)
{
	return keep_event(trial, open_attr(attr, 0, -1, -1, 0));
}

/* The same, sampled into the trial's ring. */
static inline int add_sampled(struct trial *trial, struct perf_event_attr attr)
{
	int fd;

	attr.sample_type |= SAMPLED;
	fd = add_event(trial, attr);
	trial->ring = map_perf_ring(fd);
	return fd;
}

/* It starts and stops with @leader. The caller closes it. */
static inline int open_member(struct perf_event_attr attr, int leader)
{
	int fd;

	attr.disabled = 0;
	fd = open_attr(attr, 0, -1, leader, 0);
	errno = fd < 0 ? -fd : 0;
	MUST(fd >= 0);
	return fd;
}

static inline void end_run(struct __test_metadata *_metadata,
			   struct trial *trial)
{
	struct perf_lease perf = read_perf_lease();

	EXPECT_EQ(is_leased(trial), perf.serving);
	if (is_leased(trial)) {
		EXPECT_EQ(0U, status_of(trial->lease));
		if (trial->events.nr) {
			EXPECT_LT(0U, perf.events);
			EXPECT_NE(0U, perf.counters[0] | perf.counters[1]);
		}
	}
	if (trial->ring)
		munmap(trial->ring, PERF_RING_BYTES);
	trial->ring = NULL;
	while (trial->events.nr)
		close(trial->events.fd[--trial->events.nr]);
}

/* The kernel frees some events a while after they are closed. */
static inline bool lease_after_perf(struct trial *trial)
{
	trial->lease = ask_try(&trial->ask);
	MUST(is_leased(trial) || trial->ask.req.out_reason == PMC_REASON_PERF);
	return is_leased(trial);
}

static inline bool next_run(struct __test_metadata *_metadata,
			    struct trial *trial)
{
	int kinds = nr_core_pmus();

	if (trial->runs)
		end_run(_metadata, trial);
	else
		AWAIT(pmu_is_idle());
	if (trial->runs == kinds)
		AWAIT(lease_after_perf(trial));
	if (trial->runs == 2 * kinds) {
		EXPECT_EQ(trial->nr_results, trial->nr_compared);
		close(trial->lease);
		return false;
	}
	trial->cpu = trial->runs++ % kinds;
	pin(0, trial->cpu);
	return true;
}

#define NEXT_RUN(trial) next_run(_metadata, trial)

/* What the idle PMU gave at this point of the test; there, @value itself. */
static inline uint64_t idle_result(struct trial *trial, uint64_t value)
{
	if (is_leased(trial))
		return trial->results[trial->nr_compared++];
	MUST(trial->nr_results < LENGTH(trial->results));
	return trial->results[trial->nr_results++] = value;
}

#define LOG_RUN(trial)                        \
	TH_LOG("on CPU %d, %s", (trial)->cpu, \
	       is_leased(trial) ? "under the lease" : "with the PMU idle")

#define EXPECT_SAME(trial, value)                             \
	do {                                                  \
		uint64_t leased_ = (value);                   \
		uint64_t idle_ = idle_result(trial, leased_); \
                                                              \
		EXPECT_EQ(idle_, leased_)                     \
		LOG_RUN(trial);                               \
	} while (0)

/* @value is @least, or up to @slack more. */
#define EXPECT_FROM(trial, least, slack, value)              \
	do {                                                 \
		uint64_t least_ = (least), value_ = (value); \
                                                             \
		EXPECT_LE(least_, value_)                    \
		LOG_RUN(trial);                              \
		EXPECT_GE(least_ + (slack), value_)          \
		LOG_RUN(trial);                              \
	} while (0)

/* It must retire the same instructions whether or not its events exist. */
typedef void work_fn(const struct perf_fds *events);

static __attribute__((noinline, unused)) uint64_t
count_work(int lease, work_fn *work, const struct perf_fds *events)
{
	uint64_t before = total(lease);

	__asm__("" : "+r"(work));
	steady_ioctl(lease, PMC_IOC_START, 0);
	work(events);
	steady_ioctl(lease, PMC_IOC_STOP, 0);
	return total(lease) - before;
}

/* A lease must count the work as it does when perf's events stay stopped. */
static inline void run_work(struct __test_metadata *_metadata,
			    struct trial *trial, work_fn *work)
{
	struct perf_fds none = { .nr = trial->events.nr };
	uint64_t alone, beside_perf;

	if (!is_leased(trial)) {
		/* A copy of it in line could differ by an instruction. */
		__asm__("" : "+r"(work));
		work(&trial->events);
		return;
	}
	memset(none.fd, -1, sizeof(none.fd));
	alone = count_work(trial->lease, work, &none);
	beside_perf = count_work(trial->lease, work, &trial->events);
	EXPECT_LT(0U, alone);
	EXPECT_EQ(alone, beside_perf);
}

#define RUN_WORK(trial, work) run_work(_metadata, trial, work)

#endif /* SELFTESTS_TENANT_H */
