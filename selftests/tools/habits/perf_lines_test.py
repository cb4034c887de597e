# SPDX-License-Identifier: GPL-2.0
"""Lines that perf stat's users type, with pmcdev in perf's place.

Everyday: zen4
Matrix: zen4 skylake alderlake
"""

import json
import os
import re
import subprocess
from pathlib import Path

import tap
from habits import APP, N, Case, run
from stat_json import STARTUP

CPU = os.environ["RIG_CPU"]
PMUS = Path("/sys/bus/event_source/devices")
# Three writes to descriptor 1, and two to 3.
WRITES = "sh -c 'exec 3>&1; echo; echo; echo; echo >&3; echo >&3'"


def by_name(report):
    return {entry["event"]: entry for entry in report["events"]}


class Events(Case):
    def test_a_script_written_for_perf_gets_perfs_counts(self):
        events = ("-e cpu-clock,duration_time,minor-faults,"
                  "'{cycles,instructions}:W'")
        report = self.report(f"--strict {events} {APP}")
        ours = by_name(report)
        self.assertEqual(list(ours), ["cpu-clock", "duration_time",
                                      "minor-faults", "cycles",
                                      "instructions"])
        self.assertEqual(ours["duration_time"]["count"], report["elapsed_ns"])
        self.assertTrue(0 < ours["cpu-clock"]["count"] < report["elapsed_ns"])
        self.assertGreater(ours["instructions"]["count"], N)
        perfs = run(f"perf stat -x, -e minor-faults {APP}")
        self.assertAlmostEqual(ours["minor-faults"]["count"],
                               int(perfs.split(",")[0]), delta=10)

    def test_a_weak_group_is_parted_only_if_it_must_be(self):
        many = ",".join(["branches:u"] * 9)
        self.refused(f"-e '{{{many}}}'", "count fewer")
        self.assertGreater(self.report(f"-e '{{{many}}}:W' {APP}")["sets"], 1)
        first, second, *_ = self.report(
            f"-e '{{branches,branch-misses}}:uW,{many}' {APP}")["events"]
        self.assertEqual((first["event"], first["set"]),
                         ("branches:u", second["set"]))

    def test_a_pinned_event_takes_no_turns(self):
        many = ",".join(["branch-misses:u"] * 9)
        *others, leader, member = self.report(
            f"-e {many},'{{instructions:uD,branches:u}}' {APP}")["events"]
        self.exact(leader, N)
        self.exact(member, N // 2)
        self.assertTrue(all(entry["status"] != "exact" for entry in others))

    def test_modifiers(self):
        report = self.report(
            f"--strict -e cycles:P,instructions:upp,branches:uH,faults:u,"
            f"duration_time:b {APP}")
        self.assertEqual(
            [(e["event"], e["mode"]) for e in report["events"]],
            [("cycles:P", "both"), ("instructions:upp", "user"),
             ("branches:uH", "user"), ("faults:u", "user"),
             ("duration_time:b", "both")])
        for letter in "GehR":
            self.refused(f"-e cycles:{letter}", f"modifier {letter}")
        self.refused("-e msr/tsc/u", "by mode")
        run("pmcdev record --dry-run -e cycles:P")
        self.assertIn(":P", run("pmcdev record -e cycles:pp true", 125))
        self.assertIn("perf record",
                      run("pmcdev record -e cpu-clock true", 125))

    def test_all_user_and_all_kernel(self):
        events = f"-e instructions,branches:u,minor-faults {APP}"
        for mode in "user", "kernel":
            report = self.report(f"--all-{mode} {events}")
            self.assertEqual([e["mode"] for e in report["events"]],
                             [mode, "user", mode])
            if mode == "user":
                self.exact(report["events"][0], N)

    def test_tracepoints(self):
        write = "syscalls:sys_enter_write"
        events = self.report(
            f"-e {write},instructions -e 'syscalls:sys_e[x]it_writ?'"
            f" -e syscalls:sys_enter_dup2 --filter 'oldfd == 3' {WRITES}"
        )["events"]
        self.assertEqual([(e["event"], e["count"]) for e in events[::2]],
                         [(write, 5), ("syscalls:sys_exit_write", 5)])
        self.assertEqual(events[3]["count"], 2)
        self.refused(f"-e {write}_not", "list -k tracepoint")
        self.refused(f"-e {write} --filter 'no == 1'", "the filter")
        self.assertEqual(run("pmcdev list --no-desc 'syscalls:*r_write'"),
                         f"{write}\n")

    def test_the_kernels_events_take_no_lease(self):
        """The times are also of the work before exec, so the loop is long."""
        events = self.report(
            "-e cpu-clock,user_time,system_time,msr/tsc/"
            " sh -c 'pmcdev info -j; workload loop 400000000'")["events"]
        self.assertEqual(json.loads(self.out)["leases"], [])
        clock, user, system, _ = (entry["count"] for entry in events)
        self.assertAlmostEqual((user + system) / clock, 1, delta=0.5)

    def test_other_pmus_count_where_the_machine_has_them(self):
        for name in ("power/energy-pkg/", "msr/tsc/", "msr/aperf/",
                     "uncore_imc/cas_count_read/"):
            pmu, event, _ = name.split("/")
            entry = self.report(f"-a -e {name},cycles {APP}")["events"]
            [entry] = (e for e in entry if e["event"] == name)
            with self.subTest(name):
                if (PMUS / pmu / "events" / event).exists():
                    self.assertEqual(entry["status"], "exact")
                    self.assertGreater(entry["count"], 0)
                else:
                    self.assertIn("pmcdev list", entry["why"])

    if CPU == "zen4":
        def test_spelt_out_they_count_as_our_own_names_do(self):
            events = by_name(self.report(
                "-e power/energy-pkg/,energy-pkg,memory-reads,"
                "amd_umc/event=0x0a,rdwrmask=1,name=lines/ known read 2M 1"))
            self.assertEqual(events["power/energy-pkg/"]["unit"], "uJ")
            self.assertEqual(events["power/energy-pkg/"]["count"],
                             events["energy-pkg"]["count"])
            self.assertAlmostEqual(64 * events["lines"]["count"] /
                                   events["memory-reads"]["count"], 1, 1)


class Stat(Case):
    def test_detailed(self):
        names = [[row["event"] for row in self.rows(f"{option} true")]
                 for option in ("-d", "-dd -r 3", "-d -d -d")]
        self.assertEqual([len(listed) for listed in names], [12, 18, 20])
        self.assertIn("LLC-load-misses", names[0])
        self.assertIn("dTLB-load-misses", names[1])
        # The rest of a pair does not join the event that happens to come last.
        many = ",".join(["branches"] * 4)
        self.stat(f"-d -e L1-dcache-loads,'{{{many}}}' true")

    def test_rows_for_parts_of_the_machine(self):
        events = "-e instructions,cpu-clock"
        for option, fields in {
                "-A": ["cpu"], "--per-core": ["socket", "die", "core", "cpus"],
                "--per-cluster": ["cluster"], "--per-cache=L2": ["cache"],
                "--per-cache": ["cache"], "--per-die": ["socket", "die"],
                "--per-socket": ["socket"], "--per-node": ["node"]}.items():
            report = self.report(f"--strict -a {option} {events} true")
            rows = report["events"]
            with self.subTest(option):
                self.assertLessEqual(set(fields), set(rows[0]))
                self.assertEqual(sum(e.get("cpus", 1) for e in rows[::2]), 2)
                self.assertEqual(
                    [sum(e["count"] for e in rows[i::2]) for i in (0, 1)],
                    [e["count"] for e in report["totals"]])
        self.assertRegex(self.stat("-a --per-core -r 2 true"),
                         r"Socket 0, die 0, core 0 \(\d CPUs?\)\n")
        self.assertEqual(self.rows("-a --per-socket true")[0]["cpus"], "2")

    def test_intervals_are_counted_and_summed(self):
        self.stat("-j -o out -a -A -I 20 --interval-count 3 --summary"
                  " -e instructions,cpu-clock")
        *parts, whole = map(json.loads, Path("out").read_text().splitlines())
        self.assertEqual([r["ended"] for r in parts], [None, None, "window"])
        self.assertTrue(whole["summary"])
        for i, entry in enumerate(whole["events"]):
            self.assertEqual(entry["count"],
                             sum(r["events"][i]["count"] for r in parts))
        merged = json.loads(run("pmcdev merge -j out"))
        self.assertEqual(merged["events"][0]["count"],
                         whole["totals"][0]["count"])

    def test_metric_only(self):
        self.assertIn("l1d-miss-ratio", self.stat(f"--metric-only -d {APP}"))
        self.assertEqual([row["event"] for row in self.rows(
            f"--metric-only -e branches -M ipc {APP}")], ["ipc"])
        self.refused("--metric-only -e cycles", "add -M")

    def test_control(self):
        os.mkfifo("ctl")
        os.mkfifo("ack")
        Path("app").write_text(f"""
            tell() {{ echo $1 >ctl; head -c 5 ack; }}
            {APP}; tell enable; {APP}; tell ping; tell disable; {APP}
            sleep 0.5; tell enable; {APP}; tell disable; {APP}""")
        control = "-D -1 --control fifo:ctl,ack"
        report = self.report(
            f"{control} -e instructions:u,syscalls:sys_enter_clock_nanosleep"
            " sh app")
        self.assertEqual(self.out, "ack\n\0" * 5)
        self.exact(report["events"][0], 2 * N, 4 * STARTUP)
        self.exact(report["events"][1], 0, 0)
        self.assertRegex(run(f"pmcdev record -N {control} -e instructions:u"
                             " sh app"), r"counted [45],\d+,\d+ instructions")
        self.assertIn("never enabled", self.stat(f"{control} true"))
        self.refused("-D -1", "--control")
        self.refused("--control fifo:none", "mkfifo")

    def test_pre_post_and_table(self):
        text = self.stat(f"-r 2 --table -S -e instructions:u --pre '{APP}; "
                         "echo a' --post 'echo c' echo b")
        self.assertEqual(self.out.split(), list("abcabc"))
        self.assertRegex(text, r"\n +\d+,\d+ +\+-.*instructions:u")
        self.assertEqual(re.findall(r"run (\d)\n", text), ["1", "2"])
        self.refused("--pre false", "status 1")

    def test_endless_runs_are_each_reported(self):
        Path("app").write_text("echo >>n; [ $(wc -l <n) = 3 ] && kill $PPID")
        reports = self.reports("-r 0 -n sh -c '. ./app; true'")
        self.assertEqual(len({r["start_us"] for r in reports}), 3)

    def test_log_fd(self):
        self.assertEqual(self.stat("--log-fd 1 --json-output -n true"), "")
        self.assertEqual(list(by_name(json.loads(self.out))),
                         ["duration_time"])

    def test_a_list_goes_on_without_a_process_that_has_gone(self):
        gone = subprocess.Popen(["true"])
        gone.wait()
        pids = f"-p {gone.pid},{os.getpid()}"
        note = f"there is no process {gone.pid}, so it is left out"
        self.assertEqual(self.report(f"{pids} -e cycles true")["notes"],
                         [note])
        self.assertIn(note, run(f"pmcdev record -N {pids} true"))
        self.assertIn(note, run(f"pmcdev top {pids} -n 1 -I 10"))
        self.refused(f"-p {gone.pid}", str(gone.pid))


subprocess.run(["mount", "-t", "tracefs", "none", "/sys/kernel/tracing"],
               capture_output=True)
tap.main()
