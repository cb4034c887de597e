# SPDX-License-Identifier: GPL-2.0
"""The CPU that QEMU plays under each PMU of plugin/models.c."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Model:
    qemu_cpu: str
    counters: int  # general ones; on a hybrid, those that every core has
    width: int = 48
    intel: bool = True  # only Intel's CPUID tells the width
    hybrid: bool = False
    extra: int = 0  # general counters that only the performance cores have
    energy: bool = False  # the kernel's RAPL driver finds meters

    def reshaped(self, eax: int) -> "Model":
        """As CPUID leaf 0xA would have it."""
        if not eax & 0xff:
            return replace(MODELS["none"], qemu_cpu=self.qemu_cpu)
        return replace(self, counters=eax >> 8 & 0xff, width=eax >> 16 & 0xff)


DEFAULT = "skylake"
MODELS = {
    "core2": Model("core2duo", 2, width=40),
    "nehalem": Model("Nehalem", 4),
    "haswell": Model("Haswell", 4),
    "skylake": Model("Skylake-Client", 4, energy=True),
    "sapphirerapids": Model("SapphireRapids,la57=off", 8),
    "alderlake": Model("Skylake-Client,model=151,level=32", 6, hybrid=True,
                       extra=2),
    "lunarlake": Model("Skylake-Client,model=189,level=35", 8, hybrid=True,
                       extra=2),
    "k10": Model("phenom,svm=off", 4, intel=False),
    "zen2": Model("EPYC-Rome,svm=off", 6, intel=False),
    "zen4": Model("EPYC-Genoa,svm=off,la57=off,xlevel=0x80000022", 6,
                  intel=False, energy=True),
    "none": Model("Skylake-Client", 0, width=0, intel=False),
}
