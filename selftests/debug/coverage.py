#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: coverage.py NOTES DIRECTORY

Prints the line coverage of kmod/ by file, over the counts that the debug
kernel's boots left in DIRECTORY. NOTES is the compiler's .gcno file. The lines
that never ran go to DIRECTORY/missed.
"""

import json
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

# By file and number, whether a line ran.
Lines = dict[str, dict[int, bool]]


def add_boot(lines: Lines, notes: Path, counts: Path) -> None:
    shutil.copyfile(notes, counts.with_suffix(".gcno"))
    done = subprocess.run(["gcov", "--json-format", "--stdout", counts],
                          capture_output=True, text=True)
    if done.returncode or "stamp mismatch" in done.stderr:
        sys.exit(f"{counts} is not from this build:\n{done.stderr}")
    for file in json.loads(done.stdout)["files"]:
        _, ours, name = file["file"].rpartition("kmod/")
        if not ours:
            continue
        known = lines[name]
        for line in file["lines"]:
            number = line["line_number"]
            known[number] = known.get(number, False) or line["count"] > 0


def show(name: str, ran: list[bool]) -> None:
    print(f"{name:26} {sum(ran):5} of {len(ran):5} "
          f"{100 * sum(ran) / len(ran):6.1f}%")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    notes, directory = map(Path, sys.argv[1:])
    lines: Lines = defaultdict(dict)
    for counts in directory.glob("*.gcda"):
        add_boot(lines, notes, counts)
    files = sorted(item for item in lines.items() if item[1])
    if not files:
        sys.exit(f"no boot left its counts in {directory}")

    for name, known in files:
        show(f"kmod/{name}", list(known.values()))
    show("all", [ran for _, known in files for ran in known.values()])
    (directory / "missed").write_text("".join(
        f"kmod/{name}:{number}\n" for name, known in files
        for number in sorted(known) if not known[number]))
    print(f"The lines that never ran are listed in {directory}/missed.")


if __name__ == "__main__":
    main()
