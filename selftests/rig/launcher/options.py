# SPDX-License-Identifier: GPL-2.0
"""The launcher's command line."""

import argparse
import re
import sys
from collections.abc import Callable
from typing import NoReturn

from . import kernels, models
from .common import EXIT_FAILED

MAX_CPUS = 16  # as in plugin/qemu.c
MIN_WIDTH = 16
DEFAULT_TIMEOUT = 600


class Parser(argparse.ArgumentParser):
    def __init__(self, usage: str, description: str) -> None:
        super().__init__(usage=usage, description=description,
                         allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        # argparse's own status, 2, could pass for the command's.
        self.exit(EXIT_FAILED, f"rig: {message}; see {self.prog} --help\n")


class Options(argparse.Namespace):
    kernel: str
    cpu: str
    smp: int
    memory: int
    apic: str
    width: int | None
    seed: int
    nmi_delay: int
    dirty: bool
    firmware_counter: int | None
    one_insn_per_tb: bool
    append: list[str]
    module_args: list[str]
    no_module: bool
    no_build: bool
    prepare: bool
    expect: list[re.Pattern[str]]
    timeout: int
    verbose: bool
    command: list[str]


def command_of(rest: list[str]) -> list[str]:
    return rest[1:] if rest[:1] == ["--"] else rest


def _number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch("[0-9]+", text) or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(
                f"'{text}' is not a whole number from {low} to {high}")
        return int(text)
    return parse


def _megabytes(text: str) -> int:
    size = re.fullmatch("([0-9]+)([MG]?)", text.upper())
    megabytes = int(size[1]) * (1024 if size[2] == "G" else 1) if size else 0
    if megabytes < 256:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a size of at least 256M, such as 512M or 4G")
    return megabytes


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a regular expression: {error}") from None


def _parser() -> Parser:
    parser = Parser(
        usage="%(prog)s [OPTION...] [--] [COMMAND [ARG...]]",
        description="Run a command, or a shell, as root in a guest with an "
        "emulated PMU and pmcdev.ko loaded. Exits with the command's status, "
        "with 124 on a time-out, and with 125 if the kernel or the rig "
        "complained.")
    add = parser.add_argument_group("the machine").add_argument
    add("--kernel", choices=kernels.KERNELS, default=kernels.DEFAULT,
        help="default %(default)s")
    add("--cpu", choices=models.MODELS, default=models.DEFAULT,
        help="default %(default)s")
    add("--smp", type=_number(1, MAX_CPUS), default=2, metavar="N",
        help="CPUs (default %(default)s)")
    add("--memory", type=_megabytes, default="1G", metavar="SIZE",
        help="default %(default)s")
    add("--apic", choices=("xapic", "x2apic"), default="xapic",
        help="default %(default)s")
    add("--append", action="append", default=[], metavar="ARGS",
        help="add to the kernel's command line")

    add = parser.add_argument_group("a harsher PMU").add_argument
    add("--width", type=_number(MIN_WIDTH, 64), metavar="BITS",
        help="narrow the counters (Intel)")
    add("--nmi-delay", type=_number(0, 2**32), default=0, metavar="N",
        help="delay each overflow NMI by 0 to N instructions, at random")
    add("--dirty", action="store_true",
        help="start with rubbish in the registers, all counters disabled")
    add("--firmware-counter", type=_number(0, 63), metavar="N",
        help="firmware holds general counter N; changing it is a violation")
    add("--seed", type=_number(0, 2**64 - 1), default=1, metavar="N",
        help="for --nmi-delay and --dirty (default %(default)s)")
    add("--one-insn-per-tb", action="store_true",
        help="let interrupts in between any two instructions (slow)")

    add = parser.add_argument_group("the run").add_argument
    add("--module-args", action="append", default=[], metavar="ARGS",
        help="parameters for pmcdev.ko")
    add("--no-module", action="store_true",
        help="neither build nor load pmcdev.ko")
    add("--no-build", action="store_true",
        help="use the product as it was last built")
    add("--prepare", action="store_true", help="fetch and build; do not boot")
    add("--expect", action="append", default=[], type=_pattern,
        metavar="REGEX", help="a kernel warning or rig violation that has to "
        "appear, and then does not fail the run")
    add("--timeout", type=_number(0, 10**6), metavar="SECONDS",
        help=f"0 for none (default {DEFAULT_TIMEOUT}; none for a shell)")
    add("--verbose", action="store_true",
        help="show the build and the kernel's console")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def parse() -> Options:
    parser = _parser()
    options = parser.parse_args(sys.argv[1:], Options())
    options.command = command_of(options.command)
    model = models.MODELS[options.cpu]
    if options.width is not None and not model.tells_width:
        parser.error(f"--width needs a model that reports its width, which "
                     f"{options.cpu} does not (there, a test reaches a wrap "
                     "with rig_approach_overflow())")
    if (options.width or 0) > model.width:
        parser.error(f"--width can only narrow the {model.width} bits of "
                     f"{options.cpu}")
    held = options.firmware_counter
    if held is not None and held >= model.counters:
        parser.error(f"--firmware-counter {held}: {options.cpu} has "
                     f"{model.counters} general counters, numbered from 0")
    if options.no_module and options.module_args:
        parser.error("--module-args has no effect with --no-module")
    if options.timeout is None:
        options.timeout = DEFAULT_TIMEOUT if options.command else 0
    return options
