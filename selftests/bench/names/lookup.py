# SPDX-License-Identifier: GPL-2.0
"""What it adds to 'stat true' to name an event as the vendor does."""

import json
import subprocess

RUNS = 5
# Of Intel and of AMD. No preset needs these, so they are not built in.
UNUSUAL = "ld_blocks.", "ls_stlf"


def cost(tool: str, event: str) -> int:
    """The least of several runs, in instructions of both modes."""
    command = (f"taskset 1 pmcdev stat -j -o - -r {RUNS} -e instructions "
               f"{tool} stat -o /dev/null -e {event} true")
    report = json.loads(subprocess.check_output(command.split()))
    return int(report["events"][0]["min"])


def choose_event() -> tuple[str, str]:
    """A name that only the table has, and the raw event that it stands for."""
    listed = subprocess.check_output("pmcdev list -j -k native".split())
    for entry in json.loads(listed)["names"]:
        if entry["available"] and entry["name"].startswith(UNUSUAL):
            config = entry["events"][0]["encodings"][0]["config"]
            return entry["name"], "r" + config.removeprefix("0x")
    raise SystemExit("perf has no names for this CPU")


def main() -> None:
    name, raw = choose_event()
    print(f"Instructions of 'stat -e EVENT true', emulated\n"
          f"{'':8}{raw:>14}{name:>36}")
    for tool, target in ("pmcdev", "  target: at most 10%"), ("perf", ""):
        plain, named = cost(tool, raw), cost(tool, name)
        print(f"{tool:8}{plain:14,}{named:36,}  "
              f"{named / plain - 1:+.1%}{target}")


main()
