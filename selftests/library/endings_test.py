# SPDX-License-Identifier: GPL-2.0
"""Finished regions are reported, or are said to be missing, however a process
ends.

Everyday: skylake
Matrix: zen2@6.1 skylake@5.10
"""

import json
import os
import tempfile

import tap
from reports import Case, named, rows

EVENTS = {"PMC_EVENTS": "instructions:u"}
# Twice these do not fit, on any model that runs this.
CROWD = ",".join(["instructions:u", *["branches:u"] * 4])
# Of the library and of exit(), in a process's total.
OWN_WORK = 25000
GATE = "--max", "instructions:u=0.5%"


def event(entry, index=0):
    return entry["events"][index]


class Endings(Case):
    def work(self, result, calls, status="exact"):
        work = named(result, "work")
        self.assertEqual((work["calls"], event(work)["status"]),
                         (calls, status))
        return event(work)["count"]

    def lines(self, name):
        return [json.loads(line)
                for line in (self.dir / name).read_text().splitlines()]


class UnderStat(Endings):
    def stat(self, *command, status=0, events="instructions:u", **env):
        self.errors = self.call("pmcdev", "stat", "--regions", "-e", events,
                                "-j", "-o", "s.json", *command, status=status,
                                **env)[1]
        return self.lines("s.json")[0]

    def test_a_killed_process_keeps_its_regions_and_its_total(self):
        result = self.stat("-M", "ipc:u", "endings", "killed", status=137)
        self.assertIn(self.work(result, 3) - 300000, range(3000))
        self.assertGreater(named(result, "work")["metrics"][0]["value"], 0)
        self.assertEqual(named(result, "open")["open"], 1)
        self.assertEqual(event(result)["status"], "exact")
        self.assertGreater(event(result)["count"], 300000)
        self.assertEqual((result["ended"], result["status"]),
                         ("signal", "incomplete"))

    def test_so_does_one_that_is_ended_through_stat(self):
        self.work(self.stat("endings", "sleeps", status=143), 3)
        self.refused("work is missing", "merge", "--strict", "s.json")

    def test_and_those_that_leave_by_underscore_exit(self):
        result = self.stat("endings", "workers")
        self.work(result, 7)
        self.assertEqual((len(result["reports"]), result["abrupt_ends"]),
                         (3, 2))

    def test_an_exec_frees_the_counters_for_the_next_program(self):
        for env in {}, {"CLOSE": "1"}:
            result = self.stat("--strict", "endings", "execs", events=CROWD,
                               **env)
            self.work(result, 6)

    def test_a_child_without_counters_has_no_zeros(self):
        result = self.stat("endings", "loses_the_device")
        self.assertIsNone(self.work(result, 3, "not counted"))

    def test_one_failure_is_counted_once(self):
        result = self.stat("endings", "benchmark", status=1, FAIL="1")
        self.assertEqual(result["failed_exits"], 1)

    def test_an_allocator_may_have_the_first_region(self):
        self.assertEqual(named(self.stat("allocator"), "last")["calls"], 1)

    def test_a_daemon_loses_nothing_of_its_parent(self):
        self.work(self.stat("sh", "-c", "endings daemonises | cat"), 4)

    def test_a_process_that_is_left_running_is_incomplete(self):
        (self.dir / "stay").touch()
        result = self.stat("endings", "leaves_a_child")
        (self.dir / "stay").unlink()
        self.work(result, 3, "incomplete")
        self.assertIn("still running", result["why_missing"])

    def test_so_is_one_that_has_had_no_region_yet(self):
        (self.dir / "stay").touch()
        late = "(while test -e stay; do sleep 1; done; endings whole) <&- >&-"
        result = self.stat("sh", "-c", f"endings whole; {late} 2>&- &")
        (self.dir / "stay").unlink()
        self.work(result, 3, "incomplete")
        self.assertIn("left processes running", result["why_missing"])

    def test_but_not_a_child_of_the_shell_that_we_replaced(self):
        self.call("sh", "-c", "sleep 9 >&- 2>&- & "
                  "exec pmcdev stat --regions --strict endings whole")

    def test_the_total_is_the_programs_work_and_not_the_librarys(self):
        result = self.stat("-M", "ipc:u,branch-miss-ratio:u", "endings",
                           "whole")
        self.assertIn(event(result)["count"] - 300000, range(OWN_WORK))

    def test_a_file_without_counts_does_not_go_unsaid(self):
        self.stat("true")
        self.assertIn("the command has no regions", self.errors)
        self.stat("endings", "loses_the_device")
        self.assertIn("times only", self.errors)

    def test_another_user_reports_too_and_its_mode_is_kept_apart(self):
        result = self.stat("endings", "drops_privilege", events="instructions")
        work = named(result, "work")
        self.assertEqual(work["calls"], 7)
        self.assertEqual({e["mode"] for e in work["events"]}, {"user", "both"})
        self.assertEqual(self.errors, "")

    def test_phases_are_one_report(self):
        result = self.stat("--strict", "endings", "phases")
        self.work(result, 6)
        self.assertEqual(len(result["reports"]), 1)

    def test_a_counters_report_goes_where_it_would_have(self):
        self.work(self.stat("--strict", "endings", "with_counter"), 3)
        self.assertRegex(self.errors, "^mine: 3 calls")

    def test_a_process_that_cannot_reach_stat_reports_by_file(self):
        apart = "unshare -n endings"
        self.work(self.stat("--strict", "sh", "-c",
                            f"endings whole; {apart} whole"), 6)
        for spoiler in (f"{apart} killed", 'echo { >"${PMC_OUTPUT%/*}/x.json"',
                        "PMC_SUBTRACT=1 endings whole"):
            result = self.stat("sh", "-c", f"endings whole; {spoiler}; true")
            self.work(result, 3, "incomplete")
            self.assertEqual(result["missing"], 1)

    def test_the_gate_refuses_a_benchmark_that_failed_early(self):
        self.stat("endings", "benchmark")
        os.rename(self.dir / "s.json", self.dir / "old")
        self.stat("endings", "benchmark", status=1, FAIL="1")
        self.refused("status 0 in old, but 1", "compare", "old", "s.json",
                     *GATE)


class WithOutput(Endings):
    def run_to(self, output, *command, status=0, **env):
        return self.call(*command, status=status, PMC_OUTPUT=output, **EVENTS,
                         **env)

    def test_a_killed_process_is_missed_in_the_file(self):
        self.run_to("r.json", "endings", "killed", status=-9)
        self.refused("r.json:1: pid .* has not reported", "merge", "r.json")
        self.run_to("r.json", "endings", "whole")
        self.write("m", self.merge("r.json"))
        for path in "r.json", "m":
            self.work(self.merge(path), 3, "incomplete")
            self.refused("work is missing", "merge", "--strict", path)
            self.refused("is incomplete", "compare", path, path, *GATE)

    def test_the_total_is_the_programs_work_and_not_the_librarys(self):
        self.run_to("r.json", "endings", "whole",
                    PMC_METRICS="ipc:u,branch-miss-ratio:u")
        self.assertIn(event(self.merge("r.json"))["count"] - 300000,
                      range(OWN_WORK))

    def test_a_relative_tells_of_those_that_left_no_report(self):
        for scene, lost in ("workers", 2), ("daemonises", 1):
            self.run_to(f"{scene}.json", "endings", scene)
            (report,) = self.lines(f"{scene}.json")
            self.assertEqual(report["missing"], lost)
            self.work(self.merge(f"{scene}.json"), 1, "incomplete")
            self.assertRegex(self.run_to("stderr", "endings", scene)[1],
                             f"Note: {lost} of this program's other processes")

    def test_even_one_that_has_no_regions(self):
        for scene in "delegates", "finishes_and_delegates":
            self.assertRegex(self.run_to("r.csv", "endings", scene)[1],
                             "^libpmcdev: .*ended without a report")

    def test_one_in_another_pid_namespace_is_not_taken_for_dead(self):
        self.run_to("r.json", "endings", "has_a_container")
        self.work(self.merge("--strict", "r.json"), 6)

    def test_a_shared_folder_gets_each_report_once(self):
        with tempfile.TemporaryDirectory(dir=os.getenv("RIG_BUILD")) as shared:
            for _ in range(3):
                self.run_to(f"{shared}/r.json", "endings", "whole")
            self.work(self.merge("--strict", f"{shared}/r.json"), 9)

    def test_an_allocator_may_have_the_first_region_of_each_report(self):
        self.run_to("r.json", "allocator")
        self.assertEqual([part["regions"][-1]["name"]
                          for part in self.lines("r.json")],
                         ["allocator", "allocator", "last"])

    def test_an_end_after_a_finish_owes_no_report(self):
        self.run_to("r.json", "endings", "finishes_inside")
        self.assertEqual(len(self.lines("r.json")), 1)

    def test_an_exit_from_a_handler_does_not_repeat_a_finish(self):
        self.run_to("r.json", "endings", "exits_while_it_finishes")
        self.assertEqual(len(self.lines("r.json")), 1)
        self.work(self.merge("--strict", "r.json"), 3)
        self.write("twice", *2 * self.lines("r.json"))
        self.refused("comes twice", "merge", "twice")

    def test_files_of_their_own_tell_of_themselves(self):
        self.run_to("%p.json", "endings", "workers")
        self.assertEqual(self.merge(".")["missing"], 2)

    def test_processes_that_share_a_file_leave_only_their_reports(self):
        self.run_to("r.json", "sh", "-c",
                    "for i in 1 2 3 4; do endings whole & done; wait")
        self.assertEqual([one["ended"] for one in self.lines("r.json")],
                         ["exit"] * 4)

    def test_a_program_that_gives_up_root_can_still_report(self):
        self.assertEqual(
            self.run_to("r.json", "endings", "drops_privilege")[1], "")
        self.work(self.merge("--strict", "r.json"), 7)

    def test_regions_after_a_finish_are_reported_once(self):
        self.run_to("r.json", "endings", "phases")
        self.assertEqual([[e["name"] for e in part["regions"]]
                          for part in self.lines("r.json")],
                         [["work", "first"], ["work", "work"], ["last"]])
        result = self.merge("--strict", "r.json")
        self.assertIn(self.work(result, 6) - 450000, range(6000))
        self.assertEqual(
            (len(result["reports"]), named(result, "work")["threads"]), (1, 2))

        self.run_to("r.csv", "endings", "phases")
        work = [row for row in rows((self.dir / "r.csv").read_text())
                if (row["name"], row["event"]) == ("work", "instructions:u")]
        self.assertEqual([row["calls"] for row in work], ["3", "2", "1"])
        self.assertEqual(work[1]["max"], "")

    def test_and_are_missed_if_they_never_are(self):
        self.run_to("r.json", "endings", "phases", status=-9, FAIL="1")
        self.work(self.merge("r.json"), 6, "incomplete")

    def test_a_counters_report_costs_regions_nothing(self):
        self.run_to("r.json", "endings", "with_counter")
        result = self.merge("--strict", "r.json")
        self.work(result, 3)
        self.assertIn("pmc_counter_report()", *result["notes"])

    def test_the_gate_refuses_a_benchmark_that_failed_early(self):
        self.run_to("old.json", "endings", "benchmark")
        for how in "plain", "closing":
            self.run_to(f"{how}.json", "endings", "benchmark", status=1,
                        FAIL=how)
            self.refused("status 0 in old.json, but 1", "compare", "old.json",
                         f"{how}.json", *GATE)

    def test_a_file_of_another_kind_is_left_as_it_was(self):
        for path, option, why in (("a.csv", "-x,", "other columns"),
                                  ("b.json", "-x,", "holds CSV"),
                                  ("c.txt", "-j", "holds JSON")):
            self.call("pmcdev", "stat", option, "-o", path, "true")
            before = (self.dir / path).read_bytes()
            self.assertRegex(self.run_to(path, "endings", "whole")[1],
                             f"(?s){why}.*calls +3")
            self.assertEqual((self.dir / path).read_bytes(), before)


tap.main()
