# SPDX-License-Identifier: GPL-2.0
"""-G and --for-each-cgroup, in stat, record and rabbit.

Everyday: skylake
Matrix: zen2@6.1 skylake@6.12-rt skylake@latest
"""

import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import tap
from stat_json import STARTUP, StatCase

ROOT = Path("/sys/fs/cgroup")
ONE = "pmc-test-one"
N = 1_000_000
COUNT = "-e instructions:u"


def within(cgroup, instructions):
    return (f"(echo 0 >{ROOT}/{cgroup}/cgroup.procs;"
            f" workload loop {instructions})")


class Cgroups(StatCase):
    def setUp(self):
        os.sched_setaffinity(0, {0})
        self.make(ONE)
        self.addCleanup(self.remove)

    def make(self, *paths):
        for path in paths:
            (ROOT / path).mkdir(parents=True, exist_ok=True)

    def remove(self):
        for top in ROOT.glob("pmc-test-*"):
            for directory, _, _ in os.walk(top, topdown=False):
                os.rmdir(directory)

    def test_a_count_is_the_oracles_while_tasks_come_go_and_move(self):
        counts = []
        for step in N, 2 * N:
            [entry] = self.report(
                f"--strict --no-aslr -G {ONE} {COUNT} lodger {step}")["events"]
            self.assertEqual(entry["cgroup"], f"/{ONE}")
            counts.append(entry["count"])
            # The rest is between each of the oracle's readings and its move.
            print(f"# {entry['count']:,} counted, {int(self.out):,} true")
            self.assertAlmostEqual(entry["count"], int(self.out), delta=500)
        self.assertEqual(counts[1] - counts[0], 8 * N)

    def test_intervals_and_tasks_add_up_to_the_same(self):
        *intervals, whole = self.reports(
            f"--strict -G {ONE} {COUNT} -I 5 --summary --per-process"
            f" lodger {N}")
        total = whole["totals"][0]
        self.exact(total, 8 * N, 20_000)
        self.assertEqual(sum(r["totals"][0]["count"] for r in intervals),
                         total["count"])
        self.assertEqual(sorted(e["count"] // N for e in whole["events"]),
                         [1, 1, 1, 1, 4])

    def test_each_cgroup_has_those_below_it_and_the_total_none_twice(self):
        self.make(f"{ONE}/a/x", f"{ONE}/b", f"{ONE}/idle")
        work = f"{within(f'{ONE}/a/x', 10 * N)}; {within(f'{ONE}/b', 20 * N)}"
        report = self.report(
            f"--strict --for-each-cgroup '{ONE}/[a-z]*$,{ONE}' "
            f"{COUNT},major-faults,syscalls:sys_enter_execve sh -c '{work}'")
        rows = {(e["cgroup"].removeprefix(f"/{ONE}"), e["event"]): e
                for e in report["events"]}
        for path, work, execs in (("/a", 10, 1), ("/b", 20, 1),
                                  ("/idle", 0, 0), ("", 30, 2)):
            self.exact(rows[path, "instructions:u"], work * N,
                       execs * STARTUP)
            self.exact(rows[path, "syscalls:sys_enter_execve"], execs, 0)
        self.assertEqual([e["count"] for e in report["totals"]],
                         [e["count"] for e in report["events"][-3:]])

    def test_perfs_list_of_one_cgroup_for_each_event(self):
        self.make("pmc-test-two")
        rows = self.rows(f"-a -e cycles,cycles -G {ONE},pmc-test-two true")
        self.assertEqual([(r["cgroup"], r["event"]) for r in rows],
                         [(f"/{ONE}", "cycles"), ("/pmc-test-two", "cycles")])

    def test_a_path_or_a_units_name(self):
        own = f"{ONE}/user@7.service"
        self.make(f"{ONE}/web.service", f"{own}/web.service",
                  f"{own}/x/db.service", f"{own}/y/db.service")
        for name in ("web", "web.service", f"/{ONE}//web.service/",
                     f"{ROOT}/{ONE}/web.service"):
            self.assertIn(f"Counts for cgroup /{ONE}/web.service",
                          self.stat(f"-G {name} {COUNT} true"))
        self.refused("-G db", "could be", "x/db.service", "y/db.service")
        self.refused("-G ../..", "no cgroup or running unit")
        self.refused("--for-each-cgroup 'none.*'", "no cgroup's path")
        self.refused(f"-G {ONE} -p 1", "more than one kind of target")
        self.refused(f"-G {ONE} -A", "not by CPU")

    def test_a_restart_under_the_same_name_is_not_taken_for_rest(self):
        report = self.report(
            f"-G {ONE} {COUNT} sh -c 'cd {ROOT}; rmdir {ONE}; mkdir {ONE}'")
        self.assertEqual(report["events"][0]["status"], "incomplete")
        self.assertIn("made again", report["notes"][0])

    def run_in_scratch(self, line):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        done = subprocess.run(shlex.split(line), cwd=scratch, text=True,
                              capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return scratch, done.stderr

    def test_record_samples_only_what_runs_inside(self):
        period = N // 10
        scratch, _ = self.run_in_scratch(
            f"pmcdev record -N --strict -G {ONE} {COUNT} -c {period}"
            f" lodger {N}")
        report = json.loads(subprocess.check_output(
            ["pmcdev", "report", "-j", "-s", "comm"], cwd=scratch))
        [event] = report["events"]
        self.assertAlmostEqual(event["count"], 8 * N, delta=20_000)
        # A period that spans a move goes to the side where it ends.
        self.assertAlmostEqual(event["samples"], 8 * N // period, delta=4)
        self.assertEqual([row["comm"] for row in event["rows"]], ["lodger"])

    def test_rabbit_follows_a_cgroup(self):
        _, summary = self.run_in_scratch(
            f"rabbit -strict -G {ONE} {COUNT} lodger {N}")
        self.assertIn(f"the tasks in cgroup /{ONE}", summary)
        self.assertRegex(summary, r"instructions:u .*8,0[01]\d,\d\d\d ")

    def test_what_ran_on_other_cpus_is_left_out(self):
        command = f"-e instructions:u,faults sh -c '{within(ONE, N)}'"
        here, faults = self.report(f"-G {ONE} -C 0 {command}")["events"]
        self.exact(here, N, 2 * STARTUP)
        self.exact(faults, 1, 1000)
        text = self.stat(f"-G {ONE} -C 1 {command}")
        self.assertRegex(text, "not counted +instructions:u.*not chosen")
        self.assertRegex(text, "not counted +faults.*leave out -C")


subprocess.run(["mount", "-t", "tracefs", "none", "/sys/kernel/tracing"],
               capture_output=True)
# Until some controller is enabled, as systemd would, cgroups lack perf's.
(ROOT / "cgroup.subtree_control").write_text("+pids")
tap.main()
