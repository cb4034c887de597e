# SPDX-License-Identifier: GPL-2.0
"""pmcdev compare: what passes, what fails and what is refused.

Everyday: skylake
"""

import json

import tap
from reports import MACHINE, Case, Json, event, region, report, rows, stat

HALF = "--max=instructions:u=0.5%"


class Compare(Case):
    def given(self, old: Json, new: Json) -> None:
        self.write("old", old)
        self.write("new", new)

    def counts(self, old: int, new: int) -> None:
        self.given(report(region("solve", old)), report(region("solve", new)))

    def gate(self, status: int, *options: str) -> tuple[str, str]:
        return self.call("pmcdev", "compare", "old", "new", *options,
                         status=status, LC_ALL="de_DE.UTF-8")

    def no_verdict(self, pattern: str, *options: str) -> None:
        self.refused(pattern, "compare", "old", "new", *options)

    def test_the_limit_is_exact_to_one_count(self) -> None:
        for old in 1000, 200 * 2**56:
            for rise, status in (old // 200, 0), (old // 200 + 1, 1):
                self.counts(old, old + rise)
                self.gate(status, HALF)
        self.counts(1000, 1007)
        self.gate(0, "--max", "instructions:u=7")
        self.gate(1, "--max", "instructions:u=6")
        self.counts(1000, 1)
        self.gate(0, "--max", "instructions:u=0")

    def test_it_shows_what_changed(self) -> None:
        self.given(report(region("solve", 1000), total=2000),
                   report(region("solve", 1010), total=1500))
        text, errors = self.gate(1, HALF)
        self.assertRegex(text, r"1,000 +1,010 +\+10 +\+1.000% +0.5% +FAILED")
        failure, advice = errors.splitlines()
        self.assertEqual(failure, "pmcdev: region 'solve': instructions:u "
                         "rose by 10 from 1,000, past the limit of 0.5%")
        self.assertRegex(advice, "'pmcdev record .*'pmcdev diff ")
        result = json.loads(self.gate(1, HALF, "-j")[0])
        self.assertEqual(result["result"], "failed")
        self.assertEqual(
            [(c["kind"], c["change"], c["percent"], c["verdict"], c["fails"])
             for c in result["changes"] if c["limit"]],
            [("total", -500, -25, "ok", False),
             ("region", 10, 1, "over", True)])
        row = rows(self.gate(0, "-x,")[0])[-1]
        self.assertEqual((row["name"], row["new"], row["verdict"]),
                         ("solve", "1010", ""))

    def test_a_zero_baseline(self) -> None:
        self.counts(0, 0)
        self.gate(0, HALF)
        self.counts(0, 1)
        self.assertIn("from zero", self.gate(1, "--max=instructions:u=9%")[0])
        result = json.loads(self.gate(0, "--max=instructions:u=1", "-j")[0])
        self.assertIsNone(result["changes"][-1]["percent"])

    def test_limits_choose_their_regions(self) -> None:
        self.given(report(region("a[0]=@", 100), region("io", 100), total=100),
                   report(region("a[0]=@", 100), region("io", 104), total=102))
        self.gate(0, "--max=instructions:u@a[0]=@=0")
        self.gate(0, "--max-total=instructions:u=2%")
        self.gate(1, "--max-total=instructions:u=1%")
        self.gate(1, "--max=instructions:u@*=3%")
        self.gate(0, "--max=instructions:u@*=0", "--max=instructions:u@i?=4%")
        self.no_verdict("overrides", "--max=instructions:u@io=4%", HALF)

    def test_exclusive_counts(self) -> None:
        self.given(report(region("outer", event(100, exclusive=10))),
                   report(region("outer", event(200, exclusive=10))))
        self.gate(1, HALF)
        self.gate(0, HALF, "--exclusive")

    def test_a_limit_that_matches_nothing(self) -> None:
        self.counts(1, 1)
        self.no_verdict("matches nothing.*instructions:u", HALF,
                        "--max=instructions=1%")
        self.no_verdict("matches nothing", "--max=instructions:u@slove=1%")

    def test_regions_that_come_and_go(self) -> None:
        few, more = report(), report(region("io", 5))
        for old, new, word in (few, more, "new"), (more, few, "gone"):
            self.given(old, new)
            self.assertIn(f"'io' is {word}", self.gate(1, HALF)[1])
            self.assertRegex(self.gate(0, HALF, "--allow", word)[0],
                             f"instructions:u +5 .* {word}\n")
        self.no_verdict("matches nothing", "--max=instructions:u@io=1",
                        "--allow=new,gone")

    def test_ranks_that_come_and_go(self) -> None:
        self.write("old", report(region("io", 5)), report(region("io", 5)))
        self.write("new", report(region("io", 9)), report())
        self.assertIn("gone from some", self.gate(1, HALF)[1])
        self.write("new", report(region("io", 9)))
        self.no_verdict("2 in old and 1 in new", HALF)
        self.gate(0, HALF, "--allow=reports")

    def test_a_command_that_ended_otherwise_is_refused(self) -> None:
        self.given(stat(event(900), exit_status=0),
                   stat(event(9), exit_status=139))
        self.write("new", self.merge("new"))
        self.no_verdict("status 0 in old, but 139 in new", HALF)
        self.gate(0, HALF, "--allow=status")
        self.write("new", stat(event(9), exit_status=None))
        self.no_verdict("old was counted to the command's end", HALF)

    def test_inexact_counts_are_refused(self) -> None:
        for bad in (event(None), event(1, status="estimated"),
                    event(1, status="incomplete")):
            self.given(stat(event(1)), stat(bad))
            self.no_verdict(f"{bad['status']} in new", HALF)
        self.given(stat(event(1, status="revoked"), event(1, "branches")),
                   stat(event(1), event(1, "branches")))
        self.no_verdict("revoked in old")
        self.assertIn("old revoked", self.gate(0, "--max=branches=0")[0])

    def test_unlike_results_are_refused(self) -> None:
        for new, why in [
                (report(machine={**MACHINE, "model": 85}), "94.*85"),
                (report(machine={**MACHINE, "virtual": True}), "virtual"),
                (report(events=[event(1, mode="both")]), "'user'.*'both'"),
                (report(events=[event(1, "cycles")]), "is not in new"),
                (report(subtracted=True), "new was .* PMC_SUBTRACT"),
                (stat(event(1)), "old is a report of regions")]:
            self.given(report(), new)
            self.no_verdict(why, HALF)

    def test_bad_arguments(self) -> None:
        self.counts(1, 1)
        for limit in ("a", "=1", "a=", "a=%", "a=--1%", "a=0,5%", "a=-",
                      "a=nan%", "a=0.0000001%"):
            self.no_verdict("bad limit", "--max", limit)
        self.no_verdict("bad --allow", "--allow=all")
        self.no_verdict("give two", "third")

    def test_what_stat_writes(self) -> None:
        for name, more in ("old", []), ("new", ["-I", "10", "--per-thread"]):
            self.call("pmcdev", "stat", "-j", "-o", name, "-e",
                      "instructions:u", *more, "sleep", "0.1")
        lines = (self.dir / "new").read_text().splitlines()
        change = json.loads(self.gate(0, "-j")[0])["changes"][-1]
        self.assertEqual(change["new"], sum(
            json.loads(line)["totals"][0]["count"] for line in lines))


tap.main()
