# SPDX-License-Identifier: GPL-2.0
"""Real programs, built as usual: whole stacks, and the shares that perf finds.

perf is the witness twice. It names the samples of our recording, which must
give the very same shares. And it records and unwinds the same work by itself.

Matrix: skylake --virtual-time --memory 2G
"""

import os
import re
from collections import Counter
from pathlib import Path

import tap
from recordings import BUILT, ROUNDS, Case, share_of, shares

SCRIPT = """import argparse, json, re
for n in range(1500): re.findall(r"\\d+", json.dumps(list(range(100))))"""
RATE = ["-e", "instructions:u", "-c", "100003"]
# Before main, the loader runs on the same stack.
FIRST_FRAMES = (r"^(_start;__libc_start_main;|\S+\+0x\w+;__libc_start_main;"
                r"|\[?ld-linux|(libc\.so\.6\+0x\w+;){2})")


class Real(Case):
    def setUp(self):
        super().setUp()
        # perf gives addr2line a second, which is too short in emulation.
        config = self.dir / "perfconfig"
        config.write_text("[core]\naddr2line-timeout = 300000\n")
        os.environ["PERF_CONFIG"] = str(config)

    def perf_rows(self, sort, *argv):
        text = self.perf("report", "--stdio", "--no-children", "-g", "none",
                         "--no-inline", "-t", "\t", "--sort", sort, *argv)
        found = Counter()
        for share, name in re.findall(r"^ *([\d.]+)% *\t(.*?) *(?:\t|$)", text,
                                      re.M):
            found[name.removeprefix("[.] ")] += float(share)
        return found

    def assert_agree(self, ours, theirs, delta):
        """Of what both can name, on whatever either thinks matters."""
        names = [name for name in {*ours, *theirs}
                 if not re.search(r"0x|\[|@plt|:0$|^c?free$|^__|\?\?", name)
                 and max(ours.get(name, 0), theirs[name]) > 2]
        for name in names:
            self.assertAlmostEqual(ours.get(name, 0), theirs[name],
                                   delta=delta, msg=name)
        return len(names)

    def without_aliases(self, program, found):
        """Of several names for one address, each tool may choose any."""
        listing = self.run_in_dir("nm", program).stdout
        addresses = {name: at for at, name in
                     re.findall(r"^(\w+) [tTW] (\S+)$", listing, re.M)}
        names = {at: name for name, at in addresses.items()}
        merged = Counter()
        for name, share in found.items():
            merged[names.get(addresses.get(name), name)] += share
        return merged

    def lines(self):
        found = Counter()
        for row in self.json("-s", "srcline")["events"][0]["rows"]:
            if "file" in row:
                name = f"{Path(row['file']).name}:{row['line']}"
                found[name] += row["percent"]
        return found

    def check(self, *command, is_stripped=False):
        self.record("--strict", "-g", *RATE, *command)
        self.assertGreater(self.json("--strict")["events"][0]["samples"], 500)
        self.assertGreaterEqual(share_of(self.stacks(), FIRST_FRAMES), 99)
        self.run_in_dir("perf", "record", "-q", "-o", "own.data", *RATE,
                        "--call-graph", "dwarf", *command)
        functions = self.without_aliases(command[0],
                                         shares(self.json("--no-demangle")))
        lines = self.lines()
        for data, delta in ("perf.data", 0.1), ("own.data", 4):
            self.assert_agree(
                {Path(name).name: share for name, share in shares(
                    self.json("-s", "library"), "library").items()},
                self.perf_rows("dso", "-i", data), delta)
            by_symbol = self.without_aliases(command[0], self.perf_rows(
                "symbol", "--no-demangle", "-i", data))
            compared = self.assert_agree(functions, by_symbol, delta)
            if is_stripped:
                self.compare_ranges(command[0], data, delta)
                continue
            self.assertGreater(compared, 1)
            by_line = self.perf_rows("srcline", "-i", data)
            self.assertGreater(self.assert_agree(
                lines, Counter({name: share for name, share in by_line.items()
                                if re.search(r":\d+$", name)}), delta), 1)

    def compare_ranges(self, program, data, delta):
        """perf has a row for each address of stripped code, and we add up."""
        name = Path(program).resolve().name
        top = next(function for function in shares(self.json())
                   if function.startswith(f"{name}+"))
        rows = self.pmcdev("annotate", "-x,", top).splitlines()[1:]
        addresses = [int(row.split(",")[2], 16) for row in rows]
        start = int(top.rpartition("+")[2], 16)
        ours = {start + address - addresses[0] for address in addresses}
        theirs = self.perf_rows("symbol", "-i", data, "--dsos", name)
        self.assertAlmostEqual(
            shares(self.json())[top],
            sum(share for at, share in theirs.items()
                if at.startswith("0x") and int(at, 16) in ours),
            delta=max(delta, 0.5))

    def test_gzip(self):
        self.check("/usr/bin/gzip", "-kf", self.copy("words-rust"),
                   is_stripped=True)

    def test_python(self):
        self.check("/usr/bin/python3", "-c", SCRIPT, is_stripped=True)

    def test_c(self):
        self.check(BUILT / "plain", 2 * ROUNDS, "work", "sort", "thread")

    def test_cxx(self):
        self.check(BUILT / "words-cxx", 50000)

    def test_rust(self):
        self.check(BUILT / "words-rust", 30000)

    def test_pythons_own_functions_are_frames(self):
        self.record("--strict", "-g", *RATE, "python3", "-X", "perf", "-c",
                    SCRIPT)
        stacks = self.stacks("--strict")
        self.assertGreaterEqual(share_of(stacks, FIRST_FRAMES), 99)
        self.assertGreater(share_of(
            stacks, r"py::<module>:<string>;.*py::dumps:.*py::JSONEnc"), 10)


if __name__ == "__main__":
    tap.main()
