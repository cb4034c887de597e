/* SPDX-License-Identifier: MIT */
/* For 95% intervals: those of estimates in the library, and of changes in pmcdev compare. */
#ifndef PMCDEV_SUPPORT_STUDENT_H
#define PMCDEV_SUPPORT_STUDENT_H

#include "support/base.h"

/* The 97.5% point of the normal distribution. */
#define Z_975 1.959964L

/*
 * The 97.5% point of Student's t, for 1 or more @degrees of freedom.  Past the
 * table, a series in 1 / @degrees is good to 0.1%.
 */
static inline long double pmcs_student_t(uint64_t degrees)
{
	static const long double table[] = { 12.706L, 4.303L, 3.182L, 2.776L,
					     2.571L,  2.447L, 2.365L, 2.306L };

	if (degrees <= ARRAY_SIZE(table))
		return table[degrees - 1];
	return Z_975 + (2.3723L + 2.8225L / degrees) / degrees;
}

#endif /* PMCDEV_SUPPORT_STUDENT_H */
