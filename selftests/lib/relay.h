/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two tasks that hand one CPU to each other.  Both are in real time, so that a
 * yield is a switch and nothing else.
 */
#ifndef SELFTESTS_RELAY_H
#define SELFTESTS_RELAY_H

#include <sys/mman.h>

#include "hog.h"

#define RELAY_CPU 1

/* Shared with the partner, which waits in a yield whenever the test runs. */
struct relay {
	pid_t pid;
	volatile unsigned long length; /* of its loop at each turn */
	volatile unsigned long turns;
	void (*volatile errand)(struct relay *relay); /* for its next turn */
	volatile uint64_t answer;
};

static inline void relay_enter(void)
{
	pin(0, RELAY_CPU);
	if (sched_getscheduler(0) != SCHED_FIFO)
		make_real_time(0, 1);
}

/* Forks the partner, which inherits the leases that allow it. */
static inline struct relay *relay_begin(void)
{
	struct relay *relay = mmap(NULL, sizeof(*relay), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pid;

	MUST(relay != MAP_FAILED);
	relay->length = 2;
	relay_enter();
	pid = spawn();
	while (!pid) {
		if (relay->errand) {
			relay->errand(relay);
			relay->errand = NULL;
		}
		spin(relay->length);
		relay->turns++;
		sched_yield();
	}
	relay->pid = pid;
	while (relay->turns < 2)
		sched_yield();
	return relay;
}

/* Takes @turns, with a loop of @length in each. */
static __attribute__((noinline, unused)) void relay_run(unsigned long turns,
							unsigned long length)
{
	while (turns--) {
		spin(length);
		sched_yield();
	}
}

/* Has the partner call @errand, and returns what that left as its answer. */
static inline uint64_t relay_send(struct relay *relay,
				  void (*errand)(struct relay *relay))
{
	relay->errand = errand;
	while (relay->errand)
		sched_yield();
	return relay->answer;
}

/*
 * What @oracle gains in a usual round trip: that is, the median, since a tick
 * or an overflow falls into a few.
 */
static inline uint64_t relay_usual(uint64_t (*oracle)(void))
{
	unsigned int seen[64] = {}, sum = 0;
	uint64_t gain;

	relay_run(20, 2);
	for (int i = 0; i < 201; i++) {
		gain = oracle();
		sched_yield();
		gain = oracle() - gain;
		seen[gain < LENGTH(seen) ? gain : LENGTH(seen) - 1]++;
	}
	for (gain = 0; (sum += seen[gain]) <= 100; gain++)
		;
	return gain;
}

#endif /* SELFTESTS_RELAY_H */
