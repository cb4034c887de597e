# SPDX-License-Identifier: GPL-2.0
"""What was built on release 0.1.0 keeps working, and what it stored opens.

Everyday: skylake
Matrix: zen2 skylake@5.10 zen4@latest
"""

import json
import shutil

import tap
from measured import BUILD, MILLION
from reports import ON_RIG, Case, named, rows

STORED = tap.ROOT / "selftests/data/release-0.1.0"
BUILT = BUILD / "selftests/release-0.1.0"
LIBRARIES = {"old": BUILT / "build/host/libpmcdev", "new": BUILD / "libpmcdev"}
EVENTS = {"PMC_EVENTS": "instructions:u", "PMC_METRICS": "ipc:u"}


class Release(Case):
    def holds(self, new, old, where="the result"):
        """Every field of the old is in the new, with the same value."""
        if isinstance(old, dict):
            for key in old:
                self.assertIn(key, new, where)
                self.holds(new[key], old[key], f"{where}.{key}")
        elif isinstance(old, list):
            self.assertEqual(len(new), len(old), where)
            for i, pair in enumerate(zip(new, old)):
                self.holds(*pair, f"{where}[{i}]")
        else:
            self.assertEqual(new, old, where)


class Programs(Release):
    def with_each_library(self, *command, **env):
        return [self.call(*command, LD_LIBRARY_PATH=str(path), **env)
                for path in LIBRARIES.values()]

    def test_each_library_is_the_one_that_is_loaded(self):
        for (out, _), path in zip(self.with_each_library(
                "ldd", f"{BUILT}/client"), LIBRARIES.values()):
            self.assertIn(f"{path}/libpmcdev.so.1", out)

    def test_every_symbol_is_still_there_with_its_version(self):
        old, new = (set(self.call("nm", "-DjU", f"{path}/libpmcdev.so")[0]
                        .split()) for path in LIBRARIES.values())
        self.assertIn("pmc_read@@PMCDEV_1", old)
        self.assertEqual(old - new, set())

    def test_handles_plans_and_ioctls_count_the_loop(self):
        for out, _ in self.with_each_library(f"{BUILT}/client", **EVENTS):
            self.assertEqual([0 <= int(count) - MILLION < 1000
                              for count in out.split()], [True] * 3, out)

    def test_regions_report_the_fields_that_they_did(self):
        def shape(value):
            if isinstance(value, dict):
                return {key: shape(part) for key, part in value.items()}
            return list(map(shape, value)) if isinstance(value, list) else None

        for scene in "nested", "recursive", "misuse", "open_second", "finish":
            old, new = (json.loads(out.splitlines()[-1]) for out, _ in
                        self.with_each_library(
                            f"{BUILT}/regions", scene, PMC_OUTPUT="stdout",
                            PMC_FORMAT="json", **EVENTS))
            self.holds(shape(new), shape(old))
            for was, now in zip(old["regions"], new["regions"]):
                self.holds(now, {key: was[key] for key in ("name", "calls")})

    def test_stat_collects_the_regions_of_either(self):
        for path in LIBRARIES.values():
            # Only the program gets the old library: pmcdev needs its own.
            _, errors = self.call(
                "pmcdev", "stat", "--regions", "--strict", "-j", "-e",
                "instructions:u", "env", f"LD_LIBRARY_PATH={path}",
                f"{BUILT}/regions", "loops")
            count = named(json.loads(errors), "long")["events"][0]["count"]
            self.assertIn(count - 3 * MILLION, range(1000))


class Files(Release):
    def setUp(self):
        super().setUp()
        for folder in "results", "settings":
            shutil.copytree(STORED / folder, self.dir, dirs_exist_ok=True)

    def stored(self, name):
        return json.loads((self.dir / name).read_text())

    def test_reports_merge_to_what_they_did(self):
        for name in ("regions", "functions", "stat", "repeated", "threads",
                     "intervals"):
            for path in f"{name}.json", f"{name}.merged.json":
                self.holds(self.merge(path),
                           self.stored(f"{name}.merged.json"), path)

    def test_so_do_threads_and_what_stat_collected(self):
        for path in "regions.json", "per-thread.merged.json":
            self.holds(self.merge("--per-thread", path),
                       self.stored("per-thread.merged.json"), path)
        self.holds(self.merge("--strict", "stat-regions.json"),
                   self.stored("stat-regions.json"))

    def test_a_report_is_still_known_inside_its_merge(self):
        for name in "regions", "rates", "repeated", "intervals":
            self.refused("already read", "merge", f"{name}.json",
                         f"{name}.merged.json")

    def test_an_old_baseline_gates_a_new_run(self):
        self.call("pmcdev", "stat", "--regions", "-e", "instructions:u", "-j",
                  "-o", "new", "marked", "100000")
        new = self.stored("new")
        for one in new["reports"]:
            one["machine"] = self.stored("stat-regions.json")["machine"]
        self.call("pmcdev", "compare", "stat-regions.json",
                  self.write("new", new), "--max", "instructions:u@work=1%")

    def test_a_rate_over_summed_time_is_not_called_exact(self):
        (old,) = named(self.stored("rates.merged.json"), "work")["metrics"]
        for path in "rates.json", "rates.merged.json":
            out = self.call("pmcdev", "merge", "-j", path,
                            PMC_METRICS_FILE="team.metrics")[0]
            (new,) = named(json.loads(out), "work")["metrics"]
            self.assertEqual(new["status"], "estimated")
            self.assertGreaterEqual(new["value"], old["value"])

    def test_new_runs_append_to_old_csv(self):
        self.call("pmcdev", "stat", "-e", "branches:u", "-x,", "--append",
                  "-o", "stat.csv", "true")
        self.assertEqual(self.call("regions", "loops", PMC_EVENTS="branches:u",
                                   PMC_OUTPUT="regions.csv")[1], "")
        for name in "stat.csv", "regions.csv":
            found = rows((self.dir / name).read_text())
            self.assertLessEqual({"instructions:u", "branches:u"},
                                 {row["event"] for row in found})
            for row in found:
                self.assertNotIn(None, [*row, *row.values()])

    def test_an_option_file_means_what_it_did(self):
        self.call("regions", "loops", PMC_FILE="options.conf")
        report = self.stored("run-0.json")
        self.assertEqual([e["event"] for e in report["events"]],
                         ["instructions:u", "cycles:u",
                          "cpu/event=0xc4,umask=0x00/u"])
        self.holds(report, {"subtracted": True,
                            "metrics": [{"metric": "ipc:u"}]})
        self.assertIn("first event set", report["notes"][0])

    def test_a_metrics_file_means_what_it_did(self):
        errors = self.call("pmcdev", "stat", "-j", "-M", "team:u", "known",
                           "branch", "3000000",
                           PMC_METRICS_FILE="team.metrics")[1]
        share, mips = json.loads(errors)["metrics"]
        self.holds([share, mips], [{"metric": "branch-share:u", "unit": "%"},
                                   {"metric": "mips:u", "unit": "M/s"}])
        self.assertAlmostEqual(share["value"], 100 * 2 / 5.5,
                               delta=1 if ON_RIG else 2)


tap.main()
