# SPDX-License-Identifier: GPL-2.0
"""pmcdev stat --regions, and stat as one of many ranks.

Everyday: skylake
Matrix: skylake
"""

import json
import os
import tempfile
from pathlib import Path

import tap
from stat_json import StatCase

REGIONS = "--regions -e instructions:u -M ipc:u"


class Regions(StatCase):
    def test_every_process_is_collected_even_with_a_region_open(self) -> None:
        with tempfile.TemporaryDirectory(suffix="%p") as scratch:
            report = self.report(f"{REGIONS} marked 1000000 43", 43,
                                 f"env TMPDIR={scratch}")
            self.assertEqual(os.listdir(scratch), [])
        regions = {region["name"]: region for region in report["regions"]}
        self.assertEqual(regions["work"]["calls"], 2)
        self.exact(regions["work"]["events"][0], 2_000_000, 20_000)
        [ipc] = regions["work"]["metrics"]
        self.assertEqual(ipc["metric"], "ipc:u")
        self.assertGreater(ipc["value"], 0)
        self.assertEqual(regions["open"]["events"][0]["status"], "incomplete")

    def test_text_and_csv_have_the_regions_too(self) -> None:
        text = self.stat(f"{REGIONS} --strict marked 1000000")
        self.assertRegex(text, r"(?s)region 'work'.*instructions:u +2,0\d\d,")
        self.assertTrue(any(
            {"work", "instructions:u", "exact"} <= set(row.values())
            for row in self.rows(f"{REGIONS} marked 1000000")))
        self.stat(f"{REGIONS} --strict marked 1000000 0", 125)

    def test_no_lease_is_taken_and_no_report_is_said_to_be_none(self) -> None:
        self.assertIn("no process wrote a report",
                      self.stat("--regions pmcdev info -j"))
        self.assertEqual(json.loads(self.out)["leases"], [])
        self.stat("--regions --timeout 100 sleep 600", 143)
        self.stat("--regions no-such-command", 127)

    def test_a_command_without_regions_is_told_how_to_get_some(self) -> None:
        text = self.stat("--regions true")
        self.assertRegex(text, r"^No regions were reported\.\n\nNote: .*"
                         r"has no regions.*pmc_region_begin.*out --regions")
        self.assertNotIn("0 reports", text)
        self.assertIn("(not counted); follow the report's advice",
                      self.stat("--regions --strict true", 125))

    def test_a_process_with_an_output_of_its_own_is_collected(self) -> None:
        report = self.report(f"{REGIONS} --strict sh -c "
                             "'marked 1000; PMC_OUTPUT= marked 1000'")
        self.assertEqual(report["regions"][0]["calls"], 4)

    def test_without_counters_only_what_was_asked_for_is_listed(self) -> None:
        report = self.report("--regions -M ipc marked 1000", 0,
                             "setpriv --reuid=65534 --regid=65534 "
                             "--clear-groups")
        self.assertEqual(report["events"], [])
        self.assertEqual([(m["metric"], m["status"])
                          for m in report["metrics"]],
                         [("ipc", "not counted")])

    def test_bad_input_runs_nothing(self) -> None:
        self.refused("--regions -e cycels", "'cycels'", "cycles")
        self.refused("--regions -e task-clock", "'task-clock'")
        self.refused("--regions -a", "leave out -a")
        self.refused("--regions -M cache", "cannot take turns", "count fewer")

    def test_only_a_run_that_begins_replaces_the_output(self) -> None:
        old = "precious\n" * 1000
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "counts")
            for mode in ("--no-multiplex", "--regions"):
                path.write_text(old)
                self.stat(f"{mode} -o {path} -M cache true", 125)
                self.stat(f"{mode} -o {path} no-such-command", 127)
                self.assertEqual(path.read_text(), old)
                self.stat(f"{mode} -o {path} -j marked 1000")
                self.assertIsInstance(json.loads(path.read_text()), dict)

    def test_each_rank_can_have_its_own_file(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            self.stat(f"-j -o {scratch}/%j.%r true", 0,
                      "env PMI_RANK=3 SLURM_JOB_ID=77")
            report = json.loads(Path(scratch, "77.3").read_text())
        self.assertEqual((report["rank"], report["job"]), (3, "77"))


tap.main()
