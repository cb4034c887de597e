# SPDX-License-Identifier: GPL-2.0
"""The Debian userlands: the guest's, the one that builds and the linters'.

Each is the one before, hard-linked, plus packages of its own.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import cache, debian
from .common import output_of, say
from .sandbox import LINKS_INTO_USR, Sandbox

# Raise this when a change below alters what ends up in a tree.
RECIPE = 2

GUEST = """
    base-files bash bsdutils coreutils dash debianutils diffutils findutils
    grep gzip hostname libc-bin mawk mount ncurses-base ncurses-bin sed tar
    util-linux util-linux-extra procps kmod msr-tools kexec-tools strace
    locales gcc gcc-multilib libc6-dev make pkg-config python3 linux-perf
    libpapi-dev libpfm4-dev libnl-genl-3-dev libncurses-dev
    libjansson-dev libdw-dev libiberty-dev libmicrohttpd-dev g++ gdc gfortran
    openmpi-bin libopenmpi-dev gnuplot-nox fonts-dejavu-core prometheus
    promtool
""".split()
BUILD = """
    gcc-12 pahole libelf1t64 libssl3t64 libglib2.0-dev e2fsprogs xz-utils zstd
    lowdown rustc
""".split() + [f"{name}/{debian.BACKPORTS}" for name in (
    "qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios")]
LINT = """
    clang-format clang-tidy shellcheck flake8 mypy sparse perl git systemd
""".split()
KBUILD = "bc bison flex libelf-dev libssl-dev perl".split()

# What the packages' scripts would have made.
LINKS = {
    "etc/mtab": "../proc/self/mounts",
    "usr/bin/awk": "mawk",
    "usr/bin/cc": "gcc",
    "usr/bin/c++": "g++",
    "usr/bin/gnuplot": "gnuplot-nox",
    "usr/bin/which": "which.debianutils",
    "usr/lib/ld-linux.so.2": "../lib32/ld-linux.so.2",
}
FILES = {
    "passwd": "root:x:0:0:root:/root:/bin/bash\n"
              "nobody:x:65534:65534:nobody:/nonexistent:/bin/false\n",
    "group": "root:x:0:\ntty:x:5:\npmc:x:900:\nnogroup:x:65534:\n",
    "hosts": "127.0.0.1 localhost rig\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}


def _install(tree: Path, packages: list[str]) -> None:
    manifest = tree / "packages"
    present = manifest.read_text().split() if manifest.exists() else []
    debs = debian.fetch_with_dependencies(packages)
    new = [deb for deb in debs if deb.name not in present]
    with ThreadPoolExecutor(4) as pool:
        unpacked = pool.map(lambda deb: debian.unpack(deb, tree), new)
        for count, _ in enumerate(unpacked, 1):
            if count % 50 == 0 or count == len(new):
                say(f"unpacked {count} of {len(new)} packages")
    # A new file, since the old one is a link into the parent tree.
    manifest.unlink(missing_ok=True)
    manifest.write_text("".join(f"{deb.name}\n" for deb in debs))
    Sandbox(tree).check(["ldconfig"])


def _fill_guest(tree: Path) -> None:
    for name in LINKS_INTO_USR:
        (tree / "usr" / name).mkdir(parents=True)
        (tree / name).symlink_to(f"usr/{name}")
    _install(tree, GUEST)
    for name, target in LINKS.items():
        (tree / name).symlink_to(target)
    for name, text in FILES.items():
        (tree / "etc" / name).write_text(text)
    box = Sandbox(tree)
    box.check(["localedef", "-i", "de_DE", "-f", "UTF-8", "de_DE.UTF-8"])
    box.check(["sh", "-c", "python3 -m compileall -q /usr/lib/python3.*"])


def layer(parent: Path, packages: list[str]) -> Callable[[Path], None]:
    def fill(tree: Path) -> None:
        output_of(["cp", "-al", *(path for path in parent.iterdir()
                                  if not path.name.startswith(".")), tree])
        _install(tree, packages)
    return fill


def guest() -> Path:
    return cache.entry("guest", [RECIPE, GUEST],
                       "setting up the guest's userland", _fill_guest)


def build() -> Path:
    parent = guest()
    return cache.entry("build", [parent.name, BUILD], "setting up QEMU",
                       layer(parent, GUEST + BUILD))


def lint() -> Path:
    parent = build()
    return cache.entry("lint", [parent.name, LINT], "setting up the linters",
                       layer(parent, GUEST + BUILD + LINT))


def kbuild() -> Path:
    parent = build()
    return cache.entry("kbuild", [parent.name, KBUILD],
                       "setting up the tools that build a kernel",
                       layer(parent, GUEST + BUILD + KBUILD))


def guest_image() -> Path:
    tree, box = guest(), Sandbox(build())

    def fill(path: Path) -> None:
        box.check(["mke2fs", "-q", "-t", "ext4", "-d", cache.inside(tree),
                   "-O", "^has_journal,^metadata_csum,uninit_bg",
                   cache.inside(path / "root.img"), "4G"])

    return cache.entry("image", [tree.name], "making the guest's disk",
                       fill) / "root.img"
