# SPDX-License-Identifier: GPL-2.0
"""Runs pmcdev import on Linux's lists, for CPUs other than this one."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import imported
import lists
from library import INTEL, Cpu

PROGRAM = Path(sys.argv[1]).parent / "tools" / "pmcdev-import"
SIDE_REGISTERS = 0, 0x1a6, 0x1a7, 0x3f7


def run(directory: str, cpu: Cpu, table: str) -> str:
    """Returns its complaint, if any."""
    maker = "GenuineIntel" if cpu.vendor == INTEL else "AuthenticAMD"
    stepping = 7 if directory == "cascadelakex" else 1
    return subprocess.run(
        [PROGRAM, "--cpu", f"{maker}-{cpu.family}-{cpu.model:X}-{stepping}",
         "-o", table, lists.LINUX], capture_output=True, text=True).stderr


def every_model() -> Iterator[tuple[str, str, str]]:
    with tempfile.NamedTemporaryFile() as table:
        for directory, cpu in lists.cpus():
            yield (directory, f"{cpu.family:x}:{cpu.model:x}",
                   run(directory, cpu, table.name))


def kinds_of(directory: str, cpu: Cpu) -> list[imported.Kind]:
    entries = lists.entries(directory)
    units = [unit for unit in lists.CORE_IDS if any(
        entry.get("Unit", "cpu") == unit and "EventName" in entry
        for entry in entries)]
    # The newer efficient cores have a later number than Crestmont's.
    cpu = replace(cpu, general=0x3ff, ids=tuple(
        lists.CORE_IDS[unit] + 2 * (unit == "cpu_atom") for unit in units))
    kinds = [imported.Kind(cpu.info, index, cpu.smt)
             for index in range(len(units))]
    for entry in entries:
        unit = entry.get("Unit", "cpu")
        for kind in (kind for kind in kinds
                     if unit in ("cpu", units[kind.index])):
            if "MetricName" in entry:
                kind.metrics[entry["MetricName"].lower()] = entry
            elif "EventName" in entry:
                name, event = entry["EventName"].lower(), lists.event_of(entry)
                kind.events[name] = event.config, event.side
                if (event.config & imported.ANY_THREAD or
                        lists.number(entry, "MSRIndex") not in SIDE_REGISTERS):
                    kind.special.add(name)
    return kinds


def judge(directory: str, cpu: Cpu) -> list[tuple[str, str, str]]:
    """In a process of its own, as the library keeps a CPU's first table."""
    with tempfile.NamedTemporaryFile() as table:
        assert not run(directory, cpu, table.name)
        os.environ["PMC_TABLE"] = table.name
        kinds = kinds_of(directory, cpu)
        verdicts = [pair for kind in kinds
                    for pair in imported.judge_events(kind)]
        verdicts += [pair for smt in (False, True)
                     for kind in kinds_of(directory, replace(cpu, smt=smt))
                     for pair in imported.judge_metrics(kind)]
    return [(directory, name, "" if verdict == "same" else verdict)
            for name, verdict in verdicts
            if verdict not in ("refused", "other")]


def every_name() -> Iterator[tuple[str, str, str]]:
    jobs = {directory: cpu for directory, cpu in lists.cpus()}
    with multiprocessing.Pool(maxtasksperchild=1) as pool:
        for findings in pool.starmap(judge, jobs.items(), 1):
            yield from findings
