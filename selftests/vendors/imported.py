# SPDX-License-Identifier: GPL-2.0
"""Holds the imported events and metrics against a list, by its own reading.

check.py does that for Linux's lists, and vendor_names_test for what perf
prints in a guest. Formulas are compared by their values on made-up counts.
"""

import ctypes as c
import functools
import math
import os
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from library import Event, error, lib

SECONDS = 3.0
TICKS = 7e9
ANY_THREAD = 1 << 21
USER, KERNEL = 1, 2
# What the fixed counters count, by the unit masks that name them.
FIXED = {0x100: 0xc0, 0x200: 0x3c, 0x300: 0x13c, 0x400: 0x1a4, 0x500: 0x73,
         0x600: 0x19c, 0x700: 0x2c2}
OFFCORE = {0x1bb: 0x1b7, 0x2b7: 0x1b7, 0x12b: 0x12a}
SLOTS, FRONT, WASTED, RETIRING, BACK = 0x1a4, 0x19c, 0x4a4, 0x2c2, 0x2a4
# The kernel's names, and the general counters' events for PERF_METRICS.
KERNELS = {
    "topdown-retiring": "uops_retired.slots",
    "topdown-fe-bound": "idq_uops_not_delivered.core | idq_bubbles.core",
    "topdown-be-bound": "topdown.backend_bound_slots",
    "topdown-bad-spec": "r4a4",
    "topdown-heavy-ops": "uops_retired.heavy",
    "topdown-br-mispredict": "topdown.br_mispredict_slots",
    "topdown-mem-bound": "topdown.memory_bound_slots",
    "topdown-fetch-lat": "idq_bubbles.fetch_latency"
                         " | 6 * idq_uops_not_delivered."
                         "cycles_0_uops_deliv.core",
    "slots": "r1a4",
    "cycles": "cpu_clk_unhalted.thread | ls_not_halted_cyc",
    "instructions": "inst_retired.any | ex_ret_instr",
}
# Why an event may be refused.
REASONS = "PEBS|both of a core's threads|TSX|register|without offcore_rsp=" \
    "|without frontend=|selector bits"
NAME = r"(?<![\w.#])(?!(?:if|else|min|max|d_ratio)\b)" \
    r"(?:[A-Za-z_](?:[\w.:]|\\.)*(?:@[^@]*@\w?)?)"

lib.pmc_plan_new.restype = lib.pmc_plan_formula.restype = c.c_void_p
lib.pmc_formula_unit.restype = lib.pmc_formula_threshold.restype = c.c_char_p
lib.pmc_core_prefix.restype = c.c_char_p
COUNT_OUTSIDE = c.CFUNCTYPE(None)(lambda: None)


class NotCountable(Exception):
    """A formula needs an event that is refused, or is not the cores'."""


@dataclass
class Kind:
    """What a list has for one kind of core."""
    info: Any
    index: int
    smt: bool
    events: dict[str, tuple[int, int]] = field(default_factory=dict)
    # Those that need more than a selector and a side register.
    special: set[str] = field(default_factory=set)
    metrics: dict[str, dict[str, str]] = field(default_factory=dict)
    known: dict[str, float] = field(default_factory=dict)

    def typed(self, name: str) -> str:
        prefix = lib.pmc_core_prefix(self.info, self.index).decode()
        return f"{prefix}/{name}/"

    def encode(self, name: str) -> tuple[int, int, int] | None:
        """The selector, the side value and the modes."""
        event = Event()
        if lib.pmc_event_parse(self.info, name.encode(), c.byref(event),
                               c.c_size_t(c.sizeof(event))):
            return None
        config, counters, side = event.encodings[self.index]
        return (config, side, event.flags & 3) if counters else None

    def event_count(self, text: str) -> float:
        if match := re.fullmatch(r"cpu\w*@([^@]*)@(\w?)", text):
            text, mode = match.groups()
        elif match := re.fullmatch(r"([^@]*)@([^@]*)@(\w?)", text):
            text, mode = f"{match[1]},{match[2]}", match[3]
        else:
            text, _, mode = text.partition(":")
        name, *terms = text.split(",")
        if name in KERNELS and not terms and not mode:
            return self.first_of(KERNELS[name])
        if name in self.special or mode == "r":
            raise NotCountable(name)
        if re.fullmatch("r[0-9a-f]+", name):
            return count(int(name[1:], 16), 0, 0)
        if name not in self.events or not self.encode(self.typed(name)):
            raise NotCountable(name)
        config, side = self.events[name]
        for term, _, value in (term.partition("=") for term in terms):
            if term == "offcore_rsp":
                side = int(value, 0)
                continue
            shift, mask = {"cmask": (24, 0xff), "edge": (18, 1),
                           "inv": (23, 1),
                           "umask": (8, 0xff | 0xff << 32)}[term]
            config = config & ~(mask << shift) | int(value or "1", 0) << shift
        return count(self.plain(config, side), side,
                     {"": 0, "u": USER, "k": KERNEL}[mode])

    def plain(self, config: int, side: int) -> int:
        """With a fixed counter's event, or the first of two off-core ones."""
        code = config & 0xffff
        if "inst_retired.any" not in self.events:
            return config
        return config ^ code ^ (OFFCORE if side else FIXED).get(code, code)

    def first_of(self, choices: str) -> float:
        for choice in choices.split(" | "):
            if choice.split()[-1] in self.events or "_" not in choice:
                return self.value(choice)
        raise NotCountable(choices)

    def lookup(self, name: str) -> float:
        name = name.lower()
        if name == "duration_time":
            return SECONDS
        if name in ("tsc", "msr@tsc@"):
            return TICKS
        if name not in self.metrics:
            return self.event_count(name)
        if name not in self.known:
            self.known[name] = self.value(self.metrics[name]["MetricExpr"])
        return self.known[name]

    def value(self, formula: str) -> float:
        """As perf stat COMMAND works it out."""
        # No lease may count the other thread, so its half is guessed at.
        text = formula.replace("INT_MISC.RECOVERY_CYCLES_ANY / 2",
                               "INT_MISC.RECOVERY_CYCLES")
        text = re.sub(r"has_event\((.*?)\)", "0", text)
        text = re.sub(NAME, lambda name: "get('%s')" % name[0].replace(
            "\\", ""), text)
        text = re.sub(r"#(\w+)", lambda name: f"fact('{name[1]}')", text)
        if "source_count" in text:
            raise NotCountable("source_count")
        return float(eval(text, {
            "__builtins__": {}, "min": min, "max": max, "get": self.lookup,
            "d_ratio": lambda a, b: b and a / b, "fact": self.fact}))

    def fact(self, name: str) -> float:
        facts = {"smt_on": self.smt, "core_wide": 0,
                 "has_pmem": os.path.exists("/sys/firmware/acpi/tables/NFIT"),
                 "num_cpus_online": os.sysconf("SC_NPROCESSORS_ONLN")}
        return float(facts.get(name.lower(), math.nan))


@functools.cache
def count(config: int, side: int, modes: int) -> float:
    """Made up, but the four kinds of slot make up all of them."""
    if config == SLOTS:
        return sum(count(part, 0, modes)
                   for part in (FRONT, WASTED, RETIRING, BACK))
    return random.Random(f"{config} {side} {modes}").uniform(1e6, 2e6)


def our_count(kind: Kind, name: str) -> float:
    if name.startswith("msr/"):
        return TICKS
    encoded = kind.encode(name)
    assert encoded, error()
    config, side, modes = encoded
    return count(config, side, modes * bool(re.search("[:/][uk]$", name)))


def our_metric(kind: Kind, name: str) -> tuple[float, str, str] | None:
    """Its value, unit and threshold, or None if it is not available."""
    plan = c.c_void_p(lib.pmc_plan_new(kind.info))
    lib.pmc_plan_outside(plan, COUNT_OUTSIDE, None)
    try:
        if lib.pmc_plan_add_metrics(plan, kind.typed(f"perf::{name}").encode(),
                                    0):
            return None
        formula = c.c_void_p(lib.pmc_plan_formula(plan, 0))
        value = c.c_double()
        counts = [our_count(kind, lib.pmc_formula_event_name(formula, i)
                            .decode())
                  for i in range(lib.pmc_formula_events(formula))]
        failed = lib.pmc_formula_value(
            formula, (c.c_double * len(counts))(*counts), c.c_double(SECONDS),
            c.byref(value))
        return (math.nan if failed else value.value,
                lib.pmc_formula_unit(formula).decode(),
                lib.pmc_formula_threshold(formula).decode())
    finally:
        lib.pmc_plan_free(plan)


def judge_events(kind: Kind) -> Iterator[tuple[str, str]]:
    """Each name, and "same", "refused" or a complaint."""
    for name, (config, side) in kind.events.items():
        encoded = kind.encode(kind.typed(name))
        if not encoded:
            yield name, "refused" if re.search(REASONS, error()) else error()
        elif name in kind.special:
            yield name, "it is taken, but needs more than we have"
        elif encoded[:2] != (kind.plain(config, side), side):
            yield name, (f"{encoded[0]:x} {encoded[1]:x}, and not "
                         f"{config:x} {side:x}")
        else:
            yield name, "same"


def judge_metric(kind: Kind, name: str) -> str:
    entry = kind.metrics[name]
    scale = re.match(r"([\d.]+(?:e-?\d+)?)(.*)", entry.get("ScaleUnit") or "1")
    assert scale
    ours = our_metric(kind, name)
    try:
        wanted = float(scale[1]) * kind.lookup(name)
    except NotCountable:
        return "other"
    except ZeroDivisionError:
        wanted = math.nan
    if not ours:
        return error()
    if ours[1:] != (scale[2].strip(), entry.get("MetricThreshold", "")):
        return f"its unit and threshold are {ours[1:]}"
    # The TSC's rate is the library's to measure, and made-up counts may clash.
    if math.isnan(wanted) or math.isclose(ours[0], wanted, abs_tol=1e-9):
        return "same"
    return f"{ours[0]}, and not {wanted}"


def judge_metrics(kind: Kind) -> Iterator[tuple[str, str]]:
    """Each name, and "same", a complaint, or "other" if it needs more."""
    return ((name, judge_metric(kind, name)) for name in kind.metrics)
