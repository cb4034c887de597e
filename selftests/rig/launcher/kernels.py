# SPDX-License-Identifier: GPL-2.0
"""The kernels: each one's image, its headers and a few of its modules."""

import lzma
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian, debug, trees
from .common import say
from .sandbox import Sandbox

# Raise this when a change below alters what ends up in the cache.
RECIPE = 4

DEFAULT = "6.12"
# The suite and the flavour, whose metapackages name today's point release.
STOCK = {
    "5.10": (debian.OLDOLDSTABLE, "amd64"),
    "6.1": (debian.OLDSTABLE, "amd64"),
    "6.12": (debian.STABLE, "amd64"),
    "6.12-rt": (debian.STABLE, "rt-amd64"),
    "latest": (debian.BACKPORTS, "amd64"),
}
KERNELS = [*STOCK, "debug"]

# Loaded at boot, unless the kernel has them built in.
MODULES = ("virtio_pci", "virtio_console", "virtio_blk", "crc32c_generic",
           "ext4", "9pnet_virtio", "9p", "msr")
# Loaded on the models that have energy meters.
ENERGY_MODULES = ("rapl",)
# Left for a test to load.
SPARE_MODULES = ("kvm_amd",)

# What built 5.10. The build userland is too new to have it.
OLD_COMPILER = ["gcc-10", "cpp-10", "libgcc-10-dev"]

VERSIONED_PART = re.compile(
    r"linux-(image|binary|modules|base|headers|kbuild)-\d+\.\d+")


@dataclass(frozen=True)
class Kernel:
    path: Path

    @property
    def release(self) -> str:
        return (self.path / "release").read_text()

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall("[0-9]+", self.release)[:2]))

    @property
    def wrapper(self) -> list[Path]:
        """What goes before the guest's command."""
        return [debug.WRAPPER] if self.release.endswith("-debug") else []

    @property
    def bzimage(self) -> Path:
        return self.module_tree / "vmlinuz"

    @property
    def headers(self) -> Path:
        return self.path / f"usr/src/linux-headers-{self.release}"

    @property
    def module_tree(self) -> Path:
        """What the guest sees as /lib/modules/RELEASE."""
        return self.path / "lib/modules" / self.release

    @property
    def boot_modules(self) -> list[Path]:
        return self._listed("load-order")

    @property
    def energy_modules(self) -> list[Path]:
        return self._listed("energy-order")

    def _listed(self, listing: str) -> list[Path]:
        names = (self.path / listing).read_text().split()
        return [self.module_tree / f"{name}.ko" for name in names]


def _packages(suite: str, flavour: str) -> list[str]:
    found: list[str] = []
    queue = [f"linux-{part}-{flavour}/{suite}"
             for part in ("image", "headers")]
    while queue:
        for name in debian.dependencies(queue.pop(), suite):
            if VERSIONED_PART.match(name) and name not in found:
                found.append(name)
                queue.append(name)
    return found


def _keep_modules(kernel: Kernel, shipped: Path) -> None:
    available = {file.name.split(".")[0].replace("-", "_"): file
                 for file in shipped.glob("kernel/**/*.ko*")}
    order: list[str] = []

    def keep(name: str) -> None:
        if name in order or name not in available:
            return
        code = available[name].read_bytes()
        if available[name].suffix == ".xz":
            code = lzma.decompress(code)
        if needs := re.search(rb"\0depends=([\w,-]+)\0", code):
            for other in needs[1].decode().replace("-", "_").split(","):
                keep(other)
        (kernel.module_tree / f"{name}.ko").write_bytes(code)
        order.append(name)

    for file, names in (("load-order", MODULES),
                        ("energy-order", ENERGY_MODULES),
                        ("spare-order", SPARE_MODULES)):
        first = len(order)
        for name in names:
            keep(name)
        (kernel.path / file).write_text("\n".join(order[first:]))
    for listing in shipped.glob("modules.*"):
        shutil.copy(listing, kernel.module_tree)
    Sandbox(trees.build()).check(
        ["depmod", "-b", cache.inside(kernel.path), kernel.release])


def _slim_modules(kernel: Kernel) -> None:
    """Checking signatures, BTF and symbols would cost each boot seconds.

    A module that a test loads keeps its symbols, as distributions ship it.
    It may come to lie where another's init code was. ftrace then gives a
    nameless function that code's name, and warns once the other has gone.
    """
    at_boot = kernel.boot_modules + kernel.energy_modules
    box = Sandbox(trees.build())
    for module in kernel.module_tree.glob("*.ko"):
        what = "unneeded" if module in at_boot else "debug"
        box.check(["strip", f"--strip-{what}", "--remove-section=.BTF",
                   "--remove-section=.BTF.base", cache.inside(module)])


def _unpack(path: Path, suite: str, flavour: str) -> None:
    packages = _packages(suite, flavour)
    if suite == debian.OLDOLDSTABLE:
        packages += OLD_COMPILER
    (path / "usr/lib").mkdir(parents=True)
    (path / "lib").symlink_to("usr/lib")
    for deb in debian.fetch_alone(packages, suite):
        debian.unpack(deb, path)
    (path / "lib").unlink()
    if suite == debian.OLDOLDSTABLE:
        variables, = path.glob("usr/src/*/.kernelvariables")
        variables.write_text(variables.read_text().replace(
            "$(CROSS_COMPILE)gcc", f"{cache.inside(path)}/usr/bin/gcc"))


def _arrange(kernel: Kernel) -> None:
    path = kernel.path
    shipped, = (path / "usr/lib/modules").iterdir()
    (path / "release").write_text(shipped.name)
    say(f"using Linux {kernel.release}")

    kernel.module_tree.mkdir(parents=True)
    image = next(file for file in (shipped / "vmlinuz",
                                   path / f"boot/vmlinuz-{kernel.release}")
                 if file.exists())
    image.rename(kernel.bzimage)
    _keep_modules(kernel, shipped)
    _slim_modules(kernel)
    shutil.rmtree(shipped / "kernel")

    makefile = kernel.headers / "Makefile"
    makefile.write_text(makefile.read_text().replace(
        "/usr/src/", f"{cache.inside(path)}/usr/src/"))
    # With it, kbuild would spend seconds on BTF for each module build.
    (kernel.headers / "vmlinux").unlink(missing_ok=True)


def get(name: str) -> Kernel:
    def fill(path: Path) -> None:
        if name in STOCK:
            _unpack(path, *STOCK[name])
        else:
            debug.install(path)
        _arrange(Kernel(path))

    origin = STOCK.get(name) or debug.inputs()
    return Kernel(cache.entry(
        f"linux-{name}",
        [RECIPE, *origin, MODULES, ENERGY_MODULES, SPARE_MODULES],
        f"setting up kernel {name}", fill))
