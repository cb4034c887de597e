# SPDX-License-Identifier: GPL-2.0
"""Every event and metric that the guest's perf lists, against pmcdev's.

Everyday: zen4
Matrix: skylake sapphirerapids alderlake lunarlake zen2 zen4
"""

import collections
import ctypes as c
import json
import os
import re
import subprocess
import sys

import tap
from stat_json import StatCase

sys.path.insert(0, str(tap.ROOT / "selftests" / "vendors"))

import imported  # noqa: E402
from library import SMT, Info, lib  # noqa: E402

CPU = os.environ["RIG_CPU"]
# The least of perf's events that we encode, and of its metrics that we give.
LEAST = {"skylake": (540, 180), "sapphirerapids": (380, 220),
         "alderlake": (430, 260), "lunarlake": (70, 0), "zen2": (200, 8),
         "zen4": (335, 45)}
SHIFTS = {"edge": 18, "inv": 23, "cmask": 24, "eq": 36}
SIDES = "offcore_rsp", "snoop_rsp", "frontend"
# Its formulas name only metrics that the performance cores have too.
UNMARKED = "tma_resource_bound", "tma_allocation_restriction"


def output(*command):
    return json.loads(subprocess.run(command, check=True, text=True,
                                     stdout=subprocess.PIPE).stdout)


def add_event(kind, entry):
    terms = {name: int(value or "1", 0) for name, _, value in (
        term.partition("=") for term in
        entry["Encoding"].split("/")[1].split(","))}
    event, unit = terms.pop("event"), terms.pop("umask", 0)
    config = (event & 0xff | (unit & 0xff) << 8 | event >> 8 << 32 |
              unit >> 8 << 40)
    for name, shift in SHIFTS.items():
        config |= terms.pop(name, 0) << shift
    side = sum(terms.pop(name, 0) for name in SIDES)
    kind.events[entry["EventName"]] = config, side
    if set(terms) - {"period"}:
        kind.special.add(entry["EventName"])


def kinds_of(entries):
    """By perf's name for each kind of core."""
    info = Info(size=c.sizeof(Info))
    assert not lib.pmc_device_info(lib.pmc_device_open(), c.byref(info))
    kinds = {lib.pmc_core_prefix(c.byref(info), index).decode():
             imported.Kind(c.byref(info), index, bool(info.state & SMT))
             for index in range(info.nr_types)}
    for entry in entries:
        if "MetricName" in entry:
            name = entry["MetricName"].lower()
            on_atom = "cpu_atom@" in entry["MetricExpr"] or name in UNMARKED
            kind = [*kinds.values()][0]
            kinds.get("cpu_atom" if on_atom else "cpu_core",
                      kind).metrics[name] = entry
        elif entry.get("Unit") in kinds and "Encoding" in entry:
            add_event(kinds[entry["Unit"]], entry)
    return kinds


ENTRIES = output("perf", "list", "-j", "pmu", "metric")
for _entry in ENTRIES:
    if "MetricName" in _entry:
        _entry["MetricName"] = _entry["MetricName"].replace(" ", "")
LISTED = output("pmcdev", "list", "-j", "-k", "all")["names"]
KINDS = kinds_of(ENTRIES)


class VendorNames(StatCase):
    def tally(self, verdicts, allowed):
        verdicts = list(verdicts)
        self.assertEqual([pair for pair in verdicts
                          if pair[1] not in ("same", allowed)], [])
        counts = collections.Counter(verdict for _, verdict in verdicts)
        print(f"# {CPU}: {dict(counts)}")
        return counts["same"]

    def test_each_event_has_perfs_encoding_or_a_reason(self):
        # The kernel's names are presets, which preset_perf_test checks. Those
        # of top-down stand for PERF_METRICS there, or have a factor.
        presets = {alias.lower() for entry in LISTED
                   for alias in (entry["name"], *entry["aliases"])
                   if entry["kind"] == "preset" and "topdown-" in alias}
        same = self.tally(
            ((name, verdict) for kind in KINDS.values()
             for name, verdict in imported.judge_events(kind)
             if name not in presets), "refused")
        self.assertGreaterEqual(same, LEAST[CPU][0])

    def test_each_metric_has_perfs_value_unit_and_threshold(self):
        same = self.tally((pair for kind in KINDS.values()
                           for pair in imported.judge_metrics(kind)), "other")
        self.assertGreaterEqual(same, LEAST[CPU][1])

    def test_each_is_listed_with_its_description_and_any_reason(self):
        listed = collections.defaultdict(list)
        for entry in LISTED:
            bare = re.sub(r"^cpu_\w+/|perf::|/$", "", entry["name"]).lower()
            for name in bare, *entry["aliases"]:
                listed[entry["kind"] == "metric", name.lower()].append(entry)
            self.assertNotEqual(entry["available"], bool(entry["reason"]))
        for entry in ENTRIES:
            is_metric = "MetricName" in entry
            if is_metric or entry.get("Unit") in KINDS:
                name = entry["MetricName" if is_metric else "EventName"]
                found = listed[is_metric, name.lower()]
                self.assertTrue(found, name)
                self.assertTrue(found[0]["description"] or
                                not entry.get("BriefDescription"), name)
                groups = {*entry.get("MetricGroup", "").replace(";", " ")
                          .split()}
                self.assertLessEqual(
                    groups - {"No_group"},
                    {group for each in found for group in each["groups"]})

    def test_what_needs_only_the_cores_is_available_in_the_list(self):
        available = {entry["name"].lower() for entry in LISTED
                     if entry["available"]}
        for kind in KINDS.values():
            for name, verdict in imported.judge_metrics(kind):
                self.assertTrue(
                    verdict == "other" or
                    {name, kind.typed(name)} & available, name)

    def test_amds_names_have_amds_selectors(self):
        names = "ex_ret_brn_misp", "ls_dispatch.ld_dispatch"
        if not CPU.startswith("zen"):
            self.refused(f"-e {names[0]}", "unknown event")
            return
        self.assertEqual([KINDS["cpu"].encode(name)[0] for name in names],
                         [0xc3, 0x129])
        misses, loads, *presets = self.report(
            f"-e {{{','.join(names)},branch-misses,r0129}}:u true")["events"]
        self.assertEqual([misses["count"], loads["count"]],
                         [preset["count"] for preset in presets])
        self.assertGreater(misses["count"] * loads["count"], 0)


tap.main()
