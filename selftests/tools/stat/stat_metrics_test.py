# SPDX-License-Identifier: GPL-2.0
"""Metrics in pmcdev stat: outside events, intervals, thresholds and size.

Everyday: skylake --virtual-time
"""

import os
import subprocess
import tempfile
from pathlib import Path

import tap
from stat_json import StatCase

NOBODY = "setpriv --reuid=65534 --regid=65534 --groups=900"
LOOP = "workload loop 20000000"

METRICS = """
[joules]
formula = energy-pkg
[per-joule]
formula = instructions / energy-pkg
[ticks]
formula = msr/tsc/
[tick-rate]
formula = TSC / (#system_tsc_freq)
[smis]
formula = 1 + msr@smi@ + 0 * cycles
[missing]
formula = msr/nonesuch/
[second]
formula = msr/nonesuch/
formula = 7 + 0 * cycles
[per-cpu]
formula = instructions / (#num_cpus)
[share]
unit = %
formula = 100 * branches / instructions
threshold = share > 40 & ipc > 0.1
[rare]
formula = branch-misses / instructions
threshold = rare > 0.5
"""


class Metrics(StatCase):
    def setUp(self):
        handle, name = tempfile.mkstemp()
        os.fchmod(handle, 0o644)
        os.close(handle)
        self.addCleanup(os.unlink, name)
        Path(name).write_text(METRICS)
        os.environ["PMC_METRICS_FILE"] = name

    def test_a_formula_may_have_a_sockets_events(self):
        report = self.report(
            f"-e instructions,energy-pkg -M joules,per-joule {LOOP}")
        instructions, energy = report["events"]
        joules, ratio = report["metrics"]
        self.assertGreater(energy["count"], 0)
        self.assertAlmostEqual(joules["value"], energy["count"] / 1e6, 5)
        self.assertAlmostEqual(
            ratio["value"] * joules["value"] / instructions["count"], 1, 5)
        self.assertIn("all that ran on the machine", report["notes"][0])
        [alone] = self.report(f"-M joules {LOOP}")["metrics"]
        self.assertGreater(alone["value"], 0)

    def test_an_outside_event_that_is_missing_moves_on(self):
        [metric] = self.report("-M second true")["metrics"]
        self.assertEqual(metric["value"], 7)

    def test_merge_does_not_use_the_facts_of_its_own_machine(self):
        with tempfile.NamedTemporaryFile() as file:
            for _ in range(2):
                self.stat("-j -e instructions,cycles -M per-cpu,ipc --append "
                          f"-o {file.name} true")
            merged = subprocess.check_output(
                ["pmcdev", "merge", "-x,", file.name], text=True)
        self.assertRegex(merged, "not counted,.*,per-cpu,")
        self.assertRegex(merged, "exact,.*,ipc,")

    def test_a_thread_has_no_share_of_a_socket(self):
        report = self.report(f"--per-thread -M per-joule,ticks {LOOP}")
        self.assertEqual([entry["status"] for entry in report["metrics"]],
                         ["not counted", "exact"])
        self.assertIn("only for the total", report["metrics"][0]["why"])
        self.assertEqual(report["total_metrics"][0]["status"], "exact")

    def test_the_tsc_is_perfs_and_needs_no_privilege(self):
        report = self.report("-e task-clock -M ticks,tick-rate "
                             f"perf stat -x, -o /dev/stdout -e msr/tsc/ "
                             f"{LOOP}")
        ticks, seconds = (entry["value"] for entry in report["metrics"])
        ours = report["events"][0]["count"]
        count, _, _, ns, *_ = self.out.splitlines()[-1].split(",")
        self.assertAlmostEqual(ticks / ours / (int(count) / int(ns)), 1, 2)
        self.assertAlmostEqual(seconds * 1e9 / ours, 1, 2)
        ticks, smis = self.report("-M ticks,smis true",
                                  prefix=NOBODY)["metrics"]
        self.assertEqual(ticks["status"], "exact")
        self.assertIn("CAP_PERFMON", smis["why"])

    def test_other_msr_events_follow_each_target(self):
        for target in "true", "-a true", f"-p {os.getpid()} true", "-r 2 true":
            [smis] = self.report(f"-M smis {target}")["metrics"]
            self.assertEqual((smis["value"], smis["status"]), (1, "exact"))
        self.refused("-M missing", "no such msr event")

    def test_regions_refuse_the_kernels_events_with_the_reason(self):
        self.refused("--regions -e msr/tsc/", "a region has", "msr/tsc/")
        [note, _] = self.report("--regions -M ticks true")["notes"]
        self.assertRegex(note, "^ticks is not counted.*leave out --regions")

    def test_an_estimated_metric_has_an_interval_that_holds_it(self):
        [exact] = self.report(f"-M share:u {LOOP}")["metrics"]
        self.assertNotIn("low", exact)
        crowd = ",".join(f"r{n:02x}c4:u" for n in range(1, 13))
        [metric] = self.report(
            f"--slice 500us -e {crowd} -M share:u {LOOP}")["metrics"]
        self.assertEqual(metric["status"], "estimated")
        self.assertTrue(metric["low"] <= exact["value"] <= metric["high"],
                        metric)
        self.assertLess(metric["high"] - metric["low"], exact["value"] / 2)
        self.assertRegex(self.stat(f"-e {crowd} -M share:u {LOOP}"),
                         r"share:u .*95% interval [\d.]+ to [\d.]+\)")
        row = self.rows(f"-e {crowd} -M share:u {LOOP}")[-1]
        self.assertTrue(float(row["low"]) < float(row["value"]) <
                        float(row["high"]), row)

    def test_a_threshold_is_judged_on_what_was_counted(self):
        for asked, past in (("share:u,ipc:u,rare:u", [True, "-", False]),
                            ("share:u", [None]),
                            ("share:u,ipc:k", [None, "-"])):
            metrics = self.report(f"--rerun -M {asked} {LOOP}")["metrics"]
            self.assertEqual([entry.get("past_threshold", "-")
                              for entry in metrics], past)
        self.assertIn("# past its threshold, as far as counted",
                      self.stat(f"-M share:u {LOOP}"))

    def test_perfs_largest_metrics_and_groups_fit_a_lease(self):
        for asked, least in (("tma_info_bottleneck_other_bottlenecks", 1),
                             ("TopdownL3,TopdownL4,TopdownL5", 50)):
            report = self.report(f"--slice 250us -M {asked} {LOOP}")
            self.assertGreaterEqual(len(report["metrics"]), least)
            self.assertEqual([entry["metric"] for entry in report["metrics"]
                              if entry["status"] == "not counted"], [])

    def test_perfs_group_means_perfs_metrics_if_there_are_any(self):
        for prefix, name in ("", "tma_retiring"), \
                            ("env PMC_TABLE=/none", "retiring"):
            report = self.report("--rerun -M TopdownL1 true", prefix=prefix)
            self.assertIn(name, [row["metric"] for row in report["metrics"]])


tap.main()
