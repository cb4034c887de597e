# SPDX-License-Identifier: GPL-2.0
"""PAPI's names, with the real PAPI as the witness.

Matrix: haswell skylake sapphirerapids k10 zen2 zen4
"""

import ctypes as c
import json
import os
import subprocess
from pathlib import Path

import tap
from stat_json import StatCase

papi = c.CDLL("libpapi.so")
FIRST, AVAILABLE, PRESET = 1, 2, -1 << 31
# The witness counts a little of Python too, between its fork and the exec.
SLACK = 150_000
COMMAND = "sh", "-c", "bound memory 1000000; bound branches 1000000"
HT_LEAK = Path("/sys/module/pmcdev/parameters/allow_ht_leak")
# At Debian's default of 3, PAPI does not even try, not as root either.
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")
# PAPI accepts a set that needs the watchdog's counter, and then reads zeros.
WATCHDOG = Path("/proc/sys/kernel/nmi_watchdog")


def offered():
    code, name = c.c_int(PRESET), c.create_string_buffer(128)
    papi.PAPI_enum_event(c.byref(code), FIRST)
    while True:
        if not papi.PAPI_query_event(code):
            papi.PAPI_event_code_to_name(code, name)
            yield name.value.decode()
        if papi.PAPI_enum_event(c.byref(code), AVAILABLE):
            return


def count_some(names):
    """Counts as many of the first @names as PAPI can at once."""
    events, (reader, writer) = c.c_int(-1), os.pipe()
    if not (child := os.fork()):
        os.read(reader, 1)
        os.execvp(COMMAND[0], COMMAND)
    assert not papi.PAPI_create_eventset(c.byref(events))
    assert not papi.PAPI_assign_eventset_component(events, 0)
    assert not papi.PAPI_attach(events, c.c_ulong(child))
    inherit = 28
    assert not papi.PAPI_set_opt(inherit, (c.c_int * 64)(events.value, 1))
    taken = 0
    while taken < len(names) and not papi.PAPI_add_named_event(
            events, names[taken].encode()):
        taken += 1
    assert taken and not papi.PAPI_start(events), names[0]
    os.write(writer, b"x")
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    counts = (c.c_longlong * taken)()
    assert not papi.PAPI_stop(events, counts)
    papi.PAPI_cleanup_eventset(events)
    os.waitpid(child, 0)
    return list(counts)


def by_papi(names):
    counts = []
    while len(counts) < len(names):
        counts += count_some(names[len(counts):len(counts) + 3])
    return counts


class Papi(StatCase):
    def setUp(self):
        os.sched_setaffinity(0, {0})
        for setting, value in (HT_LEAK, "Y"), (PARANOID, "2"), (WATCHDOG, "0"):
            self.addCleanup(setting.write_text, setting.read_text())
            setting.write_text(value)
        self.assertEqual(papi.PAPI_library_init(0x07010000), 0x07010000)

    def compare(self, names):
        """Returns how many were large enough for that to mean anything."""
        typed = ",".join(f"{name}:u" for name in names)
        ours = self.report(f"--rerun -e {typed} sh -c '{COMMAND[2]}'")
        large = 0
        for name, entry, theirs in zip(names, ours["events"], by_papi(names),
                                       strict=True):
            self.assertEqual(entry["status"], "exact", entry)
            self.assertAlmostEqual(entry["count"], max(theirs, 0), msg=name,
                                   delta=SLACK + abs(theirs) // 50)
            large += theirs > 3 * SLACK
        return large

    def test_every_preset_that_papi_offers_counts_the_same(self):
        names = list(offered())
        large = self.compare(names)
        print(f"# {len(names)} presets, {large} of them with large counts")
        self.assertGreaterEqual(len(names), 17)
        self.assertGreaterEqual(large, 8)

    def test_papis_spellings_of_perfs_events_count_the_same(self):
        self.assertGreaterEqual(self.compare([
            "perf::CYCLES", "PERF_COUNT_HW_INSTRUCTIONS",
            "perf::BRANCH-MISSES", "perf::PERF_COUNT_HW_BRANCH_INSTRUCTIONS",
            "PERF_COUNT_HW_CACHE_L1D:MISS", "PERF_COUNT_HW_CACHE_L1D",
            "PERF_COUNT_HW_CACHE_L1D:ACCESS:READ", "perf::L1-DCACHE-LOADS",
            "PERF_COUNT_HW_CACHE_MISSES"]), 8)

    def test_a_job_scripts_list_works_as_it_is(self):
        names = ["perf::TASK-CLOCK", "PERF_COUNT_SW_PAGE_FAULTS",
                 "PERF_COUNT_HW_CACHE_L1D:MISS", "PAPI_L2_DCM", "task-clock",
                 "page-faults"]
        events = self.report(f"-e {','.join(names)} true")["events"]
        self.assertEqual([entry["event"] for entry in events], names)
        counts = [entry["count"] for entry in events]
        self.assertEqual(counts[:2], counts[4:])
        self.assertTrue(all(counts[:3]))
        self.assertEqual({entry["status"] for entry in events}, {"exact"})
        self.refused("-e PERF_COUNT_HW_CACHE_L1D:MISS:ACCESS", "unknown event")

    def test_regions_count_the_rest_of_papis_default_list(self):
        environment = {"PMC_EVENTS": "perf::TASK-CLOCK,PAPI_TOT_INS",
                       "PMC_OUTPUT": "/tmp/papi.json"}
        subprocess.run(["marked", "1000"], env=os.environ | environment,
                       check=True, capture_output=True)
        report = json.loads(Path("/tmp/papi.json").read_text()
                            .splitlines()[0])
        self.assertEqual(
            [entry["status"] for entry in report["regions"][0]["events"]],
            ["not counted", "exact"])


tap.main()
