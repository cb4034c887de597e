// SPDX-License-Identifier: MIT
/*
 * Converts time-stamp ticks to nanoseconds; clock.h describes each call.  The
 * rate is measured against the kernel's clock over the life of the process, so
 * start-up need not wait for a calibration.  It is measured again each time that
 * this life has doubled.
 */
#include <errno.h>
#include <time.h>

#include "support/clock.h"

#define MILLION 1000000L
#define BILLION 1000000000ULL

/* Both clocks, read at the same time. */
struct moment {
	uint64_t ticks, ns;
};

static struct moment base; /* when pmcs_clock_init() was called */
static _Atomic double ns_per_tick;
static _Atomic uint64_t valid_until; /* the tick at which to measure again */

/*
 * Tries a few times and keeps the quickest, which nothing is likely to have
 * interrupted.
 */
static struct moment take_moment(void)
{
	uint64_t least = UINT64_MAX;
	struct moment best = { 0 };

	for (int i = 0; i < 4; i++) {
		uint64_t before = __builtin_ia32_rdtsc(), width;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		width = __builtin_ia32_rdtsc() - before;
		if (width >= least)
			continue;
		least = width;
		best.ticks = before + width / 2;
		best.ns = now.tv_sec * BILLION + now.tv_nsec;
	}
	return best;
}

void pmcs_clock_init(void)
{
	base = take_moment();
}

static void measure_rate(void)
{
	struct moment now = take_moment();
	uint64_t ticks = now.ticks - base.ticks, ns = now.ns - base.ns;

	if ((int64_t)ticks <= 0)
		return;
	ns_per_tick = (double)ns / (double)ticks;
	/*
	 * A rate over a second is exact enough to keep for good.  Measuring again
	 * would only give a suspend the chance to spoil it.
	 */
	valid_until = ns > BILLION ? UINT64_MAX : now.ticks + ticks;
}

uint64_t pmcs_nanoseconds(uint64_t ticks)
{
	/* Where CPUs' clocks disagree, a short interval can come out negative. */
	if ((int64_t)ticks <= 0)
		return 0;
	if (__builtin_ia32_rdtsc() >= valid_until)
		measure_rate();
	return (uint64_t)((double)ticks * ns_per_tick);
}

uint64_t pmcs_ticks(uint64_t nanoseconds)
{
	const uint64_t many = 1ULL << 40;

	return (unsigned __int128)nanoseconds * many /
	       (pmcs_nanoseconds(many) ?: many);
}

uint64_t pmcs_ticks_per_second(void)
{
	struct timespec pause = { .tv_nsec = 5 * MILLION };
	struct moment start = take_moment(), end;

	while (nanosleep(&pause, &pause) && errno == EINTR)
		;
	end = take_moment();
	return MILLION * (uint64_t)(1e3 * (double)(end.ticks - start.ticks) /
					    (double)(end.ns - start.ns) +
				    0.5);
}
