# SPDX-License-Identifier: GPL-2.0
"""Which test programs run on which machines."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

# Where the product's test programs are. build.mk has the same list.
FOLDERS = ["kmod", "library", "tools", "docs", "release"]

KERNELS = ["6.12", "6.1", "6.12-rt", "latest", "5.10"]
CPUS = ["skylake", "zen2"]
MODELS = ["core2", "haswell", "skylake", "sapphirerapids", "alderlake",
          "lunarlake", "k10", "zen2", "zen4"]

# Programs that need a machine of their own, or do not run everywhere.
SPECIAL = ["firmware", "foreign_nmi", "lockdown", "nohz", "nomodule",
           "nopmu", "rig/count", "rig/nmi", "rig/reset",
           "scale", "sweep"]

# The quick ones of those where kernels differ the most.
CORE = ["overflow", "page", "proc", "rotate", "sample", "security", "stack",
        "track"]

# These are slow, and the same for both vendors.
ON_AMD = ["library", "owner", "target"]

# Where CPU models differ the most.
HARDWARE = ["count", "overflow", "page", "owner", "power", "rotate", "sample"]

# The others keep their own widths, and the legacy writes that go with them.
NARROW = ["skylake", "alderlake", "lunarlake"]

RIG = ["rig/pmu", "rig/nmi", "rig/reset", "rig/count"]

MAX_SHARING = 12

STRAY_NMIS = ["--expect", "NMI received for unknown reason"]


@dataclass(frozen=True)
class Boot:
    purpose: str
    kernel: str
    cpu: str
    programs: list[str]
    options: list[str]
    tests: tuple[str, ...] = ()         # only these, if any
    environment: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.cpu}-{self.kernel}-{self.purpose}"

    def only(self, wanted: list[str]) -> "Boot":
        kept = [name for name in self.programs if name in wanted or not wanted]
        # Without the program that provokes them, no stray NMI will come.
        calm = "foreign_nmi" in set(self.programs).difference(kept)
        return replace(self, programs=kept,
                       options=[option for option in self.options
                                if not (calm and option in STRAY_NMIS)])


def sources() -> dict[str, str]:
    """The text of each test program, by the name that it is run under."""
    here = Path(__file__).parent
    product = sorted((path for folder in FOLDERS for ending in ("c", "py")
                      for path in (here / folder).rglob(f"*_test.{ending}")),
                     key=lambda path: path.name)
    paths = {path.stem: path for path in product}
    if len(paths) != len(product):
        raise SystemExit("selftests: two test programs have the same name")
    paths |= {f"rig/{path.stem}": path
              for path in sorted(here.glob("rig/*_test.c"))}
    return {name.removesuffix("_test"): path.read_text()
            for name, path in paths.items()}


def wishes(source: str, suite: str) -> list[str]:
    """A program's lines such as "Everyday: skylake zen4@6.1 --smp 4"."""
    return re.findall(rf"^(?: \* )?{suite}: (.*)$", source, re.M)


def ordinary() -> list[str]:
    """Every program that asks for no machine, so that none is ever missed."""
    names = {name for name, source in sources().items()
             if not wishes(source, "(?:Everyday|Matrix|Debug)")}
    return sorted(names.union(["abi32"]).difference(SPECIAL))


def wished(suite: str) -> list[Boot]:
    """Programs that ask for the same machine share a boot."""
    shared: dict[tuple[str, str, str], list[str]] = {}
    for name, source in sources().items():
        for wish in wishes(source, suite):
            machines, _, options = wish.partition(" --")
            for machine in machines.split():
                model, _, kernel = machine.partition("@")
                for cpu in MODELS if model == "all" else [model]:
                    key = kernel or "6.12", cpu, options and f"--{options}"
                    shared.setdefault(key, []).append(name)
    boots = []
    for (kernel, cpu, options), programs in shared.items():
        # Several boots if need be, so that guests can run side by side.
        parts = -(-len(programs) // MAX_SHARING)
        for part in range(parts):
            words = ["features", *re.findall(r"--([\w-]+)", options),
                     *re.findall(r"0x[0-9a-f]{8}", options),
                     *([str(part + 1)] if parts > 1 else [])]
            boots.append(Boot(
                "-".join(words), kernel, cpu, programs[part::parts],
                ["--dirty", "--nmi-delay", "3000", *options.split()]))
    return sorted(boots, key=lambda boot: -len(boot.programs))


def harsh(kernel: str, cpu: str, programs: list[str]) -> Boot:
    """Wraps in milliseconds, late NMIs, dirty registers, both APIC modes."""
    x2apic = (KERNELS.index(kernel) + (cpu == "zen2")) % 2
    return Boot("harsh", kernel, cpu, programs,
                ["--dirty", "--nmi-delay", "3000",
                 "--apic", "x2apic" if x2apic else "xapic",
                 *(["--width", "21"] if cpu in NARROW else [])])


def sweep(kernel: str, cpu: str) -> Boot:
    return Boot("sweep", kernel, cpu, ["sweep"], ["--one-insn-per-tb"])


def scale(kernel: str, cpu: str) -> Boot:
    return Boot("scale", kernel, cpu, ["scale"], ["--memory", "2G"])


def odd(kernel: str, cpu: str) -> Boot:
    """A tickless CPU, firmware's counter, strangers' NMIs, and lockdown."""
    return Boot("odd", kernel, cpu,
                ["firmware", "nohz", "foreign_nmi", "lockdown"],
                ["--append", "nohz_full=1", "--firmware-counter", "1",
                 *STRAY_NMIS])


def quirks(programs: list[str]) -> Boot:
    """SMIs that enable counters, a stuck freeze, a bad counter, two widths."""
    return Boot("quirks", "6.12", "skylake", programs,
                ["--smi", "300000", "--freeze-on-pmi", "--tsx-force-abort",
                 "--width", "22", "--fixed-width", "21"])


def blank() -> Boot:
    """A known model whose CPUID says that it has no PMU."""
    return Boot("blank", "6.12", "skylake", ["nopmu"],
                ["--cpuid-0xa", "0,0,0,0", *STRAY_NMIS])


def stray(cpu: str, options: list[str], *tests: str) -> Boot:
    """Those of the rig's own tests that leave an NMI unclaimed."""
    return Boot("stray", "6.12", cpu, ["rig/nmi"],
                ["--no-module", *STRAY_NMIS, *options],
                ("stray_nmi_masks_lvtpc_on_intel_only", *tests),
                ("STRAY_NMIS=1",))


def everyday() -> list[Boot]:
    """Nearly everything once, and the module's core on each other kernel."""
    return [
        harsh("6.12", "skylake",
              [name for name in ordinary() if name not in ON_AMD]),
        harsh("6.12", "zen2",
              [*ON_AMD, "count", "overflow", "page", "rotate", "sample"]),
        *wished("Everyday"),
        Boot("48-bit", "6.12", "skylake", ["overflow"], []),
        Boot("40-bit", "6.12", "skylake", ["overflow"], ["--width", "40"]),
        harsh("5.10", "skylake", ["page", "proc", "stack", "track"]),
        harsh("6.1", "zen2", CORE),
        harsh("6.12-rt", "skylake", CORE),
        harsh("latest", "zen2", CORE),
        scale("6.12", "zen2"),
        odd("6.12", "skylake"),
        Boot("no-pmu", "6.12", "none", ["nopmu"], STRAY_NMIS),
        Boot("no-module", "6.12", "skylake", ["nomodule", *RIG],
             ["--no-module"]),
        Boot("no-module", "6.12", "zen2", RIG, ["--no-module"]),
        stray("skylake", ["--apic", "x2apic"], "stray_foreign_nmi",
              "stray_nmi_outlives_its_cause_and_comes_when_idle"),
        stray("zen2", ["--one-insn-per-tb"],
              "nmi_lands_on_the_very_instruction"),
    ]


def matrix() -> list[Boot]:
    """The slow programs run on both models on 6.12, and elsewhere on one."""
    slow = [("6.12", "skylake"), ("6.12", "zen2"), ("6.1", "skylake"),
            ("6.12-rt", "zen2"), ("latest", "skylake")]
    return [
        *wished("Matrix"),
        *(harsh("6.12", cpu, HARDWARE) for cpu in [*MODELS, "nehalem"]
          if cpu not in CPUS),
        quirks(["count", "overflow", "page", "rotate", "sample"]),
        blank(),
        *(boot for kernel in KERNELS for cpu in CPUS
          for boot in (harsh(kernel, cpu, ordinary()), odd(kernel, cpu))),
        *(boot for machine in slow
          for boot in (scale(*machine), sweep(*machine))),
    ]


def debug() -> list[Boot]:
    """Those that inject faults, and the module's everyday boots of 6.12."""
    faults = [replace(boot, purpose="faults") for boot in wished("Debug")]
    # Some of the first's tests need a boot of another kernel.  The second's
    # one second has no room for the checkers' own instructions.
    unfit = ("rig/flaws", "regions_prompt")
    return [replace(boot, kernel="debug",
                    programs=[name for name in boot.programs
                              if name not in unfit])
            for boot in (*faults, *everyday())
            if boot.kernel == "6.12" and "--no-module" not in boot.options]


def host() -> list[Boot]:
    portable = ["scale", "nohz", "place", "stat", "stat_format", "stat_target",
                "top", "watch"]
    return [Boot("pmu", "kernel", "host", [*ordinary(), *portable], [])]
