# SPDX-License-Identifier: GPL-2.0
"""pmcdev merge, and the reading of saved results.

Everyday: skylake
"""

import json

import tap
from reports import (MACHINE, Case, Json, event, named, region, report, rows,
                     stat)


class Merge(Case):
    def ranks(self) -> list[str]:
        """solve has 300, 100, 600 and 200; only ranks 0 and 2 have io."""
        return [self.write(f"r{rank}.json", report(
            region("solve", work // 4), *[region("io", 5)] * (rank % 2 == 0),
            region("solve", work - work // 4, thread=1),
            rank=rank, host=f"n{rank // 2}"))
            for rank, work in enumerate([300, 100, 600, 200])]

    def test_sum_extremes_and_imbalance(self) -> None:
        result = self.merge(*self.ranks())
        solve, io = named(result, "solve"), named(result, "io")
        threads = solve["events"][0].pop("by_thread")
        self.assertEqual((threads["min"], threads["max"], threads["sum"],
                          threads["imbalance"]), (25, 450, 1200, 2))
        self.assertEqual(solve["events"], [event(1200, exclusive=1200, spread={
            "reports": 4, "min": 100, "min_report": 1, "max": 600,
            "max_report": 2, "mean": 300, "imbalance": 1})])
        self.assertEqual((solve["calls"], solve["threads"], solve["time_ns"]),
                         (8, 8, 400))
        self.assertEqual((io["reports"], io["missing_from"]), (2, 1))
        self.assertEqual(io["events"][0]["status"], "exact")
        self.assertEqual(result["events"][0]["count"], 4 * 10**6)
        self.assertEqual(result["notes"], [])

    def test_an_event_may_be_labelled_time(self) -> None:
        files = [self.write(f"{rank}.json", report(
            region("solve", event(7, "time"), event(9, "calls")), rank=rank))
            for rank in range(2)]
        solve = named(self.merge(*files), "solve")
        self.assertEqual([(each["event"], each["count"])
                          for each in solve["events"]],
                         [("time", 14), ("calls", 18)])
        self.assertEqual((solve["calls"], solve["time_ns"]), (2, 100))

    def test_text_names_the_ranks(self) -> None:
        self.ranks()
        text = self.call("pmcdev", "merge", ".", "--per-thread")[0]
        self.assertRegex(text, "instructions:u +1,200 +100 +rank 1 on n0 +600 "
                               r"+rank 2 on n1 +100\.0%\n")
        self.assertIn("in 2 of 4 reports, not in rank 1 on n0", text)
        self.assertRegex(text, "'solve', rank 2 on n1, thread 1\n.*\n.*\n"
                               " +instructions:u +450\n")

    def test_merging_in_steps_gives_the_same(self) -> None:
        files = self.ranks()
        for options in [], ["--per-thread"]:
            self.write("a.json", self.merge(*options, files[0]))
            self.write("b.json", self.merge(*options, *files[1:3]))
            self.assertEqual(
                self.merge(*options, "a.json", "b.json", files[3]),
                self.merge(*options, *files))

    def test_no_report_counts_twice(self) -> None:
        files = self.ranks()
        one = json.loads((self.dir / files[1]).read_text())
        (self.dir / "copy").write_text(json.dumps(one, indent=2))
        self.write("all", self.merge(*files))
        for again in files[1], "copy", "all":
            self.refused(f"{again}:1: .* already read from r1.json:1",
                         "merge", files[1], again)

    def test_a_copy_is_known_by_its_values(self) -> None:
        def spelt(mean: float, value: float, count: float) -> Json:
            return report(region("a", event(count, mean=mean), metrics=[
                {"metric": "m", "value": value, "status": "exact"}]), pid=1)

        self.write("a", spelt(5.0, 2e9, 5))
        for copy in spelt(5, 2 * 10**9, 5), spelt(5.0, 2e9, 5.0):
            self.refused("already read", "merge", "a", self.write("b", copy))
        self.merge("a", self.write("b", spelt(6, 2e9, 5)))

    def test_a_rate_is_over_the_time_that_passed(self) -> None:
        rate = {"metric": "rate", "value": 1, "status": "exact"}

        def rank(start_us: int, *threads: tuple[int, int, int]) -> Json:
            return report(
                *(region("a", 1000, first_ns=first, last_ns=last, time_ns=busy,
                         metrics=[rate]) for first, last, busy in threads),
                start_us=start_us, metrics=[{
                    **rate, "formula": "{0}/seconds/1e9",
                    "operands": ["instructions:u"]}])

        whole, paused = (0, 1000, 1000), (0, 1000, 500)
        for reports, value, status in (
                ([rank(1, *[whole] * 4)], 4, "exact"),
                ([rank(1, whole, (5000, 6000, 1000))], 1, "exact"),
                ([rank(1, whole, (500, 1500, 1000)), rank(2, whole)], 1.5,
                 "exact"),
                ([rank(1, whole, whole), rank(99, whole, whole)], 2, "exact"),
                ([rank(1, *[paused] * 4)], 8, "estimated")):
            steps = [self.write(f"m{i}", self.merge(self.write("a", one)))
                     for i, one in enumerate(reports)]
            for files in steps, [self.write("a", *reports)]:
                (metric,) = named(self.merge(*files), "a")["metrics"]
                self.assertAlmostEqual(metric["value"], value)
                self.assertEqual(metric["status"], status)

    def test_threads_that_were_summed_are_all_counted(self) -> None:
        for more, text in ({"threads": 3976}, "3977"), ({}, "at least 2"):
            self.write("a", self.merge(self.write("a", report(
                region("a", 1), region("a", 1, thread=None, **more)))))
            self.assertIn(f"'a', {text} threads",
                          self.call("pmcdev", "merge", "a")[0])

    def test_large_counts_stay_exact(self) -> None:
        counts = [2**64 - 1, 2**63, 2**53 + 1]
        name = '\\"12345678901234567890'
        self.write("a", *(report(region(name, count)) for count in counts))
        self.write("b", self.merge("a"))
        entry = named(self.merge("b"), name)["events"][0]
        self.assertEqual(entry["count"], sum(counts))
        self.assertEqual((entry["spread"]["min"], entry["spread"]["max"]),
                         (counts[2], counts[0]))

    def test_statuses_carry_through(self) -> None:
        cases = {
            "estimated": [event(1), event(2, status="estimated")],
            "disturbed": [event(1, status="disturbed"),
                          event(2, status="revoked")],
            "incomplete": [event(None, mode="both"), event(3)],
            "not counted": [event(None), event(None)],
        }
        self.write("a", *(report(
            *(region(name, pair[i]) for name, pair in cases.items()),
            region("other events", event(3, f"e{i}")),
            region("unknown", event(3, status="novel"))) for i in (0, 1)))
        self.write("b", self.merge("a"))
        result = self.merge("b")
        for name in cases:
            entry, = named(result, name)["events"]
            self.assertEqual((entry["status"], entry["count"]),
                             (name, None if name == "not counted" else 3))
        for name in "other events", "unknown":
            for entry in named(result, name)["events"]:
                self.assertEqual(entry["status"], "incomplete")
        self.assertEqual(result["status"], "not counted")
        self.refused("estimated", "merge", "--strict", self.write(
            "a", report(region("a", event(2, status="estimated")))))

    def test_failed_calls_add_up_and_fail_strict(self) -> None:
        self.write("a", *(report(region("a", 1), failed_calls=failed)
                          for failed in (0, 2, 3)))
        self.write("b", self.merge("a"))
        self.assertEqual(self.merge("b")["failed_calls"], 5)
        self.refused("missing", "merge", "--strict", "b")

    def test_metrics_come_from_the_sums(self) -> None:
        def thread(instructions: int, cycles: int, **more: str) -> Json:
            return region(
                "a", instructions, event(cycles, "cpu-cycles", **more),
                metrics=[{"metric": name, "value": 9, "status": "exact"}
                         for name in ("ipc", "branch-mpki")])

        for status in "exact", "estimated":
            self.write("a", report(thread(99, 100)),
                       report(thread(1, 300, status=status)))
            self.assertEqual(
                [(metric["value"], metric["status"])
                 for metric in named(self.merge("a"), "a")["metrics"]],
                [(0.25, status), (None, "not counted")])

    def test_notes(self) -> None:
        self.write("a", report(rank=0, notes=["all", "one"]),
                   report(rank=2, notes=["all"]),
                   report(rank=2, notes=["all"],
                          machine={**MACHINE, "model": 85}))
        self.write("b", self.merge("a"))
        self.assertRegex(
            "\n".join(self.merge("b")["notes"]),
            "^all\nrank 0 on node: one\n.*no report from rank 1.*\n"
            "rank 2 has several reports.*\nCPU models differ.*85$")

    def test_what_does_not_add_up_is_refused(self) -> None:
        for other, why in [(report(events=[event(1, mode="both")]), "mode"),
                           (report(subtracted=True), "PMC_SUBTRACT"),
                           (stat(event(1)), "other kind")]:
            self.refused(f"a:2: .*{why}", "merge",
                         self.write("a", report(), other))

    def test_intervals_rows_and_repeated_events_of_stat(self) -> None:
        self.write("a", stat(event(5), event(5)), stat(event(6), time_ns=1800),
                   stat(event(1, tid=1), event(2, tid=2), totals=[event(3)]))
        entry, = self.merge("a")["events"]
        self.assertEqual((entry["count"], entry["spread"]["reports"],
                          entry["spread"]["max"]), (14, 2, 11))

    def test_a_socket_is_not_counted_twice(self) -> None:
        sockets = [event(10, "memory-reads", socket=n) for n in (0, 1)]
        for host, count in ("b", 40), ("a", None):
            self.write("a", stat(*sockets, host="a"),
                       stat(*sockets, host=host))
            self.assertEqual(self.merge("a")["events"][0]["count"], count)

    def test_csv_and_odd_names_in_any_locale(self) -> None:
        names = ['a,"b"\n', "x" * 299 + "1", "x" * 299 + "2", "\x1b[2Jé"]
        self.write("a", *(report(*(region(name, count) for name in names),
                                 rank=count) for count in (0, 1)))
        text = self.call("pmcdev", "merge", "-x,", "a",
                         LC_ALL="de_DE.UTF-8")[0]
        self.assertEqual(
            [(row["name"], row["count"], row["mean"], row["max_at"])
             for row in rows(text)
             if row["kind"] == "region" and row["event"] == "instructions:u"],
            [(name.replace("\n", r"\x0a").replace("\x1b", r"\x1b"),
              "1", "0.5", "rank 1 on node") for name in names])
        for row in rows(text):
            self.assertNotIn(None, [*row, *row.values()])
        self.assertNotIn("\x1b", self.call("pmcdev", "merge", "a")[0])

    def test_names_stay_text_in_csv_and_numbers_stay_numbers(self) -> None:
        names = ["=1+1", "+1", "-O2 build", "@SUM(1)", "\t=1", "a\x9b2J"]
        cells = ["'=1+1", "'+1", "'-O2 build", "'@SUM(1)", r"\x09=1",
                 r"a\x9b2J"]
        for path, count in ("a", 9), ("b", 2):
            self.write(path, report(*(region(name, count) for name in names)))
        for command in ["merge", "a"], ["compare", "a", "b"]:
            found = [row for row in rows(
                self.call("pmcdev", *command, "-x,")[0])
                if row["kind"] == "region" and row["event"] != "calls"][1::2]
            self.assertEqual([row["name"] for row in found], cells)
        self.assertEqual({row["change"] for row in found}, {"-7"})
        self.assertEqual([r["name"] for r in self.merge("a")["regions"]],
                         names)

    def test_layout_does_not_matter(self) -> None:
        reports = [report(region("é", 1)), report(region("é", 2))]
        (self.dir / "b").write_text("\ufeff" + "\n\n".join(
            json.dumps(one, indent=1, ensure_ascii=False) for one in reports),
            newline="\r\n")
        self.assertEqual(self.merge("b"),
                         self.merge(self.write("a", *reports)))

    def test_bad_files_are_named_with_their_line(self) -> None:
        good = json.dumps(report(region("solve", 77)))
        for line, why in [
                (good[:-9], "cut short"), ("event,count", "not JSON"),
                ('{"traceEvents":[]}', "not a report"), ("[1]", "not a rep"),
                ("\0\0", "NUL"), (good.replace(": 1,", ": 2,", 1), "version"),
                (good.replace(": 77", ": -77"), '"count"'),
                (good.replace(": 77", ": 7.5"), '"count"'),
                (good.replace(": 77", ": null"), '"count"'),
                (good.replace(": 77", ": " + "7" * 40), '"count"'),
                (good.replace('"calls"', '"cells"'), '"calls"')]:
            (self.dir / "a").write_text(f"{json.dumps(report())}\n\n{line}\n")
            self.refused(f"a:3: .*{why}", "merge", "a")
        self.refused("no \\*.json file", "merge", ".")
        self.refused("a is empty", "merge", self.write("a"))
        self.refused("cannot open b", "merge", "b")

    def test_output_never_replaces_an_input(self) -> None:
        files = self.ranks()
        self.refused("also an input", "merge", ".", "-o", files[0])
        self.refused("cannot write", "merge", ".", "-o", "/dev/full")
        self.call("pmcdev", "merge", "-j", "-o", "all", "--", *files)
        self.assertEqual(len(self.merge("all")["reports"]), 4)


tap.main()
