# SPDX-License-Identifier: GPL-2.0
"""Boots a disk that lasts, with its own kernel, and runs scripts on it."""

import contextlib
import re
import shlex
import socket
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from launcher import build, machine, options, trees
from launcher.common import CHECKOUT, output_of
from launcher.sandbox import Sandbox
from launcher.watch import KERNEL_TROUBLE, RIG_TROUBLE, Log

WORK = CHECKOUT / "build/install"
SCRIPT_SECONDS = 1800

_started: list["subprocess.Popen[bytes]"] = []


class Failure(Exception):
    """The guest did not do what a user would expect."""


def sandbox() -> Sandbox:
    return Sandbox(trees.build(), {WORK: WORK})


@dataclass(frozen=True)
class Disk:
    path: Path

    def copy(self, to: Path) -> "Disk":
        output_of(["cp", "--reflink=auto", "--sparse=always", self.path, to])
        return Disk(to)

    def extract(self, name: str) -> Path:
        """Copies a file out, as a boot loader would read it."""
        file = self.path.with_suffix(f".{Path(name).name}")
        file.unlink(missing_ok=True)
        sandbox().check(["debugfs", "-R", f"dump {name} {file}", self.path])
        if not file.exists():
            raise Failure(f"the disk has no {name}")
        return file


@dataclass(frozen=True)
class Computer:
    disk: Disk
    cpus: int
    pmu: bool
    loader: list[str]  # from loaders.py


class Guest:
    def __init__(self, port: socket.socket, log: IO[str]) -> None:
        self._port = port
        self._log = log
        self._received = b""

    def _field(self) -> str:
        while b"\0" not in self._received:
            try:
                more = self._port.recv(65536)
            except TimeoutError:
                raise Failure(f"no answer in {SCRIPT_SECONDS} s") from None
            except ConnectionError:
                more = b""
            if not more:
                raise Failure("the guest ended early")
            self._received += more
        field, _, self._received = self._received.partition(b"\0")
        return field.decode(errors="replace")

    def answer(self, title: str) -> tuple[int, str]:
        began = time.monotonic()
        print(title, file=self._log, flush=True)
        output, status = self._field(), int(self._field())
        print(f"{output}[status {status}, {time.monotonic() - began:.0f} s]\n",
              file=self._log, flush=True)
        return status, output

    def send(self, script: str) -> None:
        # If QEMU has gone, answer() sees that for itself.
        with contextlib.suppress(ConnectionError):
            self._port.sendall(script.encode() + b"\0")

    def attempt(self, script: str, user: str = "root") -> tuple[int, str]:
        """Anyone but root logs in afresh."""
        self.send(script if user == "root" else shlex.join(
            ["runuser", "-l", user, "-c", f"set -e -o pipefail; {script}"]))
        return self.answer(f"{user}$ {script}")

    def run(self, script: str, *patterns: str, user: str = "root",
            fails: bool = False) -> str:
        """Returns the output, which has to match every pattern."""
        status, output = self.attempt(script, user)
        faults = [f"lacks /{pattern}/" for pattern in patterns
                  if not re.search(pattern, output, re.M)]
        if bool(status) != fails:
            faults.insert(0, f"ended with status {status}")
        if faults:
            tail = "\n".join(output.splitlines()[-40:])
            raise Failure(f"{user}$ {script}\n{tail}\n[{'; '.join(faults)}]")
        return output


def kill_all() -> None:
    for qemu in _started:
        qemu.kill()


def _qemu_argv(pc: Computer) -> list[str]:
    return [
        "qemu-system-x86_64", "-nodefaults", "-no-user-config", "-no-reboot",
        "-display", "none", "-m", "2G",
        "-machine", "q35,smm=off,sata=off,smbus=off,i8042=off,vmport=off",
        *machine.processors(options.parse([f"--smp={pc.cpus}"]),
                            build.plugin() if pc.pmu else None),
        # With it, memory is copied and cleared a byte at a time.
        "-global", "x86_64-cpu.erms=off",
        "-drive", f"id=root,file={pc.disk.path},format=raw,if=none,"
                  "cache=unsafe",
        "-device", "virtio-blk-pci,drive=root,num-queues=1,bootindex=1",
        "-drive", f"id=payload,file={WORK}/payload.img,format=raw,if=none,"
                  "readonly=on",
        "-device", "virtio-blk-pci,drive=payload,num-queues=1",
        "-serial", "chardev:console",
        "-device", "virtio-serial-pci,max_ports=2",
        "-device", "virtserialport,chardev=port,nr=1,name=rig",
        *pc.loader,
    ]


@contextlib.contextmanager
def booted(pc: Computer, log: IO[str]) -> Iterator[Guest]:
    """From power-on to a clean shutdown, with no complaint in between."""
    argv = _qemu_argv(pc)
    console, their_console = socket.socketpair()
    port, their_port = socket.socketpair()
    with their_console, their_port:
        fds = {"console": their_console.fileno(), "port": their_port.fileno()}
        for name, fd in fds.items():
            argv += ["-chardev", f"socket,id={name},fd={fd}"]
        qemu = sandbox().start(
            argv, pass_fds=fds.values(), stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            start_new_session=True)
    _started.append(qemu)
    assert qemu.stdout
    watched = (Log(console.makefile("rb"), KERNEL_TROUBLE, [], log),
               Log(qemu.stdout, RIG_TROUBLE, [], log))
    port.settimeout(SCRIPT_SECONDS)
    guest = Guest(port, log)
    try:
        guest.answer("[booting]")
        yield guest
        guest.send("systemctl reboot")
        if status := qemu.wait(SCRIPT_SECONDS):
            raise Failure(f"QEMU ended with status {status}")
    except subprocess.TimeoutExpired:
        raise Failure("the guest did not shut down") from None
    finally:
        qemu.kill()
        qemu.wait()
        for stream in watched:
            stream.wait()
        port.close()
        console.close()
    for stream in watched:
        if stream.first_trouble:
            raise Failure(stream.first_trouble)
