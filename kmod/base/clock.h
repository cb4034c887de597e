/* SPDX-License-Identifier: GPL-2.0 */
/* Turning TSC ticks into nanoseconds. */
#ifndef PMC_BASE_CLOCK_H
#define PMC_BASE_CLOCK_H

#include <linux/math64.h>
#include <linux/time64.h>
#include <asm/tsc.h>

#define PMC_TICK_SHIFT	24

/*
 * Nanoseconds per tick, shifted left by PMC_TICK_SHIFT.  It is set before the
 * first lease is granted, and never changes.
 */
extern u32 pmc_tick_scale;

void pmc_clock_start(void);

/* Never 0: if the kernel could not measure the TSC's rate, this assumes 1 GHz. */
static inline unsigned int pmc_tsc_khz(void)
{
	return tsc_khz ?: NSEC_PER_MSEC;
}

/* Switches record ticks because the TSC costs a tenth as much to read as any clock. */
static __always_inline u64 pmc_ticks_to_ns(u64 ticks)
{
	return mul_u64_u32_shr(ticks, pmc_tick_scale, PMC_TICK_SHIFT);
}

#endif /* PMC_BASE_CLOCK_H */
