# SPDX-License-Identifier: GPL-2.0
"""Runs perf's command lines, in a directory that each test has to itself."""

import os
import shlex
import subprocess
import tempfile

from stat_json import StatCase

N = 2_000_000
APP = f"workload loop {N}"


def run(line: str, status: int = 0) -> str:
    done = subprocess.run(shlex.split(line), text=True, capture_output=True,
                          stdin=subprocess.DEVNULL)
    assert done.returncode == status, (line, done.returncode, done.stderr)
    return done.stdout + done.stderr


class Case(StatCase):
    def setUp(self) -> None:
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))
        os.environ["PERF_BUILDID_DIR"] = os.path.abspath("cache")
