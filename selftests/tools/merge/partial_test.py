# SPDX-License-Identifier: GPL-2.0
"""What makes a saved result partial survives merging, and stops a gate.

Everyday: skylake
"""

import json
import subprocess

import tap
from reports import Case, event, named, region, report, rows, stat

GATE = "--max", "instructions:u=1%"


def intervals(count, pid=7):
    return [stat(event(10), pid=pid, start_us=5, time_ns=900 * (i + 1),
                 ended="exit" if i + 1 == count else None,
                 exit_status=0 if i + 1 == count else None)
            for i in range(count)]


class Partial(Case):
    def is_partial(self, path, why):
        """At once, and after two merges."""
        self.write("once", self.merge(path))
        self.write("twice", self.merge("once"))
        for name in path, "twice":
            self.assertEqual(self.merge(name)["status"], "incomplete")
            self.refused("work is missing", "merge", "--strict", name)
            self.refused(why, "compare", name, name, *GATE)
            self.assertIn(("reports", "incomplete"), [
                (row["event"], row["status"])
                for row in rows(self.call("pmcdev", "merge", "-x,", name)[0])])

    def test_intervals_that_lack_any_line(self):
        lines = intervals(3)
        self.merge("--strict", self.write("a", *lines))
        for gone, why in enumerate(["beginning", "just before", "its end"]):
            self.is_partial(self.write("a", *lines[:gone], *lines[gone + 1:]),
                            why)
            self.assertEqual(self.merge("twice")["events"][0]["status"],
                             "incomplete")

    def test_an_interval_twice_is_not_counted_twice(self):
        first, second, last = intervals(3)
        out = self.call("pmcdev", "merge", "-j", self.write(
            "a", first, second, second, last), status=125)[0]
        self.assertEqual(json.loads(out)["events"][0]["count"], 30)

    def test_intervals_of_two_runs_are_told_apart(self):
        mixed = [line for pair in zip(intervals(3), intervals(3, pid=8))
                 for line in pair]
        spread = self.merge("--strict", self.write("a", *mixed)
                            )["events"][0]["spread"]
        self.assertEqual((spread["reports"], spread["min"]), (2, 30))

    def test_a_run_that_was_cut_short(self):
        for ended in "signal", "timeout", "interrupt", "novel":
            self.is_partial(self.write("a", stat(event(1), ended=ended)),
                            "cut short.*--allow status")
        self.call("pmcdev", "compare", "a", "a", *GATE, "--allow=status")

    def test_calls_that_failed(self):
        self.is_partial(self.write("a", report(failed_calls=1)), "failed")

    def test_a_missing_rank_until_it_is_merged_in(self):
        for rank in range(3):
            self.write(f"r{rank}", report(rank=rank))
        self.write("ends", self.merge("r0", "r2"))
        self.write("low", self.merge("r0", "r1"))
        self.refused("work is missing", "merge", "--strict", "ends")
        self.refused("different ranks", "compare", "low", "ends", *GATE)
        self.merge("--strict", "ends", "r1")

    def test_a_failure_is_not_hidden_by_another_or_by_an_old_baseline(self):
        for old, new, why in (([0, 1], [1, 1], "more processes failed"),
                              ([None], [1], "status unknown in old, but 1")):
            for path, statuses in ("old", old), ("new", new):
                self.write(path, *(report(exit_status=s) for s in statuses))
                self.write(path, self.merge(path))
            self.refused(why, "compare", "old", "new", *GATE)

    def test_one_bad_report_costs_no_other(self):
        first, last = (json.dumps(report(region("a", count)),
                                  separators=(",", ":")) for count in (1, 2))
        for bad in (first[:90] + "\n", first[:-3], "\0\0\0\n", "banner\n",
                    first.replace('"calls"', '"cells"') + "\n"):
            for text in f"{first}\n{bad}{last}\n", f"{bad}{first}\n{last}\n":
                (self.dir / "a").write_text(text)
                out, errors = self.call("pmcdev", "merge", "-j", "a",
                                        status=125)
                entry = named(json.loads(out), "a")["events"][0]
                self.assertEqual((entry["count"], entry["status"]),
                                 (3, "incomplete"))
                self.assertEqual(len(errors.splitlines()), 1)
        self.refused("a:1: ", "compare", "a", "a")

    def test_a_merge_that_fails_replaces_nothing(self):
        self.write("a", report(region("a", 1)))
        (self.dir / "out").write_text("precious")
        self.refused("too large", "merge", "a", "-o", "out",
                     prefix=["prlimit", "--fsize=20"])
        out, errors = self.call("pmcdev", "merge", "a", "none", "-o", "out",
                                status=125)
        self.assertIn("region 'a'", out)
        self.assertIn("out is left as it was", errors)
        self.assertEqual((self.dir / "out").read_text(), "precious")

    def test_what_is_not_a_report_is_refused_before_its_end(self):
        for producer, why in (("yes event,count", "not JSON"),
                              ("printf PERFILE2; yes", "a recording")):
            done = subprocess.run(
                f"({producer}) | prlimit --as=300000000 pmcdev merge -",
                shell=True, capture_output=True, text=True)
            self.assertEqual(done.returncode, 125)
            self.assertIn(why, done.stderr)


tap.main()
