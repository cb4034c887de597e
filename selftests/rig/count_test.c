// SPDX-License-Identifier: GPL-2.0
/* The rig counts exactly, by its own oracle and by the kernel's perf driver. */
#include "guest.h"

#define PAGE 4096
#define ROUNDS 1000000

FIXTURE(count)
{
	int unused;
};

FIXTURE_SETUP(count)
{
	if (!has_pmu())
		SKIP(return, "needs the rig, with a PMU");
	ASSERT_EQ(0, pin_to(0));
}

FIXTURE_TEARDOWN(count)
{
}

typedef void work_t(void *memory, uint64_t n);

static __attribute__((noinline)) uint64_t measure(int fd, work_t *work,
						  void *memory, uint64_t n)
{
	uint64_t before = perf_read(fd);

	work(memory, n);
	return perf_read(fd) - before;
}

static void *fresh_pages(size_t count)
{
	return mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* How many more user-mode events @n + 1 rounds of @work take than one. */
static uint64_t growth(uint64_t event, work_t *work, uint64_t n, size_t pages)
{
	int fd = perf_open(event, true, false, 0);
	uint64_t once;

	perf_read(fd); /* binds the symbol */
	once = measure(fd, work, fresh_pages(pages), 1);
	return measure(fd, work, fresh_pages(pages), n + 1) - once;
}

static uint64_t instructions(work_t *work, uint64_t n, size_t pages)
{
	return growth(PERF_COUNT_HW_INSTRUCTIONS, work, n, pages);
}

static void loop(void *memory, uint64_t n)
{
	spin(n);
}

TEST_F(count, loop_instructions)
{
	EXPECT_EQ(2 * ROUNDS, instructions(loop, ROUNDS, 1));
}

TEST_F(count, loop_branches)
{
	EXPECT_EQ(ROUNDS,
		  growth(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, loop, ROUNDS, 1));
}

TEST_F(count, cycles_are_instructions_plus_branches)
{
	EXPECT_EQ(3 * ROUNDS,
		  growth(PERF_COUNT_HW_CPU_CYCLES, loop, ROUNDS, 1));
}

TEST_F(count, loop_across_overflows)
{
	uint64_t nmis = rig_nmis_delivered(), once;
	int fd;

	/* A stall of the host within an NMI would have perf throttle it. */
	ASSERT_EQ(0,
		  system("echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent"));
	fd = perf_open(PERF_COUNT_HW_INSTRUCTIONS, true, false, ROUNDS);
	perf_read(fd);
	once = measure(fd, loop, NULL, 1);
	EXPECT_EQ(20 * ROUNDS, measure(fd, loop, NULL, 10 * ROUNDS + 1) - once);
	EXPECT_GT(rig_nmis_delivered(), nmis);
}

TEST_F(count, loop_beside_a_busy_stranger)
{
	pid_t stranger = fork();

	ASSERT_GE(stranger, 0);
	while (!stranger)
		spin(ROUNDS);
	EXPECT_EQ(20 * ROUNDS, instructions(loop, 10 * ROUNDS, 1));
	kill(stranger, SIGKILL);
	waitpid(stranger, NULL, 0);
}

static void touch_pages(void *memory, uint64_t n)
{
	__asm__ volatile("1: nop; movb $1, (%0); add $4096, %0; dec %1; jnz 1b"
			 : "+r"(memory), "+r"(n)
			 :
			 : "memory");
}

TEST_F(count, faulting_store_counts_once)
{
	EXPECT_EQ(5 * 300, instructions(touch_pages, 300, 301));
}

/* Each call pushes onto a page that is not there yet. */
static void call_onto_pages(void *memory, uint64_t n)
{
	__asm__ volatile("mov %%rsp, %%rdx\n"
			 "1: add $4096, %0; mov %0, %%rsp; call 2f\n"
			 "2: dec %1; jnz 1b\n"
			 "mov %%rdx, %%rsp"
			 : "+r"(memory), "+r"(n)
			 :
			 : "rdx", "memory");
}

TEST_F(count, faulting_branch_counts_once)
{
	EXPECT_EQ(5 * 300, instructions(call_onto_pages, 300, 301));
	EXPECT_EQ(2 * 300, growth(PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
				  call_onto_pages, 300, 301));
}

static void fill(void *memory, uint64_t n)
{
	__asm__ volatile("rep stosb"
			 : "+D"(memory), "+c"(n)
			 : "a"(0)
			 : "memory");
}

TEST_F(count, string_instruction_counts_once)
{
	EXPECT_EQ(0, instructions(fill, 300 * PAGE, 301));
}

static void lock_unaligned(void *memory, uint64_t n)
{
	__asm__ volatile("1: nop; lock incl 62(%1); dec %0; jnz 1b"
			 : "+r"(n)
			 : "r"(memory)
			 : "memory");
}

TEST_F(count, unaligned_lock_counts_once)
{
	EXPECT_EQ(4 * 300, instructions(lock_unaligned, 300, 1));
}

static void modify_own_code(void *memory, uint64_t n)
{
	static const unsigned char code[] = {
		0x90, /* 1: nop */
		0x40, 0x88, 0x3d, 0x01, 0, 0, 0, /* mov %dil, 2f + 1(%rip) */
		0xb0, 0x00, /* 2: mov $0, %al */
		0x48, 0xff, 0xcf, /* dec %rdi */
		0x75, 0xf1, /* jnz 1b */
		0xc3, /* ret */
	};

	memcpy(memory, code, sizeof(code));
	__asm__ volatile("" : : "r"(memory) : "memory");
	((void (*)(uint64_t))memory)(n);
}

TEST_F(count, self_modifying_store_counts_once)
{
	EXPECT_EQ(5 * 300, instructions(modify_own_code, 300, 1));
}

/* Unwinding, the one ret returns to itself. */
static void recurse(void *memory, uint64_t n)
{
	__asm__ volatile("sub $128, %%rsp; call 1f; jmp 3f\n"
			 "1: dec %0; jz 2f; call 1b\n"
			 "2: ret\n"
			 "3: add $128, %%rsp"
			 : "+r"(n)
			 :
			 : "memory");
}

TEST_F(count, return_to_itself_counts_each_time)
{
	EXPECT_EQ(4 * 10000, instructions(recurse, 10000, 1));
}

static void call_kernel(void *memory, uint64_t n)
{
	__asm__ volatile("1: mov %1, %%eax; syscall; dec %0; jnz 1b"
			 : "+r"(n)
			 : "i"(SYS_getppid)
			 : "rax", "rcx", "r11", "memory");
}

TEST_F(count, system_calls)
{
	uint64_t before = rig_syscalls();

	call_kernel(NULL, 100);
	EXPECT_GE(rig_syscalls() - before, 100);
	EXPECT_EQ(4 * 1000, instructions(call_kernel, 1000, 1));
}

/* The least of several tries, since others run on this CPU too. */
#define LEAST_GROWTH(total, work)                              \
	({                                                     \
		uint64_t least = UINT64_MAX;                   \
		for (int try = 0; try < 50; try++) {           \
			uint64_t grown = -(total);             \
			work;                                  \
			grown += (total);                      \
			least = grown < least ? grown : least; \
		}                                              \
		least;                                         \
	})

TEST_F(count, oracle_totals)
{
	uint64_t one = LEAST_GROWTH(rig_kernel_instructions(),
				    call_kernel(NULL, 1));

	EXPECT_GT(one, 0);
	EXPECT_EQ(10 * one, LEAST_GROWTH(rig_kernel_instructions(),
					 call_kernel(NULL, 10)));
	EXPECT_EQ(0, LEAST_GROWTH(rig_kernel_instructions(), spin(100)));
	EXPECT_EQ(10, LEAST_GROWTH(rig_syscalls(), call_kernel(NULL, 10)));
	EXPECT_EQ(100, LEAST_GROWTH(rig_user_branches(), spin(100)));
}

TEST_F(count, oracle_includes_the_asking_instruction)
{
	uint32_t first, second;

	__asm__ volatile("rdpmc; mov %%eax, %0; rdpmc"
			 : "=&r"(first), "=&a"(second)
			 : "c"(RIG_USER_INSTRUCTIONS)
			 : "rdx");
	EXPECT_EQ(2, second - first);
}

TEST_F(count, rdpmc_keeps_the_flags)
{
	bool below;

	__asm__ volatile("sub $128, %%rsp; pushf; popf; lea 128(%%rsp), %%rsp\n"
			 "cmp %2, %1; rdpmc"
			 : "=@ccb"(below)
			 : "r"(0x1234), "r"(0x7ffffffe),
			   "c"(RIG_USER_INSTRUCTIONS)
			 : "rax", "rdx");
	EXPECT_TRUE(below);
}

static void branch_at_random(void *memory, uint64_t n)
{
	uint64_t state = 1;

	while (n--) {
		state = state * 6364136223846793005ull + 1;
		__asm__ volatile("test %0, %0; js 1f; nop; 1:" : : "r"(state));
	}
}

TEST_F(count, branch_misses)
{
	int fd = perf_open(PERF_COUNT_HW_BRANCH_MISSES, true, false, 0);
	uint64_t misses = measure(fd, branch_at_random, NULL, 100000);

	EXPECT_GT(misses, 49000);
	EXPECT_LT(misses, 51000);
	EXPECT_LT(measure(fd, loop, NULL, 100000), 50);
}

TEST_HARNESS_MAIN
