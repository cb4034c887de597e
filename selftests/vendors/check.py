# SPDX-License-Identifier: GPL-2.0
"""Every preset, metric and native name, on every core that has a list."""

import dataclasses
import math
import re
import unittest
from collections.abc import Iterator

import importing
import library
import lists
import meanings
import papi
import tap
from differences import DIFFERENCES
from library import INTEL, METRIC, PRESET, Cpu, Encoding
from lists import SECONDS, Core

PARTS = "retiring", "bad-speculation", "frontend-bound", "backend-bound"


def ours(core: Core, kind: int, name: str, smt: bool = False) -> float | None:
    cpu = dataclasses.replace(core.cpu, smt=smt)
    return cpu.value(kind, name, SECONDS,
                     lambda on: core.count(on[0].config, on[0].side))


def agrees(value: float, choices: list[float]) -> bool:
    return any(math.isclose(value, choice) for choice in choices)


class Vendors(unittest.TestCase):
    def judge(self, kind: str, findings: Iterator[tuple[str, str, str]],
              least: int) -> None:
        """A finding is a core, a name, and a complaint unless all is well."""
        unused = {(pattern, name) for pattern, names, _ in DIFFERENCES[kind]
                  for name in names.split()}
        excuses = set(unused)
        agreed, wrong = 0, []
        for core, name, complaint in findings:
            fitting = {(pattern, listed) for pattern, listed in excuses
                       if re.fullmatch(listed, name) and
                       re.fullmatch(pattern, core)} if complaint else set()
            unused -= fitting
            agreed += not complaint
            if complaint and not fitting:
                wrong.append(f"{core}: {name}: {complaint}")
        print(f"# {agreed} agree")
        wrong += [f"{core}: {name}: no longer differs"
                  for core, name in unused]
        if wrong:
            self.fail(f"{len(wrong)} differ:\n" + "\n".join(wrong))
        self.assertGreaterEqual(agreed, least)

    def formulas(self, kind: int,
                 table: dict[str, str]) -> Iterator[tuple[str, str, str]]:
        for core in lists.cores():
            for name in core.cpu.names(kind):
                for smt in (False, True) * (not name.startswith("PAPI_")):
                    if (value := ours(core, kind, name, smt)) is None:
                        continue
                    choices = core.values(table[name], smt)
                    yield core.name, name, (
                        "" if agrees(value, choices) else
                        f"not the list's{' with SMT' * smt}" if choices else
                        "the list has no such thing")

    def test_presets_count_the_listed_events(self) -> None:
        self.judge("presets", self.formulas(PRESET, meanings.PRESETS), 3000)

    def test_metrics_are_the_vendors_or_divide_like_by_like(self) -> None:
        self.judge("metrics", self.formulas(METRIC, meanings.METRICS), 2000)

    def test_papis_presets_are_papis(self) -> None:
        self.judge("papi", papi.findings(), 1200)

    def test_papis_names_on_newer_cores_are_listed_events(self) -> None:
        def findings() -> Iterator[tuple[str, str, str]]:
            for core in lists.cores():
                for name, choices in meanings.PAPI.items():
                    value = ours(core, PRESET, name)
                    if value is not None and not papi.defines(core.cpu, name):
                        yield core.name, name, "not the list's" * (
                            not agrees(value, core.values(choices)))
        self.judge("papi elsewhere", findings(), 300)

    def test_a_dotted_name_is_perfs_event_or_is_refused(self) -> None:
        def findings() -> Iterator[tuple[str, str, str]]:
            for core in lists.cores():
                for name, event in core.events.items():
                    for got in core.cpu.encode(name) * ("." in name):
                        yield core.name, name, (
                            f"{got.config:x} {got.side:x}, and not "
                            f"{event.config:x} {event.side:x}" *
                            ((got.config, got.side) !=
                             (event.config, event.side)))
        self.judge("names", findings(), 5000)

    def test_an_event_gets_only_the_listed_counters(self) -> None:
        def findings() -> Iterator[tuple[str, str, str]]:
            for core in lists.cores():
                every = max(event.counters for event in core.events.values())
                every = (1 << every.bit_length()) - 1
                for name, event in core.events.items():
                    if core.cpu.vendor != INTEL or event.is_fixed:
                        continue
                    term = "frontend" if event.config & 0xff in (
                        0xc6, 0xad, 0xc2) else "offcore_rsp"
                    side = f",{term}={event.side}" * bool(event.side)
                    for got in core.cpu.encode(
                            f"cpu/config={event.config}{side}/"):
                        yield core.name, name, (
                            f"{event.config:x} on {got.counters & every:x}, "
                            f"and not {event.counters:x}" *
                            bool(got.counters & every & ~event.counters))
        self.judge("counters", findings(), 10000)

    def test_every_model_is_known(self) -> None:
        def findings() -> Iterator[tuple[str, str, str]]:
            named = [(name, cpu) for name, cpu in lists.intel_models().items()
                     if cpu.family in (6, 18, 19) and 0xf <= cpu.model < 0xff
                     or cpu.family > 15]
            for name, cpu in [*lists.cpus(), *named]:
                zen = name.startswith("amdzen")
                known = (cpu.core == f"Zen {name[-1]}" if zen else
                         "unlisted" not in cpu.core)
                yield name, f"{cpu.family:x}:{cpu.model:x}", (
                    f"taken for {cpu.core}" * (not known))
        self.judge("models", findings(), 600)

    def test_every_model_imports(self) -> None:
        self.judge("imports", importing.every_model(), 400)

    def test_imported_events_and_metrics_are_the_lists(self) -> None:
        self.judge("imported", importing.every_name(), 20000)

    def test_a_hybrid_gives_each_cores_own_topdown(self) -> None:
        """Given that a core's four kinds of slot are all of its slots."""
        checked = 0
        for big in lists.cores():
            small = [core for core in lists.cores() if core.name ==
                     big.name.replace(":core", ":atom") != big.name]
            for index, core in enumerate([big, *small] * len(small)):
                both = Cpu(INTEL, big.cpu.family, big.cpu.model,
                           big.cpu.ids + small[0].cpu.ids, general=0x3ff)
                whole = core.with_whole_slots()

                def count(on: list[Encoding]) -> float:
                    self.assertTrue(on[index].counters, library.error())
                    return whole.count(on[index].config)

                for name in PARTS:
                    value = both.value(METRIC, name, SECONDS, count) or 0
                    self.assertTrue(
                        agrees(value, whole.values(meanings.METRICS[name])),
                        f"{core.name}: {name}")
                    checked += 1
        self.assertGreaterEqual(checked, 48)


if __name__ == "__main__":
    tap.main()
