#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Tests of the launcher, on the host. Boots are dear, so each checks a lot."""

import contextlib
import hashlib
import http.server
import io
import os
import pty
import random
import subprocess
import sys
import tarfile
import tempfile
import threading
import unittest
from pathlib import Path

sys.dont_write_bytecode = True

from launcher import build, debian, watch  # noqa: E402
from launcher.common import RigError  # noqa: E402

RUN = str(Path(__file__).resolve().with_name("run"))


def run(*arguments, stdin=b"", cwd=None):
    return subprocess.run([RUN, "--no-module", "--no-build", *arguments],
                          input=stdin, capture_output=True, cwd=cwd)


def setUpModule():
    subprocess.run([RUN, "--no-module", "--only=none", "--prepare"],
                   check=True)


class Guest(unittest.TestCase):
    def test_arguments_streams_files_and_status_pass_through(self):
        arguments = [b"", b"a  b", b"|", b"--help", b"--", b"\xff\n'\"$x"]
        data = random.Random(1).randbytes(300_000)
        script = 'printf "%s\\0" "$@" >&2; sleep 99 & tee copy; exit 43'
        with tempfile.TemporaryDirectory(suffix=" a,b") as cwd:
            done = run("sh", "-c", script, "sh", *arguments, stdin=data,
                       cwd=cwd)
            self.assertEqual(done.stderr, b"\0".join(arguments) + b"\0")
            self.assertTrue(done.stdout == data)
            self.assertTrue(Path(cwd, "copy").read_bytes() == data)
        self.assertEqual(done.returncode, 43)

    def test_shell_on_a_terminal(self):
        ours, theirs = pty.openpty()
        with open(ours, "r+b", buffering=0) as terminal:
            terminal.write(b"tty; exit 7\n")
            done = subprocess.run(
                [RUN, "--no-module", "--no-build", "--cpu=none",
                 "--timeout=600"], stdin=theirs, capture_output=True)
        os.close(theirs)
        self.assertIn(b"/dev/pts/0", done.stdout)
        self.assertEqual(done.returncode, 7)

    def test_kernel_warning_and_violations_fail_a_good_command(self):
        violations = {
            "wrmsr 0x189 0": "firmware holds counter 3",
            "wrmsr 0xc1 0x80000000": "extends bit 31",
            "wrmsr 0x186 0x410300": "event 0 is Linux's name",
            "wrmsr 0x186 0x4101c0": "does not work on counter 0",
        }
        # An unclaimed overflow, once perf has unmasked LVTPC and let go.
        stray_nmi = ["echo 0 >/proc/sys/kernel/nmi_watchdog",
                     "wrmsr 0x4c2 0xffffffffff00", "wrmsr 0x187 0x5300c0",
                     "sleep 0.1"]
        done = run("--firmware-counter=3", "--dirty", "sh", "-ec",
                   "; ".join(["rdmsr 0x4c3", *violations, *stray_nmi]))
        self.assertEqual(done.returncode, 125)
        self.assertNotEqual(int(done.stdout, 16), 0, "not dirty")
        report = done.stderr.decode()
        self.assertRegex(report, "FAILED: .*NMI received for unknown reason")
        self.assertRegex(report, "FAILED: rig violation")
        for text in violations.values():
            self.assertIn(text, report)

    def test_time_out(self):
        done = run("--timeout=2", "sleep", "999")
        self.assertEqual(done.returncode, 124)
        self.assertIn(b"timed out after 2 s", done.stderr)

    def test_guest_that_ends_early_and_an_unmet_expectation(self):
        done = run("--expect=never seen", "sh", "-c",
                   "echo b >/proc/sysrq-trigger")
        self.assertEqual(done.returncode, 125)
        self.assertIn(b"ended before the command did", done.stderr)
        self.assertIn(b"no line matched --expect 'never seen'", done.stderr)


class BadOptions(unittest.TestCase):
    def test_each_is_refused_with_its_cause(self):
        for options, cause in [
            ("--cpu=z80", "choose from"),
            ("--kernel=2.6", "choose from"),
            ("--smp=0", "from 1 to 16"),
            ("--seed=-1", "not a whole number"),
            ("--width=8", "from 16 to"),
            ("--width=49", "can only narrow"),
            ("--cpu=zen2 --width=24", "reports its width"),
            ("--firmware-counter=4", "has 4 general counters"),
            ("--cpu=k10 --fixed-width=24", "reports its width"),
            ("--cpu=core2 --width=41", "narrow the 40 bits"),
            ("--cpuid-0xa=1,2,3", "not 4 numbers"),
            ("--cpuid-0xa=1,2,3,0x100000000", "at most"),
            ("--cpuid-0xa=0x07300905,0,7,0x8603", "room for 8 general"),
            ("--cpuid-0xa=0x07080405,0,7,0x8603", "from 16 to 62 bits"),
            ("--cpuid-0xa=0,0,0,0 --cpu=alderlake", "one kind of core"),
            ("--cpuid-0xa=0,0,0,0 --firmware-counter=0", "has 0 general"),
            ("--family-model=6,-1", "not 2 numbers"),
            ("--smt --smp=3", "even number"),
            ("--cpu=zen4 --freeze-on-pmi", "needs an Intel"),
            ("--cpu=haswell --tsx-force-abort", "needs --cpu skylake"),
            ("--deaf-counter=4", "has 4 general counters"),
            ("--amd-masks-lvtpc", "needs an AMD"),
            ("--cpu=zen2 --repeat-nmis", "needs an Intel"),
            ("--tracers", "alderlake or lunarlake"),
            ("--drop-nmis=0", "from 1 to"),
            ("--miscount -1000001", "from -1000000 to"),
            ("--faulty-cpu=1", "needs --drop-nmis or --miscount"),
            ("--faulty-cpu=2 --miscount -5", "has 2 CPUs"),
            ("--memory=lots", "such as 512M"),
            ("--expect=(", "not a regular expression"),
            ("--module-args=x=1", "no effect with --no-module"),
            ("--frobnicate", "unrecognized"),
        ]:
            with self.subTest(options):
                done = run(*options.split(), "true")
                self.assertEqual(done.returncode, 125)
                self.assertEqual(done.stderr.count(b"\n"), 1)
                self.assertIn(cause, done.stderr.decode())

    def test_system_directory_is_not_shared(self):
        done = run("true", cwd="/")
        self.assertEqual(done.returncode, 125)
        self.assertIn(b"cannot share /", done.stderr)


class Stage(unittest.TestCase):
    def test_a_build_changes_nothing_that_a_running_guest_unpacks(self):
        archive = build.STAGE.resolve()
        before = archive.stat().st_ino, archive.read_bytes()
        setUpModule()
        with tarfile.open(archive) as tar:
            self.assertIn("usr/bin/pmcdev", tar.getnames())
        self.assertEqual(build.STAGE.resolve(), archive)
        self.assertTrue((archive.stat().st_ino, archive.read_bytes())
                        == before)


class KernelLog(unittest.TestCase):
    def test_trouble(self):
        for line in [
            "WARNING: CPU: 1 PID: 9 at kmod/lease.c:5 pmc_open+0x1/0x9",
            "WARNING: kmod/lease.c:5 at pmc_open+0x1/0x9, CPU#1: sh/9",
            "BUG: sleeping function called from invalid context",
            "Oops: 0000 [#1] PREEMPT SMP PTI",
            "unchecked MSR access error: WRMSR to 0x38f",
            "watchdog: Watchdog detected hard LOCKUP on cpu 1",
            "rcu: INFO: rcu_preempt self-detected stall on CPU",
        ]:
            self.assertRegex(f"[    9.000000] {line}", watch.KERNEL_TROUBLE)

    def test_the_first_fault_and_the_end_are_shown(self):
        lines = ["WARNING: first", *["noise"] * 500, "Kernel panic"]
        log = watch.Log(io.BytesIO("\n".join(lines).encode()),
                        watch.KERNEL_TROUBLE, [], None)
        log.wait()
        with contextlib.redirect_stderr(io.StringIO()) as shown:
            log.show("console")
        self.assertRegex(shown.getvalue(),
                         r"\A--- console\nWARNING: first\n(noise\n){89}"
                         r"\.\.\.\n(noise\n){29}Kernel panic\n\Z")

    def test_healthy(self):
        for line in [
            "RETBleed: WARNING: Spectre v2 mitigation leaves CPU vulnerable",
            "INFO: NMI handler (perf_event_nmi_handler) took too long to run",
            "traps: test[9] general protection fault ip:401000 sp:7ffc0000",
        ]:
            self.assertNotRegex(f"[    9.000000] {line}", watch.KERNEL_TROUBLE)


class FlakyMirror(http.server.BaseHTTPRequestHandler):
    """Hangs up half-way through its one file, until it is mended."""

    CONTENT = random.Random(2).randbytes(200_000)

    def do_GET(self):
        size = len(self.CONTENT)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
        self.send_header("Content-Length", str(size - start))
        if start:
            self.send_header("Content-Range",
                             f"bytes {start}-{size - 1}/{size}")
        self.end_headers()
        end = size if self.server.mended else size // 2
        self.wfile.write(self.CONTENT[start:end])

    def log_message(self, *_):
        pass


class Download(unittest.TestCase):
    def test_resumes_where_it_was_cut_off(self):
        server = http.server.HTTPServer(("127.0.0.1", 0), FlakyMirror)
        self.enterContext(server)
        server.starts, server.mended = [], False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        env = debian.configure(top / "apt")
        with open(env["APT_CONFIG"], "a") as file:
            file.write('Acquire::http::Proxy::127.0.0.1 "DIRECT";\n'
                       'Acquire::Retries "0";\nquiet "2";\n')
        content = FlakyMirror.CONTENT
        wanted = [debian.Download(
            f"http://127.0.0.1:{server.server_port}/a.deb", "a.deb",
            len(content), hashlib.sha256(content).hexdigest())]

        with self.assertRaisesRegex(RigError, "run again to resume"):
            debian.download(wanted, top, env)
        self.assertFalse((top / "a.deb").exists())

        server.starts, server.mended = [], True
        file, = debian.download(wanted, top, env)
        self.assertEqual(server.starts, [len(content) // 2])
        self.assertTrue(file.read_bytes() == content)


if __name__ == "__main__":
    unittest.main()
