# SPDX-License-Identifier: GPL-2.0
"""Names with no options: in any language, and wherever the code has gone.

Matrix: skylake --virtual-time
"""

import os
import random
import re
import shutil
from pathlib import Path

import tap
from recordings import (BUILT, EVERY_PERIOD, NOBODY, ROUNDS, Case, share_of,
                        shares)

JITTED = "JS:*hot loop.js:1"
# Runs ./plain as /tmp/plain, in namespaces with their own /tmp and pids.
CONTAINER = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "sh",
             "-c", 'mount -t tmpfs none /tmp && cp plain /tmp && '
             'exec /tmp/plain "$@"', "sh"]


class Named(Case):
    def assert_named(self, *argv, function="mix", **options):
        report = self.json("--strict", *argv, **options)
        self.assertGreater(shares(report).get(function, 0), 30, report)

    def attach(self, target, pid, *argv, **options):
        """Records a process from its first "wait" to its second."""
        self.record(*EVERY_PERIOD, *argv, "-p", pid, "sh", "-c",
                    "echo; read line", stdout=target.stdin,
                    stdin=target.stdout, **options)


class Languages(Named):
    def test_both_of_rusts_manglings_and_cxx(self):
        for form, path in (
                ("words-rust", r";words::tally;.*;core::fmt::write;"),
                ("words-rust-v0", r";words::tally;.*;core::fmt::write;"),
                ("words-cxx", r";words::tally\(unsigned long\);void std::sort<"
                              r"[^;]*_\[i];")):
            self.record("-g", *EVERY_PERIOD, BUILT / form, 5000)
            self.assert_whole()
            stacks = self.stacks()
            self.assertGreater(share_of(stacks, path), 3, form)
            self.assertEqual(
                share_of(stacks, r";_[RZ][A-Z\d]|::h\w{16}"), 0, form)

    def test_cxx_functions_are_told_apart_and_found_as_typed(self):
        self.record("-g", "-e", "instructions:u", "-c", 30011,
                    BUILT / "words-cxx", 10000)
        for typed, found in (
                ("words::spelling", "words::(anonymous namespace)::spelling"),
                ("_ZN5words5tallyEm", "words::tally(unsigned long)"),
                ("std::map::operator[]", "::operator[]("),
                ("main::{lambda*", "main::{lambda"), ("std::sort", "sort<")):
            rows = self.json("--children", "-S", typed)
            self.assertIn(found, "".join(shares(rows)), typed)

    def test_stripped_code_has_a_row_for_each_function(self):
        symbols = self.run_in_dir("nm", self.copy()).stdout
        self.run_in_dir("strip", "plain")
        self.record(*EVERY_PERIOD, "./plain", ROUNDS, "work")
        self.assertEqual(
            list(shares(self.json("--strict")))[:2],
            ["plain+0x" + re.search(rf"0*(\w+) t {name}\n", symbols)[1]
             for name in ("mix", "steady")])
        self.assertRegex(self.pmcdev("annotate"),
                         r"jne +\w+ <plain\+0x\w+\+0x\w+>\n")


class Gone(Named):
    def test_a_server_whose_binary_was_replaced(self):
        user = self.member()
        server = self.start(self.copy(), ROUNDS, "wait", "work", "wait",
                            **user)
        server.stdout.readline()
        self.copy("shares", "next").replace(self.dir / "plain")
        self.attach(server, server.pid, "-g", **user)
        server.communicate("\n")
        self.assert_named(**user)
        self.assertGreater(share_of(self.stacks(**user), ";main;work;"), 95)

    def test_a_program_that_is_deleted_at_once(self):
        self.record(*EVERY_PERIOD, "sh", "-c",
                    f"{self.copy()} {ROUNDS} work; rm plain")
        self.assert_named()

    def test_after_a_rebuild_for_us_and_for_perf(self):
        self.record(*EVERY_PERIOD, self.copy(), ROUNDS, "work")
        (self.dir / "plain").write_bytes((BUILT / "shares").read_bytes())
        self.assert_named()
        self.assertIn("plain.c:", self.report("-s", "srcline").stdout)
        self.assertRegex(self.pmcdev("annotate"), r"(?s)% +\d+ +return.* imul")
        self.assertRegex(self.pmcdev("script"), r"scramble\+.*\n.* mix\+")
        self.assertRegex(self.report("-g", "callee").stdout,
                         r"scramble.*\n.* mix")
        self.assertIn("<title>steady in plain: ",
                      self.report("--flamegraph", "-").stdout)
        self.record("-o", "idle", *EVERY_PERIOD, "true")
        self.assertRegex(self.pmcdev("diff", "idle", "perf.data"),
                         r"\+[\d,]+ +new .* plain +mix\n")
        self.assertIn("mix", self.perf("--buildid-dir", self.cache, "report",
                                       "--stdio"))
        kept = [path.parent.parent.name for path in self.cache.rglob("elf")]
        self.assertLessEqual(set(kept),
                             {"plain", "libc.so.6", "ld-linux-x86-64.so.2"})

    def test_so_with_no_build_id_or_with_a_debug_file(self):
        for form in "shares-no-id", "shares-stripped":
            debug = shutil.copy(BUILT / "debug/shares.debug", self.dir)
            self.record(*EVERY_PERIOD, self.install(form), 4 * ROUNDS)
            os.remove(debug)
            self.install("shares-fixed")
            self.assert_named(function="sixty")

    def test_a_cache_that_cannot_be_written_is_told_of(self):
        os.environ["PERF_BUILDID_DIR"] = str(self.small_disk("4k"))
        told = self.record(*EVERY_PERIOD, self.copy(), ROUNDS, "work").stderr
        self.assertRegex(told, "cannot keep a copy .*No space")
        self.assert_named()


class Cache(Named):
    def test_a_memfds_name_does_not_lead_out_of_it(self):
        os.environ["PERF_BUILDID_DIR"] = str(self.cache / "a/b")
        self.record(*EVERY_PERIOD, "python3", "-Sc", f"""import os
fd = os.memfd_create("x/../../outside")
os.write(fd, open("{BUILT}/plain", "rb").read())
os.execve(fd, ["plain", "{10 * ROUNDS}", "work"], {{}})""")
        self.assert_named()
        self.assertEqual(os.listdir(self.cache / "a"), ["b"])

    def test_a_file_with_the_same_build_id_replaces_no_other(self):
        self.record(*EVERY_PERIOD, self.copy(), ROUNDS, "work")
        other = self.copy(name="other")
        other.write_bytes(other.read_bytes().replace(b"\0mix\0", b"\0max\0")
                          + bytes(8))
        self.record("-o", "other.data", *EVERY_PERIOD, other, ROUNDS, "work")
        os.remove(self.dir / "plain")
        self.assert_named()
        self.assert_named("other.data", function="max")


class Containers(Named):
    def test_with_symfs_and_without(self):
        self.copy()
        outer = self.start(*CONTAINER, ROUNDS, "wait", "work", "jit", "wait")
        outer.stdout.readline()
        pid = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text()
        self.attach(outer, int(pid))
        os.environ["PERF_BUILDID_DIR"] = str(self.dir / "empty")
        self.assertIn("cannot open '/tmp/plain'", self.report().stdout)
        for function in "mix", JITTED:
            self.assert_named("--symfs", f"/proc/{int(pid)}/root",
                              function=function)
        outer.communicate("\n")
        os.environ["PERF_BUILDID_DIR"] = str(self.cache)
        for function in "mix", JITTED:
            self.assert_named(function=function)


class JustInTime(Named):
    def profile(self, *argv, lines=""):
        self.record(*argv, *EVERY_PERIOD, self.copy(), ROUNDS, "jit", "work",
                    env={**os.environ, "MORE_LINES": lines})
        pid = self.json("-s", "pid")["events"][0]["rows"][0]["pid"]
        path = Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(path.unlink, missing_ok=True)
        return path

    def test_names_outlive_the_map_and_stacks_go_through(self):
        self.profile("-g").unlink()
        self.assert_named(function=JITTED)
        self.assertGreater(share_of(self.stacks(), ";main;jit;JS"), 30)

    def test_a_damaged_map_costs_its_bad_lines(self):
        self.profile(lines="\r\nnonsense\n1 -1 x\nffffffffffffffff 9 y\n12 3")
        report = self.json()
        self.assertIn("has 4 lines other than", report["notes"][0])
        self.assertLessEqual({JITTED, "mix"}, set(shares(report)))

    def test_another_users_map_is_not_believed(self):
        path = self.profile("-N")
        self.assert_named(function=JITTED)
        os.chown(path, 61001, 61001)
        os.chown(self.data, NOBODY, NOBODY)
        report = self.json(**self.member())
        self.assertNotIn(JITTED, shares(report))
        self.assertIn("not permitted", report["notes"][0])


class Damage(Named):
    def spoil(self, program, section, seed):
        listing = self.run_in_dir("readelf", "-SW", program).stdout
        start, size = (int(number, 16) for number in re.search(
            rf" {section} +\w+ +\w+ (\w+) (\w+)", listing).groups())
        data, chance = bytearray(program.read_bytes()), random.Random(seed)
        for _ in range(size // 8):
            data[start + chance.randrange(size)] = chance.randrange(256)
        program.write_bytes(data)

    def test_it_costs_the_binarys_own_names_and_nothing_else(self):
        for seed, section in enumerate([".eh_frame", ".debug_info",
                                        ".debug_line", ".symtab"]):
            self.spoil(self.copy(), section, seed)
            self.record("-N", "-g", *EVERY_PERIOD, "./plain", ROUNDS // 4,
                        "sort", "work")
            report = self.json("-s", "function,srcline")
            self.assertEqual(report["status"], "complete")
            self.assertAlmostEqual(sum(shares(report, "percent").values()),
                                   100, delta=0.1)
            # Without its rules, only the samples in libc itself lead there.
            self.assertIn("qsort_r", self.report("--folded").stdout, section)


if __name__ == "__main__":
    tap.main()
