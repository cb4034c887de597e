# SPDX-License-Identifier: GPL-2.0
"""Tests of regions and functions that take too long for every day.

Matrix: skylake
"""

import json
import os

import tap
from measured import BUILD, PROGRAMS, Case, by_name, count, status

THROWER = """
static __attribute__((noinline)) void inner(int n) { if (n) throw n; }
int main(int argc, char **) { try { inner(argc); } catch (int) {} }
"""


class Slow(Case):
    def test_threads_past_the_limit_are_summed(self) -> None:
        (report,) = self.reports("regions", "many_threads")
        *kept, rest = sorted(report["regions"], key=lambda e: e["calls"])
        self.assertEqual((len(kept), rest["calls"], rest["tid"]),
                         (1024, 76, None))
        self.assert_count(count(rest), 76 * 1000, 76 * 700)
        self.assertEqual(rest["threads"], 76)
        (self.dir / "r").write_text(json.dumps(report))
        self.run_program("pmcdev", "merge", "r")
        self.assertIn("'work', 1100 threads", self.out)

    def test_and_are_kept_if_the_process_is_killed(self) -> None:
        done = self.run_program("pmcdev", "stat", "--regions", "-j",
                                "endings", "many_threads", code=137)
        work = by_name(json.loads(done.stderr))["work"]
        self.assertEqual((work["threads"], work["calls"], status(work)),
                         (1100, 1100, "exact"))

    def test_an_output_that_stays_locked_holds_nothing_up(self) -> None:
        done = self.run_program("host", "locks_the_output",
                                PMC_OUTPUT="r.json")
        self.assertRegex(done.stderr, "(?s)keeps it locked.*calls +1")

    def test_nor_does_a_fifo_that_nobody_reads(self) -> None:
        os.mkfifo(self.dir / "fifo")
        done = self.run_program("timeout", "120", "regions", "loops",
                                PMC_OUTPUT="fifo")
        self.assertIn("region 'long'", done.stderr)

    def test_exceptions_and_ways_to_link(self) -> None:
        if os.system("pkg-config libpmcdev-functions"):
            self.skipTest("needs an installed library")
        (self.dir / "x.cc").write_text(THROWER)
        self.run_program("sh", "-ec", """
            g++ -c x.cc $(pkg-config --cflags libpmcdev-functions)
            g++ -o first -Wl,--as-needed \
                $(pkg-config --libs libpmcdev-functions) x.o
            g++ -o unlinked -no-pie x.o""")
        library = str(BUILD / "libpmcdev" / "libpmcdev.so")
        for program, preload in (("./first", ""), ("./unlinked", library)):
            found = by_name(self.reports(program, LD_PRELOAD=preload)[0])
            self.assertEqual({name: status(e) for name, e in found.items()},
                             {"main": "exact", "inner(int)": "exact"})
        done = self.run_program("pmcdev", "stat", "--regions", "./first")
        self.assertIn("function 'inner(int)'", done.stderr)

    def test_a_stripped_program_gives_offsets(self) -> None:
        program = PROGRAMS / "instrumented"
        self.run_program("strip", "-o", "bare", program)
        name = self.reports("./bare")[0]["regions"][0]["name"]
        self.assertRegex(name, r"^bare\+0x[0-9a-f]+$")
        self.run_program("nm", program)
        self.assertIn(f"{name.split('0x')[1]} T main\n", self.out)

    def test_without_an_output_the_hooks_are_idle(self) -> None:
        done = self.run_program("strace", "-e", "openat", "instrumented")
        self.assertIn("libpmcdev.so", done.stderr)
        self.assertNotIn("/dev/pmc", done.stderr)

    def test_a_report_that_cannot_be_written_is_not_lost(self) -> None:
        self.assertEqual(self.run_program("regions", "loops").stderr, "")
        for output in ("missing/r.json", "/dev/full"):
            done = self.run_program("regions", "loops", PMC_OUTPUT=output)
            self.assertRegex(done.stderr, f"^libpmcdev: cannot .*{output}")
            self.assertIn("region 'long'\n", done.stderr)


tap.main()
