# SPDX-License-Identifier: GPL-2.0
"""What the tests of pmcdev record and pmcdev report share."""

import grp
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tap

BUILT = Path(sys.argv[1]).resolve() / "profile"
SHARES = {"sixty": 60, "thirty": 30, "ten": 10}
WORK = 40_000_000
PERIOD = 100_000
EVERY_PERIOD = ["-e", "instructions:u", "-c", str(PERIOD)]

# For profile/plain.c, whose scenes take some 10 instructions a round.
ROUNDS = 1_000_000
PLAIN_SOURCE = tap.ROOT / "selftests/profile/plain.c"
NOBODY = 65534

RELEASED = tap.ROOT / "selftests/data/release-0.1.0/recordings"
# Bytes of the prologue, and where its fields are.
PROLOGUE = 5048
DATA_SIZE_AT, SUM_AT, BODY_SIZE_AT = 48, 120, 128


def checksum(data):
    total = 0
    for word, in struct.iter_unpack("<Q", data):
        total = ((total << 29 | total >> 35) + word) * 0x9e3779b97f4a7c15
        total %= 2**64
    return total


def sealed(data):
    """With the prologue's checksum right, so that its fields are believed."""
    data[SUM_AT:SUM_AT + 8] = bytes(8)
    struct.pack_into("<Q", data, SUM_AT, checksum(data[:PROLOGUE]))
    return data


class MadeUp:
    """A recording with call chains, of whatever is added to it."""

    def __init__(self):
        self.records = []

    def add(self, kind, body):
        self.records.append(struct.pack("<IHH", kind, 2, 8 + len(body)) + body)

    def add_other(self, kind, pid, body):
        self.add(kind, body + bytes(-len(body) % 8) + struct.pack(
            "<IIQQQ", pid, pid, len(self.records), 0, 1))

    def map(self, pid, start, length, path):
        self.add_other(10, pid, struct.pack("<IIQQ40x", pid, pid, start,
                                            length) + path.encode() + b"\0")

    def fork(self, parent, pid):
        self.add_other(7, pid, struct.pack("<4I8x", pid, parent, pid, parent))

    def name(self, pid, comm):
        self.add_other(3, pid, struct.pack("<II", pid, pid) + comm + b"\0")

    def sample(self, pid, address, callers=(), weight=1):
        self.add(9, struct.pack(f"<QQIIQQQQ{len(callers)}Q", 1, address, pid,
                                pid, len(self.records), 0, weight,
                                len(callers), *callers))

    def __bytes__(self):
        body = b"".join(self.records)
        head = bytearray((RELEASED / "complete.data").read_bytes()[:PROLOGUE])
        struct.pack_into("<Q", head, DATA_SIZE_AT, len(body))
        struct.pack_into("<QQ", head, BODY_SIZE_AT, len(body), checksum(body))
        return bytes(sealed(head)) + body


class Case(unittest.TestCase):
    """Each test has a directory of its own, with the workload in it."""

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.dir)
        self.data = self.dir / "perf.data"
        self.cache = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.cache)
        os.environ["PERF_BUILDID_DIR"] = str(self.cache)

    def member(self):
        """How to run a command as a member of pmc, who gets the directory."""
        for directory in self.dir, self.cache:
            os.chown(directory, NOBODY, NOBODY)
        return {"user": NOBODY, "group": NOBODY,
                "extra_groups": [grp.getgrnam("pmc").gr_gid]}

    def copy(self, form="plain", name="plain"):
        return Path(shutil.copy(BUILT / form, self.dir / name))

    def install(self, form="shares"):
        shutil.copy(BUILT / "liblate.so", self.dir)
        return Path(shutil.copy(BUILT / form, self.dir / "shares"))

    def run_in_dir(self, *argv, status=0, **options):
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(list(map(str, argv)), cwd=self.dir, text=True,
                              errors="replace", stderr=subprocess.PIPE,
                              **options)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        return done

    def start(self, *argv, **options):
        process = subprocess.Popen(
            list(map(str, argv)), cwd=self.dir, text=True, bufsize=1,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def small_disk(self, size):
        small = self.dir / "small"
        small.mkdir()
        self.run_in_dir("mount", "-t", "tmpfs", f"-osize={size}", "none",
                        small)
        self.addCleanup(self.run_in_dir, "umount", small)
        return small

    def record(self, *argv, **options):
        return self.run_in_dir("pmcdev", "record", *argv, **options)

    def report(self, *argv, **options):
        return self.run_in_dir("pmcdev", "report", *argv, **options)

    def json(self, *argv, **options):
        return json.loads(self.report("-j", *argv, **options).stdout)

    def pmcdev(self, *argv, **options):
        return self.run_in_dir("pmcdev", *argv, **options).stdout

    def stacks(self, *argv, **options):
        """The share of each stack in percent, without its command."""
        lines = self.report("--folded", *argv, **options).stdout.splitlines()
        weights = {stack.partition(";")[2]: int(weight) for stack, weight in
                   (line.rsplit(" ", 1) for line in lines)}
        whole = sum(weights.values())
        return {stack: 100 * part / whole for stack, part in weights.items()}

    def assert_whole(self, more=0):
        """About one late NMI in 3000 comes as the task enters the kernel."""
        cut = self.pmcdev("script", "--no-inline").count(" [truncated] ")
        self.assertLessEqual(cut, 2 + more)

    def perf(self, *argv):
        # Were its input a pipe, perf would read that and not perf.data.
        done = self.run_in_dir("perf", *argv, stdin=subprocess.DEVNULL)
        self.assertEqual(done.stderr, "")
        return done.stdout

    def perf_shares(self, *argv):
        text = self.perf("report", "--stdio", "--no-children", "-g", "none",
                         "--sort", "symbol", *argv)
        return {name: float(share) for share, name in
                re.findall(r"^ +([\d.]+)% +\[.\] (\S+)", text, re.M)}

    def assert_shares(self, found):
        for name, share in SHARES.items():
            self.assertAlmostEqual(found.get(name, 0), share, delta=2,
                                   msg=f"{name} in {found}")


def shares(report, key="function", event=0):
    found = {}
    for row in report["events"][event]["rows"]:
        found[row[key]] = found.get(row[key], 0) + row["percent"]
    return found


def share_of(stacks, pattern):
    return sum(share for stack, share in stacks.items()
               if re.search(pattern, stack))


def line_of(comment):
    """The number of the line of plain.c that ends with this comment."""
    lines = PLAIN_SOURCE.read_text().splitlines()
    return 1 + [line.endswith(f"/* {comment} */")
                for line in lines].index(True)
