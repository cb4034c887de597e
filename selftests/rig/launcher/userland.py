# SPDX-License-Identifier: GPL-2.0
"""The userland command: runs a program on the host with the rig's tools."""

import argparse
import os
from pathlib import Path

from . import cache, extras, kernels, packaging, sources, trees
from .common import CHECKOUT, say
from .options import Parser, command_of
from .sandbox import Sandbox, check_shareable

PASSED_ON = ("TERM", "NO_COLOR")


def main() -> int:
    parser = Parser(
        usage="%(prog)s [--lint | --packaging] [--kernel KERNEL] [--] "
        "COMMAND [ARG...]",
        description="Run a command on this machine, inside the Debian "
        "userland that builds for the rig. KDIR, KSELFTEST_INCLUDE, "
        "CHECKPATCH and RIG_PLUGIN_CFLAGS are set there.")
    extra = parser.add_mutually_exclusive_group()
    extra.add_argument("--lint", action="store_true", help="add the linters")
    extra.add_argument("--packaging", action="store_true",
                       help="add what builds and checks Debian packages")
    parser.add_argument("--kernel", choices=kernels.KERNELS,
                        default=kernels.DEFAULT, help="the kernel for KDIR")
    parser.add_argument("command", nargs=argparse.REMAINDER,
                        help=argparse.SUPPRESS)
    options = parser.parse_args()
    command = command_of(options.command)
    if not command:
        parser.error("no command to run")
    cwd = Path.cwd()
    check_shareable(cwd)

    tree = (trees.lint() if options.lint else
            packaging.tree() if options.packaging else trees.build())
    linux = cache.inside(sources.linux())
    env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    env |= {
        "LANG": "C.UTF-8",
        "KDIR": str(cache.inside(kernels.get(options.kernel).headers)),
        "KSELFTEST_INCLUDE": str(linux),
        "CHECKPATCH": str(linux / "checkpatch.pl"),
        "RIG_PLUGIN_CFLAGS": " ".join(sources.plugin_cflags()),
    }
    if options.packaging:
        env["DKMS"] = str(extras.dkms())
    box = Sandbox(tree, {CHECKOUT: CHECKOUT, cwd: cwd}, cwd, env)
    try:
        status = box.start(command).wait()
    except FileNotFoundError:
        say(f"{command[0]}: no such program in the userland"
            + ("" if options.lint else "; the linters need --lint"))
        return 127
    return status if status >= 0 else 128 - status
