# SPDX-License-Identifier: GPL-2.0
"""Types the commands of docs/tour.md, and holds their output against it.

A command runs as a member of pmc, or as root after "sudo". It must succeed,
unless the page shows its status. Blanks do not matter, a line "..." stands for
any lines, and a number must be near the page's, unless it varies by nature.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tap

# Room for Debian's updates of the programs that are measured.
TOLERANCE = 0.1
NUMBER = re.compile(r"((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)")
VARYING_LINE = re.compile(r"\(estimated|elapsed$|task-clock|^time ")
VARYING_ID = re.compile(r"\b(Process|pid|lease|revoke) \d+")

NOBODY = 65534
MEMBER: dict[str, Any] = {"user": NOBODY, "group": NOBODY,
                          "extra_groups": ["pmc"]}


@dataclass
class Step:
    command: str
    output: list[str]
    source: str = ""    # instead, write this to the file named by command


def steps(page: str) -> list[Step]:
    found = []
    for before, kind, body in re.findall(r"(.*?)^```(\w*)\n(.*?)^```$", page,
                                         re.M | re.S):
        if kind == "c":
            name = re.findall(r"`(\w+\.c)`", before)[-1]
            found.append(Step(name, [], body))
            continue
        assert kind == "console" and body.startswith("$ "), body
        for part in re.split(r"^\$ ", body, flags=re.M)[1:]:
            command, *output = part.splitlines()
            found.append(Step(command, output))
    return found


def whole() -> list[Step]:
    return steps((tap.ROOT / "docs/tour.md").read_text())


def same_line(shown: str, got: str) -> bool:
    ours, theirs = (NUMBER.split(VARYING_ID.sub(r"\1", line))
                    for line in (shown, got))
    if ours[::2] != theirs[::2]:
        return False
    pairs = ([float(text.replace(",", "")) for text in pair]
             for pair in zip(ours[1::2], theirs[1::2]))
    return bool(VARYING_LINE.search(shown)) or all(
        abs(a - b) <= TOLERANCE * a for a, b in pairs)


def same_lines(shown: list[str], got: list[str]) -> bool:
    if not shown:
        return not got
    if shown[0] == "...":
        return any(same_lines(shown[1:], got[skipped:])
                   for skipped in range(len(got) + 1))
    return bool(got) and same_line(shown[0], got[0]) and same_lines(
        shown[1:], got[1:])


def matches(shown: list[str], output: str) -> bool:
    def squeezed(lines: list[str]) -> list[str]:
        return [" ".join(line.split()) for line in lines if line.strip()]
    return same_lines(squeezed(shown), squeezed(output.splitlines()))


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.dir = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.dir)
        os.chown(self.dir, NOBODY, NOBODY)

    def start(self, command: str) -> subprocess.Popen[str]:
        as_root = command.startswith("sudo ")
        return subprocess.Popen(
            ["sh", "-c", re.sub(r"^sudo ", "exec ", command)], cwd=self.dir,
            env={"PATH": "/usr/bin", "HOME": str(self.dir)}, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, **({} if as_root else MEMBER))

    def start_holder(self, command: str) -> None:
        """A job in the background is under way once it counts this task."""
        job = self.start(command)
        self.addCleanup(job.communicate)
        self.addCleanup(job.terminate)
        while Path("/proc/self/pmc").read_text() == "leases 0\n":
            self.assertIsNone(job.poll(), command)
            time.sleep(0.05)

    def check(self, step: Step, status: int) -> None:
        job = self.start(step.command)
        output = job.communicate()[0]
        with self.subTest(step.command):
            self.assertEqual(job.returncode, status, output)
            self.assertTrue(matches(step.output, output), f"\n{output}")

    def follow(self, tour: list[Step]) -> None:
        for step, after in zip(tour, [*tour[1:], Step("", [])]):
            if step.source:
                (self.dir / step.command).write_text(step.source)
            elif step.command.endswith(" &"):
                self.start_holder(step.command.removesuffix(" &"))
            elif after.command == "echo $?":
                self.check(step, int(after.output[0]))
            elif step.command != "echo $?":
                self.check(step, 0)
