# SPDX-License-Identifier: GPL-2.0
"""pmcdev stat on a socket's memory traffic and energy.

Everyday: zen4
Matrix: zen4
"""

import json
import shlex
import subprocess

import tap
from stat_json import StatCase

STREAM = "known read 4M 8"
BYTES = 32 << 20


def true_traffic() -> int:
    return int(subprocess.check_output(["workload", "traffic"]))


class Sockets(StatCase):
    def test_tlb_misses_and_bandwidth_second_by_second(self) -> None:
        before = true_traffic()
        # The command lasts until the first report is out.
        with subprocess.Popen(shlex.split(
                "pmcdev stat -j -a -I 1s -e dTLB-load-misses,memory-traffic"
                f" -M memory-bandwidth sh -c '{STREAM}; read x; true'"),
                stdin=subprocess.PIPE, stderr=subprocess.PIPE) as job:
            assert job.stdin and job.stderr
            lines = [job.stderr.readline()]
            job.stdin.close()
            lines += job.stderr
        most = true_traffic() - before
        self.assertEqual(job.returncode, 0, lines)
        reports = [json.loads(line) for line in lines]
        self.assertGreaterEqual(len(reports), 2)
        pages = traffic = 0
        for report in reports:
            misses, moved = report["events"]
            [bandwidth] = report["metrics"]
            self.assertNotIn("socket", misses)
            self.assertEqual((moved["socket"], moved["unit"], moved["status"]),
                             (0, "bytes", "exact"))
            self.assertAlmostEqual(
                bandwidth["value"],
                1e3 * moved["count"] / report["elapsed_ns"], 3)
            pages += misses["count"]
            traffic += moved["count"]
        self.assertGreaterEqual(pages, BYTES // 4096)
        print(f"# {traffic:,} of the {most:,} bytes around the command")
        self.assertTrue(BYTES <= traffic <= most)

    def test_they_are_labelled_as_the_whole_sockets(self) -> None:
        options = f"--per-thread -e cycles,memory-reads,energy-pkg {STREAM}"
        self.assertRegex(
            self.stat(options),
            r"The whole of socket 0.*\n +[\d,]+ B  memory-reads .* MB/s\n"
            r" +[\d,.]+ J  energy-pkg .* W\n")
        self.assertEqual(
            [(r["unit"], r["socket"], bool(r["tid"]), int(r["count"]) > 0)
             for r in self.rows(options)],
            [("bytes", "0", False, True), ("uJ", "0", False, True),
             ("", "", True, True)])

    def test_they_need_no_lease(self) -> None:
        self.stat("--strict -e memory-traffic pmcdev info -j")
        self.assertEqual(json.loads(self.out)["leases"], [])
        report = self.report("-a --duration 50 -M memory-bandwidth")
        self.assertGreaterEqual(report["elapsed_ns"], 50e6)


tap.main()
