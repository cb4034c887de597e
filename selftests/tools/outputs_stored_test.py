# SPDX-License-Identifier: GPL-2.0
"""What the commands print of stored files and bad command lines, to the byte.

Nothing here is counted, so no number is masked. See lib/transcripts.py.

Everyday: skylake
"""

import json
import shutil

import tap
from transcripts import STORED, Case, read

# With 'pmcdev' before each.
BAD_LINES = {
    "": ["nonesuch"],
    "stat": ["", "--nonesuch true", "-e", "-r 2x true", "-I 1us true",
             "-x, -j true", "-x ab true", "-e cycels true", "-C 3-1 true",
             "--per-cpu true", "-r 2 -I 1s true", "--regions -a true"],
    "list": ["--nonesuch", "-k", "-k odd"],
    "merge": ["", "--nonesuch a", "a -o", "-x, -j a", "-x ab a", "absent"],
    "compare": ["a", "a b c", "--nonesuch a b", "a b --max", "-j -x, a b",
                "a b --max cycles=much", "a b --allow all"],
    "record": ["", "--nonesuch true", "-c", "-c 1e6 true", "-c 9 -F 9 true",
               "--call-graph lbr true"],
    "report": ["", "--nonesuch", "-s", "--lines 0", "-x, -j", "a b",
               "-s colour"],
    "export": ["--nonesuch", "-o", "-o m --processes x", "-o m --duty 5s",
               "-o m stray"],
    "top": ["--nonesuch", "-n", "-n 0", "-x, -j", "stray", "-s colour"],
    "watch": ["--nonesuch", "-e", "--timeout soon", "stray"],
    "monitor": ["--nonesuch", "-n", "-n -1", "stray"],
    "info": ["--nonesuch", "-x,", "stray"],
    "revoke": ["", "--nonesuch", "one", "0"],
    "doctor": ["--nonesuch", "--json=1", "stray"],
}
BAD_RABBIT_LINES = ["", "-ouput d true", "-sample", "-sample many true",
                    "-g odd true", "-a -command-only true", "-summary d stray",
                    "-summary absent"]


class Stored(Case):
    def fetch(self, folder):
        shutil.copytree(STORED / folder, self.dir, dirs_exist_ok=True)

    def vary(self, source, name, *changes):
        text = read(self.dir / source)
        for old, new in changes:
            self.assertIn(old, text)
            text = text.replace(old, new)
        (self.dir / name).write_text(text)
        self.note(f"{name} is {source} with "
                  + ", ".join(f"{new} for {old}" for old, new in changes))

    def test_bad_lines(self):
        for command, endings in BAD_LINES.items():
            self.pin_each(f"pmcdev {command}".strip(), endings)
        self.pin_each("rabbit", BAD_RABBIT_LINES)
        self.check()

    def test_list(self):
        """With made-up lists, since perf's text is neither ours nor steady."""
        (self.dir / "made").mkdir()
        (self.dir / "mapfile.csv").write_text("GenuineIntel-6-5E,v1,made,core")
        (self.dir / "made/all.json").write_text(json.dumps([
            {"EventName": "MADE.UP", "EventCode": "0xc4", "UMask": "0x2",
             "BriefDescription": "Calls"},
            {"MetricName": "made_up_share", "MetricGroup": "Made",
             "MetricExpr": "MADE.UP / branches", "ScaleUnit": "100%",
             "MetricThreshold": "made_up_share > 0.5",
             "BriefDescription": "Branches that are calls"}]))
        self.pin("pmcdev import -o table .")
        self.pin_each("PMC_TABLE=table pmcdev list", [
            "", "-j -k preset,metric branch", "-j -k preset stalled",
            "-j -k socket", "made.up", "-j made.up", "r00c0",
            "-k preset nonesuch", "-j -k preset nonesuch"])
        self.check()

    def test_merge(self):
        self.fetch("results")
        for files in ("stat.json repeated.json threads.json intervals.json",
                      "regions.json", "--per-thread regions.json",
                      "stat-regions.json"):
            self.pin_formats("pmcdev merge", files)
        self.pin_each("pmcdev merge", [
            "functions.json", "-j functions.json", "-x '\\t' stat.merged.json",
            "--strict rates.json", "stat.json stat.merged.json",
            "stat.json regions.json", "-j -o out stat.json"])
        self.pin_file("out")
        self.pin_formats("pmcdev merge", "stat.json stat.csv")
        self.check()

    def test_compare(self):
        self.fetch("results")
        self.vary("stat.json", "more.json", ("662739", "700000"))
        self.pin_formats("pmcdev compare", "stat.json more.json")
        self.pin_formats("pmcdev compare", "stat.json more.json "
                         "--max instructions:u=1% --max-total cycles:u=10")
        self.pin("pmcdev compare more.json stat.json --max instructions:u=0")
        self.vary("functions.json", "renamed.json", ('"branch"', '"=twig"'))
        self.pin_formats("pmcdev compare", "functions.json renamed.json "
                         "--exclusive --max instructions:u@*=0.5%")
        self.pin_formats("pmcdev compare", "rates.json rates.merged.json")
        self.pin_each("pmcdev compare", [
            "functions.json renamed.json --max calls=0 --allow new,gone",
            "stat.json regions.json", "stat.json more.json --max nonesuch=1"])
        self.check()

    def test_report(self):
        self.fetch("recordings")
        # With --symfs, it does not look at this machine's own libraries.
        report = "pmcdev report --symfs ."
        for rest in ("complete.data", "-s thread,library,cpu lost.data",
                     "-s comm killed.data"):
            self.pin_formats(report, rest)
        self.pin_each(report, [
            "--folded complete.data", "-s process --strict lost.data",
            "-e cycles complete.data", "complete.json",
            "-e branches:u -s library --lines 1 -o out -i complete.data"])
        self.pin_file("out")
        self.check()

    def test_rabbit_stored(self):
        self.fetch("rabbit")
        shutil.copytree(STORED.parent / "rabbit-1", self.dir / "first")
        self.pin_each("rabbit -summary", [
            "first", "rotating", "killed", "failed -strict", "first -strict"])
        self.note("gnuplot, which is slow to start, is not in PATH")
        for run in "rotating", "failed":
            plots = ["rates.csv", "rates.gp", "ratios.csv", "ratios.gp"]
            for name in plots:
                (self.dir / run / name).unlink()
            self.pin(f"rabbit -plot {run}")
            for name in plots:
                self.pin_file(f"{run}/{name}")
        self.check()


tap.main()
