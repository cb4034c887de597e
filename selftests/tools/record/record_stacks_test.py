# SPDX-License-Identifier: GPL-2.0
"""pmcdev record -g: whole stacks, without frame pointers.

Matrix: skylake zen4@latest skylake@5.10 --virtual-time
"""

import os
import re
from pathlib import Path

import tap
from recordings import BUILT, EVERY_PERIOD, ROUNDS, Case, share_of

STACKS = ["-g", *EVERY_PERIOD]
FROM_START = r"^_start;__libc_start_main;[^;]+;main;"
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")


class Whole(Case):
    def test_through_libc_signals_threads_and_large_frames(self):
        for form in "plain", "plain-32":
            self.record(*STACKS, BUILT / form, ROUNDS // 2, "work", "sort",
                        "signal", "thread", "deep", "holes")
            stacks = self.stacks()
            for path in (FROM_START + r"work;mix;scramble_\[i]$",
                         FROM_START + r"sort;qsort.*;by_value;mix",
                         FROM_START + r"interrupted;[^;]+;handle;mix",
                         FROM_START + r"deep;(descend;){1001}mix",
                         FROM_START + r"holes;below;mix",
                         r"^(libc[^;]+;)+run_thread;mix"):
                self.assertGreater(share_of(stacks, path), 2, (form, path))
            # The 32-bit libc has assembly code, which qsort calls, whose table
            # leaves out its pushes. No stack gets past that.
            self.assert_whole(more=6 if form == "plain-32" else 0)

    def test_through_the_vdso_and_from_the_kernel(self):
        self.record("-g", "-e", "instructions", "-c", 50021, BUILT / "plain",
                    ROUNDS, "clocks", "holes")
        stacks = self.stacks()
        self.assertGreater(share_of(stacks, FROM_START + "clocks;time$"), 2)
        self.assertGreater(share_of(stacks, r"ld-linux[^;]*;\w+_\[k]"), 0)
        self.assert_whole()

    def test_no_stack_memory_is_stored_and_perf_reads_the_chains(self):
        self.record(*STACKS, BUILT / "plain", ROUNDS, "secret")
        self.assertNotIn(b"password", self.data.read_bytes())
        samples = self.json()["events"][0]["samples"]
        self.assertLess(self.data.stat().st_size, 8192 + 128 * samples)
        self.assertRegex(self.perf("script", "--no-inline", "-F", "ip,sym"),
                         r" mix\n.* secret\n.* main\n")


class Short(Case):
    def test_a_stack_that_ends_early_says_so(self):
        self.record("--call-graph", "dwarf,512", *STACKS, BUILT / "plain",
                    ROUNDS, "thread", "deep")
        self.assertAlmostEqual(
            share_of(self.stacks(), r"^\[truncated];(descend;){9,99}mix"), 50,
            delta=2)
        self.assertRegex(self.report("--strict", status=125).stdout,
                         r"Note: (49|50)\.\d\d% of the stacks .* 512 bytes")

    def test_so_does_one_that_only_looks_whole(self):
        self.record(*STACKS, BUILT / "plain", ROUNDS, "assembly")
        self.assertGreater(
            share_of(self.stacks(), r"^\[truncated];untabled;mix"), 95)

    def test_frame_pointers_lead_on_past_the_copy(self):
        self.record(*STACKS, BUILT / "plain-framed", ROUNDS, "deep", "huge")
        stacks = self.stacks()
        # mix() has neither a table nor a frame, and yet hides no caller.
        self.assertGreater(
            share_of(stacks, FROM_START + "deep;(descend;){1001}mix$"), 40)
        self.assertGreater(
            share_of(stacks, r"^\[truncated];.*main;huge;below;mix$"), 30)

    def test_the_cheap_way_stays_and_says_what_it_is(self):
        self.record("--call-graph", "fp", *STACKS, BUILT / "plain-framed",
                    ROUNDS, "deep")
        self.assertGreater(share_of(self.stacks(), r"^(descend;){126}mix"), 95)
        self.assertIn("followed frame pointers", self.report().stdout)
        self.assertIn("frame pointers", self.report("--folded").stderr)
        self.assertEqual(self.json()["call_chains"], "fp")
        for how, words in ("lbr", "choose fp or"), ("dwarf,0", "from 1 to"):
            self.assertIn(words, self.record("--call-graph", how, "true",
                                             status=125).stderr)


class Rights(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(YAMA.write_text, YAMA.read_text())
        self.user = self.member()

    def test_a_command_always_qualifies(self):
        YAMA.write_text("2")
        self.record(*STACKS, self.copy(), ROUNDS, "work", **self.user)
        self.assertGreater(share_of(self.stacks(), FROM_START), 98)

    def test_without_the_right_to_attach_it_follows_frame_pointers(self):
        YAMA.write_text("1")
        target = self.start(self.copy("plain-framed"), ROUNDS, "wait", "deep",
                            **self.user)
        target.stdout.readline()
        told = self.record(*STACKS, "-p", target.pid, "sh", "-c", "echo; cat",
                           stdout=target.stdin, stdin=target.stdout,
                           **self.user).stderr
        self.assertRegex(told, "follow frame pointers.* ptrace")
        self.assertGreater(share_of(self.stacks(), r"^(descend;){126}mix"), 95)

    def test_a_task_that_guards_its_memory_keeps_it(self):
        told = self.record(*STACKS, self.copy(), ROUNDS, "undumpable", "work",
                           **self.user).stderr
        self.assertIn("not dumpable", told)
        self.assertGreater(share_of(self.stacks(), r"^\[truncated]"), 98)

    def test_a_command_that_gains_privilege_gives_nothing(self):
        os.chmod(self.copy(), 0o4755)
        told = self.record(*STACKS, "./plain", ROUNDS, "work", **self.user)
        self.assertTrue(re.search("wrote 0 samples", told.stderr), told.stderr)


if __name__ == "__main__":
    tap.main()
