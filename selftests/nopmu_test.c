// SPDX-License-Identifier: GPL-2.0
/* For a virtual machine without a PMU, with the module loaded or not. */
#define CAUSE "no PMU"
#define REMEDY "virtual PMU"
#define ERROR ENODEV

#include "unavailable.h"

/* The kernel's own driver has looked for one. */
static const char *why_not_here(void)
{
	if (!access("/sys/bus/event_source/devices/cpu", F_OK) ||
	    !access("/sys/bus/event_source/devices/cpu_core", F_OK))
		return "this machine has a PMU";
	return NULL;
}

TEST_HARNESS_MAIN
