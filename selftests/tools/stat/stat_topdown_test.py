# SPDX-License-Identifier: GPL-2.0
"""pmcdev stat --topdown, on programs whose bottleneck is known.

Everyday: zen4 --penalties --virtual-time
Matrix: skylake sapphirerapids alderlake lunarlake zen4 --penalties --virtual-time
"""  # noqa: E501

import json
import os
import re
import shlex
import subprocess
import tempfile

import tap
from stat_json import StatCase

CPU = os.environ["RIG_CPU"]
HYBRID = CPU in ("alderlake", "lunarlake")
# Its perf is older than the CPU, and has no metrics for it.
PERF_KNOWS = CPU != "lunarlake"
DEEP = CPU in ("skylake", "sapphirerapids", "alderlake")
# CPU 0 is a performance core, and CPU 1 an efficient one.
PLACES = [("taskset 1", "cpu_core/{}/"), ("taskset 2", "cpu_atom/{}/")] \
    if HYBRID else [("taskset 1", "{}")]
MEMORY, BRANCHES = "bound memory 200000", "bound branches 1000000"
LEVEL_1 = "retiring", "bad-speculation", "frontend-bound", "backend-bound"
# perf's names for the two, on Intel and on AMD.
PERFS = {"memory-bound": ("tma_memory_bound", "backend_bound_memory"),
         "branch-mispredicts": ("tma_branch_mispredicts",
                                "bad_speculation_mispredicts")}


def by_name(report):
    return {entry["metric"]: entry for entry in report["metrics"]}


def bottleneck(report):
    [verdict] = report["bottlenecks"]
    nodes, name = by_name(report), verdict["metric"]
    while name and nodes[name]["level"] > 2:
        name = nodes[name]["parent"]
    return name


class Topdown(StatCase):
    def test_turns_find_both_bottlenecks(self):
        for place, label in PLACES:
            for program, name in (("bound memory 3000000", "memory-bound"),
                                  ("bound branches 6000000",
                                   "branch-mispredicts")):
                report = self.report(f"--topdown {program}", prefix=place)
                self.assertEqual(bottleneck(report), label.format(name),
                                 report["bottlenecks"])
                node = by_name(report)[label.format(name)]
                self.assertTrue(60 < node["low"] <= node["value"] <=
                                node["high"], node)

    def test_reruns_are_exact_and_count_only_what_matters(self):
        for place, label in PLACES:
            report = self.report(f"--topdown --rerun {MEMORY}", prefix=place)
            nodes = by_name(report)
            self.assertEqual(bottleneck(report), label.format("memory-bound"))
            self.assertEqual({node["status"] for node in nodes.values()},
                             {"exact"})
            self.assertAlmostEqual(100, delta=1, second=sum(
                nodes[label.format(name)]["value"] for name in LEVEL_1))
            deeper = [node for node in nodes.values() if node["level"] > 2]
            for node in deeper:
                self.assertTrue(nodes[node["parent"]]["past_threshold"], node)
            if DEEP and "atom" not in label:
                self.assertEqual(report["bottlenecks"][0]["metric"],
                                 label.format("tma_dram_bound"))
                whole = self.stat(f"--td-level 3 --rerun {MEMORY}",
                                  prefix=place)
                self.assertIn("tma_icache_misses", whole)
                self.assertNotIn("tma_mem_latency", whole)
                self.assertNotIn(label.format("tma_icache_misses"), nodes)

    def test_stock_perf_sees_the_same(self):
        for program, ours in (MEMORY, "memory-bound"), \
                             (BRANCHES, "branch-mispredicts"):
            # There perf's events take turns, and need time for that.
            program += "0" * (CPU == "skylake")
            perfs = PERFS[ours][CPU == "zen4"]
            asked = f"{ours},{perfs}" if PERF_KNOWS else ours
            report = self.report(f"--rerun -M {asked} {program}",
                                 prefix="taskset 1")
            values = [entry["value"] for entry in report["metrics"]
                      if "atom" not in entry["metric"]]
            self.assertEqual(len(values), 1 + PERF_KNOWS)
            witness = self.perfs_value(ours, perfs, program)
            for value in values:
                self.assertAlmostEqual(value, witness, delta=4)
            self.assertGreater(witness, 50)

    def perfs_value(self, ours, perfs, program):
        """Its metric, or else the field of PERF_METRICS that it is."""
        field = "mem-bound" if ours == "memory-bound" else "br-mispredict"
        asked = (f"--metric-no-threshold -M {perfs}" if PERF_KNOWS else
                 f"-e {{cpu_core/slots/,cpu_core/topdown-{field}/}}")
        text = subprocess.run(
            f"taskset 1 perf stat {'--cputype core' * HYBRID} {asked} "
            f"{program}".split(), text=True, capture_output=True).stderr
        if not PERF_KNOWS:
            slots, part = re.findall(r"^ *([\d,]+) +cpu_core", text, re.M)
            return (100 * int(part.replace(",", ""))
                    / int(slots.replace(",", "")))
        found = re.search(rf"([\d.]+) % +{perfs}\b", text)
        self.assertTrue(found, text)
        return float(found[1])

    def test_the_text_ends_with_a_command_that_locates_it(self):
        *tree, sentence, command = self.stat(
            f"--topdown --rerun {BRANCHES}", prefix="taskset 1").splitlines()
        self.assertRegex(sentence, "he bottleneck is branch-mispredicts, with "
                         r"\d\d% of the slots: branches are mispredicted")
        self.assertTrue(any(re.search(
            r"%    branch-mispredicts +both +# past its threshold$", line)
            for line in tree), tree)
        with tempfile.TemporaryDirectory() as place:
            subprocess.run(["taskset", "1", *shlex.split(command)], cwd=place,
                           check=True, capture_output=True)
            profile = subprocess.check_output(["pmcdev", "report"], cwd=place,
                                              text=True)
        self.assertRegex(profile, r"(9\d|100)\.\d+%.* (main|miss_branches)")

    def test_the_command_keeps_its_words(self):
        report = self.report("--td-level 1 --rerun true 'a b' \"it's\" '$(x)'",
                             prefix="taskset 1")
        self.assertEqual({node["level"] for node in report["metrics"]}, {1})
        self.assertEqual(shlex.split(report["bottlenecks"][0]["command"])[4:],
                         ["--", "true", "a b", "it's", "$(x)"])

    def test_a_short_run_is_not_guessed_at(self):
        [verdict] = self.report("--topdown --slice 1s true",
                                prefix="taskset 1")["bottlenecks"]
        self.assertEqual((verdict["metric"], verdict["command"]), (None, None))
        self.assertRegex(verdict["sentence"], "too wide to tell.*--rerun")

    def test_without_a_table_it_has_two_levels_and_says_why(self):
        report = self.report(f"--topdown --rerun {MEMORY}",
                             prefix="env PMC_TABLE=/none taskset 1")
        self.assertEqual(bottleneck(report),
                         PLACES[0][1].format("memory-bound"))
        self.assertEqual({node["level"] for node in report["metrics"]}, {1, 2})
        self.assertEqual(CPU != "zen4", any(
            "stops at level 2" in note and "PMC_TABLE" in note
            for note in report["notes"]))

    def test_other_events_rows_and_formats_go_with_it(self):
        rows = self.rows(f"--td-level 2 --per-thread -e instructions {MEMORY}")
        self.assertEqual(rows[0]["event"], "instructions")
        self.assertTrue(any("memory-bound" in row["event"] and row["tid"]
                            for row in rows))
        self.assertRegex(rows[0]["notes"], "bottleneck")
        with tempfile.NamedTemporaryFile() as file:
            self.stat(f"--td-level 2 -j -e instructions -o {file.name} "
                      f"{MEMORY}", prefix="taskset 1")
            merged = subprocess.check_output(
                ["pmcdev", "merge", "-j", file.name], text=True)
        self.assertIn("memory-bound", json.dumps(json.loads(merged)))

    def test_a_failing_run_of_a_deeper_level_is_told(self):
        with tempfile.TemporaryDirectory() as place:
            script = f"echo >>{place}/runs; {MEMORY}; test ! -e {place}/stop"
            command = f"--td-level 2 --rerun sh -c '{script}'"
            self.stat(command, prefix="taskset 1")
            first = os.path.getsize(f"{place}/runs")
            script += f" && test $(wc -l <{place}/runs) -le {2 * first}"
            report = self.report(f"--topdown --rerun sh -c '{script}'",
                                 int(DEEP), "taskset 1")
        self.assertEqual(DEEP, any("of a deeper level ended with status 1"
                                   in note for note in report["notes"]))

    def test_each_run_gets_the_input_or_there_is_no_verdict(self):
        with tempfile.NamedTemporaryFile("w") as file:
            print(MEMORY, file=file, flush=True)
            for shell, expected in (
                    (f'"$@" <{file.name}',
                     PLACES[0][1].format("memory-bound")),
                    (f'cat {file.name} | "$@"', None)):
                # More events than any core has counters.
                report = self.report(
                    "--td-level 2 --rerun -e r01c4,r02c4,r08c4,r10c4 sh",
                    prefix=f"taskset 1 sh -c '{shell}' sh")
                self.assertEqual(bottleneck(report), expected)
        self.assertIn("used up the pipe", " ".join(report["notes"]))

    def test_a_metric_of_ones_own_does_not_slip_into_the_tree(self):
        with tempfile.NamedTemporaryFile("w") as file:
            print("[memory-bound]\nformula = cycles", file=file, flush=True)
            self.assertIn("replaces 'memory-bound'", self.stat(
                "--topdown true", 125, f"env PMC_METRICS_FILE={file.name}"))

    def test_what_cannot_go_with_it_is_refused(self):
        self.refused("--topdown --rerun -I 1s", "only a total")
        self.refused("--topdown --regions", "--topdown")
        self.refused("--td-level 9", "level")
        # No verdict may rest on the nodes that happen to fit.
        self.refused("--topdown --no-multiplex -e r01c4,r02c4,r08c4,r10c4")


tap.main()
