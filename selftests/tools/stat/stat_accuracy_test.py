# SPDX-License-Identifier: GPL-2.0
"""How good the estimates are, with forty events on four counters.

Everyday: skylake --virtual-time
Matrix: skylake --virtual-time
"""

import statistics
from pathlib import Path
from typing import Any

import tap
from reports import ON_RIG
from stat_json import DEBUG_KERNEL, StatCase, copies

OTHER_CPU = Path("/sys/devices/system/cpu/cpu1/online")
SLICE_MS = 2  # the default


class Accuracy(StatCase):
    def setUp(self) -> None:
        super().setUp()
        # The rig's CPUs share one clock, so work on the other stalls ours.
        if ON_RIG:
            OTHER_CPU.write_text("0")
            self.addCleanup(OTHER_CPU.write_text, "1")

    def forty(self, slice_ms: float, period: float) -> tuple[list[Any], int]:
        # Without the braces, each set would leave a counter to perf.
        four = "{" + copies("branches:u", 4) + "}"
        report = self.report(
            f"--slice {slice_ms} -e {copies(four, 10)}"
            f" phases {period} {210 * 10 * slice_ms}")
        self.assertEqual(report["sets"], 10)
        for event in report["events"]:
            self.assertEqual(event["status"], "estimated")
            self.assertGreaterEqual(event["slices"], 200)
            self.assertAlmostEqual(event["coverage"], 0.1, delta=0.01)
        return report["events"], int(self.out)

    def test_phases_that_match_the_rotation_do_not_alias(self) -> None:
        events, truth = self.forty(SLICE_MS, 10 * SLICE_MS)
        error = statistics.median(
            abs(event["count"] - truth) / truth for event in events)
        held = [e for e in events if e["low"] <= truth <= e["high"]]
        print(f"# median error {error:.2%}; {len(held)} intervals hold")
        self.assertLess(error, 0.05)
        self.assertGreaterEqual(len(held), 36)

    def test_a_steady_program_has_narrow_intervals(self) -> None:
        # The shortest slices save time, and only make it harder. But one of
        # the debug kernel's interrupts would fill such a slice.
        events, truth = self.forty(2 * SLICE_MS if DEBUG_KERNEL else 0.25, 0)
        low = min(event["low"] for event in events) / truth
        high = max(event["high"] for event in events) / truth
        print(f"# all intervals lie within {low:.3f} to {high:.3f}")
        self.assertGreater(low, 0.9)
        self.assertLess(high, 1.1)


tap.main()
