// SPDX-License-Identifier: GPL-2.0
/*
 * Turning TSC ticks into nanoseconds.  Task switches record time in ticks,
 * which are cheap to read, and it is converted only when it is reported.
 */

#include "base/clock.h"
#include "base/locks.h"

u32 pmc_tick_scale __read_mostly;

/**
 * pmc_clock_start() - fix the rate at which ticks become nanoseconds
 *
 * owner/owner.c calls this whenever it takes the PMU, but only the first call
 * has an effect.  The kernel refines tsc_khz after boot, and following such a
 * change could make a reported time go backwards.
 *
 * Context: The caller holds pmc_mutex.
 */
void pmc_clock_start(void)
{
	lockdep_assert_held(&pmc_mutex);
	if (!pmc_tick_scale)
		pmc_tick_scale = div_u64((u64)NSEC_PER_MSEC << PMC_TICK_SHIFT, pmc_tsc_khz());
}
