// SPDX-License-Identifier: GPL-2.0
/* Lockdown cannot be undone, so this comes last in its boot. */
#include <sys/mount.h>

#include "lib/harness.h"
#include "lib/lease.h"

TEST(lockdown_refuses_kernel_mode_even_to_root)
{
	struct ask ask;

	REQUIRE_RIG();
	mount("none", "/sys/kernel/security", "securityfs", 0, NULL);
	ASSERT_TRUE(
		write_text("/sys/kernel/security/lockdown", "confidentiality"));

	ask_init(&ask, PMC_TARGET_THREAD, 0, PMC_LEASE_START);
	ask_instructions(&ask);
	close(ask_grant(&ask));

	ask_branches(&ask)->flags |= PMC_EVENT_KERNEL;
	EXPECT_EQ(-EPERM, ask_try(&ask));
	EXPECT_EQ(PMC_REASON_LOCKDOWN, (int)ask.req.out_reason);
	EXPECT_EQ(1U, ask.req.out_index);

	/* An event that names no mode gives way, and says what it counted. */
	EXPECT_EQ(
		0,
		system("pmcdev stat -j -e instructions true 2>&1 | grep -q '\"mode\":\"user\"'"));
}

TEST_HARNESS_MAIN
