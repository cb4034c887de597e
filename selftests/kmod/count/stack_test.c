// SPDX-License-Identifier: GPL-2.0
/* The registers and the stack in a sample, and who may have them. */
#include <poll.h>
#include <pthread.h>

#include "lib/harness.h"
#include "lib/ring.h"

#define ALICE 61001
#define PERIOD 1000000UL
#define MARK 0x1122334455667788UL
#define DEEP 8000
#define R12 12
#define SP 7
#define IP 16
#define YAMA "/proc/sys/kernel/yama/ptrace_scope"

static volatile uintptr_t mark_at;

/* Runs for three periods with MARK in r12, and in its frame @gap untouched bytes up. */
static __attribute__((noinline)) void *marked(void *gap)
{
	volatile uint64_t frame[(size_t)gap / 8 + 1];
	register uint64_t r12 __asm__("r12") = MARK;
	unsigned long left = 3 * PERIOD / 2;

	frame[(size_t)gap / 8] = MARK;
	mark_at = (uintptr_t)&frame[(size_t)gap / 8];
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : "r"(r12));
	/* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): only compared. */
	return NULL;
}

static const struct pmc_stack *stack_of(const struct pmc_sample *sample)
{
	if (!(sample->entry.flags & PMC_SAMPLE_STACK))
		return NULL;
	return (const void *)sample + sample->entry.tail +
	       sizeof(uint64_t) * (sample->nr_kernel + sample->nr_user);
}

/* Returns the stack of the first sample in marked()'s loop. */
static const struct pmc_stack *marked_stack(struct rings *rings)
{
	const struct pmc_sample *sample;
	const struct pmc_stack *stack;

	while ((sample = next_entry(rings))) {
		stack = stack_of(sample);
		MUST(stack && stack->registers[IP] == sample->ip &&
		     stack->bytes + stack->size ==
			     (const __u8 *)sample + sample->entry.size);
		if (stack->registers[R12] == MARK)
			return stack;
	}
	MUST(false);
	return NULL;
}

static bool has_mark(const struct pmc_stack *stack)
{
	uint64_t at = mark_at - stack->registers[SP];

	return at < stack->size &&
	       *(const uint64_t *)(stack->bytes + at) == MARK;
}

struct numbers {
	unsigned int samples, stacks, deep_stacks;
};

static struct numbers count_samples(struct rings *rings)
{
	struct numbers found = { 0 };
	const struct pmc_sample *sample;

	while ((sample = next_entry(rings))) {
		found.samples++;
		found.stacks += !!stack_of(sample);
		found.deep_stacks += stack_of(sample) &&
				     stack_of(sample)->size >= DEEP;
	}
	return found;
}

FIXTURE(stack)
{
	struct ask ask;
	struct rings rings;
};

FIXTURE_SETUP(stack)
{
	struct pmc_event *event;

	ask_init(&self->ask, PMC_TARGET_PROCESS, 0, PMC_LEASE_STACKS);
	self->ask.req.stack_size = PMC_MAX_STACK_SIZE;
	event = ask_instructions(&self->ask);
	event->period = PERIOD;
	event->flags |= PMC_EVENT_CALLCHAIN;
}

FIXTURE_TEARDOWN_PARENT(stack)
{
	write_text(YAMA, "0");
}

#define BEGIN(pages)                                                     \
	do {                                                             \
		map_rings(&self->rings, ask_grant(&self->ask), pages);   \
		ASSERT_EQ(0, call(self->rings.fd, PMC_IOC_START, NULL)); \
	} while (0)
#define END() ASSERT_EQ(0, call(self->rings.fd, PMC_IOC_STOP, NULL))

#define EXPECT_REFUSAL(err, reason)                                            \
	do {                                                                   \
		EXPECT_EQ(-(err), ask_try(&self->ask));                        \
		EXPECT_EQ(PMC_REASON_##reason, (int)self->ask.req.out_reason); \
	} while (0)

TEST_F(stack, it_ends_below_the_environment)
{
	const struct pmc_stack *stack;

	BEGIN(128);
	marked(NULL);
	END();
	stack = marked_stack(&self->rings);
	EXPECT_TRUE(has_mark(stack));
	EXPECT_EQ(PMC_STACK_WHOLE, stack->flags);
	EXPECT_LE(stack->registers[SP] + stack->size, (uintptr_t)environ);
}

TEST_F(stack, a_threads_is_copied_across_pages_that_are_missing)
{
	const struct pmc_stack *stack;
	pthread_t thread;

	BEGIN(128);
	ASSERT_EQ(0, pthread_create(&thread, NULL, marked, (void *)40000));
	pthread_join(thread, NULL);
	END();
	stack = marked_stack(&self->rings);
	EXPECT_TRUE(has_mark(stack));
	EXPECT_EQ(PMC_STACK_WHOLE, stack->flags);
	EXPECT_EQ(thread, stack->registers[SP] + stack->size);
}

TEST_F(stack, no_more_is_copied_than_was_asked_for)
{
	const struct pmc_stack *stack;

	self->ask.req.stack_size = 64;
	BEGIN(1);
	marked((void *)128);
	END();
	stack = marked_stack(&self->rings);
	EXPECT_EQ(64U, stack->size);
	EXPECT_EQ(0U, stack->flags);
}

TEST_F(stack, a_ring_that_fills_loses_stacks_before_samples)
{
	struct numbers found;

	pin(0, 0);
	BEGIN(8);
	for (int i = 0; i < 4; i++)
		marked((void *)DEEP);
	END();
	found = count_samples(&self->rings);
	EXPECT_EQ(total(self->rings.fd) / PERIOD, found.samples);
	/* A late NMI can land after the loop, where the stack is short and fits. */
	EXPECT_LE(1U, found.deep_stacks);
	EXPECT_GE(3U, found.deep_stacks);
}

TEST_F(stack, its_size_must_be_sound)
{
	const uint32_t wrong[] = { 0, 4, PMC_MAX_STACK_SIZE + 8, 1U << 31 };

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		self->ask.req.stack_size = wrong[i];
		EXPECT_REFUSAL(EINVAL, REQUEST);
	}
	self->ask.req.stack_size = 8;
	self->ask.req.flags = 0;
	EXPECT_REFUSAL(EINVAL, REQUEST);
}

TEST_F(stack, an_undumpable_task_keeps_it_from_a_user)
{
	struct numbers found;

	become(ALICE);
	BEGIN(128);
	marked(NULL);
	found = count_samples(&self->rings);
	EXPECT_LE(2U, found.stacks);
	prctl(PR_SET_DUMPABLE, 0);
	count_samples(&self->rings);
	marked(NULL);
	found = count_samples(&self->rings);
	EXPECT_LE(2U, found.samples);
	EXPECT_EQ(0U, found.stacks);
}

/* A child that runs another program, until it is dismissed. */
static pid_t spawn_program(void)
{
	int ends[2];
	char byte;
	pid_t pid;

	MUST(!pipe2(ends, O_CLOEXEC));
	pid = spawn();
	if (!pid) {
		dup2(ends[1], STDOUT_FILENO);
		execlp("sh", "sh", "-c", "echo; kill -STOP $$", NULL);
	}
	close(ends[1]);
	MUST(read(ends[0], &byte, 1) == 1);
	close(ends[0]);
	return pid;
}

TEST_F(stack, yama_has_a_say_but_not_about_the_callers_own_fork)
{
	pid_t program, copy;

	ASSERT_TRUE(write_text(YAMA, "2"));
	become(ALICE);
	program = spawn_program();
	self->ask.req.pid = program;
	EXPECT_REFUSAL(EACCES, STACKS);

	copy = spawn_stranger(1);
	self->ask.req.pid = copy;
	close(ask_grant(&self->ask));
	dismiss(copy);

	/* To count it is still allowed. */
	self->ask.req.pid = program;
	self->ask.req.flags = self->ask.req.stack_size = 0;
	close(ask_grant(&self->ask));
	dismiss(program);
}

TEST_F(stack, a_program_that_the_caller_may_attach_to_qualifies)
{
	ASSERT_TRUE(write_text(YAMA, "1"));
	become(ALICE);
	self->ask.req.pid = spawn_program();
	EXPECT_LE(0, ask_try(&self->ask));
	dismiss((pid_t)self->ask.req.pid);
}

TEST_F(stack, a_mapping_wakes_the_holder_who_asks_for_that)
{
	struct pollfd ready = { .events = POLLIN };

	self->ask.req.flags |= PMC_LEASE_WAKE_ON_MAP;
	EXPECT_REFUSAL(EINVAL, REQUEST);
	self->ask.req.flags |= PMC_LEASE_TRACK;
	BEGIN(128);
	ready.fd = self->rings.fd;
	EXPECT_EQ(0, poll(&ready, 1, 0));
	map_code();
	EXPECT_EQ(1, poll(&ready, 1, 0));
	while (next_entry(&self->rings))
		;
	EXPECT_EQ(0, poll(&ready, 1, 0));
}

TEST_HARNESS_MAIN
