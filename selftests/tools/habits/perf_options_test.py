# SPDX-License-Identifier: GPL-2.0
"""Every option that the installed perf has is taken, or refused by name.

Everyday: skylake
"""

import re
import subprocess
import unittest

import tap


def options_of(command):
    """Each option of perf's, as its letter and its long name, if any."""
    text = subprocess.run(["perf", command, "-h"], text=True,
                          capture_output=True)
    return re.findall(r"^ {4}(?:(-\w)(?:, )?| {4})(--[\w-]+)?",
                      text.stdout + text.stderr, re.M)


class PerfOptions(unittest.TestCase):
    def answer(self, command, *options):
        """The last word is never reached, or ends it before anything runs."""
        done = subprocess.run(["pmcdev", command, *options, "--no-such"],
                              text=True, capture_output=True)
        self.assertEqual(done.returncode, 125, (options, done.stderr))
        return done.stderr

    def check(self, command, least, hidden=()):
        """The page comes from the tables by which the options are parsed."""
        perfs = {name for pair in options_of(command) for name in pair if name}
        self.assertGreaterEqual(len(perfs), least)
        page = subprocess.check_output(["pmcdev", command, "--print-manual"],
                                       text=True)
        rows = [(re.findall(r"`(-[\w-]+)", names), meaning) for names, meaning
                in re.findall(r"^\| (`-.*?) \| (.*) \|$", page, re.M)]
        ours = [name for names, _ in rows for name in names]
        self.assertEqual(perfs.difference(ours, hidden), set())
        self.assertEqual(len(ours), len(set(ours)))
        refused = [names for names, meaning in rows
                   if meaning.startswith("Refused")]
        for name in refused[0][0], refused[-1][-1]:
            self.assertIn(f"perf's {name} is not here: ",
                          self.answer(command, name))

    def test_stat(self):
        self.check("stat", 70)

    def test_record(self):
        self.check("record", 100)

    def test_report(self):
        self.check("report", 90)

    def test_annotate(self):
        self.check("annotate", 40, hidden=("-s", "--symbol"))

    def test_diff(self):
        self.check("diff", 30)

    def test_list(self):
        self.check("list", 10)

    def test_an_option_of_nobodys_is_unknown(self):
        self.assertIn("option '--per-galaxy'",
                      self.answer("stat", "--per-galaxy"))
        self.assertIn("perf's -b is not here", self.answer("record", "-gb"))
        self.assertIn("perf's --uid is not here",
                      self.answer("record", "--uid=7"))


tap.main()
