# SPDX-License-Identifier: GPL-2.0
"""Builds what is in boot/, which fits a stock kernel to the rig's machine."""

import gzip
import shutil
import struct
from pathlib import Path

from . import cache, trees
from .common import RIG
from .kernels import Kernel
from .sandbox import Sandbox

# Where a boot loader puts what follows a bzImage's set-up code.
LOAD_ADDRESS = 0x100000
PT_LOAD = 1


def _decompress(payload: bytes, scratch: Path) -> bytes:
    if payload.startswith(b"\x1f\x8b"):
        return gzip.decompress(payload)
    tool, suffix = (("xz", ".xz") if payload.startswith(b"\xfd7zXZ")
                    else ("zstd", ".zst"))
    packed = scratch.with_suffix(suffix)
    # The last four bytes give the unpacked size.
    packed.write_bytes(payload[:-4])
    Sandbox(trees.build()).check([tool, "-d", cache.inside(packed)])
    elf = scratch.read_bytes()
    packed.unlink(missing_ok=True)
    scratch.unlink()
    return elf


def _assemble_start(entry: int, output: Path) -> bytes:
    Sandbox(trees.build(), {RIG: RIG}).check(
        ["gcc", "-nostdlib", "-static", f"-DENTRY={entry}",
         f"-Wl,--oformat=binary,--build-id=none,-Ttext={LOAD_ADDRESS:#x}",
         RIG / "boot/start.S", "-o", cache.inside(output)])
    return output.read_bytes()


def _write_image(bzimage: bytes, path: Path) -> None:
    setup_size = (bzimage[0x1f1] + 1) * 512
    offset, length = struct.unpack_from("<II", bzimage, 0x248)
    elf = _decompress(bzimage[setup_size + offset:][:length], path / "vmlinux")
    entry, table = struct.unpack_from("<QQ", elf, 0x18)
    stride, count = struct.unpack_from("<HH", elf, 0x36)
    with open(path / "image", "wb") as file:
        file.write(bzimage[:setup_size])
        file.write(_assemble_start(entry, path / "start"))
        for header in range(table, table + count * stride, stride):
            kind, _, start, _, physical, size = struct.unpack_from(
                "<IIQQQQ", elf, header)
            if kind == PT_LOAD:
                file.seek(setup_size + physical - LOAD_ADDRESS)
                file.write(elf[start:start + size])


def image(kernel: Kernel) -> Path:
    """The kernel as a bzImage that is already unpacked.

    QEMU could boot the ELF itself, but would load it afresh, over the live
    kernel, on waking from a suspend.
    """
    return cache.entry(
        "boot", [kernel.path.name, RIG / "boot/start.S"],
        f"unpacking Linux {kernel.release}",
        lambda path: _write_image(kernel.bzimage.read_bytes(), path)) / "image"


def modules(kernel: Kernel) -> list[Path]:
    """Every module that init loads, in order."""
    source = RIG / "boot/keep9p.c"

    def fill(path: Path) -> None:
        shutil.copy(source, path)
        (path / "Kbuild").write_text("obj-m := keep9p.o\n")
        Sandbox(trees.build()).check(
            ["make", "-C", cache.inside(kernel.headers),
             f"M={cache.inside(path)}", "modules"])

    if kernel.version >= (6, 12):
        return kernel.boot_modules
    built = cache.entry("keep9p", [kernel.path.name, source],
                        "building keep9p.ko", fill)
    return [*kernel.boot_modules, built / "keep9p.ko"]
