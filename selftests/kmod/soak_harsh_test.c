// SPDX-License-Identifier: GPL-2.0
/*
 * A short storm with what needs a boot of its own: narrow counters or a KVM
 * guest, and foreign NMIs.
 *
 * Matrix: skylake@6.12-rt --width 21 --expect NMI.received.for.unknown
 * Matrix: zen2 --svm --expect NMI.received.for.unknown
 */
#include "lib/lease.h"
#include "soak/brief.h"

TEST_F_TIMEOUT(brief, a_harsh_storm_leaves_every_count_exact, BRIEF_TIMEOUT)
{
	EXPECT_EQ(
		0,
		run_briefly(is_intel() ?
				    "storm --seconds 10 --foreign-nmis" :
				    "storm --seconds 10 --foreign-nmis --kvm"));
}

TEST_HARNESS_MAIN
