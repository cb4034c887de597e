# SPDX-License-Identifier: GPL-2.0
"""Top-down on a core whose two threads share its slots.

Everyday: skylake --smt
Matrix: haswell --smt
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import tap
from stat_json import StatCase

WORK = "taskset -c 0 known branch 2000000"
SIBLING = Path("/sys/devices/system/cpu/cpu1/online")


class Smt(StatCase):
    def metric(self, name: str) -> Any:
        [metric] = self.report(f"--rerun -M {name}:u {WORK}")["metrics"]
        return metric

    def test_a_busy_sibling_takes_half_of_the_slots(self) -> None:
        """A step has 5.5 instructions and 2 branches, 0.5 mispredicted."""
        sibling = subprocess.Popen(
            ["taskset", "-c", "1", "sh", "-c", "while :; do :; done"])
        self.addCleanup(sibling.wait)
        self.addCleanup(sibling.kill)
        for name, slots, status in (("retiring", 5.5, "exact"),
                                    ("backend-bound", 16.5, "estimated")):
            metric = self.metric(name)
            self.assertAlmostEqual(metric["value"], 100 * slots / 30, delta=2)
            self.assertEqual(metric["status"], status)

    def test_an_estimate_says_why_even_with_counters_to_spare(self) -> None:
        report = self.report(f"-e topdown-bad-spec:u,slots {WORK}")
        wasted, slots = report["events"]
        self.assertEqual((wasted["status"], wasted["coverage"]),
                         ("estimated", 1))
        self.assertIn("so with Hyper-Threading it is an estimate",
                      report["notes"][0])
        self.assertIn("use the topdown metrics", slots["why"])
        self.assertIn("(estimated, see the note)",
                      self.stat("--strict -e topdown-bad-spec:u true", 125))

    def test_regions_say_so_too(self) -> None:
        result = self.report("--regions -e topdown-bad-spec:u marked 1000")
        self.assertEqual(result["regions"][0]["events"][0]["status"],
                         "estimated")
        self.assertIn("it is an estimate", result["notes"][0])
        self.assertTrue(result["machine"]["smt"])

    def test_so_does_rabbit_and_its_directory(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(
                f"rabbit -o {scratch}/r -e topdown-bad-spec:u {WORK}".split(),
                check=True, capture_output=True)
            self.assertRegex(
                subprocess.check_output(
                    ["rabbit", "-summary", f"{scratch}/r"], text=True),
                r"topdown-bad-spec:u +~.* estimated\n(?s:.*)it is an estimate")

    def test_list_has_what_needs_turns(self) -> None:
        listed = subprocess.check_output(
            "pmcdev list -j -k metric topdown".split())
        self.assertEqual(
            {entry["name"]: (entry["available"], entry["estimate"])
             for entry in json.loads(listed)["names"]
             if entry["available"] and "topdown" in entry["groups"]},
            {"retiring": (True, False), "bad-speculation": (True, True),
             "frontend-bound": (True, False), "backend-bound": (True, True)})

    def test_list_shows_where_the_slots_come_from(self) -> None:
        self.assertIn(b"from cycles, cpu_clk_unhalted.one_thread_active, ",
                      subprocess.check_output(
                          "pmcdev list -k metric backend-bound".split()))

    def test_without_a_sibling_it_is_exact(self) -> None:
        SIBLING.write_text("0")
        self.addCleanup(SIBLING.write_text, "1")
        report = self.report("-M topdown:u true")
        self.assertEqual([metric["status"] for metric in report["metrics"]],
                         ["exact"] * 4)


if __name__ == "__main__":
    tap.main()
