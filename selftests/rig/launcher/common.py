# SPDX-License-Identifier: GPL-2.0
"""Paths, messages and the way out, shared by the launcher's parts."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

RIG = Path(__file__).resolve().parent.parent
CHECKOUT = RIG.parent.parent

EXIT_TIMEOUT = 124
EXIT_FAILED = 125

Argv = Sequence[str | Path]


class RigError(Exception):
    """A failure whose text gives the user the cause and the remedy."""


def say(message: str) -> None:
    print(f"rig: {message}", file=sys.stderr, flush=True)


def output_of(argv: Argv, env: dict[str, str] | None = None) -> str:
    """Runs a program of the host's that has to succeed."""
    try:
        done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True,
                              errors="replace")
    except FileNotFoundError:
        raise RigError(f"{argv[0]} is not installed; the rig sets itself up "
                       "with the tools of a Debian system") from None
    if done.returncode:
        raise RigError(f"{shlex.join(map(str, argv))} failed:\n"
                       f"{done.stdout}{done.stderr}".rstrip())
    return done.stdout


def run_main(main: Callable[[], int]) -> NoReturn:
    """Exits with main's status, unwinding first on an error or a signal."""
    def leave(number: int, _frame: object) -> None:
        sys.exit(128 + number)

    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, leave)
    # What is unpacked and built has to be readable by the guest's users.
    os.umask(0o022)
    try:
        sys.exit(main())
    except (RigError, OSError) as error:
        say(str(error))
        sys.exit(EXIT_FAILED)
