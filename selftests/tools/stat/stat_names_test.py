# SPDX-License-Identifier: GPL-2.0
"""What the commands say about the events and metrics that they are given.

Everyday: skylake
"""

import subprocess
import tempfile
from pathlib import Path

import tap
from stat_json import StatCase

BRANCHES = "cpu/event=0xc4,name=x/u"
INSTRUCTIONS = "cpu/event=0xc0,name=x/u"


class Names(StatCase):
    def metrics(self, text: str) -> str:
        """Returns the prefix of a command that reads them."""
        directory = self.enterContext(tempfile.TemporaryDirectory())
        Path(directory, "mine").write_text(text)
        return f"env PMC_METRICS_FILE={directory}/mine"

    def test_two_events_may_not_share_a_label(self) -> None:
        self.refused(f"-e {BRANCHES} -e {INSTRUCTIONS}", BRANCHES,
                     INSTRUCTIONS, "both labelled 'x'")
        self.refused("-e cs,branches/name=cs/", "labelled 'cs'")
        both = f"-e {BRANCHES},{INSTRUCTIONS}"
        for command in (f"rabbit {both} true", f"pmcdev watch {both}",
                        f"pmcdev top -n 1 {both}",
                        f"pmcdev record {both} -o /tmp/labels.data true",
                        f"pmcdev export {both} -o /tmp/labels.prom"):
            done = subprocess.run(command.split(), capture_output=True,
                                  text=True, timeout=60)
            self.assertEqual(done.returncode, 125, done.stderr)
            self.assertIn("both labelled 'x'", done.stderr)

    def test_a_metric_without_a_value_has_the_true_cause(self) -> None:
        mine = self.metrics("[huge]\nformula = cycles * 1e300 * 1e300\n"
                            "[void]\nformula = cycles / (cycles - cycles)\n")
        table = self.stat("-M huge,void true", 0, mine)
        self.assertRegex(table, r"-  huge .*\(the formula overflows\)")
        self.assertRegex(table, r"-  void .*\(a ratio over zero\)")

    def test_a_presets_caveat_is_in_every_format_once(self) -> None:
        caveat = "on Skylake, L1-dcache-load-misses counts lines filled"
        for asked in "-e L1D-misses", "-M l1d-mpki", "-e L1D-misses -M l1d":
            self.assertEqual(self.stat(f"{asked} true").count(
                f"Note: {caveat}"), 1)
        [note] = self.report("-M l1d-mpki true")["notes"]
        self.assertIn(caveat, note)
        self.assertEqual(self.rows("-e L1D-misses true")[0]["notes"], note)
        self.assertEqual(self.report("-M l1d-hit-ratio true")["notes"], [])

    def test_and_in_every_command(self) -> None:
        scratch = self.enterContext(tempfile.TemporaryDirectory())
        for command in ("rabbit {} true", "pmcdev record {} true",
                        "pmcdev top -n 1 {}", "pmcdev watch {}",
                        "pmcdev export {} -o m.prom"):
            with subprocess.Popen(
                    f"timeout 60 {command}".format("-e L1D-misses").split(),
                    cwd=scratch, text=True, stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT) as job:
                assert job.stdout
                found = any("counts lines filled" in line
                            for line in job.stdout)
                job.terminate()
                job.communicate()
            self.assertTrue(found, command)

    def test_every_command_takes_braces(self) -> None:
        scratch = self.enterContext(tempfile.TemporaryDirectory())
        for command in ("pmcdev watch --timeout 1 {}", "pmcdev top -n1 -I1 {}",
                        "pmcdev record {} true"):
            done = subprocess.run(
                command.format("-e {instructions,cycles}:u").split(),
                cwd=scratch, capture_output=True, text=True, timeout=60)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertIn("cycles:u", done.stdout + done.stderr)

    def test_a_watch_keeps_its_labels_while_it_waits(self) -> None:
        event = "cpu/event=0xc0,name=mine/u"
        holder = subprocess.Popen(
            ["pmcdev", "stat", "-a", "-e", ",".join(["branches"] * 4), "sh",
             "-c", "echo; read _"], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert holder.stdout
        holder.stdout.readline()
        with subprocess.Popen(["pmcdev", "watch", "--wait", "-e", event],
                              text=True, stderr=subprocess.PIPE) as watch:
            assert watch.stderr
            said = watch.stderr.readline()
            holder.communicate()
            said += watch.stderr.readline()
            watch.terminate()
        self.assertRegex(said, "waiting: .*\n.*counting mine in")

    def test_the_table_names_modes_as_json_does(self) -> None:
        events = "-e cycles,cycles:u,cycles:k true"
        table = self.stat(events)
        for entry in self.report(events)["events"]:
            self.assertRegex(table, rf" {entry['event']} +{entry['mode']}\n")
        self.assertIn("Mode 'both' is user+kernel.\n", table)


if __name__ == "__main__":
    tap.main()
