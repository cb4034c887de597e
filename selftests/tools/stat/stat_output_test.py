# SPDX-License-Identifier: GPL-2.0
"""pmcdev stat loses no counts, whatever befalls its output or its command.

Everyday: skylake
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import tap
from stat_json import StatCase

COUNT = "-j -e instructions:u"


class Output(StatCase):
    def setUp(self) -> None:
        scratch = self.enterContext(tempfile.TemporaryDirectory())
        self.path = Path(scratch, "counts")

    def rescued(self, arguments: str, why: str, prefix: str = "") -> None:
        error, first, *_ = self.stat(f"{COUNT} {arguments}", 125,
                                     prefix).splitlines()
        self.assertRegex(error, f"{why}.*; they follow here; give -o")
        self.assertIn("count", json.loads(first)["events"][0])

    def pmcdev(self, *arguments) -> int:
        return subprocess.run(["pmcdev", *arguments],
                              capture_output=True).returncode

    def test_a_file_that_cannot_be_made_is_refused(self) -> None:
        self.refused("-o /none/x", "cannot write to '/none/x'", "; give -o")

    def test_a_run_that_never_begins_leaves_no_file(self) -> None:
        self.stat(f"-o {self.path} no-such-command", 127)
        self.stat(f"-o {self.path} --no-multiplex -M cache true", 125)
        self.assertFalse(self.path.exists())

    def test_counts_go_to_standard_error_if_the_file_fails(self) -> None:
        self.rescued("-o /dev/full true", "No space left")
        self.rescued(f"-o {self.path} rm {self.path}", "was removed")

    def test_a_full_file_ends_with_a_whole_report(self) -> None:
        self.stat(f"{COUNT} -o {self.path} true")
        whole = self.path.read_text()
        self.rescued(f"--append -o {self.path} true", "too large",
                     f"prlimit --fsize={len(whole) + 50}")
        self.assertEqual(self.path.read_text(), whole)

    def test_two_runs_share_a_file_only_by_appending(self) -> None:
        both = f"{COUNT} {{0}} pmcdev stat -j -e branches:u {{0}} true"
        self.assertRegex(self.stat(both.format(f"-o {self.path}"), 125),
                         "another run is writing.*%p.*--append")
        self.assertEqual(len(self.path.read_text().splitlines()), 1)
        self.stat(both.format(f"--append -o {self.path}"))
        self.assertEqual(len(self.path.read_text().splitlines()), 3)

    def test_the_report_says_how_the_command_ended(self) -> None:
        for command, status in (("true", 0), ("false", 1),
                                ("sh -c 'kill -SEGV $$'", 139)):
            report = self.report(f"{COUNT} {command}", status)
            self.assertEqual((report["exit_status"], report["notes"]),
                             (status, []))
        report = self.report(f"{COUNT} --timeout 100 sleep 600", 143)
        self.assertEqual((report["exit_status"], report["ended"]),
                         (None, "timeout"))

    def test_and_merge_and_compare_act_on_that(self) -> None:
        self.stat(f"{COUNT} -o {self.path}.old true")
        for arguments, status, ended in (
                ("--timeout 100 sleep 600", 143, "timeout"),
                ("sh -c 'kill -SEGV $$'", 139, "signal"),
                ("sh -c 'trap : TERM; kill $PPID; sleep 1'", 0, "interrupt"),
                ("--duration 10 sleep 1", 0, "window")):
            self.stat(f"{COUNT} -o {self.path} {arguments}", status)
            self.assertEqual(json.loads(self.path.read_text())["ended"], ended)
            self.assertEqual(
                (self.pmcdev("merge", "--strict", self.path),
                 self.pmcdev("compare", f"{self.path}.old", self.path)),
                (0 if ended == "window" else 125, 125))

    def test_a_run_that_fails_leaves_the_earlier_result(self) -> None:
        self.path.write_text("precious\n")
        self.rescued(f"-o {self.path} true", "too large", "prlimit --fsize=50")
        self.stat(f"{COUNT} -o {self.path} sh -c 'kill -KILL $PPID'", -9)
        self.assertEqual(self.path.read_text(), "precious\n")
        self.assertEqual(list(self.path.parent.iterdir()), [self.path])

    def test_the_file_keeps_its_links_and_its_mode(self) -> None:
        link = self.path.with_name("link")
        for make in link.symlink_to, link.hardlink_to:
            self.path.write_text("old\n" * 1000)
            self.path.chmod(0o640)
            make(self.path)
            self.stat(f"{COUNT} -o {link} true")
            self.assertIn("events", json.loads(self.path.read_text()))
            self.assertEqual(self.path.stat().st_mode & 0o777, 0o640)
            link.unlink()

    def test_an_append_that_would_spoil_the_file_is_refused(self) -> None:
        append = f"--append -o {self.path}"
        self.stat(f"-x, {append} true")
        before = self.path.read_bytes()
        for options, why in (("-j", "holds CSV"), ("", "holds CSV"),
                             ("-x';'", "separator"),
                             ("-x, --regions", "other columns")):
            self.refused(f"{options} {append}", "cannot append", why)
        self.assertEqual(self.path.read_bytes(), before)

    def test_runs_that_append_at_once_stay_apart(self) -> None:
        both = ("-e instructions:u {0} --append -o {1} pmcdev stat "
                "-e branches:u {0} --append -o {1} sleep 0.2")
        self.stat(both.format("-x,", self.path))
        self.assertEqual(self.path.read_text().count("event,count"), 1)
        self.assertIn("the intervals would mix",
                      self.stat(both.format("-x, -I 50", self.path), 125))
        self.path.unlink()
        self.stat(both.format("-j -I 50", self.path))
        merged = subprocess.check_output(["pmcdev", "merge", "-j", self.path])
        self.assertEqual((len(json.loads(merged)["reports"]),
                          json.loads(merged)["missing"]), (2, 0))

    def test_processes_left_running_make_it_incomplete(self) -> None:
        wait = f"while test -e {self.path}; do sleep 0.1; done"
        self.path.touch()
        command = f"sh -c 'exec >&- 2>&-; sleep 1; ({wait}) &'"
        report = self.report(f"{COUNT} {command}")
        self.assertRegex(report["notes"][0], "left processes running.*wait")
        self.assertEqual(report["events"][0]["status"], "incomplete")
        table = self.stat(f"-e instructions:u -I 300 {command}")
        self.assertEqual(table.count("Note: the command left"), 1)

    def test_so_is_such_a_process_though_a_thread_has_exited(self) -> None:
        wait = f"while test -e {self.path}; do sleep 0.1; done"
        os.mkfifo(self.path)
        report = self.report(
            f"{COUNT} --per-process sh -c 'exec >&- 2>&-; {wait} | "
            f"workload spawn 1000 join nap 100 ready wait >{self.path} & "
            f"read ready <{self.path}'")
        self.assertEqual([row["status"] for row in report["events"]
                          if row["comm"] == "workload"], ["incomplete"])

    def test_a_run_that_is_left_out_does_not_spoil_the_others(self) -> None:
        wait = f"while test -e {self.path}; do sleep 0.1; done"
        report = self.report(
            f"{COUNT} -r 3 sh -c 'exec >&- 2>&-; if test -e {self.path}; then "
            f"({wait}) & kill $PPID; wait; else touch {self.path}; fi'", 143)
        self.assertEqual((report["runs"], report["events"][0]["status"]),
                         (1, "exact"))


tap.main()
