// SPDX-License-Identifier: GPL-2.0
/* Samples, their rings, and thresholds. */
#include <poll.h>

#include "lib/harness.h"
#include "lib/ring.h"

#define PERIOD 200000UL
#define KERNEL_SPACE (1ULL << 63)

/* What the samples in the rings come to. */
struct tally {
	uint64_t samples, events, throttled, kernel, in_loop, least, most;
};

static __attribute__((noinline, aligned(64))) void loop(unsigned long n)
{
	spin(n);
}

static bool is_in_loop(uint64_t ip)
{
	return ip - (uintptr_t)loop < 64;
}

static struct tally drain(struct rings *rings, pid_t tid)
{
	struct tally sum = { .least = UINT64_MAX };
	const struct pmc_sample *sample;

	while ((sample = next_entry(rings))) {
		bool kernel = sample->entry.flags & PMC_SAMPLE_KERNEL;

		MUST(sample->entry.type == PMC_ENTRY_SAMPLE);
		MUST(kernel == !!(sample->ip & KERNEL_SPACE));
		MUST(sample->entry.time <= seconds() * 1e9 + 1e6);
		if (tid && sample->entry.tid != (uint32_t)tid)
			continue;
		sum.samples++;
		sum.events += sample->period;
		sum.throttled += !!(sample->entry.flags & PMC_SAMPLE_THROTTLED);
		sum.kernel += kernel;
		sum.in_loop += is_in_loop(sample->ip);
		sum.least = sample->period < sum.least ? sample->period :
							 sum.least;
		sum.most = sample->period > sum.most ? sample->period :
						       sum.most;
	}
	return sum;
}

FIXTURE(sample)
{
	struct ask ask;
	struct pmc_event *event;
	struct rings rings;
};

FIXTURE_SETUP(sample)
{
	ask_init(&self->ask, PMC_TARGET_THREAD, 0, 0);
	self->ask.req.max_exited = 16;
	self->event = ask_instructions(&self->ask);
	self->event->period = PERIOD;
}

FIXTURE_TEARDOWN(sample)
{
}

#define FD (self->rings.fd)
#define BEGIN(pages)                                                   \
	do {                                                           \
		map_rings(&self->rings, ask_grant(&self->ask), pages); \
		ASSERT_EQ(0, call(FD, PMC_IOC_START, NULL));           \
	} while (0)
#define END() ASSERT_EQ(0, call(FD, PMC_IOC_STOP, NULL))

TEST_F(sample, periods_follow_a_task_across_switches)
{
	pid_t stranger = spawn_stranger(0);
	struct tally sum;

	BEGIN(16);
	for (int i = 0; i < 200; i++) {
		pin(0, i % 2);
		loop(PERIOD / 2 + 1234);
	}
	END();
	dismiss(stranger);
	sum = drain(&self->rings, gettid());
	EXPECT_EQ(total(FD) / PERIOD * PERIOD, sum.events);
	EXPECT_EQ(total(FD) / PERIOD, sum.samples);
	EXPECT_LE(sum.samples * 9 / 10, sum.in_loop);
	EXPECT_EQ(0U, sum.kernel + sum.throttled + lost_samples(&self->rings));
	EXPECT_EQ(0U, status_of(FD));
}

TEST_F(sample, the_count_stays_exact)
{
	uint64_t few, many;

	self->event->period = 10007;
	map_rings(&self->rings, ask_grant(&self->ask), 1);
	few = count_loop(FD, 2);
	many = count_loop(FD, 5000002);
	EXPECT_COUNT(5000000, many - few);
}

TEST_F(sample, each_child_has_its_own_periods)
{
	struct tally sum;
	pid_t pid;

	self->ask.req.flags = PMC_LEASE_INHERIT;
	BEGIN(16);
	pid = spawn();
	if (!pid) {
		pin(0, 0);
		loop(20 * PERIOD);
		_exit(0);
	}
	pin(0, 0);
	loop(30 * PERIOD);
	ASSERT_EQ(0, reap(pid));
	END();
	sum = drain(&self->rings, pid);
	EXPECT_EQ(20U, sum.samples);
	EXPECT_EQ(20U, find_row(read_rows(FD), pid)->value.count / PERIOD);
}

TEST_F(sample, a_period_can_be_longer_than_the_counter)
{
	REQUIRE_RIG();
	self->event->period = 2ULL << query().out_types[0].general_width;
	pin(0, 0);
	BEGIN(1);
	for (int i = 0; i < 3 * 64; i++) {
		rig_add_user_instructions(self->event->period / 64);
		loop(10000);
	}
	END();
	EXPECT_EQ(3U, drain(&self->rings, 0).samples);
}

TEST_F(sample, jitter_stays_within_an_eighth)
{
	struct tally sum;

	self->event->flags |= PMC_EVENT_JITTER;
	BEGIN(16);
	loop(100 * PERIOD);
	END();
	sum = drain(&self->rings, 0);
	EXPECT_LE(PERIOD - PERIOD / 8, sum.least);
	EXPECT_GT(PERIOD - PERIOD / 16, sum.least);
	EXPECT_LT(PERIOD + PERIOD / 16, sum.most);
	EXPECT_GE(PERIOD + PERIOD / 8, sum.most);
	EXPECT_GT(PERIOD + PERIOD / 8, total(FD) - sum.events);
}

TEST_F(sample, a_full_ring_counts_its_losses)
{
	struct pollfd ready;
	struct tally sum;

	pin(0, 0);
	BEGIN(1);
	ready = (struct pollfd){ FD, POLLIN, 0 };
	EXPECT_EQ(0, poll(&ready, 1, 0));
	loop(200 * PERIOD);
	END();
	EXPECT_EQ(1, poll(&ready, 1, 0));
	sum = drain(&self->rings, 0);
	EXPECT_EQ(0, poll(&ready, 1, 0));
	EXPECT_EQ(4096 / sizeof(struct pmc_sample), sum.samples);
	EXPECT_EQ(200U, sum.samples + lost_samples(&self->rings));

	/* It goes on, around the end. */
	ASSERT_EQ(0, call(FD, PMC_IOC_START, NULL));
	loop(10 * PERIOD);
	END();
	EXPECT_EQ(10U, drain(&self->rings, 0).samples);
}

TEST_F(sample, a_sleeping_reader_is_woken)
{
	pid_t pid = spawn_stranger(1);
	struct pollfd ready;

	self->ask.req.pid = (uint32_t)pid;
	BEGIN(1);
	ready = (struct pollfd){ FD, POLLIN, 0 };
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(1, poll(&ready, 1, -1));
		EXPECT_LE(1024 / sizeof(struct pmc_sample) - 1,
			  drain(&self->rings, pid).samples);
	}
	dismiss(pid);
}

TEST_F(sample, a_scribbled_ring_harms_only_its_reader)
{
	pin(0, 0);
	BEGIN(1);
	for (uint64_t i = 0; i < 20; i++) {
		self->rings.at[0]->head = i * 0x9e3779b97f4a7c15;
		self->rings.at[0]->tail = i % 2 ? ~i : i * 101;
		loop(PERIOD);
	}
	END();
	EXPECT_EQ(20U, total(FD) / PERIOD);
	EXPECT_LT(0U, lost_samples(&self->rings));
}

/* The NMI's own instructions end the next period at once. */
TEST_F(sample, too_short_a_period_is_throttled)
{
	uint64_t throttled = 0, kernel = 0;
	struct tally sum;

	self->ask.req.target = PMC_TARGET_CPUS;
	self->event->flags |= PMC_EVENT_KERNEL | PMC_EVENT_CALLCHAIN;
	self->event->period = 1;
	BEGIN(256);
	/* The task gets on, and is still sampled. */
	do {
		loop(2000000);
		sum = drain(&self->rings, 0);
		throttled += sum.throttled;
		kernel += sum.kernel;
	} while (!sum.in_loop);
	END();
	EXPECT_LT(0U, throttled);
	EXPECT_LT(0U, kernel);
	EXPECT_EQ(PMC_STATUS_THROTTLED, status_of(FD));
}

TEST_F(sample, user_mode_samples_never_show_the_kernel)
{
	const struct pmc_sample *sample;
	unsigned int nr = 0;

	become(1000);
	self->event->flags |= PMC_EVENT_CALLCHAIN;
	self->event->period = 503;
	BEGIN(256);
	/* Most NMIs that are late at all land in the kernel. */
	for (int i = 0; i < 5000; i++)
		getppid();
	END();
	for (; (sample = next_entry(&self->rings)); nr++) {
		ASSERT_EQ(0, sample->nr_kernel +
				     (sample->entry.flags & PMC_SAMPLE_KERNEL));
		ASSERT_EQ(0U, sample->ip & KERNEL_SPACE);
		ASSERT_NE(0U, sample->ip);
	}
	EXPECT_LT(10U, nr);
}

/* Spins with a frame pointer to @frame, which need not be a real one. */
static void spin_in(const void *frame, unsigned long n)
{
	__asm__ volatile("xchg %1, %%rbp; 1: sub $2, %0; jnz 1b; xchg %1, %%rbp"
			 : "+c"(n), "+d"(frame)
			 :
			 : "cc", "memory");
}

static const struct pmc_sample *sample_in(struct rings *rings,
					  const void *frame)
{
	while (next_entry(rings))
		;
	spin_in(frame, 3 * PERIOD);
	/* The first may have come late, from before. */
	MUST(next_entry(rings));
	return next_entry(rings);
}

TEST_F(sample, call_chains_follow_frame_pointers)
{
	const struct pmc_sample *sample;
	uint64_t stack[2 * 200];
	const uint64_t *frames;

	for (size_t i = 0; i < 200; i++) {
		stack[2 * i] = i < 199 ? (uintptr_t)&stack[2 * i + 2] : 0;
		stack[2 * i + 1] = 1000 + i;
	}
	self->event->flags |= PMC_EVENT_CALLCHAIN;
	pin(0, 0);
	BEGIN(16);

	sample = sample_in(&self->rings, &stack[2 * 198]);
	frames = (const void *)sample + sample->entry.tail;
	ASSERT_EQ(3, sample->nr_user);
	EXPECT_EQ(sample->ip, frames[0]);
	EXPECT_EQ(1198U, frames[1]);
	EXPECT_EQ(1199U, frames[2]);

	EXPECT_EQ(PMC_MAX_FRAMES, sample_in(&self->rings, stack)->nr_user);
	stack[0] = (uintptr_t)stack;
	EXPECT_EQ(2, sample_in(&self->rings, stack)->nr_user);
	EXPECT_EQ(1, sample_in(&self->rings, (void *)8)->nr_user);
	EXPECT_EQ(1,
		  sample_in(&self->rings, (void *)0xffffffff81000000)->nr_user);
}

TEST_F(sample, thresholds_are_told_through_the_descriptor)
{
	struct pollfd ready;
	uint64_t passed;

	self->event->flags |= PMC_EVENT_THRESHOLD;
	self->ask.req.flags = PMC_LEASE_START;
	ready = (struct pollfd){ ask_grant(&self->ask), POLLIN, 0 };
	ASSERT_EQ(0, fcntl(ready.fd, F_SETFL, O_NONBLOCK));
	loop(PERIOD / 2);
	EXPECT_EQ(0, poll(&ready, 1, 0));
	EXPECT_EQ(-1, read(ready.fd, &passed, sizeof(passed)));
	EXPECT_EQ(EAGAIN, errno);

	loop(7 * PERIOD);
	EXPECT_EQ(1, poll(&ready, 1, 0));
	EXPECT_EQ(-1, read(ready.fd, MAP_FAILED - 4096, sizeof(passed)));
	ASSERT_EQ(8, read(ready.fd, &passed, sizeof(passed)));
	EXPECT_EQ(7U, passed);
	EXPECT_EQ(0, poll(&ready, 1, 0));
	ASSERT_EQ(0, call(ready.fd, PMC_IOC_RELEASE, NULL));
	EXPECT_EQ(0, read(ready.fd, &passed, sizeof(passed)));
}

TEST_F(sample, a_read_waits_for_the_next_threshold)
{
	pid_t pid = spawn_stranger(1);
	uint64_t passed, sum = 0;
	int fd;

	self->event->flags |= PMC_EVENT_THRESHOLD;
	self->event->period = 20 * PERIOD;
	self->ask.req.flags = PMC_LEASE_START;
	self->ask.req.pid = (uint32_t)pid;
	fd = ask_grant(&self->ask);
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(8, read(fd, &passed, sizeof(passed)));
		sum += passed;
	}
	dismiss(pid);
	ASSERT_EQ(0, call(fd, PMC_IOC_RELEASE, NULL));
	while (read(fd, &passed, sizeof(passed)) == 8)
		sum += passed;
	EXPECT_EQ(total(fd) / self->event->period, sum);
}

#define EXPECT_BAD_PERIOD(extra, value)                                 \
	do {                                                            \
		self->event->flags = PMC_EVENT_USER | (extra);          \
		self->event->period = (value);                          \
		EXPECT_EQ(-EINVAL, ask_try(&self->ask));                \
		EXPECT_EQ(PMC_REASON_PERIOD, self->ask.req.out_reason); \
	} while (0)
#define EXPECT_BAD_RING(error, ...)                     \
	do {                                            \
		EXPECT_EQ(NULL, map_ring(__VA_ARGS__)); \
		EXPECT_EQ(error, errno);                \
	} while (0)

TEST_F(sample, bad_requests_are_refused)
{
	int fd;

	become(1000);
	fd = ask_grant(&self->ask);
	EXPECT_BAD_RING(EINVAL, fd, 0, 0);
	EXPECT_BAD_RING(EINVAL, fd, 0, 3);
	EXPECT_BAD_RING(EINVAL, fd, 0, 2UL * PMC_MAX_RING_PAGES);
	EXPECT_BAD_RING(ENODEV, fd, 100000, 1);
	EXPECT_BAD_RING(EINVAL, lease_self(), 0, 1);
	ASSERT_NE(NULL, map_ring(fd, 0, 1));
	EXPECT_BAD_RING(EEXIST, fd, 0, 1);

	EXPECT_BAD_PERIOD(PMC_EVENT_CALLCHAIN, 0);
	EXPECT_BAD_PERIOD(0, PMC_MAX_PERIOD + 1);
	EXPECT_BAD_PERIOD(PMC_EVENT_FREQUENCY, PMC_MAX_FREQUENCY + 1);
	EXPECT_BAD_PERIOD(PMC_EVENT_THRESHOLD | PMC_EVENT_JITTER, PERIOD);
}

TEST_HARNESS_MAIN
