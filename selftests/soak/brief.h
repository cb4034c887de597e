/* SPDX-License-Identifier: GPL-2.0 */
/* Running the fuzzer or the storm from a test. */
#ifndef SOAK_BRIEF_H
#define SOAK_BRIEF_H

#include "../lib/common.h"
#include "lib/harness.h"

/* Longer than their own patience, so that they say what was stuck. */
#define BRIEF_TIMEOUT 900

FIXTURE(brief){};

FIXTURE_SETUP(brief)
{
	REQUIRE_RIG();
}

FIXTURE_TEARDOWN(brief)
{
}

/* Returns the exit status.  The seed is the launcher's. */
static inline int run_briefly(const char *command)
{
	char script[256];

	snprintf(script, sizeof(script),
		 "exec \"$RIG_BUILD\"/selftests/soak/%s --seed $RIG_SEED",
		 command);
	fflush(stdout);
	return system(script);
}

#endif /* SOAK_BRIEF_H */
