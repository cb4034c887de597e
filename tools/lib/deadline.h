/* SPDX-License-Identifier: GPL-2.0 */
/* Times to wake at, by now_ns(). */
#ifndef TOOLS_LIB_DEADLINE_H
#define TOOLS_LIB_DEADLINE_H

#include <time.h>

#include "common.h"

#define NEVER UINT64_MAX

/* A @period of 0 is one that was not given. */
static inline uint64_t deadline_from(uint64_t start, uint64_t period)
{
	return period ? start + period : NEVER;
}

static inline uint64_t deadline_after(uint64_t period)
{
	return deadline_from(now_ns(), period);
}

static inline uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* Fills @left and returns it, or NULL for NEVER: a time-out for ppoll(). */
static inline struct timespec *time_until(uint64_t deadline,
					  struct timespec *left)
{
	uint64_t now = now_ns(), ns = deadline > now ? deadline - now : 0;

	*left = (struct timespec){ (time_t)(ns / NS_PER_S),
				   (long)(ns % NS_PER_S) };
	return deadline == NEVER ? NULL : left;
}

#endif /* TOOLS_LIB_DEADLINE_H */
