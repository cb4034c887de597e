/* SPDX-License-Identifier: GPL-2.0 */
/* Turning TSC ticks into nanoseconds. */
#ifndef PMC_BASE_CLOCK_H
#define PMC_BASE_CLOCK_H

#include <linux/math64.h>
#include <linux/time64.h>
#include <asm/tsc.h>

#define PMC_TICK_SHIFT	24

extern u32 pmc_tick_scale;	/* constant from the first lease on */

void pmc_clock_start(void);

/* Never 0, although the kernel's is if it could not be measured. */
static inline unsigned int pmc_tsc_khz(void)
{
	return tsc_khz ?: NSEC_PER_MSEC;
}

/* Switches keep time in ticks, which cost a tenth of any clock. */
static __always_inline u64 pmc_ticks_to_ns(u64 ticks)
{
	return mul_u64_u32_shr(ticks, pmc_tick_scale, PMC_TICK_SHIFT);
}

#endif /* PMC_BASE_CLOCK_H */
