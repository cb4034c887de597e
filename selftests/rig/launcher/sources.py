# SPDX-License-Identifier: GPL-2.0
"""Headers and scripts that only Debian's source packages have."""

import shutil
from pathlib import Path

from . import cache, debian, trees
from .common import RigError
from .sandbox import Sandbox

LINUX = "linux-source-6.12"
LINUX_FILES = ("tools/testing/selftests/kselftest.h",
               "tools/testing/selftests/kselftest_harness.h",
               "scripts/checkpatch.pl", "scripts/spelling.txt",
               "scripts/const_structs.checkpatch")


def _extract(tarball: Path, members: list[str], into: Path) -> None:
    Sandbox(trees.build()).check(
        ["tar", "-xf", cache.inside(tarball), "-C", cache.inside(into),
         "--no-same-owner", "--transform=s,.*/,,", "--wildcards", *members])


def linux() -> Path:
    """A directory with LINUX_FILES, and the tarball that they came from."""
    def fill(path: Path) -> None:
        debian.unpack(debian.fetch_alone([LINUX])[0], path)
        tarball = path / f"{LINUX}.tar.xz"
        (path / "usr/src" / tarball.name).rename(tarball)
        shutil.rmtree(path / "usr")
        _extract(tarball, [f"{LINUX}/{name}" for name in LINUX_FILES], path)

    return cache.entry(LINUX, LINUX_FILES, "taking kselftest's headers", fill)


def plugin_cflags() -> list[str]:
    """Finds qemu-plugin.h, whose interface changes with each QEMU release."""
    tree = trees.build()
    deb = next(name for name in (tree / "packages").read_text().split()
               if name.startswith("qemu-system-x86_"))
    version = deb.split("_")[1].rpartition("%3a")[2].rpartition("-")[0]

    def fill(path: Path) -> None:
        for file in debian.fetch_source("qemu"):
            if file.name.startswith(f"qemu_{version}.orig.tar."):
                return _extract(file, ["*/include/*/qemu-plugin.h"], path)
        raise RigError(f"the mirror no longer has the source of QEMU {version}"
                       f"; remove {tree} to move to its successor")

    header = cache.entry("qemu-header", [version],
                         f"taking the plugin header of QEMU {version}", fill)
    return [f"-isystem{directory}" for directory in (
        cache.inside(header), "/usr/include/glib-2.0",
        "/usr/lib/x86_64-linux-gnu/glib-2.0/include")]
