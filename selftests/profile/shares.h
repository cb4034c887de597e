/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_SHARES_H
#define SELFTESTS_SHARES_H

#include "../lib/common.h"

#define NOINLINE __attribute__((noinline))

/* Makes even a leaf set up a frame, which keeps its caller in the chain. */
static inline __attribute__((always_inline)) void
spin_in_frame(unsigned long instructions)
{
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	spin(instructions);
}

#endif /* SELFTESTS_SHARES_H */
