# SPDX-License-Identifier: GPL-2.0
"""The userland that builds and checks the Debian packages."""

import tempfile
from pathlib import Path

from . import cache, debian, trees
from .common import output_of

# Raise this when a change below alters what ends up in the tree.
RECIPE = 1

PACKAGES = "build-essential debhelper dh-dkms dh-python lintian".split()


def _register(deb: Path, info: Path) -> str:
    """Tells dpkg of an unpacked package's files; returns its status record."""
    with tempfile.TemporaryDirectory() as name:
        output_of(["dpkg-deb", "--control", deb, name])
        files = {file.name: file.read_text(errors="replace")
                 for file in Path(name).iterdir()}
    package = deb.name.split("_")[0]
    if "\nMulti-Arch: same\n" in files["control"]:
        package += ":amd64"
    files["list"] = "".join(f"/{line.split(maxsplit=1)[1]}\n" for line in
                            files.get("md5sums", "").splitlines())
    for kind in files.keys() & {"list", "shlibs", "symbols"}:
        (info / f"{package}.{kind}").write_text(files[kind])
    return f"{files['control'].rstrip()}\nStatus: install ok installed\n\n"


def _fill(path: Path) -> None:
    """dpkg-shlibdeps finds the dependencies in dpkg's database."""
    packages = trees.GUEST + trees.BUILD + PACKAGES
    trees.layer(trees.build(), packages)(path)
    # Without a vendor, there would be no compiler flags.
    (path / "etc/dpkg/origins/default").symlink_to("debian")
    info = path / "var/lib/dpkg/info"
    (info / "format").write_text("1\n")
    (info.parent / "status").write_text("".join(
        _register(deb, info)
        for deb in debian.fetch_with_dependencies(packages)))


def tree() -> Path:
    return cache.entry("packaging", [RECIPE, trees.build().name, PACKAGES],
                       "setting up debhelper and lintian", _fill)
