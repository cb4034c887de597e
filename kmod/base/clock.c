// SPDX-License-Identifier: GPL-2.0
/* Turning TSC ticks into nanoseconds. */

#include "base/clock.h"
#include "base/locks.h"

u32 pmc_tick_scale __read_mostly;

/* Fixed at the first lease: the kernel refines tsc_khz, and time must not fall. */
void pmc_clock_start(void)
{
	lockdep_assert_held(&pmc_mutex);
	if (!pmc_tick_scale)
		pmc_tick_scale = div_u64((u64)NSEC_PER_MSEC << PMC_TICK_SHIFT, pmc_tsc_khz());
}
