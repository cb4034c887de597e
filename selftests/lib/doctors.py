# SPDX-License-Identifier: GPL-2.0
"""Runs pmcdev doctor, and holds every report to what its manual page says."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

import tap

Row = dict[str, Any]

SETUP = ["pmu", "hypervisor", "module", "signature", "selinux", "permissions",
         "watchdog", "real-time", "kvm", "pmu-users"]
COUNTING = ["exactness", "branches", "cycles", "switches", "migration",
            "overflow", "reads", "noise", "sharing", "perf", "handback"]
VERDICTS = ["healthy", "faulty", "unchecked"]
CPU = os.environ.get("RIG_CPU")


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True)


def impostor(role: str) -> list[str]:
    library = Path(sys.argv[1]).resolve() / "doctor/impostor.so"
    return ["env", f"LD_PRELOAD={library}", f"IMPOSTOR={role}"]


class Case(unittest.TestCase):
    def doctor(self, status: int, *wrapper: str) -> None:
        done = run(*wrapper, "pmcdev", "doctor", "-j")
        self.assertEqual((done.returncode, done.stderr), (status, ""),
                         done.stdout)
        self.text = done.stdout
        report = json.loads(done.stdout)
        self.facts: dict[str, str] = report["facts"]
        self.all: list[Row] = report["checks"]
        self.assertEqual(
            (report["version"], report["type"], report["verdict"]),
            (1, "doctor", VERDICTS[status]))
        self.assertEqual([*dict.fromkeys(row["check"] for row in self.all)],
                         SETUP + COUNTING)
        manual = (tap.ROOT / "docs/commands/doctor.md").read_text()
        for row in self.all:
            self.assertTrue(row["detail"], row)
            if row["result"] in ("warn", "fail") or row["finding"]:
                self.assertTrue(row["remedy"], row)
                self.assertTrue(f"`{row['finding']}`" in manual, row)

    def rows(self, check: str) -> list[Row]:
        return [row for row in self.all if row["check"] == check]

    def results(self, check: str) -> list[str]:
        return [row["result"] for row in self.rows(check)]

    def findings(self, result: str) -> set[tuple[str, str]]:
        return {(row["check"], row["finding"]) for row in self.all
                if row["result"] == result and row["finding"]}

    def set(self, path: str, value: str) -> None:
        self.addCleanup(Path(path).write_text, Path(path).read_text())
        Path(path).write_text(value)

    def assert_findings(self, result: str, **by_check: str) -> None:
        self.assertEqual(
            self.findings(result),
            {(check.replace("_", "-"), finding)
             for check, finding in by_check.items()}, self.text)

    def assert_nothing_counted(self) -> None:
        for check in COUNTING:
            self.assertEqual(self.results(check), ["not checked"], check)

    def assert_refused(self, wrapper: list[str], *parts: str) -> str:
        """A command gives the cause and the remedy, in one line."""
        done = run(*wrapper, "pmcdev", "stat", "true")
        self.assertEqual((done.returncode, done.stderr.count("\n")), (125, 1),
                         done.stderr)
        for part in parts:
            self.assertIn(part, done.stderr)
        return done.stderr

    def assert_obstacle(self, wrapper: list[str], check: str, finding: str,
                        *parts: str) -> None:
        """Doctor says what the other commands do, and gives it a name."""
        said = self.assert_refused(wrapper, *parts)
        self.doctor(1, *wrapper)
        row, = self.rows(check)
        self.assertEqual((row["result"], row["finding"]), ("fail", finding))
        self.assertEqual(said, f"pmcdev: {row['detail']}; {row['remedy']}\n")
        self.assert_nothing_counted()


def after(script: str) -> list[str]:
    """A wrapper that runs a script first, whose mounts nobody else sees."""
    return ["unshare", "--mount", "sh", "-ec", f'{script}\nexec "$@"', "sh"]
