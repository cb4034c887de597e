/* SPDX-License-Identifier: GPL-2.0 */
/* Suspending the machine to memory, which wipes the PMU's registers. */
#ifndef SELFTESTS_SUSPEND_H
#define SELFTESTS_SUSPEND_H

#include "common.h"

/*
 * @alarm is when to wake, such as "+5" for five seconds from now. One that
 * rings before the machine is asleep leaves it so for ever.
 */
static inline bool suspend_until(const char *alarm)
{
	return write_text("/sys/class/rtc/rtc0/wakealarm", "0") &&
	       write_text("/sys/class/rtc/rtc0/wakealarm",
			  kernel_is("-debug") ? "+40" : alarm) &&
	       write_text("/sys/power/mem_sleep", "deep") &&
	       write_text("/sys/power/state", "mem");
}

static inline bool suspend(void)
{
	return suspend_until("+5");
}

#endif /* SELFTESTS_SUSPEND_H */
