# SPDX-License-Identifier: GPL-2.0
"""pmcdev import, and what becomes of a table that is of no use.

A stand-in for perf and small lists give each case names of its own.

Matrix: skylake
"""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import tap
from stat_json import StatCase

NOBODY = "setpriv --reuid=65534 --regid=65534 --groups=900"
SYSTEM = Path("/var/cache/pmcdev")
SKYLAKE = "GenuineIntel-6-(4E|5E)"

EVENT = {"EventName": "MADE.UP", "EventCode": "0xc4", "UMask": "0x20",
         "BriefDescription": "Taken ones"}
METRIC = {"MetricName": "made_share", "MetricGroup": "Made;Up",
          "MetricExpr": "d_ratio(MADE.UP, cpu@branch\\-instructions@)",
          "ScaleUnit": "100%", "MetricThreshold": "made_share > 0.25"}


def perf_entries(encoding="event=0xc4,umask=0x20"):
    return [{"Unit": "cpu", "Topic": "made", "EventName": "made.up",
             "Encoding": f"cpu/{encoding}/"}, METRIC]


class Import(StatCase):
    def setUp(self):
        self.dir = Path(tempfile.mkdtemp())
        self.dir.chmod(0o777)
        self.addCleanup(shutil.rmtree, self.dir)
        shutil.rmtree(SYSTEM, True)
        self.addCleanup(shutil.rmtree, SYSTEM, True)
        self.env = f"env PATH={self.dir}:{os.environ['PATH']} HOME={self.dir}"
        self.make_perf(json.dumps(perf_entries()))

    def make_perf(self, output):
        """It counts its runs. New output changes it, as an upgrade does."""
        (self.dir / "perf").write_text(
            f"#!/bin/sh\nprintf x >>{self.dir}/runs$(id -u)\n"
            f"test -z \"$PERF_CPUID\" && cat <<'END'\n{output}\nEND\n")
        (self.dir / "perf").chmod(0o755)

    def perf_runs(self):
        return sum(path.stat().st_size for path in self.dir.glob("runs*"))

    def make_lists(self, files, rows=f"{SKYLAKE},v1,made,core\n"):
        top = self.dir / "lists"
        for name, content in {"mapfile.csv": "Family-model,Version,Filename,"
                              f"EventType\n{rows}", **files}.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(
                content if isinstance(content, str) else json.dumps(content))
        return top

    def run_command(self, arguments, status=0, prefix=""):
        done = subprocess.run(shlex.split(f"{self.env} {prefix} {arguments}"),
                              text=True, capture_output=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def entry(self, name, prefix=""):
        text = self.run_command(f"pmcdev list -j -k native,metric {name}",
                                prefix=prefix)
        [entry] = [entry for entry in json.loads(text)["names"]
                   if entry["name"] == name]
        return entry

    def encoding(self, name, prefix=""):
        return self.entry(name, prefix)["events"][0]["encodings"][0]

    def selector(self, prefix=""):
        return self.encoding("made.up", prefix)["config"]

    def by_library(self, prefix=""):
        """What a program that only has the library says of the event."""
        return self.run_command(
            "env PMC_EVENTS=made.up PMC_OUTPUT=- marked 1000", prefix=prefix)

    def table(self):
        [path] = SYSTEM.iterdir()
        return path

    def test_presets_need_no_table_and_a_name_brings_one(self):
        self.run_command("pmcdev stat -M topdown,topdown-l2 -e flops true")
        self.run_command("pmcdev list")
        self.assertEqual((self.perf_runs(), SYSTEM.exists()), (0, False))
        self.assertIn("run 'pmcdev import'", self.by_library())
        for _ in range(2):
            report = self.report("-e {made.up,r20c4}:u -M Made true",
                                 prefix=f"{self.env} PERF_CPUID=other")
            ours, raw = report["events"]
            self.assertEqual(ours["count"], raw["count"])
        self.assertEqual(self.perf_runs(), 1)
        [metric] = report["metrics"]
        self.assertEqual((metric["metric"], metric["unit"],
                          metric["past_threshold"]), ("made_share", "%", True))
        self.assertTrue(25 < metric["value"] < 100)
        self.assertRegex(self.by_library(), r"made\.up")
        self.assertNotIn("import", self.by_library())

    def test_every_command_takes_the_name(self):
        for command in (
                f"record -e made.up -o {self.dir}/data true",
                "stat --regions -e made.up -M made_share marked 1000",
                "top -e made.up -b -n 1 -I 10"):
            shutil.rmtree(SYSTEM, True)
            self.run_command(f"pmcdev {command}")
        shutil.rmtree(SYSTEM, True)
        self.run_command(f"pmcdev-rabbit -events made.up -metrics made_share "
                         f"-output {self.dir}/run true")
        self.assertIn("made_share", (self.dir / "run/summary.txt").read_text())

    def test_a_new_perf_makes_it_stale(self):
        self.assertEqual(self.selector(), "0x20c4")
        self.make_perf(json.dumps(perf_entries("event=0xc4,umask=0x1")))
        self.assertRegex(self.by_library(), "another version.*pmcdev import")
        self.assertEqual(self.selector(), "0x1c4")
        (self.dir / "perf").unlink()
        self.assertNotIn("import", self.by_library())

    def test_a_damaged_or_foreign_table_gives_the_presets_and_a_remedy(self):
        self.run_command("pmcdev import")
        whole, path = self.table().read_bytes(), self.table()
        lists = self.make_lists({"made/a.json": [EVENT]},
                                "GenuineIntel-6-55-7,v1,made,core\n")
        self.run_command(f"pmcdev import --cpu GenuineIntel-6-55-7 {lists} "
                         f"-o {self.dir}/other")
        for content, cause in (
                (b"", "damaged"), (whole[:40], "damaged"),
                (whole[:-1], "damaged"), (whole + b"\0", "damaged"),
                (whole.replace(b"table 1", b"table 9"), "another version"),
                ((self.dir / "other").read_bytes(), "another CPU")):
            path.write_bytes(content)
            self.assertRegex(self.by_library(), f"{cause}.*pmcdev import")
            self.run_command("pmcdev stat -e cycles true")
            self.assertEqual(self.selector(), "0x20c4")

    def test_no_changed_byte_gives_another_encoding(self):
        self.run_command("pmcdev import")
        text = subprocess.check_output(["flipped", self.table(), "made.up"],
                                       text=True)
        same, refused, other = map(int, text.split())
        self.assertEqual(other, 0)
        self.assertGreater(min(same, refused), 50)

    def test_a_perf_with_nothing_to_give_is_asked_once(self):
        self.make_perf("[]")
        for _ in range(2):
            self.assertIn("has no names for this CPU", self.run_command(
                "pmcdev stat -e made.up true", 125))
        self.assertEqual(self.perf_runs(), 1)
        self.assertIn("does not know this CPU",
                      self.run_command("pmcdev import", 125))

    def test_a_perf_that_failed_is_asked_again(self):
        perf = self.dir / "perf"
        perf.write_text(perf.read_text().replace(
            "test -z", f"test -e {self.dir}/mended && test -z"))
        self.assertIn("6.2 or later", self.run_command("pmcdev import", 125))
        self.run_command("pmcdev stat -e made.up true", 125)
        (self.dir / "mended").touch()
        self.assertEqual(self.selector(), "0x20c4")

    def test_a_vendors_metric_has_one_scale_in_a_users_file(self):
        (self.dir / "own").write_text("".join(
            f"[{name}]\nformula = made_share\n"
            f"threshold = made_share > {limit}\n"
            for name, limit in (("low", 0.25), ("high", 1))))
        vendors, low, high = self.report(
            "-M made_share,low,high true",
            prefix=f"{self.env} PMC_METRICS_FILE={self.dir}/own")["metrics"]
        self.assertAlmostEqual(vendors["value"], 100 * low["value"], 4)
        self.assertEqual((low["past_threshold"], high["past_threshold"]),
                         (True, False))

    def test_a_group_tells_of_a_damaged_member(self):
        self.run_command("pmcdev import")
        self.table().write_bytes(
            self.table().read_bytes().replace(b"Made Up", b"Mode Up"))
        self.assertRegex(self.run_command("pmcdev stat -M Made true", 125),
                         "damaged.*pmcdev import")

    def test_a_named_table_may_be_overwritten_while_in_use(self):
        table = self.dir / "table"
        self.run_command(f"pmcdev import -o {table}")
        self.assertIn("made_share", self.run_command(
            f"env PMC_TABLE={table} pmcdev stat -r 2 -M made_share "
            f"truncate -s 0 {table}"))

    def test_a_failed_import_leaves_the_table(self):
        self.run_command(
            f"pmcdev import {self.make_lists({'made/a.json': [EVENT]})}")
        before = self.table().read_bytes()
        for files, cause in (
                ({"made/a.json": '[\n{"EventName": '}, "a.json:2"),
                ({"made/a.json": [EVENT | {"UMask": "zz"}]}, "bad UMask"),
                ({"made/a.json": [EVENT | {"UMask": 32}]}, "bad UMask"),
                ({"made/a.json": "[\0]"}, "UTF-8"),
                ({"mapfile.csv": "AuthenticAMD-25-1,v1,made,core"},
                 "no events for GenuineIntel-6-5E"),
                ({"mapfile.csv": f"{SKYLAKE},v1,gone,core"}, "gone")):
            self.assertIn(cause, self.run_command(
                f"pmcdev import {self.make_lists(files)}", 125))
        self.assertIn("mapfile.csv",
                      self.run_command(f"pmcdev import {self.dir}", 125))
        self.assertIn("bad --cpu", self.run_command(
            f"pmcdev import --cpu GenuineIntel-6-5E {self.dir}", 125))
        self.run_command("pmcdev import --if-needed")
        self.assertEqual(self.table().read_bytes(), before)

    def test_lists_may_be_saved_by_any_editor(self):
        lists = self.make_lists({
            "mapfile.csv": f'\ufeff"{SKYLAKE}", v1 ,"made",core\r\n\r\n',
            "made/a.json": "\ufeff" + json.dumps([EVENT], indent=1)
            .replace("\n", "\r\n")})
        self.run_command(f"pmcdev import {lists}")
        self.assertEqual(self.selector(), "0x20c4")

    def test_intels_own_repository_serves_too(self):
        zeros = dict.fromkeys(("MSRIndex", "MSRValue", "Invert", "Equal",
                               "UMaskExt", "AnyThread"), "0x00")
        lists = self.make_lists({
            "S/events/core.json": {"Header": {}, "Events": [
                zeros | EVENT,
                zeros | {"EventName": "MADE.FAR", "EventCode": "0xB7, 0xBB",
                         "UMask": "0x01", "MSRIndex": "0x1a6,0x1a7",
                         "MSRValue": "0x10001"},
                zeros | {"EventName": "MADE.SLOW", "EventCode": "0xcd",
                         "MSRIndex": "0x3F6", "MSRValue": "0x4"},
                zeros | EVENT | {"EventName": "MADE.WIDE",
                                 "UMaskExt": "0x1"}]},
            "S/metrics/perf/s_perf.json": [METRIC]},
            "GenuineIntel-6-5E,V1,/S/events/core.json,core,,,\n"
            "GenuineIntel-6-5E,V1,/S/events/gone.json,uncore,,,\n"
            "GenuineIntel-6-5E,V1,/S/metrics/s.json,metrics,,,\n")
        self.assertIn("4 events and 1 metrics",
                      self.run_command(f"pmcdev import {lists}"))
        self.assertEqual(self.selector(), "0x20c4")
        self.assertEqual(self.entry("made.up")["description"], "Taken ones")
        self.assertEqual(self.encoding("made.far")["side"], "0x10001")
        self.assertIn("PEBS", self.entry("made.slow")["reason"])
        self.assertIn("selector bits", self.entry("made.wide")["reason"])
        self.assertTrue(self.entry("made_share")["available"])

    def test_a_user_has_a_table_of_their_own_and_the_later_wins(self):
        self.assertEqual(self.selector(NOBODY), "0x20c4")
        self.assertFalse(SYSTEM.exists())
        lists = self.make_lists({"made/a.json": [EVENT | {"UMask": "0x1"}]})
        self.run_command(f"sh -c 'umask 077; pmcdev import {lists}'")
        self.assertEqual(self.selector(NOBODY), "0x1c4")
        self.run_command("pmcdev import", prefix=NOBODY)
        self.assertEqual((self.selector(NOBODY), self.selector()),
                         ("0x20c4", "0x1c4"))

    def test_a_set_user_id_program_reads_only_roots(self):
        program = self.dir / "flipped"
        shutil.copy(shutil.which("flipped"), program)
        self.run_command("pmcdev import", prefix=NOBODY)
        [own] = self.dir.glob(".cache/pmcdev/*")
        ask = f"{NOBODY} env PMC_TABLE={own} {program} made.up"
        self.assertEqual(self.run_command(ask), "20c4\n")
        os.chown(program, 1, 900)
        program.chmod(0o4755)
        self.assertIn("not been imported", self.run_command(ask, 1))
        self.run_command("pmcdev import")
        self.assertEqual(self.run_command(ask), "20c4\n")

    def test_a_name_costs_little_and_a_preset_nothing(self):
        names = [{**perf_entries()[0], "EventName": f"made.n{n}",
                  "BriefDescription": "x" * 200} for n in range(5000)]
        self.make_perf(json.dumps(perf_entries() + names))
        self.run_command("pmcdev import")

        def cost(event):
            return min(self.report(
                f"-e instructions pmcdev stat -o /dev/null -e {event} true",
                prefix="taskset 1")["events"][0]["count"] for _ in range(3))

        plain, named = cost("r20c4"), cost("made.up")
        print(f"# {plain:,} instructions with a raw event, {named:,} by name")
        self.assertLess(named - plain, plain / 10)
        self.assertNotIn(".table", self.run_command(
            "strace -f -e trace=file pmcdev stat true"))


tap.main()
