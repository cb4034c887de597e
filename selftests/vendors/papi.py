# SPDX-License-Identifier: GPL-2.0
"""PAPI's presets as the installed PAPI defines them, encoded by libpfm4."""

import ctypes as c
import functools
import random
from collections.abc import Iterator
from pathlib import Path

from library import AMD, INTEL, PRESET, Cpu

# Modes, interrupt and enable.
CONTROL_BITS = 0x530000

# By libpfm4's names, which PAPI's table uses.
CPUS = {
    **{name: Cpu(INTEL, 6, model) for name, model in {
        "core": 0x17, "nhm": 0x1a, "wsm": 0x25, "snb": 0x2a, "snb_ep": 0x2d,
        "ivb": 0x3a, "ivb_ep": 0x3e, "hsw": 0x3c, "hsw_ep": 0x3f, "bdw": 0x3d,
        "bdw_ep": 0x4f, "skl": 0x5e, "skx": 0x55, "clx": 0x55, "icx": 0x6a,
        "spr": 0x8f, "atom": 0x1c, "slm": 0x37}.items()},
    **{f"amd64_fam{family:x}h{name}": Cpu(AMD, family, model)
       for family, model, name in [
           (0x10, 2, "_barcelona"), (0x11, 3, "_turion"), (0x12, 1, "_llano"),
           (0x14, 1, "_bobcat"), (0x15, 1, "_interlagos"), (0x16, 0, ""),
           (0x17, 1, "_zen1"), (0x17, 0x31, "_zen2"), (0x19, 1, "_zen3"),
           (0x19, 0x11, "_zen4")]},
}

pfm = c.CDLL("libpfm.so.4")


class Request(c.Structure):
    _fields_ = [("codes", c.c_void_p), ("name", c.c_void_p),
                ("size", c.c_size_t), ("count", c.c_int), ("index", c.c_int)]


def encode(pmu: str, name: str) -> tuple[int, int] | None:
    """The selector and the side value."""
    codes = (c.c_uint64 * 4)()
    request = Request(c.addressof(codes), None, c.sizeof(Request), 4)
    pfm.pfm_initialize()
    if pfm.pfm_get_os_event_encoding(f"{pmu}::{name}".encode(), 8, 0,
                                     c.byref(request)):
        return None
    config = int(codes[0]) & ~CONTROL_BITS
    # libpfm4's code for the fixed counter of reference cycles.
    is_fixed = config == 0x300 and not pmu.startswith("amd")
    return 0x13c if is_fixed else config, int(codes[1]) * (request.count > 1)


@functools.cache
def definitions() -> dict[tuple[str, str], list[str]]:
    """By PMU and preset: how it is derived, and from what."""
    table, = Path("/usr/share/papi").glob("*/papi_events.csv")
    found: dict[tuple[str, str], list[str]] = {}
    pmus: list[str] = []
    last = ""
    for line in table.read_text().splitlines():
        kind, *rest = (word.strip() for word in
                       line.split(",NOTE")[0].split(","))
        if kind == "CPU":
            pmus = pmus * (last == "CPU") + rest
        elif kind == "PRESET":
            found |= {(pmu, rest[0]): rest[1:] for pmu in pmus}
        else:
            continue
        last = kind
    return found


def defines(cpu: Cpu, name: str) -> bool:
    return any((pmu, name) in definitions() and other.core == cpu.core
               for pmu, other in CPUS.items())


def count(config: int, side: int) -> float:
    """Made up, and adding up over the bits of the unit mask."""
    bits = [bit for bit in range(8, 16) if config >> bit & 1] or [0]
    return sum(random.Random(f"{config & ~0xff00} {side} {bit}")
               .uniform(1, 2) for bit in bits)


def derive(how: str, steps: str, counts: list[float]) -> float:
    if how == "DERIVED_SUB":
        return counts[0] - sum(counts[1:])
    if how != "DERIVED_POSTFIX":
        return sum(counts)
    stack: list[float] = []
    for step in filter(None, steps.split("|")):
        if step in "+-*":
            b, a = stack.pop(), stack.pop()
            stack.append({"+": a + b, "-": a - b, "*": a * b}[step])
        else:
            stack.append(counts[int(step[1:])] if "N" in step else int(step))
    return stack[0]


def findings() -> Iterator[tuple[str, str, str]]:
    for (pmu, name), (how, *events) in definitions().items():
        if pmu not in CPUS:
            continue
        value = CPUS[pmu].value(PRESET, name, 1,
                                lambda on: count(on[0].config, on[0].side))
        steps = events.pop(0) if how == "DERIVED_POSTFIX" else ""
        # PAPI takes the architectural events from whichever PMU has them.
        configs = [encode(pmu, event) or encode("core", event)
                   for event in events if event]
        # PAPI does not offer one whose events libpfm4 lacks.
        if None in configs:
            continue
        counts = [count(*config) for config in configs if config]
        yield pmu, name, f"PAPI has {events}, {configs}" * (
            value is None or abs(derive(how, steps, counts) - value) > 1e-6)
