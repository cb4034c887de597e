# SPDX-License-Identifier: GPL-2.0
"""libpmcdev's calls for names, on made-up CPUs."""

import ctypes as c
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

INTEL, AMD = 1, 2
PRESET, METRIC = 1, 2
SMT = 1 << 31
FIXED_BASE = 32

lib = c.CDLL(str(Path(sys.argv[1]).parent / "libpmcdev" / "libpmcdev.so.1"))
for _name in "core_name", "formula_event_name", "error":
    getattr(lib, f"pmc_{_name}").restype = c.c_char_p


class CoreType(c.Structure):
    _fields_ = [("id", c.c_uint32), ("nr_cpus", c.c_uint32),
                *((name, c.c_uint64) for name in (
                    "counters", "firmware", "privileged", "config_mask")),
                ("arch_events", c.c_uint32), ("widths", c.c_uint32),
                ("sides", c.c_uint64), ("reserved", c.c_uint64)]


class Info(c.Structure):
    _fields_ = [*((name, c.c_uint32) for name in (
        "size", "flags", "abi_level", "state", "vendor", "family", "model",
        "version", "nr_leases", "nr_types")), ("types", CoreType * 4)]


class Event(c.Structure):
    _fields_ = [("name", c.c_char * 128), ("flags", c.c_uint32),
                ("set", c.c_uint32), ("encodings", c.c_uint64 * 3 * 4),
                ("period", c.c_uint64)]


class Name(c.Structure):
    _fields_ = [("size", c.c_uint32), ("kind", c.c_uint32),
                ("name", c.c_char_p), ("description", c.c_char_p),
                ("aliases", c.c_char_p)]


class Encoding(NamedTuple):
    config: int
    counters: int
    side: int


@dataclass(frozen=True)
class Cpu:
    vendor: int
    family: int
    model: int
    ids: tuple[int, ...] = (0,)     # of its kinds of core
    smt: bool = False
    general: int = 0xff

    @property
    def info(self) -> Any:
        info = Info(size=c.sizeof(Info), abi_level=1, vendor=self.vendor,
                    family=self.family, model=self.model,
                    state=SMT * self.smt, nr_types=len(self.ids))
        intel = self.vendor == INTEL
        for kind, number in zip(info.types, self.ids):
            kind.id = number
            kind.counters = self.general | intel * 0x7 << FIXED_BASE
            kind.config_mask = 0xff10ff84ffff if intel else 0xfff84ffff
            kind.arch_events = 0x7f
            kind.sides = 7 << 56
        return c.byref(info)

    @property
    def core(self) -> str:
        return str(lib.pmc_core_name(self.info, 0).decode())

    def names(self, kinds: int) -> dict[str, list[str]]:
        """Each name, with its aliases."""
        found = {}

        @c.CFUNCTYPE(c.c_int, c.POINTER(Name), c.c_void_p)  # type: ignore
        def visit(name: Any, _: object) -> int:
            found[name[0].name.decode()] = name[0].aliases.decode().split()
            return 0

        assert lib.pmc_names_walk(self.info, kinds, visit, None) == 0
        return found

    def encode(self, name: str) -> list[Encoding]:
        """For each kind of core; empty if it is refused."""
        event = Event()
        if lib.pmc_event_parse(self.info, name.encode(), c.byref(event),
                               c.c_size_t(c.sizeof(event))):
            return []
        return [Encoding(*event.encodings[i]) for i in range(len(self.ids))]

    def value(self, kind: int, name: str, seconds: float,
              count: Callable[[list[Encoding]], float]) -> float | None:
        """Of a preset or a metric; None if this CPU lacks it."""
        formula, value = c.c_void_p(), c.c_double()
        make = (lib.pmc_formula_metric if kind == METRIC else
                lib.pmc_formula_event)
        if make(self.info, name.encode(), c.byref(formula)):
            return None
        counts = [count(self.encode(
            lib.pmc_formula_event_name(formula, i).decode()))
            for i in range(lib.pmc_formula_events(formula))]
        failed = lib.pmc_formula_value(
            formula, (c.c_double * len(counts))(*counts), c.c_double(seconds),
            c.byref(value))
        lib.pmc_formula_free(formula)
        return float("nan") if failed else value.value


def error() -> str:
    return str(lib.pmc_error().decode())
