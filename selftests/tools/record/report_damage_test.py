# SPDX-License-Identifier: GPL-2.0
"""pmcdev report on a stored recording, whole and spoilt. It needs no module.

DAMAGE_ROUNDS=5000 makes a longer run, as for a build with sanitizers.

Matrix: skylake
"""

import json
import os
import random

import tap
from recordings import PROLOGUE, Case, sealed

ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", 5))
# Every later release has to read this file as it is.
STORED = (tap.ROOT / "selftests/profile/format-1.data").read_bytes()
VERSION_AT = 112
VIEWS = (["-j"], ["--folded"], [], ["-x,", "-s", "thread,comm,cpu,library"])


def spoilt(chance, start, end):
    data = bytearray(STORED)
    while data == STORED:
        for _ in range(chance.choice((1, 1, 3, 30))):
            size = chance.choice((1, 1, 2, 8, 64))
            at = chance.randrange(start, end - size)
            data[at:at + size] = chance.choice(
                (chance.randbytes(size), bytes(size), b"\xff" * size))
    return data


class Stored(Case):
    def test_format_1_is_read(self):
        self.data.write_bytes(STORED)
        report = self.json("-s", "thread,library")
        self.assertEqual(report["status"], "complete")
        self.assertEqual(
            [(event["event"], event["count"], event["samples"])
             for event in report["events"]],
            [("instructions:u", 30138011, 75), ("branches:u", 15027585, 36)])
        self.assertEqual(
            [(row["tid"], row["comm"], row["library"], row["samples"])
             for row in report["events"][0]["rows"] if row["samples"]],
            [(tid, comm, f"/tmp/demo/{name}", samples)
             for name, samples in (("shares", 22), ("liblate.so", 3))
             for tid, comm in ((138, "shares"), (139, "worker"),
                               (140, "shares"))])

    def test_a_later_format_is_refused(self):
        data = bytearray(STORED)
        data[VERSION_AT] = 2
        self.data.write_bytes(sealed(data))
        self.assertIn("newer", self.report(status=125).stderr)


class Damage(Case):
    def report(self, *argv, **options):
        """Without this machine's libraries, which are slow to read."""
        return super().report("--symfs", ".", *argv, **options)

    def outcome(self, data, view):
        """All that it says, having neither crashed nor rambled."""
        self.data.write_bytes(data)
        done = self.report(*view, status=None)
        self.assertIn(done.returncode, (0, 125), done.stderr)
        self.assertRegex(done.stderr, r"\A(pmcdev: .*\n)*\Z")
        if done.returncode:
            self.assertEqual(done.stdout, "")
        elif view == ["-j"]:
            json.loads(done.stdout)
        return done.stdout + done.stderr

    def test_truncation_is_told(self):
        chance = random.Random(1)
        sizes = [1, 110, PROLOGUE - 1, PROLOGUE, len(STORED) - 1]
        sizes += [chance.randrange(1, len(STORED)) for _ in range(ROUNDS)]
        for i, size in enumerate(sizes):
            self.assertIn("truncated",
                          self.outcome(STORED[:size], VIEWS[i % 4]), size)
        self.assertIn("empty", self.outcome(b"", []))

    def test_what_is_left_is_reported(self):
        self.data.write_bytes(STORED[:(PROLOGUE + len(STORED)) // 2])
        report = self.json()
        self.assertEqual(report["status"], "truncated")
        self.assertIn(report["events"][0]["samples"], range(1, 75))
        self.report("--strict", status=125)

    def test_damage_is_told(self):
        for seed in range(2 * ROUNDS):
            start = PROLOGUE if seed % 5 else 0
            data = spoilt(random.Random(seed), start, len(STORED))
            self.assertIn("damaged", self.outcome(data, VIEWS[seed % 4]), seed)

    def test_a_header_that_lies_does_no_harm(self):
        self.assertEqual(sealed(bytearray(STORED)), STORED)
        for seed in range(ROUNDS):
            self.outcome(sealed(spoilt(random.Random(seed), 8, 520)),
                         VIEWS[seed % 4])


if __name__ == "__main__":
    tap.main()
