# SPDX-License-Identifier: GPL-2.0
"""Ten times the input takes a command about ten times its own instructions.

Matrix: skylake
"""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import tap
from exporter import CGROUPS, read, until, write
from rabbit_runs import STORED
from recordings import Case, MadeUp

# Sorting needs a little more than 10. What is quadratic needs up to 100.
FACTOR = 14
# Otherwise a copy of any length is one instruction.
os.environ["GLIBC_TUNABLES"] = "glibc.cpu.x86_rep_movsb_threshold=0x7fffffff"


class Growth(Case):
    def counted(self, *argv):
        return self.start("pmcdev", "stat", "-e", "instructions:u", "-j",
                          "-o", "cost.json", *argv)

    def cost(self, job):
        self.out, said = job.communicate()
        self.assertEqual(job.returncode, 0, said)
        report = json.loads((self.dir / "cost.json").read_text())
        return report["events"][0]["count"]

    def assert_proportion(self, cost_of, size):
        least, usual, tenfold = (cost_of(n) for n in (10, size, 10 * size))
        print(f"# {self.id()}, {size} and {10 * size}: "
              f"{usual - least} and {tenfold - least} instructions")
        self.assertLess(tenfold - least, FACTOR * (usual - least))

    def test_report_of_mappings_and_forks(self):
        def cost_of(n):
            made = MadeUp()
            for i in range(n, 0, -1):
                made.map(1, i << 13, 1 << 12, f"m{i}")
            for pid in range(2, n // 10 + 2):
                made.fork(1, pid)
                made.map(pid, pid << 13, 1 << 12, "own")
                made.sample(pid, (pid + 1) << 13)
            self.data.write_bytes(bytes(made))
            return self.cost(self.counted("pmcdev", "report", "--strict"))

        self.assert_proportion(cost_of, 1000)

    def test_rabbit_summary_of_samples(self):
        shutil.copy(STORED / "run.txt", self.dir)
        header, row, *_ = (STORED / "samples.csv").read_text().splitlines(True)

        def cost_of(n):
            (self.dir / "samples.csv").write_text(header + row * n)
            return self.cost(self.counted("rabbit", "-summary", "."))

        self.assert_proportion(cost_of, 1000)

    def cost_of_cgroups(self, n, *argv):
        """A task passes through @n, which are gone by when it is read."""
        job = self.counted("pmcdev", *argv, "--per-cgroup", "-I", "1h",
                           "-e", "instructions:u")
        children = f"/proc/{job.pid}/task/{job.pid}/children"
        pid = int(until(lambda: read(children)))
        until(lambda: read(f"/proc/{pid}/syscall").startswith("271 "))
        os.kill(pid, signal.SIGSTOP)
        for i in range(n):
            os.mkdir(f"{CGROUPS}/growth-{i}")
            write(f"{CGROUPS}/growth-{i}/cgroup.procs", "0")
        write(f"{CGROUPS}/cgroup.procs", "0")
        for i in range(n):
            os.rmdir(f"{CGROUPS}/growth-{i}")
        os.kill(pid, signal.SIGTERM)
        os.kill(pid, signal.SIGCONT)
        return self.cost(job)

    def test_top_of_cgroups(self):
        self.assert_proportion(lambda n: self.cost_of_cgroups(n, "top"), 100)
        self.assertEqual(self.out.count(" id:"), 1000)

    def test_export_of_cgroups(self):
        self.assert_proportion(
            lambda n: self.cost_of_cgroups(n, "export", "-o", "out.prom"), 100)
        self.assertIn('cgroup="other"', Path(self.dir, "out.prom").read_text())

    def test_monitor_of_exits(self):
        def cost_of(n):
            job = self.counted("pmcdev", "monitor", "--exits", "-n", n)
            self.assertIn("listening", job.stderr.readline())
            subprocess.run(["pmcdev", "stat", "-e", "branches:u", "workload",
                            "churn", str(n)], check=True, capture_output=True)
            return self.cost(job)

        self.assert_proportion(cost_of, 100)


if __name__ == "__main__":
    tap.main()
