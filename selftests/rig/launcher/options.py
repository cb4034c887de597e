# SPDX-License-Identifier: GPL-2.0
"""The launcher's command line."""

import argparse
import re
from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import NoReturn

from . import kernels, models
from .common import EXIT_FAILED

MAX_CPUS = 16  # as in plugin/base.h
MIN_WIDTH = 16
MAX_WIDTH = 62
DEFAULT_TIMEOUT = 600
MILLION = 10**6
ALL_COUNTERS = 2**64 - 1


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
    virtual_time: bool
    cpuid_0xa: list[int] | None
    family_model: list[int] | None
    smt: bool
    svm: bool
    tracers: bool
    width: int | None
    fixed_width: int | None
    smi: int | None
    noise: bool
    penalties: bool
    drop_nmis: int | None
    miscount: int
    faulty_cpu: int | None
    deaf_counter: list[int]
    no_rdpmc: list[int]
    amd_masks_lvtpc: bool
    repeat_nmis: bool
    freeze_on_pmi: bool
    tsx_force_abort: bool
    seed: int
    nmi_delay: int
    dirty: bool
    firmware_counter: int | None
    one_insn_per_tb: bool
    append: list[str]
    module_args: list[str]
    no_module: bool
    no_build: bool
    only: str
    prepare: bool
    expect: list[re.Pattern[str]]
    timeout: int
    verbose: bool
    command: list[str]

    @property
    def model(self) -> models.Model:
        model = models.MODELS[self.cpu]
        return model.reshaped(self.cpuid_0xa[0]) if self.cpuid_0xa else model


def union(masks: list[int]) -> int:
    return reduce(or_, masks, 0)


def command_of(rest: list[str]) -> list[str]:
    return rest[1:] if rest[:1] == ["--"] else rest


def _number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch("-?[0-9]+", text) or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(
                f"'{text}' is not a whole number from {low} to {high}")
        return int(text)
    return parse


def _numbers(*limits: int) -> Callable[[str], list[int]]:
    def parse(text: str) -> list[int]:
        words = text.lower().split(",")
        numbers = [int(word, 16 if "x" in word else 10) for word in words
                   if re.fullmatch("0x[0-9a-f]+|[0-9]+", word)]
        if not len(numbers) == len(words) == len(limits) or any(
                number > limit for number, limit in zip(numbers, limits)):
            raise argparse.ArgumentTypeError(
                f"'{text}' is not {len(limits)} numbers with commas between, "
                f"at most {','.join(map(hex, limits))}")
        return numbers
    return parse


def _counters(text: str) -> int:
    """A mask, with a bit for each counter."""
    return ALL_COUNTERS if text == "all" else 1 << _number(0, 15)(text)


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
    add("--virtual-time", action="store_true",
        help="the guest's clocks advance 8 ns for each instruction")
    add("--smt", action="store_true",
        help="CPUs 0 and 1 are threads of one core, and so on (Intel)")
    add("--penalties", action="store_true",
        help="cache misses and mispredicted branches cost cycles")
    add("--svm", action="store_true",
        help="the guest can run KVM guests of its own (AMD)")
    add("--tracers", action="store_true",
        help="announce Intel PT and branch records, which record nothing "
        "(alderlake, lunarlake)")
    add("--cpuid-0xa", type=_numbers(*[2**32 - 1] * 4),
        metavar="EAX,EBX,ECX,EDX",
        help="be the PMU that this CPUID leaf describes (Intel)")
    add("--family-model", type=_numbers(0x10e, 0xff), metavar="FAMILY,MODEL",
        help="claim these numbers, but keep the model's events")

    add = parser.add_argument_group("a harsher PMU").add_argument
    add("--width", type=_number(MIN_WIDTH, 64), metavar="BITS",
        help="narrow the counters (Intel)")
    add("--fixed-width", type=_number(MIN_WIDTH, 64), metavar="BITS",
        help="give the fixed counters a width of their own (Intel)")
    add("--nmi-delay", type=_number(0, 2**32), default=0, metavar="N",
        help="delay each overflow NMI by 0 to N instructions, at random")
    add("--dirty", action="store_true",
        help="start with rubbish in the registers, all counters disabled")
    add("--firmware-counter", type=_number(0, 63), metavar="N",
        help="firmware holds general counter N; changing it is a violation")
    add("--smi", type=_number(1000, 2**40), metavar="N",
        help="a system management interrupt about every N instructions")
    add("--noise", action="store_true",
        help="interrupts and faults count as instructions, and rdpmc runs "
        "ahead unless fenced")
    add("--freeze-on-pmi", action="store_true",
        help="firmware leaves the counters set to freeze at a PMI (Intel)")
    add("--tsx-force-abort", action="store_true",
        help="counter 3 is TSX's unless it is forced to abort (skylake)")
    add("--amd-masks-lvtpc", action="store_true",
        help="each overflow NMI masks LVTPC, as under some KVM hosts (AMD)")
    add("--repeat-nmis", action="store_true",
        help="unmasking LVTPC raises the NMI again while an overflow is not "
        "acknowledged (Intel)")
    add("--seed", type=_number(0, 2**64 - 1), default=1, metavar="N",
        help="for --nmi-delay, --dirty and --smi (default %(default)s)")
    add("--one-insn-per-tb", action="store_true",
        help="let interrupts in between any two instructions (slow)")

    add = parser.add_argument_group("a broken PMU").add_argument
    add("--drop-nmis", type=_number(1, 2**32), metavar="N",
        help="lose every Nth overflow NMI; 1 loses them all")
    add("--miscount", type=_number(-MILLION, MILLION), default=0,
        metavar="PPM", help="counters gain so many in a million events, or "
        "lose them if it is negative")
    add("--faulty-cpu", type=_number(0, MAX_CPUS - 1), metavar="N",
        help="only this CPU has those two faults")
    add("--deaf-counter", type=_counters, action="append", default=[],
        metavar="N", help="general counter N and its selector ignore writes; "
        "'all' is every counter")
    add("--no-rdpmc", type=_counters, action="append", default=[],
        metavar="N", help="rdpmc of general counter N faults; 'all' is every "
        "counter")

    add = parser.add_argument_group("the run").add_argument
    add("--module-args", action="append", default=[], metavar="ARGS",
        help="parameters for pmcdev.ko")
    add("--no-module", action="store_true",
        help="neither build nor load pmcdev.ko")
    add("--no-build", action="store_true",
        help="use the product as it was last built")
    add("--only", default="", metavar="NAME,...",
        help="build just these test programs, or none")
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


def _check_leaf(parser: Parser, options: Options, leaf: list[int]) -> None:
    model = models.MODELS[options.cpu]
    if not model.intel or model.hybrid:
        parser.error("--cpuid-0xa needs an Intel model with one kind of core, "
                     f"which {options.cpu} is not")
    if options.width or options.fixed_width:
        parser.error("--cpuid-0xa gives the widths itself; leave out --width "
                     "and --fixed-width")
    eax, _, ecx, edx = leaf
    version = eax & 0xff
    fixed = (1 << (edx & 0x1f)) - 1 if version >= 2 else 0
    fixed |= ecx if version >= 5 else 0
    most_general, most_fixed = (16, 7) if version >= 6 else (8, 4)
    if options.model.counters > most_general or fixed >> most_fixed:
        parser.error(f"--cpuid-0xa: version {version} has room for "
                     f"{most_general} general and {most_fixed} fixed counters")
    widths = [options.model.width, *([edx >> 5 & 0xff] if fixed else [])]
    if version and not all(MIN_WIDTH <= bits <= MAX_WIDTH for bits in widths):
        parser.error(f"--cpuid-0xa: counters must be from {MIN_WIDTH} to "
                     f"{MAX_WIDTH} bits wide")


def _check_counters(parser: Parser, options: Options) -> None:
    model = options.model
    for name, bits in (("--width", options.width),
                       ("--fixed-width", options.fixed_width)):
        if bits and not model.intel:
            parser.error(f"{name} needs a model that reports its width, which "
                         f"{options.cpu} does not (there, a test reaches a "
                         "wrap with rig_approach_overflow())")
        if bits and bits > model.width:
            parser.error(f"{name} can only narrow the {model.width} bits of "
                         f"{options.cpu}")
    held = options.firmware_counter
    if held is not None and held >= model.counters:
        parser.error(f"--firmware-counter {held}: {options.cpu} has "
                     f"{model.counters} general counters, numbered from 0")
    most = model.counters + model.extra
    for name, masks in (("--deaf-counter", options.deaf_counter),
                        ("--no-rdpmc", options.no_rdpmc)):
        if any(mask != ALL_COUNTERS and mask >> most for mask in masks):
            parser.error(f"{name}: {options.cpu} has {most} general counters, "
                         "numbered from 0")


def _check_quirks(parser: Parser, options: Options) -> None:
    model = options.model
    if options.freeze_on_pmi and not model.intel:
        parser.error("--freeze-on-pmi needs an Intel PMU")
    if options.tracers and not model.hybrid:
        parser.error("--tracers needs --cpu alderlake or lunarlake")
    if options.repeat_nmis and not model.intel:
        parser.error("--repeat-nmis needs an Intel PMU")
    if options.amd_masks_lvtpc and (model.intel or not model.counters):
        parser.error("--amd-masks-lvtpc needs an AMD model")
    if options.tsx_force_abort and options.cpu != "skylake":
        parser.error("--tsx-force-abort needs --cpu skylake")
    if options.smt and (not model.intel or model.hybrid):
        parser.error("--smt needs an Intel model with one kind of core")
    if options.svm and "svm=off" not in model.qemu_cpu:
        parser.error("--svm needs an AMD model")
    if options.smt and options.smp % 2:
        parser.error("--smt needs an even number of CPUs")
    if options.faulty_cpu is None:
        return
    if not options.drop_nmis and not options.miscount:
        parser.error("--faulty-cpu needs --drop-nmis or --miscount")
    if options.faulty_cpu >= options.smp:
        parser.error(f"--faulty-cpu {options.faulty_cpu}: the guest has "
                     f"{options.smp} CPUs, numbered from 0")


def parse(argv: list[str] | None = None) -> Options:
    parser = _parser()
    options = parser.parse_args(argv, Options())
    options.command = command_of(options.command)
    if options.cpuid_0xa:
        _check_leaf(parser, options, options.cpuid_0xa)
    _check_counters(parser, options)
    _check_quirks(parser, options)
    if options.no_module and options.module_args:
        parser.error("--module-args has no effect with --no-module")
    if options.timeout is None:
        options.timeout = DEFAULT_TIMEOUT if options.command else 0
    return options
