# SPDX-License-Identifier: GPL-2.0
"""Fuzzes the parsers and checks the model of the protocol; reports in TAP."""

import argparse
import re
import sys
from collections.abc import Callable
from functools import partial

import parsers
import protocol

Check = Callable[[], tuple[bool, str]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="selftests/rig/analyse",
                                     description=__doc__)
    parser.add_argument("--soak", type=int, metavar="SECONDS",
                        help="only fuzz, for this long in all")
    parser.add_argument("--seed", type=int, default=1,
                        help="with --soak (default 1)")
    parser.add_argument("only", nargs="?", default="", metavar="REGEX",
                        help="only these, such as fuzz.events or ^model")
    return parser.parse_args()


def choose(args: argparse.Namespace) -> dict[str, Check]:
    fuzzers = [name for name in parsers.FUZZERS
               if re.search(args.only, f"fuzz.{name}")]
    if args.soak is not None:
        return {f"fuzz.{name}": partial(parsers.soak, name,
                                        args.soak / len(fuzzers), args.seed)
                for name in fuzzers}
    checks: dict[str, Check] = {
        f"fuzz.{name}": partial(parsers.briefly, name) for name in fuzzers}
    return checks | {name: check for name, check in protocol.checks().items()
                     if re.search(args.only, name)}


def main() -> int:
    checks = choose(parse_arguments())
    if not checks:
        sys.exit("analyse: no check has such a name; see docs/analysis.md")
    fuzzing = any(name.startswith("fuzz.") for name in checks)
    if fuzzing and not parsers.build():
        return 1
    print(f"TAP version 13\n1..{len(checks)}")
    failed = False
    for number, (name, check) in enumerate(checks.items(), 1):
        passed, words = check()
        for line in words.splitlines():
            print(f"# {line}")
        print(f"{'ok' if passed else 'not ok'} {number} {name}", flush=True)
        failed |= not passed
    return failed


if __name__ == "__main__":
    sys.exit(main())
