# SPDX-License-Identifier: GPL-2.0
"""pmcdev record: its other targets, rates and outputs.

Matrix: skylake zen2@latest
"""

import os
import signal
import time

import tap
from recordings import BUILT, EVERY_PERIOD, PERIOD, WORK, Case, shares


class Targets(Case):
    def beside(self, *target, prefix=()):
        """Records a workload that was there first, and returns its pid."""
        work = self.start(*prefix, self.install(), WORK, "wait", "work")
        pid = int(work.stdout.readline())
        record = self.start("pmcdev", "record", *EVERY_PERIOD,
                            *(word.format(pid) for word in target),
                            "sh", "-c", "echo; read line")
        self.assertEqual(record.stdout.readline(), "\n")
        work.communicate("\n")
        told = record.communicate("\n")[1]
        self.assertEqual(record.returncode, 0, told)
        return pid

    def test_a_running_process(self):
        self.beside("-p", "{}")
        self.assert_shares(shares(self.json("--strict")))

    def test_a_running_thread(self):
        self.beside("-t", "{}")
        self.assert_shares(shares(self.json("--strict")))

    def test_one_cpu(self):
        pid = self.beside("-C", "1", prefix=("taskset", "-c", "1"))
        rows = self.json("-s", "cpu,process,function")["events"][0]["rows"]
        self.assertEqual({row["cpu"] for row in rows}, {1})
        self.assert_shares({row["function"]: 100 * row["weight"] / WORK
                            for row in rows if row["pid"] == pid})

    def test_the_machine_with_its_kernel(self):
        self.record("-a", "-g", "-e", "instructions", "-c", PERIOD, "dd",
                    "if=/dev/urandom", "of=/dev/null", "bs=64k", "count=16")
        self.assertRegex(self.report("--folded").stdout,
                         r"(?m)^dd;.*;read;.*entry_SYSCALL_64\w*_\[k\];"
                         r".*chacha\w*_\[k\] \d+$")
        self.assertTrue([name for name in self.perf_shares()
                         if "chacha" in name])

    def test_a_module_is_never_given_the_functions_of_another(self):
        self.record("-g", "-e", "instructions", "-c", PERIOD, "ls", "-lR",
                    BUILT.parent)
        with open("/proc/kallsyms") as symbols:
            known = {tuple(line.split()[2:]) for line in symbols}
        names = {name for name, *_ in known}
        rows = [(row["function"], row["library"])
                for row in self.json()["events"][0]["rows"]
                if row["library"].startswith("[9p")]
        self.assertIn("[9pnet_virtio]", [module for _, module in rows])
        self.assertEqual([row for row in rows
                          if row[0] in names and row not in known], [])

    def test_without_a_command_ctrl_c_ends_it(self):
        work = self.start(self.install(), WORK, "wait")
        record = self.start("pmcdev", "record", "-p",
                            int(work.stdout.readline()))
        while not self.data.exists() and record.poll() is None:
            time.sleep(0.05)
        record.send_signal(signal.SIGINT)
        self.assertEqual(record.wait(), 0)
        self.assertEqual(self.json()["status"], "complete")


class Rates(Case):
    def test_several_events_by_frequency(self):
        self.record("-e", "instructions:u,branches/period=50000/u",
                    "-F", 2000, self.install(), 2 * WORK)
        report = self.json()
        self.assertEqual(report["events"][0]["frequency"], 2000)
        self.assertEqual(report["events"][1]["period"], 50000)
        for index, count in enumerate((2 * WORK, WORK)):
            event = report["events"][index]
            self.assertAlmostEqual(event["count"], count, delta=count / 50)
            self.assertLessEqual(event["weight"], event["count"])
            self.assertEqual(event["rows"][0]["function"], "sixty")

    def test_jitter_varies_the_periods(self):
        self.record(*EVERY_PERIOD, "--jitter", self.install(), WORK)
        periods = list(map(int, self.perf("script", "-F", "period").split()))
        self.assertGreater(len(set(periods)), len(periods) / 2)
        self.assertLessEqual(max(abs(period - PERIOD) for period in periods),
                             PERIOD / 8)
        self.assert_shares(shares(self.json()))

    def test_throttling_is_told(self):
        done = self.record("-e", "instructions:u", "-c", 100, "-m", 1024,
                           self.install(), WORK // 10)
        self.assertIn("throttled", done.stderr)
        report = self.json()
        self.assertEqual(report["status"], "throttled")
        self.assertGreater(report["events"][0]["throttled_samples"], 0)
        self.assertEqual(report["events"][0]["status"], "exact")

    def test_a_duration_leaves_the_command_running(self):
        record = self.start("pmcdev", "record", *EVERY_PERIOD, "--duration",
                            1, self.install(), WORK, "wait", "work", "wait")
        self.assertIn("wrote", record.stderr.readline())
        self.assertEqual(len(record.communicate("\n\n")[0].split()), 2)
        self.assertEqual(record.returncode, 0)
        self.assertLess(self.json()["events"][0]["count"], WORK / 10)

    def test_a_delay_that_outlasts_the_command_counts_nothing(self):
        self.assertIn("--delay", self.record("-D", "1h", "true").stderr)
        event = self.json()["events"][0]
        self.assertEqual((event["count"], event["status"]),
                         (None, "not counted"))


class Output(Case):
    def test_a_full_disk_leaves_what_fitted(self):
        self.small_disk("16k")
        done = self.record(*EVERY_PERIOD, "-o", "small/data", self.install(),
                           WORK, "work", "wait", input="\n", status=125)
        self.assertIn("No space", done.stderr)
        self.assertTrue(done.stdout, "the command should have run on")
        report = self.json("small/data")
        self.assertIn("full disk", report["notes"][0])
        samples = report["events"][0]["samples"]
        self.assertGreater(samples, 150)
        self.assertEqual(self.perf("script", "-i", "small/data").count("\n"),
                         samples)

    def test_a_recording_that_cannot_begin_costs_no_earlier_one(self):
        # Room for its header, but not for what was running already.
        small = self.small_disk("16k")
        for name in "data", "data.old":
            (small / name).write_text(name)
        done = self.record("-a", "-o", "small/data", "echo", status=125)
        self.assertIn("No space", done.stderr)
        self.assertEqual(
            {path.name: path.read_text() for path in small.iterdir()},
            {"data": "data", "data.old": "data.old"})
        self.assertEqual(done.stdout, "")

    def test_bad_options_are_explained(self):
        for argv, words in (
                ("-c 0", "bad period"), ("-c 5 -F 5", "choose -c or -F"),
                ("-m 0", "pages"), ("-a -p 1", "one kind of target"),
                ("--call-graph lbr", "choose fp or"), ("-o -", "stream"),
                ("-o no/such/file", "another file"),
                ("-o /dev/full", "No space")):
            told = self.record(*argv.split(), "touch", "ran", status=125)
            self.assertIn(words, told.stderr)
        self.assertEqual(os.listdir(self.dir), [])


if __name__ == "__main__":
    tap.main()
