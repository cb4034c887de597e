// SPDX-License-Identifier: GPL-2.0
/*
 * phases PERIOD TOTAL: the enemy of counters that take turns. For the first
 * half of every PERIOD milliseconds it does little but branch, and for the
 * second it hardly branches at all. A PERIOD of 0 makes it steady. It keeps to
 * the clock, so that interruptions cannot make it drift. After running for
 * TOTAL milliseconds it prints how many branches it has run, to within 1%.
 */
#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>

#include "lib/common.h"

#define CHUNK 4000 /* instructions between looks at the clock */
#define LOOK_BRANCHES 2
#define AWAY_MS 1 /* between two looks, so long means that another task ran */

static double ticks_per_ms(void)
{
	double start = seconds();
	uint64_t ticks = __rdtsc();

	usleep(200000);
	return 1e-3 / (seconds() - start) * (double)(__rdtsc() - ticks);
}

static void idle(void)
{
	__asm__ volatile(".rept %c0; nop; .endr" : : "i"(CHUNK));
}

int main(int argc, char **argv)
{
	uint64_t start, before = 0, ran = 0, period, total, away, branches = 0;
	double rate;

	if (argc != 3) {
		fputs("usage: phases PERIOD TOTAL\n", stderr);
		return 2;
	}
	rate = ticks_per_ms();
	period = (uint64_t)(strtod(argv[1], NULL) * rate) + 1;
	total = (uint64_t)(strtod(argv[2], NULL) * rate);
	away = (uint64_t)(AWAY_MS * rate);
	for (start = __rdtsc(); ran < total;) {
		uint64_t now = __rdtsc() - start;

		/* An "if" would add a branch to those that we report. */
		ran += (now - before) * (now - before < away);
		before = now;
		if (now % period <= period / 2) {
			spin(CHUNK);
			branches += CHUNK / 2;
		} else {
			idle();
		}
		branches += LOOK_BRANCHES;
	}
	printf("%lu\n", branches);
	return 0;
}
