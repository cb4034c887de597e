# SPDX-License-Identifier: GPL-2.0
"""pmcdev report: where its names come from.

Matrix: skylake
"""

import os
import re
import shutil
import socket

import tap
from recordings import BUILT, EVERY_PERIOD, SHARES, WORK, Case, shares


class Symbols(Case):
    def profile(self, form, *steps):
        program = self.install(form)
        self.record("-N", *EVERY_PERIOD, program, WORK, *steps)
        return program

    def test_a_program_at_a_fixed_address(self):
        self.profile("shares-fixed")
        self.assert_shares(shares(self.json("--strict")))

    def test_a_32_bit_program(self):
        self.profile("shares-32", "mangled")
        self.assertGreater(shares(self.json())["solver::step(unsigned long)"],
                           98)
        self.assertIn("_ZN6solver4stepEm", shares(self.json("--no-demangle")))

    def test_the_vdso(self):
        self.profile("shares", "vdso")
        rows = self.json("--strict")["events"][0]["rows"]
        self.assertIn(("[vdso]", "time"),
                      [(row["library"], row["function"]) for row in rows])

    def test_debug_files_by_link_and_by_build_id(self):
        program = self.profile("shares-stripped")
        with socket.create_server(("127.0.0.1", 0)) as server:
            url = f"http://127.0.0.1:{server.getsockname()[1]}"
            bare = self.json(env={**os.environ, "DEBUGINFOD_URLS": url})
            server.setblocking(False)
            self.assertRaises(BlockingIOError, server.accept)
        self.assertEqual([round(share, -1) for name, share in
                          shares(bare).items() if "shares+0x" in name][:2],
                         [60, 30])

        debug = shutil.copy(BUILT / "debug/shares.debug", self.dir)
        self.assert_shares(shares(self.json()))

        notes = self.run_in_dir("readelf", "-n", program).stdout
        head, rest = re.search(r"Build ID: (\w\w)(\w+)", notes).groups()
        os.renames(debug, self.dir / f"tree/.build-id/{head}/{rest}.debug")
        self.assert_shares(shares(self.json("--debug-dir", "tree")))

    def test_a_changed_binary_gives_no_names(self):
        for form in "shares", "shares-no-id":
            program = self.profile(form)
            self.assert_shares(shares(self.json("--strict")))
            os.renames(program, f"{self.dir}/{form}.old{program}")
            self.assertIn(f"cannot open '{program}'", self.json()["notes"][0])

            self.install("shares-fixed")
            report = self.json()
            self.assertIn(f"'{program}' has changed", report["notes"][0])
            self.assertEqual(set(shares(report)) & set(SHARES), {"ten"})
            self.assertIn("sixty", shares(self.json("--symfs", f"{form}.old")))


if __name__ == "__main__":
    tap.main()
