// SPDX-License-Identifier: GPL-2.0
/* For a machine that has a PMU, before the module is installed. */
#define CAUSE "module is not installed"
#define REMEDY "pmcdev-dkms"
#define FINDING "module-not-installed"
#define ERROR ENOENT
#define LIBRARY_CAUSE \
	"not loaded (no /dev/pmc); load it with 'sudo modprobe pmcdev', and if that fails, 'pmcdev doctor' says why"

#include "lib/unavailable.h"

static const char *why_not_here(void)
{
	return access(PMC_DEVICE, F_OK) ? NULL : "the module is loaded";
}

TEST(so_does_the_monitor_which_needs_no_device)
{
	if (why_not_here())
		SKIP(return, "%s", why_not_here());
	EXPECT_REFUSED(CAUSE, REMEDY, "pmcdev monitor");
}

TEST_HARNESS_MAIN
