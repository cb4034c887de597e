// SPDX-License-Identifier: GPL-2.0
/* For a virtual machine without a PMU, with the module loaded or not. */
#define CAUSE "no PMU"
#define REMEDY "virtual PMU"
#define FINDING "no-pmu"
#define ERROR ENODEV
#define LIBRARY_CAUSE CAUSE

#include "lib/foreign_nmi.h"
#include "lib/unavailable.h"

/* The kernel's own driver has looked for one. */
static const char *why_not_here(void)
{
	if (!access("/sys/bus/event_source/devices/cpu", F_OK) ||
	    !access("/sys/bus/event_source/devices/cpu_core", F_OK))
		return "this machine has a PMU";
	return NULL;
}

TEST(no_register_is_written)
{
	uint64_t writes;

	if (why_not_here() || !getenv("RIG_MODULE"))
		SKIP(return, "needs the rig without a PMU");
	pin(0, 0);
	writes = rig_msr_writes();
	ASSERT_EQ(0, system("rmmod pmcdev && insmod \"$RIG_MODULE\" && "
			    "! pmcdev stat -- true 2>/dev/null"));
	EXPECT_EQ(writes, rig_msr_writes());
}

TEST(a_foreign_nmi_is_passed_on)
{
	int before;

	if (why_not_here() || !getenv("RIG_MODULE"))
		SKIP(return, "needs the rig without a PMU");
	before = unknown_nmis();
	foreign_nmi_at_zero();
	EXPECT_EQ(before + 1, unknown_nmis());
}

TEST_HARNESS_MAIN
