# SPDX-License-Identifier: GPL-2.0
"""Small programs that one test needs, each unpacked in a directory of its own.

Adding one to a userland instead would have every tree above it made anew.
"""

from pathlib import Path

from . import cache, debian


def _unpacked(*packages: str) -> Path:
    """Where a sandbox sees these packages, which must need no others."""
    def fill(path: Path) -> None:
        for deb in debian.fetch_alone(packages):
            debian.unpack(deb, path)

    return cache.inside(cache.entry(packages[0], packages,
                                    f"setting up {packages[0]}", fill))


def secilc() -> str:
    """The command that compiles an SELinux policy."""
    top = _unpacked("secilc", "libsepol2")
    return (f"env LD_LIBRARY_PATH={top}/usr/lib/x86_64-linux-gnu "
            f"{top}/usr/bin/secilc")


def dkms() -> Path:
    return _unpacked("dkms") / "usr/sbin/dkms"
