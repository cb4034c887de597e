# SPDX-License-Identifier: GPL-2.0
"""Installs, upgrades and removes pmcdev in a guest with a whole Debian."""

import argparse
import shutil
import textwrap
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO

from launcher import build, cache
from launcher.common import CHECKOUT, RigError

import guest
import image
import loaders
import payload
from guest import WORK, Disk, Failure
from scenarios import SCENARIOS, Scenario

LOGS = CHECKOUT / "build/logs"
DISKS = WORK / "disks"
BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}


def _left_by(name: str) -> Path:
    return DISKS / f"{name}.img"


def _report(name: str, began: float, failure: Failure | None = None) -> bool:
    line = (f"{'FAIL' if failure else 'ok':4} {name} "
            f"({time.monotonic() - began:.0f} s)")
    if failure:
        line += "\n" + textwrap.indent(str(failure), " " * 5)
    print(line, flush=True)
    return not failure


def _boot(scenario: Scenario, log: IO[str], results: list[bool]) -> None:
    origin = _left_by(scenario.parent) if scenario.parent else image.disk()
    if not origin.exists():
        raise Failure(f"{scenario.parent} has left no disk to start from")
    disk = Disk(origin).copy(DISKS / f"{scenario.name}.running")
    pc = guest.Computer(disk, scenario.cpus, scenario.pmu,
                        scenario.loader(disk, scenario.release()))
    with guest.booted(pc, log) as running:
        for check in scenario.checks:
            name = f"{scenario.name}: {check.__name__}"
            began = time.monotonic()
            try:
                check(running)
            except Failure as failure:
                results.append(_report(name, began, failure))
            else:
                results.append(_report(name, began))
    if any(other.parent == scenario.name for other in SCENARIOS):
        disk.path.rename(_left_by(scenario.name))
    else:
        disk.path.unlink()


def _run(scenario: Scenario, parent: Future[list[bool]] | None) -> list[bool]:
    if parent:
        parent.result()
    _left_by(scenario.name).unlink(missing_ok=True)
    results: list[bool] = []
    began, failure = time.monotonic(), None
    path = LOGS / f"install-{scenario.name}.log"
    with open(path, "w") as log:
        try:
            _boot(scenario, log, results)
        except Failure as error:
            failure = error
    results.append(_report(f"{scenario.name}: boot and shutdown", began,
                           failure))
    if not all(results):
        print(f"     The whole log is {path.relative_to(CHECKOUT)}.")
    return results


def _with_missing_parents(names: list[str]) -> list[Scenario]:
    wanted = set(names or BY_NAME)
    for scenario in reversed(SCENARIOS):
        if (scenario.name in wanted and scenario.parent
                and not _left_by(scenario.parent).exists()):
            wanted.add(scenario.parent)
    return [scenario for scenario in SCENARIOS if scenario.name in wanted]


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resume", action="store_true",
                        help="build nothing, and start from the disks that "
                        "the last run left")
    parser.add_argument("-j", "--jobs", type=int, default=2,
                        help="guests at a time (default 2)")
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO",
                        help=f"only these, of: {', '.join(BY_NAME)}")
    args = parser.parse_args()
    for name in set(args.scenarios) - set(BY_NAME):
        parser.error(f"no scenario is called {name}; --help lists them")
    if args.jobs < 1:
        parser.error("--jobs takes a number from 1")
    return args


def _prepare(resume: bool) -> None:
    if resume and not (WORK / "payload.img").exists():
        raise RigError("no earlier run has left anything; leave out --resume")
    image.disk()
    build.plugin()
    loaders.firmware()
    if not resume:
        shutil.rmtree(DISKS, ignore_errors=True)
        payload.make()
    for directory in LOGS, DISKS:
        directory.mkdir(exist_ok=True)


def main() -> int:
    args = _parse_arguments()
    with cache.locked(WORK / "lock"):
        _prepare(args.resume)
        runs: dict[str | None, Future[list[bool]]] = {}
        pool = ThreadPoolExecutor(args.jobs)
        for scenario in _with_missing_parents(args.scenarios):
            runs[scenario.name] = pool.submit(_run, scenario,
                                              runs.get(scenario.parent))
        try:
            results = [ok for run in runs.values() for ok in run.result()]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            guest.kill_all()
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return int(not all(results))
