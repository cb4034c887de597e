# SPDX-License-Identifier: GPL-2.0
"""The ways to start a disk's kernel, each as arguments for QEMU."""

import shutil
from pathlib import Path

from launcher import boot, cache, debian, kernels, machine

import image
from guest import WORK, Disk

KERNEL_ARGUMENTS = " ".join([
    *machine.KERNEL_ARGUMENTS, "loglevel=5", "root=/dev/vda", "rw",
    # Hardening that is dear under emulation.
    "mitigations=off", "norandmaps", "init_on_alloc=0",
])

FIRMWARE = ["ovmf", "shim-signed", "grub-efi-amd64-signed"]
EFI_PROGRAMS = {
    "BOOTX64.EFI": "usr/lib/shim/shimx64.efi.signed",
    "grubx64.efi": "usr/lib/grub/x86_64-efi-signed/grubx64.efi.signed",
}
SHIM_GUID = "605dab50-e046-4300-abb6-3dd810dd8b23"


def direct(disk: Disk, release: str) -> list[str]:
    """The quickest: no boot loader, and a kernel that is unpacked already."""
    bzimage = disk.extract(f"/boot/vmlinuz-{release}").read_bytes()

    def fill(path: Path) -> None:
        (path / "release").write_text(release)
        kernels.Kernel(path).module_tree.mkdir(parents=True)
        kernels.Kernel(path).bzimage.write_bytes(bzimage)

    kernel = kernels.Kernel(cache.entry("vmlinuz", [bzimage],
                                        f"taking Linux {release}", fill))
    return ["-kernel", str(cache.inside(boot.image(kernel))),
            "-initrd", str(disk.extract(f"/boot/initrd.img-{release}")),
            "-append", KERNEL_ARGUMENTS]


def firmware() -> Path:
    def fill(path: Path) -> None:
        for deb in debian.fetch_alone(FIRMWARE):
            debian.unpack(deb, path)

    return cache.entry("firmware", FIRMWARE, "taking OVMF, shim and GRUB",
                       fill)


def _efi_partition(disk: Disk, release: str) -> Path:
    top = disk.path.with_suffix(".efi")
    for name in "BOOT", "debian":
        (top / "EFI" / name).mkdir(parents=True, exist_ok=True)
    for name, source in EFI_PROGRAMS.items():
        shutil.copyfile(firmware() / source, top / "EFI/BOOT" / name)
    (top / "EFI/debian/grub.cfg").write_text(
        f"search --file --set=root /boot/vmlinuz-{release}\n"
        f"linux /boot/vmlinuz-{release} {KERNEL_ARGUMENTS}\n"
        f"initrd /boot/initrd.img-{release}\n"
        "boot\n")
    return top


def secure(disk: Disk, release: str) -> list[str]:
    """As a PC does it: Microsoft's keys, then Debian's shim and GRUB."""
    ovmf = firmware() / "usr/share/OVMF"
    code = cache.inside(ovmf / "OVMF_CODE_4M.secboot.fd")
    variables = disk.path.with_suffix(".fd")
    shutil.copyfile(ovmf / "OVMF_VARS_4M.ms.fd", variables)
    return ["-machine", "smm=on",
            "-global", "driver=cfi.pflash01,property=secure,value=on",
            "-drive", f"if=pflash,format=raw,readonly=on,file={code}",
            "-drive", f"if=pflash,format=raw,file={variables}",
            "-drive", "id=efi,if=none,format=raw,readonly=on,"
                      f"file=fat:{_efi_partition(disk, release)}",
            "-device", "virtio-blk-pci,drive=efi,bootindex=0"]


def secure_with_dkms_key(disk: Disk, release: str) -> list[str]:
    """After mokutil --import, and the owner's consent at the console."""
    arguments = secure(disk, release)
    image.sandbox(image.tree(), {WORK: WORK}).check(
        ["virt-fw-vars", "--inplace", disk.path.with_suffix(".fd"),
         "--add-mok", SHIM_GUID, disk.extract("/var/lib/dkms/mok.pub")])
    return arguments
