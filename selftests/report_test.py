# SPDX-License-Identifier: GPL-2.0
"""pmcdev report: its formats and options.

Everyday: skylake
"""

import csv
import os

import tap
from recordings import EVERY_PERIOD, WORK, Case, shares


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
        self.assertRegex(folded, r'(?m)^a,"b:c;.*;main;step;work;ten '
                                 rf'{by_name["ten"]["weight"]}$')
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
                ("-o perf.data", "the recording itself"),
                ("-o /dev/full", "No space left on device; make room"),
                ("missing", "No such file"),
                ("/bin/sh", "not a recording"), (".", "directory")):
            self.assertIn(words, self.report(*argv.split(), status=125).stderr)
        self.assertEqual(self.json()["status"], "complete")


if __name__ == "__main__":
    tap.main()
