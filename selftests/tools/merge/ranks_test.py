# SPDX-License-Identifier: GPL-2.0
"""Four Open MPI ranks of two OpenMP threads, merged and gated.

Matrix: skylake
"""

import json
import shutil

import tap
from reports import Case, named

UNIT = 1000000


class Ranks(Case):
    def job(self, directory: str, unit: int) -> None:
        (self.dir / directory).mkdir()
        self.call(
            shutil.which("mpirun.openmpi") or "mpirun", "--allow-run-as-root",
            "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1",
            "--mca", "btl", "self,sm", "-n", "4", "with_mpi", str(unit),
            OMP_WAIT_POLICY="passive", PMC_SUBTRACT="1",
            PMC_EVENTS="instructions:u,cycles:u", PMC_METRICS="ipc:u",
            PMC_OUTPUT=f"{directory}/%h-%r.json")

    def test_exact_threads_a_merged_report_and_a_gate(self) -> None:
        self.job("old", UNIT)
        merged = self.merge("--per-thread", "old")
        self.assertEqual([r["rank"] for r in merged["reports"]], [0, 1, 2, 3])
        self.assertEqual(merged["notes"], [])

        # The few instructions of work() itself, beside its loop.
        output, solve = named(merged, "output"), named(merged, "solve")
        extra = output["events"][0]["count"] - 2
        self.assertIn(extra, range(-10, 10))
        self.assertEqual((output["reports"], output["missing_from"]), (1, 1))
        threads = sorted((part["events"][0]["count"], part["report"])
                         for part in solve["per_thread"])
        self.assertEqual(len(threads), 8)
        for number, (count, rank) in enumerate(threads):
            self.assertExact(count - extra, (number + 1) * UNIT)
            self.assertEqual(rank, number // 2)
        self.assertExact(named(merged, "halo")["events"][0]["count"],
                         8 * (100000 + extra))

        total, cycles = solve["events"]
        spread = total["spread"]
        self.assertEqual(total["status"], "exact")
        self.assertExact(total["count"] - 8 * extra, 36 * UNIT)
        self.assertEqual((spread["min_report"], spread["max_report"]), (0, 3))
        self.assertAlmostEqual(spread["imbalance"], 15 / 9 - 1, 3)
        self.assertAlmostEqual(solve["metrics"][0]["value"],
                               total["count"] / cycles["count"])

        self.write("baseline.json", self.merge("old"))
        self.job("new", UNIT * 101 // 100)
        gate = "pmcdev", "compare", "baseline.json", "new", "-j"
        out = self.call(*gate, "--max", "instructions:u@*=0.5%", status=1)[0]
        failed, = (c for c in json.loads(out)["changes"] if c["fails"])
        self.assertEqual(failed["name"], "solve")
        self.assertExact(failed["change"], 36 * UNIT // 100)
        self.call(*gate, "--max", "instructions:u@*=1.5%")


tap.main()
