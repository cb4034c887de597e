// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev doctor finds nothing wrong with a sound machine.
 *
 * Everyday: skylake
 * Matrix: all nehalem zen2@5.10 alderlake@latest skylake@6.12-rt
 * Matrix: core2 lunarlake zen4 --noise
 * Matrix: haswell --noise --smt --smi 1000000 --width 22 --append nohz_full=1
 */
#include "lib/harness.h"
#include "lib/job.h"

static int passes_of(const char *report, const char *check)
{
	char start[32];
	int count = 0;

	snprintf(start, sizeof(start), "\npass         %s ", check);
	while ((report = strstr(report + 1, start)))
		count++;
	return count;
}

static int kinds_of_core(void)
{
	return access("/sys/bus/event_source/devices/cpu_atom", F_OK) ? 1 : 2;
}

TEST(every_check_is_made_and_passes)
{
	static const char *const on_each_kind[] = {
		"pmu",	    "exactness", "branches", "cycles", "switches",
		"overflow", "reads",	 "noise",    "perf",   "sharing",
	};
	static const char *const once[] = {
		"hypervisor", "module",	   "signature", "permissions",
		"watchdog",   "pmu-users", "migration", "handback",
		"selinux",    "real-time", "kvm",
	};
	static const char *const facts[] = {
		"\nmodule  ", "\ncpuid  ",   "\nmicrocode  ",
		"\nkernel  ", "ABI level 2", "pause_watchdog=Y",
	};
	struct job job;

	ASSERT_RUNS(0, &job,
		    "unshare --uts sh -ec 'hostname secret-host; "
		    "USER=secret-user LOGNAME=secret-user pmcdev doctor'");
	EXPECT_HAS(job.out, " 0 warned, 0 failed, 0 not checked.");
	for (size_t i = 0; i < ARRAY_SIZE(on_each_kind); i++) {
		EXPECT_EQ(kinds_of_core(), passes_of(job.out, on_each_kind[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(once); i++) {
		EXPECT_EQ(1, passes_of(job.out, once[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		EXPECT_HAS(job.out, facts[i]);
	}
	EXPECT_EQ(NULL, strstr(job.out, "secret"));
	EXPECT_STREQ("", job.err);
}

TEST(bad_usage_is_no_verdict)
{
	EXPECT_REFUSED("'--frobnicate'", "--help",
		       "pmcdev doctor --frobnicate");
	EXPECT_REFUSED("'now'", "--help", "pmcdev doctor now");
}

TEST_HARNESS_MAIN
