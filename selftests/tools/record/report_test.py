# SPDX-License-Identifier: GPL-2.0
"""pmcdev report: its formats and options.

Everyday: skylake
"""

import csv
import json
import os
import random

import tap
from recordings import EVERY_PERIOD, RELEASED, WORK, Case, MadeUp, shares


class Formats(Case):
    def test_they_agree(self):
        program = self.install().rename(self.dir / 'a,"b;c')
        self.record(*EVERY_PERIOD, "-g", program, WORK)
        rows = self.json()["events"][0]["rows"]
        by_name = {row["function"]: row for row in rows}
        self.assertEqual(by_name["sixty"]["library"], str(program))
        self.assertGreater(by_name["work"]["total_percent"], 98)

        german = {"env": {**os.environ, "LC_ALL": "de_DE.UTF-8"}}
        table = csv.DictReader(self.report("-x,", **german).stdout.split("\n"))
        self.assertEqual(
            [(row["function"], row["library"], float(row["percent"]))
             for row in table],
            [(row["function"], row["library"], row["percent"])
             for row in rows])

        self.assertRegex(self.report("--lines", 1, **german).stdout,
                         rf'Function\n +{rows[0]["percent"]:.2f}% .* '
                         rf'{rows[0]["samples"]}  a,"b;c +sixty\n(\n|$)')

        folded = self.report("--folded").stdout
        self.assertRegex(folded, r'(?m)^a,"b:c;.*;main;step;work;ten;'
                                 r'spin_in_frame_\[i];spin_\[i] '
                                 rf'{by_name["ten"]["weight"]}$')
        self.assertIn(f';work;ten {by_name["ten"]["weight"]}\n',
                      self.report("--folded", "--no-inline").stdout)
        self.assertEqual(sum(int(line.split()[-1])
                             for line in folded.splitlines()),
                         sum(row["weight"] for row in rows))

        libraries = shares(self.json("-s", "library"), "library")
        self.assertAlmostEqual(libraries[str(program)], 90, delta=2)

    def test_bad_options_are_explained(self):
        self.record(*EVERY_PERIOD, "true")
        for argv, words in (
                ("-s colour", "choose from function"),
                ("-e cycles", "choose from instructions:u"),
                ("-j --folded", "more than one format"),
                ("-o perf.data", "is a recording"),
                ("-o /dev/full", "No space left on device; make room"),
                ("missing", "No such file"),
                ("/bin/sh", "not a recording"), (".", "directory")):
            self.assertIn(words, self.report(*argv.split(), status=125).stderr)
        self.assertEqual(self.json()["status"], "complete")

    def test_names_stay_text(self):
        made = MadeUp()
        made.name(1, b"=a\x1b[2J\n")
        made.map(1, 0, 8, "@b\t")
        made.sample(1, 0)
        self.data.write_bytes(bytes(made))
        self.assertEqual(self.report("--folded").stdout,
                         r"=a\x1b[2J\x0a;[@b\x09] 1" "\n")
        self.assertIn(r",'@b\x09,'=a\x1b[2J\x0a,",
                      self.report("-x,", "-s", "library,comm").stdout)
        self.assertIn("=a?[2J?", self.report("-s", "comm").stdout)

    def test_an_earlier_report_outlives_a_full_disk(self):
        made = MadeUp()
        for pid in range(1, 200):
            made.sample(pid, 0)
        self.data.write_bytes(bytes(made))
        out = self.small_disk("4k") / "out"
        self.report("-s", "cpu", "-o", out)
        earlier = out.read_text()
        self.assertIn("199 samples", earlier)
        self.assertIn("No space", self.report("-s", "process", "-o", out,
                                              status=125).stderr)
        self.assertEqual(out.read_text(), earlier)


class Mappings(Case):
    def test_they_overlap_and_part_after_a_fork(self):
        chance, made = random.Random(1), MadeUp()
        spaces, expected = {1: ["[unknown]"] * 200}, {}
        for step in range(600):
            pid, at = chance.choice(list(spaces)), chance.randrange(180)
            if step % 50 == 49:
                made.fork(pid, step)
                spaces[step] = spaces[pid].copy()
            elif step % 2:
                length = chance.randint(1, 20)
                made.map(pid, at, length, f"m{step}")
                spaces[pid][at:at + length] = [f"m{step}"] * length
            else:
                made.sample(pid, at)
                key = pid, spaces[pid][at]
                expected[key] = expected.get(key, 0) + 1
        self.data.write_bytes(bytes(made))
        rows = self.json("--strict", "-s", "process,library")["events"][0]
        self.assertEqual({(row["pid"], row["library"]): row["samples"]
                          for row in rows["rows"]}, expected)


class Released(Case):
    def test_the_recordings_of_0_1_0_give_what_they_gave(self):
        for name in "complete", "killed", "lost":
            then = json.loads((RELEASED / f"{name}.json").read_text())
            now = self.json("-s", "thread,library", RELEASED / f"{name}.data")
            self.assertEqual({key: now[key] for key in then}, then)


if __name__ == "__main__":
    tap.main()
