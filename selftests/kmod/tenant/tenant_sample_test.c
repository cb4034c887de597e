// SPDX-License-Identifier: GPL-2.0
/*
 * perf samples the same under a lease as on an idle PMU.
 *
 * Everyday: skylake zen2
 * Matrix: all skylake@5.10 skylake@6.1 skylake@6.12-rt skylake@latest
 * Matrix: zen2@5.10 zen2@6.1 zen2@6.12-rt zen2@latest
 * Matrix: skylake --width 21
 */
#include <linux/bpf.h>
#include <stddef.h>
#include <sys/resource.h>

#include "lib/ring.h"
#include "lib/tenant.h"

#define PERIOD 200000UL
#define SAMPLES 20UL
/* It ends in mid-period, where a late NMI changes nothing. */
#define LOOP (SAMPLES * PERIOD + PERIOD / 2)

FIXTURE(sample)
{
	struct trial trial;
	struct sample_limits limits;
	/* The most instructions from an overflow to its sample. */
	uint64_t skid;
};

FIXTURE_SETUP(sample)
{
	self->limits = release_brake();
	REQUIRE_RIG();
	self->skid = strtoul(getenv("RIG_NMI_DELAY") ?: "0", NULL, 10) + 100;
	trial_init(&self->trial);
}

FIXTURE_TEARDOWN_PARENT(sample)
{
	set_sample_limits(self->limits.rate, self->limits.percent);
}

#define TRIAL (&self->trial)
#define CPU (self->trial.cpu)

static struct perf_event_attr periodic(int cpu, uint64_t period)
{
	struct perf_event_attr attr = instructions_attr(cpu);

	attr.sample_period = period;
	return attr;
}

/* Asking for a frame's address gives it the pointer that a chain follows. */
static void *volatile frames[2], *volatile returns[2];

static __attribute__((noinline, aligned(128))) void inner(unsigned long n)
{
	frames[0] = __builtin_frame_address(0);
	returns[0] = __builtin_return_address(0);
	spin(n);
}

static __attribute__((noinline)) void outer(unsigned long n)
{
	inner(n);
	frames[1] = __builtin_frame_address(0);
	returns[1] = __builtin_return_address(0);
}

static bool is_in_loop(uint64_t ip)
{
	return ip - (uintptr_t)inner < 128;
}

/* A late NMI can land in an interrupt that has begun meanwhile. */
static bool is_in_kernel(const struct perf_sample *sample)
{
	return (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
	       PERF_RECORD_MISC_KERNEL;
}

static void loop(const struct perf_fds *events)
{
	enable_events(events);
	outer(LOOP);
	disable_events(events);
}

/* The ring has the loop's samples, and the event has counted all of it. */
static void expect_loop(struct __test_metadata *_metadata, struct trial *trial,
			uint64_t period)
{
	uint64_t count = read_event(trial->events.fd[0]).count, nr = 0;
	uint64_t in_loop = 0, time = 0;

	for (const struct perf_sample *sample = NULL;
	     next_sample(trial->ring, &sample);) {
		nr++;
		in_loop += is_in_loop(sample->ip);
		EXPECT_NE(is_in_loop(sample->ip), is_in_kernel(sample));
		EXPECT_EQ(period, sample->period);
		EXPECT_EQ((uint32_t)gettid(), sample->tid);
		EXPECT_LE(time, sample->time);
		time = sample->time;
	}
	EXPECT_FROM(trial, LOOP / period, 0, nr);
	EXPECT_LT(nr / 2, in_loop);
	EXPECT_FROM(trial, LOOP, SWITCHING, count);
	EXPECT_SAME(trial, count);
}

TEST_F(sample, a_fixed_period)
{
	while (NEXT_RUN(TRIAL)) {
		add_sampled(TRIAL, periodic(CPU, PERIOD));
		RUN_WORK(TRIAL, loop);
		expect_loop(_metadata, TRIAL, PERIOD);
	}
}

/* That leaves perf the fixed counter for instructions, if there is one. */
TEST_F(sample, beside_a_lease_on_a_general_counter)
{
	for (int t = 0; t < PMC_MAX_CORE_TYPES; t++)
		TRIAL->ask.events[0].encoding[t].counters = PMC_ALL_GENERAL;
	while (NEXT_RUN(TRIAL)) {
		add_sampled(TRIAL, periodic(CPU, PERIOD));
		RUN_WORK(TRIAL, loop);
		expect_loop(_metadata, TRIAL, PERIOD);
	}
}

/* A counter of 21 bits has to be armed several times for one sample. */
TEST_F(sample, a_long_period)
{
	while (NEXT_RUN(TRIAL)) {
		add_sampled(TRIAL, periodic(CPU, 15 * PERIOD));
		RUN_WORK(TRIAL, loop);
		EXPECT_FROM(TRIAL, 1, 0,
			    nr_records(TRIAL->ring, PERF_RECORD_SAMPLE));
		for (const struct perf_sample *sample = NULL;
		     next_sample(TRIAL->ring, &sample);)
			EXPECT_EQ(15 * PERIOD, sample->period);
		EXPECT_SAME(TRIAL, read_event(TRIAL->events.fd[0]).count);
	}
}

/* Each sleep comes a quarter of a period from the nearest overflow. */
static void fitful_loop(const struct perf_fds *events)
{
	enable_events(events);
	inner(PERIOD / 4);
	for (unsigned long i = 0; i < 2 * SAMPLES; i++) {
		usleep(100);
		inner(PERIOD / 2);
	}
	disable_events(events);
}

TEST_F(sample, a_period_outlasts_switches)
{
	while (NEXT_RUN(TRIAL)) {
		int fd = add_sampled(TRIAL, periodic(CPU, PERIOD));

		RUN_WORK(TRIAL, fitful_loop);
		EXPECT_FROM(TRIAL, SAMPLES, 0,
			    nr_records(TRIAL->ring, PERF_RECORD_SAMPLE));
		EXPECT_SAME(TRIAL, read_event(fd).count);
	}
}

TEST_F(sample, call_chains)
{
	while (NEXT_RUN(TRIAL)) {
		struct perf_event_attr attr = periodic(CPU, PERIOD);

		attr.sample_type = PERF_SAMPLE_CALLCHAIN;
		attr.exclude_callchain_kernel = 1;
		add_sampled(TRIAL, attr);
		RUN_WORK(TRIAL, loop);
		expect_loop(_metadata, TRIAL, PERIOD);
		for (const struct perf_sample *sample = NULL;
		     next_sample(TRIAL->ring, &sample);) {
			const uint64_t *chain = sample->rest + 1;

			ASSERT_LE(4U, sample->rest[0]);
			EXPECT_EQ((uint64_t)PERF_CONTEXT_USER, chain[0]);
			EXPECT_TRUE(is_in_loop(chain[1]));
			EXPECT_EQ((uintptr_t)returns[0], chain[2]);
			EXPECT_EQ((uintptr_t)returns[1], chain[3]);
		}
	}
}

TEST_F(sample, each_reads_its_group)
{
	while (NEXT_RUN(TRIAL)) {
		struct perf_event_attr attr = periodic(CPU, PERIOD);
		uint64_t nr = 0;
		int member;

		attr.sample_type = PERF_SAMPLE_READ;
		attr.read_format = PERF_FORMAT_GROUP;
		member = open_member(branches_attr(CPU),
				     add_sampled(TRIAL, attr));
		RUN_WORK(TRIAL, loop);
		for (const struct perf_sample *sample = NULL;
		     next_sample(TRIAL->ring, &sample);) {
			uint64_t instructions = sample->rest[1];

			nr++;
			ASSERT_EQ(2U, sample->rest[0]);
			EXPECT_FROM(TRIAL, nr * PERIOD, self->skid,
				    instructions);
			EXPECT_FROM(TRIAL, instructions / 2 - 50, 50,
				    sample->rest[2]);
		}
		EXPECT_EQ(SAMPLES, nr);
		EXPECT_SAME(TRIAL, read_event(member).count);
		close(member);
	}
}

static void change_period(const struct perf_fds *events)
{
	uint64_t period = PERIOD / 4;

	enable_events(events);
	inner(LOOP);
	steady_ioctl(events->fd[0], PERF_EVENT_IOC_PERIOD, &period);
	inner(LOOP / 4);
	disable_events(events);
}

TEST_F(sample, a_new_period_begins_at_once)
{
	while (NEXT_RUN(TRIAL)) {
		int fd = add_sampled(TRIAL, periodic(CPU, PERIOD));
		uint64_t nr = 0;

		RUN_WORK(TRIAL, change_period);
		for (const struct perf_sample *sample = NULL;
		     next_sample(TRIAL->ring, &sample);) {
			EXPECT_FROM(TRIAL, nr < SAMPLES ? PERIOD : PERIOD / 4,
				    0, sample->period);
			nr++;
		}
		EXPECT_FROM(TRIAL, 2 * SAMPLES, 0, nr);
		EXPECT_SAME(TRIAL, read_event(fd).count);
	}
}

/* The signal stays blocked, so that no handler adds to the lease's count. */
static void ask_for_signals(int fd)
{
	struct f_owner_ex owner = { F_OWNER_TID, gettid() };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	MUST(!sigprocmask(SIG_BLOCK, &set, NULL));
	MUST(!fcntl(fd, F_SETOWN_EX, &owner) && !fcntl(fd, F_SETSIG, SIGRTMIN));
	MUST(!fcntl(fd, F_SETFL, O_ASYNC));
}

/* The code of the next signal, which is about @fd; or 0 if none comes. */
static int next_signal(int fd, time_t patience)
{
	struct timespec timeout = { .tv_sec = patience };
	siginfo_t info;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	if (sigtimedwait(&set, &info, &timeout) < 0)
		return 0;
	MUST(info.si_fd == fd);
	return info.si_code;
}

static void one_period(const struct perf_fds *events)
{
	enable_events(events);
	inner(PERIOD);
	disable_events(events);
}

static void allow_three(const struct perf_fds *events)
{
	steady_ioctl(events->fd[0], PERF_EVENT_IOC_REFRESH, 3);
	inner(LOOP);
}

TEST_F(sample, a_signal_for_each_overflow)
{
	while (NEXT_RUN(TRIAL)) {
		struct perf_event_attr attr = periodic(CPU, PERIOD);
		int fd;

		attr.wakeup_events = 1;
		fd = add_sampled(TRIAL, attr);
		ask_for_signals(fd);
		/* Half a period first, to keep the overflows in mid-loop. */
		enable_events(&TRIAL->events);
		inner(PERIOD / 2);
		disable_events(&TRIAL->events);
		for (int i = 0; i < 5; i++) {
			EXPECT_EQ(0, next_signal(fd, 0));
			RUN_WORK(TRIAL, one_period);
			ASSERT_EQ(POLL_IN, next_signal(fd, 30))
			LOG_RUN(TRIAL);
		}
		EXPECT_EQ(0, next_signal(fd, 0));
		EXPECT_SAME(TRIAL, read_event(fd).count);
	}
}

TEST_F(sample, a_refresh_allows_so_many_overflows)
{
	while (NEXT_RUN(TRIAL)) {
		int fd = add_sampled(TRIAL, periodic(CPU, PERIOD)), code;

		ask_for_signals(fd);
		for (uint64_t nr = 3; nr <= 9; nr += 3) {
			RUN_WORK(TRIAL, allow_three);
			/* A real-time kernel may merge the signals. */
			while ((code = next_signal(fd, 30)) == POLL_IN)
				;
			ASSERT_EQ(POLL_HUP, code)
			LOG_RUN(TRIAL);
			EXPECT_FROM(
				TRIAL, nr, 0,
				nr_records(TRIAL->ring, PERF_RECORD_SAMPLE));
			EXPECT_FROM(TRIAL, nr * PERIOD, self->skid,
				    read_event(fd).count);
		}
	}
}

static void system_calls(const struct perf_fds *events)
{
	enable_events(events);
	for (int i = 0; i < 200; i++)
		steady_call(SYS_getppid, 0, 0, 0);
	disable_events(events);
}

/* The way out of each NMI is long enough to raise the next. */
TEST_F(sample, a_tiny_period_in_the_kernel_is_throttled)
{
	while (NEXT_RUN(TRIAL)) {
		struct perf_event_attr attr = periodic(CPU, 40);

		/* Two a tick, which the slowest host exceeds. */
		set_sample_limits("500", "25");
		attr.exclude_kernel = 0;
		attr.exclude_user = 1;
		add_sampled(TRIAL, attr);
		/* A tick lets it go on, until it is throttled again. */
		while (nr_records(TRIAL->ring, PERF_RECORD_THROTTLE) < 2) {
			ASSERT_GT(PERF_RING_BYTES / 2, TRIAL->ring->data_head)
			LOG_RUN(TRIAL);
			RUN_WORK(TRIAL, system_calls);
			ASSERT_LT(0U,
				  nr_records(TRIAL->ring, PERF_RECORD_SAMPLE))
			LOG_RUN(TRIAL);
		}
		EXPECT_LE(1U, nr_records(TRIAL->ring, PERF_RECORD_UNTHROTTLE));
	}
}

static void long_loop(const struct perf_fds *events)
{
	enable_events(events);
	outer(10 * LOOP);
	disable_events(events);
}

/*
 * The kernel goes by a running mean of the samples' times, so first fill that
 * with this run's.  The second limit comes to 100 ns for a sample, which no
 * emulated one meets.
 */
TEST_F(sample, slow_samples_lower_the_kernels_rate_limit)
{
	while (NEXT_RUN(TRIAL)) {
		add_sampled(TRIAL, periodic(CPU, PERIOD / 10));
		set_sample_limits("10000", "99");
		RUN_WORK(TRIAL, long_loop);
		set_sample_limits("100000", "1");
		RUN_WORK(TRIAL, loop);
		EXPECT_GT(100000, atoi(read_text(MAX_SAMPLE_RATE)))
		LOG_RUN(TRIAL);
	}
}

/* The lease has half of perf's period, so that some overflows share an NMI. */
TEST_F(sample, the_lease_samples_the_same_thread)
{
	static struct rings rings;

	TRIAL->ask.events[0].period = PERIOD / 2;
	while (NEXT_RUN(TRIAL)) {
		uint64_t nr = 0, in_loop = 0;
		const struct pmc_sample *sample;

		add_sampled(TRIAL, periodic(CPU, PERIOD));
		if (is_leased(TRIAL) && !rings.nr)
			map_rings(&rings, TRIAL->lease, 4);
		RUN_WORK(TRIAL, loop);
		expect_loop(_metadata, TRIAL, PERIOD);
		if (!is_leased(TRIAL))
			continue;
		while ((sample = next_entry(&rings))) {
			nr++;
			in_loop += is_in_loop(sample->ip);
			EXPECT_EQ(PERIOD / 2, sample->period);
		}
		/* RUN_WORK() has run the loop twice. */
		EXPECT_EQ(2 * LOOP / (PERIOD / 2), nr);
		EXPECT_LT(nr / 2, in_loop);
		EXPECT_EQ(0U, lost_samples(&rings));
	}
}

static int bpf(int command, union bpf_attr *attr)
{
	long result = syscall(SYS_bpf, command, attr, sizeof(*attr));

	MUST(result >= 0);
	return (int)result;
}

/* With one element, whose key is 0. */
static int make_map(uint32_t type, uint32_t value_size)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = sizeof(uint32_t);
	attr.value_size = value_size;
	attr.max_entries = 1;
	return bpf(BPF_MAP_CREATE, &attr);
}

static void access_map(int command, int map, void *value)
{
	union bpf_attr attr;
	uint32_t key = 0;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = (uint32_t)map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)value;
	bpf(command, &attr);
}

/* What the program below keeps in its map. */
struct seen {
	struct bpf_perf_event_value value;
	uint64_t calls, errors;
};

#define INSN(op, to, from, offset, value) \
	{ .code = (op),                   \
	  .dst_reg = (to),                \
	  .src_reg = (from),              \
	  .off = (offset),                \
	  .imm = (value) }
#define LOAD_MAP(to, how, map) \
	INSN(BPF_LD | BPF_DW | BPF_IMM, to, how, 0, map), INSN(0, 0, 0, 0, 0)
#define SET(to, value) INSN(BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value)
#define ADD_TO_SEEN(field, from)                   \
	INSN(BPF_STX | BPF_DW | BPF_XADD, 6, from, \
	     offsetof(struct seen, field), 0)

/* It reads the event in @counters, and has the sample dropped. */
static int load_program(int seen, int counters)
{
	const struct bpf_insn program[] = {
		LOAD_MAP(6, BPF_PSEUDO_MAP_VALUE, seen),
		LOAD_MAP(1, BPF_PSEUDO_MAP_FD, counters),
		SET(2, 0),
		LOAD_MAP(3, BPF_PSEUDO_MAP_VALUE, seen),
		SET(4, sizeof(struct bpf_perf_event_value)),
		INSN(BPF_JMP | BPF_CALL, 0, 0, 0,
		     BPF_FUNC_perf_event_read_value),
		ADD_TO_SEEN(errors, 0),
		SET(0, 1),
		ADD_TO_SEEN(calls, 0),
		SET(0, 0),
		INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = LENGTH(program);
	attr.license = (uintptr_t)"GPL";
	return bpf(BPF_PROG_LOAD, &attr);
}

/* The event that it reads is another one, and then the sampled one itself. */
TEST_F(sample, a_bpf_program_runs_at_each_overflow_and_reads_a_counter)
{
	/* Linux 5.10 charges maps and programs to this limit. */
	struct rlimit unlimited = { RLIM_INFINITY, RLIM_INFINITY };

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &unlimited));
	for (uint64_t share = 2; share; share--) {
		trial_init(TRIAL);
		while (NEXT_RUN(TRIAL)) {
			int fd = add_sampled(TRIAL, periodic(CPU, PERIOD));
			int other = open_member(branches_attr(CPU), fd);
			int map = make_map(BPF_MAP_TYPE_ARRAY,
					   sizeof(struct seen));
			int counters = make_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY,
						sizeof(int));
			int program = load_program(map, counters);
			struct seen seen;

			access_map(BPF_MAP_UPDATE_ELEM, counters,
				   share == 2 ? &other : &fd);
			ASSERT_EQ(0,
				  ioctl(fd, PERF_EVENT_IOC_SET_BPF, program));
			RUN_WORK(TRIAL, loop);
			access_map(BPF_MAP_LOOKUP_ELEM, map, &seen);
			EXPECT_FROM(TRIAL, SAMPLES, 0, seen.calls);
			EXPECT_EQ(0U, seen.errors);
			EXPECT_FROM(TRIAL, SAMPLES * PERIOD / share - 50,
				    self->skid, seen.value.counter);
			EXPECT_LT(0U, seen.value.running);
			EXPECT_EQ(seen.value.enabled, seen.value.running);
			EXPECT_EQ(0U,
				  nr_records(TRIAL->ring, PERF_RECORD_SAMPLE));
			EXPECT_SAME(TRIAL, read_event(fd).count);
			close(program);
			close(counters);
			close(map);
			close(other);
		}
	}
}

TEST_HARNESS_MAIN
