# SPDX-License-Identifier: GPL-2.0
"""A whole Debian on a disk, set up by its packages' own scripts."""

import os
import re
import shutil
from pathlib import Path

from launcher import cache, debian, trees
from launcher.common import RigError, output_of
from launcher.sandbox import LINKS_INTO_USR, Sandbox

HERE = Path(__file__).resolve().parent

# Raise this when a change below alters what ends up in the tree.
RECIPE = 1

ESSENTIAL = """
    apt base-files base-passwd bash bsdutils coreutils dash debianutils
    diffutils dpkg findutils grep gzip hostname init-system-helpers libc-bin
    mawk ncurses-base ncurses-bin perl-base sed sysvinit-utils tar util-linux
""".split()
SYSTEM = """
    systemd-sysv udev dbus kmod tiny-initramfs linux-image-amd64 login passwd
    adduser procps sudo git man-db bash-completion curl mokutil openssl
    xz-utils ccache linux-headers-amd64 dkms gcc libc6-dev make pkgconf
    libnl-genl-3-dev libncurses-dev libjansson-dev libdw-dev libmicrohttpd-dev
    libiberty-dev libpfm4-dev linux-perf lowdown python3 python3-virt-firmware
""".split()
# The cloud flavour has the fewest files to unpack.
SECOND_KERNEL = [f"linux-{part}-cloud-amd64/{debian.BACKPORTS}"
                 for part in ("image", "headers")]

# Nearly all of depmod's time goes on drivers for hardware that is not there.
DPKG_OPTIONS = """\
force-unsafe-io
path-exclude=*/lib/modules/*/kernel/*.ko*
path-exclude=/usr/src/linux-headers-*/vmlinux
""" + "".join(f"path-include=*/lib/modules/*/kernel/*/{name}.ko*\n"
              for name in ("virtio*", "ext4", "jbd2", "mbcache", "crc16",
                           "*crc32c*", "efivarfs", "autofs4"))
EARLY_FILES = {
    "etc/dpkg/dpkg.cfg.d/rig": DPKG_OPTIONS,
    "etc/tiny-initramfs/tiny-initramfs.conf":
        "AUTO_MODULES=no\n"
        "INCLUDE_MODULES=virtio_pci,virtio_blk,crc32c_generic,ext4\n",
    "usr/sbin/policy-rc.d": "#!/bin/sh\nexit 101\n",
}


def sandbox(tree: Path, binds: dict[Path, Path] | None = None,
            cwd: Path = Path("/")) -> Sandbox:
    """Packages' scripts adjust devices, so they get few of the host's."""
    own = {Path("/", name): tree / name
           for name in ("boot", "dev", "home", "root")}
    own |= {Path("/dev", name): Path("/dev", name)
            for name in ("null", "zero", "urandom")}
    return Sandbox(tree, own | (binds or {}), cwd,
                   {"DEBIAN_FRONTEND": "noninteractive"})


def _bootstrap(tree: Path) -> None:
    debs = debian.fetch_with_dependencies(ESSENTIAL)
    for name in LINKS_INTO_USR:
        (tree / "usr" / name).mkdir(parents=True)
        (tree / name).symlink_to(f"usr/{name}")
    for deb in debs:
        debian.unpack(deb, tree)
    for name, text in EARLY_FILES.items():
        (tree / name).parent.mkdir(exist_ok=True)
        (tree / name).write_text(text)
    (tree / "usr/sbin/policy-rc.d").chmod(0o755)
    for group in [deb for deb in debs if "base-passwd_" in deb.name], debs:
        sandbox(tree).check(["dpkg", "--install", "--force-depends",
                             *map(cache.inside, group)])


def _fill_tree(path: Path) -> None:
    if os.geteuid():
        raise RigError("only root can give a Debian's files their owners; "
                       "run this as root")
    tree = path / "tree"
    _bootstrap(tree)
    debs = debian.fetch_with_dependencies(ESSENTIAL + SYSTEM + SECOND_KERNEL)
    later = [deb for deb in debs if "-cloud-" in deb.name]
    (path / "second-kernel").mkdir()
    for deb in later:
        shutil.copy(deb, path / "second-kernel")
    # Last, or the kernel's hooks would run it on the host.
    dkms = [deb for deb in debs if deb.name.startswith("dkms_")]
    for group in sorted({*debs} - {*later, *dkms}), dkms:
        sandbox(tree).check(
            ["apt-get", "install", "-y", "-oDpkg::Use-Pty=0",
             "-oAPT::Sandbox::User=root", *map(cache.inside, group)])
    (tree / "usr/sbin/policy-rc.d").unlink()


def _installed() -> Path:
    return cache.entry(
        "debian", [RECIPE, ESSENTIAL, SYSTEM, SECOND_KERNEL, EARLY_FILES],
        "installing a whole Debian", _fill_tree)


def tree() -> Path:
    return _installed() / "tree"


def second_kernel() -> list[Path]:
    """The packages of it that the disk lacks."""
    return sorted((_installed() / "second-kernel").iterdir())


def first_release() -> str:
    modules, = (tree() / "usr/lib/modules").glob("*/kernel")
    return modules.parent.name


def second_release() -> str:
    return next(found[1] for deb in second_kernel()
                if (found := re.match(r"linux-image-(\d[^_]*)_", deb.name)))


def make_disk(files: Path, disk: Path, size: str) -> None:
    disk.unlink(missing_ok=True)
    Sandbox(trees.build(), {Path("/files"): files, Path("/out"): disk.parent}
            ).check(["mke2fs", "-q", "-t", "ext4", "-d", "/files",
                     "-O", "^has_journal,^metadata_csum,uninit_bg",
                     f"/out/{disk.name}", size])


def disk() -> Path:
    scripts = [HERE / "setup.sh", HERE / "agent.sh"]

    def fill(path: Path) -> None:
        copy = path / "tree"
        output_of(["cp", "-a", tree(), copy])
        sandbox(copy, {Path("/mnt"): HERE}).check(["sh", "/mnt/setup.sh"])
        make_disk(copy, path / "root.img", "4G")
        shutil.rmtree(copy)

    return cache.entry("debian-disk", [_installed().name, *scripts],
                       "making its disk", fill) / "root.img"
