# SPDX-License-Identifier: GPL-2.0
"""QEMU's command line."""

from dataclasses import dataclass
from pathlib import Path

from . import cache
from .kernels import Kernel
from .options import MILLION, Options, union

# Inside QEMU's sandbox, the one directory that the guest can reach.
SHARES = Path("/run/rig-shares")

KERNEL_ARGUMENTS = [
    "console=ttyS0", "no_console_suspend", "oops=panic", "panic=-1",
    # These two check timing, which a busy host upsets.
    "no_timer_check", "tsc=reliable",
    # Self-tests of ciphers that no guest uses.
    "cryptomgr.notests", "initcall_blacklist=jent_mod_init",
]


@dataclass(frozen=True)
class Parts:
    kernel: Kernel
    image: Path
    modules: list[Path]
    disk: Path
    plugin: Path
    init: Path


@dataclass(frozen=True)
class Descriptors:
    initramfs: int
    console: int
    channel: int
    monitor: int


def _plugin(options: Options, plugin: Path) -> str:
    leaf = options.cpuid_0xa
    settings = {"model": options.cpu, "seed": options.seed,
                "cpuid-0xa": ":".join(map(hex, leaf)) if leaf else None,
                "width": options.width, "fixed-width": options.fixed_width,
                "nmi-delay": options.nmi_delay, "smi": options.smi,
                "dirty": int(options.dirty), "noise": int(options.noise),
                "penalties": int(options.penalties),
                "drop-nmis": options.drop_nmis,
                "counts-per-million": MILLION + options.miscount,
                "faulty-cpu": options.faulty_cpu,
                "deaf-counters": union(options.deaf_counter),
                "no-rdpmc": union(options.no_rdpmc),
                "masks-lvtpc": int(options.amd_masks_lvtpc),
                "repeat-nmis": int(options.repeat_nmis),
                "tracers": int(options.tracers),
                "smt": int(options.smt),
                "freeze-on-pmi": int(options.freeze_on_pmi),
                "tsx-force-abort": int(options.tsx_force_abort),
                "firmware-counter": options.firmware_counter}
    return ",".join([str(cache.inside(plugin)),
                     *(f"{name}={value}" for name, value in settings.items()
                       if value is not None)])


def _cpu(options: Options) -> str:
    # The plugin knows that a CPU is idle by its hlt, so no mwait.
    properties = [options.model.qemu_cpu, "check=off", "monitor=off",
                  f"x2apic={'on' if options.apic == 'x2apic' else 'off'}"]
    if options.svm:
        properties.append("svm=on,npt=on")
    if options.family_model:
        properties.append("family={},model={}".format(*options.family_model))
    return ",".join(properties)


def _accelerator(options: Options) -> list[str]:
    if not options.virtual_time:
        return ["-accel", "tcg,thread=multi"]
    # An idle guest keeps the host's time, or waiting for I/O would time out.
    return ["-accel", "tcg,thread=single", "-icount", "shift=3,sleep=on"]


def _kernel_arguments(options: Options) -> str:
    # Level 5 still shows warnings, and the serial port is slow.
    level = f"loglevel={7 if options.verbose else 5}"
    # perf would fault: it takes the fixed counters for as wide as the others,
    # and trusts rdpmc.
    faults = options.fixed_width or options.no_rdpmc
    quiet = ["nmi_watchdog=0"] if faults else []
    # Its 9p takes a megabyte for each request, which is slow to zero.
    old = ["init_on_alloc=0"] if options.kernel == "5.10" else []
    return " ".join([*KERNEL_ARGUMENTS, level, *quiet, *old, *options.append])


def _spared_reset(slot: int, device: str) -> list[str]:
    """A device whose driver does not survive the reset of a suspend.

    PCI Express lets it keep its state instead.
    """
    bridge = f"bridge{slot}"
    return ["-device", f"pcie-root-port,id={bridge},slot={slot},hotplug=off",
            "-device", f"{device},bus={bridge},x-pcie-pm-no-soft-reset=on"]


def processors(options: Options, plugin: Path | None) -> list[str]:
    """Without the plugin they have no PMU, and are much faster."""
    return [*_accelerator(options), "-cpu", _cpu(options),
            "-smp", f"{options.smp},sockets=1,threads={1 + options.smt}",
            *(["-plugin", _plugin(options, plugin)] if plugin else [])]


def qemu_argv(options: Options, parts: Parts, fds: Descriptors) -> list[str]:
    # Linux takes up x2APIC only where interrupts can be remapped.
    iommu = (["-device", "intel-iommu,intremap=on,eim=on"]
             if options.apic == "x2apic" else [])
    return [
        "qemu-system-x86_64", "-nodefaults", "-no-user-config", "-no-reboot",
        "-display", "none",
        "-machine", "q35,smm=off,sata=off,smbus=off,i8042=off,vmport=off",
        *processors(options, parts.plugin),
        "-m", f"{options.memory}M",
        *iommu,

        "-kernel", str(cache.inside(parts.image)),
        "-initrd", f"/proc/self/fd/{fds.initramfs}",
        "-append", _kernel_arguments(options),

        "-chardev", f"socket,id=monitor,fd={fds.monitor}",
        "-qmp", "chardev:monitor",
        "-chardev", f"socket,id=console,fd={fds.console}",
        "-serial", "chardev:console",
        "-chardev", f"socket,id=channel,fd={fds.channel}",
        *_spared_reset(1, "virtio-serial-pci,max_ports=2"),
        "-device", "virtserialport,chardev=channel,nr=1",

        "-drive", f"id=root,file={cache.inside(parts.disk)},format=raw,"
                  "if=none,snapshot=on",
        "-device", "virtio-blk-pci,drive=root,num-queues=1",

        "-fsdev", f"local,id=shares,path={SHARES},security_model=none,"
                  "multidevs=remap",
        *_spared_reset(2, "virtio-9p-pci,fsdev=shares,mount_tag=shares"),
    ]
