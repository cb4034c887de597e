# SPDX-License-Identifier: GPL-2.0
"""The library is a guest: whatever its host does, it does the host no harm.

Everyday: skylake
Matrix: zen2 skylake@5.10 zen2@latest
"""

import json
import shutil
from pathlib import Path

import tap
from measured import MILLION, PROGRAMS, Case, by_name, count, status

EDGE = 700
OF_LIBPFM4 = ("BACLEARS:ANY:u" if "Intel" in Path("/proc/cpuinfo").read_text()
              else "RETIRED_NEAR_RETURNS:u")
STATIC, SHARED, HEAVY, LIGHT, NAMESAKES, CONSTRUCTOR = (
    PROGRAMS / f"{name}.so" for name in
    ("static", "shared", "heavy", "light", "namesakes", "constructor"))


class Host(Case):
    def scene(self, *words, **variables):
        (self.report,) = self.reports("host", *words, **variables)
        return by_name(self.report)

    def test_its_files_are_left_alone_after_it_closes_ours(self):
        found = self.scene("closes")
        self.assertEqual([status(found[name])
                          for name in ("before", "after", "thread")],
                         ["exact", "exact", "incomplete"])
        self.assert_count(count(found["after"]), 100000, EDGE)
        self.assertEqual(status(self.report), "not counted")
        self.assertIn("has closed libpmcdev's", *self.report["notes"])
        self.assertEqual((self.dir / "db").read_bytes(), bytes(8192))

    def test_so_they_are_by_a_handle(self):
        self.run_program("host", "closes_a_handle")

    def test_a_closed_standard_stream_stays_free(self):
        self.assertEqual(status(self.scene("reopens_its_streams")["work"]),
                         "exact")

    def test_a_raw_child_does_not_keep_a_dead_parents_lease(self):
        self.run_program("host", "forks_without_handlers")

    def test_counts_go_on_by_ioctl_when_rdpmc_is_denied(self):
        self.addCleanup(self.run_program, "host", "allow_rdpmc")
        for subtract in "01":
            found = self.scene("loses_rdpmc", PMC_SUBTRACT=subtract)
            self.assertEqual(set(map(status, found.values())), {"exact"})
            self.assert_count(count(found["across"]), MILLION, 20000)
            self.assert_count(count(found["after"]), MILLION, EDGE)
        self.assert_count(count(found["empty"]), 0)

    def test_a_static_plug_in_leaves_nothing_behind(self):
        reports = self.reports("host", "loads_in_threads", STATIC)
        self.assertEqual([status(by_name(one)["plug-in"]) for one in reports],
                         ["exact"] * 6)

    def test_a_function_is_its_file_and_address(self):
        self.scene("loads", HEAVY, LIGHT, HEAVY)
        found = {(e["file"], e["name"]): e for e in self.report["regions"]}
        self.assertEqual({key: e["calls"] for key, e in found.items()},
                         {("heavy.so", "run"): 2, ("heavy.so", "heavy"): 2,
                          ("light.so", "run"): 1, ("light.so", "light"): 1})
        self.assert_count(count(found["heavy.so", "heavy"]), 2 * MILLION, EDGE)
        self.assert_count(count(found["light.so", "light"]), 1000, EDGE)

    def test_plug_ins_of_one_name_are_told_apart(self):
        for folder, plug_in in ("a", HEAVY), ("b", LIGHT):
            (self.dir / folder).mkdir()
            shutil.copy(plug_in, self.dir / folder / "p.so")
        self.scene("loads", "a/p.so", "b/p.so")
        self.assertEqual([e["file"] for e in self.report["regions"]
                          if e["name"] == "run"], ["p.so", "p.so#2"])

    def test_static_functions_of_one_name_stay_two(self):
        command = "host", "loads", NAMESAKES
        for output in "r.json", "r.csv":
            self.run_program(*command, PMC_EVENTS="instructions:u",
                             PMC_OUTPUT=output)
        self.run_program("pmcdev", "stat", "--regions", "-e", "instructions:u",
                         "-j", "-o", "s.json", *command)
        for path in "r.json", "s.json":
            self.run_program("pmcdev", "merge", "-j", path)
            small, large = sorted(
                count(e) for e in json.loads(self.out)["regions"]
                if e["name"] == "heavy")
            self.assert_count(small, 1000, EDGE)
            self.assert_count(large, 20000, EDGE)
        self.run_program("pmcdev", "compare", "r.json", "s.json", "--max",
                         "instructions:u@heavy=700")
        for text in self.out, (self.dir / "r.csv").read_text():
            self.assertRegex(text, r"heavy \(namesakes.so\+0x")

    def test_a_constructor_and_another_thread_may_both_be_first(self):
        found = self.scene("begins_in_a_constructor", CONSTRUCTOR,
                           PMC_EVENTS=OF_LIBPFM4)
        self.assertEqual([status(found[name])
                          for name in ("constructor", "other")], ["exact"] * 2)

    def test_regions_before_and_after_main_are_in_its_report(self):
        self.run_program("sh", "-c",
                         f"LD_PRELOAD={CONSTRUCTOR} host fails; test $? = 3",
                         PMC_OUTPUT="r.json")
        report = json.loads((self.dir / "r.json").read_text())
        self.assertEqual((report["exit_status"], set(by_name(report))),
                         (3, {"constructor", "destructor"}))

    def test_a_copy_in_another_namespace_reports_too(self):
        self.assertEqual(status(self.scene("loads_apart", SHARED)["plug-in"]),
                         "exact")

    def test_a_thread_with_a_small_stack_may_be_first(self):
        found = self.scene("has_a_small_stack", PMC_METRICS="ipc:u")
        self.assertEqual(status(found["work"]), "exact")

    def test_what_seccomp_costs_is_explained(self):
        found = self.scene("forbids_ioctl")
        self.assertEqual((status(found["after"]), status(self.report)),
                         ("exact", "not counted"))
        self.assertRegex(*self.report["notes"], "no totals.*seccomp")

    def test_a_report_that_cannot_be_written_sends_no_signal(self):
        for command, output, why in (
                (["host", "has_no_reader"], "stdout", "Broken pipe"),
                (["prlimit", "--fsize=9", "host", "has_no_reader"], "r.json",
                 "too large")):
            done = self.run_program(*command, PMC_OUTPUT=output)
            self.assertRegex(done.stderr, f"(?s)^libpmcdev: .*{why}.*calls +1")


tap.main()
