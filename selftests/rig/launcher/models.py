# SPDX-License-Identifier: GPL-2.0
"""The CPU that QEMU plays under each PMU of plugin/models.c."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    qemu_cpu: str
    counters: int  # general ones
    width: int
    tells_width: bool  # only then can a driver follow --width


DEFAULT = "skylake"
MODELS = {
    "skylake": Model("Skylake-Client", 4, 48, True),
    "zen2": Model("EPYC-Rome,svm=off", 6, 48, False),
    "none": Model("Skylake-Client", 0, 0, False),
}
