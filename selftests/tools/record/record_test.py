# SPDX-License-Identifier: GPL-2.0
"""pmcdev record, as pmcdev report and stock perf see its files.

Everyday: skylake
Matrix: alderlake
"""

import os
import re
import signal
import time

import tap
from recordings import EVERY_PERIOD, PERIOD, WORK, Case, shares


class Shares(Case):
    def test_both_reports_find_the_shares(self):
        program = self.install()
        told = self.record(*EVERY_PERIOD, "-g", program, WORK).stderr
        report = self.json("--strict")
        event = report["events"][0]
        self.assertEqual((report["status"], event["status"]),
                         ("complete", "exact"))
        self.assert_shares(shares(report))
        self.assert_shares(self.perf_shares())
        self.assertEqual(event["samples"], event["count"] // PERIOD)
        self.assertEqual(event["weight"], event["samples"] * PERIOD)
        self.assertIn(f"{event['count']:,} instructions:u", told)

        stacks = self.perf("script", "-F", "comm,ip,sym,dso")
        self.assertEqual(stacks.count("\n\n"), event["samples"])
        self.assertRegex(stacks, r" ten \(\S+/liblate.so\)\n.* work .*\n"
                                 r".* step .*\n.* main ")
        notes = self.run_in_dir("readelf", "-n", program).stdout
        build_id = re.search(r"Build ID: (\w+)", notes)[1]
        self.assertIn(f"{build_id} {program}\n", self.perf("buildid-list"))

    def test_threads_forks_and_execs_are_followed(self):
        script = f"{self.install()} {WORK} thread fork; true"
        self.record(*EVERY_PERIOD, "sh", "-c", script)
        self.assert_shares(shares(self.json("--strict")))
        self.assert_shares(self.perf_shares())
        event = self.json("-s", "thread")["events"][0]
        busy = event["rows"][:2]
        self.assertEqual({(row["comm"], row["pid"] == row["tid"])
                          for row in busy},
                         {("worker", False), ("shares", True)})
        for row in busy:
            self.assertIn(row["samples"] - WORK // PERIOD, (0, 1))
        # The shell, the program, its thread and its child.
        self.assertIn(event["count"] - event["samples"] * PERIOD,
                      range(4 * PERIOD))

    def test_a_member_of_the_group_records_user_mode(self):
        user = self.member()
        self.record("-e", "instructions", "-c", PERIOD, "-g", self.install(),
                    WORK, **user)
        report = self.json("--strict", **user)
        self.assertEqual(report["events"][0]["mode"], "user")
        self.assert_shares(shares(report))
        self.assertEqual(self.data.stat().st_mode & 0o777, 0o600)
        self.assertIn("CAP_PERFMON",
                      self.record("-a", "true", status=125, **user).stderr)
        self.assertIn("'work' counts kernel mode", self.record(
            "-e", "instructions/name=work/uk", "true", status=125,
            **user).stderr)


class Command(Case):
    def test_it_keeps_arguments_streams_and_status(self):
        done = self.record("-q", *EVERY_PERIOD, "sh", "-c",
                           'printf "[%s]" "$@"; cat; echo e >&2; exit 43',
                           "sh", "", "a b", "--help", input="in", status=43)
        self.assertEqual((done.stdout, done.stderr),
                         ("[][a b][--help]in", "e\n"))
        self.record(*EVERY_PERIOD, "sh", "-c", "kill $$", status=143)
        self.assertEqual(self.json()["exit_status"], 143)

    def test_one_that_fails_makes_the_recording_incomplete(self):
        self.record("--strict", "sh", "-c", "exit 3", status=3)
        report = self.json()
        self.assertEqual((report["status"], report["events"][0]["status"]),
                         ("incomplete", "exact"))
        self.assertRegex(self.report("--strict", status=125).stdout,
                         r"\AStatus: incomplete\nNote: .* not exit with")

    def test_so_does_one_that_leaves_processes_running(self):
        record = self.start("pmcdev", "record", "--strict", *EVERY_PERIOD,
                            "sh", "-c", "exec 3<&0; cat <&3 &")
        self.assertEqual(record.wait(), 125)
        self.assertIn("left processes running", record.communicate()[1])
        report = self.json()
        self.assertEqual((report["status"], report["events"][0]["status"],
                          report["left_running"]),
                         ("incomplete", "incomplete", True))
        self.assertNotIn("memory", "".join(report["notes"]))

    def test_an_earlier_recording_is_kept(self):
        self.data.write_text("earlier")
        self.record("./missing", status=127)
        self.record("-e", "no-such-event", "true", status=125)
        self.assertEqual(os.listdir(self.dir), ["perf.data"])
        self.assertIn("perf.data.old", self.record("true").stderr)
        self.assertEqual((self.dir / "perf.data.old").read_text(), "earlier")
        self.assertIn("still older", self.record("-q", "true").stderr)

    def test_a_recording_under_way_is_left_alone(self):
        told = self.record("pmcdev", "record", "true", status=125).stderr
        self.assertRegex(told, "another run is writing.*%p")
        self.assertEqual(os.listdir(self.dir), ["perf.data"])
        self.assertEqual(self.json()["exit_status"], 125)

    def test_a_socket_event_is_sent_to_the_commands_that_have_it(self):
        for event in ("memory-reads", "memory-writes", "memory-traffic",
                      "energy-pkg", "energy-cores", "energy-ram"):
            self.assertIn("only 'pmcdev stat'",
                          self.record("-e", event, "true", status=125).stderr)

    def test_each_rank_can_have_a_recording(self):
        self.run_in_dir("env", "PMI_RANK=7", "pmcdev", "record", "-o",
                        "%r%%.data", "true")
        self.assertIn("use %h, %p",
                      self.record("-o", "%q", "true", status=125).stderr)
        self.assertEqual(os.listdir(self.dir), ["7%.data"])
        self.assertEqual(self.json("7%.data")["status"], "complete")

    def test_a_recording_that_was_removed_is_a_failure(self):
        self.assertIn("was removed during the run",
                      self.record("rm", "perf.data", status=125).stderr)


class Mishaps(Case):
    def test_a_killed_recording_is_readable(self):
        record = self.start("pmcdev", "record", *EVERY_PERIOD, "-g",
                            self.install(), WORK, "work", "wait")
        record.stdout.readline()
        while self.json()["events"][0]["weight"] < WORK:
            time.sleep(0.25)
        record.kill()
        record.wait()
        report = self.json()
        self.assertEqual(report["status"], "unfinished")
        self.assertIsNone(report["events"][0]["count"])
        self.assert_shares(shares(report))
        self.assert_shares(self.perf_shares())
        self.assertIn("killed", self.report("--strict", status=125).stdout)

    def test_lost_samples_are_counted(self):
        record = self.start("pmcdev", "record", *EVERY_PERIOD, "-m", 1,
                            "--strict", self.install(), WORK, "wait", "work",
                            "wait")
        record.stdout.readline()
        record.send_signal(signal.SIGSTOP)
        os.waitpid(record.pid, os.WUNTRACED)
        record.stdin.write("\n")
        record.stdout.readline()
        record.send_signal(signal.SIGCONT)
        self.assertIn("samples lost", record.communicate("\n")[1])
        self.assertEqual(record.returncode, 125)
        report = self.json()
        event = report["events"][0]
        self.assertEqual(report["status"], "incomplete")
        self.assertGreater(report["lost_samples"], 0)
        self.assertEqual(event["samples"] + report["lost_samples"],
                         event["count"] // PERIOD)


if __name__ == "__main__":
    tap.main()
