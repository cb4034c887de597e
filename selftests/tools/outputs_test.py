# SPDX-License-Identifier: GPL-2.0
"""What the commands, /proc and the library print while they count.

Only what varies is masked; see lib/transcripts.py. The program 'bare' has the
same counts in every run, so those are not. Nothing here counts an event of the
caches, which would slow the rest of the boot.

Everyday: skylake
"""

import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import tap
from transcripts import (GROUPED, NUMBER, PLAIN, REAL, STORED, Case, column,
                         fields, number, read, repeats, swap, until)

READ, PPOLL = "0 0x0", "271"  # a read of standard input, and ppoll
RATIO = r"\d+\.\d\d", "N"
CGROUPS = "/sys/fs/cgroup"
TWO = "-e instructions:u,cycles:u"
NOBODY = "setpriv --reuid=65534 --regid=65534 --groups=pmc"
WATCHDOG = Path("/proc/sys/kernel/nmi_watchdog")
# Regions and doctor wait only so long, and blame a stall on such causes.
STALLED = "real-time thread (?:kept|occupies|in the way)|timed-out|cpu-busy"

VERSION = swap(r'(^version\t|version="|^(?:pmcdev|module) +|"(?:pmcdev|module)'
               r'":"|module +|"detail":")\d+\.\d+\.\d+', r"\1VERSION")
IDS = fields("pid tid id target_pid cgroup_id")
TIMES = fields("time_ns elapsed_ns start_us first_ns last_ns max_time_ns "
               "exclusive_time_ns min_time_ns mean_time_ns stddev_time_ns "
               "run_time_ns unix_time elapsed_stddev_ns")
COUNTS = fields("count raw low high slices min max stddev exclusive")
VALUES = fields("value coverage", REAL)
IN_WORDS = number(r"\b(?:lease|watch|pid|tid|[Pp]rocess|Thread) ")

# For stat: when the counts are the same in every run, and when they are not.
STEADY = [IDS, TIMES, IN_WORDS, number("^At "),
          column("^", " s ", PLAIN),
          swap(r"\+-[ \d]{3,}\.\d\d%(?=  elapsed)", "+-  N.NN%")]
VARYING = [*STEADY, COUNTS, VALUES, column("^", "(?: ms| J| %)?  "),
           swap(r"\+-[ \d]{3,}\.\d\d%", "+-  N.NN%"), number("  # "),
           number("estimated, "), number("interval ", form=GROUPED),
           number("N to ", form=GROUPED)]


class Live(Case):
    def setUp(self):
        super().setUp()
        self.install("bare")
        until(lambda: "owned 0" in read("/proc/pmc"))
        # As at boot. An earlier program may have loaded the module again.
        shutil.chown("/dev/pmc", group="pmc")
        os.chmod("/dev/pmc", 0o660)
        if read(WATCHDOG) == "0\n":
            WATCHDOG.write_text("1")
            self.addCleanup(WATCHDOG.write_text, "0")

    def blocked(self, line="bare"):
        return self.start(line).sleeps_in(READ)

    def watch(self, options=""):
        return self.start(f"pmcdev watch {options}".strip()).says("this ends")

    def stop(self, job, *masks):
        job.process.send_signal(signal.SIGTERM)
        self.finish(job, *masks)

    def leases(self, count):
        """Waits for so many, and gives their ids."""
        until(lambda: f"\nleases {count}\n" in read("/proc/pmc"))
        return re.findall(r"^lease (\d+)", read("/proc/pmc"), re.M)

    def mount_cgroups(self):
        if not os.path.exists(f"{CGROUPS}/cgroup.procs"):
            subprocess.check_call(["mount", "-t", "cgroup2", "none", CGROUPS])
            self.addCleanup(subprocess.check_call, ["umount", CGROUPS])

    def test_stat(self):
        self.install("workload", "sh", "setpriv")
        stat = "pmcdev stat"
        self.pin_formats(stat, "workload", *VARYING)
        self.pin_formats(stat, f"{TWO},branches:u bare", *STEADY)
        self.pin_formats(stat, f"-r 2 {TWO} -M ipc:u bare", *STEADY)
        self.pin_formats(stat, "-e instructions:u,stalled-cycles-backend,"
                         "memory-reads -M smt-contention --strict bare",
                         *STEADY)
        self.pin_formats(stat, "-e instructions:u,energy-pkg bare", *VARYING)
        self.pin(f"PMI_RANK=3 SLURM_JOB_ID=77 {stat} -j -o - --no-aslr {TWO} "
                 "sh -c 'exit 3'", *VARYING)
        self.pin(f"{stat} {TWO} sh -c 'kill $$'", *VARYING)
        self.pin_each(stat, ["absent", "./bin"])
        self.pin(f"{NOBODY} {stat} -e instructions bare", *STEADY)
        self.pin(f"{NOBODY} {stat} -a bare")
        for _ in range(2):
            self.pin(f"{stat} -x, -o out --append {TWO} bare")
        self.pin_file("out", *STEADY)
        self.check()

    def test_stat_rows(self):
        self.install("workload")
        stat = "pmcdev stat -e instructions:u"
        self.pin_formats(stat, "-M ipc:u --per-thread bare", *STEADY)
        self.pin_formats(stat, "--per-thread workload name '=a\"b' "
                         "spawn 1000 join", *VARYING)
        self.pin_formats(stat, "--per-process workload fork 1000", *VARYING)
        self.pin_formats(stat, "-a --per-cpu bare", *VARYING)
        bare = self.blocked()
        self.pin_each(f"{stat} --duration 1", ["-p $PID", "-t $PID -j"],
                      *STEADY, PID=bare.pid)
        for option, mark, report in (("", "elapsed", r"\nAt .*\n.*\n.*\n"),
                                     (" -j", "elapsed", r".+\n"),
                                     (" -x,", "exact", r".+\n")):
            job = self.start(f"{stat}{option} -I 50ms bare").says(mark, 2)
            self.finish(job, *VARYING, repeats(report))
        self.check()

    def test_stat_sets(self):
        self.install("workload")
        shutil.copy(STORED / "settings/team.metrics", self.dir)
        stat = "PMC_METRICS_FILE=team.metrics pmcdev stat"
        events = ("-e instructions:u,{branches:u,branches:u,branches:u},"
                  "{branches:u,branches:u} -M branch-share:u")
        # After a stall, a set may have had under two turns or nearly all time.
        self.pin_formats(stat, f"{events} --slice 1ms workload loop 20000000",
                         fields("value", NUMBER), fields("low high", REAL),
                         *VARYING, again_if=r'not counted|too few turns|'
                         r'"low":null|\.\d{4}%|,\d+,,,[01],,[01],,\r')
        self.pin_formats(stat, f"{events} --rerun bare", *STEADY)
        self.pin(f"{stat} {events} --no-multiplex bare")
        self.check()

    def test_stat_regions(self):
        self.install("regions")
        # The table's columns are as wide as their numbers.
        table = [swap(r"(?<=\S)  +|(?<=^  ) +", "  "),
                 number(r"^  (?:\w+:u|time|elapsed)  ", form=GROUPED)]
        self.pin_formats(
            "pmcdev stat", f"--regions {TWO} -M ipc:u regions loops",
            *table, IDS, TIMES, COUNTS, VALUES, IN_WORDS,
            fields("max_call mean sum"),
            swap(r'"id":"[0-9a-f]{16}"', '"id":"DIGEST"'),
            swap(r'"periods":[^"]*', lambda at: re.sub(r"\d+", "N", at[0])),
            again_if=STALLED)
        self.pin("pmcdev stat --regions --strict bare")
        self.check()

    def test_library(self):
        self.install("regions", "endings", "instrumented", "intervals")
        masks = [IDS, TIMES, COUNTS, VALUES, fields("mean address")]
        for form in "json", "csv":
            settings = f"PMC_OUTPUT=stderr PMC_FORMAT={form} PMC_EVENTS="
            for rest in (
                    "instructions:u,cycles:u PMC_METRICS=ipc:u PMI_RANK=3 "
                    "SLURM_JOB_ID=77 regions loops",
                    "instructions:u,cycles:u PMC_METRICS=ipc:u intervals",
                    "instructions:u regions misuse",
                    "instructions:u,stalled-cycles-backend "
                    "PMC_METRICS=smt-contention,ipc:u endings with_counter",
                    "instructions:u regions awkward",
                    "instructions:u regions left_open",
                    "cycels regions loops",
                    "instructions:u instrumented"):
                self.pin(settings + rest, *masks, again_if=STALLED)
        self.check()

    def test_record(self):
        record = "pmcdev record -e instructions:u -c 300000"
        self.pin(f"{record} bare")
        self.pin_formats("pmcdev report", "")
        self.pin(f"{record} -e branches:u -g -o chains bare")
        self.pin("pmcdev report --folded chains")
        self.pin_each(record, ["-q bare", "absent", "-D 1h --strict bare"])
        self.check()

    def test_export(self):
        self.mount_cgroups()
        masks = [VERSION, number(r"127\.0\.0\.1:"),
                 number(r"^\w+_(?:seconds|joules)_total\S* ", form=NUMBER),
                 number(r"^\w+_user_total{.*} "),
                 swap(r'^.*cgroup="/[^"].*\n', ""),
                 swap(r'pid="\d+",comm=".*",serial="\d+"',
                      'pid="N",comm="NAME",serial="N"')]
        self.pin("pmcdev export -o page --timeout 1 -e instructions:u "
                 "--per-cgroup --processes 1", *masks)
        self.pin_file("page", *masks)
        job = self.start("pmcdev export --listen 127.0.0.1:0 -e "
                         "instructions:u,energy-pkg")
        port = re.search(r":(\d+)/metrics", job.says("/metrics").written()[1])
        for request in "GET /metrics", "GET /other", "POST /metrics":
            with socket.socket() as client:
                client.connect(("127.0.0.1", int(port[1])))
                client.sendall(f"{request} HTTP/1.0\r\n\r\n".encode())
                answer = client.makefile("rb").read().decode()
            self.note(request)
            self.add("f", answer, [*masks, number("Content-Length: "),
                                   swap(r"^Date: .* GMT", "Date: DATE")])
        self.stop(job, *masks)
        self.pin("pmcdev export -o page -e stalled-cycles-backend")
        self.check()

    def top(self, options, *masks):
        """One interval, which has all of bare's loop. A signal ends it."""
        bare = self.blocked()
        top = self.start(f"pmcdev top -I 1h {options}").sleeps_in(PPOLL)
        bare.end()
        self.stop(top, IDS, TIMES, IN_WORDS, number("^", " s: "),
                  number("ran in "),
                  swap(r"\d+ process(?:es)? ran", "N process(es) ran"),
                  swap(r"\d+ cgroups? ran", "N cgroup(s) ran"),
                  *masks)

    def test_top(self):
        def counts(pattern):
            """Masks the counts and ratios in what matches."""
            cells = column("", " ", RATIO), column("", " ")
            return swap(pattern, lambda at: COUNTS(cells[1](cells[0](at[0]))))

        # Which other processes run meanwhile is a matter of chance.
        bare_only = [
            swap(r"^ +\d+ .* exact +(?!bare$|\(total\)$)\S.*\n", ""),
            swap(r'{[^{}]*"comm":"(?!bare")[^"]*"},?', ""),
            swap(r"},\]", "}]"),
            swap(r"^.*,exact,N,(?!bare,).*\n", ""),
            swap(r"^[ \d]{6}\d ", "      N "),
            counts(r'^.*\(total\)$|"totals":.*')]
        for option in "-b", "-j", "-x,":
            self.top(f"{option} {TWO}", *bare_only)
        self.mount_cgroups()
        for option in "-b", "-j", "-x,":
            self.top(f"{option} {TWO} --per-cgroup --rows 1",
                     counts("^ .*"), COUNTS)
        self.watch()
        self.top("-s ipc", *bare_only, counts(r"[ \d,]{16} +[\d.]+ +[\d.]+ "
                                              r"(?=exact +bare$)"))
        self.check()

    def test_watch(self):
        self.install("setpriv")
        self.pin_each("pmcdev watch --timeout 1", [
            "", "-e instructions", "-e instructions --publish -C 0",
            "-e stalled-cycles-backend"], IN_WORDS)
        self.pin(f"{NOBODY} pmcdev watch --timeout 1")
        self.stop(self.watch(), IN_WORDS)
        self.check()

    def test_monitor(self):
        masks = [IDS, TIMES, IN_WORDS,
                 swap(r"^\d\d:\d\d:\d\d\.\d{3} ", "HH:MM:SS.NNN ")]
        jobs = [self.start(f"pmcdev monitor {options}").says("listening")
                for options in ("-n 5", "-n 5 -j", "-n 1 --exits")]
        self.pin(f"pmcdev stat -o out {TWO} bare")
        self.leases(0)
        self.watch("-C 0 -e instructions:u")
        self.pin("pmcdev revoke $LEASE", LEASE=self.leases(1)[0])
        for job in jobs:
            self.finish(job, *masks)
        self.check()

    def test_info(self):
        self.install("setpriv")
        # The target's column is 16 wide.
        masks = [IDS, number('"all tasks","target_pid":N,"members":'),
                 swap(r"^[ \d]{4,}\d  [ \d]{6}\d  ", "    N        N  "),
                 swap(r"(process|thread) \d+(\+?) +", lambda at:
                      f"{at[1]} N{at[2]}".ljust(len(at[0])))]
        self.pin_each("pmcdev info", ["", "-j"])
        self.pin_each(f"{NOBODY} pmcdev info", ["", "-j"])
        for options in TWO, "-a -e branches:u":
            self.start(f"pmcdev stat {options} bare").sleeps_in(PPOLL)
        self.watch("-e branches:u")
        self.pin_each("pmcdev info", ["", "-j"], *masks)
        self.check()

    def test_revoke(self):
        self.install("setpriv")
        watch = self.watch("-e branches:u")
        bare = self.blocked()
        stats = [self.start(f"pmcdev stat{option} -e branches:u -p $PID",
                            PID=bare.pid).sleeps_in(PPOLL)
                 for option in ("", " -j", " -x,")]
        ids = dict(zip("ABCD", self.leases(4)))
        self.pin(f"{NOBODY} pmcdev revoke $A", IN_WORDS, **ids)
        self.pin("pmcdev revoke $A $B $C $D", **ids)
        self.pin("pmcdev revoke 99999999999")
        for job in watch, *stats:
            self.finish(job, *STEADY)
        self.check()

    def test_proc(self):
        self.install("workload", "taskset")
        ids = number(r"^lease |pid=|@")
        self.pin_file("/proc/pmc")
        job = self.blocked("taskset -c 1 workload wait ready wait")
        path = f"/proc/{job.pid}/pmc"
        self.pin_file("/proc/$PID/pmc", path=path)
        self.watch("-C 0 -e instructions:u")
        self.start(f"pmcdev stat {TWO} -p $PID", PID=job.pid).sleeps_in(PPOLL)
        self.pin_file("/proc/pmc", ids)
        self.pin_file("/proc/$PID/pmc", ids, path=path)
        self.note("workload runs a little")
        job.process.stdin.write(b"x")
        job.says("ready").sleeps_in(READ)
        counts = number(r"(?:@N|^cycles:u) ")
        self.pin_file("/proc/$PID/pmc", ids, counts, path=path)
        self.pin_file("/proc/$PID/task/$PID/pmc", ids, counts,
                      path=f"/proc/{job.pid}/task/{job.pid}/pmc")
        self.check()

    def test_doctor(self):
        facts = "kernel|system|firmware|microcode|boot|settings|lockdown"
        masks = [VERSION, IN_WORDS, swap(r"source [0-9A-F]+", "source HEX"),
                 swap(rf'^((?:{facts})  +).+', r"\1TEXT"),
                 swap(rf'("(?:{facts})":)"[^"]+"', r'\1"TEXT"'),
                 number("CPU "), number("each of "),
                 fields("cpu skid moves switches"),
                 # A read that is interrupted starts again.
                 number('"check":"reads".*?"most":'),
                 number("skid of at most ", form=GROUPED)]
        self.pin_each("pmcdev doctor", ["", "-j"], *masks, again_if=STALLED)
        self.start("pmcdev stat -a --whole-pmu bare").sleeps_in(PPOLL)
        self.pin_each("pmcdev doctor", ["", "-j"], *masks)
        self.check()

    def test_rabbit(self):
        self.install("sh")
        summary = [VERSION, swap(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "DATE"),
                   swap(r"^kernel\t.+", r"kernel\tRELEASE"),
                   number("^Samples:  1 in "), number(" s; "),
                   swap(r"[ \d]{5}\.\d\d [ kMG](?=  user)", "    N.NN ?")]
        rabbit = f"rabbit -sample 0 {TWO}"
        self.note("gnuplot, which is slow to start, is not in PATH")
        self.pin(f"{rabbit} -command-only -output run bare", *summary)
        for name in "run.txt", "samples.csv", "summary.txt":
            self.pin_file(f"run/{name}", *summary, fields("time_ns cpu_ns"))
        self.pin(f"{rabbit} -output run bare")
        self.pin(f"{rabbit} sh -c 'exit 3'", *summary,
                 column(r"^(?:instructions|cycles):u"),
                 column(r"^ipc:u", form=PLAIN))
        self.pin(f"{rabbit} absent")
        self.check()


tap.main()
