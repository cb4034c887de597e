# SPDX-License-Identifier: GPL-2.0
"""Regions beside a real-time thread wait under a second, and say what fails.

Everyday: skylake --virtual-time
"""

import json
from pathlib import Path

import tap
from measured import PROGRAMS, Case, count, status

WATCHDOG = Path("/proc/sys/kernel/nmi_watchdog")
PROGRAM = PROGRAMS / "beside_hog"


class Prompt(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(WATCHDOG.write_text, WATCHDOG.read_text())

    def report(self, priority, watchdog):
        WATCHDOG.write_text(watchdog)
        (report,) = self.reports(PROGRAM, priority)
        self.assertLess(float(self.out), 1)
        self.assertEqual([e["calls"] for e in report["regions"]], [1, 1, 1])
        return report

    def test_a_lesser_thread_changes_nothing(self):
        report = self.report("98", watchdog="0")
        self.assertEqual({status(e) for e in report["regions"]}, {"exact"})
        self.assertNotIn("ioctl", " ".join(report["notes"]))

    def test_the_top_priority_leaves_the_ioctl(self):
        report = self.report("99", watchdog="0")
        for entry in report["regions"]:
            self.assertEqual(status(entry), "exact")
            self.assert_count(count(entry), 100000, 2000)
        self.assertRegex(" ".join(report["notes"]), "by ioctl.*priority")

    def test_and_stat_says_so_too(self):
        WATCHDOG.write_text("0")
        done = self.run_program("pmcdev", "stat", "--regions", "-j", "-e",
                                "instructions:u", PROGRAM, "99")
        self.assertIn("by ioctl", " ".join(json.loads(done.stderr)["notes"]))

    def test_a_watchdog_that_cannot_be_paused_leaves_times(self):
        report = self.report("98", watchdog="1")
        self.assertRegex(" ".join(report["notes"]),
                         "times only: .*real-time.*kernel.nmi_watchdog=0")


if __name__ == "__main__":
    tap.main()
