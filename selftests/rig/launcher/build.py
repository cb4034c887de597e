# SPDX-License-Identifier: GPL-2.0
"""Compiles the rig's own C and the product, inside the build userland."""

import filecmp
import shutil
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

from . import cache, extras, sources, trees
from .common import CHECKOUT, RIG, RigError, say
from .kernels import Kernel
from .options import Options
from .sandbox import Sandbox

BUILD = CHECKOUT / "build/rig"
STAGES = BUILD / "stages"
STAGE = STAGES / "current.tar"
KEEP_STAGE_SECONDS = 3600
CFLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-O2", "-Wall", "-Wextra", "-Werror"]
REMEDY = "the product did not build; --no-build uses it as it was last built"


@dataclass(frozen=True)
class Product:
    stage: Path | None
    module: Path | None


def _sandbox() -> Sandbox:
    return Sandbox(trees.build(), {CHECKOUT: CHECKOUT}, CHECKOUT)


def _compile(name: str, flags: list[str]) -> Path:
    code = sorted((RIG / name).glob("*.c"))
    headers = [*sorted((RIG / name).glob("*.h")), RIG / "oracle.h"]
    box = _sandbox()
    return cache.entry(
        name, [box.tree.name, *CFLAGS, *flags, *code, *headers],
        f"building the rig's {name}",
        lambda path: box.check(["gcc", *CFLAGS, *flags, *code,
                                "-o", cache.inside(path / name)])) / name


def plugin() -> Path:
    return _compile("plugin", ["-g", "-shared", "-fPIC", "-fvisibility=hidden",
                               *sources.plugin_cflags()])


def init() -> Path:
    return _compile("init", ["-static", "-s"])


def module_path(kernel: Kernel) -> Path:
    return BUILD / f"linux-{kernel.release}/pmcdev.ko"


def _publish(fresh: Path) -> None:
    """Points STAGE at an archive that never changes, as guests unpack it.

    One file, since each that a guest opens costs it many requests to the host.
    """
    paths = sorted(fresh.rglob("*"))
    digest = cache.digest(
        [*((str(path), path.lstat().st_mode) for path in paths),
         *filter(Path.is_file, paths)])
    archive = STAGES / f"{digest}.tar"
    if not archive.exists():
        partial = fresh.with_suffix(".part")
        with tarfile.open(partial, "w", format=tarfile.GNU_FORMAT) as tar:
            for top in fresh.iterdir():
                tar.add(top, top.name)
        partial.rename(archive)
    archive.touch()
    link = STAGE.with_suffix(".new")
    link.unlink(missing_ok=True)
    link.symlink_to(archive.name)
    link.replace(STAGE)
    for old in STAGES.glob("*.tar"):
        if old.lstat().st_mtime < time.time() - KEEP_STAGE_SECONDS:
            old.unlink()


def _make_user(options: Options) -> None:
    if not STAGE.exists():
        say("building the library, the commands and the tests")
    fresh = STAGES / "fresh"
    shutil.rmtree(fresh, ignore_errors=True)
    _sandbox().check(
        ["make", "-sC", CHECKOUT, "-j2", f"O={BUILD}",
         f"KSELFTEST_INCLUDE={cache.inside(sources.linux())}", "WERROR=1",
         f"DESTDIR={fresh}", "PREFIX=/usr", "LIBDIR=/usr/lib/x86_64-linux-gnu",
         f"SECILC={extras.secilc()}",
         f"ONLY={options.only.replace(',', ' ')}",
         "install-user", *([] if options.only == "none" else ["selftests"])],
        options.verbose, REMEDY)
    _publish(fresh)


def _make_module(kernel: Kernel, verbose: bool) -> None:
    """Cached by its sources, so that another checkout need not compile it."""
    module = module_path(kernel)
    files = [CHECKOUT / "Kbuild", CHECKOUT / "dkms.conf",
             *CHECKOUT.glob("kmod/**/*"), *CHECKOUT.glob("uapi/**/*")]

    def fill(path: Path) -> None:
        objects = module.parent / "objects"
        _sandbox().check(["make", "-C", CHECKOUT, "-j2", f"O={objects}",
                          f"KDIR={cache.inside(kernel.headers)}", "module"],
                         verbose, REMEDY)
        shutil.copyfile(objects / module.name, path / module.name)
        for notes in objects.glob("kmod/*.gcno"):
            shutil.copy(notes, path)

    built = cache.entry(
        "module", [kernel.headers.as_posix(), trees.build().name,
                   *sorted(filter(Path.is_file, files))],
        f"building pmcdev.ko for Linux {kernel.release}", fill)
    # A running guest may be reading the old one, and notices a replacement.
    if module.exists() and filecmp.cmp(built / module.name, module, False):
        return
    module.parent.mkdir(exist_ok=True)
    for notes in built.glob("*.gcno"):
        shutil.copy(notes, module.parent)
    shutil.copyfile(built / module.name, module.with_suffix(".new"))
    module.with_suffix(".new").replace(module)


def product(options: Options, kernel: Kernel) -> Product:
    if not options.no_build:
        with cache.locked(BUILD / "lock"):
            _make_user(options)
            if not options.no_module:
                _make_module(kernel, options.verbose)
    module = None if options.no_module else module_path(kernel)
    if module and not module.exists():
        raise RigError(f"{module} has not been built; leave out --no-build, "
                       "or add --no-module")
    return Product(STAGE.resolve() if STAGE.exists() else None, module)
