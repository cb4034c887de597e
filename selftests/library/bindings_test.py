# SPDX-License-Identifier: GPL-2.0
"""Each binding counts a loop of known length, and the report agrees.

Everyday: skylake
"""

import json
import os
import statistics
import sys
from pathlib import Path

import tap
from reports import ON_RIG, Case, Json, named

PROGRAMS = Path(sys.argv[1]).resolve() / "programs"
SETTINGS = {"PMC_EVENTS": "instructions:u", "PMC_OUTPUT": "report.json"}
SHORT, LONG = 1000000, 3000000

# The guest has the product installed.
if not ON_RIG:
    os.environ["PYTHONPATH"] = f"{tap.ROOT}/libpmcdev/bindings/python"
    os.environ["LD_LIBRARY_PATH"] = f"{PROGRAMS}/../../libpmcdev"


class Bindings(Case):
    def measure(self, *command: str) -> tuple[str, Json]:
        out = self.call(*command, status=0, **SETTINGS)[0]
        path = self.dir / SETTINGS["PMC_OUTPUT"]
        report = json.loads(path.read_text())
        path.unlink()
        return out, report

    def known_answer(self, program: str, *others: str,
                     prints: bool = True) -> None:
        """A longer loop adds just its own instructions to three calls."""
        counts = []
        for length in SHORT, LONG:
            # A read that is switched out repeats, and that shows in a count.
            out, report = self.measure("chrt", "--fifo", "1", program,
                                       str(length))
            self.assertEqual(
                {r["name"]: (r["calls"], r["open"], r["events"][0]["status"],
                             r["kind"])
                 for r in report["regions"] if r["kind"] != "share"},
                {name: (3 if name == "work" else 1, 0, "exact",
                        "process" if name == "whole" else "region")
                 for name in ("work", "outer", *others)})
            count = named(report, "work")["events"][0]["count"]
            outer = named(report, "outer")["events"][0]
            self.assertEqual(outer["count"] - outer["exclusive"], count)
            self.assertEqual(out, f"3 {count}\n" if prints else "")
            self.assertIn(count - 3 * length, range(3 * 500))
            counts.append(count)
        self.assertExact(counts[1] - counts[0], 3 * (LONG - SHORT))

    def test_cxx(self) -> None:
        self.known_answer("with_cxx", "thrown", "whole")

    def test_d(self) -> None:
        self.known_answer("with_d", "thrown", "whole")

    def test_fortran(self) -> None:
        self.known_answer("with_fortran", "whole")

    def test_likwid(self) -> None:
        self.known_answer("with_likwid")

    def test_papi(self) -> None:
        self.known_answer("with_papi", "early", prints=False)

    def test_python(self) -> None:
        out, report = self.measure(
            sys.executable, f"{tap.ROOT}/selftests/bindings/with_python.py",
            f"{PROGRAMS}/libspin.so", str(SHORT), str(LONG))
        for short, long in json.loads(out):
            # A read that is switched out repeats, so take the usual gap.
            gaps = [b - a for a, b in zip(short, long)]
            self.assertExact(statistics.mode(gaps), LONG - SHORT)
        self.assertEqual(named(report, "thrown")["open"], 0)
        self.assertEqual(named(report, "é")["calls"], 3)
        self.assertIn("process", [r["kind"] for r in report["regions"]
                                  if r["name"] == "whole"])

    def test_python_without_counters(self) -> None:
        if not ON_RIG:
            self.skipTest("needs the binding installed")
        out = self.call(
            "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
            sys.executable, "-Ic", "import pmcdev\n"
            "with pmcdev.region('a'): pass\n"
            "print(pmcdev.read('a'), pmcdev.why_not_counting())",
            PMC_EVENTS="instructions:u")[0]
        self.assertRegex(out, "calls=1, time_ns=[1-9].*'instructions:u': None"
                              ".*'not counted'.*/dev/pmc")

    def test_the_real_headers_are_not_shadowed(self) -> None:
        include = PROGRAMS.parent / "prefix/include"
        self.assertEqual(sorted(path.name for path in include.glob("*.*")),
                         ["pmcdev.h", "pmcdev.hpp"])


tap.main()
