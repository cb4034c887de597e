# SPDX-License-Identifier: GPL-2.0
"""What the tests of pmcdev record and pmcdev report share."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILT = Path(sys.argv[1]).resolve() / "profile"
SHARES = {"sixty": 60, "thirty": 30, "ten": 10}
WORK = 40_000_000
PERIOD = 100_000
EVERY_PERIOD = ["-e", "instructions:u", "-c", str(PERIOD)]


class Case(unittest.TestCase):
    """Each test has a directory of its own, with the workload in it."""

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.dir)
        self.data = self.dir / "perf.data"

    def install(self, form="shares"):
        shutil.copy(BUILT / "liblate.so", self.dir)
        return Path(shutil.copy(BUILT / form, self.dir / "shares"))

    def run_in_dir(self, *argv, status=0, **options):
        done = subprocess.run(list(map(str, argv)), cwd=self.dir, text=True,
                              errors="replace", capture_output=True, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        return done

    def start(self, *argv):
        process = subprocess.Popen(
            list(map(str, argv)), cwd=self.dir, text=True, bufsize=1,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def record(self, *argv, **options):
        return self.run_in_dir("pmcdev", "record", *argv, **options)

    def report(self, *argv, **options):
        return self.run_in_dir("pmcdev", "report", *argv, **options)

    def json(self, *argv, **options):
        return json.loads(self.report("-j", *argv, **options).stdout)

    def perf(self, *argv):
        # Were its input a pipe, perf would read that and not perf.data.
        done = self.run_in_dir("perf", *argv, stdin=subprocess.DEVNULL)
        self.assertEqual(done.stderr, "")
        return done.stdout

    def perf_shares(self, *argv):
        text = self.perf("report", "--stdio", "--no-children", "-g", "none",
                         "--sort", "symbol", *argv)
        return {name: float(share) for share, name in
                re.findall(r"^ +([\d.]+)% +\[.\] (\S+)", text, re.M)}

    def assert_shares(self, found):
        for name, share in SHARES.items():
            self.assertAlmostEqual(found.get(name, 0), share, delta=2,
                                   msg=f"{name} in {found}")


def shares(report, key="function", event=0):
    found = {}
    for row in report["events"][event]["rows"]:
        found[row[key]] = found.get(row[key], 0) + row["percent"]
    return found
