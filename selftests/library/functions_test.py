# SPDX-License-Identifier: GPL-2.0
"""Counts for each function, and what a static program links.

Everyday: skylake
"""

from pathlib import Path

import tap
from measured import (BUILD, EXAMPLES, MILLION, Case, Json, by_name, count,
                      status)

# A function's own way into its hooks and out, and a read that repeats.
EDGE = 150


class Functions(Case):
    def scene(self, name: str) -> dict[str, Json]:
        (self.report,) = self.reports("instrumented", name)
        return by_name(self.report)

    def test_calls_mean_maximum_and_total(self) -> None:
        found = self.scene("calls")
        leaf, branch = found["leaf"], found["branch"]
        self.assertEqual((leaf["kind"], leaf["calls"]), ("function", 2))
        self.assert_count(count(leaf), 400000, EDGE)
        self.assert_count(count(leaf, "max"), 300000, EDGE)
        self.assertEqual(count(leaf, "mean"), count(leaf) / 2)
        self.assert_count(count(found["inlined"]), 50000, EDGE)
        self.assert_count(count(branch), 1450000, 2 * EDGE)
        self.assert_count(count(branch, "exclusive"), MILLION, EDGE)
        self.assertEqual(found["recur"]["calls"], 10)
        self.assert_count(count(found["recur"]), 100000, 4 * EDGE)
        self.assertEqual(found["in_thread"]["thread"], 1)
        self.assert_count(count(found["in_thread"]), 700000, EDGE)
        self.assertEqual(set(map(status, self.report["regions"])), {"exact"})

    def test_longjmp_ends_the_calls_that_it_skips(self) -> None:
        found = self.scene("jumps")
        self.assertEqual(
            {name: (entry["calls"], entry["open"], status(entry))
             for name, entry in found.items()},
            {"main": (1, 0, "exact"), "jumps": (1, 0, "exact"),
             "thrower": (300, 300, "incomplete"),
             "catcher": (4, 3, "incomplete"), "leaf": (1, 0, "exact")})
        self.assertLess(count(found["thrower"]), MILLION // 10)
        self.assertLess(count(found["catcher"]), MILLION // 10)

    def test_signal_handlers_disturb_nothing(self) -> None:
        found = self.scene("signals")
        self.assertEqual(set(map(status, found.values())), {"exact"})
        self.assertGreaterEqual(found["handler"]["calls"], 1)
        self.assert_count(count(found["interrupted"]), MILLION, 5000)

    def symbols(self, *paths: Path) -> set[str]:
        self.run_program("nm", "-gjU", *paths)
        return {name for name in self.out.split() if "pmc" in name}

    def defined_in(self, *patterns: str) -> set[str]:
        return self.symbols(*(path for pattern in patterns for path
                              in (BUILD / "libpmcdev").glob(f"{pattern}.o")))

    def test_a_program_that_only_reads_links_no_reporting(self) -> None:
        reporting = self.defined_in("report/*", "region/*", "support/output/*")
        reader = self.symbols(EXAMPLES / "hello")
        self.assertIn("pmc_accumulate", reader)
        self.assertEqual(reader & reporting, set())
        self.assertIn("pmcs_json_string",
                      self.symbols(EXAMPLES / "choose") & reporting)

    def test_a_program_that_uses_only_the_core_links_only_that(self) -> None:
        linked = self.symbols(EXAMPLES / "lease")
        self.assertIn("pmc_lease_read", linked)
        self.assertEqual(
            linked - self.defined_in("core/*", "support/words", "support/cpu*",
                                     "support/perf_users"), set())
        self.run_program(EXAMPLES / "lease")
        self.assertRegex(self.out, r"^20\d{5} instructions \(exact\)\n$")


tap.main()
