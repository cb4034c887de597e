# SPDX-License-Identifier: GPL-2.0
"""Named regions and their report.

Everyday: skylake
Matrix: zen2
"""

import csv
import errno
import io
import json
import os
import shutil
import socket
from collections.abc import Callable
from functools import partial

import tap
from measured import (EXAMPLES, MILLION, PROGRAMS, Case, Json, by_name, count,
                      status)

FOUR = "instructions:u,branches:u,branch-misses:u,cycles:u"
# These leave a four-counter PMU no room for a second lease.
CROWD = "instructions:u,branches:u,branches:u,branches:u,branches:u"
# What a region counts of its own begin and end, on the slowest path.
EDGE = 700


class Regions(Case):
    def scene(self, name: str, **variables: str) -> dict[str, Json]:
        (self.report,) = self.reports("regions", name, code=0, **variables)
        return by_name(self.report)

    def twice(self, check: Callable[[], None]) -> None:
        """A read that is switched out repeats, and that shows in a count."""
        try:
            check()
        except AssertionError:
            check()

    def check_loops(self, *options: str, **variables: str) -> None:
        """Loops of two lengths, of which half are branches."""
        (report,) = self.reports("regions", *options, "loops", code=0,
                                 **variables)
        short, long = by_name(report)["short"], by_name(report)["long"]
        self.names = [event["event"] for event in long["events"]]
        for i, name in enumerate(self.names[:2]):
            step = MILLION if name == "instructions:u" else MILLION // 2
            self.assert_count(count(short, event=i), step, EDGE)
            self.assert_count(count(long, event=i),
                              count(short, event=i) + 2 * step)

    def test_counts_are_exact_on_every_path(self) -> None:
        for option in ("--pmc-subtract=0", "--pmc-subtract",
                       "--pmc-serialize"):
            self.twice(partial(self.check_loops, option, PMC_EVENTS=FOUR))

    def test_empty_regions_read_zero_when_subtracted(self) -> None:
        def check(serialize: str) -> None:
            found = self.scene("empty", PMC_SUBTRACT="1",
                               PMC_SERIALIZE=serialize,
                               PMC_EVENTS="instructions:u,branches:u")
            self.assertEqual([(count(entry), count(entry, event=1))
                              for entry in found.values()], [(0, 0)] * 4)
            self.assertTrue(self.report["subtracted"])

        for serialize in "01":
            self.twice(partial(check, serialize))

    def test_nested_totals_add_up_and_can_be_read(self) -> None:
        for subtract in "01":
            found = self.scene("nested", PMC_SUBTRACT=subtract)
            inner, outer = found["inner"], found["outer"]
            self.assertEqual(int(self.out), count(inner))
            self.assertEqual((inner["calls"], outer["calls"]), (2, 1))
            self.assert_count(count(inner), 6 * MILLION, EDGE)
            self.assert_count(count(inner, "max"), 4 * MILLION, EDGE)
            self.assert_count(count(outer, "exclusive"), MILLION, 30000)
            self.assertGreater(outer["time_ns"], outer["exclusive_time_ns"])
            self.assertGreater(count(self.report), count(outer))
            self.assertEqual(status(self.report), "exact")

    def test_recursion_is_counted_once(self) -> None:
        for subtract in "01":
            found = self.scene("recursive", PMC_SUBTRACT=subtract)
            odd, even = found["odd"], found["even"]
            self.assertEqual((odd["calls"], even["calls"]), (5, 5))
            self.assert_count(count(odd), MILLION, 20000)
            self.assert_count(count(even), 900000, 20000)
            self.assertEqual(count(odd), count(odd, "exclusive")
                             + count(even, "exclusive"))

    def test_each_thread_has_its_own(self) -> None:
        quit = self.scene("threads")["quit"]
        work = [e for e in self.report["regions"] if e["name"] == "work"]
        self.assertEqual(len({entry["tid"] for entry in work}), 3)
        for n, got in enumerate(sorted(map(count, work)), 1):
            self.assert_count(got, n * MILLION, EDGE)
        self.assertEqual(int(self.out), sum(map(count, work)))
        self.assertEqual((quit["open"], status(quit)), (1, "incomplete"))
        self.assertGreater(count(quit), MILLION)

    def test_a_child_starts_afresh(self) -> None:
        for subtract in "01":
            *children, parent = map(by_name, self.reports(
                "regions", "forks", code=0, PMC_SUBTRACT=subtract))
            self.assertEqual(len(children), 2)
            for child in children:
                self.assert_count(count(child["before"]), 2 * MILLION, EDGE)
                self.assertEqual(status(child["before"]), "exact")
                self.assertEqual(status(child["across"]), "incomplete")
                self.assert_count(count(child["across"]), 2 * MILLION, 30000)
            self.assert_count(count(parent["before"]), MILLION, EDGE)
            self.assertEqual(status(parent["across"]), "exact")

    def test_a_region_left_open_says_so(self) -> None:
        (report,) = self.reports("regions", "left_open", code=43)
        early, late = by_name(json.loads(self.out)), by_name(report)
        for found, least in ((early, MILLION), (late, 2 * MILLION)):
            entry = found["open"]
            self.assertEqual((entry["calls"], entry["open"], status(entry)),
                             (1, 1, "incomplete"))
            self.assert_count(count(entry), least, MILLION // 2)
            self.assertEqual(status(found["closed"]), "exact")

    def test_misuse_is_refused_and_reported(self) -> None:
        for subtract in "01":
            found = self.scene("misuse", PMC_SUBTRACT=subtract)
            self.assertEqual(list(found), ["a"])
            self.assertRegex(self.report["notes"][0],
                             "^8 of the calls failed.*'none'")
            self.assertEqual(self.report["failed_calls"], 8)

    def test_names_are_told_apart_by_content(self) -> None:
        found = self.scene("names")
        self.assert_count(count(found["x" * 299 + "a"]), 2000, EDGE)
        self.assert_count(count(found["x" * 299 + "b"]), 6000, EDGE)
        self.assertEqual([e["calls"] for e in found.values()], [2] * 43)

    def test_memory_does_not_grow_with_calls(self) -> None:
        self.assertEqual(self.scene("many_calls")["outer"]["calls"], 5000)

    def test_formats_ignore_the_locale_and_quote_names(self) -> None:
        event, name = "cpu/event=0xc0,umask=0/u", 'a,"b"\n\ufffd'
        variables = {"PMC_EVENTS": event, "PMC_METRICS": "ipc:u"}
        entry = self.scene("awkward", **variables)[name]
        counter, half = self.out.splitlines()
        self.assertEqual(half, "0,5")
        self.assertEqual(count(json.loads(counter)), count(entry))
        self.assertEqual(entry["events"][0]["mean"], count(entry) / 2)

        self.run_program("regions", "awkward", code=0, PMC_OUTPUT="r.CSV",
                         **variables)
        text = (self.dir / "r.CSV").read_bytes().decode()
        header, *rows = csv.reader(io.StringIO(text, newline=""))
        self.assertEqual({len(row) for row in rows}, {len(header)})
        first, *_, time, ipc = (dict(zip(header, row)) for row in rows)
        self.assertEqual((first["event"], first["name"]),
                         (event, name.replace("\n", "\\x0a")))
        self.assertEqual(float(first["mean"]), int(first["count"]) / 2)
        self.assertEqual((time["event"], time["unit"]), ("time", "ns"))
        self.assertGreater(float(ipc["value"]), 0)

    def test_metrics_bring_their_events(self) -> None:
        entry = self.scene("loops", PMC_METRICS="ipc:u")["long"]
        self.assertEqual([event["event"] for event in entry["events"]],
                         ["instructions:u", "cycles:u"])
        (ipc,) = entry["metrics"]
        self.assertEqual((ipc["metric"], ipc["mode"]), ("ipc:u", "user"))
        self.assertAlmostEqual(ipc["value"],
                               count(entry) / count(entry, event=1))

    def test_a_rate_over_threads_is_over_the_time_that_passed(self) -> None:
        (self.dir / "m").write_text("[rate]\nformula = instructions / seconds")
        self.scene("rates", PMC_METRICS="rate:u", PMC_METRICS_FILE="m")
        read = dict(zip(("team", "work"), map(float, self.out.split())))
        (self.dir / "r").write_text(json.dumps(self.report))
        self.run_program("pmcdev", "merge", "-j", "r")
        for name, merged in by_name(json.loads(self.out)).items():
            threads = [e for e in self.report["regions"] if e["name"] == name]
            passed = merged["time_ns"] if name == "work" else (
                max(e["last_ns"] for e in threads)
                - min(e["first_ns"] for e in threads))
            (metric,) = merged["metrics"]
            self.assertEqual(metric["status"], "exact")
            for rate in metric["value"], read[name]:
                self.assertAlmostEqual(rate * passed / 1e9 / count(merged), 1,
                                       delta=0.01)

    def test_an_event_that_the_cpu_lacks_costs_no_other(self) -> None:
        absent = "topdown-smt", "smt-contention"
        entry = self.scene("lacking", PMC_METRICS=f"{absent[1]},ipc:u",
                           PMC_EVENTS=f"instructions:u,{absent[0]},branches:u"
                           )["work"]
        self.assertEqual([(e["event"], e["status"]) for e in entry["events"]],
                         [("instructions:u", "exact"),
                          (absent[0], "not counted"),
                          ("branches:u", "exact"), ("cycles:u", "exact")])
        self.assertEqual({m["metric"]: m["status"] for m in entry["metrics"]},
                         {"ipc:u": "exact", absent[1]: "not counted"})
        self.assertEqual(self.out, f"{count(entry)} {count(entry, event=2)}\n")
        self.assert_count(count(entry, event=2), MILLION // 2, EDGE)
        for name in absent:
            self.assertIn(name, self.report["notes"][0])

    def test_a_sum_keeps_its_name_and_a_preset_its_caveat(self) -> None:
        self.scene("loops", PMC_EVENTS="", PMC_METRICS="gflops:u")
        self.assertEqual([e["event"] for e in self.report["events"]],
                         ["flops:u"])
        self.assertEqual(self.report["metrics"][0]["status"], "exact")
        self.scene("loops", PMC_EVENTS="L1-dcache-load-misses:u")
        self.assertRegex(*self.report["notes"],
                         "^on .*, L1-dcache-load-misses counts ")

    def test_two_events_with_one_label_are_refused(self) -> None:
        self.scene("loops", PMC_EVENTS="branches/name=x/,cycles/name=x/")
        self.assertIn("both labelled 'x'", self.report["notes"][0])

    def test_walking_ten_times_the_regions_costs_ten_times(self) -> None:
        self.run_program("regions", "walk", PMC_EVENTS="instructions:u")
        few, many = map(int, self.out.split())
        self.assertLess(many, 12 * few)

    def test_regions_work_beside_a_handle(self) -> None:
        for scene in ("open_first", "open_second"):
            for entry in self.scene(scene, PMC_EVENTS=CROWD).values():
                self.assertEqual(status(entry), "exact")
                self.assert_count(count(entry), MILLION, EDGE)

    def test_a_change_of_set_leaves_a_region_its_share(self) -> None:
        found = self.scene("select_inside",
                           PMC_EVENTS="instructions:u;branches:u")
        self.assertEqual([status(found[name])
                          for name in ("before", "across", "after")],
                         ["exact", "partly covered", "exact"])
        for entry in found.values():
            self.assert_count(count(entry), MILLION, 5000)

    def test_a_revoked_lease_marks_what_came_after(self) -> None:
        for strict, result in (("0", 0), ("1", -errno.EIO)):
            found = self.scene("revoked", PMC_STRICT=strict)
            self.assertEqual(int(self.out), result)
            self.assertEqual((status(found["before"]),
                              status(found["across"])), ("exact", "revoked"))

    def test_without_counters_there_are_times_and_a_reason(self) -> None:
        self.dir.chmod(0o777)
        nobody = ("setpriv", "--reuid=65534", "--regid=65534",
                  "--clear-groups")
        (report,) = self.reports(*nobody, "regions", "status")
        begun, error, why = self.out.strip().split(" ", 2)
        self.assertEqual((begun, int(error)), ("0", -errno.EACCES))
        self.assertEqual(report["notes"], [f"times only: {why}"])
        entry = by_name(report)["sleep"]
        self.assertEqual((count(entry), status(entry)), (None, "not counted"))
        self.assertGreater(entry["time_ns"], 19 * MILLION)
        self.assertLessEqual(entry["time_ns"], report["elapsed_ns"] * 1.01)

        self.scene("status", PMC_EVENTS="cycels", PMC_STRICT="1")
        self.assertRegex(self.out, f"^{-errno.EIO} {-errno.ENOENT} .*cycels")

    def test_a_wrong_setting_is_told_though_it_names_the_output(self) -> None:
        (self.dir / "bad").write_text("colour = red\noutput = r.json\n")
        for name, value, error, why in (
            ("PMC_FILE", "none", errno.ENOENT, "option file 'none'"),
            ("PMC_FILE", "bad", errno.EINVAL, "bad:1: unknown setting"),
            ("PMC_OUTPUT", "%x", errno.EINVAL, "PMC_OUTPUT has '%x'"),
        ):
            done = self.run_program("env", f"{name}={value}", "regions",
                                    "status")
            self.assertRegex(self.out, f"^0 {-error} .*{why}")
            self.assertRegex(done.stderr, f"Note: times only: .*{why}")
        self.scene("status", PMC_FILE="none")
        self.assertIn("option file 'none'", self.report["notes"][0])

    def test_the_machine_is_named_without_counters_too(self) -> None:
        self.scene("status")
        machine = self.report["machine"]
        self.scene("status", PMC_SUBTRACT="perhaps")
        self.assertEqual(self.report["machine"], machine)

    def test_calibrating_another_set_leaves_the_totals_exact(self) -> None:
        self.scene("loops", PMC_SUBTRACT="1",
                   PMC_EVENTS="instructions:u;branches:u")
        self.assertEqual(status(self.report), "exact")

    def test_one_binary_measures_by_option_file_and_variable(self) -> None:
        (self.dir / "f").write_bytes(b"# mine\r\nBranches:u\r\n")
        for options, variables, name in (
            ([], {}, "instructions:u"),
            (["--pmc-events=branches:u"], {}, "branches:u"),
            (["--pmc-file", "f"], {}, "Branches:u"),
            ([], {"PMC_FILE": "f", "PMC_EVENTS": ""}, "Branches:u"),
        ):
            self.twice(partial(self.check_loops, *options, **variables))
            self.assertEqual(self.names, [name])

    def test_output_names_expand(self) -> None:
        self.run_program("regions", "finish", PMC_OUTPUT="%h-%r-%j-%%-%p.json",
                         SLURM_PROCID="0", OMPI_COMM_WORLD_RANK="3",
                         SLURM_JOB_ID="../7")
        (path,) = self.dir.iterdir()
        report = json.loads(path.read_text())
        self.assertEqual(
            path.name, f"{socket.gethostname()}-3-.._7-%-{report['pid']}.json")
        self.assertEqual((report["rank"], report["job"], report["command"]),
                         (3, "../7", ["regions", "finish"]))

    def test_concurrent_writers_lose_nothing(self) -> None:
        self.run_program("sh", "-c", "for i in 1 2 3 4 5 6; do "
                         "regions names & done; wait", PMC_OUTPUT="all.csv")
        with open(self.dir / "all.csv", newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual(len({row["pid"] for row in rows}), 6)
        self.assertEqual(len(rows), 6 * 43 * 5)

    def test_a_setuid_program_writes_no_file_for_its_caller(self) -> None:
        program = shutil.copy(PROGRAMS / "regions", self.dir / "setuid")
        self.dir.chmod(0o755)
        os.chmod(program, 0o4755)
        nobody = ("setpriv", "--reuid=65534", program)
        self.run_program(*nobody, "status", PMC_OUTPUT="a", PMC_FILE="none")
        self.assertRegex(self.out, "^0 0 ")
        for option in ("--pmc-output=b", "--pmc-file=setuid"):
            done = self.run_program(*nobody, option, "loops", code=1)
            self.assertIn("refused in a setuid", done.stderr)
        self.assertEqual(os.listdir(self.dir), ["setuid"])

    def test_the_example_chooses_by_its_cache_misses(self) -> None:
        for layout in ("rows", "columns"):
            self.run_program(EXAMPLES / "choose", layout)
            self.assertIn(" L1-dcache-load-misses:u\n", self.out)
            self.assertIn(f"chose by {layout}; the total is 1048576", self.out)


tap.main()
