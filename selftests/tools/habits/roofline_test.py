# SPDX-License-Identifier: GPL-2.0
"""An OpenMP triad: its roofline point, and which of its threads lags.

The kernel's ticks move memory too. Virtual time keeps their number steady.

Everyday: zen4 --penalties --virtual-time
Matrix: zen4 --penalties --virtual-time
"""

import json
import os
import subprocess
import tempfile

import tap
from stat_json import StatCase

# Each thread's quarter of the arrays is half as large again as the rig's LLC.
ELEMENTS = 1 << 18
PASSES = 2
FLOPS = 2 * ELEMENTS * PASSES
BYTES = 32 * ELEMENTS * PASSES
SMALL = 40_000


def entries(scope):
    return ({e["event"]: e for e in scope["events"]},
            {m["metric"]: m for m in scope["metrics"]})


def flops_of(region):
    [flops] = (e for e in region["events"] if "flops" in e["event"].lower())
    return flops


class Roofline(StatCase):
    def setUp(self):
        os.environ["OMP_WAIT_POLICY"] = "passive"

    def test_one_pair_of_marks_gives_the_right_point(self):
        report = self.report(
            f"--strict --regions -M roofline triad all {ELEMENTS} {PASSES}")
        [region] = report["regions"]
        events, metrics = entries(region)
        seconds = region["time_ns"] / 1e9
        self.assertEqual((region["kind"], region["calls"], region["threads"]),
                         ("process", 1, 4))
        self.assertEqual(flops_of(region)["count"], FLOPS)
        traffic = events["memory-traffic"]["count"]
        print(f"# {traffic:,} bytes, of {BYTES:,} in the arrays")
        self.assertAlmostEqual(traffic / BYTES, 1, delta=0.05)
        self.assertEqual(list(metrics),
                         ["flops", "dram-bandwidth", "arithmetic-intensity"])
        for name, right in (("flops", FLOPS / seconds),
                            ("dram-bandwidth", traffic / seconds),
                            ("arithmetic-intensity", FLOPS / traffic)):
            self.assertAlmostEqual(metrics[name]["value"] / right, 1, 3)

        with tempfile.NamedTemporaryFile("w") as saved:
            json.dump(report, saved)
            saved.flush()
            again = json.loads(subprocess.check_output(
                ["pmcdev", "merge", "-j", saved.name]))
        self.assertEqual(again["regions"], report["regions"])

    def test_a_command_has_one_too(self):
        report = self.report(f"--strict -M roofline triad all {SMALL} 1")
        flops, traffic, ratio = (m["value"] for m in report["metrics"])
        self.assertAlmostEqual(
            flops * report["elapsed_ns"] / 1e9 / (4 * SMALL), 1, 2)
        self.assertAlmostEqual(ratio * traffic / flops, 1, 5)

    def test_without_the_sockets_there_are_the_misses(self):
        member = "setpriv --reuid=65534 --regid=65534 --groups=pmc"
        report = self.report(
            f"--regions -M roofline,llc-roofline triad all {SMALL} 1",
            prefix=member)
        _, metrics = entries(report["regions"][0])
        self.assertEqual(metrics["dram-bandwidth"]["status"], "not counted")
        self.assertEqual(metrics["flops"]["status"], "exact")
        self.assertGreater(metrics["llc-intensity"]["value"], 0)
        self.assertIn("CAP_PERFMON", " ".join(report["notes"]))

    def test_threads_and_ranks_do_not_count_a_socket_twice(self):
        triad = f"triad each {SMALL} 2"
        report = self.report(f"--strict --regions -e energy-pkg,flops"
                             f" sh -c '{triad} & {triad}; wait'")
        energy = [entries(scope)[0]["energy-pkg"]["count"]
                  for scope in (report["regions"][0], report)]
        self.assertTrue(0.3 * energy[1] < energy[0] <= energy[1], energy)

    def test_a_child_that_ends_an_inherited_region_leaves_it_open(self):
        report = self.report("--regions -e energy-pkg,instructions:u"
                             " marked 100000000 inherit")
        energy = [entries(scope)[0]["energy-pkg"]["count"]
                  for scope in (report["regions"][0], report)]
        self.assertGreater(energy[0], 0.8 * energy[1])

    def test_the_thread_that_lags_is_named(self):
        quarter = 2 * SMALL // 4
        for how in "uneven", "each":
            options = f"--strict --regions -e flops triad {how} {SMALL} 1"
            report = self.report(f"--per-thread {options}")
            [region] = report["regions"]
            spread = flops_of(region)["by_thread"]
            self.assertEqual(
                [spread[key] for key in ("threads", "min", "max", "imbalance")
                 ], [4, quarter, 3 * quarter, 1])
            [lagging] = (part for part in region["per_thread"]
                         if part["thread"] == spread["max_thread"])
            self.assertEqual(flops_of(lagging)["count"], 3 * quarter)
            self.assertEqual(report["notes"], [])
        self.assertRegex(
            self.stat(f"--regions -e flops triad uneven {SMALL} 1"),
            r"whole-process region 'triad', 4 threads\n(.*\n)*"
            r" +by thread +20,000 +thread 0 +60,000 +thread 2 +100.0%\n")

    def test_a_plain_region_says_what_it_misses(self):
        advice = r"'triad' counts only .* about \d+% .*pmc_region_begin_all"
        triad = f"triad plain {SMALL} 40"
        self.assertRegex(self.stat(f"--regions -e flops {triad}"), advice)
        self.assertRegex(subprocess.run(
            triad.split(), env={**os.environ, "PMC_OUTPUT": "stderr"},
            capture_output=True, text=True).stderr, advice)

    def test_rerun_counts_groups_that_do_not_fit(self):
        options = "--regions -e instructions:u -M tlb:u,cache:u,branch:u"
        self.refused(options, "--rerun")
        report = self.report(f"{options} --rerun marked 100000")
        events, metrics = entries(report["regions"][0])
        self.exact(events["instructions:u"], 200_000, 2000)
        self.assertGreater(len(events), 6)
        self.assertEqual(report["regions"][0]["calls"], 2)
        self.assertAlmostEqual(
            metrics["branch-mpki:u"]["value"],
            1000 * events["branch-misses:u"]["count"] /
            events["instructions:u"]["count"])
        self.assertRegex(" ".join(report["notes"]), "once for each of . sets")

    def test_runs_that_differ_are_not_joined_in_silence(self):
        with tempfile.TemporaryDirectory() as scratch:
            report = self.report(
                "--regions --rerun -M tlb,cache,branch sh -c 'marked 10;"
                f" mkdir {scratch}/x 2>&- || marked 10'")
        self.assertGreater(report["missing"], 0)
        self.assertIn("runs of --rerun differ", report["why_missing"])


tap.main()
