# SPDX-License-Identifier: GPL-2.0
"""Hand-made reports, and a test case that runs commands in a directory."""

import csv
import io
import itertools
import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MACHINE = {"name": "Test CPU", "vendor": "Intel", "family": 6, "model": 94,
           "virtual": False}
ON_RIG = "RIG_CPU" in os.environ
PIDS = itertools.count(100)


def allowance(count: int) -> int:
    """What a real CPU may count extra, as in common.h."""
    return 0 if ON_RIG else count // 10000 + 500


def event(count: int | None, name: str = "instructions:u",
          **more: Any) -> Json:
    return {"event": name, "count": count, "mode": "user",
            "coverage": int(count is not None),
            "status": "not counted" if count is None else "exact", **more}


def region(name: str, *events: Json | int, **more: Any) -> Json:
    entries = [event(e) if isinstance(e, int) else e for e in events]
    return {"name": name, "kind": "region", "thread": 0, "tid": 7, "calls": 1,
            "open": 0, "time_ns": 50, "exclusive_time_ns": 50,
            "events": [{"exclusive": e["count"], **e} for e in entries],
            **more}


def report(*regions: Json, total: int = 10**6, **more: Any) -> Json:
    return {"version": 1, "type": "regions", "host": "node",
            "pid": next(PIDS), "rank": None, "job": None,
            "events": [event(total)], "regions": regions, "subtracted": False,
            "elapsed_ns": 900, "notes": [], "command": ["solver"],
            "machine": MACHINE, **more}


def stat(*events: Json, **more: Any) -> Json:
    return {"version": 1, "events": events, "runs": 1, "time_ns": 900,
            "elapsed_ns": 900, "lost_rows": 0, "notes": [], "pid": next(PIDS),
            "command": ["solver"], "machine": MACHINE, **more}


def named(result: Json, name: str) -> Json:
    entry: Json
    entry, = (r for r in result["regions"] if r["name"] == name)
    return entry


def rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assertExact(self, count: int, expected: int) -> None:
        self.assertAlmostEqual(count, expected, delta=allowance(expected))

    def write(self, name: str, *reports: Json) -> str:
        (self.dir / name).write_text(
            "".join(json.dumps(one) + "\n" for one in reports))
        return name

    def call(self, *command: str, status: int = 0,
             **env: str) -> tuple[str, str]:
        """Checks the exit status, and returns the output and the errors."""
        done = subprocess.run(command, cwd=self.dir, capture_output=True,
                              stdin=subprocess.DEVNULL,
                              env={**os.environ, **env})
        out, errors = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, status, out + errors)
        return out, errors

    def merge(self, *arguments: str) -> Json:
        result: Json = json.loads(
            self.call("pmcdev", "merge", "-j", *arguments)[0])
        return result

    def refused(self, pattern: str, *arguments: str,
                prefix: Sequence[str] = ()) -> None:
        errors = self.call(*prefix, "pmcdev", *arguments, status=125)[1]
        self.assertRegex(errors, f"^pmcdev: .*{pattern}.*\n$")
