# SPDX-License-Identifier: GPL-2.0
"""pmcdev stat with metrics, and with more events than counters.

Everyday: skylake --virtual-time
Matrix: skylake --virtual-time
"""

import re
import shutil
import tempfile

import tap
from stat_json import DEBUG_KERNEL, STARTUP, StatCase, copies

SIX = copies("branches:u", 6)
LOOP = "workload loop 4000000"
BRANCHES = 2_000_000


class Multiplexing(StatCase):
    def test_an_estimate_has_its_interval_in_every_format(self) -> None:
        options = f"--slice 1 -e instructions:u,{SIX} {LOOP}"
        report = self.report(options)
        fixed, *others = report["events"]
        self.exact(fixed, 4_000_000)
        self.assertEqual([e["set"] for e in others], [0, 0, 0, 1, 1, 1])
        self.assertIn("in 2 sets", report["notes"][0])
        self.assertAlmostEqual(others[0]["raw"] + others[5]["raw"], BRANCHES,
                               delta=100_000)
        self.assertAlmostEqual(others[0]["coverage"] + others[5]["coverage"],
                               1, delta=0.01)
        for e in others + self.rows(options)[1:]:
            self.assertEqual(e["status"], "estimated")
            raw, low, count, high = (
                int(e[key]) for key in ("raw", "low", "count", "high"))
            self.assertTrue(raw <= low < count < high, e)
            self.assertAlmostEqual(raw / count, float(e["coverage"]), 4)
        text = self.stat(f"--strict {options}", 125)
        self.assertEqual(6, len(re.findall(
            r"\(estimated, [\d.]+% of the time, 95% interval [\d,]+ to [\d,]+",
            text)), text)
        self.assertIn("not exact (estimated)", text)

    def test_a_set_that_never_had_a_turn_is_not_counted(self) -> None:
        report = self.report(f"--slice 10s -e {copies('branches', 12)} true")
        missed = [e for e in report["events"] if e["count"] is None]
        self.assertEqual(len(missed), 9)
        for e in missed:
            self.assertEqual((e["status"], e["coverage"]), ("not counted", 0))
            self.assertIn("never had a turn", e["why"])

    def test_threads_intervals_cpus_and_repeats_are_estimated(self) -> None:
        base = f"--slice 1 -e {SIX}"
        work = "workload spawn 4000000 loop 2000000 join"
        events = self.report(f"{base} --per-thread {work}")["events"]
        self.assertEqual(len(events), 12)
        for first, total in (0, BRANCHES // 2), (6, BRANCHES):
            self.assertAlmostEqual(
                events[first]["raw"] + events[first + 5]["raw"], total,
                delta=100_000)

        seen = sum(e.get("raw", e["count"] or 0)
                   for report in self.reports(f"{base} -I 10 {LOOP}")
                   for e in report["events"][2:4])
        self.assertAlmostEqual(seen, BRANCHES, delta=100_000)

        for options in "-r 3", "-a --per-cpu":
            for e in self.report(f"{base} {options} {LOOP}")["events"]:
                self.assertEqual(e["status"], "estimated")
                self.assertTrue(e["low"] <= e["count"] < e["high"], e)

    def test_braces_keep_events_in_one_set(self) -> None:
        three = copies("branches", 3)
        events = self.report(
            f"-e {{{three}}}:u,{{branches:k,branches}}:u true")["events"]
        self.assertEqual([e.get("set") for e in events], [0, 0, 0, 1, 1])
        self.assertEqual([e["mode"] for e in events[3:]], ["kernel", "user"])
        self.refused(f"-e {{{SIX}}}", "'branches:u' even on a free PMU")
        self.refused("-M {cache}", "even on a free PMU")

    def test_events_tied_to_one_counter(self) -> None:
        tied, three = "INST_RETIRED.PREC_DIST:u", copies("branches:u", 3)
        for events in f"{tied},{three}", f"{three},{tied}":
            self.stat(f"--strict -e {events} true")
        report = self.report(f"--slice 1 -e {tied},{tied} {LOOP}")
        self.assertEqual([e["status"] for e in report["events"]],
                         ["estimated"] * 2)
        self.refused(f"--no-multiplex -e {tied},{tied}", f"'{tied}'")

    def test_bad_input_runs_nothing(self) -> None:
        self.refused("-e branch-mises", "'branch-mises'", "branch-misses")
        self.refused("-M icp", "'icp'", "ipc")
        self.refused("-e {cycles,branches", "brace")
        self.refused("--slice 10us", "--slice '10us'", "250us")
        self.refused("--slice 1 --rerun", "leave out --slice")
        self.refused("-e energy-pkg:u", "write energy-pkg")
        self.refused(f"-e {copies('branches', 121)}", "120 events")


class Rerun(StatCase):
    def test_each_set_has_a_run_and_is_exact(self) -> None:
        report = self.report(
            f"--rerun --strict -r 2 -e instructions:u,{SIX},faults"
            " workload loop 2000000 ready")
        self.assertEqual(self.out, "ready\n" * 4)
        self.assertEqual((report["sets"], report["runs"]), (2, 2))
        self.exact(report["events"][0], 2_000_000)
        for event in report["events"][1:7]:
            self.exact(event, 1_000_000)

    def test_runs_that_end_differently_are_noted(self) -> None:
        report = self.report(
            f"--rerun -e {SIX} sh -c 'mkdir /tmp/once 2>&1'", 1)
        self.assertIn("run 2 ended with status 1 but the first with 0",
                      " ".join(report["notes"]))

    def test_threads_and_intervals_have_their_own_runs_events(self) -> None:
        work = f"--rerun --strict -e {SIX} workload loop 2000000"
        events = self.report(f"--per-thread {work}")["events"]
        self.assertEqual(len({(e["tid"], e["set"]) for e in events}), 2)
        self.assertEqual(len(events), 6)
        self.assertEqual(
            [len(r["events"]) for r in self.reports(f"-I 1m {work}")], [3, 3])

    def test_a_sum_is_added_up_over_runs(self) -> None:
        # The outer command leaves the inner two counters.
        outer = "pmcdev stat -o /dev/null -e branches,branches"
        report = self.report("--rerun -e flops:u known flops 100000", 0, outer)
        self.assertGreater(report["sets"], 1)
        self.exact(report["events"][0], 800_000, 100)


class Metrics(StatCase):
    def test_the_default_has_exact_metrics(self) -> None:
        report = self.report("--strict workload loop 2000000")
        counts = {e["event"]: e["count"] for e in report["events"]}
        values = {m["metric"]: m["value"] for m in report["metrics"]}
        self.assertEqual(report["sets"], 1)
        self.assertGreaterEqual(len(values), 2)
        self.assertAlmostEqual(values["ipc"],
                               counts["instructions"] / counts["cycles"])

    def test_a_rotating_ratio_is_over_one_time(self) -> None:
        report = self.report(
            f"--slice 1 -e instructions:u,{SIX}"
            " -M ipc:u,branch-mpki:u,topdown known branch 2000000")
        ipc, mpki, *topdown = report["metrics"]
        whole = self.report("-M branch-mpki:u known branch 2000000")
        self.assertEqual((ipc["status"], ipc["coverage"]), ("exact", 1))
        self.assertEqual(mpki["status"], "estimated")
        self.assertLess(mpki["coverage"], 0.9)
        self.assertAlmostEqual(mpki["value"] / whole["metrics"][0]["value"],
                               1, delta=0.05)
        self.assertEqual([m["unit"] for m in topdown], ["%"] * 4)

    def test_a_ratio_over_zero_is_absent(self) -> None:
        # kthreadd runs nothing in user mode.
        options = "-M ipc:u -t 2 -i true"
        [ipc] = self.report(options)["metrics"]
        self.assertEqual((ipc["value"], ipc["status"]), (None, "exact"))
        [row] = self.rows(options)
        self.assertEqual((row["event"], row["value"]), ("ipc:u", ""))
        self.assertRegex(self.stat(options), r" -  ipc:u .*over zero")


class Absent(StatCase):
    def test_it_says_why_and_the_rest_are_counted(self) -> None:
        options = "-e instructions:u,stalled-cycles-backend,memory-reads true"
        counted, *absent = self.report(options)["events"]
        self.exact(counted, 1)
        text = self.stat(f"--strict {options}", 125)
        for e in absent:
            self.assertEqual((e["count"], e["status"]), (None, "not counted"))
            self.assertIn(f"({e['why']})", text)
            self.refused(f"-e {e['event']}", e["why"])


class Questions(StatCase):
    def test_l1d_misses_of_every_thread_in_the_first_second(self) -> None:
        # Fetching the program from the host could take up the second.
        folder = self.enterContext(tempfile.TemporaryDirectory())
        workload = shutil.copy(shutil.which("workload"), folder)
        self.stat(f"{workload} spawn 2 join")
        seconds = 10 if DEBUG_KERNEL else 1
        events = self.report(
            f"--per-thread --duration {seconds}s"
            f" -e L1-dcache-load-misses,instructions:u {workload}"
            " spawn 1000000 spawn 2000000 spawn 3000000 loop 500000"
            f" nap {220 * seconds} loop 1000000 join")["events"]
        self.assertEqual(len({e["tid"] for e in events}), 4)
        for n, loop in enumerate([500_000, 1_000_000, 2_000_000, 3_000_000]):
            self.exact(events[2 * n], 1, seconds * STARTUP)
            self.exact(events[2 * n + 1], loop)

    def test_llc_misses_of_more_programs_than_counters(self) -> None:
        report = self.report(
            "--per-process -e LLC-misses:u,instructions:u sh -c"
            " 'for n in 1 2 3 4 5 6 7 8; do known read 2M $n & done; wait'")
        events = [e for e in report["events"] if e["comm"] == "known"]
        self.assertEqual(len(events), 16)
        lines = (2 << 20) // 64
        for n in range(1, 9):
            misses, instructions = events[2 * n - 2:2 * n]
            self.exact(misses, n * lines * 9 // 10, 3 * lines)
            self.exact(instructions, n * lines, 2_000_000)


class Aslr(StatCase):
    def test_no_aslr_fixes_addresses_and_is_recorded(self) -> None:
        def stacks(options: str, random: bool) -> int:
            report = self.report(f"-r 2 {options} grep stack /proc/self/maps")
            self.assertIs(report["aslr"], random)
            return len(set(self.out.splitlines()))

        self.assertEqual(stacks("", True), 2)
        self.assertEqual(stacks("--no-aslr", False), 1)


tap.main()
