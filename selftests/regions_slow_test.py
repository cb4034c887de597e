# SPDX-License-Identifier: GPL-2.0
"""The tests of regions and functions that need a compiler, or many threads.

Matrix: skylake
"""

import os

import tap
from measured import BUILD, Case, by_name, count, status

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


tap.main()
