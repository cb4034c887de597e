# SPDX-License-Identifier: GPL-2.0
"""Lines that users of perf record, its readers, top and list type.

Matrix: zen4 skylake alderlake
"""

import json
import re
import shlex
import subprocess
from pathlib import Path

import tap
from habits import APP, N, Case, run


class Others(Case):
    def test_record_and_its_readers(self):
        run(f"pmcdev record -F max -m 8M {APP}")
        run(f"pmcdev record --call-graph dwarf -m 300 -T -k mono {APP}")
        self.assertIn("main", run("pmcdev report --stdio --children"))
        self.assertIn("main", run("pmcdev report -n -g --percent-limit 0.5"))
        self.assertIn("libc", run("pmcdev report --dsos libc.so.6"))
        self.assertIn("main", run("pmcdev annotate main"))
        self.assertIn("cycles: from",
                      run("pmcdev diff perf.data.old perf.data"))
        self.assertIn("main", run("pmcdev script"))

    def test_report_by_task_and_time(self):
        run("pmcdev record -N -g -e instructions:u -c 100000"
            f" sh -c '{APP}; workload loop {3 * N}'")

        def rows(options):
            return json.loads(run(f"pmcdev report -j {options}")
                              )["events"][0]["rows"]

        late, early, *_ = rows("-s process")
        for options in f"--pid {early['pid']}", f"--tid {early['pid']}":
            self.assertEqual(rows(f"-s process {options}"), [early])
        [alone] = rows(f"-s process --pid {late['pid']} --percentage relative")
        self.assertEqual(alone["percent"], 100)
        start = re.search(r"\] +([\d.]+):",
                          run(f"pmcdev script --pid {late['pid']}"))[1]
        self.assertEqual(rows(f"-s process --time {start},")[0], late)
        self.assertEqual(rows("-C 5"), [])
        self.assertIn("\nworkload;main;",
                      run("pmcdev report --folded --max-stack 1"))
        self.assertRegex(
            run("pmcdev report -q -s process --show-total-period --lines 1"),
            rf"^ +[\d.]+% +\d+ +{late['weight']:,} +{late['pid']} ")

    def test_top_shows_only_the_chosen(self):
        member = "setpriv --reuid=65534 --regid=65534 --groups=pmc"
        busy = self.enterContext(subprocess.Popen(
            shlex.split(f"{member} sh -c 'echo; while :; do :; done'"),
            stdout=subprocess.PIPE))
        self.addCleanup(busy.kill)
        busy.stdout.readline()
        for prefix in "", member:
            report = json.loads(
                run(f"{prefix} pmcdev top -p {busy.pid} -j -n 1 -I 200"))
            self.assertEqual({row["pid"] for row in report["events"]},
                             {busy.pid})

    def test_top_ends_with_the_chosen(self):
        run("sh -c 'pid=$(sleep 2 >/dev/null & echo $!);"
            " timeout 30 pmcdev top -b -I 200 -p $pid'")

    def test_version_help_and_list(self):
        self.assertEqual(run("pmcdev version"), run("pmcdev --version"))
        self.assertEqual(run("pmcdev help stat"), run("pmcdev stat -h"))
        self.assertIn("major-faults\n", run("pmcdev list sw"))
        run("pmcdev list -o names --raw-dump -k pmu")
        self.assertIn("msr/tsc/", Path("names").read_text().split())


tap.main()
