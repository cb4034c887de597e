# SPDX-License-Identifier: GPL-2.0
"""pmcdev stat on a CPU with two kinds of core.

Everyday: alderlake
Matrix: alderlake lunarlake
"""

import tap
from stat_json import StatCase, copies

# From a P-core, CPU 0, to an E-core.
BOTH = "workload loop 10000000 hop 1 loop 10000000"
P_ONLY = "cpu_core/event=0xc0/u"


class Hybrid(StatCase):
    def test_what_one_kind_lacks_is_partly_covered(self) -> None:
        both, one = self.report(f"-e instructions:u,{P_ONLY} {BOTH}", 0,
                                "taskset 1")["events"]
        self.exact(both, 20_000_000)
        self.assertEqual(one["status"], "partly covered")
        self.assertLess(one["coverage"], 1)
        self.assertAlmostEqual(one["count"], 10_200_000, delta=200_000)

    def test_turns_are_not_scaled_to_the_other_kind(self) -> None:
        report = self.report(
            f"--slice 1 -e {copies(P_ONLY, 12)} {BOTH}", 0, "taskset 1")
        first, last = report["events"][0], report["events"][-1]
        self.assertEqual((report["sets"], first["status"]),
                         (2, "partly covered"))
        self.assertAlmostEqual(first["raw"] + last["raw"], 10_200_000,
                               delta=200_000)
        # The two sets' shares of the time on the P-core make up all of it.
        self.assertAlmostEqual(
            first["raw"] / first["count"] + last["raw"] / last["count"], 1, 2)

    def test_a_command_on_the_other_kind_is_not_counted(self) -> None:
        [event] = self.report(f"-e {P_ONLY} true", 0, "taskset 2")["events"]
        self.assertEqual(event["status"], "not counted")
        self.assertIn("cores that lack", event["why"])


tap.main()
