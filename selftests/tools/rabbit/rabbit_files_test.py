# SPDX-License-Identifier: GPL-2.0
"""rabbit: its output directory, from a killed run to one of an old release.

Matrix: skylake
"""

import csv
import io
import math
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import tap
from rabbit_runs import (RELEASED, STORED, Case, column_sum, entry, program,
                         rows)

FILES = ["rates.csv", "rates.gp", "ratios.csv", "ratios.gp", "run.txt",
         "samples.csv", "summary.txt"]


def contents(directory: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in directory.iterdir()}


class Writing(Case):
    def test_a_run_is_whole_without_gnuplot(self) -> None:
        said = self.rabbit("-output", self.out, "/bin/true")
        summary = (self.out / "summary.txt").read_text()
        self.assertCountEqual(contents(self.out), FILES)
        self.assertRegex(said.removeprefix(summary),
                         r"\Arabbit: no pictures.*gnuplot.*\n\Z")
        self.assertEqual(self.summary_of(self.out), summary)
        self.assertIn("(virtual or emulated)", summary)
        self.assertIn("\nstatus\tcomplete\n",
                      (self.out / "run.txt").read_text())

    def test_a_programs_phases_are_plotted(self) -> None:
        job = self.start("-o", self.out, "-command-only", "-sample", 20,
                         "-flush", 1, "-M", "l1d-miss-ratio:u",
                         "matrix", 512, 1, "wait", plots=True)
        assert job.stdin and job.stdout
        # A sample ends between any two phases, however fast they are.
        ends = []
        while len(ends) < 5 and job.stdout.readline():
            ends.append(self.await_rows(self.await_rows(0) + 2))
            job.stdin.write("\n")
            job.stdin.flush()
        self.finish(job)
        # The ratio of a few loads is a matter of chance.
        points = list(zip(rows(self.out, "ratios.csv"), rows(self.out)))
        ratios = [float(point["l1d-miss-ratio:u"])
                  for point, sample in points[ends[0]:ends[-1]]
                  if int(sample["L1-dcache-loads:u"]) > 1000]
        # By rows, one load in 16 starts a new line; by columns, each does.
        phases = "".join("r" if 6.1 < ratio < 6.4 else "c" if ratio > 99
                         else "" for ratio in ratios)
        self.assertRegex(phases, r"\Ar+c+r+c+\Z")
        self.assertIn("emulated", (self.out / "ratios.gp").read_text())
        picture = (self.out / "ratios.png").read_bytes()
        self.assertEqual(picture[:4], b"\x89PNG")

    def test_a_name_may_hold_commas(self) -> None:
        name = "cpu/event=0xc0,umask=0/u"
        summary = self.rabbit("-o", self.out, "-e", name, "/bin/true")
        self.assertEqual(column_sum(self.out, name), entry(summary, name)[0])
        self.assertIn(name, rows(self.out, "rates.csv")[0])

    def test_a_name_is_no_formula(self) -> None:
        self.rabbit("-o", self.out, "-e", "cycles/name=-a/", "/bin/true")
        for name in "samples.csv", "rates.csv":
            self.assertIn("'-a", rows(self.out, name)[0])
        self.assertEqual(entry(self.summary_of(self.out), "-a"),
                         (column_sum(self.out, "'-a"), "exact"))

    def test_nothing_is_overwritten_unasked(self) -> None:
        job = self.start_waiting("-e", "cycles")
        self.refused("another rabbit", "-o", self.out, "-overwrite", "true")
        self.assertIn("still going", self.summary_of(self.out))
        self.finish(job)
        (self.out / "mine").write_text("notes")
        before = contents(self.out)
        self.refused("earlier run", "-o", self.out, "/bin/true")
        self.refused("nonsense", "-o", self.out, "-overwrite", "-e",
                     "nonsense", "/bin/true")
        self.rabbit("-o", self.out, "-overwrite", "./missing", status=127)
        self.assertEqual(contents(self.out), before)

        self.rabbit("-o", self.out, "-overwrite", "-e", "cycles", "/bin/true")
        self.assertCountEqual(
            contents(self.out),
            ["mine", *(name for name in FILES if "ratios" not in name)])
        (self.out / "run.txt").write_text("mine too")
        self.refused("in the way", "-o", self.out, "-overwrite", "/bin/true")
        self.assertEqual((self.out / "run.txt").read_text(), "mine too")

    def mount_small_disk(self, size: str) -> None:
        self.out.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "small",
                        self.out], check=True)
        self.addCleanup(subprocess.call, ["umount", "-l", str(self.out)])

    def test_a_full_disk_costs_no_earlier_run_or_plot(self) -> None:
        self.mount_small_disk("28k")
        shutil.copytree(RELEASED / "failed", self.out, dirs_exist_ok=True)
        before = contents(self.out)
        self.refused("No space", "-o", self.out, "-overwrite", "/bin/echo")
        self.refused("No space", "-plot", self.out)
        self.assertEqual(contents(self.out), before)

    def test_a_failed_command_is_a_status(self) -> None:
        said = self.rabbit("-o", self.out, "-strict", "/bin/false", status=1)
        self.assertIn("\nStatus:   incomplete\n", said)
        self.assertIn(self.summary_of(self.out), said)
        self.assertIn("\nstatus\tincomplete\n",
                      (self.out / "run.txt").read_text())
        self.assertIn("incomplete", (self.out / "rates.gp").read_text())
        self.assertIn("did not exit with status 0", self.rabbit(
            "-summary", self.out, "-strict", status=125))

    def test_so_are_processes_left_running(self) -> None:
        job = self.start("-o", self.out, "-command-only", "-strict",
                         "/bin/sh", "-c", "exec 3<&0; /bin/cat <&3 &")
        job.wait()
        said = self.finish(job, 125)
        self.assertRegex(said, r"(?s)Status: +incomplete.*left processes")
        self.assertEqual(entry(said, "cycles")[1], "incomplete")
        self.assertIn(self.summary_of(self.out), said)
        self.assertEqual(rows(self.out)[-1]["flaw"], "incomplete")

    def test_a_killed_run_has_what_was_flushed(self) -> None:
        job = self.start_waiting("-flush", 7)
        self.await_rows(14)
        # A stop waits for a write to end, whereas a kill can cut it short.
        job.send_signal(signal.SIGSTOP)
        os.waitpid(job.pid, os.WUNTRACED)
        job.kill()
        self.finish(job, -9)
        self.assertEqual(len(rows(self.out)) % 7, 0)
        self.assertIn("killed", (self.out / "summary.txt").read_text())
        summary = self.summary_of(self.out)
        self.assertIn("rabbit was killed", summary)
        self.assertEqual(entry(summary, "cycles"),
                         (column_sum(self.out, "cycles"), "incomplete"))

    def test_a_full_disk_keeps_whole_rows_and_the_summary(self) -> None:
        self.mount_small_disk("24k")
        job = self.start_waiting("-sample", 1000, "-flush", 5)
        assert job.stderr
        self.assertIn("No space left", job.stderr.readline())
        self.finish(job, 125)

        kept = (self.out / "summary.txt").read_text()
        count = len(rows(self.out))
        self.assertRegex(kept, f"only the first {count} samples.*No space")
        self.assertEqual(entry(kept, "cycles")[1], "exact")
        again = self.summary_of(self.out)
        self.assertRegex(again, f"has {count} of the run's .*No space")
        self.assertEqual(entry(again, "cycles"),
                         (column_sum(self.out, "cycles"), "incomplete"))

    def test_memory_does_not_grow(self) -> None:
        job = self.start_waiting("-sample", 10000, "-flush", 100)
        sizes = []
        for count in 100, 1500:
            self.await_rows(count)
            status = Path(f"/proc/{job.pid}/status").read_text()
            sizes.append(re.findall(r"VmData:.*", status))
        self.finish(job)
        self.assertEqual(sizes[0], sizes[1])
        self.assertIn(len(rows(self.out, "rates.csv")), range(511, 1025))


class Reading(Case):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(STORED, self.out)

    def edit(self, name: str, old: str, new: str) -> None:
        text = (STORED / name).read_text()
        self.assertIn(old, text)
        (self.out / name).write_text(text.replace(old, new, 1))

    def test_format_1_still_opens(self) -> None:
        self.assertEqual(self.summary_of(self.out),
                         (STORED / "summary.txt").read_text())

    def test_the_runs_of_0_1_0_give_what_they_gave(self) -> None:
        self.assertEqual(self.summary_of(RELEASED / "rotating"),
                         (RELEASED / "rotating/summary.txt").read_text())
        for name, then in (("failed", "failed/summary.txt"),
                           ("killed", "killed.summary.txt")):
            now = self.summary_of(RELEASED / name)
            self.assertIn("Status:   incomplete\n", now)
            self.assertIn((RELEASED / then).read_text(),
                          now.replace("Status:   incomplete\n", ""))

    def test_files_that_were_saved_again_give_the_same(self) -> None:
        text = (STORED / "samples.csv").read_text()
        record = (STORED / "run.txt").read_text()
        table = list(csv.reader(text.splitlines()))

        def saved(table: list[list[str]], **dialect) -> str:
            csv.writer(out := io.StringIO(), **dialect).writerows(table)
            return out.getvalue()

        for name, again in [
                ("samples.csv", "\ufeff" + text), ("samples.csv", text + "\n"),
                ("samples.csv", saved([*table, [""] * 22], delimiter=";")),
                ("samples.csv", saved([["mine", *row[::-1]] for row in table],
                                      quoting=csv.QUOTE_ALL)),
                ("run.txt", "\ufeff" + record.replace("\n", "\r\n").strip())]:
            with self.subTest(again):
                (self.out / name).write_text(again, encoding="utf-8")
                self.assertEqual(self.summary_of(self.out),
                                 (STORED / "summary.txt").read_text())

    def test_pictures_stay_if_they_cannot_be_drawn_again(self) -> None:
        for name in "rates.png", "rates.gp":
            (self.out / name).write_text("earlier")
        before = contents(self.out)
        self.refused("gnuplot", "-plot", self.out)
        self.assertEqual(contents(self.out), before)

    def test_the_locale_changes_nothing(self) -> None:
        results = []
        for locale in "C", "de_DE.UTF-8":
            env = {"LC_ALL": locale, "PATH": "/nonexistent"}
            self.rabbit("-plot", self.out, env=env, status=125)
            self.rabbit("-summary", self.out, env=env)
            results.append((self.stdout, contents(self.out)))
        self.assertCountEqual(results[0][1], FILES)
        self.assertEqual(results[0], results[1])

    def test_a_bad_record_is_refused(self) -> None:
        for old, new, why in [
                ("format\t1", "format\t2", "format 2.*newer"),
                ("rabbit-format", "other", "not a record"),
                ("\nsets\t", "\nfuture\t", "'sets' is missing"),
                ("\t1\t7\t1\n", "\t1\t99\t1\n", r"run.txt:\d+: a number"),
                ("column\tinstructions", "column\tother", "header")]:
            with self.subTest(new):
                self.edit("run.txt", old, new)
                self.refused(why, "-summary", self.out)
        self.refused("cannot read", "-summary", self.scratch)

    def test_line_ends_that_it_cannot_read_are_named(self) -> None:
        path = self.out / "samples.csv"
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))
        self.refused("CR alone", "-summary", self.out)

    def test_bad_rows_end_the_samples_and_say_so(self) -> None:
        lines = (STORED / "samples.csv").read_text().splitlines(True)
        first = int(rows(STORED)[0]["instructions"])
        for rest, why in [(lines[2][:-2], "line 3 .* cut short"),
                          ("x" + lines[2], "line 3 .* damaged"),
                          (lines[2][:-1] + ",1\n", "line 3 .* damaged"),
                          ("", "has 1 of the run's")]:
            with self.subTest(rest):
                (self.out / "samples.csv").write_text(
                    lines[0] + lines[1] + rest)
                summary = self.summary_of(self.out)
                self.assertRegex(summary, why)
                self.assertEqual(entry(summary, "instructions"),
                                 (first, "incomplete"))

    def test_a_count_has_only_its_gravest_status(self) -> None:
        self.edit("run.txt", "state\tfinished\n", "")
        self.assertRegex(self.summary_of(self.out),
                         r"\nflops +~25 .* incomplete, coverage 53.0%\n")

    def test_no_samples_are_no_counts(self) -> None:
        header = (STORED / "samples.csv").read_text().splitlines(True)[0]
        (self.out / "samples.csv").write_text(header)
        total, status = entry(self.summary_of(self.out), "instructions")
        self.assertTrue(math.isnan(total))
        self.assertEqual(status, "not counted")

    def test_names_stay_text_in_the_scripts(self) -> None:
        name = "''`>a`\"7;system('>b');\"@c_d^{e}\\1#$2%s\\"
        stored = name.replace("\\", "\\\\") + "\\n!>c"
        self.edit("run.txt", "event\tinstructions", f"event\t{stored}")
        self.rabbit("-plot", self.out, status=125)
        # The same script, on a terminal whose text can be read back.
        script = re.sub(r"set terminal \w+ (noenhanced).*",
                        r"set terminal dumb \1 size 200,200",
                        (self.out / "rates.gp").read_text())
        subprocess.run([program("gnuplot")], input=script.encode(),
                       cwd=self.out, check=True, capture_output=True)
        self.assertIn(f" {name}?!>c", (self.out / "rates.png").read_text())
        self.assertCountEqual(contents(self.out), [*FILES, "rates.png"])


if __name__ == "__main__":
    tap.main()
