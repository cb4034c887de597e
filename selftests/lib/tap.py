# SPDX-License-Identifier: GPL-2.0
"""Runs a file's unittest cases and reports them as kselftest programs do.

The first argument is the directory of the built tests; -tNAME picks a test.
"""

import os
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(test: unittest.TestCase, number: int) -> bool:
    result = unittest.TestResult()
    test.run(result)
    for part, trace in result.errors + result.failures:
        for line in [str(part), *trace.splitlines()]:
            print(f"# {line}")
    name = test.id().removeprefix("__main__.")
    skip = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
    passed = result.wasSuccessful()
    print(f"{'ok' if passed else 'not ok'} {number} {name}{skip}", flush=True)
    return passed


def main() -> None:
    programs = Path(sys.argv[1]).resolve() / "programs"
    os.environ["PATH"] = f"{programs}:{os.environ['PATH']}"
    wanted = [arg.removeprefix("-t") for arg in sys.argv[2:]]
    suites = unittest.defaultTestLoader.loadTestsFromModule(
        sys.modules["__main__"])
    tests = [test for suite in suites if isinstance(suite, unittest.TestSuite)
             for test in suite if isinstance(test, unittest.TestCase)
             and (not wanted or test.id().split(".")[-1] in wanted)]
    print(f"TAP version 13\n1..{len(tests)}")
    results = [run(test, number) for number, test in enumerate(tests, 1)]
    sys.exit(not all(results))
