# SPDX-License-Identifier: GPL-2.0
"""Watches the kernel's console and QEMU's messages for what fails a run."""

import re
import sys
import threading
from collections import deque
from collections.abc import Sequence
from typing import IO

KERNEL_TROUBLE = re.compile("|".join([
    r"(?<!RETBleed: )(?<!Spectre V2 : )(?<!Stack Overflow: )\bWARNING: ",
    r"\bBUG: ", r"kernel BUG at", r"\bOops\b", r"Kernel panic",
    r"general protection fault(?!.* ip:)", r"UBSAN: ",
    r"NMI received for unknown reason", r"unchecked MSR access",
    r"(soft|hard) (lockup|LOCKUP)", r"detected (expedited )?stall",
    r"blocked for more than", r"^rig init: ",
]))
RIG_TROUBLE = re.compile(r"^rig violation: ")

LINES_BEFORE = 10
LINES_AFTER = 80
LAST_LINES = 30


class Log:
    """Reads one stream to its end, keeping the first fault and the close."""

    def __init__(self, stream: IO[bytes], trouble: re.Pattern[str],
                 expected: Sequence[re.Pattern[str]],
                 echo: IO[str] | None) -> None:
        self.first_trouble: str | None = None
        self.seen: set[re.Pattern[str]] = set()
        self._trouble = trouble
        self._expected = expected
        self._echo = echo
        self._recent: deque[str] = deque(maxlen=LAST_LINES)
        self._evidence: list[str] = []
        self._later = 0  # lines past the evidence
        self._reader = threading.Thread(target=self._read, args=[stream],
                                        daemon=True)
        self._reader.start()

    def _read(self, stream: IO[bytes]) -> None:
        for raw in stream:
            self._take(raw.decode(errors="replace").rstrip("\r\n"))

    def _take(self, line: str) -> None:
        if self._echo:
            print(line, file=self._echo, flush=True)
        matches = {pattern for pattern in self._expected
                   if pattern.search(line)}
        self.seen |= matches
        if self.first_trouble:
            if len(self._evidence) < LINES_BEFORE + LINES_AFTER:
                self._evidence.append(line)
            else:
                self._later += 1
        elif not matches and self._trouble.search(line):
            self.first_trouble = line
            self._evidence = [*list(self._recent)[-LINES_BEFORE:], line]
        self._recent.append(line)

    def wait(self) -> None:
        self._reader.join()

    def show(self, title: str) -> None:
        lines = self._evidence or list(self._recent)
        # What ended the run may have come long after the first fault.
        if self._later:
            gap = ["..."] if self._later > LAST_LINES else []
            lines = [*lines, *gap, *list(self._recent)[-self._later:]]
        if lines and not self._echo:
            print(f"--- {title}", *lines, sep="\n", file=sys.stderr)
