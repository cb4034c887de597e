# SPDX-License-Identifier: GPL-2.0
"""For the tests of rabbit: running it, and reading what it leaves."""

import csv
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

import tap

STORED = tap.ROOT / "selftests/data/rabbit-1"
RELEASED = tap.ROOT / "selftests/data/release-0.1.0/rabbit"
PATIENCE = 300


def program(name: str) -> str:
    path = shutil.which(name)
    assert path, f"{name} is not installed"
    return path


def rows(directory: Path, name: str = "samples.csv") -> list[dict[str, str]]:
    """Also checks that every row is whole."""
    text = (directory / name).read_text()
    assert text.endswith("\n"), text[-200:]
    header, *body = csv.reader(text.splitlines())
    assert len(set(header)) == len(header), header
    return [dict(zip(header, row, strict=True)) for row in body]


def column_sum(directory: Path, name: str) -> int:
    return sum(int(row[name] or 0) for row in rows(directory))


def entry(summary: str, name: str) -> tuple[float, str]:
    """The total or the value of an event or a ratio, and its status."""
    line = re.search(rf"^{re.escape(name)}(?: \(.*?\))? +~?([-\d,.e+]+) .*"
                     r"  (?:user|kernel|both|socket) *  (.*)$", summary, re.M)
    assert line, f"no {name} in\n{summary}"
    number = line[1].replace(",", "")
    return float("nan" if number == "-" else number), line[2]


class Case(unittest.TestCase):
    """gnuplot is slow to start, so rabbit finds it only with plots=True."""

    def setUp(self) -> None:
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)
        self.out = self.scratch / "out"

    def start(self, *args: Any, plots: bool = False, aslr: bool = True,
              **more: Any) -> subprocess.Popen[str]:
        more.setdefault("env", None if plots else {"PATH": "/nonexistent"})
        prefix = [] if aslr else [program("setarch"), "-R"]
        job = subprocess.Popen(
            [*prefix, program("rabbit"), *map(str, args)], cwd=self.scratch,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE, encoding="utf-8",
            errors="surrogateescape", **more)
        self.addCleanup(job.kill)
        return job

    def finish(self, job: subprocess.Popen[str], status: int = 0) -> str:
        """Returns standard error, and leaves the output in self.stdout."""
        self.stdout, stderr = job.communicate(timeout=PATIENCE)
        self.assertEqual(job.returncode, status, stderr)
        return stderr

    def rabbit(self, *args: Any, status: int = 0, **more: Any) -> str:
        return self.finish(self.start(*args, **more), status)

    def refused(self, why: str, *args: Any, **more: Any) -> None:
        self.assertRegex(self.rabbit(*args, status=125, **more),
                         rf"\Arabbit: .*{why}.*\n\Z")
        self.assertEqual(self.stdout, "")

    def summary_of(self, directory: Path) -> str:
        self.assertEqual(self.rabbit("-summary", directory), "")
        return self.stdout

    def start_waiting(self, *args: Any, **more: Any) -> subprocess.Popen[str]:
        """A run that has begun, and goes on until finish()."""
        job = self.start("-output", self.out, *args, program("workload"),
                         "ready", "wait", **more)
        assert job.stdout
        if job.stdout.readline() != "ready\n":
            self.fail(job.communicate()[1])
        return job

    def await_rows(self, count: int) -> int:
        """Returns how many there are, which is at least @count."""
        path, deadline = self.out / "samples.csv", time.monotonic() + PATIENCE
        while (found := path.read_bytes().count(b"\n") - 1) < count:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)
        return found

    def as_member(self) -> dict[str, Any]:
        """Arguments of start(), for a plain user in the device's group."""
        self.scratch.chmod(0o777)
        return {"user": 65534, "group": 65534,
                "extra_groups": [os.stat("/dev/pmc").st_gid]}
