// SPDX-License-Identifier: GPL-2.0
/*
 * usage: plain ROUNDS SCENE...
 *
 * A program as people build them: with -O2, and so without frame pointers.  Each
 * scene is a kind of stack that an unwinder must get through.  The tests find lines
 * by the comments at their ends.
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#if __has_attribute(noclone)
#define OWN_FRAME __attribute__((noinline, noclone))
#else
#define OWN_FRAME __attribute__((noinline))
#endif
#define INLINED inline __attribute__((always_inline))
/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

static unsigned long rounds;
static volatile unsigned long sink;
static volatile sig_atomic_t is_handled;

static INLINED unsigned long scramble(unsigned long x)
{
	return (x ^ x >> 7) * 0x9e3779b1 + (x >> 3); /* scrambling */
}

static OWN_FRAME void mix(unsigned long count)
{
	unsigned long x = sink;

	for (unsigned long i = 0; i < count; i++)
		x = scramble(x); /* calling */
	sink = x;
}

static OWN_FRAME void steady(void)
{
	for (unsigned long i = 0; i < rounds; i++)
		sink += i;
}

/* SLOWER=3 in the environment makes mix(), and only that, do three times the work. */
static OWN_FRAME void work(void)
{
	mix(rounds * strtoul(getenv("SLOWER") ?: "1", NULL, 10));
	steady();
	STAY();
}

static int by_value(const void *a, const void *b)
{
	mix(4);
	return *(const int *)a - *(const int *)b;
}

static OWN_FRAME void sort(void)
{
	int values[1000];

	for (unsigned long i = 0; i < rounds; i += 100000) {
		for (int j = 0; j < 1000; j++)
			values[j] = j * 7919 % 1000;
		qsort(values, 1000, sizeof(*values), by_value);
	}
}

static void handle(int number)
{
	mix(rounds);
	is_handled = 1;
}

static OWN_FRAME void interrupted(void)
{
	signal(SIGALRM, handle);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 1000 },
		  NULL);
	while (!is_handled)
		;
	STAY();
}

static OWN_FRAME void clocks(void)
{
	for (unsigned long i = 0; i < rounds / 4; i++)
		sink += time(NULL);
}

static void *run_thread(void *unused)
{
	mix(rounds);
	return NULL;
}

static OWN_FRAME void thread(void)
{
	pthread_t other;

	pthread_create(&other, NULL, run_thread, NULL);
	pthread_join(other, NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): depth is the point. */
static OWN_FRAME void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		mix(rounds);
	STAY();
}

static OWN_FRAME void deep(void)
{
	descend(1000);
	STAY();
}

static OWN_FRAME void below(size_t size)
{
	volatile unsigned char untouched[size];

	untouched[0] = 1;
	mix(rounds);
	sink = untouched[0];
}

/* Most of this frame's pages have never been touched. */
static OWN_FRAME void holes(void)
{
	below(50000 + is_handled);
	STAY();
}

/* And this one is larger than any copy of a stack. */
static OWN_FRAME void huge(void)
{
	below(200000 + is_handled);
	STAY();
}

/* The text is put together here, so that only the stack has it. */
static OWN_FRAME void secret(void)
{
	char text[64];

	snprintf(text, sizeof(text), "%s-%lu", "password", rounds);
	mix(rounds);
	sink = (unsigned char)((volatile char *)text)[1];
}

/* Makes a function that loops, and names it as a runtime would. */
static OWN_FRAME void jit(void)
{
	/* dec %rdi; jnz back; ret */
	static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (!map)
		abort();
	fprintf(map, "%lx 1000 freed\n%lx %zx JS:*hot loop.js:1\n%s",
		(unsigned long)code, (unsigned long)code, sizeof(loop),
		getenv("MORE_LINES") ?: "");
	fclose(map);
	((void (*)(unsigned long))memcpy(code, loop, sizeof(loop)))(4 * rounds);
	STAY();
}

/*
 * Calls mix() from code that has no unwind table, a frame of its own, and 0 where a
 * frame pointer would be.  That looks like the start of a thread, and is not.
 */
void untabled(void (*function)(unsigned long), unsigned long count);
#ifdef __x86_64__
__asm__(".text; untabled: push %rbp; push $0; push $0; xor %ebp, %ebp;"
	"xchg %rdi, %rsi; call *%rsi; add $16, %rsp; pop %rbp; ret");
#else
void untabled(void (*function)(unsigned long), unsigned long count)
{
}
#endif

static void assembly(void)
{
	untabled(mix, rounds);
	STAY();
}

static void undumpable(void)
{
	prctl(PR_SET_DUMPABLE, 0);
}

/* Says that it has got here, and waits for a line. */
static void wait_for_line(void)
{
	puts("waiting");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "work", work },	   { "sort", sort },
		{ "signal", interrupted }, { "clocks", clocks },
		{ "thread", thread },	   { "deep", deep },
		{ "holes", holes },	   { "huge", huge },
		{ "secret", secret },	   { "jit", jit },
		{ "assembly", assembly },  { "undumpable", undumpable },
		{ "wait", wait_for_line },
	};

	rounds = strtoul(argv[1], NULL, 10);
	for (int i = 2; i < argc; i++)
		for (size_t j = 0; j < sizeof(scenes) / sizeof(*scenes); j++)
			if (!strcmp(argv[i], scenes[j].name))
				scenes[j].play();
	return 0;
}
