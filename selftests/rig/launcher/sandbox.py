# SPDX-License-Identifier: GPL-2.0
"""Runs a program inside an unpacked userland.

Every mount is made in a namespace of the program's own, and goes with it.
"""

import ctypes
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import cache
from .common import EXIT_FAILED, Argv, RigError

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
LINKS_INTO_USR = ("bin", "sbin", "lib", "lib32", "lib64", "libx32")

CLONE_NEWNS = 0x00020000
CLONE_NEWUSER = 0x10000000
MS_BIND = 0x1000
MS_REC = 0x4000
MS_PRIVATE = 0x40000
PR_SET_PDEATHSIG = 1

libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int, what: str) -> None:
    if result:
        raise RigError(f"cannot {what}: {os.strerror(ctypes.get_errno())}")


def _mount(source: str | Path, target: str | Path, kind: str,
           flags: int) -> None:
    _check(libc.mount(os.fsencode(source), os.fsencode(target), kind.encode(),
                      ctypes.c_ulong(flags), None), f"mount {source}")


def _unshare() -> None:
    uid, gid = os.geteuid(), os.getegid()
    if uid == 0 and libc.unshare(CLONE_NEWNS) == 0:
        return
    if libc.unshare(CLONE_NEWUSER | CLONE_NEWNS):
        raise RigError("cannot make a user namespace: "
                       f"{os.strerror(ctypes.get_errno())}; allow them "
                       "(sysctl user.max_user_namespaces) or run as root")
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"0 {uid} 1")
    Path("/proc/self/gid_map").write_text(f"0 {gid} 1")


def check_shareable(directory: Path) -> None:
    """Refuses a directory that, at its own path, would hide the userland."""
    hides = directory in map(Path, ("/", "/etc", "/var", "/run", "/usr"))
    within = any(directory.is_relative_to(system) for system in (
        "/dev", "/proc", "/sys", "/usr/bin", "/usr/lib", cache.MOUNT_POINT))
    if hides or within:
        raise RigError(f"cannot share {directory}, which the rig's own system "
                       "needs; change to another directory")


@dataclass
class Sandbox:
    tree: Path
    # From a path inside to the host directory or file that appears there.
    binds: Mapping[Path, Path] = field(default_factory=dict)
    cwd: Path = Path("/")
    env: Mapping[str, str] = field(default_factory=dict)

    def _enter(self) -> None:
        _unshare()
        _mount("none", "/", "", MS_REC | MS_PRIVATE)
        top = cache.root() / "mnt"
        top.mkdir(exist_ok=True)
        _mount("tmpfs", top, "tmpfs", 0)
        for name in LINKS_INTO_USR:
            (top / name).symlink_to(f"usr/{name}")
        (top / "tmp").mkdir()
        binds = {Path("/", name): self.tree / name
                 for name in ("usr", "etc", "var")}
        binds |= {path: path for path in (Path("/dev"), Path("/proc"))}
        binds |= {cache.MOUNT_POINT: cache.root(), **self.binds}
        for inner, outer in sorted(binds.items()):
            target = top / inner.relative_to("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            if outer.is_dir():
                target.mkdir(exist_ok=True)
            else:
                target.touch()
            _mount(outer, target, "", MS_BIND | MS_REC)
        os.chroot(top)
        os.chdir(self.cwd)
        libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))

    def _enter_or_exit(self) -> None:
        try:
            self._enter()
        except (RigError, OSError) as error:
            os.write(2, os.fsencode(f"rig: {error}\n"))
            os._exit(EXIT_FAILED)

    def start(self, argv: Argv, **options: Any) -> "subprocess.Popen[bytes]":
        env = {**self.env, "PATH": PATH, "HOME": "/tmp", "TMPDIR": "/tmp"}
        return subprocess.Popen(argv, env=env, preexec_fn=self._enter_or_exit,
                                **options)

    def check(self, argv: Argv, verbose: bool = False,
              remedy: str = "") -> None:
        """Runs a step that has to succeed, and is quiet if it does."""
        with self.start(argv, stdin=subprocess.DEVNULL,
                        stdout=sys.stderr if verbose else subprocess.PIPE,
                        stderr=subprocess.STDOUT) as process:
            output = process.communicate()[0] or b""
        if process.returncode:
            sys.stderr.buffer.write(output)
            raise RigError(f"failed: {shlex.join(map(str, argv))}"
                           + (f"\nrig: {remedy}" if remedy else ""))
