# SPDX-License-Identifier: GPL-2.0
"""pmcdev compare on metrics, on falls, on noise and for each call.

Everyday: skylake
"""

import json

import tap
from reports import Case, event, region, report, rows, stat


def ipc(value, **more):
    return {"metric": "ipc", "value": value, "mode": "user",
            "status": "exact", **more}


def repeated(count, deviation, runs=5):
    return stat(event(count, stddev=deviation), runs=runs)


class Gates(Case):
    def given(self, old, new):
        self.write("old", old)
        self.write("new", new)

    def metrics(self, old, new):
        self.given(stat(event(1), metrics=[old]),
                   stat(event(1), metrics=[new]))

    def gate(self, status, *options):
        return self.call("pmcdev", "compare", "old", "new", *options,
                         status=status, LC_ALL="de_DE.UTF-8")

    def result(self, status, *options):
        return json.loads(self.gate(status, "-j", *options)[0])

    def test_a_fall_in_ipc_can_fail(self):
        self.metrics(ipc(2.0), ipc(1.9))
        for limit, status in (("-5%", 0), ("-4.9%", 1), ("-0.1", 0),
                              ("-0.09", 1), ("0", 0), ("+-4%", 1)):
            self.gate(status, f"--max=ipc={limit}")
        text, errors = self.gate(1, "--max=ipc=-2%", "--max=ipc=1%")
        self.assertRegex(text, r"ipc +2 +1.9 +-0.1 +-5.000% +-2% +FAILED: und")
        self.assertIn("ipc fell by 0.1 from 2, past the limit of -2%", errors)
        [row] = self.result(1, "--max=ipc=-2%")["metrics"]
        self.assertEqual((row["metric"], row["new"], row["verdict"]),
                         ("ipc", 1.9, "under"))
        self.metrics(ipc(1.9), ipc(2.0))
        self.gate(0, "--max=ipc=-0")
        self.gate(1, "--max=ipc=-2%", "--max=ipc=1%")

    def test_a_rate_that_has_an_events_name_may_not_fall_either(self):
        self.given(*(stat(event(8, "flops"), metrics=[ipc(n, metric="flops")])
                     for n in (100, 90)))
        self.gate(1, "--max=flops=-2%")
        self.gate(0, "--max=flops=+-2%")

    def test_a_fall_in_a_count_is_exact_to_one(self):
        for fall, status in (5, 0), (6, 1):
            self.given(stat(event(1000)), stat(event(1000 - fall)))
            self.gate(status, "--max=instructions:u=-0.5%")

    def test_csv_has_a_metric_only_under_a_limit(self):
        self.metrics(ipc(2.0), ipc(1.9))
        for options, last in ([], "instructions:u"), (["--max=ipc=1"], "ipc"):
            self.assertEqual(rows(self.gate(0, "-x,", *options)[0])[-1]
                             ["event"], last)

    def test_a_metric_that_is_unfit_stops_only_its_own_limit(self):
        for new, why in ((ipc(1, status="estimated"), "estimated"),
                         (ipc(1, mode="both"), "mode"),
                         (ipc(None), "ratio over zero")):
            self.metrics(ipc(2.0), new)
            self.gate(0)
            self.assertIn(why, self.gate(125, "--max=ipc=-1%")[1])

    def test_a_regions_metric_is_that_of_its_sums(self):
        def threads(*cycles):
            return report(
                *(region("solve", 100, event(n, "c"), thread=i,
                         metrics=[ipc(100 / n)])
                  for i, n in enumerate(cycles)),
                metrics=[ipc(1, formula="{0}/{1}",
                             operands=["instructions:u", "c"])])

        self.given(threads(50, 50), threads(50, 150))
        row = self.result(1, "--max=ipc@solve=-10%")["metrics"][-1]
        self.assertEqual((row["old"], row["new"]), (2, 1))

    def test_noise_is_welchs_interval(self):
        # 2.306 * sqrt(2 * 100**2 / 5), and 2.776 * 100 * sqrt(1 + 1 / 5).
        for new, noise in ((repeated(10_100, 100), 145.8),
                           (stat(event(10_100)), 304.1)):
            self.given(repeated(10_000, 100), new)
            row = self.result(0)["changes"][-1]
            self.assertAlmostEqual(row["noise"], noise, delta=0.1)
            self.assertIs(row["beyond_noise"], False)
        self.given(stat(event(1)), stat(event(2)))
        self.assertIsNone(self.result(0)["changes"][-1]["beyond_noise"])

    def test_noise_excuses_a_change_only_if_allowed(self):
        limit = "--max=instructions:u=0.5%"
        self.given(repeated(10_000, 100), repeated(10_100, 100))
        text, errors = self.gate(1, limit)
        self.assertIn("within noise of +-145.84", text)
        self.assertIn("--allow noise", errors)
        row = self.result(0, limit, "--allow=noise")["changes"][-1]
        self.assertEqual(row["verdict"], "noise")
        for new in repeated(10_200, 100), repeated(10_100, 10, 5):
            self.given(repeated(10_000, 10), new)
            self.assertIn("more than noise",
                          self.gate(1, limit, "--allow=noise")[0])

    def test_a_merged_result_keeps_its_noise(self):
        self.write("ranks", repeated(5000, 30), repeated(5000, 40))
        merged = self.merge("ranks")
        self.assertEqual((merged["events"][0]["stddev"],
                          merged["events"][0]["runs"]), (50, 5))
        self.write("old", merged)
        self.write("new", repeated(5000, 30), repeated(5000, 40))
        self.assertAlmostEqual(self.result(0)["changes"][-1]["noise"], 72.9, 1)

    def test_real_runs_give_the_noise_of_counts_metrics_and_time(self):
        for name in "old", "new":
            self.call("pmcdev", "stat", "-r3", "-j", "-o", name, "-e",
                      "cycles", "-M", "ipc", "true")
        result = self.result(0)
        for row in result["changes"] + result["metrics"]:
            self.assertIsNotNone(row["noise"], row)

    def test_for_each_call(self):
        self.given(report(region("solve", 1000, calls=10)),
                   report(region("solve", 2010, calls=20)))
        limit = "--max=instructions:u@solve=0.5%"
        self.gate(1, limit)
        row = self.result(0, limit, "--per-call")["changes"][-1]
        self.assertEqual((row["old"], row["new"]), (100, 100.5))
        self.assertIn("for each call rose by 0.5 from 100", self.gate(
            1, "--per-call", "--max=instructions:u@solve=0.4")[1])


tap.main()
