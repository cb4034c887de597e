# SPDX-License-Identifier: GPL-2.0
"""rabbit: its command, its options, its samples and their rotation.

Everyday: skylake
Matrix: zen2
"""

import json
import signal
import subprocess

import tap
from rabbit_runs import Case, column_sum, entry, program, rows

# More than any CPU has general counters for, and all of them known.
MANY = ",".join(["branches:u", "branches:k", "branches", "branch-misses:u",
                 "branch-misses:k", "branch-misses", "cache-misses:u",
                 "cache-misses:k", "cache-misses"])


class Command(Case):
    def test_keeps_its_arguments(self) -> None:
        words = ["", "a b", "|", "--help", "-sample", "0", "\udcff\t\n"]
        self.rabbit("-o", self.out, program("printf"), "[%s]", *words)
        self.assertEqual(self.stdout, "".join(f"[{w}]" for w in words))
        self.assertIn(" '[%s]' '' 'a b' '|' --help -sample 0 '\ufffd??'\n",
                      self.summary_of(self.out))

    def test_keeps_its_streams_and_environment(self) -> None:
        env = {"LC_ALL": "de_DE.UTF-8", "PMC_EVENTS": "not,ours"}
        self.rabbit(program("env"), env=env)
        self.assertEqual(self.stdout,
                         "LC_ALL=de_DE.UTF-8\nPMC_EVENTS=not,ours\n")
        job = self.start("-o", self.out, "/bin/sh", "-c",
                         "read x; echo $x; echo err >&2; /bin/ls /proc/$$/fd")
        stdout, stderr = job.communicate("in\n")
        self.assertEqual(stdout, "in\n0\n1\n2\n")
        self.assertRegex(stderr, r"\Aerr\nCommand:")

    def test_gives_its_exit_status(self) -> None:
        for script, status in ("exit 43", 43), ("kill $$", 143):
            summary = self.rabbit("/bin/sh", "-c", script, status=status)
            self.assertRegex(summary, rf"\nExit: +{status}\b")
            self.assertGreater(entry(summary, "instructions")[0], 0)
        for name, status in ("/missing", 127), ("/etc/passwd", 126):
            said = self.rabbit("-o", self.out, name, status=status)
            self.assertRegex(said, r"\Arabbit: cannot run .*\n\Z")
            self.assertFalse(self.out.exists())

    def test_gets_our_signals(self) -> None:
        job = self.start_waiting()
        job.send_signal(signal.SIGTERM)
        job.wait()
        self.assertIn("143 (Terminated)", self.finish(job, 143))
        self.assertIn("143 (Terminated)", self.summary_of(self.out))


class Options(Case):
    def test_bad_ones_are_refused_before_the_command_runs(self) -> None:
        (self.scratch / "empty").write_text("# nothing\n")
        for why, *args in [
                ("from 0 to 10000", "-sample", "0.5"),
                ("bad -rotate", "--rotate=-1"),
                ("unknown or ambiguous option '-ouput'", "-ouput", "x"),
                ("instructions", "-e", "instrutcions"),
                ("choose from .*cache", "-group", "cash"),
                ("empty has no settings", "-input", "empty"),
                ("missing", "-input", "missing"),
                ("exclude each other", "-a", "-command-only"),
                ("3-1", "-C", "3-1"),
                ("takes no command", "-summary", "x"),
                ("cannot write to 'no/such'", "-output", "no/such")]:
            with self.subTest(args):
                self.refused(why, *args, "/bin/echo", "ran")
        self.refused("no command", "-sample", "1")

    def test_events_come_from_a_file_as_typed(self) -> None:
        (self.scratch / "list").write_bytes(
            b"\xef\xbb\xbf# mine\r\n\r\ninstructions:u\r\ncycles:u, branches")
        summary = self.rabbit("--input=list", "--sample", "0", "/bin/true")
        ipc = entry(summary, "instructions:u")[0] / \
            entry(summary, "cycles:u")[0]
        self.assertAlmostEqual(entry(summary, "ipc:u")[0], ipc, delta=0.00051)
        self.assertEqual(entry(summary, "branches")[1], "exact")
        self.assertRegex(summary, r"\nSamples: +1 in")


class Target(Case):
    def beside_a_stranger(self, *args: str) -> float:
        job = self.start_waiting("-overwrite", "-sample", 0,
                                 "-e", "instructions:u", *args)
        subprocess.run(["taskset", "-c", "1", "workload", "loop", "20000000"],
                       check=True)
        return entry(self.finish(job), "instructions:u")[0]

    def test_is_the_machine_unless_confined(self) -> None:
        self.assertGreater(self.beside_a_stranger(), 20_000_000)
        self.assertLess(self.beside_a_stranger("-command-only"), 1_000_000)
        self.assertLess(self.beside_a_stranger("-C", "0"), 20_000_000)

    def test_is_the_command_without_privilege(self) -> None:
        said = self.rabbit("-o", self.out, "/bin/true", **self.as_member())
        self.assertRegex(said, r"\Arabbit: counting only the command.*PERFMON")
        self.assertRegex(self.summary_of(self.out),
                         r"(?s)Counted: +the command.* user +exact.*PERFMON")
        self.refused("CAP_PERFMON", "-machine", "/bin/true",
                     **self.as_member())


class Samples(Case):
    def test_add_up_to_the_exact_total(self) -> None:
        # What a program's start-up costs depends on where its stack is.
        totals = []
        for loop in 2_000_000, 6_000_000:
            job = self.start(
                "-command-only", "-sample", 1000, "-strict", "-overwrite",
                "-o", self.out, "-e", "instructions:u", program("workload"),
                "loop", loop, "ready", "wait", "fork", loop, aslr=False)
            self.assertEqual(job.stdout.readline(), "ready\n")
            self.await_rows(3)
            summary = self.finish(job)
            totals.append(column_sum(self.out, "instructions:u"))
            self.assertEqual(entry(summary, "instructions:u"),
                             (totals[-1], "exact"))
            self.assertGreater(len(rows(self.out)), 2)
        self.assertEqual(totals[1] - totals[0], 8_000_000)

    def test_rotate_in_rounds_of_changing_order(self) -> None:
        job = self.start_waiting("-sample", 200, "-rotate", 2, "-e", MANY)
        self.await_rows(2 * 3 * 20)
        summary = self.finish(job)
        sets = [tuple(name for name in MANY.split(",") if row[name])
                for row in rows(self.out)][:2 * 3 * 20]
        turns, count = sets[::2], len(set(sets))
        self.assertEqual(turns, sets[1::2])
        self.assertCountEqual(sum(set(sets), ()), MANY.split(","))
        rounds = {tuple(turns[i:i + count])
                  for i in range(0, len(turns), count)}
        self.assertGreater(len(rounds), 1)
        for one in rounds:
            self.assertCountEqual(one, set(sets))

        total, status = entry(summary, "branches:k")
        coverage = column_sum(self.out, "branches:k@running_ns") / \
            column_sum(self.out, "cpu_ns")
        self.assertAlmostEqual(
            total, column_sum(self.out, "branches:k") / coverage, delta=1)
        self.assertEqual(status,
                         f"estimated, coverage {int(coverage * 1000) / 10}%")
        self.assertEqual(self.summary_of(self.out),
                         (self.out / "summary.txt").read_text())

    def test_one_sample_still_has_every_set(self) -> None:
        summary = self.rabbit(
            "-sample", 0, "-strict", "-command-only", "-e", MANY,
            program("workload"), "loop", 40_000_000, status=125)
        for name in MANY.split(","):
            self.assertRegex(entry(summary, name)[1], "^estimated, coverage")
        self.assertIn("leave out -strict", summary)

    def test_a_set_without_a_turn_is_not_zero(self) -> None:
        summary = self.rabbit("-rotate", 1000000, "-e", MANY, "/bin/true")
        self.assertEqual([entry(summary, name)[1] for name in
                          ("branches:u", "cache-misses")],
                         ["exact", "not counted"])
        self.assertIn("never had their turn", summary)

    def test_end_with_the_lease_when_it_is_revoked(self) -> None:
        job = self.start_waiting()
        info = json.loads(subprocess.check_output(["pmcdev", "info", "-j"]))
        subprocess.run(["pmcdev", "revoke", str(info["leases"][0]["id"])],
                       check=True, capture_output=True)
        self.assertEqual(entry(self.finish(job), "cycles")[1], "revoked")
        self.assertEqual([row["flaw"] for row in rows(self.out)
                          if row["flaw"]], ["revoked"])


if __name__ == "__main__":
    tap.main()
