# SPDX-License-Identifier: GPL-2.0
"""rabbit: its ready-made lists, on each kind of CPU and beside monitors.

Matrix: skylake core2 alderlake zen2 zen4
"""

import json
import os
import re
import subprocess
import time

import tap
from rabbit_runs import PATIENCE, Case, column_sum, entry, program

DEFAULT = ["instructions", "cycles", "cache-misses", "cache-references",
           "branch-misses", "branches", "ipc", "branch-miss-ratio"]
OTHERS = ["L1-dcache-loads", "L1-dcache-stores", "L2-misses", "LLC-misses",
          "dTLB-load-misses", "dTLB-store-misses", "iTLB-load-misses",
          "l1d-miss-ratio", "llc-mpki", "memory-reads"]


def left_out(summary: str) -> set[str]:
    notes = " ".join(re.findall(r"^Note: +left out (.*)", summary, re.M))
    return set(re.findall(r"[\w-]+", notes))


def leases() -> int:
    info = subprocess.check_output(["pmcdev", "info", "-j"])
    return len(json.loads(info)["leases"])


class Lists(Case):
    def check_default(self, *args: str) -> None:
        summary = self.rabbit(*args, "-strict", "/bin/true")
        self.assertNotIn("instructions", left_out(summary))
        for name in set(DEFAULT) - left_out(summary):
            total, status = entry(summary, name)
            self.assertEqual(status, "exact", name)
            self.assertGreater(total, 0, name)

    def check_all(self) -> set[str]:
        job = self.start_waiting("-group", "ALL")
        self.await_rows(30)
        summary = self.finish(job)
        for name in set(DEFAULT + OTHERS) - left_out(summary):
            self.assertRegex(entry(summary, name)[1],
                             "^exact|estimated, coverage|^partly", name)
        self.assertEqual(self.summary_of(self.out),
                         (self.out / "summary.txt").read_text())
        return left_out(summary)

    def start_monitor(self, *args: str) -> None:
        before, deadline = leases(), time.monotonic() + PATIENCE
        job = subprocess.Popen(["pmcdev", *args], stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
        self.addCleanup(job.wait)
        self.addCleanup(job.kill)
        while leases() == before:
            self.assertIsNone(job.poll())
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)

    def test_everything_is_counted_or_said_to_be_left_out(self) -> None:
        self.check_default()
        self.assertFalse(self.check_all() & {"cycles", "ipc", "branches"})

    def test_they_work_beside_watch_and_export(self) -> None:
        if os.environ.get("RIG_CPU") == "core2":
            self.skipTest("the monitors leave too few counters")
        self.start_monitor("watch")
        self.start_monitor("export", "--output", str(self.scratch / "m"))
        self.check_default()
        self.check_default("-command-only")
        self.assertFalse(self.check_all() & {"cycles", "branches"})

    def test_a_sockets_energy_is_counted_or_refused(self) -> None:
        args = "-o", self.out, "-e", "energy-pkg", program("sleep"), "0.1"
        if not os.path.exists("/sys/bus/event_source/devices/power/events"):
            return self.refused("cannot count energy-pkg", *args)
        joules, status = entry(self.rabbit(*args), "energy-pkg")
        self.assertEqual(status, "exact")
        self.assertGreater(column_sum(self.out, "energy-pkg"), 0)
        self.assertAlmostEqual(column_sum(self.out, "energy-pkg") / 1e6,
                               joules, delta=0.00051)


if __name__ == "__main__":
    tap.main()
