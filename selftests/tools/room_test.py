# SPDX-License-Identifier: GPL-2.0
"""The commands and regions leave room for perf and the NMI watchdog, and say
what perf holds.

Matrix: skylake k10 zen2
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import tap
from exporter import Case, Daemon, Exporter, read, run, until, write

WATCHDOG = "/proc/sys/kernel/nmi_watchdog"
SERVE_PERF = "/sys/module/pmcdev/parameters/serve_perf"
LIBRARY = Path(sys.argv[1]).resolve().parent / "libpmcdev/libpmcdev.so"
CPU = os.environ.get("RIG_CPU")

BOTH = "instructions:u,branches:u"
WAITS = ["--", "sh", "-c", "echo; exec cat"]
DEFAULT = ["instructions", "cycles", "branches", "branch-misses"]
# How many of those leave room, where nobody else has a lease.
KEPT = 2 if CPU == "k10" else 4
MADE_ROOM = "left out to keep counters for perf and the NMI watchdog: "
BARE_BRANCHES = 500_000

IN_A_REGION = f"""
import ctypes, sys
library = ctypes.CDLL("{LIBRARY}")
library.pmc_region_begin(b"wait")
print(flush=True)
sys.stdin.read()
library.pmc_region_end(b"wait")
"""


def perf_stat(events):
    """The unscaled counts of a known loop, and whether all ran throughout."""
    done = run("setarch", "-R", "perf", "stat", "-x,", "--no-scale", "-e",
               events, "known", "branch", "2000000")
    assert done.returncode == 0, done.stderr
    rows = [line.split(",") for line in done.stderr.splitlines()]
    return ([0 if row[0] == "<not counted>" else int(row[0]) for row in rows],
            all(row[4] == "100.00" for row in rows))


def info():
    return json.loads(run("pmcdev", "info", "-j", check=True).stdout)


def general(holder):
    return info()["core_types"][0][holder]["general"]


def branches(count):
    return ",".join(["branches:u"] * count)


class Room(Case):
    # What the kernel's own driver counts.
    native = None

    def setUp(self):
        super().setUp()
        until(lambda: "owned 0" in read("/proc/pmc"))
        self.addCleanup(write, WATCHDOG, read(WATCHDOG))
        write(WATCHDOG, "1")
        self.addCleanup(until, lambda: "owned 0" in read("/proc/pmc"))
        self.nr_general = len(general("counters"))
        # All but perf's one and, on AMD, the watchdog's.
        self.share = self.nr_general - (1 if CPU == "skylake" else 2)
        Room.native = Room.native or perf_stat(BOTH)[0]

    def hold(self, *command):
        """Starts a command that writes a line and then waits for input."""
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, text=True,
                                  stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE)
        self.addCleanup(lambda: holder.poll() is None and holder.communicate())
        self.assertEqual("\n", holder.stdout.readline())
        return holder

    def report_of(self, holder):
        said = holder.communicate()[1]
        self.assertEqual(0, holder.returncode, said)
        return json.loads(said.splitlines()[-1])

    def stat(self, *options):
        done = run("pmcdev", "stat", "-j", *options, "bare", input="")
        self.assertEqual(0, done.returncode, done.stderr)
        return json.loads(done.stderr.splitlines()[-1])

    def assert_exact(self, count, report):
        self.assertEqual([(BARE_BRANCHES, "exact")] * count,
                         [(event["count"], event["status"])
                          for event in report["events"]])

    def assert_room_left(self):
        now = info()
        core = now["core_types"][0]
        self.assertTrue(now["leases"] and core["free"]["general"], now)
        self.assertTrue(any(core["watchdog"].values()), now)
        self.assertEqual("1\n", read(WATCHDOG))

    def assert_perf_works(self):
        self.assert_room_left()
        counts, throughout = perf_stat(BOTH)
        self.assertAlmostEqual(4_000_000, self.native[1], delta=100_000)
        if not throughout:
            # They took turns on one counter, so their shares make a whole.
            self.assertAlmostEqual(1, counts[0] / self.native[0] +
                                   counts[1] / self.native[1], delta=0.05)
            counts = [perf_stat(event)[0][0] for event in BOTH.split(",")]
        self.assertEqual(self.native, counts)
        self.assertEqual("1\n", read(WATCHDOG))

    def assert_default(self, report):
        self.assertEqual(DEFAULT[:KEPT],
                         [event["event"] for event in report["events"]
                          if event["event"] in DEFAULT])
        self.assertEqual(KEPT < len(DEFAULT),
                         MADE_ROOM in str(report["notes"]))

    def test_watch(self):
        watch = Daemon(self, ["pmcdev", "watch"], "until this ends")
        self.assert_perf_works()
        watch.stop()

    def test_export(self):
        exporter = Exporter(self)
        self.assert_perf_works()
        exporter.stop()

    def test_stat(self):
        stat = self.hold("pmcdev", "stat", "-j", *WAITS)
        self.assert_perf_works()
        self.assert_default(self.report_of(stat))

    def test_record(self):
        output = self.enterContext(tempfile.TemporaryDirectory())
        record = self.hold("pmcdev", "record", "-o", f"{output}/data", *WAITS)
        self.assert_perf_works()
        record.communicate()
        self.assertEqual(0, record.returncode)

    def in_a_region(self):
        return self.hold("env", "PMC_OUTPUT=stderr", "PMC_FORMAT=json",
                         "python3", "-c", IN_A_REGION)

    def test_regions(self):
        program = self.in_a_region()
        self.assert_perf_works()
        self.assert_default(self.report_of(program))

    def test_default_lists_shrink_beside_another_lease(self):
        self.hold("pmcdev", "stat", "-a", "-e", branches(self.share - 1),
                  *WAITS)
        # One general counter is theirs to take, after any fixed ones.
        first_lost = "branch-misses" if CPU == "skylake" else "cycles"
        for start in (lambda: self.hold("pmcdev", "stat", "-j", *WAITS),
                      self.in_a_region):
            holder = start()
            self.assert_room_left()
            report = self.report_of(holder)
            self.assertIn("instructions", str(report["events"]))
            self.assertRegex(str(report["notes"]),
                             f"{MADE_ROOM}[^;]*{first_lost}")

    def test_a_default_list_keeps_one_event_without_room(self):
        fixed = "instructions,cycles," if CPU == "skylake" else ""
        self.hold("pmcdev", "stat", "-a", "-e", fixed + branches(self.share),
                  *WAITS)
        for report in self.stat(), self.report_of(self.in_a_region()):
            self.assertEqual([("instructions", "exact")],
                             [(event["event"], event["status"])
                              for event in report["events"]
                              if event["event"] in DEFAULT])

    def test_a_named_list_that_needs_every_counter_is_exact(self):
        self.assert_exact(self.nr_general,
                          self.stat("-e", branches(self.nr_general)))

    def test_a_list_that_takes_turns_anyway_leaves_room(self):
        self.hold("pmcdev", "stat", "-e", branches(self.nr_general + 1),
                  *WAITS)
        self.assert_perf_works()

    def test_a_group_may_need_every_counter(self):
        events = f"{{{branches(self.nr_general)}}},branches:u"
        self.assert_exact(self.nr_general + 1,
                          self.stat("--rerun", "-e", events))

    def test_without_serving_nothing_is_given_up(self):
        self.addCleanup(write, SERVE_PERF, "Y")
        write(SERVE_PERF, "N")
        self.assertEqual(DEFAULT, [event["event"] for event
                                   in self.stat()["events"][-len(DEFAULT):]])
        watch = Daemon(self, ["pmcdev", "watch"], "until this ends")
        self.assertIn("the NMI watchdog are off", watch.said)
        self.assertIn("which it keeps from perf, and has paused",
                      run("pmcdev", "info").stdout)
        watch.stop()

    def start_perf(self):
        """Has perf hold one general counter. Gives perf and its number."""
        self.hold("pmcdev", "stat", "-e", "branches:u", *WAITS)
        perf = self.hold("perf", "stat", "-e", "branches:u", *WAITS)
        counter, = general("perf")
        return perf, counter

    def test_info_shows_perf_and_the_watchdog(self):
        perf, counter = self.start_perf()
        now = info()
        core = now["core_types"][0]
        self.assertEqual(
            (True, 1, 1, f"pid {perf.pid} (perf)"),
            (now["serves_perf"], now["perf_events"], now["perf_users"],
             now["perf_processes"]))
        holders = [core["perf"], core["watchdog"], core["free"],
                   now["leases"][0]["counters"][0]]
        for kind in "general", "fixed":
            self.assertEqual(core["counters"][kind],
                             sorted(sum((each[kind] for each in holders), [])))
        watchdog = ("fixed 2" if CPU == "skylake"
                    else f"general {self.nr_general - 1}")
        self.assertIn(f"\nperf:       1 event on general {counter}, for pid "
                      f"{perf.pid} (perf)\nWatchdog:   {watchdog}\n"
                      "Free:       general 1", run("pmcdev", "info").stdout)

    def test_a_refusal_names_perf_and_can_be_waited_out(self):
        perf, counter = self.start_perf()
        command = ["pmcdev", "stat", "--no-multiplex", "-e",
                   branches(self.nr_general)]
        done = run(*command, "true")
        self.assertEqual(
            (125, "pmcdev: no free counter for 'branches:u': perf holds "
             f"counters general {counter}, for pid {perf.pid} (perf); ask for "
             "less, stop that process, or wait for it to end\n"),
            (done.returncode, done.stderr))
        waiter = Daemon(self, [*command, "--wait", "true"], "waiting: .*perf")
        perf.communicate()
        self.assertEqual(0, waiter.process.wait())

    def test_lists_go_round_what_perf_holds(self):
        self.hold("pmcdev", "stat", "-e", "branches:u", *WAITS)
        self.hold("perf", "stat", "-e", f"{{{branches(self.nr_general - 1)}}}",
                  *WAITS)
        self.assert_exact(2, self.stat("--rerun", "-e", branches(2)))
        for report in self.stat(), self.report_of(self.in_a_region()):
            self.assertRegex(str(report["notes"]),
                             "lack of a free counter: [^;]*branch-misses")


tap.main()
