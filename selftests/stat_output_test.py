# SPDX-License-Identifier: GPL-2.0
"""pmcdev stat loses no counts, whatever befalls its output or its command.

Everyday: skylake
"""

import json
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
        self.assertIsNone(report["exit_status"])

    def test_processes_left_running_are_noted(self) -> None:
        wait = f"while test -e {self.path}; do sleep 0.1; done"
        self.path.touch()
        command = f"sh -c 'exec >&- 2>&-; sleep 1; ({wait}) &'"
        self.assertRegex(self.report(f"{COUNT} {command}")["notes"][0],
                         "left processes running.*wait")
        table = self.stat(f"-e instructions:u -I 300 {command}")
        self.assertEqual(table.count("Note: the command left"), 1)


tap.main()
