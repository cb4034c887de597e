// SPDX-License-Identifier: GPL-2.0
/*
 * Lands the overflow NMI on each instruction in turn of a switch, a read and a
 * close. That takes --one-insn-per-tb; without it, on each block. The launcher
 * fails the run if the kernel ever calls an NMI unknown.
 */
#include <sys/syscall.h>

#include "lib/harness.h"
#include "lib/lease.h"
#include "lib/perf.h"
#include "lib/relay.h"

#define SWEEP_SECONDS 600
#define PERIOD 10000
#define PAST 5
/* More instructions than a round trip takes, and so than any delay. */
#define SETTLE 10000

static uint64_t now(void)
{
	return rig_user_instructions() + rig_kernel_instructions();
}

static void let_the_nmi_come(void)
{
	while (rig_nmis_in_flight())
		spin(20);
	spin(20);
}

static int lease_counter_0(pid_t pid)
{
	struct ask ask;

	ask_init(&ask, PMC_TARGET_THREAD, pid, 0);
	ask_instructions_on(&ask, PMC_GENERAL(0));
	return ask_grant(&ask);
}

/*
 * Starts the lease @fd, and leaves the CPU PERIOD + PAST instructions later,
 * of which the PERIOD'th wraps counter 0. Stores what the rig added for that.
 */
static void wrap_and_yield(int fd, volatile uint64_t *added)
{
	unsigned long rax = SYS_ioctl, rdi = fd, rsi = PMC_IOC_START, rdx = 0;

	__asm__ volatile(
		"syscall\n"
		/* Four instructions up to here, then PERIOD - 4. */
		"mov %[approach], %%ecx\n"
		"mov %[left], %%esi\n"
		"xor %%edi, %%edi\n"
		"rdpmc\n"
		"mov %%eax, (%[added])\n"
		"mov %%edx, 4(%[added])\n"
		"mov %[loop], %%esi\n"
		"1: sub $2, %%esi\n"
		"jnz 1b\n"
		"mov %[yield], %%eax\n"
		"syscall\n"
		: "+a"(rax), "+D"(rdi), "+S"(rsi), "+d"(rdx)
		: [approach] "i"(RIG_APPROACH_OVERFLOW), [left] "i"(PERIOD - 4),
		  [added] "b"(added), [loop] "i"(PERIOD + PAST - 9),
		  [yield] "i"(SYS_sched_yield)
		: "rcx", "r11", "memory", "cc");
}

FIXTURE(sweep)
{
	uint64_t nmis;
};

FIXTURE_SETUP(sweep)
{
	REQUIRE_RIG();
	relay_enter();
}

FIXTURE_TEARDOWN(sweep)
{
	if (rig_present())
		rig_set_nmi_delay(RIG_NMI_DELAY_DEFAULT);
}

/* Lets the other task have its turn; @span is from its wrap to our stops. */
static __attribute__((noinline)) uint64_t yield_counted(int fd, int other,
							uint64_t *span)
{
	uint64_t before = total(fd);

	ioctl(fd, PMC_IOC_START, 0);
	*span = now();
	sched_yield();
	ioctl(fd, PMC_IOC_STOP, 0);
	ioctl(other, PMC_IOC_STOP, 0);
	*span = now() - *span - PERIOD;
	return total(fd) - before;
}

TEST_F_TIMEOUT(sweep, over_a_switch, SWEEP_SECONDS)
{
	volatile uint64_t *added = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t span = UINT64_MAX, constant = 0, credited, nmis, delay, took;
	int own = lease_counter_0(0), fd = open_device();
	struct ask ask;
	pid_t pid = spawn();

	while (!pid)
		wrap_and_yield(fd, added);

	ask_init(&ask, PMC_TARGET_THREAD, pid, 0);
	ask_instructions_on(&ask, PMC_GENERAL(0));
	ASSERT_EQ(0, call(fd, PMC_IOC_LEASE, &ask.req));

	/* Both ways of the switch, and the stops that follow. */
	for (int i = 0; i < 8; i++) {
		constant = yield_counted(own, fd, &took);
		span = took < span ? took : span;
		let_the_nmi_come();
	}
	credited = total(fd);
	nmis = rig_nmis_delivered();

	for (delay = 0; delay < span; delay++) {
		rig_set_nmi_delay(delay);
		ASSERT_EQ(constant, yield_counted(own, fd, &took));
		let_the_nmi_come();
		credited += *added + PERIOD + PAST;
		ASSERT_EQ(credited, total(fd));
	}
	TH_LOG("swept %lu instructions", span);
	EXPECT_LT(1000U, span);
	EXPECT_EQ(span, rig_nmis_delivered() - nmis);
	dismiss(pid);
}

/* As yield_counted(), but the other task has the same lease, and hands it back. */
static __attribute__((noinline)) uint64_t yield_shared(int fd, uint64_t *span)
{
	uint64_t before = find_row(read_rows(fd), getpid())->value.count;

	ioctl(fd, PMC_IOC_START, 0);
	*span = now();
	sched_yield();
	*span = now() - *span - SETTLE - PERIOD;
	ioctl(fd, PMC_IOC_STOP, 0);
	return find_row(read_rows(fd), getpid())->value.count - before;
}

static void sweep_hand_over(struct __test_metadata *_metadata, uint64_t period)
{
	volatile uint64_t *added = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t span = SETTLE, own = 0, others = 0, before, nmis, took;
	struct ask ask;
	pid_t pid;
	int fd;

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_INHERIT);
	ask_instructions_on(&ask, PMC_GENERAL(0))->period = period;
	fd = ask_grant(&ask);
	pid = spawn();
	while (!pid) {
		/*
		 * A period that ended unnoticed wraps the counter again as we
		 * come back.  Before its NMI, the rig would add a whole lap.
		 */
		spin(SETTLE);
		wrap_and_yield(fd, added);
	}

	for (int i = 0; i < 8; i++) {
		before = total(fd);
		own = yield_shared(fd, &took);
		others = total(fd) - before - own - *added;
		span = took < span ? took : span;
		let_the_nmi_come();
	}
	nmis = rig_nmis_delivered();

	for (uint64_t delay = 0; delay < span; delay++) {
		rig_set_nmi_delay(delay);
		before = total(fd);
		ASSERT_EQ(own, yield_shared(fd, &took));
		let_the_nmi_come();
		ASSERT_EQ(own + others + *added, total(fd) - before);
	}
	TH_LOG("swept %lu instructions", span);
	/* Two whole switches. */
	EXPECT_LT(4000U, span);
	/* An NMI that finds the other task cannot end the period: a second does. */
	if (period) {
		EXPECT_LT(span, rig_nmis_delivered() - nmis);
	} else {
		EXPECT_EQ(span, rig_nmis_delivered() - nmis);
	}
	dismiss(pid);
}

TEST_F_TIMEOUT(sweep, over_a_hand_over, SWEEP_SECONDS)
{
	sweep_hand_over(_metadata, 0);
}

/* There the counter is written as it is handed over, which hides the wrap. */
TEST_F_TIMEOUT(sweep, over_a_hand_over_of_a_sampled_counter, SWEEP_SECONDS)
{
	sweep_hand_over(_metadata, 1000000000);
}

/*
 * Calls @step, which wraps a counter and returns a count less what the rig
 * added, with every delay until the NMI comes after it. Returns how many gave
 * more than @slack above or below the count without any NMI.
 */
static unsigned int sweep(uint64_t (*step)(void *arg, uint64_t *span),
			  void *arg, uint64_t slack, uint64_t stride)
{
	uint64_t span = UINT64_MAX, want = 0, took, nmis, rounds = 0;
	unsigned int wrong = 0;

	rig_set_nmi_delay(200000);
	for (int i = 0; i < 4; i++) {
		want = step(arg, &took);
		span = took < span ? took : span;
		let_the_nmi_come();
	}

	/* By then the CPU has waited for a worker, which ends any delay. */
	span = span < 6000 ? span : 6000;
	nmis = rig_nmis_delivered();
	for (uint64_t delay = 0; delay < span; delay += stride, rounds++) {
		rig_set_nmi_delay(delay);
		wrong += step(arg, &took) - want + slack > 2 * slack;
		let_the_nmi_come();
		/* PREEMPT_RT's RCU thread has our priority, and would starve. */
		sched_yield();
	}
	printf("# swept %lu instructions\n", span);
	return wrong + (rig_nmis_delivered() - nmis != rounds) + !rounds;
}

static __attribute__((noinline)) uint64_t step_ioctl(void *arg, uint64_t *span)
{
	int fd = *(int *)arg;
	uint64_t before = total(fd), added, during, after;

	ioctl(fd, PMC_IOC_START, 0);
	added = rig_approach_overflow(0, 1);
	*span = now();
	during = total(fd);
	ioctl(fd, PMC_IOC_STOP, 0);
	*span = now() - *span;
	after = total(fd);
	/* Either being wrong shows. */
	return (during - before - added) + ((after - before - added) << 20);
}

TEST_F_TIMEOUT(sweep, over_a_read_and_a_stop, SWEEP_SECONDS)
{
	int fd = lease_counter_0(0);

	EXPECT_EQ(0U, sweep(step_ioctl, &fd, 0, 1));
}

/* The short cuts: a thread's own read, and a start that meets the wrap. */
static __attribute__((noinline)) uint64_t step_own(void *arg, uint64_t *span)
{
	int fd = *(int *)arg;
	uint64_t before = total(fd), added, during, after;

	ioctl(fd, PMC_IOC_START, 0);
	added = rig_approach_overflow(0, 1);
	*span = now();
	during = read_record(fd, PMC_READ_THREAD).values[0].count;
	ioctl(fd, PMC_IOC_STOP, 0);
	ioctl(fd, PMC_IOC_START, 0);
	*span = now() - *span;
	ioctl(fd, PMC_IOC_STOP, 0);
	after = total(fd);
	return (during - before - added) + ((after - before - added) << 20);
}

TEST_F_TIMEOUT(sweep, over_an_own_read_stop_and_start, SWEEP_SECONDS)
{
	int fd = lease_counter_0(0);

	EXPECT_EQ(0U, sweep(step_own, &fd, 0, 1));
}

static __attribute__((noinline)) uint64_t step_page(void *page, uint64_t *span)
{
	uint64_t before = page_count(page, 0), added, during;

	*span = now();
	added = rig_approach_overflow(0, 1);
	during = page_count(page, 0);
	*span = now() - *span;
	return during - before - added;
}

TEST_F_TIMEOUT(sweep, over_a_read_of_the_page, SWEEP_SECONDS)
{
	int fd = lease_counter_0(0);
	void *page = (void *)map_page(fd);

	ASSERT_NE(NULL, page);
	ASSERT_EQ(0, call(fd, PMC_IOC_START, NULL));
	/* A read that is retried has executed a few more instructions. */
	EXPECT_EQ(0U, sweep(step_page, page, 40, 1));
}

static __attribute__((noinline)) uint64_t step_release(void *arg,
						       uint64_t *span)
{
	int fd = lease_counter_0(0);
	uint64_t added, count;

	ioctl(fd, PMC_IOC_START, 0);
	added = rig_approach_overflow(0, 1);
	*span = now();
	ioctl(fd, PMC_IOC_RELEASE, 0);
	*span = now() - *span;
	count = total(fd);
	close(fd);
	return count - added;
}

TEST_F_TIMEOUT(sweep, over_a_close, SWEEP_SECONDS)
{
	int keeper = lease_counter_0(getppid());

	EXPECT_EQ(0U, sweep(step_release, NULL, 0, 1));
	close(keeper);
}

/* Long and slow, since the PMU goes back to the kernel: so in strides. */
TEST_F_TIMEOUT(sweep, over_the_last_close, SWEEP_SECONDS)
{
	bool watchdog = watchdog_reads_on();

	/* Its NMIs would be mistaken for ours. */
	ASSERT_TRUE(write_text(WATCHDOG, "0"));
	EXPECT_EQ(0U, sweep(step_release, NULL, 0, 23));
	if (watchdog)
		write_text(WATCHDOG, "1");
}

TEST_HARNESS_MAIN
