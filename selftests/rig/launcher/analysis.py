# SPDX-License-Identifier: GPL-2.0
"""The analyse command: a userland with libFuzzer and Spin, and no guest."""

import sys
from pathlib import Path

from . import cache, trees
from .common import CHECKOUT
from .sandbox import Sandbox

# The linters bring clang itself.
PACKAGES = ["libclang-rt-19-dev", "spin"]


def tree() -> Path:
    parent = trees.lint()
    packages = trees.GUEST + trees.BUILD + trees.LINT + PACKAGES
    return cache.entry("analysis", [parent.name, PACKAGES],
                       "setting up libFuzzer and Spin",
                       trees.layer(parent, packages))


def main() -> int:
    box = Sandbox(tree(), {CHECKOUT: CHECKOUT}, CHECKOUT, {"LANG": "C.UTF-8"})
    status = box.start(["python3", "-B", "selftests/analysis/main.py",
                        *sys.argv[1:]]).wait()
    return status if status >= 0 else 128 - status
