# SPDX-License-Identifier: GPL-2.0
"""Tests of regions and functions that take too long for every day.

Matrix: skylake
"""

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
            self.assertIn("region long: 1 call\n", done.stderr)


tap.main()
