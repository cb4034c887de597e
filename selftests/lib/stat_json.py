# SPDX-License-Identifier: GPL-2.0
"""Runs pmcdev stat for the tests that read its JSON and CSV."""

import csv
import io
import json
import os
import shlex
import subprocess
import unittest
from typing import Any

STARTUP = 400_000  # instructions from exec to exit, at most

# Its checkers make an interrupt or an exec many times as long.
DEBUG_KERNEL = os.environ.get("RIG_KERNEL") == "debug"


def copies(event: str, count: int) -> str:
    return ",".join([event] * count)


class StatCase(unittest.TestCase):
    out = ""  # what the last command wrote

    def stat(self, arguments: str, status: int = 0, prefix: str = "") -> str:
        done = subprocess.run(
            shlex.split(f"{prefix} pmcdev stat {arguments}"), text=True,
            stdin=subprocess.DEVNULL, capture_output=True)
        self.assertEqual(done.returncode, status, done.stderr)
        self.out = done.stdout
        return done.stderr

    def reports(self, arguments: str, status: int = 0,
                prefix: str = "") -> list[Any]:
        text = self.stat(f"-j {arguments}", status, prefix)
        return [json.loads(line) for line in text.splitlines()]

    def report(self, arguments: str, status: int = 0, prefix: str = "") -> Any:
        [report] = self.reports(arguments, status, prefix)
        return report

    def rows(self, arguments: str) -> list[dict[str, str]]:
        head, *rows = csv.reader(io.StringIO(self.stat(f"-x, {arguments}")))
        return [dict(zip(head, row, strict=True)) for row in rows]

    def refused(self, arguments: str, *parts: str) -> None:
        [line] = self.stat(f"{arguments} echo ran", 125).splitlines()
        self.assertEqual(self.out, "")
        for part in parts:
            self.assertIn(part, line)

    def exact(self, entry: Any, least: int, spare: int = STARTUP) -> None:
        self.assertEqual(entry["status"], "exact", entry)
        self.assertTrue(least <= entry["count"] <= least + spare, entry)
