# SPDX-License-Identifier: GPL-2.0
"""Compiles the debug kernel, and lays it out as Debian's packages would."""

import os
import shutil
from pathlib import Path

from . import cache, sources, trees
from .common import RIG, RigError, say
from .sandbox import Sandbox

CONFIG = RIG / "boot/debug.config"
# Runs the guest's command, and then the checks that come after unloading.
WRAPPER = RIG.parent / "debug/checked"

# These never touch the module's memory, and compile and run faster unchecked.
UNCHECKED = """
    block% crypto% drivers/acpi% drivers/input% drivers/iommu% drivers/pci%
    drivers/pnp% drivers/rtc% drivers/tty% drivers/video% drivers/virtio%
    fs/9p% fs/ext4% fs/jbd2% fs/netfs% io_uring% net/9p% net/ipv4% net/ipv6%
""".split()


def _settings() -> list[str]:
    return [line for line in CONFIG.read_text().splitlines()
            if line.startswith("CONFIG_")]


def _source() -> Path:
    """Outlives a build that is cut short, so that the next one resumes it."""
    tarball = sources.linux() / f"{sources.LINUX}.tar.xz"
    return cache.entry(
        "linux-objects", [tarball.parent.name], "unpacking Linux's source",
        lambda path: Sandbox(trees.build()).check(
            ["tar", "-xf", cache.inside(tarball), "-C", cache.inside(path),
             "--no-same-owner", "--strip-components=1"]))


def _make(source: Path, *arguments: str) -> None:
    # In the environment, so that a Makefile's own setting wins.
    wanted = f"$(if $(filter {' '.join(UNCHECKED)},$(obj)),n)"
    env = {"KASAN_SANITIZE": wanted, "UBSAN_SANITIZE": wanted}
    Sandbox(trees.kbuild(), env=env).check(
        ["make", "-sC", cache.inside(source),
         f"-j{len(os.sched_getaffinity(0))}", "KBUILD_BUILD_USER=rig",
         "KBUILD_BUILD_HOST=rig", *arguments])


def _configure(source: Path) -> None:
    shutil.copyfile(CONFIG, source / CONFIG.name)
    _make(source, f"KCONFIG_ALLCONFIG={CONFIG.name}", "allnoconfig")
    result = (source / ".config").read_text().splitlines()
    if dropped := [line for line in _settings() if line not in result]:
        raise RigError(f"Kconfig dropped {', '.join(dropped)}; "
                       f"add what they depend on to {CONFIG}")


def inputs() -> list[object]:
    """The settings, so that a new comment does not cost a new kernel."""
    return [sources.linux().name, *UNCHECKED, *_settings()]


def install(path: Path) -> None:
    source = _source()
    _configure(source)
    say("compiling it, which takes about half an hour of CPU time, once")
    _make(source, "bzImage", "modules")
    release = (source / "include/config/kernel.release").read_text().strip()
    _make(source, f"INSTALL_MOD_PATH={cache.inside(path)}/usr", "DEPMOD=true",
          "modules_install")
    shutil.copy(source / "arch/x86/boot/bzImage",
                path / "usr/lib/modules" / release / "vmlinuz")

    headers = path / f"usr/src/linux-headers-{release}"
    _make(source, "run-command", "KBUILD_RUN_COMMAND="
          f"scripts/package/install-extmod-build {cache.inside(headers)}")
    # The kernel's own code has no coverage counters; outside modules get them.
    with open(headers / "Makefile", "a") as makefile:
        makefile.write("export GCOV_PROFILE := y\n"
                       "CFLAGS_GCOV += -fprofile-update=atomic\n")
    if not os.environ.get("RIG_KEEP_OBJECTS"):
        shutil.rmtree(source)
