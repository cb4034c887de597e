# SPDX-License-Identifier: GPL-2.0
"""pmcdev doctor names the fault that the rig was told to have.

Matrix: skylake --drop-nmis 1
Matrix: zen2 --drop-nmis 4
Matrix: zen4 --miscount 500
Matrix: k10 --miscount -1000000
Matrix: haswell --miscount -500 --faulty-cpu 1
Matrix: alderlake --drop-nmis 3 --miscount -1000 --faulty-cpu 1
Matrix: none
"""

import doctors
import tap


class Faulty(doctors.Case):
    """Each model above has one method, for its faults."""

    def skylake(self) -> None:
        self.assert_findings("fail", overflow="nmi-lost")
        self.assertEqual(self.results("exactness"), ["pass"])

    zen2 = skylake

    def zen4(self) -> None:
        self.assertIn(("exactness", "miscount"), self.findings("fail"))
        self.assertEqual({name for _, name in self.findings("fail")},
                         {"miscount"})
        self.assertAlmostEqual(self.rows("exactness")[0]["figures"]["least"],
                               1000500, delta=10)
        self.assertEqual(self.results("switches"), ["not checked"])
        self.assertIn("below both", self.rows("perf")[0]["detail"])

    def k10(self) -> None:
        self.assert_findings("fail", exactness="miscount",
                             branches="miscount", cycles="miscount")
        for check in "overflow", "noise":
            self.assertEqual(self.results(check), ["not checked"])

    def haswell(self) -> None:
        """Whichever CPU stands for the kind, the faulty one is named."""
        for row in self.all:
            if row["result"] == "fail":
                self.assertEqual(row["finding"], "miscount")
                self.assertTrue(row["cpu"] == 1 or
                                "on CPU 1" in row["detail"], row)

    def alderlake(self) -> None:
        self.assert_findings("fail", exactness="miscount",
                             branches="miscount", overflow="nmi-lost")
        for check in "exactness", "overflow":
            self.assertEqual(
                [(row["core"], row["result"]) for row in self.rows(check)],
                [("Golden Cove", "pass"), ("Gracemont", "fail")])

    def none(self) -> None:
        self.assert_findings("fail", pmu="no-pmu", hypervisor="pmu-hidden")
        self.assert_nothing_counted()

    def test_the_finding_fits_the_fault(self) -> None:
        self.doctor(1)
        getattr(self, str(doctors.CPU))()


tap.main()
