# SPDX-License-Identifier: GPL-2.0
"""The run command: prepares the parts, boots them and judges the outcome."""

import os
import socket
import subprocess
import sys
import threading
from dataclasses import astuple, dataclass
from pathlib import Path

from . import boot, build, initramfs, kernels, machine, monitor, trees
from .channel import Channel
from .common import CHECKOUT, EXIT_FAILED, EXIT_TIMEOUT, say
from .options import Options, union, parse
from .sandbox import PATH, Sandbox, check_shareable
from .watch import KERNEL_TROUBLE, RIG_TROUBLE, Log


@dataclass(frozen=True)
class Outcome:
    status: int | None  # the command's
    qemu_status: int
    timed_out: bool
    console: Log
    qemu_log: Log


def _wants_terminal(options: Options) -> bool:
    return not options.command and os.isatty(0)


def _shares(kernel: kernels.Kernel) -> list[tuple[Path, Path]]:
    """Paths in the guest, parents first, each with the host's directory."""
    shares = {path: path for path in (CHECKOUT, Path.cwd())}
    shares[Path("/usr/lib/modules", kernel.release)] = kernel.module_tree
    return sorted(shares.items())


def _environment(options: Options,
                 kernel: kernels.Kernel) -> dict[str, object]:
    return {
        "PATH": PATH, "HOME": "/root", "USER": "root",
        "TERM": os.environ.get("TERM", "dumb"),
        "RIG_CPU": options.cpu,
        "RIG_KERNEL": options.kernel,
        "RIG_APIC": options.apic,
        "RIG_WIDTH": options.width or options.model.width,
        "RIG_VIRTUAL_TIME": int(options.virtual_time),
        "RIG_SEED": options.seed,
        "RIG_NMI_DELAY": options.nmi_delay,
        "RIG_DIRTY": int(options.dirty),
        "RIG_ONE_INSN_PER_TB": int(options.one_insn_per_tb),
        "RIG_DEAF_COUNTERS": union(options.deaf_counter),
        "RIG_NO_RDPMC": union(options.no_rdpmc),
        "RIG_AMD_MASKS_LVTPC": int(options.amd_masks_lvtpc),
        "RIG_MODULE": build.module_path(kernel),
        "RIG_BUILD": build.BUILD,
    } | ({} if options.firmware_counter is None else
         {"RIG_FIRMWARE_COUNTER": options.firmware_counter})


def _job(options: Options, parts: machine.Parts,
         product: build.Product) -> bytes:
    """The orders that init/job.c reads."""
    records = [f"arg={word}" for word in
               (*parts.kernel.wrapper, *(options.command or ["bash"]))]
    records += [f"env={name}={value}" for name, value in
                _environment(options, parts.kernel).items()]
    records += [f"boot-module=/{file.name}" for file in parts.modules]
    records += [f"share={inner}" for inner, _ in _shares(parts.kernel)]
    records.append(f"cwd={Path.cwd()}")
    if product.stage:
        records.append(f"stage={product.stage}")
    if product.module:
        records.append(f"module={product.module}")
        records.append(f"module-args={' '.join(options.module_args)}")
    if _wants_terminal(options):
        records.append("terminal=yes")
    return b"".join(os.fsencode(record) + b"\0" for record in records)


def _initramfs(options: Options, parts: machine.Parts,
               product: build.Product) -> bytes:
    files = {file.name: file.read_bytes()
             for file in (parts.init, *parts.modules)}
    files["job"] = _job(options, parts, product)
    return initramfs.archive(files)


def _boot(options: Options, parts: machine.Parts, archive: bytes) -> Outcome:
    console, their_console = socket.socketpair()
    channel, their_channel = socket.socketpair()
    control, their_control = socket.socketpair()
    box = Sandbox(trees.build(), {
        machine.SHARES / str(number): outer
        for number, (_, outer) in enumerate(_shares(parts.kernel))})
    with their_console, their_channel, their_control, \
            open(os.memfd_create("initramfs"), "wb") as file:
        file.write(archive)
        file.flush()
        fds = machine.Descriptors(file.fileno(), their_console.fileno(),
                                  their_channel.fileno(),
                                  their_control.fileno())
        qemu = box.start(machine.qemu_argv(options, parts, fds),
                         pass_fds=astuple(fds),
                         stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                         stderr=subprocess.STDOUT, start_new_session=True)
    assert qemu.stdout
    echo = sys.stderr if options.verbose else None
    logs = (Log(console.makefile("rb"), KERNEL_TROUBLE, options.expect, echo),
            Log(qemu.stdout, RIG_TROUBLE, options.expect, echo))
    timed_out = threading.Event()

    def expire() -> None:
        timed_out.set()
        qemu.kill()

    def booted() -> None:
        if options.one_insn_per_tb:
            monitor.one_insn_per_tb(control)

    timer = threading.Timer(options.timeout, expire)
    try:
        if options.timeout:
            timer.start()
        status = Channel(channel, _wants_terminal(options)).relay(booted)
        qemu.wait()
    finally:
        timer.cancel()
        qemu.kill()
        qemu.wait()
        for log in logs:
            log.wait()
    return Outcome(status, qemu.returncode, timed_out.is_set(), *logs)


def _judge(options: Options, outcome: Outcome) -> int:
    console, qemu_log = outcome.console, outcome.qemu_log
    faults = [log.first_trouble for log in (console, qemu_log)
              if log.first_trouble]
    if outcome.timed_out:
        faults.append(f"timed out after {options.timeout} s; see --timeout")
    elif outcome.qemu_status:
        faults.append(f"QEMU ended with status {outcome.qemu_status}")
    elif outcome.status is None and not faults:
        faults.append("the guest ended before the command did")
    faults += [f"no line matched --expect '{pattern.pattern}'"
               for pattern in options.expect
               if pattern not in console.seen | qemu_log.seen]
    if not faults and outcome.status is not None:
        return outcome.status
    console.show("the kernel's console")
    qemu_log.show("QEMU and the PMU")
    for fault in faults:
        say(f"FAILED: {fault}")
    return EXIT_TIMEOUT if outcome.timed_out else EXIT_FAILED


def main() -> int:
    options = parse()
    check_shareable(Path.cwd())
    # Or the next descriptor to be opened would pass for that stream.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)

    disk = trees.guest_image()
    kernel = kernels.get(options.kernel)
    # The driver would not load on a CPU that it does not know.
    energy = options.model.energy and not options.family_model
    modules = [*boot.modules(kernel),
               *(kernel.energy_modules if energy else [])]
    parts = machine.Parts(kernel, boot.image(kernel), modules, disk,
                          build.plugin(), build.init())
    product = build.product(options, kernel)
    if options.prepare:
        say(f"ready to boot Linux {kernel.release}")
        return 0
    archive = _initramfs(options, parts, product)
    return _judge(options, _boot(options, parts, archive))
