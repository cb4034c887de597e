# SPDX-License-Identifier: GPL-2.0
"""Views of a profile: lines, trees and pictures; annotate, diff and script.

Matrix: skylake --virtual-time
"""

import csv
import json
import os
import random
import re
import shutil
from xml.etree import ElementTree

import tap
from recordings import (BUILT, EVERY_PERIOD, PLAIN_SOURCE, ROUNDS, Case,
                        MadeUp, line_of, shares)

SVG = "{http://www.w3.org/2000/svg}"


class Profiled(Case):
    def profile(self, *argv, program=BUILT / "plain", **options):
        self.record("-g", *EVERY_PERIOD, *argv, program, ROUNDS, "work",
                    "thread", **options)

    def rows(self, *argv):
        return self.json(*argv)["events"][0]["rows"]


class Report(Profiled):
    def test_rows_by_source_and_by_inlined_function(self):
        self.profile()
        by_line = {row.get("line"): row for row in self.rows("-s", "srcline")}
        hot, call = by_line[line_of("scrambling")], by_line[line_of("calling")]
        self.assertEqual(hot["file"], str(PLAIN_SOURCE))
        self.assertGreater(hot["percent"], 50)
        self.assertEqual(call["total_weight"], hot["weight"])
        self.assertGreater(self.rows("-s", "srcfile")[0]["percent"], 98)

        by_name = {row["function"]: row for row in self.rows()}
        self.assertAlmostEqual(by_name["mix"]["percent"], 75, delta=2)
        self.assertEqual([by_name["scramble"][field] for field in
                          ("inlined", "weight", "total_weight")],
                         [True, 0, hot["weight"]])
        self.assertEqual(self.rows("-s", "inline")[0]["function"], "scramble")
        self.assertNotIn("scramble", shares(self.json("--no-inline")))

    def test_orders_filters_and_limits(self):
        self.profile()

        def names(*argv):
            return [row["function"] for row in self.rows(*argv)]
        totals = [row["total_weight"] for row in self.rows("--children")]
        self.assertEqual(totals, sorted(totals, reverse=True))
        self.assertTrue(all(row["weight"] and "total_weight" not in row
                            for row in self.rows("--no-children")))
        self.assertEqual(names("--percent-limit", "20%"), ["mix", "steady"])
        self.assertEqual(names("-S", "steady, main"), ["steady", "main"])
        self.assertEqual(names("--no-children", "-S", "scramble"),
                         ["scramble"])
        self.assertIn("__libc_start_main", names("-d", "libc.so.6"))
        self.assertNotIn("mix", names("-d", "libc.so.6"))
        self.assertEqual(names("-c", "plain"), names())
        self.assertEqual(names("-d", "libc"), names("-d", "libc.s?.*"))
        self.assertIn("no sample has the function 'other'",
                      self.report("-S", "mix,other").stdout)
        shutil.copy(self.data, self.dir / "kept")
        for argv, words in (("--percent-limit 101", "from 0 to 100"),
                            ("-g sideways", "choose -g caller"),
                            ("-g caller -j", "more than one format"),
                            ("-S a,,b", "an empty name"),
                            ("--flamegraph kept", "is a recording")):
            self.assertIn(words, self.report(*argv.split(), status=125).stderr)

    def test_trees(self):
        self.profile()

        def tree(*argv):
            text = self.report("--no-inline", "-g", *argv).stdout
            return re.findall(r"^ +(\d+)\.\d\d% +(?:[\d.]+% +)?(\S.*)", text,
                              re.M)
        self.assertEqual(tree("caller", "-S", "work"),
                         [("62", "work  in plain"), ("37", "|- mix"),
                          ("24", r"\- steady")])
        callers = [name for _, name in tree("graph,30,callee")]
        self.assertEqual(callers[0], "mix  in plain")
        self.assertLessEqual({"work", "run_thread", "main"},
                             {name.lstrip("|\\- ") for name in callers})
        self.assertNotIn("steady", "".join(callers))

    def test_several_events_share_a_table_with_ratios(self):
        self.record("-e", "cycles:u,instructions:u,branches:u", "-c", 20011,
                    BUILT / "plain", ROUNDS, "work")
        self.assertRegex(self.report().stdout,
                         r"cycles:u +instructions:u +IPC +branches:u +"
                         r"per 1k instr +Library +Function\n")
        cycles, instructions, branches = (
            {row["function"]: row for row in event["rows"]}["mix"]
            for event in self.json()["events"])
        self.assertAlmostEqual(instructions["ratio"],
                               instructions["weight"] / cycles["weight"], 3)
        # Its loop has nine instructions.
        self.assertAlmostEqual(branches["ratio"], 1000 / 9, delta=15)
        self.assertEqual(branches["ratio_unit"], "per 1000 instructions")

    def test_a_flame_graph_nests_its_boxes_and_keeps_names_as_text(self):
        name = "<b>&\x01\uffff]]>"
        self.profile(program=self.copy(name=name))
        self.report("--flamegraph", "f.svg")
        boxes = {box.find(f"{SVG}title").text.rpartition(":")[0]:
                 [float(box.get(part)) for part in ("x", "y", "width")]
                 for box in ElementTree.parse(self.dir / "f.svg").findall(
                     f"{SVG}svg")}
        work, steady = (boxes[f"{function} in <b>&??]]>"]
                        for function in ("work", "steady"))
        self.assertAlmostEqual(work[2] / boxes["all"][2], 0.625, delta=0.02)
        self.assertEqual(steady[1], work[1] - 16)
        self.assertAlmostEqual(steady[0] + steady[2], work[0] + work[2], 1)

    def test_script_has_the_samples_that_perfs_has(self):
        self.profile()

        def samples(text):
            return [(sample.split("\n")[0].split(),
                     re.findall(r"^\t *\w+ (mix|work|main)\+0x\w+ \((.*)\)$",
                                sample, re.M))
                    for sample in text.strip().split("\n\n")]
        for argv in [], ["-F", "+pid"]:
            self.assertEqual(
                samples(self.pmcdev("script", *argv)),
                samples(self.perf("script", "--no-inline", *argv)))
        self.assertRegex(self.pmcdev("script"),
                         r" scramble\+0x\w+ \(inlined\)\n\t +\w+ mix\+")


class Annotate(Profiled):
    def test_it_shows_source_and_instructions(self):
        self.profile()
        text = self.pmcdev("annotate", "--strict")
        self.assertRegex(text, r"\Amix in plain: 7\d\.\d\d% of instructions:u")
        self.assertRegex(text, rf"\d% +{line_of('scrambling')} +return \(x")
        self.assertRegex(text, r"inlined from scramble\n(.*\n)*.* imul ")
        self.assertIn("land a little late", text)
        self.assertEqual(self.pmcdev("annotate", "scramble", "--no-source")
                         .split(":")[0], "mix in plain")

        rows = json.loads(self.pmcdev("annotate", "-j", "steady"))["rows"]
        self.assertEqual(rows[-1]["instruction"], "ret")
        self.assertEqual(sum(row["weight"] for row in rows),
                         self.rows("-S", "steady")[0]["weight"])
        table = csv.DictReader(
            self.pmcdev("annotate", "-x,", "steady").splitlines())
        self.assertEqual([row["address"] for row in table],
                         [row["address"] for row in rows])

    def test_what_it_lacks_is_explained(self):
        os.utime(self.copy(), (1, 1))
        self.profile(program="./plain")
        self.assertRegex(
            self.pmcdev("annotate"),
            rf"is newer than(.*\n)+.*% +{line_of('scrambling')}\n")
        self.assertIn("return (x", self.pmcdev("annotate", "--force"))
        self.assertIn("no sample fell in 'main'", self.run_in_dir(
            "pmcdev", "annotate", "main", status=125).stderr)
        self.assertRegex(
            self.run_in_dir("sh", "-c", "PATH=/ $(which pmcdev) annotate")
            .stdout, r"install binutils(.*\n)+ +\d+\.\d\d% +\w+\n")


class Diff(Profiled):
    def diff(self, *argv):
        return json.loads(self.pmcdev("diff", "-j", *argv))["rows"]

    def test_it_finds_the_function_in_events_whatever_its_binarys_name(self):
        self.profile(program=self.copy(name="before"))
        self.profile("-c", 70001, program=self.copy(name="after"),
                     env={**os.environ, "SLOWER": "3"})
        row, = self.diff()
        self.assertEqual((row["function"], row["library"]), ("mix", "after"))
        self.assertAlmostEqual(row["change"] / row["old_weight"], 1,
                               delta=0.03)
        # Its share has fallen, but it does the same work.
        steady, = self.diff("--all", "-S", "steady")
        self.assertFalse(steady["beyond_noise"])
        self.assertEqual(self.diff("--inline")[0]["function"], "scramble")
        self.assertIn("give both", self.pmcdev("diff", "-d", "after"))
        self.assertIn("work", [row["function"]
                               for row in self.diff("--children")])
        self.assertRegex(self.pmcdev("diff", "perf.data", "perf.data.old"),
                         r"\n *-[\d,]+ +-(49|50)\.\d% .* before +mix\n")

    def test_a_compilers_clones_are_one_function(self):
        self.profile()
        self.run_in_dir("objcopy", "--redefine-sym", "mix=mix.constprop.3",
                        self.copy())
        self.profile(program="./plain")
        self.assertIn("mix.constprop.3", shares(self.json()))
        self.assertEqual(self.diff(), [])

    def test_chance_alone_shows_nothing(self):
        chance = random.Random(1)
        for name, extra in ("old", []), ("new", [7] * 60):
            made = MadeUp()
            for index in range(200):
                made.map(1, index, 1, f"m{index}")
            for address in chance.choices(range(200), k=4000) + extra:
                made.sample(1, address, weight=1000)
            (self.dir / name).write_bytes(bytes(made))
        self.assertEqual([row["library"] for row in self.diff("old", "new")],
                         ["m7"])

    def test_what_cannot_be_compared_is_refused(self):
        for name, event in ("a", "instructions:u"), ("b", "branches:u"):
            self.record("-o", name, "-e", event, "true")
        for argv, words in (("a b", "'b' has no event 'instructions:u'"),
                            ("a", "give two"), ("", "perf.data.old"),
                            ("--children a a", "no call chains")):
            self.assertIn(words, self.run_in_dir(
                "pmcdev", "diff", *argv.split(), status=125).stderr)


if __name__ == "__main__":
    tap.main()
