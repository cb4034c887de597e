// SPDX-License-Identifier: GPL-2.0
/* Knows nothing of libpmcdev, and is built with -finstrument-functions. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#define ALARMS 50

#define FUNCTION static __attribute__((noinline, used))
#define SPIN(instructions)                                              \
	do {                                                            \
		unsigned long left = (instructions);                    \
                                                                        \
		__asm__ volatile("1: sub $2, %0; jnz 1b" : "+r"(left)); \
	} while (0)

static jmp_buf landing;
static volatile sig_atomic_t alarms;

FUNCTION void leaf(unsigned long instructions)
{
	SPIN(instructions);
}

static inline __attribute__((always_inline)) void inlined(void)
{
	SPIN(50000);
}

FUNCTION void branch(void)
{
	leaf(100000);
	leaf(300000);
	inlined();
	SPIN(1000000);
}

FUNCTION void recur(int depth)
{
	SPIN(10000);
	if (depth)
		recur(depth - 1);
}

FUNCTION void *in_thread(void *argument)
{
	leaf(700000);
	return argument;
}

FUNCTION void calls(void)
{
	pthread_t thread;

	branch();
	recur(9);
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
}

FUNCTION void thrower(int depth)
{
	if (depth > 0)
		thrower(depth - 1);
	if (!depth)
		longjmp(landing, 1);
}

/* The outermost call catches what the innermost throws. */
FUNCTION void catcher(int depth)
{
	if (depth == 3) {
		if (setjmp(landing))
			return;
	}
	if (depth > 0)
		catcher(depth - 1);
	if (!depth)
		longjmp(landing, 1);
}

FUNCTION void jumps(void)
{
	for (volatile int i = 0; i < 100; i++)
		if (!setjmp(landing))
			thrower(2);
	catcher(3);
	leaf(1000000);
}

FUNCTION void handler(int number)
{
	/* On a slow machine they could leave the loop no time to end. */
	if (++alarms == ALARMS)
		signal(SIGALRM, SIG_IGN);
}

FUNCTION void interrupted(void)
{
	raise(SIGALRM);
	SPIN(1000000);
}

FUNCTION void signals(void)
{
	char above[1 << 16];
	stack_t stack = { .ss_sp = above, .ss_size = sizeof(above) };
	struct sigaction action = { .sa_handler = handler,
				    .sa_flags = SA_ONSTACK };
	struct itimerval often = { { 0, 5000 }, { 0, 5000 } }, never = { 0 };

	sigaltstack(&stack, NULL);
	sigaction(SIGALRM, &action, NULL);
	interrupted();
	/* Most of these land in a hook. */
	setitimer(ITIMER_REAL, &often, NULL);
	while (alarms < ALARMS)
		leaf(2);
	setitimer(ITIMER_REAL, &never, NULL);
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "jumps"))
		jumps();
	else if (argc > 1 && !strcmp(argv[1], "signals"))
		signals();
	else
		calls();
	return 0;
}
