# SPDX-License-Identifier: GPL-2.0
"""Runs programs that use libpmcdev, and reads the reports that they leave."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from reports import Json, allowance

BUILD = Path(sys.argv[1]).resolve().parent
EXAMPLES = BUILD / "libpmcdev" / "examples"
PROGRAMS = BUILD / "selftests" / "programs"
MILLION = 1_000_000


def count(entry: Json, field: str = "count", event: int = 0) -> int:
    value: int = entry["events"][event][field]
    return value


def status(entry: Json) -> str:
    value: str = entry["events"][0]["status"]
    return value


def by_name(report: Json) -> dict[str, Json]:
    """Where several threads have a name, the first one's entry."""
    return {entry["name"]: entry for entry in reversed(report["regions"])}


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.dir = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.dir)

    def run_program(self, *command: str | Path, code: int = 0,
                    **variables: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(command, env=os.environ | variables,
                              cwd=self.dir, capture_output=True, text=True)
        self.assertEqual(done.returncode, code, done.stderr)
        self.out = done.stdout
        return done

    def reports(self, *command: str | Path, code: int = 0,
                **variables: str) -> list[Json]:
        defaults = {"PMC_EVENTS": "instructions:u", "PMC_OUTPUT": "r.json"}
        done = self.run_program(*command, code=code, **defaults | variables)
        self.assertEqual(done.stderr, "")
        path = self.dir / "r.json"
        lines = path.read_text().splitlines()
        path.unlink()
        return [json.loads(line) for line in lines]

    def assert_count(self, got: int, want: int, more: int = 0) -> None:
        slack = allowance(want)
        self.assertGreaterEqual(got, want - slack)
        self.assertLessEqual(got, want + more + slack)
