# SPDX-License-Identifier: GPL-2.0
"""The vendors' events and metrics, as the Linux in $LINUX has them.

Formulas are compared by their values. Each event has a made-up count, which
adds up over the bits of its unit mask, so that two ways to say one thing agree
and any other two differ.
"""

import contextlib
import csv
import functools
import itertools
import json
import os
import random
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import meanings
from library import AMD, INTEL, Cpu

LINUX = Path(os.environ["LINUX"])
LISTS = LINUX / "tools/perf/pmu-events/arch/x86"

SECONDS = 3.0
STRING = re.compile(r"(?<![\w.])[A-Z][A-Z0-9_]*(?![\w.])")
UNIT_MASK = 0xff << 8 | 0xff << 40
# The lists give a fixed counter's event as number 0, with these unit masks.
FIXED = {1: 0xc0, 2: 0x3c, 3: 0x13c, 4: 0x1a4, 5: 0x73, 6: 0x19c, 7: 0x2c2}
# perf ignores what the lists say of these, since the oldest have no codes.
RENUMBERED = {"inst_retired.any": 0xc0, "inst_retired.any_p": 0xc0,
              "cpu_clk_unhalted.thread": 0x3c, "cpu_clk_unhalted.core": 0x3c,
              "cpu_clk_unhalted.ref": 0x13c}
# Leaf 0x1A's value for each of perf's units.
CORE_IDS = {"cpu": 0, "cpu_core": 0x40000001, "cpu_atom": 0x20000001,
            "cpu_lowpower": 0x20000002}

# Fields of PERF_METRICS, which the module does not offer, and the events that
# Intel gives for counting the same on general counters. Where it corrects the
# fields, it takes their sum to be the slots.
FIELDS = {
    "topdown-retiring": "UOPS_RETIRED.SLOTS",
    "topdown-fe-bound": "IDQ_BUBBLES.CORE | IDQ_UOPS_NOT_DELIVERED.CORE",
    "topdown-be-bound": "TOPDOWN.BACKEND_BOUND_SLOTS",
    "topdown-heavy-ops": "UOPS_RETIRED.HEAVY",
    "topdown-br-mispredict": "TOPDOWN.BR_MISPREDICT_SLOTS",
    "topdown-mem-bound": "TOPDOWN.MEMORY_BOUND_SLOTS",
    "topdown-fetch-lat": "IDQ_BUBBLES.FETCH_LATENCY"
                         " || 6 * IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE",
}
ALL_FIELDS = "(topdown-fe-bound + topdown-bad-spec + topdown-retiring + " \
    "topdown-be-bound)"


class Unlisted(Exception):
    """A formula names something that this core's list does not have."""


def number(entry: dict[str, str], key: str) -> int:
    return int(entry.get(key, "0").split(",")[0], 0)


@dataclass(frozen=True)
class Event:
    config: int
    side: int
    counters: int   # the general ones; 0 if it has a fixed counter
    is_fixed: bool


def event_of(entry: dict[str, str]) -> Event:
    code, unit = number(entry, "EventCode"), number(entry, "UMask")
    config = (code & 0xff | code >> 8 << 32 | (unit & 0xff) << 8 |
              unit >> 8 << 40 | number(entry, "EdgeDetect") << 18 |
              number(entry, "AnyThread") << 21 |
              number(entry, "Invert") << 23 |
              number(entry, "CounterMask") << 24 |
              number(entry, "Equal") << 36)
    config = RENUMBERED.get(entry["EventName"].lower(), config)
    # The lists leave out a field that is 0, and AMD's name no counters.
    counters = entry.get("Counter", "0")
    side = number(entry, "MSRValue")
    if not counters.startswith("Fixed"):
        return Event(config, side, sum(1 << int(n) for n in
                                       counters.split(",")), False)
    if not config & 0xff:
        config = config & ~UNIT_MASK | FIXED.get(unit, 0)
    return Event(config, side, 0, True)


@dataclass
class Core:
    """One kind of core in one list."""
    name: str
    cpu: Cpu
    events: dict[str, Event] = field(default_factory=dict)
    metrics: dict[str, str] = field(default_factory=dict)
    counts: dict[int, float] = field(default_factory=dict)  # not made up

    def with_whole_slots(self) -> "Core":
        """One whose four kinds of slot add up to all of them."""
        parts = self.values("ALL_PARTS")[0]
        counts = {0x1a4: parts}
        for slots in self.values("SLOTS")[:1]:
            counts[0x3c] = self.count(0x3c) * parts / slots
        return replace(self, counts=counts)

    @functools.cached_property
    def unit_bits(self) -> dict[int, int]:
        """By event, the bits of its unit mask that mean anything."""
        bits = {0x2e: 0x4f00} if self.cpu.vendor == INTEL else {}
        for event in self.events.values():
            rest = event.config & ~UNIT_MASK
            bits[rest] = bits.get(rest, 0) | event.config & UNIT_MASK
        return bits

    def count(self, config: int, side: int = 0) -> float:
        if config in self.counts:
            return self.counts[config]
        rest = config & ~UNIT_MASK
        mask = config & self.unit_bits.get(rest, 0) or config & UNIT_MASK
        bits = [bit for bit in range(48) if mask >> bit & 1] or [0]
        # No cycle has so many events.
        if config >> 24 & 0xff == 0xff:
            return 0
        # Slots and cycles are plenty, so that no remainder of them is below 0.
        scale = 50 if config in (0x3c, 0x1a4, 0x76) else 1
        return scale * sum(random.Random(f"{self.name} {rest} {side} {bit}")
                           .uniform(1e6, 2e6) for bit in bits)

    def config(self, name: str) -> int:
        if name.lower() not in self.events:
            raise Unlisted(name)
        return self.events[name.lower()].config

    def lookup(self, name: str, smt: bool) -> float:
        name = name.lower()
        if name == "duration_time":
            return SECONDS
        if name == "l2_is_last" and self.name in meanings.L2_IS_LAST:
            return 1
        if name == "width" and self.name in meanings.WIDTHS:
            return meanings.WIDTHS[self.name]
        if name in self.events:
            return self.count(self.events[name].config, self.events[name].side)
        if name in self.metrics:
            return self.value(self.metrics[name], smt)
        if name in FIELDS:
            return self.values(FIELDS[name], smt)[0]
        if name == "topdown-bad-spec":
            return self.lookup("topdown.bad_spec_slots", smt)
        if re.fullmatch("r[0-9a-f]{4}", name):
            return self.count(int(name[1:], 16))
        raise Unlisted(name)

    def value(self, formula: str, smt: bool = False) -> float:
        """Of a formula in perf's syntax, for one thread, as perf stat CMD."""
        text = re.sub(r"cpu\w*@([^@\\]*)\\,cmask\\=(\w+)@", lambda event: repr(
            self.count(self.config(event[1]) | int(event[2], 0) << 24)),
            formula)
        text = re.sub(r"cpu\w*@([^@]*)@", r"\1", text).replace("\\-", "-")
        if "int_misc.uop_dropping" in self.metrics.get(
                "tma_frontend_bound", "").lower():
            text = text.replace(ALL_FIELDS, "TOPDOWN.SLOTS")
        # No lease may count the other thread, so its half is guessed at.
        text = text.replace("INT_MISC.RECOVERY_CYCLES_ANY / 2",
                            "INT_MISC.RECOVERY_CYCLES")
        # Without a sibling the two ways agree, and ours is the shorter.
        text = text.replace("#core_wide < 1", "#SMT_on")
        text = text.replace("#SMT_on", str(int(smt)))
        text = re.sub(r"(?<![\w.])(?!(?:if|else|min|max|d_ratio)\b)"
                      r"[A-Za-z][\w.]*(?:-[a-z]+)*",
                      lambda name: f"get('{name[0]}')", text)
        return float(eval(text, {
            "__builtins__": {}, "min": min, "max": max,
            "d_ratio": lambda a, b: a / b,
            "get": lambda name: self.lookup(name, smt)}))

    def _expanded(self, formula: str, smt: bool) -> list[str]:
        """With each choice for each of the strings of meanings.py in it."""
        names = sorted(set(STRING.findall(formula)) & set(vars(meanings)))
        texts = []
        for values in itertools.product(*(
                self.values(vars(meanings)[name], smt) for name in names)):
            choice = dict(zip(names, map("({:.17f})".format, values)))
            texts.append(STRING.sub(lambda name: choice.get(name[0], name[0]),
                                    formula))
        return texts

    def values(self, choices: str, smt: bool = False) -> list[float]:
        """Of the formulas that this list has the names for."""
        found: list[float] = []
        for tier in " ".join(choices.split()).split("||"):
            for formula in tier.split("|"):
                for text in self._expanded(formula.strip(), smt):
                    with contextlib.suppress(Unlisted):
                        found.append(self.value(text, smt))
            if found:
                break
        return found


def entries(directory: str) -> list[dict[str, str]]:
    files: list[Any] = [json.loads(path.read_text()) for path in
                        sorted((LISTS / directory).glob("*.json"))]
    return [entry for file in files if isinstance(file, list)
            for entry in file]


def _cores_of(directory: str, cpu: Cpu) -> list[Core]:
    found: dict[str, Core] = {}
    for entry in entries(directory):
        unit = entry.get("Unit", "cpu")
        if unit not in CORE_IDS:
            continue
        core = found.setdefault(unit, Core(
            directory + unit.removeprefix("cpu").replace("_", ":"),
            Cpu(cpu.vendor, cpu.family, cpu.model, (CORE_IDS[unit],),
                general=0x3ff)))
        if "EventName" in entry:
            core.events[entry["EventName"].lower()] = event_of(entry)
        elif "MetricName" in entry:
            core.metrics[entry["MetricName"].lower()] = entry["MetricExpr"]
    return [core for _, core in sorted(found.items()) if core.events]


def zen_generations() -> dict[tuple[int, int], int]:
    """By family and model. perf's own patterns take in models not yet made."""
    code = (LINUX / "arch/x86/kernel/cpu/amd.c").read_text()
    code = code[code.index("Figure out Zen generations"):].split("\n}")[0]
    found: dict[tuple[int, int], int] = {}
    models: list[int] = []
    family = 0
    for line in code.splitlines():
        if match := re.match(r"\tcase (\w+):", line):
            family = int(match[1], 0)
        elif match := re.match(r"\t\tcase (\w+) \.\.\. (\w+):", line):
            models += range(int(match[1], 0), int(match[2], 0) + 1)
        elif match := re.search(r"X86_FEATURE_ZEN(\d)", line):
            found |= {(family, model): int(match[1]) for model in models}
            models = []
    return found


def intel_models() -> dict[str, Cpu]:
    """Those that Linux has names for, whether or not perf has their lists."""
    text = (LINUX / "arch/x86/include/asm/intel-family.h").read_text()
    return {name: Cpu(INTEL, int(family), int(model, 0))
            for name, family, model in
            re.findall(r"define INTEL_(\w+)\s+IFM\((\d+), (0x\w+)\)", text)}


@functools.cache
def cpus() -> list[tuple[str, Cpu]]:
    """Every model that has a list, with the list's directory."""
    with open(LISTS / "mapfile.csv") as file:
        rows = list(csv.DictReader(file))
    found = [(f"amdzen{generation}", Cpu(AMD, *model))
             for model, generation in zen_generations().items()]
    for row in rows:
        vendor, family, models, *_ = row["Family-model"].split("-")
        found += [(row["Filename"], Cpu(INTEL, int(family), model))
                  for model in range(256) if vendor == "GenuineIntel" and
                  re.fullmatch(models, f"{model:X}")]
    return found


@functools.cache
def cores() -> list[Core]:
    """Each list's cores, once for each kind that pmcdev takes its CPUs for."""
    kinds = {(directory, cpu.core): cpu for directory, cpu in cpus()}
    return [core for (directory, _), cpu in kinds.items()
            for core in _cores_of(directory, cpu)]
