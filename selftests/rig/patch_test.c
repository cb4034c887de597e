// SPDX-License-Identifier: GPL-2.0
/*
 * Code that one CPU patches while another runs it, as the kernel does.
 *
 * Everyday: zen2
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "guest.h"

#define PATCHES 4000

#define PREFIX 0x66 /* of a NOP of two bytes */
#define NOP 0x90
#define RET 0xc3
#define INT3 0xcc

static volatile unsigned char *code;
static atomic_ulong calls, traps;
static atomic_bool done;

static void on_trap(int sig)
{
	traps++;
}

static void *keep_calling(void *unused)
{
	for (pin_to(1); !done; calls++)
		((void (*)(void))code)();
	return NULL;
}

/* The second call began after whatever came before this. */
static void await_a_fresh_call(void)
{
	for (unsigned long until = calls + 2; calls < until;)
		;
}

TEST(an_int3_that_was_replaced_traps_no_more)
{
	pthread_t caller;
	int stale = 0;

	code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, (void *)code);
	code[0] = PREFIX;
	code[1] = NOP;
	code[2] = RET;
	signal(SIGTRAP, on_trap);
	ASSERT_EQ(0, pthread_create(&caller, NULL, keep_calling, NULL));
	ASSERT_EQ(0, pin_to(0));

	for (int i = 0; i < PATCHES; i++) {
		unsigned long before;

		code[0] = INT3;
		/* Some of these end while the other CPU translates it. */
		for (volatile int pause = i % 1000; pause--;)
			;
		code[0] = PREFIX;
		await_a_fresh_call();
		before = traps;
		await_a_fresh_call();
		stale += traps != before;
	}
	done = true;
	pthread_join(caller, NULL);
	EXPECT_LT(0UL, (unsigned long)traps);
	EXPECT_EQ(0, stale);
}

TEST_HARNESS_MAIN
